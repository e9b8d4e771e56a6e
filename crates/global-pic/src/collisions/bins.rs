//! The cells of space within which collisions conserve. They follow the field, as the waves do.

use crate::model::Model;
use global::Plasma;
use global::torus::Torus;
use plasma::shape::{DIRECTION, FIELD};

/// The fewest markers of a species in a cell, on average. Restoring a moment undoes one part in that many of the collisions.
const FEWEST_MARKERS: f64 = 50.0;
/// What a cell gets back has the noise of its N markers, which feeds ⟨w²⟩ at up to this many times ν/N. Runs with two ions gave 1.6.
const FEEDBACK: f64 = 2.0;
/// The cells along the field in a poloidal turn.
const SECTORS: f64 = 16.0;
/// The shells of a neoclassical run.
const SHELLS: f64 = 12.0;
/// Those in the shortest toroidal wave of a linear run, and of turbulence, whose waves are mostly longer.
const PER_WAVE: [f64; 2] = [8.0, 3.0];

/// The markers of each species that a cell needs, for that noise to grow no faster than this `rate`.
pub fn markers_per_bin(plasma: &Plasma, rate: f64) -> f64 {
    let fastest = |radius: f64| plasma.kinetic.iter().map(|own| own.at(radius).collision_frequency).fold(0.0, f64::max);
    (FEEDBACK * plasma.largest(fastest) / rate).max(FEWEST_MARKERS)
}

pub struct Bins {
    /// The markers that it has, over those that its finest cells would need.
    pub filled: f64,
    /// Shells of equal area, sectors of θ, and stripes of field lines in a wedge.
    counts: [usize; 3],
    range: [f64; 2],
    torus: Torus,
    wedges: f64,
}

impl Bins {
    pub fn new(model: &Model) -> Self {
        let (plasma, wedges) = (&model.plasma, f64::from(model.wedges));
        let listed = model.toroidal_modes.as_ref().and_then(|modes| modes.iter().max()).map(|&n| f64::from(n));
        let highest = listed.or(model.max_wavenumber.map(|ky| ky / plasma.unit_wavenumber())).unwrap_or(0.0);
        let stripes = PER_WAVE[usize::from(plasma.nonlinear)] * highest / wedges;
        // A pinch's waves do not follow its field.
        let [sectors, stripes] = if plasma.torus.is_pinch() {
            [model.poloidal_cells, model.slabs().max(PER_WAVE[0] as usize)].map(|cells| cells as f64)
        } else {
            [SECTORS, stripes.max(1.0)]
        };
        // Neoclassical flows vary along the field, but only slowly across it.
        let wanted = [if model.is_neoclassical() { SHELLS } else { model.radial_cells as f64 / 2.0 }, sectors, stripes];
        let markers = model.species().map(|species| model.markers_of(species)).min().unwrap_or(0) as f64;
        let axes = wanted.iter().filter(|&&count| count > 1.0).count() as f64;
        let filled = markers / (model.markers_per_bin * wanted.iter().product::<f64>());
        let part = filled.min(1.0).powf(axes.recip());
        Self {
            filled,
            counts: wanted.map(|count| (count * part).round().max(1.0) as usize),
            range: plasma.torus.annulus.range,
            torus: plasma.torus.clone(),
            wedges,
        }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    pub fn shell_of(&self, bin: usize) -> usize {
        bin / (self.counts[1] * self.counts[2])
    }

    /// The middle of each shell.
    pub fn radii(&self) -> impl Iterator<Item = f64> {
        let ([inner, outer], count) = (self.range.map(|radius| radius * radius), self.counts[0]);
        (0..count).map(move |shell| (inner + (outer - inner) * (shell as f64 + 0.5) / count as f64).sqrt())
    }

    /// I = RB_φ on each shell.
    pub fn toroidal_fields(&self) -> Vec<f64> {
        let of_shell = |radius: f64| {
            let point = self.torus.annulus.shape.as_ref().and_then(|shape| shape.surface(radius).next());
            point.map_or(self.torus.toroidal_field(radius)[0], |point| point[FIELD] * point[DIRECTION + 2])
        };
        self.radii().map(of_shell).collect()
    }

    /// The cell of a marker, whose θ is in turns and φ in wedges.
    pub fn of(&self, [radius, poloidal, toroidal]: [f64; 3]) -> usize {
        let ([inner, outer], [_, sectors, stripes]) = (self.range.map(|radius| radius * radius), self.counts);
        let cell = |axis: usize, part: f64| ((part * self.counts[axis] as f64) as usize).min(self.counts[axis] - 1);
        let sector = cell(1, poloidal + 0.5);
        let offset = poloidal + 0.5 - (sector as f64 + 0.5) / sectors as f64;
        let pitch = if self.torus.is_pinch() { 0.0 } else { self.wedges * self.torus.safety_factor(radius) };
        let stripe = cell(2, (toroidal - pitch * offset).rem_euclid(1.0));
        (cell(0, (radius * radius - inner) / (outer - inner)) * sectors + sector) * stripes + stripe
    }
}
