//! The `[global_pic]` table. Its doc comments are its schema and its reference.

use case::OneOrMany;
use global::Keys;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const KEYS: Keys = Keys("global_pic");

/// Global PIC's numerics. ρ and v_t are the ion's on the reference surface, and k is the largest ky that is kept or
/// asked for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalPicTable {
    /// The mesh of the fields. Default: `field-aligned` where it can run.
    pub(crate) mesh: Option<MeshKind>,
    /// 2 or 3. Default: 3.
    pub(crate) spline_degree: Option<usize>,
    /// Across the radial range. Default: k per unit length, or if linear 3k (2k on splines); at least 32, or 64 with
    /// kinetic electrons.
    pub(crate) radial_cells: Option<usize>,
    /// Around the outermost ring. Default: 10 to a wave if linear, else 4; on splines 7 and 3.5.
    pub(crate) poloidal_cells: Option<usize>,
    /// Around the whole torus. Default: 8 `filter_width`/q and at least 16; on splines 4 to a wave, or 1 for a single
    /// n.
    pub(crate) toroidal_cells: Option<usize>,
    /// The torus is this many copies of what is run. In a stellarator it divides the field periods. Default: n if
    /// linear, else for ky ρ up to 0.1 apart; on splines as many as the modes allow; 1 if the case gives
    /// `toroidal_cells`, `markers_per_cell` or `toroidal_modes`.
    pub(crate) wedges: Option<OneOrMany>,
    /// Noise goes as the modes over the markers, whatever the mesh. Default: for each share and each mode kept, 500; if
    /// linear 200, and at least 200,000; more if it collides often.
    pub(crate) markers: Option<u64>,
    /// In place of `markers`.
    pub(crate) markers_per_cell: Option<f64>,
    /// Each species' relative number of markers on splines, by name. Default: a quarter of its thermal speed over the
    /// ion's, from 1 to 10.
    pub(crate) marker_shares: Option<BTreeMap<String, f64>>,
    /// The largest speed, in v_t. Default: 5.
    pub(crate) max_velocity: Option<f64>,
    /// The bands of pitch and the speeds of `trapped` electrons. Default: [16, 24] if linear, else [8, 12].
    pub(crate) trapped_points: Option<[usize; 2]>,
    /// The points of every gyro-ring: an even number from 4 to 32 on the field-aligned mesh. Default: there 2 + 10kρ if
    /// linear, else 4kρ.
    pub(crate) ring_points: Option<usize>,
    /// In its place on splines: a ring has 2.7 + 1.4 k⊥ρ points for this k⊥, from 4 to 64, which averages to 0.6%.
    /// Default: 2k if linear, else k.
    pub(crate) ring_wavenumber: Option<f64>,
    /// The default step of `rk2` is a quarter as long. Default: `rk4`.
    pub(crate) integrator: Option<Integrator>,
    /// On splines, orbits are integrated in r and θ, or in R and Z. Default: `flux`.
    pub(crate) orbit_coordinates: Option<Coordinates>,
    /// The n that a nonlinear run keeps beside 0. Default: all.
    pub(crate) toroidal_modes: Option<OneOrMany>,
    /// The largest size of m − nq. Default: 5 if linear, else 4; 3 with kinetic electrons.
    pub(crate) filter_width: Option<f64>,
    /// The largest ky of a nonlinear run. Default: 1/ρ, or that of n = 2 if its `toroidal_modes` are only 0.
    pub(crate) max_wavenumber: Option<f64>,
    /// For conjugate gradients on splines: the diagonal, or Cholesky's factors for each n or each family. Exact factors
    /// solve directly. Default: `family` in a stellarator, if its factors are small; else `toroidal`.
    pub(crate) preconditioner: Option<Preconditioner>,
    /// On the relative residual; on splines, on the error in the energy's norm, and harmonics of the equilibrium below
    /// ten times this are left out. Default: 10⁻⁶, or 10⁻⁴ in a stellarator unless `jacobi`.
    pub(crate) poisson_tolerance: Option<f64>,
    /// If `false`, the surface mean of φ is removed. Default: `true`.
    pub(crate) zonal_flows: Option<bool>,
    /// Whether φ changes v∥ in a nonlinear run. Default: `true`.
    pub(crate) parallel_nonlinearity: Option<bool>,
    /// The rate at which the weights decay. Default: 0 if linear or neoclassical, else 0.025 over the eddy time.
    pub(crate) noise_control: Option<f64>,
    /// Whether that decay gives back the density, flow and energy of each eddy, or only of each surface. Default: `true`.
    pub(crate) spare_eddies: Option<bool>,
    /// The rate at which a nonlinear run's temperature relaxes. Default: 0.05 over the eddy time.
    pub(crate) heat_source: Option<f64>,
    /// The rate at which a nonlinear run's weights decay at each wall. Default: 1 over the eddy time; 0 in a screw pinch or a neoclassical run.
    pub(crate) buffer_rate: Option<f64>,
    /// The part of the radial range that each buffer fills. Default: 0.1.
    pub(crate) buffer_width: Option<f64>,
    /// On a linear mode's errors. Default: 0.02, or 0.005 in a pinch.
    pub(crate) tolerance: Option<f64>,
    /// Whether a linear run measures the error from its numerical keys. If not, as with `time.steps`, its modes are
    /// `unconverged`. Default: `true`.
    pub(crate) convergence_check: Option<bool>,
    /// How often a linear run may refine its mesh, step and markers, or turbulence its markers. Default: 2, or 0 if the
    /// case gives any of those.
    pub(crate) refinements: Option<usize>,
    /// The time between diagnostics. Default: up to 0.5 R₀/v_t if linear, else the eddy time.
    pub(crate) sample_interval: Option<f64>,
    /// The first δf/f₀, in ρ*. Default: 1.
    pub(crate) initial_amplitude: Option<f64>,
    /// How threads or work-groups share the charge's mesh. Only devices have `binned`. Default: `auto`.
    pub(crate) deposition: Option<Deposition>,
    /// The part of the markers that the CPU keeps beside a device. Default: measured.
    pub(crate) cpu_share: Option<f64>,
    /// The steps between sorts. Default: R₀/v_t, in 4 to 20 steps.
    pub(crate) sort_interval: Option<u64>,
    pub(crate) decomposition: Option<DecompositionTable>,
}

