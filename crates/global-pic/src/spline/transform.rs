//! Between the splines of a rank's slabs and the modes. Each direction is the other's adjoint.
//!
//! Along θ it is a fast transform of two planes at once. Along φ it is a plain sum, since the filter keeps few modes,
//! and a rank then needs no planes but its own.

use super::lattice::Node;
use super::{Mesh, Modes};
use crate::charge::Charge;
use crate::markers::Domain;
use crate::scheme::{Spectral, Wave};
use numerics::Complex;
use numerics::fourier::Fourier;
use numerics::simd::Real;
use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

pub struct Transform {
    mesh: Mesh,
    slabs: usize,
    fourier: Vec<Fourier>,
    /// For each n, the coefficient of each plane in exp(−inφ).
    toroidal: BTreeMap<i32, Vec<Complex>>,
    /// For each m from −points/2, that of the first spline in exp(imθ).
    poloidal: Vec<Complex>,
}

/// The coefficient of a spline in a wave of these many turns to a cell, which undoes the splines' blurring.
fn coefficient(mesh: &Mesh, turns: f64, spline: usize) -> Complex {
    let sharpening = if turns == 0.0 { 1.0 } else { (PI * turns / (PI * turns).sin()).powi(mesh.degree as i32 + 1) };
    Complex::from_polar(sharpening, TAU * turns * mesh.peak(spline))
}

/// Splits an array into the parts of these lengths.
fn parts<V>(mut values: &mut [V], lengths: impl Iterator<Item = usize>) -> Vec<&mut [V]> {
    lengths.filter_map(|length| values.split_off_mut(..length)).collect()
}

impl Transform {
    pub fn new(mesh: &Mesh, modes: &Modes, domain: &Domain) -> Self {
        let planes = |n: i32| match mesh.harmonic {
            Some(harmonic) => vec![Complex::ONE, if n == harmonic { -Complex::I } else { Complex::I }],
            None => {
                let turns = -f64::from(n) / (mesh.slabs as f64 * f64::from(mesh.wedges));
                (domain.own.start..domain.own.end + mesh.degree).map(|plane| coefficient(mesh, turns, plane)).collect()
            }
        };
        let numbers: std::collections::BTreeSet<i32> = modes.all.iter().map(|mode| mode.toroidal).collect();
        let turns = |index: usize| (index as f64 - (mesh.points / 2) as f64) / mesh.points as f64;
        Self {
            toroidal: numbers.into_iter().map(|n| (n, planes(n))).collect(),
            poloidal: (0..mesh.points).map(|index| coefficient(mesh, turns(index), 0)).collect(),
            fourier: Fourier::of_lengths(&[mesh.points]),
            slabs: domain.own.len(),
            mesh: mesh.clone(),
        }
    }

    fn planes(&self) -> usize {
        if self.mesh.harmonic.is_some() { 2 } else { self.slabs + self.mesh.degree }
    }

    /// Rows of points that each hold two planes, as their real and imaginary parts, and scratch for their transforms.
    fn buffers(&self) -> [Vec<Complex>; 2] {
        [vec![Complex::ZERO; (self.slabs + 4) / 2 * self.mesh.points], Fourier::scratch(&self.fourier)]
    }

    /// The places of m and of −m in a row.
    fn columns(&self, poloidal: i32) -> [usize; 2] {
        [poloidal, -poloidal].map(|m| m.rem_euclid(self.mesh.points as i32) as usize)
    }

    fn around(&self, poloidal: i32) -> Complex {
        self.poloidal[(poloidal + self.mesh.points as i32 / 2) as usize]
    }

    /// The rings whose splines make up the functions of `ring`, with their multiples.
    fn splines_of(&self, ring: usize) -> impl Iterator<Item = (usize, f64)> {
        let [inner, outer] = self.mesh.ends(ring);
        [(ring, 1.0), (0, inner), (self.mesh.rings() - 1, outer)].into_iter().filter(|part| part.1 != 0.0)
    }

    /// The same for a device, with its sums times `scale`.
    pub fn spectral(&self, modes: &Modes, scale: f64) -> Spectral {
        let waves = modes.all.iter().map(|mode| {
            let planes = &self.toroidal[&mode.toroidal];
            Wave {
                ring: mode.ring,
                poloidal: mode.poloidal,
                multiplicity: mode.multiplicity,
                start: planes[0] * self.around(mode.poloidal),
                turns: (planes[1] / planes[0]).arg() / TAU,
            }
        });
        let ends = (0..self.mesh.rings()).map(|ring| self.mesh.ends(ring)).collect();
        Spectral { planes: self.planes(), scale, ends, waves: waves.collect() }
    }

