//! A profile file's densities, temperatures and rotation across a radial range.
//!
//! The case may set a species' value P₀ or gradient κ₀ on the reference surface r₀. The file's profile F is then scaled
//! to meet them, which keeps its shape:
//!
//! ```text
//! P(r) = P₀ (F(r)/F(r₀))^s,      s = κ₀/κ_F(r₀)
//! ```
//!
//! So a `*_gradient_scale` multiplies the gradient at every radius. A `*_width` asks for the formula instead.

use crate::machine::Measurement;
use crate::profiles::{Fitted, Measured, ProfilesTable, differs};
use crate::species::{NEUTRALITY_TOLERANCE, net_charge};
use crate::{Cubics, Envelope, Profile, RadialSpecies, References, Species};
use case::Refusal;
use std::ops::RangeInclusive;

const RANGE: &str = "geometry.radial_range";
/// The s that leave a profile recognisable. Others come of setting a gradient where the file's is nearly zero.
const USUAL_FACTORS: RangeInclusive<f64> = 0.0..=4.0;
/// The change of a density that is worth a warning, if quasineutrality makes it unasked.
const NOTABLE_CHANGE: f64 = 0.01;

pub(crate) struct MeasuredProfiles<'a> {
    measurement: &'a Measurement,
    range: [f64; 2],
    /// r₀, and dψ_N/dr there in 1/L_ref.
    reference: f64,
    flux_slope: f64,
    /// The file's species at each of [`Cubics::radii`].
    nodes: Vec<Vec<Measured>>,
    /// Ω in v_ref/L_ref, if the file has it throughout.
    pub rotation: Option<Cubics>,
}

impl<'a> MeasuredProfiles<'a> {
    pub fn new(
        measurement: &'a Measurement,
        table: &ProfilesTable,
        references: References,
        reference: f64,
        range: [f64; 2],
    ) -> Self {
        let (placement, time) = (&measurement.placement, references.length / references.speed());
        let fit = placement.fitter(references.length);
        let fitted = Fitted::new(&placement.file, table.impurity.unwrap_or_default(), &fit);
        let rotation = measurement.rotation.and(placement.file.rotation.as_ref()).and_then(|(_, curve)| {
            let frequency = fit(curve.as_ref().ok()?);
            let nodes = Cubics::radii(range).map(|radius| Some(frequency(radius)?.map(|part| part * time)));
            Some(Cubics::through(range, &nodes.collect::<Option<Vec<_>>>()?))
        });
        let nodes = Cubics::radii(range).map(|radius| fitted.at(radius)).collect();
        Self { measurement, range, reference, flux_slope: placement.flux_slope * references.length, nodes, rotation }
    }

    /// Replaces the formulas of the file's species, and makes them quasineutral at every radius. Returns its doubts.
    ///
    /// `all` are the kinetic species with the main ion first, after any adiabatic one. The first of them whose density
    /// has no `density_width` gives way to the others, unless `adjusted` names another.
    pub fn apply(&self, all: &mut [&mut RadialSpecies], adjusted: Option<&str>) -> Result<Vec<String>, Refusal> {
        let is_free = |profile: &Profile| profile.envelope() == Some(Envelope::Uniform);
        let yielding = all.iter().position(|own| match adjusted {
            Some(name) => own.species.name == name,
            None => is_free(&own.profiles.density),
        });
        let mut warnings = Vec::new();
        for RadialSpecies { species, profiles } in all.iter_mut().map(|own| &mut **own) {
            if is_free(&profiles.density) && adjusted != Some(&species.name) {
                self.follow(species, "density", |own| own.density, &mut profiles.density, &mut warnings)?;
            }
            if is_free(&profiles.temperature) {
                self.follow(species, "temperature", |own| own.temperature, &mut profiles.temperature, &mut warnings)?;
            }
        }
        let Some(index) = yielding else { return Ok(warnings) };
        let (neutral, own) = (self.neutral_density(all, index)?, &mut *all[index]);
        let change = |radius: f64| (neutral.value(radius) / own.profiles.density.value(radius) - 1.0).abs();
        let worst = Cubics::radii(self.range).max_by(|&a, &b| change(a).total_cmp(&change(b))).unwrap_or_default();
        if adjusted.is_none() && change(worst) > NOTABLE_CHANGE {
            warnings.push(format!(
                "the profiles are not quasineutral at every radius, so the density of `{}` is changed, by {:.1}% at \
                 r = {worst:.3}; `profiles.adjust` chooses the species that gives way",
                own.species.name,
                100.0 * change(worst)
            ));
        }
        if adjusted.is_some() || change(worst) > NEUTRALITY_TOLERANCE {
            own.profiles.density = neutral;
        }
        Ok(warnings)
    }

