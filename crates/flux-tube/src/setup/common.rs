//! The numerics that linear and nonlinear runs have in common, with their defaults.

use super::length;
use super::sizes::{Resolution, STABILITY_RADIUS, VelocitySpace};
use crate::estimates::wave_speed;
use crate::keys::{Boundary, FluxTubeTable, MomentRule, Scheme};
use crate::scattering::scatterers;
use crate::terms::Dissipation;
use case::{Refusal, rounded, within};
use device::Device;
use numerics::simd::Level;
use plasma::{Composition, FieldLine, Metric, Physics, Species};
use run::{Precision, TimeTable};
use std::sync::Arc;

/// The most that an implicit step times Σ ν_ab may be. It then puts an error of 1% to 2% into a collisional mode.
const COLLISIONAL_STEP: f64 = 4.0;
/// The pitches beyond which a linear run's step is shortened.
const COARSEST_PITCHES: f64 = 16.0;

/// The numerics that are not sizes.
#[derive(Clone, Copy)]
pub struct Numerics {
    pub velocity_space: VelocitySpace,
    pub boundary: Boundary,
    pub dissipation: Dissipation,
    pub drift_limit: f64,
    pub courant_number: f64,
}

impl FluxTubeTable {
    /// Fills in its defaults. `transit` is ω_t.
    pub(super) fn numerics(
        &mut self,
        scheme: Scheme,
        nonlinear: bool,
        trapping: bool,
        transit: f64,
    ) -> Result<Numerics, Refusal> {
        let number = |key: &str, value: &mut Option<f64>, default: f64, range| {
            within(&format!("flux_tube.{key}"), *value.get_or_insert(rounded(default)), range)
        };
        // Grid-scale structure is made by streaming, so it is damped at a fraction of the transit rate:
        // about what third-order upwinding would give a resonant ion on the grid of a nonlinear run.
        // Undamped, it recurs and gives weak modes spurious growth.
        let along_z = if nonlinear { 0.35 } else { 0.14 } * transit;
        let dissipation = Dissipation {
            parallel: number("parallel_dissipation", &mut self.parallel_dissipation, along_z, 0.0..=1e9)?,
            velocity: number("velocity_dissipation", &mut self.velocity_dissipation, 0.042 * transit, 0.0..=1e9)?,
            gain_limit: number("dissipation_gain_limit", &mut self.dissipation_gain_limit, 10.0, 1.0..=1e9)?,
            ..Dissipation::default()
        };
        let explicit = scheme == Scheme::Explicit;
        // A ball of speeds must be wider than a box of v∥ and v⊥ to hold as much.
        let widest = if nonlinear { 4.0 } else { 4.5 } + if explicit { 0.0 } else { 0.5 };
        let max_velocity = number("max_velocity", &mut self.max_velocity, widest, 2.0..=10.0)?;
        let mut velocity_space =
            VelocitySpace { scheme, max_velocity, packing: 0.0, moment_rule: MomentRule::Midpoint };
        let mut boundary = if nonlinear { Boundary::Absorbing } else { Boundary::Symmetric };
        if explicit {
            velocity_space.moment_rule = *self.magnetic_moment_rule.get_or_insert(MomentRule::Midpoint);
            let packing = if trapping && velocity_space.moment_rule == MomentRule::Midpoint { 0.7 } else { 0.0 };
            velocity_space.packing = number("velocity_packing", &mut self.velocity_packing, packing, 0.0..=0.95)?;
            boundary = *self.parallel_boundary.get_or_insert(boundary);
        }
        Ok(Numerics {
            drift_limit: number("drift_limit", &mut self.drift_limit, 2.0, 1.0..=1e9)?,
            courant_number: number("courant_number", &mut self.courant_number, 1.0, 1e-3..=10.0)?,
            boundary,
            velocity_space,
            dissipation,
        })
    }
}

/// What linear and nonlinear runs have in common.
#[derive(Clone)]
pub struct Common {
    pub line: Arc<dyn FieldLine>,
    /// Its metric at θ = 0.
    pub midplane: Metric,
    /// The part of a true poloidal turn that one turn of the grid spans.
    pub turn: f64,
    pub plasma: Composition,
    pub physics: Physics,
    /// ρ_ref/L_ref, if it is known. Only pictures need it.
    pub rho_star: Option<f64>,
    /// Whether there are trapped electrons as well as ions.
    pub trapping: bool,
    pub resolution: Resolution,
    pub velocity_space: VelocitySpace,
    pub boundary: Boundary,
    pub dissipation: Dissipation,
    /// The largest drift frequency, over [`super::Target::fastest_frequency`].
    pub drift_limit: f64,
    /// The adaptive step as a fraction of the stable one.
    pub courant_number: f64,
    pub time: TimeTable,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
    pub device: Option<Device>,
}

impl Common {
    pub fn scheme(&self) -> Scheme {
        self.velocity_space.scheme
    }

    /// The longest implicit step that is accurate, for waves of up to this frequency.
    ///
    /// A linear run's step also falls with the spacing in pitch, so that refinement measures its error with the grid's.
    pub fn accurate_step(&self, resolution: Resolution, waves: f64) -> f64 {
        let rates = self.physics.collisions.into_iter().flat_map(|kind| {
            self.plasma.kinetic.iter().enumerate().map(move |(index, a)| {
                // A lighter species deflects a heavy one only as the ratio of their speeds.
                let rate =
                    |(_, b): (usize, &Species)| a.rate_with(b) * (a.thermal_speed() / b.thermal_speed()).min(1.0);
                scatterers(&self.plasma, kind, index).map(rate).sum::<f64>()
            })
        });
        let collisional = COLLISIONAL_STEP / rates.fold(0.0, f64::max);
        let spacing = (COARSEST_PITCHES / resolution.velocity_points as f64).min(1.0);
        if self.physics.nonlinear { collisional } else { spacing * collisional.min(0.5 * STABILITY_RADIUS / waves) }
    }

    /// Whether a wave of this k⊥ far outruns every particle on the grid.
    pub fn waves_limit_step(&self, wavenumber: f64) -> bool {
        let fastest = self.plasma.kinetic.iter().map(Species::thermal_speed).fold(0.0, f64::max);
        let speed = wave_speed(&self.plasma, &self.physics, wavenumber.powi(2), 1.0);
        self.scheme() == Scheme::Explicit
            && self.plasma.adiabatic.is_none()
            && speed > 2.0 * self.velocity_space.max_velocity * fastest
    }

    /// R₀/v_t of the main species: the time scale of drifts and of turbulence. A stellarator's ripple shortens it.
    pub fn time_unit(&self) -> f64 {
        self.line.major_radius() / length::ripple(&*self.line) / self.plasma.main_species().thermal_speed()
    }
}
