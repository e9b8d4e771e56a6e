//! The explicit terms: the drifts, the drive, the force of a rotation, hyperdiffusion and the bracket. They couple the modes of one plane, so
//! ranks share out the planes for them.

use super::chains::Chains;
use super::force::Force;
use super::layout::{Layout, PARTS, load, load_pair, load_parities, store_pair, store_parities};
use super::particles::{Gyroaverages, Particles, potential, splat_fields};
use crate::model::Model;
use crate::setup::{Wavenumbers, is_bulk};
use crate::step::{Bracket, Workspace};
use crate::terms;
use equations::Packed;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{ArrayViewMut2, Axis};
use numerics::buffer::Buffer;
use numerics::simd::{Pair, Real, Vector, lanes, prefetch};
use numerics::{Complex, dispatch, fft};
use parallel::{PerThread, share};
use std::io;
use std::ops::Range;

/// How many modes ahead a plane's values are fetched.
const AHEAD: usize = 6;

/// One mode, in the chains' order.
struct Wave<T> {
    kx: T,
    ky: T,
    hyperdiffusion: T,
    multiplicity: T,
    /// Its place in the grid's order, which the bracket has.
    index: usize,
}

/// One vector of points of every mode, as `[mode][re, im][lane]`, for each sign of v∥.
struct Scratch<T> {
    values: [Buffer<T>; 2],
    potential: [Buffer<T>; 2],
    transfer: [Buffer<T>; 2],
    /// ∇χ in real space, and the bracket's own memory.
    bracket: Option<(Buffer<T>, Workspace<T>)>,
    /// With a [`Force`]: its own memory, and its rates in the whole plane of every mode.
    forced: [Buffer<T>; 2],
}

/// What one plane finds.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// The largest frequency of advection.
    pub flow: f64,
    /// The power nT ⟨∫ F Re(H* rate) d³v⟩.
    pub power: f64,
}

pub struct Rates<T> {
    level: Level,
    /// This rank's.
    pub planes: Range<usize>,
    waves: Vec<Wave<T>>,
    bracket: Option<Bracket<T>>,
    pub force: Option<Force<T>>,
    scratch: PerThread<Scratch<T>>,
}

