//! The `[global_pic]` table, and the defaults that follow from the plasma.

use crate::aligned::{Mesh, Modes};
use crate::limits;
use crate::linear::{Linear, settling_time};
use crate::model::{Deposition, Integrator, Model, Plasma, Start};
use crate::nonlinear::Nonlinear;
use crate::plan::DecompositionTable;
use crate::torus::Torus;
use case::{OneOrMany, Problem, forbid, rounded, within};
use numerics::simd::Level;
use parallel::Communicator;
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Gyration, ModesTable, PhysicsTable, SpeciesTables};
use run::{Plan, Precision, Schedule, Simulation, TimeTable};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;
use std::io;
use std::ops::RangeInclusive;

const MOST_MARKERS: u64 = 1_000_000_000_000;
const MOST_MODES: usize = 1000;
const LARGEST_MODE: f64 = 100_000.0;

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

/// The parts of a case that this solver reads. Resolving fills in their defaults.
pub struct Tables<'a> {
    pub geometry: &'a mut GeometryTable,
    pub profiles: Option<&'a mut ProfilesTable>,
    pub species: &'a mut SpeciesTables,
    pub physics: &'a mut PhysicsTable,
    pub modes: Option<&'a mut ModesTable>,
    pub global_pic: &'a mut GlobalPicTable,
    pub time: &'a mut TimeTable,
    pub precision: &'a mut Option<Precision>,
    pub seed: u64,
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

fn number(key: &str, value: &mut Option<f64>, default: f64, range: RangeInclusive<f64>) -> Result<f64, Problem> {
    within(&format!("global_pic.{key}"), *value.get_or_insert(rounded(default)), range)
}

/// The default is rounded up to a multiple.
fn count(
    key: &str,
    value: &mut Option<usize>,
    [default, multiple]: [f64; 2],
    range: RangeInclusive<usize>,
) -> Result<usize, Problem> {
    within(&format!("global_pic.{key}"), *value.get_or_insert(((default / multiple).ceil() * multiple) as usize), range)
}

fn whole_numbers(key: &str, list: &OneOrMany, least: f64) -> Result<Vec<u32>, Problem> {
    within(key, list.0.len(), 1..=MOST_MODES).map_err(|problem| {
        Problem::new(
            key,
            format!("`{key}` has {} values", list.0.len()),
            problem.remedy.replace("a value", "a number of values"),
        )
    })?;
    let whole = |&value: &f64| match within(key, value, least..=LARGEST_MODE)? {
        value if value.fract() == 0.0 => Ok(value as u32),
        _ => Err(Problem::new(key, format!("`{key}` has {value}"), "give whole numbers")),
    };
    list.0.iter().map(whole).collect()
}

