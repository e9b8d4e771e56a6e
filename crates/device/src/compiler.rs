//! A device that only compiles, so that kernels can be checked on a machine with no GPU.

use crate::cuda;
use crate::driver::{Description, Driver, Function, Memory, Module, Result, Runtime, Slot, locked};
use crate::handle::Device;
use crate::nvrtc::{Usage, compile, usage};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Stands in for an NVIDIA card while a simulation is set up, to compile its kernels. It runs nothing, and reading
/// from it is a fault.
#[derive(Clone)]
pub struct Compiler {
    architecture: u32,
    usage: Arc<Mutex<Vec<Usage>>>,
    arrays: Arc<AtomicU64>,
}

/// An H100's figures.
pub fn description(architecture: u32) -> Description {
    Description {
        runtime: Runtime::Cuda,
        index: 0,
        name: format!("sm_{architecture}"),
        uuid: None,
        is_cpu: false,
        f64: true,
        memory_bytes: 80 << 30,
        largest_array_bytes: 80 << 30,
        local_bytes: cuda::LOCAL_BYTES,
        units: 132,
    }
}

impl Compiler {
    pub fn new(architecture: u32) -> Self {
        Self { architecture, usage: Arc::default(), arrays: Arc::default() }
    }

    pub fn device(&self) -> Device {
        Device::new(Box::new(self.clone()), description(self.architecture))
    }

    /// Of each kernel that has been compiled since the last call.
    pub fn take_usage(&self) -> Vec<Usage> {
        std::mem::take(&mut locked(&self.usage))
    }
}

struct Absent(u64);

impl Driver for Compiler {
    fn allocate(&self, _: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Absent(self.arrays.fetch_add(1, Relaxed))))
    }

    fn compile(&self, text: &str) -> Result<Box<dyn Module>> {
        locked(&self.usage).extend(usage(&compile(text, self.architecture)?.log));
        Ok(Box::new(Absent(0)))
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl Memory for Absent {
    fn slot(&self) -> Slot {
        Slot::of(&self.0.to_ne_bytes())
    }

    fn write(&self, _: usize, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: usize, _: &mut [u8]) -> Result<()> {
        Err("it only compiles".into())
    }

    fn clear(&self, _: usize) -> Result<()> {
        Ok(())
    }
}

impl Module for Absent {
    fn function(&self, _: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(Absent(0)))
    }
}

impl Function for Absent {
    fn launch(&self, _: usize, _: usize, _: &mut [Slot]) -> Result<()> {
        Ok(())
    }
}
