//! Joining the other processes of a job, and sharing a node with them.

use crate::transport::Transport;
use crate::{Communicator, available_threads};
use std::sync::Arc;

/// Where launchers put a task's rank, and the number of tasks if they give it. `SLURM_NTASKS` is no
/// use, since `sbatch` sets it for a script that is a single process.
const LAUNCHERS: [(&str, &str); 6] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PALS_RANKID", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
];

/// The processes that were started together cannot work together.
#[derive(Debug)]
pub struct LaunchError {
    pub message: String,
    /// Whether this process is the one that should say so.
    pub first: bool,
}

pub type Connection = Result<Option<Arc<dyn Transport>>, String>;

/// Every rank of the job. Drop it last, on the thread that made it.
#[derive(Clone)]
pub struct World {
    pub communicator: Communicator,
    /// The cores that this rank has to itself, if the system tells.
    pub cores: Vec<usize>,
    /// The threads that it should use.
    pub threads: usize,
    /// The ranks that share its memory, itself included.
    pub node_ranks: usize,
}

/// This task's rank, and a lower bound on the number of tasks.
fn launched() -> (usize, usize) {
    let number = |name: &str| std::env::var(name).ok()?.parse::<usize>().ok();
    let rank = LAUNCHERS.iter().find_map(|(rank, _)| number(rank)).unwrap_or(0);
    (rank, LAUNCHERS.iter().find_map(|(_, size)| number(size)).unwrap_or(0).max(rank.saturating_add(1)))
}

/// One of the several tasks of a Slurm step. Unlike those of `mpirun`, they often have separate work.
pub struct SlurmTask {
    /// It tells the step from every other, a requeued job's included.
    pub step: String,
    pub task: usize,
    pub tasks: usize,
}

impl SlurmTask {
    pub fn find() -> Option<Self> {
        let (text, (task, tasks)) = (|name: &str| std::env::var(name).ok(), launched());
        let number = |name: &str| text(name)?.parse::<usize>().ok();
        // `mpirun` within a job has Slurm start one helper on each node, whose variables its ranks inherit.
        let by_slurm = number("SLURM_PROCID").unwrap_or(0) == task
            && number("SLURM_STEP_NUM_TASKS").or(number("SLURM_PROCID").map(|_| tasks)) == Some(tasks)
            && text("OMPI_COMM_WORLD_RANK").is_none();
        let step = ["SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"].map(|name| number(name).unwrap_or(0));
        (by_slurm && tasks > 1).then(|| Self { step: step.map(|part| part.to_string()).join("."), task, tasks })
    }
}

impl World {
    /// This process, whatever was started beside it.
    pub fn single() -> Self {
        Self::of(Communicator::single())
    }

    /// This rank by itself.
    pub fn alone(&self) -> Self {
        Self { communicator: self.communicator.alone(), ..self.clone() }
    }

    /// `connect` is given a lower bound on the number of tasks, and returns their transport unless there is one.
    pub fn join(connect: fn(usize) -> Connection) -> Result<Self, LaunchError> {
        let (rank, tasks) = launched();
        let refuse = |message: String| LaunchError { message, first: rank == 0 };
        let communicator = Communicator { transport: connect(tasks).map_err(refuse)?, ..Communicator::single() };
        if communicator.ranks() < tasks {
            return Err(refuse(format!(
                "{tasks} tasks were started, but MPI did not connect them\n  \
                 help: use the launcher of the MPI that Gyrant was built with, or `srun --mpi=pmix`"
            )));
        }
        Ok(Self::of(communicator))
    }

    fn of(communicator: Communicator) -> Self {
        let (node, allowed) = (communicator.node(), crate::threads::allowed_cores());
        // A launcher may have bound each rank to cores of its own, groups of them to a socket, or none.
        let masks = node.all_gather(allowed.clone());
        let sharing: Vec<usize> = (0..masks.len()).filter(|&other| masks[other] == allowed).collect();
        let place = sharing.iter().position(|&other| other == node.rank()).unwrap_or(0);
        let mine = crate::share(allowed.len(), sharing.len(), place);
        Self {
            cores: allowed.iter().copied().skip(mine.start).take(mine.len().max(1)).collect(),
            threads: (available_threads() / sharing.len()).max(1),
            node_ranks: node.ranks(),
            communicator,
        }
    }
}
