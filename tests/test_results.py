import numpy as np
import pytest
import xarray


def open_results(folder):
    results = xarray.load_dataset(folder / "run" / "results.nc")
    for name, variable in results.variables.items():
        assert variable.attrs["long_name"], name
        assert variable.dtype.kind != "f" or variable.attrs["units"], name
    return results


def test_linear_results_agree_with_the_summary(run, tmp_path):
    modes = run("cyclone", "modes.ky=[0.2, 0.3]")["modes"]
    results = open_results(tmp_path)
    for mode in modes:
        found = results.sel(ky=mode["ky"])
        assert (found.growth_rate, found.frequency, found.status) == (
            mode["growth_rate"],
            mode["frequency"],
            "converged",
        )
        # The ITG mode balloons: it peaks on the outboard side.
        size = np.hypot(found.eigenfunction_real, found.eigenfunction_imaginary)
        assert found.theta[int(np.nanargmax(size))] == pytest.approx(0, abs=1e-9)


def test_a_scans_warnings_lie_along_its_keys(gyrant, tmp_path):
    keys = ["--set", "modes.ky=0.3", "--vary", "time.end=1,500", "--vary", "seed=1,2"]
    points = gyrant("scan", "cyclone", *keys, "--out", "run")["points"]
    results = open_results(tmp_path)
    assert results.warning_count.values.tolist() == [[1, 1], [0, 0]]
    assert results.warnings.values.ravel().tolist() == ["\n".join(point.get("warnings", [])) for point in points]


def test_turbulent_spectra_and_pictures_agree_with_each_other(run, shared, tmp_path):
    summary = run(shared / "cases/cyclone-turbulence.toml", "time.end=2")
    results = open_results(tmp_path)
    heat_flux = summary["fluxes"]["ion"]["heat"]["mean"]
    assert results.heat_flux.sel(species="ion").mean() == pytest.approx(heat_flux)
    assert results.heat_flux_spectrum.sum() == pytest.approx(heat_flux)
    # Parseval's theorem, between the picture of φ and the spectrum along z.
    turbulent = results.potential - results.potential.mean("y")
    assert results.snapshot_time.size == results.time.size
    assert (turbulent**2).mean() == pytest.approx(results.parallel_structure.sel(theta=0, method="nearest").item())