impl Tables<'_> {
    fn plasma(&mut self) -> Result<Plasma, Problem> {
        let (physics, composition) = self.physics.resolve(self.species)?;
        let annulus = self.geometry.resolve_annulus()?;
        let ([ion], Some(electron)) =
            (&composition.kinetic[..], composition.adiabatic.as_ref().filter(|species| species.charge < 0.0))
        else {
            let remedy = "keep one ion species, and give the electrons response = \"adiabatic\"";
            return Err(Problem::new(
                "species",
                "a global PIC run has one kinetic ion and adiabatic electrons",
                remedy,
            ));
        };
        let (gyration, polarisation) = self.physics.resolve_gyration();
        let lacking = [
            ("physics.flow_shear".into(), "flow shear", physics.flow_shear != 0.0),
            ("physics.debye_length".into(), "Debye length", physics.debye_length != 0.0),
            (format!("species.{}.collision_frequency", ion.name), "collisions", physics.collisions.is_some()),
            ("physics.gyroaverage".into(), "Padé gyro-average", gyration == Some(Gyration::Pade)),
        ];
        if let Some((key, what, _)) = lacking.into_iter().find(|(_, _, asked)| *asked) {
            return Err(Problem::new(&key, format!("a global PIC run has no {what}"), format!("remove `{key}`")));
        }
        let drive_width =
            self.profiles.as_mut().map(|table| table.resolve_drive(annulus.width())).transpose()?.flatten();
        let plasma = Plasma {
            rho_star: case::require(
                "physics.rho_star",
                self.physics.rho_star,
                "ρ_ref/L_ref, which sets a global run's size",
            )?,
            torus: Torus::new(annulus),
            ion_profiles: self.species.profiles(ion, drive_width)?,
            electron_profiles: self.species.profiles(electron, drive_width)?,
            ion: ion.clone(),
            electron: electron.clone(),
            nonlinear: physics.nonlinear,
            parallel_nonlinearity: physics.nonlinear && *self.global_pic.parallel_nonlinearity.get_or_insert(true),
            gyroaverage: gyration.is_some(),
            zonal_flows: *self.global_pic.zonal_flows.get_or_insert(true),
            polarisation,
        };
        limits::check_plasma(&plasma).map(|()| plasma)
    }

    /// The n of each mode of a linear run, and the radial wavenumber of any with n = 0.
    fn targets(&mut self, plasma: &Plasma) -> Result<(Vec<u32>, f64), Problem> {
        let missing = || Problem::new("modes", "a linear run needs its modes", "add [modes] with `toroidal` or `ky`");
        let (modes, annulus) = (self.modes.as_mut().ok_or_else(missing)?, &plasma.torus.annulus);
        forbid("modes.parallel", &modes.parallel, "in a torus")?;
        let toroidal = match (&modes.toroidal, &modes.ky) {
            (Some(list), ky) => forbid("modes.ky", ky, "when `toroidal` gives the modes").and(whole_numbers(
                "modes.toroidal",
                list,
                0.0,
            ))?,
            (None, Some(list)) => {
                let nearest = |&ky: &f64| {
                    within("modes.ky", ky, 0.0..=1e3)
                        .map(|ky| (ky / plasma.unit_wavenumber()).round().max(f64::from(ky > 0.0)))
                };
                whole_numbers("modes.ky", &OneOrMany(list.0.iter().map(nearest).collect::<Result<_, _>>()?), 0.0)?
            }
            (None, None) => return Err(missing()),
        };
        if !toroidal.contains(&0) {
            return forbid(
                "modes.kx",
                &modes.kx.as_ref().filter(|list| list.0 != [0.0]),
                "in a global run, but for n = 0",
            )
            .map(|()| (toroidal, 0.0));
        }
        forbid(
            "global_pic.zonal_flows",
            &(!plasma.zonal_flows).then_some(()),
            "on the mode n = 0, which is a zonal flow",
        )?;
        // Half a wave must fit about the reference surface, and by default three do.
        let longest =
            0.5 * PI * plasma.rho_star / (annulus.radius - annulus.range[0]).min(annulus.range[1] - annulus.radius);
        match modes.kx.get_or_insert(OneOrMany(vec![rounded(3.02 * longest)])).0[..] {
            [kx] => Ok((toroidal, within("modes.kx", kx, rounded(1.01 * longest)..=1e3)? / plasma.rho_star)),
            _ => Err(Problem::new("modes.kx", "a global run takes one `modes.kx`", "give one, or scan over it")),
        }
    }
}

