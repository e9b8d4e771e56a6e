//! A turbulent state, moved to another box, another grid or a nearby plasma.
//!
//! Each mode is shared among the nearest wavenumbers of the new box, and g/F is interpolated along the field. In velocity each
//! new point takes the mean of the old ones that hold the same part of the Maxwellian. That keeps every species' density, as
//! it must: a long wave amplifies an error in the balance of charge by 1/k⊥².

use crate::grid::{Grid, Point};
use crate::keys::Scheme;
use crate::setup::Wavenumbers;
use crate::step::Tube;
use bytemuck::cast_slice_mut;
use case::Refusal;
use numerics::{Complex, random};
use plasma::Species;
use std::f64::consts::TAU;

/// For each new point, the old ones that it draws on, with their weights.
type Stencils = Vec<Vec<(usize, f64)>>;

/// All of a tube's g, on every rank.
pub struct Turbulence {
    grid: Grid,
    species: Vec<Species>,
    values: Vec<Complex>,
}

/// The part of a Maxwellian that each point holds at one z, along [`Point::moment`] and along [`Point::velocity`].
fn shares(grid: &Grid, z: usize) -> [Vec<f64>; 2] {
    let weights: [Vec<f64>; 2] = match &grid.pitch {
        Some(pitch) => {
            let width = |band: usize| pitch.cells[z].get(band).map_or(0.0, |cell| cell.width());
            let bands = 0..pitch.bands();
            [pitch.speeds.iter().map(|own| own.1).collect(), bands.clone().chain(bands.rev()).map(width).collect()]
        }
        None => [
            grid.moment.iter().map(|(mu, weight)| weight * (-mu * grid.metric[z].field_strength).exp()).collect(),
            grid.root.iter().map(|root| root * root).collect(),
        ],
    };
    weights.map(|own| own.iter().map(|weight| weight / own.iter().sum::<f64>()).collect())
}

/// Lays both sets of shares end to end, and finds what part of each new one lies in each old one.
fn overlaps(old: &[f64], new: &[f64]) -> Stencils {
    let spans = |shares: &[f64]| {
        shares.iter().scan(0.0, |end, share| Some([std::mem::replace(end, *end + share), *end])).collect::<Vec<_>>()
    };
    let old = spans(old);
    let stencil = |[start, end]: [f64; 2]| {
        let parts = old.iter().map(|own| (own[1].min(end) - own[0].max(start)) / (end - start));
        parts.enumerate().filter(|(_, part)| *part > 1e-9).collect()
    };
    spans(new).into_iter().map(stencil).collect()
}

/// Linear interpolation by the part of the tube's length, which is held constant beyond the last points.
fn along_field(old: &Grid, new: &Grid) -> Stencils {
    let places =
        |grid: &Grid| Vec::from_iter(grid.theta.iter().map(|theta| theta / grid.theta_step / grid.theta.len() as f64));
    let old = places(old);
    let stencil = |place: f64| {
        let after = old.partition_point(|&own| own < place).clamp(1, old.len() - 1);
        let part = ((place - old[after - 1]) / (old[after] - old[after - 1])).clamp(0.0, 1.0);
        [(after - 1, 1.0 - part), (after, part)].into_iter().filter(|(_, weight)| *weight > 1e-9).collect()
    };
    places(new).into_iter().map(stencil).collect()
}

/// Which old harmonic each new one takes, along one axis of the box.
pub struct Harmonics {
    /// The new spacing over the old.
    ratio: f64,
    last: isize,
}

impl Harmonics {
    /// Those along x and y.
    pub fn between(old: Wavenumbers, new: Wavenumbers) -> [Self; 2] {
        let ([old_x, old_y], [new_x, new_y]) = (old.spacing(), new.spacing());
        let [x, y] = old.largest();
        [(new_x, old_x, x), (new_y, old_y, y)]
            .map(|(new, old, largest)| Self { ratio: new / old, last: (largest / old).round() as isize })
    }

    /// No old harmonic is taken twice, and only a zonal mode takes a zonal one.
    pub fn source(&self, harmonic: isize) -> Option<isize> {
        let nearest = (harmonic as f64 * self.ratio).round();
        (nearest.abs() as isize <= self.last && (self.ratio > 1.0 || (nearest / self.ratio).round() == harmonic as f64))
            .then_some(nearest as isize)
    }

    /// The old harmonic that is nearest, which other new ones may take too. It is zero only if the new one is.
    fn nearest(&self, harmonic: isize) -> Option<isize> {
        let nearest = ((harmonic.abs() as f64 * self.ratio).round() as isize).max(1);
        (nearest <= self.last).then_some(nearest * harmonic.signum())
    }

