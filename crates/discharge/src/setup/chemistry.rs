//! The species that a gas makes, and every process among them.

use crate::keys::{ProcessesTable, ReactionKind, ReactionTable, SpeciesTable};
use case::{Refusal, forbid, require, within};
use gas::constants::{BOLTZMANN, CHARGE, ELECTRON_MASS, PERMITTIVITY};
use gas::{
    Channel, Chemistry, Collider, CrossSection, ELECTRON, Effect, Gas, Mixture, Reaction, Scattering, Species, Target,
    molecules,
};
use indexmap::IndexMap;
use std::f64::consts::PI;

const MAX_SPECIES: usize = 32;
const MAX_REACTIONS: usize = 256;
/// A usual rate coefficient of mutual neutralisation, in m³/s (Lieberman & Lichtenberg 2005, chapter 8).
const NEUTRALISATION: f64 = 1e-13;
const FIRST_DENSITY: f64 = 1e14;

/// The ion that a process makes, if it makes one.
fn product(gas: &Gas, area: &CrossSection) -> Option<Species> {
    let (sign, mark) = match area.effect {
        Effect::Ionisation => (1.0, '+'),
        Effect::Attachment => (-1.0, '-'),
        _ => return None,
    };
    let formula = format!("{}{mark}", area.fragment.as_ref().unwrap_or(&gas.name));
    let mass = area.fragment.as_deref().and_then(molecules::mass).unwrap_or(gas.mass);
    Some(Species { name: formula.clone(), formula, sign, mass, ..Species::default() })
}

/// A cross section that gives this rate coefficient above a threshold.
fn of_constant_rate(
    label: String,
    effect: Effect,
    threshold: f64,
    coefficient: f64,
    reduced_mass: f64,
) -> CrossSection {
    CrossSection::new(label, effect, threshold, move |energy| {
        coefficient / (2.0 * CHARGE * energy / reduced_mass).sqrt()
    })
}

fn reduced_mass(species: &Species, gas: &Gas) -> f64 {
    species.mass * gas.mass / (species.mass + gas.mass)
}

pub struct Builder<'a> {
    mixture: &'a Mixture,
    switches: &'a ProcessesTable,
    chemistry: Chemistry,
    /// The labels of all processes, those that are off included.
    known: Vec<String>,
    /// Detachments on the gas, by the ion and the gas.
    detachments: Vec<([usize; 2], CrossSection)>,
}

impl<'a> Builder<'a> {
    /// The first gas's own positive ion is named `ion`, and the others by their formulas.
    pub fn new(mixture: &'a Mixture, switches: &'a ProcessesTable) -> Result<Self, Refusal> {
        let (first, plain) = (&mixture.gases[0], Species::default());
        let electron =
            Species { name: "electron".into(), formula: "e".into(), sign: -1.0, mass: ELECTRON_MASS, ..plain.clone() };
        let ion =
            Species { name: "ion".into(), formula: format!("{}+", first.name), sign: 1.0, mass: first.mass, ..plain };
        let mut chemistry =
            Chemistry { species: vec![electron, ion], gas_density: mixture.density(), ..Chemistry::default() };
        for made in mixture.gases.iter().flat_map(|gas| gas.electrons.iter().filter_map(|area| product(gas, area))) {
            chemistry.species.extend(chemistry.find(&made.formula).is_none().then_some(made));
        }
        if chemistry.species.len() > MAX_SPECIES {
            return Err(Refusal::new(
                "gas",
                format!("the gas makes more species than the limit of {MAX_SPECIES}"),
                "choose smaller sets",
            ));
        }
        Ok(Self { mixture, switches, chemistry, known: Vec::new(), detachments: Vec::new() })
    }

    /// The index of a process, unless it is off.
    fn enrol(&mut self, label: &str, on: bool) -> Option<usize> {
        self.known.push(label.into());
        (on && !self.switches.off.iter().any(|off| off == label)).then(|| {
            self.chemistry.labels.push(label.into());
            self.chemistry.labels.len() - 1
        })
    }

    fn find(&self, key: &str, name: &str) -> Result<usize, Refusal> {
        let unknown = || {
            Refusal::new(
                key,
                format!("this gas makes no species `{name}`"),
                format!("the choices are {}", self.chemistry.names()),
            )
        };
        self.chemistry.find(name).ok_or_else(unknown)
    }

