//! The kernel that applies the [`CollisionTables`]. Its lanes run along the speeds.

use super::collision_tables::{
    ABOVE, AROUND, BELOW, CAP, COSINE, CollisionTables, Exchange, KINDS, Local, PIVOT, ROWS, SINE, WIDTH,
};
use super::layout::{Layout, PARTS};
use super::particles::Coupling;
use crate::model::Model;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use numerics::simd::{Quad, Real};
use numerics::{dispatch, inlined};

/// A thread's working memory.
pub struct Scratch<T> {
    /// `[species][kind][re, im][speed]`.
    by_speed: Vec<T>,
    /// One for each exchange.
    moments: Vec<[T; 2]>,
    /// One plane.
    scattered: Vec<T>,
}

impl<T: Real> Scratch<T> {
    pub fn new(model: &Model, layout: &Layout) -> Self {
        let (species, speeds) = (model.plasma.kinetic.len(), model.grid.pitch().speeds.len());
        Self {
            by_speed: vec![T::default(); species * KINDS * 2 * speeds],
            moments: vec![[T::default(); 2]; species * species * KINDS],
            scattered: vec![T::default(); (0..layout.planes()).map(|own| layout.values(own).len()).max().unwrap_or(0)],
        }
    }
}

/// Sets `after` to what collisions make of `before`, for the modes of `coupling`. `wavenumbers` are k⊥ as `[mode][z]`.
pub fn apply<T: Real>(
    level: Level,
    tables: (&CollisionTables<T>, Coupling<T>, &[f64]),
    before: &[T],
    after: &mut [T],
    scratch: &mut Scratch<T>,
) {
    fn of_width<S: Simd, T: Real>(
        simd: S,
        tables: (&CollisionTables<T>, Coupling<T>, &[f64]),
        (before, after): (&[T], &mut [T]),
        scratch: &mut Scratch<T>,
    ) {
        if size_of::<T>() == 4 && tables.0.width == 8 {
            collide::<S, T, T::Octet<S>>(simd, tables, before, after, scratch);
        } else {
            collide::<S, T, Quad<S, T>>(simd, tables, before, after, scratch);
        }
    }
    dispatch!(level, simd => of_width(simd, tables, (before, after), scratch));
}

#[simd]
#[inline(never)]
fn collide<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
    simd: S,
    (tables, coupling, wavenumbers): (&CollisionTables<T>, Coupling<T>, &[f64]),
    before: &[T],
    after: &mut [T],
    Scratch { by_speed, moments, scattered }: &mut Scratch<T>,
) {
    let (layout, len, speeds) = (coupling.layout, coupling.layout.len(), tables.speeds);
    for (mode, wavenumbers) in wavenumbers.chunks_exact(layout.nodes()).enumerate() {
        for (z, (&wavenumber, &(cells, norms))) in wavenumbers.iter().zip(&tables.cells).enumerate() {
            let Local { spread, exchanges } = &tables.local[z.min(tables.local.len() - 1)];
            let plane = inlined!(|species: usize| {
                let plane = z * layout.species + species;
                let (points, values) = (layout.points(plane), layout.values(plane));
                let place = Place {
                    table: &tables.rows[ROWS * points.start..ROWS * points.end],
                    spread: &spread[species * speeds * speeds..][..speeds * speeds],
                    gyroaverages: coupling.gyroaverages(mode, plane),
                    wavenumber: T::from_f64(wavenumber),
                    sizes: [cells, speeds, points.len()],
                };
                (place, mode * len + values.start..mode * len + values.end)
            });
            for species in 0..layout.species {
                let (place, values) = plane(species);
                place.diffuse::<S, V>(simd, &before[values.clone()], &mut after[values.clone()], scattered);
                if !exchanges.is_empty() {
                    let own = &mut by_speed[species * KINDS * 2 * speeds..];
                    place.moments::<S, V>(simd, &before[values], own);
                }
            }
            if !exchanges.is_empty() {
                exchange::<S, T, V>(simd, (exchanges, speeds), norms, by_speed, moments);
                for species in 0..layout.species {
                    let (place, values) = plane(species);
                    place.restore::<S, V>(simd, &by_speed[species * KINDS * 2 * speeds..], &mut after[values]);
                }
            }
        }
    }
}

