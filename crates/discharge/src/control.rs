//! The conditions that a run must meet, and the step, grid and weight that follow from them.

use crate::diagnostics::census::Conditions;
use crate::engine::Engine;
use crate::model::Numerics;
use gas::ELECTRON;
use gas::constants::{CHARGE, ELECTRON_MASS, PERMITTIVITY};
use indexmap::IndexMap;
use run::Failure;

/// The parts of a cycle that results resolve.
pub const PHASES: u64 = 50;
/// With no alternating drive, about this many steps stand in for a cycle.
const DIRECT_CYCLE: u64 = 512;
pub const MOST_CHOSEN_CELLS: usize = 4096;
const MOST_ION_STEPS: f64 = 32.0;

/// The largest ν_max Δt that keeps rates and transport within a few percent, or for exact collisions within 0.5%.
fn collision_limit(engine: &Engine) -> f64 {
    if engine.model.numerics.exact_collisions { 0.25 } else { 0.05 }
}

/// The largest ω_pe Δt. A run that may raise the permittivity has no use for the plasma frequency's exact value.
pub fn oscillation_limit(numerics: &Numerics) -> f64 {
    if numerics.neutrality_tolerance.is_some() { 0.4 } else { 0.2 }
}

/// The longest steps of the electrons and of the ions.
pub fn longest_steps(engine: &Engine, conditions: &Conditions) -> [f64; 2] {
    let (grid, model) = (engine.state.grid, &engine.model);
    let limit = |species: usize, turn: f64, periods: f64, crossing: f64| {
        let oscillation = conditions.plasma_frequency(species, model.chemistry.species[species].mass);
        let flight = grid.gap / (crossing * engine.covered(species).sqrt());
        let drive = 1.0 / (periods * model.electrodes.highest_frequency());
        (turn / oscillation).min(collision_limit(engine) / engine.ceilings[species]).min(flight).min(drive)
    };
    let electrons = limit(ELECTRON, oscillation_limit(&model.numerics), 200.0, 20.0)
        .min(0.5 * grid.spacing() / conditions.electron_speed)
        .min(1e-3);
    [electrons, (1..engine.kicks.len()).map(|species| limit(species, 0.2, 100.0, 200.0)).fold(f64::INFINITY, f64::min)]
}

/// Sets the steps within these limits, and returns how many make a cycle. If they are chosen, each phase of a cycle holds
/// whole steps of the ions.
pub fn set_steps(engine: &mut Engine, [electrons, ions]: [f64; 2]) -> u64 {
    let (numerics, state) = (&engine.model.numerics, &mut engine.state);
    let step = numerics.step.unwrap_or(electrons.min(ions / numerics.ion_steps.unwrap_or(1) as f64));
    state.ion_steps = numerics.ion_steps.unwrap_or((ions / step).clamp(1.0, MOST_ION_STEPS) as u64);
    state.step = step;
    let Some((period, _)) = engine.model.electrodes.period() else {
        return DIRECT_CYCLE.next_multiple_of(state.ion_steps);
    };
    let steps = match numerics.step {
        Some(_) => (period / step).round() as u64,
        None => ((period / step).ceil().min(1e15) as u64).next_multiple_of(PHASES * state.ion_steps),
    };
    state.step = period / steps as f64;
    steps
}

/// The steps between two rounds of Coulomb collisions. Δt/τ_e is then about 0.1 at most, so that all but the
/// slowest electrons turn by small angles.
pub fn coulomb_steps(engine: &Engine, conditions: &Conditions) -> f64 {
    (0.1 / (conditions.coulomb_frequency * engine.state.step)).min(256.0)
}

/// More cells, if the grid no longer resolves the Debye length. It never gets coarser, or a pulsed plasma would never
/// be averaged.
pub fn finer_grid(engine: &Engine, conditions: &Conditions) -> Option<usize> {
    let grid = engine.state.grid;
    let coarse = engine.model.numerics.cells.is_none() && grid.spacing() * conditions.inverse_debye_length > 1.0;
    (coarse && grid.cells < MOST_CHOSEN_CELLS).then(|| (grid.cells * 5 / 4).next_multiple_of(32).min(MOST_CHOSEN_CELLS))
}

/// The factor by which the number of particles should change, if it should, to have about `per_cell`.
pub fn resampling(engine: &Engine, per_cell: Option<f64>) -> Option<f64> {
    let (numerics, counts) = (&engine.model.numerics, engine.counts());
    let (room, most) = (numerics.max_particles / counts.iter().sum::<f64>(), counts.into_iter().fold(1.0, f64::max));
    let wanted = per_cell.map_or(1.0, |count| count * engine.state.grid.cells as f64 / most);
    match wanted {
        _ if room < 1.0 => Some(0.5 * room),
        0.75..1.5 => None,
        _ => Some(wanted.min(0.5 * room).min(4.0)).filter(|factor| !(0.75..1.5).contains(factor)),
    }
}

