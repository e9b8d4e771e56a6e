//! Typed memory on a device.

use crate::Device;
use crate::driver::Memory;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use bytesize::ByteSize;
use num_complex::Complex;
use parallel::Communicator;
use std::any::TypeId;
use std::io;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// What an array may hold: `f32`, `f64`, `i32` or `u32`, alone or in twos or fours.
pub trait Element: Pod + Send + Sync {}

impl<T: Pod + Send + Sync> Element for T {}

/// The C name of an element's numbers, and how many it has.
pub(crate) fn shape<T: Element>() -> (&'static str, usize) {
    fn of<T: 'static, S: 'static>(name: &'static str) -> Option<(&'static str, usize)> {
        let types = [TypeId::of::<S>(), TypeId::of::<[S; 2]>(), TypeId::of::<Complex<S>>(), TypeId::of::<[S; 4]>()];
        types.contains(&TypeId::of::<T>()).then_some((name, size_of::<T>() / size_of::<S>()))
    }
    let found = of::<T, f32>("float").or(of::<T, f64>("double")).or(of::<T, i32>("int")).or(of::<T, u32>("uint"));
    found.unwrap_or((std::any::type_name::<T>(), 1))
}

/// Kernels and transfers take it by shared reference, since the device puts them in order.
pub struct Array<T> {
    pub(crate) memory: Box<dyn Memory>,
    pub(crate) device: Device,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// An array of zeros.
    pub fn array<T: Element>(&self, len: usize) -> io::Result<Array<T>> {
        let (bytes, own) = (len.saturating_mul(size_of::<T>()) as u64, self.description());
        let free = self.free_bytes();
        let refuse = |cause: String| {
            let text = format!("{} has no room for an array of {}: {cause}", own.name, ByteSize(bytes).display().si());
            io::Error::new(io::ErrorKind::OutOfMemory, text)
        };
        for (limit, what) in [(free, "is left"), (own.largest_array_bytes, "is the most for one array")] {
            if bytes > limit {
                return Err(refuse(format!("{} {what}", ByteSize(limit).display().si())));
            }
        }
        // Neither runtime has empty arrays, and OpenCL finds memory only when it is first used.
        let (size, driver) = (bytes.max(16) as usize, &self.shared.driver);
        let memory = driver.allocate(size).map_err(refuse)?;
        memory.clear(size).and_then(|()| driver.finish()).map_err(refuse)?;
        self.shared.held.fetch_add(bytes, Relaxed);
        Ok(Array { memory, device: self.clone(), len, element: PhantomData })
    }

    pub fn upload<T: Element>(&self, values: &[T]) -> io::Result<Array<T>> {
        self.array(values.len()).inspect(|array| array.write(0, values))
    }

    /// Those of its memory that are not in arrays.
    pub fn free_bytes(&self) -> u64 {
        self.description().memory_bytes.saturating_sub(self.shared.held.load(Relaxed))
    }
}

impl<T: Element> Array<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The drivers' copies rest on this, so it has no sum that could wrap.
    fn check(&self, first: usize, count: usize) {
        assert!(first <= self.len && count <= self.len - first, "a transfer stays within its array");
    }

    /// Sets the elements from `first` on.
    pub fn write(&self, first: usize, values: &[T]) {
        self.check(first, values.len());
        if !values.is_empty() {
            let write = || self.memory.write(first * size_of::<T>(), cast_slice(values));
            self.device.submit("to the device", "transfer", size_of_val(values), write);
        }
    }

    /// Sets all elements, from parts that lie end to end. Small parts travel together, since each transfer waits.
    pub fn write_parts<'a>(&self, parts: impl Iterator<Item = &'a [T]>) {
        let (mut first, mut gathered) = (0, Vec::new());
        for part in parts {
            gathered.extend_from_slice(part);
            if size_of_val(&gathered[..]) >= 1 << 20 {
                self.write(first, &gathered);
                first += gathered.drain(..).len();
            }
        }
        assert_eq!(first + gathered.len(), self.len, "the parts fill the array");
        self.write(first, &gathered);
    }

    pub fn read(&self, first: usize, values: &mut [T]) {
        self.check(first, values.len());
        if !values.is_empty() {
            let bytes = size_of_val(values);
            let read = || self.memory.read(first * size_of::<T>(), cast_slice_mut(values));
            self.device.submit("to the host", "transfer", bytes, read);
        }
    }

    /// Its first `count` elements.
    pub fn head(&self, count: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); count];
        self.read(0, &mut values);
        values
    }

    pub fn to_vec(&self) -> Vec<T> {
        self.head(self.len)
    }

    pub fn clear(&self) {
        if !self.is_empty() {
            self.device.submit("clear", "kernel", self.bytes(), || self.memory.clear(self.bytes()));
        }
    }

    /// Sums its `f64` values over some ranks, through the host. Returns the time that took.
    pub fn sum_over(&self, ranks: &Communicator) -> Duration {
        if ranks.ranks() == 1 {
            return Duration::ZERO;
        }
        let (mut values, started) = (self.to_vec(), Instant::now());
        ranks.sum(cast_slice_mut(&mut values));
        self.write(0, &values);
        started.elapsed()
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        self.device.shared.held.fetch_sub((self.len * size_of::<T>()) as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "a transfer stays within its array")]
    fn a_transfer_whose_end_wraps_around_is_refused() {
        crate::Compiler::new(90).device().array::<f32>(4).unwrap().write(usize::MAX, &[0.0; 2]);
    }
}
