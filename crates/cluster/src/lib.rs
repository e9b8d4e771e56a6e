//! Joins the ranks of a job. Without the `mpi` feature, or without a launcher, there is one.
//!
//! No solver depends on this crate, so the feature does not make them compile again.

#[cfg(feature = "mpi")]
mod mpi;

use parallel::{Connection, LaunchError, World};

pub fn join() -> Result<World, LaunchError> {
    World::join(connect)
}

/// Starting MPI takes a noticeable time, so a process that no launcher started does without.
#[cfg(feature = "mpi")]
fn connect(tasks: usize) -> Connection {
    let unknown_size = ["PMIX_RANK", "PALS_RANKID"].iter().any(|name| std::env::var_os(name).is_some());
    (tasks > 1 || unknown_size).then(mpi::world).transpose()
}

#[cfg(not(feature = "mpi"))]
fn connect(tasks: usize) -> Connection {
    if tasks == 1 {
        return Ok(None);
    }
    Err(format!(
        "this Gyrant was built without MPI, but was started as {tasks} tasks, which would all do the same work\n  \
         help: build it with `cargo build --release --features mpi`, or start one task with several --threads"
    ))
}
