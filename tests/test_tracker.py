"""Geometry as arrays, and what an optimiser needs. Derivatives are held to central differences of whole solves."""

import gyrant
import numpy as np
import pytest

GRID = {"flux_tube.velocity_points": 16, "flux_tube.magnetic_moment_points": 8, "modes.ky": 0.3}
GRID |= {"flux_tube.convergence_check": False}
TUBE = GRID | {"flux_tube.parallel_points": 12, "geometry.poloidal_turns": 3}
ELECTRONS = {
    "species.electron": {
        "response": "kinetic",
        "charge": -1,
        "mass": 0.01,
        "density": 1,
        "temperature": 1.3,
        "density_gradient": 1.0,
        "temperature_gradient": 2.0,
    },
    "physics.beta": 0.004,
    "physics.parallel_magnetic_field": True,
}
PLASMAS = {"adiabatic": {}, "magnetic": ELECTRONS, "collisional": ELECTRONS | {"physics.collision_frequency": 0.1}}
THETA = np.linspace(-3 * np.pi, 3 * np.pi, 37)


def rate(results):
    mode = results.summary["modes"][0]
    return complex(mode["growth_rate"], mode["frequency"])


def slope(results, name):
    return (results.growth_rate_derivatives[name] + 1j * results.frequency_derivatives[name]).values[0]


@pytest.mark.parametrize("plasma", PLASMAS)
def test_derivatives_by_keys_match_differences(plasma):
    keys = ["species.ion.temperature_gradient", "species.ion.temperature", "modes.ky"]
    keys += [f"geometry.{name}" for name in ("elongation", "triangularity", "magnetic_shear", "shift", "safety_factor")]
    keys += [key for key in PLASMAS[plasma] if key in ("physics.beta", "physics.collision_frequency")]
    tracker, case = gyrant.Tracker("miller", TUBE | PLASMAS[plasma]), gyrant.resolve("miller", TUBE | PLASMAS[plasma])
    results = tracker.run(derivatives=keys)
    for key in keys:
        value = case
        for part in key.split("."):
            value = value[part]
        value = np.ravel(value)[0]
        step = 2e-3 * (abs(value) or 1)
        above, below = (rate(tracker.run({key: value + side * step}, follow=True)) for side in (1, -1))
        assert slope(results, key) == pytest.approx((above - below) / (2 * step), rel=0.002), key


@pytest.mark.filterwarnings("ignore:.*reaches the ends")
@pytest.mark.parametrize(("plasma", "more"), [("adiabatic", {"flux_tube.parallel_points": 29}), ("collisional", {})])
def test_derivatives_by_arrays_match_differences(plasma, more):
    line, generator = gyrant.field_line("miller", THETA), np.random.default_rng(1)
    tracker = gyrant.Tracker("miller", GRID | PLASMAS[plasma] | {"modes.kx": 0.1})
    results = tracker.run(more, geometry=line, derivatives=["geometry.arrays"])
    for name in set(line) - {"theta"}:
        change = 2e-4 * abs(line[name]).mean() * generator.normal(size=len(THETA)) * np.exp(-((THETA / 4) ** 4))
        above, below = (rate(tracker.run(more, geometry=line | {name: line[name] + side * change})) for side in (1, -1))
        assert slope(results, name) @ change == pytest.approx((above - below) / 2, rel=0.005), name


def test_arrays_give_the_mode_of_the_geometry_that_they_sample():
    line = gyrant.field_line("miller", THETA)
    shifted = line | {"theta": THETA + 5}
    whole, sampled = gyrant.run("miller", TUBE), gyrant.run("miller", GRID, geometry=shifted)
    assert rate(sampled) == pytest.approx(rate(whole), rel=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: {"metric_xx": line["metric_xx"][1:]}, "36 values"),
        (lambda line: {"theta": -THETA}, "does not rise"),
        (lambda line: {"parallel_gradient": -line["parallel_gradient"]}, "must be positive"),
        (lambda line: {"metric_yy": 4 * line["metric_yy"]}, "Clebsch"),
        (lambda line: {"bmag": THETA}, "unknown key"),
    ],
)
def test_faulty_arrays_are_refused(change, cause):
    line = gyrant.field_line("miller", THETA)
    with pytest.raises(gyrant.CaseError, match=cause):
        gyrant.run("miller", geometry=line | change(line))


def test_a_tracker_keeps_its_grid_and_starts_warm():
    tracker = gyrant.Tracker("cyclone", {"modes.ky": 0.3, "flux_tube.tolerance": 0.03})
    first, near = tracker.run(), tracker.run({"species.ion.temperature_gradient": 7}, follow=True)
    assert rate(first) == pytest.approx(0.2510 + 0.7897j, rel=0.03)
    assert near.summary["modes"][0]["resolution"] == tracker.refined.summary["modes"][0]["resolution"]
    assert near.summary["performance"]["steps"] < first.summary["performance"]["steps"] / 3
    stable = tracker.run({"species.ion.temperature_gradient": 1}, derivatives=["geometry.magnetic_shear"])
    assert stable.summary["modes"][0]["status"] == "stable" and np.isnan(slope(stable, "geometry.magnetic_shear"))
    assert rate(tracker.run()) == pytest.approx(rate(first), rel=1e-5)


def test_a_tracker_finds_the_mode_that_overtakes_its_own():
    keys = TUBE | {"species.electron.mass": 0.002, "flux_tube.scheme": "explicit"}
    tracker = gyrant.Tracker("kinetic-electrons", keys)
    followed = [rate(tracker.run({"physics.beta": beta})) for beta in np.linspace(0.002, 0.026, 13)]
    fresh = [
        rate(gyrant.run("kinetic-electrons", keys | {"physics.beta": beta})) for beta in np.linspace(0.002, 0.026, 13)
    ]
    assert followed == pytest.approx(fresh, rel=0.01)
    # An ITG mode gives way to a ballooning mode.
    assert followed[-1].imag > 1.5 * followed[0].imag


@pytest.mark.parametrize("key", ["flux_tube.max_velocity", "geometry.kind", "geometry.arrays", "species.nobody.mass"])
def test_a_derivative_that_cannot_be_had_is_refused(key):
    with pytest.raises(gyrant.CaseError):
        gyrant.Tracker("miller", TUBE).run(derivatives=[key])
