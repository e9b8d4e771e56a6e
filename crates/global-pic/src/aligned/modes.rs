//! The Fourier modes exp i(mχ − nφ) that the filter keeps on each ring, and their radial smoothing.
//!
//! Only those with m near nq lie along the field, and can hold anything but noise (Jolliet et al., Comput.
//! Phys. Commun. 177, 409 (2007)). Modes with n < 0 are the conjugates of these.

use super::Mesh;
use crate::model::Model;
use global::Section;
use numerics::Complex;
use std::ops::{Range, RangeInclusive};

/// A ring keeps waves that span at least this many of its points.
pub const POINTS_PER_WAVE: usize = 4;

/// The modes of one ring and one n.
#[derive(Clone, Debug)]
pub struct Band {
    pub toroidal: u32,
    pub poloidal: RangeInclusive<i32>,
    /// The place of the first in an array of modes.
    pub first: usize,
}

impl Band {
    /// Each m with its place.
    pub fn modes(&self) -> impl Iterator<Item = (i32, usize)> + use<> {
        self.poloidal.clone().zip(self.first..)
    }

    /// 2 if it stands for its conjugates too.
    pub fn multiplicity(&self) -> f64 {
        if self.toroidal == 0 { 1.0 } else { 2.0 }
    }
}

/// Arrays of modes are `[ring][n][m]`. The two boundary rings have only m = n = 0.
pub struct Modes {
    pub bands: Vec<Vec<Band>>,
    /// The part of an array that each ring has.
    pub places: Vec<Range<usize>>,
    /// The places of one mode on two neighbouring rings.
    links: Vec<[usize; 2]>,
}

/// The largest m on a ring, and the largest |m − nq| that the filter and the planes allow.
fn limits(model: &Model, mesh: &Mesh, ring: usize) -> (f64, f64) {
    let (plasma, radius) = (&model.plasma, mesh.radius(ring));
    let q = plasma.torus.safety_factor(radius);
    let shortest =
        model.max_wavenumber.map_or(f64::INFINITY, |ky| ky * q * plasma.torus.flux_gradient(radius) / plasma.rho_star);
    let planes = (model.slabs() * model.wedges as usize) as f64;
    (
        ((mesh.points(ring) / POINTS_PER_WAVE) as f64).min(shortest.floor()),
        model.filter_width.min(0.499_999 * planes * q),
    )
}

impl Modes {
    pub fn new(model: &Model, mesh: &Mesh) -> Self {
        let (mut bands, mut places, mut count) = (Vec::new(), Vec::new(), 0);
        for ring in 0..=mesh.cells {
            let (most, width) = if ring % mesh.cells == 0 { (0.0, 0.0) } else { limits(model, mesh, ring) };
            let (q, start) = (model.plasma.torus.safety_factor(mesh.radius(ring)), count);
            let all = || (0..=((most + width) / q) as u32).step_by(model.wedges as usize).collect();
            let band = |toroidal: u32| {
                let resonant = f64::from(toroidal) * q;
                let poloidal =
                    (resonant - width).ceil().max(-most) as i32..=(resonant + width).floor().min(most) as i32;
                let first = count;
                count += poloidal.clone().count();
                (count > first).then_some(Band { toroidal, poloidal, first })
            };
            bands.push(model.toroidal_modes.clone().unwrap_or_else(all).into_iter().filter_map(band).collect());
            places.push(start..count);
        }
        let mut modes = Self { bands, places, links: Vec::new() };
        let all = (0..mesh.cells).flat_map(|ring| modes.bands[ring].iter().map(move |band| (ring, band)));
        let outward = |(ring, band): (usize, &Band)| {
            let (modes, toroidal) = (&modes, band.toroidal);
            band.modes().filter_map(move |(m, place)| Some([place, modes.place(ring + 1, toroidal, m)?]))
        };
        modes.links = all.flat_map(outward).collect();
        modes
    }

    /// About how many there are, without listing them.
    pub fn estimate(model: &Model, mesh: &Mesh) -> f64 {
        let of_ring = |ring: usize| {
            let ((most, width), q) = (limits(model, mesh, ring), model.plasma.torus.safety_factor(mesh.radius(ring)));
            let listed = |list: &Vec<u32>| list.iter().filter(|&&n| f64::from(n) * q <= most).count() as f64;
            (2.0 * width).max(1.0)
                * model.toroidal_modes.as_ref().map_or(0.5 + most / (q * f64::from(model.wedges)), listed)
        };
        (1..mesh.cells).map(of_ring).sum()
    }

    pub fn count(&self) -> usize {
        self.places.last().map_or(0, |places| places.end)
    }

    pub fn band(&self, ring: usize, toroidal: u32) -> Option<&Band> {
        let bands = self.bands.get(ring)?;
        bands.binary_search_by_key(&toroidal, |band| band.toroidal).ok().map(|index| &bands[index])
    }

    pub fn place(&self, ring: usize, toroidal: u32, poloidal: i32) -> Option<usize> {
        let band = self.band(ring, toroidal).filter(|band| band.poloidal.contains(&poloidal))?;
        Some(band.first + (poloidal - band.poloidal.start()) as usize)
    }

    /// Applies 1 − δ²/12 − δ⁴/12 across the rings. It undoes the linear weights' blurring of long waves, removes
    /// the shortest, and conserves charge.
    pub fn smooth(&self, values: &mut [Complex], scratch: &mut [Complex]) {
        let add_difference = |from: &[Complex], to: &mut [Complex], scale: f64| {
            for &[inner, outer] in &self.links {
                let flow = (from[outer] - from[inner]) * scale;
                to[inner] += flow;
                to[outer] -= flow;
            }
        };
        scratch.copy_from_slice(values);
        add_difference(values, scratch, 1.0);
        add_difference(scratch, values, -1.0 / 12.0);
    }

    /// The places of each mode on the rings inside and outside its own. Where there is none, it is its own place.
    pub fn neighbours(&self) -> Vec<[u32; 2]> {
        let mut all: Vec<_> = (0..self.count() as u32).map(|place| [place; 2]).collect();
        for &[inner, outer] in &self.links {
            (all[inner][1], all[outer][0]) = (outer as u32, inner as u32);
        }
        all
    }

    /// The potential on the plane φ = 0, without its zonal part.
    pub fn section(&self, potential: &[Complex]) -> Section {
        let of_ring = |bands: &Vec<Band>| {
            let first = bands.iter().map(|band| *band.poloidal.start()).min().unwrap_or(0);
            let mut sums = vec![
                Complex::ZERO;
                bands.iter().map(|band| band.poloidal.end() + 1 - first).max().unwrap_or(0) as usize
            ];
            for band in bands {
                let waves = band.modes().filter(|&(m, _)| m != 0 || band.toroidal != 0);
                waves.for_each(|(m, place)| sums[(m - first) as usize] += band.multiplicity() * potential[place]);
            }
            (first, sums)
        };
        Section(self.bands.iter().map(of_ring).collect())
    }
}
