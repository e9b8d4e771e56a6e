//! Benchmarks of one process.

use super::timing::{Figure, REPEATS, answer, figure, nanoseconds, performance, speed_up_on_threads, step_time};
use catalogue::Case;
use numerics::ceilings;
use run::Error;
use run::Existing;
use run::summary::{Performance, Summary};
use std::time::Instant;
use study::Job;

/// The grid on which docs/performance.md compares Gyrant with GKV.
const SPEED_GRID: &str = "flux_tube={scheme='explicit', ky_min=0.05, kx_modes=41, ky_modes=21, parallel_points=16, \
                          velocity_points=32, magnetic_moment_points=8}";
const EXAMPLE: &str = "cyclone-turbulence";
pub const ELECTROMAGNETIC: [&str; 3] = [
    "species.electron={response='kinetic', charge=-1, mass=5.44617e-4, density=1, temperature=1, \
     density_gradient=2.22, temperature_gradient=6.92}",
    "physics.beta=0.002",
    "time={step=0.001, steps=10}",
];

fn fastest(job: &Job, example: &str, keys: &[&str]) -> Result<Summary, Error> {
    let mut runs = (0..REPEATS).map(|_| answer(job, example, keys)).collect::<Result<Vec<_>, _>>()?;
    runs.sort_by(|a, b| a.performance.step_seconds.total_cmp(&b.performance.step_seconds));
    Ok(runs.swap_remove(0))
}

fn speed_keys<'a>(keys: &[&'a str]) -> Vec<&'a str> {
    [&[SPEED_GRID, "precision=f64", "time={step=0.01, steps=20}"], keys].concat()
}

/// One run on the speed grid.
pub fn speed_run(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    performance(job, EXAMPLE, &speed_keys(keys))
}

fn speed_case(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    Ok(fastest(job, EXAMPLE, &speed_keys(keys))?.performance)
}

pub fn nonlinear_step(job: &Job) -> Result<Vec<Figure>, Error> {
    let runs = [("f32", speed_case(job, &["precision=f32"])?, 4.0), ("f64", speed_case(job, &[])?, 8.0)];
    let (arithmetic, bandwidth) = (ceilings::arithmetic(), ceilings::bandwidth().map_err(Error::failed)?);
    let mut figures = vec![
        figure("ceiling of one core: f64 arithmetic", arithmetic / 1e9, "GFLOP/s"),
        figure("ceiling of one core: memory", bandwidth / 1e9, "GB/s"),
    ];
    for (name, run, bytes) in runs {
        figures.push(figure(format!("{name} step"), step_time(&run), "ns per point"));
        for (phase, &seconds) in &run.phases {
            figures.push(figure(format!("{name} {phase}"), nanoseconds(seconds, &run), "ns per point"));
        }
        // A step reads g and writes it four times, and Gill's register three times.
        let streaming = 1e9 * 14.0 * 2.0 * bytes / bandwidth / job.threads as f64;
        figures.push(figure(format!("{name} floor set by memory"), streaming, "ns per point"));
        let memory = run.peak_memory_bytes.map(|bytes| bytes as f64 / run.unknowns as f64);
        figures.extend(memory.map(|memory| figure(format!("{name} peak memory"), memory, "bytes per point")));
    }
    Ok(figures)
}

pub fn linear_mode(job: &Job) -> Result<Vec<Figure>, Error> {
    let summary = fastest(job, "cyclone", &["modes.ky=0.3"])?;
    let growth_rate = summary.modes.first().and_then(|mode| mode.growth_rate).unwrap_or(f64::NAN);
    Ok(vec![
        figure("Cyclone ky = 0.3, every grid of the refinement", summary.performance.step_seconds, "s"),
        figure("its growth rate", growth_rate, "v_ref/L_ref"),
    ])
}

