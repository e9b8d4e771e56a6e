//! The search for gradients at which every flux meets its target.
//!
//! Each flux has a [`Surrogate`] of the gradients and the profiles at its own radius. The gradients relax on the surrogates
//! as a plasma's would, so they find only a stable steady state, and they stay within reach of what has been evaluated. A
//! flux enters as asinh(flux/scale), which tames a steep rise and lets it change sign.

use crate::surrogate::{Prior, Sample, Surrogate};

/// A gradient is measured in its own size, or in this if that is more. It moves by at most `REACH` of that at a time.
const LEAST_GRADIENT: f64 = 0.7;
const REACH: f64 = 0.3;
/// A flux rises as about the cube of its own gradient, and may depend on the others and on the profiles.
const OWN_GRADIENT: Prior = Prior { slope: 2.5, spread: 3.0 };
const OTHER_GRADIENT: Prior = Prior { slope: 0.0, spread: 1.2 };
const LEVEL: Prior = Prior { slope: 0.0, spread: 0.8 };
/// The steps in which the gradients relax, and the most that one of them does, as a part of the reach.
const STEPS: usize = 60;
const STRIDE: f64 = 0.2;
/// A noisy flux is on its target within this many standard errors.
const AGREEMENT: f64 = 2.0;

/// What some gradients ask of one flux.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// The logarithm of this channel's profile here, over any fixed value.
    pub level: f64,
    pub target: f64,
    /// What the flux is expected to scale as with the profiles, such as its gyro-Bohm unit.
    pub unit: f64,
    /// The size against which a miss counts, which is not zero even if the target is.
    pub scale: f64,
}

/// All of its lists are `[radius][channel]`.
pub trait Balance {
    fn channels(&self) -> usize;
    fn demands(&self, gradients: &[f64]) -> Vec<Demand>;
}

/// With its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Flux {
    pub mean: f64,
    pub error: f64,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub gradients: Vec<f64>,
    pub demands: Vec<Demand>,
    pub fluxes: Vec<Flux>,
}

impl Evaluation {
    /// The largest miss of any target, over its scale.
    pub fn miss(&self) -> f64 {
        let misses =
            self.fluxes.iter().zip(&self.demands).map(|(flux, own)| (flux.mean - own.target).abs() / own.scale);
        misses.fold(0.0, f64::max)
    }
}

/// What is believed around the last evaluation.
pub struct Search<'a> {
    balance: &'a dyn Balance,
    last: &'a Evaluation,
    surrogates: Vec<Surrogate>,
}

impl<'a> Search<'a> {
    /// There must be an evaluation.
    pub fn new(balance: &'a dyn Balance, evaluations: &'a [Evaluation]) -> Self {
        let (channels, last) = (balance.channels(), &evaluations[evaluations.len() - 1]);
        let mut own = Self { balance, last, surrogates: Vec::new() };
        let surrogate = |at: usize| {
            let slopes =
                (0..channels).map(|channel| if channel == at % channels { OWN_GRADIENT } else { OTHER_GRADIENT });
            let samples = evaluations.iter().map(|Evaluation { gradients, demands, fluxes }| {
                let [flux, error] = [fluxes[at].mean, fluxes[at].error].map(|value| own.scaled(at, demands, value));
                Sample { place: own.place(at, gradients, demands), value: flux.asinh(), error: error / flux.hypot(1.0) }
            });
            Surrogate::new(slopes.chain(std::iter::repeat_n(LEVEL, channels)).collect(), samples.collect())
        };
        own.surrogates = (0..last.gradients.len()).map(surrogate).collect();
        own
    }

    fn size(&self, at: usize) -> f64 {
        self.last.gradients[at].abs().max(LEAST_GRADIENT)
    }

    /// A flux in its unit, over the last scale in that unit.
    fn scaled(&self, at: usize, demands: &[Demand], flux: f64) -> f64 {
        flux / demands[at].unit * self.last.demands[at].unit / self.last.demands[at].scale
    }

    /// The inputs of a flux's surrogate.
    fn place(&self, at: usize, gradients: &[f64], demands: &[Demand]) -> Vec<f64> {
        let channels = self.balance.channels();
        let own = || (at - at % channels..).take(channels);
        let moved = own().map(|n| (gradients[n] - self.last.gradients[n]) / self.size(n));
        moved.chain(own().map(|n| demands[n].level - self.last.demands[n].level)).collect()
    }

