"""One plasma gives one answer, from whichever kind of file it comes."""

import re

import h5py
import imas
import numpy as np
import pytest
import toml
from freeqdsk import geqdsk

GRID = ["flux_tube.refine=[]", "geometry.poloidal_turns=3", "modes.ky=0.3"]
EQUILIBRIUM = "data/geqdsk/efit_diiid_132010.geqdsk"
PROFILES = "data/profiles/diiid_132010.input.gacode"


def case(tmp_path, equilibrium, profiles=None):
    text = f"solver = 'flux-tube'\ngeometry = {{file = '{equilibrium}', rho_toroidal = 0.7}}\n"
    (tmp_path / "case.toml").write_text(text + (f"profiles.file = '{profiles}'\n" if profiles else ""))
    return tmp_path / "case.toml"


def rates(summary):
    return [summary["modes"][0][name] for name in ("growth_rate", "frequency")]


def blocks(shared):
    found = re.findall(r"^# (\w+).*\n([^#]+)", (shared / PROFILES).read_text(), re.MULTILINE)
    wanted = ("rho", "ne", "ni", "te", "ti")
    return {name: np.loadtxt(rows.splitlines())[:, 1:] for name, rows in found if name in wanted}


def test_an_input_gacode_alone_is_the_plasma_of_the_geqdsk(run, shared, tmp_path):
    both = run(case(tmp_path, shared / EQUILIBRIUM, shared / PROFILES), *GRID)
    # The input.gacode has a fit to the same surfaces.
    assert rates(run(case(tmp_path, shared / PROFILES), *GRID)) == pytest.approx(rates(both), rel=0.03)
    assert both["shearing_rate"] > 0.05 and both["modes"][0]["label"] == "ITG"


def test_a_table_is_the_plasma_of_the_input_gacode(gyrant, shared, tmp_path):
    file = blocks(shared)
    columns = np.column_stack([file["rho"], 1e13 * file["ne"], file["ni"][:, 0], 1e3 * file["te"], file["ti"][:, 0]])
    rows = ["rho_tor;ne (cm^-3);ni [1e19 m^-3];te_ev;Ti [keV];remark"]
    rows += [";".join(map(str, row)).replace(".", ",") + ";NA" for row in columns]
    (tmp_path / "table.csv").write_text("\r\n".join(rows), "utf-8-sig")
    found, expected = (
        gyrant("check", case(tmp_path, shared / EQUILIBRIUM, profiles))["case"]["species"]
        for profiles in ("table.csv", shared / PROFILES)
    )
    for name in ("electron", "ion"):
        for key in ("density", "temperature", "density_gradient", "temperature_gradient"):
            assert found[name][key] == pytest.approx(expected[name][key], rel=0.01, abs=0.01)
    (tmp_path / "table.csv").write_text("\n".join(rows).replace("rho_tor", "rho"))
    assert "rho_pol" in gyrant("inspect", "table.csv", status=2)


def write_imas(shared, path):
    with open(shared / EQUILIBRIUM) as text:
        source, file = geqdsk.read(text), blocks(shared)
    equilibrium, profiles = imas.IDSFactory().equilibrium(), imas.IDSFactory().core_profiles()
    equilibrium.time_slice.resize(1)
    own = equilibrium.time_slice[0]
    own.profiles_1d.psi = 2 * np.pi * np.linspace(source.simagx, source.sibdry, source.nx)
    own.profiles_1d.f, own.profiles_1d.pressure, own.profiles_1d.q = source.fpol, source.pres, source.qpsi
    own.global_quantities.ip = source.cpasma
    own.global_quantities.magnetic_axis.r, own.global_quantities.magnetic_axis.z = source.rmagx, source.zmagx
    own.boundary.outline.r, own.boundary.outline.z = source.rbdry, source.zbdry
    own.profiles_2d.resize(1)
    plane = own.profiles_2d[0]
    plane.grid_type.index, plane.grid.dim1, plane.grid.dim2 = 1, source.r_grid[:, 0], source.z_grid[0]
    plane.psi = 2 * np.pi * source.psi
    profiles.profiles_1d.resize(1)
    own = profiles.profiles_1d[0]
    own.grid.rho_tor_norm = file["rho"][:, 0]
    own.electrons.density, own.electrons.temperature = 1e19 * file["ne"][:, 0], 1e3 * file["te"][:, 0]
    own.ion.resize(2)
    for index, (ion, charge, mass) in enumerate(zip(own.ion, (1.0, 6.0), (2.0, 12.0), strict=True)):
        ion.element.resize(1)
        ion.z_ion, ion.element[0].a = charge, mass
        ion.density, ion.temperature = 1e19 * file["ni"][:, index], 1e3 * file["ti"][:, index]
    with imas.DBEntry(str(path), "w") as entry:
        for structure in (equilibrium, profiles):
            structure.ids_properties.homogeneous_time, structure.time = 1, [3.0]
            entry.put(structure)