    /// Electrons or `ion`, whichever has no density, makes the start neutral.
    pub fn start(
        &mut self,
        tables: &mut IndexMap<String, SpeciesTable>,
        emission: f64,
        gap: f64,
    ) -> Result<(), Refusal> {
        let mut own = vec![None; self.chemistry.species.len()];
        for (name, table) in tables.drain(..) {
            let key = format!("species.{name}");
            if own[self.find(&key, &name)?].replace(table).is_some() {
                return Err(Refusal::new(key, format!("`{name}` is given twice, under both of its names"), "keep one"));
            }
        }
        let mut own: Vec<SpeciesTable> = own.into_iter().map(Option::unwrap_or_default).collect();
        let species = &mut self.chemistry.species;
        let charge = |own: &[SpeciesTable]| {
            own.iter().zip(&*species).map(|(table, s)| s.sign * table.density.unwrap_or(0.0)).sum::<f64>()
        };
        own[ELECTRON].density = own[ELECTRON].density.or(Some(if own[1].density.is_some() {
            charge(&own).max(0.0)
        } else {
            FIRST_DENSITY.max(charge(&own))
        }));
        own[1].density = own[1].density.or(Some(0_f64.max(0.0 - charge(&own))));
        for (number, (species, mut table)) in species.iter_mut().zip(own).enumerate() {
            let key = |name: &str| format!("species.{}.{name}", species.name);
            if table.temperature_kelvin.or(table.temperature_ev).is_none() {
                let gas = case::rounded(self.mixture.temperature / BOLTZMANN);
                (table.temperature_ev, table.temperature_kelvin) =
                    if number == ELECTRON { (Some(2.0), None) } else { (None, Some(gas)) };
            }
            let temperature = match table.temperature_ev {
                Some(energy) => {
                    forbid(&key("temperature_kelvin"), &table.temperature_kelvin, "beside `temperature_ev`")?;
                    CHARGE * within(&key("temperature_ev"), energy, 0.0..=1e3)?
                }
                None => {
                    BOLTZMANN * within(&key("temperature_kelvin"), table.temperature_kelvin.unwrap_or(0.0), 0.0..=1e7)?
                }
            };
            if number == ELECTRON {
                forbid(
                    &key("secondary_emission"),
                    &table.secondary_emission,
                    "for electrons, which `electron_reflection` returns",
                )?;
            }
            let emission = table.secondary_emission.unwrap_or(if species.sign > 0.0 { emission } else { 0.0 });
            *species = Species {
                density: within(&key("density"), *table.density.get_or_insert(0.0), 0.0..=1e24)?,
                temperature,
                emission: within(&key("secondary_emission"), emission, 0.0..=10.0)?,
                beam_velocity: within(&key("beam_velocity"), table.beam_velocity.unwrap_or(0.0), 0.0..=1e8)?,
                displacement: within(&key("displacement"), table.displacement.unwrap_or(0.0), -0.1 * gap..=0.1 * gap)?,
                frozen: table.frozen.unwrap_or(false),
                ..species.clone()
            };
            tables.insert(species.name.clone(), table);
        }
        Ok(())
    }

    pub fn reactions(&mut self, tables: &[ReactionTable], warnings: &mut Vec<String>) -> Result<(), Refusal> {
        const KEY: &str = "reactions.reactants";
        if tables.len() > MAX_REACTIONS {
            return Err(Refusal::new(
                "reactions",
                format!("there are more reactions than the limit of {MAX_REACTIONS}"),
                "leave out the slowest",
            ));
        }
        let mut recombining = Vec::new();
        for ReactionTable { kind, reactants: [first, second], rate_coefficient, threshold_ev } in tables {
            let coefficient = within("reactions.rate_coefficient", *rate_coefficient, 0.0..=1e-9)?;
            let (species, detaches) = (self.find(KEY, first)?, *kind == ReactionKind::Detachment);
            let (own, label) = (
                self.chemistry.species[species].clone(),
                format!("{first} + {second} {}", if detaches { "detachment" } else { "recombination" }),
            );
            if detaches && (species == ELECTRON || own.sign > 0.0) {
                return Err(Refusal::new(
                    KEY,
                    format!("`{first}` is not a negative ion"),
                    "name the ion first, then a gas or `electron`",
                ));
            }
            if let Some(gas) =
                self.mixture.gases.iter().position(|gas| detaches && gas.name.eq_ignore_ascii_case(second))
            {
                let threshold = within("reactions.threshold_ev", threshold_ev.unwrap_or(0.0), 0.0..=1e3)?;
                let area = of_constant_rate(
                    label,
                    Effect::Detachment,
                    threshold,
                    coefficient,
                    reduced_mass(&own, &self.mixture.gases[gas]),
                );
                self.detachments.push(([species, gas], area));
                continue;
            }
            forbid("reactions.threshold_ev", threshold_ev, "but in a detachment on a gas")?;
            let reactants = [species, self.find(KEY, second)?];
            if if detaches { reactants[1] != ELECTRON } else { own.sign == self.chemistry.species[reactants[1]].sign } {
                let remedy = if detaches {
                    "name a gas or `electron` second"
                } else {
                    "name one positive and one negative species"
                };
                return Err(Refusal::new(KEY, format!("`{first}` and `{second}` cannot react in this way"), remedy));
            }
            recombining.extend([reactants, [reactants[1], species]].into_iter().filter(|_| !detaches));
            let process =
                self.enrol(&label, if detaches { self.switches.detachment } else { self.switches.recombination });
            self.chemistry.reactions.extend(process.map(|process| Reaction {
                process,
                reactants,
                coefficient,
                detaches,
            }));
        }
        let ions = || 1..self.chemistry.species.len();
        let pairs: Vec<[usize; 2]> =
            ions().flat_map(|a| ions().map(move |b| [a, b])).filter(|pair| !recombining.contains(pair)).collect();
        for reactants in pairs {
            let [negative, positive] = reactants.map(|species| &self.chemistry.species[species]);
            if negative.sign < 0.0 && positive.sign > 0.0 {
                let label = format!("{} + {} recombination", negative.formula, positive.formula);
                if let Some(process) = self.enrol(&label, self.switches.recombination) {
                    warnings.push(format!(
                        "`{label}` is not in [[reactions]], and takes the usual {NEUTRALISATION:e} m³/s"
                    ));
                    self.chemistry.reactions.push(Reaction {
                        process,
                        reactants,
                        coefficient: NEUTRALISATION,
                        detaches: false,
                    });
                }
            }
        }
        Ok(())
    }

