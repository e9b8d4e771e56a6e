//! The `[semi_lagrangian]` table, and the defaults that follow from the plasma.

mod control;
mod resolution;

pub use resolution::hottest;

use crate::course::Course;
use crate::grid::Grid;
use crate::layout::Layout;
use crate::limits;
use crate::model::{FastParticles, Interpolation, Maxwellian, Model, Scheme, Sources};
use crate::nonlinear::Nonlinear;
use crate::plan::DecompositionTable;
use case::{OneOrMany, Problem, forbid, rounded, within};
use device::Device;
use global::linear::{Linear, Rules};
use global::{Keys, Plasma, Start, Tables, Timing, default_end};
use parallel::Communicator;
use resolution::Waves;
use run::{Plan, Precision, Simulation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

pub const KEYS: Keys = Keys("semi_lagrangian");

/// Rates per volume in reference units, at the peak of exp(−((r − `radius`)/`width`)²).
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
struct SourcesTable {
    /// Of energy. Default: 0.
    heat: Option<f64>,
    /// Of parallel momentum. Default: 0.
    momentum: Option<f64>,
    /// Of polarisation charge. Default: 0.
    vorticity: Option<f64>,
    /// The peak's r. Default: a quarter of the way out.
    radius: Option<f64>,
    /// Its width. Default: 0.08 of the radial range.
    width: Option<f64>,
}

/// The semi-Lagrangian solver's numerics.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SemiLagrangianTable {
    /// Whether the axes are advected in turn. Default: `split`.
    scheme: Option<Scheme>,
    /// Both are cubic. Default: `spline`.
    interpolation: Option<Interpolation>,
    /// Whether interpolation between planes follows the field. Default: in the split scheme, if the field is tilted.
    field_aligned: Option<bool>,
    /// Whether planes' integrals are restored. Default: where they can be.
    conservative: Option<bool>,
    /// Both walls are among them. Default: from the modes and profiles; at least 64, or 32 if linear in a torus.
    radial_points: Option<usize>,
    /// Across one wedge; at least 16. Default: from the modes.
    poloidal_points: Option<usize>,
    /// Across one wedge. One plane is axisymmetric. Default: from the modes.
    toroidal_points: Option<usize>,
    /// The grid is in v∥B. Default: 0.2 v_t apart in a screw pinch, 0.32 in a torus.
    velocity_points: Option<usize>,
    /// Gauss's points in √μ. Default: 1 with no gyro-average in a screw pinch, else 9 to 20.
    magnetic_moment_points: Option<usize>,
    /// The torus is this many copies of what is run. Default: n, or in turbulence for ky ρ about 0.1 apart; 1 if the
    /// case gives the points.
    wedges: Option<OneOrMany>,
    /// The same around a screw pinch. Default: m; 1 if the case gives the points.
    poloidal_wedges: Option<usize>,
    /// In the reference surface's v_t. Default: 5 of the largest thermal speed; in a torus 4.3 if linear, and 6 if
    /// axisymmetric.
    max_velocity: Option<f64>,
    /// The points of a gyro-ring. Default: at least 8.
    ring_points: Option<usize>,
    /// The Maxwellian that the run starts from. Default: `canonical` in a collisionless nonlinear torus, else `local`.
    equilibrium: Option<Maxwellian>,
    /// If `false`, the surface mean of φ is removed. Default: `true`.
    zonal_flows: Option<bool>,
    /// The drag at the walls. Default: v_t/R₀ in a nonlinear torus or with sources.
    buffer_rate: Option<f64>,
    /// Its part of the radial range at each wall. Default: 0.1.
    buffer_width: Option<f64>,
    /// On a linear mode's errors. Default: 0.002 in a screw pinch, else 0.01.
    tolerance: Option<f64>,
    /// The time between diagnostics. Default: from the plasma.
    sample_interval: Option<f64>,
    /// The first δf/f, in ρ*. Default: δf/f = 10⁻³ or ρ*.
    initial_amplitude: Option<f64>,
    sources: Option<SourcesTable>,
    fast_particles: Option<FastParticles>,
    decomposition: Option<DecompositionTable>,
}

/// A validated problem. Making one allocates no grid.
#[derive(Clone)]
pub struct Setup {
    /// One for each mode of a linear run.
    pub(crate) models: Vec<Model>,
    pub(crate) timing: Timing,
    tolerance: f64,
    pub(crate) decomposition: DecompositionTable,
    /// A linear run's keys that are coarser than their defaults, and the same problem with those.
    coarse_keys: Vec<String>,
    pub(crate) control: Option<Arc<Self>>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}

