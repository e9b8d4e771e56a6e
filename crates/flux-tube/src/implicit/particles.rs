//! The [`terms`] at the points of the grid, and the kernels that carry the fields to those points and back.
//!
//! With χ = Σ ψ Φ over the fields Φ, quasineutrality and Ampère's law read K₀Φ = Σ Zn ∫ ψ F H d³v. K₀ is diagonal: it
//! is [`terms::vacuum_response`], with every species' Z²n/T added for φ.

use super::layout::{Layout, load, load_parities, store_parities};
use crate::model::Model;
use crate::pitch::Cell;
use crate::setup::gyroaverage_shapes;
use crate::terms::{self, Particle};
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::simd::{Pair, Real, Vector};
use numerics::{dispatch, inlined};
use plasma::Physics;
use std::io;
use std::ops::Range;

/// The particle that has a cell's mean v∥² and μ, and moves towards rising θ.
pub fn particle(model: &Model, species: usize, z: usize, cell: Cell, speed: f64) -> Particle<'_> {
    let metric = &model.grid.metric[z];
    Particle {
        physics: &model.physics,
        species: &model.plasma.kinetic[species],
        metric,
        velocity: speed * cell.mean_square().sqrt(),
        moment: 0.5 * speed * speed * (1.0 - cell.mean_square()) / metric.field_strength,
    }
}

/// A function of the species, z, the cell, the speed and its weight, at every point of a mode. Padding is zero.
pub fn tabulate(model: &Model, layout: &Layout, value: &dyn Fn(usize, usize, (Cell, f64, f64)) -> f64) -> Vec<f64> {
    let mut values = Vec::new();
    for plane in 0..layout.planes() {
        let (z, species) = (plane / layout.species, plane % layout.species);
        values.extend(model.grid.pitch().points_at(z).map(|point| value(species, z, point)));
        values.resize(layout.points(plane).end, 0.0);
    }
    values
}

pub fn narrowed<T: Real>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| T::from_f64(value)).collect()
}

/// Tables over the points of a mode.
pub struct Particles<T> {
    /// Zn times the weight in ∫F d³v, with the density at the point.
    pub charge: Vec<T>,
    /// nT times that weight, and times the weight of z in the flux-surface average.
    pub energy: Vec<T>,
    /// The ψ of A∥ over J₀, for v∥ > 0.
    pub current: Vec<T>,
    /// ω_d per kx and per ky, for each sign of v∥.
    pub drift: [[Vec<T>; 2]; 2],
    /// ω_* per ky, for each sign of v∥.
    pub drive: [Vec<T>; 2],
    /// Z/T, by species.
    pub boltzmann: Vec<f64>,
}

/// On a closed orbit in a tokamak the magnetic drift along x has no mean. This takes out what the quadrature leaves of it, which
/// would wear zonal flows away. The drift along y has `twist` × θ/2π times that along x, and so changes with it.
fn remove_orbit_means(model: &Model, layout: &Layout, twist: f64, [drift, along_y]: [&mut [f64]; 2]) {
    let tilt = tabulate(model, layout, &|_, z, _| twist * model.grid.theta[z] / std::f64::consts::TAU);
    let magnetic = tabulate(model, layout, &|species, z, (cell, speed, _)| {
        let own = particle(model, species, z, cell, speed);
        terms::gradient_drift(own)[0] + terms::curvature_drift(own)[0]
    });
    let volume = tabulate(model, layout, &|_, z, (_, _, weight)| weight * model.grid.average[z]);
    for species in 0..layout.species {
        let planes = || (species..layout.planes()).step_by(layout.species).map(|plane| layout.points(plane));
        for point in 0..planes().map(|points| points.len()).max().unwrap_or(0) {
            let orbit = || planes().filter_map(|mut points| points.nth(point)).filter(|&at| volume[at] > 0.0);
            let mean =
                orbit().map(|at| volume[at] * magnetic[at]).sum::<f64>() / orbit().map(|at| volume[at]).sum::<f64>();
            orbit().for_each(|at| (drift[at], along_y[at]) = (drift[at] - mean, along_y[at] - tilt[at] * mean));
        }
    }
}

