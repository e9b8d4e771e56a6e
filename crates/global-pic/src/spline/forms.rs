//! Galerkin's matrices between the modes, from the harmonics of the equilibrium.
//!
//! The splines' wave m is Σ_l (m/k)^(degree + 1) exp ikθ, with k = m + l × points, and likewise along φ. An integral
//! over the angles is then one harmonic of its coefficient, times a sum over l. Along r it is Gauss's rule.

use super::matrices::Row;
use super::modes::kept;
use super::{Mesh, Modes};
use crate::model::Model;
use numerics::Complex;
use numerics::fourier::Fourier;
use numerics::quadrature::gauss_legendre;
use plasma::shape::{FIELD, FLUX, Point, STRETCH, Shape, TILT, TRANSFORM, jacobian};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The l that are summed on each side.
const ALIASES: i32 = 4;
/// The surfaces on which a harmonic's size is judged.
const SURVEYED: usize = 12;

/// An integral over the volume of two functions u and v, with a weight that depends on r alone.
#[derive(Clone, Copy)]
pub enum Form {
    /// u v.
    Mass,
    /// ∇⊥u·∇⊥v/B², where |∇⊥u|² = B [(a u_r + t u_θ/r)² + (s u_θ/r)²] as a gyro-ring finds it.
    Polarisation,
    /// ∇⊥u·∇⊥v.
    Bending,
    /// u b·∇v.
    Parallel,
}

#[derive(Clone, Copy, PartialEq)]
enum Slope {
    None,
    Radial,
    /// ∂/∂θ over r.
    Poloidal,
    Toroidal,
}

impl Form {
    /// What each term takes of u and of v.
    fn terms(self) -> &'static [[Slope; 2]] {
        use Slope::{None, Poloidal, Radial, Toroidal};
        match self {
            Self::Mass => &[[None, None]],
            Self::Parallel => &[[None, Toroidal], [None, Poloidal]],
            _ => &[[Radial, Radial], [Poloidal, Poloidal], [Radial, Poloidal], [Poloidal, Radial]],
        }
    }

    /// Each term's coefficient, with the Jacobian.
    fn coefficients(self, radius: f64, at: &Point) -> [f64; 4] {
        let (volume, span) = (jacobian(radius, at), (at[FLUX] * at[STRETCH]).recip());
        let metric =
            [at[STRETCH].powi(2), at[TILT].powi(2) + span * span, at[STRETCH] * at[TILT], at[STRETCH] * at[TILT]];
        match self {
            Self::Mass => [volume; 4],
            Self::Polarisation => metric.map(|part| part * volume / at[FIELD]),
            Self::Bending => metric.map(|part| part * volume * at[FIELD]),
            Self::Parallel => [1.0, at[TRANSFORM] * radius, 0.0, 0.0].map(|part| part * at[FLUX] * radius / at[FIELD]),
        }
    }
}

/// A point of Gauss's rule.
struct QuadraturePoint {
    radius: f64,
    weight: f64,
    /// The values and slopes of the functions of its cell.
    functions: [[f64; 4]; 2],
    /// `[harmonic][term]`.
    coefficients: Vec<[Complex; 4]>,
}

pub struct Integrals<'a> {
    form: Form,
    mesh: &'a Mesh,
    /// The m and n of each harmonic exp i(mθ + nφ) that counts.
    harmonics: Vec<[i32; 2]>,
    points: Vec<QuadraturePoint>,
}

/// The harmonics of each term's coefficient on a surface, as `[point][plane]`.
fn spectra(form: Form, shape: &Shape, fourier: &[Fourier], radius: f64) -> Vec<[Complex; 4]> {
    let ([_, points, planes], mut scratch) = (shape.table.counts, Fourier::scratch(fourier));
    let values: Vec<[f64; 4]> = shape.surface(radius).map(|at| form.coefficients(radius, &at)).collect();
    let mut spectra = vec![[Complex::ZERO; 4]; values.len()];
    for term in 0..form.terms().len() {
        let mut rows: Vec<Complex> = values.iter().map(|value| (value[term] / values.len() as f64).into()).collect();
        fourier[0].forward.process_with_scratch(&mut rows, &mut scratch);
        let mut columns: Vec<Complex> = (0..rows.len()).map(|n| rows[n % planes * points + n / planes]).collect();
        fourier[1].forward.process_with_scratch(&mut columns, &mut scratch);
        spectra.iter_mut().zip(columns).for_each(|(terms, value)| terms[term] = value);
    }
    spectra
}

