//! CUDA's driver interface, on the default stream of a device's primary context. A context is current in one thread at
//! a time, so every call binds it first.
#![allow(unsafe_code)]

use crate::driver::{Description, Driver, Function, Memory, Module, Result, Runtime, Slot};
use crate::nvrtc;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, DriverError, result, sys};
use cudarc::nvrtc::Ptx;
use std::sync::{Arc, Mutex, MutexGuard};

/// The most that a kernel may declare, on every NVIDIA card.
pub const LOCAL_BYTES: usize = 48 << 10;
/// Kept back for the context, the code and the kernels' stacks.
const RESERVED_BYTES: usize = 768 << 20;

/// The size of the [`Staging`], the least transfer that it carries, and what one thread copies at a time.
const STAGING_BYTES: usize = 16 << 20;
const LEAST_STAGED: usize = 256 << 10;
const PIECE_BYTES: usize = 128 << 10;

fn text(error: DriverError) -> String {
    format!("{:?}", error.0)
}

pub fn devices() -> Result<Vec<Description>> {
    // SAFETY: this only loads NVIDIA's library. Without it every other call would panic.
    if !unsafe { sys::is_culib_present() } {
        return Err("NVIDIA's driver (libcuda) is not installed".into());
    }
    nvrtc::version()?;
    // No context is made, since each would take memory on a card that another rank uses.
    let describe = |index: i32| {
        let device = result::device::get(index)?;
        // SAFETY: the device is one that the driver has just given.
        let (memory, units) = unsafe {
            (
                result::device::total_mem(device)?,
                result::device::get_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            )
        };
        Ok(Description {
            runtime: Runtime::Cuda,
            index: index as usize,
            name: result::device::get_name(device)?,
            uuid: Some(bytemuck::cast(result::device::get_uuid(device)?.bytes)),
            is_cpu: false,
            f64: true,
            memory_bytes: memory.saturating_sub(RESERVED_BYTES) as u64,
            largest_array_bytes: memory as u64,
            local_bytes: LOCAL_BYTES,
            units: units as usize,
        })
    };
    CudaContext::device_count().and_then(|count| (0..count).map(describe).collect()).map_err(text)
}

/// Something of a device, and its context.
struct Bound<T>(T, Arc<CudaContext>);

impl<T> Bound<T> {
    fn call<R>(&self, call: impl FnOnce() -> std::result::Result<R, DriverError>) -> Result<R> {
        self.1.bind_to_thread().and_then(|()| call()).map_err(text)
    }
}

/// Page-locked memory on the host. The card reaches it at the speed of its bus, and all threads copy to and from it. The
/// driver carries ordinary memory with one thread, which is ten times slower.
struct Staging(Bound<usize>);

impl Staging {
    fn bytes(&mut self, len: usize) -> &mut [u8] {
        // SAFETY: it is the one owner of this many bytes, which were cleared when it took them.
        let all = unsafe { std::slice::from_raw_parts_mut(self.0.0 as *mut u8, STAGING_BYTES) };
        &mut all[..len]
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and every copy has ended before its call returned.
        let _ = self.0.call(|| unsafe { result::free_host(self.0.0 as *mut _) });
    }
}

fn copy_on_threads(to: &mut [u8], from: &[u8]) {
    parallel::for_each(to.chunks_mut(PIECE_BYTES).zip(from.chunks(PIECE_BYTES)), |(to, from)| to.copy_from_slice(from));
}

struct Card {
    /// As in sm_90.
    architecture: u32,
    staging: Arc<Mutex<Staging>>,
}

pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let context = CudaContext::new(index).map_err(text)?;
    let (major, minor) = context.compute_capability().map_err(text)?;
    // SAFETY: the driver gives this many bytes, which are cleared at once.
    let address = Bound((), context.clone()).call(|| unsafe {
        result::malloc_host(STAGING_BYTES, 0).inspect(|start| start.cast::<u8>().write_bytes(0, STAGING_BYTES))
    })?;
    let staging = Arc::new(Mutex::new(Staging(Bound(address as usize, context.clone()))));
    Ok(Box::new(Bound(Card { architecture: (10 * major + minor) as u32, staging }, context)))
}

