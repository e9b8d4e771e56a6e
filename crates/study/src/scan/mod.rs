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
use crate::sharing::{Conclusion, Study, Worker};
use run::Error;
use serde_json::{Map, Value, json};
use std::path::Path;

/// The point that is run first, for the others to start from its end. There is none if the ranks would have to wait for it,
/// or if the points are meant to be independent.
fn first_point(job: &Job, axes: &[Axis], count: usize, resolve: Resolve) -> Option<usize> {
    let (ranks, middle) = (
        job.world.communicator.ranks(),
        axes.iter().fold(0, |index, axis| index * axis.values.len() + axis.values.len() / 2),
    );
    let case = resolve(&keys(axes, middle)).ok()?;
    let gains = count >= 2 * ranks && case.problem().scans_from_warm_start() && case.start_folder().is_none();
    let fits = case.plan(ranks, job.world.node_ranks, job.threads, job.device.is_some()).is_ok();
    (gains && fits && axes.iter().all(|axis| axis.key != "seed")).then_some(middle)
}

/// Shares the points out among the job's ranks and threads, and stores the whole in its folder.
pub fn run(job: &Job, title: &str, axes: &[Axis], resolve: Resolve) -> Result<Conclusion, Error> {
    let (count, study) = (count(axes)?, Study::open(job, "scan", page::file_names())?);
    let folders = job.world.communicator.broadcast(|| reuse::folders(&study.points, axes, resolve))?;
    let point = |index: usize, worker: &Worker, neighbour: Option<&Path>| {
        let keys = keys(axes, index);
        let attempt =
            study.points.run(&Job { neighbour, ..worker.job.clone() }, &folders[index], &keys, || resolve(&keys));
        if !matches!(attempt.result, Err(Error::Interrupted(_))) {
            let status = if attempt.result.is_ok() { "finished" } else { "failed" };
            worker.inform(format!("point {} of {count} {status}: {}", index + 1, keys.join(", ")));
        }
        attempt
    };
    let first = job.world.communicator.broadcast(|| first_point(job, axes, count, resolve));
    let leading = first.map(|index| (index, study.share(1, |_, worker| point(index, worker, None)).remove(0)));
    let (folder, others) = (
        first.map(|index| study.points.folder(&folders[index])),
        Vec::from_iter((0..count).filter(|&n| Some(n) != first)),
    );
    let mut attempts = study.share(others.len(), |n, worker| point(others[n], worker, folder.as_deref()));
    leading.into_iter().for_each(|(index, attempt)| attempts.insert(index, attempt));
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
    let first = kept.as_ref().and_then(|_| first_point(job, axes, count, resolve));
    let folder = first.zip(kept.as_ref()).map(|(index, (points, names))| points.folder(&names[index]));
    for (index, keys) in
        first.into_iter().chain((0..count).filter(|&n| Some(n) != first)).map(|index| (index, keys(axes, index)))
    {
        let job = &Job { neighbour: folder.as_deref().filter(|_| Some(index) != first), ..job.clone() };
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
    first.into_iter().for_each(|index| attempts[..=index].rotate_left(1));
    attempt::all_refused(attempts.iter().map(Attempt::error))?;
    Ok(attempts)
}
