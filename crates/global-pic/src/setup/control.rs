//! The settings of a linear run's [control run](global::linear::Refinement).

use super::Setup;
use super::defaults::as_given;
use crate::keys::{GlobalPicTable, KEYS};
use global::linear::Refinement;
use global::{Plasma, Tables};
use run::TimeTable;

/// Finds the keys of this resolved `table` that are coarser than their defaults, and the same problem without them.
pub fn add(setup: &mut Setup, plasma: &Plasma, tables: &mut Tables<'_>, table: &GlobalPicTable) {
    let mut usual = GlobalPicTable {
        max_velocity: None,
        ring_points: None,
        ring_wavenumber: None,
        filter_width: None,
        poisson_tolerance: None,
        noise_control: None,
        tolerance: None,
        sample_interval: None,
        ..table.clone()
    };
    let mut time = tables.time.clone();
    let mut unset = TimeTable { step: None, ..time.clone() };
    let default = as_given(plasma, &mut tables.with_time(&mut unset), &mut usual);

    let (mut finer, mut refinement) = (table.clone(), Refinement::new(KEYS));
    // The mesh or the markers can be too few for the default filter, which is then the only key that is known to be coarse.
    let [step, tolerance] =
        default.map_or([setup.timing.step, setup.tolerance], |own| [own.timing.step, own.tolerance]);
    refinement.at_least("filter_width", &mut finer.filter_width, usual.filter_width);
    // A narrow filter lengthens the default step, and is then the key to blame.
    if time.step.is_some() || refinement.keys.is_empty() {
        refinement.step(&mut time, step, tolerance / setup.tolerance);
    }
    refinement.at_least("max_velocity", &mut finer.max_velocity, usual.max_velocity);
    if plasma.gyration.is_some() {
        refinement.at_least("ring_points", &mut finer.ring_points, usual.ring_points);
        refinement.at_least("ring_wavenumber", &mut finer.ring_wavenumber, usual.ring_wavenumber);
        // On the splines the default has no one number of points, but reaches 2.7 + 1.4 k⊥ρ for the fastest markers.
        let widest = usual
            .ring_wavenumber
            .map(|wavenumber| 2.7 + 1.4 * wavenumber * 3.0 * plasma.widest_gyroradius() / plasma.rho_star);
        if finer.ring_points.zip(widest).is_some_and(|(points, widest)| (points as f64) < widest) {
            (finer.ring_points, finer.ring_wavenumber) = (None, usual.ring_wavenumber);
            refinement.note("ring_points");
        }
    }
    refinement.at_most("poisson_tolerance", &mut finer.poisson_tolerance, usual.poisson_tolerance);
    refinement.at_most("sample_interval", &mut finer.sample_interval, usual.sample_interval);
    // A zonal flow gets back what the noise control takes, but a wave is damped.
    if setup.models.iter().any(|model| model.start.radial_wavenumber().is_none()) {
        refinement.at_most("noise_control", &mut finer.noise_control, usual.noise_control);
    }
    if !refinement.keys.is_empty() && time.steps.is_none() {
        setup.control = as_given(plasma, &mut tables.with_time(&mut time), &mut finer).ok().map(Into::into);
    }
    setup.coarse_keys = refinement.keys;
}
