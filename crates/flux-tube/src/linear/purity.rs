//! Takes slower modes out of a state that time steps have left.
//!
//! The fit finds a growth rate long before the fastest mode stands alone. A flux then has the cross term of that mode with
//! the others, which is of first order in them. With S for the advance over a time τ, and z = exp λτ for each mode,
//! Π (S − z)/(z₁ − z) over the rivals leaves only the fastest.

use crate::step::Tube;
use numerics::Complex;
use numerics::exponentials::Exponential;

/// A rival with less than this part of the potential is left, and at most so many are taken out.
const NEGLIGIBLE: f64 = 2e-3;
const MOST_RIVALS: usize = 2;
/// |1 − z/z₁| is to be the first of these. Below the second, the filter would amplify the modes that the fit has missed.
const SEPARATIONS: [f64; 2] = [0.6, 0.15];

pub struct Filter {
    /// τ, in samples.
    pub samples: usize,
    /// On the state now, after τ, and so on.
    weights: Vec<Complex>,
}

impl Filter {
    /// For these terms of a fit to samples that are `interval` apart. τ is at most `longest` samples.
    pub fn new(fastest: Complex, mut terms: Vec<Exponential>, interval: f64, longest: usize) -> Option<Self> {
        terms.retain(|term| term.rate != fastest && term.share > NEGLIGIBLE);
        terms.sort_by(|a, b| b.share.total_cmp(&a.share));
        terms.truncate(MOST_RIVALS);
        let ratio = |term: &Exponential, samples: usize| ((term.rate - fastest) * interval * samples as f64).exp();
        let parted = |term: &Exponential, samples: usize| (1.0 - ratio(term, samples)).norm();
        let merit = |samples: usize| {
            terms.iter().map(|term| term.share * parted(term, samples).min(SEPARATIONS[0])).sum::<f64>()
        };
        let samples = (1..=longest).rev().max_by(|&a, &b| merit(a).total_cmp(&merit(b)))?;
        let (growth, mut weights) = ((fastest * interval * samples as f64).exp(), vec![Complex::ONE]);
        for ratio in terms.iter().filter(|term| parted(term, samples) > SEPARATIONS[1]).map(|term| ratio(term, samples))
        {
            weights.push(Complex::ZERO);
            for n in (0..weights.len()).rev() {
                let earlier = n.checked_sub(1).map_or(Complex::ZERO, |n| weights[n]);
                weights[n] = (earlier / growth - ratio * weights[n]) / (1.0 - ratio);
            }
        }
        (weights.len() > 1).then_some(Self { samples, weights })
    }

    /// The g of the fastest mode now. `advance` takes the tube on by τ.
    pub fn apply(&self, tube: &mut dyn Tube, mut advance: impl FnMut(&mut dyn Tube)) -> Vec<Complex> {
        let mut values: Vec<Complex> = tube.values().iter().map(|value| self.weights[0] * value).collect();
        for weight in &self.weights[1..] {
            advance(tube);
            values.iter_mut().zip(tube.values()).for_each(|(sum, value)| *sum += weight * value);
        }
        values
    }
}
