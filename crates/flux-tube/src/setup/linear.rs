//! Which modes a linear run solves for, on what grids, and for how long.

use super::common::Common;
use super::cost::{Size, result_bytes};
use super::frozen::FrozenGrids;
use super::length;
use super::sizes::{self, Resolution};
use super::target::{Target, targets};
use crate::keys::{Axis, Method, Scheme, Tables};
use case::{Refusal, forbid, rounded, within};
use plasma::{FieldLine, GeometryKind, Physics};
use run::{Precision, Schedule};

/// From this tolerance an answer is rough, and a mode is watched for this part of the usual time.
const ROUGH: f64 = 0.1;
const ROUGH_WAIT: f64 = 0.3;
const MAX_EIGENMODES: usize = 20;
/// The turns of the first tube, unless the mode is likely to be longer.
const FIRST_TURNS: usize = 3;
/// The most bytes of tubes that are kept after their time is up, so that a later end can extend them.
const KEPT_TUBES: f64 = 64e6;
/// The bytes of one such tube's history, with its copy in a checkpoint.
const HISTORY_BYTES: f64 = 2e6;

impl Method {
    /// What rules out eigenvalues, if anything does.
    pub fn obstacle(common: &Common, targets: &[Target]) -> Option<&'static str> {
        let obstacles = [
            (common.scheme() == Scheme::Implicit, "the implicit scheme takes time steps"),
            (common.physics.flow_shear != 0.0, "a sheared flow has no steady modes"),
            (targets.iter().any(|target| target.parallel.is_some()), "a plane wave is found by time steps"),
            (targets.iter().any(Target::zonal), "the zonal response is found by time steps"),
            (
                common.time.steps.is_some() || common.time.step.is_some(),
                "`time.step` and `time.steps` ask for time steps",
            ),
            (common.precision == Precision::F32, "it works in f64"),
        ];
        obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why))
    }

    pub fn preferred(common: &Common, targets: &[Target], eigenmodes: usize) -> Self {
        let stiff = common.plasma.adiabatic.is_none() || common.physics.collisions.is_some();
        if eigenmodes > 1 || stiff && Self::obstacle(common, targets).is_none() {
            Self::Eigenvalue
        } else {
            Self::InitialValue
        }
    }
}

#[derive(Clone, Debug)]
pub struct LinearSettings {
    pub targets: Vec<Target>,
    pub method: Method,
    /// The modes to report at each wavenumber.
    pub eigenmodes: usize,
    pub refine: Vec<Axis>,
    /// The relative change between grids at which refinement stops.
    pub tolerance: f64,
    /// Whether the error from numerical keys that refinement does not cover is measured.
    pub convergence_check: bool,
    /// Whether each mode's first tube is as long as the mode is likely to be.
    pub own_lengths: bool,
    /// Whether a tube whose time is up is kept, so that a later end can extend it. Else it would start again.
    pub keeps_tubes: bool,
    /// The longest time for any one grid.
    pub end: f64,
    /// Whether `end` is the default, in which case each mode has its own shorter limit.
    pub own_limits: bool,
    pub sample_interval: Option<f64>,
    pub frozen_grids: Option<FrozenGrids>,
    /// Whether the last run's modes are taken with no survey.
    pub follow: bool,
}

