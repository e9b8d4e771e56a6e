//! The potential's derivatives: the forces on each μ, and the strain of the E×B flow.

use super::solver::Solver;
use crate::advection::wrap;
use crate::grid::{Grid, LEAD};
use crate::layout::Part;
use crate::model::Model;
use crate::motion::{FORCES, Motion};
use numerics::Complex;
use numerics::simd::Real;

/// The terms of a difference across a ring: each one's ring, the points by which it is turned, and its weight.
fn radial_stencil(grid: &Grid, ring: usize) -> Vec<(usize, usize, f64)> {
    let (first, weights): (isize, &[f64]) = match (if grid.axis { usize::MAX } else { ring }, grid.rings - 1 - ring) {
        (0, _) => (0, &[-1.5, 2.0, -0.5]),
        (_, 0) => (-2, &[0.5, -2.0, 1.5]),
        (1, _) | (_, 1) => (-1, &[-0.5, 0.0, 0.5]),
        _ => (-2, &[1.0 / 12.0, -2.0 / 3.0, 0.0, 2.0 / 3.0, -1.0 / 12.0]),
    };
    let term = |(place, &weight): (isize, &f64)| match usize::try_from(place) {
        Ok(ring) => (ring, 0, weight),
        Err(_) => (place.unsigned_abs() - 1, grid.half_turn(), weight),
    };
    (ring as isize + first..).zip(weights).filter(|term| *term.1 != 0.0).map(term).collect()
}

impl Solver {
    /// Sets the forces on one of this rank's μ of a species. They are spectral in the angles, and of fourth order in r.
    pub fn forces<T: Real>(&mut self, [species, moment]: [usize; 2], motion: &mut Motion<T>) {
        self.values.copy_from_slice(&self.potential);
        self.average([species, moment]);
        self.spectral.analyse(&self.values, &mut self.modes);
        let Self { model: Model { grid, plasma, .. }, spectral, values, measure, layout, .. } = &*self;
        let (count, wide, (values, near)) = (grid.angles, grid.wide(), layout.fetch(values, Part::Rings(2)));
        let (values, first) = (&*values, near.rings.start);
        let rings = motion.forces.chunks_mut(grid.planes * FORCES * wide).zip(self.modes.chunks(spectral.ring_len()));
        parallel::for_each(rings.zip(layout.rings.clone()), |((forces, modes), ring)| {
            let (transform, response) = (plasma.torus.transform(grid.radius(ring)), motion.responses[ring]);
            let stencil = radial_stencil(grid, ring);
            // One transform has ∂/∂χ as its real part, and the derivative along the field as its imaginary one.
            let fill = |slopes: &mut [Complex]| {
                for (row, (slopes, modes)) in slopes.chunks_mut(count).zip(modes.chunks(count)).enumerate() {
                    for ((slope, mode), &m) in slopes.iter_mut().zip(modes).zip(&spectral.poloidal) {
                        *slope = mode
                            * Complex::new(
                                -spectral.toroidal(row, m * transform).map_or(0.0, |k| k + m * transform),
                                m,
                            );
                    }
                }
            };
            let show = |slopes: &[Complex]| {
                for (plane, (rows, slopes)) in forces.chunks_mut(FORCES * wide).zip(slopes.chunks(count)).enumerate() {
                    for (point, (slope, field)) in slopes.iter().zip(&measure.field[ring]).enumerate() {
                        let outward: f64 = stencil
                            .iter()
                            .map(|&(ring, turn, weight)| {
                                let point = if point + turn < count { point + turn } else { point + turn - count };
                                weight * values[(ring - first) * grid.sheet() + plane * grid.pitch() + point]
                            })
                            .sum();
                        let all = [
                            response.radial * slope.re,
                            response.poloidal * outward,
                            response.parallel * field * field * slope.im,
                            values[(ring - first) * grid.sheet() + plane * grid.pitch() + point],
                        ];
                        all.into_iter()
                            .enumerate()
                            .for_each(|(which, force)| rows[which * wide + LEAD + point] = T::from_f64(force));
                    }
                    rows.chunks_mut(wide).for_each(|row| wrap(row, count));
                }
            };
            spectral.synthesise(fill, show);
        });
    }

    /// The E×B flow's largest rate of strain or rotation, √|det ∇v|. Feet cross in a step longer than its inverse.
    /// Rings within a few cells of the axis hold too little to matter, and are left out.
    pub fn strain(&self) -> f64 {
        let Self { model: Model { grid, plasma, .. }, layout, .. } = self;
        let (potential, near) = layout.fetch(&self.potential, Part::Rings(1));
        let of_ring = |ring: usize| {
            let mut most = 0.0_f64;
            for start in (0..grid.planes).map(|plane| (ring - near.rings.start) * grid.sheet() + plane * grid.pitch()) {
                let [below, here, above] =
                    [start - grid.sheet(), start, start + grid.sheet()].map(|start| &potential[start..][..grid.angles]);
                for point in 1..grid.angles - 1 {
                    let twist = 0.25 * (above[point + 1] - above[point - 1] - below[point + 1] + below[point - 1]);
                    let curvatures = [above[point] + below[point], here[point + 1] + here[point - 1]]
                        .map(|sum| sum - 2.0 * here[point]);
                    most = most.max((curvatures[0] * curvatures[1] - twist * twist).abs());
                }
            }
            most.sqrt() * plasma.rho_star
                / (plasma.torus.toroidal_flux_gradient(grid.radius(ring)) * grid.radial_spacing * grid.angle_spacing())
        };
        let first = (1..).find(|&ring| grid.radius(ring) > 4.0 * grid.radial_spacing).unwrap_or(1);
        let own = first.max(layout.rings.start)..layout.rings.end.min(grid.rings - 1);
        let mut most = [parallel::map(own, of_ring).into_iter().fold(0.0, f64::max)];
        layout.radial.max(&mut most);
        most[0]
    }
}
