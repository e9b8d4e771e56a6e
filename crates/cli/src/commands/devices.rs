//! `gyrant devices`.

use crate::device_cases;
use crate::invocation::Invocation;
use device::{Compiler, Runtime};
use report::Table;
use report::tables::{columns, size};
use run::Error;
use serde_json::json;

fn list(invocation: &Invocation) -> Result<(), Error> {
    let (mut devices, mut missing) = (Vec::new(), indexmap::IndexMap::new());
    for runtime in Runtime::ALL {
        match runtime.devices() {
            Ok(found) => devices.extend(found),
            Err(cause) => drop(missing.insert(runtime.name(), cause.to_string())),
        }
    }
    if invocation.json {
        return invocation.print_json(&json!({ "devices": devices, "unavailable": missing }));
    }
    let rows = devices.iter().map(|own| {
        let (kind, f64) =
            (if own.is_cpu { "CPU" } else { "GPU" }, if own.f64 { "yes" } else { "no, so it is refused" });
        vec![own.runtime.name().into(), own.name.clone(), kind.into(), size(own.memory_bytes as f64), f64.into()]
    });
    let table = report::tables::as_text(&[Table::new(&["--device", "name", "kind", "memory", "f64"], rows)]);
    invocation.print(&missing.iter().fold(table, |text, (runtime, cause)| format!("{text}{runtime}: {cause}\n")))
}

fn compile(invocation: &Invocation, architecture: u32) -> Result<(), Error> {
    let mut all = Vec::new();
    for (name, case) in [device_cases::all("f32")?, device_cases::all("f64")?].into_iter().flatten() {
        let (compiler, plan) = (Compiler::new(architecture), case.plan(1, 1, 1, true)?);
        case.problem().prepare(&plan, &compiler.device()).map_err(|error| Error::Refused(error.to_string()))?;
        all.extend(compiler.take_usage().into_iter().map(|usage| (name.clone(), usage)));
    }
    let compiler = Compiler::new(architecture);
    device::probes::compile(&compiler.device()).map_err(|error| Error::Refused(error.to_string()))?;
    all.extend(compiler.take_usage().into_iter().map(|usage| ("probes".into(), usage)));
    if invocation.json {
        let kernels: Vec<_> = all.iter().map(|(case, usage)| json!({ "case": case, "usage": usage })).collect();
        return invocation.print_json(&json!({ "architecture": architecture, "kernels": kernels }));
    }
    let rows = all.into_iter().map(|(case, usage)| {
        let figures = [usage.registers, usage.spilled_bytes, usage.stack_bytes, usage.shared_bytes];
        [case, usage.kernel].into_iter().chain(figures.map(|figure| figure.to_string())).collect()
    });
    invocation.print(&columns(&Table::new(
        &["case", "kernel", "registers", "spilled bytes", "stack bytes", "shared bytes"],
        rows,
    )))
}

pub fn command(invocation: &Invocation, architecture: Option<u32>) -> Result<(), Error> {
    architecture.map_or_else(|| list(invocation), |architecture| compile(invocation, architecture))
}
