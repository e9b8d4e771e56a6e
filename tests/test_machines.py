"""Equilibrium and profile files, against facts that other tools computed from them."""

import csv
import re
from collections import defaultdict

import numpy as np
import pytest
from equilibria import MILLER, write_miller

# One grid, so that two geometries differ in nothing else.
GRID = "flux_tube={parallel_points=32, velocity_points=24, magnetic_moment_points=12, convergence_check=false}"
MODE = [GRID, "geometry.poloidal_turns=3", "modes.ky=0.4"]


def facts(shared, folder):
    files = defaultdict(dict)
    for row in csv.DictReader((shared / "data/facts.csv").open(encoding="utf-8")):
        if row["file"].startswith(folder) and row["tool"] != "pyrokinetics":
            files[shared / "data" / row["file"]][row["quantity"]] = float(row["value"])
    assert len(files) >= 6
    return files.items()


def rates(summary):
    (mode,) = summary["modes"]
    assert mode["status"] == "converged" or mode.get("unchecked")
    return mode["growth_rate"], mode["frequency"]


def table(keys):
    return "{" + ", ".join(f"{key}={value!r}" for key, value in keys.items()) + "}"


def assert_sound(found):
    first, last = found["sound_fluxes"][0]
    assert found["warnings"] == [] and first < 0.01 and last > 0.95, found["convention"]


def test_every_geqdsk_has_its_facts(gyrant, shared):
    for path, known in facts(shared, "geqdsk"):
        found = gyrant("inspect", path)
        assert_sound(found)
        for key, fact, tolerance in [
            ("radius", "r_minor_m", 0.002),
            ("major_radius", "r_major_m", 0.002),
            ("elongation", "elongation", 0.002),
            ("safety_factor", "q_traced_abs", 0.01),
            ("safety_factor_tabulated", "q", 0.01),
            ("magnetic_shear", "shear_traced", 0.02),
            ("magnetic_shear_tabulated", "shear", 0.02),
        ]:
            assert found["surface"][key] == pytest.approx(known[fact], rel=tolerance), (path, key)
        for key in ("triangularity", "triangularity_upper", "triangularity_lower"):
            assert found["surface"][key] == pytest.approx(known[key], abs=0.005), (path, key)
        keys = ["minor_radius", "grid_columns", "grid_rows", "current_sign", "toroidal_field_sign", "flux_sign"]
        expected = ["a_boundary_m", "nw", "nh", "sign_ip", "sign_fpol", "sign_psi_edge_minus_axis"]
        assert [found["equilibrium"][key] for key in keys] == pytest.approx([known[key] for key in expected], rel=0.002)


def test_every_wout_has_its_facts(gyrant, shared):
    for path, known in facts(shared, "vmec"):
        points = {re.fullmatch(r"b_t\(theta_pest=(.*);phi=(.*)\)", key) for key in known} - {None}
        points = sorted(point.groups() for point in points)
        found = gyrant("inspect", path, *[f"--at={theta},{phi}" for theta, phi in points])
        assert len(points) == 6
        assert_sound(found)
        for (theta, phi), point in zip(points, found["points"], strict=True):
            expected = [known[f"{name}(theta_pest={theta};phi={phi})"] for name in ("b_t", "r_m")]
            assert [point["field"], point["major_radius"]] == pytest.approx(expected, rel=0.001), path
        keys = ["surfaces", "field_periods", "asymmetric", "toroidal_flux", "aspect_ratio", "minor_radius", "beta"]
        expected = ["ns", "nfp", "lasym", "phi_edge_wb", "aspect", "aminor_m", "beta_total"]
        assert [found["equilibrium"][key] for key in keys] == pytest.approx([known[key] for key in expected], rel=1e-5)
        keys, expected = ["rotational_transform", "field_min", "field_max"], ["iota", "b_min_t", "b_max_t"]
        assert [found["surface"][key] for key in keys] == pytest.approx([known[key] for key in expected], rel=0.001)
        assert found["surface"]["magnetic_shear"] == pytest.approx(known["shear"], rel=0.02)


def test_a_miller_surface_is_read_back_whatever_its_signs(run, tmp_path):
    expected = rates(run("miller", "geometry=" + table({"kind": "miller", **MILLER}), *MODE))
    found = []
    for current, field, per in [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1), (1, 1, 2 * np.pi), (-1, 1, -2 * np.pi)]:
        flux = write_miller(tmp_path / "miller.geqdsk", current, field, per)
        geometry = {"kind": "geqdsk", "file": str(tmp_path / "miller.geqdsk"), "flux": flux}
        found.append(rates(run("miller", "geometry=" + table(geometry), *MODE)))
    assert found[0] == pytest.approx(expected, rel=0.01)
    # The files have nine figures.
    assert np.array(found) == pytest.approx(np.array([found[0]] * 6), rel=1e-4)


