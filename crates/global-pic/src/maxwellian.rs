//! The local Maxwellian about which a species is perturbed, for a vector of markers or for a device.

use device::Source;
use equations::{Number, Packed, Tape, maxwellian};
use fearless_simd::prelude::*;
use global::Kinetic;
use numerics::simd::Real;
use plasma::{Cubics, Formula, Profile};

/// With a formula's ln P₀.
struct Prepared(Profile, f64);

pub struct Maxwellian([Prepared; 2]);

/// Replaces each r by ln P, and gives −d ln P/dr. It stays out of the kernels, which it would slow for formulas too.
#[cold]
#[inline(never)]
fn look_up<T: Real>(table: &Cubics, radii: &mut [T], gradients: &mut [T]) {
    for (radius, gradient) in radii.iter_mut().zip(gradients) {
        let [logarithm, slope] = table.at(radius.to_f64());
        (*radius, *gradient) = (T::from_f64(logarithm), T::from_f64(-slope));
    }
}

/// ln P and the gradient that drives.
#[inline(always)]
fn evaluate<N: Number>(formula: &Formula, logarithm: f64, radius: N) -> [N; 2] {
    let [depth, drive] = formula.envelope.at(radius - radius.constant(formula.radius));
    [(-depth).mul_add(radius.constant(formula.gradient), radius.constant(logarithm)), drive * formula.gradient]
}

impl Prepared {
    #[inline(always)]
    fn at<S: Simd, T: Real>(&self, radius: Packed<S, T>) -> [Packed<S, T>; 2] {
        match &self.0 {
            Profile::Formula(formula) => evaluate(formula, self.1, radius),
            Profile::Table(table) => {
                let (mut logarithm, mut gradient) = (radius.lanes, radius.lanes);
                look_up(table, logarithm.as_mut_slice(), gradient.as_mut_slice());
                [Packed::new(logarithm), Packed::new(gradient)]
            }
        }
    }
}

impl Maxwellian {
    pub fn new(kinetic: &Kinetic) -> Self {
        Self(kinetic.profiles.named().map(|(_, profile)| match profile {
            Profile::Formula(formula) => Prepared(profile.clone(), formula.value.ln()),
            Profile::Table(_) => Prepared(profile.clone(), 0.0),
        }))
    }

    #[inline(always)]
    pub fn at<S: Simd, T: Real>(
        &self,
        radius: Packed<S, T>,
        energy: Packed<S, T>,
    ) -> maxwellian::Maxwellian<Packed<S, T>> {
        maxwellian::Maxwellian::new(self.0[0].at(radius), self.0[1].at(radius), energy)
    }

    /// Gives a device the tables, and the macro `MAXWELLIAN` with which `accelerator/marker.c` fills its struct.
    pub fn constants(&self, mut source: Source) -> Source {
        let tape = Tape::default();
        let radius = tape.input("radius");
        let mut found = [[radius; 2]; 2];
        for ((Prepared(profile, logarithm), name), found) in
            self.0.iter().zip(["DENSITY", "TEMPERATURE"]).zip(&mut found)
        {
            *found = match profile {
                Profile::Formula(formula) => evaluate(formula, *logarithm, radius),
                Profile::Table(table) => {
                    source = source.table(name, table.coefficients.iter().flatten().copied());
                    let cells = [name.to_string(), table.coefficients.len().to_string()].join(", ");
                    let [start, scale] = [table.start, table.cells_per_length].map(|value| radius.constant(value));
                    ["x", "y"].map(|part| tape.input(&format!("tabulated({cells}, {start}, {scale}, radius).{part}")))
                }
            };
        }
        let local = maxwellian::Maxwellian::new(found[0], found[1], tape.input("energy"));
        let outputs = [
            ("found.value", local.value),
            ("found.drive", local.drive),
            ("found.inverse_temperature", local.inverse_temperature),
        ];
        source.code(&tape.define("MAXWELLIAN(found, radius, energy)", &outputs))
    }
}