impl GlobalPicTable {
    pub(crate) fn has_splines(&self) -> bool {
        self.mesh == Some(MeshKind::Spline)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MeshKind {
    FieldAligned,
    Spline,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Integrator {
    /// The midpoint rule.
    Rk2,
    /// The classical fourth-order scheme.
    Rk4,
}

/// How the threads of a rank, or the work-groups of a device, share the charge's mesh.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deposition {
    Auto,
    /// Each owns the rings of its own markers, and ghost rings beside them.
    Tiles,
    /// Each has a copy of the whole mesh.
    Replicas,
    /// All add to one mesh.
    Atomics,
    /// A device sorts the rings' points into cells, and then sums each cell's. Threads use tiles.
    Binned,
}

/// What conjugate gradients take for the field equation's inverse.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preconditioner {
    /// Its diagonal.
    Jacobi,
    /// Its Cholesky factors for each n, which are exact if the equilibrium is axisymmetric.
    Toroidal,
    /// Those for each family of n that the equilibrium couples, which are exact.
    Family,
}

/// Those of the poloidal plane in which orbits are integrated.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coordinates {
    /// r and θ.
    Flux,
    /// R and Z.
    Cylindrical,
}

/// How ranks share the markers. What is left out is chosen.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Domains along the torus.
    pub toroidal: Option<usize>,
    /// Ranks in each domain.
    pub clones: Option<usize>,
}
