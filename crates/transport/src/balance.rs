//! A plasma's profiles for some gradients, and the power and the particles that must then cross each surface.
//!
//! Each channel multiplies the profile file's profiles by one function of the radius. The ions' temperature does so for all
//! thermal ions, and the density for all species, which keeps them quasineutral.

use crate::gradients::Nodes;
use crate::keys::{Channel, Settings, Source};
use crate::power::{bremsstrahlung, exchange, fusion, thermal_ions};
use crate::search::{Balance, Demand};
use case::Refusal;
use plasma::Layer;
use plasma::profiles::{KILOELECTRONVOLT, Measured};

/// A miss counts against its target, or against this part of the heating within the surface if that is more. The particles'
/// counts by the heat that they would carry.
const LEAST_SCALE: f64 = 0.2;

/// Within the last surface that has profiles, in SI units.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    /// Of the electrons and the thermal ions.
    pub stored_energy: f64,
    /// From outside and from α particles.
    pub heating: f64,
    pub radiation: f64,
    pub fusion: f64,
}

pub struct PlasmaBalance {
    pub settings: Settings,
    pub nodes: Nodes,
    /// From the axis outward. Their radii include the nodes' and the boundary.
    pub layers: Vec<Layer>,
    /// Within each layer: what comes from outside, to the electrons and to the ions, and the particles.
    supplied: Vec<[f64; 3]>,
    /// What the file has of radiation, and of α heating for each, beyond what the formulas give for its profiles.
    surplus: Vec<[f64; 3]>,
    /// The layer of each node, and of the boundary.
    places: Vec<usize>,
    edge: usize,
}

/// The integral within each layer, by the trapezoidal rule.
fn enclosed<const N: usize>(layers: &[Layer], density: impl Fn(usize) -> [f64; N]) -> Vec<[f64; N]> {
    let (mut sums, mut inner) = ([0.0; N], (0.0, [0.0; N]));
    let each = layers.iter().enumerate().map(|(index, layer)| {
        let outer = (layer.radius, density(index).map(|own| own * layer.volume_slope));
        sums = std::array::from_fn(|n| sums[n] + 0.5 * (inner.1[n] + outer.1[n]) * (outer.0 - inner.0));
        inner = outer;
        sums
    });
    each.collect()
}

/// The value and the slope of a channel's profile, which for the ions is that of the main one.
fn profile(species: &[Measured], channel: Channel) -> [f64; 2] {
    match channel {
        Channel::ElectronTemperature => species[0].temperature,
        Channel::IonTemperature => {
            species.iter().find(|own| own.name == "ion").map_or([f64::NAN; 2], |own| own.temperature)
        }
        Channel::Density => species[0].density,
    }
}

fn shaped(layers: &[Layer], sources: &[Source]) -> Vec<[f64; 3]> {
    let mut sums = vec![[0.0; 3]; layers.len()];
    for &Source { totals, centre, width } in sources {
        let within = enclosed(layers, |index| [(-((layers[index].radius - centre) / width).powi(2)).exp()]);
        for (sums, [own]) in sums.iter_mut().zip(&within) {
            *sums = std::array::from_fn(|n| sums[n] + totals[n] * own / within[layers.len() - 1][0]);
        }
    }
    sums
}

impl PlasmaBalance {
    /// The r/a at which it needs the plasma.
    pub fn radii(settings: &Settings) -> Vec<f64> {
        let own = || settings.radii.iter().copied().chain([settings.boundary]);
        let even = (0..=100).map(|n| 0.01 * f64::from(n)).filter(|radius| own().all(|own| (own - radius).abs() > 1e-4));
        let mut radii = Vec::from_iter(even.chain(own()));
        radii.sort_by(f64::total_cmp);
        radii.dedup();
        radii
    }

