//! The transport over MPI.
//!
//! MPI is started with `MPI_THREAD_SERIALIZED`, which lets any thread call it if no two do so at once
//! (MPI 4.0, section 11.6). Every call holds one lock, which all groups of a process share.
#![allow(unsafe_code)]

use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use parallel::transport::{Operation, Transport};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// MPI counts are 32-bit, so longer messages go in pieces.
const LONGEST: usize = 1 << 30;

/// Finalises MPI when the last group is gone.
struct Library {
    _universe: Universe,
    /// The lock, which guards a copy of the values being reduced.
    scratch: Mutex<Vec<f64>>,
}

struct Group {
    /// Taken only when it is freed.
    ranks: Option<SimpleCommunicator>,
    rank: usize,
    size: usize,
    library: Arc<Library>,
}

// SAFETY: an MPI handle may be used by any thread of its process, and the lock serialises the uses.
unsafe impl Send for Group {}
// SAFETY: as above.
unsafe impl Sync for Group {}

/// Starts MPI. The calling thread must be the one that drops the last group, which finalises it.
pub fn world() -> Result<Arc<dyn Transport>, String> {
    let wanted = mpi::Threading::Serialized;
    let (universe, given) = mpi::initialize_with_threading(wanted).ok_or("MPI has already been started")?;
    if given < wanted {
        return Err("this MPI library does not support MPI_THREAD_SERIALIZED".into());
    }
    let world = universe.world();
    Ok(Group::shared(world, Arc::new(Library { _universe: universe, scratch: Mutex::default() })))
}

impl Group {
    fn shared(ranks: SimpleCommunicator, library: Arc<Library>) -> Arc<dyn Transport> {
        Arc::new(Self { rank: ranks.rank() as usize, size: ranks.size() as usize, ranks: Some(ranks), library })
    }

    fn lock(&self) -> (&SimpleCommunicator, MutexGuard<'_, Vec<f64>>) {
        let lock = self.library.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        (self.ranks.as_ref().expect("a group has its handle until it is dropped"), lock)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _lock = self.library.scratch.lock();
        // Freeing is collective. A rank that is unwinding is alone, and is about to abort.
        if std::thread::panicking() {
            std::mem::forget(self.ranks.take());
        }
        self.ranks = None;
    }
}

impl Transport for Group {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.size
    }

    fn split(&self, colour: usize) -> Arc<dyn Transport> {
        let (ranks, _lock) = self.lock();
        let part = ranks.split_by_color_with_key(Color::with_value(colour as i32), self.rank as i32);
        Self::shared(part.expect("a rank with a colour is in a group"), self.library.clone())
    }

    fn node(&self) -> Arc<dyn Transport> {
        let (ranks, _lock) = self.lock();
        Self::shared(ranks.split_shared(self.rank as i32), self.library.clone())
    }

    fn exchange(&self, sends: &[(usize, &[u8])], receives: &mut [(usize, &mut [u8])], patient: bool) {
        let (ranks, _lock) = self.lock();
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for (from, bytes) in receives {
                let source = ranks.process_at_rank(*from as i32);
                requests.extend(bytes.chunks_mut(LONGEST).map(|piece| source.immediate_receive_into(scope, piece)));
            }
            for (to, bytes) in sends {
                let destination = ranks.process_at_rank(*to as i32);
                requests.extend(bytes.chunks(LONGEST).map(|piece| destination.immediate_send(scope, piece)));
            }
            for mut request in requests {
                if !patient {
                    request.wait_without_status();
                    continue;
                }
                // One test moves a large message on by only a fragment, so they come in bursts.
                for tests in 1_u64.. {
                    let Err(pending) = request.test() else { break };
                    request = pending;
                    if tests.is_multiple_of(4) {
                        parallel::rest();
                    }
                }
            }
        });
    }

    fn broadcast(&self, bytes: &mut [u8]) {
        let (ranks, _lock) = self.lock();
        bytes.chunks_mut(LONGEST).for_each(|piece| ranks.process_at_rank(0).broadcast_into(piece));
    }

    fn reduce(&self, values: &mut [f64], operation: Operation) {
        let (ranks, mut own) = self.lock();
        let operation = match operation {
            Operation::Sum => SystemOperation::sum(),
            Operation::Max => SystemOperation::max(),
        };
        for piece in values.chunks_mut(LONGEST / size_of::<f64>()) {
            piece.clone_into(&mut own);
            ranks.all_reduce_into(&own[..], piece, operation);
        }
    }

    fn abort(&self, status: i32) -> ! {
        // Without the lock, which a thread that waits for another rank may never give up.
        self.ranks.as_ref().map_or_else(|| std::process::exit(status), |ranks| ranks.abort(status))
    }
}
