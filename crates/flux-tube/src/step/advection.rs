//! The flow that the bracket advects with: ∇χ of every plane, in real space.

use super::bracket::Bracket;
use super::transpose::{BUFFERS, Transposes, columns};
use super::workers::Workers;
use crate::model::Model;
use crate::operator::Field;
use crate::setup::Wavenumbers;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::fft;
use numerics::simd::{Real, lanes};
use parallel::Stage;
use std::time::Duration;

pub struct Advection<T> {
    pub bracket: Bracket<T>,
    /// Absent unless ky is split.
    pub transposes: Option<Transposes<T>>,
    /// A *sheet* is χ₀ or χ₁ of one plane. This many make a plane.
    sheets: usize,
    gradients: Buffer<T>,
    /// Each sheet's largest advection frequency, in this rank's columns.
    pub rates: Vec<f64>,
}

impl<T: Real> Advection<T> {
    /// There is none in a linear run. A batch has at most `items` vectors of planes.
    pub fn new(model: &Model, lanes: usize, items: usize) -> std::io::Result<Option<Self>> {
        let Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics } = model.grid.wavenumbers else {
            return Ok(None);
        };
        let (domain, sheets) = (&model.domain, 1 + usize::from(model.magnetic()));
        let (rank, ranks) = (domain.along_ky.rank(), domain.along_ky.ranks());
        let columns = columns(fft::points(x_harmonics), ranks, rank);
        let bracket = Bracket::new([kx_min, ky_min], [x_harmonics, y_harmonics], domain.ky.clone(), columns);
        Ok(Some(Self {
            transposes: (ranks > 1)
                .then(|| Transposes::new(domain, &bracket, y_harmonics + 1, lanes, items))
                .transpose()?,
            gradients: Buffer::zeroed(domain.planes() * sheets * bracket.gradient_len())?,
            rates: vec![0.0; domain.planes() * sheets],
            bracket,
            sheets,
        }))
    }

    pub fn gradient(&self, plane: usize) -> &[T] {
        let len = self.sheets * self.bracket.gradient_len();
        &self.gradients[plane * len..][..len]
    }

    /// Takes ∇χ to real space, one sheet in each lane, and returns the time spent waiting for messages.
    pub fn update(&mut self, model: &Model, workers: &Workers<T>, field: &Field<T>) -> Duration {
        let Self { bracket, transposes, sheets, gradients, rates } = self;
        let (domain, level, lanes, count) = (&model.domain, workers.level, lanes::<T>(workers.level), rates.len());
        let sheet = |n: usize| &field.gyroaveraged[n % *sheets][domain.first_row(n / *sheets)..][..domain.modes.len()];
        let begin = |item: usize, packed: &mut [T], workspace: &mut _| {
            bracket.pack((item * lanes..count).take(lanes).map(sheet), lanes, packed);
            dispatch!(level, simd => bracket.synthesise_x(simd, packed, 2 * lanes, workspace));
        };
        let finish = |(gradients, rates): &mut (&mut [T], &mut [f64]), workspace: &mut _| {
            dispatch!(level, simd => bracket.gradients(simd, gradients, rates, workspace));
        };
        let mut items: Vec<_> =
            gradients.chunks_mut(lanes * bracket.gradient_len()).zip(rates.chunks_mut(lanes)).collect();
        let Some(Transposes { outward: leg, items: most, .. }) = transposes else {
            parallel::for_items(&mut items, 1, &|item, outputs| {
                let _span = domain.all.timeline.phase("bracket");
                workers.with_bracket(|packed, workspace| {
                    begin(item, packed, workspace);
                    finish(outputs, workspace);
                });
            });
            return Duration::ZERO;
        };
        type Batch<'a, 'b, T> = &'a mut [(&'b mut [T], &'b mut [f64])];
        let send = |index: usize, batch: &mut Batch<T>| {
            let mut buffer = leg.sent.buffer(index);
            parallel::for_items(&mut leg.sent.runs(&mut buffer, batch.len(), 1), 1, &|item, pieces| {
                let _span = domain.all.timeline.phase("bracket");
                workers.with_bracket(|packed, workspace| {
                    begin(index * *most + item, packed, workspace);
                    leg.sent.put(pieces, 0, &workspace.mixed);
                });
            });
        };
        let carry = |index: usize, batch: &mut Batch<T>| leg.carry(domain, index, batch.len());
        let receive = |index: usize, batch: &mut Batch<T>| {
            let mut buffer = leg.received.buffer(index);
            let mut runs: Vec<_> =
                leg.received.runs(&mut buffer, batch.len(), 1).into_iter().zip(&mut **batch).collect();
            parallel::for_items(&mut runs, 1, &|_, (pieces, outputs)| {
                let _span = domain.all.timeline.phase("bracket");
                workers.with_bracket(|_, workspace| {
                    leg.received.get(pieces, 0, &mut workspace.mixed);
                    finish(outputs, workspace);
                });
            });
        };
        let stages = [Stage::Compute(&send), Stage::Communicate(&carry), Stage::Compute(&receive)];
        workers.pipeline.run(&mut items.chunks_mut(*most).collect::<Vec<_>>(), &stages, BUFFERS)
    }
}
