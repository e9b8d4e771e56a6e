//! The local Maxwellian about which a species is perturbed, for a vector of markers.

use device::Source;
use fearless_simd::prelude::*;
use global::Kinetic;
use numerics::elementary::{constant, exp};
use numerics::simd::{Real, Vector};
use plasma::radial::{Envelope, Profile};

pub struct Maxwellian<T> {
    reference: T,
    profiles: [Profile; 2],
    logarithms: [T; 2],
}

pub struct Local<S: Simd, T: Real> {
    /// n T^(−3/2) exp(−E/T).
    pub value: Vector<S, T>,
    /// κ_n + (E/T − 3/2) κ_T.
    pub drive: Vector<S, T>,
    /// 1/T.
    pub coldness: Vector<S, T>,
}

/// The same for a device's kernels.
pub fn constants(source: Source, kinetic: &Kinetic, reference: f64) -> Source {
    let profiles = [("DENSITY", kinetic.profiles.density), ("TEMPERATURE", kinetic.profiles.temperature)];
    profiles.into_iter().fold(source.define("REFERENCE_RADIUS", reference), |source, (name, profile)| {
        let (envelope, width) = match profile.envelope {
            Envelope::Uniform => (0, 1.0),
            Envelope::Tanh(width) => (1, width),
            Envelope::FlatBackground(width) => (2, width),
        };
        let reals = [("WIDTH", width), ("GRADIENT", profile.gradient), ("LOGARITHM", profile.value.ln())];
        source
            .define(&format!("{name}_ENVELOPE"), envelope)
            .define_all(reals.map(|(part, value)| (format!("{name}_{part}"), value)))
    })
}

impl<T: Real> Maxwellian<T> {
    pub fn new(kinetic: &Kinetic, reference: f64) -> Self {
        let profiles = [kinetic.profiles.density, kinetic.profiles.temperature];
        Self {
            reference: T::from_f64(reference),
            profiles,
            logarithms: profiles.map(|own| T::from_f64(own.value.ln())),
        }
    }

    /// ln P and the gradient that drives, of the density or the temperature.
    #[inline(always)]
    fn profile<S: Simd>(&self, simd: S, which: usize, offset: Vector<S, T>) -> [Vector<S, T>; 2] {
        let (one, gradient) = (constant::<S, T>(simd, 1.0), T::from_f64(self.profiles[which].gradient));
        let (depth, drive) = match self.profiles[which].envelope {
            Envelope::Uniform => (offset, one),
            Envelope::Tanh(width) => {
                let power = exp::<S, T>(simd, offset * T::from_f64(2.0 / width));
                let tanh = (power - one) / (power + one);
                (tanh * T::from_f64(width), one - tanh * tanh)
            }
            Envelope::FlatBackground(width) => {
                let square = offset * offset * T::from_f64(width.powi(-2));
                (constant::<S, T>(simd, 0.0), exp::<S, T>(simd, -square * square * square))
            }
        };
        [(-depth).mul_add(gradient, self.logarithms[which]), drive * gradient]
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, radius: Vector<S, T>, energy: Vector<S, T>) -> Local<S, T> {
        let offset = radius - self.reference;
        let ([density, density_drive], [temperature, temperature_drive]) =
            (self.profile(simd, 0, offset), self.profile(simd, 1, offset));
        let (coldness, three_halves) = (exp::<S, T>(simd, -temperature), T::from_f64(1.5));
        Local {
            value: exp::<S, T>(simd, density - temperature.mul_add(three_halves, energy * coldness)),
            drive: energy.mul_sub(coldness, three_halves).mul_add(temperature_drive, density_drive),
            coldness,
        }
    }
}
