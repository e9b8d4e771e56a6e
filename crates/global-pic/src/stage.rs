//! The stages of a Runge–Kutta step.

use crate::markers::{Lanes, MOVING, PARTS, Row};
use crate::model::Integrator;
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

impl Integrator {
    /// For each stage, the parts of a step by which its rate moves the next stage and the final state.
    pub fn stages(self) -> &'static [[f64; 2]] {
        match self {
            Self::Rk2 => &[[0.5, 0.0], [1.0, 1.0]],
            Self::Rk4 => &[[0.5, 1.0 / 6.0], [0.5, 1.0 / 3.0], [1.0, 1.0 / 3.0], [1.0, 1.0 / 6.0]],
        }
    }

    /// Whether the final state is a sum over the stages, rather than from the last alone.
    pub fn is_summed(self) -> bool {
        self.stages().len() > 2
    }
}

#[derive(Clone, Copy)]
pub struct Stage {
    pub first: bool,
    pub last: bool,
    /// See [`Integrator::is_summed`].
    pub summed: bool,
    /// The times by which its rate moves the next stage and the final state.
    pub times: [f64; 2],
}

impl Stage {
    pub fn all(integrator: Integrator, step: f64) -> impl Iterator<Item = Self> {
        let stages = integrator.stages();
        stages.iter().enumerate().map(move |(index, parts)| Self {
            first: index == 0,
            last: index + 1 == stages.len(),
            summed: integrator.is_summed(),
            times: parts.map(|part| part * step),
        })
    }

    /// How many of a marker's values are in use after it.
    pub fn width(&self) -> usize {
        PARTS + if self.last { 0 } else { MOVING * (1 + usize::from(self.summed)) }
    }

    /// The next stage of a quantity that began the step at `start`, or after the last stage its final value.
    #[inline(always)]
    pub fn advance<S: Simd, T: Real>(
        &self,
        lanes: Lanes<S>,
        start: Vector<S, T>,
        rate: Vector<S, T>,
        total: &mut Row<T>,
    ) -> Vector<S, T> {
        if self.summed {
            let sum = rate.mul_add(T::from_f64(self.times[1]), if self.first { start } else { lanes.get(total) });
            if self.last {
                return sum;
            }
            lanes.set(total, sum);
        }
        rate.mul_add(T::from_f64(self.times[0]), start)
    }
}

/// Sums over the markers of a pass.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Σ w Ṙ₀·∇⟨φ⟩, from streaming and from the drifts.
    pub power: [f64; 2],
    pub crossings: u64,
}

impl Tally {
    /// Adds another pass, with its power times `factor`.
    pub fn add(&mut self, other: Self, factor: f64) {
        self.power = [0, 1].map(|part| self.power[part] + factor * other.power[part]);
        self.crossings += other.crossings;
    }
}
