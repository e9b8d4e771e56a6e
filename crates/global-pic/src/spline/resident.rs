//! The field equations' matrices and factors on a device, in the forms that `algebra.c` reads.

use super::Modes;
use super::matrices::{Block, Row};
use device::{Array, Device, Kernel, Program, Source};
use numerics::Complex;
use std::io;
use std::ops::Range;

const GROUP: usize = 256;
const PANEL_ROWS: usize = 64;
const ROW_ITEMS: usize = 8;
/// The most work-groups that share a sum.
const PARTS: usize = 256;

pub struct Resident {
    pub device: Device,
    program: Program,
    combine: Kernel,
    sum_products: Kernel,
    /// Each mode's multiplicity, and again if it is zonal.
    weights: Array<[f64; 2]>,
    parts: Array<[f64; 2]>,
}

pub struct Sparse {
    kernel: Kernel,
    starts: Array<u32>,
    columns: Array<u32>,
    entries: Array<Complex>,
}

pub struct Panels {
    kernel: Kernel,
    firsts: Array<u32>,
    panels: Array<u32>,
    entries: Array<Complex>,
    order: Array<u32>,
    work: Array<Complex>,
}

/// Where each of some parts starts, and then where the last ends.
fn starts(lengths: impl Iterator<Item = usize>) -> io::Result<Vec<u32>> {
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(u32::try_from(*end))
    });
    let all = [Ok(0)].into_iter().chain(ends).collect::<Result<_, _>>();
    all.map_err(|_| io::Error::other("a field equation is past a device's limit of 2³² entries"))
}

impl Resident {
    pub fn new(device: &Device, modes: &Modes) -> io::Result<Self> {
        let program = device.compile(
            Source::new::<f64>(GROUP)
                .define_all([("ROW_ITEMS", ROW_ITEMS), ("PANEL_ROWS", PANEL_ROWS), ("SLICES", GROUP / PANEL_ROWS)])
                .code(include_str!("algebra.c")),
        )?;
        let [combine, sum_products] = program.kernels(["combine", "sum_products"])?;
        let weights = modes.all.iter().map(|mode| [mode.multiplicity, mode.multiplicity * f64::from(mode.is_zonal())]);
        Ok(Self {
            weights: device.upload(&weights.collect::<Vec<_>>())?,
            parts: device.array(PARTS)?,
            device: device.clone(),
            program,
            combine,
            sum_products,
        })
    }

    pub fn sparse(&self, rows: &[Row]) -> io::Result<Sparse> {
        let (columns, entries): (Vec<u32>, Vec<Complex>) = rows.iter().flatten().copied().unzip();
        Ok(Sparse {
            kernel: self.program.kernel("multiply_rows")?,
            starts: self.device.upload(&starts(rows.iter().map(Vec::len))?)?,
            columns: self.device.upload(&columns)?,
            entries: self.device.upload(&entries)?,
        })
    }

    pub fn panels(&self, blocks: &[Block]) -> io::Result<Panels> {
        let (sizes, mut cuts) = (|| blocks.iter().map(|block| block.unknowns.len()), Vec::new());
        for ((block, size), place) in blocks.iter().zip(sizes()).zip(starts(sizes())?) {
            cuts.extend(
                (0..size).step_by(PANEL_ROWS).map(|row| (block, place as usize, row..size.min(row + PANEL_ROWS))),
            );
        }
        let parts: Vec<Vec<Complex>> = parallel::map(&cuts, |(block, _, rows)| block.factors.panel(rows.clone()));
        let offsets = starts(parts.iter().map(Vec::len))?;
        let panels = cuts.iter().zip(&parts).zip(offsets).flat_map(|(((_, place, rows), entries), offset)| {
            [place + rows.start, rows.len(), entries.len() / rows.len() - rows.len(), offset as usize].map(|n| n as u32)
        });
        let order: Vec<u32> = blocks.iter().flat_map(|block| &block.unknowns).copied().collect();
        Ok(Panels {
            kernel: self.program.kernel("substitute")?,
            firsts: self.device.upload(&starts(sizes().map(|size| size.div_ceil(PANEL_ROWS)))?)?,
            panels: self.device.upload(&panels.collect::<Vec<_>>())?,
            entries: self.device.upload(&parts.concat())?,
            work: self.device.array(order.len())?,
            order: self.device.upload(&order)?,
        })
    }

    pub fn combine(
        &self,
        (to, at): (&Array<Complex>, usize),
        [keep, add]: [f64; 2],
        (from, part): (&Array<Complex>, Range<usize>),
    ) {
        assert!(at + part.len() <= to.len() && part.end <= from.len(), "a part is within its vector");
        let [at, first, count] = [at, part.start, part.len()].map(|n| n as u32);
        self.combine.items(part.len(), 32 * part.len(), &[to, &at, &keep, &add, from, &first, &count]);
    }

    /// If `weighted` it is over the modes alone, and the second is over the zonal ones.
    pub fn products(&self, a: &Array<Complex>, b: &Array<Complex>, weighted: bool) -> [f64; 2] {
        let count = if weighted { self.weights.len() } else { a.len() };
        let (groups, weighted) = (count.div_ceil(4 * GROUP).min(PARTS), u32::from(weighted));
        self.sum_products.groups(groups, 32 * count, &[a, b, &self.weights, &weighted, &(count as u32), &self.parts]);
        self.parts.head(groups).iter().fold([0.0; 2], |sums, part| [sums[0] + part[0], sums[1] + part[1]])
    }
}

impl Sparse {
    pub fn multiply(&self, vector: &Array<Complex>, to: &Array<Complex>) {
        let (Self { kernel, starts, columns, entries }, rows) = (self, self.starts.len() - 1);
        let bytes = columns.bytes() + entries.bytes() + 2 * to.bytes();
        kernel.items(ROW_ITEMS * rows, bytes, &[starts, columns, entries, vector, to, &(rows as u32)]);
    }
}

impl Panels {
    pub fn solve(&self, given: &Array<Complex>, to: &Array<Complex>) {
        let Self { kernel, firsts, panels, entries, order, work } = self;
        if order.len() < to.len() {
            to.clear();
        }
        kernel.groups(firsts.len() - 1, 2 * entries.bytes(), &[firsts, panels, entries, order, given, work, to]);
    }
}
