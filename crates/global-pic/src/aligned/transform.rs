//! Between the nodes of a rank's slabs and the modes. Each is the other's adjoint.
//!
//! On ring i, exp i(mχ − nφ) = exp(imα) exp i(m/qᵢ − n)φ: a Fourier transform in α, and then a sum over the
//! planes. The two planes of a slab share one complex transform.

use super::Modes;
use super::mesh::{GHOSTS, Mesh, Node};
use crate::charge::Charge;
use crate::model::Model;
use crate::scheme::{self, Spectral};
use numerics::Complex;
use numerics::fourier::Fourier;
use numerics::simd::Real;
use parallel::PerThread;
use std::convert::Infallible;
use std::f64::consts::{PI, TAU};

#[derive(Clone, Copy)]
struct Wave {
    /// m, plus the largest |m| of its ring.
    column: usize,
    multiplicity: f64,
    /// Its value on this rank's first plane, with the linear weights' blurring undone.
    start: Complex,
    /// Its change from one plane to the next.
    turn: Complex,
}

struct Scratch {
    row: Vec<Complex>,
    fourier: Vec<Complex>,
    /// By m, on two planes.
    planes: [Vec<Complex>; 2],
    phases: Vec<Complex>,
}

pub struct Transform {
    mesh: Mesh,
    fourier: Vec<Fourier>,
    /// Each ring's largest |m|, and its modes.
    rings: Vec<(usize, Vec<Wave>)>,
    scratch: PerThread<Scratch>,
}

impl Transform {
    pub fn new(model: &Model, mesh: Mesh, modes: &Modes) -> Self {
        let step = TAU / (mesh.domain.slabs as f64 * f64::from(model.wedges));
        // Undoing all the blurring of the shortest waves would only raise the noise.
        let blur = |phase: f64| {
            let half = 0.5 * phase.abs().clamp(1e-9, 0.5 * PI);
            (half.sin() / half).powi(2)
        };
        let of_ring = |(ring, bands): (usize, &Vec<super::modes::Band>)| {
            let (q, points) = (model.plasma.torus.safety_factor(mesh.radius(ring)), mesh.points(ring) as f64);
            let all = || bands.iter().flat_map(|band| band.poloidal.clone().map(move |m| (band, m)));
            let most = all().map(|(_, m)| m.abs()).max().unwrap_or(0);
            let waves = all().map(|(band, m)| {
                let phase = (f64::from(m) / q - f64::from(band.toroidal)) * step;
                let start = Complex::cis(phase * mesh.domain.own.start as f64)
                    / (blur(phase) * blur(TAU * f64::from(m) / points));
                Wave {
                    column: (m + most) as usize,
                    multiplicity: band.multiplicity(),
                    start,
                    turn: Complex::cis(phase),
                }
            });
            (most as usize, waves.collect())
        };
        let rings = modes.bands.iter().enumerate().map(of_ring).collect();
        let fourier = Fourier::of_lengths(&(0..=mesh.cells).map(|ring| mesh.points(ring)).collect::<Vec<_>>());
        let row = || vec![Complex::ZERO; mesh.pitch()];
        let Ok(scratch) = PerThread::new(|| {
            Ok::<_, Infallible>(Scratch {
                row: row(),
                fourier: Fourier::scratch(&fourier),
                planes: [row(), row()],
                phases: Vec::new(),
            })
        });
        Self { mesh, fourier, rings, scratch }
    }

    /// The same for a device, with its sums times `scale`.
    pub fn spectral(&self, scale: f64) -> Spectral {
        let waves = self.rings.iter().enumerate().flat_map(|(ring, (most, waves))| {
            waves.iter().map(move |&Wave { column, multiplicity, start, turn }| scheme::Wave {
                ring,
                poloidal: column as i32 - *most as i32,
                multiplicity,
                start,
                turns: turn.arg() / TAU,
            })
        });
        Spectral {
            planes: self.mesh.domain.own.len() + 1,
            scale,
            ends: vec![[0.0; 2]; self.rings.len()],
            waves: waves.collect(),
        }
    }

