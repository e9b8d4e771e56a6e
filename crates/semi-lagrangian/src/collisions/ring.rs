//! Collisions on one ring. Arrays are rows along χ.

use super::landau::{COUNT, DEGREES, HERMITE, LAGUERRE};
use crate::grid::Grid;
use crate::model::Model;
use numerics::simd::{Real, prefetch};
use plasma::Species;
use std::ops::Range;

/// The points whose sums over v∥ stay in registers.
const TOGETHER: usize = 16;

/// A Maxwellian along one axis of the grid, and the polynomials that are orthonormal under it there.
struct Basis {
    maxwellian: Vec<f64>,
    /// `[node][degree]`. Those that the nodes are too few for are zero.
    polynomials: Vec<f64>,
    /// By χ: the part of the energy along the one polynomial that carries it.
    energy: Vec<f64>,
}

impl Basis {
    /// `place` gives the polynomials' variable and the energy, in T, at a node and a χ.
    fn new(weights: &[f64], [degrees, carrier, count]: [usize; 3], place: impl Fn(usize, usize) -> [f64; 2]) -> Self {
        let (nodes, zeros) = (weights.len(), |len: usize| vec![0.0; len * count]);
        let mut own = Self { maxwellian: zeros(nodes), polynomials: zeros(nodes * degrees), energy: zeros(1) };
        for point in 0..count {
            let (variable, energy): (Vec<f64>, Vec<f64>) = (0..nodes).map(|node| place(node, point).into()).unzip();
            let shape = |node: usize| (-energy[node]).exp().max(1e-140);
            let total: f64 = (0..nodes).map(|node| weights[node] * shape(node)).sum();
            let dot = |a: &[f64], b: &[f64]| {
                (0..nodes).map(|node| weights[node] * shape(node) * a[node] * b[node]).sum::<f64>() / total
            };
            let mut found = vec![vec![1.0; nodes]];
            for degree in 1..degrees.min(nodes) {
                let mut next: Vec<f64> = found[degree - 1].iter().zip(&variable).map(|(p, x)| p * x).collect();
                // Twice, so that they are orthogonal to rounding.
                for earlier in found.iter().chain(&found) {
                    let part = dot(&next, earlier);
                    next.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= part * earlier);
                }
                let size = dot(&next, &next).sqrt();
                found.push(next.iter().map(|value| value / size).collect());
            }
            own.energy[point] = found.get(carrier).map_or(0.0, |polynomial| dot(polynomial, &energy));
            for node in 0..nodes {
                own.maxwellian[node * count + point] = shape(node) / total;
                for (degree, values) in found.iter().enumerate() {
                    own.polynomials[(node * degrees + degree) * count + point] = values[node];
                }
            }
        }
        own
    }
}

pub struct Ring {
    /// ν with itself.
    pub rate: f64,
    parallel: Basis,
    across: Basis,
    /// `[μ][w]`: D M/Δv∥², between each w and the next.
    conductance: Vec<f64>,
    /// Each of this rank's μ, with its weight.
    moments: Vec<(usize, f64)>,
}

/// A thread's memory: a row for each of Hermite's polynomials, and three arrays of `[w]`.
pub struct Scratch([Vec<f64>; 4]);

impl Scratch {
    pub fn new(grid: &Grid) -> Self {
        Self([HERMITE, grid.velocities, grid.velocities, grid.velocities].map(|rows| vec![0.0; rows * grid.angles]))
    }
}

/// D among these `partners`, for v∥ and v⊥² in v_t.
fn diffusivity(own: &Species, partners: &[Species], speed: f64, across: f64) -> f64 {
    let x = (0.5 * (speed * speed + across)).sqrt().max(1e-3);
    let among = |other: &Species| {
        let rates = equations::collisions::rates(x, x * own.thermal_speed() / other.thermal_speed());
        0.5 * own.rate_with(other) * (rates.deflection * across + rates.parallel * speed * speed)
    };
    partners.iter().map(among).sum()
}

