//! Benchmarks of several ranks.

use super::steps::{ELECTROMAGNETIC, speed_run};
use super::timing::{Figure, REPEATS, figure, speed_up_on_ranks};
use flux_tube::AXES;
use parallel::Communicator;
use run::Error;
use run::summary::Performance;
use std::time::Instant;
use study::Job;

/// The least mean time of `count` calls.
fn time(all: &Communicator, count: u32, mut work: impl FnMut()) -> f64 {
    let once = |_| {
        all.any([false]);
        let started = Instant::now();
        (0..count).for_each(|_| work());
        started.elapsed().as_secs_f64() / f64::from(count)
    };
    (0..REPEATS).map(once).fold(f64::INFINITY, f64::min)
}

/// Half the time for a message to go from the first rank to the last and back.
fn one_way(all: &Communicator, count: u32, send: impl Fn(usize), mut receive: impl FnMut(usize)) -> f64 {
    let last = all.ranks() - 1;
    0.5 * time(all, count, || {
        if all.is_root() {
            send(last);
            receive(last);
        } else if all.rank() == last {
            receive(0);
            send(0);
        }
    })
}

pub fn messages(job: &Job) -> Result<Vec<Figure>, Error> {
    const LONG: usize = 1 << 22;
    let all = &job.world.communicator;
    let slice = |len: usize, count: u32| {
        let (sent, mut received) = (vec![1_u8; len], vec![0_u8; len]);
        one_way(
            all,
            count,
            |to| all.exchange(&[(to, &sent)], &mut []),
            |from| all.exchange(&[], &mut [(from, &mut received)]),
        )
    };
    let value = ("ion".to_string(), vec![1.5; 4]);
    let serialised =
        one_way(all, 1000, |to| all.send(to, &value), |from| drop(all.receive::<(String, Vec<f64>)>(from)));
    Ok(vec![
        figure("latency of a slice", 1e6 * slice(8, 1000), "µs"),
        figure("latency of a value that owns heap memory", 1e6 * serialised, "µs"),
        figure("sum over all ranks", 1e6 * time(all, 1000, || all.sum(&mut [0.0])), "µs"),
        figure("bandwidth at 4 MiB", LONG as f64 / slice(LONG, 10) / 1e9, "GB/s"),
    ])
}

/// The case keys that put every rank along one axis, for each axis that is long enough.
fn splits(ranks: usize) -> impl Iterator<Item = (&'static str, String)> {
    let axes = AXES.into_iter().zip([21, 8, 16, 8, 2]).filter(move |(_, most)| ranks <= *most);
    axes.map(move |(axis, _)| (axis, format!("flux_tube.decomposition.{axis}={ranks}")))
}

/// Four electromagnetic steps.
fn steps(job: &Job, keys: &[&str]) -> Result<Performance, Error> {
    speed_run(job, &[&ELECTROMAGNETIC[..], &["time.steps=4"], keys].concat())
}

pub fn scaling(job: &Job) -> Result<Vec<Figure>, Error> {
    let (all, time) = (&job.world.communicator, |job: &Job, keys: &[&str]| Ok(steps(job, keys)?.step_seconds));
    let speed_up = |keys: &[&str]| speed_up_on_ranks(job, |job| time(job, &[]), || time(job, keys));
    let mut figures = vec![figure(format!("speed-up on {} ranks", all.ranks()), speed_up(&[])?, "times")];
    for (axis, key) in splits(all.ranks()) {
        figures.push(figure(format!("the same, split along {axis}"), speed_up(&[&key])?, "times"));
    }
    Ok(figures)
}

/// Of the halos. It means something only over a link that is slower than a core can copy.
pub fn overlap(job: &Job) -> Result<Vec<Figure>, Error> {
    let (small, mut figures) =
        (["flux_tube.kx_modes=21", "flux_tube.ky_modes=11", "time={step=0.0001, steps=5}"], Vec::new());
    // Each split sends about as much, and works as long.
    let grids = [
        ["flux_tube.parallel_points=160", "flux_tube.velocity_points=32"],
        ["flux_tube.parallel_points=64", "flux_tube.velocity_points=80"],
    ];
    for ((axis, key), grid) in
        splits(job.world.communicator.ranks()).filter(|(axis, _)| AXES[1..3].contains(axis)).zip(grids)
    {
        let mut best = [[f64::INFINITY; 2]; 2];
        for overlap in [false, true].repeat(2 * REPEATS - 1) {
            let run = steps(job, &[&small[..], &grid, &[&key, &format!("parallel.overlap={overlap}")]].concat())?;
            let (best, waiting) =
                (&mut best[usize::from(overlap)], run.phases.get("communication").copied().unwrap_or(f64::NAN));
            *best = [best[0].min(run.step_seconds), best[1].min(waiting)];
        }
        let [[serial, waiting], [overlapped, left]] = best;
        figures.extend([
            figure(format!("{axis}: communication without overlap"), 100.0 * waiting / serial, "% of a step"),
            figure(format!("{axis}: waiting removed by overlap"), 100.0 * (1.0 - left / waiting), "% of that"),
            figure(format!("{axis}: wall time saved by overlap"), 100.0 * (serial - overlapped) / waiting, "% of that"),
        ]);
    }
    Ok(figures)
}
