//! `gyrant run` and `gyrant report`.

use crate::invocation::Invocation;
use crate::loose_file::LooseFile;
use crate::options::RunOptions;
use parallel::World;
use run::Error;
use run::Note;
use run::summary::Summary;
use std::path::Path;
use study::{Job, Stored, finished};

/// Refuses a timeline that the run, in its `folder`, would put a file in the place of.
fn check_timeline(path: &Path, folder: &Path) -> Result<(), Error> {
    let (whole, folder) =
        (std::path::absolute(path).unwrap_or_default(), std::path::absolute(folder).unwrap_or_default());
    let own = |name: &str| folder.join(name).starts_with(&whole);
    if study::planned_files().iter().any(|name| own(name))
        || own(".gyrant")
        || whole.starts_with(folder.join("checkpoint"))
    {
        let help = "give the timeline a name of its own";
        return Err(Error::Refused(format!("the run itself writes {}\n  help: {help}", path.display())));
    }
    LooseFile::timeline(path).check()
}

/// Runs `work` on ranks that record their timeline, and writes it to `path`.
fn traced(
    invocation: &Invocation,
    path: &Path,
    work: impl FnOnce(&World) -> Result<Summary, Error>,
) -> Result<Summary, Error> {
    let all = invocation.all();
    let world = World { communicator: all.traced(), ..invocation.world.clone() };
    let summary = work(&world)?;
    let _attended = study::stopping::Attended::begin();
    let written = world.communicator.take_trace().map_or(Ok(false), |write| LooseFile::timeline(path).write(write));
    if all.agree(written.map_err(Error::failed), Error::Failed)? {
        invocation.note(Note::Information("the timeline is full, and holds only the first part of the run".into()));
    }
    Ok(summary)
}

pub fn command(invocation: &Invocation, options: &RunOptions) -> Result<(), Error> {
    let (job, case) = (invocation.stoppable_job(options.folder.deadline())?, invocation.load(&options.case)?);
    let (all, path) = (invocation.all(), options.folder.path(&case.name));
    let folder = Some((&*path, options.folder.existing()));
    let run = |world: &World| Ok(Job { world, folder, ..job }.run(&case)?.summary);
    let summary = match &options.trace {
        Some(trace) => {
            all.agree(if all.is_root() { check_timeline(trace, &path) } else { Ok(()) }, Error::Refused)?;
            traced(invocation, trace, run)?
        }
        None => run(invocation.world)?,
    };
    invocation.print(&if invocation.json {
        summary.to_json()
    } else {
        report::tables::as_text(&catalogue::layout(&summary).tables(&summary))
    })?;
    finished(summary).map(drop)
}

pub fn report(invocation: &Invocation, path: &Path) -> Result<(), Error> {
    Stored::read(path)?.redraw(path)?;
    let page = path.join(report::PAGE);
    if invocation.json {
        invocation.print_json(&serde_json::json!({ "report": page.to_string_lossy() }))
    } else {
        invocation.print(&format!("{}\n", page.display()))
    }
}