    pub fn new(settings: Settings, mut layers: Vec<Layer>) -> Result<Self, Refusal> {
        let from_case = settings.sources.as_ref().map(|sources| shaped(&layers, sources));
        let is_known = |layer: &Layer| Channel::ALL.iter().all(|&channel| profile(&layer.species, channel)[0] > 0.0);
        layers.truncate(layers.iter().take_while(|layer| is_known(layer)).count());
        let place = |radius: &f64| layers.iter().position(|layer| layer.radius == *radius);
        let (Some(edge), Some(places)) = (place(&settings.boundary), settings.radii.iter().map(place).collect()) else {
            let cause = "the profile file lacks a density or a temperature between the axis and the boundary";
            return Err(Refusal::new("profiles.file", cause, "mend it, or lower `transport.boundary`"));
        };
        let from_file = || layers.iter().map(|layer| layer.sources.map(|own| own.supplied)).collect::<Option<Vec<_>>>();
        let Some(supplied) = from_case.or_else(from_file).filter(|all| all[edge][0] + all[edge][1] > 0.0) else {
            let remedy = "give `transport.sources.NAME.ions_megawatts`, or an input.gacode that has its sources";
            return Err(Refusal::new("transport.sources", "nothing heats the plasma within the boundary", remedy));
        };
        let modelled = enclosed(&layers, |index| {
            let ([electrons, ions, _], species) = (fusion(&layers[index].species), &layers[index].species);
            [bremsstrahlung(species), electrons, ions]
        });
        let given = |layer: &Layer| layer.sources.map_or([0.0; 3], |own| [own.radiated, own.fused[0], own.fused[1]]);
        let (has, alphas) = (given(&layers[edge]).map(|own| own != 0.0), settings.sources.is_none());
        let counts = [has[0], has[1] && alphas, has[2] && alphas];
        let surplus = layers.iter().zip(modelled).map(|(layer, modelled)| {
            std::array::from_fn(|n| if counts[n] { given(layer)[n] - modelled[n] } else { 0.0 })
        });
        let nodes = Nodes { radii: settings.radii.clone(), boundary: settings.boundary };
        Ok(Self { surplus: surplus.collect(), settings, nodes, layers, supplied, places, edge })
    }

    /// Those of the profile file.
    pub fn measured_gradients(&self) -> Vec<f64> {
        let each = self.places.iter().flat_map(|&place| {
            self.settings.channels.iter().map(move |&channel| profile(&self.layers[place].species, channel))
        });
        each.map(|[value, slope]| -slope / value).collect()
    }

    pub fn layer_of(&self, node: usize) -> &Layer {
        &self.layers[self.places[node]]
    }

    /// Those from the axis to the boundary.
    pub fn within(&self) -> &[Layer] {
        &self.layers[..=self.edge]
    }

    /// For each of [`Channel::ALL`]: the factor on the file's profile in a layer, and what is added to its gradient.
    pub fn changes(&self, gradients: &[f64], Layer { radius, species, .. }: &Layer) -> [[f64; 2]; 3] {
        let channels = &self.settings.channels;
        Channel::ALL.map(|channel| {
            let Some(index) =
                channels.iter().position(|&own| own == channel).filter(|_| *radius <= self.nodes.boundary)
            else {
                return [1.0, 0.0];
            };
            let own = Vec::from_iter(gradients[index..].iter().step_by(channels.len()).copied());
            let ([gradient, rise], [value, slope]) = (self.nodes.at(&own, *radius), profile(species, channel));
            [profile(&self.layers[self.edge].species, channel)[0] * rise.exp() / value, gradient + slope / value]
        })
    }

    /// The value of each of [`Channel::ALL`] in a layer, in keV or m⁻³. With no gradients it is the file's.
    pub fn values(&self, gradients: Option<&[f64]>, layer: &Layer) -> [f64; 3] {
        let changes = gradients.map_or([[1.0; 2]; 3], |own| self.changes(own, layer));
        Channel::ALL.map(|channel| changes[channel as usize][0] * profile(&layer.species, channel)[0])
    }

    pub fn species_in(&self, gradients: &[f64], layer: &Layer) -> Vec<Measured> {
        let (changes, mut species) = (self.changes(gradients, layer), layer.species.clone());
        let change =
            |[value, slope]: [f64; 2], [factor, more]: [f64; 2]| [factor * value, factor * (slope - more * value)];
        for (index, own) in species.iter_mut().enumerate() {
            own.density = change(own.density, changes[Channel::Density as usize]);
            if !own.is_fast() {
                own.temperature = change(own.temperature, changes[index.min(1)]);
            }
        }
        species
    }

