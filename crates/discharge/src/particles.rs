//! The grid, and one species' particles on it.

use numerics::simd::Real;
use run::Precision;
use run::checkpoint::Array;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A cell's word of charge holds the sum of its particles' fractions below this bit, and their number above.
const COUNT_BIT: u32 = 44;
/// A word holds four times this many particles.
pub const MOST_IN_A_GROUP: usize = 1 << 18;

/// A place is a fixed-point number: its cell above bit `shift`, and its fraction of that cell below. A float would be too
/// coarse for a thermal ion's step.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Grid {
    pub cells: usize,
    pub shift: u32,
    pub gap: f64,
}

impl Grid {
    pub fn new(cells: usize, gap: f64) -> Self {
        Self { cells, shift: (31 - cells.next_power_of_two().ilog2()).min(24), gap }
    }

    /// The place of the far wall. It is at most 2³¹, so that no step can wrap a place back into the gap.
    pub fn end(self) -> u32 {
        (self.cells as u32) << self.shift
    }

    /// The cells of all places, those beyond the walls included.
    pub fn slots(self) -> usize {
        1 << (32 - self.shift)
    }

    pub fn spacing(self) -> f64 {
        self.gap / self.cells as f64
    }

    pub fn positions(self) -> Vec<f64> {
        (0..=self.cells).map(|node| self.gap * node as f64 / self.cells as f64).collect()
    }

    /// The length that a node stands for.
    pub fn width(self, node: usize) -> f64 {
        self.spacing() * if node == 0 || node == self.cells { 0.5 } else { 1.0 }
    }

    pub fn position(self, place: u32) -> f64 {
        self.gap * f64::from(place) / f64::from(self.end())
    }

    pub fn place(self, position: f64) -> u32 {
        ((position / self.gap * f64::from(self.end())) as u32).min(self.end() - 1)
    }

    /// The cell and the fraction of it.
    #[inline(always)]
    pub fn split(self, place: u32) -> (usize, f64) {
        let unit = f64::from_bits(u64::from(1023 - self.shift) << 52);
        ((place >> self.shift) as usize, f64::from(place & ((1 << self.shift) - 1)) * unit)
    }

    #[inline(always)]
    pub fn word(self, place: u32) -> u64 {
        u64::from(place & ((1 << self.shift) - 1)) | 1 << COUNT_BIT
    }

    #[inline(always)]
    pub fn interpolate(self, nodes: &[f64], place: u32) -> f64 {
        let (cell, fraction) = self.split(place);
        nodes[cell] + fraction * (nodes[cell + 1] - nodes[cell])
    }

    pub fn deposit(self, nodes: &mut [f64], place: u32, amount: f64) {
        let (cell, fraction) = self.split(place);
        nodes[cell] += amount * (1.0 - fraction);
        nodes[cell + 1] += amount * fraction;
    }
}

/// Its velocity along x is half a step behind its place.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Particle {
    pub place: u32,
    pub velocity: [f64; 3],
}

/// Those along x lie apart, since the push needs no others.
pub enum Velocities {
    Single(Vec<f32>, Vec<[f32; 2]>),
    Double(Vec<f64>, Vec<[f64; 2]>),
}

macro_rules! either {
    ($velocities:expr, |$along:ident, $across:ident| $work:expr) => {
        match $velocities {
            Velocities::Single($along, $across) => $work,
            Velocities::Double($along, $across) => $work,
        }
    };
}

pub struct Particles {
    pub grid: Grid,
    pub places: Vec<u32>,
    pub velocities: Velocities,
    /// A word for each slot, kept in step with the places. Integer sums are exact in any order.
    pub charge: Vec<u64>,
}

