//! The `[global_pic]` table, and the defaults that follow from the plasma.

mod control;
mod resolution;

use crate::course::Course;
use crate::limits;
use crate::model::{Coordinates, Deposition, Integrator, Model, Preconditioner};
use crate::nonlinear::Nonlinear;
use crate::plan::{DecompositionTable, Ranks};
use case::{OneOrMany, Problem, forbid, rounded, within};
use device::Device;
use global::linear::{Linear, Rules};
use global::{Keys, Plasma, Start, Tables, Timing, whole_numbers};
use parallel::Communicator;
use plasma::radial::Surfaces;
pub(crate) use resolution::Waves;
use run::{Plan, Precision, Simulation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

pub const KEYS: Keys = Keys("global_pic");

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum MeshKind {
    FieldAligned,
    Spline,
}

/// Global PIC's numerics. ρ and v_t are the ion's on the reference surface, and k is the largest ky that is kept or
/// asked for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalPicTable {
    /// The mesh of the fields. Default: `field-aligned` where it can run.
    mesh: Option<MeshKind>,
    /// 2 or 3. Default: 3.
    spline_degree: Option<usize>,
    /// Across the radial range. Default: k per unit length, or if linear 3k (2k on splines); at least 32, or 64 with
    /// kinetic electrons.
    radial_cells: Option<usize>,
    /// Around the outermost ring. Default: 10 to a wave if linear, else 4; on splines 7 and 3.5.
    poloidal_cells: Option<usize>,
    /// Around the whole torus. Default: 8 `filter_width`/q and at least 16; on splines 4 to a wave, or 1 for a single
    /// n.
    toroidal_cells: Option<usize>,
    /// The torus is this many copies of what is run. In a stellarator it divides the field periods. Default: n if
    /// linear, else for ky ρ up to 0.1 apart; on splines as many as the modes allow; 1 if the case gives
    /// `toroidal_cells`, `markers_per_cell` or `toroidal_modes`.
    wedges: Option<OneOrMany>,
    /// Noise goes as the modes over the markers, whatever the mesh. Default: for each share and each mode kept, 500; if
    /// linear 200, and at least 200,000.
    markers: Option<u64>,
    /// In place of `markers`.
    markers_per_cell: Option<f64>,
    /// Each species' relative number of markers on splines, by name. Default: a quarter of its thermal speed over the
    /// ion's, from 1 to 10.
    marker_shares: Option<BTreeMap<String, f64>>,
    /// The largest speed, in v_t. Default: 5.
    max_velocity: Option<f64>,
    /// The points of every gyro-ring: an even number from 4 to 32 on the field-aligned mesh. Default: there 2 + 10kρ if
    /// linear, else 4kρ.
    ring_points: Option<usize>,
    /// In its place on splines: a ring has 2.7 + 1.4 k⊥ρ points for this k⊥, from 4 to 64, which averages to 0.6%.
    /// Default: 2k if linear, else k.
    ring_wavenumber: Option<f64>,
    /// The default step of `rk2` is a quarter as long. Default: `rk4`.
    integrator: Option<Integrator>,
    /// On splines, orbits are integrated in r and θ, or in R and Z. Default: `flux`.
    orbit_coordinates: Option<Coordinates>,
    /// The n that a nonlinear run keeps beside 0. Default: all.
    toroidal_modes: Option<OneOrMany>,
    /// The largest size of m − nq. Default: 5 if linear, else 4; 3 with kinetic electrons.
    filter_width: Option<f64>,
    /// The largest ky of a nonlinear run. Default: 1/ρ.
    max_wavenumber: Option<f64>,
    /// For conjugate gradients on splines: the diagonal, or Cholesky's factors for each n or each family. Exact factors
    /// solve directly. Default: `family` in a stellarator, if its factors are small; else `toroidal`.
    preconditioner: Option<Preconditioner>,
    /// On the relative residual; on splines, on the error in the energy's norm, and harmonics of the equilibrium below
    /// ten times this are left out. Default: 10⁻⁶, or 10⁻⁴ in a stellarator unless `jacobi`.
    poisson_tolerance: Option<f64>,
    /// If `false`, the surface mean of φ is removed. Default: `true`.
    zonal_flows: Option<bool>,
    /// Whether φ changes v∥ in a nonlinear run. Default: `true`.
    parallel_nonlinearity: Option<bool>,
    /// The rate at which the weights decay. Default: 0 if linear, else 0.025 v_t/R₀.
    noise_control: Option<f64>,
    /// The rate at which a nonlinear run's temperature relaxes. Default: 0.05 v_t/R₀.
    heat_source: Option<f64>,
    /// On a linear mode's errors. Default: 0.02, or 0.005 in a pinch.
    tolerance: Option<f64>,
    /// The time between diagnostics. Default: up to 0.5 R₀/v_t if linear, else R₀/v_t.
    sample_interval: Option<f64>,
    /// The first δf/f₀, in ρ*. Default: 1.
    initial_amplitude: Option<f64>,
    /// How threads or work-groups share the charge's mesh. Only devices have `binned`. Default: `auto`.
    deposition: Option<Deposition>,
    /// The part of the markers that the CPU keeps beside a device. Default: measured.
    cpu_share: Option<f64>,
    /// The steps between sorts. Default: R₀/v_t, in 4 to 20 steps.
    sort_interval: Option<u64>,
    decomposition: Option<DecompositionTable>,
}