    /// As [`Self::source`], for places in an array that runs from −n to n, where the new n is `last`.
    pub fn centred(&self, place: usize, last: usize) -> Option<usize> {
        Some((self.source(place as isize - last as isize)? + self.last) as usize)
    }
}

/// The old mode that each of a new box's takes.
pub fn mode_sources(old: Wavenumbers, new: &Grid) -> Vec<Option<usize>> {
    let ([x, y], columns) = (Harmonics::between(old, new.wavenumbers), new.kx_modes());
    let source = |mode: usize| {
        Some(
            (y.source((mode / columns) as isize)? * (2 * x.last + 1)) as usize
                + x.centred(mode % columns, columns / 2)?,
        )
    };
    (0..new.modes.len()).map(source).collect()
}

/// The old mode that each of a new box's draws on, and the factor on it.
///
/// A larger box has modes between the old ones. If they began empty, the turbulence would repeat within the box, and its
/// longest waves would take hundreds of R/v_t to forget that. So each takes an equal share of its neighbour's power, with a
/// random phase. The zonal flow is kept as it is.
fn shared_modes(old: &Grid, new: &Grid, seed: u64) -> Vec<Option<(usize, Complex)>> {
    let ([x, y], columns) = (Harmonics::between(old.wavenumbers, new.wavenumbers), new.kx_modes());
    let own = mode_sources(old.wavenumbers, new);
    let neighbour = |mode: usize| {
        let (row, column) = (y.nearest((mode / columns) as isize)?, (mode % columns) as isize - columns as isize / 2);
        let column = x.source(column).or_else(|| x.nearest(column))?;
        (row > 0).then_some((row * (2 * x.last + 1) + column + x.last) as usize)
    };
    let sources: Vec<_> = (0..own.len()).map(|mode| own[mode].or_else(|| neighbour(mode))).collect();
    let mut takers = vec![0.0_f64; old.modes.len()];
    sources.iter().flatten().for_each(|&source| takers[source] += 1.0);
    // A smaller box keeps fewer of the modes, and so needs more of each for the same mean square.
    let gain = (x.ratio.max(1.0) * y.ratio.max(1.0)).sqrt();
    let share = |(mode, source): (usize, Option<usize>)| {
        let (source, mut factor) = (source?, Complex::from(gain / takers[source?].sqrt()));
        if own[mode].is_none() {
            // One phase serves a whole ky, or all of its new kx, so that linked modes still join.
            let new_column = x.centred(mode % columns, columns / 2).is_none();
            let phase = TAU * random::uniform(seed, [(mode / columns) as u32, new_column.into(), 1, 0])[0];
            let [before, now] = [&old.modes[source], &new.modes[mode]].map(|own| own.kx * own.kx + own.ky * own.ky);
            factor *= Complex::from_polar((now / before).min(1.0), phase);
        }
        Some((source, factor))
    };
    sources.into_iter().enumerate().map(share).collect()
}

impl Turbulence {
    /// The bytes that making one takes on each rank.
    pub fn bytes(tube: &dyn Tube) -> f64 {
        2.0 * (size_of::<Complex>() * tube.model().grid.len(tube.model().plasma.kinetic.len())) as f64
    }

    /// All ranks call it together.
    pub fn of(tube: &dyn Tube) -> Self {
        let (model, mut values) = (tube.model(), tube.values());
        let (grid, domain, species) = (model.grid.clone(), &model.domain, model.plasma.kinetic.clone());
        if grid.pitch.is_none() {
            let (own, index) =
                (std::mem::replace(&mut values, vec![Complex::ZERO; grid.len(species.len())]), grid.indexing());
            for (row, own) in own.chunks(domain.velocity.len()).enumerate() {
                let ((species, moment, z), mode) = (domain.plane(row / domain.modes.len()), row % domain.modes.len());
                let first =
                    Point { species, moment, z, mode: domain.modes.start + mode, velocity: domain.velocity.start };
                values[index(first)..][..own.len()].copy_from_slice(own);
            }
        }
        values.chunks_mut(1 << 20).for_each(|part| domain.all.sum(cast_slice_mut(part)));
        Self { grid, species, values }
    }

    /// Refuses a run that it cannot start.
    pub fn check(&self, scheme: Scheme, species: &[Species]) -> Result<(), Refusal> {
        let names =
            |species: &[Species]| Vec::from_iter(species.iter().map(|own| format!("`{}`", own.name))).join(", ");
        if species.len() != self.species.len() || species.iter().any(|own| self.index_of(own).is_none()) {
            let cause = format!("the run to start from has other kinetic species: {}", names(&self.species));
            return Err(Refusal::new("species", cause, "start without it"));
        }
        if (scheme == Scheme::Implicit) != self.grid.pitch.is_some() {
            let other = if self.grid.pitch.is_some() { "implicit" } else { "explicit" };
            let cause = format!("the run to start from has the {other} scheme");
            return Err(Refusal::new(
                "flux_tube.scheme",
                cause,
                format!("set it to \"{other}\", or start without that run"),
            ));
        }
        Ok(())
    }

