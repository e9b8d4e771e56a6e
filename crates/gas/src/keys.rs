//! `[gas]`, and the mixture that it describes.

use crate::constants::{BOLTZMANN, DALTON, ELECTRON_MASS};
use crate::{Gas, Mixture, built_in, molecules, tabulated};
use case::{Refusal, forbid, require, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

const MAX_COMPONENTS: usize = 16;

/// The uniform gas.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GasTable {
    /// A formula. `Ar`, `He` and the model gases `Reid` and `Lucas-Saelee` are built in.
    name: Option<String>,
    /// A component's part of the mixture.
    fraction: Option<f64>,
    /// In 1/m³.
    density: Option<f64>,
    /// In its place, in Pa.
    pressure: Option<f64>,
    /// The gas's temperature. Default: 300.
    temperature_kelvin: Option<f64>,
    /// A molecule's, in kg. Default: from the name.
    mass: Option<f64>,
    /// As a volume in m³. Default: from the name.
    polarisability: Option<f64>,
    /// An LXCat or BOLSIG+ text file, which `gyrant inspect` lists and plots. Default: built in.
    electron_cross_sections: Option<String>,
    /// The same for the ions. Default: built in.
    ion_cross_sections: Option<String>,
    /// Which to take, if a file has several for the gas.
    database: Option<String>,
    /// A mixture of up to 16, as `[[gas.components]]`. Each has a `fraction`, and its own name, files and constants.
    components: Option<Vec<GasTable>>,
}

impl GasTable {
    pub fn resolve(&mut self, folder: &Path, warnings: &mut Vec<String>) -> Result<Mixture, Refusal> {
        let temperature =
            BOLTZMANN * within("gas.temperature_kelvin", *self.temperature_kelvin.get_or_insert(300.0), 0.0..=1e5)?;
        let density = match self.density {
            Some(density) => {
                forbid("gas.pressure", &self.pressure, "beside `gas.density`")?;
                within("gas.density", density, 0.0..=1e28)?
            }
            None => {
                let pressure = require("gas.pressure", self.pressure, "the pressure in Pa, or give `gas.density`")?;
                within("gas.temperature_kelvin", temperature / BOLTZMANN, 1.0..=1e5)?;
                within("gas.pressure", pressure, 0.0..=1e7)? / temperature
            }
        };
        forbid("gas.fraction", &self.fraction, "outside [[gas.components]]")?;
        let mut reader = tabulated::Reader::new(folder, density, warnings);
        let gases = match &mut self.components {
            None => vec![self.component("gas", density, &mut reader)?],
            Some(components) => {
                let reason = "beside [[gas.components]], each of which takes its own";
                forbid("gas.name", &self.name, reason)?;
                forbid("gas.mass", &self.mass, reason)?;
                forbid("gas.polarisability", &self.polarisability, reason)?;
                forbid("gas.electron_cross_sections", &self.electron_cross_sections, reason)?;
                forbid("gas.ion_cross_sections", &self.ion_cross_sections, reason)?;
                forbid("gas.database", &self.database, reason)?;
                mix(components, density, &mut reader)?
            }
        };
        Ok(Mixture { gases, temperature, checksum: reader.checksum() })
    }

    fn component(&mut self, table: &str, density: f64, reader: &mut tabulated::Reader) -> Result<Gas, Refusal> {
        let key = |name: &str| format!("{table}.{name}");
        let name = require(&key("name"), self.name.clone(), "the gas's formula, such as \"Ar\"")?;
        if name.is_empty() || name.len() > 40 || name.contains(char::is_control) {
            return Err(Refusal::new(
                key("name"),
                "a gas's name has 1 to 40 characters",
                "give its formula, such as \"Ar\"",
            ));
        }
        let file = self
            .electron_cross_sections
            .as_mut()
            .map(|path| reader.read(key("electron_cross_sections"), path))
            .transpose()?;
        let name = self.name.insert(tabulated::spelling(name, file.as_ref())).clone();
        let (electrons, mass_ratio) = match file {
            Some(file) => reader.electrons(file, &name, self.database.as_deref())?,
            None => {
                forbid(&key("database"), &self.database, "without `electron_cross_sections`")?;
                let unknown = || {
                    let remedy = format!(
                        "give an LXCat file as `electron_cross_sections`, or choose from {}",
                        built_in::NAMES.join(", ")
                    );
                    Refusal::new(key("name"), format!("the gas `{name}` is not built in"), remedy)
                };
                (built_in::electrons(&name).ok_or_else(unknown)?, None)
            }
        };
        let mut ions = match &mut self.ion_cross_sections {
            Some(path) => reader.ions(reader.read(key("ion_cross_sections"), path)?, &name)?,
            None => Vec::new(),
        };
        let own = format!("{name}+");
        if !ions.iter().any(|(ion, _)| ion.eq_ignore_ascii_case(&own)) {
            ions.extend(built_in::ions(&name).into_iter().flatten().map(|area| (own.clone(), Ok(area))));
        }
        // A model gas may have a name that reads as a formula, and a file's m/M has only three figures.
        let listed = mass_ratio.map(|ratio| ELECTRON_MASS / ratio);
        let known = molecules::mass(&name).or(built_in::model_mass(&name));
        let known = known.filter(|mass| listed.is_none_or(|listed| (mass / listed - 1.0).abs() < 0.1)).or(listed);
        self.mass = self.mass.or(known);
        let mass = require(&key("mass"), self.mass, "the mass of one molecule in kg")?;
        let polarisability = self.polarisability.map(|volume| within(&key("polarisability"), volume, 1e-33..=1e-26));
        Ok(Gas {
            mass: within(&key("mass"), mass, 10.0 * ELECTRON_MASS..=1e5 * DALTON)?,
            polarisability: polarisability.transpose()?.or(molecules::polarisability(&name)),
            name,
            density,
            electrons,
            ions,
        })
    }
}

fn mix(components: &mut [GasTable], density: f64, reader: &mut tabulated::Reader) -> Result<Vec<Gas>, Refusal> {
    const KEY: &str = "gas.components";
    let (mut gases, mut total) = (Vec::<Gas>::new(), 0.0);
    if components.len() > MAX_COMPONENTS {
        return Err(Refusal::new(
            KEY,
            format!("there are more gases than the limit of {MAX_COMPONENTS}"),
            "leave out traces",
        ));
    }
    for component in components {
        if component.density.or(component.pressure).or(component.temperature_kelvin).is_some()
            || component.components.is_some()
        {
            let cause = "a component has no density, pressure, temperature or components of its own";
            return Err(Refusal::new(
                KEY,
                cause,
                "put those of the mixture in [gas], and give each component a `fraction`",
            ));
        }
        let fraction = require("gas.components.fraction", component.fraction, "this gas's part of the density")?;
        total += within("gas.components.fraction", fraction, 0.0..=1.0)?;
        let gas = component.component(KEY, density * fraction, reader)?;
        if gases.iter().any(|other| other.name == gas.name) {
            return Err(Refusal::new(KEY, format!("`{}` is listed twice", gas.name), "list it once"));
        }
        gases.push(gas);
    }
    if (total - 1.0).abs() > 1e-3 {
        return Err(Refusal::new(KEY, format!("the fractions add up to {total:.4}"), "make them add up to 1"));
    }
    Ok(gases)
}
