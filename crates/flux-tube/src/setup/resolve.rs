//! From the tables of a case to a validated problem, with the defaults that follow from the plasma.

use super::common::{Common, Numerics};
use super::linear::LinearSettings;
use super::nonlinear::NonlinearSettings;
use super::sizes::{Resolution, SPEED_MULTIPLE};
use super::standard::Standard;
use super::{length, linear, nonlinear, scheme};
use crate::keys::{FluxTubeTable, Scheme, Tables};
use case::{Refusal, forbid, within};
use numerics::simd::Level;
use plasma::{Composition, FieldLine, GeometryKind, Gyroaverage, Physics};
use run::Precision;
use std::sync::Arc;

/// That with which the quasilinear rule meets the nonlinear runs.
const SATURATION_CONSTANT: f64 = 16.0;

#[derive(Clone)]
pub enum Kind {
    Linear(LinearSettings),
    Nonlinear(NonlinearSettings),
}

/// A validated flux-tube problem. Making one allocates no grid.
#[derive(Clone)]
pub struct Setup {
    pub common: Common,
    pub(crate) kind: Kind,
    /// What a linear run's numerical keys are checked against.
    pub(crate) standard: Option<Arc<Standard>>,
    /// The `saturation_constant`, if the run gives quasilinear fluxes.
    pub(crate) quasilinear: Option<f64>,
    /// The turbulence from which a nonlinear run begins.
    pub(crate) start: Option<run::WarmStart>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}

impl Setup {
    /// What its tubes share, when they are on this device.
    pub(crate) fn on(&self, device: Option<&device::Device>) -> Common {
        Common { device: device.cloned(), ..self.common.clone() }
    }

