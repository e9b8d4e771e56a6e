//! What keeps markers within the radial range, and their angles within one period.

use crate::markers::{Block, Lanes, MOVING, POLOIDAL, RADIUS, TOROIDAL, VOLUME};
use device::Source;
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use numerics::simd::{Real, Vector};

#[derive(Clone, Copy)]
pub struct Boundary {
    pub range: [f64; 2],
    /// The radii to which a stage may overshoot the range, where the equilibrium is still known.
    pub overshoot: [f64; 2],
    pub axisymmetric: bool,
}

impl Boundary {
    pub fn constants(&self, source: Source) -> Source {
        let overshoot = ["INNERMOST", "OUTERMOST"].into_iter().zip(self.overshoot);
        let signs = (0..MOVING).map(|part| if self.mirrors(part) { -1.0 } else { 1.0 });
        source.define_all(overshoot).table("REFLECTION", signs)
    }

    /// A marker that ends a step outside the range goes back to where it began, mirrored in θ and, in a stellarator, in φ.
    /// That keeps its weight and, where the equilibrium has the symmetry, its invariants, and reverses its radial drift.
    #[inline(always)]
    fn mirrors(&self, part: usize) -> bool {
        part == POLOIDAL || part == TOROIDAL && !self.axisymmetric
    }

    /// Puts the `next` places of markers that began the step as `state` into `block`. Returns 1 in the lanes of
    /// those that have crossed the boundary in the `last` stage.
    #[inline(always)]
    pub fn confine<S: Simd, T: Real>(
        &self,
        lanes: Lanes<S>,
        last: bool,
        state: &Block<T>,
        mut next: [Vector<S, T>; MOVING],
        block: &mut Block<T>,
    ) -> Vector<S, T> {
        let (zero, one, real) = (constant::<S, T>(lanes.simd, 0.0), constant::<S, T>(lanes.simd, 1.0), T::from_f64);
        let mut crossed = zero;
        if last {
            let inside = next[RADIUS].simd_ge(real(self.range[0])) & next[RADIUS].simd_le(real(self.range[1]));
            crossed = (inside | lanes.get(&state[VOLUME]).simd_eq(zero)).select(zero, one);
            for part in 0..MOVING {
                let before = lanes.get(&state[part]);
                next[part] = inside.select(next[part], if self.mirrors(part) { -before } else { before });
            }
        }
        next[RADIUS] = next[RADIUS].max(real(self.overshoot[0])).min(real(self.overshoot[1]));
        next[POLOIDAL] -= next[POLOIDAL].round_ties_even();
        next[TOROIDAL] -= next[TOROIDAL].floor();
        for (row, value) in block.iter_mut().zip(next) {
            lanes.set(row, value);
        }
        crossed
    }
}
