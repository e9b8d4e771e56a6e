"""Global PIC on the spline mesh, in equilibrium files."""

import numpy as np
import pytest
import xarray
from equilibria import write_vmec_tokamak


def test_the_scheme_holds_in_w7x_and_in_a_quasi_helical_field(gyrant, shared):
    assert gyrant("verify", "stellarator-scheme", "--equilibria", shared / "data/vmec")["passed"]
    assert "--equilibria" in gyrant("verify", "stellarator-scheme", status=2)


def test_one_tokamak_as_vmec_and_as_geqdsk_has_one_itg_mode(run, gyrant, shared, tmp_path):
    vmec, geqdsk = shared / "data/vmec/wout_circular_tokamak.nc", tmp_path / "tokamak.geqdsk"

    def rates(kind, file, fluxes):
        """Each format has its own r, a and B_ref, so the case is given in the toroidal flux and in SI units."""
        inner, own, outer = (gyrant("inspect", file, "--flux", str(flux)) for flux in fluxes)
        length, field = own["equilibrium"]["minor_radius"], own["surface"]["reference_field"]
        stretch = (outer["surface"]["radius"] - inner["surface"]["radius"]) / (0.02 * length)
        keys = [f"geometry={{kind='{kind}', file='{file}', flux={fluxes[1]}}}", "modes.toroidal=8"]
        for name, gradient in [("density", 0.5), ("temperature", 3)]:
            keys += [f"species.ion.{name}_gradient={gradient / stretch}", f"species.ion.{name}_width={0.25 * stretch}"]
        keys += [f"physics.rho_star={0.16 / (field * length)}", "global_pic.markers=60000", f"time.end={180 / length}"]
        (mode,) = run("stellarator", *keys, "global_pic.convergence_check=false")["modes"]
        assert mode["growth_rate"] > 0.03, mode
        return [mode["growth_rate"] / length, mode["frequency"] / length]

    toroidal = [0.24, 0.25, 0.26]
    found = rates("geqdsk", geqdsk, write_vmec_tokamak(geqdsk, vmec, toroidal))
    expected = rates("vmec", vmec, toroidal)
    assert found == pytest.approx(expected, rel=0.05)


def test_the_recorded_surface_is_the_files_own(run, shared, tmp_path):
    path = shared / "data/vmec/wout_w7x_kjm.nc"
    keys = [f"geometry={{kind='vmec', file='{path}', flux=0.25}}", "global_pic.markers=100000", "time.steps=1"]
    run("stellarator", *keys)
    results, wout = xarray.load_dataset(tmp_path / "run/results.nc"), xarray.load_dataset(path)
    fluxes, theta = np.linspace(0, 1, int(wout.ns)), np.linspace(0, 2 * np.pi, 2000)
    major = np.array([np.interp(0.25, fluxes, column) for column in wout.rmnc.values.T])
    for plane in (0, 13, 32):
        phases = np.outer(theta, wout.xm) - results.toroidal_angle.values[plane] * wout.xn.values
        expected, found = np.cos(phases) @ major / float(wout.Aminor_p), results.surface_major_radius.values[plane]
        assert [found.min(), found.max()] == pytest.approx([expected.min(), expected.max()], abs=2e-3)
    # The filter keeps harmonics along the field, where ι is near 0.88.
    assert abs(results.harmonic_poloidal[0, :5] - results.harmonic_toroidal[0, :5] / 0.88).max() < 5.5


def test_markers_outside_the_equilibrium_are_refused(gyrant, shared):
    geometry = f"geometry={{kind='vmec', file='{shared}/data/vmec/wout_w7x_kjm.nc', flux=0.25, radial_range=[0, 1.1]}}"
    assert "outside the equilibrium" in gyrant("check", "stellarator", "--set", geometry, status=2)
