//! The distribution on a device, the tables of its linear terms, and the passes of `rows.c`.

use crate::model::Model;
use crate::operator::{Operator, Plane, RowSums, Weights};
use crate::step::stencil::{GILL, Pass};
use device::{Array, Device, Kernel, Source};
use numerics::simd::Real;
use std::io;
use std::time::{Duration, Instant};

/// The items that share a row: enough to read whole sectors, and few enough to share the work on its χ.
pub const ROW_ITEMS: usize = 8;

pub struct Rows<T> {
    pub current: Array<[T; 2]>,
    pub next: Array<[T; 2]>,
    /// Gill's second register, without ghosts.
    pub register: Array<[T; 2]>,
    pub moments: Array<[T; 2]>,
    /// With all terms, and with only those that dissipate.
    pub planes: [Array<T>; 2],
    weights: [Array<[T; 4]>; 2],
    pub profiles: Array<[T; 4]>,
    pub waves: Array<[T; 4]>,
    neighbours: Array<i32>,
    ends: Array<i32>,
    end_weights: Array<T>,
    sources: Array<i32>,
    /// `[below, above][slab][z][mode][v∥]`.
    halos: Array<[T; 2]>,
    totals: Array<[T; 2]>,
    kernels: [Kernel; 4],
}

/// The scalars and the weights of every plane, as `rows.c` reads them, with this `part` of their terms.
fn tables<T: Real>(operator: &Operator<T>, part: fn(&Plane<T>) -> Plane<T>) -> (Vec<T>, Vec<[T; 4]>) {
    let (mut scalars, mut weights, zero) = (Vec::new(), Vec::new(), T::default());
    for (index, plane) in operator.planes.iter().map(part).enumerate() {
        let Plane { dissipation, response, streaming_field, dissipation_field, max_drift_frequency, .. } = plane;
        let own = [&dissipation[..], &[response], &streaming_field, &dissipation_field, &[max_drift_frequency]];
        own.into_iter().for_each(|values| scalars.extend_from_slice(values));
        for v in 0..operator.profiles.root.len() {
            let Weights { along_z, along_velocity, centre, drift: [x, y], drive, current, .. } =
                operator.weights(index, &plane, zero, |table| table[v]);
            weights.extend([along_z, along_velocity, [centre, x, y, drive], [current, zero, zero, zero]]);
        }
    }
    (scalars, weights)
}

impl<T: Real> Rows<T> {
    /// `source` has the code of `rows.c`. It must be tuned before use.
    pub fn new(device: &Device, model: &Model, operator: &Operator<T>, source: Source) -> io::Result<Self> {
        let (domain, speeds, own) = (&model.domain, model.domain.velocity.len(), &operator.profiles);
        let (rows, padded) = (domain.planes() * domain.modes.len(), domain.slabs() * domain.slab_rows());
        let profiles = (0..speeds).map(|v| [own.speed[v], own.square[v], own.root[v], T::default()]);
        let (mut ends, mut end_weights) = (Vec::new(), Vec::new());
        for end in &operator.ends {
            ends.extend([end_weights.len() as i32, end.as_ref().map_or(-1, |end| end.beside as i32)]);
            end_weights.extend(end.iter().flat_map(|end| {
                [&end.own[..], &end.other, &end.entering[0], &end.entering[1], &[end.response]].concat()
            }));
        }
        let (all, dissipative) = (tables(operator, |plane| *plane), tables(operator, Plane::dissipative_part));
        Ok(Self {
            current: device.array(padded * speeds)?,
            next: device.array(padded * speeds)?,
            register: device.array(rows * speeds)?,
            moments: device.array(rows * (1 + usize::from(model.magnetic())))?,
            planes: [device.upload(&all.0)?, device.upload(&dissipative.0)?],
            weights: [device.upload(&all.1)?, device.upload(&dissipative.1)?],
            profiles: device.upload(&profiles.collect::<Vec<_>>())?,
            waves: device.array(domain.modes.len())?,
            neighbours: device.upload(operator.neighbours.as_flattened())?,
            ends: device.upload(&ends)?,
            end_weights: device.upload(&end_weights)?,
            sources: device.array(domain.modes.len())?,
            halos: device.array((padded - rows) * speeds)?,
            totals: device.array(RowSums::PAIRS * rows)?,
            kernels: device.compile(source)?.kernels(["advance", "remap", "sum_budget", "carry_halos"])?,
        })
    }