def test_an_imas_file_is_the_plasma_that_was_written_into_it(run, shared, tmp_path):
    write_imas(shared, tmp_path / "shot.nc")
    still = "physics={rotation=0, rotation_gradient=0}"
    expected = run(case(tmp_path, shared / EQUILIBRIUM, shared / PROFILES), *GRID, still)
    assert rates(run(case(tmp_path, "shot.nc"), *GRID)) == pytest.approx(rates(expected), rel=0.02)


def test_a_desc_torus_has_its_transform_and_its_field(gyrant, tmp_path):
    series = {"R": {(0, 0, 0): 50.0, (1, 1, 0): 1.0}, "Z": {(1, -1, 0): -1.0}, "L": {(1, -1, 0): 0.0}}
    with h5py.File(tmp_path / "torus.h5", "w") as file:
        file["__class__"], file["_NFP"], file["_Psi"] = "desc.equilibrium.equilibrium.Equilibrium", 1, 2 * np.pi
        for letter, terms in series.items():
            file[f"_{letter}_lmn"], file[f"_{letter}_basis/_modes"] = list(terms.values()), list(terms)
        for name, values in {"_iota": [0.9, -0.5], "_pressure": [0.0, 0.0]}.items():
            file[f"{name}/__class__"], file[f"{name}/_params"] = "desc.profiles.PowerSeriesProfile", values
            file[f"{name}/_basis/_modes"] = [(0, 0, 0), (2, 0, 0)]
    surface = gyrant("inspect", "torus.h5", "--flux", "0.36")["surface"]
    found = [abs(surface["rotational_transform"]), surface["magnetic_shear"], surface["radius"]]
    assert found == pytest.approx([0.72, 0.5, 0.6], rel=1e-3)
    # A flux of 2π through a unit circle.
    assert [surface["field_min"], surface["field_max"]] == pytest.approx([2, 2], rel=0.02)


def test_every_surface_of_a_file_that_is_not_quite_neutral_can_be_run(gyrant, shared):
    for rho in np.arange(3, 10) / 10:
        found = gyrant("check", shared / "cases/nstx-discharge.toml", "--set", f"geometry.rho_toroidal={rho}")
        species = found["case"]["species"].values()
        assert sum(own["charge"] * own["density"] for own in species) == pytest.approx(0, abs=1e-3)


def test_lumped_ions_keep_their_charge_and_their_scattering(gyrant, shared):
    def sums(*keys):
        species = gyrant("check", shared / "cases/nstx-discharge.toml", *keys)["case"]["species"].values()
        return len(species), [sum(own["charge"] ** power * own["density"] for own in species) for power in (1, 2)]

    every = ["--set", "profiles.omit=[]"]
    (many, before), (fewer, after) = sums(*every), sums(*every, "--set", "profiles.lump=[['ion2', 'impurity']]")
    assert fewer == many - 1 and after == pytest.approx(before, abs=2e-3)


@pytest.mark.parametrize("code", ["cgyro", "tglf", "gs2", "stella", "gx"])
def test_an_exported_surface_imports_as_the_same_mode(code, gyrant, run, tmp_path):
    flow = [] if code == "gx" else ["physics.rotation_gradient=0.4"]
    expected = run("miller", *GRID, "geometry.triangularity=0.5", *flow)
    gyrant("export", tmp_path / "run", "--format", code, "--out", "input")
    (written,) = (tmp_path / "input").glob("[!.]*")
    (tmp_path / "back.toml").write_text(toml.dumps(gyrant("import", written)["case"]))
    assert rates(run(tmp_path / "back.toml", *GRID[:2])) == pytest.approx(rates(expected), rel=0.003)


def test_a_survey_finds_the_threshold_that_runs_find(gyrant, run, shared, tmp_path):
    shot = case(tmp_path, shared / PROFILES)
    keys = ["species.electron.response=adiabatic", "physics.collision_frequency=0"]
    options = [word for key in keys for word in ("--set", key)]
    points = gyrant("survey", shot, "--radii", "0.5,0.8", "--ky", "0.3,0.5", *options)["points"]
    assert [point["rho_toroidal"] for point in points] == [0.5, 0.8]
    assert not any(point["ideal_ballooning"]["unstable"] for point in points)
    threshold = points[1]["critical_gradient"]
    keys += ["geometry.rho_toroidal=0.8", f"modes.ky={threshold['ky']}", "flux_tube.refine=[]"]
    below, above = (
        run(shot, *keys, f"profiles.temperature_gradient_scale={scale * threshold['factor']}")["modes"][0]
        for scale in (0.7, 1.3)
    )
    assert below.get("growth_rate", 0) < 0.1 * above["growth_rate"] and above["growth_rate"] > 0
