//! Interpolation in a poloidal plane: for the drifts, and around gyro-rings.

use super::kernels::{Kernels, Scratch};
use super::probe::{Axis, STRETCH};
use super::rows::{copy, get, set, vectors};
use crate::grid::LEAD;
use crate::motion::{Motion, POLOIDAL, POTENTIAL, RADIAL};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use numerics::elementary::constant;
use numerics::elimination;
use numerics::simd::{Real, Vector, prefetch};

/// One plane, as a slice for each ring and the place of its row in each.
pub struct Plane<'a, 'b, T> {
    pub rings: &'a mut [&'b mut [T]],
    pub start: usize,
}

impl<T: Real> Kernels<T> {
    #[inline(always)]
    fn fit_plane<S: Simd>(&self, simd: S, plane: &Plane<T>, scratch: &mut Scratch<T>) -> [Axis; 2] {
        let (grid, pitch, wide) = (&self.grid, self.grid.pitch(), self.grid.wide());
        for (ring, row) in plane.rings.iter().zip(scratch.rows[wide..].chunks_exact_mut(wide)) {
            copy(simd, &ring[plane.start..][..pitch], &mut row[LEAD..]);
        }
        for row in scratch.rows[wide..].chunks_exact_mut(wide).take(grid.rings) {
            self.cubic.around(simd, grid.angles, row, &mut scratch.spare);
        }
        self.radial.apply(simd, &mut scratch.rows, wide, pitch + 2 * LEAD);
        [
            Axis { count: grid.angles, stride: 1, periodic: true },
            Axis { count: grid.rings, stride: wide, periodic: false },
        ]
    }

    /// Advects the plane with this index by the drifts U of one w, and fetches that of the next. The feet are at x − tU + (t²/2) U·∇U.
    #[simd]
    pub fn drift<S: Simd>(
        &self,
        simd: S,
        plane: Plane<T>,
        index: usize,
        motion: &Motion<T>,
        [velocity, time]: [f64; 2],
        scratch: &mut Scratch<T>,
    ) {
        let (axes, pitch, last) = (self.fit_plane(simd, &plane, scratch), self.grid.pitch(), self.grid.rings - 1);
        let (square, back, probe) = (T::from_f64(velocity * velocity), T::from_f64(-time), &mut *scratch.flat);
        for (ring, (values, moved)) in plane.rings.iter_mut().zip(scratch.advected.chunks_exact_mut(pitch)).enumerate()
        {
            let (below, above) = (ring.saturating_sub(1), (ring + 1).min(last));
            let (lines, row) = (
                [motion.line(below, index), motion.line(ring, index), motion.line(above, index)],
                &mut values[plane.start..][..pitch],
            );
            let half_square =
                [T::from_f64(0.5 * time * time / (above - below) as f64), T::from_f64(0.25 * time * time)];
            prefetch(row, self.grid.sheet());
            for (stretch, out) in if self.conserved.is_some() { moved } else { row }.chunks_mut(STRETCH).enumerate() {
                for lane in vectors::<S, T>(simd, out.len()) {
                    let at = LEAD + stretch * STRETCH + lane;
                    let speeds = [lines[1].drift(simd, RADIAL, square, at), lines[1].drift(simd, POLOIDAL, square, at)];
                    for (which, moves) in probe.moves.iter_mut().rev().enumerate() {
                        let outward = lines[2].drift(simd, which, square, at) - lines[0].drift(simd, which, square, at);
                        let around =
                            lines[1].drift(simd, which, square, at + 1) - lines[1].drift(simd, which, square, at - 1);
                        set(
                            simd,
                            moves,
                            lane,
                            (speeds[0] * half_square[0])
                                .mul_add(outward, (speeds[1] * half_square[1]).mul_add(around, speeds[which] * back)),
                        );
                    }
                }
                probe.interpolate(simd, &self.cubic, &axes, [stretch * STRETCH, ring], &scratch.rows[LEAD - 1..], out);
            }
        }
        if let Some(points) = &self.conserved {
            self.conserve(simd, plane, (index, motion), points, &scratch.advected);
        }
    }

