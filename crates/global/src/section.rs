//! The potential on a poloidal plane.

use crate::Plasma;
use numerics::Complex;
use run::records::Records;
use serde::{Deserialize, Serialize};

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
        let major = plasma.torus.annulus.major_radius;
        [
            records.coordinate("major_radius", "L_ref", "major radius R", offsets(plasma).map(|x| major + x).collect()),
            records.coordinate("height", "L_ref", "height Z above the midplane", offsets(plasma).collect()),
        ]
    }

    /// The potential on those axes, and NaN outside the radial range.
    pub fn picture(&self, plasma: &Plasma) -> Vec<f64> {
        let annulus = &plasma.torus.annulus;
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
}

fn offsets(plasma: &Plasma) -> impl Iterator<Item = f64> + use<> {
    let outer = plasma.torus.annulus.range[1];
    let half = ((1.5 * outer / plasma.gyroradius()) as i32).clamp(64, 256);
    (-half..=half).map(move |n| outer * f64::from(n) / f64::from(half))
}