#[inline(always)]
fn add_products(out: &mut [f64], scale: f64, first: &[f64], second: &[f64]) {
    out.iter_mut().zip(first.iter().zip(second)).for_each(|(out, (a, b))| *out += scale * a * b);
}

impl Ring {
    /// The `partners` are all the species there.
    pub fn new(model: &Model, radius: f64, partners: &[Species], moments: Range<usize>) -> Self {
        let (grid, ion, count) = (&model.grid, model.plasma.kinetic[0].at(radius), model.grid.angles);
        let (rate, temperature) = (ion.collision_frequency, ion.temperature);
        let fields: Vec<f64> =
            (0..count).map(|point| model.plasma.torus.field_strength(radius, grid.angle(point))).collect();
        let spacing = |point: usize| grid.velocity_spacing / (fields[point] * (temperature / ion.mass).sqrt());
        let x = |node: usize, point: usize| grid.velocity(node) / grid.velocity_spacing * spacing(point);
        let y = |node: usize, point: usize| {
            if grid.drift_kinetic() { 1.0 } else { grid.moments[node].0 * fields[point] * ion.mass / temperature }
        };
        let parallel = Basis::new(&vec![1.0; grid.velocities], [HERMITE, 2, count], |node, point| {
            [x(node, point), 0.5 * x(node, point).powi(2)]
        });
        let weights: Vec<f64> = grid.moments.iter().map(|node| node.1).collect();
        let link = |moment: usize, index: usize| {
            let (point, Some(next)) = (index % count, parallel.maxwellian.get(index + count)) else { return 0.0 };
            let diffusivity =
                diffusivity(&ion, partners, x(index / count, point) + 0.5 * spacing(point), 2.0 * y(moment, point));
            diffusivity * (parallel.maxwellian[index] * next).sqrt() / spacing(point).powi(2)
        };
        let places = moments.clone().flat_map(|moment| (0..grid.velocities * count).map(move |index| (moment, index)));
        Self {
            rate,
            conductance: places.map(|(moment, index)| link(moment, index)).collect(),
            across: Basis::new(&weights, [LAGUERRE, 1, count], |node, point| [y(node, point); 2]),
            parallel,
            moments: moments.map(|moment| (moment, weights[moment])).collect(),
        }
    }

    /// In the order in which `ring.c` reads them.
    pub fn tables(&self) -> Vec<f64> {
        let Self { parallel, across, conductance, .. } = self;
        [
            &parallel.maxwellian[..],
            &parallel.polynomials,
            &across.maxwellian,
            &across.polynomials,
            &parallel.energy,
            &across.energy,
            conductance,
        ]
        .concat()
    }

    #[inline(always)]
    fn laguerre(&self, moment: usize, degree: usize, count: usize) -> &[f64] {
        &self.across.polynomials[(moment * LAGUERRE + degree) * count..][..count]
    }

    /// Sets `WIDTH` points of each row, from `start` on, to the sum over v∥ with its polynomial.
    #[inline(always)]
    fn project_parallel<const WIDTH: usize>(&self, start: usize, values: &[f64], rows: &mut [f64]) {
        let (count, mut sums) = (rows.len() / HERMITE, [[0.0; WIDTH]; HERMITE]);
        for (values, polynomials) in values.chunks(count).zip(self.parallel.polynomials.chunks(rows.len())) {
            for (degree, sums) in sums.iter_mut().enumerate() {
                add_products(sums, 1.0, &values[start..][..WIDTH], &polynomials[degree * count + start..][..WIDTH]);
            }
        }
        for (row, sums) in rows.chunks_mut(count).zip(sums) {
            row[start..][..WIDTH].copy_from_slice(&sums);
        }
    }

