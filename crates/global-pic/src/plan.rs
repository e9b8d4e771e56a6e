//! How a run is spread over ranks and threads, and what it will then need.

use crate::markers::{MOVING, PARTS, band};
use crate::model::{Deposition, Model};
use crate::settings::Setup;
use crate::size::Size;
use case::Problem;
use device::Device;
use global::REPORT_BYTES;
use parallel::placement::{Pattern, Traffic};
use parallel::{Communicator, ProcessGrid, share};
use run::{Load, Plan, Resources};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::ops::Range;

/// Toroidal domains, and clones of each that share its markers.
pub const AXES: [&str; 2] = ["toroidal", "clones"];
const KEY: &str = "global_pic.decomposition";

/// Seconds on one core for one stage, roughly: of a marker with four ring points in f32, of
/// one that changes domain, of a node, and of a mode.
const MARKER: f64 = 55e-9;
const MIGRANT: f64 = 200e-9;
const NODE: f64 = 30e-9;
const MODE: f64 = 600e-9;
/// On the splines: of an orbit in a tokamak and in a stellarator, of a ring's point for each moment, and of an entry
/// of a factor.
const ORBIT: [f64; 2] = [60e-9, 170e-9];
const POINT: f64 = 35e-9;
const ENTRY: f64 = 4e-9;
/// Once in a run: to load a marker and to save it, and for a sample of an equilibrium.
const LOADING: f64 = 1.2e-6;
const SAMPLE: f64 = 40e-6;
/// The bytes that such a sample keeps, and those that huge pages add to a tile.
const SAMPLE_BYTES: f64 = 250.0;
const TILE_BYTES: f64 = 3e6;
/// For a mode's tables and vectors, and for its part of the field equation.
const MODE_BYTES: [f64; 2] = [150.0, 400.0];

/// How ranks share the markers. What is left out is chosen.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Domains along the torus.
    toroidal: Option<usize>,
    /// Ranks in each domain.
    clones: Option<usize>,
}

/// A rank's place. Consecutive ranks have consecutive domains.
#[derive(Clone)]
pub struct Ranks {
    pub all: Communicator,
    /// One rank of each domain, with which this one exchanges markers.
    pub ring: Communicator,
    pub clones: usize,
    pub deposition: Deposition,
    pub device: Option<Device>,
}

impl Ranks {
    pub fn new(model: &Model, all: &Communicator, domains: usize, device: Option<&Device>) -> Self {
        let deposition = deposition(model, rayon::current_num_threads(), all.ranks() / domains);
        Self {
            all: all.clone(),
            ring: all.split(all.rank() / domains),
            clones: all.ranks() / domains,
            deposition,
            device: device.cloned(),
        }
    }

    /// The markers that this rank loads. Their numbers rise with φ.
    pub fn numbers(&self, model: &Model, species: usize) -> Range<u64> {
        let slabs = share(model.slabs(), self.ring.ranks(), self.ring.rank());
        let [first, end] =
            [slabs.start, slabs.end].map(|slab| share(model.markers_of(species) as usize, model.slabs(), slab).start);
        let own = share(end - first, self.clones, self.all.rank() / self.ring.ranks());
        (first + own.start) as u64..(first + own.end) as u64
    }
}

/// How far beyond its band a tile's charge often falls: by a gyro-ring, and by the drifts between two sorts.
pub fn ghost_width(model: &Model) -> f64 {
    8.0 * model.plasma.widest_gyroradius()
}

/// The copies of the mesh that the threads of a rank hold between them.
fn copies(model: &Model, method: Deposition, threads: usize) -> f64 {
    let ([inner, outer], ghosts) = (model.plasma.torus.annulus.range, ghost_width(model));
    let part = |tile: usize| {
        let [from, to] = band([inner, outer], threads, tile);
        ((to + ghosts).min(outer) - (from - ghosts).max(inner)) / (outer - inner)
    };
    match method {
        Deposition::Replicas => threads as f64,
        Deposition::Atomics => 8.0 / model.precision.bytes() as f64,
        _ => (0..threads).map(part).sum(),
    }
}

/// Tiles, unless their ghosts would outweigh the markers many times: an atomic sum is much slower than any other.
fn deposition(model: &Model, threads: usize, clones: usize) -> Deposition {
    let nodes = Size::of(model).cells * clones as f64;
    match model.deposition {
        Deposition::Auto if copies(model, Deposition::Tiles, threads) * nodes > 50.0 * model.markers as f64 => {
            Deposition::Atomics
        }
        Deposition::Auto => Deposition::Tiles,
        chosen => chosen,
    }
}

