//! A device against the CPU.

use super::scheme::measure;
use super::{Benchmark, Check, Runner};
use crate::device_cases;
use catalogue::Case;
use device::{Device, Results};
use indexmap::IndexSet;
use run::Error;
use run::summary::Summary;
use std::io;
use study::Job;

/// In f32, the sums of a few thousand terms that nearly cancel lose three or four digits.
const TOLERANCES: [(&str, f64); 2] = [("f64", 1e-9), ("f32", 1e-3)];

fn random_results(case: &Case, device: Option<&Device>) -> io::Result<Results> {
    let tube = case.problem_as().map(|setup| flux_tube::checks::random_results(setup, device));
    tube.or_else(|| Some(global_pic::checks::random_results(case.problem_as()?, device)))
        .or_else(|| Some(semi_lagrangian::checks::random_results(case.problem_as()?, device)))
        .unwrap_or(Ok(Vec::new()))
}

/// Relative to the CPU's values. What is zero on the CPU must be zero on the device. There is none unless both sides
/// have as many values, at least one, and all are finite.
fn difference(cpu: &[f64], device: &[f64]) -> Option<f64> {
    if cpu.is_empty() || cpu.len() != device.len() || !cpu.iter().chain(device).all(|value| value.is_finite()) {
        return None;
    }
    // Unscaled, the squares of very small values would all be zero.
    let scale = cpu.iter().chain(device).fold(f64::MIN_POSITIVE, |scale, value| value.abs().max(scale));
    let miss: f64 = cpu.iter().zip(device).map(|(a, b)| (a / scale - b / scale).powi(2)).sum();
    Some((miss / cpu.iter().map(|a| (a / scale).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE)).sqrt())
}

/// One check for each result that either side has, matched by name. One that a side lacks, or has twice, fails.
fn agreement(case: &str, cpu: &Results, device: &Results, tolerance: f64) -> Vec<Check> {
    fn only<'a>(results: &'a Results, name: &str) -> Option<&'a [f64]> {
        let mut named = results.iter().filter(|result| result.0 == name);
        named.next().filter(|_| named.next().is_none()).map(|result| &result.1[..])
    }
    let check = |name: &str| {
        let miss = only(cpu, name).zip(only(device, name)).and_then(|(cpu, device)| difference(cpu, device));
        Check::below(format!("{case}: {name}"), miss, tolerance)
    };
    if cpu.iter().flat_map(|result| &result.1).all(|&value| value == 0.0) {
        return vec![Check::below(format!("{case}: any result that is not zero"), None, tolerance)];
    }
    let names: IndexSet<&str> = cpu.iter().chain(device).map(|result| result.0).collect();
    names.into_iter().map(check).collect()
}

/// The difference of the field energies, if both runs took the same steps to a field, and the second was on a device.
fn run_difference(cpu: &Summary, device: &Summary) -> Option<f64> {
    let steps = cpu.performance.steps;
    let comparable = steps > 0 && steps == device.performance.steps && device.performance.offloading.is_some();
    difference(&[cpu.field_energy.filter(|&energy| comparable && energy != 0.0)?], &[device.field_energy?])
}

fn compare(runner: &Runner) -> Result<Vec<Check>, Error> {
    let device =
        runner.device().ok_or_else(|| Error::Refused("`device` needs a device\n  help: give --device".into()))?;
    let mut list = Vec::new();
    for (precision, tolerance) in TOLERANCES {
        for (name, case) in device_cases::all(precision)? {
            let results = |device| measure(runner, || random_results(&case, device));
            list.extend(agreement(&name, &results(None)?, &results(Some(device))?, tolerance));
            let run = |device| Job { device, ..Job::in_memory(runner.job.world, runner.job.threads) }.answer(&case);
            let miss = run_difference(&run(None)?, &run(Some(device))?);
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

#[cfg(test)]
mod tests {
    use super::*;
    use run::summary::{Offloading, Performance};

    fn failures(cpu: &[(&'static str, &[f64])], device: &[(&'static str, &[f64])]) -> Vec<String> {
        let [cpu, device] =
            [cpu, device].map(|all| all.iter().map(|&(name, values)| (name, values.to_vec())).collect());
        agreement("case", &cpu, &device, 1e-9).into_iter().filter(Check::failed).map(|check| check.quantity).collect()
    }

    const PUSH: (&str, &[f64]) = ("push", &[1.0, 2.0]);
    const SORT: (&str, &[f64]) = ("sort", &[3.0]);

    #[test]
    fn a_result_that_one_side_lacks_fails() {
        assert_eq!(failures(&[PUSH, SORT], &[SORT, PUSH]), [""; 0]);
        assert_eq!(failures(&[PUSH, SORT], &[PUSH]), ["case: sort"]);
        assert_eq!(failures(&[PUSH], &[PUSH, SORT]), ["case: sort"]);
        assert_eq!(failures(&[PUSH, SORT], &[]), ["case: push", "case: sort"]);
        assert_eq!(failures(&[PUSH, SORT], &[PUSH, ("other", SORT.1)]), ["case: sort", "case: other"]);
        assert_eq!(failures(&[PUSH, SORT], &[PUSH, SORT, ("sort", &[4.0])]), ["case: sort"]);
    }

    #[test]
    fn values_that_are_absent_short_or_not_numbers_fail() {
        let pairs: [(&[f64], &[f64]); 6] = [
            (&[], &[]),
            (&[1.0, 2.0], &[1.0]),
            (&[f64::NAN], &[f64::NAN]),
            (&[1.0], &[f64::INFINITY]),
            (&[0.0], &[1e-200]),
            (&[1e-200], &[2e-200]),
        ];
        for (cpu, device) in pairs {
            assert_eq!(
                failures(&[PUSH, ("sort", cpu)], &[PUSH, ("sort", device)]),
                ["case: sort"],
                "{cpu:?} {device:?}"
            );
        }
        for nothing in [&[][..], &[("push", &[0.0][..])]] {
            assert_eq!(failures(nothing, nothing).len(), 1);
        }
    }

    #[test]
    fn runs_agree_only_if_a_device_has_stepped_to_a_field() {
        let run = |steps: u64, energy: f64, offloaded: bool| Summary {
            field_energy: Some(energy),
            performance: Performance {
                steps,
                offloading: offloaded.then(Offloading::default),
                ..Performance::default()
            },
            ..Summary::default()
        };
        assert_eq!(run_difference(&run(5, 2.0, false), &run(5, 1.0, true)), Some(0.5));
        assert_eq!(run_difference(&run(5, 2.0, false), &run(5, 2.0, false)), None);
        assert_eq!(run_difference(&run(5, 2.0, false), &run(4, 2.0, true)), None);
        assert_eq!(run_difference(&run(0, 2.0, false), &run(0, 2.0, true)), None);
        assert_eq!(run_difference(&run(5, 0.0, false), &run(5, 0.0, true)), None);
    }
}
