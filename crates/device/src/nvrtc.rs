//! NVIDIA's run-time compiler, which needs no GPU.
#![allow(unsafe_code)]

use crate::cache::{self, Compiled};
use crate::driver::Result;
use cudarc::nvrtc::{result, sys};
use serde::Serialize;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where NVIDIA's wheels, its toolkit and conda put the library. The system's loader looks in none of them.
fn folders() -> Vec<PathBuf> {
    let python = Command::new("python3").args(["-c", "import sys; print(*sys.path[1:], sep='\\n')"]).output();
    let packages = python.map(|reply| String::from_utf8_lossy(&reply.stdout).into_owned()).unwrap_or_default();
    let wheels = packages
        .lines()
        .flat_map(|root| ["nvidia/cuda_nvrtc/lib", "nvidia/cu13/lib"].map(|own| Path::new(root).join(own)));
    let named = [("CUDA_HOME", "lib64"), ("CUDA_PATH", "lib64"), ("CONDA_PREFIX", "lib")];
    let named = named.into_iter().filter_map(|(name, own)| Some(Path::new(&std::env::var_os(name)?).join(own)));
    wheels.chain(named).chain(["/usr/local/cuda/lib64".into()]).filter(|folder| folder.is_absolute()).collect()
}

/// Whether the library is there. Once it is loaded by its path, the loader finds it by its name.
fn load() -> bool {
    // SAFETY: these only load NVIDIA's library, which then stays loaded.
    unsafe {
        sys::is_culib_present() || {
            let mut paths =
                folders().into_iter().flat_map(|own| ["libnvrtc.so.12", "libnvrtc.so.13"].map(|name| own.join(name)));
            let open = |path: &PathBuf| libloading::Library::new(path).map(std::mem::forget).is_ok();
            let Some(found) = paths.find(open) else { return false };
            // It opens its built-in functions by their name alone, which the loader then knows too.
            let beside = found.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            let builtins = beside.filter(|own| own.file_name().to_string_lossy().starts_with("libnvrtc-builtins.so"));
            builtins.for_each(|own| _ = open(&own.path()));
            sys::is_culib_present()
        }
    }
}

pub fn version() -> Result<[i32; 2]> {
    if !load() {
        return Err(
            "NVIDIA's compiler (libnvrtc) was not found. It comes with the CUDA toolkit, and with `pip install \
                    nvidia-cuda-nvrtc-cu12`, or `nvidia-cuda-nvrtc` for CUDA 13"
                .into(),
        );
    }
    let [mut major, mut minor] = [0; 2];
    // SAFETY: the library has loaded, and it has two places to write to.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result().map_err(|error| error.to_string())?;
    Ok([major, minor])
}

fn run(source: &str, options: &[String]) -> Result<Compiled> {
    let source = CString::new(source).map_err(|error| error.to_string())?;
    let program = result::create_program(&source, Some(c"kernels")).map_err(|error| error.to_string())?;
    // SAFETY: the program lives until the last call, and the binary has the size that NVRTC asks for.
    unsafe {
        let (mut size, compiled) = (0, result::compile_program(program, options));
        let cubin = compiled.and_then(|()| sys::nvrtcGetCUBINSize(program, &mut size).result()).and_then(|()| {
            let mut cubin = vec![0_u8; size];
            sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result().map(|()| cubin)
        });
        let log = result::get_program_log(program).unwrap_or_default();
        let log = String::from_utf8_lossy(bytemuck::cast_slice(&log)).trim_end_matches('\0').to_string();
        let _ = result::destroy_program(program);
        cubin.map_err(|error| format!("{error}\n{log}")).map(|cubin| Compiled { cubin, log })
    }
}

/// For sm_`architecture`. Division and roots of `f32` are good to two roundings, as OpenCL's are.
pub fn compile(source: &str, architecture: u32) -> Result<Compiled> {
    let options = format!(
        "--gpu-architecture=sm_{architecture} --prec-div=false --prec-sqrt=false --ftz=true --ptxas-options=-v \
         --diag-suppress=177"
    );
    let key = format!("{:?} {options}\n{source}", version()?);
    let options: Vec<String> = options.split(' ').map(String::from).collect();
    cache::get_or_make(cache::folder().as_deref(), &key, || run(source, &options))
}

/// What one kernel takes of a multiprocessor.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Usage {
    pub kernel: String,
    pub registers: u32,
    /// Stored because the registers ran out.
    pub spilled_bytes: u32,
    pub stack_bytes: u32,
    pub shared_bytes: u32,
}

/// From the log of `ptxas -v`.
pub fn usage(log: &str) -> Vec<Usage> {
    let of_kernel = |text: &str| {
        let before = |unit: &str| text.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
        Some(Usage {
            kernel: text.split_once('\'')?.0.into(),
            registers: before(" registers")?,
            spilled_bytes: before(" bytes spill stores")?,
            stack_bytes: before(" bytes stack frame")?,
            shared_bytes: before(" bytes smem").unwrap_or(0),
        })
    };
    log.split("Compiling entry function '").skip(1).filter_map(of_kernel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_assemblers_report_is_read() {
        let log = "ptxas info    : Compiling entry function 'push' for 'sm_90'\n\
                   ptxas info    : Function properties for push\n\
                   ptxas         .     24 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n\
                   ptxas info    : Used 96 registers, used 1 barriers, 1024 bytes smem\n";
        let expected =
            Usage { kernel: "push".into(), registers: 96, spilled_bytes: 8, stack_bytes: 24, shared_bytes: 1024 };
        assert_eq!(usage(log), [expected]);
    }
}
