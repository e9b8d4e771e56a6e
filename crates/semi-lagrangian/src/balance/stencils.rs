//! Radial differences in conservative form.

use super::{Amounts, add};
use crate::grid::{Grid, Measure};

/// A ring's part of the volume, if it were a whole cell thick.
fn area(grid: &Grid, measure: &Measure, ring: usize) -> f64 {
    measure.volume[ring] / grid.ring_weight(ring)
}

/// What crosses from each ring to the next, for a unit of the whole volume. Its differences are of fourth order.
pub fn crossings(grid: &Grid, measure: &Measure, fluxes: &[Amounts]) -> Vec<Amounts> {
    let last = grid.rings - 1;
    // A flow is odd about a wall. About the axis it is even, since the area changes sign too.
    let flow = |place: isize| match usize::try_from(place) {
        Err(_) if grid.axis => (0, 1.0),
        Err(_) => (1, -1.0),
        Ok(ring) if ring > last => (last - 1, -1.0),
        Ok(ring) => (ring, f64::from(!grid.is_wall(ring))),
    };
    let crossing = |ring: usize| {
        let mut sum = Amounts::default();
        for (place, twelfths) in (ring as isize - 1..).zip([-1.0, 7.0, 7.0, -1.0]).filter(|_| ring < last) {
            let (ring, sign) = flow(place);
            add(&mut sum, sign * twelfths / 12.0 * area(grid, measure, ring), fluxes[ring]);
        }
        sum
    };
    (0..grid.rings).map(crossing).collect()
}

/// What a binomial filter takes out of amounts per volume. Its sum over the volume is zero.
fn roughness(grid: &Grid, measure: &Measure, values: &[Amounts]) -> Vec<Amounts> {
    let mut rough = vec![Amounts::default(); values.len()];
    for (ring, pair) in values.windows(2).enumerate() {
        let link = 0.25 * area(grid, measure, ring).min(area(grid, measure, ring + 1));
        let step = std::array::from_fn(|which| link * (pair[1][which] - pair[0][which]));
        add(&mut rough[ring], -measure.volume[ring].recip(), step);
        add(&mut rough[ring + 1], measure.volume[ring + 1].recip(), step);
    }
    rough
}

/// Removes the waves that are two cells long, and changes long ones only in the fourth order.
pub fn smooth(grid: &Grid, measure: &Measure, values: &mut [Amounts]) {
    let rough = roughness(grid, measure, &roughness(grid, measure, values));
    values.iter_mut().zip(rough).for_each(|(value, rough)| add(value, -1.0, rough));
}
