//! What a plasma's linear waves say of a nonlinear run: where it is driven, which grid it needs, and that grid's error.
//!
//! Turbulence is strongest near the ky at which γ/ky peaks, since zonal flows mix each wave at a rate that is in proportion
//! to ky (Staebler et al., Phys. Plasmas 23, 062518 (2016)). There the fluxes are taken to vary from grid to grid as the
//! mixing-length estimate Σ w (γ/ky²)² does. That has no noise, and costs a few percent of the run.

use crate::keys::Axis;
use crate::probe::{Growth, Wave};
use crate::setup::{Common, Resolution, finer};
use run::summary::Channels;
use serde::{Deserialize, Serialize};

/// The ky that are tried, in the main species' gyroradius.
const LADDER: [f64; 9] = [0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5];
/// The sizes of the grid, each with its error over the change that half as many points again make. Where particles turn the
/// error falls as the square of the spacing, and along the speed far faster.
const AXES: [(Axis, f64); 3] =
    [(Axis::ParallelPoints, 1.8), (Axis::VelocityPoints, 1.8), (Axis::MagneticMomentPoints, 1.0)];
/// An axis is refined while it puts more than this error into the heat flux, but only so many times in all.
const TOLERANCE: f64 = 0.15;
const MOST_REFINEMENTS: usize = 2;

/// `[species][field]`.
type Fluxes = Vec<Vec<Channels<f64>>>;

/// The waves that have been followed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Survey(pub Vec<(Wave, Growth)>);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Findings {
    /// The ky at which γ/ky peaks, if anything grows.
    pub peak: Option<f64>,
    pub resolution: Resolution,
    /// What each axis of that grid is estimated to miss of each flux, over the whole heat flux.
    errors: Vec<Fluxes>,
}

fn heat(fluxes: &Fluxes) -> f64 {
    fluxes.iter().flatten().map(|own| own.heat).sum()
}

impl Findings {
    /// The error of one channel of a species, over the whole heat flux: from one field, or from all.
    pub fn error(&self, species: usize, field: Option<usize>, channel: usize) -> f64 {
        let of_axis = |errors: &Fluxes| {
            let chosen = errors[species].iter().enumerate().filter(|(own, _)| field.is_none_or(|field| field == *own));
            chosen.filter_map(|(_, own)| own.get(channel)).sum::<f64>()
        };
        self.errors.iter().map(of_axis).fold(0.0, f64::hypot)
    }
}

impl Survey {
    /// The growth of each wave, or the waves that have yet to be followed.
    fn of(&self, waves: impl Iterator<Item = Wave>) -> Result<Vec<&Growth>, Vec<Wave>> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for wave in waves {
            match self.0.iter().find(|own| own.0 == wave) {
                Some(own) => found.push(&own.1),
                None => missing.push(wave),
            }
        }
        if missing.is_empty() { Ok(found) } else { Err(missing) }
    }

    /// The findings for a run that begins on the grid `first`, or the waves that they need next. `range` is that of the ky
    /// which its box may have, and `allows` says whether an axis may be refined to give this grid.
    pub fn findings(
        &self,
        common: &Common,
        first: Resolution,
        range: [f64; 2],
        allows: &dyn Fn(Axis, Resolution) -> bool,
    ) -> Result<Findings, Vec<Wave>> {
        let rungs = LADDER.map(|ky| ky / common.plasma.main_species().gyroradius());
        let mut ladder = Vec::from_iter(rungs.into_iter().filter(|ky| (0.9 * range[0]..=range[1]).contains(ky)));
        if ladder.is_empty() {
            ladder.push((range[0] * range[1]).sqrt());
        }
        let growths = self.of(ladder.iter().map(|&ky| Wave { ky, resolution: first }))?;
        let speeds: Vec<f64> = growths.iter().zip(&ladder).map(|(growth, ky)| growth.rate / ky).collect();
        let usual = ladder.partition_point(|&ky| ky < rungs[2]);
        let Some(peak) = first_peak(&speeds, usual) else {
            return Ok(Findings { peak: None, resolution: first, errors: Vec::new() });
        };
        let near = &ladder[peak.saturating_sub(1)..ladder.len().min(peak + 2)];
        let blank: Fluxes =
            growths[peak].weights.iter().map(|fields| fields.iter().map(|own| own.map(|_, _| 0.0)).collect()).collect();
        // Σ factor × the estimate from these waves.
        let combine = |terms: &[(f64, &[&Growth])]| {
            let mut sums = blank.clone();
            for &(factor, growths) in terms {
                for (growth, ky) in growths.iter().zip(near) {
                    let intensity = factor * (growth.rate.max(0.0) / (ky * ky)).powi(2);
                    for (sum, weight) in sums.iter_mut().flatten().zip(growth.weights.iter().flatten()) {
                        *sum = sum.map(|channel, sum| sum + intensity * weight.value(channel));
                    }
                }
            }
            sums
        };
        let mut findings = Findings { peak: Some(ladder[peak]), resolution: first, errors: Vec::new() };
        for round in 0..=MOST_REFINEMENTS {
            let others = AXES.map(|(axis, _)| finer(common.scheme(), findings.resolution, axis));
            let grids = [findings.resolution].into_iter().chain(others);
            let growths = self.of(grids.flat_map(|resolution| near.iter().map(move |&ky| Wave { ky, resolution })))?;
            let by_grid: Vec<&[&Growth]> = growths.chunks(near.len()).collect();
            let error = |axis: usize| {
                let (coarse, fine) = (by_grid[0], by_grid[axis + 1]);
                let whole = [coarse, fine].map(|own| heat(&combine(&[(1.0, own)])).abs());
                let factor = AXES[axis].1 / whole[0].max(whole[1]).max(1e-100);
                combine(&[(factor, fine), (-factor, coarse)])
            };
            findings.errors = (0..AXES.len()).map(error).collect();
            let size = |axis: usize| heat(&findings.errors[axis]).abs();
            let wanting = (0..AXES.len()).filter(|&axis| size(axis) > TOLERANCE && allows(AXES[axis].0, others[axis]));
            match wanting.max_by(|&a, &b| size(a).total_cmp(&size(b))) {
                Some(axis) if round < MOST_REFINEMENTS => findings.resolution = others[axis],
                _ => break,
            }
        }
        Ok(findings)
    }
}

/// The first maximum that is at least half of the highest. Electron modes may peak higher at short waves, where they carry
/// little heat. Slab-like modes keep γ/ky level down to the longest waves, so a level stretch counts as far as the `usual` place.
fn first_peak(values: &[f64], usual: usize) -> Option<usize> {
    const LEVEL: f64 = 0.75;
    let highest = values.iter().copied().fold(0.0, f64::max);
    let first = (0..values.len())
        .find(|&n| values[n] > 0.5 * highest && values.get(n + 1).is_none_or(|&next| next <= values[n]))?;
    (first..values.len()).take_while(|&n| n == first || n <= usual && values[n] > LEVEL * values[first]).last()
}

#[test]
fn the_peak_is_the_longest_wave_that_matters() {
    assert_eq!(first_peak(&[0.1, 0.05, 0.6, 0.7, 0.4, 0.9], 2), Some(3));
    assert_eq!(first_peak(&[0.1, 0.2, 0.3], 0), Some(2));
    assert_eq!(first_peak(&[-0.1, 0.0, -0.3], 2), None);
    assert_eq!([0.6, 0.95].map(|next| first_peak(&[1.0, next, 0.9, 0.9], 2)), [Some(0), Some(2)]);
}
