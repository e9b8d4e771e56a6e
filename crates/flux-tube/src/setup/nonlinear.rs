//! The box, dissipation and duration of a nonlinear run.

use super::common::{Common, Numerics};
use super::growth::{Sizes, filling};
use super::length;
use super::sizes::Resolution;
use crate::keys::{Axis, DecompositionTable, FluxTubeTable, Scheme, Tables};
use case::rounded;
use case::{Refusal, within};
use plasma::{Composition, FieldLine, Metric};
use run::Schedule;
use std::f64::consts::PI;

/// The pitches that put no more than about half of the fastest precession between one trapped band and the next.
///
/// Trapped particles resonate with a wave at a speed that their precession sets. With positive shear that varies little
/// with the pitch. With negative shear it reverses, and few bands then put all the resonance in the wrong place.
fn pitches_for_precession(line: &dyn FieldLine) -> usize {
    const BANDS: u32 = 8;
    let (reach, count) = (PI * line.samples().map_or(1.0, |own| own.turns()), (64.0 * length::ripple(line)) as u32);
    let metrics: Vec<Metric> =
        (0..count).map(|n| line.metric(reach * ((f64::from(n) + 0.5) * 2.0 / f64::from(count) - 1.0))).collect();
    let inverse = || metrics.iter().map(|metric| metric.field_strength.recip());
    let (least, most) = (inverse().fold(f64::INFINITY, f64::min), inverse().fold(0.0, f64::max));
    let precession = |band: u32| {
        let edges = [band, band + 1].map(|edge| least + (most - least) * f64::from(edge) / f64::from(BANDS));
        let [drift, volume] = metrics.iter().fold([0.0; 2], |[drift, volume], metric| {
            let [upper, lower] = edges.map(|pitch| (1.0 - pitch * metric.field_strength).max(0.0).sqrt());
            let (own, square) = (metric.jacobian() * (upper - lower), 0.25 * (upper + lower).powi(2));
            [
                drift + own * (square * metric.curvature_drift[1] + 0.5 * (1.0 - square) * metric.gradient_drift[1]),
                volume + own,
            ]
        });
        drift / volume
    };
    // Where nothing is trapped or nothing drifts, this is not a number, and asks for none.
    let rates: Vec<f64> = (0..BANDS).map(precession).collect();
    let [low, high] = [f64::min, f64::max].map(|pick| rates.iter().copied().fold(f64::NAN, pick));
    2 * (4.0 * (high - low) / high.max(-low)).ceil() as usize
}

/// The default grid, with or without trapped electrons.
pub fn resolution(scheme: Scheme, line: &dyn FieldLine, trapping: bool) -> Resolution {
    Resolution {
        poloidal_turns: 1,
        parallel_points: length::parallel_points(scheme, line, 16),
        velocity_points: match (scheme, trapping) {
            (Scheme::Explicit, true) => 32,
            (Scheme::Explicit, false) => 16,
            (Scheme::Implicit, _) => pitches_for_precession(line).max(if trapping { 12 } else { 8 }),
        },
        magnetic_moment_points: 8,
    }
}

impl Common {
    /// The same plasma, with the default numerics of the implicit scheme's turbulence.
    pub fn as_default_turbulence(&self) -> Self {
        let (line, mut own) = (&*self.line, self.clone());
        let transit =
            self.plasma.main_species().thermal_speed() * self.midplane.parallel_gradient * length::ripple(line);
        let Numerics { velocity_space, boundary, dissipation, drift_limit, courant_number } = FluxTubeTable::default()
            .numerics(Scheme::Implicit, true, self.trapping, transit)
            .expect("defaults are valid");
        let usual = resolution(Scheme::Implicit, line, self.trapping);
        // A stellarator's tube keeps its length, and arrays their points.
        let along =
            line.samples().map_or(usual.parallel_points, |_| self.resolution.parallel_points.next_multiple_of(2));
        let turns = line.field_periods().map_or(1, |_| self.resolution.poloidal_turns);
        own.resolution = Resolution { poloidal_turns: turns, parallel_points: along, ..usual };
        own.turn = line.field_periods().map_or(1.0, |_| self.turn);
        Self { velocity_space, boundary, dissipation, drift_limit, courant_number, ..own }
    }
}

