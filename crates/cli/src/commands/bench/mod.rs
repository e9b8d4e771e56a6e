//! `gyrant bench`: times whole runs, on the code path that `gyrant run` takes.

mod advection;
mod devices;
mod discharges;
mod drift_kinetics;
mod markers;
mod ranks;
mod splines;
mod steps;
mod timing;

use crate::invocation::Invocation;
use device::Device;
use report::tables::columns;
use report::{Table, number};
use run::Error;
use run::Note;
use serde_json::json;
use study::Job;
use timing::Figure;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Quick,
    /// It runs only when named.
    Long,
    /// It runs under `mpirun`, and the others without.
    Ranks,
    /// It runs with `--device`, and the others without.
    Device,
}

type Measure = fn(&Job) -> Result<Vec<Figure>, Error>;

/// Peak memory is the process's own, so a benchmark gives its own only if it needs more than all before it.
const BENCHMARKS: &[(&str, Kind, Measure)] = &[
    ("discharge", Kind::Quick, discharges::step),
    ("flux-tube", Kind::Quick, steps::nonlinear_step),
    ("linear", Kind::Quick, steps::linear_mode),
    ("electromagnetic", Kind::Quick, steps::electromagnetic),
    ("ballooning-mode", Kind::Quick, steps::ballooning_mode),
    ("threads", Kind::Quick, steps::thread_scaling),
    ("global-pic", Kind::Quick, markers::step),
    ("deposition", Kind::Quick, markers::threads),
    ("semi-lagrangian", Kind::Quick, advection::step),
    ("advection", Kind::Quick, advection::kernels),
    ("discharge-threads", Kind::Quick, discharges::threads),
    ("advection-scaling", Kind::Long, advection::scaling),
    ("spline-mesh", Kind::Long, splines::step),
    ("spline-field", Kind::Long, splines::paper),
    ("planes", Kind::Long, markers::size),
    ("grid-size", Kind::Long, steps::grid_scaling),
    ("developed", Kind::Long, steps::developed_turbulence),
    ("neoclassical", Kind::Long, drift_kinetics::surfaces),
    ("messages", Kind::Ranks, ranks::messages),
    ("ranks", Kind::Ranks, ranks::scaling),
    ("overlap", Kind::Ranks, ranks::overlap),
    ("marker-ranks", Kind::Ranks, markers::ranks),
    ("discharge-ranks", Kind::Ranks, discharges::ranks),
    ("device-agreement", Kind::Device, devices::agreement),
    ("device-memory", Kind::Device, devices::memory),
    ("device-markers", Kind::Device, devices::markers),
    ("device-splines", Kind::Device, devices::splines),
    ("device-flux-tube", Kind::Device, devices::flux_tube),
    ("device-implicit", Kind::Device, devices::implicit_flux_tube),
    ("device-advection", Kind::Device, devices::advection),
];

pub fn command(invocation: &Invocation, name: Option<&str>) -> Result<(), Error> {
    let (device, usual) = (invocation.device, invocation.device.map_or(1, |_| invocation.world.threads));
    let (threads, ranks, mut results) = (invocation.threads.unwrap_or(usual), invocation.all().ranks(), Vec::new());
    for (benchmark, kind, measure) in BENCHMARKS.iter().copied() {
        if (kind == Kind::Device) != device.is_some() {
            if name != Some(benchmark) {
                continue;
            }
            let (what, help) = if device.is_some() { ("times the CPU", "remove") } else { ("times a device", "give") };
            return Err(Error::Refused(format!("`{benchmark}` {what}\n  help: {help} --device")));
        }
        let (named, possible) = (name == Some(benchmark), (kind == Kind::Ranks) == (ranks > 1));
        if named && !possible {
            let how =
                if ranks > 1 { "without mpirun" } else { "with `mpirun -n 2`, from a build with `--features mpi`" };
            return Err(Error::Refused(format!("`{benchmark}` cannot run on {ranks} rank(s)\n  help: start it {how}")));
        }
        if named || possible && name.map_or(kind != Kind::Long, |name| name == "all") {
            invocation.note(Note::Information(format!("running {benchmark}")));
            let figures = measure(&Job { device, ..Job::in_memory(invocation.world, threads) })?;
            // A GPU's job has a time limit, which must not take these with it.
            for own in figures.iter().filter(|_| device.is_some() && !named) {
                invocation.note(Note::Information(format!("  {}: {} {}", own.quantity, number(own.value), own.unit)));
            }
            results.push((benchmark, figures));
        }
    }
    if results.is_empty() {
        return Err(Error::unknown(
            "benchmark",
            name.unwrap_or_default(),
            BENCHMARKS.iter().map(|b| b.0).chain(["all"]),
        ));
    }
    let instructions = numerics::simd::chosen_level().map_err(Error::Refused)?.0;
    if invocation.json {
        let results: Vec<_> =
            results.iter().map(|(name, figures)| json!({ "name": name, "figures": figures })).collect();
        return invocation.print_json(
            &json!({ "ranks": ranks, "threads": threads, "instructions": instructions, "device": device.map(Device::description), "benchmarks": results }),
        );
    }
    let rows = results.iter().flat_map(|(name, figures)| {
        figures
            .iter()
            .map(|figure| vec![name.to_string(), figure.quantity.clone(), number(figure.value), figure.unit.into()])
    });
    let table = columns(&Table::new(&["benchmark", "quantity", "value", "unit"], rows));
    let beside = device.map(|device| format!(", with {}", device.description().name)).unwrap_or_default();
    invocation.print(&format!("{ranks} rank(s) of {threads} thread(s), {instructions}{beside}\n{table}"))
}
