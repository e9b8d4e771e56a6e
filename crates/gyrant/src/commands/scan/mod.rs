//! `gyrant scan`.

mod axis;
mod dataset;
mod discharge;
mod page;

pub use axis::Axis;
pub use dataset::records;

use crate::cli::StudyOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::study::{self, Study};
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
    point(axes, index).iter().map(|(key, value)| format!("{key}={value}")).collect()
}

pub fn command(invocation: &Invocation, options: &StudyOptions, axes: &[Axis]) -> Result<(), Error> {
    let (count, keys) = (count(axes)?, |index: usize| keys(axes, index));
    // The case may be whole only with the varied keys, and only at some of their values.
    let load = |index: usize| invocation.load_with(&options.case, &keys(index));
    let case = (0..count).step_by(count.div_ceil(50)).find_map(|index| load(index).ok()).map_or_else(|| load(0), Ok)?;
    case.notes().for_each(|note| invocation.note(note));

    let study = Study::open(invocation, options, &format!("{}-scan", case.name), page::file_names())?;
    let points: Vec<Point> = study.share(count, |index, worker| {
        let result = worker.run(&case, &keys(index));
        if !matches!(result, Err(Error::Interrupted(_))) {
            let status = if result.is_ok() { "finished" } else { "failed" };
            worker.inform(format!("point {} of {count} {status}: {}", index + 1, keys(index).join(", ")));
        }
        result
    });
    study::all_refused(&points)?;
    let (status, result) =
        study::ending(points.iter().filter_map(|point| point.as_ref().err()), &format!("{count} points"));
    let described = points.iter().enumerate().map(|(index, outcome)| {
        let values: Map<String, Value> =
            point(axes, index).into_iter().map(|(key, value)| (key.into(), json!(value))).collect();
        study::described(json!({ "values": values, "folder": study::run_folder(&keys(index)) }), outcome)
    });
    let summary = json!({
        "format": study::FORMAT,
        "study": "scan",
        "status": status,
        "title": case.title(),
        "keys": axes.iter().map(|axis| &axis.key).collect::<Vec<_>>(),
        "points": described.collect::<Vec<_>>(),
    });
    let page = page::page(case.title(), axes, &points).map_err(|error| Error::Failed(error.to_string()))?;
    study.finish(&summary, Some(&dataset::records(case.title(), axes, &points)), page)?;
    result
}