    /// The Fourier sums around each pair of planes of one ring of splines.
    fn spectra<T: Real>(&self, charge: &Charge<'_, T>, ring: usize) -> Vec<Complex> {
        let ([mut rows, mut scratch], points) = (self.buffers(), self.mesh.points);
        let mut nodes = vec![[0.0; 4]; charge.layout.pitch];
        for slab in 0..self.slabs {
            charge.take(ring, slab, nodes.as_flattened_mut());
            for (part, plane) in (slab..self.planes()).take(4).enumerate() {
                let row: &mut [[f64; 2]] = bytemuck::cast_slice_mut(&mut rows[plane / 2 * points..][..points]);
                row.iter_mut().zip(&nodes).for_each(|(pair, node)| pair[plane % 2] += node[part]);
            }
        }
        rows.truncate(self.planes().div_ceil(2) * points);
        self.fourier[0].forward.process_with_scratch(&mut rows, &mut scratch);
        rows
    }

    /// Sets each mode to `scale` times the sum over the markers of its conjugate.
    pub fn analyse<T: Real>(&self, modes: &Modes, charge: &Charge<'_, T>, scale: f64, values: &mut [Complex]) {
        let (last, points) = (self.mesh.rings() - 1, self.mesh.points);
        let ends = parallel::map([0, last], |ring| self.spectra(charge, ring));
        let rings = parts(values, modes.places[..last].iter().map(|places| places.len()));
        parallel::for_each(rings.into_iter().enumerate(), |(ring, values)| {
            let mut rows = if ring == 0 { ends[0].clone() } else { self.spectra(charge, ring) };
            for (end, multiple) in self.splines_of(ring).skip(1) {
                rows.iter_mut()
                    .zip(if end == 0 { &ends[0] } else { &ends[1] })
                    .for_each(|(sum, value)| *sum += value * multiple);
            }
            for band in &modes.bands[ring] {
                let planes = &self.toroidal[&band.toroidal];
                for (m, place) in band.modes() {
                    let ([own, opposite], mut sum) = (self.columns(m), Complex::ZERO);
                    for (row, pair) in rows.chunks(points).zip(planes.chunks(2)) {
                        let (plus, minus) = (row[own] + row[opposite].conj(), row[own] - row[opposite].conj());
                        sum += pair[0].conj() * plus;
                        sum +=
                            pair.get(1).map_or(Complex::ZERO, |next| next.conj() * Complex::new(minus.im, -minus.re));
                    }
                    values[place - modes.places[ring].start] = sum * self.around(m).conj() * 0.5 * scale;
                }
            }
        });
    }

    pub fn synthesise<T: Real>(&self, modes: &Modes, values: &[Complex], nodes: &mut [Node<T>]) {
        let (points, pitch) = (self.mesh.points, self.mesh.points + 4);
        parallel::for_each(nodes.chunks_mut(self.slabs * pitch).enumerate(), |(spline, nodes)| {
            let [mut rows, mut scratch] = self.buffers();
            let near = spline.saturating_sub(2)..(spline + 3).min(self.mesh.rings());
            let shares = near
                .flat_map(|ring| self.splines_of(ring).filter(|part| part.0 == spline).map(move |part| (ring, part.1)));
            for (ring, multiple) in shares {
                for band in &modes.bands[ring] {
                    let planes = &self.toroidal[&band.toroidal];
                    for (m, place) in band.modes() {
                        let [own, opposite] = self.columns(m);
                        let value = values[place] * self.around(m) * (0.5 * multiple * modes.all[place].multiplicity);
                        for (row, pair) in rows.chunks_mut(points).zip(planes.chunks(2)) {
                            let (first, second) =
                                (value * pair[0], pair.get(1).map_or(Complex::ZERO, |next| value * next));
                            row[own] += Complex::new(first.re - second.im, first.im + second.re);
                            row[opposite] += Complex::new(first.re + second.im, second.re - first.im);
                        }
                    }
                }
            }
            self.fourier[0].inverse.process_with_scratch(&mut rows[..self.planes().div_ceil(2) * points], &mut scratch);
            let pairs: &[[f64; 2]] = bytemuck::cast_slice(&rows);
            for (slab, nodes) in nodes.chunks_mut(pitch).enumerate() {
                for (point, node) in nodes[..points].iter_mut().enumerate() {
                    *node = [0, 1, 2, 3]
                        .map(|part| T::from_f64(pairs[(slab + part) / 2 * points + point][(slab + part) % 2]));
                }
                nodes.copy_within(..4, points);
            }
        });
    }
}
