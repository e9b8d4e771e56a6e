//! The settings of a linear run's [control run](global::linear::Refinement), and of its [levels](global::linear::Ladder).

use super::Setup;
use super::defaults::as_given;
use crate::grid::WIDEST;
use crate::keys::{KEYS, SemiLagrangianTable};
use case::Refusal;
use global::linear::{Ladder, Pass, Refinement};
use global::{Plasma, Tables};
use run::TimeTable;

/// Each level costs about four times the last.
const RATIO: f64 = 1.26;
const REFINEMENTS: usize = 1;

/// Finds the keys of this resolved `table` that are coarser than their defaults, and the same problem without them.
fn add_control(setup: &mut Setup, plasma: &Plasma, tables: &mut Tables<'_>, table: &SemiLagrangianTable) {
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
    if !refinement.keys.is_empty() && setup.ladder.checked {
        let control = as_given(plasma, &mut tables.with_time(&mut time), &mut finer);
        setup.ladder.passes.extend(control.map(|own| (Pass::Control, own.into())));
    }
    setup.ladder.coarse_keys = refinement.keys;
}

/// This resolved `table` with `factor` times the points along each axis.
fn scaled(table: &SemiLagrangianTable, factor: f64) -> SemiLagrangianTable {
    // A single point stands for an axis that the problem does not have.
    let more = |points: Option<usize>, least: usize| {
        points.map(|own| if own > 1 { ((own as f64 * factor).round() as usize).max(least.min(own)) } else { own })
    };
    SemiLagrangianTable {
        radial_points: more(table.radial_points, 8),
        poloidal_points: more(table.poloidal_points, WIDEST),
        toroidal_points: more(table.toroidal_points, 3),
        velocity_points: more(table.velocity_points, 8).map(|own| own.next_multiple_of(2)),
        magnetic_moment_points: more(table.magnetic_moment_points, 4),
        trapped_points: table.trapped_points.map(|points| points.map(|own| (own as f64 * factor).ceil() as usize)),
        ..table.clone()
    }
}

/// Adds the runs that test a linear one. `sized` is whether the case gave any of its sizes.
pub fn add(
    setup: &mut Setup,
    plasma: &Plasma,
    tables: &mut Tables<'_>,
    table: &mut SemiLagrangianTable,
    sized: bool,
) -> Result<(), Refusal> {
    let keys = (&mut table.convergence_check, &mut table.refinements);
    setup.ladder = Ladder::new(KEYS, keys, tables.time, (if sized { 0 } else { REFINEMENTS }, RATIO))?;
    add_control(setup, plasma, tables, table);
    if setup.ladder.checked {
        setup.ladder.add_levels(|factor| {
            let own = as_given(plasma, tables, &mut scaled(table, factor)).ok()?;
            Some(Setup { timing: own.timing.scaled(factor), ..own })
        });
    }
    Ok(())
}
