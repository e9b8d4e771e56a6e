//! OpenCL 1.2, with one in-order queue. Its drivers keep their own caches of compiled programs.
#![allow(unsafe_code)]

use crate::driver::{Description, Driver, Function, Memory, Module, Result, Runtime, Slot, locked};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

/// A GPU has no more, so a CPU's work-groups are shaped as a GPU's are.
const MOST_LOCAL_BYTES: usize = 48 << 10;

fn text(error: ClError) -> String {
    error.to_string()
}

/// PoCL's compiler installs handlers that end the process, where a run must stop with a checkpoint.
fn keeping_signals<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(unix)]
    // SAFETY: zeros are a valid action to write over, and each signal gets back the very action that it had.
    unsafe {
        use nix::libc::{SIGINT, SIGTERM, SIGUSR1, sigaction};
        let mut saved = [SIGINT, SIGTERM, SIGUSR1].map(|signal| (signal, std::mem::zeroed()));
        saved.iter_mut().for_each(|(signal, action)| _ = sigaction(*signal, null(), action));
        let result = work();
        saved.iter().for_each(|(signal, action)| _ = sigaction(*signal, action, null_mut()));
        result
    }
    #[cfg(not(unix))]
    work()
}

fn handles() -> Result<Vec<Device>> {
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    if platforms.is_empty() {
        return Err("no OpenCL driver is installed".into());
    }
    let all = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    Ok(all.map(Device::new).collect())
}

pub fn devices() -> Result<Vec<Description>> {
    let describe = |(index, device): (usize, &Device)| {
        let extensions = device.extensions()?;
        Ok(Description {
            runtime: Runtime::Opencl,
            index,
            name: device.name()?.trim().into(),
            uuid: extensions.contains("cl_khr_device_uuid").then(|| device.uuid_khr()).transpose()?,
            is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
            f64: ["cl_khr_fp64", "cl_khr_int64_base_atomics"].iter().all(|name| extensions.contains(name)),
            memory_bytes: device.global_mem_size()?,
            largest_array_bytes: device.max_mem_alloc_size()?,
            // NVIDIA's driver takes a few bytes of it.
            local_bytes: (device.local_mem_size()? as usize).min(MOST_LOCAL_BYTES) - 64,
            units: device.max_compute_units()? as usize,
        })
    };
    keeping_signals(handles)?.iter().enumerate().map(|device| describe(device).map_err(text)).collect()
}

struct Opened {
    context: Context,
    queue: Arc<CommandQueue>,
}

pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let context = keeping_signals(|| Context::from_device(handles()?.get(index).ok_or("it is gone")?).map_err(text))?;
    let queue = Arc::new(CommandQueue::create_default(&context, 0).map_err(text)?);
    Ok(Box::new(Opened { context, queue }))
}

/// Something of a device, and its queue.
struct Queued<T>(T, Arc<CommandQueue>);

impl Driver for Opened {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        // SAFETY: the flags ask for no host pointer.
        let buffer = unsafe { Buffer::<u8>::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) };
        Ok(Box::new(Queued(Mutex::new(buffer.map_err(text)?), self.queue.clone())))
    }

    fn compile(&self, text: &str) -> Result<Box<dyn Module>> {
        let program = keeping_signals(|| Program::create_and_build_from_source(&self.context, text, "-w"))?;
        Ok(Box::new(Queued(program, self.queue.clone())))
    }

    fn finish(&self) -> Result<()> {
        self.queue.finish().map_err(text)
    }
}

impl Memory for Queued<Mutex<Buffer<u8>>> {
    fn slot(&self) -> Slot {
        Slot::of(&(locked(&self.0).get() as usize).to_ne_bytes())
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: it blocks until the slice has been read, and the driver checks the range.
        unsafe { self.1.enqueue_write_buffer(&mut locked(&self.0), CL_BLOCKING, offset, bytes, &[]) }
            .map(drop)
            .map_err(text)
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.1.enqueue_read_buffer(&locked(&self.0), CL_BLOCKING, offset, bytes, &[]) }.map(drop).map_err(text)
    }

    fn clear(&self, bytes: usize) -> Result<()> {
        // SAFETY: the pattern is copied at once, and every size is a multiple of its four bytes.
        unsafe { self.1.enqueue_fill_buffer(&mut locked(&self.0), &[0; 4], 0, bytes, &[]) }.map(drop).map_err(text)
    }
}

impl Module for Queued<Program> {
    fn function(&self, name: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(Queued(Mutex::new(Kernel::create(&self.0, name).map_err(text)?), self.1.clone())))
    }
}

impl Function for Queued<Mutex<Kernel>> {
    fn launch(&self, groups: usize, group: usize, slots: &mut [Slot]) -> Result<()> {
        let kernel = locked(&self.0);
        // SAFETY: each slot has its parameter's type, and an array's is a live buffer of this context.
        unsafe {
            for (index, Slot { bytes, size }) in (0..).zip(&*slots) {
                let [a, b, c, d, ..] = *bytes;
                if *size == 8 {
                    kernel.set_arg(index, bytes)
                } else {
                    kernel.set_arg(index, &u32::from_ne_bytes([a, b, c, d]))
                }
                .map_err(text)?;
            }
            self.1.enqueue_nd_range_kernel(kernel.get(), 1, null(), &(groups * group), &group, &[]).map_err(text)?;
        }
        self.1.flush().map_err(text)
    }
}
