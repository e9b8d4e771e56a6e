import numpy as np
import orbits
import pytest
import xarray
from equilibria import write_miller

# The orbit solver and GX have three turns, which are too few for passing electrons. So the same short tube is compared.
THREE_TURNS = ["geometry.poloidal_turns=3", "flux_tube.convergence_check=false"]


def assert_mode(mode, growth_rate, frequency, tolerance):
    assert mode["status"] == "converged" or mode.get("unchecked")
    assert (mode["growth_rate"], mode["frequency"]) == pytest.approx((growth_rate, frequency), rel=tolerance)


def test_the_cyclone_case_matches_gkv(run, shared, reference):
    rows = {float(row["ky"]): row for row in reference("flux-tube/gkv_cyclone_salpha.csv")}
    modes = run(shared / "cases/cyclone-linear.toml")["modes"]
    assert len(modes) == 5
    for mode in modes:
        row = rows[mode["ky"]]
        # GKV's frequency has the other sign. The weak modes at each end are harder for both codes.
        tolerance = 0.02 if mode["ky"] in (0.1, 0.5) else 0.01
        assert_mode(mode, float(row["gamma_best"]), -float(row["omega_best"]), tolerance)


def test_the_miller_case_matches_gx(run, shared, reference):
    rows = {float(row["ky"]): row for row in reference("flux-tube/gx_cyclone_miller_adiabatic.csv")}
    # GX's Laguerre basis is too small above ky = 0.4.
    modes = run(shared / "cases/miller-linear.toml", "modes.ky=[0.2, 0.3, 0.4]")["modes"]
    assert len(modes) == 3
    for mode in modes:
        assert_mode(mode, float(rows[mode["ky"]]["gamma"]), float(rows[mode["ky"]]["omega"]), 0.02)


def test_single_precision_follows_double_on_the_speed_case(run, shared):
    double, single = (run(shared / "cases/flux-tube-speed.toml", f"precision={name}") for name in ("f64", "f32"))
    assert double["performance"]["unknowns"] == 41 * 21 * 16 * 32 * 8
    assert double["performance"]["peak_memory_bytes"] < 80 * double["performance"]["unknowns"]
    # Eighty stages, each rounding at 6e-8.
    assert single["field_energy"] == pytest.approx(double["field_energy"], rel=1e-5)


@pytest.mark.parametrize(("ion_gradient", "beta", "ky"), [(6.92, 0.002, 0.3), (0, 0.002, 0.3), (6.92, 0.02, 0.2)])
def test_the_error_bar_of_a_collisionless_mode_covers_the_orbit_solver(run, ion_gradient, beta, ky):
    keys = [f"species.ion.temperature_gradient={ion_gradient}", f"physics.beta={beta}", f"modes.ky={ky}"]
    summary = run("kinetic-electrons", *THREE_TURNS, *keys)
    (mode,) = summary["modes"]
    species = [(1, 1, 2.22, ion_gradient), (-1, 5.44617e-4, 2.22, 6.92)]
    guess = complex(mode["frequency"], mode["growth_rate"])
    exact = orbits.eigenvalue(guess, orbits.s_alpha(1.4, 0.8, 0.18), species, beta, ky, 3, 6)
    assert_mode(mode, exact.imag, exact.real, 0.01)
    # At this fineness the orbit solver is itself good to 0.2%.
    assert abs(mode["growth_rate"] - exact.imag) - 0.002 * exact.imag < mode["growth_rate_error"] < 0.01 * exact.imag


def test_the_ballooning_case_matches_the_orbit_solver_and_gxs_frequency(run, shared, reference):
    (row,) = [row for row in reference("flux-tube/gx_kbm_miller.csv") if row["ky"] == "0.3"]
    (mode,) = run(shared / "cases/ballooning-mode.toml", *THREE_TURNS, "modes.ky=0.3")["modes"]
    species, guess = [(1, 1, 0.8, 2.49), (-1, 2.7e-4, 0.8, 2.49)], complex(float(row["omega"]), float(row["gamma"]))
    exact = orbits.eigenvalue(guess, orbits.miller_circle(2.77778, 0.5, 1.4, 0.8), species, 0.015, 0.3, 3, 6)
    assert_mode(mode, exact.imag, exact.real, 0.02)
    assert mode["frequency"] == pytest.approx(guess.real, rel=0.01)