def test_a_vmec_tokamak_matches_its_miller_fit(run, gyrant, shared):
    path = shared / "data/vmec/wout_circular_tokamak.nc"
    found = gyrant("inspect", path)
    fit, length, surface = found["miller"], found["equilibrium"]["minor_radius"], found["surface"]
    # Gradients are along each geometry's own r, and ky is n/(dψ/dr) in each one's gyroradius.
    inner, outer = (gyrant("inspect", path, "--flux", flux) for flux in ("0.49", "0.51"))
    stretch = np.divide(*[outer[part]["radius"] - inner[part]["radius"] for part in ("surface", "miller")])
    field = fit.pop("toroidal_field") / surface["reference_field"]
    fit |= {"kind": "miller", "major_radius": fit["major_radius"] / length, "radius": fit["radius"] / length}

    def mode(geometry, stretch, rho_star):
        gradients = [
            f"species.ion.{name}_gradient={value * stretch}" for name, value in [("density", 1), ("temperature", 4)]
        ]
        keys = ["geometry=" + table(geometry), *gradients, *MODE, "modes={toroidal=20}", f"physics.rho_star={rho_star}"]
        return rates(run("miller", *keys))

    assert mode({"kind": "vmec", "file": str(path), "flux": 0.5}, 1, 0.008) == pytest.approx(
        mode(fit, stretch, 0.008 / field), rel=0.03
    )


def test_the_w7x_case_matches_gx(run, shared, reference):
    (row,) = [row for row in reference("flux-tube/gx_w7x_itg.csv") if row["ky"] == "1.5"]
    found = rates(run(shared / "cases/w7x-linear.toml", "modes.ky=1.5"))
    assert found == pytest.approx((float(row["gamma"]), float(row["omega"])), rel=0.05)


@pytest.mark.parametrize("name", ["w7x_kjm", "precise_qh", "asymmetric_stellarator"])
def test_stellarator_turbulence_keeps_its_box_and_its_free_energy_balance(run, shared, tmp_path, name):
    geometry = {"kind": "vmec", "file": str(shared / f"data/vmec/wout_{name}.nc"), "flux": 0.5}
    grid = "{ky_min=0.3, kx_min=0.3, kx_modes=9, ky_modes=4, velocity_points=8, magnetic_moment_points=4, sample_interval=0.1}"
    summary = run("cyclone-turbulence", "geometry=" + table(geometry), f"flux_tube={grid}", "time.end=15")
    assert abs(summary["free_energy_balance"]["residual"]) < 0.02
    resolved = (tmp_path / "run/case.toml").read_text("utf-8")
    assert float(re.search(r"kx_min = (.*)", resolved)[1]) == pytest.approx(0.3, rel=1e-6)
    (tmp_path / "again.toml").write_text(resolved)
    assert run(tmp_path / "again.toml")["fluxes"] == summary["fluxes"]


def discharge(gyrant, shared, *keys, status=0):
    options = [word for key in keys for word in ("--set", key)]
    return gyrant("check", shared / "cases/diiid-discharge.toml", *options, status=status)


def test_both_profile_files_give_one_plasma(gyrant, shared):
    gacode, pfile = (
        discharge(gyrant, shared),
        discharge(gyrant, shared, "profiles.file=../data/profiles/diiid_132010.pfile"),
    )
    for found in (gacode, pfile):
        references = [found["references"][key] for key in ("density_per_cubic_metre", "temperature_electronvolts")]
        assert references == pytest.approx([5.806e19, 1869], rel=0.001)
        assert found["warnings"] == []
    assert list(pfile["case"]["species"]) == ["electron", "ion", "impurity"]
    for name, species in gacode["case"]["species"].items():
        assert pfile["case"]["species"][name].pop("response") == species.pop("response")
        assert pfile["case"]["species"][name] == pytest.approx(species, rel=0.02, abs=0.02)
    assert any("omeg" in note for note in pfile["notes"]) and any("carbon" in note for note in pfile["notes"])


