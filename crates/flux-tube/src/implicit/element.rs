//! The implicit streaming of one band and speed across one *element*, which is two points of θ.
//!
//! A band is a duct whose width c = ∫ ξ dξ/B narrows to nothing where its particles turn. With e and o the even and the
//! odd part of H, the flux q = c o, and u the rate θ̇ of [`terms::streaming`](crate::terms::streaming),
//!
//! ```text
//! ∂e/∂t = −(u/c) ∂q/∂θ,        ∂o/∂t = −u ∂e/∂θ
//! ```
//!
//! The narrowing is the mirror force. In a rotating plasma c has the density in it too. Within an element e and q are parabolas, which are continuous at its faces, and the
//! equations hold at its two Gauss points. That is of fourth order. It conserves particles and free energy for any u and
//! c, and gives every wave a gradient, the sawtooth included. Where particles turn, c is not smooth, and each point is a
//! straight-sided cell instead: the diamond scheme of neutron transport.
//!
//! Upwinding by ε adds a fourth difference that removes free energy. With ε = 1/6 the method is the discontinuous
//! Galerkin one of first degree (Lesaint & Raviart, in Mathematical Aspects of Finite Elements, 89 (1974)).

/// The most upwinding.
pub const UPWIND: f64 = 1.0 / 6.0;
/// The inputs of an element: e and o at each point, then the flux t that comes from the left, and e at the right face.
pub const INPUTS: usize = 6;
/// How an output depends on each of those.
pub type Weights = [f64; INPUTS];

/// One band and speed in one element.
#[derive(Clone, Copy)]
pub struct Duct {
    /// At each point: c, and u times the implicit time over Δθ.
    pub width: [f64; 2],
    pub courant: [f64; 2],
    /// Whether particles cross its left face, its middle and its right face.
    pub open: [bool; 3],
    /// Whether none turn within it.
    pub smooth: bool,
    /// ε.
    pub upwinding: f64,
}

/// An element by itself. Its fifth input is e at the left face.
pub struct Element {
    /// q at its left and its right face.
    fluxes: [Weights; 2],
    /// What streaming adds to e and o at each point.
    changes: [Weights; 4],
    open: [bool; 2],
}

/// An element and all that lies to its left, which acts on it as q = t − Z e at its left face.
pub struct Eliminated {
    /// t at its right face. The last weight is −Z there.
    pub flux: Weights,
    /// e at its left face.
    pub face: Weights,
    pub changes: [Weights; 4],
}

impl Element {
    pub fn new(Duct { width, courant, open, smooth, upwinding }: Duct) -> Self {
        // The unknowns are e and q at the left face, their rises across each half, and the jump of e in the middle.
        const SIZE: usize = 7;
        let [face, flux, rise, gain, jump] = [0, 1, 2, 4, 6];
        let offset = if smooth { 3.0_f64.sqrt().recip() } else { 0.5 };
        let integral = [[0.5, 0.5 - offset], [0.5 + offset, 0.5]];
        let (mean, upwinding) = (0.5 * (width[0] + width[1]), if open[1] { upwinding } else { 0.0 });
        // Both are stored by columns.
        let (mut matrix, mut inputs) = ([[0.0; SIZE]; SIZE], [[0.0; SIZE]; INPUTS]);
        for point in 0..2 {
            let (even, odd) = (2 * point, 2 * point + 1);
            (matrix[face][even], matrix[jump][even], matrix[flux][odd]) = (1.0, point as f64, width[point].recip());
            for half in 0..2 {
                let (own, bend) = (f64::from(half == point), if half == point { upwinding } else { -upwinding });
                matrix[rise + half][even] = integral[point][half];
                matrix[gain + half][even] = bend / mean + own * courant[point] / width[point];
                matrix[gain + half][odd] = integral[point][half] / width[point];
                matrix[rise + half][odd] = bend * mean / width[point] + own * courant[point];
            }
            (inputs[even][even], inputs[odd][odd]) = (1.0, 1.0);
        }
        let conditions: [&[usize]; 3] = [
            if open[0] { &[face] } else { &[flux] },
            if open[2] { &[face, rise, rise + 1, jump] } else { &[flux, gain, gain + 1] },
            if open[1] { &[jump] } else { &[flux, gain] },
        ];
        for (row, unknowns) in (4..).zip(conditions) {
            unknowns.iter().for_each(|&unknown| matrix[unknown][row] = 1.0);
        }
        (inputs[4][4], inputs[5][5]) = (open[0].into(), open[2].into());
        dense::solve_real(matrix.as_flattened(), inputs.as_flattened_mut());

        let output = |value: &dyn Fn(&[f64; SIZE]) -> f64| inputs.each_ref().map(value);
        let even = |point: usize| output(&|x| -courant[point] / width[point] * x[gain + point]);
        let odd = |point: usize| output(&|x| -courant[point] * x[rise + point]);
        Self {
            fluxes: [
                output(&|x| f64::from(open[0]) * x[flux]),
                output(&|x| f64::from(open[2]) * (x[flux] + x[gain] + x[gain + 1])),
            ],
            changes: [even(0), odd(0), even(1), odd(1)],
            open: [open[0], open[2]],
        }
    }

