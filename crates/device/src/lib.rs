//! GPUs through CUDA or OpenCL, whose drivers are loaded at run time. It knows no physics.
//!
//! A kernel is written once, in the subset of C that `prelude.c` defines. Work on a device runs in the order in which
//! it was given. What can be refused before a run returns an error; a device that fails later unwinds with a [`Fault`].

mod array;
mod cache;
mod cuda;
mod driver;
mod fft;
mod kernel;
mod nvrtc;
mod opencl;
pub mod probes;
mod queue;
mod source;

pub use array::{Array, Element};
pub use driver::{Description, Runtime};
pub use fft::Fft;
pub use kernel::{Argument, Kernel, Program};
pub use nvrtc::{Compiler, Usage};
pub use queue::{Queue, Spell};
pub use source::{Literal, Source};

use driver::{Driver, Module};
use parallel::Timeline;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// What some passes have made, by name, to be compared between a device and the CPU.
pub type Results = Vec<(&'static str, Vec<f64>)>;

/// Why a device stopped working in the middle of a run.
#[derive(Debug)]
pub struct Fault(pub String);

/// The launches of one kernel, or the transfers in one direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The least that they must read and write.
    pub bytes: f64,
}

struct Shared {
    driver: Box<dyn Driver>,
    description: Description,
    /// The bytes in its arrays.
    held: AtomicU64,
    /// By their text.
    modules: Mutex<HashMap<String, Arc<dyn Module>>>,
}

/// An open device. Its clones share it.
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    timeline: Timeline,
    costs: Option<Arc<Mutex<BTreeMap<&'static str, Cost>>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Device {
    fn new(driver: Box<dyn Driver>, description: Description) -> Self {
        let shared = Shared { driver, description, held: 0.into(), modules: Mutex::default() };
        Self { shared: Arc::new(shared), timeline: Timeline::default(), costs: None }
    }

    /// Opens one of [`Runtime::devices`], of whose memory this process may use one part in `sharers`.
    pub fn open(description: &Description, sharers: usize) -> io::Result<Self> {
        description.check()?;
        let driver = match description.runtime {
            Runtime::Cuda => cuda::open(description.index),
            Runtime::Opencl => opencl::open(description.index),
        };
        let driver = driver.map_err(|cause| io::Error::other(format!("cannot open {}: {cause}", description.name)))?;
        Ok(Self::new(
            driver,
            Description { memory_bytes: description.memory_bytes / sharers as u64, ..description.clone() },
        ))
    }

    pub fn description(&self) -> &Description {
        &self.shared.description
    }

    /// The same device, with its kernels and transfers on a timeline.
    pub fn traced(&self, timeline: &Timeline) -> Self {
        Self { timeline: timeline.clone(), ..self.clone() }
    }

    /// The same device, keeping [`Self::take_costs`].
    pub fn profiled(&self) -> Self {
        Self { costs: Some(Arc::default()), ..self.clone() }
    }

    /// By name, since the last call.
    pub fn take_costs(&self) -> BTreeMap<&'static str, Cost> {
        self.costs.as_ref().map(|costs| std::mem::take(&mut *locked(costs))).unwrap_or_default()
    }

    /// Waits for all that it has been given.
    pub fn finish(&self) {
        self.expect("waiting for it", self.shared.driver.finish());
    }

    fn expect(&self, doing: &str, result: driver::Result<()>) {
        if let Err(cause) = result {
            std::panic::panic_any(Fault(format!("{} failed in {doing}: {cause}", self.description().name)));
        }
    }

    /// What is timed runs alone, from start to end.
    fn submit(
        &self,
        name: &'static str,
        category: &'static str,
        bytes: usize,
        work: impl FnOnce() -> driver::Result<()>,
    ) {
        if self.costs.is_none() && !self.timeline.is_recording() {
            return self.expect(name, work());
        }
        self.finish();
        let (_span, started) = (self.timeline.on_device(name, category, bytes), Instant::now());
        self.expect(name, work().and_then(|()| self.shared.driver.finish()));
        if let Some(costs) = &self.costs {
            let mut costs = locked(costs);
            let cost = costs.entry(name).or_default();
            (cost.seconds, cost.bytes) = (cost.seconds + started.elapsed().as_secs_f64(), cost.bytes + bytes as f64);
        }
    }
}
