//! Changes to the species of a profile file: those too scarce to matter, several as one, and a slight excess of charge.

use super::Measured;
use crate::species::NEUTRALITY_TOLERANCE;

/// An excess of charge that is the file's rounding or its interpolation, over the electrons'; and the same for its
/// gradient, in 1/L_ref or, if that is more, over the electrons'.
const SLIGHT: [f64; 2] = [0.01, 0.05];

/// An ion with less than this share of each of [`shares`] changes a growth rate by well under its tolerance of 1%.
const SCARCE: f64 = 0.003;

/// What a species adds to the scattering, the inertia, the pressure and the drive.
fn shares(own: &Measured) -> [f64; 4] {
    let ([density, by_density], [temperature, by_temperature]) = (own.density, own.temperature);
    let drive = (by_density * temperature).abs() + (density * by_temperature).abs();
    [own.charge.max(0.0).powi(2) * density, own.mass * density, density * temperature, drive]
}

/// The names of the ions that are too scarce to matter.
pub(crate) fn scarce(all: &[Measured]) -> impl Iterator<Item = &String> {
    let totals = [0, 1, 2, 3].map(|kind| all.iter().map(|own| shares(own)[kind]).sum::<f64>());
    let is_scarce = move |own: &&Measured| shares(own).iter().zip(totals).all(|(own, total)| *own <= SCARCE * total);
    all.iter().filter(|own| own.charge > 0.0).filter(is_scarce).map(|own| &own.name)
}

/// One species with the charge, the Z²n and the mass of all these, and their mean temperature. It has the first one's name.
pub(crate) fn lumped(parts: &[Measured]) -> Measured {
    let sum = |term: &dyn Fn(&Measured) -> f64| parts.iter().map(term).sum::<f64>();
    let charge = sum(&|own| own.charge.powi(2) * own.density[0]) / sum(&|own| own.charge * own.density[0]);
    let density = [0, 1].map(|part| sum(&|own| own.charge * own.density[part]) / charge);
    let number = sum(&|own| own.density[0]);
    let temperature = sum(&|own| own.density[0] * own.temperature[0]) / number;
    let slope = sum(&|own| own.density[0] * own.temperature[1] + own.density[1] * (own.temperature[0] - temperature));
    Measured {
        name: parts[0].name.clone(),
        charge,
        mass: sum(&|own| own.mass * own.density[0]) / density[0],
        density,
        temperature: [temperature, slope / number],
    }
}

/// Lets `ion` take up an excess of charge that a case would be refused for, if it is slight. Says whether it did.
/// `slope` is that of the file's label in r/L_ref.
pub(crate) fn neutralise(all: &mut [Measured], slope: f64) -> bool {
    let sum = |term: &dyn Fn(&Measured) -> f64| all.iter().map(term).sum::<f64>();
    let (excess, [density, gradient]) = ([0, 1].map(|part| sum(&|own| own.charge * own.density[part])), all[0].density);
    let exceeds = |limits: [f64; 2]| excess.iter().zip(limits).any(|(own, limit)| own.abs() > limit);
    let allowed = [density, sum(&|own| (own.charge * own.density[1]).abs())].map(|own| NEUTRALITY_TOLERANCE * own);
    let slight = [SLIGHT[0] * density, SLIGHT[1] * gradient.abs().max(density / slope.abs())];
    let ion = all.iter_mut().find(|own| own.name == "ion").filter(|_| exceeds(allowed) && !exceeds(slight));
    ion.map(|ion| ion.density = [0, 1].map(|part| ion.density[part] - excess[part] / ion.charge)).is_some()
}