// Defaults, in the main species' gyroradius and in R₀/v_t. docs/flux-tube.md gives the evidence for them.
const KY_MIN: f64 = 0.05;
pub const KY_MAX: f64 = 0.75;
const KX_MIN: f64 = 0.05;
const KX_MAX: f64 = 1.9;
const HYPERDIFFUSION: f64 = 0.3;
const HYPERDIFFUSION_ORDER: i32 = 8;
/// The first δn/n. A sheared flow can hold small waves far below the turbulence that it would let go on, so with one a
/// run starts at about twice the level of saturated turbulence.
const QUIET_START: f64 = 2.0;
const STRONG_START: f64 = 25.0;
const LONGEST_RUN: f64 = 1000.0;
/// About how long a run takes to grow and overshoot.
const TRANSIENT: f64 = 80.0;
const FLUX_TOLERANCE: f64 = 0.07;

/// The least time, in R₀/v_t, over which a run averages before it stops by itself. In 200 the Cyclone case's flux is known to
/// the default tolerance, and a larger error takes less time as its inverse square.
pub fn shortest_average(tolerance: f64) -> f64 {
    200.0 * (FLUX_TOLERANCE / tolerance).min(1.0).powi(2)
}

/// About how many points along the field the longest chain of linked modes will have.
pub fn likely_chain(tables: &Tables<'_>, plasma: &Composition, line: &dyn FieldLine) -> f64 {
    let (table, gyroradius) = (&*tables.flux_tube, plasma.main_species().gyroradius());
    let turns = tables.geometry.poloidal_turns.unwrap_or(line.samples().map_or(1.0, |own| own.turns()));
    let own = line
        .samples()
        .map_or(resolution(Scheme::Explicit, line, false).parallel_points as f64 * turns, |own| own.count() as f64);
    let (wanted, shift) = (
        table.kx_min.unwrap_or(KX_MIN / gyroradius),
        line.end_shift(turns).abs() * table.ky_min.unwrap_or(KY_MIN / gyroradius),
    );
    // A stellarator's tube is made to fit, and its ends may then join the next kx.
    let fitted = line.field_periods().is_some() && line.samples().is_none();
    let step = if fitted { wanted } else { shift };
    let range = table.kx_modes.map_or(2.0 * KX_MAX / gyroradius, |modes| modes as f64 * wanted.min(step));
    let links = if step < 1e-9 * wanted { 1.0 } else { (range / step).ceil() };
    links
        * table.parallel_points.map_or(own, |points| points as f64 * if line.samples().is_some() { 1.0 } else { turns })
}

/// Fills in the sizes that the run may change, and returns them. It must come before their own defaults.
pub fn choose_axes(tables: &mut Tables<'_>) -> Result<Vec<Axis>, Refusal> {
    let table = &mut *tables.flux_tube;
    // A count of modes would mean other wavenumbers if their spacing changed, and the least ky sets which kx are allowed.
    let (radial, binormal) =
        (table.kx_min.is_none() && table.kx_modes.is_none(), table.ky_min.is_none() && table.ky_modes.is_none());
    let open = [
        (Axis::KxMin, radial),
        (Axis::KyMin, radial && binormal),
        (Axis::KxModes, table.kx_modes.is_none()),
        (Axis::KyModes, table.ky_modes.is_none()),
        (Axis::ParallelPoints, table.parallel_points.is_none()),
        (Axis::VelocityPoints, table.velocity_points.is_none()),
        (Axis::MagneticMomentPoints, table.magnetic_moment_points.is_none()),
    ];
    // A fixed step may be too long for any other grid.
    let open = open.into_iter().filter_map(|(axis, open)| (open && tables.time.step.is_none()).then_some(axis));
    let refine = table.refine.get_or_insert_with(|| open.collect());
    if refine.contains(&Axis::PoloidalTurns) {
        return Err(Refusal::new(
            "flux_tube.refine",
            "a nonlinear run keeps its length",
            "remove \"poloidal_turns\" from it",
        ));
    }
    Ok(refine.clone())
}

