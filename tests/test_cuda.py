"""The CUDA host path, run through a stand-in for NVIDIA's driver and compiler that works on the CPU."""

import json
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT
from launching import overrides
from small_cases import ADIABATIC, FULL_F, MARKERS, SPLINES

SOURCES = ROOT / "tests" / "stand_in"
CUDA = ("--device", "cuda")
ALIGNED = [*MARKERS, "global_pic.markers=4001", "global_pic.deposition=atomics", "global_pic.cpu_share=0"]
TUBE = [*ADIABATIC, "flux_tube.refine=[]"]


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    compiler = f'-DCOMPILER="{sys.executable} -I -S {SOURCES / "translate.py"} {folder}"'
    for name, files in [("libcuda.so", ["driver.cpp", "threads.cpp"]), ("libnvrtc.so", ["compiler.cpp"])]:
        command = ["g++", "-std=c++20", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", compiler, "-o", folder / name]
        subprocess.run([*command, *files], cwd=SOURCES, check=True)
    return folder


@pytest.fixture(autouse=True)
def stand_in(libraries, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries))
    monkeypatch.setenv("XDG_CACHE_HOME", str(libraries))


def test_kernels_and_short_runs_match_the_cpu(gyrant):
    assert [own["name"] for own in gyrant("devices")["devices"] if own["runtime"] == "cuda"] == ["Stand-in"]
    assert gyrant("verify", "device", *CUDA, "--threads", "1")["passed"]


@pytest.mark.parametrize("fault", ["", "launch", "argument", "wait"])
def test_a_run_matches_the_cpu_unless_a_fault_is_planted(gyrant, tmp_path, monkeypatch, fault):
    command = ["run", "global-turbulence", *overrides([*ALIGNED, "time.steps=2"]), "--overwrite", "--out", "run"]
    expected = gyrant(*command)["field_energy"]
    monkeypatch.setenv("STAND_IN_FAULT", fault)
    reply = subprocess.run([BINARY, *command, *CUDA, "--json"], cwd=tmp_path, capture_output=True, check=False)
    matches = reply.returncode == 0 and json.loads(reply.stdout)["field_energy"] == pytest.approx(expected, rel=1e-9)
    assert matches == (fault == ""), reply.stderr


def test_a_case_that_the_card_cannot_hold_is_refused(gyrant, monkeypatch):
    monkeypatch.setenv("STAND_IN_BYTES", "850000000")
    assert "no room" in gyrant("check", "global-turbulence", *CUDA, status=2)


def test_too_much_shared_memory_does_not_compile(libraries):
    def compiles(values):
        source = (
            '#define GROUP 32\n#define KERNEL extern "C"\n'
            f"KERNEL void fill(float* out) {{ __shared__ float own[{values}]; own[threadIdx.x] = *out; *out = *own; }}"
        )
        command = [sys.executable, SOURCES / "translate.py", libraries]
        return subprocess.run(command, input=source.encode(), capture_output=True, check=False).returncode == 0

    assert compiles(12288) and not compiles(12289)


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ("cyclone-turbulence", TUBE),
        ("global-turbulence", ALIGNED),
        ("stellarator-turbulence", [*SPLINES, *ALIGNED[-3:], "global_pic.poisson_tolerance=1e-4"]),
        ("flux-driven", FULL_F),
    ],
)
def test_a_step_allocates_nothing_on_the_card(gyrant, tmp_path, monkeypatch, case, keys):
    def counts(steps):
        gyrant("run", case, *overrides([*keys, f"time.steps={steps}"]), *CUDA, "--out", str(steps))
        return json.loads((tmp_path / "counts.json").read_text("utf-8"))

    monkeypatch.setenv("STAND_IN_COUNTS", str(tmp_path / "counts.json"))
    first, second = counts(1), counts(2)
    assert second["launches"] > first["launches"] and second["allocations"] == first["allocations"]
