//! The potential's harmonics exp i(mθ − nφ) against radius, and its picture on the reference surface.

use crate::Plasma;
use numerics::Complex;
use plasma::shape::{HEIGHT, MAJOR};
use run::records::Records;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// The harmonics that are recorded against radius.
const STRONGEST: usize = 24;
/// The picture's points around the torus and around a cross-section.
const PICTURE: [usize; 2] = [320, 160];

/// Harmonics by m and n, without the zonal part. The potential is the real part of their sum.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Spectrum {
    /// The amplitudes of the strongest, on evenly spaced rings that span the radial range.
    strongest: Vec<([i32; 2], Vec<f64>)>,
    surface: Vec<([i32; 2], Complex)>,
}

fn angles(count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |n| TAU * n as f64 / count as f64)
}

impl Spectrum {
    pub fn new(rings: &[BTreeMap<[i32; 2], Complex>], surface: BTreeMap<[i32; 2], Complex>) -> Self {
        // With n = 0, m and −m are one wave.
        let fold = |ring: &BTreeMap<[i32; 2], Complex>| {
            let mut folded = BTreeMap::<[i32; 2], Complex>::new();
            for (&[m, n], &value) in ring {
                let (wave, value) = if n == 0 && m < 0 { ([-m, 0], value.conj()) } else { ([m, n], value) };
                *folded.entry(wave).or_default() += value;
            }
            folded
        };
        let rings: Vec<_> = rings.iter().map(fold).collect();
        let mut power = BTreeMap::<[i32; 2], f64>::new();
        rings.iter().flatten().for_each(|(wave, value)| *power.entry(*wave).or_default() += value.norm_sqr());
        let mut waves: Vec<_> = power.into_iter().collect();
        waves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let profile = |(wave, _)| (wave, rings.iter().map(|ring| ring.get(&wave).map_or(0.0, |c| c.norm())).collect());
        Self {
            strongest: waves.into_iter().take(STRONGEST).map(profile).collect(),
            surface: surface.into_iter().collect(),
        }
    }

    /// m and n of the harmonic with the most power.
    pub fn dominant(&self) -> Option<[i32; 2]> {
        self.strongest.first().map(|strongest| strongest.0)
    }

    fn picture(&self) -> Vec<f64> {
        let plane = |phi: f64| {
            let mut sums = BTreeMap::<i32, Complex>::new();
            for &([m, n], value) in &self.surface {
                *sums.entry(m).or_default() += value * Complex::cis(-f64::from(n) * phi);
            }
            angles(PICTURE[1])
                .map(move |theta| sums.iter().map(|(&m, sum)| (sum * Complex::cis(f64::from(m) * theta)).re).sum())
        };
        angles(PICTURE[0]).flat_map(plane).collect()
    }

    /// Adds these, each scaled to its own peak, along the axis `of` if there is one.
    pub fn record(all: &[&Self], of: &[(&'static str, usize)], plasma: &Plasma, records: &mut Records) {
        let Some(rings) = all.iter().find_map(|spectrum| Some(spectrum.strongest.first()?.1.len())) else { return };
        let annulus = &plasma.torus.annulus;
        let radii = (0..rings).map(|ring| annulus.range[0] + annulus.width() * ring as f64 / (rings - 1) as f64);
        let knots = records.coordinate("harmonic_radius", "L_ref", "minor radius r", radii.collect());
        let each = || all.iter().flat_map(|own| (0..STRONGEST).map(|index| own.strongest.get(index)));
        let harmonics = [of, &[("harmonic", STRONGEST)]].concat();
        for (part, name, letter) in [(0, "harmonic_poloidal", "m"), (1, "harmonic_toroidal", "n")] {
            let numbers = each().map(|found| found.map_or(f64::NAN, |found| found.0[part].into()));
            records.add(
                name,
                &harmonics,
                "1",
                &format!("{letter} of exp i(m theta - n phi), strongest first"),
                numbers,
            );
        }
        let amplitudes = |own: &&Self| {
            let mut values =
                crate::normalised(own.strongest.iter().flat_map(|found| crate::resampled(&found.1, rings)).collect());
            values.resize(STRONGEST * rings, f64::NAN);
            values
        };
        let long_name = "amplitude of a harmonic of the potential, over the largest";
        records.add(
            "harmonic_amplitude",
            &[&harmonics[..], &[knots]].concat(),
            "1",
            long_name,
            all.iter().flat_map(amplitudes),
        );
        let surface = [
            records.coordinate("toroidal_angle", "rad", "cylindrical angle phi", angles(PICTURE[0]).collect()),
            records.coordinate(
                "poloidal_angle",
                "rad",
                "angle theta in which field lines are straight",
                angles(PICTURE[1]).collect(),
            ),
        ];
        let shape = plasma.torus.shape();
        let points: Vec<_> = angles(PICTURE[0])
            .flat_map(|phi| angles(PICTURE[1]).map(move |theta| [annulus.radius, theta, phi]))
            .map(|place| shape.table.at(place))
            .collect();
        for (name, long_name, part) in [("surface_major_radius", "R", MAJOR), ("surface_height", "Z", HEIGHT)] {
            records.add(
                name,
                &surface,
                "L_ref",
                &format!("{long_name} of the reference surface"),
                points.iter().map(|point| point[part]),
            );
        }
        let long_name = "potential on the reference surface without its zonal part, over its peak";
        records.add(
            "surface_potential",
            &[of, &surface].concat(),
            "1",
            long_name,
            all.iter().flat_map(|own| crate::normalised(own.picture())),
        );
    }
}