    /// Turns `profile` from a formula into the file's `quantity`, if the file has this species.
    fn follow(
        &self,
        species: &Species,
        quantity: &str,
        pick: fn(&Measured) -> [f64; 2],
        profile: &mut Profile,
        warnings: &mut Vec<String>,
    ) -> Result<(), Refusal> {
        let name = &species.name;
        let find = |all: &[Measured]| all.iter().find(|own| own.name == *name).map(pick);
        let Some([reference, slope]) = find(&self.measurement.species) else { return Ok(()) };
        let (given, measured) = (profile.gradient(self.reference), -self.flux_slope * slope / reference);
        let factor = if differs(&mut Some(given), measured) { given / measured } else { 1.0 };
        if !USUAL_FACTORS.contains(&factor) {
            let key = format!("species.{name}.{quantity}_gradient");
            let cause = format!(
                "`{key}` is {given:.3} where the file has {measured:.3}, which multiplies the file's gradient by \
                 {factor:.3} at every radius"
            );
            let remedy = format!("set `species.{name}.{quantity}_width` to have a formula instead");
            if factor.abs() > 1e3 {
                return Err(Refusal::new(key, cause, remedy));
            }
            warnings.push(format!("{cause}; {remedy}"));
        }
        let points: Vec<_> = self.nodes.iter().map(|all| find(all).unwrap_or([f64::NAN; 2])).collect();
        let faults = Cubics::radii(self.range).zip(&points).filter(|(_, [value, _])| value.is_nan() || *value <= 0.0);
        if let Some((radius, [value, _])) = faults.min_by(|a, b| self.distance(a.0).total_cmp(&self.distance(b.0))) {
            let fault = if value.is_nan() { "has no value" } else { "falls to zero" };
            let omit = if species.charge > 0.0 && name != "ion" { ", name it in `profiles.omit`" } else { "" };
            return Err(Refusal::new(
                RANGE,
                format!("in the profile file, the {quantity} of `{name}` {fault} at r = {radius:.3}"),
                format!("narrow `{RANGE}`{omit}, or set `profiles.shape` to \"formula\""),
            ));
        }
        let logarithm = profile.value(self.reference).ln();
        let node = |[value, slope]: [f64; 2]| [logarithm + factor * (value / reference).ln(), factor * slope / value];
        *profile = Profile::Table(Cubics::through(self.range, &points.into_iter().map(node).collect::<Vec<_>>()));
        Ok(())
    }

    fn distance(&self, radius: f64) -> f64 {
        (radius - self.reference).abs()
    }

    /// The density with which the species at `index` cancels the charge of the others.
    fn neutral_density(&self, all: &[&mut RadialSpecies], index: usize) -> Result<Profile, Refusal> {
        let Species { name, charge: own, .. } = &all[index].species;
        let point = |radius: f64| {
            let others = all.iter().filter(|other| other.species.name != *name).map(|other| other.at(radius));
            let (charge, gradient) = net_charge(&others.collect::<Vec<_>>());
            [-charge / own, gradient / charge]
        };
        let faults =
            Cubics::radii(self.range).filter(|&radius| !point(radius)[0].is_normal() || point(radius)[0] < 0.0);
        match faults.min_by(|&a, &b| self.distance(a).total_cmp(&self.distance(b))) {
            Some(radius) => Err(Refusal::new(
                "profiles.adjust",
                format!("`{name}` would need a negative density at r = {radius:.3} to keep the plasma quasineutral"),
                format!("set `profiles.adjust` to another species, or narrow `{RANGE}`"),
            )),
            None => Ok(Profile::tabulate(self.range, &point)),
        }
    }
}
