//! The wavenumbers of a linear run, and the time scales of each.

use super::common::Common;
use super::sizes::{Resolution, Wavenumbers};
use crate::estimates::{DriftBound, wave_speed};
use crate::keys::{Boundary, Scheme};
use crate::terms::{self, Particle};
use case::{OneOrMany, Refusal, forbid, require, rounded, within};
use plasma::{Composition, ModesTable, Species};

const MAX_MODES: usize = 10_000;
/// A mode in a sheared flow is followed for at least this many passes around the torus.
const FLOQUET_PERIODS: f64 = 8.0;
/// Ions with less than this part of the largest Z²n/T are not of the bulk.
const BULK: f64 = 0.05;

/// One wavenumber to solve for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its place among the run's.
    pub index: usize,
    pub kx: f64,
    pub ky: f64,
    /// k∥ in a slab without shear, whose modes are plane waves.
    pub parallel: Option<f64>,
    pub toroidal: Option<i64>,
}

impl Target {
    pub fn wavenumbers(&self) -> Wavenumbers {
        Wavenumbers::Ballooning { kx: self.kx, ky: self.ky }
    }

    pub fn zonal(&self) -> bool {
        self.ky == 0.0
    }

    pub fn label(&self) -> String {
        let mut label = format!("ky = {}", rounded(self.ky));
        if self.kx != 0.0 {
            label += &format!(", kx = {}", self.kx);
        }
        self.parallel.map_or(label.clone(), |parallel| format!("{label}, k∥ = {parallel}"))
    }

    /// v_t b·∇θ of the main species. Cold ions are given a third of the speed of sound, which sets the frequency of their modes.
    pub fn transit_rate(&self, common: &Common) -> f64 {
        let main = common.plasma.main_species();
        let sound = (common.plasma.screening_temperature(main) * main.charge.abs() / main.mass).sqrt();
        main.thermal_speed().max(sound / 3.0) * self.parallel.map_or(common.midplane.parallel_gradient, f64::abs)
    }

    /// Whether it is a plane wave with no gradients to drive it.
    pub fn free_wave(&self, common: &Common) -> bool {
        self.parallel.is_some() && !self.zonal() && self.drive_rate(common) == 0.0
    }

    /// Whether nothing feeds its free energy.
    pub fn cannot_grow(&self, common: &Common) -> bool {
        let sheared = common.physics.flow_shear != 0.0 && !self.zonal();
        self.drive_rate(common) == 0.0 && !sheared && common.boundary != Boundary::Outflow
    }

    /// The size of the largest diamagnetic frequency.
    pub fn drive_rate(&self, common: &Common) -> f64 {
        self.ky * drive_per_wavenumber(common, false)
    }

    /// The same without fast ions and traces. A beam's may be a hundred times the frequency of the bulk's modes.
    pub fn bulk_drive_rate(&self, common: &Common) -> f64 {
        self.ky * drive_per_wavenumber(common, true)
    }

    /// Well above the frequency of any mode, so that sampling at this rate aliases none.
    pub fn fastest_frequency(&self, common: &Common) -> f64 {
        let (plasma, main) = (&common.plasma, common.plasma.main_species());
        let sound = (1.0 + 0.5 * plasma.screening_temperature(main) * main.charge.abs() / main.temperature).sqrt();
        let (metric, speed) = (common.midplane, sound * main.thermal_speed());
        let particle =
            Particle { physics: &common.physics, species: main, metric: &metric, velocity: 0.0, moment: 0.0 };
        // A thermal particle's drift along y over T/Z, which in a torus is 1/R.
        let drift = DriftBound::new(particle, 1.0).frequencies(0.0, 0.0, main.charge.abs() / main.temperature);
        let toroidal = (drift.at_rest + drift.from_velocity) * (2.0 + 2.0 * self.ky * main.gyroradius());
        let wave = |parallel: f64| {
            parallel.abs() * wave_speed(plasma, &common.physics, self.kx.powi(2) + self.ky.powi(2), 1.0)
        };
        let alfven = self.parallel.filter(|_| plasma.adiabatic.is_none()).map_or(0.0, wave);
        self.drive_rate(common)
            + 2.0 * alfven
            + speed * (2.0 * self.parallel.map_or(metric.parallel_gradient, f64::abs) + toroidal)
    }

