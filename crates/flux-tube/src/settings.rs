//! The `[flux_tube]` table, and the defaults that follow from the plasma.

use crate::domain::{Domain, Ranks};
use crate::grid::{Grid, MomentRule, Resolution, VelocitySpace, Wavenumbers};
use crate::length;
use crate::linear::{self, Axis, Linear, Method, Standard};
use crate::nonlinear::{self, Nonlinear};
use crate::plan::DecompositionTable;
use crate::tube::{self, Boundary, Dissipation, Model, Tube};
use case::{Problem, forbid, rounded, within};
use device::Device;
use numerics::simd::Level;
use parallel::Communicator;
use plasma::{
    Composition, FieldLine, GeometryKind, GeometryTable, Gyroaverage, Machine, ModesTable, Physics, PhysicsTable,
    Species, SpeciesTables,
};
use run::{Plan, Precision, Simulation, TimeTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The flux tube's numerics. ρᵢ and v_t are the main species': the kinetic ion with the most charge, or the electron if
/// the ions are adiabatic. ω_t = v_t b·∇θ is its transit rate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FluxTubeTable {
    /// A nonlinear box's least ky. Default: 0.05/ρᵢ.
    pub(crate) ky_min: Option<f64>,
    /// Its least kx, which moves to the nearest value that twist and shift allows. Default: 0.05/ρᵢ.
    pub(crate) kx_min: Option<f64>,
    /// Its kx of both signs, so an odd number. Default: up to 1.9/ρᵢ.
    pub(crate) kx_modes: Option<usize>,
    /// Its ky ≥ 0. Default: up to 0.75/ρᵢ.
    pub(crate) ky_modes: Option<usize>,
    /// Points in each poloidal turn, or along all of the `arrays`. Default: refined if linear, else 16; the arrays'
    /// own.
    pub(crate) parallel_points: Option<usize>,
    /// Points in v∥. A multiple of 16 wastes no vector lanes. Default: refined if linear; else 16, or 32 with kinetic
    /// electrons.
    pub(crate) velocity_points: Option<usize>,
    /// Points in μ. Default: refined if linear, else 8.
    pub(crate) magnetic_moment_points: Option<usize>,
    /// `gkv` is the trapezoidal rule in √μ. Default: `midpoint`.
    magnetic_moment_rule: Option<MomentRule>,
    /// The largest v∥ and v⊥, in each species' v_t. Default: 4.5 if linear, else 4.
    max_velocity: Option<f64>,
    /// How closely v∥ is packed towards zero, from 0 (evenly) to 0.95. Default: 0.7 with kinetic electrons, except in a
    /// slab and with the `gkv` rule; else 0.
    velocity_packing: Option<f64>,
    /// `symmetric` absorbs at ends that mirror each other. GKV's `outflow` can add free energy. Default: `symmetric` if
    /// linear, else `absorbing`.
    parallel_boundary: Option<Boundary>,
    /// How a linear run finds its modes. Default: from the plasma.
    pub(crate) method: Option<Method>,
    /// The fastest modes to report at each wavenumber, up to 20. Default: 1.
    pub(crate) eigenmodes: Option<usize>,
    /// C in a linear run's quasilinear fluxes. Default: 16.
    pub(crate) saturation_constant: Option<f64>,
    /// The sizes that a linear run refines; `[]` is a quick look, on the first grid. Default: those left out.
    pub(crate) refine: Option<Vec<Axis>>,
    /// The relative error within which a linear mode is `converged`. Default: 0.01.
    pub(crate) tolerance: Option<f64>,
    /// Whether a linear run measures the error from the numerical keys that the case sets. If not, its modes are
    /// `unconverged`. Default: true, except in a quick look and with `time.steps`.
    pub(crate) convergence_check: Option<bool>,
    /// The relative error of the heat flux at which a nonlinear run stops. Default: 0.07, or 0 if an end is given.
    pub(crate) flux_tolerance: Option<f64>,
    /// ν_⊥ of a nonlinear run. Default: 0.3 v_t/R₀; with kinetic electrons, more in proportion to a largest ky beyond
    /// 0.75/ρᵢ.
    pub(crate) hyperdiffusion: Option<f64>,
    /// The power of k in it. Default: 8.
    pub(crate) hyperdiffusion_order: Option<i32>,
    /// ν_z. Default: 0.14 ω_t if linear, else 0.35 ω_t.
    parallel_dissipation: Option<f64>,
    /// ν_v. Default: 0.042 ω_t.
    velocity_dissipation: Option<f64>,
    /// The most by which the potential may amplify ν_z. Default: 10.
    dissipation_gain_limit: Option<f64>,
    /// The cap on the drift frequency, over an upper estimate of the mode's. Default: 2.
    drift_limit: Option<f64>,
    /// The adaptive step over the stable one. Default: 1.
    courant_number: Option<f64>,
    /// The time between diagnostics. Default: from the mode if linear, else 0.5 R₀/v_t.
    pub(crate) sample_interval: Option<f64>,
    /// The root mean square of a nonlinear run's first δn/n, in ρ_ref/L_ref. Default: 2/R₀.
    pub(crate) initial_amplitude: Option<f64>,
    pub(crate) decomposition: Option<DecompositionTable>,
}

