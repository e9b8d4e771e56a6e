//! Finding and opening a device, and timing the work that it is given.

use crate::driver::{self, Description, Driver, Module, Runtime, locked};
use crate::{cuda, opencl};
use parallel::Timeline;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Why a device stopped working in the middle of a run.
#[derive(Debug)]
pub struct Fault(pub String);

/// The launches of one kernel, or the transfers in one direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The least that they must read and write.
    pub bytes: f64,
    pub transfer: bool,
}

pub(crate) struct Shared {
    pub driver: Box<dyn Driver>,
    description: Description,
    /// The bytes in its arrays.
    pub held: AtomicU64,
    /// By their text.
    pub modules: Mutex<HashMap<String, Arc<dyn Module>>>,
}

/// An open device. Its clones share it.
#[derive(Clone)]
pub struct Device {
    pub(crate) shared: Arc<Shared>,
    timeline: Timeline,
    costs: Option<Arc<Mutex<BTreeMap<&'static str, Cost>>>>,
}

impl Runtime {
    /// At least one, or why there is none.
    pub fn devices(self) -> io::Result<Vec<Description>> {
        let found = match self {
            Self::Cuda => cuda::devices(),
            Self::Opencl => opencl::devices(),
        };
        found
            .and_then(|all| if all.is_empty() { Err("its driver finds no device".into()) } else { Ok(all) })
            .map_err(io::Error::other)
    }
}

impl Device {
    pub(crate) fn new(driver: Box<dyn Driver>, description: Description) -> Self {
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

    pub(crate) fn expect(&self, doing: &str, result: driver::Result<()>) {
        if let Err(cause) = result {
            std::panic::panic_any(Fault(format!("{} failed in {doing}: {cause}", self.description().name)));
        }
    }

    /// What is timed runs alone, from start to end.
    pub(crate) fn submit(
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
            let cost = costs.entry(name).or_insert(Cost { transfer: category == "transfer", ..Cost::default() });
            (cost.seconds, cost.bytes) = (cost.seconds + started.elapsed().as_secs_f64(), cost.bytes + bytes as f64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_without_f64_is_refused_before_it_is_opened() {
        let description = Description { f64: false, name: "a laptop's GPU".into(), ..crate::compiler::description(90) };
        let refusal = Device::open(&description, 1).err().unwrap().to_string();
        assert!(refusal.contains("a laptop's GPU lacks f64"), "{refusal}");
    }
}