pub fn ran_away(engine: &Engine, sign: &str) -> Failure {
    Failure(format!(
        "the discharge ran away at t = {:.3e} s: {sign}. Limit its current with `electrodes.ballast_resistance`, or lower the drive",
        engine.state.time
    ))
}

pub fn check_alive(engine: &Engine, conditions: &Conditions) -> Result<(), Failure> {
    let (model, state, counts) = (&engine.model, &engine.state, engine.counts());
    let (species, density) = (&model.chemistry.species, conditions.peak_densities[ELECTRON]);
    if density > model.numerics.max_density {
        return Err(ran_away(
            engine,
            &format!("the electron density of {density:.2e} /m³ passed `discharge.max_density`"),
        ));
    }
    let turn = conditions.plasma_frequency(ELECTRON, ELECTRON_MASS) * state.step;
    if turn > 1.5 && model.numerics.step.is_some() {
        let sign = format!(
            "at {density:.2e} /m³, ω_pe Δt is {turn:.1}, which is unstable. If that density is meant, leave out the step"
        );
        return Err(ran_away(engine, &sign));
    }
    if state.fastest[ELECTRON] > species[ELECTRON].square_speed(1e5) || !state.circuit.voltage.is_finite() {
        return Err(ran_away(engine, "electrons passed 100 keV, and the solver is not relativistic"));
    }
    let sources =
        species.iter().zip(&counts).skip(1).any(|(ion, &count)| count > 0.0 && (ion.emission > 0.0 || ion.sign < 0.0));
    let (left, first) =
        (counts.iter().sum::<f64>() * state.weight, species.iter().map(|s| s.density).sum::<f64>() * state.grid.gap);
    // So little charge that it makes no potential worth a tenth of a volt.
    let faded = left < 1e-3 * first && left * CHARGE * state.grid.gap / PERMITTIVITY < 0.1;
    if faded || counts[ELECTRON] == 0.0 && !sources {
        let cause = if faded { "under a thousandth of the charges are left" } else { "no electron is left" };
        return Err(Failure(format!(
            "the discharge died out at t = {:.3e} s: {cause}. Raise the drive, the pressure or the starting density; a direct \
             current also needs `electrodes.secondary_emission`",
            state.time
        )));
    }
    Ok(())
}

/// Each condition's figure, and warnings about those that are not met.
pub fn stability(engine: &Engine, conditions: &Conditions) -> (IndexMap<String, f64>, Vec<String>) {
    let (state, shorter) = (&engine.state, "shorten the step, or leave it out");
    let ions = engine.ceilings[1..].iter().fold(0.0, |most: f64, &ceiling| most.max(ceiling)) * state.ion_steps as f64;
    let (oscillation, limit) = (conditions.plasma_frequency(ELECTRON, ELECTRON_MASS), 1.2 * collision_limit(engine));
    let most = engine.counts().into_iter().fold(0.0, f64::max);
    let screening = conditions.electrons_per_debye_length(state.weight);
    // Noise thermalises electrons once they also collide. Published benchmarks have about a thousand.
    // A run that refines its particles measures the effect instead.
    let guessed = engine.model.numerics.density_tolerance.is_none();
    let quiet = if guessed && engine.ceilings[ELECTRON] > 0.0 && screening > 0.0 { 600.0 } else { 0.0 };
    let figures = [
        (
            "plasma_frequency_times_step",
            oscillation * state.step,
            0.0..1.5 * oscillation_limit(&engine.model.numerics),
            shorter,
        ),
        (
            "cell_over_debye_length",
            state.grid.spacing() * conditions.inverse_debye_length,
            0.0..1.5,
            "raise `discharge.cells`",
        ),
        ("electron_cells_per_step", conditions.electron_speed * state.step / state.grid.spacing(), 0.0..1.0, shorter),
        ("electron_collisions_per_step", engine.ceilings[ELECTRON] * state.step, 0.0..limit, shorter),
        ("ion_collisions_per_step", ions * state.step, 0.0..limit, "lower `discharge.ion_steps`, or shorten the step"),
        (
            "particles_per_cell",
            most / state.grid.cells as f64,
            if guessed { 30.0 } else { 0.0 }..f64::INFINITY,
            "raise `discharge.particles_per_cell`",
        ),
        (
            "electrons_per_debye_length",
            screening,
            quiet..f64::INFINITY,
            "their noise heats the plasma. Raise `discharge.particles_per_cell` until the density stays",
        ),
    ];
    let unmet = figures.iter().filter(|(_, value, allowed, _)| !allowed.contains(value)).map(
        |(name, value, allowed, remedy)| {
            let bound = if *value < allowed.start {
                format!("at least {}", allowed.start)
            } else {
                format!("below {:.2}", allowed.end)
            };
            format!("{} is {value:.2}, and should be {bound}: {remedy}", name.replace('_', " "))
        },
    );
    (figures.iter().map(|figure| (figure.0.into(), figure.1)).collect(), unmet.collect())
}
