//! CUDA's driver interface, on the default stream of a device's primary context. A context is current in one thread at
//! a time, so every call binds it first.
#![allow(unsafe_code)]

use crate::driver::{Description, Driver, Function, Memory, Module, Result, Runtime, Slot};
use crate::nvrtc;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, DriverError, result, sys};
use cudarc::nvrtc::Ptx;
use std::sync::Arc;

/// The most that a kernel may declare, on every NVIDIA card.
pub const LOCAL_BYTES: usize = 48 << 10;
/// Kept back for the context, the code and the kernels' stacks.
const RESERVED_BYTES: usize = 768 << 20;

fn text(error: DriverError) -> String {
    format!("{:?}", error.0)
}

pub fn devices() -> Result<Vec<Description>> {
    // SAFETY: this only loads NVIDIA's library. Without it every other call would panic.
    if !unsafe { sys::is_culib_present() } {
        return Err("NVIDIA's driver (libcuda) is not installed".into());
    }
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

/// As in sm_90.
struct Architecture(u32);

pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    nvrtc::version()?;
    let context = CudaContext::new(index).map_err(text)?;
    let (major, minor) = context.compute_capability().map_err(text)?;
    Ok(Box::new(Bound(Architecture((10 * major + minor) as u32), context)))
}

impl Driver for Bound<Architecture> {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        // SAFETY: it is cleared before it is used.
        let address = self.call(|| unsafe { result::malloc_sync(bytes) })?;
        Ok(Box::new(Allocation(Bound(address, self.1.clone()), bytes)))
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Module>> {
        let module = self.1.load_module(Ptx::from_binary(nvrtc::compile(source, self.0.0)?.cubin));
        let module = module.map_err(|error| format!("{}. NVRTC may be newer than the driver", text(error)))?;
        Ok(Box::new(Bound(module, self.1.clone())))
    }

    fn finish(&self) -> Result<()> {
        self.1.synchronize().map_err(text)
    }
}

/// With its size in bytes.
struct Allocation(Bound<sys::CUdeviceptr>, usize);

impl Allocation {
    /// Where a range starts, if all of it is within the allocation. OpenCL's drivers make this check themselves.
    fn address(&self, offset: usize, bytes: usize) -> Result<sys::CUdeviceptr> {
        let within = offset <= self.1 && bytes <= self.1 - offset;
        within.then(|| self.0.0 + offset as u64).ok_or_else(|| "the range is outside the array".into())
    }
}

impl Memory for Allocation {
    fn slot(&self) -> Slot {
        Slot::of(&self.0.0.to_ne_bytes())
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let address = self.address(offset, bytes.len())?;
        // SAFETY: the range is within the allocation, and pageable memory has been staged when the call returns.
        self.0.call(|| unsafe { result::memcpy_htod_sync(address, bytes) })
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let address = self.address(offset, bytes.len())?;
        // SAFETY: the range is within the allocation, and the call returns when the copy has ended.
        self.0.call(|| unsafe { result::memcpy_dtoh_sync(bytes, address) })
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
