//! Patches of a magnetic surface that follow the field, as the waves do.

use crate::model::Model;

/// The patches in the shortest toroidal wave of a linear run, and of turbulence, whose waves are mostly longer.
const PER_WAVE: [f64; 2] = [8.0, 3.0];

#[derive(Clone, Copy)]
pub struct Patches {
    /// In a poloidal turn.
    pub sectors: usize,
    /// Of field lines, in a wedge.
    pub stripes: usize,
}

/// Each of the `wanted` counts, with those above one lowered alike until their product is at most about `most`.
pub fn afforded<const N: usize>(wanted: [f64; N], most: f64) -> [usize; N] {
    let axes = wanted.iter().filter(|&&count| count > 1.0).count() as f64;
    let part = (most / wanted.iter().product::<f64>()).min(1.0).powf(axes.recip());
    wanted.map(|count| (count * part).round().max(1.0) as usize)
}

impl Patches {
    /// The sectors and the stripes that resolve the model's waves, if so many `sectors` do along a torus's field.
    pub fn wanted(model: &Model, sectors: f64) -> [f64; 2] {
        let plasma = &model.plasma;
        // A pinch's waves do not follow its field.
        if plasma.torus.is_pinch() {
            return [model.poloidal_cells, model.slabs().max(PER_WAVE[0] as usize)].map(|cells| cells as f64);
        }
        let listed = model.toroidal_modes.as_ref().and_then(|modes| modes.iter().max()).map(|&n| f64::from(n));
        let highest = listed.or(model.max_wavenumber.map(|ky| ky / plasma.unit_wavenumber())).unwrap_or(0.0);
        [sectors, (PER_WAVE[usize::from(plasma.nonlinear)] * highest / f64::from(model.wedges)).max(1.0)]
    }

    /// The wedges that a stripe crosses in a poloidal turn.
    pub fn pitch(model: &Model, radius: f64) -> f64 {
        let torus = &model.plasma.torus;
        if torus.is_pinch() { 0.0 } else { f64::from(model.wedges) * torus.safety_factor(radius) }
    }

    pub fn count(self) -> usize {
        self.sectors * self.stripes
    }

    /// That of a marker, whose θ is in turns and φ in wedges.
    #[inline(always)]
    pub fn of(self, pitch: f64, [poloidal, toroidal]: [f64; 2]) -> usize {
        let cell = |count: usize, part: f64| ((part * count as f64) as i32).clamp(0, count as i32 - 1);
        let sector = cell(self.sectors, poloidal + 0.5);
        let line = toroidal - pitch * (poloidal + 0.5 - (f64::from(sector) + 0.5) / self.sectors as f64);
        sector as usize * self.stripes + cell(self.stripes, line - line.floor()) as usize
    }
}
