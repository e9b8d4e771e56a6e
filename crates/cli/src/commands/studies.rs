//! `gyrant scan`, `gyrant converge`, `gyrant compare`, `gyrant survey` and `gyrant predict`.

use crate::invocation::Invocation;
use crate::options::{CompareOptions, StudyOptions, SurveyOptions};
use catalogue::Source;
use run::{Error, Note};
use study::scan::Axis;
use study::stopping::Attended;
use study::{Conclusion, Job};

/// Runs a study in the folder that the options give, or in the one `named`, and prints its conclusion.
fn conduct(
    invocation: &Invocation,
    (job, options): (Job, &StudyOptions),
    named: String,
    study: impl FnOnce(&Job) -> Result<Conclusion, Error>,
) -> Result<(), Error> {
    let path = options.folder.path(&named);
    let Conclusion { summary, text, page, ending, .. } =
        study(&Job { folder: Some((&path, options.folder.existing())), ..job })?;
    let _attended = Attended::begin();
    if invocation.json {
        invocation.print_json(&summary)?
    } else {
        invocation.print(&text)?
    }
    invocation.note(Note::Information(format!("report: {}", page?.display())));
    ending
}

pub fn scan(invocation: &Invocation, options: &StudyOptions, axes: &[Axis]) -> Result<(), Error> {
    let (job, count) = (invocation.stoppable_job(options.folder.deadline())?, study::scan::count(axes)?);
    // The case may be whole only with the varied keys, and only at some of their values.
    let load = |index: usize| invocation.load_with(&options.case, &study::scan::keys(axes, index));
    let case = (0..count).step_by(count.div_ceil(50)).find_map(|index| load(index).ok()).map_or_else(|| load(0), Ok)?;
    // A warning is best heard before the time is spent. Every run's are listed at the end.
    case.notes().for_each(|note| invocation.note(note));
    let source = invocation.all().agree(Source::find(&options.case.case), Error::Refused)?;
    let resolve = |keys: &[String]| source.resolve(&[&options.case.set, keys].concat());
    let named = format!("{}-scan", case.name);
    conduct(invocation, (job, options), named, |job| study::scan::run(job, case.title(), axes, &resolve))
}

pub fn converge(invocation: &Invocation, options: &StudyOptions, tolerance: Option<f64>) -> Result<(), Error> {
    let (job, case) = (invocation.stoppable_job(options.folder.deadline())?, invocation.load(&options.case)?);
    let named = format!("{}-converge", case.name);
    conduct(invocation, (job, options), named, |job| study::converge::run(job, case, tolerance))
}

pub fn compare(
    invocation: &Invocation,
    CompareOptions { study: options, methods, rho_star }: &CompareOptions,
) -> Result<(), Error> {
    let (job, case) = (invocation.stoppable_job(options.folder.deadline())?, invocation.load(&options.case)?);
    let named = format!("{}-compare", case.name);
    conduct(invocation, (job, options), named, |job| study::compare::run(job, &case, methods, rho_star))
}

pub fn survey(
    invocation: &Invocation,
    SurveyOptions { study: options, radii, ky }: &SurveyOptions,
) -> Result<(), Error> {
    // The survey chooses the surfaces, so the case need not name one.
    let middle = |error| invocation.load_with(&options.case, &["geometry.rho_toroidal=0.5".into()]).map_err(|_| error);
    let (job, case) = (
        invocation.stoppable_job(options.folder.deadline())?,
        invocation.load_with(&options.case, &[]).or_else(middle)?,
    );
    let named = format!("{}-survey", case.name);
    conduct(invocation, (job, options), named, |job| study::survey::run(job, &case, radii, ky))
}

pub fn predict(invocation: &Invocation, options: &StudyOptions) -> Result<(), Error> {
    let job = invocation.stoppable_job(options.folder.deadline())?;
    let source = invocation.all().agree(Source::find(&options.case.case), Error::Refused)?;
    let named = format!("{}-predict", source.name);
    conduct(invocation, (job, options), named, |job| study::predict::run(job, source, &options.case.set))
}