    /// Adds one μ's part to each polynomial's sum.
    #[inline(always)]
    fn project(&self, (moment, weight): (usize, f64), values: &[f64], rows: &mut [f64], sums: &mut [f64]) {
        let count = rows.len() / HERMITE;
        let whole = count / TOGETHER * TOGETHER;
        for start in (0..whole).step_by(TOGETHER) {
            self.project_parallel::<TOGETHER>(start, values, rows);
        }
        for start in whole..count {
            self.project_parallel::<1>(start, values, rows);
        }
        for (sums, [a, b]) in sums.chunks_mut(count).zip(DEGREES) {
            add_products(sums, weight, &rows[a * count..], self.laguerre(moment, b, count));
        }
    }

    /// Sets `values` to one μ of the δf that has these sums, over the Maxwellian in v∥.
    #[inline(always)]
    fn expand(&self, moment: usize, sums: &[f64], rows: &mut [f64], values: &mut [f64]) {
        let count = rows.len() / HERMITE;
        rows.fill(0.0);
        for (sums, [a, b]) in sums.chunks(count).zip(DEGREES) {
            add_products(&mut rows[a * count..], 1.0, sums, self.laguerre(moment, b, count));
        }
        for row in rows.chunks_mut(count) {
            row.iter_mut().zip(&self.across.maxwellian[moment * count..]).for_each(|(value, part)| *value *= part);
        }
        let rows: [&[f64]; HERMITE] = std::array::from_fn(|degree| &rows[degree * count..][..count]);
        for (values, all) in values.chunks_exact_mut(count).zip(self.parallel.polynomials.chunks(HERMITE * count)) {
            let polynomials: [&[f64]; HERMITE] = std::array::from_fn(|degree| &all[degree * count..][..count]);
            for (point, value) in values.iter_mut().enumerate() {
                *value = (0..HERMITE).fold(0.0, |sum, degree| sum + rows[degree][point] * polynomials[degree][point]);
            }
        }
    }

    /// Adds this rank's part to the sums of each plane.
    #[inline(always)]
    pub fn measure<T: Real>(&self, grid: &Grid, blocks: &[&mut [T]], sums: &mut [f64], scratch: &mut Scratch) {
        let [rows, values, ..] = &mut scratch.0;
        for (block, &moment) in blocks.iter().zip(&self.moments) {
            for (plane, sums) in sums.chunks_mut(COUNT * grid.angles).enumerate() {
                for (values, row) in
                    values.chunks_mut(grid.angles).zip(block[plane * grid.pitch()..].chunks(grid.sheet()))
                {
                    prefetch(&row[..grid.pitch()], grid.pitch());
                    values.iter_mut().zip(row).for_each(|(value, own)| *value = own.to_f64());
                }
                self.project(moment, values, rows, sums);
            }
        }
    }