pub fn electromagnetic(job: &Job) -> Result<Vec<Figure>, Error> {
    let (run, collisional) =
        (speed_case(job, &ELECTROMAGNETIC)?, [&ELECTROMAGNETIC[..], &["physics.collision_frequency=0.1"]].concat());
    Ok(vec![
        figure("f64 step with two species and A∥", step_time(&run), "ns per point"),
        figure("the same with Sugama collisions", step_time(&speed_case(job, &collisional)?), "ns per point"),
    ])
}

pub fn ballooning_mode(job: &Job) -> Result<Vec<Figure>, Error> {
    let (short, mut figures) = ("geometry.poloidal_turns=3", Vec::new());
    let unchecked = "flux_tube.convergence_check=false";
    for (grid, keys) in [
        (
            "on 3 turns of 12 × 24 × 8",
            &[short, "flux_tube={parallel_points=12, velocity_points=24, magnetic_moment_points=8}", unchecked][..],
        ),
        ("on 3 turns, refined to 2%", &[short, "flux_tube.tolerance=0.02", unchecked]),
        ("refined to 2% in length too", &["flux_tube.tolerance=0.02"]),
    ] {
        let summary = fastest(job, "kinetic-electrons", &[&["modes.ky=0.2", "physics.beta=0.02"], keys].concat())?;
        let mode = summary.modes.into_iter().next().unwrap_or_default();
        figures.push(figure(format!("KBM {grid}"), summary.performance.step_seconds, "s"));
        figures.push(figure("its growth rate", mode.growth_rate.unwrap_or(f64::NAN), "v_ref/L_ref"));
        figures.push(figure("its frequency", mode.frequency.unwrap_or(f64::NAN), "v_ref/L_ref"));
    }
    Ok(figures)
}

pub fn thread_scaling(job: &Job) -> Result<Vec<Figure>, Error> {
    Ok(vec![speed_up_on_threads(job, "f64 ", |job| Ok(speed_run(job, &[])?.step_seconds))?])
}

pub fn grid_scaling(job: &Job) -> Result<Vec<Figure>, Error> {
    // The finer grids need a shorter step.
    let run = |keys: &[&str]| speed_case(job, &[keys, &["time={step=0.002, steps=6}"]].concat());
    let base = run(&[])?;
    let deep = ["flux_tube.parallel_points=40", "flux_tube.velocity_points=64", "flux_tube.magnetic_moment_points=16"];
    let wide = ["flux_tube.kx_modes=169", "flux_tube.ky_modes=51"];
    let mut figures = Vec::new();
    for (axes, run) in [("z, v∥ and μ", run(&deep)?), ("kx and ky", run(&wide)?)] {
        let quantity =
            format!("cost per point, {:.1} times larger in {axes}", run.unknowns as f64 / base.unknowns as f64);
        figures.push(figure(quantity, step_time(&run) / step_time(&base), "times"));
    }
    Ok(figures)
}

/// Resumes a run that has passed its first burst, and times it from outside, with all of its output.
pub fn developed_turbulence(job: &Job) -> Result<Vec<Figure>, Error> {
    const STEPS: u64 = 200;
    let folder = tempfile::tempdir().map_err(Error::failed)?;
    let job = Job { folder: Some((folder.path(), Existing::Keep)), ..Job::in_memory(job.world, job.threads) };
    let case =
        |until: &str| Case::example(EXAMPLE, &[SPEED_GRID, "precision=f64", "flux_tube.initial_amplitude=3", until]);
    let burst = job.answer(&case("time.end=30")?)?.performance;
    let (later, started) = (case(&format!("time.steps={}", burst.steps + STEPS))?, Instant::now());
    let run = job.answer(&later)?.performance;
    let time = nanoseconds(started.elapsed().as_secs_f64(), &Performance { steps: run.steps - burst.steps, ..run });
    let later = later.flux_tube("bench")?;
    let error = parallel::with_threads(job.threads, || flux_tube::checks::oracle_error(later, STEPS as usize));
    Ok(vec![
        figure(format!("f64 step over {STEPS} steps, with output"), time, "ns per point"),
        figure("difference of one step from the plain oracle's", error.flatten().map_err(Error::failed)?, "relative"),
    ])
}
