//! The implicit scheme's collisions on a device.

use super::grid::{self, Grid};
use crate::implicit::collision_tables::{
    ABOVE, AROUND, BELOW, CAP, COSINE, CollisionTables, KINDS, PIVOT, ROWS, SINE, WIDTH,
};
use crate::implicit::fixed::Fixed;
use crate::scattering::partners;
use device::{Array, Device, Kernel};
use numerics::simd::Real;
use plasma::CollisionModel;
use std::io;

/// `collisions.c` describes its tables.
pub struct Collider<T> {
    rows: Array<T>,
    locals: Array<T>,
    norms: Array<T>,
    wavenumbers: Array<T>,
    kernel: Kernel,
}

impl<T: Real> Collider<T> {
    /// It must be given its tables before use. `wavenumbers` are k⊥ as `[mode][z]`.
    pub fn new(
        device: &Device,
        fixed: &Fixed<T>,
        (kind, lanes): (CollisionModel, usize),
        wavenumbers: &[T],
    ) -> io::Result<Self> {
        let (Fixed { model, layout, .. }, pitch) = (fixed, fixed.model.grid.pitch());
        let (speeds, partners) = (pitch.speeds.len(), partners(&model.plasma, kind));
        let (locals, cells) =
            (if model.physics.centrifugal { layout.nodes() } else { 1 }, || pitch.cells.iter().map(Vec::len));
        let source = grid::source(fixed, lanes, (4 * layout.species * speeds).next_power_of_two().clamp(32, 256))
            .define_all([("BELOW", BELOW), ("PIVOT", PIVOT), ("ABOVE", ABOVE), ("AROUND", AROUND), ("EXTENT", WIDTH)])
            .define_all([
                ("COSINE", COSINE),
                ("SINE", SINE),
                ("ROWS", ROWS),
                ("WIDTH", CollisionTables::<T>::width(speeds)),
            ])
            .define_all([("PARTNERS", partners), ("LOCALS", locals), ("MOST_CELLS", cells().max().unwrap_or(1))])
            .define("CAP", CAP)
            .indices("CELLS", cells());
        let each = layout.species * speeds * speeds + partners * partners * KINDS * (2 * speeds + 2);
        Ok(Self {
            rows: device.array(ROWS * layout.all_points())?,
            locals: device.array(locals * each)?,
            norms: device.array(KINDS * layout.nodes())?,
            wavenumbers: device.upload(wavenumbers)?,
            kernel: device.compile(source.code(include_str!("collisions.c")))?.kernel("collide_cells")?,
        })
    }

    pub fn take(&self, tables: &CollisionTables<T>) {
        let locals = tables.local.iter().flat_map(|local| {
            let exchanges = local.exchanges.iter().flat_map(|own| [&own.shape[..], &own.weighted, &own.weights]);
            local.spread.iter().chain(exchanges.flatten()).copied()
        });
        self.rows.write(0, &tables.rows);
        self.locals.write(0, &Vec::from_iter(locals));
        self.norms.write(0, &Vec::from_iter(tables.cells.iter().flat_map(|own| own.1)));
    }

    /// Sets `after` to what collisions make of `solution` less `collided`, and `collided` to that change.
    pub fn apply(&self, grid: &Grid<T>, [solution, collided, scratch, after]: [&Array<T>; 4]) {
        let Self { rows, locals, norms, wavenumbers, kernel } = self;
        kernel.groups(
            wavenumbers.len(),
            4 * solution.bytes() + grid.shapes.bytes(),
            &[solution, collided, scratch, after, &grid.shapes, rows, locals, norms, wavenumbers],
        );
    }
}