    /// An ion with no data scatters isotropically at Langevin's rate, e √(πα/ε₀μ).
    fn of_ion(&self, species: usize, gas: usize, warnings: &mut Vec<String>) -> Result<Vec<CrossSection>, Refusal> {
        let (ion, own) = (&self.chemistry.species[species], &self.mixture.gases[gas]);
        let listed = own.ions.iter().filter(|(name, _)| name.eq_ignore_ascii_case(&ion.formula));
        let mut areas = listed.map(|(_, area)| area.clone()).collect::<Result<Vec<_>, _>>()?;
        if areas.is_empty() && self.switches.ion_scattering && !ion.frozen {
            let (label, mass) = (format!("{} + {} Langevin", ion.formula, own.name), reduced_mass(ion, own));
            let meaning =
                format!("the polarisability volume of {} in m³, which ions with no cross sections need", own.name);
            let volume = require("gas.polarisability", own.polarisability, &meaning)?;
            warnings.push(format!(
                "{} in {} has no cross sections, and scatters at Langevin's rate with no charge exchange",
                ion.formula, own.name
            ));
            areas.push(of_constant_rate(
                label,
                Effect::IonScattering,
                0.0,
                CHARGE * (PI * volume / (PERMITTIVITY * mass)).sqrt(),
                mass,
            ));
        }
        areas.extend(self.detachments.iter().filter(|(pair, _)| *pair == [species, gas]).map(|(_, area)| area.clone()));
        Ok(areas)
    }

    /// Makes the tables, of the electrons alone unless `with_ions`.
    pub fn finish(
        mut self,
        scattering: Scattering,
        with_ions: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Chemistry, Refusal> {
        let (mixture, on) = (self.mixture, self.switches);
        for species in 0..if with_ions { self.chemistry.species.len() } else { 1 } {
            let (mass, mut targets) = (self.chemistry.species[species].mass, Vec::new());
            for (number, gas) in mixture.gases.iter().enumerate().filter(|(_, gas)| gas.density > 0.0) {
                let mut channels = Vec::new();
                for area in
                    if species == ELECTRON { gas.electrons.clone() } else { self.of_ion(species, number, warnings)? }
                {
                    let switch = match area.effect {
                        Effect::Elastic => on.elastic,
                        Effect::Excitation => on.excitation,
                        Effect::Ionisation => on.ionisation,
                        Effect::Attachment => on.attachment,
                        Effect::IonScattering => on.ion_scattering,
                        Effect::ChargeExchange => on.charge_exchange,
                        Effect::Detachment => on.detachment,
                    };
                    let product =
                        product(gas, &area).and_then(|made| Some((self.chemistry.find(&made.formula)?, made.mass)));
                    channels.extend(self.enrol(&area.label, switch).map(|process| Channel { process, area, product }));
                }
                if !channels.is_empty() {
                    targets.push(Target::new(
                        mass,
                        gas,
                        mixture.temperature,
                        channels,
                        (species == ELECTRON).then_some(scattering),
                    ));
                }
            }
            self.chemistry.colliders.push(Collider::new(mass, targets));
        }
        if let Some(unknown) = on.off.iter().find(|label| !self.known.contains(label)) {
            let remedy = format!(
                "the choices are {}",
                self.known.iter().take(60).map(|label| format!("\"{label}\"")).collect::<Vec<_>>().join(", ")
            );
            return Err(Refusal::new("processes.off", format!("there is no process `{unknown}`"), remedy));
        }
        Ok(self.chemistry)
    }
}
