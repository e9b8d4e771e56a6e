//! `gyrant scan`.

mod axis;
mod dataset;
mod discharge;
mod page;
mod reuse;

pub use axis::Axis;
pub use dataset::records;
pub use reuse::folders;

use crate::case_file::Source;
use crate::cli::StudyOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::stopping::stop_on_signals;
use crate::study::{self, Attempt, Study};
use axis::{MAX_POINTS, point};
use run::summary::Summary;
use serde_json::{Map, Value, json};

type Point = Result<Summary, Error>;

/// The number of points.
pub fn count(axes: &[Axis]) -> Result<usize, Error> {
    let count = axes.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.values.len()));
    if count > MAX_POINTS {
        return Err(Error::Refused(format!(
            "the scan has more points than the limit of {MAX_POINTS}\n  help: split it"
        )));
    }
    if let Some((_, axis)) =
        axes.iter().enumerate().find(|(index, axis)| axes[..*index].iter().any(|other| other.key == axis.key))
    {
        return Err(Error::Refused(format!(
            "`{}` is varied twice\n  help: list all its values in one --vary",
            axis.key
        )));
    }
    Ok(count)
}

/// One point's overrides.
pub fn keys(axes: &[Axis], index: usize) -> Vec<String> {
    axes.iter().zip(point(axes, index)).flat_map(|(axis, (_, value))| axis.assignments(value)).collect()
}

pub fn command(invocation: &Invocation, options: &StudyOptions, axes: &[Axis]) -> Result<(), Error> {
    let (stop, count, keys) = (stop_on_signals()?, count(axes)?, |index: usize| keys(axes, index));
    // The case may be whole only with the varied keys, and only at some of their values.
    let load = |index: usize| invocation.load_with(&options.case, &keys(index));
    let case = (0..count).step_by(count.div_ceil(50)).find_map(|index| load(index).ok()).map_or_else(|| load(0), Ok)?;
    // A warning is best heard before the time is spent. Every run's are listed at the end.
    case.notes().for_each(|note| invocation.note(note));
    let all = invocation.all();
    let source = all.agree(Source::find(&options.case.case), Error::Refused)?;
    let resolve = |keys: &[String]| source.resolve(&[&options.case.set, keys].concat());

    let study = Study::open(invocation, options, (&case, "scan"), page::file_names(), stop)?;
    let folders = all.broadcast(|| folders(&study.points, axes, &resolve))?;
    let attempts = study.share(count, |index, worker| {
        let keys = keys(index);
        let attempt = worker.run_in(&folders[index], &keys, || resolve(&keys));
        if !matches!(attempt.result, Err(Error::Interrupted(_))) {
            let status = if attempt.result.is_ok() { "finished" } else { "failed" };
            worker.inform(format!("point {} of {count} {status}: {}", index + 1, keys.join(", ")));
        }
        attempt
    });
    let described = attempts.iter().enumerate().map(|(index, attempt)| {
        let values: Map<String, Value> =
            point(axes, index).into_iter().map(|(key, value)| (key.into(), json!(value))).collect();
        attempt.described(json!({ "values": values, "folder": folders[index] }))
    });
    let (described, (points, warnings)) = (described.collect::<Vec<_>>(), Attempt::unzip(attempts));
    study::all_refused(&points)?;
    let (status, result) =
        study::ending(points.iter().filter_map(|point| point.as_ref().err()), &format!("{count} points"));
    let page = page::page(case.title(), axes, &points, &warnings).map_err(|error| Error::Failed(error.to_string()))?;
    let summary = json!({
        "format": study::FORMAT,
        "study": "scan",
        "status": status,
        "title": case.title(),
        "keys": axes.iter().map(|axis| &axis.key).collect::<Vec<_>>(),
        "points": described,
        "warnings": page.warnings,
    });
    study.finish(&summary, Some(&dataset::records(case.title(), axes, &points, &warnings)), page)?;
    result
}
