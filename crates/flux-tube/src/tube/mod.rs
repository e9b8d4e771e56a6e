//! The distribution on a flux tube and its time step. Linear and nonlinear runs both drive a [`Tube`].

mod adjoint;
mod advection;
mod bracket;
mod budget;
mod collisions;
mod distribution;
mod field;
mod frequencies;
mod kinetic;
mod laguerre;
mod offload;
mod operator;
mod pencil;
mod phases;
mod resolvent;
mod shear;
mod slab;
mod stencil;
mod stepper;
mod storage;
mod sweep;
mod transpose;

pub use budget::Budget;
pub use field::FIELDS;
pub use frequencies::{dissipation_factors, wave_speed};
pub use operator::{Boundary, Dissipation};
pub use pencil::Pencil;
pub use phases::Phases;
pub use resolvent::{Factorisation, PANEL, Resolvent};
pub use sweep::BATCHES;

use crate::domain::Domain;
use crate::grid::{Grid, Mode, Point};
use device::Device;
use indexmap::IndexMap;
use numerics::Complex;
use numerics::simd::Level;
use plasma::{Composition, Physics};
use run::Precision;
use run::checkpoint::Array;

/// Runge–Kutta schemes of order four are stable for |λΔt| up to this, in the whole left half plane.
pub const STABILITY_RADIUS: f64 = 2.6;

/// The discrete problem, and this rank's part of it.
pub struct Model {
    pub grid: Grid,
    pub domain: Domain,
    pub plasma: Composition,
    pub physics: Physics,
    pub dissipation: Dissipation,
    /// The factors on each species' dissipation along z and along v∥.
    pub paces: Vec<[f64; 2]>,
    pub boundary: Boundary,
    /// Each species' |ω_d| is clipped here. Particles that drift far faster than any wave, and than
    /// they stream, respond adiabatically whatever their exact rate, and would otherwise set the step.
    pub max_drift_frequency: Vec<f64>,
}

/// How many of [`FIELDS`] there are.
pub fn field_count(physics: &Physics) -> usize {
    1 + usize::from(physics.beta > 0.0) + usize::from(physics.compressible)
}

/// Each field's part of something, by name. One field has no parts.
pub fn by_field<T>(fields: usize, part: impl Fn(usize) -> T) -> IndexMap<String, T> {
    (0..fields).filter(|_| fields > 1).map(|field| (FIELDS[field].into(), part(field))).collect()
}

impl Model {
    /// This rank's modes.
    pub fn modes(&self) -> &[Mode] {
        &self.grid.modes[self.domain.modes.clone()]
    }

    /// How far a flow of this strain has moved kx from the grid's, for each of this rank's ky.
    fn kx_offsets(&self, strain: f64) -> impl Iterator<Item = f64> + Clone {
        self.modes().iter().step_by(self.grid.kx_modes()).map(move |mode| self.grid.sheared(mode.ky, strain).1)
    }

    pub fn magnetic(&self) -> bool {
        self.physics.beta > 0.0
    }

    pub fn fields(&self) -> usize {
        field_count(&self.physics)
    }

    /// Complex grid values on all ranks.
    pub fn unknowns(&self) -> u64 {
        let grid = &self.grid;
        let sizes =
            [self.plasma.kinetic.len(), grid.moment.len(), grid.theta.len(), grid.modes.len(), grid.velocity.len()];
        sizes.iter().map(|&size| size as u64).product()
    }
}

/// The state g of [`operator`] with its fields, at either precision. All ranks must call a method
/// together unless it only lends or copies this rank's values.
pub trait Tube: Send + Sync {
    fn model(&self) -> &Model;

    /// Sets g at every point, and the fields to match.
    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex + Sync));

    /// This rank's g, as `[plane][mode][v∥]`.
    fn values(&self) -> Vec<Complex>;

    /// This rank's part of one of [`FIELDS`], as `[z][mode]`, in gyro-Bohm units.
    fn field(&self, index: usize) -> &[Complex];

    /// The longest step that is stable for the present flow, or `None` if the fields are not finite.
    fn stable_step(&self) -> Option<f64>;

    /// Takes one Runge–Kutta–Gill step, and then the collisions of the same time.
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

/// A tube with g = 0. It is nonlinear if its wavenumbers are a box.
pub fn new(
    model: Model,
    precision: Precision,
    level: Level,
    device: Option<&Device>,
) -> std::io::Result<Box<dyn Tube>> {
    Ok(match (precision, device) {
        (Precision::F32, None) => Box::new(stepper::Stepper::<f32>::new(model, level)?),
        (Precision::F64, None) => Box::new(stepper::Stepper::<f64>::new(model, level)?),
        (Precision::F32, Some(device)) => Box::new(offload::Offloaded::<f32>::new(model, level, device)?),
        (Precision::F64, Some(device)) => Box::new(offload::Offloaded::<f64>::new(model, level, device)?),
    })
}