    /// Diffuses what the polynomials leave of δf, and adds this rank's part of their sums' change to `made`.
    #[inline(always)]
    pub fn diffuse<T: Real>(
        &self,
        (grid, time): (&Grid, f64),
        blocks: &mut [&mut [T]],
        (sums, made): (&[f64], &mut [f64]),
        scratch: &mut Scratch,
    ) {
        let ([rows, values, change, pivots], maxwellian) = (&mut scratch.0, &self.parallel.maxwellian);
        let (count, len, half) = (grid.angles, maxwellian.len(), 0.5 * time);
        for ((block, &moment), links) in blocks.iter_mut().zip(&self.moments).zip(self.conductance.chunks(len)) {
            // With L the diffusion, (M − (t/2) L) change = t L values.
            (0..count).for_each(|point| pivots[point] = (maxwellian[point] + half * links[point]).recip());
            for start in (0..len - count).step_by(count) {
                let ((before, here), (below, above)) =
                    (pivots[start..][..2 * count].split_at_mut(count), links[start..][..2 * count].split_at(count));
                for (point, own) in maxwellian[start + count..][..count].iter().enumerate() {
                    let below = half * below[point];
                    here[point] = (own + below * (1.0 - below * before[point]) + half * above[point]).recip();
                }
            }
            for (plane, (sums, made)) in sums.chunks(COUNT * count).zip(made.chunks_mut(COUNT * count)).enumerate() {
                let own = &mut block[plane * grid.pitch()..];
                self.expand(moment.0, sums, rows, values);
                for ((values, row), maxwellian) in
                    values.chunks_mut(count).zip(own.chunks(grid.sheet())).zip(maxwellian.chunks(count))
                {
                    prefetch(&row[..grid.pitch()], grid.pitch());
                    values
                        .iter_mut()
                        .zip(row)
                        .zip(maxwellian)
                        .for_each(|((value, own), m)| *value = own.to_f64() / m - *value);
                }
                change[..count].fill(0.0);
                for start in (0..len - count).step_by(count) {
                    let ((here, next), (links, pivots)) = (
                        change[start..][..2 * count].split_at_mut(count),
                        (&links[start..][..count], &pivots[start..][..count]),
                    );
                    let (lower, upper) = values[start..][..2 * count].split_at(count);
                    for point in 0..count {
                        let flow = time * links[point] * (upper[point] - lower[point]);
                        here[point] = (here[point] + flow) * pivots[point];
                        next[point] = half * links[point] * here[point] - flow;
                    }
                }
                (len - count..len).for_each(|index| change[index] *= pivots[index]);
                for start in (0..len - count).step_by(count).rev() {
                    let (here, next) = change[start..][..2 * count].split_at_mut(count);
                    let factors = links[start..].iter().zip(&pivots[start..]);
                    here.iter_mut()
                        .zip(&*next)
                        .zip(factors)
                        .for_each(|((here, next), (link, pivot))| *here += half * link * pivot * next);
                }
                self.add(grid, change, own);
                self.project(moment, change, rows, made);
            }
        }
    }

    /// Multiplies a change by the Maxwellian in v∥, and adds it to the plane that `block` starts with.
    #[inline(always)]
    fn add<T: Real>(&self, grid: &Grid, change: &mut [f64], block: &mut [T]) {
        change.iter_mut().zip(&self.parallel.maxwellian).for_each(|(change, maxwellian)| *change *= maxwellian);
        for (row, change) in block.chunks_mut(grid.sheet()).zip(change.chunks(grid.angles)) {
            prefetch(&row[..grid.pitch()], grid.pitch());
            row.iter_mut().zip(change).for_each(|(value, change)| *value = T::from_f64(value.to_f64() + change));
        }
    }

    /// Takes back what the diffusion `made` of the sums, and gives them Landau's `relaxation`.
    #[inline(always)]
    pub fn relax<T: Real>(
        &self,
        (grid, relaxation): (&Grid, &[[f64; COUNT]]),
        blocks: &mut [&mut [T]],
        (sums, made): (&[f64], &mut [f64]),
        scratch: &mut Scratch,
    ) {
        let ([rows, values, ..], count) = (&mut scratch.0, grid.angles);
        for (plane, (sums, made)) in sums.chunks(COUNT * count).zip(made.chunks_mut(COUNT * count)).enumerate() {
            for (point, (a, b)) in self.parallel.energy.iter().zip(&self.across.energy).enumerate() {
                // The grid's energy is not quite the operator's, and is kept out of it.
                let without_energy = |mut sums: [f64; COUNT]| {
                    let along = (a * sums[2] + b * sums[3]) / (a * a + b * b);
                    (sums[2], sums[3]) = (sums[2] - a * along, sums[3] - b * along);
                    sums
                };
                let own = without_energy(std::array::from_fn(|n| sums[n * count + point]));
                let change =
                    without_energy(std::array::from_fn(|n| relaxation[n].iter().zip(&own).map(|(a, b)| a * b).sum()));
                made[point..].iter_mut().step_by(count).zip(change).for_each(|(made, change)| *made = change - *made);
            }
            for (block, moment) in blocks.iter_mut().zip(&self.moments) {
                self.expand(moment.0, made, rows, values);
                self.add(grid, values, &mut block[plane * grid.pitch()..]);
            }
        }
    }
}
