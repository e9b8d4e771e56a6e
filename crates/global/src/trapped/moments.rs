//! The electrons' fluxes and profiles, and the sources that act on those.

use super::{Electrons, Surface};
use crate::Shells;
use crate::transport::Shell;
use numerics::Complex;

/// Its mean over a Maxwellian is zero, and that of its product with x − 3/2 is one.
fn warming(energy: f64) -> f64 {
    energy / 1.5 - 1.0
}

impl Electrons {
    /// Each ring with its G at n = 0.
    fn zonal(&self) -> impl Iterator<Item = (&Surface, &[Complex])> {
        let [block, ring] = self.strides();
        let len = block * usize::from(self.toroidal[0] == 0);
        self.surfaces.iter().zip(self.state.chunks(ring).map(move |state| &state[..len]))
    }

    /// Their net charge, for a unit of the plasma's volume.
    pub fn net_charge(&self) -> f64 {
        let charge = |(own, state): (&Surface, &[Complex])| {
            own.volume
                * own.species.charge
                * own.species.density
                * own.fraction()
                * own.mean(state, &self.energies, |_| 1.0).re
        };
        self.zonal().map(charge).sum()
    }

    /// The δT/T is that of the trapped electrons, whose gradient is the one that drives.
    pub fn shells(&self, shells: Shells) -> Vec<Shell> {
        let (speeds, len) = (self.energies.len(), self.strides()[1]);
        let of_ring = |(ring, (surface, zonal)): (usize, (&Surface, &[Complex]))| {
            let (own, mut sums) = (&surface.species, [0.0; 2]);
            let lines = self.state[ring * len..][..len].chunks(speeds).zip(&self.felt[ring * len / speeds..]);
            for (line, (values, felt)) in lines.enumerate() {
                let factor = surface.weights[line % self.bands] * f64::from(self.toroidal[line / self.bands]);
                let outflow = -Complex::I * felt * (2.0 * own.density * surface.mobility * factor);
                for (value, &(energy, weight)) in values.iter().zip(&self.energies) {
                    let flux = weight * (value * outflow.conj()).re;
                    sums = [sums[0] + flux * energy * own.temperature, sums[1] + flux];
                }
            }
            [surface.mean(zonal, &self.energies, warming).re, sums[0], sums[1]]
        };
        let rings: Vec<[f64; 3]> = self.zonal().enumerate().map(of_ring).collect();
        let (first, spacing) = (self.surfaces[0].radius, self.surfaces[1].radius - self.surfaces[0].radius);
        let at = |radius: f64| {
            let place = ((radius - first) / spacing).clamp(0.0, (rings.len() - 1) as f64);
            let (inner, outer) = (rings[place as usize], rings[place.ceil() as usize]);
            let [temperature, heat, particles] = [0, 1, 2].map(|n| inner[n] + (outer[n] - inner[n]) * place.fract());
            Shell { temperature, fluxes: [heat, particles, 0.0] }
        };
        shells.radii().map(at).collect()
    }

    /// Relaxes their temperature by these e-foldings of the ions', and lets G decay by those of a `buffer` against r. They
    /// carry all the electrons' heat flux, so they relax faster by the part of them that is trapped.
    pub fn relax(&mut self, heating: f64, buffer: &dyn Fn(f64) -> f64, keeps_density: bool) {
        let [block, len] = self.strides();
        let zonal = block * usize::from(self.toroidal[0] == 0);
        for (surface, state) in self.surfaces.iter().zip(self.state.chunks_mut(len)) {
            let [density, temperature] =
                [|_| 1.0, warming].map(|factor| surface.mean(&state[..zonal], &self.energies, factor));
            let kept = (-buffer(surface.radius)).exp();
            let cooling = temperature * kept * (-heating / surface.fraction()).exp_m1();
            state.iter_mut().for_each(|value| *value *= kept);
            for (value, (energy, _)) in state[..zonal].iter_mut().zip(self.energies.iter().cycle()) {
                *value += cooling * (energy - 1.5) + density * ((1.0 - kept) * f64::from(keeps_density));
            }
        }
    }
}
