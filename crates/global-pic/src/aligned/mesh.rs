//! The sizes of the field-aligned mesh.

use crate::charge::Layout;
use crate::model::Model;
use crate::ranks::Domain;
use device::Source;

/// A ring's points are followed by copies of its first two, since rounding can put α at a whole turn.
pub const GHOSTS: usize = 2;

/// A value on the plane before a slab, and on the plane after it.
pub type Node<T> = [T; 2];

/// Arrays of nodes are `[ring][slab][point]`, and every ring has room for the outermost one's points.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub inner: f64,
    pub spacing: f64,
    /// There is one more ring than this.
    pub cells: usize,
    pub outermost: usize,
    /// Rings differ by multiples of this many points, so that few lengths need transforms.
    pub granule: f64,
    /// The granules lost from one ring to the next. It has few enough bits to be exact in `f32`.
    pub taper: f64,
    pub domain: Domain,
}

impl Mesh {
    pub const FEWEST_POINTS: f64 = 4.0;

    pub fn new(model: &Model, domain: Domain) -> Self {
        let (annulus, outermost) = (&model.plasma.torus.annulus, model.poloidal_cells);
        let (spacing, granule) =
            (annulus.width() / model.radial_cells as f64, (outermost / 128).next_power_of_two().max(2) as f64);
        let taper = (4096.0 * outermost as f64 * spacing / (annulus.range[1] * granule)).round() / 4096.0;
        Self { inner: annulus.range[0], spacing, cells: model.radial_cells, outermost, granule, taper, domain }
    }

    /// The mesh of all ranks together.
    pub fn whole(model: &Model) -> Self {
        Self::new(model, Domain { slabs: model.slabs(), own: 0..model.slabs() })
    }

    pub fn radius(&self, ring: usize) -> f64 {
        self.inner + ring as f64 * self.spacing
    }

    /// The kernels compute the same, which is faster than looking it up.
    pub fn points(&self, ring: usize) -> usize {
        let lost = self.granule * (self.taper * (self.cells - ring) as f64 + 0.5).floor();
        (self.outermost as f64 - lost).max(Self::FEWEST_POINTS) as usize
    }

    pub fn plane_points(&self) -> usize {
        (0..=self.cells).map(|ring| self.points(ring)).sum()
    }

    /// Nodes from one slab to the next.
    pub fn pitch(&self) -> usize {
        self.outermost + GHOSTS
    }

    /// Nodes from one ring to the next.
    pub fn ring_pitch(&self) -> usize {
        self.pitch() * self.domain.own.len()
    }

    pub fn layout(&self) -> Layout {
        Layout {
            inner: self.inner,
            spacing: self.spacing,
            points: (0..=self.cells).map(|ring| self.points(ring)).collect(),
            ghosts: GHOSTS,
            reach: 1,
            slabs: self.domain.own.len(),
            pitch: self.pitch(),
            width: 2,
        }
    }

    pub fn constants(&self, source: Source) -> Source {
        source
            .define_all([("SPACING", self.spacing), ("PER_SPACING", self.spacing.recip()), ("TAPER", self.taper)])
            .define_all([
                ("GRANULE", self.granule),
                ("OUTER_POINTS", self.outermost as f64),
                ("FEWEST_POINTS", Self::FEWEST_POINTS),
            ])
    }

    pub fn nodes(&self) -> usize {
        self.ring_pitch() * (self.cells + 1)
    }
}
