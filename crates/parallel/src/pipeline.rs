//! Hides communication behind computation, by passing independent batches of work through stages.
//!
//! A communication thread does the stages that communicate while the pool does the rest (Maeyama et al.,
//! "Optimizations of a spectral/finite difference gyrokinetic code for improved strong scaling toward
//! million cores"). Each side waits only for the batch that it needs next, so one late message or slow
//! batch is made up for by the others.

use crate::Timeline;
use crate::background::COMPUTING;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// One stage's work on a batch, given with its index.
pub enum Stage<'a, B> {
    Compute(&'a (dyn Fn(usize, &mut B) + Sync)),
    Communicate(&'a (dyn Fn(usize, &mut B) + Sync)),
}

struct Messenger {
    pool: rayon::ThreadPool,
    thread: Thread,
    computing: Arc<AtomicBool>,
}

pub struct Pipeline {
    messenger: Option<Messenger>,
    timeline: Timeline,
}

impl Pipeline {
    /// Without `overlap` the stages take turns.
    pub fn new(overlap: bool, timeline: Timeline) -> io::Result<Self> {
        let start = || {
            let (pool, computing) = (crate::pool(1, &[])?, Arc::<AtomicBool>::default());
            pool.install(|| COMPUTING.with(|flag| drop(flag.set(computing.clone()))));
            io::Result::Ok(Messenger { thread: pool.install(thread::current), pool, computing })
        };
        Ok(Self { messenger: overlap.then(start).transpose()?, timeline })
    }

    /// Computation calls this between small pieces of work. A communication thread that shares its
    /// core would otherwise wait milliseconds for its turn.
    pub fn give_way(&self) {
        if self.messenger.as_ref().is_some_and(|messenger| messenger.computing.load(Ordering::Relaxed)) {
            thread::yield_now();
        }
    }

    /// Passes every batch through every stage, and returns the time for which computation had to wait.
    /// A stage runs up to `buffers` batches ahead of the next, so what it passes on outside the batch
    /// needs that many buffers, used in turn.
    pub fn run<B: Send>(&self, batches: &mut [B], stages: &[Stage<B>], buffers: usize) -> Duration {
        assert!(buffers >= 2);
        let (count, batches) = (batches.len(), batches.iter_mut().map(Mutex::new).collect::<Vec<_>>());
        let talks = |stage: usize| matches!(stages[stage], Stage::Communicate(_));
        let work = |(stage, index): (usize, usize)| {
            let (Stage::Compute(work) | Stage::Communicate(work)) = stages[stage];
            work(index, &mut batches[index].lock().unwrap_or_else(PoisonError::into_inner));
        };
        // At each tick every stage takes the batch that the one before has just finished. A task needs
        // only those of earlier ticks, so two threads that keep this order cannot deadlock.
        let tasks = || {
            let ticks = 0..count + stages.len();
            let all = ticks.flat_map(|tick| (0..stages.len().min(tick + 1)).map(move |stage| (stage, tick - stage)));
            all.filter(|&(_, index)| index < count)
        };
        let mut waited = Duration::ZERO;
        let mut wait = |until: &mut dyn FnMut()| {
            let (started, _span) = (Instant::now(), self.timeline.wait());
            until();
            waited += started.elapsed();
        };
        let messenger = self.messenger.as_ref().filter(|_| count > 1 && (0..stages.len()).any(talks));
        let Some(Messenger { pool, thread, computing }) = messenger else {
            tasks().for_each(|task| if talks(task.0) { wait(&mut || work(task)) } else { work(task) });
            return waited;
        };
        let ((computed, from_pool), (sent, from_messenger)) = (mpsc::channel(), mpsc::channel());
        let side = |news| Progress { done: vec![0; stages.len()], buffers, news };
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let mut progress = side(from_pool);
                for task in tasks().filter(|task| talks(task.0)) {
                    progress.wait_for(task);
                    work(task);
                    progress.finish(task, &sent);
                }
            });
            let mut progress = side(from_messenger);
            for task in tasks().filter(|task| !talks(task.0)) {
                if !progress.ready(task) {
                    computing.store(false, Ordering::Relaxed);
                    // The woken thread may take this core at once, which is waiting too.
                    wait(&mut || {
                        thread.unpark();
                        progress.wait_for(task);
                    });
                }
                computing.store(true, Ordering::Relaxed);
                self.give_way();
                work(task);
                progress.finish(task, &computed);
            }
            computing.store(false, Ordering::Relaxed);
        });
        waited
    }
}

/// What one side of a pipeline knows to be finished. A task is a stage and a batch.
struct Progress {
    /// The batches that each stage has done.
    done: Vec<usize>,
    buffers: usize,
    /// The stage of each task that the other side finishes.
    news: mpsc::Receiver<usize>,
}

impl Progress {
    fn ready(&mut self, (stage, index): (usize, usize)) -> bool {
        self.news.try_iter().for_each(|stage| self.done[stage] += 1);
        (stage == 0 || self.done[stage - 1] > index)
            && self.done.get(stage + 1).is_none_or(|&next| index - next < self.buffers)
    }

    fn wait_for(&mut self, task: (usize, usize)) {
        while !self.ready(task) {
            self.done[self.news.recv().expect("the other side has this task's input still to do")] += 1;
        }
    }

    fn finish(&mut self, (stage, _): (usize, usize), other: &mpsc::Sender<usize>) {
        self.done[stage] += 1;
        // The other side may have finished.
        let _ = other.send(stage);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::background::in_background;

    #[test]
    fn every_batch_meets_the_stages_in_order_with_or_without_overlap() {
        for overlap in [false, true] {
            let mut batches = vec![Vec::new(); 4];
            let note =
                |stage: usize| move |index: usize, batch: &mut Vec<_>| batch.push((stage, index, in_background()));
            let stages = [Stage::Compute(&note(0)), Stage::Communicate(&note(1)), Stage::Compute(&note(2))];
            Pipeline::new(overlap, Timeline::default()).unwrap().run(&mut batches, &stages, 2);
            for (index, batch) in batches.iter().enumerate() {
                assert_eq!(*batch, [(0, index, false), (1, index, overlap), (2, index, false)]);
            }
        }
    }

    #[test]
    fn a_buffer_is_not_reused_before_the_next_stage_has_read_it() {
        let buffers = [const { Mutex::new(0) }; 2];
        let send = |index: usize, _: &mut usize| *buffers[index % 2].lock().unwrap() = index;
        let receive = |index: usize, batch: &mut usize| {
            thread::sleep(Duration::from_millis(1));
            *batch = *buffers[index % 2].lock().unwrap();
        };
        let (mut batches, stages) = ([0; 9], [Stage::Communicate(&send), Stage::Compute(&receive)]);
        Pipeline::new(true, Timeline::default()).unwrap().run(&mut batches, &stages, buffers.len());
        assert_eq!(batches, std::array::from_fn(|index| index));
    }
}