    /// Whether h jumps within a cell, at the edge of the trapped electrons. Collisions that are not far slower than the
    /// mode spread that edge over several cells.
    pub fn sharp_edge(&self, common: &Common) -> bool {
        let mut electrons = common.plasma.kinetic.iter().filter(|species| species.charge < 0.0);
        let on_grid = common.scheme() == Scheme::Implicit;
        common.trapping && !on_grid && electrons.any(|s| s.collision_frequency <= 0.03 * self.bulk_drive_rate(common))
    }

    /// The time after which a mode that has not grown is called stable.
    pub fn observation_time(&self, common: &Common) -> f64 {
        let transit = 1.0 / self.transit_rate(common);
        if self.zonal() {
            return 70.0 * transit;
        }
        if self.free_wave(common) {
            return 600.0 / self.fastest_frequency(common);
        }
        let drive = (1.0 / self.drive_rate(common)).min(10.0 * transit);
        (150.0 * transit).max(200.0 * drive).max(FLOQUET_PERIODS * self.floquet_period(common).unwrap_or(0.0))
    }

    /// The time in which a sheared flow carries the mode once around the torus.
    pub fn floquet_period(&self, common: &Common) -> Option<f64> {
        let rate = common.physics.flow_shear;
        (rate != 0.0 && !self.zonal()).then(|| (common.line.twist() / rate).abs())
    }
}

/// Whether a species is plentiful enough to make waves of its own frequencies. Fast ions and traces are not.
pub fn is_bulk(plasma: &Composition, species: &Species) -> bool {
    species.charge < 0.0
        || species.screening() >= BULK * plasma.kinetic.iter().map(Species::screening).fold(0.0, f64::max)
}

/// The size of the largest ω_*/ky, of every species or only of the `bulk`.
fn drive_per_wavenumber(common: &Common, bulk: bool) -> f64 {
    let (plasma, metric) = (&common.plasma, &common.midplane);
    let counted = plasma.kinetic.iter().filter(|s| !bulk || is_bulk(plasma, s));
    let rates = counted.map(|s| {
        (s.temperature / s.charge.abs()).max(plasma.screening_temperature(s)) * terms::drive_strength(s, metric)
    });
    rates.fold(0.0, f64::max)
}

/// Every combination of the listed wavenumbers.
pub fn targets(
    modes: &mut ModesTable,
    common: &Common,
    rho_star: Option<f64>,
    plane_waves: bool,
) -> Result<Vec<Target>, Refusal> {
    let list = |key: &str, given: &OneOrMany, range: std::ops::RangeInclusive<f64>| {
        let key = format!("modes.{key}");
        within(&format!("{key}[length]"), given.0.len(), 1..=MAX_MODES)
            .map_err(|_| Refusal::new(&key, format!("`{key}` has {} values", given.0.len()), "list from 1 to 10000"))?;
        let mut values = Vec::new();
        for &value in &given.0 {
            if !values.contains(&within(&key, value, range.clone())?) {
                values.push(value);
            }
        }
        Ok(values)
    };
    let ky: Vec<(f64, Option<i64>)> = if let Some(numbers) = &modes.toroidal {
        forbid("modes.ky", &modes.ky, "when `modes.toroidal` is given")?;
        let per_number =
            require("physics.rho_star", rho_star, "ρ_ref/L_ref, which turns n into ky")? / common.line.flux_gradient();
        let numbers = list("toroidal", numbers, 0.0..=1e6)?;
        if numbers.iter().any(|n| n.fract() != 0.0 || !(0.0..=1e4).contains(&(n * per_number))) {
            return Err(Refusal::new(
                "modes.toroidal",
                "these numbers give no usable ky",
                "use whole numbers, on a surface with r > 0",
            ));
        }
        numbers.into_iter().map(|n| (n * per_number, Some(n as i64))).collect()
    } else {
        let spectrum =
            || (1..=5).map(|n| rounded(0.1 * f64::from(n) / common.plasma.main_species().gyroradius())).collect();
        list("ky", modes.ky.get_or_insert_with(|| OneOrMany(spectrum())), 0.0..=1e4)?
            .into_iter()
            .map(|ky| (ky, None))
            .collect()
    };
    let kx = list("kx", modes.kx.get_or_insert(OneOrMany(vec![0.0])), -1e4..=1e4)?;
    let parallel: Vec<Option<f64>> = if plane_waves {
        let longest = OneOrMany(vec![common.midplane.parallel_gradient]);
        let values = list("parallel", modes.parallel.get_or_insert(longest), -1e6..=1e6)?;
        values
            .into_iter()
            .map(|k| within("modes.parallel", k.abs(), 1e-9..=1e6).map(|_| Some(k)))
            .collect::<Result<_, _>>()?
    } else {
        forbid("modes.poloidal", &modes.poloidal, "except in a screw pinch")?;
        forbid("modes.parallel", &modes.parallel, "except in a slab without shear")?;
        vec![None]
    };
    if ky.len() * kx.len() * parallel.len() > MAX_MODES {
        return Err(Refusal::new(
            "modes",
            "these lists combine into more than the limit of 10000 modes",
            "shorten them",
        ));
    }
    let mut targets = Vec::new();
    for &(ky, toroidal) in &ky {
        for &kx in &kx {
            if kx.hypot(ky) < 1e-5 {
                let cause = "a mode with kx = ky = 0 has no potential";
                return Err(Refusal::new("modes.ky", cause, "remove ky = 0, or set `modes.kx` for a zonal flow"));
            }
            for &parallel in &parallel {
                targets.push(Target { index: targets.len(), kx, ky, parallel, toroidal });
            }
        }
    }
    Ok(targets)
}

