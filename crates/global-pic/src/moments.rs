//! Sums over the markers in shells of radius.

use crate::model::Model;

/// One marker, as diagnostics and sources see it.
#[derive(Clone, Copy)]
pub struct Observed {
    pub radius: f64,
    pub weight: f64,
    pub moment: f64,
    /// f₀ times its volume.
    pub background: f64,
    pub energy: f64,
    /// v∥.
    pub speed: f64,
    pub field: f64,
    /// Its radial E×B drift, and its whole ṙ.
    pub outflow: f64,
    pub drift: f64,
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
    pub fn new(model: &Model, count: usize) -> Self {
        let annulus = &model.plasma.torus.annulus;
        Self {
            count,
            inner: annulus.range[0],
            thickness: annulus.width() / count as f64,
            per_radius: count as f64 / annulus.width(),
        }
    }

    /// Those of the recorded profiles: about two gyroradii thick.
    pub fn of_profiles(model: &Model) -> Self {
        Self::new(
            model,
            ((0.5 * model.plasma.torus.annulus.width() / model.plasma.gyroradius()) as usize).clamp(16, 128),
        )
    }

    #[inline(always)]
    pub fn of(&self, radius: f64) -> usize {
        (((radius - self.inner) * self.per_radius) as i32).clamp(0, self.count as i32 - 1) as usize
    }

    pub fn radii(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |shell| self.inner + (shell as f64 + 0.5) * self.thickness)
    }
}

/// What a shell's markers add up to.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Moments {
    /// Σ w, Σ wE and Σ |w|.
    pub density: f64,
    pub energy: f64,
    pub size: f64,
    /// Σ p, and Σ p ṙ_E².
    pub background: f64,
    pub agitation: f64,
    /// Σ w ṙ_E times E, 1 and v∥.
    pub fluxes: [f64; 3],
}

impl Moments {
    #[inline(always)]
    pub fn add(&mut self, marker: Observed) {
        let (weight, flux) = (marker.weight, marker.weight * marker.outflow);
        self.density += weight;
        self.energy += weight * marker.energy;
        self.size += weight.abs();
        self.background += marker.background;
        self.agitation += marker.background * marker.outflow * marker.outflow;
        self.fluxes[0] += flux * marker.energy;
        self.fluxes[1] += flux;
        self.fluxes[2] += flux * marker.speed;
    }

    /// Σw/Σ|w| over all shells, with the Σw that has been `removed`.
    pub fn imbalance(shells: &[Self], removed: f64) -> f64 {
        (removed + shells.iter().map(|shell| shell.density).sum::<f64>())
            / shells.iter().map(|shell| shell.size).sum::<f64>().max(f64::MIN_POSITIVE)
    }
}
