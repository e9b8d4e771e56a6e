"""Global runs of measured plasmas, against profile files that are read here independently."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tomllib
import xarray
from scipy.interpolate import CubicSpline

Command = Callable[..., Any]

# Few markers serve a large ρ*, which leaves the profiles as they are.
CASE = """solver = "global-pic"
profiles.file = "{data}/profiles/diiid_132010.input.gacode"
geometry = {{kind = "geqdsk", file = "{data}/geqdsk/efit_diiid_132010.geqdsk", flux = 0.3, radial_range = [0.1, 0.97]}}
physics.rho_star = 0.02
modes.toroidal = 2
time.steps = 1
global_pic = {{markers = 30000, radial_cells = 32}}
semi_lagrangian = {{radial_points = 32, velocity_points = 40, magnetic_moment_points = 6}}
"""
CIRCULAR = [
    "geometry={kind='circular', major_radius=2.9, minor_radius=1, radius=0.5, safety_factor=[0.9, 0, 2.5]}",
    "geometry.radial_range=[0.1, 0.97]",
    "profiles.omit=['impurity']",
    "species.electron.response=adiabatic",
]
SOLVERS = {"spline": [], "field-aligned": CIRCULAR, "full-f": [*CIRCULAR, "solver=semi-lagrangian"]}
NONLINEAR = ["physics.nonlinear=true", "global_pic.max_wavenumber=0.2"]


@pytest.fixture
def launch(gyrant: Command, shared: Path, tmp_path: Path) -> Command:
    """Runs the case with these overrides, or resumes it, in tmp_path/run."""
    (tmp_path / "case.toml").write_text(CASE.format(data=shared / "data"), "utf-8")

    def launch(*keys: str, how: str = "--overwrite", status: int = 0) -> Any:
        options = [word for key in keys for word in ("--set", key)]
        return gyrant("run", "case.toml", how, "--threads", "1", "--out", "run", *options, status=status)

    return launch


def gacode(path: Path) -> dict[str, np.ndarray]:
    blocks = {}
    for block in path.read_text("utf-8").split("\n#"):
        heading, *rows = block.strip().splitlines() or [""]
        if len(rows) > 3:
            blocks[heading.split("|")[0].strip()] = np.loadtxt(rows)[:, 1:]
    return blocks


def compare(folder: Path, summary: Any, file: Path, minor_radius: float, tolerances: tuple[float, float]) -> None:
    """The run against the file: n and T, and then their gradients, as parts of their own size or of 1/a."""
    results, blocks = xarray.load_dataset(folder / "run/results.nc"), gacode(file)
    radii, references = results.radius.values, summary["references"]
    units = {
        "density": references["density_per_cubic_metre"] / 1e19,
        "temperature": references["temperature_electronvolts"] / 1e3,
    }
    names = [str(name) for name in results.species.values]
    ions = [name for name in names if name != "electron"]
    columns = {name: (blocks["ni"][:, n], blocks["ti"][:, n]) for n, name in enumerate(ions)}
    columns["electron"] = (blocks["ne"][:, 0], blocks["te"][:, 0])
    if ions == ["ion"]:
        columns["ion"] = (blocks["ne"][:, 0], blocks["ti"][:, 0])
    for name, both in columns.items():
        own, prefix = (results.sel(species=name), "background") if name in names else (results, "adiabatic")
        for (quantity, unit), column in zip(units.items(), both, strict=True):
            exact = CubicSpline(blocks["rmin"][:, 0] / minor_radius, column)
            assert own[f"{prefix}_{quantity}"].values * unit == pytest.approx(exact(radii), rel=tolerances[0])
            gradient = pytest.approx(-exact(radii, 1) / exact(radii), rel=tolerances[1], abs=tolerances[1])
            assert own[f"{prefix}_{quantity}_gradient"].values == gradient, (name, quantity)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_global_solver_has_the_files_profiles(launch: Command, shared: Path, tmp_path: Path, solver: str) -> None:
    summary = launch(*SOLVERS[solver])
    file = shared / "data/profiles/diiid_132010.input.gacode"
    surface = summary["surface"]
    minor_radius = (
        surface["radius"] / surface["normalised_radius"] if solver == "spline" else gacode(file)["rmin"][-1, 0]
    )
    # Both are cubic splines through the same points, but the run's has been tabulated.
    compare(tmp_path, summary, file, minor_radius, (1e-4, 0.01))


def test_a_pfile_is_placed_by_its_equilibrium_and_gives_its_rotation(
    launch: Command, shared: Path, tmp_path: Path
) -> None:
    data = shared / "data"
    keys = [f"profiles.file={data}/profiles/diiid_132010.pfile", "geometry.radial_range=[0.1, 0.9]", *NONLINEAR]
    assert "profiles.equilibrium" in launch(*CIRCULAR, *keys, status=2)
    summary = launch(*CIRCULAR, *keys, f"profiles.equilibrium={data}/geqdsk/efit_diiid_132010.geqdsk")
    # The input.gacode was made from this pFile by another program, with its own tracing of the surfaces.
    minor_radius = summary["surface"]["radius"] / summary["surface"]["normalised_radius"]
    compare(tmp_path, summary, data / "profiles/diiid_132010.input.gacode", minor_radius, (0.005, 0.05))
    physics = tomllib.loads((tmp_path / "run/case.toml").read_text("utf-8"))["physics"]
    assert physics["rotation"] != 0 and physics["flow_shear"] != 0 and physics["collision_frequency"] > 0


def write_formulas(path: Path) -> list[str]:
    """Writes a file whose profiles are the formulas of some widths about r/a = 0.5, and returns those keys."""
    radii = np.linspace(0, 1, 201)

    def formula(gradient: float, width: float) -> np.ndarray:
        return 2 * np.exp(-gradient * width * np.tanh((radii - 0.5) / width))

    blocks = {"rmin": radii, "polflux": radii**2, "ne": formula(1, 0.3), "ni": formula(1, 0.3)}
    blocks |= {"te": formula(2, 0.25), "ti": formula(3, 0.2)}
    rows = [f"# {name}\n" + "".join(f"1 {value:.15e}\n" for value in values) for name, values in blocks.items()]
    path.write_text("# nexp\n201\n# nion\n1\n# mass\n2\n# z\n1\n# rcentr\n3\n# bcentr\n2\n" + "".join(rows), "utf-8")
    return [
        "species.ion={density_width=0.3, temperature_width=0.2}",
        "species.electron={response='adiabatic', density_width=0.3, temperature_width=0.25}",
    ]


@pytest.mark.parametrize(
    "solver", ["global_pic.mesh=field-aligned", "global_pic.mesh=spline", "solver=semi-lagrangian"]
)
def test_a_file_of_a_formula_evolves_as_the_formula_does(launch: Command, tmp_path: Path, solver: str) -> None:
    widths = write_formulas(tmp_path / "input.gacode")
    keys = [CIRCULAR[0], CIRCULAR[3], solver, "profiles.file=input.gacode", "precision=f64", "time={step=0.5, steps=3}"]
    keys += ["global_pic.sample_interval=1", "semi_lagrangian.sample_interval=1"]
    table, formula, unlike = (launch(*keys, *own)["field_energy"] for own in ([], widths, ["profiles.shape=formula"]))
    # The file's spline has the formula's gradient to about (Δr/w)⁴.
    assert table == pytest.approx(formula, rel=1e-5) and table != pytest.approx(unlike, rel=1e-3)


def test_a_resumed_run_notices_a_change_far_from_its_reference_surface(
    launch: Command, shared: Path, tmp_path: Path
) -> None:
    text = (shared / "data/profiles/diiid_132010.input.gacode").read_text("utf-8")
    (tmp_path / "input.gacode").write_text(text, "utf-8")
    keys = [*CIRCULAR, *NONLINEAR, "profiles.file=input.gacode"]
    launch(*keys)
    assert launch(*keys, "time.steps=2", how="--resume")["performance"]["steps"] == 2
    # T_i at r/a = 0.1.
    assert "3.9086530E+00" in text
    (tmp_path / "input.gacode").write_text(text.replace("3.9086530E+00", "3.9186530E+00"), "utf-8")
    assert "the profile file is not the one" in launch(*keys, "time.steps=3", how="--resume", status=2)


def test_the_resolved_case_has_the_same_profiles(launch: Command, gyrant: Command, tmp_path: Path) -> None:
    scales = ["profiles.density_gradient_scale=1.2", "species.ion.temperature_gradient_scale=0.8"]
    summary = launch(*CIRCULAR, *scales)
    again = gyrant("run", "run/case.toml", "--threads", "1", "--out", "again")
    first, second = (xarray.load_dataset(tmp_path / name / "results.nc") for name in ("run", "again"))
    for name in ("background_density", "background_temperature", "adiabatic_temperature"):
        assert first[name].values == pytest.approx(second[name].values, rel=1e-12)
    assert again["warnings"] == summary["warnings"]
