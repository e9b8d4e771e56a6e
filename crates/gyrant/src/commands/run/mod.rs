//! `gyrant run`.

mod job;
mod kept;
mod stalls;

pub use crate::stopping::stop_on_signals;
pub use job::{Job, finished};

use crate::cli::RunOptions;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::loose_file::LooseFile;
use parallel::World;
use run::Note;
use run::summary::Summary;
use std::path::Path;

/// Refuses a timeline that the run, in its `folder`, would put a file in the place of.
fn check_timeline(path: &Path, folder: &Path) -> Result<(), Error> {
    let (whole, folder) =
        (std::path::absolute(path).unwrap_or_default(), std::path::absolute(folder).unwrap_or_default());
    let own = |name: &str| folder.join(name).starts_with(&whole);
    if kept::planned().iter().any(|name| own(name)) || own(".gyrant") || whole.starts_with(folder.join("checkpoint")) {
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
    let _attended = crate::stopping::Attended::begin();
    let written = world.communicator.take_trace().map_or(Ok(false), |write| LooseFile::timeline(path).write(write));
    if all.agree(written.map_err(|error| Error::Failed(error.to_string())), Error::Failed)? {
        invocation.note(Note::Information("the timeline is full, and holds only the first part of the run".into()));
    }
    Ok(summary)
}

pub fn command(invocation: &Invocation, options: &RunOptions) -> Result<(), Error> {
    let (stop, case, all) = (stop_on_signals()?, invocation.load(&options.case)?, invocation.all());
    let (path, existing) = (options.folder.path(&case.name), options.folder.existing());
    let (threads, deadline) = (invocation.threads.unwrap_or(invocation.world.threads), options.folder.deadline());
    let run = |world: &World| {
        Job { world, threads, device: invocation.device, folder: Some((&path, existing)), stop, deadline, quiet: false }
            .run(&case)
    };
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
        crate::table::all(&report::tables(&summary))
    })?;
    finished(summary).map(drop)
}
