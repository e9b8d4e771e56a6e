//! The `[semi_lagrangian]` table. Its doc comments are its schema and its reference.

use case::OneOrMany;
use global::Keys;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const KEYS: Keys = Keys("semi_lagrangian");

/// The semi-Lagrangian solver's numerics.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SemiLagrangianTable {
    /// Whether the axes are advected in turn. Default: `split`.
    pub(crate) scheme: Option<Scheme>,
    /// Both are cubic. Default: `spline`.
    pub(crate) interpolation: Option<Interpolation>,
    /// Whether interpolation between planes follows the field. Default: in the split scheme, if the field is tilted.
    pub(crate) field_aligned: Option<bool>,
    /// Whether each surface keeps its balance of ions, momentum and energy. Default: in a nonlinear run.
    pub(crate) conservative: Option<bool>,
    /// The damping of the shortest waves in r and χ, over the E×B flow's largest rate of strain. Default: 0.5 in a nonlinear run.
    pub(crate) hyperdiffusion: Option<f64>,
    /// Each wall is among them. Default: from the modes and profiles; at least 64, or 32 if linear in a torus.
    pub(crate) radial_points: Option<usize>,
    /// Across one wedge; at least 16, and made even if the axis is in the range. Default: from the modes.
    pub(crate) poloidal_points: Option<usize>,
    /// Across one wedge. One plane is axisymmetric. Default: from the modes.
    pub(crate) toroidal_points: Option<usize>,
    /// The grid is in v∥B, and each species has it on its own scale. Default: 0.2 v_t apart in a screw pinch, 0.32 in a torus.
    pub(crate) velocity_points: Option<usize>,
    /// Default: 1 with no gyro-average in a screw pinch, else 9 to 25.
    pub(crate) magnetic_moment_points: Option<usize>,
    /// Where those points lie in √μ. Default: `half-gauss`.
    pub(crate) magnetic_moment_rule: Option<MomentRule>,
    /// The torus is this many copies of what is run. Default: n, or in turbulence for ky ρ about 0.1 apart; 1 if the
    /// case gives the points.
    pub(crate) wedges: Option<OneOrMany>,
    /// The same around a screw pinch. Default: m; 1 if the case gives the points.
    pub(crate) poloidal_wedges: Option<usize>,
    /// In the reference surface's v_t. Default: 5 of the largest thermal speed; in a torus 4.3 if linear, and 6 if
    /// axisymmetric.
    pub(crate) max_velocity: Option<f64>,
    /// The bands of pitch and the speeds of `trapped` electrons. Default: [16, 24] if linear, else [8, 12].
    pub(crate) trapped_points: Option<[usize; 2]>,
    /// The points of a gyro-ring. Default: at least 8.
    pub(crate) ring_points: Option<usize>,
    /// The Maxwellian that the run starts from. Default: `canonical` in a collisionless nonlinear torus, else `local`.
    pub(crate) equilibrium: Option<Maxwellian>,
    /// If `false`, the surface mean of φ is removed. Default: `true`.
    pub(crate) zonal_flows: Option<bool>,
    /// The rate at which the temperature relaxes to its first profile. Default: as in global PIC, in the turbulence of a
    /// torus with no `sources`; else 0.
    pub(crate) heat_source: Option<f64>,
    /// The rate at which each surface relaxes to a Maxwellian, with its density, flows and energy kept. Default: half of `heat_source`.
    pub(crate) relaxation: Option<f64>,
    /// The drag at the walls. Default: v_t/R₀ in a nonlinear torus or with sources.
    pub(crate) buffer_rate: Option<f64>,
    /// Its part of the radial range at each wall. Default: 0.1.
    pub(crate) buffer_width: Option<f64>,
    /// On a linear mode's errors. Default: 0.002 in a screw pinch, else 0.01.
    pub(crate) tolerance: Option<f64>,
    /// Whether a linear run measures the error from its numerical keys. If not, as with `time.steps`, its modes are
    /// `unconverged`. Default: `true`.
    pub(crate) convergence_check: Option<bool>,
    /// How often a linear run may refine its grid and step. Default: 1, or 0 if the case gives any of them.
    pub(crate) refinements: Option<usize>,
    /// The time between diagnostics. Default: from the plasma.
    pub(crate) sample_interval: Option<f64>,
    /// The first δf/f, in ρ*. Default: δf/f = 10⁻³ or ρ*.
    pub(crate) initial_amplitude: Option<f64>,
    pub(crate) sources: Option<SourcesTable>,
    pub(crate) fast_particles: Option<FastParticles>,
    pub(crate) decomposition: Option<DecompositionTable>,
}

/// Rates for the main ion, per volume in reference units, at the peak of exp(−((r − `radius`)/`width`)²).
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SourcesTable {
    /// Of energy. Default: 0.
    pub heat: Option<f64>,
    /// Of parallel momentum. Default: 0.
    pub momentum: Option<f64>,
    /// Of polarisation charge. Default: 0.
    pub vorticity: Option<f64>,
    pub fast_particles: Option<BeamsTable>,
    /// The peak's r. Default: a quarter of the way out.
    pub radius: Option<f64>,
    /// Its width. Default: 0.08 of the radial range.
    pub width: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// v/2, φ/2, (r, θ), φ/2, v/2.
    Split,
    /// One interpolation in four dimensions.
    Unsplit,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interpolation {
    Spline,
    Lagrange,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Maxwellian {
    Local,
    Canonical,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MomentRule {
    /// Gauss's points, which crowd at both ends.
    Gauss,
    /// The lower half of Gauss's points on twice the range. They are closer where ions resonate with a wave.
    HalfGauss,
}

/// Two beams, at ± `velocity` along the field. Both are in the ion's units on the reference surface.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FastParticles {
    /// Of the ions' density.
    pub fraction: f64,
    /// In the ions' v_t.
    pub velocity: f64,
    /// Over the ions'. Default: 1.
    #[serde(default = "one")]
    pub temperature: f64,
}

/// It moves thermal ions into two beams at ± `velocity` along the field, as charge exchange does, and so adds no particles.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct BeamsTable {
    /// The rate at which that adds energy, beside `heat`.
    pub power: f64,
    /// In the main ion's v_t on the reference surface.
    pub velocity: f64,
    /// Over its temperature there. Default: 1.
    #[serde(default = "one")]
    pub temperature: f64,
}

fn one() -> f64 {
    1.0
}

/// The ranks along each axis. Those left out are chosen.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Along r.
    pub radial: Option<usize>,
    /// Along μ.
    pub magnetic_moment: Option<usize>,
}