    /// Those of every layer.
    pub fn species(&self, gradients: &[f64]) -> Vec<Vec<Measured>> {
        self.layers.iter().map(|layer| self.species_in(gradients, layer)).collect()
    }

    /// Within each layer: the exchange, the radiation, the α heating of the electrons and of the ions, and the power of fusion.
    pub fn powers(&self, species: &[Vec<Measured>]) -> Vec<[f64; 5]> {
        let Settings { exchange: exchanges, radiation, fusion: fuses, .. } = self.settings;
        let modelled = enclosed(&self.layers[..species.len()], |index| {
            let [electrons, ions, whole] = fusion(&species[index]);
            [exchange(&species[index]), bremsstrahlung(&species[index]), electrons, ions, whole]
        });
        let each = modelled.into_iter().zip(&self.surplus).map(|(own, &[radiated, electrons, ions])| {
            let (surplus, counts) =
                ([0.0, radiated, electrons, ions, 0.0], [exchanges, radiation, fuses, fuses, fuses]);
            std::array::from_fn(|n| if counts[n] { own[n] + surplus[n] } else { 0.0 })
        });
        each.collect()
    }

    /// What comes from outside within a layer: watts to the electrons and to the ions, and particles in a second.
    pub fn supplied(&self, layer: usize) -> [f64; 3] {
        self.supplied[layer]
    }

    /// What must cross each node in each of [`Channel::ALL`], in watts or particles in a second, and the scale of a miss.
    pub fn targets(&self, gradients: &[f64]) -> Vec<[[f64; 2]; 3]> {
        let species = Vec::from_iter(self.within().iter().map(|layer| self.species_in(gradients, layer)));
        let powers = self.powers(&species);
        let of_node = |&layer: &usize| {
            let ([electrons, ions, particles], [exchanged, radiated, to_electrons, to_ions, _]) =
                (self.supplied[layer], powers[layer]);
            // A source that lies further out leaves the inner surfaces little but what they exchange and radiate.
            let least =
                LEAST_SCALE * (electrons + ions + to_electrons + to_ions).abs().max(exchanged.abs() + radiated.abs());
            let least = least.max(1e-3 * (self.supplied[self.edge][0] + self.supplied[self.edge][1]));
            [
                (electrons + to_electrons - exchanged - radiated, least),
                (ions + to_ions + exchanged, least),
                (particles, least / (1.5 * species[layer][0].temperature[0] * KILOELECTRONVOLT)),
            ]
            .map(|(target, least)| [target, target.abs().max(least)])
        };
        self.places.iter().map(of_node).collect()
    }

    /// With no gradients they are of the file's profiles.
    pub fn totals(&self, gradients: Option<&[f64]>) -> Totals {
        let measured = || self.layers.iter().map(|layer| layer.species.clone()).collect();
        let (species, last) = (gradients.map_or_else(measured, |own| self.species(own)), self.layers.len() - 1);
        let [_, radiation, electrons, ions, fusion] = self.powers(&species)[last];
        let energies = enclosed(&self.layers, |index| {
            let thermal = thermal_ions(&species[index]).chain(&species[index][..1]);
            [thermal.map(|own| 1.5 * own.density[0] * own.temperature[0] * KILOELECTRONVOLT).sum()]
        });
        let heating = self.supplied[last][0] + self.supplied[last][1] + electrons + ions;
        Totals { stored_energy: energies[last][0], heating, radiation, fusion }
    }
}

impl Balance for PlasmaBalance {
    fn channels(&self) -> usize {
        self.settings.channels.len()
    }

    fn demands(&self, gradients: &[f64]) -> Vec<Demand> {
        let each = self.places.iter().zip(self.targets(gradients)).flat_map(|(&layer, targets)| {
            let factors = self.changes(gradients, &self.layers[layer]).map(|[factor, _]| factor);
            // The gyro-Bohm units of the ions.
            let particles = factors[2] * factors[1].powf(1.5);
            self.settings.channels.iter().map(move |&channel| {
                let ([target, scale], factor) = (targets[channel as usize], factors[channel as usize]);
                Demand {
                    level: factor.ln(),
                    target,
                    unit: particles * if channel == Channel::Density { 1.0 } else { factor },
                    scale,
                }
            })
        });
        each.collect()
    }
}