    fn index_of(&self, species: &Species) -> Option<usize> {
        self.species.iter().position(|own| own.name == species.name)
    }

    /// Sets a tube's g to this state plus `noise`.
    pub fn fill(&self, tube: &mut dyn Tube, seed: u64, noise: &(dyn Fn(Point) -> Complex + Sync)) {
        let (model, old) = (tube.model(), &self.grid);
        let (new, kinetic) = (&model.grid, &model.plasma.kinetic);
        let modes = shared_modes(old, new, seed);
        let planes = along_field(old, new).into_iter().enumerate().map(|(z, sources)| {
            let source = |(from, weight): (usize, f64)| {
                let (old, new) = (shares(old, from), shares(new, z));
                (from, weight, [0, 1].map(|axis| overlaps(&old[axis], &new[axis])))
            };
            sources.into_iter().map(source).collect::<Vec<_>>()
        });
        let planes: Vec<_> = planes.collect();
        let sources: Vec<usize> = kinetic.iter().map(|own| self.index_of(own).expect("it has been checked")).collect();
        let (index, old_maxwellian, maxwellian) = (old.indexing(), old.maxwellian(), new.maxwellian());
        let ratio = |point: Point| self.values[index(point)] / old_maxwellian(point);

        // Where the species' densities have changed, the main one makes up the charge.
        let (main, charge) = (model.plasma.main_species(), |own: &Species| own.charge * own.density);
        let mut surplus = vec![Complex::ZERO; old.theta.len() * old.modes.len()];
        for (own, &species) in kinetic.iter().zip(&sources) {
            let lost = (charge(&self.species[species]) - charge(own)) / charge(main);
            for (z, surplus) in surplus.chunks_mut(old.modes.len()).enumerate().filter(|_| lost != 0.0) {
                let [moments, velocities] = shares(old, z);
                for (moment, velocity) in (0..moments.len()).flat_map(|n| (0..velocities.len()).map(move |v| (n, v))) {
                    for (mode, sum) in surplus.iter_mut().enumerate() {
                        *sum += lost
                            * moments[moment]
                            * velocities[velocity]
                            * ratio(Point { species, moment, z, mode, velocity });
                    }
                }
            }
        }
        let is_main: Vec<bool> = kinetic.iter().map(|own| own.name == main.name).collect();

        tube.fill(&|point| {
            let Some((mode, factor)) = modes[point.mode] else { return noise(point) };
            let (species, mut sum) = (sources[point.species], Complex::ZERO);
            for &(z, weight, [ref moments, ref velocities]) in &planes[point.z] {
                for &(moment, across) in &moments[point.moment] {
                    for &(velocity, along) in &velocities[point.velocity] {
                        sum += weight * across * along * ratio(Point { species, moment, z, mode, velocity });
                    }
                }
                if is_main[point.species] {
                    sum += weight * surplus[z * old.modes.len() + mode];
                }
            }
            sum * factor * maxwellian(point) + noise(point)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_keep_a_mean_and_skip_empty_points() {
        let (old, new, values) = ([0.2, 0.0, 0.5, 0.3], [0.1, 0.3, 0.0, 0.4, 0.2], [3.0, f64::NAN, -1.0, 7.0]);
        let moved =
            overlaps(&old, &new).into_iter().map(|own| own.iter().map(|&(n, part)| part * values[n]).sum::<f64>());
        let mean: f64 = moved.zip(new).map(|(value, share)| value * share).sum();
        assert!((mean - (0.6 - 0.5 + 2.1)).abs() < 1e-12, "{mean}");
    }

    #[test]
    fn each_old_harmonic_goes_to_one_place_and_zonal_modes_stay_zonal() {
        for ratio in [0.3, 0.5, 0.83, 1.0, 1.25, 2.0] {
            let harmonics = Harmonics { ratio, last: 10 };
            let taken: Vec<isize> = (-40..=40).filter_map(|n| harmonics.source(n)).collect();
            assert!(taken.is_sorted_by(|a, b| a < b) && (ratio > 1.0 || taken.len() == 21), "{ratio}: {taken:?}");
            assert!((-40..=40).all(|n| (harmonics.source(n) == Some(0)) == (n == 0)), "{ratio}");
        }
    }
}
