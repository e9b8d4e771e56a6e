//! The cells of space within which collisions conserve. They follow the field, as the waves do.

use crate::model::Model;
use crate::patches::{Patches, afforded};
use global::Plasma;
use plasma::shape::{DIRECTION, FIELD};

/// The fewest markers of a species in a cell, on average. Restoring a moment undoes one part in that many of the collisions.
const FEWEST_MARKERS: f64 = 50.0;
/// What a cell gets back has the noise of its N markers, which feeds ⟨w²⟩ at up to this many times ν/N. Runs with two ions gave 1.6.
const FEEDBACK: f64 = 2.0;
/// The cells along the field in a poloidal turn.
const SECTORS: f64 = 16.0;
/// The shells of a neoclassical run.
const SHELLS: f64 = 12.0;

/// The markers of each species that a cell needs, for that noise to grow no faster than this `rate`.
pub fn markers_per_bin(plasma: &Plasma, rate: f64) -> f64 {
    let fastest = |radius: f64| plasma.kinetic.iter().map(|own| own.at(radius).collision_frequency).fold(0.0, f64::max);
    (FEEDBACK * plasma.largest(fastest) / rate).max(FEWEST_MARKERS)
}

pub struct Bins<'a> {
    /// The markers that it has, over those that its finest cells would need.
    pub filled: f64,
    /// They have equal areas.
    shells: usize,
    patches: Patches,
    model: &'a Model,
}

impl<'a> Bins<'a> {
    pub fn new(model: &'a Model) -> Self {
        let [sectors, stripes] = Patches::wanted(model, SECTORS);
        // Neoclassical flows vary along the field, but only slowly across it.
        let wanted = [if model.is_neoclassical() { SHELLS } else { model.radial_cells as f64 / 2.0 }, sectors, stripes];
        let markers = model.species().map(|species| model.markers_of(species)).min().unwrap_or(0) as f64;
        let (most, all) = (markers / model.markers_per_bin, wanted.iter().product::<f64>());
        let [shells, sectors, stripes] = afforded(wanted, most);
        Self { filled: most / all, shells, patches: Patches { sectors, stripes }, model }
    }

    pub fn count(&self) -> usize {
        self.shells * self.patches.count()
    }

    pub fn shell_of(&self, bin: usize) -> usize {
        bin / self.patches.count()
    }

    fn squared_range(&self) -> [f64; 2] {
        self.model.plasma.torus.annulus.range.map(|radius| radius * radius)
    }

    /// The middle of each shell.
    pub fn radii(&self) -> impl Iterator<Item = f64> {
        let ([inner, outer], count) = (self.squared_range(), self.shells);
        (0..count).map(move |shell| (inner + (outer - inner) * (shell as f64 + 0.5) / count as f64).sqrt())
    }

    /// I = RB_φ on each shell.
    pub fn toroidal_fields(&self) -> Vec<f64> {
        let torus = &self.model.plasma.torus;
        let of_shell = |radius: f64| {
            let point = torus.annulus.shape.as_ref().and_then(|shape| shape.surface(radius).next());
            point.map_or(torus.toroidal_field(radius)[0], |point| point[FIELD] * point[DIRECTION + 2])
        };
        self.radii().map(of_shell).collect()
    }

    /// The cell of a marker, whose θ is in turns and φ in wedges.
    pub fn of(&self, [radius, poloidal, toroidal]: [f64; 3]) -> usize {
        let [inner, outer] = self.squared_range();
        let shell = (((radius * radius - inner) / (outer - inner) * self.shells as f64) as usize).min(self.shells - 1);
        shell * self.patches.count() + self.patches.of(Patches::pitch(self.model, radius), [poloidal, toroidal])
    }
}
