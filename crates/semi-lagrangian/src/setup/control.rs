//! The settings of a linear run's [control run](global::linear::Refinement).

use super::Setup;
use super::defaults::as_given;
use crate::keys::{KEYS, SemiLagrangianTable};
use global::linear::Refinement;
use global::{Plasma, Tables};
use run::TimeTable;

/// Finds the keys of this resolved `table` that are coarser than their defaults, and the same problem without them.
pub fn add(setup: &mut Setup, plasma: &Plasma, tables: &mut Tables<'_>, table: &SemiLagrangianTable) {
    let mut usual = SemiLagrangianTable {
        interpolation: None,
        velocity_points: None,
        magnetic_moment_points: None,
        max_velocity: None,
        ring_points: None,
        buffer_rate: None,
        tolerance: None,
        sample_interval: None,
        ..table.clone()
    };
    let mut time = tables.time.clone();
    let mut unset = TimeTable { step: None, ..time.clone() };
    let Ok(default) = as_given(plasma, &mut tables.with_time(&mut unset), &mut usual) else { return };

    let (mut finer, mut refinement) = (table.clone(), Refinement::new(KEYS));
    refinement.step(&mut time, default.timing.step, default.tolerance / setup.tolerance);
    refinement.at_least("max_velocity", &mut finer.max_velocity, usual.max_velocity);
    let [spacing, usual_spacing] = [&*setup, &default].map(|own| own.models[0].grid.velocity_spacing);
    let points = setup.models[0].grid.velocities as f64;
    // The default is rounded up to a multiple of four points.
    if points * spacing / usual_spacing > points + 4.0 - 1e-9 {
        refinement.note("velocity_points");
    }
    let widening = finer.max_velocity.zip(table.max_velocity).map_or(1.0, |(wide, own)| wide / own);
    finer.velocity_points = Some((points * widening * (spacing / usual_spacing).max(1.0) - 1e-9).ceil() as usize);
    refinement.at_least("magnetic_moment_points", &mut finer.magnetic_moment_points, usual.magnetic_moment_points);
    if plasma.gyration == Some(plasma::Gyration::Ring) {
        refinement.at_least("ring_points", &mut finer.ring_points, usual.ring_points);
    }
    refinement.at_most("buffer_rate", &mut finer.buffer_rate, usual.buffer_rate);
    refinement.at_most("sample_interval", &mut finer.sample_interval, usual.sample_interval);
    if std::mem::replace(&mut finer.interpolation, usual.interpolation) != usual.interpolation {
        refinement.note("interpolation");
    }
    if !refinement.keys.is_empty() && time.steps.is_none() {
        setup.control = as_given(plasma, &mut tables.with_time(&mut time), &mut finer).ok().map(Into::into);
    }
    setup.coarse_keys = refinement.keys;
}
