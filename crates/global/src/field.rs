//! The field's energies and zonal part, and the shells on which profiles are recorded.

use crate::Plasma;

/// Energies are per volume.
#[derive(Clone, Default)]
pub struct Field {
    /// ½ σφ, and its part with m = n = 0.
    pub energy: f64,
    pub zonal_energy: f64,
    /// φ̄ on evenly spaced rings that span the radial range.
    pub zonal: Vec<f64>,
}

impl Field {
    /// φ̄′ across each shell.
    pub fn flows(&self, shells: Shells) -> impl Iterator<Item = f64> {
        let cells = (self.zonal.len() - 1) as f64;
        let potential = move |edge: usize| {
            let place = edge as f64 * cells / shells.count as f64;
            let ring = place.floor().min(cells - 1.0);
            self.zonal[ring as usize] + (place - ring) * (self.zonal[ring as usize + 1] - self.zonal[ring as usize])
        };
        (0..shells.count).map(move |shell| (potential(shell + 1) - potential(shell)) / shells.thickness)
    }
}

impl Plasma {
    /// The equations mean nothing once eφ is as large as the temperature.
    pub fn overwhelmed_by(&self, field: &Field) -> bool {
        field.energy - field.zonal_energy > self.ion.density * self.ion.temperature.max(self.electron.temperature)
    }
}

/// Shells of equal thickness that fill the radial range.
#[derive(Clone, Copy, Debug)]
pub struct Shells {
    pub count: usize,
    inner: f64,
    pub thickness: f64,
    per_radius: f64,
}

impl Shells {
    /// In a recorded profile.
    pub const MOST: usize = 128;

    pub fn new(plasma: &Plasma, count: usize) -> Self {
        let annulus = &plasma.torus.annulus;
        Self {
            count,
            inner: annulus.range[0],
            thickness: annulus.width() / count as f64,
            per_radius: count as f64 / annulus.width(),
        }
    }

    /// Those of the recorded profiles: about two gyroradii thick.
    pub fn of_profiles(plasma: &Plasma) -> Self {
        Self::new(plasma, ((0.5 * plasma.torus.annulus.width() / plasma.gyroradius()) as usize).clamp(16, Self::MOST))
    }

    /// The radius at which the first begins, and the shells in a unit of radius.
    pub fn scale(&self) -> [f64; 2] {
        [self.inner, self.per_radius]
    }

    #[inline(always)]
    pub fn of(&self, radius: f64) -> usize {
        (((radius - self.inner) * self.per_radius) as i32).clamp(0, self.count as i32 - 1) as usize
    }

    pub fn radii(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |shell| self.inner + (shell as f64 + 0.5) * self.thickness)
    }
}

/// The change of the field energy less the work done on it, over the largest of those terms.
pub fn energy_imbalance(change: f64, [before, after]: [[f64; 3]; 2]) -> f64 {
    let work = [0, 1, 2].map(|part| after[part] - before[part]);
    (change - work.iter().sum::<f64>())
        / work.iter().fold(change.abs().max(f64::MIN_POSITIVE), |most, work| most.max(work.abs()))
}
