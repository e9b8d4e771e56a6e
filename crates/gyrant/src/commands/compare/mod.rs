//! `gyrant compare`: one plasma through every gyrokinetic method that can run it.

mod differences;
mod page;

use super::scan::{self, Axis};
use crate::case_file::Case;
use crate::cli::CompareOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::stopping::stop_on_signals;
use crate::study::{self, Attempt, Study};
use clap::ValueEnum;
use run::summary::Summary;
use run::{Note, RESULTS_FILE, records::Records};
use serde::Serialize;
use serde_json::{Map, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    FieldAligned,
    Spline,
    SemiLagrangian,
    FluxTube,
}

impl Method {
    fn name(self) -> &'static str {
        ["field-aligned", "spline", "semi-lagrangian", "flux-tube"][self as usize]
    }

    fn keys(self) -> Vec<String> {
        match self {
            Self::FieldAligned | Self::Spline => {
                vec!["solver=global-pic".into(), format!("global_pic.mesh={}", self.name())]
            }
            _ => vec![format!("solver={}", self.name())],
        }
    }
}

/// One method at one size of the plasma.
struct Run {
    method: Method,
    /// Its place among the sizes, and its ρ*.
    size: usize,
    rho_star: Option<f64>,
    keys: Vec<String>,
    result: Result<Summary, Error>,
    warnings: Vec<String>,
}

/// ρ*, and its keys.
type Size = (Option<f64>, Vec<String>);

/// Toroidal mode numbers follow 1/ρ*, which keeps ky.
fn sizes(case: &Case, wanted: &[f64]) -> Result<Vec<Size>, Error> {
    let json = case.to_json();
    let (own, numbers) = (json["physics"]["rho_star"].as_f64(), json["modes"]["toroidal"].as_array());
    if wanted.is_empty() {
        return Ok(vec![(own, Vec::new())]);
    }
    let help = "give a list of different positive numbers, for a torus that has a `physics.rho_star`";
    let distinct =
        wanted.iter().enumerate().all(|(n, size)| *size > 0.0 && size.is_finite() && !wanted[..n].contains(size));
    let own = own.filter(|_| distinct && json["geometry"]["kind"] != "screw-pinch");
    let own = own.ok_or_else(|| Error::Refused(format!("--rho-star cannot be used\n  help: {help}")))?;
    let size = |&size: &f64| {
        let scaled = |n: f64| (n * own / size).round().max(n.min(1.0));
        let numbers = numbers.map(|list| Vec::from_iter(list.iter().filter_map(|n| n.as_f64()).map(scaled)));
        let keys = numbers.map(|numbers| format!("modes.toroidal={numbers:?}"));
        (Some(size), [format!("physics.rho_star={size:?}")].into_iter().chain(keys).collect())
    };
    Ok(wanted.iter().map(size).collect())
}

/// A global run rounds each ky to a whole n, and the flux tube must have the same.
fn same_modes(case: &Case, global: &[Run], size: usize) -> Option<String> {
    let summary = global.iter().filter(|run| run.size == size).find_map(|run| run.result.as_ref().ok())?;
    let numbers: Vec<i64> = summary.modes.iter().map(|mode| mode.toroidal.filter(|&n| n > 0)).collect::<Option<_>>()?;
    (case.to_json()["modes"]["toroidal"].is_null() && !numbers.is_empty())
        .then(|| format!("modes={{toroidal={numbers:?}}}"))
}

pub fn command(invocation: &Invocation, options: &CompareOptions) -> Result<(), Error> {
    let (stop, case) = (stop_on_signals()?, invocation.load(&options.study.case)?);
    let (mut methods, mut skipped) = (Vec::new(), Map::new());
    for &method in Method::value_variants() {
        match case.with(&method.keys()) {
            _ if !options.methods.is_empty() && !options.methods.contains(&method) => {}
            Ok(_) => methods.push(method),
            Err(error) => drop(skipped.insert(method.name().into(), error.to_string().lines().next().into())),
        }
    }
    let reasons =
        skipped.iter().map(|(name, cause)| format!("{name} is left out: {}", cause.as_str().unwrap_or_default()));
    let reasons: Vec<String> = reasons.collect();
    if methods.len() < 2 || matches!(case.setup, crate::solver::Setup::Discharge(_)) {
        let help = "give a gyrokinetic case with `physics.rho_star` and a whole equilibrium, such as `global-cyclone`";
        let reasons: String = reasons.iter().map(|reason| format!("\n  {reason}")).collect();
        return Err(Error::Refused(format!("fewer than two methods can run this case{reasons}\n  help: {help}")));
    }
    let sizes = sizes(&case, &options.rho_star)?;
    reasons.iter().for_each(|reason| invocation.note(Note::Information(reason.clone())));
    let study = Study::open(invocation, &options.study, (&case, "compare"), page::file_names(), stop)?;

    let mut runs: Vec<Run> = Vec::new();
    for local in [false, true] {
        let stage = methods.iter().filter(|&&method| (method == Method::FluxTube) == local);
        let planned =
            stage.flat_map(|&method| (0..sizes.len()).map(move |size| (method, size))).map(|(method, size)| {
                let keys =
                    [method.keys(), sizes[size].1.clone(), Vec::from_iter(same_modes(&case, &runs, size))].concat();
                (method, size, keys)
            });
        let planned: Vec<_> = planned.collect();
        // One at a time, since their costs differ too much to share the threads evenly.
        for (method, size, keys) in planned {
            invocation.note(Note::Information(format!("running {}", keys.join(", "))));
            let Attempt { result, warnings } = study.share(1, |_, worker| worker.run(&case, &keys)).remove(0);
            runs.push(Run { method, size, rho_star: sizes[size].0, keys, result, warnings });
        }
    }
    runs.sort_by_key(|run| run.size);
    let results: Vec<_> = runs.iter().map(|run| run.result.clone()).collect();
    study::all_refused(&results)?;
    let (status, result) = study::ending(results.iter().filter_map(|result| result.as_ref().err()), "runs");

    let differences = differences::between(&runs);
    let arrays = |run: &Run| Records::read(&study.path.join(study::run_folder(&run.keys)).join(RESULTS_FILE)).ok();
    let mut page = page::page(&case, &runs, &differences, &arrays).map_err(|error| Error::Failed(error.to_string()))?;
    page.introduction += &reasons.iter().map(|reason| format!(" The method {reason}.")).collect::<String>();
    let described = runs.iter().map(|run| {
        let own = json!({ "method": run.method, "rho_star": run.rho_star, "folder": study::run_folder(&run.keys) });
        Attempt { result: run.result.clone(), warnings: run.warnings.clone() }.described(own)
    });
    let summary = json!({
        "format": study::FORMAT,
        "study": "compare",
        "status": status,
        "title": case.title(),
        "runs": described.collect::<Vec<_>>(),
        "skipped": skipped,
        "differences": differences,
        "warnings": page.warnings,
    });
    let by_size = Axis::new("rho_star", options.rho_star.iter().map(|&size| size.into()).collect());
    let by_method = Axis::new("method", methods.iter().map(|method| method.name().into()).collect());
    // Without --rho-star, the first has no values.
    let axes: Vec<Axis> = [by_size, by_method].into_iter().flatten().collect();
    let warnings: Vec<_> = runs.iter().map(|run| run.warnings.clone()).collect();
    study.finish(&summary, Some(&scan::records(case.title(), &axes, &results, &warnings)), page)?;
    result
}
