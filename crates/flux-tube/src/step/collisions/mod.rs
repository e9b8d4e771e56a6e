//! Collisions. They couple every species, μ and v∥ of one (z, mode), so H is transposed into such
//! columns, across ranks if velocity space is split, and the rate is transposed back.
//!
//! A step is followed by as many stages of the first-order Runge–Kutta–Legendre scheme (Meyer, Balsara &
//! Aslam, J. Comput. Phys. 257, 594 (2014)) as keep it stable: one if collisions are weak, and a number
//! that grows as √ν if they are strong.

mod column;
mod tables;

use super::distribution::{Distribution, blend};
use crate::model::Model;
use crate::operator::{Field, Operator};
use crate::setup::{MOMENT, SPECIES, VELOCITY};
use column::{Coefficients, Sizes, collide};
use fearless_simd::Level;
use num_complex::Complex;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::{Real, lanes};
use parallel::{Parcels, PerThread, ProcessGrid, by_item, share};
use plasma::CollisionModel;
use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};
use tables::Tables;
pub use tables::{AROUND_ORBIT, SHAPES};

/// Columns that a thread takes at a time.
const RUN: usize = 16;

/// What one rank holds of a column.
struct Holding {
    slabs: Vec<usize>,
    velocity: Range<usize>,
    stride: usize,
}

struct Scratch<T> {
    h: Buffer<T>,
    rate: Buffer<T>,
    moments: Vec<Complex<f64>>,
}

pub struct Collisions<T> {
    level: Level,
    pub sizes: Sizes,
    /// For each of this rank's z.
    tables: Vec<Coefficients<T>>,
    /// An estimate from above of the fastest decay on any rank.
    fastest: f64,
    /// The columns, out of this rank's `[z][mode]`, that it works on.
    columns: Range<usize>,
    /// Those columns' factors, as [`collide`] takes them.
    pub bessel: Vec<[T; 2]>,
    /// By rank of velocity space.
    holdings: Vec<Holding>,
    /// This rank's values as `[z][mode][slab][re, im][v∥]`, and how they are shared out.
    own: (Buffer<T>, Parcels),
    /// All ranks' values of this one's columns; unused if it is alone.
    gathered: (Buffer<T>, Parcels),
    scratch: PerThread<Scratch<T>>,
}

impl<T: Real> Collisions<T> {
    /// It must be tuned before use.
    pub fn new(model: &Model, kind: CollisionModel, level: Level) -> io::Result<Self> {
        let (grid, domain, lanes) = (&model.grid, &model.domain, lanes::<T>(level));
        let (species, moments, points) = (model.plasma.kinetic.len(), grid.moment.len(), grid.velocity.len());
        let partners = crate::scattering::partners(&model.plasma, kind);
        let sizes = Sizes { species, moments, partners, width: points.next_multiple_of(lanes), lanes };
        let tables = parallel::map(domain.z.clone(), |z| {
            let Tables { profiles, coupling, fastest } = Tables::new(grid, &model.plasma, kind, z);
            let mut blocked = vec![T::default(); sizes.slabs() * sizes.profiles() * sizes.width];
            for (index, value) in profiles.into_iter().enumerate() {
                let (slab, profile, v) =
                    (index / points / sizes.profiles(), index / points % sizes.profiles(), index % points);
                blocked[(slab * sizes.width + v / lanes * lanes) * sizes.profiles() + profile * lanes + v % lanes] =
                    T::from_f64(value);
            }
            let weights = (0..moments).map(|moment| T::from_f64(grid.velocity_weight(moment, z))).collect();
            (Coefficients { profiles: blocked, coupling, weights }, fastest)
        });
        let (tables, fastest): (Vec<_>, Vec<f64>) = tables.into_iter().unzip();

        let ranks = ProcessGrid([VELOCITY, MOMENT, SPECIES].map(|axis| domain.decomposition.0[axis]));
        let holding = |rank: usize| {
            let part = |axis: usize, count: usize| share(count, ranks.0[axis], ranks.position(rank)[axis]);
            let slabs =
                part(2, species).flat_map(|species| part(1, moments).map(move |moment| species * moments + moment));
            Holding {
                slabs: slabs.collect(),
                velocity: part(0, points),
                stride: part(0, points).len().next_multiple_of(lanes),
            }
        };
        let holdings: Vec<Holding> = (0..ranks.ranks()).map(holding).collect();
        let (rank, count) = (domain.velocity_space.rank(), domain.z.len() * domain.modes.len());
        let parcels = |piece: &dyn Fn(usize) -> (usize, usize)| {
            let len = |(holder, worker): (usize, usize)| {
                2 * holdings[holder].slabs.len() * holdings[holder].stride * share(count, holdings.len(), worker).len()
            };
            let parcels = Parcels { pieces: (0..holdings.len()).map(|other| len(piece(other))).collect() };
            Buffer::zeroed(parcels.len(1)).map(|buffer| (buffer, parcels))
        };
        let (columns, len) = (share(count, holdings.len(), rank), sizes.start(sizes.slabs(), 0));
        let scratch = || {
            io::Result::Ok(Scratch {
                h: Buffer::zeroed(len)?,
                rate: Buffer::zeroed(len)?,
                moments: vec![Complex::ZERO; 3 * species * partners],
            })
        };
        Ok(Self {
            own: parcels(&|other| (rank, other))?,
            gathered: parcels(&|other| (other, rank))?,
            bessel: vec![[T::default(); 2]; columns.len() * species * (moments + 1)],
            scratch: PerThread::new(scratch)?,
            fastest: fastest.into_iter().fold(0.0, f64::max),
            level,
            sizes,
            tables,
            columns,
            holdings,
        })
    }

