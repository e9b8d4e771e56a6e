//! The distribution on a flux tube and its time step. Linear and nonlinear runs both drive a [`Tube`].

use super::phases::Phases;
use crate::grid::Point;
use crate::model::Model;
use crate::operator::Budget;
use numerics::Complex;
use run::checkpoint::Array;

/// The state g of [`crate::terms`] with its fields, at either precision. All ranks must call a method
/// together unless it only lends or copies this rank's values.
pub trait Tube: Send + Sync {
    fn model(&self) -> &Model;

    /// Sets g at every point, and the fields to match.
    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex + Sync));

    /// This rank's g, as `[plane][mode][v∥]`.
    fn values(&self) -> Vec<Complex>;

    /// Multiplies the state of a tube on one rank.
    fn scale(&mut self, factor: f64) {
        let (values, index) = (self.values(), self.model().grid.indexing());
        self.fill(&|point| factor * values[index(point)]);
    }

    /// This rank's part of one of [`FIELDS`], as `[z][mode]`, in gyro-Bohm units.
    fn field(&self, index: usize) -> &[Complex];

    /// The longest step that is stable for the present flow, or `None` if the fields are not finite.
    fn stable_step(&self) -> Option<f64>;

    /// Asks that a [`Tube::budget`] after the next step have the losses that only a step can measure.
    fn measure_next_step(&mut self) {}

    /// The power with which the implicit scheme damped what changed quickly in the last step.
    fn step_damping(&self) -> f64 {
        0.0
    }

    /// Takes one step, which has four brackets.
    fn step(&mut self, step: f64);

    fn budget(&mut self) -> Budget;

    fn field_energy(&self) -> f64;

    /// The strain γ_E t for which each mode's kx is set.
    fn strain(&self) -> f64;

    /// {χ, g} as `[plane][mode][v∥]`, for checking a nonlinear run on one rank.
    fn bracket(&self) -> Vec<Complex>;

    /// Returns the time spent since the last call.
    fn take_phases(&mut self) -> Phases;

    /// The arrays from which a run continues bit for bit, named with this prefix. After changing
    /// them, call [`Tube::restored`].
    fn arrays(&mut self, prefix: &str) -> Vec<Array<'_>>;

    fn restored(&mut self);
}

/// ⟨weight(k⊥²) |φ|²⟩ along the whole of a linear tube.
pub fn mean_square(tube: &dyn Tube, weight: impl Fn(f64) -> f64) -> f64 {
    let (grid, potential) = (&tube.model().grid, tube.field(0));
    let terms =
        grid.modes.iter().enumerate().flat_map(|(index, mode)| (0..grid.theta.len()).map(move |z| (index, mode, z)));
    let terms = terms.map(|(index, mode, z)| {
        let square = grid.metric[z].wavenumber_squared(mode.kx, mode.ky);
        grid.average[z] * weight(square) * potential[z * grid.modes.len() + index].norm_sqr()
    });
    terms.sum::<f64>().max(f64::MIN_POSITIVE)
}
