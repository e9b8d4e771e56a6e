//! Decides whether the kernels are compiled for AVX-512, which is about a third of the time that they take to compile.
//!
//! They are, unless the machine that builds them is known to lack it. `GYRANT_BUILD_AVX512=1` asks for them anyway.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(avx512_kernels)");
    println!("cargo::rerun-if-env-changed=GYRANT_BUILD_AVX512");
    #[cfg(target_arch = "x86_64")]
    let lacking = !std::arch::is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    let lacking = false;
    if !lacking || std::env::var_os("GYRANT_BUILD_AVX512").is_some() {
        println!("cargo::rustc-cfg=avx512_kernels");
    }
}