impl SemiLagrangianTable {
    fn resolve_sources(&mut self, plasma: &Plasma) -> Result<Option<Sources>, Problem> {
        forbid("semi_lagrangian.sources", &self.sources.filter(|_| !plasma.nonlinear), "in a linear run")?;
        let (Some(table), annulus) = (&mut self.sources, &plasma.torus.annulus) else { return Ok(None) };
        let rate = |key: &str, value: Option<f64>| {
            within(&format!("semi_lagrangian.sources.{key}"), value.unwrap_or(0.0), -1e3..=1e3)
        };
        Ok(Some(Sources {
            rates: [rate("momentum", table.momentum)?, rate("heat", table.heat)?, rate("vorticity", table.vorticity)?],
            radius: KEYS.number(
                "sources.radius",
                &mut table.radius,
                annulus.range[0] + 0.25 * annulus.width(),
                annulus.range[0]..=annulus.range[1],
            )?,
            width: KEYS.number(
                "sources.width",
                &mut table.width,
                0.08 * annulus.width(),
                1e-3 * annulus.width()..=1e9,
            )?,
        }))
    }
}

impl Setup {
    pub fn resolve(mut tables: Tables<'_>, table: &mut SemiLagrangianTable) -> Result<Self, Problem> {
        let plasma = tables.plasma()?;
        let mut setup = Self::as_given(&plasma, &mut tables, table)?;
        if !plasma.nonlinear {
            setup.add_control(&plasma, &mut tables, table);
        }
        Ok(setup)
    }

    fn as_given(plasma: &Plasma, tables: &mut Tables<'_>, table: &mut SemiLagrangianTable) -> Result<Self, Problem> {
        let mut warnings = [plasma.background.warnings.clone(), tables.time.validate()?].concat();
        if let Some((key, what)) = plasma.needs_splines() {
            let remedy = format!("change `{key}`, or set `solver` to \"global-pic\"");
            return Err(Problem::new(key, format!("a semi-Lagrangian run cannot have {what}"), remedy));
        }
        let (nonlinear, pinch, unit) = (plasma.nonlinear, plasma.torus.is_pinch(), plasma.time_unit());
        let mut starts = if nonlinear && !pinch && tables.modes.is_none() {
            vec![Start::Modes(Vec::new())]
        } else {
            tables.starts(plasma)?
        };
        if nonlinear && starts.len() > 1 {
            warnings.push("a nonlinear run starts from the first of `[modes]` alone".into());
            starts.truncate(1);
        }
        if let Some(fast) = table.fast_particles {
            for (key, value, range) in [
                ("fraction", fast.fraction, 0.0..=0.5),
                ("velocity", fast.velocity, 0.0..=10.0),
                ("temperature", fast.temperature, 0.3..=30.0),
            ] {
                within(&format!("semi_lagrangian.fast_particles.{key}"), value, range)?;
            }
        }
        let (scheme, axisymmetric) = (*table.scheme.get_or_insert(Scheme::Split), table.toroidal_points == Some(1));
        let (waves, sources) = (Waves::new(plasma, &starts, axisymmetric), table.resolve_sources(plasma)?);
        let turbulence_end = unit * if pinch { 20.0 } else { 150.0 };
        let end = starts
            .iter()
            .filter(|start| nonlinear || start.radial_wavenumber().is_some())
            .map(|start| default_end(plasma, start, turbulence_end))
            .fold(0.0, f64::max);
        let grids = table.grids(plasma, &starts, &waves, tables.time.end.unwrap_or(end))?;
        if nonlinear && !pinch && tables.modes.is_none() && !axisymmetric {
            starts[0] = Start::turbulence(plasma, grids[0].wedges[1], None);
        }
        let zonal = starts.iter().any(|start| start.radial_wavenumber().is_some());
        let zonal_flows = *table.zonal_flows.get_or_insert(true);
        forbid(
            "semi_lagrangian.zonal_flows",
            &(zonal && !zonal_flows).then_some(()),
            "on the mode n = 0, which is a zonal flow",
        )?;
        forbid(
            "semi_lagrangian.conservative",
            &table.conservative.filter(|&asked| asked && (!pinch || scheme == Scheme::Unsplit)),
            "except in the split scheme in a screw pinch",
        )?;
        forbid("semi_lagrangian.tolerance", &table.tolerance.filter(|_| nonlinear), "in a nonlinear run")?;

        let stationary = nonlinear && !pinch && plasma.ion.collision_frequency == 0.0;
        let buffered = nonlinear && (!pinch || sources.is_some());
        let model = Model {
            grid: grids[0].clone(),
            scheme,
            interpolation: *table.interpolation.get_or_insert(Interpolation::Spline),
            field_aligned: table.field_aligned == Some(true),
            conservative: pinch && nonlinear && scheme == Scheme::Split && *table.conservative.get_or_insert(true),
            maxwellian: *table.equilibrium.get_or_insert(if stationary {
                Maxwellian::Canonical
            } else {
                Maxwellian::Local
            }),
            fast_particles: table.fast_particles,
            sources,
            buffer: [
                KEYS.number("buffer_rate", &mut table.buffer_rate, f64::from(buffered) / unit, 0.0..=1e6)?,
                KEYS.number("buffer_width", &mut table.buffer_width, 0.1, 0.01..=0.5)?,
            ],
            // The mean over N points errs by the Bessel function of order N.
            ring_points: KEYS.count(
                "ring_points",
                &mut table.ring_points,
                [(5.0 + 6.0 * waves.wavenumber).clamp(8.0, 64.0) - 1.3 * f64::from(nonlinear), 2.0],
                4..=64,
            )?,
            zonal_flows,
            start: starts[0].clone(),
            initial_amplitude: KEYS.number(
                "initial_amplitude",
                &mut table.initial_amplitude,
                (1e-3 / plasma.rho_star).min(1.0),
                0.0..=1e3,
            )?,
            precision: *tables.precision.get_or_insert(if nonlinear && !pinch {
                Precision::F32
            } else {
                Precision::F64
            }),
            seed: tables.seed,
            level: numerics::simd::level(),
            plasma: plasma.clone(),
        };
        if !nonlinear {
            within("semi_lagrangian.initial_amplitude", model.initial_amplitude, 1e-12..=1e3)?;
        }
        // A torus's geodesic acoustic mode sets the step wherever there is one.
        let sound = 2.0 * waves.parallel / unit * f64::from(pinch);
        let frequency = plasma.fastest_frequency(waves.wavenumber).max(sound);
        let usual = if zonal {
            0.25
        } else if nonlinear && !pinch {
            0.35
        } else {
            0.6
        } / frequency;
        let interval =
            if nonlinear { unit * if pinch { 0.25 } else { 1.0 } } else { (0.5 * unit).min(2.5 / frequency) };
        let (step, longest) = (tables.time.step.unwrap_or(usual), if nonlinear { 1e9 } else { 3.0 / frequency });
        let sample_interval = KEYS.number("sample_interval", &mut table.sample_interval, interval, 1e-9..=longest)?;
        let setup = Self {
            models: starts.into_iter().zip(grids).map(|(start, grid)| Model { start, grid, ..model.clone() }).collect(),
            timing: Timing { given: tables.time.clone(), step, sample_interval, turbulence_end },
            tolerance: if nonlinear {
                0.0
            } else {
                KEYS.number("tolerance", &mut table.tolerance, if pinch { 0.002 } else { 0.01 }, 1e-6..=0.5)?
            },
            decomposition: table.decomposition.unwrap_or_default(),
            coarse_keys: Vec::new(),
            control: None,
            warnings,
        };
        limits::check(setup, usual)
    }

