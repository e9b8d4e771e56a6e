//! A smooth guess at one flux from a few noisy values: a Gaussian process (Rasmussen & Williams, Gaussian Processes for
//! Machine Learning (2006)), as Rodriguez-Fernandez et al., Nucl. Fusion 62, 076036 (2022), use it.
//!
//! It is a plane whose slopes have a prior, plus a rough part of Matérn's kind that can follow a threshold. That part's size
//! and length are those, of a few, that best predict each value from the others. So is a factor on the error bars, since a
//! run's own bar misses whatever changes more slowly than the run is long, as zonal flows can.

/// The sizes and the lengths that are tried. The first is kept until there are values enough to choose.
const ROUGHNESS: [[f64; 2]; 6] = [[0.3, 0.6], [0.03, 1.0], [0.15, 1.0], [1.0, 1.0], [0.5, 0.3], [1.0, 0.15]];
const SCATTER: [f64; 3] = [1.0, 1.7, 3.0];
const FEWEST_TO_CHOOSE: usize = 4;
/// The prior's spread of the plane's height.
const HEIGHT: f64 = 3.0;

/// What is believed of one input before any value is known.
#[derive(Clone, Copy)]
pub struct Prior {
    pub slope: f64,
    /// Of that slope. The rough part varies along the input in proportion to it.
    pub spread: f64,
}

pub struct Sample {
    pub place: Vec<f64>,
    pub value: f64,
    pub error: f64,
}

pub struct Surrogate {
    priors: Vec<Prior>,
    samples: Vec<Sample>,
    roughness: [f64; 2],
    /// The values' standard errors over their bars.
    pub scatter: f64,
    /// The inverse of the samples' covariance, and that times their values less the prior's.
    inverse: Vec<f64>,
    weights: Vec<f64>,
}

impl Surrogate {
    /// Places and values are to be of order one.
    pub fn new(priors: Vec<Prior>, samples: Vec<Sample>) -> Self {
        let (first, tried) =
            ((ROUGHNESS[0], SCATTER[0]), if samples.len() < FEWEST_TO_CHOOSE { 0 } else { usize::MAX });
        let mut own =
            Self { priors, samples, roughness: first.0, scatter: first.1, inverse: Vec::new(), weights: Vec::new() };
        let choices =
            SCATTER.into_iter().flat_map(|scatter| ROUGHNESS.map(|roughness| (roughness, scatter))).take(tried);
        // A factor must earn its place, as in Akaike's criterion.
        let scores = choices.map(|choice| (own.fit(choice) + 2.0 * f64::from(choice.1 > 1.0), choice));
        let best = scores.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(first, |best| best.1);
        own.fit(best);
        own
    }

    fn prior(&self, place: &[f64]) -> f64 {
        self.priors.iter().zip(place).map(|(prior, x)| prior.slope * x).sum()
    }

    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        let (mut plane, mut square, [size, length]) = (HEIGHT * HEIGHT, 0.0, self.roughness);
        let widest = self.priors.iter().map(|prior| prior.spread).fold(0.0, f64::max);
        for ((a, b), Prior { spread, .. }) in a.iter().zip(b).zip(&self.priors) {
            plane += spread * spread * a * b;
            square += ((a - b) * spread / widest / length).powi(2);
        }
        let distance = (3.0 * square).sqrt();
        plane + size * size * (1.0 + distance) * (-distance).exp()
    }

    /// Returns twice the negative logarithm of each value's probability, given the others.
    fn fit(&mut self, (roughness, scatter): ([f64; 2], f64)) -> f64 {
        let count = self.samples.len();
        (self.roughness, self.scatter) = (roughness, scatter);
        let entry = |at: usize| {
            let (a, b) = (&self.samples[at / count], &self.samples[at % count]);
            self.covariance(&a.place, &b.place)
                + if at / count == at % count { (scatter * a.error).powi(2) + 1e-10 } else { 0.0 }
        };
        self.inverse = (0..count * count).map(entry).collect();
        dense::invert_real(&mut self.inverse);
        self.weights = self.solved(&Vec::from_iter(self.samples.iter().map(|own| own.value - self.prior(&own.place))));
        let precisions = self.inverse.iter().step_by(count + 1);
        self.weights
            .iter()
            .zip(precisions)
            .map(|(weight, precision)| weight * weight / precision - precision.ln())
            .sum()
    }

    fn solved(&self, given: &[f64]) -> Vec<f64> {
        self.inverse.chunks(given.len()).map(|row| row.iter().zip(given).map(|(a, b)| a * b).sum()).collect()
    }

    fn links(&self, place: &[f64]) -> impl Iterator<Item = f64> {
        self.samples.iter().map(move |own| self.covariance(&own.place, place))
    }

    pub fn value(&self, place: &[f64]) -> f64 {
        self.prior(place) + self.links(place).zip(&self.weights).map(|(link, weight)| link * weight).sum::<f64>()
    }

    /// The standard error of that value.
    pub fn error(&self, place: &[f64]) -> f64 {
        let links = Vec::from_iter(self.links(place));
        let explained: f64 = self.solved(&links).iter().zip(&links).map(|(a, b)| a * b).sum();
        (self.covariance(place, place) - explained).max(0.0).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_values_average_as_their_error_bars_say() {
        let samples =
            [(1.0, 0.1), (1.3, 0.2), (0.9, 0.1)].map(|(value, error)| Sample { place: vec![0.0], value, error });
        let surrogate = Surrogate::new(vec![Prior { slope: 2.0, spread: 3.0 }], samples.into());
        // The weights are 100, 25 and 100. The prior's is 1/9.
        assert!((surrogate.value(&[0.0]) - 222.5 / 225.0).abs() < 1e-3);
        assert!((surrogate.error(&[0.0]) * 15.0 - 1.0).abs() < 1e-3);
        assert!((surrogate.value(&[0.1]) - surrogate.value(&[0.0]) - 0.2).abs() < 1e-3);
    }

    #[test]
    fn values_that_scatter_beyond_their_bars_are_trusted_less() {
        let samples = [0.9, 1.1, 1.0, 0.85, 1.15, 1.0].map(|value| Sample { place: vec![0.0], value, error: 0.035 });
        let surrogate = Surrogate::new(vec![Prior { slope: 2.0, spread: 3.0 }], samples.into());
        // Their standard deviation is 0.114, so that of their mean is 0.047. The bars would give 0.014.
        assert!((surrogate.error(&[0.0]) / 0.047 - 1.0).abs() < 0.2);
    }
}
