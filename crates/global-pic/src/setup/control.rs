//! The settings of a linear run's [control run](global::linear::Refinement), and of a run's [levels](global::linear::Ladder).

use super::Setup;
use super::defaults::as_given;
use crate::keys::{GlobalPicTable, KEYS};
use case::Refusal;
use global::linear::{Ladder, Pass, Refinement};
use global::{Plasma, Tables};
use run::TimeTable;

/// Each level costs about three times the last.
const RATIO: f64 = std::f64::consts::SQRT_2;
const REFINEMENTS: usize = 2;

/// Finds the keys of this resolved `table` that are coarser than their defaults, and the same problem without them.
fn add_control(setup: &mut Setup, plasma: &Plasma, tables: &mut Tables<'_>, table: &GlobalPicTable) {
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
    if !refinement.keys.is_empty() && setup.ladder.checked {
        let control = as_given(plasma, &mut tables.with_time(&mut time), &mut finer);
        setup.ladder.passes.extend(control.map(|own| (Pass::Control, own.into())));
    }
    setup.ladder.coarse_keys = refinement.keys;
}

/// This resolved `table` with `factor` times the points along each axis.
fn scaled(table: &GlobalPicTable, factor: f64) -> GlobalPicTable {
    // A single cell stands for a harmonic, or for none.
    let more = |cells: Option<usize>, factor: f64| {
        cells.map(|own| if own > 1 { (own as f64 * factor).round() as usize } else { own })
    };
    GlobalPicTable {
        radial_cells: more(table.radial_cells, factor),
        poloidal_cells: more(table.poloidal_cells, factor),
        // The splines' default has four cells to a wave, and they need three.
        toroidal_cells: more(table.toroidal_cells, factor.max(0.77)),
        // The variance of their noise then goes as a second-order error does.
        markers: table.markers.map(|own| (own as f64 * factor * factor) as u64),
        trapped_points: table.trapped_points.map(|points| points.map(|own| (own as f64 * factor).ceil() as usize)),
        ..table.clone()
    }
}

/// Adds the runs that test a linear one. `sized` is whether the case gave any of its sizes.
pub fn add(
    setup: &mut Setup,
    plasma: &Plasma,
    tables: &mut Tables<'_>,
    table: &mut GlobalPicTable,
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

/// Lets turbulence raise its markers, unless the case has `counted` them.
pub fn allow_more_markers(setup: &mut Setup, table: &mut GlobalPicTable, counted: bool) -> Result<(), Refusal> {
    let usual = if counted || setup.models[0].is_neoclassical() { 0 } else { REFINEMENTS };
    let time = TimeTable { step: None, ..setup.timing.given.clone() };
    setup.ladder = Ladder::new(KEYS, (&mut None, &mut table.refinements), &time, (usual, RATIO))?;
    Ok(())
}
