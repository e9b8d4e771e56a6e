//! The `[species.NAME]` tables.

use crate::profiles::{Measured, differs, take_scale};
use crate::{Envelope, Formula, Profile, Profiles, Rotating};
use case::{Refusal, forbid, require, within};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Relative imbalance of charge, or of its gradient, that is put down to rounded input.
pub(crate) const NEUTRALITY_TOLERANCE: f64 = 1e-3;
const MAX_SPECIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Response {
    Kinetic,
    Adiabatic,
    /// Electrons that are kinetic if they are trapped, and adiabatic if they are passing.
    Trapped,
}

/// One of up to 64 species, in reference units. Densities and their gradients must be quasineutral to 0.1%.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SpeciesTable {
    /// One species may be `adiabatic`: the electrons, or the ions for electron-scale modes. It takes its density and
    /// density gradient from quasineutrality. The electrons may instead be `trapped`. Default: `kinetic`.
    response: Option<Response>,
    /// Z.
    charge: Option<f64>,
    /// m.
    mass: Option<f64>,
    /// n on the reference surface.
    density: Option<f64>,
    /// T on the reference surface.
    temperature: Option<f64>,
    /// L_ref/L_n. Default: 0.
    density_gradient: Option<f64>,
    /// L_ref/L_T. Default: 0.
    temperature_gradient: Option<f64>,
    /// A factor on the density gradient. The resolved case holds the product. Default: 1.
    density_gradient_scale: Option<f64>,
    /// The same for the temperature. Default: 1.
    temperature_gradient_scale: Option<f64>,
    /// The width of a global profile's steep part, whose formula then replaces a file's profile. A flux tube ignores
    /// it. Default: no limit.
    density_width: Option<f64>,
    /// The same for the temperature. Default: no limit.
    temperature_width: Option<f64>,
    /// Its rate of collisions with itself. It is needed if the electrons are adiabatic and have no `mass`. Default:
    /// scaled from ν_ee as Z⁴n/(√m T^1.5).
    collision_frequency: Option<f64>,
}

/// Every species of a case, in the order given.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(transparent)]
pub struct SpeciesTables(IndexMap<String, SpeciesTable>);

/// A species on one surface, in reference units. Gradients are L_ref/L.
#[derive(Clone, Debug)]
pub struct Species {
    pub name: String,
    pub charge: f64,
    pub mass: f64,
    pub density: f64,
    pub temperature: f64,
    pub density_gradient: f64,
    pub temperature_gradient: f64,
    /// The rate ν_aa of its collisions with itself, in v_ref/L_ref.
    pub collision_frequency: f64,
    /// A factor on its rates of collisions with the charges of the other sign.
    pub scattering: f64,
    /// Whether only its trapped particles are kinetic in a wave, and the passing ones adiabatic.
    pub trapped: bool,
}

impl Species {
    /// √(T/m).
    pub fn thermal_speed(&self) -> f64 {
        (self.temperature / self.mass).sqrt()
    }

    /// √(Tm)/|Z|, at B_ref.
    pub fn gyroradius(&self) -> f64 {
        (self.temperature * self.mass).sqrt() / self.charge.abs()
    }

    /// Z²n/T: a Boltzmann response has the charge density −this × φ.
    pub fn screening(&self) -> f64 {
        self.charge.powi(2) * self.density / self.temperature
    }

    /// ν_ab, the rate of its collisions with another species.
    pub fn rate_with(&self, other: &Self) -> f64 {
        let factor = if self.charge * other.charge < 0.0 { self.scattering } else { 1.0 };
        factor * self.collision_frequency * (other.charge / self.charge).powi(2) * other.density / self.density
    }

    /// What ν_aa is proportional to.
    pub fn collisionality(&self) -> f64 {
        self.charge.powi(4) * self.density / (self.mass.sqrt() * self.temperature.powf(1.5))
    }
}

/// A species on the reference surface, and its profiles.
#[derive(Clone, Debug)]
pub struct RadialSpecies {
    pub species: Species,
    pub profiles: Profiles,
}

