//! What the benchmarks share: timed runs, and the figures that are made of them.

use catalogue::Case;
use run::Error;
use run::summary::{Performance, Summary};
use serde::Serialize;
use study::Job;

/// Each time is the best of this many, since interference only ever adds to it.
pub const REPEATS: usize = 3;

#[derive(Serialize)]
pub struct Figure {
    pub quantity: String,
    pub value: f64,
    pub unit: &'static str,
}

pub fn figure(quantity: impl Into<String>, value: f64, unit: &'static str) -> Figure {
    Figure { quantity: quantity.into(), value, unit }
}

/// For a ratio of two runs made back to back, so that a drift in the machine's speed cancels.
pub fn median(mut ratio: impl FnMut() -> Result<f64, Error>) -> Result<f64, Error> {
    let mut ratios = (0..2 * REPEATS - 1).map(|_| ratio()).collect::<Result<Vec<_>, _>>()?;
    ratios.sort_by(f64::total_cmp);
    Ok(ratios[REPEATS - 1])
}

pub fn nanoseconds(seconds: f64, run: &Performance) -> f64 {
    1e9 * seconds / (run.steps * run.unknowns) as f64
}

pub fn step_time(run: &Performance) -> f64 {
    nanoseconds(run.step_seconds, run)
}

pub fn answer(job: &Job, example: &str, keys: &[&str]) -> Result<Summary, Error> {
    job.answer(&Case::example(example, keys)?)
}

pub fn performance(job: &Job, example: &str, keys: &[&str]) -> Result<Performance, Error> {
    Ok(answer(job, example, keys)?.performance)
}

/// The job on its own threads if it has several, and otherwise on all cores.
pub fn threaded<'a>(job: &Job<'a>) -> Job<'a> {
    Job::in_memory(job.world, if job.threads > 1 { job.threads } else { job.world.threads })
}

/// Of the run that `time` times, from one thread to several.
pub fn speed_up_on_threads(
    job: &Job,
    prefix: &str,
    time: impl Fn(&Job) -> Result<f64, Error>,
) -> Result<Figure, Error> {
    let (one, many) = (Job::in_memory(job.world, 1), threaded(job));
    Ok(figure(
        format!("{prefix}speed-up on {} threads", many.threads),
        median(|| Ok(time(&one)? / time(&many)?))?,
        "times",
    ))
}

/// The time of the first rank `alone`, over that of all `together`.
pub fn speed_up_on_ranks(
    job: &Job,
    alone: impl Fn(&Job) -> Result<f64, Error>,
    together: impl Fn() -> Result<f64, Error>,
) -> Result<f64, Error> {
    let (all, world) = (&job.world.communicator, job.world.alone());
    median(|| {
        let alone = all.is_root().then(|| alone(&Job::in_memory(&world, job.threads))).transpose();
        Ok(all.agree(alone, Error::Failed)?.unwrap_or(0.0) / together()?)
    })
}