    /// Sets each mode to the sum over this rank's markers of w exp −i(mχ − nφ), shared between their two rings.
    pub fn analyse<T: Real>(&self, charge: &Charge<'_, T>, mut modes: &mut [Complex]) {
        let parts = self.rings.iter().filter_map(|ring| modes.split_off_mut(..ring.1.len()));
        parallel::for_each(parts.enumerate().filter(|(_, sums)| !sums.is_empty()), |(ring, sums)| {
            let ((most, waves), points, slabs) =
                (&self.rings[ring], self.mesh.points(ring), self.mesh.domain.own.len());
            let Scratch { row, fourier, planes: [plane, next], phases } = &mut *self.scratch.mine();
            phases.clear();
            phases.extend(waves.iter().map(|wave| wave.start.conj()));
            sums.fill(Complex::ZERO);
            next[..=2 * most].fill(Complex::ZERO);
            for slab in 0..=slabs {
                std::mem::swap(plane, next);
                if slab < slabs {
                    charge.take(ring, slab, bytemuck::cast_slice_mut(row));
                    self.fourier[ring].forward.process_with_scratch(&mut row[..points], fourier);
                    row[points] = row[0];
                    for m in 0..=*most {
                        let (forward, backward) = (row[m], row[points - m].conj());
                        plane[most + m] += 0.5 * (forward + backward);
                        next[most + m] = Complex::new(0.0, -0.5) * (forward - backward);
                    }
                }
                (1..=*most).for_each(|m| plane[most - m] = plane[most + m].conj());
                for ((sum, phase), wave) in sums.iter_mut().zip(&mut *phases).zip(waves) {
                    *sum += plane[wave.column] * *phase;
                    *phase *= wave.turn.conj();
                }
            }
        });
    }

    /// Sets the nodes to the real field that has these modes.
    pub fn synthesise<T: Real>(&self, mut modes: &[Complex], nodes: &mut [Node<T>]) {
        let parts = self.rings.iter().filter_map(|ring| modes.split_off(..ring.1.len()));
        let rings = nodes.chunks_mut(self.mesh.ring_pitch()).zip(parts).enumerate();
        parallel::for_each(rings.filter(|(_, (_, values))| !values.is_empty()), |(ring, (nodes, values))| {
            let ((most, waves), points) = (&self.rings[ring], self.mesh.points(ring));
            let Scratch { row, fourier, planes: [plane, next], phases } = &mut *self.scratch.mine();
            phases.clear();
            phases.extend(waves.iter().zip(values).map(|(wave, value)| 0.5 * wave.multiplicity * wave.start * value));
            let mut advance = |plane: &mut [Complex]| {
                plane[..=2 * most].fill(Complex::ZERO);
                for (phase, wave) in phases.iter_mut().zip(waves) {
                    plane[wave.column] += *phase;
                    *phase *= wave.turn;
                }
                for m in 0..=*most {
                    let mirrored = plane[most - m].conj();
                    plane[most + m] += mirrored;
                }
            };
            advance(next);
            for nodes in nodes.chunks_mut(self.mesh.pitch()) {
                std::mem::swap(plane, next);
                advance(next);
                row[..points].fill(Complex::ZERO);
                for m in 0..=*most {
                    row[points - m] = plane[most + m].conj() + Complex::I * next[most + m].conj();
                    row[m] = plane[most + m] + Complex::I * next[most + m];
                }
                self.fourier[ring].inverse.process_with_scratch(&mut row[..points], fourier);
                row.copy_within(..GHOSTS, points);
                nodes
                    .iter_mut()
                    .zip(&row[..points + GHOSTS])
                    .for_each(|(node, value)| *node = [value.re, value.im].map(T::from_f64));
            }
        });
    }
}
