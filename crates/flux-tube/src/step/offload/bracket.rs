//! The flow and the bracket on a device, for a batch of planes at a time.

use crate::model::Model;
use crate::setup::Wavenumbers;
use device::{Array, Device, Fft, Kernel, Source};
use num_complex::Complex;
use numerics::fft;
use numerics::simd::Real;
use std::f64::consts::TAU;
use std::io;

/// For the half-transformed values of a batch. It is far more than a launch needs to fill a device.
const BATCH_BYTES: usize = 256 << 20;

pub struct Bracket<T> {
    /// In a batch.
    pub planes: usize,
    /// The bracket of a batch.
    pub transfer: Array<[T; 2]>,
    x: Fft,
    kx_min: f64,
    lanes: usize,
    ky_modes: usize,
    speeds: usize,
    phases: Array<[T; 2]>,
    mixed: Array<[T; 2]>,
    gradients: Array<[T; 2]>,
    rates: Array<T>,
    kernels: [Kernel; 5],
}

impl<T: Real> Bracket<T> {
    /// There is none in a linear run. It must be tuned before use.
    pub fn new(device: &Device, model: &Model, source: Source) -> io::Result<Option<Self>> {
        let Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics } = model.grid.wavenumbers else {
            return Ok(None);
        };
        let [x, y] =
            [x_harmonics, y_harmonics].map(|most| Fft::new(fft::points(most)).expect("its factors are 2, 3 and 5"));
        let (pair, speeds, ky_modes) = (2 * size_of::<T>(), model.domain.velocity.len(), y_harmonics + 1);
        let lanes = Fft::lanes(device, pair, 2 * x.points.max(y.points))?;
        let (each, sheets) = (2 * ky_modes * x.points, model.domain.planes() * (1 + usize::from(model.magnetic())));
        let planes = (BATCH_BYTES / (each * speeds * pair)).clamp(1, model.domain.planes());
        let source = Fft::define_all(source, lanes, &[("x", &x), ("y", &y)])
            .define_all([
                ("X_POINTS", x.points),
                ("Y_POINTS", y.points),
                ("KY_MODES", ky_modes),
                ("KX_MODES", 2 * x_harmonics + 1),
            ])
            .define_all([("KX_MAX", kx_min * x_harmonics as f64), ("KY_MAX", ky_min * y_harmonics as f64)])
            .define("BOUNDLESS", f64::INFINITY)
            .define("SHEARED", model.physics.flow_shear != 0.0);
        let program = device.compile(source.code(include_str!("bracket.c")))?;
        Ok(Some(Self {
            transfer: device.array(planes * model.modes().len() * speeds)?,
            phases: device.array(ky_modes * x.points)?,
            mixed: device.array((planes * speeds).next_multiple_of(lanes) * each)?,
            gradients: device.array(sheets * x.points * y.points)?,
            rates: device.array(sheets)?,
            kernels: program.kernels(["along_x", "find_flow", "multiply", "back_along_x", "find_fastest"])?,
            planes,
            x,
            kx_min,
            lanes,
            ky_modes,
            speeds,
        }))
    }

    /// Sets the offset of kx for each harmonic of ky.
    pub fn tune(&self, offsets: impl Iterator<Item = f64>) {
        let (x, spacing) = (&self.x, TAU / self.kx_min / self.x.points as f64);
        let angles =
            offsets.flat_map(|offset| (0..x.points).map(move |entry| offset * spacing * x.position(entry) as f64));
        self.phases
            .write(0, &angles.map(Complex::cis).map(|phase| [phase.re, phase.im].map(T::from_f64)).collect::<Vec<_>>());
    }

    /// The work-groups along x and along y, and the bytes in `mixed` and in the modes, of this many sheets.
    fn sizes(&self, sheets: usize) -> [usize; 4] {
        let bundles = sheets.div_ceil(self.lanes);
        let mixed = sheets * 2 * self.ky_modes * self.x.points * size_of::<[T; 2]>();
        [
            bundles * self.ky_modes,
            bundles * self.x.points / 2,
            mixed,
            sheets * self.transfer.bytes() / (self.planes * self.speeds),
        ]
    }

    /// Takes ∇χ to real space.
    pub fn update(&self, chi: &Array<[T; 2]>, waves: &Array<[T; 4]>) {
        let ([along_x, find_flow, ..], most) = (&self.kernels, self.planes * self.speeds);
        for first in (0..self.rates.len()).step_by(most) {
            let count = most.min(self.rates.len() - first);
            let ([lines, columns, mixed, modes], flow) =
                (self.sizes(count), count * self.gradients.bytes() / self.rates.len());
            let [first, count] = [first, count].map(|n| n as u32);
            along_x.groups(lines, modes + mixed, &[chi, &1_u32, &first, &count, waves, &self.phases, &self.mixed]);
            find_flow.groups(columns, mixed + flow, &[&self.mixed, &first, &count, &self.gradients]);
        }
    }

    /// Sets `transfer` for `planes` planes of g from `first` on.
    pub fn apply(
        &self,
        g: &Array<[T; 2]>,
        [first, planes]: [usize; 2],
        waves: &Array<[T; 4]>,
        profiles: &Array<[T; 4]>,
    ) {
        let ([along_x, _, multiply, back_along_x, _], [lines, columns, mixed, modes]) =
            (&self.kernels, self.sizes(planes * self.speeds));
        let [first, count] = [first, planes].map(|planes| (planes * self.speeds) as u32);
        along_x.groups(lines, modes + mixed, &[g, &0_u32, &first, &count, waves, &self.phases, &self.mixed]);
        multiply.groups(columns, mixed + mixed / 2, &[&self.mixed, &first, &count, &self.gradients, profiles]);
        back_along_x.groups(lines, mixed / 2 + modes, &[&self.mixed, &count, &self.phases, &self.transfer]);
    }

    /// The largest advection frequency of each sheet of χ.
    pub fn rates(&self) -> Vec<f64> {
        self.kernels[4].groups(self.rates.len(), self.gradients.bytes(), &[&self.gradients, &self.rates]);
        self.rates.to_vec().into_iter().map(T::to_f64).collect()
    }
}