/// A validated problem. Making one allocates no mesh or markers.
#[derive(Clone)]
pub struct Setup {
    /// One for each mode of a linear run: the fastest would drown the others in its noise.
    pub(crate) models: Vec<Model>,
    pub(crate) timing: Timing,
    /// On a linear growth rate.
    pub(crate) tolerance: f64,
    /// The rates of the noise control and of the heat source.
    pub(crate) sources: [f64; 2],
    pub(crate) decomposition: DecompositionTable,
    /// A linear run's keys that are coarser than their defaults, and the same problem with those.
    coarse_keys: Vec<String>,
    pub(crate) control: Option<Arc<Self>>,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}

impl Setup {
    pub fn resolve(mut tables: Tables<'_>, table: &mut GlobalPicTable) -> Result<Self, Problem> {
        let plasma = tables.plasma()?;
        let mut setup = Self::as_given(&plasma, &mut tables, table)?;
        if !plasma.nonlinear {
            setup.add_control(&plasma, &mut tables, table);
        }
        Ok(setup)
    }

    fn as_given(plasma: &Plasma, tables: &mut Tables<'_>, table: &mut GlobalPicTable) -> Result<Self, Problem> {
        let mut warnings = [plasma.background.warnings.clone(), tables.time.validate()?].concat();
        let (nonlinear, unit, pinch) = (plasma.nonlinear, plasma.time_unit(), plasma.torus.is_pinch());
        let general = plasma.needs_splines().is_some() || pinch;
        let modelled = matches!(plasma.torus.annulus.surfaces, Surfaces::InverseField | Surfaces::LinearField);
        table.mesh.get_or_insert(if general && !modelled { MeshKind::Spline } else { MeshKind::FieldAligned });
        limits::check_plasma(plasma, table.has_splines())?;
        let starts = if nonlinear && !pinch { Vec::new() } else { tables.starts(plasma)? };
        let zonal_flows = *table.zonal_flows.get_or_insert(true);
        forbid(
            "global_pic.zonal_flows",
            &starts.iter().find_map(Start::radial_wavenumber).filter(|_| !zonal_flows),
            "on the mode n = 0, which is a zonal flow",
        )?;
        // Kinetic electrons' noise, and their step, go with the largest k∥.
        let usual = if !plasma.adiabatic {
            3.0
        } else if nonlinear {
            4.0
        } else {
            5.0
        };
        let filter_width = KEYS.number("filter_width", &mut table.filter_width, usual, 1.0..=100.0)?;

        let (mut sources, mut tolerance, mut max_wavenumber) = ([0.0; 2], 0.0, None);
        if nonlinear {
            if tables.modes.is_some() && !pinch {
                warnings
                    .push("`[modes]` is for linear runs; `global_pic.toroidal_modes` filters a nonlinear one".into());
            }
            forbid("modes.toroidal", &starts.get(1), "with more than one n in a nonlinear run, which starts from it")?;
            forbid("global_pic.tolerance", &table.tolerance, "in a nonlinear run")?;
            // Four ring points are good to about there. A pinch keeps its first wave's second harmonic.
            let usual = starts
                .iter()
                .map(|start| 2.2 * start.wavenumber(plasma))
                .fold(plasma.ion.gyroradius().recip(), f64::max);
            max_wavenumber = Some(KEYS.number("max_wavenumber", &mut table.max_wavenumber, usual, 1e-6..=1e6)?);
            sources = [
                KEYS.number("noise_control", &mut table.noise_control, 0.025 / unit, 0.0..=1e6)?,
                KEYS.number("heat_source", &mut table.heat_source, 0.05 / unit, 0.0..=1e6)?,
            ];
        } else {
            forbid(
                "global_pic.toroidal_modes",
                &table.toroidal_modes,
                "in a linear run (`modes.toroidal` lists its modes)",
            )?;
            forbid("global_pic.max_wavenumber", &table.max_wavenumber, "in a linear run")?;
            forbid("global_pic.heat_source", &table.heat_source, "in a linear run")?;
            sources[0] = KEYS.number("noise_control", &mut table.noise_control, 0.0, 0.0..=1e6)?;
            // A pinch's second radial mode grows nearly as fast as its first, and its markers have little noise.
            let usual = if pinch && !plasma.rings() { 0.005 } else { 0.02 };
            tolerance = KEYS.number("tolerance", &mut table.tolerance, usual, 1e-4..=0.5)?;
        }

        let waves = Waves::new(plasma, &starts, max_wavenumber, filter_width);
        let whole_torus = table.toroidal_cells.is_some() || table.markers_per_cell.is_some();
        let [radial_cells, poloidal_cells, toroidal_cells] = table.resolve_cells(plasma, &waves, filter_width)?;
        let listed = table
            .toroidal_modes
            .as_ref()
            .map(|list| whole_numbers("global_pic.toroidal_modes", list, 0.0))
            .transpose()?;
        let usual = if whole_torus || listed.is_some() { vec![1.0] } else { table.usual_wedges(plasma, &starts) };
        let wedges = KEYS.wedges(&mut table.wedges, usual, starts.len().max(1))?;
        let (splines, ring_points) =
            (table.resolve_splines(plasma, &waves)?, table.resolve_ring_points(plasma, &waves)?);
        let integrator = *table.integrator.get_or_insert(Integrator::Rk4);
        let streaming = splines.as_ref().map_or(0.0, |_| limits::streaming_frequency(plasma, &starts, filter_width));
        let (shortest, frequency) = (waves.shortest, plasma.fastest_frequency(waves.shortest).max(streaming));
        let usual_step = limits::longest_step(integrator, frequency);
        let step = tables.time.step.unwrap_or(usual_step);
        let iterative = plasma.torus.periods().is_some() && table.preconditioner != Some(Preconditioner::Jacobi);
        let model = Model {
            splines,
            zonal_flows,
            parallel_nonlinearity: nonlinear && *table.parallel_nonlinearity.get_or_insert(true),
            radial_cells,
            poloidal_cells,
            toroidal_cells,
            wedges: wedges[0],
            toroidal_modes: listed.map(|list| {
                list.into_iter().map(|n| n as u32).chain([0]).collect::<BTreeSet<_>>().into_iter().collect()
            }),
            filter_width,
            max_wavenumber,
            poisson_tolerance: KEYS.number(
                "poisson_tolerance",
                &mut table.poisson_tolerance,
                if iterative { 1e-4 } else { 1e-6 },
                1e-14..=1e-2,
            )?,
            markers: 0,
            max_velocity: KEYS.number("max_velocity", &mut table.max_velocity, 5.0, 2.0..=7.0)?,
            ring_points,
            integrator,
            deposition: *table.deposition.get_or_insert(Deposition::Auto),
            cpu_share: table.cpu_share.map(|share| within("global_pic.cpu_share", share, 0.0..=1.0)).transpose()?,
            sort_interval: within(
                "global_pic.sort_interval",
                *table.sort_interval.get_or_insert((unit / step).clamp(4.0, 20.0) as u64),
                1..=1_000_000,
            )?,
            start: Start::Modes(Vec::new()),
            initial_amplitude: KEYS.number("initial_amplitude", &mut table.initial_amplitude, 1.0, 1e-6..=1e3)?,
            // The markers' noise dwarfs single-precision rounding.
            precision: *tables.precision.get_or_insert(Precision::F32),
            seed: tables.seed,
            level: numerics::simd::level(),
            plasma: plasma.clone(),
        };
        let of_start = |(start, &wedges): (Start, &u32)| Model {
            wedges,
            toroidal_modes: Some(resolution::family(plasma, &start)),
            start,
            ..model.clone()
        };
        let mut models = if nonlinear {
            let turbulence = || Start::turbulence(plasma, model.wedges, model.toroidal_modes.as_deref());
            vec![Model { start: starts.into_iter().next().unwrap_or_else(turbulence), ..model }]
        } else {
            starts.into_iter().zip(&wedges).map(of_start).collect()
        };
        table.resolve_markers(&mut models)?;
        table.resolve_preconditioner(&mut models);

        let sampled = limits::sampled_frequency(&models, shortest);
        let interval = if nonlinear { unit } else { (0.5 * unit).min(1.5 / sampled) };
        let sample_interval = KEYS.number("sample_interval", &mut table.sample_interval, interval, 1e-9..=1e9)?;
        let setup = Self {
            timing: Timing { given: tables.time.clone(), step, sample_interval, turbulence_end: 300.0 * unit },
            decomposition: table.decomposition.unwrap_or_default(),
            models,
            tolerance,
            sources,
            coarse_keys: Vec::new(),
            control: None,
            warnings,
        };
        limits::check(setup, &waves, [frequency, sampled])
    }