/// For one stage of the average marker, in f32.
fn marker_seconds(model: &Model) -> f64 {
    let Some(splines) = &model.splines else { return MARKER * model.ring_points as f64 / 4.0 };
    let of_species = |(species, share): (usize, &f64)| {
        let points = model.ring_points_of(species);
        share * (ORBIT[usize::from(model.plasma.torus.periods().is_some())] + POINT * points * model.moments() as f64)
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
        + solved * (modes * MODE + size.entries[1] * ENTRY);
    let meshes = potentials
        + model.moments() as f64 * copies(model, deposition(model, resources.threads, clones), resources.threads);
    // Those that change tiles at a sort pass through the same four buffers as those that change domains.
    let strays = markers * (0.5 * ghost_width(model) * (threads - 1.0) / model.plasma.torus.annulus.width()).min(0.5);
    let bytes = markers * (values * real + 4.0)
        + 4.0 * real * (migrants * values).max(strays * PARTS as f64)
        + size.values * fraction * meshes * real
        + modes * MODE_BYTES[0]
        + solved * (modes * MODE_BYTES[1] + 24.0 * size.entries[0] + 16.0 * size.entries[1])
        + size.samples * SAMPLE_BYTES
        + threads * model.species().len() as f64 * TILE_BYTES
        + REPORT_BYTES;
    let sums = |axis: usize| Traffic { axis, pattern: Pattern::Reduction, bytes: stages * 32.0 * modes };
    Load { seconds: stages * (shared / threads + migrants * MIGRANT), bytes, traffic: Vec::new() }
        .sending(Traffic { axis: 0, pattern: Pattern::Ring, bytes: stages * migrants * values * real }, domains, stages)
        .sending(sums(0), domains, 3.0 * stages)
        .sending(sums(1), clones, 3.0 * stages)
}

impl Setup {
    /// Picks the decomposition that the model says is fastest.
    pub fn plan(&self, resources: Resources) -> Result<Plan, Problem> {
        let (first, DecompositionTable { toroidal, clones }) = (&self.models[0], self.decomposition);
        let limits = [self.models.iter().map(Model::slabs).min().unwrap_or(1), first.markers as usize];
        let loads = |grid| Load::of_all(self.models.iter().map(|model| load(model, self.timing.step, grid, resources)));
        let grid = resources.fastest_grid((KEY, AXES), [toroidal, clones], limits, |grid| loads(grid).0)?;
        let (ProcessGrid([domains, clones]), (each_step, load)) = (grid, loads(grid));
        if self.models.iter().any(|model| {
            let slabs = model.slabs().div_ceil(domains);
            Size::of(model).values / (2 * model.slabs()) as f64 * slabs as f64 >= 2_f64.powi(31)
                || slabs * (model.radial_cells + 3) >= 1 << 23
        }) {
            return Err(Problem::new(
                "global_pic",
                "a rank's part of the mesh is past the limit of 2³¹ nodes, or of 2²³ rows of them",
                "use more toroidal domains, or fewer cells",
            ));
        }
        let control = self.control.as_ref().map(|control| control.plan(resources)).transpose()?;
        let bytes = control.as_ref().map_or(0.0, |control| control.load.bytes).max(load.bytes);
        let method = format!("{:?}", deposition(first, resources.threads, clones)).to_lowercase();
        let start =
            |model: &Model| model.markers as f64 * LOADING / resources.ranks as f64 + Size::of(model).samples * SAMPLE;
        Ok(Plan {
            resources,
            axes: &AXES,
            decomposition: ProcessGrid([domains, clones, 1, 1, 1]),
            layout: format!("{domains} toroidal domain(s) × {clones} clone(s), depositing by {method}"),
            unknowns: self.models.iter().map(|model| model.markers).max().unwrap_or(0) as f64,
            seconds: each_step * self.timing.likely_steps(&first.plasma, &first.start)
                + self.models.iter().map(start).sum::<f64>() / resources.threads as f64
                + control.map_or(0.0, |control| control.seconds),
            adaptive: self.timing.given.steps.is_none(),
            load: Load { bytes, ..load },
        })
    }
}