    /// By how much each flux is thought to exceed its target.
    fn excess(&self, gradients: &[f64]) -> Vec<f64> {
        let demands = self.balance.demands(gradients);
        let each = self.surrogates.iter().enumerate().map(|(at, surrogate)| {
            surrogate.value(&self.place(at, gradients, &demands))
                - self.scaled(at, &demands, demands[at].target).asinh()
        });
        each.collect()
    }

    /// The excesses' derivatives in the gradients over their sizes, by columns, from differences over this part of those.
    fn slopes(&self, gradients: &[f64], part: f64) -> Vec<f64> {
        let column = |at: usize| {
            let [above, below] = [part, -part].map(|part| {
                let mut moved = gradients.to_vec();
                moved[at] += part * self.size(at);
                self.excess(&moved)
            });
            above.into_iter().zip(below).map(move |(above, below)| 0.5 * (above - below) / part)
        };
        (0..gradients.len()).flat_map(column).collect()
    }

    /// The gradients to evaluate next.
    pub fn proposal(&self) -> Vec<f64> {
        let (mut gradients, count) = (self.last.gradients.clone(), self.last.gradients.len());
        for _ in 0..STEPS {
            let (mut step, mut matrix) = (self.excess(&gradients), self.slopes(&gradients, 1e-4));
            let moved = |at: usize| (gradients[at] - self.last.gradients[at]) / self.size(at);
            // One that pushes against the end of its reach is held there, while the others relax.
            let held =
                Vec::from_iter((0..count).map(|at| moved(at).abs() > 0.999 * REACH && moved(at) * step[at] < 0.0));
            (0..count).filter(|&at| held[at]).for_each(|at| step[at] = 0.0);
            if step.iter().all(|excess| excess.abs() < 1e-7) {
                break;
            }
            // An implicit step in a false time, which is short where the excess is large and becomes Newton's as it vanishes.
            for at in 0..count {
                let (own, excess) = (&mut matrix[at * (count + 1)], step[at].abs());
                *own = own.max(0.0) + excess / (STRIDE * REACH) + if held[at] { 1e9 } else { 0.05 };
            }
            dense::solve_real(&matrix, &mut step);
            let next = |at: usize| {
                let stride = step[at].clamp(-STRIDE * REACH, STRIDE * REACH);
                let next = if stride.is_finite() { moved(at) - stride } else { moved(at) };
                self.last.gradients[at] + self.size(at) * next.clamp(-REACH, REACH)
            };
            gradients = (0..count).map(next).collect();
        }
        gradients
    }

    /// The standard error of each surrogate at the last gradients, and what turns it into one of flux over scale.
    fn errors(&self) -> impl Iterator<Item = [f64; 2]> {
        let Evaluation { gradients, demands, .. } = self.last;
        self.surrogates.iter().enumerate().map(move |(at, own)| {
            [own.error(&self.place(at, gradients, demands)), (demands[at].target / demands[at].scale).hypot(1.0)]
        })
    }

    /// Whether the last gradients are the steady ones. Each flux must be known to `precision` of its scale, and miss its target
    /// by no more than `tolerance` of that. Where it is noisy, the miss is that of all evaluations together, and the last need
    /// only agree within its error bar.
    pub fn has_converged(&self, tolerance: f64, precision: f64) -> bool {
        let Evaluation { gradients, demands, fluxes } = self.last;
        let each = self.excess(gradients).into_iter().zip(self.errors()).zip(demands.iter().zip(fluxes));
        each.zip(&self.surrogates).all(|(((excess, [error, factor]), (Demand { target, scale, .. }, flux)), own)| {
            let agrees = (flux.mean - target).abs() <= (tolerance * scale).max(AGREEMENT * own.scatter * flux.error);
            agrees && factor * excess.abs() <= tolerance.max(factor * error) && factor * error <= precision
        })
    }

