//! (M + K) u = b for the modes of one k, with u = 0 on the walls. K is the operator of [`global::Ring`], and M a function
//! of r and χ. Conjugate gradients remove the coupling between different m, which a screw pinch does not have.

use crate::grid::Grid;
use crate::model::Model;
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
    /// The inverse pivots of the tridiagonal system of each m, which are zero on a wall.
    pivots: Vec<f64>,
    coupled: bool,
    /// The first ring that is no wall.
    first: usize,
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

/// The ring within this one, and the radial and oblique links to it. Nothing passes through the axis, which has no area.
fn inward_links(rings: &[Coefficients], ring: usize) -> (usize, [f64; 2]) {
    ring.checked_sub(1).map_or((0, [0.0; 2]), |below| (below, [rings[below].radial, rings[below].oblique]))
}

impl Elliptic {
    pub fn new(model: &Model, rings: &[Ring], poloidal: &[f64], mass: impl Fn(&Ring) -> [f64; 3]) -> Self {
        let (coupled, first) = (!model.plasma.torus.is_pinch(), usize::from(!model.grid.axis));
        let (count, mut pivots) = (poloidal.len(), vec![0.0; rings.len() * poloidal.len()]);
        let of_ring = |ring: &Ring| Coefficients {
            mass: mass(ring),
            poloidal: ring.poloidal,
            radial: ring.radial,
            oblique: ring.oblique,
        };
        let rings: Vec<_> = rings.iter().map(of_ring).collect();
        for ring in first..rings.len() - 1 {
            let Coefficients { mass, poloidal: around, radial: outward, .. } = rings[ring];
            let (below, [inward, _]) = inward_links(&rings, ring);
            for (column, m) in poloidal.iter().enumerate() {
                let diagonal = mass[0] + m * m * around[0] + outward + inward;
                pivots[ring * count + column] = (diagonal - inward * inward * pivots[below * count + column]).recip();
            }
        }
        Self { poloidal: poloidal.to_vec(), rings, pivots, coupled, first }
    }

    /// Sets `out` to K, or with `massive` M + K, times the values.
    pub fn apply(&self, values: &[Complex], massive: bool, out: &mut [Complex]) {
        let (count, m) = (self.poloidal.len(), &self.poloidal);
        out.fill(Complex::ZERO);
        for (ring, out) in out.chunks_mut(count).enumerate().take(self.rings.len() - 1).skip(self.first) {
            let Coefficients { mass, poloidal: around, radial: outward, oblique } = self.rings[ring];
            let (below, [inward, lower]) = inward_links(&self.rings, ring);
            let [below, here, above] = [below, ring, ring + 1].map(|ring| &values[ring * count..][..count]);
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
        values[..count].iter_mut().zip(&self.pivots).for_each(|(value, pivot)| *value *= pivot);
        values[last * count..].fill(Complex::ZERO);
        for place in count..last * count {
            values[place] =
                (values[place] + self.rings[place / count - 1].radial * values[place - count]) * self.pivots[place];
        }
        for place in (self.first * count..last * count).rev() {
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