/// Replaces each species' moments at each speed by what it gets back there.
#[inline(always)]
fn exchange<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(
    simd: S,
    (exchanges, speeds): (&[Exchange<T>], usize),
    norms: [T; KINDS],
    by_speed: &mut [T],
    moments: &mut [[T; 2]],
) {
    let zero = V::splat(simd, T::default());
    for (own, moment) in exchanges.iter().zip(&mut *moments) {
        let ((re, im), mut sums) = (by_speed[own.slot * 2 * speeds..][..2 * speeds].split_at(speeds), [zero; 2]);
        for ((re, im), weight) in
            re.chunks_exact(V::LEN).zip(im.chunks_exact(V::LEN)).zip(own.weighted.chunks_exact(V::LEN))
        {
            let weight = V::from_slice(simd, weight);
            sums = [V::from_slice(simd, re).mul_add(weight, sums[0]), V::from_slice(simd, im).mul_add(weight, sums[1])];
        }
        *moment = [sums[0].reduce_sum() * norms[own.kind], sums[1].reduce_sum() * norms[own.kind]];
    }
    by_speed.fill(T::default());
    for (own, moment) in exchanges.iter().zip(&*moments) {
        let ([a, b], other) = (own.weights, moments[own.reverse]);
        let (re, im) = by_speed[own.slot * 2 * speeds..][..2 * speeds].split_at_mut(speeds);
        let amplitude = [V::splat(simd, a * moment[0] + b * other[0]), V::splat(simd, a * moment[1] + b * other[1])];
        for ((re, im), shape) in
            re.chunks_exact_mut(V::LEN).zip(im.chunks_exact_mut(V::LEN)).zip(own.shape.chunks_exact(V::LEN))
        {
            let shape = V::from_slice(simd, shape);
            shape.mul_add(amplitude[0], V::from_slice(simd, re)).store_slice(re);
            shape.mul_add(amplitude[1], V::from_slice(simd, im)).store_slice(im);
        }
    }
}

/// One plane of one mode.
struct Place<'a, T> {
    table: &'a [T],
    spread: &'a [T],
    gyroaverages: &'a [T],
    wavenumber: T,
    /// Its cells, its speeds, and its points with their padding.
    sizes: [usize; 3],
}

#[inline(always)]
fn load<S: Simd, V: SimdFloat<S>>(simd: S, values: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &values[at..at + V::LEN])
}

