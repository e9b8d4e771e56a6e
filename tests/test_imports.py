"""Other codes' inputs: against those codes' own answers, and against pyrokinetics' reading of the same files."""

import csv
import math
import subprocess
from pathlib import Path

import numpy as np
import pyrokinetics
import pytest
from conftest import BINARY
from pyrokinetics import Pyro

TEMPLATES = Path(pyrokinetics.__file__).parent / "templates"

# The other code's answer is for the tube that its input gives.
AS_GIVEN = "flux_tube.convergence_check=false"


@pytest.fixture
def imported(shared, tmp_path):
    def convert(name):
        path = tmp_path / "imported.toml"
        path.write_bytes(subprocess.check_output([BINARY, "import", shared / "data" / name]))
        return path

    return convert


def value_at(case, key):
    """A key that is left out is 0."""
    for part in key.split("."):
        case = case.get(part, {})
    return 0 if case == {} else case


# What each input means to its own code, by that code's source.
MEANINGS = {
    "stella_master_switch.in": {"physics.beta": 0},
    "stella_nonlinear_default.in": {"physics.nonlinear": True, "flux_tube.ky_modes": 16},
    "stella_rgeo_default.in": {"physics.beta": 0.01, "physics.parallel_magnetic_field": True},
    "stella_jtwistfac.in": {"flux_tube.kx_min": 0.0241},
    "stella_numerical_keys.in": {"modes.ky": [0.4 / 2**0.5], "physics.nonlinear": 0},
    "gs2_kp_unset.in": {"geometry.safety_factor": 1.4},
    "gs2_r_geo_default.in": {"physics.beta": 0.004},
    "gs2_stale_beta.in": {"physics.beta": 0.002},
    "gs2_tiny_shear.in": {"geometry.magnetic_shear": 0, "geometry.poloidal_turns": 1},
    "gs2_shearless_x0.in": {"flux_tube.kx_min": 0.0283},
    "gs2_defaults.in": {
        "geometry.major_radius": 3,
        "species.ion.temperature_gradient": 6.9,
        "species.ion.density_gradient": 2.2,
    },
    "gene_scanlist": {"modes.ky": [0.2, 0.3, 0.4]},
    "gene_numerical_key": {"species.ion.collision_frequency": 0, "modes.ky": [0.3]},
    "gx_exbshear_off.in": {"physics.flow_shear": 0, "physics.nonlinear": True},
    "gx_beta_boltzmann.in": {"physics.beta": 0},
    "gx_flux_key.in": {"geometry.flux": 0.64},
    "one_species.input.cgyro": {"species.electron.response": "adiabatic", "species.electron.temperature": 1},
    "gkv_debye_one_species": {"physics.debye_length": 0},
}


@pytest.mark.parametrize("name", MEANINGS)
def test_an_input_means_what_its_code_takes_it_to(gyrant, shared, name):
    case = gyrant("import", shared / "data/faults" / name)["case"]
    for key, expected in MEANINGS[name].items():
        assert value_at(case, key) == (expected if isinstance(expected, str) else pytest.approx(expected, rel=2e-3)), (
            key
        )


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("gs2_fapar_scaled.in", "fapar"),
        ("gs2_ei_coll_only.in", "ei_coll_only"),
        ("gs2_periodic_ends.in", "boundary_option"),
        ("zf_scale.input.cgyro", "zf_scale"),
    ],
)
def test_physics_that_gyrant_lacks_is_refused_by_name(gyrant, shared, name, key):
    assert f"`{key}`" in gyrant("import", shared / "data/faults" / name, status=2)


def test_cgyros_s_alpha_model_has_its_own_drifts(run, imported):
    # With equal drifts the mode has 0.168 and 0.240.
    (mode,) = run(imported("faults/s_alpha_beta.input.cgyro"))["modes"]
    assert [mode["growth_rate"], mode["frequency"]] == pytest.approx([0.163, 0.219], rel=0.015)


