//! A profile file's species: who they are, and their densities and temperatures between the file's points.

use super::Impurity;
use formats::profiles::{Curve, Heat, Ion, Profiles};
use numerics::splines::{Spline, root};

/// Joules in a keV.
pub const KILOELECTRONVOLT: f64 = 1.602_176_634e-16;
const ELECTRON_MASS: f64 = 2.724_437e-4;

/// A species on one surface. Density (m⁻³) and temperature (keV) each come with their radial derivative.
#[derive(Clone, Debug)]
pub struct Measured {
    pub name: String,
    pub charge: f64,
    /// In deuterons.
    pub mass: f64,
    pub density: [f64; 2],
    pub temperature: [f64; 2],
}

impl Measured {
    /// Whether it is a beam, or born of fusion.
    pub fn is_fast(&self) -> bool {
        is_fast(&self.name)
    }
}

/// Whether a profile file's species of this name is fast.
pub fn is_fast(name: &str) -> bool {
    name.starts_with("fast")
}

fn spline(curve: &Curve) -> Spline {
    Spline::new(&curve.flux, &curve.values)
}

/// The value and the slope, if the file has values around this ψ_N.
pub(crate) fn value_at(curve: &Curve, flux: f64) -> Option<[f64; 2]> {
    Some(spline(&curve.around(flux)?).at(flux))
}

/// In deuterons. Files round the true mass in their own ways.
fn electron_mass(file: &Profiles) -> f64 {
    file.electron_mass
        .map(|mass| 0.5 * mass)
        .filter(|mass| (mass / ELECTRON_MASS - 1.0).abs() > 1e-3)
        .unwrap_or(ELECTRON_MASS)
}

/// The index of the ion that is named `ion`: the first thermal one, unless another carries twice its charge through the
/// plasma. An even mixture of deuterium and tritium so keeps the file's order.
fn main_ion(file: &Profiles) -> Option<usize> {
    let charge = |&index: &usize| {
        let (ion, known) = (&file.ions[index], |value: &&f64| value.is_finite());
        let density =
            ion.density.iter().map(|curve| curve.values.iter().filter(known).sum::<f64>() / curve.values.len() as f64);
        density.sum::<f64>() * ion.charge_and_mass.map_or(1.0, |[charge, _]| charge)
    };
    let thermal = || (0..file.ions.len()).filter(|&index| !file.ions[index].fast);
    let (first, most) = (thermal().next()?, thermal().max_by(|a, b| charge(a).total_cmp(&charge(b)))?);
    Some(if file.ions[first].density.is_some() && charge(&most) > 2.0 * charge(&first) { most } else { first })
}

/// The ψ_N at which a rising label has this value, and dψ_N/d(label) there.
pub(crate) fn locate(label: &Curve, value: f64) -> Option<[f64; 2]> {
    let next = label.values.iter().position(|&known| known > value).filter(|&next| next > 0)?;
    let spline = spline(label);
    let flux = root(|flux| spline.at(flux)[0] - value, [label.flux[next - 1] - 1e-12, label.flux[next]]);
    Some([flux, 1.0 / spline.at(flux)[1]])
}

/// A curve's value and slope against some radial label, where it has them.
pub(crate) type Fit = Box<dyn Fn(f64) -> Option<[f64; 2]>>;

struct FittedSpecies {
    name: String,
    charge: f64,
    mass: f64,
    /// Absent for the impurity that makes up the missing charge.
    density: Option<Fit>,
    /// The temperature, or else the pressure.
    heat: Fit,
    is_pressure: bool,
}

/// The electrons and then every ion of a file, with what had to be assumed about them.
pub(crate) struct Fitted {
    species: Vec<FittedSpecies>,
    notes: Vec<String>,
}