/// The parts of a case that this solver reads. Resolving fills in their defaults.
pub struct Tables<'a> {
    pub geometry: &'a mut GeometryTable,
    pub species: &'a mut SpeciesTables,
    pub physics: &'a mut PhysicsTable,
    pub modes: &'a mut Option<ModesTable>,
    pub flux_tube: &'a mut FluxTubeTable,
    pub time: &'a mut TimeTable,
    pub precision: &'a mut Option<Precision>,
    pub seed: u64,
    pub machine: Option<&'a Machine>,
}

/// The numerics that are not sizes.
#[derive(Clone, Copy)]
pub(crate) struct Scheme {
    pub velocity_space: VelocitySpace,
    pub boundary: Boundary,
    pub dissipation: Dissipation,
    pub drift_limit: f64,
    pub courant_number: f64,
}

impl FluxTubeTable {
    /// Fills in its defaults. `transit` is ω_t.
    fn scheme(&mut self, nonlinear: bool, trapping: bool, transit: f64) -> Result<Scheme, Problem> {
        let number = |key: &str, value: &mut Option<f64>, default: f64, range| {
            within(&format!("flux_tube.{key}"), *value.get_or_insert(rounded(default)), range)
        };
        // Grid-scale structure is made by streaming, so it is damped at a fraction of the transit rate:
        // about what third-order upwinding would give a resonant ion on the grid of a nonlinear run.
        // Undamped, it recurs and gives weak modes spurious growth.
        let along_z = if nonlinear { 0.35 } else { 0.14 } * transit;
        let dissipation = Dissipation {
            parallel: number("parallel_dissipation", &mut self.parallel_dissipation, along_z, 0.0..=1e9)?,
            velocity: number("velocity_dissipation", &mut self.velocity_dissipation, 0.042 * transit, 0.0..=1e9)?,
            gain_limit: number("dissipation_gain_limit", &mut self.dissipation_gain_limit, 10.0, 1.0..=1e9)?,
            ..Dissipation::default()
        };
        let moment_rule = *self.magnetic_moment_rule.get_or_insert(MomentRule::Midpoint);
        let (widest, packing) = (
            if nonlinear { 4.0 } else { 4.5 },
            if trapping && moment_rule == MomentRule::Midpoint { 0.7 } else { 0.0 },
        );
        let velocity_space = VelocitySpace {
            max_velocity: number("max_velocity", &mut self.max_velocity, widest, 2.0..=10.0)?,
            packing: number("velocity_packing", &mut self.velocity_packing, packing, 0.0..=0.95)?,
            moment_rule,
        };
        Ok(Scheme {
            drift_limit: number("drift_limit", &mut self.drift_limit, 2.0, 1.0..=1e9)?,
            courant_number: number("courant_number", &mut self.courant_number, 1.0, 1e-3..=10.0)?,
            boundary: *self.parallel_boundary.get_or_insert(if nonlinear {
                Boundary::Absorbing
            } else {
                Boundary::Symmetric
            }),
            velocity_space,
            dissipation,
        })
    }
}

