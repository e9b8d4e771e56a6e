//! One species' markers on a device, in the blocks of [`crate::markers`].

use super::source::{CHUNK, GROUP};
use crate::markers::{BLOCK, Domain, MOVING, PARTS};
use crate::model::Model;
use device::{Array, Device, Kernel, Source};
use numerics::simd::Real;
use std::io;

/// The most markers in one transfer.
const MOST_TRANSFERRED: usize = 1 << 18;
/// Their places are 32 bits, with room for a last work-group.
const MOST_MARKERS: usize = 4_000_000_000;

pub struct DeviceMarkers<T> {
    device: Device,
    pub count: usize,
    pub(super) state: Array<T>,
    pub(super) stage: Array<T>,
    pub(super) total: Array<T>,
    /// The number of markers that have left the domain, and their places.
    pub(super) leaving: Array<u32>,
    keys: Array<u32>,
    bins: Array<u32>,
    /// The markers of a transfer, and their values.
    pub(super) places: Array<u32>,
    rows: Array<T>,
    summed: bool,
    whole: bool,
    sorting: [Kernel; 3],
    transfer: Kernel,
    pub(super) sum_moments: Kernel,
    pub(super) sum_sources: Kernel,
    pub(super) reweigh: Kernel,
}

impl<T: Real> DeviceMarkers<T> {
    /// It has room for `count` markers, and holds none.
    pub fn new(
        device: &Device,
        physics: &Source,
        (model, domain): (&Model, &Domain),
        count: usize,
        bins: usize,
    ) -> io::Result<Self> {
        let (program, transferred) =
            (device.compile(physics.clone().code(include_str!("species.c")))?, count.clamp(1, MOST_TRANSFERRED));
        let mut markers = Self {
            device: device.clone(),
            count: 0,
            state: device.array(0)?,
            stage: device.array(0)?,
            total: device.array(0)?,
            leaving: device.array(1)?,
            keys: device.array(0)?,
            bins: device.array(bins)?,
            places: device.array(transferred)?,
            rows: device.array(transferred * (PARTS + 2 * MOVING))?,
            summed: model.integrator.is_summed(),
            whole: domain.is_whole(),
            sorting: program.kernels(["count_bins", "scan_bins", "fill_bins"])?,
            transfer: program.kernel("transfer")?,
            sum_moments: program.kernel("sum_moments")?,
            sum_sources: program.kernel("sum_sources")?,
            reweigh: program.kernel("reweigh")?,
        };
        markers.reserve(count)?;
        Ok(markers)
    }

    /// Growing is rare, so what it holds goes through the host, and the device never needs room for it twice.
    fn reserve(&mut self, count: usize) -> io::Result<()> {
        if count <= self.keys.len() {
            return Ok(());
        }
        let room = (count + if self.whole { 0 } else { count / 16 + 16 * BLOCK }).next_multiple_of(BLOCK);
        if room > MOST_MARKERS {
            return Err(io::Error::other(format!("a device holds at most {MOST_MARKERS} markers of one species")));
        }
        let (device, used, totals) =
            (&self.device, self.count.next_multiple_of(BLOCK), MOVING * usize::from(self.summed));
        for (array, rows) in [(&mut self.state, PARTS), (&mut self.stage, PARTS), (&mut self.total, totals)] {
            let kept = array.head(used * rows);
            *array = device.array(0)?;
            *array = device.array(room * rows)?;
            array.write(0, &kept);
        }
        self.keys = device.array(room)?;
        self.leaving = device.array(1 + if self.whole { 0 } else { room })?;
        Ok(())
    }

    pub(super) fn groups(&self) -> usize {
        self.count.div_ceil(GROUP * CHUNK)
    }

    /// The bytes of its state.
    pub(super) fn bytes(&self) -> usize {
        self.count * PARTS * size_of::<T>()
    }

    /// A counting sort, between steps. The order within a bin is that in which the items arrive.
    pub fn sort(&mut self) {
        let ([count_bins, scan_bins, fill_bins], count) = (&self.sorting, self.count as u32);
        self.bins.clear();
        count_bins.items(self.count, self.bytes() / 2, &[&self.state, &count, &self.keys, &self.bins]);
        scan_bins.groups(1, 2 * self.bins.bytes(), &[&self.bins]);
        fill_bins.items(self.count, 2 * self.bytes(), &[&self.state, &count, &self.keys, &self.bins, &self.stage]);
        std::mem::swap(&mut self.state, &mut self.stage);
    }

    fn carry(&self, places: &[u32], width: usize, inward: bool) {
        let (values, [count, width, inward]) =
            (places.len() * width, [places.len(), width, inward.into()].map(|n| n as u32));
        self.places.write(0, places);
        self.transfer.items(
            values,
            2 * values * size_of::<T>(),
            &[&self.state, &self.stage, &self.total, &self.places, &count, &width, &self.rows, &inward],
        );
    }

    /// The first `width` values of each of these markers.
    pub fn copy(&self, places: &[u32], width: usize) -> Vec<T> {
        let mut rows = vec![T::default(); places.len() * width];
        for (places, rows) in places.chunks(self.places.len()).zip(rows.chunks_mut(self.places.len() * width)) {
            self.carry(places, width, false);
            self.rows.read(0, rows);
        }
        rows
    }

    pub fn copy_all(&self) -> Vec<T> {
        self.copy(&(0..self.count as u32).collect::<Vec<_>>(), PARTS)
    }

    fn put(&self, places: &[u32], rows: &[T], width: usize) {
        for (places, rows) in places.chunks(self.places.len()).zip(rows.chunks(self.places.len() * width)) {
            self.rows.write(0, rows);
            self.carry(places, width, true);
        }
    }

    /// The places, in order, of those that the last push took out of the domain.
    pub fn take_leaving(&self) -> Vec<u32> {
        let mut places = vec![0; self.leaving.head(1)[0] as usize];
        self.leaving.read(1, &mut places);
        self.leaving.write(0, &[0]);
        places.sort_unstable();
        places
    }

    /// Drops the markers at the places `left`, which are in order, and returns where it has put the arrivals. Places that
    /// are left over are filled from the end.
    pub fn replace(&mut self, left: &[u32], arrivals: &[T], width: usize) -> io::Result<Vec<u32>> {
        let (before, coming) = (self.count as u32, arrivals.len() / width);
        let after = self.count + coming - left.len();
        self.reserve(after)?;
        let mut places: Vec<u32> =
            left.iter().copied().take_while(|&place| place < after as u32).chain(before..after as u32).collect();
        let last: Vec<u32> = (after as u32..before).filter(|place| left.binary_search(place).is_err()).collect();
        self.put(&places.split_off(coming), &self.copy(&last, width), width);
        self.put(&places, arrivals, width);
        self.count = after;
        Ok(places)
    }
}