impl RadialSpecies {
    /// Its collision rate scales as n/T^1.5.
    pub fn at(&self, radius: f64) -> Species {
        let Profiles { density, temperature } = &self.profiles;
        let mut local = Species {
            density: density.value(radius),
            temperature: temperature.value(radius),
            density_gradient: density.gradient(radius),
            temperature_gradient: temperature.gradient(radius),
            ..self.species.clone()
        };
        local.collision_frequency *= local.collisionality() / self.species.collisionality();
        local
    }
}

/// A quasineutral plasma.
#[derive(Clone, Debug)]
pub struct Composition {
    pub kinetic: Vec<Species>,
    /// Electrons that respond to φ − ⟨φ⟩, or ions that respond to φ.
    pub adiabatic: Option<Species>,
}

impl Composition {
    /// The kinetic ion that carries the most charge or, with none, the electrons. It sets the scales
    /// of default grids.
    pub fn main_species(&self) -> &Species {
        let weight = |species: &Species| (species.charge > 0.0, (species.charge * species.density).abs());
        self.kinetic
            .iter()
            .fold(&self.kinetic[0], |main, other| if weight(other) > weight(main) { other } else { main })
    }

    pub fn adiabatic_response(&self) -> f64 {
        self.adiabatic.as_ref().map_or(0.0, Species::screening)
    }

    pub fn has_adiabatic_electrons(&self) -> bool {
        self.adiabatic.as_ref().is_some_and(|species| species.charge < 0.0)
    }

    pub fn has_trapped_electrons(&self) -> bool {
        self.kinetic.iter().any(|species| species.trapped)
    }

    /// The effective T/|Z| of the charges opposite to this species', which sets the speed of its sound
    /// and drift waves.
    pub fn screening_temperature(&self, species: &Species) -> f64 {
        let others = || self.kinetic.iter().chain(&self.adiabatic).filter(|other| other.charge * species.charge < 0.0);
        others().map(|s| s.charge.abs() * s.density).sum::<f64>() / others().map(Species::screening).sum::<f64>()
    }

    /// Z_eff = Σ Z²n/Σ Zn of the ions.
    pub fn effective_charge(&self) -> f64 {
        let ions = || self.kinetic.iter().chain(&self.adiabatic).filter(|own| own.charge > 0.0);
        let sum = |power: i32| ions().map(|own| own.charge.powi(power) * own.density).sum::<f64>();
        sum(2) / sum(1)
    }

    /// Makes the electrons scatter off the ions as if these had this Z_eff.
    pub(crate) fn scatter_as(&mut self, effective_charge: f64) {
        let factor = effective_charge / self.effective_charge();
        self.kinetic.iter_mut().filter(|own| own.charge < 0.0).for_each(|own| own.scattering = factor);
    }

    /// The densities and the rates of collisions where the rotation has these terms.
    pub fn rotated(&self, rotating: &Rotating) -> Self {
        let local = |own: &Species| {
            let ratio = rotating.density(own);
            Species {
                density: ratio * own.density,
                collision_frequency: ratio * own.collision_frequency,
                ..own.clone()
            }
        };
        Self { kinetic: self.kinetic.iter().map(local).collect(), adiabatic: self.adiabatic.as_ref().map(local) }
    }

    pub fn collides(&self) -> bool {
        self.kinetic.iter().any(|species| species.collision_frequency > 0.0)
    }
}

impl SpeciesTable {
    fn apply_scales(&mut self, name: &str) -> Result<(), Refusal> {
        for (key, gradient, scale) in [
            ("density", &mut self.density_gradient, &mut self.density_gradient_scale),
            ("temperature", &mut self.temperature_gradient, &mut self.temperature_gradient_scale),
        ] {
            let scale = take_scale(&format!("species.{name}.{key}_gradient_scale"), scale)?;
            *gradient = gradient.map(|gradient| scale * gradient);
        }
        Ok(())
    }