/// What linear and nonlinear runs have in common.
#[derive(Clone)]
pub(crate) struct Common {
    pub line: Arc<dyn FieldLine>,
    /// The part of a true poloidal turn that one turn of the grid spans.
    pub turn: f64,
    pub plasma: Composition,
    pub physics: Physics,
    /// Whether there are trapped electrons as well as ions.
    pub trapping: bool,
    pub resolution: Resolution,
    pub velocity_space: VelocitySpace,
    pub boundary: Boundary,
    pub dissipation: Dissipation,
    /// The largest drift frequency, over [`linear::Target::fastest_frequency`].
    pub drift_limit: f64,
    /// The adaptive step as a fraction of the stable one.
    pub courant_number: f64,
    pub time: TimeTable,
    pub precision: Precision,
    pub seed: u64,
    pub level: Level,
    pub device: Option<Device>,
}

impl Common {
    pub fn model(&self, wavenumbers: Wavenumbers, resolution: Resolution, ranks: &Ranks) -> Model {
        let mut grid = Grid::new(&*self.line, self.turn, wavenumbers, resolution, self.velocity_space);
        let open = matches!(wavenumbers, Wavenumbers::Ballooning { .. }) && grid.modes[0].links[0].is_none();
        // A sheared flow carries the mode through the first point, and breaks the symmetry anyway.
        grid.omits_first = self.boundary == Boundary::Symmetric && open && self.physics.flow_shear == 0.0;
        Model {
            domain: Domain::new(&grid, self.plasma.kinetic.len(), ranks),
            grid,
            plasma: self.plasma.clone(),
            physics: self.physics,
            dissipation: self.dissipation,
            paces: self.plasma.kinetic.iter().map(|species| self.paces(wavenumbers, species)).collect(),
            boundary: self.boundary,
            max_drift_frequency: self.plasma.kinetic.iter().map(|s| self.max_drift_frequency(wavenumbers, s)).collect(),
        }
    }

    /// Dissipation keeps pace with a species' streaming, but not beyond the pace of the drift waves:
    /// it would act on trapped electrons as strong collisions do.
    fn paces(&self, wavenumbers: Wavenumbers, species: &Species) -> [f64; 2] {
        let main = self.plasma.main_species();
        let (speed, waves) =
            (species.thermal_speed() / main.thermal_speed(), wavenumbers.largest()[1] * main.gyroradius() / 0.3);
        let pace = speed.min(waves.max(1.0));
        [pace, if self.trapping { pace } else { speed }]
    }

    /// Turbulence takes its frequency scale from ky ρ = 0.3, near which it is driven. Electrons have
    /// their own such scale if the box reaches it.
    pub fn max_drift_frequency(&self, wavenumbers: Wavenumbers, species: &Species) -> f64 {
        let main = self.plasma.main_species();
        let ky = match wavenumbers {
            Wavenumbers::Ballooning { kx, ky: 0.0 } => kx.abs(),
            Wavenumbers::Ballooning { ky, .. } => ky,
            Wavenumbers::Box { ky_min, y_harmonics, .. } => {
                let own = (0.3 / species.gyroradius()).min(ky_min * y_harmonics as f64);
                ky_min.max(0.3 / main.gyroradius()).max(if species.charge < 0.0 { own } else { 0.0 })
            }
        };
        let streaming = 4.0 * (species.thermal_speed() - main.thermal_speed()).max(0.0);
        let waves = linear::Target { index: 0, kx: 0.0, ky, parallel: None, toroidal: None }.fastest_frequency(self);
        self.drift_limit * (waves + streaming * self.line.metric(0.0).parallel_gradient)
    }

    pub fn tube(&self, model: Model) -> std::io::Result<Box<dyn Tube>> {
        tube::new(model, self.precision, self.level, self.device.as_ref())
    }