    /// Gives a plane of a screw pinch its `advected` values, less the errors in two integrals that the E×B flow keeps: of f,
    /// and of ⟨φ⟩f. Those would be a spurious charge and a spurious energy of the field. Each value gives its share in
    /// proportion to how much it has changed.
    #[inline(always)]
    fn conserve<S: Simd>(
        &self,
        simd: S,
        plane: Plane<T>,
        (index, motion): (usize, &Motion<T>),
        points: &[T],
        advected: &[T],
    ) {
        let (pitch, mut sums) = (points.len(), [constant::<S, T>(simd, 0.0); 5]);
        for (ring, (values, new)) in plane.rings.iter().zip(advected.chunks_exact(pitch)).enumerate() {
            let (old, potential) =
                (&values[plane.start..][..pitch], &motion.line(ring, index).force(POTENTIAL)[..pitch]);
            let area = T::from_f64(self.grid.radius(ring) * self.grid.ring_weight(ring));
            for at in vectors::<S, T>(simd, pitch) {
                let (change, level) = (
                    (get(simd, new, at) - get(simd, old, at)) * (get(simd, points, at) * area),
                    get(simd, potential, at),
                );
                let size = change.abs() * level;
                sums = [
                    sums[0] + change,
                    change.mul_add(level, sums[1]),
                    sums[2] + change.abs(),
                    sums[3] + size,
                    size.mul_add(level, sums[4]),
                ];
            }
        }
        let total = numerics::inlined!(|which: usize| sums[which].reduce_sum().to_f64());
        let [steady, linear] =
            elimination::solve([[total(2), total(3)], [total(3), total(4)]], [-total(0), -total(1)]).map(T::from_f64);
        for (ring, (values, new)) in plane.rings.iter_mut().zip(advected.chunks_exact(pitch)).enumerate() {
            let (row, potential) =
                (&mut values[plane.start..][..pitch], &motion.line(ring, index).force(POTENTIAL)[..pitch]);
            for at in vectors::<S, T>(simd, pitch) {
                let (new, share) =
                    (get(simd, new, at), get(simd, potential, at).mul_add(linear, Vector::<S, T>::splat(simd, steady)));
                set(simd, row, at, (new - get(simd, row, at)).abs().mul_add(share, new));
            }
        }
    }

    /// Replaces each value by the mean around its ring. `moves` is `[r][point][χ, r]`, of rows in cells.
    #[simd]
    pub fn average_rings<S: Simd>(&self, simd: S, plane: Plane<T>, moves: &[T], scratch: &mut Scratch<T>) {
        let (axes, pitch, each) =
            (self.fit_plane(simd, &plane, scratch), self.grid.pitch(), moves.len() / self.grid.rings);
        let share = T::from_f64(2.0 * pitch as f64 / each as f64);
        for (ring, (values, moves)) in plane.rings.iter_mut().zip(moves.chunks_exact(each)).enumerate() {
            for (stretch, out) in values[plane.start..][..pitch].chunks_mut(STRETCH).enumerate() {
                let (first, found) = (stretch * STRETCH, &mut scratch.spare[..out.len()]);
                out.fill(T::default());
                for point in moves.chunks_exact(2 * pitch) {
                    for (moves, row) in scratch.flat.moves.iter_mut().zip(point.chunks_exact(pitch)) {
                        copy(simd, &row[first..], moves);
                    }
                    scratch.flat.interpolate(simd, &self.cubic, &axes, [first, ring], &scratch.rows[LEAD - 1..], found);
                    for at in vectors::<S, T>(simd, out.len()) {
                        set(simd, out, at, get(simd, found, at).mul_add(share, get(simd, out, at)));
                    }
                }
            }
        }
    }
}