impl<T: Real> Particles<T> {
    pub fn new(model: &Model, layout: &Layout) -> Self {
        let kinetic = &model.plasma.kinetic;
        let table = |value: &dyn Fn(usize, usize, (Cell, f64, f64)) -> f64| narrowed(&tabulate(model, layout, value));
        let of_particle = |sign: f64, term: &dyn Fn(Particle) -> f64| {
            tabulate(model, layout, &|species, z, (cell, speed, _)| {
                let own = particle(model, species, z, cell, speed);
                // What is odd in v∥ goes with the cell's mean v∥, as the fluxes of momentum do.
                let [forward, backward] = [1.0, -1.0].map(|sign| term(own.with_velocity(sign * own.velocity)));
                0.5 * (forward + backward) + 0.5 * (forward - backward) * sign * speed * cell.mean() / own.velocity
            })
        };
        let drift = |sign: f64| {
            let [mut x, mut y] = [0, 1].map(|axis| of_particle(sign, &|own| terms::drift(own)[axis]));
            if let Some(twist) = model.grid.twist {
                remove_orbit_means(model, layout, twist, [&mut x, &mut y]);
            }
            [narrowed(&x), narrowed(&y)]
        };
        Self {
            charge: table(&|s, z, (_, _, weight)| {
                kinetic[s].charge * kinetic[s].density * model.density(s, z) * weight
            }),
            energy: table(&|s, z, (_, _, weight)| {
                kinetic[s].density * model.density(s, z) * kinetic[s].temperature * weight * model.grid.average[z]
            }),
            // With the mean v∥, as in streaming, the two cancel exactly where E∥ = 0.
            current: table(&|s, _, (cell, speed, _)| terms::current_coupling(&kinetic[s]) * speed * cell.mean()),
            drift: [1.0, -1.0].map(drift),
            drive: [1.0, -1.0].map(|sign| narrowed(&of_particle(sign, &terms::diamagnetic_drive))),
            boltzmann: kinetic.iter().map(terms::boltzmann_response).collect(),
        }
    }
}

/// The gyro-averages of some modes and planes, as `[mode][plane][shape][point]`. The first shape is J₀. The second is
/// the ψ of δB∥, which Sugama collisions also take their J₁ from.
pub struct Gyroaverages<T> {
    pub values: Buffer<T>,
    pub shapes: usize,
    /// The values of one mode.
    pub len: usize,
}

impl<T: Real> Gyroaverages<T> {
    pub fn new(model: &Model, layout: &Layout, modes: &[usize], planes: Range<usize>) -> io::Result<Self> {
        let shapes = gyroaverage_shapes(&model.physics);
        let (len, first) = (shapes * layout.span(&planes).len(), layout.span(&planes).start);
        let (mut values, physics) =
            (Buffer::zeroed(modes.len() * len)?, Physics { compressible: true, ..model.physics });
        parallel::for_chunks(&mut values, len.max(1), 1, &|index, values| {
            let mode = &model.grid.modes[modes[index]];
            for plane in planes.clone() {
                let (z, points) = (plane / layout.species, layout.points(plane));
                let wavenumber = model.grid.metric[z].wavenumber_squared(mode.kx, mode.ky).sqrt();
                // Passing electrons that feel no wave keep H = 0, which is to be adiabatic. They do feel a zonal field.
                let (pitch, trapped) = (model.grid.pitch(), model.plasma.kinetic[plane % layout.species].trapped);
                let adiabatic = pitch.passing_bands() * pitch.speeds.len() * usize::from(trapped && mode.ky != 0.0);
                for (at, (cell, speed, _)) in
                    (shapes * (points.start - first)..).zip(pitch.points_at(z)).skip(adiabatic)
                {
                    let own = Particle { physics: &physics, ..particle(model, plane % layout.species, z, cell, speed) };
                    let argument = wavenumber * terms::gyroradius(own);
                    values[at] = T::from_f64(terms::potential_coupling(argument));
                    if shapes > 1 {
                        values[at + points.len()] = T::from_f64(terms::compression_coupling(own, argument));
                    }
                }
            }
        });
        Ok(Self { values, shapes, len })
    }

    /// Those of some consecutive modes.
    pub fn of(&self, modes: Range<usize>) -> &[T] {
        &self.values[modes.start * self.len..modes.end * self.len]
    }
}

/// The even and the odd part of χ at one vector of a plane's points. `fields` are the first one, two or three.
#[inline(always)]
pub fn potential<S: Simd, T: Real>(
    simd: S,
    fields: &[Pair<S, T>; 3],
    count: usize,
    (gyroaverages, current): (&[T], &[T]),
    at: usize,
) -> [Pair<S, T>; 2] {
    let ring = load(simd, gyroaverages, at);
    let even = fields[0].scaled(ring);
    [
        if count > 2 { even.plus(load(simd, gyroaverages, current.len() + at), fields[2]) } else { even },
        fields[1].scaled(ring * load(simd, current, at)),
    ]
}