    /// The profiles of one (species, μ) at one v∥, in the order of [`tables`].
    fn profile(&self, z: usize, slab: usize, v: usize) -> impl Fn(usize) -> f64 {
        let Sizes { width, lanes, .. } = self.sizes;
        let first = (slab * width + v / lanes * lanes) * self.sizes.profiles() + v % lanes;
        move |profile| self.tables[z].profiles[first + profile * lanes].to_f64()
    }

    /// For a device: the profiles as `[z][slab][profile][v∥]`, and each z's coupling.
    pub fn plain_tables(&self, model: &Model) -> (Vec<T>, Vec<[f64; 2]>) {
        let (slabs, profiles, points) = (self.sizes.slabs(), self.sizes.profiles(), model.grid.velocity.len());
        let value = |at: usize| {
            let (row, v) = (at / points / profiles, at % points);
            T::from_f64(self.profile(row / slabs, row % slabs, v)(at / points % profiles))
        };
        let coupling = self.tables.iter().flat_map(|own| own.coupling.iter().copied()).collect();
        ((0..self.tables.len() * slabs * profiles * points).map(value).collect(), coupling)
    }

    /// The weights on H at v∥ − Δ, v∥ and v∥ + Δ of the same μ, on a rank that is alone.
    pub fn own_weights(&self, slab: usize, [z, column]: [usize; 2], v: usize) -> [f64; 3] {
        let Sizes { species, moments, .. } = self.sizes;
        let (weight, square) =
            (self.profile(z, slab, v), self.bessel[(column * species + slab / moments) * (moments + 1)][0]);
        [weight(3), weight(4) + square.to_f64() * weight(AROUND_ORBIT), weight(5)]
    }

    /// The same for the μ below and the μ above.
    pub fn neighbour_weights(&self, slab: usize, [z, column]: [usize; 2], v: usize) -> [[f64; 3]; 2] {
        let Sizes { species, moments, .. } = self.sizes;
        let (weight, between) =
            (self.profile(z, slab, v), self.bessel[(column * species + slab / moments) * (moments + 1)][1]);
        [0, 6].map(|first| [0, 1, 2].map(|n| between.to_f64() * weight(first + n)))
    }

    /// Works out all that depends on k⊥.
    pub fn tune(&mut self, model: &Model) {
        let (grid, modes, moments) = (&model.grid, model.modes(), self.sizes.moments);
        let (species, first) = (&model.plasma.kinetic, self.columns.start);
        parallel::for_chunks(&mut self.bessel, moments + 1, RUN, &|index, bessel| {
            let (column, species) = (first + index / species.len(), &species[index % species.len()]);
            let (metric, mode) =
                (&grid.metric[model.domain.z.start + column / modes.len()], &modes[column % modes.len()]);
            // Its sign makes the E×B flows of opposite charges the same.
            let ratio = (species.gyroradius() / metric.field_strength).copysign(species.charge)
                * metric.wavenumber_squared(mode.kx, mode.ky).sqrt();
            let argument = |moment: usize| ratio * (2.0 * grid.moment[moment].0 * metric.field_strength).sqrt();
            bessel[0] = [ratio * ratio, libm::j0(argument(1) - argument(0))].map(T::from_f64);
            for (moment, bessel) in bessel[1..].iter_mut().enumerate() {
                *bessel = [libm::j0(argument(moment)), libm::j1(argument(moment))].map(T::from_f64);
            }
        });
    }

    /// The weights of `next`, `current` and the rate in each stage of a step. s stages are stable to
    /// a decay of s² + s; the margin covers the fields' response.
    pub fn stages(&self, model: &Model, step: f64) -> impl Iterator<Item = [f64; 3]> + use<T> {
        let (moments, modes) = (self.sizes.moments, model.modes().len());
        // Diffusion around the orbit is fastest for the slowest particles.
        let around = self.bessel.iter().step_by(moments + 1).enumerate().map(|(index, [square, _])| {
            let (column, species) = (self.columns.start + index / self.sizes.species, index % self.sizes.species);
            -square.to_f64()
                * self.profile(column / modes, species * moments, model.grid.velocity.len() / 2)(AROUND_ORBIT)
        });
        let mut rates = [self.fastest, around.fold(0.0, f64::max)];
        model.domain.all.max(&mut rates);
        let count = ((0.25 + 1.3 * (rates[0] + rates[1]) * step).sqrt() - 0.5).ceil().max(1.0);
        (1..=count as usize).map(|stage| stage as f64).map(move |stage| {
            let weight = 2.0 - 1.0 / stage;
            [1.0 - weight, weight, weight * step * 2.0 / (count * count + count)]
        })
    }

