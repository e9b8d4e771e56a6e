//! `gyrant verify`: runs benchmarks and prints each figure beside its reference.

mod alfven;
mod benchmark;
mod check;
#[cfg(test)]
mod coverage;
mod devices;
mod discharges;
mod drift_kinetics;
mod full_f;
mod global_errors;
mod global_models;
mod kinetic;
mod linear;
mod marker_physics;
mod marker_turbulence;
mod markers;
mod quasilinear;
mod rotation;
mod scheme;
mod splines;
mod turbulence;

use crate::invocation::Invocation;
use benchmark::{Benchmark, Runner};
use check::{Check, objection};
use report::Table;
use report::tables::columns;
use run::{Error, Note};
use serde_json::json;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use study::Job;

const BENCHMARKS: &[Benchmark] = &[
    linear::CYCLONE,
    linear::MILLER,
    linear::SHAPED,
    rotation::ROTATION,
    linear::SLAB,
    linear::ZONAL_FLOW,
    scheme::SCHEME,
    scheme::COLLISIONS,
    kinetic::GKV,
    kinetic::BALLOONING_MODE,
    kinetic::COMPRESSION,
    kinetic::ELECTRON_SCALE,
    kinetic::ALFVEN_WAVE,
    kinetic::NO_GRADIENTS,
    kinetic::COLLISIONAL,
    kinetic::TWO_SCALE,
    turbulence::FLUX,
    turbulence::PRECISION,
    turbulence::HYPERDIFFUSION,
    turbulence::STIFFNESS,
    turbulence::DIMITS_SHIFT,
    quasilinear::RULE,
    markers::ORBITS,
    markers::SCHEME,
    markers::ZONAL_FLOW,
    markers::ZONAL_RESIDUALS,
    markers::GTC_CYCLONE,
    markers::LOCAL_LIMIT,
    marker_turbulence::CYCLONE,
    marker_turbulence::SIZES,
    marker_turbulence::STELLARATOR,
    marker_physics::NEOCLASSICAL,
    marker_physics::LOCAL_TERMS,
    splines::SCHEME,
    splines::SCREW_PINCH,
    splines::TOKAMAK,
    splines::WALL,
    alfven::SHEAR_WAVES,
    alfven::TOROIDAL_MODE,
    alfven::BALLOONING_MODE,
    full_f::SCHEME,
    full_f::SCREW_PINCH,
    full_f::GYRORADIUS,
    full_f::SATURATION,
    full_f::ZONAL_FLOW,
    full_f::FAST_PARTICLES,
    full_f::NEOCLASSICAL,
    full_f::CONSERVATION,
    full_f::FLUX_DRIVEN,
    global_models::CYCLONE,
    global_models::TURBULENCE,
    global_models::TRAPPED,
    global_models::SHAPES,
    global_errors::ERROR_BARS,
    drift_kinetics::TOKAMAK,
    drift_kinetics::STELLARATOR,
    discharges::WAVES,
    discharges::SWARMS,
    discharges::PASCHEN,
    discharges::SELF_BIAS,
    discharges::HELIUM,
    discharges::ARGON,
    discharges::GLOW,
];

/// Those that read equilibrium files, which `all` includes only if their folder is given.
const WITH_FILES: &[Benchmark] = &[splines::EQUILIBRIA, splines::STELLARATOR];

/// Returns how many checks a job's device has passed, unless it fails one.
pub fn check_device(job: &Job) -> Result<usize, Error> {
    let runner = Runner { job: job.clone(), out: None, equilibria: None, offloaded: false.into() };
    let checks = (devices::DEVICE.checks)(&runner)?;
    let Some(objection) = objection(&checks) else { return Ok(checks.len()) };
    let failed: Vec<String> =
        checks.iter().filter(|check| check.failed()).map(|check| check.row().join("  ")).collect();
    Err(Error::Failed(format!("the device differs from the CPU, and {objection}:\n{}", failed.join("\n"))))
}

pub fn command(
    invocation: &Invocation,
    name: Option<&str>,
    out: Option<&Path>,
    equilibria: Option<&Path>,
) -> Result<(), Error> {
    let name = name.or(invocation.device.map(|_| devices::DEVICE.name));
    match (name, invocation.device) {
        (Some("device"), None) => return Err(Error::Refused("`device` needs a device\n  help: give --device".into())),
        (Some("all"), Some(_)) => {
            return Err(Error::Refused("not all benchmarks run on a device\n  help: name one".into()));
        }
        _ => {}
    }
    let wanted = |benchmark: &&Benchmark| name.map_or(!benchmark.long, |name| name == "all" || name == benchmark.name);
    let with_files = WITH_FILES.iter().filter(|_| name != Some("all") || equilibria.is_some());
    let chosen: Vec<&Benchmark> =
        BENCHMARKS.iter().chain(with_files).chain(invocation.device.map(|_| &devices::DEVICE)).filter(wanted).collect();
    if chosen.is_empty() {
        let names = BENCHMARKS.iter().chain(WITH_FILES).map(|benchmark| benchmark.name);
        return Err(Error::unknown("benchmark", name.unwrap_or_default(), names.chain([devices::DEVICE.name, "all"])));
    }
    // The turbulence benchmarks share their base run through a folder.
    let needed = out.is_none() && chosen.iter().any(|benchmark| benchmark.long);
    if needed && invocation.all().ranks() > 1 {
        return Err(Error::Refused("the ranks need a folder that they share\n  help: give --out".into()));
    }
    let scratch = needed.then(tempfile::tempdir);
    let scratch = scratch.transpose().map_err(|error| Error::Refused(format!("{error}\n  help: give --out")))?;
    let job = invocation.stoppable_job(None)?;
    let runner =
        Runner { job, equilibria, offloaded: false.into(), out: out.or(scratch.as_ref().map(tempfile::TempDir::path)) };
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for benchmark in chosen {
        invocation.note(Note::Information(format!("running {}", benchmark.name)));
        let checks = (benchmark.checks)(&runner)?;
        if invocation.device.is_some() && !runner.offloaded.load(Relaxed) {
            let help = "use --device cpu, or `gyrant verify device`";
            return Err(Error::Refused(format!("`{}` checks only the CPU's kernels\n  help: {help}", benchmark.name)));
        }
        let objection = objection(&checks);
        failures.extend(objection.iter().map(|objection| format!("{objection} in `{}`", benchmark.name)));
        if !invocation.json {
            let table = columns(&Table::new(&Check::HEADING, checks.iter().map(Check::row)));
            invocation.print(&format!("{}: {}\n{table}\n", benchmark.name, benchmark.source))?;
        }
        let passed = objection.is_none();
        results.push(json!({ "name": benchmark.name, "source": benchmark.source, "passed": passed, "checks": checks }));
    }
    if invocation.json {
        invocation.print_json(&json!({ "passed": failures.is_empty(), "benchmarks": results }))?;
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Failed(failures.join("; "))) }
}
