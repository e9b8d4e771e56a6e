//! Benchmarks of global PIC.

use super::timing::{
    Figure, figure, nanoseconds, performance, speed_up_on_ranks, speed_up_on_threads, step_time, threaded,
};
use run::Error;
use run::summary::Performance;
use study::Job;

/// One plane of the size B20, on which docs/performance.md compares Gyrant with GTC. It has 3 million markers.
const B20: [&str; 4] = [
    "geometry.kind=circular",
    "global_pic={radial_cells=192, poloidal_cells=1408, toroidal_cells=1, markers_per_cell=20, integrator='rk2'}",
    "time.step=0.02",
    "time.steps=20",
];
/// A quarter of size A's planes and half of its markers in a cell: 5 million markers, which change domain.
const PLANES: [&str; 3] = ["global_pic.toroidal_cells=16", "global_pic.markers_per_cell=10", "time.steps=10"];

pub fn plane(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    performance(job, "gtc-b", &[&B20, keys].concat())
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
    let mut figures = vec![speed_up_on_threads(job, "", |job| Ok(step_time(&plane(job, &[])?)))?];
    for method in ["tiles", "replicas", "atomics"] {
        let time = step_time(&plane(&threaded(job), &[&format!("global_pic.deposition={method}")])?);
        figures.push(figure(format!("step with deposition by {method}"), time, "ns per marker"));
    }
    Ok(figures)
}

pub fn size(job: &Job) -> Result<Vec<Figure>, Error> {
    let (small, large) =
        (step_time(&plane(job, &[])?), step_time(&performance(job, "gtc-a", &["geometry.kind=circular", B20[3]])?));
    Ok(vec![
        figure("step of size A, with 64 planes", large, "ns per marker"),
        figure("that over one plane of B20", large / small, "times"),
    ])
}

pub fn ranks(job: &Job) -> Result<Vec<Figure>, Error> {
    let (all, mut figures) = (&job.world.communicator, Vec::new());
    for axis in ["clones", "toroidal"] {
        let split = format!("global_pic.decomposition.{axis}={}", all.ranks());
        let time = |job: &Job, keys: &[&str]| Ok(performance(job, "gtc-a", &[&PLANES, keys].concat())?.step_seconds);
        let speed_up = speed_up_on_ranks(job, |job| time(job, &[]), || time(job, &[&split]))?;
        figures.push(figure(format!("speed-up on {} ranks, split into {axis}", all.ranks()), speed_up, "times"));
    }
    Ok(figures)
}
