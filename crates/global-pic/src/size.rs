//! How large a model's mesh and field equations are, without building them.

use crate::model::{Model, Preconditioner, pade_species};
use crate::{aligned, spline};

pub struct Size {
    /// The modes that the filter keeps.
    pub modes: f64,
    pub cells: f64,
    /// The values of one whole mesh.
    pub values: f64,
    /// Those of the splines' field equations, and of their Cholesky factors.
    pub matrix_entries: f64,
    pub factor_entries: f64,
    /// The points of the equilibrium's table, if it has one.
    pub samples: f64,
}

impl Size {
    pub fn of(model: &Model) -> Self {
        let Some(splines) = &model.splines else {
            let mesh = aligned::Mesh::whole(model);
            let (modes, cells) = (aligned::Modes::estimate(model, &mesh), (mesh.plane_points() * model.slabs()) as f64);
            return Self {
                modes,
                cells,
                values: 2.0 * mesh.nodes() as f64,
                matrix_entries: 0.0,
                factor_entries: 0.0,
                samples: 0.0,
            };
        };
        let (mesh, torus) = (spline::Mesh::new(model), &model.plasma.torus);
        let [modes, bands] = spline::Modes::estimate(model, &mesh);
        // The modes of one ring that have one n, and those that share a factor.
        let band = if torus.is_pinch() { 1.0 } else { modes / bands.max(1.0) };
        let families =
            torus.periods().map(|periods| if model.plasma.nonlinear { periods / model.wedges / 2 + 1 } else { 1 });
        let family = families.map_or(band, |families| modes / (mesh.rings() as f64 * f64::from(families)));
        let block = match splines.preconditioner {
            Preconditioner::Jacobi => 0.0,
            Preconditioner::Toroidal => band,
            Preconditioner::Family => family,
        };
        let (fields, magnetic) = (1.0 + pade_species(&model.plasma).count() as f64, 2.0 * (model.moments() - 1) as f64);
        let couplings = spline::couplings(model, &mesh, &torus.shape());
        let reach = modes * mesh.degree as f64;
        Self {
            modes,
            cells: (mesh.cells * mesh.points * mesh.slabs) as f64,
            values: 4.0 * mesh.layout(mesh.slabs).nodes() as f64,
            samples: torus
                .annulus
                .shape
                .as_ref()
                .map_or(0.0, |shape| shape.table.counts.iter().product::<usize>() as f64),
            matrix_entries: 1.5 * reach * couplings * (3.0 * fields + 2.0 * magnetic),
            factor_entries: 1.2 * reach * block * (fields * fields + magnetic),
        }
    }
}