/// Refines the axes whose sizes the case leaves out, unless it fixes the time step or their number. Returns
/// the axes that start from the coarsest grid: those, or all that are left out if the case asks for a quick look.
pub fn choose_axes(tables: &mut Tables<'_>) -> Result<Vec<Axis>, Refusal> {
    let table = &mut *tables.flux_tube;
    if let Some(axis) = table.refine.iter().flatten().find(|axis| !Axis::ALL.contains(axis)) {
        let cause = format!("a linear run has no `{}` to refine", axis.key());
        return Err(Refusal::new("flux_tube.refine", cause, "remove it from the list"));
    }
    let open = [
        (Axis::PoloidalTurns, tables.geometry.poloidal_turns.is_none()),
        (Axis::ParallelPoints, table.parallel_points.is_none() && tables.geometry.arrays.is_none()),
        (Axis::VelocityPoints, table.velocity_points.is_none()),
        (Axis::MagneticMomentPoints, table.magnetic_moment_points.is_none()),
    ];
    let adaptive = tables.time.steps.is_none() && tables.time.step.is_none();
    let open: Vec<Axis> = open.into_iter().filter_map(|(axis, open)| open.then_some(axis)).collect();
    let quick = table.refine.as_ref().is_some_and(Vec::is_empty) && !open.is_empty();
    table.convergence_check.get_or_insert(!quick && tables.time.steps.is_none());
    let refine = table.refine.get_or_insert_with(|| if adaptive { open.clone() } else { Vec::new() });
    Ok(if quick { open } else { refine.clone() })
}

/// The first grid; an axis that is not `coarse` starts finer. Trapped electrons need so many points
/// in v∥ that the other axes can start coarser, unless collisions smooth them: θ is then the slowest to converge.
pub fn resolution(
    scheme: Scheme,
    coarse: &[Axis],
    line: &dyn FieldLine,
    trapping: bool,
    physics: &Physics,
) -> Resolution {
    let pick = |axis: Axis, first: usize, only: usize| if coarse.contains(&axis) { first } else { only };
    let [along, velocities, moments] = match (scheme, trapping, physics.collisions.is_some()) {
        (Scheme::Implicit, false, _) => [12, 12, 12],
        (Scheme::Implicit, true, _) => [16, 16, 12],
        // A flow along the field gives the mode a k∥, and dissipation then makes a false flux of momentum.
        (Scheme::Explicit, false, _) if physics.rotates() => [20, 24, 16],
        (Scheme::Explicit, false, _) => [16, 24, 16],
        (Scheme::Explicit, true, false) => [12, 24, 12],
        (Scheme::Explicit, true, true) => [18, 24, 10],
    };
    let periodic = line.twist() == 0.0 && line.field_periods().is_none();
    Resolution {
        poloidal_turns: if periodic { 1 } else { pick(Axis::PoloidalTurns, FIRST_TURNS, 5) },
        parallel_points: length::parallel_points(scheme, line, pick(Axis::ParallelPoints, along, 32)),
        velocity_points: pick(Axis::VelocityPoints, velocities, 48),
        magnetic_moment_points: pick(Axis::MagneticMomentPoints, moments, 32),
    }
}

impl LinearSettings {
    /// Whether it has drift waves of more than one ky.
    pub fn is_spectrum(&self) -> bool {
        let first = self.targets[0].ky;
        self.targets.iter().any(|own| own.ky != first)
            && self.targets.iter().all(|own| own.ky != 0.0 && own.parallel.is_none())
    }