/// The turns beyond which the electrons' cap rises with the length of a tube.
const SHORT_TUBE: f64 = 7.0;

/// The cap on a species' |ω_d|. Particles that drift far faster than any wave, and than they stream, respond
/// adiabatically whatever their exact rate, and would otherwise set the step.
///
/// Turbulence takes its frequency scale from ky ρ = 0.3, near which it is driven. Electrons have
/// their own such scale if the box reaches it.
pub fn max_drift_frequency(
    common: &Common,
    wavenumbers: Wavenumbers,
    resolution: Resolution,
    species: &Species,
) -> f64 {
    let speed = (species.thermal_speed() - common.plasma.main_species().thermal_speed()).max(0.0);
    let (waves, explicit) = (wave_frequency(common, wavenumbers, species), common.scheme() == Scheme::Explicit);
    // The implicit step does not follow streaming. But electrons carry a mode's tails, where their drift grows with θ.
    let streaming = if explicit { 4.0 * speed * common.midplane.parallel_gradient } else { 0.0 };
    let tails =
        !explicit && species.charge < 0.0 && speed > 0.0 && matches!(wavenumbers, Wavenumbers::Ballooning { .. });
    let length = if tails { common.turn * resolution.poloidal_turns as f64 / SHORT_TUBE } else { 1.0 };
    let orbits = if length > 1.0 { wide_orbits(common, wavenumbers.largest()[1], species) } else { 0.0 };
    common.drift_limit * ((waves * length.max(1.0)).max(orbits) + streaming)
}

/// The drift that must be followed where the shear soon makes a wave shorter than the electrons' orbits are wide.
///
/// That ends a mode's tails. With a lower cap they would go on, and its growth would depend on the cap for tens of turns.
fn wide_orbits(common: &Common, ky: f64, electrons: &Species) -> f64 {
    let transit = terms::transit_rate(electrons, &common.midplane);
    let kx = 0.5 * SHORT_TUBE * ky * common.line.twist();
    // The phase that a thermal electron's orbit spans at the end of a short tube.
    let phase = kx * electrons.temperature / (common.line.major_radius() * transit);
    2.0 * transit * (phase * phase).min(1.0)
}

/// Well above the frequency of the waves that matter to this species.
pub fn wave_frequency(common: &Common, wavenumbers: Wavenumbers, species: &Species) -> f64 {
    let main = common.plasma.main_species();
    let ky = match wavenumbers {
        Wavenumbers::Ballooning { kx, ky: 0.0 } => kx.abs(),
        Wavenumbers::Ballooning { ky, .. } => ky,
        Wavenumbers::Box { ky_min, y_harmonics, .. } => {
            let own = (0.3 / species.gyroradius()).min(ky_min * y_harmonics as f64);
            ky_min.max(0.3 / main.gyroradius()).max(if species.charge < 0.0 { own } else { 0.0 })
        }
    };
    let target = Target { index: 0, kx: 0.0, ky, parallel: None, toroidal: None };
    // The implicit scheme slows fast ions down, as `terms::slowing` says.
    let beyond_bulk = if common.scheme() == Scheme::Implicit {
        target.drive_rate(common) - target.bulk_drive_rate(common)
    } else {
        0.0
    };
    target.fastest_frequency(common) - beyond_bulk
}