    /// Sets `state.next` to a × itself + b × `state.current` + c × the rate, and returns the time spent
    /// on messages.
    pub fn apply(
        &mut self,
        model: &Model,
        operator: &Operator<T>,
        field: &Field<T>,
        state: &mut Distribution<T>,
        weights: [f64; 3],
    ) -> Duration {
        let (domain, shape, profiles) = (&model.domain, state.shape.clone(), &operator.profiles);
        let (modes, len, current) = (domain.modes.len(), domain.slabs() * shape.row, &*state.current);
        let _span = domain.all.timeline.phase("collisions");
        parallel::for_chunks(&mut self.own.0, len, RUN, &|column, rows| {
            let (z, mode) = (column / modes, column % modes);
            for (plane, row) in (z..).step_by(domain.z.len()).zip(rows.chunks_exact_mut(shape.row)) {
                let (at, response) = (domain.first_row(plane) + mode, operator.planes[plane].response);
                let [even, odd] = field
                    .gyroaveraged
                    .each_ref()
                    .map(|chi| chi.get(at).map_or([T::default(); 2], |chi| [chi.re, chi.im]));
                let halves = shape.plane(current, plane)[mode * shape.row..].chunks_exact(shape.row / 2);
                for (part, (h, g)) in row.chunks_exact_mut(shape.row / 2).zip(halves).enumerate() {
                    let (even, odd) = (response * even[part], response * odd[part]);
                    for ((h, &g), (&root, &speed)) in h.iter_mut().zip(g).zip(profiles.root.iter().zip(&profiles.speed))
                    {
                        *h = g + root * (even + speed * odd);
                    }
                }
            }
        });
        let waited = self.find_rates(model);
        let (rates, level, weights) = (&*self.own.0, self.level, weights.map(T::from_f64));
        state.update(&|plane, current, next, moments| {
            let first = plane % domain.z.len() * modes * len + plane / domain.z.len() * shape.row;
            let rows =
                next.chunks_exact_mut(shape.row).zip(current.chunks_exact(shape.row)).zip(rates[first..].chunks(len));
            for (((next, current), rate), moments) in rows.zip(moments) {
                *moments = dispatch!(level, simd => blend(simd, profiles, next, weights, [current, rate]));
            }
        });
        waited
    }

    /// Replaces H by its rate in `own`.
    fn find_rates(&mut self, model: &Model) -> Duration {
        let Self { level, sizes, tables, columns, bessel, holdings, own, gathered, scratch, .. } = self;
        let (group, modes, mut waited) = (&model.domain.velocity_space, model.modes().len(), Duration::ZERO);
        let mut transpose = |from: &mut (Buffer<T>, Parcels), to: &mut (Buffer<T>, Parcels)| {
            if group.ranks() > 1 {
                let started = Instant::now();
                group.all_to_all(from.1.messages(&mut from.0, 1), to.1.by_rank(&mut to.0, 1));
                waited += started.elapsed();
            }
        };
        transpose(own, gathered);
        let (values, parcels) = if group.ranks() > 1 { &mut *gathered } else { &mut *own };
        let factors = sizes.species * (sizes.moments + 1);
        parallel::for_items(&mut by_item(parcels.by_rank(values, 1), columns.len(), RUN), 1, &|run, pieces| {
            let Scratch { h, rate, moments } = &mut *scratch.mine();
            for (item, bessel) in bessel.chunks_exact(factors).skip(run * RUN).take(RUN).enumerate() {
                let mut visit = |copy: &mut dyn FnMut(&mut [T], usize)| {
                    for (Holding { slabs, velocity, stride }, piece) in holdings.iter().zip(&mut *pieces) {
                        let halves = piece[2 * item * slabs.len() * stride..].chunks_exact_mut(*stride);
                        let starts =
                            slabs.iter().flat_map(|&slab| [0, 1].map(|part| sizes.start(slab, part) + velocity.start));
                        starts.zip(halves).for_each(|(start, half)| copy(&mut half[..velocity.len()], start));
                    }
                };
                visit(&mut |values, start| h[start..][..values.len()].copy_from_slice(values));
                let tables = &tables[(columns.start + run * RUN + item) / modes];
                dispatch!(*level, simd => collide(simd, *sizes, tables, bessel, h, rate, moments));
                visit(&mut |values, start| values.copy_from_slice(&rate[start..][..values.len()]));
            }
        });
        transpose(gathered, own);
        waited
    }
}
