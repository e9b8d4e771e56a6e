//! The implicit scheme's bracket on a device, for a batch of points at a time.

use super::grid::Grid;
use crate::implicit::fixed::Fixed;
use crate::setup::Wavenumbers;
use device::{Array, Device, Fft, Kernel, Source};
use numerics::simd::Real;
use numerics::{Complex, fft};
use std::f64::consts::TAU;
use std::io;

/// For the half-transformed values of a batch. On an H100, batches that fit its cache are too short to fill it.
const BATCH_BYTES: usize = 256 << 20;
/// A work-group takes several short columns, while eight groups still share a multiprocessor.
const COLUMN_BYTES: usize = 26 << 10;
/// The items of a work-group along x, and along y.
const GROUPS: [usize; 2] = [128, 256];

/// H and the fields of every mode, with their gyro-averages, and where their rates go.
#[derive(Clone, Copy)]
pub struct Planes<'a, T> {
    pub values: &'a Array<T>,
    pub fields: &'a Array<Complex>,
    pub shapes: &'a Array<T>,
    pub rates: &'a Array<T>,
}

/// `bracket.c` describes its arrays.
pub struct Bracket<T> {
    /// All of this rank's, those of a bundle, and those of a batch.
    points: usize,
    lanes: usize,
    batch: usize,
    /// The work-groups of a bundle in each of the three passes.
    groups: [usize; 3],
    kx_min: f64,
    rows: Array<f64>,
    unsheared: Array<f64>,
    positions: Array<f64>,
    places: Array<u32>,
    phases: Array<[T; 2]>,
    mixed: Array<[T; 2]>,
    fastest: Array<T>,
    along_x: [Kernel; 4],
    multiply: Kernel,
}

impl<T: Real> Bracket<T> {
    /// There is none in a linear run. `source` has the code of `rates.c`, for work-groups of a given size.
    pub fn new(
        device: &Device,
        Fixed { model, chains, .. }: &Fixed<T>,
        points: usize,
        source: impl Fn(usize) -> Source,
    ) -> io::Result<Option<Self>> {
        let Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics } = model.grid.wavenumbers else {
            return Ok(None);
        };
        let [x, y] =
            [x_harmonics, y_harmonics].map(|most| Fft::new(fft::points(most)).expect("its factors are 2, 3 and 5"));
        let (kinds, ky_modes, pair) = (3 + usize::from(model.magnetic()), y_harmonics + 1, 2 * size_of::<T>());
        let lanes = Fft::lanes(device, pair, (2 * x.points).max(kinds * y.points))?;
        let fits =
            |columns: &usize| x.points % columns == 0 && columns * kinds * y.points * lanes * pair <= COLUMN_BYTES;
        let columns = [4, 3, 2].into_iter().find(fits).unwrap_or(1);
        let program = |group: usize| {
            let source = Fft::define_all(source(group), lanes, &[("x", &x), ("y", &y)])
                .define_all([
                    ("X_POINTS", x.points),
                    ("Y_POINTS", y.points),
                    ("KY_MODES", ky_modes),
                    ("COLUMNS", columns),
                ])
                .define_all([("KX_MAX", kx_min * x_harmonics as f64), ("KY_MAX", ky_min * y_harmonics as f64)])
                .define("SHEARED", model.physics.flow_shear != 0.0);
            device.compile(source.code(include_str!("bracket.c")))
        };
        let (each, bundles) = (kinds * ky_modes * 2 * x.points * lanes, points.div_ceil(lanes).max(1));
        let batch = bundles.div_ceil((bundles * each * pair).div_ceil(BATCH_BYTES));
        let mut places = vec![0; chains.order.len()];
        chains.order.iter().zip(0..).for_each(|(&mode, place)| places[mode] = place);
        let rows = model.grid.modes.iter().step_by(model.grid.kx_modes()).map(|mode| mode.ky);
        let positions = (0..x.points).map(|entry| TAU / kx_min * x.position(entry) as f64 / x.points as f64);
        Ok(Some(Self {
            rows: device.upload(&Vec::from_iter(rows))?,
            unsheared: device.upload(&Vec::from_iter(chains.order.iter().map(|&mode| model.grid.modes[mode].kx)))?,
            positions: device.upload(&Vec::from_iter(positions))?,
            places: device.upload(&places)?,
            phases: device.array(ky_modes * x.points)?,
            mixed: device.array(batch * each)?,
            fastest: device.array(batch * x.points / columns)?,
            along_x: program(GROUPS[0])?.kernels([
                "follow_flow",
                "slopes_along_x",
                "bracket_along_x",
                "take_fastest",
            ])?,
            multiply: program(GROUPS[1])?.kernel("multiply_slopes")?,
            groups: [kinds * ky_modes, x.points / columns, ky_modes],
            batch: batch * lanes,
            points,
            lanes,
            kx_min,
        }))
    }

    /// Gives `waves` and the bracket the kx to which a flow of this strain has moved the modes.
    pub fn follow_flow(&self, strain: f64, waves: &Array<[T; 4]>) {
        let Self { kx_min, rows, unsheared, positions, phases, .. } = self;
        self.along_x[0].items(phases.len(), 0, &[&strain, kx_min, rows, unsheared, positions, waves, phases]);
    }

    pub fn apply(&self, grid: &Grid<T>, waves: &Array<[T; 4]>, Planes { values, fields, shapes, rates }: Planes<T>) {
        let Self { places, phases, mixed, along_x: [_, outward, back, _], .. } = self;
        for first in (0..self.points).step_by(self.batch) {
            let (count, first) = (self.batch.min(self.points - first), first as u32);
            let [slopes, products, results] = self.groups.map(|groups| groups * count.div_ceil(self.lanes));
            let [state, averages] = [values, shapes].map(|array| array.bytes() / self.points * count);
            let (all, kept) = (mixed.bytes() / self.batch * count, 2 * phases.bytes() * count);
            outward.groups(
                slopes,
                state + averages + all,
                &[values, fields, shapes, &grid.particles, waves, places, phases, &first, mixed],
            );
            self.multiply.groups(products, all + kept, &[mixed, &self.fastest]);
            back.groups(results, kept + state, &[mixed, &grid.particles, places, phases, &first, rates]);
        }
    }

    /// Puts the largest frequency of advection since the last call in the tally.
    pub fn tally_flow(&self, grid: &Grid<T>) {
        self.along_x[3].groups(1, 0, &[&self.fastest, &(self.fastest.len() as u32), &grid.tally]);
    }
}
