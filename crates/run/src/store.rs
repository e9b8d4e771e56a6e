//! Where a run is kept. Only the root holds the folder; all ranks call every method together, and all
//! learn of an error.

use crate::checkpoint::{self, Checkpoint, Snapshot};
use crate::folder::{Existing, Folder, FolderError, check_unlinked, partial};
use crate::names::{RESULTS_FILE, SUMMARY_FILE, checkpoints, next_checkpoint};
use crate::summary::Summary;
use crate::{Console, Note, Outcome, Simulation};
use parallel::Communicator;
use serde_json::{Value, json};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Its clones share the folder, so that a run can be ended while another thread is still in a step.
#[derive(Clone)]
pub struct Store {
    all: Communicator,
    path: PathBuf,
    shared: Arc<Mutex<Shared>>,
    /// The resolved case.
    case: Value,
    pub(crate) interval: Duration,
    /// The step loop's wall time before this process, if a checkpoint was restored.
    pub(crate) earlier_seconds: Option<f64>,
}

struct Shared {
    folder: Option<Folder>,
    /// The checksums of the solver's state when this job began, and in the newest checkpoint.
    states: Option<[u32; 2]>,
}

/// The case in a folder's newest sound checkpoint, as this rank alone reads it.
pub fn stored_case(folder: &Path) -> Option<Value> {
    let open = |name: String| Checkpoint::open(&Communicator::single(), &folder.join(name)).ok();
    checkpoints(folder).into_iter().find_map(open).map(|checkpoint| checkpoint.case().clone())
}

/// A folder's newest sound checkpoint, with a remark on each newer one that is damaged. The result loses nothing by that.
pub fn newest_checkpoint(
    all: &Communicator,
    folder: &Path,
    console: &Console,
) -> Result<Option<Checkpoint>, FolderError> {
    let mut damaged: Vec<(PathBuf, io::Error)> = Vec::new();
    for name in all.broadcast(|| checkpoints(folder)) {
        let path = folder.join(name);
        match Checkpoint::open(all, &path) {
            Ok(checkpoint) => {
                for (path, error) in damaged {
                    let remark = format!("{} is damaged ({error}); using the one before", path.display());
                    console.note(&Note::Information(remark));
                }
                return Ok(Some(checkpoint));
            }
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                return Err(FolderError::Unusable(path, error));
            }
            Err(error) => damaged.push((path, error)),
        }
    }
    damaged.into_iter().next().map_or(Ok(None), |(path, error)| Err(FolderError::Unusable(path, error)))
}

/// Puts a simulation in the state of a checkpoint, and changes no file.
pub fn restore(simulation: &mut dyn Simulation, mut checkpoint: Checkpoint) -> io::Result<()> {
    simulation.restore(&checkpoint.take_state()["solver"], &mut checkpoint)
}

fn checksum(state: &Value) -> u32 {
    crc32fast::hash(state.to_string().as_bytes())
}

impl Store {
    /// Locks the folder, and changes nothing in it. `planned` are the files that the run will write.
    pub fn open(
        all: &Communicator,
        (path, existing): (&Path, Existing),
        planned: &[String],
    ) -> Result<Self, FolderError> {
        let lock = || {
            let folder = Folder::lock(path, existing, planned)?;
            let mut names = folder.checkpoints().into_iter().chain(["checkpoint".into()]);
            names.try_for_each(|name| check_unlinked(path, &name)).map(|()| folder)
        };
        let folder = all.agree(all.is_root().then(lock).transpose(), FolderError::Elsewhere)?;
        Ok(Self {
            all: all.clone(),
            path: path.into(),
            shared: Arc::new(Mutex::new(Shared { folder, states: None })),
            case: Value::Null,
            interval: Duration::MAX,
            earlier_seconds: None,
        })
    }

    /// Sets the case that checkpoints record, and the time between them.
    pub fn keep(&mut self, case: Value, interval: Duration) {
        (self.case, self.interval) = (case, interval);
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the root use the folder.
    pub fn with_folder(&self, work: impl FnOnce(&mut Folder) -> Result<(), FolderError>) -> Result<(), FolderError> {
        let result = self.shared().folder.as_mut().map_or(Ok(()), work);
        self.all.agree(result, FolderError::Elsewhere)
    }

    /// Takes the folder from every clone. The other ranks take no part, and only the root gets it.
    pub fn take_folder(&self) -> Option<Folder> {
        self.shared().folder.take()
    }

    /// Whether a checkpoint has come further than the state that this job began with. The other ranks take no part, and
    /// only the root's answer counts.
    pub fn gained(&self) -> bool {
        self.shared().states.is_some_and(|[first, last]| first != last)
    }

    fn note_state(&self, checksum: u32) {
        self.shared().states.get_or_insert([checksum; 2])[1] = checksum;
    }

    pub fn newest_checkpoint(&self, console: &Console) -> Result<Option<Checkpoint>, FolderError> {
        newest_checkpoint(&self.all, &self.path, console)
    }

    pub fn resume(&mut self, simulation: &mut dyn Simulation, mut checkpoint: Checkpoint) -> Result<(), FolderError> {
        let state = checkpoint.take_state();
        let unusable = |error| FolderError::Unusable(self.path.clone(), error);
        simulation.restore(&state["solver"], &mut checkpoint).map_err(unusable)?;
        self.earlier_seconds = Some(state["step_seconds"].as_f64().unwrap_or_default());
        self.note_state(checksum(&state["solver"]));
        Ok(())
    }

    /// Adds a checkpoint, and only then removes old ones.
    pub(crate) fn save(
        &mut self,
        simulation: &mut dyn Simulation,
        step_seconds: f64,
        warnings: &[String],
    ) -> Result<(), FolderError> {
        let all = self.all.clone();
        let _span = all.timeline.phase("checkpoint");
        let Snapshot { state, arrays } = simulation.snapshot();
        let solver = checksum(&state);
        let state = json!({ "step_seconds": step_seconds, "warnings": warnings, "solver": state });
        let name = all.broadcast(|| next_checkpoint(&self.path));
        self.with_folder(|folder| folder.begin(&name).map(drop))?;
        let written = checkpoint::write(&all, &partial(&self.path, &name), &self.case, Snapshot { state, arrays });
        self.with_folder(|folder| folder.finish(&name, written).and_then(|()| folder.prune_checkpoints()))?;
        self.note_state(solver);
        Ok(())
    }

    pub(crate) fn write_results(&self, outcome: &Outcome) -> Result<(), FolderError> {
        self.with_folder(|folder| folder.write(RESULTS_FILE, |out| outcome.records.write(out)))
    }

    /// Writes the summary, which marks the folder as complete.
    pub fn write_summary(&self, summary: &Summary) -> Result<(), FolderError> {
        self.with_folder(|folder| folder.write_text(SUMMARY_FILE, &summary.to_json()))
    }
}
