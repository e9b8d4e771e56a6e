//! Benchmarks of the semi-Lagrangian solver.

use super::timing::{Figure, REPEATS, figure, nanoseconds, performance, speed_up_on_threads, step_time};
use catalogue::Case;
use numerics::ceilings;
use run::Error;
use run::summary::Performance;
use study::Job;

/// The grid on which docs/performance.md compares Gyrant with pygyro.
const SPEED: [&str; 3] = [
    "physics.nonlinear=true",
    "semi_lagrangian={radial_points=64, poloidal_points=128, toroidal_points=32, velocity_points=64}",
    "time={step=2, steps=5}",
];

fn run(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    performance(job, "screw-pinch", &[&SPEED, keys].concat())
}

pub fn kernels(_: &Job) -> Result<Vec<Figure>, Error> {
    let case = Case::example("screw-pinch", &[&SPEED[..], &["semi_lagrangian.radial_points=128"]].concat())?;
    let setup = case.problem_as::<semi_lagrangian::Setup>().expect("that example is semi-Lagrangian");
    let timings = parallel::with_threads(1, || semi_lagrangian::checks::time_kernels(setup, 2 * REPEATS))
        .flatten()
        .map_err(Error::failed)?;
    let (arithmetic, bandwidth) = (ceilings::arithmetic(), ceilings::bandwidth().map_err(Error::failed)?);
    let mut figures = vec![
        figure("peak arithmetic", arithmetic / 1e9, "GFLOP/s"),
        figure("triad bandwidth", bandwidth / 1e9, "GB/s"),
    ];
    // The operations of a full tensor product, as GYSELA's authors count them. The first two are bound by memory.
    for ((name, seconds, error), operations) in
        timings.into_iter().zip([None, None, Some(146.0), Some(595.0), Some(595.0)])
    {
        let (part, unit) =
            operations.map_or((16.0 / bandwidth, "% of triad"), |count| (count / arithmetic, "% of peak"));
        figures.extend([
            figure(name, 1e9 * seconds, "ns per point"),
            figure(name, 100.0 * part / seconds, unit),
            figure(name, error, "error on a wave"),
        ]);
    }
    Ok(figures)
}

pub fn step(job: &Job) -> Result<Vec<Figure>, Error> {
    let mut figures = Vec::new();
    for (precision, scheme) in [("f32", "split"), ("f64", "split"), ("f64", "unsplit")] {
        let keys = [format!("precision={precision}"), format!("semi_lagrangian.scheme={scheme}")];
        let (run, name) = (run(job, &[&keys[0], &keys[1], "time.steps=10"])?, format!("{precision} {scheme}"));
        figures.push(figure(format!("{name} step"), step_time(&run), "ns per point"));
        figures.extend(
            run.phases
                .iter()
                .map(|(phase, &seconds)| figure(format!("{name} {phase}"), nanoseconds(seconds, &run), "ns per point")),
        );
        let memory = run.peak_memory_bytes.map(|bytes| bytes as f64 / run.unknowns as f64);
        figures.extend(memory.map(|memory| figure(format!("{name} peak memory"), memory, "bytes per point")));
    }
    Ok(figures)
}

pub fn scaling(job: &Job) -> Result<Vec<Figure>, Error> {
    let (time, one) =
        (|job: &Job, keys: &[&str]| Ok::<_, Error>(step_time(&run(job, keys)?)), Job::in_memory(job.world, 1));
    let large = "semi_lagrangian={radial_points=160, poloidal_points=256, toroidal_points=64, velocity_points=64}";
    Ok(vec![
        speed_up_on_threads(job, "", |job| time(job, &[]))?,
        figure("cost per point, ten times larger", time(&one, &[large])? / time(&one, &[])?, "times"),
    ])
}
