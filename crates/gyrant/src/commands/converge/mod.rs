//! `gyrant converge`: an answer with its discretisation error, and the cheapest grid that gives it.

mod modes;
mod turbulence;

use crate::cli::StudyOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::stopping::stop_on_signals;
use crate::study::{self, Study};
use report::Page;
use serde_json::json;

pub fn command(invocation: &Invocation, options: &StudyOptions, tolerance: Option<f64>) -> Result<(), Error> {
    let (stop, case) = (stop_on_signals()?, invocation.load(&options.case)?);
    let tolerance = tolerance.unwrap_or(if case.flux_tube("converge")?.nonlinear() { 0.1 } else { 0.01 });
    if !(1e-4..=0.5).contains(&tolerance) {
        return Err(Error::Refused(format!("--tolerance is {tolerance}\n  help: give a fraction from 0.0001 to 0.5")));
    }
    if !case.to_json()["time"]["steps"].is_null() {
        return Err(Error::Refused(
            "a run of a fixed number of steps has no answer to converge\n  help: remove `time.steps`".into(),
        ));
    }
    // A warning is best heard before the time is spent. Every run's are listed at the end.
    case.notes().for_each(|note| invocation.note(note));
    let study = Study::open(invocation, options, (&case, "converge"), Vec::new(), stop)?;
    let case = invocation.all().agree(study.points.with_its_defaults(case), Error::Refused)?;
    let mut summary = json!({ "format": study::FORMAT, "study": "converge", "status": "", "title": case.title(), "tolerance": tolerance });
    let mut page =
        Page { title: case.title().into(), warnings: case.warnings(), case: Some(case.to_toml()), ..Page::default() };
    let refine = if case.setup.nonlinear() { turbulence::refine } else { modes::refine };
    let errors = refine(&study, &case, tolerance, &mut summary, &mut page)?;
    let (status, result) = study::ending(errors.iter(), "refinements");
    let failures = errors.iter().filter(|error| !matches!(error, Error::Interrupted(_)));
    page.warnings.extend(failures.map(|error| format!("a run failed: {error}")));
    (summary["status"], summary["warnings"]) = (status.into(), page.warnings.clone().into());
    study.finish(&summary, None, page)?;
    result
}