    /// Independent changes of the last gradients, each of one standard error: one for what is not known of each flux, and one for
    /// a relative error that is `common` to the `modelled` part of all of them.
    pub fn doubts(&self, common: f64, modelled: &[f64]) -> Vec<Vec<f64>> {
        let (Evaluation { gradients, demands, fluxes }, count) = (self.last, self.last.gradients.len());
        let mut changes = vec![0.0; count * (count + 1)];
        for (at, (excess, [error, _])) in self.excess(gradients).into_iter().zip(self.errors()).enumerate() {
            changes[at * (count + 1)] = excess.hypot(error);
            changes[count * count + at] = common * modelled[at] / fluxes[at].mean.hypot(demands[at].scale);
        }
        // The slopes are over about the change that such errors make, which the rough part would not follow.
        dense::solve_real(&self.slopes(gradients, 0.05), &mut changes);
        changes
            .chunks(count)
            .map(|own| own.iter().enumerate().map(|(at, change)| change * self.size(at)).collect())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gradients::Nodes;
    use numerics::random::uniform;

    /// Γ = −(∂n/∂x)³/n², with a source of one for x < 0.1, and n = 0.01 at x = 1 (Shestakov et al., J. Comput. Phys. 185, 399
    /// (2003)). Its flux is n z³.
    struct Shestakov(Nodes);

    impl Shestakov {
        fn new() -> Self {
            Self(Nodes {
                radii: vec![0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
                boundary: 1.0,
            })
        }

        fn density(&self, gradients: &[f64], x: f64) -> f64 {
            0.01 * self.0.at(gradients, x)[1].exp()
        }

        fn exact(x: f64) -> f64 {
            let within = if x < 0.1 { 0.9 + 0.75 * (0.1 - x * (10.0 * x).cbrt()) } else { 1.0 - x };
            (0.01_f64.cbrt() + 0.1_f64.cbrt() / 3.0 * within).powi(3)
        }

        /// From a profile that is far too flat. Returns the evaluations, the largest relative error of n, and the error and the
        /// error bar of ln n on the axis.
        fn solve(&self, noise: f64, seed: u64) -> (usize, f64, [f64; 2]) {
            let (mut gradients, mut evaluations) = (vec![0.5; self.0.radii.len()], Vec::new());
            loop {
                let flux = |(at, (&x, gradient)): (usize, (&f64, &f64))| {
                    let [a, b] = [0, 1].map(|n| uniform(seed, [evaluations.len() as u32, at as u32, n, 0])[0]);
                    let normal = (-2.0 * (1.0 - a).ln()).sqrt() * (std::f64::consts::TAU * b).cos();
                    let exact = self.density(&gradients, x) * gradient.powi(3);
                    Flux { mean: exact * (1.0 + noise * normal), error: noise * exact.abs() }
                };
                let fluxes = self.0.radii.iter().zip(&gradients).enumerate().map(flux).collect();
                evaluations.push(Evaluation {
                    demands: self.demands(&gradients),
                    gradients: gradients.clone(),
                    fluxes,
                });
                let search = Search::new(self, &evaluations);
                if search.has_converged(if noise > 0.0 { 0.05 } else { 0.002 }, 0.07) {
                    let miss = |x: f64| self.density(&gradients, x) / Self::exact(x) - 1.0;
                    let doubts = search.doubts(0.0, &gradients).into_iter().map(|change| self.0.at(&change, 0.0)[1]);
                    let worst = (0..=100).map(|n| miss(0.01 * f64::from(n)).abs()).fold(0.0, f64::max);
                    return (evaluations.len(), worst, [miss(0.0), doubts.fold(0.0, f64::hypot)]);
                }
                assert!(evaluations.len() < 40, "{gradients:?}");
                gradients = search.proposal();
            }
        }
    }

    impl Balance for Shestakov {
        fn channels(&self) -> usize {
            1
        }

        /// The search is not told that the flux goes as n.
        fn demands(&self, gradients: &[f64]) -> Vec<Demand> {
            let demand = |&x: &f64| Demand {
                level: self.0.at(gradients, x)[1],
                target: x.min(0.1),
                unit: 1.0,
                scale: x.min(0.1),
            };
            self.0.radii.iter().map(demand).collect()
        }
    }

    #[test]
    fn a_stiff_flux_gives_the_exact_profile() {
        let (evaluations, worst, _) = Shestakov::new().solve(0.0, 0);
        assert!(worst < 0.01 && evaluations <= 12, "{evaluations} {worst}");
    }

    #[test]
    fn noise_of_a_tenth_leaves_the_profile_within_its_error_bar() {
        let runs = Vec::from_iter((0..6).map(|seed| Shestakov::new().solve(0.1, seed)));
        assert!(runs.iter().all(|(_, worst, _)| *worst < 0.03), "{runs:?}");
        // The rms of six normal numbers is within these bounds 99 times in 100.
        let scatter = (runs.iter().map(|(.., [miss, bar])| (miss / bar).powi(2)).sum::<f64>() / 6.0).sqrt();
        assert!((0.3..1.8).contains(&scatter), "{runs:?}");
    }
}