    pub fn tune(&self, model: &Model, operator: &Operator<T>) {
        let all = model.modes().iter().zip(&operator.modes).zip(&operator.factors);
        let waves = all.map(|((mode, wave), factor)| [T::from_f64(mode.kx), wave.ky, wave.hyperdiffusion, factor[0]]);
        self.waves.write(0, &waves.collect::<Vec<_>>());
    }

    /// Those of a pass over all rows.
    pub fn items(&self) -> usize {
        self.totals.len() / RowSums::PAIRS * ROW_ITEMS
    }

    /// Writes `count` planes of `next` from `first` on. `transfer` is their bracket, which only a stage uses.
    pub fn advance(
        &self,
        pass: Pass,
        [first, count]: [usize; 2],
        chi: &Array<[T; 2]>,
        transfer: Option<&Array<[T; 2]>>,
    ) {
        let weights = match pass {
            Pass::Stage(stage, step) => {
                [1.0, GILL[stage][0] * step, GILL[stage][1], GILL[stage][2] * step, GILL[stage][3]]
            }
            Pass::Rate | Pass::Dissipation => [0.0, 1.0, 0.0, 0.0, 0.0],
        };
        let ([keep, a, b, c, d], rows) = (weights.map(T::from_f64), count * self.waves.len());
        let arrays =
            2 + usize::from(transfer.is_some()) + usize::from(weights[2] != 0.0) + usize::from(weights[3] != 0.0);
        self.kernels[0].items(
            rows * ROW_ITEMS,
            rows * self.profiles.len() * arrays * size_of::<[T; 2]>(),
            &[
                &self.current,
                &self.next,
                &self.register,
                &self.moments,
                chi,
                transfer.unwrap_or(chi),
                &self.planes[usize::from(pass == Pass::Dissipation)],
                &self.weights[usize::from(pass == Pass::Dissipation)],
                &self.profiles,
                &self.waves,
                &self.neighbours,
                &self.ends,
                &self.end_weights,
                &(first as u32),
                &(count as u32),
                &keep,
                &a,
                &b,
                &c,
                &d,
            ],
        );
    }

    /// Gives each mode of `next` the values of its source, if it has one.
    pub fn remap(&self, sources: impl Iterator<Item = Option<usize>>) {
        self.sources.write(0, &sources.map(|source| source.map_or(-1, |mode| mode as i32)).collect::<Vec<_>>());
        let Self { current, next, moments, profiles, sources, .. } = self;
        self.kernels[1].items(self.items(), 2 * self.register.bytes(), &[current, next, moments, profiles, sources]);
    }

    /// The [`RowSums`] of each row, with the rate that is in `next`.
    pub fn sum_budget(&self, chi: &Array<[T; 2]>) -> Vec<[T; 2]> {
        let Self { current, next, planes, weights, profiles, totals, .. } = self;
        self.kernels[2].items(
            self.items(),
            2 * self.register.bytes(),
            &[current, next, chi, &planes[0], &weights[0], profiles, totals],
        );
        totals.to_vec()
    }

    /// Fills the ghost planes from the ranks below and above, and returns the time spent on messages.
    pub fn exchange_halos(&self, model: &Model) -> Duration {
        if self.halos.is_empty() {
            return Duration::ZERO;
        }
        let carry = |inward: u32| {
            self.kernels[3].items(self.halos.len(), 2 * self.halos.bytes(), &[&self.current, &self.halos, &inward])
        };
        carry(0);
        let (sent, started, [below, above]) = (self.halos.to_vec(), Instant::now(), model.domain.z_neighbours());
        let mut received = vec![[T::default(); 2]; sent.len()];
        let ((downward, upward), (lower, upper)) =
            (sent.split_at(sent.len() / 2), received.split_at_mut(sent.len() / 2));
        // In this order they match even if one rank is both neighbours.
        model.domain.along_z.exchange(&[(below, downward), (above, upward)], &mut [(above, upper), (below, lower)]);
        self.halos.write(0, &received);
        carry(1);
        started.elapsed()
    }
}
