//! An answer with its discretisation error, and the cheapest grid that gives it. The solver says what to refine.

mod modes;
mod turbulence;

use crate::attempt;
use crate::job::Job;
use crate::sharing::{Conclusion, Study};
use catalogue::Case;
use report::Page;
use run::refinement::Refinement;
use run::{Error, TimeTable};

fn refinement(case: &Case) -> Result<Refinement, Error> {
    case.problem().refinement(&case.keys).ok_or_else(|| case.unsupported("converge"))
}

/// `tolerance` is the relative error that is adequate.
pub fn run(job: &Job, case: Case, tolerance: Option<f64>) -> Result<Conclusion, Error> {
    let tolerance = tolerance.unwrap_or(if matches!(refinement(&case)?, Refinement::Fluxes(_)) { 0.1 } else { 0.01 });
    if !(1e-4..=0.5).contains(&tolerance) {
        return Err(Error::Refused(format!("--tolerance is {tolerance}\n  help: give a fraction from 0.0001 to 0.5")));
    }
    if case.keys.get(&TimeTable::STEPS).is_some() {
        return Err(Error::Refused(
            "a run of a fixed number of steps has no answer to converge\n  help: remove `time.steps`".into(),
        ));
    }
    // A warning is best heard before the time is spent. Every run's are listed at the end.
    case.notes().for_each(|note| job.note(note));
    let study = Study::open(job, "converge", Vec::new())?;
    let case = job.world.communicator.agree(study.points.with_its_defaults(case), Error::Refused)?;
    let mut page =
        Page { title: case.title().into(), warnings: case.warnings(), case: Some(case.to_toml()), ..Page::default() };
    let (findings, errors) = match refinement(&case)? {
        Refinement::Modes(refinement) => modes::refine(&study, &case, &*refinement, tolerance, &mut page)?,
        Refinement::Fluxes(trials) => turbulence::refine(&study, &case, trials, tolerance, &mut page)?,
    };
    let failures = errors.iter().filter(|error| !matches!(error, Error::Interrupted(_)));
    page.warnings.extend(failures.map(|error| format!("a run failed: {error}")));
    Ok(study.finish(findings, None, page, attempt::ending(errors.iter(), "refinements")))
}
