//! The potential on a poloidal plane.

use crate::Plasma;
use numerics::Complex;
use plasma::shape::{HEIGHT, MAJOR, Shape};
use run::records::Records;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

pub const POTENTIAL: &str = "T_ref rho_ref/(e L_ref)";

/// For each of some evenly spaced rings that span the radial range, its first m and its harmonics from there.
/// The potential is the real part of their sum.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Section(pub Vec<(i32, Vec<Complex>)>);

impl Section {
    pub fn at(&self, ring: usize, angle: f64) -> Complex {
        let ((first, harmonics), turn) = (&self.0[ring], Complex::cis(angle));
        harmonics.iter().rfold(Complex::ZERO, |sum, harmonic| sum * turn + harmonic)
            * Complex::cis(f64::from(*first) * angle)
    }

    /// Adds the coordinates R and Z of a picture, and returns their axes.
    pub fn axes(plasma: &Plasma, records: &mut Records) -> [(&'static str, usize); 2] {
        let ([major, height], _) = frame(plasma);
        [
            records.coordinate("major_radius", "L_ref", "major radius R", offsets(plasma).map(|x| major + x).collect()),
            records.coordinate(
                "height",
                "L_ref",
                "height Z above the midplane",
                offsets(plasma).map(|z| height + z).collect(),
            ),
        ]
    }

    /// The potential on those axes, and NaN outside the radial range.
    pub fn picture(&self, plasma: &Plasma) -> Vec<f64> {
        let annulus = &plasma.torus.annulus;
        if let Some(shape) = &annulus.shape {
            return self.painted(plasma, shape);
        }
        let value = |x: f64, z: f64| {
            let place = (x.hypot(z) - annulus.range[0]) / annulus.width() * (self.0.len() as f64 - 1.0);
            if !(0.0..self.0.len() as f64 - 1.0).contains(&place) {
                return f64::NAN;
            }
            let (ring, angle) = (place as usize, plasma.torus.straight_angle(x.hypot(z), z.atan2(x)));
            (1.0 - place.fract()) * self.at(ring, angle).re + place.fract() * self.at(ring + 1, angle).re
        };
        offsets(plasma).flat_map(|x| offsets(plasma).map(move |z| value(x, z))).collect()
    }

    /// The mean in each pixel of points that lie closer than the pixels do.
    fn painted(&self, plasma: &Plasma, shape: &Shape) -> Vec<f64> {
        let ((centre, reach), count, annulus) = (frame(plasma), offsets(plasma).count(), &plasma.torus.annulus);
        let (mut sums, cells) = (vec![[0.0; 2]; count * count], (self.0.len() - 1) as f64);
        for turns in (0..8 * count).map(|n| n as f64 / (8 * count) as f64) {
            let values: Vec<f64> = (0..self.0.len()).map(|ring| self.at(ring, TAU * turns).re).collect();
            for part in (0..count).map(|n| (n as f64 + 0.5) / count as f64) {
                let point = shape.table.at([annulus.range[0] + part * annulus.width(), TAU * turns, 0.0]);
                let [column, row] = [0, 1].map(|n| {
                    ((0.5 * (count - 1) as f64 * (1.0 + (point[MAJOR + n] - centre[n]) / reach)).round() as usize)
                        .min(count - 1)
                });
                let ([sum, hits], place) = (&mut sums[column * count + row], part * cells);
                *sum += (1.0 - place.fract()) * values[place as usize] + place.fract() * values[place as usize + 1];
                *hits += 1.0;
            }
        }
        sums.into_iter().map(|[sum, hits]| sum / hits).collect()
    }
}

/// The centre and the half-width of a square about the outermost surface.
fn frame(plasma: &Plasma) -> ([f64; 2], f64) {
    let annulus = &plasma.torus.annulus;
    let Some(shape) = &annulus.shape else { return ([annulus.major_radius, 0.0], annulus.range[1]) };
    let edge = || shape.surface(annulus.range[1]).take(shape.table.counts[1]);
    let ends = [MAJOR, HEIGHT]
        .map(|part| edge().fold([f64::MAX, f64::MIN], |[low, high], at| [low.min(at[part]), high.max(at[part])]));
    (ends.map(|[low, high]| 0.5 * (low + high)), 0.5 * (ends[0][1] - ends[0][0]).max(ends[1][1] - ends[1][0]))
}

fn offsets(plasma: &Plasma) -> impl Iterator<Item = f64> + use<> {
    let outer = frame(plasma).1;
    let half = ((1.5 * outer / plasma.gyroradius()) as i32).clamp(64, 256);
    (-half..=half).map(move |n| outer * f64::from(n) / f64::from(half))
}
