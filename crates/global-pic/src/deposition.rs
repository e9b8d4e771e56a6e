//! The choice of how the threads of a rank share the charge's mesh.

use crate::markers::band;
use crate::model::{Deposition, Model};
use crate::size::Size;

/// How far beyond its band a tile's charge often falls: by a gyro-ring, and by the drifts between two sorts.
pub fn ghost_width(model: &Model) -> f64 {
    8.0 * model.plasma.widest_gyroradius()
}

/// The copies of the mesh that the threads of a rank hold between them.
pub fn mesh_copies(model: &Model, method: Deposition, threads: usize) -> f64 {
    let ([inner, outer], ghosts) = (model.plasma.torus.annulus.range, ghost_width(model));
    let part = |tile: usize| {
        let [from, to] = band([inner, outer], threads, tile);
        ((to + ghosts).min(outer) - (from - ghosts).max(inner)) / (outer - inner)
    };
    match method {
        Deposition::Replicas => threads as f64,
        Deposition::Atomics => 8.0 / model.precision.bytes() as f64,
        _ => (0..threads).map(part).sum(),
    }
}

/// Tiles, unless their ghosts would outweigh the markers many times: an atomic sum is much slower than any other.
pub fn choose(model: &Model, threads: usize, clones: usize) -> Deposition {
    let nodes = Size::of(model).cells * clones as f64;
    match model.deposition {
        Deposition::Auto if mesh_copies(model, Deposition::Tiles, threads) * nodes > 50.0 * model.markers as f64 => {
            Deposition::Atomics
        }
        Deposition::Auto => Deposition::Tiles,
        chosen => chosen,
    }
}
