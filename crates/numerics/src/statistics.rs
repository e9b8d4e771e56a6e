//! Means and error bars of correlated time series with evenly spaced samples.

/// A mean with its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    pub mean: f64,
    pub error: f64,
    /// The number of independent samples that the series is worth.
    pub independent: f64,
}

pub fn mean(series: &[f64]) -> f64 {
    series.iter().sum::<f64>() / series.len().max(1) as f64
}

/// The error is √(variance × τ/n), with τ = 1 + 2 Σ ρ(lag) summed up to the autocorrelation's first
/// zero. Subtracting the sample mean lowers every autocovariance by the variance of that mean, which
/// is added back (Wolff, Comput. Phys. Commun. 156, 143 (2004)).
pub fn average(series: &[f64]) -> Average {
    let (count, mean) = (series.len() as f64, mean(series));
    let covariance =
        |lag: usize| series.iter().zip(&series[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>() / count;
    let positive: Vec<f64> = (0..series.len()).map(covariance).take_while(|&value| value > 0.0).collect();
    let Some(&variance) = positive.first() else {
        return Average { mean, error: 0.0, independent: count };
    };
    let window = 2.0 * positive.len() as f64 - 1.0;
    let spread = (2.0 * positive.iter().sum::<f64>() - variance) * (1.0 + window / count) / count;
    Average { mean, error: spread.sqrt(), independent: variance / spread }
}

/// Where a positive series that grows, overshoots and settles has settled; `None` while it grows.
///
/// Growth ends where the series first reaches the mean of all that follows, and the overshoot where
/// it next falls to it; between a tenth and a half of the rest is dropped. A rule that picks the start
/// with the smallest error would cut off real bursts, and bias both the mean and its error.
fn settled_from(series: &[f64]) -> Option<usize> {
    const FEWEST: usize = 20;
    let mut tails = vec![0.0; series.len() + 1];
    for (index, value) in series.iter().enumerate().rev() {
        tails[index] = tails[index + 1] + value;
    }
    let high = |index: usize| series[index] * (series.len() - index) as f64 >= tails[index];
    let onset = (0..series.len().checked_sub(FEWEST)?).find(|&index| high(index))?;
    let rest = series.len() - onset;
    let fallen = (onset..series.len()).find(|&index| !high(index)).unwrap_or(series.len());
    Some(fallen.clamp(onset + rest / 10, onset + rest / 2))
}

/// Where turbulence of this intensity has saturated, if it has for at least `fewest` samples.
pub fn saturated_from(intensity: &[f64], fewest: f64) -> Option<usize> {
    settled_from(intensity).filter(|&start| {
        let (early, late) = intensity[start..].split_at((intensity.len() - start) / 2);
        // Noise that has not begun to grow, or is growing slowly, is not turbulence.
        let peak = intensity.iter().copied().fold(0.0, f64::max);
        let risen = peak > 10.0 * intensity[0] || mean(late) < mean(early) * 1.2;
        risen && (intensity.len() - 1 - start) as f64 >= fewest
    })
}

/// The larger of two errors. Unlike `f64::max`, it keeps one that is not a number.
pub fn worse(first: f64, second: f64) -> f64 {
    if first.is_nan() || first > second { first } else { second }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::uniform;

    /// A first-order autoregressive series with zero mean.
    fn correlated(seed: u64, len: u32) -> Vec<f64> {
        let mut value = 0.0;
        let mut next = |n: u32| {
            value = 0.9 * value + uniform(seed, [n, 0, 0, 0])[0] - 0.5;
            value
        };
        (0..len + 100).map(&mut next).skip(100).collect()
    }

    #[test]
    fn error_bars_cover_the_true_mean_as_often_as_they_should() {
        let covered = (0..400).map(|seed| average(&correlated(seed, 400))).filter(|a| a.mean.abs() < a.error).count();
        // 68% is expected, with a binomial scatter of 2.3%; an error that ignored the correlation would cover 18%.
        assert!((244..=300).contains(&covered), "{covered} of 400");
    }

    #[test]
    fn growth_and_overshoot_are_left_out() {
        let growth: Vec<f64> = (0..60).map(|n| 40.0 * (0.3 * f64::from(n - 60)).exp()).collect();
        assert_eq!(settled_from(&growth), None);
        let saturated =
            correlated(1, 300).into_iter().zip(0..).map(|(noise, n)| 10.0 + noise + 30.0 * (-0.1 * f64::from(n)).exp());
        let start = settled_from(&growth.into_iter().chain(saturated).collect::<Vec<_>>()).unwrap();
        assert!((85..200).contains(&start), "{start}");
    }
}
