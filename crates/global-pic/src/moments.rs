//! Sums over the markers in shells of radius.

use crate::markers::{Block, MOMENT, POLOIDAL, RADIUS, TOROIDAL};
use numerics::simd::Real;

/// One marker, as diagnostics and sources see it.
#[derive(Clone, Copy)]
pub struct Observed {
    pub radius: f64,
    /// θ in turns, and φ in wedges.
    pub angles: [f64; 2],
    pub weight: f64,
    pub moment: f64,
    /// f₀ times its volume.
    pub background: f64,
    pub energy: f64,
    /// v∥.
    pub speed: f64,
    pub field: f64,
    /// Its radial drift in the perturbed field, and its whole ṙ.
    pub outflow: f64,
    pub drift: f64,
}

impl Observed {
    /// `found` has a row for each field from `background` to `drift`, and then one for the weight.
    #[inline(always)]
    pub fn of<T: Real>(block: &Block<T>, found: &Block<T>, lane: usize) -> Self {
        let [background, energy, speed, field, outflow, drift, weight] =
            std::array::from_fn(|row| found[row][lane].to_f64());
        let [radius, poloidal, toroidal, moment] =
            [RADIUS, POLOIDAL, TOROIDAL, MOMENT].map(|row| block[row][lane].to_f64());
        Self { radius, angles: [poloidal, toroidal], weight, moment, background, energy, speed, field, outflow, drift }
    }
}

/// What a shell's markers add up to.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Moments {
    /// Σ w, Σ wE and Σ |w|.
    pub density: f64,
    pub energy: f64,
    pub absolute_weight: f64,
    /// Σ p, and Σ p ṙ_E².
    pub background: f64,
    pub outflow_squared: f64,
    /// Σ w ṙ_E times E, 1 and v∥.
    pub fluxes: [f64; 3],
}

impl Moments {
    #[inline(always)]
    pub fn add(&mut self, marker: Observed) {
        let (weight, flux) = (marker.weight, marker.weight * marker.outflow);
        self.density += weight;
        self.energy += weight * marker.energy;
        self.absolute_weight += weight.abs();
        self.background += marker.background;
        self.outflow_squared += marker.background * marker.outflow * marker.outflow;
        self.fluxes[0] += flux * marker.energy;
        self.fluxes[1] += flux;
        self.fluxes[2] += flux * marker.speed;
    }

    /// Adds the rest of a neoclassical flux: the magnetic drift of δf, and the E×B drift of f₀ in the potential that varies
    /// along the field. Since f₀'s magnetic drift carries that potential too, it takes 5T/2 with each particle.
    #[inline(always)]
    pub fn add_neoclassical(&mut self, marker: Observed) {
        let (drifting, carried) = (marker.weight * (marker.drift - marker.outflow), marker.background * marker.outflow);
        self.fluxes[0] += (drifting + carried * 5.0 / 3.0) * marker.energy;
        self.fluxes[1] += drifting + carried;
        self.fluxes[2] += drifting * marker.speed;
    }

    /// Σw/Σ|w| over all shells, with the Σw that has been `removed`.
    pub fn imbalance(shells: &[Self], removed: f64) -> f64 {
        (removed + shells.iter().map(|shell| shell.density).sum::<f64>())
            / shells.iter().map(|shell| shell.absolute_weight).sum::<f64>().max(f64::MIN_POSITIVE)
    }
}