    fn resolve(&mut self, name: &str) -> Result<Species, Refusal> {
        self.apply_scales(name)?;
        let key = |key: &str| format!("species.{name}.{key}");
        let positive = |name: &str, value: Option<f64>, meaning: &str| {
            within(&key(name), require(&key(name), value, meaning)?, 1e-12..=1e6)
        };
        let gradient = |name: &str, value: &mut Option<f64>| within(&key(name), *value.get_or_insert(0.0), -1e4..=1e4);
        let rate = within(&key("collision_frequency"), self.collision_frequency.unwrap_or(0.0), 0.0..=1e6)?;
        let charge = require(&key("charge"), self.charge, "the charge in units of e")?;
        if !(1e-3..=1e3).contains(&charge.abs()) {
            let cause = format!("`{}` is {charge}", key("charge"));
            return Err(Refusal::new(key("charge"), cause, "give the charge in units of e, such as 1 or -1"));
        }
        let mass = match self.mass {
            // It matters only in collisions, where ions are as good as fixed and electrons do nothing.
            None if self.response == Some(Response::Adiabatic) => {
                if charge > 0.0 {
                    1e12
                } else {
                    1e-12
                }
            }
            mass => positive("mass", mass, "the mass in units of m_ref")?,
        };
        Ok(Species {
            name: name.into(),
            charge,
            mass,
            density: positive("density", self.density, "the density in units of n_ref")?,
            temperature: positive("temperature", self.temperature, "the temperature in units of T_ref")?,
            density_gradient: gradient("density_gradient", &mut self.density_gradient)?,
            temperature_gradient: gradient("temperature_gradient", &mut self.temperature_gradient)?,
            collision_frequency: rate,
            scattering: 1.0,
            trapped: self.response == Some(Response::Trapped),
        })
    }
}

impl SpeciesTables {
    /// Puts measured species first, electrons leading, and returns the keys in which the case differs from
    /// them. `factors` turn d ln n/dψ_N and d ln T/dψ_N into gradients.
    pub(crate) fn fill(&mut self, measured: &[Measured], factors: [f64; 2]) -> Vec<String> {
        let mut overridden = Vec::new();
        for (place, Measured { name, charge, mass, density, temperature }) in measured.iter().enumerate() {
            let own = self.0.shift_remove(name).unwrap_or_default();
            self.0.shift_insert(place, name.clone(), own);
            let table = &mut self.0[place];
            for (key, given, value) in [
                ("charge", &mut table.charge, *charge),
                ("mass", &mut table.mass, *mass),
                ("density", &mut table.density, density[0] / measured[0].density[0]),
                ("temperature", &mut table.temperature, temperature[0] / measured[0].temperature[0]),
                ("density_gradient", &mut table.density_gradient, factors[0] * density[1] / density[0]),
                ("temperature_gradient", &mut table.temperature_gradient, factors[1] * temperature[1] / temperature[0]),
            ] {
                overridden.extend(differs(given, value).then(|| format!("species.{name}.{key}")));
            }
        }
        overridden
    }