def test_a_tiny_shear_gives_the_weak_mode_of_a_periodic_tube(run, imported):
    # With open ends it grows at 0.19 on this grid. The reference has one figure.
    grid = "flux_tube={parallel_points=16, velocity_points=24, magnetic_moment_points=16, refine=[]}"
    (mode,) = run(imported("faults/gs2_tiny_shear.in"), grid)["modes"]
    assert mode["growth_rate"] == pytest.approx(0.04, abs=0.005)


def test_remarks_and_dropped_keys_stay_in_the_printed_case(imported, tmp_path):
    assert "# β is 0" in imported("faults/gx_beta_boltzmann.in").read_text("utf-8")
    comments = imported("faults/stella_numerical_keys.in").read_text("utf-8").split("title =")[0]
    assert {"explicit_option", "print_extra_info_to_terminal", "d_hyper"} <= set(comments.split())
    # So wide a box takes the explicit scheme, and the solver warns of its very short step with kinetic electrons.
    wide = (TEMPLATES / "input.stella_nl").read_text("utf-8").replace("nx = 192", "nx = 6000")
    (tmp_path / "wide.in").write_text(wide, "utf-8")
    assert b"\n# warning: " in subprocess.check_output([BINARY, "import", tmp_path / "wide.in"])


def test_gx_cuts_a_stellarators_tube_where_its_boundary_asks(gyrant, shared, tmp_path):
    text = (shared / "data/faults/gx_flux_key.in").read_text("utf-8").replace("../vmec", str(shared / "data/vmec"))
    text = text.replace("[Domain]", '[Domain]\nboundary = "continuous drifts"')
    (tmp_path / "cut.in").write_text(text, "utf-8")
    (tmp_path / "cut.toml").write_bytes(subprocess.check_output([BINARY, "import", tmp_path / "cut.in"]))
    turns = gyrant("import", "cut.in")["case"]["geometry"]["poloidal_turns"]
    line = gyrant("inspect", "cut.toml")["field_line"]
    drift = np.array(line["gradient_drift_x"])
    # The radial drift vanishes at the ends, which are within a field period of the uncut ones.
    assert 0.8 < turns < 1 and line["theta"][0] == pytest.approx(-math.pi * turns)
    assert abs(drift[0]) < 1e-3 * abs(drift).max()


def read_by_pyrokinetics(path):
    """The plasma in numbers that no choice of references changes: lengths over R₀, and the first ion's units."""
    pyro = Pyro(gk_file=path)
    pyro.to(pyro.norms.pyrokinetics)
    surface, numerics = pyro.local_geometry, pyro.numerics
    names = sorted(pyro.local_species.names, key=lambda name: -pyro.local_species[name].z.m)
    keys = {"charge": "z", "mass": "mass", "density": "dens", "temperature": "temp", "collision_frequency": "nu"}
    keys |= {"density_gradient": "inverse_ln", "temperature_gradient": "inverse_lt"}
    geometry = {
        "major_radius": surface.Rmaj.m,
        "radius": surface.rho.m,
        "safety_factor": abs(surface.q.m),
        "magnetic_shear": surface.shat.m,
        "elongation": surface.kappa.m,
        "elongation_shear": surface.s_kappa.m,
        "triangularity": surface.delta.m,
        "triangularity_shear": surface.s_delta.m * math.sqrt(1 - surface.delta.m**2),
        "shift": surface.shift.m,
        "beta_gradient": surface.beta_prime.m,
    }
    species = [{own: pyro.local_species[name][key].m for own, key in keys.items()} for name in names]
    beta, ky = numerics.beta.m if numerics.apar else 0, np.atleast_1d(numerics.ky.m)[0]
    return invariants(geometry, species, beta, ky) | {"nonlinear": bool(numerics.nonlinear)}


def read_by_gyrant(case):
    species = sorted((own for own in case["species"].values() if "mass" in own), key=lambda own: -own["charge"])
    nonlinear = bool(value_at(case, "physics.nonlinear"))
    ky = case["flux_tube"]["ky_min"] if nonlinear else case["modes"]["ky"][0]
    return invariants(case["geometry"], species, value_at(case, "physics.beta"), ky) | {"nonlinear": nonlinear}


