//! The `[global_pic]` table, and the defaults that follow from the plasma.

use crate::aligned::{Mesh, Modes};
use crate::course::Course;
use crate::limits;
use crate::model::{Deposition, Integrator, Model};
use crate::nonlinear::Nonlinear;
use crate::plan::DecompositionTable;
use case::{OneOrMany, Problem, forbid, rounded, within};
use global::linear::{self, Linear, Rules};
use global::{Keys, Start, Tables, whole_numbers};
use numerics::simd::Level;
use parallel::Communicator;
use run::{Plan, Precision, Schedule, Simulation, TimeTable};
use serde::{Deserialize, Serialize};
use std::io;

pub const KEYS: Keys = Keys("global_pic");
const MOST_MARKERS: u64 = 1_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum MeshKind {
    FieldAligned,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalPicTable {
    mesh: Option<MeshKind>,
    radial_cells: Option<usize>,
    poloidal_cells: Option<usize>,
    toroidal_cells: Option<usize>,
    wedges: Option<OneOrMany>,
    markers: Option<u64>,
    markers_per_cell: Option<f64>,
    max_velocity: Option<f64>,
    ring_points: Option<usize>,
    integrator: Option<Integrator>,
    toroidal_modes: Option<OneOrMany>,
    filter_width: Option<f64>,
    max_wavenumber: Option<f64>,
    poisson_tolerance: Option<f64>,
    zonal_flows: Option<bool>,
    parallel_nonlinearity: Option<bool>,
    noise_control: Option<f64>,
    heat_source: Option<f64>,
    tolerance: Option<f64>,
    sample_interval: Option<f64>,
    initial_amplitude: Option<f64>,
    deposition: Option<Deposition>,
    sort_interval: Option<u64>,
    decomposition: Option<DecompositionTable>,
}

/// A validated problem. Making one allocates no mesh or markers.
#[derive(Clone)]
pub struct Setup {
    /// One for each mode of a linear run: the fastest would drown the others in its noise.
    pub(crate) models: Vec<Model>,
    pub(crate) time: TimeTable,
    /// The longest step.
    pub(crate) step: f64,
    pub(crate) sample_interval: f64,
    /// On a linear growth rate.
    pub(crate) tolerance: f64,
    /// The rates of the noise control and of the heat source.
    pub(crate) sources: [f64; 2],
    pub(crate) decomposition: DecompositionTable,
    /// Settings that are allowed but are unlikely to do what was meant.
    pub warnings: Vec<String>,
}

impl Setup {
    pub fn resolve(mut tables: Tables<'_>, table: &mut GlobalPicTable) -> Result<Self, Problem> {
        let (plasma, mut warnings) = (tables.plasma()?, tables.time.validate()?);
        limits::check_plasma(&plasma)?;
        let (nonlinear, unit, gyroradius) = (plasma.nonlinear, plasma.time_unit(), plasma.gyroradius());
        let (starts, annulus) = (if nonlinear { Vec::new() } else { tables.starts(&plasma)? }, &plasma.torus.annulus);
        let targets: Vec<u32> = starts.iter().map(|start| start.toroidal() as u32).collect();
        let zonal_wavenumber = starts.iter().find_map(Start::radial_wavenumber).unwrap_or(0.0);
        let zonal_flows = *table.zonal_flows.get_or_insert(true);
        forbid(
            "global_pic.zonal_flows",
            &(!zonal_flows && targets.contains(&0)).then_some(()),
            "on the mode n = 0, which is a zonal flow",
        )?;
        table.mesh.get_or_insert(MeshKind::FieldAligned);
        let (q, per_mode) = (annulus.safety_factor(annulus.radius), plasma.unit_wavenumber() * plasma.ion.gyroradius());
        let filter_width =
            KEYS.number("filter_width", &mut table.filter_width, if nonlinear { 4.0 } else { 5.0 }, 1.0..=100.0)?;

        let (mut sources, mut tolerance, mut max_wavenumber) = ([0.0; 2], 0.0, None);
        if nonlinear {
            warnings.extend(
                tables.modes.as_ref().map(|_| {
                    "`[modes]` is for linear runs; `global_pic.toroidal_modes` filters a nonlinear one".into()
                }),
            );
            forbid("global_pic.tolerance", &table.tolerance, "in a nonlinear run")?;
            // Four ring points are good to about there.
            max_wavenumber = Some(KEYS.number(
                "max_wavenumber",
                &mut table.max_wavenumber,
                plasma.ion.gyroradius().recip(),
                1e-6..=1e6,
            )?);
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
            tolerance = KEYS.number("tolerance", &mut table.tolerance, 0.02, 1e-4..=0.5)?;
        }

        // The largest n and its ky ρ, and the wavenumbers that the mesh is to resolve.
        let highest = max_wavenumber
            .map_or(targets.iter().copied().max().unwrap_or(0).into(), |ky| ky / plasma.unit_wavenumber());
        let shortest = highest * per_mode;
        let per_gyroradius =
            if nonlinear { shortest } else { (3.0 * shortest).max(6.0 * zonal_wavenumber * gyroradius) };
        let radial = (annulus.width() / gyroradius * per_gyroradius).max(32.0);
        let points = if nonlinear { 4.0 * highest * q } else { 10.0 * (highest * q + filter_width) };
        let whole_torus = table.toroidal_cells.is_some() || table.markers_per_cell.is_some();
        let radial_cells = KEYS.count("radial_cells", &mut table.radial_cells, [radial, 4.0], 4..=8192)?;
        let poloidal_cells = KEYS.count(
            "poloidal_cells",
            &mut table.poloidal_cells,
            [points * annulus.range[1] / annulus.radius, 16.0],
            8..=65536,
        )?;
        let toroidal_cells = KEYS.count(
            "toroidal_cells",
            &mut table.toroidal_cells,
            [(8.0 * filter_width / q).max(16.0), 8.0],
            1..=1000,
        )?;

        let listed = table
            .toroidal_modes
            .as_ref()
            .map(|list| whole_numbers("global_pic.toroidal_modes", list, 0.0))
            .transpose()?;
        let usual: Vec<f64> = match (nonlinear, whole_torus || listed.is_some()) {
            (_, true) => vec![1.0],
            // Turbulence needs its ky ρ no more than 0.1 apart.
            (true, false) => vec![(0.1 / per_mode).floor().max(1.0)],
            (false, false) => targets.iter().map(|&n| if n == 0 { toroidal_cells as f64 } else { n.into() }).collect(),
        };
        let wedges = KEYS.wedges(&mut table.wedges, usual, targets.len().max(1))?;
        let ring_points = KEYS.count(
            "ring_points",
            &mut table.ring_points,
            [if nonlinear { 4.0 * shortest.max(1.0) - 0.1 } else { (10.0 * shortest + 2.0).clamp(4.0, 32.0) }, 2.0],
            4..=32,
        )?;
        if ring_points % 2 == 1 {
            return Err(Problem::new(
                "global_pic.ring_points",
                "`global_pic.ring_points` is odd",
                "give an even number",
            ));
        }
        let integrator = *table.integrator.get_or_insert(Integrator::Rk4);
        let usual_step = limits::longest_step(&plasma, integrator, shortest);
        let step = tables.time.step.unwrap_or(usual_step);
        let model = Model {
            zonal_flows,
            parallel_nonlinearity: nonlinear && *table.parallel_nonlinearity.get_or_insert(true),
            radial_cells,
            poloidal_cells,
            toroidal_cells,
            wedges: wedges[0],
            toroidal_modes: listed.map(|list| {
                list.into_iter()
                    .map(|n| n as u32)
                    .chain([0])
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .collect()
            }),
            filter_width,
            max_wavenumber,
            poisson_tolerance: KEYS.number("poisson_tolerance", &mut table.poisson_tolerance, 1e-6, 1e-14..=1e-2)?,
            markers: 0,
            max_velocity: KEYS.number("max_velocity", &mut table.max_velocity, 5.0, 2.0..=7.0)?,
            ring_points,
            integrator,
            deposition: *table.deposition.get_or_insert(Deposition::Auto),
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
            level: Level::new(),
            plasma: plasma.clone(),
        };
        let of_start = |(start, &wedges): (Start, &u32)| Model {
            wedges,
            toroidal_modes: Some(vec![start.toroidal() as u32]),
            start,
            ..model.clone()
        };
        let mut models = if nonlinear {
            vec![Model { start: Start::turbulence(&plasma, model.wedges, model.toroidal_modes.as_deref()), ..model }]
        } else {
            starts.into_iter().zip(&wedges).map(of_start).collect()
        };
        table.resolve_markers(&mut models)?;

        let interval = if nonlinear { unit } else { (0.5 * unit).min(1.5 / plasma.fastest_frequency(shortest)) };
        let setup = Self {
            sample_interval: KEYS.number("sample_interval", &mut table.sample_interval, interval, 1e-9..=1e9)?,
            step,
            time: tables.time.clone(),
            decomposition: table.decomposition.unwrap_or_default(),
            models,
            tolerance,
            sources,
            warnings,
        };
        limits::check(setup, usual_step, shortest)
    }

    pub fn nonlinear(&self) -> bool {
        self.models[0].plasma.nonlinear
    }

    /// When a model's run ends at the latest.
    pub(crate) fn end(&self, model: &Model) -> f64 {
        let usual = if self.nonlinear() {
            300.0 * model.plasma.time_unit()
        } else {
            linear::longest_time(&model.plasma, &model.start)
        };
        self.time.end.unwrap_or(rounded(usual))
    }

    pub(crate) fn likely_duration(&self) -> f64 {
        let model = &self.models[0];
        self.end(model).min(if self.nonlinear() { f64::MAX } else { linear::likely_time(&model.plasma) })
    }

    pub(crate) fn schedule(&self, model: &Model) -> Schedule {
        Schedule::new(&self.time, self.end(model), self.sample_interval)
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
        format!(
            "{kind}: {} markers in {precision} on {} radial × {} poloidal × {} toroidal cells, with steps of up to {}",
            model.markers,
            model.radial_cells,
            model.poloidal_cells,
            model.toroidal_cells,
            rounded(self.step)
        )
    }

    /// Allocates the simulation in the current thread pool, on all ranks together.
    pub fn build(&self, all: &Communicator, plan: &Plan) -> io::Result<Box<dyn Simulation>> {
        let course = Course::new(self.clone().into(), 0, all, plan.decomposition.0[0])?;
        if self.nonlinear() {
            return Ok(Box::new(Nonlinear::new(course)?));
        }
        let rules = Rules {
            solver: crate::NAME,
            modes: self.models.len(),
            tolerance: self.tolerance,
            noisy: true,
            remedy: "`global_pic.markers`",
        };
        Ok(Box::new(Linear::new(course, rules)?))
    }
}

impl GlobalPicTable {
    /// Noise goes as the modes kept over the markers, whatever the mesh.
    fn resolve_markers(&mut self, models: &mut [Model]) -> Result<(), Problem> {
        if let Some(per_cell) = self.markers_per_cell {
            forbid("global_pic.markers", &self.markers, "when `markers_per_cell` gives their number")?;
            within("global_pic.markers_per_cell", per_cell, 1e-3..=1e6)?;
            for model in models {
                let markers = per_cell * (Mesh::whole(model).plane_points() * model.slabs()) as f64;
                model.markers = (markers as u64).clamp(1, MOST_MARKERS);
            }
            return Ok(());
        }
        let wanted = |model: &Model| {
            let modes = Modes::estimate(model, &Mesh::whole(model));
            match model.start {
                _ if model.plasma.nonlinear => 500.0 * modes,
                Start::Modes(_) | Start::Helix { .. } => (200.0 * modes).max(2e5),
                // Noise scatters a residual by about 0.4/√N, and lowers it as the wavelength squared, in banana widths,
                // over N. Rosenbluth and Hinton's formula gives the residual's size.
                Start::Zonal(wavenumber) => {
                    let annulus = &model.plasma.torus.annulus;
                    let q = annulus.safety_factor(annulus.radius);
                    let banana = q * (annulus.major_radius / annulus.radius).sqrt();
                    let (shielding, width) = (1.0 + 1.6 * q * banana, wavenumber * banana * model.plasma.gyroradius());
                    (shielding * (150.0 * shielding).max(400.0 / (width * width))).clamp(2e5, 4e6)
                }
            }
        };
        let usual = rounded(models.iter().map(wanted).fold(1e4, f64::max)) as u64;
        let markers = within("global_pic.markers", *self.markers.get_or_insert(usual), 1..=MOST_MARKERS)?;
        models.iter_mut().for_each(|model| model.markers = markers);
        Ok(())
    }
}
