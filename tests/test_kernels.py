"""Every kernel of a device, compiled by NVRTC, and run by Oclgrind, which finds races and accesses out of bounds."""

import json
import re
from pathlib import Path

import pytest
from conftest import ROOT
from launching import launch
from small_cases import HELIUM

TUBE = [
    "species.electron={response='kinetic', charge=-1, mass=0.05, density=1, temperature=1, density_gradient=1}",
    "physics={nonlinear=true, beta=0.02, parallel_magnetic_field=true, flow_shear=300, collision_frequency=0.3}",
    (
        "flux_tube={kx_modes=5, ky_modes=3, ky_min=0.1, kx_min=0.2, parallel_points=4, velocity_points=7, "
        "magnetic_moment_points=3}"
    ),
]
ADIABATIC_TUBE = ["physics.nonlinear=true", TUBE[-1]]
EXPLICIT = "flux_tube.scheme=explicit"
IMPLICIT = ["flux_tube.scheme=implicit", "flux_tube.velocity_points=8", "flux_tube.refine=[]"]
ALIGNED = [
    "physics.rho_star=0.012",
    (
        "global_pic={radial_cells=6, poloidal_cells=24, toroidal_cells=6, wedges=1, markers=601, max_wavenumber=0.15, "
        "integrator='rk2', sort_interval=1, sample_interval=0.01, poisson_tolerance=0.01}"
    ),
]
SPLINES = [
    "physics={nonlinear=true, rho_star=0.004, beta=0.001}",
    "geometry.radial_range=[0, 0.95]",
    (
        "global_pic={radial_cells=5, poloidal_cells=14, toroidal_cells=7, wedges=1, markers=1601, max_wavenumber=0.02, "
        "spline_degree=2, integrator='rk2', sort_interval=1, sample_interval=0.01, ring_points=4}"
    ),
]
TORUS = [
    "physics.rho_star=0.02",
    (
        "semi_lagrangian={radial_points=9, poloidal_points=17, toroidal_points=5, velocity_points=11, "
        "magnetic_moment_points=4, relaxation=1, sources={heat=0.01}}"
    ),
]
PINCH = [
    "physics.nonlinear=true",
    "modes.poloidal=1",
    "semi_lagrangian={radial_points=9, poloidal_points=17, toroidal_points=5, velocity_points=9}",
]
RUNS = [
    (1, "miller", [*TUBE, EXPLICIT]),
    (1, "miller", [*TUBE, *IMPLICIT]),
    (2, "miller", [*ADIABATIC_TUBE, *IMPLICIT]),
    (2, "miller", [*ADIABATIC_TUBE, EXPLICIT, "flux_tube.decomposition.parallel=2"]),
    (
        2,
        "global-turbulence",
        [*ALIGNED, "global_pic.deposition=tiles", "global_pic.cpu_share=0.3", "global_pic.decomposition.toroidal=2"],
    ),
    (1, "global-turbulence", [*ALIGNED, "global_pic.deposition=binned"]),
    (1, "toroidal-alfven-mode", [*SPLINES, "global_pic.deposition=replicas"]),
    (1, "flux-driven", TORUS),
    # The unsplit scheme is dear, so it meets the toroidal angle and the magnetic moment in separate runs.
    (1, "flux-driven", [*TORUS, "semi_lagrangian.scheme=unsplit", "semi_lagrangian.toroidal_points=1"]),
    (1, "flux-driven", [*TORUS, *HELIUM, "semi_lagrangian.toroidal_points=1"]),
    (1, "screw-pinch", [*PINCH, "semi_lagrangian.scheme=unsplit"]),
    (1, "screw-pinch", PINCH),
    (1, "screw-pinch", PINCH[1:]),
]


def kernels(*left_out):
    texts = [path.read_text("utf-8") for path in ROOT.glob("crates/**/*.c") if path.name not in left_out]
    return set(re.findall(r"^KERNEL void (\w+)", "\n".join(texts), re.MULTILINE))


@pytest.fixture
def oclgrind(tmp_path, monkeypatch):
    """Runs one step, and returns Oclgrind's findings and the kernels that ran."""
    library = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
    (tmp_path / "oclgrind.icd").write_text(str(library), "utf-8")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")

    def run(ranks, case, keys, definitions=""):
        # It cannot interpret the hints that inlining a `restrict` parameter leaves.
        monkeypatch.setenv("OCLGRIND_BUILD_OPTIONS", f"-Drestrict= {definitions}")
        keys, trace = [*keys, "precision=f32", "time={steps=1}"], tmp_path / "trace.json"
        reply = launch(ranks, case, tmp_path / "run", keys, "--device", "opencl", "--overwrite", "--trace", trace)
        assert json.loads(reply.stdout)["performance"]["offloading"]["name"] == "Oclgrind Simulator"
        events = json.loads(trace.read_text("utf-8"))["traceEvents"]
        findings = re.findall(r"^(.*)\n\tKernel: +(\w+)", reply.stderr, re.MULTILINE)
        return findings, {event["name"] for event in events if event.get("cat") == "kernel"}

    return run


def test_no_kernel_races_or_leaves_its_arrays(oclgrind):
    unrun = kernels("probes.c")
    for run in RUNS:
        findings, ran = oclgrind(*run)
        assert not findings, run
        unrun -= ran
    assert not unrun


def test_a_kernel_without_its_barriers_would_be_caught(oclgrind):
    findings, _ = oclgrind(1, "screw-pinch", PINCH, "-Dbarrier=")
    assert any("data race" in finding for finding, _ in findings)


def test_every_kernel_compiles_for_an_h100(gyrant):
    compiled = gyrant("devices", "--compile", "sm_90")["kernels"]
    assert {entry["usage"]["kernel"] for entry in compiled} == kernels()
    # A push whose state spilled would be bound by memory.
    assert max(entry["usage"]["spilled_bytes"] for entry in compiled if entry["case"].endswith("f32")) <= 64