impl Particles {
    pub fn new(grid: Grid, precision: Precision) -> Self {
        let velocities = match precision {
            Precision::F32 => Velocities::Single(Vec::new(), Vec::new()),
            Precision::F64 => Velocities::Double(Vec::new(), Vec::new()),
        };
        Self { grid, places: Vec::new(), velocities, charge: vec![0; grid.slots()] }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Particle {
        let velocity = either!(&self.velocities, |along, across| [along[index], across[index][0], across[index][1]]
            .map(Real::to_f64));
        Particle { place: self.places[index], velocity }
    }

    pub fn iter(&self) -> impl Iterator<Item = Particle> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The same as [`Self::get`] for each index, with one choice of precision for all.
    #[inline(always)]
    pub fn visit(&self, indices: impl Iterator<Item = usize>, mut work: impl FnMut(usize, Particle)) {
        either!(&self.velocities, |along, across| {
            let (places, along, across) = (&self.places[..], &along[..self.len()], &across[..self.len()]);
            for index in indices {
                let velocity = [along[index].to_f64(), across[index][0].to_f64(), across[index][1].to_f64()];
                work(index, Particle { place: places[index], velocity });
            }
        });
    }

    pub fn set_velocity(&mut self, index: usize, [x, y, z]: [f64; 3]) {
        either!(&mut self.velocities, |along, across| (along[index], across[index]) = (x as _, [y as _, z as _]));
    }

    fn count_in(&mut self, place: u32) {
        let word = &mut self.charge[(place >> self.grid.shift) as usize];
        *word = word.wrapping_add(self.grid.word(place));
    }

    pub fn add(&mut self, Particle { place, velocity: [x, y, z] }: Particle) {
        self.places.push(place);
        self.count_in(place);
        either!(&mut self.velocities, |along, across| {
            along.push(x as _);
            across.push([y as _, z as _]);
        });
    }

    /// The last particle takes its index.
    pub fn remove(&mut self, index: usize) -> Particle {
        let particle = self.get(index);
        self.places.swap_remove(index);
        either!(&mut self.velocities, |along, across| {
            along.swap_remove(index);
            across.swap_remove(index);
        });
        let word = &mut self.charge[(particle.place >> self.grid.shift) as usize];
        *word = word.wrapping_sub(self.grid.word(particle.place));
        particle
    }

    pub fn pop(&mut self) -> Option<Particle> {
        Some(self.remove(self.len().checked_sub(1)?))
    }

    /// Moves to another grid, and counts the charge afresh.
    pub fn regrid(&mut self, grid: Grid) {
        let (old, new) = (u64::from(self.grid.end()), u64::from(grid.end()));
        (self.grid, self.charge) = (grid, vec![0; grid.slots()]);
        for index in 0..self.len() {
            self.places[index] = (u64::from(self.places[index]) * new / old).min(new - 1) as u32;
            self.count_in(self.places[index]);
        }
    }

    /// Adds each node's share of the particles, by linear weights.
    pub fn add_numbers(&self, nodes: &mut [f64]) {
        // Both parts of a word are below 2⁵², where this conversion is exact and vectorises.
        let real = |bits: u64| f64::from_bits(bits | 0x433 << 52) - 2f64.powi(52);
        let (unit, words) = (1.0 / f64::from(1 << self.grid.shift), &self.charge[..self.grid.cells]);
        let upper = |word: u64| unit * real(word & ((1 << COUNT_BIT) - 1));
        nodes.iter_mut().zip(words).for_each(|(node, &word)| *node += real(word >> COUNT_BIT) - upper(word));
        nodes[1..].iter_mut().zip(words).for_each(|(node, &word)| *node += upper(word));
    }

    /// Lends these sets of one species, which are the part `own` of `total` particles, to a checkpoint.
    pub fn arrays<'a>(name: &str, sets: Vec<&'a mut Self>, total: usize, own: Range<usize>) -> [Array<'a>; 3] {
        let (mut places, mut singles, mut doubles) = (Vec::new(), [Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        for set in sets {
            places.push(&mut set.places[..]);
            match &mut set.velocities {
                Velocities::Single(along, across) => {
                    singles[0].push(&mut along[..]);
                    singles[1].push(across.as_flattened_mut());
                }
                Velocities::Double(along, across) => {
                    doubles[0].push(&mut along[..]);
                    doubles[1].push(across.as_flattened_mut());
                }
            }
        }
        let axes = |width: usize| [("particle", total, own.clone()), ("component", width, 0..width)];
        let [along, across] = [(0, "along"), (1, "across")].map(|(part, direction)| {
            let (name, width) = (format!("{name} velocity {direction}"), part + 1);
            match std::mem::take(&mut singles[part]) {
                blocks if blocks.is_empty() => {
                    Array::new(name, &axes(width), std::mem::take(&mut doubles[part]), width)
                }
                blocks => Array::new(name, &axes(width), blocks, width),
            }
        });
        [Array::new(format!("{name} place"), &axes(1), places, 1), along, across]
    }
}
