//! (M + K) u = b for the modes of one k, with u = 0 on both walls. K is the operator of [`global::Ring`], and M a function
//! of r and χ. Conjugate gradients remove the coupling between different m, which a screw pinch does not have.

use global::Ring;
use numerics::Complex;

const TOLERANCE: f64 = 1e-12;
const MOST_ITERATIONS: usize = 200;

/// Arrays are `[r][m]`, with the walls.
pub struct Elliptic {
    poloidal: Vec<f64>,
    /// By ring: the harmonics of M and of K's poloidal part, and the radial and oblique links outward.
    rings: Vec<([f64; 3], [f64; 3], f64, f64)>,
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
        let rings: Vec<_> = rings.iter().map(|ring| (mass(ring), ring.poloidal, ring.radial, ring.oblique)).collect();
        for ring in 1..rings.len() - 1 {
            let ((mass, around, outward, _), inward) = (rings[ring], rings[ring - 1].2);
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
            let ((mass, around, outward, oblique), (.., inward, lower)) = (self.rings[ring], self.rings[ring - 1]);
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

    fn precondition(&self, values: &mut [Complex]) {
        let (count, last) = (self.poloidal.len(), self.rings.len() - 1);
        values[..count].fill(Complex::ZERO);
        values[last * count..].fill(Complex::ZERO);
        for place in count..last * count {
            values[place] =
                (values[place] + self.rings[place / count - 1].2 * values[place - count]) * self.pivots[place];
        }
        for place in (count..last * count).rev() {
            let outer = values[place + count];
            values[place] += self.rings[place / count].2 * self.pivots[place] * outer;
        }
    }

    /// Replaces b by u, or by NaN if it does not converge.
    pub fn solve(&self, values: &mut [Complex], [residual, direction, product]: &mut [Vec<Complex>; 3]) {
        if !self.coupled {
            return self.precondition(values);
        }
        let dot = |a: &[Complex], b: &[Complex]| a.iter().zip(b).map(|(a, b)| a.re * b.re + a.im * b.im).sum::<f64>();
        residual.copy_from_slice(values);
        values.fill(Complex::ZERO);
        direction.fill(Complex::ZERO);
        let (mut first, mut before) = (None, 1.0);
        for _ in 0..MOST_ITERATIONS {
            product.copy_from_slice(residual);
            self.precondition(product);
            let size = dot(residual, product);
            if size <= TOLERANCE.powi(2) * *first.get_or_insert(size) {
                return;
            }
            direction
                .iter_mut()
                .zip(&*product)
                .for_each(|(direction, new)| *direction = new + size / before * *direction);
            self.apply(direction, true, product);
            let step = size / dot(direction, product);
            values.iter_mut().zip(&*direction).for_each(|(value, direction)| *value += step * direction);
            residual.iter_mut().zip(&*product).for_each(|(residual, product)| *residual -= step * product);
            before = size;
        }
        values.fill(f64::NAN.into());
    }
}
