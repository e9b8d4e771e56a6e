//! The radial electric fields at which a stellarator's radial current, Σ ZΓ, vanishes.
//!
//! The current is sampled at even steps of u = asinh(E_r/E₀), which are fine near zero, where the ions' flux has a narrow
//! peak, and a fixed ratio apart elsewhere. A spline through the samples finds the roots.

use crate::grid::Grid;
use crate::model::Model;
use crate::sample::{Request, Sample};
use numerics::splines::{Spline, root};
use std::collections::BTreeMap;

/// Of u.
const STEP: f64 = 0.5;
/// The steps that the search may take beyond [`Model::field_range`].
const BEYOND: i32 = 4;

/// Gives a sample, or says why the work stops for now.
pub type Source<'a, E> = &'a mut dyn FnMut(Request) -> Result<Sample, E>;

pub struct Scan<'a> {
    model: &'a Model,
    /// E₀.
    scale: f64,
    /// By step, those whose iteration succeeded.
    samples: BTreeMap<i32, Vec<f64>>,
    /// The fields at which it did not.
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
    /// Over all fields at which there can be a root or, with a `guess`, only as far as the stable root to which that field
    /// would relax.
    pub fn new<E>(model: &'a Model, grid: Grid, guess: Option<f64>, source: Source<E>) -> Result<Self, E> {
        let mut scan = Self { model, scale: model.field_scale(), samples: BTreeMap::new(), failed: Vec::new() };
        let [least, most] = model.field_range().map(|field| scan.place(field) / STEP);
        let whole = [least.floor() as i32, most.ceil() as i32];
        let start = guess.map(|field| ((scan.place(field) / STEP).floor() as i32).clamp(whole[0], whole[1]));
        let [mut low, mut high] = start.map_or([whole[0].min(-2), whole[1].max(2)], |step| [step - 1, step + 2]);
        (low..=high).try_for_each(|step| scan.take(step, grid, source))?;
        // Far enough out, the current has the sign of the field.
        let is_done =
            |scan: &Self| guess.is_some() && scan.currents().windows(2).any(|own| own[0] <= 0.0 && own[1] > 0.0);
        while scan.currents().first().is_some_and(|&own| own > 0.0) && low > whole[0] - BEYOND && !is_done(&scan) {
            low -= 1;
            scan.take(low, grid, source)?;
        }
        while scan.currents().last().is_some_and(|&own| own <= 0.0) && high < whole[1] + BEYOND && !is_done(&scan) {
            high += 1;
            scan.take(high, grid, source)?;
        }
        Ok(scan)
    }

    fn place(&self, field: f64) -> f64 {
        (field / self.scale).asinh()
    }

    fn field(&self, place: f64) -> f64 {
        self.scale * place.sinh()
    }

    /// The change of E_r in one step, near this field.
    pub fn spacing(&self, field: f64) -> f64 {
        STEP * field.hypot(self.scale)
    }

    fn take<E>(&mut self, step: i32, grid: Grid, source: Source<E>) -> Result<(), E> {
        let field = self.field(STEP * f64::from(step));
        match source(Request { grid, field, conductivity: false })? {
            Sample { solved: true, values, .. } => drop(self.samples.insert(step, values)),
            _ => self.failed.push(field),
        }
        Ok(())
    }

    fn currents(&self) -> Vec<f64> {
        self.samples.values().map(|own| self.model.radial_current(own)[0]).collect()
    }

    /// The values at each field, which is the last of them.
    pub fn samples(&self) -> Vec<Vec<f64>> {
        self.samples.values().cloned().collect()
    }

    /// Where the current comes within `doubt` × Σ |ZΓ| of zero and turns back, a pair of roots may come or go with the
    /// grid. This solves there on a finer one, and says whether there was such a place.
    pub fn revisit<E>(&mut self, doubt: f64, grid: Grid, source: Source<E>) -> Result<bool, E> {
        let (steps, currents) = (Vec::from_iter(self.samples.keys().copied()), self.currents());
        let is_turn = |n: &usize| (currents[*n] - currents[n - 1]) * (currents[n + 1] - currents[*n]) < 0.0;
        let is_near = |n: &usize| currents[*n].abs() < doubt * self.model.radial_current(&self.samples[&steps[*n]])[1];
        let turns = Vec::from_iter((1..steps.len().saturating_sub(1)).filter(is_turn).filter(is_near));
        for &step in turns.iter().flat_map(|&n| &steps[n - 1..=n + 1]) {
            self.take(step, grid, source)?;
        }
        Ok(!turns.is_empty())
    }

    /// In the order of their fields.
    pub fn crossings(&self) -> Vec<Crossing> {
        const FINE: f64 = STEP / 32.0;
        let places = Vec::from_iter(self.samples.keys().map(|&step| STEP * f64::from(step)));
        let (Some(first), [start, _, _, .., end]) = (self.samples.values().next(), &places[..]) else {
            return Vec::new();
        };
        let spline = |n: usize| Spline::new(&places, &Vec::from_iter(self.samples.values().map(|own| own[n])));
        let (splines, current) = (Vec::from_iter((0..first.len()).map(spline)), Spline::new(&places, &self.currents()));
        let (mut potential, mut crossings) = (0.0, Vec::new());
        for from in (0..((end - start) / FINE).round() as usize).map(|n| start + FINE * n as f64) {
            let [before, after] = [from, from + FINE].map(|place| current.at(place)[0]);
            if (before < 0.0) != (after < 0.0) {
                let place = root(|place| current.at(place)[0], [from, from + FINE]);
                let slopes = splines.iter().map(|own| own.at(place)[1] / (self.scale * place.cosh())).collect();
                crossings.push(Crossing { field: self.field(place), slopes, potential });
            }
            potential += 0.5 * (before + after) * (self.field(from + FINE) - self.field(from));
        }
        crossings
    }
}
