//! `[discharge]` and `[time]`.

use crate::circuit::Electrodes;
use crate::control::MOST_CHOSEN_CELLS;
use crate::field::plasma_frequency;
use crate::keys::{Boundary, DischargeTable, Probability, Tables};
use crate::model::Numerics;
use crate::refinement::SPLIT;
use case::{Refusal, forbid, require, rounded, within};
use gas::constants::{CHARGE, ELECTRON_MASS, PERMITTIVITY};
use gas::{Chemistry, ELECTRON};
use run::Precision;

const FEWEST_CHOSEN_CELLS: usize = 128;
const MAX_PARTICLES: f64 = 1e11;

impl DischargeTable {
    pub(super) fn forbid_numerics(&self, reason: &str) -> Result<(), Refusal> {
        let rest = serde_json::json!(Self { energy_sharing: None, scattering: None, ..self.clone() });
        let given = rest.as_object().into_iter().flatten().find(|(_, value)| !value.is_null());
        given.map_or(Ok(()), |(key, _)| forbid(&format!("discharge.{key}"), &given, reason))
    }
}

/// The step, if the case sets one, and the key that does.
fn fixed_step(
    tables: &Tables,
    electrodes: &Electrodes,
    warnings: &mut Vec<String>,
) -> Result<Option<(f64, &'static str)>, Refusal> {
    const KEY: &str = "discharge.steps_per_cycle";
    let (table, time) = (&*tables.discharge, tables.time);
    warnings.extend(run::TimeTable { step: None, ..time.clone() }.validate()?);
    let step = time.step.map(|step| within("time.step", step, 1e-18..=1e-3)).transpose()?;
    let Some((period, _)) = electrodes.period() else {
        forbid(KEY, &table.steps_per_cycle, "without an alternating drive")?;
        forbid("discharge.averaged_cycles", &table.averaged_cycles, "without an alternating drive")?;
        return Ok(step.map(|step| (step, "time.step")));
    };
    let (steps, key) = match (table.steps_per_cycle, step) {
        (Some(steps), _) => {
            forbid("time.step", &step, "beside `discharge.steps_per_cycle`").map(|()| (steps as f64, KEY))?
        }
        (None, Some(step)) => (period / step, "time.step"),
        (None, None) => return Ok(None),
    };
    if !(10.0 * period * electrodes.highest_frequency() - 0.5..1e13).contains(&steps) {
        return Err(Refusal::new(
            key,
            format!("{steps:.0} steps in a cycle do not suit the drive"),
            "give the fastest drive hundreds, or leave the key out",
        ));
    }
    if (steps / steps.round() - 1.0).abs() > 1e-6 {
        warnings
            .push(format!("the step is changed to {:.6e} s, so that a cycle has whole steps", period / steps.round()));
    }
    Ok(Some((period / steps.round(), key)))
}

