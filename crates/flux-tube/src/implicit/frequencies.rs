//! The fastest frequency of the explicit linear terms, which limits the step.

use super::layout::Layout;
use super::multistep::{IMPLICIT_SHARE, STAGES};
use super::particles::Particles;
use super::rates::hyperdiffusion;
use crate::model::Model;
use crate::setup::STABILITY_RADIUS;
use crate::terms;
use numerics::simd::Real;
use plasma::Species;

/// The v²/v_t² below which five sixths of the particles lie.
const BULK_SPEED_SQUARED: f64 = 5.0;
/// If the electrons have a share s of Σ Z²n/T, at most this times s² joins in a wave at the cap. That bounds what was
/// measured for T_e/T_i from 0.1 to 3, and shears up to 6.
const COHERENT: f64 = 0.75;

/// That of a wave of the electrons' density, if the fastest of them would drift at `free` without the cap.
///
/// The drifts act on H, which holds the Boltzmann response to the potential that the electrons themselves make. In a mode's
/// tails the ions only screen that potential. If a share s of Σ Z²n/T drifts at the cap ω_d, the wave then turns at
/// (ω_d + s ω_*)/(1 − s), faster than any particle. Electrons that stream through a radian within a stage take no part.
fn electron_wave(model: &Model, species: usize, free: f64) -> f64 {
    let (electrons, drift) = (&model.plasma.kinetic[species], free.min(model.max_drift_frequency[species]));
    let top = model.grid.pitch().speeds.iter().map(|own| own.0).fold(0.0, f64::max);
    let capped = (free / drift * BULK_SPEED_SQUARED / (top * top)).min(1.0);
    let transit = model.grid.metric.iter().map(|own| terms::transit_rate(electrons, own)).fold(f64::INFINITY, f64::min);
    let angle = transit * IMPLICIT_SHARE * STABILITY_RADIUS / STAGES as f64 / drift;
    let screening = electrons.screening() / model.plasma.kinetic.iter().map(Species::screening).sum::<f64>();
    let share = COHERENT * screening * screening * capped / (1.0 + angle * angle);
    (drift + share * model.wave_frequency) / (1.0 - share)
}

pub fn fastest<T: Real>(model: &Model, layout: &Layout, particles: &Particles<T>) -> f64 {
    let rows = model.grid.modes.chunks(model.grid.kx_modes());
    let corners: Vec<_> = rows.flat_map(|row| [row[0], row[row.len() - 1]]).collect();
    let of_species = |species: usize| {
        let points = (species..layout.planes()).step_by(layout.species).flat_map(|plane| layout.points(plane));
        let drifts = points.flat_map(|at| particles.drift.iter().map(move |[x, y]| [x[at].to_f64(), y[at].to_f64()]));
        let rates = drifts.flat_map(|[x, y]| corners.iter().map(move |mode| (x * mode.kx + y * mode.ky).abs()));
        match rates.fold(0.0, f64::max) {
            free if model.is_fast(species) && free > 0.0 => electron_wave(model, species, free),
            free => free.min(model.max_drift_frequency[species]),
        }
    };
    let fastest = (0..layout.species).map(of_species).fold(model.wave_frequency, f64::max);
    // Damping is stable to 0.7 where waves are to 0.65.
    fastest + hyperdiffusion(model, model.grid.modes.len() - 1)
}
