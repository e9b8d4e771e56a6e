//! The `[flux_tube]` table, as a case file gives it.

use plasma::{GeometryTable, Machine, ModesTable, PhysicsTable, SpeciesTables};
use run::{Precision, TimeTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The flux tube's numerics. ρᵢ and v_t are the main species': the kinetic ion with the most charge, or the electron if
/// the ions are adiabatic. ω_t = v_t b·∇θ is its transit rate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FluxTubeTable {
    /// How time steps are taken. Default: `implicit` in a nonlinear run, with kinetic electrons and ions, or at a tight
    /// aspect ratio, unless a key rules it out; else `explicit`.
    pub(crate) scheme: Option<Scheme>,
    /// A nonlinear box's least ky. Default: 0.05/ρᵢ.
    pub(crate) ky_min: Option<f64>,
    /// Its least kx, which moves to the nearest value that twist and shift allows. Default: 0.05/ρᵢ.
    pub(crate) kx_min: Option<f64>,
    /// Its kx of both signs, so an odd number. Default: up to 1.9/ρᵢ.
    pub(crate) kx_modes: Option<usize>,
    /// Its ky ≥ 0. Default: up to 0.75/ρᵢ.
    pub(crate) ky_modes: Option<usize>,
    /// Points in each poloidal turn, or along all of the `arrays`. Default: refined if linear; else 16, or more at a
    /// tight aspect ratio; the arrays' own.
    pub(crate) parallel_points: Option<usize>,
    /// Pitches of both signs, rounded up to an even number. In the explicit scheme, points in v∥, and a multiple of 16 is
    /// fastest. Default: refined if linear; else 8 to 16 pitches, or 16 v∥ (32 with kinetic electrons).
    pub(crate) velocity_points: Option<usize>,
    /// Speeds, rounded up to a multiple of 4. In the explicit scheme, points in μ. Default: refined if linear, else 8.
    pub(crate) magnetic_moment_points: Option<usize>,
    /// The explicit scheme's rule. `gkv` is the trapezoidal rule in √μ. Default: `midpoint`.
    pub(crate) magnetic_moment_rule: Option<MomentRule>,
    /// The largest speed, in each species' v_t. In the explicit scheme, the largest v∥ and v⊥. Default: 5 if linear, else
    /// 4.5; in the explicit scheme, 0.5 less.
    pub(crate) max_velocity: Option<f64>,
    /// How closely the explicit scheme packs v∥ towards zero, from 0 (evenly) to 0.95. Default: 0.7 with kinetic electrons, except in a
    /// slab and with the `gkv` rule; else 0.
    pub(crate) velocity_packing: Option<f64>,
    /// The explicit scheme's ends. `symmetric` absorbs at ends that mirror each other. GKV's `outflow` can add free energy. Default: `symmetric` if
    /// linear, else `absorbing`.
    pub(crate) parallel_boundary: Option<Boundary>,
    /// How a linear run finds its modes. `eigenvalue` needs the explicit scheme. Default: from the plasma.
    pub(crate) method: Option<Method>,
    /// The fastest modes to report at each wavenumber, up to 20. Default: 1.
    pub(crate) eigenmodes: Option<usize>,
    /// Whether the run gives quasilinear fluxes. A nonlinear one then follows no turbulence. Default: in a linear run of
    /// several ky.
    pub(crate) quasilinear: Option<bool>,
    /// The quasilinear fluxes are in proportion to it. Default: 16, which is fitted.
    pub(crate) saturation_constant: Option<f64>,
    /// The sizes that the run may change. `[]` keeps the first grid, which makes a linear run a quick look. Default: those
    /// left out.
    pub(crate) refine: Option<Vec<Axis>>,
    /// The relative error within which a linear mode is `converged`. Default: 0.01.
    pub(crate) tolerance: Option<f64>,
    /// Whether the run measures the error from its numerical keys. If not, a linear run's modes are `unconverged`, and a
    /// nonlinear run's error bars are only statistical. Default: true, except in a linear run's quick look or `time.steps`.
    pub(crate) convergence_check: Option<bool>,
    /// The relative statistical error of the heat flux at which a nonlinear run stops. Default: 0.07, or 0 if an end is given.
    pub(crate) flux_tolerance: Option<f64>,
    /// ν_⊥ of a nonlinear run. Default: 0.3 v_t/R₀; with kinetic electrons, more in proportion to a largest ky beyond
    /// 0.75/ρᵢ.
    pub(crate) hyperdiffusion: Option<f64>,
    /// The power of k in it. Default: 8.
    pub(crate) hyperdiffusion_order: Option<i32>,
    /// ν_z. Default: 0.14 ω_t if linear, else 0.35 ω_t.
    pub(crate) parallel_dissipation: Option<f64>,
    /// ν_v. Default: 0.042 ω_t.
    pub(crate) velocity_dissipation: Option<f64>,
    /// The most by which the potential may amplify ν_z. Default: 10.
    pub(crate) dissipation_gain_limit: Option<f64>,
    /// The cap on the drift frequency, over an upper estimate of the mode's. Default: 2.
    pub(crate) drift_limit: Option<f64>,
    /// The adaptive step over the stable one. Below 1, an implicit step is not stretched. Default: 1.
    pub(crate) courant_number: Option<f64>,
    /// The time between diagnostics. Default: from the mode if linear, else 0.5 R₀/v_t.
    pub(crate) sample_interval: Option<f64>,
    /// The root mean square of a nonlinear run's first δn/n, in ρ_ref/L_ref. Default: 2/R₀, or 25/R₀ in a sheared flow.
    pub(crate) initial_amplitude: Option<f64>,
    pub(crate) decomposition: Option<DecompositionTable>,
}

