//! A device's copy bandwidth, and its gathers and atomic sums against the dispersion of their accesses.

use crate::{Array, Device, Program, Source};
use std::io;
use std::time::Instant;

const GROUP: usize = 256;
/// By each item.
const ACCESSES: usize = 64;
/// The values that are gathered from or added to: 16 MB, as in a large PIC mesh.
const VALUES: usize = 1 << 22;

pub fn compile(device: &Device) -> io::Result<Program> {
    device.compile(Source::new::<f32>(GROUP).define("ACCESSES", ACCESSES).code(include_str!("probes.c")))
}

/// The least of several runs, after one that may compile.
fn seconds(device: &Device, launch: impl Fn()) -> f64 {
    let timed = |_| {
        let started = Instant::now();
        launch();
        device.finish();
        started.elapsed().as_secs_f64()
    };
    (0..5).map(timed).skip(1).fold(f64::INFINITY, f64::min)
}

/// Bytes read and written in a second, between arrays far larger than any cache.
pub fn copy_bandwidth(device: &Device) -> io::Result<f64> {
    let own = device.description();
    let count = (1_u64 << 30).min(own.memory_bytes / 4).min(own.largest_array_bytes) as usize / 16;
    let (from, to): (Array<[f32; 4]>, Array<[f32; 4]>) = (device.array(count)?, device.array(count)?);
    let (copy, bytes) = (compile(device)?.kernel("copy")?, 2 * from.bytes());
    Ok(bytes as f64 / seconds(device, || copy.items(count, bytes, &[&from, &to, &(count as u32)])))
}

/// Seconds for each `f32` gathered, and for each added atomically, when the accesses of 32 neighbouring items fall at
/// random within `span` values, a power of two. An error says that a sum came out wrong.
pub fn accesses(device: &Device, span: usize) -> io::Result<[f64; 2]> {
    let (program, own) = (compile(device)?, device.description());
    let items = GROUP * own.units * if own.is_cpu { 32 } else { 256 };
    let (values, sums) = (device.upload(&vec![1_f32; VALUES])?, device.array::<f32>(items)?);
    let (gather, scatter, span, mask) =
        (program.kernel("gather")?, program.kernel("scatter")?, span as u32, VALUES as u32 - 1);
    let reading = seconds(device, || gather.items(items, 0, &[&values, &sums, &span, &mask]));
    let add = || scatter.items(items, 0, &[&values, &span, &mask]);
    let adding = seconds(device, add);
    values.clear();
    add();
    let totals = [&sums, &values].map(|array| array.to_vec().into_iter().map(f64::from).sum::<f64>());
    if totals != [(items * ACCESSES) as f64; 2] {
        return Err(io::Error::other(format!("{} accesses summed to {totals:?}", items * ACCESSES)));
    }
    Ok([reading, adding].map(|seconds| seconds / (items * ACCESSES) as f64))
}
