//! The harmonics exp i(mθ − nφ) that the filter keeps on each ring of splines: those that lie along the field.
//!
//! Each stands for the sum of splines that has it as its longest wave. A stellarator with N periods couples n to
//! n ± N, which makes families. Of two families that are each other's conjugates only one is kept.

use super::matrices::Row;
use super::mesh::{Mesh, helix, toroidal_numbers};
use crate::model::Model;
use global::{Section, Spectrum};
use numerics::Complex;
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

/// The mesh keeps waves that span at least this many of its cells.
pub const POINTS_PER_WAVE: usize = 3;
/// Within this part of the outer radius, a wave must also be some radial cells long.
const CORE: f64 = 0.15;

/// The modes of one ring and one n.
#[derive(Clone, Debug)]
pub struct Band {
    pub toroidal: i32,
    pub poloidal: RangeInclusive<i32>,
    /// The place of the first in an array of modes.
    pub first: usize,
}

impl Band {
    /// Each m with its place.
    pub fn modes(&self) -> impl Iterator<Item = (i32, usize)> + use<> {
        self.poloidal.clone().zip(self.first..)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub ring: usize,
    pub poloidal: i32,
    pub toroidal: i32,
    /// 2 if it stands for its conjugate too.
    pub multiplicity: f64,
}

impl Mode {
    pub fn is_zonal(&self) -> bool {
        self.poloidal == 0 && self.toroidal == 0
    }
}

/// Arrays of modes are `[ring][n][m]`.
pub struct Modes {
    pub bands: Vec<Vec<Band>>,
    /// The part of an array that each ring has.
    pub places: Vec<Range<usize>>,
    pub all: Vec<Mode>,
    /// The field periods, unless the equilibrium is axisymmetric.
    pub periods: Option<i32>,
}

/// Each n of a ring with its m.
pub fn kept<'a>(
    model: &'a Model,
    mesh: &'a Mesh,
    ring: usize,
) -> impl Iterator<Item = (i32, RangeInclusive<i32>)> + 'a {
    let (plasma, torus, width) = (&model.plasma, &model.plasma.torus, model.filter_width);
    let radius = (mesh.range[0] + mesh.peak(ring) * mesh.spacing()).clamp(mesh.range[0], mesh.range[1]);
    let wavenumber = |ky: f64| ky * torus.toroidal_flux_gradient(radius.max(mesh.spacing())) / plasma.rho_star;
    let mut shortest = model.max_wavenumber.map_or(f64::MAX, wavenumber);
    // A smooth wave falls as rᵐ towards the axis, where there are too few markers to hold anything else.
    if radius < CORE * mesh.range[1] && helix(model).is_none() && mesh.range[0] == 0.0 {
        shortest = shortest.min(3.0 + radius / mesh.spacing());
    }
    // Only m = 0 has a value on the axis, and only a zonal flow on an inner wall.
    let most = if ring == 0 { 0.0 } else { ((mesh.points / POINTS_PER_WAVE) as f64).min(shortest.floor()) };
    let (transform, resolved) = (torus.transform(radius), (mesh.slabs * mesh.wedges as usize / POINTS_PER_WAVE) as f64);
    let highest = if torus.is_pinch() { most * transform.abs() + width } else { (most + width) * transform };
    let numbers = toroidal_numbers(model, highest.min(resolved) as i32);
    numbers.into_iter().filter_map(move |n| {
        let resonant = f64::from(n) / transform;
        let [from, to] = match helix(model) {
            Some([m, _]) => [f64::from(m); 2],
            None if !torus.is_pinch() => [resonant - width, resonant + width],
            None if transform == 0.0 => [-most, if f64::from(n) > width { -most - 1.0 } else { most }],
            None => [resonant - width / transform.abs(), resonant + width / transform.abs()],
        };
        let poloidal = from.ceil().max(-most) as i32..=to.floor().min(most) as i32;
        let held = ring + 1 < mesh.rings() && (ring > 0 || n == 0 || mesh.range[0] == 0.0);
        (held && !poloidal.is_empty()).then_some((n, poloidal))
    })
}