    /// `coarse` is what [`choose_axes`] returned.
    pub fn resolve(
        tables: &mut Tables<'_>,
        common: &Common,
        coarse: &[Axis],
        warnings: &mut Vec<String>,
    ) -> Result<Self, Refusal> {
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
            return Err(Refusal::new("flux_tube.refine", cause, "remove \"poloidal_turns\" from it"));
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
            return Err(Refusal::new("physics.flow_shear", cause, "remove it, or set `physics.nonlinear`"));
        }
        if common.physics.flow_shear != 0.0 && common.line.field_periods().is_some() {
            let cause = "in a stellarator a mode in a sheared flow never repeats itself, and has no growth rate";
            return Err(Refusal::new("physics.flow_shear", cause, "remove it, or set `physics.nonlinear`"));
        }
        let plane_waves = tables.geometry.kind == Some(GeometryKind::Slab) && common.line.twist() == 0.0;
        let targets = targets(tables.modes.get_or_insert_default(), common, tables.physics.rho_star, plane_waves)?;
        let default_end = rounded(targets.iter().map(|target| target.observation_time(common)).fold(0.0, f64::max));
        let end = if tables.time.steps.is_some() { default_end } else { *tables.time.end.get_or_insert(default_end) };
        if let Some(interval) = table.sample_interval {
            let aliased =
                targets.iter().map(|target| 3.0 / target.fastest_frequency(common)).fold(f64::INFINITY, f64::min);
            within("flux_tube.sample_interval", interval, rounded(1e-3 * aliased)..=rounded(aliased))?;
        }
        let eigenmodes = within("flux_tube.eigenmodes", *table.eigenmodes.get_or_insert(1), 1..=MAX_EIGENMODES)?;
        let method = *table.method.get_or_insert(Method::preferred(common, &targets, eigenmodes));
        let obstacle = Method::obstacle(common, &targets);
        if let Some(why) = obstacle.filter(|_| method == Method::Eigenvalue) {
            let key = if eigenmodes > 1 { "flux_tube.eigenmodes" } else { "flux_tube.method" };
            return Err(Refusal::new(key, format!("the eigenvalue method cannot be used: {why}"), "remove this key"));
        }
        if method == Method::InitialValue && eigenmodes > 1 {
            let cause = "time steps find only the fastest mode";
            return Err(Refusal::new("flux_tube.eigenmodes", cause, "set `flux_tube.method` to \"eigenvalue\""));
        }
        let mut settings = Self {
            convergence_check: table.convergence_check == Some(true),
            own_lengths: coarse.contains(&Axis::PoloidalTurns),
            keeps_tubes: method == Method::InitialValue,
            method,
            eigenmodes,
            tolerance: within("flux_tube.tolerance", *table.tolerance.get_or_insert(0.01), 1e-6..=0.5)?,
            own_limits: end == default_end,
            sample_interval: table.sample_interval,
            frozen_grids: None,
            follow: false,
            targets,
            refine,
            end,
        };
        settings.keeps_tubes &= settings.targets.len() == 1 || settings.tube_bytes(common) <= KEPT_TUBES;
        // No one number repeats a quick look whose modes have tubes of different lengths.
        let longer = |target: &Target| {
            settings.first_resolution(common, target).poloidal_turns > common.resolution.poloidal_turns
        };
        if settings.refine.is_empty() && settings.targets.iter().any(longer) {
            tables.geometry.poloidal_turns = None;
        }
        Ok(settings)
    }

    /// Those of every mode's first tube.
    fn tube_bytes(&self, common: &Common) -> f64 {
        let size = |target: &Target| Size::of_mode(common, target, self.first_resolution(common, target));
        self.targets.iter().map(|target| size(target).mode_bytes(Method::InitialValue) + HISTORY_BYTES).sum()
    }

    /// The memory for what stays of the modes that are done. Every rank gathers their results.
    pub fn kept_bytes(&self, common: &Common) -> f64 {
        let (mut points, mut samples) = (0.0_f64, 0.0_f64);
        for target in &self.targets {
            let grid = self.likely_resolution(common, target);
            points = points.max((grid.poloidal_turns * grid.parallel_points) as f64);
            let own = self.limit(common, target).min(target.observation_time(common))
                / self.schedule(common, target).interval();
            samples = samples.max(common.time.steps.map_or(own, |steps| own.min(steps as f64)));
        }
        let samples = if self.method == Method::InitialValue { samples } else { 0.0 };
        // A mode that runs out of time keeps the shapes of all its grids.
        let grids = if samples > 0.0 && !self.refine.is_empty() { 2.0 } else { 1.0 };
        let results = (self.targets.len() * self.eigenmodes) as f64 * grids * result_bytes(common, points, samples);
        results + if self.keeps_tubes && self.targets.len() > 1 { self.tube_bytes(common) } else { 0.0 }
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
        if self.own_limits { rounded(self.observation_time(common, target)) } else { self.end }
    }

    /// A rough answer waits less long for a weak mode. Between the two scales, what matters of a mode is γ/ky.
    pub fn observation_time(&self, common: &Common, target: &Target) -> f64 {
        let whole = target.observation_time(common);
        if self.tolerance < ROUGH || target.zonal() || target.floquet_period(common).is_some() {
            return whole;
        }
        let shortness =
            common.plasma.adiabatic.is_none().then(|| target.ky * common.plasma.main_species().gyroradius());
        ROUGH_WAIT * whole / shortness.unwrap_or(1.0).max(1.0)
    }

    /// The coarsest grid for this mode.
    pub fn first_resolution(&self, common: &Common, target: &Target) -> Resolution {
        if let Some(frozen_grids) = &self.frozen_grids {
            return frozen_grids.of(target).resolution;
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
        } else if self.own_lengths || refined(Axis::PoloidalTurns) {
            resolution.poloidal_turns = resolution.poloidal_turns.max(sheared_turns(common, target));
        }
        resolution
    }

    /// How many times shorter the step is on this grid than its own limit.
    ///
    /// An implicit step does not follow the spacing, and its cap on the drifts is low enough to touch the electrons in a
    /// mode's tails. So both are refined with the grid, for the change from one grid to the next to show their errors.
    pub fn shortening(&self, common: &Common, target: &Target, resolution: Resolution) -> f64 {
        let first = self.first_resolution(common, target);
        let finer = |count: fn(&Resolution) -> usize| count(&resolution) as f64 / count(&first) as f64;
        match common.scheme() {
            Scheme::Implicit => finer(|own| own.parallel_points).max(finer(|own| own.velocity_points)).max(1.0),
            Scheme::Explicit => 1.0,
        }
    }

    /// One core's time for a typical mode on this grid.
    pub fn seconds(&self, common: &Common, target: &Target, resolution: Resolution, method: Method) -> f64 {
        let duration = self.likely_duration(common, target) * self.shortening(common, target, resolution);
        Size::of_mode(common, target, resolution).mode_seconds(method, duration)
    }

    /// The turns of this grid that the first tube would have, were its length left to the solver.
    pub fn least_turns(&self, common: &Common, target: &Target) -> usize {
        (FIRST_TURNS.max(sheared_turns(common, target)) as f64 / common.turn - 1e-9).ceil() as usize
    }

    /// The grid on which a typical mode converges.
    pub fn likely_resolution(&self, common: &Common, target: &Target) -> Resolution {
        let (mut first, sharp) = (self.first_resolution(common, target), target.sharp_edge(common));
        // Passing electrons carry such a mode much further along the field.
        if sharp && self.refine.contains(&Axis::PoloidalTurns) {
            first.poloidal_turns = 2 * first.poloidal_turns + 3;
        }
        // Collisions give the implicit scheme's first grids errors of a percent or two.
        let scattered = common.scheme() == Scheme::Implicit && common.physics.collisions.is_some() && common.trapping;
        sizes::refined(common.scheme(), first, &self.refine, 1 + i32::from(sharp || scattered && self.tolerance < 0.02))
    }

    fn likely_duration(&self, common: &Common, target: &Target) -> f64 {
        self.limit(common, target).min(if target.zonal() { 1.0 } else { 0.25 } * target.observation_time(common))
    }
}

/// The turns that reach to where a tokamak's shear has raised k⊥ρ to about one.
fn sheared_turns(common: &Common, target: &Target) -> usize {
    if common.line.twist() == 0.0 || common.line.field_periods().is_some() {
        return 1;
    }
    let turns = 2.2 / (common.line.twist().abs() * target.ky * common.plasma.main_species().gyroradius());
    let centre = 2.0 * (target.kx / (common.line.twist() * target.ky)).abs();
    (turns.min(15.0) + centre.min(200.0)).ceil() as usize | 1
}
