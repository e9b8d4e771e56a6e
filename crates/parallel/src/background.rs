//! What a [pipeline](crate::Pipeline)'s communication thread knows of itself.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

thread_local! {
    /// On a communication thread, whether its pipeline is computing.
    pub(crate) static COMPUTING: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Whether this is a communication thread.
pub(crate) fn in_background() -> bool {
    COMPUTING.with(|flag| flag.get().is_some())
}

/// Has a communication thread leave its core to the computation for a moment, if there is any.
pub fn rest() {
    const NAP: Duration = Duration::from_millis(1);
    if COMPUTING.with(|flag| flag.get().is_some_and(|computing| computing.load(Ordering::Relaxed))) {
        thread::park_timeout(NAP);
    }
}
