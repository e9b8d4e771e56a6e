//! The solver's claims, tested on the examples that the command embeds.

mod adaptation;
mod adjoint;
mod implicit;
mod labels;
mod modes;
mod rotation;
mod statuses;
mod turbulence;
mod twins;

use case::Document;
use flux_tube::{FluxTubeTable, Setup, Tables};
use parallel::Communicator;
use plasma::{GeometryTable, ModesTable, PhysicsTable, SpeciesTables};
use run::summary::{Mode, Summary};
use run::{Outcome, Precision, Problem, Resources, Simulation, TimeTable};
use serde::Deserialize;

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../catalogue/cases/", $name, ".toml"))
    };
}
use example;

const CYCLONE: &str = example!("cyclone");
const KINETIC_ELECTRONS: &str = example!("kinetic-electrons");
const MILLER: &str = example!("miller");
const SLAB: &str = example!("slab");
const TRAPPED_ELECTRONS: &str = example!("trapped-electrons");

/// One wavenumber on a coarse grid, for claims that hold on any.
const SMALL_GRID: &str = "modes.ky=0.3 geometry.poloidal_turns=3 \
    flux_tube={parallel_points=10,velocity_points=16,magnetic_moment_points=6,convergence_check=false}";
const EXPLICIT: &str = "flux_tube.scheme=explicit";
/// Two runs on one grid agree to this, since each converges in time to 0.1%.
const SAME_GRID: f64 = 0.002;

/// The steep top of a pedestal, where a sawtooth grows at 0.37 and a ballooning mode at 0.23.
const PEDESTAL: &str = "geometry={kind='miller',major_radius=3,radius=0.95,safety_factor=4.6,magnetic_shear=2.3,\
    elongation=1.7,elongation_shear=1.4,triangularity=0.25,triangularity_shear=0.7,shift=-0.25,beta_gradient=-0.15,\
    poloidal_turns=3} physics.beta=0.008 modes.ky=0.1 \
    species.ion.density_gradient=3 species.ion.temperature_gradient=12 \
    species.electron.density_gradient=3 species.electron.temperature_gradient=12 \
    flux_tube={parallel_points=16,velocity_points=12,magnetic_moment_points=4,convergence_check=false}";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    geometry: GeometryTable,
    species: SpeciesTables,
    physics: PhysicsTable,
    modes: Option<ModesTable>,
    flux_tube: FluxTubeTable,
    time: TimeTable,
    precision: Option<Precision>,
}

/// The case in this text. Each of `keys` holds assignments as `--set` takes them, with spaces between.
fn setup(text: &str, keys: &[&str]) -> Setup {
    let mut document = Document::parse("case", text).unwrap();
    keys.iter().flat_map(|keys| keys.split_whitespace()).for_each(|key| document.set(key).unwrap());
    let Case { geometry, species, physics, modes, flux_tube, time, precision } = &mut document.deserialize().unwrap();
    let tables = Tables { geometry, species, physics, modes, flux_tube, time, precision, seed: 0, machine: None };
    Setup::resolve(tables).unwrap()
}

/// On one thread, since the tests themselves share the cores.
fn build(problem: &dyn Problem<device::Device>) -> Box<dyn Simulation> {
    let plan = problem.plan(Resources { ranks: 1, threads: 1, overlap: false, offloaded: false }).unwrap();
    parallel::with_threads(1, || problem.build(&Communicator::single(), &plan, 1 << 32, None).unwrap()).unwrap()
}

fn run_to_end(simulation: &mut dyn Simulation) -> Outcome {
    let run = || {
        while !simulation.finished() {
            simulation.advance(&mut Vec::new()).unwrap();
        }
        simulation.outcome()
    };
    parallel::with_threads(1, run).unwrap()
}

fn finish(setup: &Setup) -> Outcome {
    let mut outcome = run_to_end(&mut *build(setup));
    outcome.warn_first(&setup.warnings);
    outcome
}

fn summary(text: &str, keys: &[&str]) -> Summary {
    finish(&setup(text, keys)).summary
}

fn mode(text: &str, keys: &[&str]) -> Mode {
    summary(text, keys).modes.swap_remove(0)
}

/// The growth rate and the frequency.
fn rates(mode: &Mode) -> [f64; 2] {
    [mode.growth_rate.unwrap(), mode.frequency.unwrap()]
}

fn warns(summary: &Summary, words: &str) -> bool {
    summary.warnings.iter().any(|warning| warning.contains(words))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() < tolerance, "{found} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_rates(found: &Mode, [growth_rate, frequency]: [f64; 2], tolerance: f64) {
    assert_near(found.growth_rate.unwrap(), growth_rate, tolerance);
    assert_near(found.frequency.unwrap(), frequency, tolerance);
}