    pub fn nonlinear(&self) -> bool {
        self.models[0].plasma.nonlinear
    }

    pub fn kinetic_species(&self) -> impl Iterator<Item = &plasma::Species> {
        self.models[0].plasma.kinetic.iter().map(|own| &own.species)
    }

    /// One line that says what was picked.
    pub fn describe(&self) -> String {
        let model = &self.models[0];
        let kind = if self.nonlinear() {
            format!("nonlinear global PIC on 1/{} of the torus", model.wedges)
        } else {
            format!("linear global PIC of {} mode(s)", self.models.len())
        };
        let precision = if model.precision == Precision::F32 { "f32" } else { "f64" };
        let splines = model
            .splines
            .as_ref()
            .map_or("", |own| if own.degree == 2 { " of quadratic splines" } else { " of cubic splines" });
        format!(
            "{kind}: {} markers in {precision} on {} radial × {} poloidal × {} toroidal cells{splines}, with steps of up to {}",
            model.markers,
            model.radial_cells,
            model.poloidal_cells,
            model.toroidal_cells,
            rounded(self.timing.step)
        )
    }

    /// Compiles the kernels of every mode and finds room for it, so that a device that cannot run one says so at once.
    pub fn prepare(&self, all: &Communicator, plan: &Plan, device: &Device) -> io::Result<()> {
        let ranks = |model: &Model| Ranks::new(model, all, plan.decomposition.0[0], Some(device));
        self.models.iter().try_for_each(|model| crate::engine::new(model, &ranks(model)).map(drop))
    }

    /// Allocates the simulation in the current thread pool, on all ranks together.
    pub fn build(&self, all: &Communicator, plan: &Plan, device: Option<&Device>) -> io::Result<Box<dyn Simulation>> {
        device.filter(|_| self.models.len() > 1).map(|device| self.prepare(all, plan, device)).transpose()?;
        let course = Course::new(self.clone().into(), (0, false), all, plan.decomposition.0[0], device)?;
        if self.nonlinear() {
            return Ok(Box::new(Nonlinear::new(course)?));
        }
        let rules = Rules {
            solver: crate::NAME,
            modes: self.models.len(),
            tolerance: self.tolerance,
            noisy: true,
            remedy: "`global_pic.markers`",
            coarse_keys: self.coarse_keys.clone(),
            controlled: self.control.is_some(),
        };
        Ok(Box::new(Linear::new(course, rules)?))
    }
}

impl GlobalPicTable {
    fn has_splines(&self) -> bool {
        self.mesh == Some(MeshKind::Spline)
    }
}
