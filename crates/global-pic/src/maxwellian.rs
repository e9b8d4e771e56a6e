//! The local Maxwellian about which a species is perturbed, for a vector of markers.

use device::Source;
use equations::{Packed, maxwellian};
use fearless_simd::prelude::*;
use global::Kinetic;
use numerics::elementary::{constant, exp};
use numerics::simd::{Real, Vector};
use plasma::{Cubics, Envelope, Formula, Profile};

pub struct Maxwellian<T> {
    reference: T,
    profiles: [Profile; 2],
    logarithms: [T; 2],
}

/// The same for a device's kernels.
pub fn constants(source: Source, kinetic: &Kinetic, reference: f64) -> Source {
    let profiles = kinetic.profiles.named().into_iter();
    profiles.fold(source.define("REFERENCE_RADIUS", reference), |source, (name, profile)| {
        let name = name.to_uppercase();
        let call = match profile {
            Profile::Table(_) => {
                format!("tabulated({name}_CUBICS, {name}_CUBICS_COUNT / 4, {name}_START, {name}_SCALE, radius)")
            }
            Profile::Formula(_) => {
                format!("formula({name}_ENVELOPE, {name}_WIDTH, {name}_GRADIENT, {name}_LOGARITHM, radius)")
            }
        };
        let source = source.code(&format!("#define {name}_AT(radius) {call}\n"));
        let key = |part: &str| format!("{name}_{part}");
        match profile {
            Profile::Table(table) => source
                .table(&key("CUBICS"), table.coefficients.iter().flatten().copied())
                .define_all([(key("START"), table.start), (key("SCALE"), table.cells_per_length)]),
            Profile::Formula(Formula { value, gradient, envelope, .. }) => {
                let (envelope, width) = match *envelope {
                    Envelope::Uniform => (0, 1.0),
                    Envelope::Tanh(width) => (1, width),
                    Envelope::FlatBackground(width) => (2, width),
                };
                let reals = [(key("WIDTH"), width), (key("GRADIENT"), *gradient), (key("LOGARITHM"), value.ln())];
                source.define(&key("ENVELOPE"), envelope).define_all(reals)
            }
        }
    })
}

/// Replaces each r by ln P, and gives −d ln P/dr. It stays out of the kernels, which it would slow for formulas too.
#[cold]
#[inline(never)]
fn look_up<T: Real>(table: &Cubics, radii: &mut [T], gradients: &mut [T]) {
    for (radius, gradient) in radii.iter_mut().zip(gradients) {
        let [logarithm, slope] = table.at(radius.to_f64());
        (*radius, *gradient) = (T::from_f64(logarithm), T::from_f64(-slope));
    }
}

impl<T: Real> Maxwellian<T> {
    pub fn new(kinetic: &Kinetic, reference: f64) -> Self {
        let profiles = kinetic.profiles.named().map(|(_, profile)| profile.clone());
        let logarithms = profiles.each_ref().map(|own| T::from_f64(own.value(reference).ln()));
        Self { reference: T::from_f64(reference), profiles, logarithms }
    }

    /// ln P and the gradient that drives, of the density or the temperature.
    #[inline(always)]
    fn profile<S: Simd>(&self, simd: S, which: usize, radius: Vector<S, T>) -> [Vector<S, T>; 2] {
        let formula = match &self.profiles[which] {
            Profile::Formula(formula) => formula,
            Profile::Table(table) => {
                let (mut logarithm, mut gradient) = (radius, radius);
                look_up(table, logarithm.as_mut_slice(), gradient.as_mut_slice());
                return [logarithm, gradient];
            }
        };
        let (offset, one, gradient) =
            (radius - self.reference, constant::<S, T>(simd, 1.0), T::from_f64(formula.gradient));
        let (depth, drive) = match formula.envelope {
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
    pub fn at<S: Simd>(&self, radius: Packed<S, T>, energy: Packed<S, T>) -> maxwellian::Maxwellian<Packed<S, T>> {
        let simd = radius.lanes.token();
        let ([density, density_gradient], [temperature, temperature_gradient]) =
            (self.profile(simd, 0, radius.lanes), self.profile(simd, 1, radius.lanes));
        let inverse_temperature = Packed::new(exp::<S, T>(simd, -temperature));
        let reduced = energy * inverse_temperature;
        let logarithm = maxwellian::logarithm(Packed::new(density), Packed::new(temperature), reduced);
        maxwellian::Maxwellian {
            value: Packed::new(exp::<S, T>(simd, logarithm.lanes)),
            drive: maxwellian::drive(Packed::new(density_gradient), Packed::new(temperature_gradient), reduced),
            inverse_temperature,
        }
    }
}