    /// Whether the case has a table of this name.
    pub(crate) fn names(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether it defines any species, rather than only changing a file's.
    pub(crate) fn has_charges(&self) -> bool {
        self.0.values().any(|table| table.charge > Some(0.0))
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.0.shift_remove(name);
    }

    /// Whether the electrons that would carry a current are adiabatic, which leaves no A∥.
    pub(crate) fn is_electrostatic(&self) -> bool {
        self.0
            .values()
            .any(|table| table.response.is_some_and(|own| own != Response::Kinetic) && table.charge < Some(0.0))
    }

    /// Makes measured species quasineutral by changing the one named, or else checks that they are.
    pub(crate) fn balance(&mut self, adjusted: Option<&str>) -> Result<(), Refusal> {
        let names = self.0.keys().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
        let remedy =
            format!("set `profiles.adjust` to the species whose density and its gradient should give way: {names}");
        let mut all = self.0.iter_mut().map(|(name, table)| table.resolve(name)).collect::<Result<Vec<_>, _>>()?;
        let Some(name) = adjusted else {
            return check_neutrality(&all, &all[0]).map_err(|problem| Refusal::new("profiles", problem.cause, remedy));
        };
        let refuse = |cause: String| Refusal::new("profiles.adjust", cause, &remedy);
        let index = self.0.get_index_of(name).ok_or_else(|| refuse(format!("there is no species `{name}`")))?;
        let (own, (charge, gradient)) = (all.remove(index).charge, net_charge(&all));
        if charge * own >= 0.0 {
            return Err(refuse(format!("`{name}` would need a negative density")));
        }
        (self.0[index].density, self.0[index].density_gradient) = (Some(-charge / own), Some(gradient / charge));
        Ok(())
    }

    /// Validates the species, gives an adiabatic one the density that neutrality needs, and scales
    /// the collision rates that are not given from `electron_rate`, which is ν_ee.
    pub fn resolve(&mut self, electron_rate: f64) -> Result<Composition, Refusal> {
        let mut plasma = self.composition()?;
        let all = || plasma.kinetic.iter().chain(&plasma.adiabatic);
        let electron = lightest(all().filter(|species| species.charge < 0.0)).clone();
        for species in &mut plasma.kinetic {
            if electron_rate == 0.0 || self.0[&species.name].collision_frequency.is_some() {
                continue;
            }
            if self.0[&electron.name].mass.is_none() {
                let key = format!("species.{}.collision_frequency", species.name);
                let cause =
                    "`physics.collision_frequency` is the electrons' rate, and they are adiabatic and have no mass";
                return Err(Refusal::new(
                    "physics.collision_frequency",
                    cause,
                    format!("set `{key}`, or their `mass`"),
                ));
            }
            species.collision_frequency = electron_rate * species.collisionality() / electron.collisionality();
        }
        Ok(plasma)
    }

    /// The formulas through a resolved species' values at `radius`. `drive_width` is that of a flat background.
    pub(crate) fn profiles(
        &self,
        species: &Species,
        radius: f64,
        drive_width: Option<f64>,
    ) -> Result<Profiles, Refusal> {
        let profile = |name: &str, value: f64, gradient: f64, width: Option<f64>| {
            let key = format!("species.{}.{name}_width", species.name);
            let envelope = match (drive_width, width) {
                (Some(flat), _) => {
                    forbid(&key, &width, "on a flat background").map(|()| Envelope::FlatBackground(flat))?
                }
                (None, Some(width)) => Envelope::Tanh(within(&key, width, 1e-9..=1e9)?),
                (None, None) => Envelope::Uniform,
            };
            Ok::<_, Refusal>(Profile::Formula(Formula { radius, value, gradient, envelope }))
        };
        let table = &self.0[&species.name];
        Ok(Profiles {
            density: profile("density", species.density, species.density_gradient, table.density_width)?,
            temperature: profile(
                "temperature",
                species.temperature,
                species.temperature_gradient,
                table.temperature_width,
            )?,
        })
    }

    fn composition(&mut self) -> Result<Composition, Refusal> {
        let missing = |cause: &str, remedy: &str| Refusal::new("species", cause, remedy);
        if self.0.len() > MAX_SPECIES {
            return Err(missing("there are more species than the limit of 64", "merge similar species"));
        }
        let (mut kinetic, mut adiabatic) = (Vec::new(), Vec::new());
        for (name, table) in &mut self.0 {
            match table.response.get_or_insert(Response::Kinetic) {
                Response::Kinetic | Response::Trapped => kinetic.push(table.resolve(name)?),
                Response::Adiabatic => adiabatic.push((name, table)),
            }
        }
        let electrons = || kinetic.iter().filter(|own| own.charge < 0.0).count();
        if let Some(own) =
            kinetic.iter().find(|own| own.trapped && (own.charge > 0.0 || electrons() + adiabatic.len() > 1))
        {
            let cause = "only the one species of electrons can be `trapped`, with no adiabatic species beside it";
            return Err(Refusal::new(format!("species.{}.response", own.name), cause, "make it kinetic"));
        }
        let add_ions = "add [species.ion] with charge, mass, density, temperature and their gradients";
        if kinetic.is_empty() {
            return Err(missing("the case has no kinetic species", add_ions));
        }
        let (name, table) = match &mut adiabatic[..] {
            [only] => only,
            [] if kinetic.iter().all(|species| species.charge > 0.0) => {
                let remedy = "add [species.electron] with response = \"adiabatic\", charge = -1 and a temperature";
                return Err(missing("the species are not quasineutral: there are no electrons", remedy));
            }
            [] if kinetic.iter().all(|species| species.charge < 0.0) => {
                return Err(missing("the species are not quasineutral: there are no ions", add_ions));
            }
            [] => {
                check_neutrality(&kinetic, lightest(kinetic.iter().filter(|species| species.charge < 0.0)))?;
                return Ok(Composition { kinetic, adiabatic: None });
            }
            [_, (second, _), ..] => {
                let key = format!("species.{second}.response");
                return Err(Refusal::new(key, "only one species can be adiabatic", "make this one kinetic"));
            }
        };
        let (charge, gradient) = net_charge(&kinetic);
        if charge == 0.0 || table.charge.is_some_and(|own| own * charge > 0.0) {
            return Err(Refusal::new(
                format!("species.{name}.charge"),
                "the species are not quasineutral: the adiabatic one must cancel the kinetic ones' charge",
                "give electrons charge = -1, and ions positive charges",
            ));
        }
        let key = format!("species.{name}.collision_frequency");
        forbid(&key, &table.collision_frequency, "on an adiabatic species")?;
        table.density.get_or_insert((charge / table.charge.unwrap_or(1.0)).abs());
        table.density_gradient.get_or_insert(gradient / charge);
        let adiabatic = table.resolve(name)?;
        check_neutrality(&[&kinetic[..], std::slice::from_ref(&adiabatic)].concat(), &adiabatic)?;
        Ok(Composition { kinetic, adiabatic: Some(adiabatic) })
    }
}

impl Rotating {
    /// 𝓔 = (ZΦ − mK)/T of a species, and its derivative in θ.
    pub fn energy(&self, species: &Species) -> [f64; 2] {
        [0, 1]
            .map(|n| (species.charge * self.potential[n] - species.mass * self.kinetic_energy[n]) / species.temperature)
    }

