//! How a run is spread over ranks and threads, and what it will then need.

use crate::collisions::{self, Bins, Collider, Sums};
use crate::deposition::{self, ghost_width, mesh_copies};
use crate::keys::DecompositionTable;
use crate::markers::{MOVING, PARTS};
use crate::model::Model;
use crate::ranks::AXES;
use crate::setup::Setup;
use crate::size::Size;
use crate::sources;
use case::Refusal;
use global::REPORT_BYTES;
use global::linear::Pass;
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};
use run::{Load, Plan, Resources};
use std::f64::consts::TAU;

const KEY: &str = "global_pic.decomposition";

/// Seconds on one core for one stage, roughly: of a marker with four ring points in f32, of
/// one that changes domain, of a node, and of a mode.
const MARKER: f64 = 55e-9;
const MIGRANT: f64 = 200e-9;
const NODE: f64 = 30e-9;
const MODE: f64 = 600e-9;
/// On the splines: of an orbit in a tokamak and in a stellarator, of a ring's point for each moment, and of an entry
/// of a factor.
const TOKAMAK_ORBIT: f64 = 60e-9;
const STELLARATOR_ORBIT: f64 = 170e-9;
const POINT: f64 = 35e-9;
const ENTRY: f64 = 4e-9;
/// Of a marker's random step.
const COLLISION: f64 = 150e-9;
/// Once in a run: to load a marker and to save it, and for a sample of an equilibrium.
const LOADING: f64 = 1.2e-6;
const SAMPLE: f64 = 40e-6;
/// The bytes that such a sample keeps, and those that huge pages add to a tile.
const SAMPLE_BYTES: f64 = 250.0;
const TILE_BYTES: f64 = 3e6;
/// For a mode's tables and vectors, and for its part of the field equation.
const MODE_BYTES: f64 = 150.0;
const EQUATION_BYTES: f64 = 400.0;
/// For the noise control's sums in a patch, on the threads and in all, and for its correction.
const PATCH_BYTES: f64 = 450.0;

/// The seconds for one stage of the average marker, in f32.
fn marker_seconds(model: &Model) -> f64 {
    let Some(splines) = &model.splines else { return MARKER * model.ring_points as f64 / 4.0 };
    let orbit = if model.plasma.torus.periods().is_some() { STELLARATOR_ORBIT } else { TOKAMAK_ORBIT };
    let of_species = |(species, share): (usize, &f64)| {
        let points = model.ring_points_of(species);
        share * (orbit + POINT * points * model.moments() as f64)
    };
    splines.shares.iter().enumerate().map(of_species).sum()
}

/// What the busiest rank does for one model.
fn load(model: &Model, step: f64, ProcessGrid([domains, clones]): ProcessGrid<2>, resources: Resources) -> Load {
    let (size, real, threads) = (Size::of(model), model.precision.bytes() as f64, resources.threads as f64);
    let (slabs, stages) = (model.slabs().div_ceil(domains) as f64, model.integrator.stages().len() as f64);
    let (fraction, modes) = (slabs / model.slabs() as f64, size.modes * model.moments() as f64);
    let (markers, values) =
        (model.markers as f64 * fraction / clones as f64, (2 * PARTS + if stages > 2.0 { MOVING } else { 0 }) as f64);
    // The mean |v∥| is 0.8 v_t, and the markers are a little hotter.
    let speed = model.plasma.kinetic.iter().map(|own| own.species.thermal_speed()).fold(0.0, f64::max);
    let travel =
        step / stages * speed / model.plasma.torus.annulus.major_radius * f64::from(model.wedges) / (TAU * fraction);
    let migrants = if domains > 1 { markers * travel.min(1.0 - fraction) } else { 0.0 };
    let single = model.toroidal_modes.as_ref().is_some_and(|modes| modes.len() == 1);
    let solved = if single || resources.offloaded { 1.0 } else { (resources.ranks as f64).recip() };
    let potentials = model.potentials() as f64;
    let shared = markers * marker_seconds(model) * real / 4.0
        + size.cells * fraction * potentials * NODE
        + solved * (modes * MODE + size.factor_entries * ENTRY);
    let meshes = potentials
        + model.moments() as f64
            * mesh_copies(model, deposition::choose(model, resources.threads, clones), resources.threads);
    // Those that change tiles at a sort pass through the same four buffers as those that change domains.
    let strays = markers * (0.5 * ghost_width(model) * (threads - 1.0) / model.plasma.torus.annulus.width()).min(0.5);
    let [colliders, collisions] = if model.collides() {
        let wait = collisions::interval(model, step) as f64;
        let kicks = f64::from(collisions::kicks(model, wait * step)) * model.species().len() as f64;
        let cells = threads * (Bins::new(model).count() * size_of::<Sums>()) as f64;
        [markers * size_of::<Collider>() as f64 + cells, markers * COLLISION * (1.0 + kicks) / (wait * threads)]
    } else {
        [0.0; 2]
    };
    let harmonics = size.modes / (2.0 * model.filter_width);
    let [electrons, trapped] = model.trapped_points.map_or([0.0; 2], |own| own.cost(harmonics, model.plasma.nonlinear));
    let patches =
        model.species().map(|own| sources::cells(model, own)).map(|(shells, each)| shells.count * each.count());
    let bytes = markers * (values * real + 4.0)
        + trapped
        + patches.sum::<usize>() as f64 * PATCH_BYTES
        + colliders
        + 4.0 * real * (migrants * values).max(strays * PARTS as f64)
        + size.values * fraction * meshes * real
        + modes * MODE_BYTES
        + solved * (modes * EQUATION_BYTES + 24.0 * size.matrix_entries + 16.0 * size.factor_entries)
        + size.samples * SAMPLE_BYTES
        + threads * model.species().len() as f64 * TILE_BYTES
        + REPORT_BYTES;
    let sums = |axis: usize| Traffic { axis, pattern: Pattern::Reduction, bytes: stages * 32.0 * modes };
    Load {
        seconds: stages * ((shared + electrons) / threads + migrants * MIGRANT) + collisions,
        bytes,
        traffic: Vec::new(),
    }
    .sending(Traffic { axis: 0, pattern: Pattern::Ring, bytes: stages * migrants * values * real }, domains, stages)
    .sending(sums(0), domains, 3.0 * stages)
    .sending(sums(1), clones, 3.0 * stages)
}

