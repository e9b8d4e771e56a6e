//! Benchmarks of discharges, with the default diagnostics.

use super::{Figure, figure, median};
use crate::case_file::Case;
use crate::commands::run::{Job, finished};
use crate::error::Error;
use run::summary::Summary;

/// A million particles of Turner's first case.
const MILLION: [&str; 2] = ["discharge.particles_per_cell=4096", "time.steps=1200"];
/// eduPIC's resolution, with about as many particles as it ends with.
const ARGON: [&str; 3] = [
    "discharge={cells=399, weight=7e8, steps_per_cycle=4000, ion_steps=20}",
    "species.electron.density=3.5e15",
    "time.steps=20000",
];

fn run(job: &Job, example: &str, keys: &[&str]) -> Result<Summary, Error> {
    finished(job.run(&Case::example(example, keys)?)?)
}

fn seconds(job: &Job, keys: &[&str]) -> Result<f64, Error> {
    Ok(run(job, "capacitive-helium", &[&MILLION, keys].concat())?.performance.step_seconds)
}

pub fn step(job: &Job) -> Result<Vec<Figure>, Error> {
    let argon = run(job, "capacitive-argon", &ARGON)?;
    // Particles are only lost in so short a run, so counting those at the end errs on the slow side.
    let count = |name: &str| argon.discharge.as_ref().map_or(0.0, |discharge| discharge.species[name].particles as f64);
    let pushes = argon.performance.steps as f64 * (count("electron") + count("ion") / 20.0);
    let whole = run(job, "capacitive-helium", &[])?.performance.step_seconds;
    let large = run(job, "capacitive-helium", &["discharge.particles_per_cell=16384", "time.steps=100"])?.performance;
    let memory = large
        .peak_memory_bytes
        .map(|bytes| figure("peak memory with 4 million", bytes as f64 / large.unknowns as f64, "bytes per particle"));
    let times = [
        figure("argon, with ions every 20th step", 1e9 * argon.performance.step_seconds / pushes, "ns per push"),
        figure("helium, whole", whole, "s"),
    ];
    Ok(times.into_iter().chain(memory).collect())
}

pub fn threads(job: &Job) -> Result<Vec<Figure>, Error> {
    let threads = if job.threads > 1 { job.threads } else { job.world.threads };
    let time = |threads: usize| seconds(&Job::in_memory(job.world, threads), &[]);
    Ok(vec![figure(format!("speed-up on {threads} threads"), median(|| Ok(time(1)? / time(threads)?))?, "times")])
}

pub fn ranks(job: &Job) -> Result<Vec<Figure>, Error> {
    let (all, world) = (&job.world.communicator, job.world.alone());
    let speed_up = median(|| {
        let alone = all.is_root().then(|| seconds(&Job::in_memory(&world, job.threads), &[])).transpose();
        Ok(all.agree(alone, Error::Failed)?.unwrap_or(0.0) / seconds(job, &[])?)
    })?;
    let mut figures = vec![figure(format!("speed-up on {} ranks", all.ranks()), speed_up, "times")];
    for (enabled, words) in [(false, "without"), (true, "with")] {
        let time =
            median(|| seconds(job, &[&format!("discharge.balance={{initial_imbalance=0.6, enabled={enabled}}}")]))?;
        figures.push(figure(format!("from a 60% imbalance, {words} the balancer"), time, "s"));
    }
    Ok(figures)
}
