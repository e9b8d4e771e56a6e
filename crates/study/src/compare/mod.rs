//! One plasma through every gyrokinetic method that can run it.

mod differences;
mod method;
mod page;
mod turbulence;

pub use method::Method;

use crate::attempt::{self, Attempt};
use crate::job::Job;
use crate::points::run_folder;
use crate::scan::{self, Axis};
use crate::sharing::{Conclusion, Study};
use catalogue::Case;
use indexmap::IndexMap;
use method::Run;
use plasma::GeometryKind;
use run::{Change, Error, Key, Note};
use serde::Serialize;
use serde_json::json;

const RHO_STAR: Key<f64> = Key::named("physics.rho_star");
const TOROIDAL: Key<Vec<f64>> = Key::named("modes.toroidal");
const MODES: Key<ToroidalModes> = Key::named("modes");

#[derive(Serialize)]
struct ToroidalModes {
    toroidal: Vec<i64>,
}

/// One size of the plasma.
struct Size {
    rho_star: Option<f64>,
    changes: Vec<Change>,
}

/// Toroidal mode numbers follow 1/ρ*, which keeps ky.
fn sizes(case: &Case, wanted: &[f64]) -> Result<Vec<Size>, Error> {
    let (own, numbers) = (case.keys.get(&RHO_STAR), case.keys.get(&TOROIDAL));
    if wanted.is_empty() {
        return Ok(vec![Size { rho_star: own, changes: Vec::new() }]);
    }
    let help = "give a list of different positive numbers, for a torus that has a `physics.rho_star`";
    let distinct =
        wanted.iter().enumerate().all(|(n, size)| *size > 0.0 && size.is_finite() && !wanted[..n].contains(size));
    let own = own.filter(|_| distinct && case.geometry_kind() != Some(GeometryKind::ScrewPinch));
    let own = own.ok_or_else(|| Error::Refused(format!("--rho-star cannot be used\n  help: {help}")))?;
    let size = |&size: &f64| {
        let scaled = |&n: &f64| (n * own / size).round().max(n.min(1.0));
        let numbers = numbers.as_ref().map(|numbers| TOROIDAL.to(numbers.iter().map(scaled).collect()));
        Size { rho_star: Some(size), changes: [RHO_STAR.to(size)].into_iter().chain(numbers).collect() }
    };
    Ok(wanted.iter().map(size).collect())
}

/// A global run rounds each ky to a whole n, and a local one must have the same.
fn same_modes(case: &Case, earlier: &[Run], size: usize) -> Option<Change> {
    let summary = earlier.iter().filter(|run| run.size == size).find_map(|run| run.attempt.summary())?;
    let toroidal: Vec<i64> =
        summary.modes.iter().map(|mode| mode.toroidal.filter(|&n| n > 0)).collect::<Option<_>>()?;
    (case.keys.get(&TOROIDAL).is_none() && !toroidal.is_empty()).then(|| MODES.to(ToroidalModes { toroidal }))
}

/// With those of the `wanted` methods that can run it, or of all if none is named, and at each `rho_star` or its own.
pub fn run(job: &Job, case: &Case, wanted: &[Method], rho_star: &[f64]) -> Result<Conclusion, Error> {
    let (mut methods, mut skipped) = (Vec::new(), IndexMap::new());
    for method in
        Method::all().into_iter().filter(|own| wanted.is_empty() || wanted.iter().any(|other| other.name == own.name))
    {
        match case.changed(&method.changes()) {
            Ok(_) => methods.push(method),
            Err(error) => {
                drop(skipped.insert(method.name, error.to_string().lines().next().unwrap_or_default().to_owned()))
            }
        }
    }
    let reasons = Vec::from_iter(skipped.iter().map(|(name, cause)| format!("{name} is left out: {cause}")));
    if methods.len() < 2 || case.geometry_kind().is_none() {
        let help = "give a gyrokinetic case with `physics.rho_star` and a whole equilibrium, such as `global-cyclone`";
        let reasons: String = reasons.iter().map(|reason| format!("\n  {reason}")).collect();
        return Err(Error::Refused(format!("fewer than two methods can run this case{reasons}\n  help: {help}")));
    }
    let sizes = sizes(case, rho_star)?;
    reasons.iter().for_each(|reason| job.note(Note::Information(reason.clone())));
    let (study, mut runs) = (Study::open(job, "compare", page::file_names())?, Vec::new());
    // One at a time, since their costs differ too much to share the threads evenly.
    for method in &methods {
        for (index, size) in sizes.iter().enumerate() {
            let modes = same_modes(case, &runs, index).filter(|_| method.local);
            let changes = [method.changes(), size.changes.clone(), Vec::from_iter(modes)].concat();
            let keys = Vec::from_iter(changes.iter().map(Change::to_string));
            job.note(Note::Information(format!("running {}", keys.join(", "))));
            let attempt = study.share(1, |_, worker| worker.run(case, &changes)).remove(0);
            runs.push(Run { method: method.name, size: index, rho_star: size.rho_star, keys, attempt });
        }
    }
    runs.sort_by_key(|run| run.size);
    let attempts = Vec::from_iter(runs.iter().map(|run| run.attempt.clone()));
    attempt::all_refused(attempts.iter().map(Attempt::error))?;

    let (differences, arrays) = (differences::between(&runs), |run: &Run| study.records(&run_folder(&run.keys)));
    let mut page = page::page(case, &runs, &differences, &arrays).map_err(Error::failed)?;
    page.introduction += &reasons.iter().map(|reason| format!(" The method {reason}.")).collect::<String>();
    let described = runs.iter().map(|run| {
        run.attempt
            .described(json!({ "method": run.method, "rho_star": run.rho_star, "folder": run_folder(&run.keys) }))
    });
    let findings = json!({ "runs": Vec::from_iter(described), "skipped": skipped, "differences": differences });
    let by_size = Axis::new("rho_star", rho_star.iter().map(|&size| size.into()).collect());
    let by_method = Axis::new("method", methods.iter().map(|method| method.name.into()).collect());
    // With the case's own ρ*, the first has no values.
    let axes: Vec<Axis> = [by_size, by_method].into_iter().flatten().collect();
    let ending = attempt::ending(attempts.iter().filter_map(Attempt::error), "runs");
    Ok(study.finish(findings, Some(&scan::records(case.title(), &axes, &attempts)), page, ending))
}
