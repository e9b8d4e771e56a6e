//! Polynomials in x = v/√(2T/m) that are orthonormal with the Maxwellian's weight, dμ = (4/√π) x² exp(−x²) dx
//! (Landreman & Ernst, J. Comput. Phys. 243, 130 (2013)).
//!
//! The basis is their cardinal form: φᵢ vanishes at every Gauss node but xᵢ. Multiplying by x is then diagonal, and a
//! polynomial g has the coefficients √wᵢ g(xᵢ).

use numerics::quadrature::gauss_legendre;
use numerics::splines::root;
use std::f64::consts::PI;

/// The x beyond which no product of two basis functions has any weight.
pub const FASTEST: f64 = 9.0;

pub fn measure(x: f64) -> f64 {
    4.0 / PI.sqrt() * x * x * (-x * x).exp()
}

#[derive(Clone)]
pub struct Speeds {
    pub nodes: Vec<f64>,
    /// √wᵢ.
    roots: Vec<f64>,
    /// aₖ and bₖ₊₁ in bₖ₊₁ pₖ₊₁ = (x − aₖ) pₖ − bₖ pₖ₋₁.
    recurrence: Vec<[f64; 2]>,
    /// `[i][k]`: φᵢ = Σ this × pₖ.
    cardinal: Vec<Vec<f64>>,
}

/// p₀ to pₙ at x, each with its first two derivatives.
fn polynomials(recurrence: &[[f64; 2]], x: f64) -> Vec<[f64; 3]> {
    let (mut all, mut before) = (vec![[1.0, 0.0, 0.0]], [0.0; 3]);
    for (k, &[centre, norm]) in recurrence.iter().enumerate() {
        let last = all[k];
        let lower = [0.0, last[0], 2.0 * last[1]];
        all.push([0, 1, 2].map(|n| ((x - centre) * last[n] + lower[n] - before[n]) / norm));
        before = last.map(|part| norm * part);
    }
    all
}

impl Speeds {
    pub fn new(count: usize) -> Self {
        // Stieltjes's procedure, on a rule that is exact to rounding for all of these products.
        let rule = gauss_legendre(160, 0.0, FASTEST + 2.0);
        let mut last = Vec::from_iter(rule.iter().map(|&(x, weight)| (weight * measure(x)).sqrt()));
        let (mut before, mut recurrence, mut nodes) = (vec![0.0; rule.len()], Vec::new(), Vec::new());
        for degree in 1..=count {
            let centre: f64 = rule.iter().zip(&last).map(|((x, _), own)| x * own * own).sum();
            let next = Vec::from_iter((0..rule.len()).map(|n| (rule[n].0 - centre) * last[n] - before[n]));
            let norm = next.iter().map(|own| own * own).sum::<f64>().sqrt();
            before = last.iter().map(|own| own * norm).collect();
            last = next.iter().map(|own| own / norm).collect();
            recurrence.push([centre, norm]);
            // The zeros of each polynomial lie between those of the last.
            let ends = [&[0.0], &nodes[..], &[FASTEST]].concat();
            let zero = |ends: &[f64]| root(|x| polynomials(&recurrence, x)[degree][0], [ends[0], ends[1]]);
            nodes = ends.windows(2).map(zero).collect();
        }
        recurrence.pop();
        let values = |&x: &f64| Vec::from_iter(polynomials(&recurrence, x).iter().map(|own| own[0]));
        let mut cardinal = Vec::from_iter(nodes.iter().map(values));
        let roots = Vec::from_iter(cardinal.iter().map(|row| row.iter().map(|own| own * own).sum::<f64>().powf(-0.5)));
        cardinal.iter_mut().zip(&roots).for_each(|(row, root)| row.iter_mut().for_each(|own| *own *= root));
        Self { nodes, roots, recurrence, cardinal }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The coefficients of a function, by its values at the nodes.
    pub fn coefficients(&self, function: impl Fn(f64) -> f64) -> Vec<f64> {
        self.nodes.iter().zip(&self.roots).map(|(&x, root)| root * function(x)).collect()
    }

    /// Each φᵢ at x, with its first two derivatives.
    pub fn at(&self, x: f64) -> Vec<[f64; 3]> {
        let all = polynomials(&self.recurrence, x);
        let sum = |row: &Vec<f64>| [0, 1, 2].map(|n| row.iter().zip(&all).map(|(part, own)| part * own[n]).sum());
        self.cardinal.iter().map(sum).collect()
    }
}

#[test]
fn the_nodes_give_a_maxwellians_moments_up_to_the_highest_promised() {
    for count in [3, 8, 24] {
        // ⟨x²ⁿ⟩ = (2n + 1)!!/2ⁿ.
        let exact: f64 = (1..count).map(|n| n as f64 + 0.5).product();
        let sum: f64 = Speeds::new(count).coefficients(|x| x.powi(count as i32 - 1)).iter().map(|own| own * own).sum();
        assert!((sum / exact - 1.0).abs() < 1e-10, "{count}");
    }
}