impl Setup {
    pub fn resolve(mut tables: Tables<'_>) -> Result<Self, Problem> {
        let (plasma, mut warnings) = (tables.plasma()?, tables.time.validate()?);
        let (nonlinear, unit, gyroradius) = (plasma.nonlinear, plasma.time_unit(), plasma.gyroradius());
        let (targets, zonal_wavenumber) = if nonlinear { Default::default() } else { tables.targets(&plasma)? };
        let (table, annulus) = (&mut *tables.global_pic, &plasma.torus.annulus);
        table.mesh.get_or_insert(MeshKind::FieldAligned);
        let (q, per_mode) = (annulus.safety_factor(annulus.radius), plasma.unit_wavenumber() * plasma.ion.gyroradius());
        let filter_width =
            number("filter_width", &mut table.filter_width, if nonlinear { 4.0 } else { 5.0 }, 1.0..=100.0)?;

        let (mut sources, mut tolerance, mut max_wavenumber) = ([0.0; 2], 0.0, None);
        if nonlinear {
            warnings.extend(
                tables.modes.as_ref().map(|_| {
                    "`[modes]` is for linear runs; `global_pic.toroidal_modes` filters a nonlinear one".into()
                }),
            );
            forbid("global_pic.tolerance", &table.tolerance, "in a nonlinear run")?;
            // Four ring points are good to about there.
            max_wavenumber =
                Some(number("max_wavenumber", &mut table.max_wavenumber, plasma.ion.gyroradius().recip(), 1e-6..=1e6)?);
            sources = [
                number("noise_control", &mut table.noise_control, 0.025 / unit, 0.0..=1e6)?,
                number("heat_source", &mut table.heat_source, 0.05 / unit, 0.0..=1e6)?,
            ];
        } else {
            forbid(
                "global_pic.toroidal_modes",
                &table.toroidal_modes,
                "in a linear run (`modes.toroidal` lists its modes)",
            )?;
            forbid("global_pic.max_wavenumber", &table.max_wavenumber, "in a linear run")?;
            forbid("global_pic.heat_source", &table.heat_source, "in a linear run")?;
            sources[0] = number("noise_control", &mut table.noise_control, 0.0, 0.0..=1e6)?;
            tolerance = number("tolerance", &mut table.tolerance, 0.02, 1e-4..=0.5)?;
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
        let radial_cells = count("radial_cells", &mut table.radial_cells, [radial, 4.0], 4..=8192)?;
        let poloidal_cells = count(
            "poloidal_cells",
            &mut table.poloidal_cells,
            [points * annulus.range[1] / annulus.radius, 16.0],
            8..=65536,
        )?;
        let toroidal_cells =
            count("toroidal_cells", &mut table.toroidal_cells, [(8.0 * filter_width / q).max(16.0), 8.0], 1..=1000)?;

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
        let wedges = whole_numbers("global_pic.wedges", table.wedges.get_or_insert(OneOrMany(usual)), 1.0)?;
        if ![1, targets.len().max(1)].contains(&wedges.len()) {
            return Err(Problem::new(
                "global_pic.wedges",
                format!("`global_pic.wedges` has {} values", wedges.len()),
                "give one, or one for each mode of a linear run",
            ));
        }
        let ring_points = count(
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
            radial_cells,
            poloidal_cells,
            toroidal_cells,
            wedges: wedges[0],
            toroidal_modes: listed.map(|list| {
                list.into_iter().chain([0]).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
            }),
            filter_width,
            max_wavenumber,
            poisson_tolerance: number("poisson_tolerance", &mut table.poisson_tolerance, 1e-6, 1e-14..=1e-2)?,
            markers: 0,
            max_velocity: number("max_velocity", &mut table.max_velocity, 5.0, 2.0..=7.0)?,
            ring_points,
            integrator,
            deposition: *table.deposition.get_or_insert(Deposition::Auto),
            sort_interval: within(
                "global_pic.sort_interval",
                *table.sort_interval.get_or_insert((unit / step).clamp(4.0, 20.0) as u64),
                1..=1_000_000,
            )?,
            start: Start::Modes(Vec::new()),
            initial_amplitude: number("initial_amplitude", &mut table.initial_amplitude, 1.0, 1e-6..=1e3)?,
            // The markers' noise dwarfs single-precision rounding.
            precision: *tables.precision.get_or_insert(Precision::F32),
            seed: tables.seed,
            level: Level::new(),
            plasma: plasma.clone(),
        };
        let of_target = |(&n, &wedges): (&u32, &u32)| {
            let start = if n == 0 { Start::Zonal(zonal_wavenumber) } else { Start::Modes(vec![n]) };
            Model { wedges, toroidal_modes: Some(vec![n]), start, ..model.clone() }
        };
        let mut models = if nonlinear {
            vec![Model { start: seeds(&model, per_mode), ..model }]
        } else {
            targets.iter().zip(wedges.iter().cycle()).map(of_target).collect()
        };
        table.resolve_markers(&mut models)?;

        let interval =
            if nonlinear { unit } else { (0.5 * unit).min(1.5 / limits::fastest_frequency(&plasma, shortest)) };
        let setup = Self {
            sample_interval: number("sample_interval", &mut table.sample_interval, interval, 1e-9..=1e9)?,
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
        let (annulus, unit) = (&model.plasma.torus.annulus, model.plasma.time_unit());
        let bounce =
            2.0 * PI * annulus.safety_factor(annulus.radius) * (2.0 * annulus.major_radius / annulus.radius).sqrt();
        self.time.end.unwrap_or(match model.start {
            Start::Zonal(_) => rounded(2.0 * bounce * unit),
            Start::Modes(_) if self.nonlinear() => rounded(200.0 * unit),
            Start::Modes(_) => rounded((2.0 * settling_time(&model.plasma)).max(400.0 * unit)),
        })
    }

    pub(crate) fn likely_duration(&self) -> f64 {
        let model = &self.models[0];
        self.end(model).min(if self.nonlinear() {
            f64::MAX
        } else {
            settling_time(&model.plasma) + 40.0 * model.plasma.time_unit()
        })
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
        let (setup, domains) = (self.clone(), plan.decomposition.0[0]);
        Ok(if self.nonlinear() {
            Box::new(Nonlinear::new(setup, all, domains)?)
        } else {
            Box::new(Linear::new(setup, all, domains)?)
        })
    }
}

/// The modes that start turbulence: a few of those that are kept, where ITG modes grow.
fn seeds(model: &Model, per_mode: f64) -> Start {
    let [first, last] = [0.1, 0.5].map(|ky| (ky / per_mode / f64::from(model.wedges)).clamp(1.0, LARGEST_MODE) as u32);
    let all: Vec<u32> = model
        .toroidal_modes
        .clone()
        .unwrap_or_else(|| (first..=last).map(|n| n.saturating_mul(model.wedges)).collect());
    Start::Modes(all.iter().copied().filter(|&n| n > 0).step_by(all.len().div_ceil(8)).collect())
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
                Start::Modes(_) => (200.0 * modes).max(2e5),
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