    pub fn nonlinear(&self) -> bool {
        self.models[0].plasma.nonlinear
    }

    pub fn kinetic_species(&self) -> impl Iterator<Item = &plasma::Species> {
        self.models[0].plasma.kinetic.iter().map(|own| &own.species)
    }

    /// One line that says what was picked.
    pub fn describe(&self) -> String {
        let Grid { rings, angles, planes, velocities, moments, wedges, .. } = &self.models[0].grid;
        let kind = if self.nonlinear() {
            format!("nonlinear semi-Lagrangian run on 1/{} of the torus", wedges[1])
        } else {
            format!("linear semi-Lagrangian run of {} mode(s)", self.models.len())
        };
        let precision = if self.models[0].precision == Precision::F32 { "f32" } else { "f64" };
        format!(
            "{kind}: {rings} r × {angles} θ × {planes} φ × {velocities} v∥ × {} μ in {precision}, with steps of up to {}",
            moments.len(),
            rounded(self.timing.step)
        )
    }

    /// Compiles the kernels of every mode and finds room for it, so that a device that cannot run one says so at once.
    pub fn prepare(&self, all: &Communicator, device: &Device) -> io::Result<()> {
        let allocate = |model: &Model| crate::engine::new(model, &Layout::new(&model.grid, all, 1, Some(device)));
        self.models.iter().try_for_each(|model| allocate(model).map(drop))
    }

    /// Allocates the simulation in the current thread pool, on all ranks together.
    pub fn build(&self, all: &Communicator, plan: &Plan, device: Option<&Device>) -> io::Result<Box<dyn Simulation>> {
        device.filter(|_| self.models.len() > 1).map(|device| self.prepare(all, device)).transpose()?;
        let course = Course::new(self.clone().into(), (0, false), all, plan.decomposition.0[0], device)?;
        if self.nonlinear() {
            return Ok(Box::new(Nonlinear::new(course)?));
        }
        let rules = Rules {
            solver: crate::NAME,
            modes: self.models.len(),
            tolerance: self.tolerance,
            noisy: false,
            remedy: "`semi_lagrangian.velocity_points`",
            coarse_keys: self.coarse_keys.clone(),
            controlled: self.control.is_some(),
        };
        Ok(Box::new(Linear::new(course, rules)?))
    }
}
