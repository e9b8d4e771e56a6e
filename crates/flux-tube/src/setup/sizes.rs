//! The sizes of a grid, of its parts on ranks and of the solvers' work arrays. The cost model and the solvers share them.

use crate::keys::{Axis, MomentRule, Scheme};
use parallel::ProcessGrid;
use serde::{Deserialize, Serialize};

/// The axes that can be split, by case key. Consecutive ranks differ along the first, which talks most.
pub const AXES: [&str; 5] = ["ky", "parallel", "velocity", "magnetic_moment", "species"];
pub const KY: usize = 0;
pub const Z: usize = 1;
pub const VELOCITY: usize = 2;
pub const MOMENT: usize = 3;
pub const SPECIES: usize = 4;
/// How far the stencils reach along z and v∥, and so the fewest points that a rank can hold.
pub const REACH: usize = 2;

pub type Decomposition = ProcessGrid<5>;

/// The implicit scheme's speeds are a multiple of this, for the vectors of its collisions.
pub const SPEED_MULTIPLE: usize = 4;

/// A pipeline hides all but about one batch's messages, and each batch costs a little latency.
pub const BATCHES: usize = 16;
/// Right-hand sides that are solved together, as products of matrices.
pub const PANEL: usize = 48;
/// The most vectors in the basis of Arnoldi's process, and in that of the inner iteration that collisions need.
pub const ARNOLDI_STEPS: usize = 160;
pub const GMRES_STEPS: usize = 60;
/// Runge–Kutta schemes of order four are stable for |λΔt| up to this, in the whole left half plane.
pub const STABILITY_RADIUS: f64 = 2.6;

/// How many of φ, A∥ and δB∥ there are.
pub fn field_count(physics: &plasma::Physics) -> usize {
    1 + usize::from(physics.beta > 0.0) + usize::from(physics.compressible)
}

/// How many gyro-averages the implicit scheme stores for each point: J₀, and J₁ if δB∥ or collisions need it.
pub fn gyroaverage_shapes(physics: &plasma::Physics) -> usize {
    1 + usize::from(physics.compressible || physics.collisions == Some(plasma::CollisionModel::Sugama))
}

/// The sizes of the grid along the field line and in velocity.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Resolution {
    pub poloidal_turns: usize,
    /// Points per poloidal turn.
    pub parallel_points: usize,
    pub velocity_points: usize,
    pub magnetic_moment_points: usize,
}

impl Axis {
    pub fn of(self, grid: Resolution) -> usize {
        [grid.poloidal_turns, grid.parallel_points, grid.velocity_points, grid.magnetic_moment_points][self as usize]
    }
}

/// The grid at this level of refinement. Each level halves the error of each of these axes, but for the length.
pub fn refined(scheme: Scheme, first: Resolution, axes: &[Axis], level: i32) -> Resolution {
    let scale = |axis: Axis, points: usize, (ratio, multiple): (f64, f64)| {
        if level == 0 || !axes.contains(&axis) {
            return points;
        }
        let scaled = (points as f64 * ratio.powi(level) / multiple).round() * multiple;
        let least = if scheme == Scheme::Implicit { multiple as usize } else { 1 };
        (scaled as usize).max(points + least * level as usize)
    };
    // The ratio and the multiple of each axis. Where particles turn, the implicit scheme is of second order at best; along
    // the speed it converges faster than any power.
    let [along, velocity, moment] = match scheme {
        Scheme::Explicit => [(1.26, 2.0), (1.33, 8.0), (1.41, 1.0)],
        Scheme::Implicit => [(1.5, 2.0), (1.41, 4.0), (1.26, SPEED_MULTIPLE as f64)],
    };
    Resolution {
        poloidal_turns: first.poloidal_turns,
        parallel_points: scale(Axis::ParallelPoints, first.parallel_points, along),
        velocity_points: scale(Axis::VelocityPoints, first.velocity_points, velocity),
        magnetic_moment_points: scale(Axis::MagneticMomentPoints, first.magnetic_moment_points, moment),
    }
}

/// The next length of a tube. It grows by the same at each end.
pub fn longer(turns: usize) -> usize {
    turns + 2 * (turns / 4).max(1)
}

impl MomentRule {
    pub fn nodes(self, points: usize) -> usize {
        points - usize::from(self == Self::Gkv)
    }
}

/// Where the nodes in velocity lie.
#[derive(Clone, Copy, Debug)]
pub struct VelocitySpace {
    pub scheme: Scheme,
    /// It bounds v∥, and v⊥ where the field is weakest.
    pub max_velocity: f64,
    /// By what part the spacing at v∥ = 0, where particles are trapped, is less than in the tails.
    pub packing: f64,
    pub moment_rule: MomentRule,
}

/// The perpendicular modes.
#[derive(Clone, Copy, Debug)]
pub enum Wavenumbers {
    /// One ballooning mode: in a tokamak each turn of the tube is one kx, and they are joined end to end.
    Ballooning { kx: f64, ky: f64 },
    /// A periodic box with kx = −x_harmonics..=x_harmonics and ky = 0..=y_harmonics, in these steps.
    Box { kx_min: f64, ky_min: f64, x_harmonics: usize, y_harmonics: usize },
}

impl Wavenumbers {
    /// The least kx and ky.
    pub fn spacing(self) -> [f64; 2] {
        if let Self::Box { kx_min, ky_min, .. } = self { [kx_min, ky_min] } else { self.largest() }
    }

    /// The largest kx and ky.
    pub fn largest(self) -> [f64; 2] {
        match self {
            Self::Ballooning { kx, ky } => [kx.abs(), ky],
            Self::Box { kx_min, ky_min, x_harmonics, y_harmonics } => {
                [kx_min * x_harmonics as f64, ky_min * y_harmonics as f64]
            }
        }
    }
}