pub fn resolve(
    tables: &mut Tables,
    chemistry: &Chemistry,
    electrodes: &Electrodes,
    warnings: &mut Vec<String>,
) -> Result<Numerics, Refusal> {
    let (step, electron) = (fixed_step(tables, electrodes, warnings)?, &chemistry.species[ELECTRON]);
    if let Some((step, key)) = step {
        let turn = plasma_frequency(electron.density, ELECTRON_MASS) * step;
        let collisions =
            chemistry.colliders[ELECTRON].ceiling(electron.square_speed(electrodes.peak_voltage().max(10.0))) * step;
        if turn > 1.5 || collisions > 5.0 {
            let cause = format!("the step is far too long: ω_pe Δt is {turn:.2}, and ν_max Δt is {collisions:.2}");
            return Err(Refusal::new(key, cause, "bring them below 0.2 and 0.05, or leave the key out"));
        }
    }
    let (table, gap) = (&mut *tables.discharge, electrodes.gap);
    let periodic = *table.boundary.get_or_insert(Boundary::Walls) == Boundary::Periodic;
    if periodic {
        let (given, reason) = (tables.electrodes.get_or_insert_default(), "with a periodic boundary");
        given.forbid_circuit(reason).and(forbid("electrodes.voltage", &given.voltage, reason))?;
        require(
            "time.end",
            tables.time.end.or(tables.time.steps.map(|_| 0.0)),
            "the duration, since a periodic plasma has no steady state to find",
        )?;
    }
    let densest = chemistry.species.iter().fold(0.0, |most: f64, species| most.max(species.density));
    within("species.electron.density", densest, 1.0..=1e24)?;
    let debye_lengths = gap * (electron.density * CHARGE * CHARGE / (PERMITTIVITY * electron.temperature)).sqrt();
    let chosen = (debye_lengths.min(1e6) as usize).next_multiple_of(32).clamp(FEWEST_CHOSEN_CELLS, MOST_CHOSEN_CELLS);
    let cells = within("discharge.cells", table.cells.unwrap_or(chosen), 4..=65_536)?;
    let sized = table.weight.is_some() || table.cells.is_some() && table.particles_per_cell.is_some();
    let counted = table.weight.is_some() || table.particles_per_cell.is_some();
    // A case that prescribes its whole resolution is meant to match another code, and gets the usual model.
    let plain = periodic || counted && table.cells.is_some() && step.is_some();
    let endless = tables.time.end.is_none() && tables.time.steps.is_none();
    let refine = *table.refine_particles.get_or_insert(!counted && !periodic);
    let refined = refine && endless;
    let density = within("discharge.density_tolerance", *table.density_tolerance.get_or_insert(0.05), 1e-3..=0.5)?;
    let neutrality = *table.neutrality_tolerance.get_or_insert(if plain { 0.0 } else { 0.03 });
    within("discharge.neutrality_tolerance", neutrality, 0.0..=0.1)?;
    let controlled = *table.control_particles.get_or_insert(!sized && !periodic);
    if table.weight.is_some() && !controlled {
        forbid("discharge.particles_per_cell", &table.particles_per_cell, "beside `discharge.weight`")?;
    } else {
        within("discharge.particles_per_cell", *table.particles_per_cell.get_or_insert(100.0), 1.0..=1e9)?;
    }
    let weight = table.weight.unwrap_or(densest * gap / (cells as f64 * table.particles_per_cell.unwrap_or(1.0)));
    let (key, count) = (
        if table.weight.is_some() { "discharge.weight" } else { "discharge.particles_per_cell" },
        densest * gap / weight,
    );
    if !(1.0..=MAX_PARTICLES).contains(&count) {
        return Err(Refusal::new(
            key,
            format!("this would start with {count:.3e} particles"),
            format!("make that from 1 to {MAX_PARTICLES:e}"),
        ));
    }
    let total = chemistry.species.iter().map(|species| species.density).sum::<f64>() * gap / weight;
    // A case that fixes its own step is most often meant to match another code.
    let usual = if step.is_some() { Probability::Exponential } else { Probability::Exact };
    table.ion_steps = table.ion_steps.or(step.map(|_| 1));
    let balance = *table.balance.get_or_insert_default();
    within("discharge.balance.interval", balance.interval, 1..=1_000_000_000)?;
    within("discharge.balance.stop", balance.stop, 0.0..=within("discharge.balance.start", balance.start, 0.0..=1e3)?)?;
    within("discharge.balance.initial_imbalance", balance.initial_imbalance, 0.0..=1e3)?;
    Ok(Numerics {
        precision: *tables.precision.get_or_insert(Precision::F32),
        cells: table.cells,
        first_cells: cells,
        weight: if refined { (SPLIT * weight).min(densest * gap) } else { weight },
        controlled_count: table.particles_per_cell.filter(|_| controlled),
        density_tolerance: refined.then_some(density),
        neutrality_tolerance: (endless && neutrality > 0.0).then_some(neutrality),
        coulomb: *tables.processes.coulomb.get_or_insert(!plain),
        max_particles: within(
            "discharge.max_particles",
            *table.max_particles.get_or_insert(rounded((4.0 * total).max(if refine { 1e7 } else { 4e6 }))),
            total.max(100.0)..=200.0 * MAX_PARTICLES,
        )?,
        max_density: within(
            "discharge.max_density",
            *table.max_density.get_or_insert(rounded((100.0 * densest).max(1e18))),
            densest..=1e27,
        )?,
        step: step.map(|(step, _)| step),
        ion_steps: table.ion_steps.map(|steps| within("discharge.ion_steps", steps, 1..=1000)).transpose()?,
        exact_collisions: *table.collision_probability.get_or_insert(usual) == Probability::Exact,
        periodic,
        averaged_cycles: table
            .averaged_cycles
            .map(|cycles| within("discharge.averaged_cycles", cycles, 1..=1_000_000_000))
            .transpose()?,
        tolerance: within("discharge.tolerance", *table.tolerance.get_or_insert(0.01), 1e-4..=0.5)?,
        balance,
    })
}