/// Picks the decomposition that the model says is fastest.
pub fn fastest(setup: &Setup, resources: Resources) -> Result<Plan, Refusal> {
    let (first, DecompositionTable { toroidal, clones }) = (&setup.models[0], setup.decomposition);
    if resources.offloaded && first.collides() {
        let remedy = "use --device cpu, or set `physics.collision_frequency` and each species' own to 0";
        return Err(Refusal::new("physics.collision_frequency", "global PIC collides only on the CPU", remedy));
    }
    let limits = [setup.models.iter().map(Model::slabs).min().unwrap_or(1), first.markers as usize];
    let loads = |grid| Load::of_all(setup.models.iter().map(|model| load(model, setup.timing.step, grid, resources)));
    let grid = resources.fastest_grid((KEY, AXES), [toroidal, clones], limits, |grid| loads(grid).0)?;
    let (ProcessGrid([domains, clones]), (each_step, load)) = (grid, loads(grid));
    if setup.models.iter().any(|model| {
        let slabs = model.slabs().div_ceil(domains);
        Size::of(model).values / (2 * model.slabs()) as f64 * slabs as f64 >= 2_f64.powi(31)
            || slabs * (model.radial_cells + 3) >= 1 << 23
    }) {
        return Err(Refusal::new(
            "global_pic",
            "a rank's part of the mesh is past the limit of 2³¹ nodes, or of 2²³ rows of them",
            "use more toroidal domains, or fewer cells",
        ));
    }
    let control = setup.ladder.of(Pass::Control).map(|control| fastest(control, resources)).transpose()?;
    let coarser = setup.ladder.of(Pass::Coarser).and_then(|own| fastest(own, resources).ok());
    let bytes = control.as_ref().map_or(0.0, |control| control.load.bytes).max(load.bytes);
    let method = format!("{:?}", deposition::choose(first, resources.threads, clones)).to_lowercase();
    let start =
        |model: &Model| model.markers as f64 * LOADING / resources.ranks as f64 + Size::of(model).samples * SAMPLE;
    Ok(Plan {
        resources,
        axes: &AXES,
        decomposition: ProcessGrid([domains, clones, 1, 1, 1]),
        layout: format!("{domains} toroidal domain(s) × {clones} clone(s), depositing by {method}"),
        unknowns: setup.models.iter().map(|model| model.markers).max().unwrap_or(0) as f64,
        seconds: each_step * setup.timing.likely_steps(&first.plasma, &first.start)
            + setup.models.iter().map(start).sum::<f64>() / resources.threads as f64
            + control.iter().chain(&coarser).map(|own| own.seconds).sum::<f64>(),
        adaptive: setup.timing.given.steps.is_none(),
        load: Load { bytes, ..load },
    })
}

/// Whether `setup` can run on the ranks of another problem's `plan`, each with these many bytes.
pub fn holds(setup: &Setup, plan: &Plan, memory: u64) -> bool {
    let [toroidal, clones] = [0, 1].map(|axis| Some(plan.decomposition.0[axis]));
    let own = Setup { decomposition: DecompositionTable { toroidal, clones }, ..setup.clone() };
    fastest(&own, plan.resources).is_ok_and(|own| own.load.bytes <= memory as f64)
}