def sign_changes(folder):
    """The part of |φ|² that lies where φ changes sign from one point to the next."""
    results = xarray.load_dataset(folder / "run/results.nc")
    potential = (results.eigenfunction_real + 1j * results.eigenfunction_imaginary).values[0]
    overlaps = (potential[1:] * potential[:-1].conj()).real
    return -overlaps[overlaps < 0].sum() / np.vdot(potential, potential).real


@pytest.mark.parametrize(("name", "false_rate"), [("diiid-pedestal-top", 0.48), ("nstx-discharge", 1.2)])
def test_a_real_plasma_gives_the_ballooning_mode_beneath_its_sawtooth(run, shared, tmp_path, name, false_rate):
    physics = ["physics.collision_frequency=0", "physics.parallel_magnetic_field=true"]
    grid = "flux_tube={scheme='explicit', refine=[], velocity_points=16, magnetic_moment_points=6}"
    summary = run(shared / f"cases/{name}.toml", *physics, grid)
    (mode,) = summary["modes"]
    assert 0.3 * false_rate < mode["growth_rate"] < 0.9 * false_rate and sign_changes(tmp_path) < 0.01
    assert any("not resolved" in warning for warning in summary["warnings"])
    assert (tmp_path / "run/plots/eigenfunction.svg").exists()


@pytest.mark.parametrize(
    ("keys", "expected", "tolerances"),
    [
        # An ITG mode. CGYRO's own grid leaves 4% in its growth rate.
        (["modes.ky=0.3", "flux_tube.tolerance=0.02"], (0.067, 0.281), (0.05, 0.02)),
        # A microtearing mode on 13 turns, where this coarse grid and the cap on the drifts take a tenth from its growth.
        (
            [
                "modes.ky=0.1",
                "geometry.poloidal_turns=13",
                "flux_tube={refine=[], parallel_points=12, velocity_points=8}",
            ],
            (0.017, -0.150),
            (0.15, 0.05),
        ),
    ],
)
def test_a_real_discharge_has_cgyros_modes(run, shared, keys, expected, tolerances):
    """The references are eigenvalues of CGYRO's operator (gacode fe9f875), as docs/verification.md describes."""
    at_rest = "physics={rotation=0, rotation_gradient=0}"
    (mode,) = run(shared / "cases/diiid-discharge.toml", at_rest, *keys)["modes"]
    for name, value, tolerance in zip(("growth_rate", "frequency"), expected, tolerances, strict=True):
        assert mode[name] == pytest.approx(value, rel=tolerance)


@pytest.mark.parametrize("name", ["w7x_kjm", "circular_tokamak"])
def test_a_symmetric_field_line_of_an_equilibrium_carries_no_momentum(run, shared, name):
    geometry = f"geometry={{kind='vmec', file='{shared}/data/vmec/wout_{name}.nc', flux=0.5}}"
    grid = "flux_tube={refine=[], velocity_points=16, magnetic_moment_points=6}"
    (mode,) = run("miller", geometry, grid, "modes.ky=0.6", "flux_tube.method=eigenvalue")["modes"]
    assert abs(mode["weights"]["ion"]["momentum"]) < 1e-5 * mode["weights"]["ion"]["heat"]


def test_a_symmetric_geqdsk_carries_no_momentum(run, tmp_path):
    flux = write_miller(tmp_path / "miller.geqdsk", 1, 1, 1)
    geometry = f"geometry={{kind='geqdsk', file='{tmp_path}/miller.geqdsk', flux={flux}}}"
    (mode,) = run("miller", geometry, "flux_tube.refine=[]", "modes.ky=0.4")["modes"]
    assert abs(mode["weights"]["ion"]["momentum"]) < 1e-5 * mode["weights"]["ion"]["heat"]


@pytest.mark.parametrize(
    ("example", "keys"),
    [
        ("cyclone-turbulence", []),
        ("global-turbulence", ["global_pic.markers=2000000"]),
        ("stellarator-turbulence", ["global_pic.markers=1000000"]),
        ("screw-pinch", ["semi_lagrangian={radial_points=64, poloidal_points=128, toroidal_points=32}"]),
        ("capacitive-argon", ["discharge.particles_per_cell=10000"]),
    ],
)
def test_check_predicts_the_memory_of_a_run(run, gyrant, example, keys):
    keys = ["time={steps=2}", *keys]
    plan = gyrant("check", example, *(word for key in keys for word in ("--set", key)))
    peak = run(example, *keys)["performance"]["peak_memory_bytes"]
    assert plan["memory_bytes"] == pytest.approx(peak, rel=0.2)
