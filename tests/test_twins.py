"""Short twins of the benchmarks that read equilibrium files."""

import pytest


def test_twin_of_w7x_itg(run, shared):
    file = shared / "data/vmec/wout_w7x_kjm.nc"
    (mode,) = run(
        "stellarator",
        f"geometry={{kind='vmec', file='{file}', flux=0.25, radial_range=[0.25, 0.75]}}",
        "modes.toroidal=15",
        "global_pic={markers=12000, radial_cells=10, filter_width=3, ring_points=4, spline_degree=2}",
        "time.end=60",
    )["modes"]
    # The bean-shaped flux tube grows at 0.164 at this ky. A global mode also spans weaker field lines and radii.
    assert mode["ky"] == pytest.approx(0.68, abs=0.01) and 0 < mode["growth_rate"] < 0.164
    # Stored regression values. The run is linear, so the processor changes only their rounding.
    assert (mode["growth_rate"], mode["frequency"]) == pytest.approx((0.0912, 0.2904), rel=0.02)
