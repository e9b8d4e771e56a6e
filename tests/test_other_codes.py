"""Exports, as other codes' readers see them."""

import json

import imas
import numpy as np
import pytest
import xarray
from equilibria import MILLER
from pyrokinetics.gk_code.gk_output import Fluxes
from pyrokinetics.normalisation import SimulationNormalisation
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkStructuredGridReader

TURBULENCE = (
    "flux_tube={ky_min=0.15, kx_modes=11, ky_modes=4, parallel_points=8, velocity_points=8, magnetic_moment_points=4}"
)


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


@pytest.mark.filterwarnings("ignore")
def test_exported_fluxes_are_pyrokinetics_own_over_each_species_density(run, gyrant, tmp_path):
    """The data dictionary leaves the units to the GKDB's manual, which divides by n_s where pyrokinetics has n_e."""
    common = "density_gradient=1, temperature_gradient=3"
    species = {
        "electron": "charge=-1, mass=0.01, density=1, temperature=1",
        "ion": "charge=1, mass=1, density=0.7, temperature=1.5",
        "impurity": "charge=6, mass=6, density=0.05, temperature=2",
    }
    tables = ", ".join(f"{name}={{{keys}, {common}}}" for name, keys in species.items())
    keys = [f"species={{{tables}}}", "modes={}", "physics={nonlinear=true, beta=0.005}", TURBULENCE, "time.steps=100"]
    fluxes = run("miller", *keys)["fluxes"]
    gyrant("export", tmp_path / "run")
    ids, norms = read_imas(tmp_path / "run"), SimulationNormalisation("export")
    norms.set_ref_ratios(aspect_ratio=MILLER["major_radius"])
    densities = np.array([float(own.density_norm) for own in ids.species])
    assert densities == pytest.approx([1, 0.7, 0.05])
    for field, suffix in [("potential", "phi_potential"), ("vector_potential", "a_field_parallel")]:
        for kind, prefix in [("particle", "particles"), ("heat", "energy")]:
            own = np.array([fluxes[name]["by_field"][field][kind]["mean"] for name in species])
            theirs = Fluxes(**{kind: own}, dims=("species",)).with_units(norms.pyrokinetics)[kind]
            expected = theirs.to(norms.imas, norms.context).m
            exported = ids.non_linear.fluxes_1d[f"{prefix}_{suffix}"].value
            assert np.all(expected != 0) and exported * densities == pytest.approx(expected, rel=1e-6, abs=0)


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
