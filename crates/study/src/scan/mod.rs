//! A case at every combination of the values of some keys.

mod axis;
mod dataset;
mod page;
mod reuse;

pub use axis::{Axis, count, keys};
pub use dataset::records;
pub use reuse::Resolve;

use crate::attempt::{self, Attempt};
use crate::job::Job;
use crate::points::Points;
use crate::sharing::{Conclusion, Study};
use run::Error;
use serde_json::{Map, Value, json};

/// Shares the points out among the job's ranks and threads, and stores the whole in its folder.
pub fn run(job: &Job, title: &str, axes: &[Axis], resolve: Resolve) -> Result<Conclusion, Error> {
    let (count, study) = (count(axes)?, Study::open(job, "scan", page::file_names())?);
    let folders = job.world.communicator.broadcast(|| reuse::folders(&study.points, axes, resolve))?;
    let attempts = study.share(count, |index, worker| {
        let keys = keys(axes, index);
        let attempt = study.points.run(&worker.job, &folders[index], &keys, || resolve(&keys));
        if !matches!(attempt.result, Err(Error::Interrupted(_))) {
            let status = if attempt.result.is_ok() { "finished" } else { "failed" };
            worker.inform(format!("point {} of {count} {status}: {}", index + 1, keys.join(", ")));
        }
        attempt
    });
    attempt::all_refused(attempts.iter().map(Attempt::error))?;
    let described = attempts.iter().enumerate().map(|(index, attempt)| {
        let values: Map<String, Value> =
            axis::point(axes, index).into_iter().map(|(key, value)| (key.into(), json!(value))).collect();
        attempt.described(json!({ "values": values, "folder": folders[index] }))
    });
    let findings =
        json!({ "keys": Vec::from_iter(axes.iter().map(|axis| &axis.key)), "points": Vec::from_iter(described) });
    let page = page::page(title, axes, &attempts).map_err(Error::failed)?;
    let ending = attempt::ending(attempts.iter().filter_map(Attempt::error), &format!("{count} points"));
    Ok(study.finish(findings, Some(&records(title, axes, &attempts)), page, ending))
}

/// Gives each point the whole job, on one rank. If that has a folder, the points are kept there, and nothing else is.
pub fn run_in_turn(job: &Job, axes: &[Axis], resolve: Resolve) -> Result<Vec<Attempt>, Error> {
    let count = count(axes)?;
    let opened = job.folder.map(|(path, existing)| Points::open(path, "scan", existing, &[])).transpose()?;
    let kept = opened.as_ref().map(|(_, points)| reuse::folders(points, axes, resolve).map(|names| (points, names)));
    let (kept, mut attempts) = (kept.transpose()?, Vec::new());
    for (index, keys) in (0..count).map(|index| (index, keys(axes, index))) {
        attempts.push(match &kept {
            Some((points, names)) => points.run(job, &names[index], &keys, || resolve(&keys)),
            None => match resolve(&keys) {
                Ok(case) => Attempt::of(job.run(&case).map(|outcome| outcome.summary), Some(&case)),
                Err(error) => Attempt::of(Err(error), None),
            },
        });
        if job.asked_to_stop() {
            return Err(Error::Interrupted("the scan was interrupted".into()));
        }
    }
    attempt::all_refused(attempts.iter().map(Attempt::error))?;
    Ok(attempts)
}