impl Modes {
    pub fn new(model: &Model, mesh: &Mesh) -> Self {
        let periods = model.plasma.torus.periods().map(|periods| periods as i32);
        let mut modes = Self { bands: Vec::new(), places: Vec::new(), all: Vec::new(), periods };
        for ring in 0..mesh.rings() {
            let (start, mut bands) = (modes.all.len(), Vec::new());
            for (toroidal, poloidal) in kept(model, mesh, ring) {
                let whole = helix(model).is_none() && periods.map_or(toroidal, |periods| 2 * toroidal % periods) == 0;
                let multiplicity = if whole { 1.0 } else { 2.0 };
                bands.push(Band { toroidal, poloidal: poloidal.clone(), first: modes.all.len() });
                modes.all.extend(poloidal.map(|poloidal| Mode { ring, poloidal, toroidal, multiplicity }));
            }
            modes.places.push(start..modes.all.len());
            modes.bands.push(bands);
        }
        modes
    }

    /// About how many modes and bands there are, from a few rings.
    pub fn estimate(model: &Model, mesh: &Mesh) -> [f64; 2] {
        let rings = (1..mesh.rings() - 1).step_by(mesh.rings().div_ceil(32));
        let each = (mesh.rings() - 2) as f64 / rings.len() as f64;
        let bands = rings.flat_map(|ring| kept(model, mesh, ring)).map(|(_, m)| f64::from(m.end() + 1 - m.start()));
        bands.fold([0.0; 2], |[modes, bands], count| [modes + each * count, bands + each])
    }

    pub fn place(&self, ring: usize, poloidal: i32, toroidal: i32) -> Option<usize> {
        let bands = &self.bands[ring];
        let band = &bands[bands.binary_search_by_key(&toroidal, |band| band.toroidal).ok()?];
        band.poloidal.contains(&poloidal).then(|| band.first + (poloidal - band.poloidal.start()) as usize)
    }

    /// Σ conj(a) b over the modes and their conjugates.
    pub fn product(&self, a: &[Complex], b: &[Complex], wanted: impl Fn(&Mode) -> bool) -> f64 {
        let terms = self.all.iter().zip(a.iter().zip(b)).filter(|(mode, _)| wanted(mode));
        terms.map(|(mode, (a, b))| mode.multiplicity * (a.conj() * b).re).sum()
    }

    /// Each mode that is not zero at a radius, with its value there. A field is the real part of their sum.
    fn waves<'a>(
        &'a self,
        mesh: &Mesh,
        radius: f64,
        field: &'a [Complex],
    ) -> impl Iterator<Item = ([i32; 2], Complex)> + 'a {
        let (first, [values, _]) = mesh.radial(radius);
        (self.places[first].start..self.places[first + mesh.degree].end).map(move |place| {
            let Mode { ring, poloidal, toroidal, multiplicity } = self.all[place];
            let value = field[place] * multiplicity * values[ring - first];
            if toroidal < 0 && self.periods.is_some() {
                ([-poloidal, -toroidal], value.conj())
            } else {
                ([poloidal, toroidal], value)
            }
        })
    }

    fn knots(mesh: &Mesh) -> impl Iterator<Item = f64> {
        (0..=mesh.cells).map(|knot| mesh.range[0] + knot as f64 * mesh.spacing())
    }

    /// The matrix that gives the part with m = n = 0 on the knots.
    pub fn zonal(&self, mesh: &Mesh) -> Vec<Row> {
        let at = |radius: f64| {
            let (first, [values, _]) = mesh.radial(radius);
            (0..=mesh.degree).filter_map(|n| Some((self.place(first + n, 0, 0)? as u32, values[n].into()))).collect()
        };
        Self::knots(mesh).map(at).collect()
    }

    /// The plane φ = 0, without the zonal part.
    pub fn section(&self, mesh: &Mesh, field: &[Complex]) -> Section {
        let ring = |radius: f64| {
            let waves = || self.waves(mesh, radius, field).filter(|wave| wave.0 != [0, 0]);
            let first = waves().map(|wave| wave.0[0]).min().unwrap_or(0);
            let mut sums = vec![Complex::ZERO; waves().map(|wave| wave.0[0] + 1 - first).max().unwrap_or(0) as usize];
            waves().for_each(|([m, _], value)| sums[(m - first) as usize] += value);
            (first, sums)
        };
        Section(Self::knots(mesh).map(ring).collect())
    }

    pub fn spectrum(&self, mesh: &Mesh, field: &[Complex], reference: f64) -> Spectrum {
        let ring = |radius: f64| {
            let mut sums = BTreeMap::<[i32; 2], Complex>::new();
            self.waves(mesh, radius, field)
                .filter(|wave| wave.0 != [0, 0])
                .for_each(|(wave, value)| *sums.entry(wave).or_default() += value);
            sums
        };
        Spectrum::new(&Self::knots(mesh).map(ring).collect::<Vec<_>>(), ring(reference))
    }
}
