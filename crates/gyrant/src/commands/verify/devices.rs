//! A device against the CPU.

use super::scheme::measure;
use super::{Benchmark, Check, Runner};
use crate::commands::run::{Job, finished};
use crate::device_cases;
use crate::error::Error;
use crate::solver::Setup;
use device::{Device, Results};
use std::io;

/// In f32, the sums of a few thousand terms that nearly cancel lose three or four digits.
const TOLERANCES: [(&str, f64); 2] = [("f64", 1e-9), ("f32", 1e-3)];

fn random_results(setup: &Setup, device: Option<&Device>) -> io::Result<Results> {
    match setup {
        Setup::FluxTube(setup) => flux_tube::checks::random_results(&setup.on(device)),
        Setup::GlobalPic(setup) => global_pic::checks::random_results(setup, device),
        Setup::SemiLagrangian(setup) => semi_lagrangian::checks::random_results(setup, device),
        Setup::Discharge(_) => Ok(Vec::new()),
    }
}

/// Relative to the CPU's values. What is zero on the CPU must be zero on the device.
fn difference(cpu: &[f64], device: &[f64]) -> Option<f64> {
    let miss: f64 = cpu.iter().zip(device).map(|(a, b)| (a - b).powi(2)).sum();
    (cpu.len() == device.len()).then(|| (miss / cpu.iter().map(|a| a * a).sum::<f64>().max(f64::MIN_POSITIVE)).sqrt())
}

fn compare(runner: &Runner) -> Result<Vec<Check>, Error> {
    let mut list = Vec::new();
    for (precision, tolerance) in TOLERANCES {
        for (name, case) in device_cases::all(precision)? {
            let [cpu, device] =
                [None, runner.device()].map(|device| measure(runner, || random_results(&case.setup, device)));
            for ((what, cpu), (_, device)) in cpu?.into_iter().zip(device?) {
                list.push(Check::below(format!("{name}: {what}"), difference(&cpu, &device), tolerance));
            }
            let run =
                |device| finished(Job { device, ..Job::in_memory(runner.job.world, runner.job.threads) }.run(&case)?);
            let [cpu, device] = [run(None)?, run(runner.device())?].map(|summary| summary.field_energy);
            let miss = cpu.zip(device).and_then(|(cpu, device)| difference(&[cpu], &[device]));
            list.push(Check::below(format!("{name}: field energy after a whole run"), miss, tolerance));
        }
    }
    Ok(list)
}

pub const DEVICE: Benchmark = Benchmark {
    name: "device",
    source: "the CPU's kernels on the same random input, and its short runs",
    long: false,
    checks: compare,
};