/// Where [`spectra`] has the harmonic with this m and these turns in a period.
fn place(shape: &Shape, [m, turns]: [i32; 2]) -> usize {
    let [_, around, along] = shape.table.counts.map(|count| count as i32);
    (m.rem_euclid(around) * along + turns.rem_euclid(along)) as usize
}

/// The m and turns of the harmonics that are above `negligible` times the mean on any of these surfaces.
fn significant(form: Form, shape: &Shape, radii: &[f64], negligible: f64) -> Vec<[i32; 2]> {
    let fourier = Fourier::of_lengths(&shape.table.counts[1..]);
    let sizes = |&radius: &f64| {
        let size = |terms: &[Complex; 4]| terms.iter().map(|term| term.norm()).fold(0.0, f64::max);
        let spectra = spectra(form, shape, &fourier, radius);
        spectra.iter().map(|terms| size(terms) / size(&spectra[0])).collect()
    };
    let sizes: Vec<Vec<f64>> = radii.iter().map(sizes).collect();
    let [_, around, along] = shape.table.counts.map(|count| count as i32);
    let all =
        (-(along - 1) / 2..=(along - 1) / 2).flat_map(|turns| (1 - around / 2..around / 2).map(move |m| [m, turns]));
    let counts = |&[m, turns]: &[i32; 2]| {
        sizes.iter().any(|sizes| sizes[place(shape, [m, turns])].max(sizes[place(shape, [-m, -turns])]) > negligible)
    };
    all.filter(counts).collect()
}

/// About how many modes of its own ring the equilibrium couples to a mode, from the middle ring.
pub fn couplings(model: &Model, mesh: &Mesh, shape: &Shape) -> f64 {
    let bands: BTreeMap<i32, RangeInclusive<i32>> = kept(model, mesh, mesh.rings() / 2).collect();
    let reached = |[by_m, turns]: [i32; 2]| {
        let overlap = |(n, own): (&i32, &RangeInclusive<i32>)| {
            let other = bands.get(&(n + turns * shape.table.periods as i32))?;
            Some((*other.start().max(&(own.start() - by_m))..=*other.end().min(&(own.end() - by_m))).count())
        };
        bands.iter().filter_map(overlap).sum::<usize>()
    };
    let harmonics = significant(Form::Polarisation, shape, &mesh.range[1..], model.negligible_harmonic());
    let modes: usize = bands.values().map(|band| band.clone().count()).sum();
    harmonics.into_iter().map(reached).sum::<usize>() as f64 / modes.max(1) as f64
}

/// The amplitudes of the waves in the splines' wave of this number, and of those in its derivative over i.
fn waves(number: i32, cells: Option<usize>, degree: usize) -> [[f64; 2 * ALIASES as usize + 1]; 2] {
    let wavenumber = |index: usize| f64::from(number) + f64::from(index as i32 - ALIASES) * cells.unwrap_or(0) as f64;
    let amplitude = |index: usize| match (index as i32 == ALIASES, cells) {
        (true, _) => 1.0,
        (_, None) => 0.0,
        _ => (f64::from(number) / wavenumber(index)).powi(degree as i32 + 1),
    };
    [std::array::from_fn(amplitude), std::array::from_fn(|index| amplitude(index) * wavenumber(index))]
}

impl<'a> Integrals<'a> {
    /// Harmonics that are everywhere below `negligible` times the mean are left out.
    pub fn new(form: Form, mesh: &'a Mesh, shape: &Shape, negligible: f64) -> Self {
        let surveyed = |index: usize| mesh.range[0] + (mesh.range[1] - mesh.range[0]) * index as f64 / SURVEYED as f64;
        let kept = significant(form, shape, &(1..=SURVEYED).map(surveyed).collect::<Vec<_>>(), negligible);
        let fourier = Fourier::of_lengths(&shape.table.counts[1..]);
        let point = |(radius, weight): (f64, f64)| {
            let spectra = spectra(form, shape, &fourier, radius);
            let coefficients = kept.iter().map(|&harmonic| spectra[place(shape, harmonic)]).collect();
            QuadraturePoint { radius, weight, functions: mesh.radial(radius).1, coefficients }
        };
        let edge = |cell: usize| mesh.range[0] + cell as f64 * mesh.spacing();
        let rule: Vec<_> =
            (0..mesh.cells).flat_map(|cell| gauss_legendre(mesh.degree + 1, edge(cell), edge(cell + 1))).collect();
        let harmonics = kept.iter().map(|&[m, turns]| [m, turns * shape.table.periods as i32]).collect();
        Self { form, mesh, harmonics, points: parallel::map(rule, point) }
    }