impl<T: Real> Place<'_, T> {
    /// Solves for the scattering in pitch. `given` has the right-hand side of every part, at a point and its first speed.
    #[inline(always)]
    fn scatter<S: Simd, V: SimdFloat<S, Element = T>>(
        &self,
        simd: S,
        given: impl Fn(usize, usize) -> [V; PARTS],
        after: &mut [T],
    ) {
        let [cells, speeds, stride] = self.sizes;
        let row = inlined!(|table: &[T], row: usize| load::<S, V>(simd, table, row * V::LEN));
        for first in (0..speeds / V::LEN).map(|vector| vector * V::LEN) {
            let mut carried = [V::splat(simd, T::default()); PARTS];
            for point in (0..cells).map(|cell| cell * speeds + first) {
                let (table, given) = (&self.table[ROWS * point..][..ROWS * V::LEN], given(point, first));
                for (part, carried) in carried.iter_mut().enumerate() {
                    *carried =
                        carried.mul_add(row(table, BELOW + part / 2), given[part]) * row(table, PIVOT + part / 2);
                    carried.store_slice(&mut after[part * stride + point..][..V::LEN]);
                }
            }
            for point in (0..cells).rev().map(|cell| cell * speeds + first) {
                let table = &self.table[ROWS * point..][..ROWS * V::LEN];
                for (part, carried) in carried.iter_mut().enumerate() {
                    let after = &mut after[part * stride + point..][..V::LEN];
                    *carried = carried.mul_add(row(table, ABOVE + part / 2), V::from_slice(simd, after));
                    carried.store_slice(after);
                }
            }
        }
    }

    /// The test particles' part, L (1 − A L).
    #[inline(always)]
    fn diffuse<S: Simd, V: SimdFloat<S, Element = T>>(
        &self,
        simd: S,
        before: &[T],
        after: &mut [T],
        scattered: &mut [T],
    ) {
        let ([cells, speeds, stride], square) = (self.sizes, self.wavenumber * self.wavenumber);
        let parts = inlined!(|values: &[T], point: usize| -> [V; PARTS] {
            let part = inlined!(|part: usize| load::<S, V>(simd, values, part * stride + point));
            [part(0), part(1), part(2), part(3)]
        });
        self.scatter::<S, V>(simd, inlined!(|point: usize, _: usize| parts(before, point)), scattered);
        let diffused = inlined!(|point: usize, first: usize| {
            let around =
                (load::<S, V>(simd, self.table, ROWS * point + AROUND * V::LEN) * square).min(T::from_f64(CAP));
            let (mut kept, mut taken) = (parts(before, point), parts(scattered, point));
            taken.iter_mut().for_each(|own| *own *= around);
            let cell = inlined!(|part: usize| &scattered[part * stride + point - first..][..speeds]);
            let cell = [cell(0), cell(1), cell(2), cell(3)];
            for (from, column) in (0..speeds).zip(self.spread.chunks_exact(speeds)) {
                let weights = load::<S, V>(simd, column, first);
                for (taken, values) in taken.iter_mut().zip(cell) {
                    *taken = weights.mul_add(V::splat(simd, values[from]), *taken);
                }
            }
            kept.iter_mut().zip(taken).for_each(|(kept, taken)| *kept -= taken);
            kept
        });
        self.scatter::<S, V>(simd, diffused, after);
        if cells * speeds < stride {
            after.chunks_exact_mut(stride).for_each(|part| part[cells * speeds..].fill(T::default()));
        }
    }

    /// The shape in ξ of each kind, with its gyro-average, and then Δξ.
    #[inline(always)]
    fn shapes<S: Simd, V: SimdFloat<S, Element = T>>(&self, simd: S, point: usize) -> [V; KINDS + 1] {
        let table = &self.table[ROWS * point..][..ROWS * V::LEN];
        let row = inlined!(|row: usize| load::<S, V>(simd, table, row * V::LEN));
        let [ring, disc]: [V; 2] =
            [load(simd, self.gyroaverages, point), load(simd, self.gyroaverages, self.sizes[2] + point)];
        [ring * row(COSINE), ring, disc * row(SINE) * self.wavenumber, row(WIDTH)]
    }

    /// Sums each kind over the cells. The first is of the odd part.
    #[inline(always)]
    fn moments<S: Simd, V: SimdFloat<S, Element = T>>(&self, simd: S, values: &[T], by_speed: &mut [T]) {
        let [cells, speeds, stride] = self.sizes;
        for first in (0..speeds / V::LEN).map(|vector| vector * V::LEN) {
            let mut sums = [[V::splat(simd, T::default()); 2]; KINDS];
            for point in (0..cells).map(|cell| cell * speeds + first) {
                let [along, ring, across, width] = self.shapes::<S, V>(simd, point);
                for part in [0, 1] {
                    let [even, odd]: [V; 2] =
                        [load(simd, values, part * stride + point), load(simd, values, (2 + part) * stride + point)];
                    sums[0][part] = odd.mul_add(along * width, sums[0][part]);
                    sums[1][part] = even.mul_add(ring * width, sums[1][part]);
                    sums[2][part] = even.mul_add(across * width, sums[2][part]);
                }
            }
            for (n, sum) in sums.as_flattened().iter().enumerate() {
                sum.store_slice(&mut by_speed[n * speeds + first..][..V::LEN]);
            }
        }
    }

    #[inline(always)]
    fn restore<S: Simd, V: SimdFloat<S, Element = T>>(&self, simd: S, by_speed: &[T], values: &mut [T]) {
        let [cells, speeds, stride] = self.sizes;
        for first in (0..speeds / V::LEN).map(|vector| vector * V::LEN) {
            let amplitude = inlined!(|n: usize| load::<S, V>(simd, by_speed, n * speeds + first));
            let amplitudes = [amplitude(0), amplitude(1), amplitude(2), amplitude(3), amplitude(4), amplitude(5)];
            for point in (0..cells).map(|cell| cell * speeds + first) {
                let [along, ring, across, _] = self.shapes::<S, V>(simd, point);
                for part in 0..2 {
                    let even = &mut values[part * stride + point..][..V::LEN];
                    (V::from_slice(simd, even) + ring.mul_add(amplitudes[2 + part], across * amplitudes[4 + part]))
                        .store_slice(even);
                    let odd = &mut values[(2 + part) * stride + point..][..V::LEN];
                    along.mul_add(amplitudes[part], V::from_slice(simd, odd)).store_slice(odd);
                }
            }
        }
    }
}