def test_the_power_balance_integrates_the_files_sources(run, shared):
    blocks = re.findall(
        r"^# (\w+) \|.*\n([^#]+)", (shared / "data/profiles/diiid_141397.input.gacode").read_text(), re.MULTILINE
    )
    file = {name: np.loadtxt(rows.splitlines(), ndmin=2)[:, -1] for name, rows in blocks}
    keys = ["physics.nonlinear=true", "time.steps=1", "flux_tube={kx_modes=3,ky_modes=2}"]
    summary = run(shared / "data/faults/profiles.toml", *keys)
    # The volume of an ellipse, with the leading terms of its squareness and its triangularity.
    shaping = 1 + file["zeta"] / 2 - file["delta"] ** 2 / 8 - file["delta"] * file["rmin"] / file["rmaj"] / 4
    volume = 2 * np.pi**2 * file["rmaj"] * file["kappa"] * file["rmin"] ** 2 * shaping
    sources = {
        "electrons": file["qohme"] + file["qbeame"] + file["qione"] - abs(file["qbrem"]) - file["qei"],
        "ions": file["qbeami"] + file["qioni"] + file["qcxi"] + file["qei"],
    }
    for name, density in sources.items():
        within = np.cumsum(0.5 * (density[1:] + density[:-1]) * np.diff(volume))
        expected = np.interp(summary["surface"]["radius"], file["rmin"][1:], within)
        assert summary["power_balance"][name]["sources_megawatts"] == pytest.approx(expected, rel=0.01)
    carried = [own["turbulence_megawatts"]["mean"] for own in summary["power_balance"].values()]
    assert sum(carried) == pytest.approx(sum(own["power_megawatts"]["mean"] for own in summary["fluxes"].values()))


def test_files_from_different_shots_are_noticed(gyrant, shared):
    keys = ["profiles.file=../data/profiles/diiid_141397.input.gacode", "profiles.adjust=ion"]
    assert any("different shots" in warning for warning in discharge(gyrant, shared, *keys)["warnings"])
    matched = discharge(gyrant, shared, *keys, "geometry.file=../data/geqdsk/efit_diiid_141397.geqdsk")
    assert matched["warnings"] == [] and list(matched["case"]["species"]) == ["electron", "ion", "impurity", "fast"]
    assert any("too scarce" in note and "ion2" in note for note in matched["notes"])


def test_scales_multiply_and_a_broken_neutrality_asks_for_a_species(gyrant, shared):
    steeper = "species.electron.density_gradient_scale=1.5"
    assert "profiles.adjust" in discharge(gyrant, shared, steeper, status=2)
    before, after = (
        discharge(gyrant, shared, *keys)["case"]["species"] for keys in ([], [steeper, "profiles.adjust=ion"])
    )
    assert after["electron"]["density_gradient"] == pytest.approx(1.5 * before["electron"]["density_gradient"])
    assert sum(s["charge"] * s["density"] * s["density_gradient"] for s in after.values()) == pytest.approx(
        0, abs=1e-12
    )


def test_results_are_also_in_si_units(run, shared):
    grid = "{ky_min=0.2, kx_modes=5, ky_modes=3, parallel_points=8, velocity_points=8, magnetic_moment_points=4}"
    summary = run(
        shared / "cases/diiid-discharge.toml", "physics.nonlinear=true", f"flux_tube={grid}", "time.steps=200"
    )
    # By hand for 5.806e19 m⁻³, 1869 eV, 2.07 T and a = 0.570 m: n T v (ρ/a)² is 0.146 MW/m².
    # dV/dr is about 4π²R₀ r κ (1 + s_κ/2), which is 33 m².
    ion = summary["fluxes"]["ion"]
    assert ion["power_megawatts"]["mean"] / ion["heat"]["mean"] == pytest.approx(0.146 * 33, rel=0.1)


def test_damaged_files_and_outside_surfaces_are_refused_with_their_place(gyrant, shared, tmp_path):
    for path in [
        *(shared / "data/geqdsk").iterdir(),
        *(shared / "data/vmec").iterdir(),
        *(shared / "data/profiles").iterdir(),
    ]:
        whole = path.read_bytes()
        for part in (0.001, 0.31):
            (tmp_path / "cut").write_bytes(whole[: int(part * len(whole))])
            assert str(tmp_path / "cut") in gyrant("inspect", tmp_path / "cut", status=2)
    assert "outside the plasma" in discharge(gyrant, shared, "geometry.flux=1.2", status=2)
    assert "pFile" in discharge(gyrant, shared, "geometry.file=../data/profiles/diiid_132010.pfile", status=2)
