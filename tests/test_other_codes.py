"""Other codes' inputs and answers, and exports as their own readers see them."""

import csv
import json
import subprocess

import imas
import numpy as np
import pytest
import xarray
from conftest import BINARY
from equilibria import MILLER
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkStructuredGridReader

TURBULENCE = (
    "flux_tube={ky_min=0.15, kx_modes=11, ky_modes=4, parallel_points=8, velocity_points=8, magnetic_moment_points=4}"
)


@pytest.fixture
def imported(shared, tmp_path):
    def convert(name):
        path = tmp_path / "imported.toml"
        path.write_bytes(
            subprocess.run([BINARY, "import", shared / "data/inputs" / name], check=True, stdout=subprocess.PIPE).stdout
        )
        return path

    return convert


def test_gxs_itg_input_gives_its_stored_answer(run, shared, imported):
    name = "itg_miller_adiabatic_electrons.in"
    rows = {
        float(row["ky"]): row
        for row in csv.DictReader((shared / "data/inputs/gx/expected.csv").open(encoding="utf-8"))
        if row["input"] == name
    }
    for mode in run(imported(f"gx/{name}"), "modes.ky=[0.2, 0.3, 0.4]")["modes"]:
        expected = [float(rows[mode["ky"]][key]) for key in ("gamma", "omega")]
        assert [mode["growth_rate"], mode["frequency"]] == pytest.approx(expected, rel=0.03)


def test_gkvs_itg_input_gives_its_answer(run, reference, imported):
    (row,) = [row for row in reference("flux-tube/gkv_cyclone_salpha.csv") if row["ky"] == "0.3"]
    (mode,) = run(imported("gkv/gkvp_namelist_ITGae-lin"), "modes.ky=0.3")["modes"]
    assert [mode["growth_rate"], -mode["frequency"]] == pytest.approx(
        [float(row["gamma_gkv"]), float(row["omega_gkv"])], rel=0.03
    )


def test_genes_input_gives_its_metric(gyrant, shared, imported):
    found = gyrant("inspect", imported("gene/parameters_0001"))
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


def read_imas(folder):
    with imas.DBEntry(str(folder / "export/gyrokinetics_local.nc"), "r") as entry:
        ids = entry.get("gyrokinetics_local")
    ids.validate()
    return ids


def read_vtk(path):
    reader = vtkStructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    grid = reader.GetOutput()
    return vtk_to_numpy(grid.GetPoints().GetData()), vtk_to_numpy(grid.GetPointData().GetArray("potential"))


def test_imas_reads_a_linear_export_in_its_own_units(run, gyrant, tmp_path):
    modes = run("miller", "modes.ky=[0.2, 0.4]")["modes"]
    gyrant("export", tmp_path / "run")
    ids = read_imas(tmp_path / "run")
    surface, radius = ids.flux_surface, MILLER["radius"] / MILLER["major_radius"]
    found = [surface.q, surface.magnetic_shear_r_minor, surface.elongation, surface.dgeometric_axis_r_dr_minor]
    assert [float(value) for value in found] == pytest.approx([2, 1, 1.6, -0.15], rel=1e-4)
    assert surface.shape_coefficients_s[1] == pytest.approx(np.arcsin(0.3), rel=1e-4)
    assert surface.ds_dr_minor_norm[1] == pytest.approx(0.3 / radius / np.sqrt(1 - 0.3**2), rel=0.01)
    for mode, wavevector in zip(modes, ids.linear.wavevector, strict=True):
        (own,) = wavevector.eigenmode
        assert float(own.growth_rate_norm) == pytest.approx(mode["growth_rate"] * 3 / np.sqrt(2))
        power = np.abs(own.fields.phi_potential_perturbed_norm[:, 0]) ** 2
        assert np.trapezoid(power, own.angle_pol.value) == pytest.approx(2 * np.pi)
        assert own.linear_weights.energy_phi_potential[0] > 0
    assert json.loads((tmp_path / "run/export/gyrokinetics_local.json").read_text("utf-8"))["gyrokinetics_local"][
        "species"
    ]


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


def test_a_nonlinear_export_has_its_flux_and_lies_on_its_torus(run, gyrant, tmp_path):
    flux = run("cyclone-turbulence", TURBULENCE, "time.end=10")["fluxes"]["ion"]["heat"]["mean"]
    gyrant("export", tmp_path / "run")
    assert read_imas(tmp_path / "run").non_linear.fluxes_1d.energy_phi_potential[0] == pytest.approx(flux / 2**1.5)
    points, potential = read_vtk(tmp_path / "run/export/fields.vtk")
    radii = np.hypot(np.hypot(points[:, 0], points[:, 1]) - 1, points[:, 2])
    assert radii == pytest.approx(np.full_like(radii, 0.18), abs=0.025)
    # The middle plane is the last snapshot, on other points.
    with xarray.open_dataset(tmp_path / "run/results.nc") as results:
        snapshot = results.potential[-1].values
    assert potential.reshape(-1, 16, 22)[16, :-1, :-1].std() == pytest.approx(snapshot.std(), rel=1e-4)


def test_a_scan_opens_with_labelled_axes(gyrant, tmp_path):
    keys = ["--vary", "geometry.kind=s-alpha,circular", "--vary", "species.ion.temperature_gradient=3:4:2"]
    plain = "geometry={kind='s-alpha', major_radius=3, radius=0.5, safety_factor=1.4, magnetic_shear=0.8}"
    points = gyrant(
        "scan", "miller", "--set", plain, "--set", "modes.ky=[0.3, 0.4]", *keys, "--out", tmp_path / "scan"
    )["points"]
    with xarray.open_dataset(tmp_path / "scan/results.nc") as scan:
        chosen = scan.growth_rate.sel({"geometry.kind": "circular", "species.ion.temperature_gradient": 3, "ky": 0.4})
        assert float(chosen) == points[2]["modes"][1]["growth_rate"]
