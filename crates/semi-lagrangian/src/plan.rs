//! How a run is spread over ranks, and what it will then need.

use crate::keys::DecompositionTable;
use crate::layout::{AXES, drifting_parts};
use crate::model::{Model, Scheme, collides};
use crate::setup::Setup;
use crate::tables::ROWS;
use case::Refusal;
use global::REPORT_BYTES;
use global::linear::Pass;
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};
use plasma::Gyration;
use run::{Load, Plan, Resources};

/// Bytes for a point of a poloidal plane, in the tables that every rank has whole.
const PLANE_TABLES: f64 = 260.0;

const KEY: &str = "semi_lagrangian.decomposition";

/// Seconds on one core for a point in a step, roughly: split, with no drifts, and unsplit; and for the transposes and
/// the collisions.
const SPLIT: f64 = 36e-9;
const STREAMING: f64 = 12e-9;
const UNSPLIT: f64 = 130e-9;
const TRANSPOSES: f64 = 8e-9;
const COLLISIONS: f64 = 12e-9;
/// The same for the foot of a point's drifts, whose work the planes share.
const FOOT: f64 = 60e-9;
/// Once in a run, to load a point and to save it.
const LOADING: f64 = 150e-9;
/// The same for a point of a field and one μ, and for each point of its gyro-ring.
const FIELD: f64 = 60e-9;
const RING_POINT: f64 = 30e-9;
/// And for a point of the field's solve, which the ranks share. Trapped electrons take it through several iterations.
const SOLVE: f64 = 100e-9;
const ITERATIONS: f64 = 4.0;

/// What the busiest rank does for one model, if `parts` ranks share each μ.
fn load(model: &Model, ProcessGrid([parts, groups]): ProcessGrid<2>, resources: Resources) -> Load {
    let (grid, real, shared) = (&model.grid, model.precision.bytes() as f64, f64::from(parts > 1));
    let species = model.plasma.kinetic.len() as f64;
    let (moments, rings) = (species * grid.moments.len().div_ceil(groups) as f64, grid.rings.div_ceil(parts) as f64);
    let (field, plane, planes) = (rings * grid.sheet() as f64, (grid.rings * grid.pitch()) as f64, grid.planes as f64);
    let ([toroidal, parallel], across) = (drifting_parts(grid, parts), plane * grid.planes.div_ceil(parts) as f64);
    let drifting = plane * grid.planes.div_ceil(toroidal) as f64;
    let drifted = drifting * grid.velocities.div_ceil(parallel) as f64;
    let (each, ring_points) = (
        rings * grid.sheet() as f64 * grid.velocities as f64,
        model.ring_points as f64 * f64::from(model.plasma.gyration == Some(Gyration::Ring)),
    );
    let padded = [grid.rings, grid.velocities, grid.planes].iter().map(|&count| count as f64 + 3.0).product::<f64>()
        * grid.wide() as f64;
    let (cost, copies, sent) = match model.scheme {
        Scheme::Split => (
            // About half of a step is in the drifts.
            if model.drifts() { (SPLIT + FOOT / planes) * 0.5 * (1.0 + drifted / each) } else { STREAMING }
                + shared * TRANSPOSES,
            each + shared * (drifted + 4.0 * drifting),
            4.0 * each * shared,
        ),
        Scheme::Unsplit => (UNSPLIT, padded + resources.threads as f64 * each / rings, 2.0 * padded * shared),
    };
    let collides = f64::from(collides(&model.plasma));
    let tables = moments * each / planes * (ROWS as f64 * real + 16.0 * collides);
    let fields = field * species * (48.0 + 6.0 * real)
        + 16.0 * shared * across
        + plane * (PLANE_TABLES + 16.0 * (moments * ring_points + 8.0 * resources.threads as f64));
    let work = moments * (each * (cost + collides * COLLISIONS) + field * FIELD + across * ring_points * RING_POINT);
    let harmonics = grid.rings as f64
        * if model.plasma.nonlinear { grid.angles as f64 / (3.0 * f64::from(grid.wedges[1])) } else { 1.0 };
    let [stage, trapped] = model.trapped_points.map_or([0.0; 2], |own| own.cost(harmonics, model.plasma.nonlinear));
    let solves = model.trapped_points.map_or(1.0, |_| ITERATIONS) / (across / plane).min(groups as f64);
    let seconds = (work + across * SOLVE * solves + 8.0 * stage) / resources.threads as f64;
    let bytes = (moments * each + species * copies) * real + trapped;
    Load { seconds, bytes: bytes + tables + fields + REPORT_BYTES, traffic: Vec::new() }
        .sending(
            Traffic { axis: 0, pattern: Pattern::AllToAll, bytes: moments * (sent * real + shared * 64.0 * field) },
            parts,
            16.0 * moments,
        )
        .sending(Traffic { axis: 1, pattern: Pattern::Reduction, bytes: 32.0 * field }, groups, 2.0)
}

/// Picks the decomposition that the model says is fastest.
pub fn fastest(setup: &Setup, resources: Resources) -> Result<Plan, Refusal> {
    let (first, DecompositionTable { radial, magnetic_moment }) = (&setup.models[0], setup.decomposition);
    let (most, moments) = (first.grid.rings, first.grid.moments.len());
    if resources.offloaded && (resources.ranks > moments || radial.is_some_and(|parts| parts > 1)) {
        let remedy = format!("use at most {moments} rank(s) with no `radial`, or --device cpu");
        return Err(Refusal::new(KEY, "devices can split only μ", remedy));
    }
    let limits = [if resources.offloaded { 1 } else { most }, moments];
    let loads = |grid| Load::of_all(setup.models.iter().map(|model| load(model, grid, resources)));
    let grid = resources.fastest_grid((KEY, AXES), [radial, magnetic_moment], limits, |grid| loads(grid).0)?;
    let (ProcessGrid([parts, groups]), (each_step, load)) = (grid, loads(grid));
    let control = setup.ladder.of(Pass::Control).map(|control| fastest(control, resources)).transpose()?;
    let coarser = setup.ladder.of(Pass::Coarser).and_then(|own| fastest(own, resources).ok());
    let bytes = control.as_ref().map_or(0.0, |control| control.load.bytes).max(load.bytes);
    let [toroidal, parallel] = drifting_parts(&first.grid, parts);
    let points = || setup.models.iter().map(Model::points);
    Ok(Plan {
        resources,
        axes: &AXES,
        decomposition: ProcessGrid([parts, groups, 1, 1, 1]),
        layout: format!("{parts} in r ({toroidal} in φ × {parallel} in v∥ for the drifts) × {groups} in μ"),
        unknowns: points().fold(0.0, f64::max),
        seconds: each_step * setup.timing.likely_steps(&first.plasma, &first.start)
            + points().sum::<f64>() * LOADING / (resources.ranks * resources.threads) as f64
            + control.iter().chain(&coarser).map(|own| own.seconds).sum::<f64>(),
        adaptive: setup.timing.given.steps.is_none(),
        load: Load { bytes, ..load },
    })
}

/// Whether `setup` can run on the ranks of another problem's `plan`, each with these many bytes.
pub fn holds(setup: &Setup, plan: &Plan, memory: u64) -> bool {
    let [radial, magnetic_moment] = [0, 1].map(|axis| Some(plan.decomposition.0[axis]));
    let own = Setup { decomposition: DecompositionTable { radial, magnetic_moment }, ..setup.clone() };
    fastest(&own, plan.resources).is_ok_and(|own| own.load.bytes <= memory as f64)
}