    pub fn resolve(mut tables: Tables<'_>) -> Result<Self, Refusal> {
        let Tables { geometry, species, physics, machine, .. } = &mut tables;
        let whole = plasma::Plasma::on_surface(plasma::Tables { geometry, species, physics, machine: *machine })?;
        let plasma::LocalPlasma { physics, composition: plasma, line, .. } = whole.at(whole.radius)?;
        let (nonlinear, mut warnings) = (physics.nonlinear, tables.time.validate()?);
        if tables.physics.gyroaverage == Some(Gyroaverage::Switch(false)) {
            warnings.push("`physics.gyroaverage` is for global runs: a flux tube always gyro-averages".into());
        }
        let scheme = scheme::choose(&mut tables, &physics, &plasma, &*line)?;
        let coarse = if nonlinear { nonlinear::choose_axes(&mut tables)? } else { linear::choose_axes(&mut tables)? };
        let table = &mut *tables.flux_tube;
        // Trapped electrons, whose response is nothing like the passing ones', fill a narrow range of v∥.
        let trapping = plasma.adiabatic.is_none() && tables.geometry.kind != Some(GeometryKind::Slab);
        let defaults = if nonlinear {
            nonlinear::resolution(scheme, &*line, trapping)
        } else {
            linear::resolution(scheme, &coarse, &*line, trapping, &physics)
        };
        let count = |key: &str, value: &mut Option<usize>, default: usize, least: usize, multiple: usize| {
            let given = within(&format!("flux_tube.{key}"), value.unwrap_or(default), least..=4096)?;
            Ok::<_, Refusal>(*value.insert(if scheme == Scheme::Implicit {
                given.next_multiple_of(multiple)
            } else {
                given
            }))
        };
        let own_length = tables.geometry.poloidal_turns.is_some();
        let (poloidal_turns, turn) =
            length::split(&*line, *tables.geometry.poloidal_turns.get_or_insert(defaults.poloidal_turns as f64))?;
        let given = line.samples().map(|own| ((own.count() - 1) as f64 * turn / own.turns()).round() as usize);
        let along = given.unwrap_or(defaults.parallel_points);
        let resolution = Resolution {
            poloidal_turns,
            parallel_points: count("parallel_points", &mut table.parallel_points, along, 4, 2)?,
            velocity_points: count("velocity_points", &mut table.velocity_points, defaults.velocity_points, 4, 2)?,
            magnetic_moment_points: count(
                "magnetic_moment_points",
                &mut table.magnetic_moment_points,
                defaults.magnetic_moment_points,
                3,
                SPEED_MULTIPLE,
            )?,
        };
        if nonlinear && tables.modes.is_some() {
            warnings.push(
                "`[modes]` is for linear runs; a nonlinear box is set by `flux_tube.ky_min` and `ky_modes`".into(),
            );
        }
        let parallel = tables.modes.as_ref().and_then(|modes| modes.parallel.as_ref()).filter(|_| !nonlinear);
        let slowest = parallel.map(|list| list.0.iter().map(|k| k.abs()).fold(f64::INFINITY, f64::min).min(1e6));
        let transit = plasma.main_species().thermal_speed() * slowest.unwrap_or(line.metric(0.0).parallel_gradient);
        let transit = transit * length::ripple(&*line);
        let Numerics { velocity_space, boundary, dissipation, drift_limit, courant_number } =
            table.numerics(scheme, nonlinear, trapping, transit)?;
        let mut common = Common {
            drift_limit,
            courant_number,
            // Turbulence is chaotic: its statistical error dwarfs single-precision rounding.
            precision: *tables.precision.get_or_insert(if nonlinear { Precision::F32 } else { Precision::F64 }),
            time: tables.time.clone(),
            seed: tables.seed,
            level: numerics::simd::level(),
            device: None,
            boundary,
            midplane: line.metric(0.0),
            line,
            turn,
            plasma,
            physics,
            rho_star: tables.physics.rho_star,
            trapping,
            velocity_space,
            resolution,
            dissipation,
        };
        let (asked, estimates) = (table.quasilinear, !nonlinear || table.quasilinear == Some(true));
        forbid(
            "flux_tube.saturation_constant",
            &table.saturation_constant.filter(|_| !estimates),
            "in a run of turbulence",
        )?;
        let constant = estimates.then(|| *table.saturation_constant.get_or_insert(SATURATION_CONSTANT));
        let constant = constant.map(|own| within("flux_tube.saturation_constant", own, 1e-9..=1e9)).transpose()?;
        let kind = if nonlinear {
            forbid("flux_tube.tolerance", &table.tolerance, "in a nonlinear run (it has `flux_tolerance`)")?;
            forbid("flux_tube.method", &table.method, "in a nonlinear run")?;
            forbid("flux_tube.eigenmodes", &table.eigenmodes, "in a nonlinear run")?;
            Kind::Nonlinear(NonlinearSettings::resolve(&mut tables, &mut common, own_length, &mut warnings)?)
        } else {
            Kind::Linear(LinearSettings::resolve(&mut tables, &common, &coarse, &mut warnings)?)
        };
        let longest = match &kind {
            Kind::Nonlinear(settings) => Some(settings.sizes.kx_min.min(settings.sizes.ky_min)),
            Kind::Linear(settings) => settings.longest_stepped_wave(),
        };
        if longest.is_some_and(|wavenumber| common.waves_limit_step(wavenumber)) {
            warnings.push(
                "the electrostatic Alfvén wave makes the step very short; a `physics.beta` of 1e-4 slows it".into(),
            );
        }
        let defaults = FluxTubeTable::default().numerics(scheme, nonlinear, trapping, transit)?;
        let standard = match &kind {
            Kind::Linear(settings) => Some(Arc::new(Standard::new(&common, settings, defaults))),
            Kind::Nonlinear(_) => None,
        };
        let is_spectrum = matches!(&kind, Kind::Linear(own) if own.is_spectrum()) && common.time.steps.is_none();
        let quasilinear = constant.filter(|_| asked.unwrap_or(is_spectrum));
        Ok(Self { common, kind, standard, quasilinear, start: None, warnings })
    }

    /// kx, ky and a plane wave's k∥, of each mode of a linear run.
    pub fn wavenumbers(&self) -> Vec<(f64, f64, Option<f64>)> {
        let Kind::Linear(settings) = &self.kind else { return Vec::new() };
        settings.targets.iter().map(|target| (target.kx, target.ky, target.parallel)).collect()
    }

    pub fn line(&self) -> &dyn FieldLine {
        &*self.common.line
    }

    pub fn plasma(&self) -> &Composition {
        &self.common.plasma
    }

    pub fn physics(&self) -> &Physics {
        &self.common.physics
    }

    /// Uses this instruction set rather than the processor's best.
    pub fn with_level(mut self, level: Level) -> Self {
        self.common.level = level;
        self
    }
}