impl Fitted {
    pub fn new(file: &Profiles, impurity: Impurity, fit: &dyn Fn(&Curve) -> Fit) -> Self {
        let mut species = vec![FittedSpecies {
            name: "electron".into(),
            charge: -1.0,
            mass: electron_mass(file),
            density: Some(fit(&file.density)),
            heat: fit(&file.temperature),
            is_pressure: false,
        }];
        let (main, mut notes, mut counts) = (main_ion(file), file.notes.clone(), [1, 0, 0]);
        if species[0].mass != ELECTRON_MASS {
            notes.push(format!(
                "the profile file's electrons have {:.3} times their true mass",
                species[0].mass / ELECTRON_MASS
            ));
        }
        let implied = file.effective_charge.as_ref().map(|effective| {
            let [charge, _] = impurity.charge_and_mass();
            let density =
                |(effective, electrons): (&f64, &f64)| electrons * (effective - 1.0) / (charge * (charge - 1.0));
            let values = effective.values.iter().zip(&file.density.values).map(density).collect();
            Ion { density: Some(Curve { flux: effective.flux.clone(), values }), ..file.ions[0].clone() }
        });
        for (index, ion) in file.ions.iter().chain(&implied).enumerate() {
            let usual = if index == 0 || ion.fast { [1.0, 2.0] } else { impurity.charge_and_mass() };
            let [charge, mass] = ion.charge_and_mass.unwrap_or(usual);
            let role = if ion.fast { 2 } else { usize::from(Some(index) != main && charge > 1.5) };
            counts[role] += usize::from(Some(index) != main);
            let number = if counts[role] > 1 && Some(index) != main { counts[role].to_string() } else { String::new() };
            let name = format!("{}{number}", ["ion", "impurity", "fast"][role]);
            if ion.charge_and_mass.is_none() {
                let what = if role == 1 {
                    format!("{impurity:?} (`profiles.impurity`)").to_lowercase()
                } else {
                    "deuterium".into()
                };
                notes.push(format!("the profile file does not name `{name}`, which is taken to be {what}"));
            }
            let (Heat::Temperature(heat) | Heat::Pressure(heat)) = &ion.heat;
            species.push(FittedSpecies {
                name,
                charge,
                mass: 0.5 * mass,
                density: ion.density.as_ref().map(fit),
                heat: fit(heat),
                is_pressure: matches!(ion.heat, Heat::Pressure(_)),
            });
        }
        let filler = species.iter().find(|own| own.density.is_none());
        notes.extend(filler.map(|own| format!("`{}` has the density that makes up the missing charge", own.name)));
        Self { species, notes }
    }

    /// The species where the fits' label has this value. What the file lacks there is NaN.
    pub fn at(&self, label: f64) -> Vec<Measured> {
        let at = |fit: &Fit| fit(label).unwrap_or([f64::NAN; 2]);
        let measure = |own: &FittedSpecies| {
            let (density, mut temperature) = (own.density.as_ref().map(at).unwrap_or_default(), at(&own.heat));
            if own.is_pressure {
                let [value, slope] = temperature.map(|part| part / (density[0] * KILOELECTRONVOLT));
                temperature = [value, slope - value * density[1] / density[0]];
            }
            Measured { name: own.name.clone(), charge: own.charge, mass: own.mass, density, temperature }
        };
        let mut species: Vec<Measured> = self.species.iter().map(measure).collect();
        if let Some(filler) = self.species.iter().position(|own| own.density.is_none()) {
            let missing = [0, 1].map(|part| -species.iter().map(|s| s.charge * s.density[part]).sum::<f64>());
            species[filler].density = missing.map(|charge| charge / species[filler].charge);
        }
        species
    }
}

/// The electrons and then the ions at this ψ_N of the file, with derivatives in ψ_N, and what had to be assumed.
pub fn measure(file: &Profiles, flux: f64, impurity: Impurity) -> Result<(Vec<Measured>, Vec<String>), String> {
    let fitted = Fitted::new(file, impurity, &|curve| {
        let spline = curve.around(flux).as_ref().map(spline);
        Box::new(move |flux| Some(spline.as_ref()?.at(flux)))
    });
    let (mut species, mut notes) = (fitted.at(flux), fitted.notes);
    let label = file.label.symbol();
    // An ion that is absent here needs no temperature.
    if species.iter().any(|s| s.density[0].is_nan()) || species[0].temperature[0].is_nan() {
        return Err(format!("the profiles do not reach {label} = {flux:.4}, or lack a value there"));
    }
    // Rounding, and splines through a profile that has fallen to zero, leave traces.
    let trace = 1e-5 * species[0].density[0];
    for absent in species.extract_if(1.., |s| s.charge * s.density[0] < trace) {
        notes.push(format!("`{}` has no density on this surface, and is left out", absent.name));
    }
    match species.iter().find(|s| !(s.density[0] > 0.0 && s.temperature[0] > 0.0)) {
        Some(bad) => Err(format!(
            "the density or temperature of `{}` is missing or not positive at {label} = {flux:.4}",
            bad.name
        )),
        None => Ok((species, notes)),
    }
}

/// The names of all the file's ions, on any surface.
pub(crate) fn ion_names(file: &Profiles) -> Vec<String> {
    let fitted = Fitted::new(file, Impurity::default(), &|_| Box::new(|_| None));
    fitted.species.into_iter().skip(1).map(|own| own.name).collect()
}
