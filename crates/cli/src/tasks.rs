//! Processes that were started together: whether they work as ranks or apart, and who may write a folder.

use parallel::{LaunchError, SlurmTask, World};
use run::Error;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// The start of the name of the file in which a step's task claims a folder.
const CLAIM: &str = ".gyrant-step-";

/// What a command needs of the processes beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Work<'a> {
    /// One process does it all.
    Single,
    /// Ranks can share it. It writes this folder, if any.
    Shared(Option<&'a Path>),
    /// The same, in the folder that is named after the case.
    SharedInDefaultFolder,
}

/// What joins the ranks of a job. It is given from above, so that a build with MPI need not compile this crate again.
pub type Join = fn() -> Result<World, LaunchError>;

/// The ranks of the job or, if there is no harm in each process working by itself, this one.
pub fn join(work: Work, join_ranks: Join) -> Result<World, LaunchError> {
    let task = SlurmTask::find();
    if task.is_some() && work == Work::Single {
        // Starting MPI would wait for tasks that may never run this command.
        return Ok(World::single());
    }
    let error = match join_ranks() {
        Ok(world) => return Ok(world),
        Err(error) => error,
    };
    match (work, task) {
        (Work::Single, _) | (Work::Shared(None), Some(_)) => Ok(World::single()),
        (Work::Shared(Some(folder)), Some(task)) => match claim(folder, &task) {
            Ok(()) => Ok(World::single()),
            Err(cause) => Err(LaunchError { message: format!("{cause}, and {}{APART}", error.message), first: true }),
        },
        (_, Some(_)) => Err(LaunchError { message: error.message + APART, ..error }),
        (_, None) => Err(error),
    }
}

const APART: &str = "; for separate runs, give each task its own --out";

/// In a Slurm step, ranks that were given different folders have different runs to make.
pub fn by_folder(world: &World, work: Work) -> World {
    let (all, own) = (&world.communicator, if let Work::Shared(Some(folder)) = work { folder } else { Path::new("") });
    if all.ranks() == 1 || all.any([SlurmTask::find().is_none()]) == [true] {
        return world.clone();
    }
    let own = std::path::absolute(own).unwrap_or_default().to_string_lossy().into_owned();
    let folders = all.all_gather(own.clone());
    if folders.iter().all(|folder| *folder == own) {
        return world.clone();
    }
    World { communicator: all.split(folders.iter().position(|folder| *folder == own).unwrap_or(0)), ..world.clone() }
}

/// The folder's lock is not enough: some file systems have none, and one task may end before another starts.
fn claim(folder: &Path, own: &SlurmTask) -> Result<(), Error> {
    let (name, task) = (format!("{CLAIM}{}", own.step), own.task.to_string());
    let claimed = || -> io::Result<bool> {
        fs::create_dir_all(folder)?;
        match File::create_new(folder.join(&name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Ok(fs::read_to_string(folder.join(&name))? == task);
            }
            file => file?.write_all(task.as_bytes())?,
        }
        for entry in fs::read_dir(folder)?.flatten() {
            if entry.file_name().to_str().is_some_and(|other| other.starts_with(CLAIM) && other != name) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(true)
    };
    match claimed() {
        Ok(false) => Err(Error::Refused(format!("another task of this step writes {}", folder.display()))),
        // The command itself says why the folder cannot be written.
        _ => Ok(()),
    }
}
