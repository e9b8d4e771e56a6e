//! (M + K) u = b for the modes of one k, with u = 0 on both walls. K is the operator of [`global::Ring`], and M a function
//! of r and χ. Conjugate gradients remove the coupling between different m, which a screw pinch does not have.

use crate::grid::Grid;
use global::{Plasma, Ring};
use numerics::Complex;
use numerics::conjugate_gradients::{self, Limits, System};

const LIMITS: Limits = Limits { tolerance: 1e-12, most_iterations: 200 };

/// The field equation's coefficients on each ring of a grid.
pub fn rings(plasma: &Plasma, grid: &Grid) -> Vec<Ring> {
    let measure = |radius: f64| plasma.torus.toroidal_flux_gradient(radius);
    (0..grid.rings).map(|ring| Ring::new(plasma, grid.radius(ring), grid.radial_spacing, &measure)).collect()
}

/// One ring's part of the matrix.
#[derive(Clone, Copy)]
struct Coefficients {
    /// The harmonics in χ of M, and of K's poloidal part.
    mass: [f64; 3],
    poloidal: [f64; 3],
    /// K's links to the next ring outward: within one m, and between neighbouring m.
    radial: f64,
    oblique: f64,
}

/// Arrays are `[r][m]`, with the walls.
pub struct Elliptic {
    poloidal: Vec<f64>,
    rings: Vec<Coefficients>,
    /// The inverse pivots of the tridiagonal system of each m.
    pivots: Vec<f64>,
    coupled: bool,
}

/// Adds to a ring's modes the product of another's with a function whose harmonics are given.
pub fn add_product(harmonics: [f64; 3], values: &[Complex], out: &mut [Complex]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += harmonics[0] * value);
    for (order, factor) in
        harmonics.into_iter().enumerate().skip(1).filter(|(_, factor)| factor.abs() > 1e-14 * harmonics[0].abs())
    {
        out[order..].iter_mut().zip(values).for_each(|(out, value)| *out += factor * value);
        out.iter_mut().zip(&values[order..]).for_each(|(out, value)| *out += factor * value);
    }
}

impl Elliptic {
    pub fn new(rings: &[Ring], poloidal: &[f64], coupled: bool, mass: impl Fn(&Ring) -> [f64; 3]) -> Self {
        let (count, mut pivots) = (poloidal.len(), vec![0.0; rings.len() * poloidal.len()]);
        let of_ring = |ring: &Ring| Coefficients {
            mass: mass(ring),
            poloidal: ring.poloidal,
            radial: ring.radial,
            oblique: ring.oblique,
        };
        let rings: Vec<_> = rings.iter().map(of_ring).collect();
        for ring in 1..rings.len() - 1 {
            let (Coefficients { mass, poloidal: around, radial: outward, .. }, inward) =
                (rings[ring], rings[ring - 1].radial);
            for (column, m) in poloidal.iter().enumerate() {
                let diagonal = mass[0] + m * m * around[0] + outward + inward;
                pivots[ring * count + column] =
                    (diagonal - inward * inward * pivots[(ring - 1) * count + column]).recip();
            }
        }
        Self { poloidal: poloidal.to_vec(), rings, pivots, coupled }
    }

    /// Sets `out` to K, or with `massive` M + K, times the values.
    pub fn apply(&self, values: &[Complex], massive: bool, out: &mut [Complex]) {
        let (count, m) = (self.poloidal.len(), &self.poloidal);
        out.fill(Complex::ZERO);
        for (ring, out) in out.chunks_mut(count).enumerate().take(self.rings.len() - 1).skip(1) {
            let Coefficients { mass, poloidal: around, radial: outward, oblique } = self.rings[ring];
            let Coefficients { radial: inward, oblique: lower, .. } = self.rings[ring - 1];
            let [below, here, above] = [ring - 1, ring, ring + 1].map(|ring| &values[ring * count..][..count]);
            if massive {
                add_product(mass, here, out);
            }
            for column in 0..count {
                out[column] += (m[column].powi(2) * around[0] + outward + inward) * here[column]
                    - outward * above[column]
                    - inward * below[column];
            }
            for column in (1..count).filter(|_| self.coupled) {
                let (before, sum) = (column - 1, m[column] + m[column - 1]);
                let within = m[column] * m[before] * around[1] + lower - oblique;
                out[column] += within * here[before] + sum * (oblique * above[before] - lower * below[before]);
                out[before] += within * here[column] - sum * (oblique * above[column] - lower * below[column]);
                if let Some(before) = column.checked_sub(2) {
                    let within = m[column] * m[before] * around[2];
                    out[column] += within * here[before];
                    out[before] += within * here[column];
                }
            }
        }
    }

    /// Solves without the coupling between different m.
    fn solve_tridiagonal(&self, values: &mut [Complex]) {
        let (count, last) = (self.poloidal.len(), self.rings.len() - 1);
        values[..count].fill(Complex::ZERO);
        values[last * count..].fill(Complex::ZERO);
        for place in count..last * count {
            values[place] =
                (values[place] + self.rings[place / count - 1].radial * values[place - count]) * self.pivots[place];
        }
        for place in (count..last * count).rev() {
            let outer = values[place + count];
            values[place] += self.rings[place / count].radial * self.pivots[place] * outer;
        }
    }

    /// Replaces b by u, or by NaN if it does not converge.
    pub fn solve(&self, values: &mut [Complex], scratch: &mut [Vec<Complex>; 3]) {
        if !self.coupled {
            return self.solve_tridiagonal(values);
        }
        if conjugate_gradients::solve(&mut &*self, values, scratch.each_mut().map(Vec::as_mut_slice), LIMITS).is_err() {
            values.fill(f64::NAN.into());
        }
    }
}

impl System<[Complex]> for &Elliptic {
    fn multiply(&mut self, vector: &[Complex], product: &mut [Complex]) {
        self.apply(vector, true, product);
    }

    fn precondition<'a>(&mut self, residual: &'a [Complex], room: &'a mut [Complex]) -> &'a [Complex] {
        room.copy_from_slice(residual);
        self.solve_tridiagonal(room);
        room
    }
}
