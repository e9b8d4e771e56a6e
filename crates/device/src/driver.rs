//! What a runtime must do, and what it tells of its devices.

use serde::Serialize;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The error is in the driver's words.
pub type Result<T> = std::result::Result<T, String>;

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    Cuda,
    Opencl,
}

impl Runtime {
    pub const ALL: [Self; 2] = [Self::Cuda, Self::Opencl];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Opencl => "opencl",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub runtime: Runtime,
    /// Among its runtime's.
    pub index: usize,
    pub name: String,
    /// The same in every process, even where each sees its own card as the first. OpenCL's drivers need not give one.
    #[serde(skip)]
    pub uuid: Option<[u8; 16]>,
    /// Whether it is the host's own processor, as PoCL's device is.
    pub is_cpu: bool,
    /// Whether it has `f64`, with the 64-bit atomics that sums of them need.
    pub f64: bool,
    pub memory_bytes: u64,
    pub largest_array_bytes: u64,
    /// The memory that the items of a work-group share.
    pub local_bytes: usize,
    /// Its multiprocessors or cores.
    pub units: usize,
}

impl Description {
    pub(crate) fn check(&self) -> io::Result<()> {
        if self.f64 {
            return Ok(());
        }
        let name = &self.name;
        Err(io::Error::other(format!(
            "{name} lacks f64 or 64-bit atomics, which the fields need in runs of either precision"
        )))
    }
}

/// A kernel's argument: the first `size` bytes of `bytes`.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Slot {
    pub bytes: [u8; 8],
    pub size: usize,
}

impl Slot {
    pub fn of(value: &[u8]) -> Self {
        let mut bytes = [0; 8];
        bytes[..value.len()].copy_from_slice(value);
        Self { bytes, size: value.len() }
    }
}

pub trait Driver: Send + Sync {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;
    /// The error is the compiler's log.
    fn compile(&self, text: &str) -> Result<Box<dyn Module>>;
    fn finish(&self) -> Result<()>;
}

/// A range past its size is an error. Transfers have ended with the host's side when they return.
pub trait Memory: Send + Sync {
    fn slot(&self) -> Slot;
    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()>;
    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;
    fn clear(&self, bytes: usize) -> Result<()>;
}

pub trait Module: Send + Sync {
    fn function(&self, name: &str) -> Result<Box<dyn Function>>;
}

pub trait Function: Send + Sync {
    /// The slots have been checked against its parameters.
    fn launch(&self, groups: usize, group: usize, slots: &mut [Slot]) -> Result<()>;
}