impl Driver for Bound<Card> {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        // SAFETY: it is cleared before it is used.
        let address = self.call(|| unsafe { result::malloc_sync(bytes) })?;
        Ok(Box::new(Allocation(Bound(address, self.1.clone()), bytes, self.0.staging.clone())))
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Module>> {
        let module = self.1.load_module(Ptx::from_binary(nvrtc::compile(source, self.0.architecture)?.cubin));
        let module = module.map_err(|error| format!("{}. NVRTC may be newer than the driver", text(error)))?;
        Ok(Box::new(Bound(module, self.1.clone())))
    }

    fn finish(&self) -> Result<()> {
        self.1.synchronize().map_err(text)
    }
}

/// With its size in bytes.
struct Allocation(Bound<sys::CUdeviceptr>, usize, Arc<Mutex<Staging>>);

impl Allocation {
    /// Where a range starts, if all of it is within the allocation. OpenCL's drivers make this check themselves.
    fn address(&self, offset: usize, bytes: usize) -> Result<sys::CUdeviceptr> {
        let within = offset <= self.1 && bytes <= self.1 - offset;
        within.then(|| self.0.0 + offset as u64).ok_or_else(|| "the range is outside the array".into())
    }

    /// A thread never waits for it, since its holder may be waiting for that thread's help.
    fn staging(&self, bytes: usize) -> Option<MutexGuard<'_, Staging>> {
        self.2.try_lock().ok().filter(|_| bytes >= LEAST_STAGED)
    }
}

impl Memory for Allocation {
    fn slot(&self) -> Slot {
        Slot::of(&self.0.0.to_ne_bytes())
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let address = self.address(offset, bytes.len())?;
        // SAFETY: the range is within the allocation, and the host's side is free when the call returns.
        let send = |address: u64, bytes: &[u8]| self.0.call(|| unsafe { result::memcpy_htod_sync(address, bytes) });
        let Some(mut staging) = self.staging(bytes.len()) else { return send(address, bytes) };
        (address..).step_by(STAGING_BYTES).zip(bytes.chunks(STAGING_BYTES)).try_for_each(|(address, part)| {
            copy_on_threads(staging.bytes(part.len()), part);
            send(address, staging.bytes(part.len()))
        })
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let address = self.address(offset, bytes.len())?;
        // SAFETY: the range is within the allocation, and the call returns when the copy has ended.
        let fetch =
            |address: u64, bytes: &mut [u8]| self.0.call(|| unsafe { result::memcpy_dtoh_sync(bytes, address) });
        let Some(mut staging) = self.staging(bytes.len()) else { return fetch(address, bytes) };
        (address..).step_by(STAGING_BYTES).zip(bytes.chunks_mut(STAGING_BYTES)).try_for_each(|(address, part)| {
            fetch(address, staging.bytes(part.len())).map(|()| copy_on_threads(part, staging.bytes(part.len())))
        })
    }

    fn clear(&self, bytes: usize) -> Result<()> {
        let address = self.address(0, bytes)?;
        // SAFETY: the range is within the allocation.
        self.0.call(|| unsafe { result::memset_d8_sync(address, 0, bytes) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is freed once, when no kernel can still be using it.
        let _ = self.0.call(|| result::ctx::synchronize().and_then(|()| unsafe { result::free_sync(self.0.0) }));
    }
}

impl Module for Bound<Arc<CudaModule>> {
    fn function(&self, name: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(Bound(self.call(|| self.0.load_function(name))?, self.1.clone())))
    }
}

impl Function for Bound<CudaFunction> {
    fn launch(&self, groups: usize, group: usize, slots: &mut [Slot]) -> Result<()> {
        let mut values: Vec<_> = slots.iter_mut().map(|slot| slot.bytes.as_mut_ptr().cast()).collect();
        let (grid, block) = ((u32::try_from(groups).map_err(|error| error.to_string())?, 1, 1), (group as u32, 1, 1));
        // SAFETY: each pointer is to a value of its parameter's type, which the driver copies before it returns.
        self.call(|| unsafe {
            result::launch_kernel(self.0.cu_function(), grid, block, 0, result::stream::null(), &mut values)
        })
    }
}
