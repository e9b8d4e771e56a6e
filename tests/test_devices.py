"""The device path, run by PoCL on the CPU."""

import json
import signal
import subprocess

import pytest
from conftest import BINARY
from launching import assert_same, launch, overrides
from small_cases import EVERYTHING, FULL_F, MARKERS, SPLINES

OPENCL = ("--device", "opencl")
# With three ky, one of four ranks has no chains.
IMPLICIT = ["flux_tube.scheme=implicit", "flux_tube.ky_modes=3", "flux_tube.magnetic_moment_points=4"]
CASES = {
    "flux-tube": ("two-scale", EVERYTHING, 9),
    "implicit": ("two-scale", [*EVERYTHING, *IMPLICIT], 9),
    "field-aligned": ("global-turbulence", [*MARKERS, "global_pic.deposition=atomics"], 5),
    "spline": ("stellarator-turbulence", [*SPLINES, "global_pic.deposition=atomics"], 2),
    "semi-lagrangian": ("flux-driven", FULL_F, 2),
}


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    root = tmp_path_factory.mktemp("cpu")

    def folder(name, *keys):
        case, common, _ = CASES[name]
        out = root / " ".join([name, *keys])
        if not out.exists():
            launch(1, case, out, [*common, *keys])
        return out

    return folder


def test_kernels_and_short_runs_match_the_cpu(gyrant):
    assert gyrant("verify", "device", *OPENCL)["passed"]


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("first", "second"), [("opencl", "cpu"), ("cpu", "opencl")])
def test_a_checkpoint_resumes_on_the_other_side(on_cpu, tmp_path, name, first, second):
    case, keys, steps = CASES[name]
    launch(1, case, tmp_path, [*keys, f"time.steps={steps}"], "--device", first)
    reply = launch(1, case, tmp_path, keys, "--device", second, "--resume")
    assert "resuming" in reply.stderr and json.loads(reply.stdout)["performance"]["device"] == second
    assert_same(on_cpu(name), tmp_path, 1e-9)


@pytest.mark.ranks
@pytest.mark.parametrize(
    ("name", "ranks", "physics", "split"),
    [
        ("flux-tube", 3, [], []),
        ("flux-tube", 4, ["physics.collision_frequency=0"], ["flux_tube.decomposition={magnetic_moment=2, species=2}"]),
        ("implicit", 4, [], []),
        ("field-aligned", 3, [], ["global_pic.decomposition.toroidal=3", "global_pic.cpu_share=0"]),
        ("field-aligned", 4, [], ["global_pic.decomposition.toroidal=2", "global_pic.cpu_share=0.4"]),
        ("spline", 2, [], ["global_pic.decomposition.toroidal=2", "global_pic.cpu_share=0.4"]),
        ("semi-lagrangian", 2, [], []),
    ],
)
def test_ranks_with_a_device_each_match_one_cpu(on_cpu, tmp_path, name, ranks, physics, split):
    case, keys, _ = CASES[name]
    launch(ranks, case, tmp_path, [*keys, *physics, *split], *OPENCL)
    assert_same(on_cpu(name, *physics), tmp_path, 1e-9)


def test_the_trial_and_the_queue_change_only_who_does_the_work(on_cpu, tmp_path):
    keys, trace = ["global_pic.deposition=auto", "time.steps=30"], tmp_path / "trace.json"
    summary = json.loads(launch(1, "global-turbulence", tmp_path, MARKERS + keys, *OPENCL, "--trace", trace).stdout)
    assert summary["performance"]["offloading"]["deposition"] in ("atomics", "replicas", "tiles", "binned")
    assert_same(on_cpu("field-aligned", *keys), tmp_path, 1e-9)
    events = [event for event in json.loads(trace.read_text("utf-8"))["traceEvents"] if event["ph"] == "X"]
    assert "transfer" in {event["cat"] for event in events}
    assert {("push", "kernel"), ("tile", "phase")} <= {(event["name"], event["cat"]) for event in events}


@pytest.mark.parametrize(
    ("case", "keys", "exact", "tolerance"),
    [
        # GKV's equations on a fine grid.
        ("cyclone", ["modes.ky=0.3"], (0.2510, 0.7897), 0.01),
        # The eigenvalue of the radial problem.
        ("screw-pinch", ["modes.poloidal=5"], (3.54668e-3, 2.16218e-3), 0.01),
        (
            "screw-pinch",
            ["modes.poloidal=5", "solver=global-pic", "global_pic={markers=40000, deposition='atomics'}"],
            (3.54668e-3, 2.16218e-3),
            0.03,
        ),
    ],
)
def test_single_precision_gives_the_reference_mode(gyrant, case, keys, exact, tolerance):
    (mode,) = gyrant("run", case, *overrides([*keys, "precision=f32"]), *OPENCL)["modes"]
    assert (mode["growth_rate"], mode["frequency"]) == pytest.approx(exact, rel=tolerance)


@pytest.mark.parametrize(
    ("case", "keys", "cause"),
    [
        ("capacitive-helium", [], "does not run on a device"),
        ("cyclone", ["flux_tube.method=eigenvalue"], "does not run on a device"),
        ("cyclone-turbulence", ["flux_tube={parallel_points=64, magnetic_moment_points=64}"], "no room"),
        ("global-turbulence", ["global_pic.markers=40000000"], "no room"),
        (
            "screw-pinch",
            ["physics.nonlinear=true", "semi_lagrangian={radial_points=512, poloidal_points=512}"],
            "no room",
        ),
    ],
)
def test_what_a_device_cannot_run_is_refused_at_once(gyrant, tmp_path, monkeypatch, case, keys, cause):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")
    for command in ("check", "run"):
        assert cause in gyrant(command, case, *overrides(keys), *OPENCL, status=2)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("name", ["flux-tube", "semi-lagrangian"])
def test_a_split_that_devices_lack_is_refused(tmp_path, name):
    case, keys, _ = CASES[name]
    split = {"flux-tube": "flux_tube.decomposition.ky=2", "semi-lagrangian": "semi_lagrangian.decomposition.radial=2"}
    assert "devices can split only" in launch(2, case, tmp_path, [*keys, split[name]], *OPENCL, status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_stops_a_run_with_a_checkpoint(tmp_path, number):
    keys = overrides([*FULL_F, "time.steps=3000"])
    with subprocess.Popen(
        [BINARY, "run", "flux-driven", *keys, *OPENCL, "--out", tmp_path], stderr=subprocess.PIPE
    ) as job:
        next(line for line in job.stderr if b"% t = " in line)
        job.send_signal(number)
        job.communicate()
    assert job.returncode == 3


def test_a_device_is_chosen_by_its_name(gyrant, monkeypatch):
    name = next(own["name"] for own in gyrant("devices")["devices"] if own["runtime"] == "opencl")
    command = ["check", "screw-pinch", "--set", "modes.poloidal=5", *OPENCL]
    monkeypatch.setenv("GYRANT_DEVICE_NAME", name[1:].upper())
    assert gyrant(*command)["unknowns"] > 0
    monkeypatch.setenv("GYRANT_DEVICE_NAME", "no such card")
    assert "no such card" in gyrant(*command, status=2)


def test_a_missing_driver_is_refused(gyrant, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert set(gyrant("devices")["unavailable"]) == {"cuda", "opencl"}
    for runtime in ("cuda", "opencl"):
        assert f"cannot use --device {runtime}" in gyrant("run", "cyclone", "--device", runtime, status=2)
    assert not (tmp_path / "runs").exists()