/// All that the threads read of one plane.
struct Plane<'a, T> {
    particles: &'a Particles<T>,
    points: Range<usize>,
    boltzmann: f64,
    max_drift_frequency: T,
    /// Whether its drive is slowed with its drifts.
    slowed: bool,
    /// Its gyro-averages start each run of `pitch` values.
    gyroaverages: (&'a [T], usize),
    /// The same for its fields, of which there are `count`.
    fields: (&'a [Complex], usize),
    count: usize,
}

/// The rate at which hyperdiffusion damps g in this mode.
pub fn hyperdiffusion(model: &Model, mode: usize) -> f64 {
    let (own, last) = (&model.grid.modes[mode], &model.grid.modes[model.grid.modes.len() - 1]);
    match model.grid.wavenumbers {
        Wavenumbers::Box { .. } => terms::hyperdiffusion(&model.dissipation, own.kx / last.kx, own.ky / last.ky),
        Wavenumbers::Ballooning { .. } => 0.0,
    }
}

/// Finds the force's rates in a whole plane, before any of its values is replaced.
#[simd]
#[inline(never)]
fn push<S: Simd, T: Real>(
    simd: S,
    force: &Force<T>,
    first: usize,
    values: &ArrayViewMut2<T>,
    forced: &mut [Buffer<T>; 2],
) {
    let [scratch, rates] = forced;
    for (values, rates) in values.rows().into_iter().zip(rates.chunks_exact_mut(values.ncols())) {
        force.apply(simd, first, values.to_slice().expect("rows are whole"), scratch, rates);
    }
}

impl<T: Real> Rates<T> {
    pub fn new(model: &Model, layout: &Layout, chains: &Chains, level: Level) -> io::Result<Self> {
        let (all, lanes) = (&model.domain.all, lanes::<T>(level));
        let wave = |&index: &usize| {
            let mode = &model.grid.modes[index];
            let [kx, ky, hyperdiffusion, multiplicity] =
                [mode.kx, mode.ky, hyperdiffusion(model, index), mode.multiplicity].map(T::from_f64);
            Wave { kx, ky, hyperdiffusion, multiplicity, index }
        };
        let bracket = match model.grid.wavenumbers {
            Wavenumbers::Box { kx_min, ky_min, x_harmonics: x, y_harmonics: y } => {
                let mut bracket = Bracket::new([kx_min, ky_min], [x, y], 0..y + 1, 0..fft::points(x));
                bracket.tune(std::iter::repeat_n(0.0, y + 1));
                Some(bracket)
            }
            Wavenumbers::Ballooning { .. } => None,
        };
        let pair = || {
            io::Result::Ok([
                Buffer::zeroed(2 * lanes * chains.order.len())?,
                Buffer::zeroed(2 * lanes * chains.order.len())?,
            ])
        };
        let own = |bracket: &Bracket<T>| {
            io::Result::Ok((Buffer::zeroed(lanes * bracket.gradient_len())?, bracket.workspace(lanes)?))
        };
        let force = model.physics.centrifugal.then(|| Force::new(model, layout, lanes));
        let widest = (0..layout.planes()).map(|plane| layout.values(plane).len()).max().unwrap_or(0);
        let forced = force.as_ref().map_or([0; 2], |own| [widest + 2 * own.reach(), widest * chains.order.len()]);
        let scratch = PerThread::new(|| {
            let forced = [Buffer::zeroed(forced[0])?, Buffer::zeroed(forced[1])?];
            let bracket = bracket.as_ref().map(own).transpose()?;
            io::Result::Ok(Scratch { values: pair()?, potential: pair()?, transfer: pair()?, bracket, forced })
        })?;
        let planes = share(layout.planes(), all.ranks(), all.rank());
        Ok(Self { level, planes, waves: chains.order.iter().map(wave).collect(), bracket, force, scratch })
    }

    /// The fastest frequency of the rotation's force.
    pub fn force_rate(&self) -> f64 {
        self.force.as_ref().map_or(0.0, |force| force.fastest)
    }

    /// Gives the drifts and the bracket the kx to which a flow of this strain has moved the modes.
    pub fn follow_flow(&mut self, model: &Model, strain: f64) {
        let (grid, offset) = (&model.grid, |ky: f64| model.grid.sheared(ky, strain).1);
        for wave in &mut self.waves {
            wave.kx = T::from_f64(grid.modes[wave.index].kx + offset(grid.modes[wave.index].ky));
        }
        if let Some(bracket) = &mut self.bracket {
            bracket.tune(grid.modes.iter().step_by(grid.kx_modes()).map(|mode| offset(mode.ky)));
        }
    }

    /// Replaces H by its rate in `values`, which are this rank's planes of every mode. `fields` are `[mode][z][field]`.
    pub fn apply(
        &self,
        model: &Model,
        (layout, particles): (&Layout, &Particles<T>),
        gyroaverages: &Gyroaverages<T>,
        fields: &[Complex],
        values: &mut [T],
    ) -> Tally {
        let (span, count) = (layout.span(&self.planes), model.fields());
        let mut rest =
            ArrayViewMut2::from_shape((self.waves.len(), PARTS * span.len()), values).expect("its own shape");
        let mut tasks = Vec::new();
        for index in self.planes.clone() {
            let (own, after) = rest.split_at(Axis(1), layout.values(index).len());
            let (points, species) = (layout.points(index), index % layout.species);
            let plane = Plane {
                particles,
                boltzmann: particles.boltzmann[species],
                max_drift_frequency: T::from_f64(model.max_drift_frequency[species]),
                slowed: !is_bulk(&model.plasma, &model.plasma.kinetic[species]),
                gyroaverages: (
                    &gyroaverages.values[gyroaverages.shapes * (points.start - span.start)..],
                    gyroaverages.len,
                ),
                fields: (&fields[index / layout.species * count..], layout.nodes() * count),
                count,
                points,
            };
            tasks.push((plane, own, Tally::default()));
            rest = after;
        }
        // The modes of a linear run have the threads to themselves.
        let group = if self.bracket.is_some() { 1 } else { tasks.len() };
        parallel::for_items(&mut tasks, group, &|_, (plane, values, tally)| {
            let (scratch, _span) = (&mut *self.scratch.mine(), model.domain.all.timeline.phase("bracket"));
            if let Some(force) = &self.force {
                dispatch!(self.level, simd => push(simd, force, plane.points.start, values, &mut scratch.forced));
            }
            for at in (0..plane.points.len()).step_by(lanes::<T>(self.level)) {
                dispatch!(self.level, simd => self.unpack(simd, plane, at, values, scratch));
                tally.flow = tally.flow.max(self.advect(plane.count > 1, scratch));
                tally.power += dispatch!(self.level, simd => self.finish(simd, plane, at, scratch, values));
            }
        });
        let add = |sum: Tally, own: Tally| Tally { flow: sum.flow.max(own.flow), power: sum.power + own.power };
        tasks.iter().map(|task| task.2).fold(Tally::default(), add)
    }

    /// Lays out H and χ of one vector of points.
    #[simd]
    #[inline(never)]
    fn unpack<S: Simd>(
        &self,
        simd: S,
        plane: &Plane<T>,
        at: usize,
        values: &ArrayViewMut2<T>,
        scratch: &mut Scratch<T>,
    ) {
        let (lanes, current) = (Vector::<S, T>::LEN, &plane.particles.current[plane.points.clone()]);
        let Scratch { values: [forward, backward], potential: [ahead, behind], .. } = scratch;
        let (forward, backward, ahead, behind) = (&mut **forward, &mut **backward, &mut **ahead, &mut **behind);
        let pitch = values.strides()[0] as usize;
        for (place, wave) in self.waves.iter().enumerate() {
            let (own, shapes) = (
                values.row(place).to_slice().expect("rows are whole"),
                &plane.gyroaverages.0[place * plane.gyroaverages.1..],
            );
            for part in 0..PARTS {
                prefetch(&own[part * current.len() + at..][..1], AHEAD * pitch);
            }
            prefetch(&shapes[at..][..1], AHEAD * plane.gyroaverages.1);
            prefetch(&shapes[at..][..1], AHEAD * plane.gyroaverages.1 + current.len());
            let fields = splat_fields(simd, &plane.fields.0[place * plane.fields.1..][..plane.count], 1.0);
            let ([even, odd], chi) =
                (load_parities(simd, own, at), potential(simd, &fields, plane.count, (shapes, current), at));
            let slot = 2 * lanes * wave.index;
            store_pair(forward, slot, lanes, even + odd);
            store_pair(backward, slot, lanes, even - odd);
            store_pair(ahead, slot, lanes, chi[0] + chi[1]);
            store_pair(behind, slot, lanes, chi[0] - chi[1]);
        }
    }

    /// Finds {χ, H}, which is {χ, g}, but for the bracket's normalisation. Returns the largest frequency of advection.
    fn advect(&self, magnetic: bool, scratch: &mut Scratch<T>) -> f64 {
        let (Some(bracket), Some((gradient, workspace))) = (&self.bracket, &mut scratch.bracket) else { return 0.0 };
        let (level, row, mut flow) = (self.level, 2 * lanes::<T>(self.level), 0.0_f64);
        for sign in 0..2 {
            if sign == 0 || magnetic {
                dispatch!(level, simd => bracket.synthesise_x(simd, &scratch.potential[sign], row, workspace));
                flow = flow.max(dispatch!(level, simd => bracket.lane_gradients(simd, gradient, workspace)));
            }
            dispatch!(level, simd => bracket.synthesise_x(simd, &scratch.values[sign], row, workspace));
            dispatch!(level, simd => bracket.multiply_lanes(simd, gradient, workspace));
            dispatch!(level, simd => bracket.analyse_x(simd, workspace, &mut scratch.transfer[sign]));
        }
        flow
    }

    /// Adds the linear terms to the bracket and stores their sum. Returns its power.
    #[simd]
    #[inline(never)]
    fn finish<S: Simd>(
        &self,
        simd: S,
        plane: &Plane<T>,
        at: usize,
        scratch: &Scratch<T>,
        values: &mut ArrayViewMut2<T>,
    ) -> f64 {
        let (lanes, particles, point) = (Vector::<S, T>::LEN, plane.particles, plane.points.start + at);
        let splat = numerics::inlined!(|value: T| Vector::<S, T>::splat(simd, value));
        let (limit, boltzmann) = (splat(plane.max_drift_frequency), splat(T::from_f64(plane.boltzmann)));
        let scale = splat(T::from_f64(self.bracket.as_ref().map_or(0.0, Bracket::normalisation)));
        let side = numerics::inlined!(|sign: usize| {
            let [x, y] = &particles.drift[sign];
            let tables = [load(simd, x, point), load(simd, y, point), load(simd, &particles.drive[sign], point)];
            (tables, [&*scratch.values[sign], &*scratch.potential[sign], &*scratch.transfer[sign]])
        });
        let (sides, half, mut power) = ([side(0), side(1)], splat(T::from_f64(0.5)), splat(T::default()));
        for (place, wave) in self.waves.iter().enumerate() {
            let (slot, mut rates) = (2 * lanes * wave.index, [Pair::<S, T>::zero(simd); 2]);
            for (rate, ([x, y, drive], [h, chi, transfer])) in rates.iter_mut().zip(&sides) {
                let (h, response) =
                    (load_pair(simd, h, slot, lanes), load_pair(simd, chi, slot, lanes).scaled(boltzmann));
                let (frequency, mut drive) = (x.mul_add(splat(wave.kx), *y * wave.ky), *drive * wave.ky);
                if plane.slowed {
                    drive *= terms::slowing(Packed::<S, T>::new(frequency), Packed::new(limit)).lanes;
                }
                let waves = response.scaled(drive).minus(frequency.min(limit).max(-limit), h).times_i();
                *rate = waves
                    .minus(splat(wave.hyperdiffusion), h - response)
                    .plus(scale, load_pair(simd, transfer, slot, lanes));
                power += h.re.mul_add(rate.re, h.im * rate.im) * wave.multiplicity;
            }
            let own = values.row_mut(place).into_slice().expect("rows are whole");
            let mut parities = [(rates[0] + rates[1]).scaled(half), (rates[0] - rates[1]).scaled(half)];
            if self.force.is_some() {
                let [even, odd] = load_parities(simd, &scratch.forced[1][place * own.len()..][..own.len()], at);
                parities = [parities[0] + even, parities[1] + odd];
            }
            store_parities(own, at, parities);
        }
        0.5 * (power * load(simd, &particles.energy, point)).reduce_sum().to_f64()
    }
}