def invariants(geometry, species, beta, ky):
    major, ion = geometry["major_radius"], species[0]
    shape = ["safety_factor", "magnetic_shear", "shift", "elongation", "triangularity"]
    found = {key: geometry[key] for key in [*shape, "elongation_shear", "triangularity_shear"]}
    found |= {
        "radius": geometry["radius"] / major,
        "beta_gradient": geometry.get("beta_gradient", 0) * major,
        "beta": beta * ion["density"] * ion["temperature"],
        "ky": ky * math.sqrt(ion["mass"] * ion["temperature"]),
    }
    for index, own in enumerate(species):
        found |= {f"{key} {index}": own[key] / ion[key] for key in ("charge", "mass", "density", "temperature")}
        found |= {f"{key} {index}": own[key] * major for key in ("density_gradient", "temperature_gradient")}
        rate = own.get("collision_frequency", 0)
        found[f"collision_frequency {index}"] = rate * major * math.sqrt(ion["mass"] / ion["temperature"])
    return {key: float(value) for key, value in found.items()}


# Each input, and where its code's source gives another value than pyrokinetics reads.
COMPARED = {
    "input.gs2": {},
    "input.gene": {},
    "input.cgyro": {},
    "input.gx": {},
    # `include_electromagnetic`, which is off by default, overrides `include_apar` in namelist_physics_parameters.f90.
    "input.stella": {"beta": 0},
    "input.stella_nl": {"beta": 0},
    "input.stella_pre_v1": {},
    # pyrokinetics misses `include_apar` in `&physics_flags`, where stella 0.7 reads it in physics_flags.f90.
    "input.stella_pre_v1_nl": {"beta": 0.01},
    "gs2/linear.in": {},
    "gene/parameters_0001": {},
    "cgyro/nonlinear.input.cgyro": {},
    "gx/itg_miller_adiabatic_electrons.in": {},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", COMPARED)
def test_pyrokinetics_reads_the_same_plasma(gyrant, shared, name):
    path = shared / "data/inputs" / name if "/" in name else TEMPLATES / name
    converted = gyrant("import", path, "--allow-partial")
    assert converted["lost"] == []
    expected = read_by_pyrokinetics(path)
    assert all(expected[key] != pytest.approx(value) for key, value in COMPARED[name].items())
    # Both integrate around the surface for B_unit, each to a part in a thousand.
    assert read_by_gyrant(converted["case"]) == pytest.approx(expected | COMPARED[name], rel=2e-3, abs=1e-9)


def test_gxs_itg_input_gives_its_stored_answer(run, shared, imported):
    name = "itg_miller_adiabatic_electrons.in"
    rows = {
        float(row["ky"]): row
        for row in csv.DictReader((shared / "data/inputs/gx/expected.csv").open(encoding="utf-8"))
        if row["input"] == name
    }
    for mode in run(imported(f"inputs/gx/{name}"), "modes.ky=[0.2, 0.3, 0.4]", AS_GIVEN)["modes"]:
        expected = [float(rows[mode["ky"]][key]) for key in ("gamma", "omega")]
        assert [mode["growth_rate"], mode["frequency"]] == pytest.approx(expected, rel=0.03)


def test_gkvs_itg_input_gives_its_answer(run, reference, imported):
    (row,) = [row for row in reference("flux-tube/gkv_cyclone_salpha.csv") if row["ky"] == "0.3"]
    (mode,) = run(imported("inputs/gkv/gkvp_namelist_ITGae-lin"), "modes.ky=0.3", AS_GIVEN)["modes"]
    assert [mode["growth_rate"], -mode["frequency"]] == pytest.approx(
        [float(row["gamma_gkv"]), float(row["omega_gkv"])], rel=0.03
    )


def test_genes_input_gives_its_metric(gyrant, shared, imported):
    found = gyrant("inspect", imported("inputs/gene/parameters_0001"))
    line = {key: np.array(values) for key, values in found["field_line"].items()}
    columns = np.loadtxt((shared / "data/inputs/gene/miller_0001").read_text("utf-8").split("/\n")[1].splitlines()).T
    xx, xy, _, yy, _, _, field, by_x, _, by_z, jacobian, major, _, height, *_ = columns
    theta = np.arctan2(height, major - 3) - 2 * np.pi * (np.arange(len(xx)) == 0) * (height > 0)
    xz, yz = columns[2], columns[4]
    # GENE's drifts, from the derivatives of |B| along its coordinates.
    area = xx * yy - xy**2
    drifts = [(xx * yz - xy * xz) / area * by_z / field, -(by_x + (yy * xz - xy * yz) / area * by_z) / field]
    for key, expected in [
        ("metric_xx", xx),
        ("metric_xy", xy),
        ("metric_yy", yy),
        ("field_strength", field),
        *zip(["gradient_drift_x", "gradient_drift_y"], drifts, strict=True),
    ]:
        assert np.interp(theta, line["theta"], line[key]) == pytest.approx(
            expected, abs=0.01 * np.abs(expected).max()
        ), key
    # The time to go once around is the same in any angle.
    turn = (-np.pi <= line["theta"] + 1e-9) & (line["theta"] + 1e-9 < np.pi)
    assert np.mean(1 / line["parallel_gradient"][turn]) == pytest.approx(np.mean(jacobian * field), rel=0.01)
    assert found["flux_gradient"] == pytest.approx(0.306186, rel=1e-5)


def test_one_plasma_in_gs2s_and_genes_units_gives_one_case(gyrant, shared):
    gs2, gene = (
        gyrant("import", shared / "data/inputs" / name)["case"] for name in ("gs2/linear.in", "gene/parameters_0001")
    )
    assert (gs2["geometry"].pop("poloidal_turns"), gene["geometry"].pop("poloidal_turns")) == (3, 13)
    assert gs2["geometry"] == pytest.approx(gene["geometry"]) and gs2["modes"]["ky"] == pytest.approx(
        gene["modes"]["ky"]
    )
    for name in ("ion", "electron"):
        assert gs2["species"][name] == pytest.approx(gene["species"][name], rel=1e-3)


def test_every_input_is_converted_or_has_its_losses_named(gyrant, shared):
    lossy = {"cbc_linear_v1.0.in": "include_mirror", "gkvp_namelist_3sp": "equib_type"}
    paths = [path for path in (shared / "data/inputs").glob("*/*") if path.is_file()]
    paths = [path for path in paths if path.name not in ("expected.csv", "miller_0001", "omega_0001")]
    assert len(paths) == 17
    for path in paths:
        if path.name in lossy:
            assert lossy[path.name] in gyrant("import", path, status=2)
        assert bool(gyrant("import", path, "--allow-partial")["lost"]) == (path.name in lossy), path


@pytest.mark.parametrize(("size", "scale"), [("A", 1), ("B", 2), ("C", 4), ("D", 8)])
def test_gtc_p_inputs_are_the_sizes_that_they_name(gyrant, shared, size, scale):
    case = gyrant("import", shared / f"data/inputs/gtc/gtcp/{size}.txt")["case"]
    assert case["geometry"]["minor_radius"] / case["physics"]["rho_star"] == pytest.approx(125 * scale, rel=1e-3)
    assert (case["global_pic"]["radial_cells"], case["global_pic"]["poloidal_cells"]) == (90 * scale, 640 * scale)


def test_fortran_gtc_inputs_are_converted_but_for_hybrid_electrons(gyrant, shared):
    folder = shared / "data/inputs/gtc/gtc_fortran"
    assert gyrant("import", folder / "gtc.input.v2_cyclone")["case"]["global_pic"]["poloidal_cells"] == 540
    partial = gyrant("import", folder / "gtc.input.orig", "--allow-partial")
    assert ["nhybrid" in loss for loss in partial["lost"]] == [True]
    assert partial["case"]["species"]["ion"]["density_gradient"] == pytest.approx(6.9 * 0.319)
