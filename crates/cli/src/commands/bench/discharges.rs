//! Benchmarks of discharges, with the default diagnostics.

use super::timing::{Figure, answer, figure, median, speed_up_on_ranks, speed_up_on_threads};
use discharge::summary::DISCHARGE;
use run::Error;
use study::Job;

/// A million particles of Turner's first case.
const MILLION: [&str; 2] = ["discharge.particles_per_cell=4096", "time.steps=1200"];
/// eduPIC's resolution, with about as many particles as it ends with.
const ARGON: [&str; 3] = [
    "discharge={cells=399, weight=7e8, steps_per_cycle=4000, ion_steps=20}",
    "species.electron.density=3.5e15",
    "time.steps=20000",
];

fn seconds(job: &Job, keys: &[&str]) -> Result<f64, Error> {
    Ok(answer(job, "capacitive-helium", &[&MILLION, keys].concat())?.performance.step_seconds)
}

pub fn step(job: &Job) -> Result<Vec<Figure>, Error> {
    let argon = answer(job, "capacitive-argon", &ARGON)?;
    // Particles are only lost in so short a run, so counting those at the end errs on the slow side.
    let count = |name: &str| argon.get(DISCHARGE).map_or(0.0, |discharge| discharge.species[name].particles as f64);
    let pushes = argon.performance.steps as f64 * (count("electron") + count("ion") / 20.0);
    let whole = answer(job, "capacitive-helium", &[])?.performance.step_seconds;
    let large =
        answer(job, "capacitive-helium", &["discharge.particles_per_cell=16384", "time.steps=100"])?.performance;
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
    Ok(vec![speed_up_on_threads(job, "", |job| seconds(job, &[]))?])
}

pub fn ranks(job: &Job) -> Result<Vec<Figure>, Error> {
    let (all, speed_up) =
        (&job.world.communicator, speed_up_on_ranks(job, |job| seconds(job, &[]), || seconds(job, &[]))?);
    let mut figures = vec![figure(format!("speed-up on {} ranks", all.ranks()), speed_up, "times")];
    for (enabled, words) in [(false, "without"), (true, "with")] {
        let time =
            median(|| seconds(job, &[&format!("discharge.balance={{initial_imbalance=0.6, enabled={enabled}}}")]))?;
        figures.push(figure(format!("from a 60% imbalance, {words} the balancer"), time, "s"));
    }
    Ok(figures)
}
