//! The cross section of one process, and the angles by which it scatters.

use std::sync::Arc;

/// What a collision does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Elastic,
    Excitation,
    Ionisation,
    Attachment,
    IonScattering,
    ChargeExchange,
    Detachment,
}

#[derive(Clone)]
pub struct CrossSection {
    pub label: String,
    pub effect: Effect,
    /// In eV.
    pub threshold: f64,
    /// The formula of the ion that it makes, unless that is the gas's own.
    pub fragment: Option<String>,
    /// The energy beyond which its last value, not zero, is held.
    pub table_end: Option<f64>,
    pub(crate) area: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl CrossSection {
    pub fn new(
        label: String,
        effect: Effect,
        threshold: f64,
        area: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { label, effect, threshold, fragment: None, table_end: None, area: Arc::new(area) }
    }

    /// In m², at an energy in eV. An elastic one is that of momentum transfer.
    pub fn at(&self, energy: f64) -> f64 {
        if energy > self.threshold { (self.area)(energy).max(0.0) } else { 0.0 }
    }
}

/// Scattering into a forward and a backward screened Coulomb lobe, each as 1/(1 ∓ cos χ + 2h)².
#[derive(Clone, Copy)]
pub struct Angles {
    pub forward_weight: f64,
    pub forward_screening: f64,
    pub backward_screening: f64,
}

impl Angles {
    /// Okhrimovskyy, Bogaerts & Gijbels, Phys. Rev. E 65, 037402 (2002): h is an eighth of a hartree over the energy.
    pub fn of_atom(energy: f64) -> Self {
        Self { forward_weight: 1.0, forward_screening: 27.211 / (8.0 * energy), backward_screening: 1.0 }
    }

    /// The mean of 1 − cos χ.
    pub fn momentum_transfer(self) -> f64 {
        let lobe = |h: f64| 2.0 * h * ((1.0 + h) * (1.0 / h).ln_1p() - 1.0);
        let forward = self.forward_weight;
        forward * lobe(self.forward_screening) + (1.0 - forward) * (2.0 - lobe(self.backward_screening))
    }

    /// cos χ, from two uniform numbers.
    #[inline]
    pub fn cosine(self, choice: f64, u: f64) -> f64 {
        let lobe = |h: f64| 1.0 - 2.0 * h * u / (1.0 + h - u);
        if choice < self.forward_weight { lobe(self.forward_screening) } else { -lobe(self.backward_screening) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampled_angles_transfer_the_momentum_of_their_formula() {
        let two_lobes = Angles { forward_weight: 0.7, forward_screening: 0.1, backward_screening: 2.0 };
        for angles in [Angles::of_atom(0.1), Angles::of_atom(100.0), two_lobes] {
            // The midpoint rule in both uniform numbers, whose error here is below 10⁻⁴.
            let middles = |count: u32| (0..count).map(move |n| (f64::from(n) + 0.5) / f64::from(count));
            let losses = middles(10).flat_map(|choice| middles(2000).map(move |u| 1.0 - angles.cosine(choice, u)));
            assert!((losses.sum::<f64>() / 2e4 / angles.momentum_transfer() - 1.0).abs() < 2e-4);
        }
    }
}