/// How many times the usual hyperdiffusion a box with this largest ky needs. Electrons and helical ripple drive short waves
/// too, at rates that rise in proportion to ky.
fn short_wave_drive(common: &Common, largest: f64) -> f64 {
    let driven = common.plasma.adiabatic.is_none() || common.line.field_periods().is_some();
    if driven { (largest * common.plasma.main_species().gyroradius() / KY_MAX).max(1.0) } else { 1.0 }
}

#[derive(Clone, Debug)]
pub struct NonlinearSettings {
    /// Those with which it begins, and the axes along which they may change.
    pub sizes: Sizes,
    pub refine: Vec<Axis>,
    /// Whether its error bars include the grid's part.
    pub convergence_check: bool,
    pub end: f64,
    /// The run stops once the heat flux is known to this relative error; zero runs to the end.
    pub flux_tolerance: f64,
    pub sample_interval: f64,
    /// The root mean square of the first density perturbation.
    pub initial_amplitude: f64,
    pub decomposition: DecompositionTable,
}

impl NonlinearSettings {
    /// `own_length` says whether the case gives the tube's length.
    pub fn resolve(
        tables: &mut Tables<'_>,
        common: &mut Common,
        own_length: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Refusal> {
        let (table, time) = (&mut *tables.flux_tube, &mut *tables.time);
        let (gyroradius, unit) = (common.plasma.main_species().gyroradius(), common.time_unit());
        let number = |key: &str, value: &mut Option<f64>, default: f64, range| {
            within(&format!("flux_tube.{key}"), *value.get_or_insert(rounded(default)), range)
        };
        let ky_min = number("ky_min", &mut table.ky_min, KY_MIN / gyroradius, 1e-6..=1e4)?;
        let wanted = within("flux_tube.kx_min", table.kx_min.unwrap_or(KX_MIN / gyroradius), 1e-9..=1e4)?;
        // Twist and shift joins modes of the box only if the shift is a whole number of kx_min.
        let (line, stellarator) = (common.line.clone(), common.line.field_periods().is_some());
        let turns = tables.geometry.poloidal_turns.get_or_insert(1.0);
        let shift = |turns: f64| line.end_shift(turns).abs() * ky_min;
        let periodic = |turns: f64| shift(turns) < 1e-9 * wanted;
        let awkward = line.samples().is_none() && !periodic(*turns) && (!own_length || shift(*turns) < 0.7 * wanted);
        if let Some(fitting) =
            (stellarator && awkward).then(|| length::fitting(&*line, *turns, wanted / ky_min)).flatten()
        {
            warnings.extend(own_length.then(|| {
                format!("`geometry.poloidal_turns` is {fitting:.4}, the nearest length whose ends join in this box")
            }));
            *turns = fitting;
            (common.resolution.poloidal_turns, common.turn) = length::split(&*line, fitting)?;
        }
        warnings.extend(length::mismatch(&*line, *turns));
        let (periodic, shift) = (periodic(*turns), shift(*turns));
        let kx_min = if periodic { wanted } else { shift / (shift / wanted).round().max(1.0) };
        if table.kx_min.replace(kx_min).is_some() && (kx_min / wanted - 1.0).abs() > 1e-3 {
            warnings.push(format!("`flux_tube.kx_min` is {kx_min:.5}, the nearest value that twist and shift allows"));
        }
        let harmonics = |largest: f64, step: f64| (largest / gyroradius / step).round().clamp(1.0, 1e6) as usize;
        // Where the transform has room for more modes at no cost, they are kept.
        let x_default = 2 * filling(harmonics(KX_MAX, kx_min)) + 1;
        // A stellarator's modes are narrow along the field, and so peak at shorter waves.
        let y_default = harmonics(if stellarator { 2.0 * KY_MAX } else { KY_MAX }, ky_min) + 1;
        let kx_modes = within("flux_tube.kx_modes", *table.kx_modes.get_or_insert(x_default), 3..=10_000_001)?;
        let ky_modes = within("flux_tube.ky_modes", *table.ky_modes.get_or_insert(y_default), 2..=10_000_000)?;
        if kx_modes % 2 == 0 {
            let remedy = format!("use {} or {}", kx_modes - 1, kx_modes + 1);
            return Err(Refusal::new(
                "flux_tube.kx_modes",
                "`flux_tube.kx_modes` must be odd: kx runs from −n to n",
                remedy,
            ));
        }
        if kx_min < 0.25 * wanted {
            warnings.push(format!(
                "the weak shear needs a box {:.0} ρ_ref wide; `magnetic_shear = 0` or a larger `ky_min` is cheaper",
                std::f64::consts::TAU / kx_min
            ));
        }
        let rate = HYPERDIFFUSION / unit * short_wave_drive(common, ky_min * (ky_modes - 1) as f64);
        common.dissipation.hyperdiffusion = number("hyperdiffusion", &mut table.hyperdiffusion, rate, 0.0..=1e9)?;
        common.dissipation.hyperdiffusion_order = within(
            "flux_tube.hyperdiffusion_order",
            *table.hyperdiffusion_order.get_or_insert(HYPERDIFFUSION_ORDER),
            2..=16,
        )?;
        let open_ended = time.end.is_none() && time.steps.is_none();
        let longest = rounded(LONGEST_RUN * unit);
        Ok(Self {
            decomposition: table.decomposition.clone().unwrap_or_default(),
            sizes: Sizes {
                kx_min,
                ky_min,
                x_harmonics: kx_modes / 2,
                y_harmonics: ky_modes - 1,
                resolution: common.resolution,
            },
            refine: table.refine.clone().unwrap_or_default(),
            convergence_check: *table.convergence_check.get_or_insert(true),
            end: if time.steps.is_some() { longest } else { *time.end.get_or_insert(longest) },
            flux_tolerance: number(
                "flux_tolerance",
                &mut table.flux_tolerance,
                if open_ended { FLUX_TOLERANCE } else { 0.0 },
                0.0..=1.0,
            )?,
            sample_interval: number("sample_interval", &mut table.sample_interval, 0.5 * unit, 1e-9..=1e9)?,
            initial_amplitude: number(
                "initial_amplitude",
                &mut table.initial_amplitude,
                if common.physics.flow_shear == 0.0 { QUIET_START } else { STRONG_START } / common.line.major_radius(),
                1e-12..=1e6,
            )?,
        })
    }

    /// What a tube of other `sizes` has in common with the first.
    pub fn common_for(&self, first: &Common, sizes: Sizes) -> Common {
        let [before, now] = [self.sizes, sizes].map(|own| short_wave_drive(first, own.wavenumbers().largest()[1]));
        let mut common = Common { resolution: sizes.resolution, ..first.clone() };
        common.dissipation.hyperdiffusion *= now / before;
        common
    }

    pub fn schedule(&self, common: &Common) -> Schedule {
        Schedule::new(&common.time, self.end, self.sample_interval)
    }

    pub fn likely_duration(&self, common: &Common) -> f64 {
        // A tolerance of zero is never reached.
        let average = shortest_average(self.flux_tolerance) * (FLUX_TOLERANCE / self.flux_tolerance).max(1.0).powi(2);
        self.end.min((TRANSIENT + average) * common.time_unit())
    }
}