    /// Whether a wave of this k⊥ far outruns every particle on the grid.
    fn waves_limit_step(&self, wavenumber: f64) -> bool {
        let fastest = self.plasma.kinetic.iter().map(Species::thermal_speed).fold(0.0, f64::max);
        let speed = tube::wave_speed(&self.plasma, &self.physics, wavenumber.powi(2), 1.0);
        self.plasma.adiabatic.is_none() && speed > 2.0 * self.velocity_space.max_velocity * fastest
    }

    /// R₀/v_t of the main species: the time scale of drifts and of turbulence. A stellarator's ripple shortens it.
    pub fn time_unit(&self) -> f64 {
        self.line.major_radius() / length::ripple(&*self.line) / self.plasma.main_species().thermal_speed()
    }
}

#[derive(Clone)]
pub(crate) enum Kind {
    Linear(linear::Settings),
    Nonlinear(nonlinear::Settings),
}

/// A validated flux-tube problem. Making one allocates no grid.
#[derive(Clone)]
pub struct Setup {
    pub(crate) common: Common,
    pub(crate) kind: Kind,
    /// What a linear run's numerical keys are checked against.
    pub(crate) standard: Option<Arc<Standard>>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}

impl Setup {
    pub fn resolve(mut tables: Tables<'_>) -> Result<Self, Problem> {
        let Tables { geometry, species, physics, machine, .. } = &mut tables;
        let whole = plasma::Plasma::on_surface(plasma::Tables { geometry, species, physics, machine: *machine })?;
        let plasma::LocalPlasma { physics, composition: plasma, line, .. } = whole.at(whole.radius)?;
        let (nonlinear, mut warnings) = (physics.nonlinear, tables.time.validate()?);
        if tables.physics.gyroaverage == Some(Gyroaverage::Switch(false)) {
            warnings.push("`physics.gyroaverage` is for global runs: a flux tube always gyro-averages".into());
        }
        let coarse = if nonlinear { Vec::new() } else { linear::choose_axes(&mut tables) };
        let table = &mut *tables.flux_tube;
        // Trapped electrons, whose response is nothing like the passing ones', fill a narrow range of v∥.
        let trapping = plasma.adiabatic.is_none() && tables.geometry.kind != Some(GeometryKind::Slab);
        let defaults = if nonlinear {
            nonlinear::resolution(&*line, trapping)
        } else {
            linear::resolution(&coarse, &*line, trapping, physics.collisions.is_some())
        };
        let count = |key: &str, value: &mut Option<usize>, default: usize, least: usize| {
            within(&format!("flux_tube.{key}"), *value.get_or_insert(default), least..=4096)
        };
        let own_length = tables.geometry.poloidal_turns.is_some();
        let (poloidal_turns, turn) =
            length::split(&*line, *tables.geometry.poloidal_turns.get_or_insert(defaults.poloidal_turns as f64))?;
        let given = line.samples().map(|own| ((own.count() - 1) as f64 * turn / own.turns()).round() as usize);
        let along = given.unwrap_or(defaults.parallel_points);
        let resolution = Resolution {
            poloidal_turns,
            parallel_points: count("parallel_points", &mut table.parallel_points, along, 4)?,
            velocity_points: count("velocity_points", &mut table.velocity_points, defaults.velocity_points, 4)?,
            magnetic_moment_points: count(
                "magnetic_moment_points",
                &mut table.magnetic_moment_points,
                defaults.magnetic_moment_points,
                3,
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
        let Scheme { velocity_space, boundary, dissipation, drift_limit, courant_number } =
            table.scheme(nonlinear, trapping, transit)?;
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
            line,
            turn,
            plasma,
            physics,
            trapping,
            velocity_space,
            resolution,
            dissipation,
        };
        let kind = if nonlinear {
            forbid("flux_tube.tolerance", &table.tolerance, "in a nonlinear run (it has `flux_tolerance`)")?;
            forbid("flux_tube.refine", &table.refine, "in a nonlinear run")?;
            forbid("flux_tube.convergence_check", &table.convergence_check, "in a nonlinear run")?;
            forbid("flux_tube.method", &table.method, "in a nonlinear run")?;
            forbid("flux_tube.eigenmodes", &table.eigenmodes, "in a nonlinear run")?;
            forbid("flux_tube.saturation_constant", &table.saturation_constant, "in a nonlinear run")?;
            Kind::Nonlinear(nonlinear::Settings::resolve(&mut tables, &mut common, own_length, &mut warnings)?)
        } else {
            Kind::Linear(linear::Settings::resolve(&mut tables, &common, &coarse, &mut warnings)?)
        };
        let longest = match &kind {
            Kind::Nonlinear(settings) => Some(settings.kx_min.min(settings.ky_min)),
            Kind::Linear(settings) => settings.longest_stepped_wave(),
        };
        if longest.is_some_and(|wavenumber| common.waves_limit_step(wavenumber)) {
            warnings.push(
                "the electrostatic Alfvén wave makes the step very short; a `physics.beta` of 1e-4 slows it".into(),
            );
        }
        let defaults = FluxTubeTable::default().scheme(nonlinear, trapping, transit)?;
        let standard = match &kind {
            Kind::Linear(settings) => Some(Arc::new(Standard::new(&common, settings, defaults))),
            Kind::Nonlinear(_) => None,
        };
        Ok(Self { common, kind, standard, warnings })
    }

    pub fn nonlinear(&self) -> bool {
        self.common.physics.nonlinear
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

    /// One line that says what was picked.
    pub fn describe(&self) -> String {
        let Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points } =
            self.common.resolution;
        let precision = if self.common.precision == Precision::F32 { "f32" } else { "f64" };
        let grid = format!(
            "{} z × {velocity_points} v∥ × {magnetic_moment_points} μ in {precision}",
            poloidal_turns * parallel_points
        );
        match &self.kind {
            Kind::Linear(settings) => {
                let how = if settings.refine.is_empty() { "on" } else { "refined from" };
                let method = if settings.method == Method::Eigenvalue { "eigenvalues" } else { "time steps" };
                format!("linear flux tube by {method}: {} wavenumber(s) {how} {grid}", settings.targets.len())
            }
            Kind::Nonlinear(settings) => format!(
                "nonlinear flux tube: {} kx × {} ky × {grid}, in a box of {:.0} × {:.0} ρ_ref",
                2 * settings.x_harmonics + 1,
                settings.y_harmonics + 1,
                std::f64::consts::TAU / settings.kx_min,
                std::f64::consts::TAU / settings.ky_min,
            ),
        }
    }

    /// Uses this instruction set rather than the processor's best.
    pub fn with_level(mut self, level: Level) -> Self {
        self.common.level = level;
        self
    }

    /// The same problem, with its tubes on this device.
    pub fn on(&self, device: Option<&Device>) -> Self {
        Self { common: Common { device: device.cloned(), ..self.common.clone() }, ..self.clone() }
    }

    /// Compiles the kernels of its first grid and finds room for that, so that a device that cannot run it says so at once.
    pub fn prepare(&self, all: &Communicator) -> std::io::Result<()> {
        let (wavenumbers, resolution) = match &self.kind {
            Kind::Nonlinear(settings) => (settings.wavenumbers(), self.common.resolution),
            Kind::Linear(settings) => {
                (settings.targets[0].wavenumbers(), settings.first_resolution(&self.common, &settings.targets[0]))
            }
        };
        self.common.tube(self.common.model(wavenumbers, resolution, &Ranks::alone(all))).map(drop)
    }

    /// Allocates the simulation in the current thread pool, on all ranks together. Linear runs refine
    /// their grids only as far as `memory` bytes allow.
    pub fn build(&self, all: &Communicator, plan: &Plan, memory: u64) -> std::io::Result<Box<dyn Simulation>> {
        let (common, all) = (self.common.clone(), all.clone());
        Ok(match &self.kind {
            Kind::Linear(settings) => {
                if common.device.is_some() {
                    all.agree(self.prepare(&all), std::io::Error::other)?;
                }
                Box::new(Linear::new(common, settings.clone(), self.standard.clone(), all, memory))
            }
            Kind::Nonlinear(settings) => {
                let ranks = Ranks { all, decomposition: plan.decomposition, overlap: plan.resources.overlap };
                Box::new(Nonlinear::new(common, settings.clone(), &ranks)?)
            }
        })
    }
}
