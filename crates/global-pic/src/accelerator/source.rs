//! The sizes of work-groups, and the constants that all of a species' kernels share.

use crate::markers::{self, BLOCK, MOVING, PARTS};
use crate::maxwellian::Maxwellian;
use crate::model::Model;
use crate::ranks::Domain;
use crate::sources;
use device::Source;

pub const GROUP: usize = 128;
/// The markers of one item in a pass, which spreads the cost of its group's sums.
pub const CHUNK: usize = 8;
/// The nodes that a work-group's tile takes or leaves together.
pub const LINE: usize = 8;

pub fn constants(source: Source, model: &Model, species: usize, domain: &Domain, nodes: usize) -> Source {
    let (own, [inner, outer]) = (&model.plasma.kinetic[species], model.plasma.torus.annulus.range);
    let source = source
        .define_all([
            ("RADIUS", markers::RADIUS),
            ("POLOIDAL", markers::POLOIDAL),
            ("TOROIDAL", markers::TOROIDAL),
            ("VELOCITY", markers::VELOCITY),
            ("WEIGHT", markers::WEIGHT),
            ("MOMENT", markers::MOMENT),
            ("VOLUME", markers::VOLUME),
        ])
        .define_all([("BLOCK", BLOCK), ("PARTS", PARTS), ("MOVING", MOVING), ("CHUNK", CHUNK), ("LINE", LINE)])
        .define_all([("ALL_SLABS", domain.slabs), ("FIRST_SLAB", domain.own.start), ("SLABS", domain.own.len())])
        .define_all([("NODES", nodes), ("MOMENTS", model.moments()), ("POTENTIALS", model.potentials())])
        .define_all([("CELLS", model.radial_cells), ("ANGLES", sources::ANGLES)])
        .define("SUMMED", model.integrator.is_summed())
        .define_all([("INNER", inner), ("OUTER", outer), ("WEDGES", model.wedges.into())]);
    Maxwellian::new(own).constants(source)
}
