"""Real MPI, on one machine."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY
from launching import MPI_BUILD, MPIRUN, assert_same, command, launch, started
from small_cases import ADIABATIC, CROWDED, EVERYTHING, FULL_F, MARKERS, SPLINES, TRAPPED

pytestmark = pytest.mark.ranks

AXES = ["ky", "parallel", "velocity", "magnetic_moment", "species"]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    launch(1, "two-scale", folder, EVERYTHING)
    return folder


@pytest.mark.parametrize("ranks", [2, 3, 4])
@pytest.mark.parametrize("axis", AXES)
def test_splitting_an_axis_changes_nothing(alone, tmp_path, axis, ranks):
    # Four ranks' communication threads would crowd a small machine.
    keys = [f"flux_tube.decomposition.{axis}={ranks}", f"parallel.overlap={json.dumps(ranks < 4)}"]
    summary = json.loads(launch(ranks, "two-scale", tmp_path, EVERYTHING + keys).stdout)
    assert summary["performance"]["decomposition"][axis] == ranks == summary["performance"]["ranks"]
    assert_same(alone, tmp_path)


@pytest.mark.parametrize(
    ("axes", "overlap"),
    [
        ("ky parallel", "false"),
        ("ky velocity", "false"),
        ("parallel species", "true"),
        ("velocity magnetic_moment", "true"),
    ],
)
def test_two_axes_at_once_with_threads(alone, tmp_path, axes, overlap):
    keys = [f"flux_tube.decomposition.{axis}=2" for axis in axes.split()] + [
        f"parallel={{overlap={overlap}, pin_threads=true}}"
    ]
    launch(4, "two-scale", tmp_path, EVERYTHING + keys, "--threads", "2")
    assert_same(alone, tmp_path)


def test_the_zonal_response_of_adiabatic_electrons_spans_ranks(tmp_path):
    launch(1, "cyclone-turbulence", tmp_path / "one", ADIABATIC)
    launch(4, "cyclone-turbulence", tmp_path / "four", [*ADIABATIC, "flux_tube.decomposition={ky=2, parallel=2}"])
    assert_same(tmp_path / "one", tmp_path / "four")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_checkpoint_of_four_ranks_resumes_on_others(alone, tmp_path, ranks):
    launch(4, "two-scale", tmp_path, [*EVERYTHING, "time.steps=9", "flux_tube.decomposition={ky=2, velocity=2}"])
    assert "resuming" in launch(ranks, "two-scale", tmp_path, EVERYTHING, "--resume").stderr
    assert_same(alone, tmp_path)


@pytest.mark.parametrize(("case", "keys"), [("two-scale", EVERYTHING), ("cyclone-turbulence", ADIABATIC)])
def test_the_implicit_scheme_resumes_on_any_number_of_ranks(tmp_path, case, keys):
    # With three ky, one of four ranks has no chains.
    keys = [*keys, "flux_tube.scheme=implicit", "flux_tube.ky_modes=3", "flux_tube.magnetic_moment_points=4"]
    launch(1, case, tmp_path / "one", keys)
    launch(4, case, tmp_path / "many", [*keys, "time.steps=9"])
    assert "resuming" in launch(2, case, tmp_path / "many", keys, "--resume").stderr
    assert_same(tmp_path / "one", tmp_path / "many")


def test_ranks_grow_a_box_and_start_from_it(tmp_path):
    plasma = ["species.ion.temperature_gradient=9", "physics.collisions=lenard-bernstein"]
    grid = "parallel_points=8, velocity_points=8, magnetic_moment_points=4, initial_amplitude=10, refine=['kx_modes']"
    keys = [*plasma, "species.ion.collision_frequency=0.03"]
    keys.append(f"flux_tube={{ky_min=0.15, kx_min=0.2, kx_modes=7, ky_modes=4, {grid}}}")
    first = json.loads(launch(2, "cyclone-turbulence", tmp_path / "first", [*keys, "time.end=280"]).stdout)
    assert first["grid"]["sizes"]["kx_modes"] > 7 and 0.1 < first["grid"]["driven_ky"] < 0.4
    keys += [f"start_from={tmp_path / 'first'}", "precision=f64", "flux_tube.parallel_points=12", "time.steps=5"]
    for ranks in (1, 3):
        launch(ranks, "cyclone-turbulence", tmp_path / str(ranks), keys)
    assert_same(tmp_path / "1", tmp_path / "3")


def test_ranks_share_out_linear_modes_and_resume_them(tmp_path):
    keys = ["modes.ky=[0.2, 0.3, 0.4]"]
    launch(1, "cyclone", tmp_path / "one", keys)
    launch(4, "cyclone", tmp_path / "many", keys, "--max-wall-time", "1000")
    assert_same(tmp_path / "one", tmp_path / "many")
    launch(1, "cyclone", tmp_path / "parts", keys, "--max-wall-time", "0", status=3)
    launch(2, "cyclone", tmp_path / "parts", keys, "--resume")
    assert_same(tmp_path / "one", tmp_path / "parts")


@pytest.mark.parametrize(
    ("keys", "status", "cause"),
    [
        (["geometry.radius=-1"], 2, "geometry.radius"),
        (["flux_tube.decomposition.species=2"], 2, "cannot be split"),
        (["time={step=1, steps=500}"], 1, "time step"),
    ],
)
def test_an_error_ends_all_ranks_with_one_message(tmp_path, keys, status, cause):
    errors = launch(3, "two-scale", tmp_path, EVERYTHING + keys, status=status).stderr
    assert errors.count("error:") == 1 and cause in errors


def test_an_error_of_one_rank_alone_ends_all(tmp_path):
    first, last = (command(1, case, tmp_path, []) for case in ("cyclone", "missing.toml"))
    reply = subprocess.run(
        [*first, ":", *last[len(MPIRUN) :]], capture_output=True, encoding="utf-8", timeout=60, check=False
    )
    assert reply.returncode == 2 and reply.stderr.count("error:") == 1 and "on rank 1" in reply.stderr


def test_a_signal_to_the_launcher_stops_all_ranks_with_a_checkpoint(tmp_path):
    keys = [*EVERYTHING, "time.steps=1000000", "parallel.overlap=true"]
    with started(2, "two-scale", tmp_path, keys) as job:
        while not (tmp_path / "case.toml").exists() and job.poll() is None:
            time.sleep(0.02)
        os.kill(job.pid, signal.SIGUSR1)
        assert job.wait(60) == 3
    assert "resuming" in launch(3, "two-scale", tmp_path, keys, "--resume", "--max-wall-time", "0", status=3).stderr


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ("two-scale", [*EVERYTHING, "parallel.overlap=true"]),
        ("global-turbulence", MARKERS),
        ("flux-driven", FULL_F),
        ("capacitive-helium", ["discharge={cells=64, particles_per_cell=150, steps_per_cycle=200}"]),
    ],
)
def test_a_killed_rank_ends_the_job_and_the_run_resumes(tmp_path, case, keys):
    keys = [*keys, "time={steps=100000000}", "output.checkpoint_interval=0"]
    with started(2, case, tmp_path, keys) as job:
        while not (tmp_path / "results.nc").exists() and job.poll() is None:
            time.sleep(0.02)
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text("utf-8").split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert job.wait(60) != 0
    reply = launch(2, case, tmp_path, keys, "--resume", "--max-wall-time", "0", status=3)
    assert "resuming" in reply.stderr and json.loads(reply.stdout)["performance"]["steps"] > 1


def test_a_build_without_mpi_refuses_to_run_copies(tmp_path):
    arguments = [*MPIRUN, "-n", "3", BINARY, "run", "cyclone", "--out", tmp_path / "run"]
    reply = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=60, check=False)
    assert reply.returncode == 2 and reply.stderr.count("built without MPI") == 1
    assert not (tmp_path / "run").exists()


def test_tasks_of_a_slurm_step_with_folders_of_their_own_work_apart(tmp_path):
    # MPI connects them, and they see only Slurm's variables for their place.
    script = (
        "export SLURM_PROCID=$OMPI_COMM_WORLD_RANK SLURM_STEP_NUM_TASKS=2; unset OMPI_COMM_WORLD_RANK; "
        'exec "$0" run cyclone --set modes.ky=0.$((SLURM_PROCID + 2)) --out $SLURM_PROCID'
    )
    subprocess.run(
        [*MPIRUN, "-n", "2", "sh", "-c", script, MPI_BUILD / "gyrant"], cwd=tmp_path, timeout=120, check=True
    )
    summaries = [json.loads((tmp_path / task / "summary.json").read_text("utf-8")) for task in "01"]
    assert [(own["modes"][0]["ky"], own["performance"]["ranks"]) for own in summaries] == [(0.2, 1), (0.3, 1)]


def test_the_trace_holds_every_rank_and_thread(tmp_path):
    keys = [*EVERYTHING, "flux_tube.decomposition.ky=2", "parallel.overlap=true"]
    launch(2, "two-scale", tmp_path, keys, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text("utf-8"))["traceEvents"]
    for process in (1, 2):
        own = [event for event in events if event["pid"] == process]
        assert {event["cat"] for event in own if event["ph"] == "X"} == {"phase", "wait", "message"}
        assert "communication" in [event["args"]["name"] for event in own if event["ph"] == "M"]
    assert "Load imbalance" in (tmp_path / "report.html").read_text("utf-8")


def test_every_kind_of_message_arrives():
    assert (
        subprocess.check_output([*MPIRUN, "-n", "3", MPI_BUILD / "examples" / "messages"], encoding="utf-8", timeout=60)
        == "3 ranks agree\n"
    )


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_scan_shares_its_points_among_ranks_or_groups_of_them(tmp_path, ranks):
    def fluxes(ranks):
        words = command(ranks, "cyclone-turbulence", tmp_path / str(ranks), ADIABATIC, "--vary", "seed=1,2,3")
        words[words.index("run")] = "scan"
        points = json.loads(subprocess.run(words, stdout=subprocess.PIPE, timeout=120, check=True).stdout)["points"]
        assert max(point["performance"]["ranks"] for point in points) == (2 if ranks == 4 else 1)
        return [point["fluxes"]["ion"]["heat"]["mean"] for point in points]

    assert fluxes(ranks) == pytest.approx(fluxes(1), rel=1e-10)


@pytest.fixture(scope="module")
def markers_alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markers")
    launch(1, "global-turbulence", folder, MARKERS, "--threads", "1")
    return folder


@pytest.mark.parametrize("deposition", ["tiles", "replicas", "atomics"])
@pytest.mark.parametrize(("domains", "clones"), [(1, 1), (2, 1), (3, 1), (4, 1), (1, 2), (1, 3), (1, 4), (2, 2)])
def test_domains_clones_and_depositions_change_nothing(markers_alone, tmp_path, domains, clones, deposition):
    keys = [*MARKERS, f"global_pic.decomposition.toroidal={domains}", f"global_pic.deposition={deposition}"]
    summary = json.loads(launch(domains * clones, "global-turbulence", tmp_path, keys, "--threads", "2").stdout)
    assert summary["performance"]["decomposition"] == {"toroidal": domains, "clones": clones}
    assert summary["markers"]["count"] == 30001
    assert_same(markers_alone, tmp_path)


@pytest.mark.parametrize(("ranks", "domains"), [(1, 1), (3, 3), (3, 1)])
def test_markers_of_four_ranks_resume_on_others(markers_alone, tmp_path, ranks, domains):
    launch(4, "global-turbulence", tmp_path, [*MARKERS, "time.steps=5", "global_pic.decomposition.toroidal=2"])
    keys = [*MARKERS, f"global_pic.decomposition.toroidal={domains}"]
    assert "resuming" in launch(ranks, "global-turbulence", tmp_path, keys, "--resume").stderr
    assert_same(markers_alone, tmp_path)


@pytest.mark.parametrize(
    ("case", "keys", "split"),
    [
        ("global-cyclone", [*MARKERS, "physics.nonlinear=true", TRAPPED], "global_pic.decomposition.toroidal=2"),
        ("flux-driven", [*FULL_F, *CROWDED], "semi_lagrangian.decomposition.radial=2"),
    ],
)
def test_trapped_electrons_of_four_ranks_resume_on_three(tmp_path, case, keys, split):
    launch(1, case, tmp_path / "one", keys)
    launch(4, case, tmp_path / "parts", [*keys, "time.steps=2", split])
    assert "resuming" in launch(3, case, tmp_path / "parts", keys, "--resume").stderr
    assert_same(tmp_path / "one", tmp_path / "parts")


def test_linear_global_modes_span_ranks(tmp_path):
    keys = [
        "precision=f64",
        "modes.toroidal=[0, 4]",
        "global_pic={markers=30000, poisson_tolerance=1e-13}",
        "time.steps=8",
    ]
    launch(1, "gtc-cyclone", tmp_path / "one", keys)
    launch(3, "gtc-cyclone", tmp_path / "three", keys)
    assert_same(tmp_path / "one", tmp_path / "three")


@pytest.fixture(scope="module")
def splines_alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("splines")
    launch(1, "stellarator-turbulence", folder, SPLINES, "--threads", "1")
    return folder


@pytest.mark.parametrize(("domains", "clones"), [(2, 1), (3, 1), (4, 1), (1, 2), (1, 3), (2, 2)])
def test_domains_and_clones_change_nothing_on_the_splines(splines_alone, tmp_path, domains, clones):
    keys = [*SPLINES, f"global_pic.decomposition.toroidal={domains}"]
    summary = json.loads(launch(domains * clones, "stellarator-turbulence", tmp_path, keys).stdout)
    assert summary["performance"]["decomposition"] == {"toroidal": domains, "clones": clones}
    assert summary["markers"]["count"] == 30001
    assert_same(splines_alone, tmp_path)


def test_splines_of_four_ranks_resume_on_three(splines_alone, tmp_path):
    launch(4, "stellarator-turbulence", tmp_path, [*SPLINES, "time.steps=2", "global_pic.decomposition.toroidal=2"])
    assert "resuming" in launch(3, "stellarator-turbulence", tmp_path, SPLINES, "--resume").stderr
    assert_same(splines_alone, tmp_path)


def test_ranks_may_outnumber_the_planes_of_full_f(tmp_path):
    keys = [*FULL_F, "semi_lagrangian.toroidal_points=3", "physics.gyroaverage=pade"]
    launch(1, "flux-driven", tmp_path / "one", keys)
    launch(4, "flux-driven", tmp_path / "four", [*keys, "semi_lagrangian.decomposition.radial=4"])
    assert_same(tmp_path / "one", tmp_path / "four")


@pytest.mark.parametrize("scheme", ["split", "unsplit"])
def test_splitting_r_and_mu_changes_nothing_and_resumes_on_other_ranks(tmp_path, scheme):
    def keys(radial):
        # Two and three ranks share six planes for the drifts, and four ranks split v∥ too.
        own = [f"scheme={scheme}", "toroidal_points=6", f"decomposition.radial={radial}"]
        return [*FULL_F, *(f"semi_lagrangian.{key}" for key in own)]

    launch(1, "flux-driven", tmp_path / "one", keys(1))
    for ranks, radial in [(2, 2), (3, 1), (3, 3), (4, 2), (4, 4)]:
        launch(ranks, "flux-driven", tmp_path / "many", keys(radial), "--overwrite")
        assert_same(tmp_path / "one", tmp_path / "many")
    launch(4, "flux-driven", tmp_path / "parts", [*keys(2), "time.steps=2"])
    assert "resuming" in launch(3, "flux-driven", tmp_path / "parts", keys(3), "--resume").stderr
    assert_same(tmp_path / "one", tmp_path / "parts")
