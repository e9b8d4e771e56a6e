//! The scheme in time, for ∂y/∂t = S y + N(y) with S implicit:
//!
//! ```text
//! (3y⁺ − 4y + y⁻)/2Δt = S w + N(y*),     w = y⁺ + (y⁺ − 2y + y⁻)/3,     y* = (8y − 7y⁻ + 2y⁼)/3
//! ```
//!
//! where y⁺, y, y⁻ and y⁼ are successive states. This is BI2*/BX3* of Durran & Blossey, Mon. Weather Rev. 140, 1307
//! (2012), with the state extrapolated rather than the rate. It is of second order however stiff S is, and of third
//! where S is small. It is stable to |ω Δt| = 0.65 in N for every frequency in S, and halves the fastest waves of S in each
//! stage. So a bracket goes as far as in a Runge–Kutta method of fourth order.

use numerics::simd::Real;

/// The stages in what is called a step, which then has the stability limit of one of the explicit scheme's.
pub const STAGES: usize = 4;
/// τ/Δt in w = (10y − y⁻)/9 + τ (S w + N).
pub const IMPLICIT_SHARE: f64 = 8.0 / 9.0;
/// The weights of y and y⁻ there.
pub const HISTORY: [f64; 2] = [10.0 / 9.0, -1.0 / 9.0];
/// Those of w, y and y⁻ in y⁺.
pub const NEXT: [f64; 3] = [0.75, 0.5, -0.25];
/// Those of y, y⁻ and y⁼ in y*.
const PREDICTION: [f64; 3] = [8.0 / 3.0, -7.0 / 3.0, 2.0 / 3.0];
/// The scheme removes the free energy of y⁺ − 2y + y⁻ at this rate times 1/Δt.
pub const DAMPING: f64 = 7.0 / 6.0;
/// A history is not stretched to a step that is more than this many times longer, but forgotten.
const LONGEST_STRETCH: f64 = 2.5;

/// The three states that the scheme keeps. Differences are combined rather than states, so that rounded weights do not
/// make a steady state grow.
pub struct Levels<V> {
    pub current: V,
    pub older: V,
    /// y*, until the explicit terms replace it by their rate.
    pub predicted: V,
}

impl<V> Levels<V> {
    pub fn new<E>(mut make: impl FnMut() -> Result<V, E>) -> Result<Self, E> {
        Ok(Self { current: make()?, older: make()?, predicted: make()? })
    }

    pub fn map<'a, W>(&'a mut self, mut part: impl FnMut(&'a mut V) -> W) -> Levels<W> {
        Levels { current: part(&mut self.current), older: part(&mut self.older), predicted: part(&mut self.predicted) }
    }

    /// With their names in a checkpoint.
    pub fn named(&mut self) -> [(&'static str, &mut V); 3] {
        [("current", &mut self.current), ("older", &mut self.older), ("predicted", &mut self.predicted)]
    }

    /// After [`Levels::finish`].
    pub fn rotate(&mut self) {
        std::mem::swap(&mut self.current, &mut self.older);
    }
}

/// The weights of y⁻ − y and y* − y in the first and then in the second, for a stage that is `ratio` times as long.
pub fn stretch_weights(ratio: f64) -> [f64; 4] {
    let ratio = if ratio > LONGEST_STRETCH { 0.0 } else { ratio };
    // They are −s + c and s + c/3, for the slope s and the half curvature c.
    let weights = |[slope, bend]: [f64; 2]| {
        let (slope, bend) = (slope * ratio, bend * ratio * ratio);
        [0.75 * bend - 0.25 * slope, 0.75 * (slope + bend)]
    };
    let ([a, b], [c, d]) = (weights([-1.0, 1.0]), weights([1.0, 1.0 / 3.0]));
    [a, b, c, d]
}

impl<T: Real> Levels<&mut [T]> {
    /// Replaces `predicted` by (10y − y⁻)/9 + `time` × itself.
    #[inline(always)]
    pub fn begin(&mut self, time: f64) {
        let (weight, time) = (T::from_f64(HISTORY[1]), T::from_f64(time));
        for ((rate, &current), &older) in self.predicted.iter_mut().zip(&*self.current).zip(&*self.older) {
            *rate = current + ((older - current) * weight + *rate * time);
        }
    }

    /// From w, in `predicted`, puts y⁺ in `older` and the next y* in `predicted`.
    #[inline(always)]
    pub fn finish(&mut self) {
        let [from_solved, from_older, ahead, behind] =
            [NEXT[0], NEXT[2], PREDICTION[0], PREDICTION[2]].map(T::from_f64);
        for ((solved, &current), older) in self.predicted.iter_mut().zip(&*self.current).zip(&mut *self.older) {
            let back = *older - current;
            let change = (*solved - current) * from_solved + back * from_older;
            (*older, *solved) = (current + change, current + (change * ahead + back * behind));
        }
    }

    /// Moves the history along its parabola in time, to that of a stage that is `ratio` times as long.
    pub fn stretch(&mut self, ratio: f64) {
        let [a, b, c, d] = stretch_weights(ratio).map(T::from_f64);
        for ((predicted, &current), older) in self.predicted.iter_mut().zip(&*self.current).zip(&mut *self.older) {
            let (back, ahead) = (*older - current, *predicted - current);
            (*older, *predicted) = (current + (back * a + ahead * b), current + (back * c + ahead * d));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use numerics::Complex;

    /// y at the end of some stages of these lengths, for S = i `fast` and N = i `slow`, from y = 1.
    fn solution(fast: f64, slow: f64, stages: impl Iterator<Item = f64>) -> Complex {
        let (mut stages, rate) = (stages.peekable(), Complex::I * (fast + slow));
        let mut last = stages.peek().copied().unwrap();
        let past = |n: f64| (-rate * n * last).exp();
        let predicted = PREDICTION[0] + PREDICTION[1] * past(1.0) + PREDICTION[2] * past(2.0);
        let mut y = Levels { current: [Complex::ONE], older: [past(1.0)], predicted: [predicted] };
        for stage in stages {
            let time = IMPLICIT_SHARE * stage;
            y.map(|own| bytemuck::cast_slice_mut::<_, f64>(own)).stretch(stage / std::mem::replace(&mut last, stage));
            y.predicted[0] *= Complex::I * slow;
            y.map(|own| bytemuck::cast_slice_mut::<_, f64>(own)).begin(time);
            y.predicted[0] /= 1.0 - Complex::I * fast * time;
            y.map(|own| bytemuck::cast_slice_mut::<_, f64>(own)).finish();
            y.rotate();
        }
        y.current[0]
    }

    #[test]
    fn it_is_of_second_order_through_a_change_of_step() {
        let error = |count: usize| {
            let stages = [(count, 1.0), (2 * count, 0.5)].map(|(n, part)| std::iter::repeat_n(part / count as f64, n));
            (solution(1.0, 0.7, stages.into_iter().flatten()) - Complex::cis(3.4)).norm()
        };
        let order = (error(100) / error(200)).log2();
        assert!((order - 2.0).abs() < 0.05, "{order}");
    }

    #[test]
    fn its_limit_does_not_depend_on_the_implicit_frequency() {
        let limit = crate::setup::STABILITY_RADIUS / STAGES as f64;
        let size = |fast: f64, slow: f64| solution(fast, slow, std::iter::repeat_n(1.0, 400)).norm();
        let fast = || (-40..=40).map(|n: i32| 0.01 * f64::from(n * n.abs()));
        assert!(fast().all(|fast| size(fast, limit) < 1.5) && fast().any(|fast| size(fast, 1.1 * limit) > 1e3));
    }
}
