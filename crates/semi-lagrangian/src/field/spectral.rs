//! Fields as sums of exp i(mχ + kφ). A ring's modes are `[k][m]`, with m rising.

use crate::grid::Grid;
use crate::model::Model;
use numerics::Complex;
use numerics::fourier::Fourier;
use parallel::PerThread;
use std::convert::Infallible;

pub struct Spectral {
    grid: Grid,
    aligned: bool,
    /// The transforms in χ and in φ.
    fourier: Vec<Fourier>,
    /// A ring's values in either order, and the transforms' own memory.
    scratch: PerThread<[Vec<Complex>; 3]>,
    /// The m of each column.
    pub poloidal: Vec<f64>,
}

impl Spectral {
    pub fn new(model: &Model) -> Self {
        let (grid, count) = (model.grid.clone(), model.grid.angles);
        let (fourier, ring) = (Fourier::of_lengths(&[count, grid.planes]), || vec![Complex::ZERO; count * grid.planes]);
        let Ok(scratch) = PerThread::new(|| Ok::<_, Infallible>([ring(), ring(), Fourier::scratch(&fourier)]));
        let poloidal =
            (0..count).map(|column| (column as f64 - (count / 2) as f64) * f64::from(grid.wedges[0])).collect();
        Self { grid, aligned: model.field_aligned, fourier, scratch, poloidal }
    }

    pub fn ring_len(&self) -> usize {
        self.grid.angles * self.grid.planes
    }

    /// The k that a row stands for, among all that the planes cannot tell apart: the smallest or, if interpolation follows
    /// the field, the one with the smallest k∥. `twist` is mι. There is none if two are as good.
    pub fn toroidal(&self, row: usize, twist: f64) -> Option<f64> {
        let (wedges, twist) = (f64::from(self.grid.wedges[1]), if self.aligned { twist } else { 0.0 });
        let (toroidal, period) = (row as f64 * wedges, self.grid.planes as f64 * wedges);
        let turns = (toroidal + twist) / period;
        ((turns - turns.round()).abs() < 0.499).then(|| toroidal - period * turns.round())
    }

    /// The highest m of an even number has no sign, so it is dropped.
    pub fn analyse(&self, field: &[f64], modes: &mut [Complex]) {
        let (count, planes, scale) = (self.grid.angles, self.grid.planes, 1.0 / self.ring_len() as f64);
        parallel::for_each(modes.chunks_mut(self.ring_len()).zip(field.chunks(self.grid.sheet())), |(modes, sheet)| {
            let [rows, columns, memory] = &mut *self.scratch.mine();
            for (row, values) in rows.chunks_mut(count).zip(sheet.chunks(self.grid.pitch())) {
                row.iter_mut().zip(values).for_each(|(slot, value)| *slot = (scale * value).into());
            }
            self.fourier[0].forward.process_with_scratch(rows, memory);
            rows.chunks_mut(count).for_each(|row| row.rotate_right(count / 2));
            transpose(rows, columns, count);
            columns[..planes * (1 - count % 2)].fill(Complex::ZERO);
            self.fourier[1].forward.process_with_scratch(columns, memory);
            transpose(columns, modes, planes);
        });
    }

    /// Shows the values, as `[φ][χ]`, of the field whose modes `fill` sets.
    pub fn synthesise(&self, fill: impl FnOnce(&mut [Complex]), show: impl FnOnce(&[Complex])) {
        let ([rows, columns, memory], count) = (&mut *self.scratch.mine(), self.grid.angles);
        fill(rows);
        transpose(rows, columns, count);
        self.fourier[1].inverse.process_with_scratch(columns, memory);
        transpose(columns, rows, self.grid.planes);
        rows.chunks_mut(count).for_each(|row| row.rotate_left(count / 2));
        self.fourier[0].inverse.process_with_scratch(rows, memory);
        show(rows);
    }

    /// Sets a field from its modes.
    pub fn restore(&self, modes: &[Complex], field: &mut [f64]) {
        parallel::for_each(field.chunks_mut(self.grid.sheet()).zip(modes.chunks(self.ring_len())), |(sheet, modes)| {
            let show = |values: &[Complex]| {
                for (row, values) in sheet.chunks_mut(self.grid.pitch()).zip(values.chunks(self.grid.angles)) {
                    row.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.re);
                }
            };
            self.synthesise(|ring| ring.copy_from_slice(modes), show);
        });
    }
}

/// `from` has rows of this length.
fn transpose(from: &[Complex], to: &mut [Complex], len: usize) {
    for (column, to) in to.chunks_exact_mut(from.len() / len).enumerate() {
        to.iter_mut().zip(from[column..].iter().step_by(len)).for_each(|(to, from)| *to = *from);
    }
}
