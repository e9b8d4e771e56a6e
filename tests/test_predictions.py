"""Predictions from real files, with turbulence, on ranks and from Python."""

import json
import subprocess

import gyrant as package
import pytest
import tomllib
import xarray
from launching import MPI_BUILD, MPIRUN, overrides

GUESS = "r/a, ne [1e19 m^-3], Te [keV], Ti [keV]\n" + "".join(
    f"{r}, {5 - 2 * r * r}, {3 - 2.5 * r * r}, {3 - 2.5 * r * r}\n" for r in (0, 0.2, 0.4, 0.6, 0.8, 1)
)
DESIGN = """
solver = "flux-tube"
geometry.file = "{equilibrium}"
profiles.file = "guess.csv"
[transport]
radii = [0.5, 0.7]
neoclassical = false
sources.beam = {{ ions_megawatts = 3, electrons_megawatts = 2, particles_per_second = 3e20 }}
"""
ADIABATIC = ["species.electron.response=adiabatic"]


@pytest.fixture
def design(shared, tmp_path):
    (tmp_path / "guess.csv").write_text(GUESS)
    (tmp_path / "design.toml").write_text(DESIGN.format(equilibrium=shared / "data/geqdsk/efit_diiid_141397.geqdsk"))
    return tmp_path / "design.toml"


def test_three_profiles_meet_their_targets_and_are_a_whole_plasma(gyrant, design, tmp_path):
    keys = ["transport.evolve=['electron_temperature','ion_temperature','density']", "transport.radii=[0.6]"]
    found = gyrant("predict", design, "--out", "study", *overrides([*keys, "transport.boundary=0.7"]))
    assert found["status"] == "converged"
    (point,) = found["points"]
    for own in point["species"].values():
        assert own["heat"] == pytest.approx(own["target_heat"], rel=0.05)
    # The exchange cancels in the sum, nearly all of the source lies within, and little is radiated.
    assert 4.7 < sum(own["target_megawatts"] for own in point["species"].values()) < 5

    # With no other file, the exported one has the predicted gradients.
    exported = {"file": str(tmp_path / "study/input.gacode")}
    case = {"solver": "flux-tube", "geometry": {**exported, "radius": 0.6}, "profiles": exported, "modes": {"ky": 0.3}}
    species = package.resolve(case)["species"]
    for name, own in point["species"].items():
        assert species[name]["temperature_gradient"] == pytest.approx(own["temperature_gradient"], rel=0.05)
    assert species["electron"]["density_gradient"] == pytest.approx(point["particles"]["density_gradient"], abs=0.05)


def test_python_gives_the_commands_prediction(gyrant, design, tmp_path):
    found = gyrant("predict", design, "--out", "command", *overrides(ADIABATIC))
    with pytest.warns(package.ResultWarning, match="disagree"):
        results = package.predict(design, {"species.electron.response": "adiabatic"}, out=tmp_path / "python")
    assert results.summary["status"] == "converged" and results.summary["points"] == found["points"]
    assert results.dataset.ion_temperature.equals(xarray.load_dataset(tmp_path / "command/results.nc").ion_temperature)


def test_fast_ions_are_flat_for_the_turbulence_and_the_plasma_stays_neutral(gyrant, shared, tmp_path):
    (shot,) = (shared / "data").rglob("*141397*.gacode")
    case = tmp_path / "shot.toml"
    case.write_text(f'solver = "flux-tube"\ngeometry.file = "{shot}"\nprofiles.file = "{shot}"\n')
    keys = ["transport={radii=[0.6], neoclassical=false, most_evaluations=1}"]
    (point,) = gyrant("predict", case, "--out", "study", *overrides(keys))["points"]
    species = tomllib.loads((tmp_path / "study" / point["folder"] / "case.toml").read_text("utf-8"))["species"]
    assert species["fast"]["density"] > 0.01
    assert species["fast"]["density_gradient"] == species["fast"]["temperature_gradient"] == 0
    slope = sum(own["charge"] * own["density"] * own["density_gradient"] for own in species.values())
    assert slope == pytest.approx(0, abs=1e-4)


def test_a_stellarator_is_outside_the_quasilinear_rules_range(gyrant, design, shared, tmp_path):
    keys = [*ADIABATIC, f"geometry.file={shared / 'data/vmec/wout_w7x_kjm.nc'}", "transport.most_evaluations=2"]
    assert gyrant("predict", design, "--out", "study", *overrides(keys))["status"] == "outside-range"
    assert not (tmp_path / "study/input.gacode").exists()


@pytest.mark.ranks
def test_ranks_take_the_radii_of_a_turbulent_prediction(gyrant, design, tmp_path):
    box = "ky_min=0.15, kx_min=0.2, kx_modes=11, ky_modes=4, parallel_points=8, velocity_points=8"
    keys = [*ADIABATIC, "transport.model=turbulence", "transport.most_evaluations=2", "precision=f64"]
    keys = overrides([*keys, f"flux_tube={{{box}, magnetic_moment_points=4, initial_amplitude=3, refine=[]}}"])
    alone = gyrant("predict", design, "--out", "alone", *keys)
    command = [*MPIRUN, "-n", "2", MPI_BUILD / "gyrant", "predict", design, "--json", "--out", tmp_path / "two", *keys]
    shared = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=300).stdout)
    assert alone["evaluations"] == 2 and shared["misses"] == pytest.approx(alone["misses"])
    last = json.loads((tmp_path / "two" / shared["points"][0]["folder"] / "summary.json").read_text())
    assert last["grid"]["warm_start"]
