//! The radial electric fields at which a stellarator's radial current, Σ ZΓ, vanishes.
//!
//! The current is sampled at even steps of u = asinh(E_r/E₀), which are fine near zero, where the ions' flux has a narrow
//! peak, and a fixed ratio apart elsewhere. Steps are halved where it changes sign or nearly does. Only the samples' own
//! signs count, since near the resonance the current grows too fast for any curve through them.

use crate::grid::Grid;
use crate::model::Model;
use crate::sample::{Request, Sample};
use std::collections::BTreeMap;

/// Of u.
const STEP: f64 = 0.5;
/// The parts into which a step may be halved.
const PARTS: i32 = 4;
/// The steps that the search may take beyond the fields at which a root is likely.
const BEYOND: i32 = 4;
/// The part of [`Model::resonant_field`] at which those fields end.
const LIKELY: f64 = 0.8;
/// The part of Σ |ZΓ| within which a current that turns back between samples may have crossed zero.
const NEAR_MISS: f64 = 0.1;

/// Gives a sample, or says why the work stops for now.
pub type Source<'a, E> = &'a mut dyn FnMut(Request) -> Result<Sample, E>;

pub struct Scan<'a> {
    model: &'a Model,
    /// E₀.
    scale: f64,
    /// Those that are sound, by the parts of a step from u = `STEP`/2.
    samples: BTreeMap<i32, Vec<f64>>,
    /// The fields at which there is none.
    pub failed: Vec<f64>,
}

/// A root as the scan sees it.
pub struct Crossing {
    pub field: f64,
    /// The derivatives of a sample's values in E_r.
    pub slopes: Vec<f64>,
    /// ∫ Σ ZΓ dE_r from the start of the scan. The plasma takes the root where it is least (Shaing, Phys. Fluids 27, 1567
    /// (1984)).
    pub potential: f64,
}

impl<'a> Scan<'a> {
    /// Over all fields at which a root is likely or, with a `guess`, only as far as a stable root. It goes further only if
    /// a root must lie beyond.
    pub fn new<E>(model: &'a Model, grid: Grid, guess: Option<f64>, source: Source<E>) -> Result<Self, E> {
        let mut scan = Self { model, scale: model.field_scale(), samples: BTreeMap::new(), failed: Vec::new() };
        let step_below = |field: f64| ((field / scan.scale).asinh() / STEP - 0.5).floor().clamp(-1e3, 1e3) as i32;
        let ([least, most], limit) =
            (model.field_range().map(step_below), step_below(LIKELY * model.resonant_field()).max(0));
        let whole = [least.clamp(-limit - 1, -1), (most + 1).clamp(0, limit)];
        let [mut low, mut high] =
            guess.map(|field| step_below(field).clamp(whole[0], whole[1])).map_or(whole, |own| [own, own + 1]);
        (low..=high).try_for_each(|step| scan.take(PARTS * step, grid, source))?;
        // Far enough out, the current has the sign of the field.
        let is_done =
            |scan: &Self| guess.is_some() && scan.currents().windows(2).any(|own| own[0].1 <= 0.0 && own[1].1 > 0.0);
        while scan.currents().first().is_some_and(|own| own.1 > 0.0) && low > whole[0] - BEYOND && !is_done(&scan) {
            low -= 1;
            scan.take(PARTS * low, grid, source)?;
        }
        while scan.currents().last().is_some_and(|own| own.1 <= 0.0) && high < whole[1] + BEYOND && !is_done(&scan) {
            high += 1;
            scan.take(PARTS * high, grid, source)?;
        }
        scan.halve(grid, source).map(|()| scan)
    }

    /// No whole step is at E_r = 0, where nothing but slow streaming evens out the density of a nearly rational surface.
    fn field(&self, place: i32) -> f64 {
        self.scale * (STEP * (f64::from(place) / f64::from(PARTS) + 0.5)).sinh()
    }

    /// The change of E_r in one step, near this field.
    pub fn spacing(&self, field: f64) -> f64 {
        STEP * field.hypot(self.scale)
    }

    fn take<E>(&mut self, place: i32, grid: Grid, source: Source<E>) -> Result<(), E> {
        let field = self.field(place);
        match source(Request { grid, field, conductivity: false })? {
            Sample { solved: true, values, .. } => drop(self.samples.insert(place, values)),
            _ if self.failed.contains(&field) => {}
            _ => self.failed.push(field),
        }
        Ok(())
    }

    /// Each place with its Σ ZΓ.
    fn currents(&self) -> Vec<(i32, f64)> {
        self.samples.iter().map(|(&place, own)| (place, self.model.radial_current(own)[0])).collect()
    }

    /// The places at which the current turns back within `doubt` × Σ |ZΓ| of zero, each between its neighbours.
    fn near_misses(&self, doubt: f64) -> Vec<[i32; 3]> {
        let is_miss = |own: &&[(i32, f64)]| {
            let gross = self.model.radial_current(&self.samples[&own[1].0])[1];
            (own[1].1 - own[0].1) * (own[2].1 - own[1].1) < 0.0 && own[1].1.abs() < doubt * gross
        };
        self.currents().windows(3).filter(is_miss).map(|own| [0, 1, 2].map(|n| own[n].0)).collect()
    }

    fn halve<E>(&mut self, grid: Grid, source: Source<E>) -> Result<(), E> {
        for _ in 0..PARTS.ilog2() {
            let (currents, misses) = (self.currents(), self.near_misses(NEAR_MISS));
            let crossed =
                currents.windows(2).filter(|own| (own[0].1 > 0.0) != (own[1].1 > 0.0)).map(|own| [own[0].0, own[1].0]);
            for [from, to] in crossed.chain(misses.into_iter().flat_map(|[a, b, c]| [[a, b], [b, c]])) {
                if to - from > 1 {
                    self.take(from.midpoint(to), grid, source)?;
                }
            }
        }
        Ok(())
    }

    /// Where the current nearly misses zero, a pair of roots may come or go with the grid. This solves there on a finer
    /// one, and says whether there was such a place.
    pub fn revisit<E>(&mut self, doubt: f64, grid: Grid, source: Source<E>) -> Result<bool, E> {
        let (misses, mut places) = (self.near_misses(doubt), Vec::from_iter(self.samples.keys().copied()));
        places.retain(|place| misses.iter().any(|own| (place - own[1]).abs() <= PARTS));
        places.iter().try_for_each(|&place| self.take(place, grid, source))?;
        self.halve(grid, source).map(|()| !places.is_empty())
    }

    /// The values at each field, which is the last of them.
    pub fn samples(&self) -> Vec<Vec<f64>> {
        self.samples.values().cloned().collect()
    }

    /// In the order of their fields.
    pub fn crossings(&self) -> Vec<Crossing> {
        let (mut potential, mut crossings) = (0.0, Vec::new());
        for &[(from, before), (to, after)] in self.currents().array_windows() {
            let width = self.field(to) - self.field(from);
            if (before > 0.0) != (after > 0.0) {
                let slopes = self.samples[&from].iter().zip(&self.samples[&to]).map(|(from, to)| (to - from) / width);
                let way = width * before / (before - after);
                let potential = potential + 0.5 * before * way;
                crossings.push(Crossing { field: self.field(from) + way, slopes: slopes.collect(), potential });
            }
            potential += 0.5 * (before + after) * width;
        }
        crossings
    }
}