    /// Its density here, over that at θ = 0.
    pub fn density(&self, species: &Species) -> f64 {
        (-self.energy(species)[0]).exp()
    }
}

fn lightest<'a>(species: impl Iterator<Item = &'a Species>) -> &'a Species {
    species.min_by(|a, b| a.mass.total_cmp(&b.mass)).expect("a neutral plasma has charges of both signs")
}

/// Σ Zn and Σ Zn L_ref/L_n.
pub(crate) fn net_charge(species: &[Species]) -> (f64, f64) {
    species.iter().fold((0.0, 0.0), |(charge, gradient), s| {
        (charge + s.charge * s.density, gradient + s.charge * s.density * s.density_gradient)
    })
}

/// The remedy adjusts the `balancing` species.
fn check_neutrality(species: &[Species], balancing: &Species) -> Result<(), Refusal> {
    let (charge, gradient) = net_charge(species);
    let own = balancing.charge * balancing.density;
    let refuse = |key: &str, cause: String, neutral: f64| {
        let key = format!("species.{}.{key}", balancing.name);
        let remedy = format!("set `{key}` to {neutral:.6} or adjust the others; an adiabatic species can leave it out");
        Err(Refusal::new(key, cause, remedy))
    };
    if charge.abs() > NEUTRALITY_TOLERANCE * own.abs() {
        let cause = format!("the densities are not quasineutral: the sum of charge × density is {charge:.6}");
        return refuse("density", cause, (own - charge) / balancing.charge);
    }
    let scale = species.iter().map(|s| (s.charge * s.density * s.density_gradient).abs()).sum::<f64>();
    if gradient.abs() > NEUTRALITY_TOLERANCE * scale + 1e-12 {
        let cause = format!(
            "the density gradients are not quasineutral: the sum of charge × density × density_gradient is {gradient:.6}"
        );
        return refuse("density_gradient", cause, balancing.density_gradient - gradient / own);
    }
    Ok(())
}
