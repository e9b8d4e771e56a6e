//! Stopping within seconds of a signal or of the wall-time limit, whatever is being computed.
//!
//! A run works in a thread of its own, and stops with a checkpoint at the end of a step. The thread that started it
//! gives up a set-up or a step that takes too long to get there. A backstop ends the process if it is held up elsewhere.

use device::Fault;
use run::{Abandoned, Error, GRACE, Watch};
use signal_hook::{consts, flag};
use std::any::Any;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);

/// How many threads have runs under way or results to write. Like the signals, it belongs to the whole process.
static ATTENDED: AtomicUsize = AtomicUsize::new(0);

/// Holds off the backstop while it lives.
pub struct Attended(());

impl Attended {
    pub fn begin() -> Self {
        ATTENDED.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Attended {
    fn drop(&mut self) {
        ATTENDED.fetch_sub(1, Relaxed);
    }
}

/// A flag that SIGINT, SIGTERM and SIGUSR1 set, so that a run ends with a checkpoint.
pub fn stop_on_signals() -> Result<Arc<AtomicBool>, Error> {
    let (stop, failed) = (Arc::default(), |error| Error::Failed(format!("cannot listen for signals: {error}")));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register(signal, Arc::clone(&stop)).map_err(failed)?;
    }
    // mpirun passes this one on and then waits, where it follows the others with SIGKILL.
    #[cfg(unix)]
    flag::register(consts::SIGUSR1, Arc::clone(&stop)).map_err(failed)?;
    // With a handler, passing a file-size limit fails the write rather than killing the run.
    #[cfg(unix)]
    flag::register(consts::SIGXFSZ, Arc::default()).map_err(failed)?;
    Ok(stop)
}

pub(crate) fn asked(stop: &AtomicBool, deadline: Option<Instant>) -> bool {
    stop.load(Relaxed) || deadline.is_some_and(|at| Instant::now() >= at)
}

/// Ends the process with the status of a stopped run. It skips the libraries' exit handlers, which may wait for a thread
/// that is still computing.
pub fn leave(message: Option<&str>) -> ! {
    let _ = message.map(|message| writeln!(std::io::stderr(), "stopped: {message}"));
    signal_hook::low_level::exit(3)
}

/// Starts the backstop, for such work as reading a case's files. Files are replaced whole, so it can spoil none.
pub fn start_backstop(deadline: Option<Instant>) -> Result<(), Error> {
    let stop = stop_on_signals()?;
    let watch = move || {
        let mut waiting = Instant::now();
        while waiting.elapsed() < GRACE {
            std::thread::sleep(POLL);
            if !asked(&stop, deadline) || ATTENDED.load(Relaxed) > 0 {
                waiting = Instant::now();
            }
        }
        leave(Some("it was still preparing, and gained nothing; give it more time, with --resume if it had begun"))
    };
    std::thread::Builder::new().spawn(watch).map(drop).map_err(no_thread)
}

fn no_thread(error: std::io::Error) -> Error {
    Error::Refused(format!("cannot start a thread: {error}"))
}

/// Waits for `work`, or gives up its task once it has been `asked` to stop for `patience`. The work then goes on unseen
/// to the end of that task. It returns nothing only if it was given up.
pub(crate) fn supervise<T: Send + 'static>(
    watch: &Watch,
    (asked, patience): (impl Fn() -> bool, Duration),
    work: impl FnOnce() -> Result<Option<T>, Error> + Send + 'static,
) -> Result<Result<T, Abandoned>, Error> {
    let (alive, ended) = mpsc::channel::<()>();
    let worker = std::thread::Builder::new().spawn(move || {
        let _alive = alive;
        work()
    });
    let (worker, mut since) = (worker.map_err(no_thread)?, None);
    while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
        since = since.or_else(|| asked().then(Instant::now));
        if let Some(abandoned) = since.filter(|since| since.elapsed() >= patience).and_then(|_| watch.abandon()) {
            return Ok(Err(abandoned));
        }
    }
    let result = worker.join().unwrap_or_else(|fault| std::panic::resume_unwind(fault))?;
    Ok(Ok(result.expect("only this thread gives a task up")))
}

/// What a thread has unwound with.
pub fn describe_fault(fault: &(dyn Any + Send)) -> Error {
    if let Some(Fault(cause)) = fault.downcast_ref() {
        return Error::Failed(format!(
            "{cause}\n  help: checkpoints already written are intact, and resume on any device"
        ));
    }
    let text = fault.downcast_ref::<&str>().copied().or(fault.downcast_ref::<String>().map(String::as_str));
    Error::Failed(format!(
        "{}\n  help: this is a bug in Gyrant; please report it with the case. Checkpoints already written are intact",
        text.unwrap_or_default()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_never_ends_is_given_up_and_its_thread_does_nothing_more() {
        let (watch, (release, held), (report, reported)) =
            (Arc::new(Watch::default()), mpsc::channel(), mpsc::channel());
        let own = watch.clone();
        let work = move || {
            let result = own.during("a step", || held.recv().unwrap());
            report.send(result).unwrap();
            Ok(result)
        };
        let abandoned = supervise(&watch, (|| true, Duration::ZERO), work).unwrap().err().unwrap();
        assert_eq!(abandoned.task, "a step");
        release.send(1).unwrap();
        assert_eq!(reported.recv().unwrap(), None);
    }
}