    /// The integrals along r between two rings' functions, as `[harmonic][term]`.
    fn between(&self, rings: [usize; 2], weight: &dyn Fn(f64) -> f64) -> Vec<[Complex; 4]> {
        let (degree, mut sums) = (self.mesh.degree, vec![[Complex::ZERO; 4]; self.harmonics.len()]);
        for cell in rings[0].max(rings[1]).saturating_sub(degree)..self.mesh.cells.min(rings[0].min(rings[1]) + 1) {
            for point in &self.points[cell * (degree + 1)..][..degree + 1] {
                let function = |ring: usize, slope: Slope| {
                    point.functions[usize::from(slope == Slope::Radial)][ring - cell]
                        / if slope == Slope::Poloidal { point.radius } else { 1.0 }
                };
                for (term, &[test, trial]) in self.form.terms().iter().enumerate() {
                    let factor =
                        point.weight * weight(point.radius) * function(rings[0], test) * function(rings[1], trial);
                    sums.iter_mut()
                        .zip(&point.coefficients)
                        .for_each(|(sum, coefficient)| sum[term] += coefficient[term] * factor);
                }
            }
        }
        sums
    }

    /// The rows of the n that are `wanted`; the others are empty. Integrals over the angles are means.
    pub fn matrix(
        &self,
        modes: &Modes,
        weight: &(dyn Fn(f64) -> f64 + Sync),
        wanted: &(dyn Fn(i32) -> bool + Sync),
    ) -> Vec<Row> {
        let (mesh, degree, planes) = (self.mesh, self.mesh.degree, self.mesh.slabs * self.mesh.wedges as usize);
        let (mut around, mut along) = (BTreeMap::new(), BTreeMap::new());
        for mode in &modes.all {
            around.entry(mode.poloidal).or_insert_with(|| waves(mode.poloidal, Some(mesh.points), degree));
            along
                .entry(mode.toroidal)
                .or_insert_with(|| waves(-mode.toroidal, mesh.harmonic.is_none().then_some(planes), degree));
        }
        let sum = |both: [&[[f64; 9]; 2]; 2], slopes: [Slope; 2], own: Slope| {
            let [test, trial] = slopes.map(|slope| usize::from(slope == own));
            let total: f64 = both[0][test].iter().zip(&both[1][trial]).map(|(a, b)| a * b).sum();
            [[Complex::ONE, Complex::I], [-Complex::I, Complex::ONE]][test][trial] * total
        };
        let of_ring = |ring: usize| {
            let near = ring.saturating_sub(degree)..(ring + degree + 1).min(mesh.rings());
            let integrals: Vec<_> = near.map(|other| (other, self.between([ring, other], weight))).collect();
            let row = |place: usize| {
                let (m, n, mut row) = (modes.all[place].poloidal, modes.all[place].toroidal, Row::new());
                for (index, &[by_m, by_n]) in self.harmonics.iter().enumerate().filter(|_| wanted(n)) {
                    let (Some(poloidal), Some(toroidal)) = (around.get(&(m - by_m)), along.get(&(n + by_n))) else {
                        continue;
                    };
                    let mut angular = None;
                    for (other, integrals) in &integrals {
                        let Some(column) = modes.place(*other, m - by_m, n + by_n) else { continue };
                        let angular = angular.get_or_insert_with(|| {
                            let term = |&slopes: &[Slope; 2]| {
                                sum([&around[&m], poloidal], slopes, Slope::Poloidal)
                                    * sum([&along[&n], toroidal], slopes, Slope::Toroidal)
                            };
                            self.form.terms().iter().map(term).collect::<Vec<_>>()
                        });
                        row.push((column as u32, angular.iter().zip(&integrals[index]).map(|(a, b)| a * b).sum()));
                    }
                }
                row.shrink_to_fit();
                row
            };
            modes.places[ring].clone().map(row).collect::<Vec<Row>>()
        };
        parallel::map(0..mesh.rings(), of_ring).into_iter().flatten().collect()
    }
}