    /// With this Z on its left.
    pub fn eliminated(&self, admittance: f64) -> Eliminated {
        let [left, right] = self.fluxes;
        let pivot = if self.open[0] { (admittance + left[4]).recip() } else { 0.0 };
        let face: Weights = std::array::from_fn(|n| if n == 4 { pivot } else { -pivot * left[n] });
        let substitute = |own: Weights| std::array::from_fn(|n| own[4] * face[n] + if n == 4 { 0.0 } else { own[n] });
        Eliminated { flux: substitute(right), face, changes: self.changes.map(substitute) }
    }

    /// q/e at its left face, if that is `admittance` at its right one and nothing drives them.
    pub fn admittance(&self, admittance: f64) -> f64 {
        let [left, right] = self.fluxes;
        left[4] + if self.open[1] { left[5] * right[4] / (admittance - right[5]) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use numerics::random::uniform;

    fn dot(weights: &Weights, inputs: &Weights) -> f64 {
        weights.iter().zip(inputs).map(|(weight, input)| weight * input).sum()
    }

    #[test]
    fn any_duct_conserves_particles_and_only_upwinding_removes_free_energy() {
        for case in 0..256 {
            let draw = |n: u32| uniform(7, [case, n, 0, 0])[0];
            let (width, courant) = ([0, 1].map(|n| 0.05 + draw(n)), [2, 3].map(|n| 10.0_f64.powf(4.0 * draw(n) - 2.0)));
            let open = [0, 1, 2].map(|bit| case >> bit & 1 == 1);
            let upwinding = if case & 16 == 0 { 0.0 } else { UPWIND };
            let element = Element::new(Duct { width, courant, open, smooth: open[1] && case & 8 == 0, upwinding });
            let inputs: Weights = std::array::from_fn(|n| draw(4 + n as u32) - 0.5);
            let ([left, right], changes) =
                (element.fluxes.map(|own| dot(&own, &inputs)), element.changes.map(|own| dot(&own, &inputs)));
            // A point's volume over the implicit time is c/(its Courant number).
            let weighted = |n: usize| width[n / 2] / courant[n / 2] * changes[n];
            let made = (0..4).map(|n| weighted(n) * (inputs[n] + changes[n])).sum::<f64>() + right * inputs[5]
                - left * inputs[4];
            assert!((weighted(0) + weighted(2) + right - left).abs() < 1e-10, "{case}");
            assert!(if upwinding > 0.0 && open[1] { made < 0.0 } else { made.abs() < 1e-10 }, "{case}: {made}");
        }
    }
}
