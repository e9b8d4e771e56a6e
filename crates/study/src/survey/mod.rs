//! A quick look at a whole plasma: the fastest mode at each radius and ky, and how far each surface is from its thresholds.

mod finding;
mod page;
mod places;
mod threshold;

use crate::attempt::{self, Attempt};
use crate::job::Job;
use crate::points::run_folder;
use crate::sharing::{Conclusion, Study};
use catalogue::Case;
use finding::{Ballooning, Finding};
use places::Place;
use plasma::ballooning;
use run::{Error, Note};
use serde_json::json;

fn ballooning(case: &Case) -> Option<Ballooning> {
    let line = case.flux_tube("survey").ok()?.line();
    line.with_beta_gradient(0.0)?;
    let limit = ballooning::limit(line).map(|drop| -drop);
    Some(Ballooning { beta_gradient: line.beta_gradient(), limit, unstable: ballooning::is_unstable(line) })
}

/// At these values of ρ_tor and these ky. Either list may be empty, for the usual ones.
pub fn run(job: &Job, case: &Case, radii: &[f64], wavenumbers: &[f64]) -> Result<Conclusion, Error> {
    let (places, wavenumbers) = places::choose(case, radii, wavenumbers)?;
    let study = Study::open(job, "survey", page::file_names())?;
    job.note(Note::Information(format!("surveying {} place(s) at {} ky", places.len(), wavenumbers.len())));
    let found = study.share(places.len(), |index, worker| {
        let Place { keys, name, .. } = &places[index];
        let run = |keys: &[String]| study.points.run(&worker.job, &run_folder(keys), keys, || case.with(keys));
        let (attempt, own) = (run(keys), case.with(keys).ok());
        let threshold = own.as_ref().zip(attempt.summary()).filter(|_| places[index].field_line.unwrap_or(0.0) == 0.0);
        let threshold =
            threshold.and_then(|(own, summary)| threshold::find(own, summary, |more| run(&[keys, more].concat())));
        attempt.result.iter().for_each(|_| worker.inform(format!("done with {name}")));
        (attempt, own.as_ref().and_then(ballooning), threshold)
    });
    attempt::all_refused(found.iter().map(|own| own.0.error()))?;
    let findings = places.into_iter().zip(found).map(|(place, (attempt, ballooning, threshold))| Finding {
        place,
        attempt,
        ballooning,
        threshold,
    });
    let findings = Vec::from_iter(findings);
    let described = findings.iter().map(|own| {
        own.attempt.described(json!({
            "rho_toroidal": own.place.rho_toroidal,
            "field_line": own.place.field_line,
            "folder": run_folder(&own.place.keys),
            "critical_gradient": own.threshold,
            "ideal_ballooning": own.ballooning,
        }))
    });
    let fields = json!({ "ky": wavenumbers, "points": Vec::from_iter(described) });
    let (page, records) = page::page(case, &findings, &wavenumbers).map_err(Error::failed)?;
    let stopped = job.world.communicator.any([job.asked_to_stop()]) == [true];
    let errors =
        Vec::from_iter(stopped.then(Attempt::stopped).into_iter().chain(findings.into_iter().map(|own| own.attempt)));
    Ok(study.finish(fields, Some(&records), page, attempt::ending(errors.iter().filter_map(Attempt::error), "places")))
}
