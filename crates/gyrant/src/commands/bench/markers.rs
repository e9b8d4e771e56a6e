//! Benchmarks of global PIC.

use super::steps::{nanoseconds, step_time};
use super::{Figure, figure, median};
use crate::case_file::Case;
use crate::commands::run::{Job, finished};
use crate::error::Error;
use run::summary::Performance;

/// One plane of the size B20, on which docs/performance.md compares Gyrant with GTC. It has 3 million markers.
const B20: [&str; 4] = [
    "geometry.kind=circular",
    "global_pic={radial_cells=192, poloidal_cells=1408, toroidal_cells=1, markers_per_cell=20, integrator='rk2'}",
    "time.step=0.02",
    "time.steps=20",
];
/// A quarter of size A's planes and half of its markers in a cell: 5 million markers, which change domain.
const PLANES: [&str; 3] = ["global_pic.toroidal_cells=16", "global_pic.markers_per_cell=10", "time.steps=10"];

pub fn run(job: &Job, example: &str, keys: &[&str]) -> Result<Performance, Error> {
    Ok(finished(job.run(&Case::example(example, keys)?)?)?.performance)
}

pub fn plane(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    run(job, "gtc-b", &[&B20, keys].concat())
}

pub fn step(job: &Job) -> Result<Vec<Figure>, Error> {
    let mut figures = Vec::new();
    for precision in ["f32", "f64"] {
        let run = plane(job, &[&format!("precision={precision}"), "time.steps=100"])?;
        figures.push(figure(format!("{precision} step"), step_time(&run), "ns per marker"));
        let phases =
            run.phases.iter().map(|(phase, &seconds)| (format!("{precision} {phase}"), nanoseconds(seconds, &run)));
        figures.extend(phases.map(|(phase, time)| figure(phase, time, "ns per marker")));
        let memory = run.peak_memory_bytes.map(|bytes| bytes as f64 / run.unknowns as f64);
        figures.extend(memory.map(|memory| figure(format!("{precision} peak memory"), memory, "bytes per marker")));
    }
    Ok(figures)
}

pub fn threads(job: &Job) -> Result<Vec<Figure>, Error> {
    let threads = if job.threads > 1 { job.threads } else { job.world.threads };
    let time =
        |threads: usize, keys: &[&str]| plane(&Job::in_memory(job.world, threads), keys).map(|run| step_time(&run));
    let speed_up = median(|| Ok(time(1, &[])? / time(threads, &[])?))?;
    let mut figures = vec![figure(format!("speed-up on {threads} threads"), speed_up, "times")];
    for method in ["tiles", "replicas", "atomics"] {
        let time = time(threads, &[&format!("global_pic.deposition={method}")])?;
        figures.push(figure(format!("step with deposition by {method}"), time, "ns per marker"));
    }
    Ok(figures)
}

pub fn size(job: &Job) -> Result<Vec<Figure>, Error> {
    let (small, large) =
        (step_time(&plane(job, &[])?), step_time(&run(job, "gtc-a", &["geometry.kind=circular", B20[3]])?));
    Ok(vec![
        figure("step of size A, with 64 planes", large, "ns per marker"),
        figure("that over one plane of B20", large / small, "times"),
    ])
}

pub fn ranks(job: &Job) -> Result<Vec<Figure>, Error> {
    let (all, world, mut figures) = (&job.world.communicator, job.world.alone(), Vec::new());
    for axis in ["clones", "toroidal"] {
        let split = format!("global_pic.decomposition.{axis}={}", all.ranks());
        let speed_up = median(|| {
            let alone = all.is_root().then(|| run(&Job::in_memory(&world, job.threads), "gtc-a", &PLANES)).transpose();
            let alone = all.agree(alone, Error::Failed)?.map_or(0.0, |run| run.step_seconds);
            Ok(alone / run(job, "gtc-a", &[&PLANES[..], &[&split]].concat())?.step_seconds)
        })?;
        figures.push(figure(format!("speed-up on {} ranks, split into {axis}", all.ranks()), speed_up, "times"));
    }
    Ok(figures)
}