/// The fields of one point, times a factor, in every lane. Those that the run lacks are zero.
#[inline(always)]
pub fn splat_fields<S: Simd, T: Real>(simd: S, fields: &[Complex], factor: f64) -> [Pair<S, T>; 3] {
    let splat = inlined!(|n: usize| {
        let value = fields.get(n).map_or(Complex::ZERO, |value| value * factor);
        Pair::splat(simd, T::from_f64(value.re), T::from_f64(value.im))
    });
    [splat(0), splat(1), splat(2)]
}

/// What joins the particles of some modes to their fields, which are `[mode][z][field]`.
#[derive(Clone, Copy)]
pub struct Coupling<'a, T> {
    pub layout: &'a Layout,
    pub particles: &'a Particles<T>,
    /// Of those modes, and every plane.
    pub gyroaverages: &'a [T],
    pub shapes: usize,
    pub fields: usize,
}

impl<T: Real> Coupling<'_, T> {
    /// Those of one plane of one mode.
    #[inline(always)]
    pub fn gyroaverages(&self, mode: usize, plane: usize) -> &[T] {
        let (points, len) = (self.layout.points(plane), self.layout.len() / super::layout::PARTS);
        &self.gyroaverages[self.shapes * (mode * len + points.start)..][..self.shapes * points.len()]
    }

    /// Sets `sources` to Σ Zn ∫ ψ F H d³v.
    pub fn sources(&self, level: Level, values: &[T], sources: &mut [Complex]) {
        dispatch!(level, simd => self.gather(simd, values, sources));
    }

    /// Adds `factor` × (Z/T) χ to `values`.
    pub fn add_fields(&self, level: Level, fields: &[Complex], factor: f64, values: &mut [T]) {
        dispatch!(level, simd => self.spread(simd, fields, factor, values));
    }

    #[simd]
    fn gather<S: Simd>(&self, simd: S, values: &[T], sources: &mut [Complex]) {
        let (layout, lanes, nodes) = (self.layout, Vector::<S, T>::LEN, self.layout.nodes());
        for (mode, (values, sources)) in
            values.chunks_exact(layout.len()).zip(sources.chunks_exact_mut(nodes * self.fields)).enumerate()
        {
            for (z, sources) in sources.chunks_exact_mut(self.fields).enumerate() {
                let mut sums = [Pair::<S, T>::zero(simd); 3];
                for plane in z * layout.species..(z + 1) * layout.species {
                    let (points, values) = (layout.points(plane), &values[layout.values(plane)]);
                    let (charge, current) = (&self.particles.charge[points.clone()], &self.particles.current[points]);
                    let gyroaverages = self.gyroaverages(mode, plane);
                    for at in (0..charge.len() / lanes).map(|block| block * lanes) {
                        let ([even, odd], charge) = (load_parities(simd, values, at), load(simd, charge, at));
                        let ring = charge * load(simd, gyroaverages, at);
                        sums[0] = sums[0].plus(ring, even);
                        if self.fields > 1 {
                            sums[1] = sums[1].plus(ring * load(simd, current, at), odd);
                        }
                        if self.fields > 2 {
                            sums[2] = sums[2].plus(charge * load(simd, gyroaverages, current.len() + at), even);
                        }
                    }
                }
                for (source, sum) in sources.iter_mut().zip(sums) {
                    let [re, im] = sum.sum();
                    *source = Complex::new(re.to_f64(), im.to_f64());
                }
            }
        }
    }

    #[simd]
    fn spread<S: Simd>(&self, simd: S, fields: &[Complex], factor: f64, values: &mut [T]) {
        let (layout, lanes, nodes) = (self.layout, Vector::<S, T>::LEN, self.layout.nodes());
        for (mode, (values, fields)) in
            values.chunks_exact_mut(layout.len()).zip(fields.chunks_exact(nodes * self.fields)).enumerate()
        {
            let present = |(_, fields): &(usize, &[Complex])| fields.iter().any(|&field| field != Complex::ZERO);
            for (z, fields) in fields.chunks_exact(self.fields).enumerate().filter(present) {
                for (plane, boltzmann) in (z * layout.species..).zip(&self.particles.boltzmann) {
                    let (values, current) =
                        (&mut values[layout.values(plane)], &self.particles.current[layout.points(plane)]);
                    let (fields, shapes) =
                        (splat_fields(simd, fields, factor * boltzmann), self.gyroaverages(mode, plane));
                    for at in (0..current.len() / lanes).map(|block| block * lanes) {
                        let [even, odd] = load_parities(simd, values, at);
                        let chi = potential(simd, &fields, self.fields, (shapes, current), at);
                        store_parities(values, at, [even + chi[0], odd + chi[1]]);
                    }
                }
            }
        }
    }
}
