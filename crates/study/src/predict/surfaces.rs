//! The runs that give the fluxes through one surface, for changed profiles.
//!
//! A surface keeps the references of the profile file's plasma there, so its gyro-Bohm units do not change.

use catalogue::{Case, Source};
use plasma::profiles::is_fast;
use plasma::{References, Species, coulomb_logarithm};
use run::Error;
use run::summary::{Channels, Mean, Summary};
use transport::{Channel, Flux};

/// The error of a quasilinear or a neoclassical flux as a function of the gradients: the jumps that its numerics make.
const JITTER: f64 = 0.01;

pub struct Surface {
    /// Of the profile file's plasma.
    pub case: Case,
    species: Vec<Species>,
    references: References,
    /// The particles in a second of a gyro-Bohm flux.
    rate: f64,
    /// Whether its equilibrium takes the pressure gradient of the changed profiles, which only a tokamak's can.
    follows_pressure: bool,
}

/// One run's fluxes of one species, in watts and in particles in a second.
#[derive(Clone)]
pub struct Carried {
    pub name: String,
    pub heat: Flux,
    pub particles: Flux,
}

/// What the species that a channel counts carry. Their fluxes rise and fall together, so their errors add.
pub fn total(carried: &[Carried], channel: Channel) -> Flux {
    let own = carried.iter().filter_map(|own| match (channel, &*own.name) {
        (Channel::ElectronTemperature, "electron") => Some(own.heat),
        (Channel::Density, "electron") => Some(own.particles),
        (Channel::IonTemperature, name) if name != "electron" && !is_fast(name) => Some(own.heat),
        _ => None,
    });
    own.fold(Flux { mean: 0.0, error: 0.0 }, |sum, own| Flux {
        mean: sum.mean + own.mean,
        error: sum.error + own.error,
    })
}

impl Surface {
    pub fn resolve(source: &Source, radius: f64) -> Result<Case, Error> {
        source.resolve(&[&format!("geometry.radius={radius}"), "solver=flux-tube", "physics.nonlinear=true"])
    }

    pub fn new(source: &Source, radius: f64) -> Result<Self, Error> {
        let case = Self::resolve(source, radius)?;
        let (plasma, machine) = (case.flux_tube("predict")?.plasma(), case.machine().expect("it has layers"));
        let references = machine.references.expect("it has profiles");
        let small = references.gyroradius() / references.length;
        let can_follow = case.flux_tube("predict")?.line().with_beta_gradient(0.0).is_some();
        Ok(Self {
            follows_pressure: can_follow && !case.sets("geometry.beta_gradient"),
            species: plasma.kinetic.iter().chain(&plasma.adiabatic).cloned().collect(),
            rate: references.density * references.speed() * small * small * machine.volume_slope,
            references,
            case,
        })
    }

    /// The keys that give its plasma these `PlasmaBalance::changes`. With `flatten`, fast ions lose their gradients, except in
    /// the equilibrium, and the main ion's density keeps the plasma neutral.
    pub fn keys(&self, changes: [[f64; 2]; 3], flatten: bool) -> Vec<String> {
        let ([heat, _], [density, steeper]) = (changes[0], changes[Channel::Density as usize]);
        let mut keys =
            vec![format!("geometry.radius={}", self.case.keys.value("geometry.radius").expect("it was given"))];
        let mut set = |key: &str, value: f64| keys.push(format!("{key}={value:.6e}"));
        let is_flat = |own: &Species| flatten && is_fast(&own.name);
        let mut pressure_drop = 0.0;
        for own @ Species { name, .. } in &self.species {
            let [factor, more] = if is_fast(name) { [1.0, 0.0] } else { changes[usize::from(own.charge > 0.0)] };
            let (temperature, gradient) = (own.temperature * factor, own.temperature_gradient + more);
            set(&format!("species.{name}.temperature_gradient"), if is_flat(own) { 0.0 } else { gradient });
            set(&format!("species.{name}.temperature"), temperature);
            pressure_drop += own.density * density * temperature * (gradient + own.density_gradient + steeper);
        }
        if self.follows_pressure {
            set("geometry.beta_gradient", -self.references.beta() * pressure_drop);
        }
        let flattened = self.species.iter().filter(|own| is_flat(own));
        let lost: f64 = flattened.map(|own| own.charge * own.density * (own.density_gradient + steeper)).sum();
        for own in self.species.iter().filter(|_| [density, steeper, lost] != [1.0, 0.0, 0.0]) {
            let taken = if own.name == "ion" { lost / (own.charge * own.density) } else { 0.0 };
            let gradient = if is_flat(own) { 0.0 } else { own.density_gradient + steeper + taken };
            set(&format!("species.{}.density_gradient", own.name), gradient);
            set(&format!("species.{}.density", own.name), own.density * density);
        }
        let References { density: first, temperature, .. } = self.references;
        let logarithms = coulomb_logarithm(density * first, heat * temperature) / coulomb_logarithm(first, temperature);
        let rate = self.case.keys.value("physics.collision_frequency").and_then(toml::Value::as_float).unwrap_or(0.0);
        set("physics.collision_frequency", rate * logarithms * density / heat.powf(1.5));
        keys
    }

    /// What a run of it has found.
    pub fn carried(&self, summary: &Summary) -> Vec<Carried> {
        let flux =
            |own: Mean, unit: f64| Flux { mean: unit * own.mean, error: unit * own.error.max(JITTER * own.mean.abs()) };
        let of_species = |name: &String, Channels { heat, particle, .. }: Channels<Mean>| Carried {
            name: name.clone(),
            heat: flux(heat, self.rate * self.references.temperature),
            particles: flux(particle, self.rate),
        };
        let estimates = summary.quasilinear.iter().flat_map(|own| &own.fluxes);
        let estimates = estimates.map(|(name, own)| of_species(name, own.map(|_, &mean| Mean { mean, error: 0.0 })));
        // More rounds would not average away the error of the grid, so that is left to `model_error`.
        let measured = summary.fluxes.iter().map(|(name, own)| {
            let noise = |channel, own_error| own.statistical_error.map_or(own_error, |errors| errors.value(channel));
            of_species(
                name,
                own.total.map(|channel, &Mean { mean, error }| Mean { mean, error: noise(channel, error) }),
            )
        });
        estimates.chain(measured).collect()
    }
}

/// The relative error of a run's turbulent heat flux that is not noise: the quasilinear rule's, or the grid's.
pub fn model_error(summary: &Summary) -> f64 {
    let grid = || {
        let own = summary.fluxes.get("ion")?;
        let (Mean { mean, error }, noise) = (own.total.heat, own.statistical_error?.heat);
        Some((error * error - noise * noise).max(0.0).sqrt() / mean.hypot(error))
    };
    summary.quasilinear.as_ref().map_or_else(grid, |own| own.relative_error).unwrap_or(0.0)
}