/// The ranks along each axis of a nonlinear run. Those left out are chosen.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Along ky.
    pub(crate) ky: Option<usize>,
    /// Along θ.
    pub(crate) parallel: Option<usize>,
    /// Along v∥.
    pub(crate) velocity: Option<usize>,
    /// Along μ.
    pub(crate) magnetic_moment: Option<usize>,
    /// Among the species.
    pub(crate) species: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// Every term is explicit, on a grid in v∥ and μ.
    Explicit,
    /// Streaming and the fields are implicit, on a grid in pitch and speed.
    Implicit,
}

impl Scheme {
    /// What `velocity_points` and `magnetic_moment_points` count.
    pub fn velocity_names(self) -> [&'static str; 2] {
        if self == Self::Implicit { ["pitches", "speeds"] } else { ["v∥", "μ"] }
    }
}

/// Where the nodes in μ lie. Both rules space them evenly in u = √(2μ), as the drift resonance wants;
/// Gaussian rules are sparsest there.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MomentRule {
    /// Of eighth order, reaching the largest v⊥ where the field is weakest.
    Midpoint,
    /// GKV's trapezoidal rule, from u = 0 to the largest velocity. The node at zero has no weight,
    /// and is left out.
    Gkv,
}

/// What happens where the tube ends with no mode to continue it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Boundary {
    /// H = 0 comes in, and the last point loses the upwind flux.
    Absorbing,
    /// The same, with a linear tube's first point left out, so that its ends are equally far from θ = 0. Unequal
    /// ends give a mode a false flux of momentum.
    Symmetric,
    /// GKV's: what leaves is continued by H(N + 1) = H(N) and H(N + 2) = 2H(N) − H(N − 1). What comes in
    /// has δf = 0, with χ₀ continued in the same way; unlike the other, this can add free energy.
    Outflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    InitialValue,
    Eigenvalue,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    PoloidalTurns,
    ParallelPoints,
    VelocityPoints,
    MagneticMomentPoints,
    KxMin,
    KyMin,
    KxModes,
    KyModes,
}

impl Axis {
    /// Those of a linear run.
    pub const ALL: [Self; 4] =
        [Self::PoloidalTurns, Self::ParallelPoints, Self::VelocityPoints, Self::MagneticMomentPoints];

    pub fn key(self) -> &'static str {
        [
            "geometry.poloidal_turns",
            "flux_tube.parallel_points",
            "flux_tube.velocity_points",
            "flux_tube.magnetic_moment_points",
            "flux_tube.kx_min",
            "flux_tube.ky_min",
            "flux_tube.kx_modes",
            "flux_tube.ky_modes",
        ][self as usize]
    }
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
