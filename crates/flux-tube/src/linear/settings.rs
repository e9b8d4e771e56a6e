//! Which modes a linear run solves for, on what grids, and for how long.

use super::anchor::Anchors;
use super::ladder::{self, Axis};
use crate::grid::{Resolution, Wavenumbers};
use crate::length::ripple;
use crate::settings::{Common, Tables};
use crate::tube::wave_speed;
use case::rounded;
use case::{OneOrMany, Problem, forbid, require, within};
use plasma::{FieldLine, GeometryKind, ModesTable};
use run::{Precision, Schedule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_MODES: usize = 10_000;
const MAX_EIGENMODES: usize = 20;
/// docs/flux-tube.md gives its calibration.
const SATURATION_CONSTANT: f64 = 16.0;
/// A mode in a sheared flow is followed for at least this many passes around the torus.
const FLOQUET_PERIODS: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    InitialValue,
    Eigenvalue,
}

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

    /// v_t b·∇θ of the main species. Cold ions are given a third of the speed of sound, which sets their pace.
    pub fn transit_rate(&self, common: &Common) -> f64 {
        let main = common.plasma.main_species();
        let sound = (common.plasma.screening_temperature(main) * main.charge.abs() / main.mass).sqrt();
        main.thermal_speed().max(sound / 3.0)
            * self.parallel.map_or(common.line.metric(0.0).parallel_gradient, f64::abs)
    }

    /// Whether it is a plane wave with no gradients to drive it.
    pub fn free_wave(&self, common: &Common) -> bool {
        self.parallel.is_some() && !self.zonal() && self.drive_rate(common) == 0.0
    }

    /// The size of the largest diamagnetic frequency.
    pub fn drive_rate(&self, common: &Common) -> f64 {
        let rates = common.plasma.kinetic.iter().map(|s| {
            let temperature = (s.temperature / s.charge.abs()).max(common.plasma.screening_temperature(s));
            temperature * (s.density_gradient.abs() + s.temperature_gradient.abs())
        });
        self.ky * rates.fold(0.0, f64::max)
    }

    /// Well above the frequency of any mode, so that sampling at this rate aliases none.
    pub fn fastest_frequency(&self, common: &Common) -> f64 {
        let (plasma, main) = (&common.plasma, common.plasma.main_species());
        let sound = (1.0 + 0.5 * plasma.screening_temperature(main) * main.charge.abs() / main.temperature).sqrt();
        let (metric, speed) = (common.line.metric(0.0), sound * main.thermal_speed());
        let toroidal = metric.curvature_drift[1].abs() * (2.0 + 2.0 * self.ky * main.gyroradius());
        let wave = |parallel: f64| {
            parallel.abs() * wave_speed(plasma, &common.physics, self.kx.powi(2) + self.ky.powi(2), 1.0)
        };
        let alfven = self.parallel.filter(|_| plasma.adiabatic.is_none()).map_or(0.0, wave);
        self.drive_rate(common)
            + 2.0 * alfven
            + speed * (2.0 * self.parallel.map_or(metric.parallel_gradient, f64::abs) + toroidal)
    }

    /// Whether h jumps at the edge of the trapped electrons. Collisions that are not far slower than the
    /// mode spread that edge over several cells.
    pub fn sharp_edge(&self, common: &Common) -> bool {
        let mut electrons = common.plasma.kinetic.iter().filter(|species| species.charge < 0.0);
        common.trapping && electrons.any(|s| s.collision_frequency <= 0.03 * self.drive_rate(common))
    }

    /// The time after which a mode that has not grown is called stable.
    pub fn patience(&self, common: &Common) -> f64 {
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

#[derive(Clone, Debug)]
pub struct Settings {
    pub targets: Vec<Target>,
    pub method: Method,
    /// The modes to report at each wavenumber.
    pub eigenmodes: usize,
    pub saturation_constant: f64,
    pub refine: Vec<Axis>,
    /// The relative change between grids at which refinement stops.
    pub tolerance: f64,
    /// The longest time for any one grid.
    pub end: f64,
    /// Whether `end` is the default, in which case each mode has its own shorter limit.
    pub own_limits: bool,
    pub(super) sample_interval: Option<f64>,
    pub anchors: Option<Anchors>,
    /// Whether the anchors' modes are taken with no survey.
    pub follow: bool,
}

/// Refines the axes whose sizes the case leaves out, unless it fixes the time step or their number.
pub fn choose_axes(tables: &mut Tables<'_>) {
    let table = &mut *tables.flux_tube;
    let open = [
        (Axis::PoloidalTurns, tables.geometry.poloidal_turns.is_none()),
        (Axis::ParallelPoints, table.parallel_points.is_none() && tables.geometry.arrays.is_none()),
        (Axis::VelocityPoints, table.velocity_points.is_none()),
        (Axis::MagneticMomentPoints, table.magnetic_moment_points.is_none()),
    ];
    let adaptive = tables.time.steps.is_none() && tables.time.step.is_none();
    table
        .refine
        .get_or_insert_with(|| open.iter().filter(|(_, open)| *open && adaptive).map(|(axis, _)| *axis).collect());
}

/// The first grid; an axis that will not be refined starts finer. Trapped electrons need so many points
/// in v∥ that the other axes can start coarser, unless collisions smooth them: θ is then the slowest to converge.
pub fn resolution(refine: Option<&[Axis]>, line: &dyn FieldLine, trapping: bool, collisions: bool) -> Resolution {
    let pick =
        |axis: Axis, first: usize, only: usize| if refine.unwrap_or_default().contains(&axis) { first } else { only };
    let (along, moments) = match (trapping, collisions) {
        (false, _) => (16, 16),
        (true, false) => (12, 12),
        (true, true) => (18, 10),
    };
    let periodic = line.twist() == 0.0 && line.field_periods().is_none();
    Resolution {
        poloidal_turns: if periodic { 1 } else { pick(Axis::PoloidalTurns, 3, 5) },
        parallel_points: 2 * (0.5 * ripple(line) * pick(Axis::ParallelPoints, along, 32) as f64).round() as usize,
        velocity_points: pick(Axis::VelocityPoints, 24, 48),
        magnetic_moment_points: pick(Axis::MagneticMomentPoints, moments, 32),
    }
}

impl Settings {
    pub fn resolve(tables: &mut Tables<'_>, common: &Common, warnings: &mut Vec<String>) -> Result<Self, Problem> {
        let table = &mut *tables.flux_tube;
        let counts =
            [("kx_modes", table.kx_modes), ("ky_modes", table.ky_modes)].map(|(key, value)| (key, value.is_some()));
        let numbers = [
            ("kx_min", table.kx_min),
            ("ky_min", table.ky_min),
            ("flux_tolerance", table.flux_tolerance),
            ("hyperdiffusion", table.hyperdiffusion),
            ("hyperdiffusion_order", table.hyperdiffusion_order.map(f64::from)),
            ("initial_amplitude", table.initial_amplitude),
        ];
        for (key, _) in
            counts.into_iter().chain(numbers.map(|(key, value)| (key, value.is_some()))).filter(|(_, given)| *given)
        {
            warnings.push(format!("`flux_tube.{key}` has no effect in a linear run"));
        }
        let refine = table.refine.clone().unwrap_or_default();
        if common.line.samples().is_some() && refine.contains(&Axis::PoloidalTurns) {
            let cause = "a tube cannot be made longer than its arrays";
            return Err(Problem::new("flux_tube.refine", cause, "remove \"poloidal_turns\" from it"));
        }
        if tables.time.steps.is_some() {
            forbid("flux_tube.refine", &refine.first(), "when `time.steps` is set")?;
        }
        if table.decomposition.is_some() {
            warnings.push(
                "`flux_tube.decomposition` has no effect in a linear run, where ranks share out the modes".into(),
            );
        }
        if common.physics.flow_shear != 0.0 && common.line.twist() == 0.0 {
            let cause =
                "without magnetic shear, a sheared flow tears every linear mode apart, and none has a growth rate";
            return Err(Problem::new("physics.flow_shear", cause, "remove it, or set `physics.nonlinear`"));
        }
        if common.physics.flow_shear != 0.0 && common.line.field_periods().is_some() {
            let cause = "in a stellarator a mode in a sheared flow never repeats itself, and has no growth rate";
            return Err(Problem::new("physics.flow_shear", cause, "remove it, or set `physics.nonlinear`"));
        }
        let plane_waves = tables.geometry.kind == Some(GeometryKind::Slab) && common.line.twist() == 0.0;
        let targets = targets(tables.modes.get_or_insert_default(), common, tables.physics.rho_star, plane_waves)?;
        let default_end = rounded(targets.iter().map(|target| target.patience(common)).fold(0.0, f64::max));
        let end = if tables.time.steps.is_some() { default_end } else { *tables.time.end.get_or_insert(default_end) };
        if let Some(interval) = table.sample_interval {
            let aliased =
                targets.iter().map(|target| 3.0 / target.fastest_frequency(common)).fold(f64::INFINITY, f64::min);
            within("flux_tube.sample_interval", interval, rounded(1e-3 * aliased)..=rounded(aliased))?;
        }
        let eigenmodes = within("flux_tube.eigenmodes", *table.eigenmodes.get_or_insert(1), 1..=MAX_EIGENMODES)?;
        let obstacles = [
            (common.physics.flow_shear != 0.0, "a sheared flow has no steady modes"),
            (plane_waves, "a plane wave is found by time steps"),
            (targets.iter().any(Target::zonal), "the zonal response is found by time steps"),
            (
                common.time.steps.is_some() || common.time.step.is_some(),
                "`time.step` and `time.steps` ask for time steps",
            ),
            (common.precision == Precision::F32, "it works in f64"),
        ];
        let obstacle = obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why));
        let stiff = common.plasma.adiabatic.is_none() || common.physics.collisions.is_some();
        let preferred =
            if eigenmodes > 1 || stiff && obstacle.is_none() { Method::Eigenvalue } else { Method::InitialValue };
        let method = *table.method.get_or_insert(preferred);
        if let Some(why) = obstacle.filter(|_| method == Method::Eigenvalue) {
            let key = if eigenmodes > 1 { "flux_tube.eigenmodes" } else { "flux_tube.method" };
            return Err(Problem::new(key, format!("the eigenvalue method cannot be used: {why}"), "remove this key"));
        }
        if method == Method::InitialValue && eigenmodes > 1 {
            let cause = "time steps find only the fastest mode";
            return Err(Problem::new("flux_tube.eigenmodes", cause, "set `flux_tube.method` to \"eigenvalue\""));
        }
        let constant = *table.saturation_constant.get_or_insert(SATURATION_CONSTANT);
        Ok(Self {
            method,
            eigenmodes,
            saturation_constant: within("flux_tube.saturation_constant", constant, 1e-9..=1e9)?,
            tolerance: within("flux_tube.tolerance", *table.tolerance.get_or_insert(0.01), 1e-6..=0.5)?,
            own_limits: end == default_end,
            sample_interval: table.sample_interval,
            anchors: None,
            follow: false,
            targets,
            refine,
            end,
        })
    }

    /// The least k⊥ of a mode in a torus that is advanced by time steps.
    pub fn longest_stepped_wave(&self) -> Option<f64> {
        let stepped =
            self.targets.iter().filter(|target| self.method == Method::InitialValue && target.parallel.is_none());
        stepped.map(|target| target.kx.hypot(target.ky)).reduce(f64::min)
    }

    pub fn schedule(&self, common: &Common, target: &Target) -> Schedule {
        let interval = self.sample_interval.unwrap_or(2.0 / target.fastest_frequency(common));
        Schedule::new(&common.time, self.limit(common, target), interval)
    }

    pub fn limit(&self, common: &Common, target: &Target) -> f64 {
        if self.own_limits { rounded(target.patience(common)) } else { self.end }
    }

    /// The coarsest grid for this mode.
    pub fn first_resolution(&self, common: &Common, target: &Target) -> Resolution {
        if let Some(anchors) = &self.anchors {
            return anchors.of(target).resolution;
        }
        let mut resolution = common.resolution;
        let refined = |axis: Axis| self.refine.contains(&axis);
        if target.zonal() {
            if common.line.field_periods().is_none() {
                resolution.poloidal_turns = 1;
            }
            if refined(Axis::VelocityPoints) {
                // Phase mixing must not recur, at t = 2π/(k∥Δv∥), before the residual is measured.
                resolution.velocity_points *= 3;
            }
        } else if refined(Axis::PoloidalTurns) && common.line.twist() != 0.0 && common.line.field_periods().is_none() {
            // The tube should reach to where shear has raised k⊥ρ to about one.
            let turns = 2.2 / (common.line.twist().abs() * target.ky * common.plasma.main_species().gyroradius());
            let centre = 2.0 * (target.kx / (common.line.twist() * target.ky)).abs();
            resolution.poloidal_turns =
                resolution.poloidal_turns.max((turns.min(15.0) + centre.min(200.0)).ceil() as usize | 1);
        }
        resolution
    }

    /// The grid on which a typical mode converges.
    pub fn likely_resolution(&self, common: &Common, target: &Target) -> Resolution {
        let (mut first, sharp) = (self.first_resolution(common, target), target.sharp_edge(common));
        // Passing electrons carry such a mode much further along the field.
        if sharp && self.refine.contains(&Axis::PoloidalTurns) {
            first.poloidal_turns = 2 * first.poloidal_turns + 3;
        }
        ladder::refined(first, &self.refine, 1 + i32::from(sharp))
    }

    pub fn likely_duration(&self, common: &Common, target: &Target) -> f64 {
        self.limit(common, target).min(if target.zonal() { 1.0 } else { 0.25 } * target.patience(common))
    }
}

/// Every combination of the listed wavenumbers.
fn targets(
    modes: &mut ModesTable,
    common: &Common,
    rho_star: Option<f64>,
    plane_waves: bool,
) -> Result<Vec<Target>, Problem> {
    let list = |key: &str, given: &OneOrMany, range: std::ops::RangeInclusive<f64>| {
        let key = format!("modes.{key}");
        within(&format!("{key}[length]"), given.0.len(), 1..=MAX_MODES)
            .map_err(|_| Problem::new(&key, format!("`{key}` has {} values", given.0.len()), "list from 1 to 10000"))?;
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
            return Err(Problem::new(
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
        let longest = OneOrMany(vec![common.line.metric(0.0).parallel_gradient]);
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
        return Err(Problem::new(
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
                return Err(Problem::new("modes.ky", cause, "remove ky = 0, or set `modes.kx` for a zonal flow"));
            }
            for &parallel in &parallel {
                targets.push(Target { index: targets.len(), kx, ky, parallel, toroidal });
            }
        }
    }
    Ok(targets)
}
