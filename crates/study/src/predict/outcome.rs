//! What a prediction has found, as its summary gives it. Its references are those of the boundary.

use super::iteration::{End, Iteration, Runs, Stage};
use super::surfaces::{model_error, total};
use crate::attempt::{Attempt, gathered};
use catalogue::Case;
use indexmap::IndexMap;
use plasma::References;
use plasma::profiles::{KILOELECTRONVOLT, is_fast};
use run::Error;
use run::summary::{Mean, ModeStatus};
use serde::Serialize;
use transport::{Channel, FluxModel, PlasmaBalance, Search, Totals};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Converged,
    Unconverged,
    OutsideRange,
    NoSteadyState,
    Interrupted,
    Failed,
}

/// The electrons, or all thermal ions together, at one radius. The temperature is the main ion's.
#[derive(Serialize)]
pub struct Kind {
    pub temperature: f64,
    pub temperature_gradient: f64,
    pub heat: f64,
    pub heat_error: f64,
    pub neoclassical_heat: f64,
    pub target_heat: f64,
    pub temperature_kiloelectronvolts: f64,
    pub power_megawatts: f64,
    pub target_megawatts: f64,
}

#[derive(Serialize)]
pub struct Particles {
    pub density: f64,
    pub density_gradient: f64,
    pub per_second: Mean,
    pub target_per_second: f64,
}

#[derive(Serialize)]
pub struct Point {
    pub radius: f64,
    pub species: IndexMap<&'static str, Kind>,
    pub particles: Particles,
    /// The MW of a unit of heat flux.
    #[serde(skip)]
    pub megawatts: f64,
    /// The folder of its last turbulent or quasilinear run, and the keys that give the case its plasma.
    pub folder: String,
    pub keys: Vec<String>,
}

#[derive(Serialize)]
pub struct Whole {
    pub stored_energy_megajoules: f64,
    pub confinement_time_seconds: f64,
    pub heating_megawatts: f64,
    pub radiation_megawatts: f64,
    pub fusion_power_megawatts: f64,
}

/// Of one of `Channel::ALL` on the layers within the boundary, in keV or m⁻³.
pub struct Profile {
    pub measured: Vec<f64>,
    pub predicted: Vec<Mean>,
}

#[derive(Serialize)]
pub struct Prediction {
    pub status: Status,
    pub model: FluxModel,
    pub evolve: Vec<Channel>,
    /// The rounds of that model, and the largest miss in each.
    pub evaluations: usize,
    pub misses: Vec<f64>,
    pub boundary: f64,
    pub references: IndexMap<&'static str, f64>,
    pub points: Vec<Point>,
    #[serde(flatten)]
    pub whole: Option<Whole>,
    /// The standard errors of those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors: Option<Whole>,
    pub measured: Whole,
    /// For each profile that was found, its rms relative distance from the file's.
    pub distance_from_measured: IndexMap<&'static str, f64>,
    #[serde(skip)]
    pub gradients: Option<Vec<f64>>,
    #[serde(skip)]
    pub radii: Vec<f64>,
    #[serde(skip)]
    pub profiles: [Profile; 3],
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub const NAMES: [&str; 3] = ["electron_temperature", "ion_temperature", "density"];

fn figures(Totals { stored_energy, heating, radiation, fusion }: Totals) -> [f64; 5] {
    [1e-6 * stored_energy, stored_energy / heating, 1e-6 * heating, 1e-6 * radiation, 1e-6 * fusion]
}

impl From<[f64; 5]> for Whole {
    fn from([energy, time, heating, radiation, fusion]: [f64; 5]) -> Self {
        Self {
            stored_energy_megajoules: energy,
            confinement_time_seconds: time,
            heating_megawatts: heating,
            radiation_megawatts: radiation,
            fusion_power_megawatts: fusion,
        }
    }
}

/// The error of some functions of the gradients, from independent changes of those.
fn spread<const N: usize>(gradients: &[f64], doubts: &[Vec<f64>], values: impl Fn(&[f64]) -> [f64; N]) -> [f64; N] {
    const PART: f64 = 1e-3;
    let centre = values(gradients);
    doubts.iter().fold([0.0; N], |sums, doubt| {
        let moved = values(&Vec::from_iter(gradients.iter().zip(doubt).map(|(own, change)| own + PART * change)));
        std::array::from_fn(|n| sums[n].hypot((moved[n] - centre[n]) / PART))
    })
}

fn point(iteration: &Iteration, references: References, (node, runs): (usize, &Runs), gradients: &[f64]) -> Point {
    let (balance, small) = (iteration.balance, references.gyroradius() / references.length);
    let (layer, carried) = (balance.layer_of(node), runs.carried(&iteration.surfaces[node]));
    let (species, targets) = (balance.species_in(gradients, layer), balance.targets(gradients)[node]);
    let watts = references.density * references.temperature * references.speed() * small * small * layer.volume_slope
        / references.length;
    let flux = |channel: Channel| {
        let [turbulent, neoclassical] = carried.each_ref().map(|own| total(own, channel));
        (
            Mean { mean: turbulent.mean + neoclassical.mean, error: turbulent.error.hypot(neoclassical.error) },
            neoclassical.mean,
        )
    };
    let kind = |name: &'static str, channel: Channel| {
        let [temperature, slope] = species.iter().find(|own| own.name == name)?.temperature;
        let ((power, neoclassical), target) = (flux(channel), targets[channel as usize][0]);
        let own = Kind {
            temperature: temperature * KILOELECTRONVOLT / references.temperature,
            temperature_gradient: -slope / temperature,
            heat: power.mean / watts,
            heat_error: power.error / watts,
            neoclassical_heat: neoclassical / watts,
            target_heat: target / watts,
            temperature_kiloelectronvolts: temperature,
            power_megawatts: 1e-6 * power.mean,
            target_megawatts: 1e-6 * target,
        };
        Some((name, own))
    };
    let [density, slope] = species[0].density;
    Point {
        radius: layer.radius,
        species: [kind("electron", Channel::ElectronTemperature), kind("ion", Channel::IonTemperature)]
            .into_iter()
            .flatten()
            .collect(),
        particles: Particles {
            density: density / references.density,
            density_gradient: -slope / density,
            per_second: flux(Channel::Density).0,
            target_per_second: targets[Channel::Density as usize][0],
        },
        megawatts: 1e-6 * watts,
        folder: runs.folder.clone(),
        keys: runs.keys.clone(),
    }
}

/// Each of one standard error. The model's own is taken to be common to all radii.
fn doubts(iteration: &Iteration, stage: &Stage) -> Vec<Vec<f64>> {
    let common = stage.runs.iter().map(|own| model_error(&own.turbulent)).fold(0.0, f64::max);
    let turbulent = stage.runs.iter().zip(iteration.surfaces).flat_map(|(runs, surface)| {
        let [carried, _] = runs.carried(surface);
        iteration.balance.settings.channels.iter().map(move |&channel| total(&carried, channel).mean)
    });
    Search::new(iteration.balance, &stage.evaluations).doubts(common, &Vec::from_iter(turbulent))
}

/// How a stage that was not cut short ended, and why its profiles are no answer if they are none.
fn verdict(balance: &PlasmaBalance, stage: &Stage) -> (Status, Option<String>) {
    let places = |fails: &dyn Fn(&Runs) -> bool| {
        let radii = stage.runs.iter().zip(&balance.settings.radii).filter(|own| fails(own.0));
        Some(Vec::from_iter(radii.map(|own| own.1.to_string())).join(", ")).filter(|list| !list.is_empty())
    };
    let outside = places(&|runs| runs.turbulent.quasilinear.as_ref().is_some_and(|own| !own.outside_range.is_empty()));
    let unsettled = places(&|runs| {
        let neoclassical = runs.neoclassical.as_ref().and_then(|own| own.convergence);
        runs.turbulent.averaging.is_some_and(|own| !own.saturated) || neoclassical == Some(ModeStatus::Unconverged)
    });
    let (rounds, miss) = (stage.evaluations.len(), stage.evaluations[stage.evaluations.len() - 1].miss());
    let (status, cause) = match (stage.end, outside, unsettled) {
        (End::RanAway, ..) => (
            Status::NoSteadyState,
            "the profiles ran away, so these sources have no steady state that it can reach".into(),
        ),
        (_, Some(list), _) => (
            Status::OutsideRange,
            format!(
                "the quasilinear rule was not tested on plasmas like those at r/a = {list}; set `transport.model` to \"turbulence\""
            ),
        ),
        (End::Unfinished, ..) => (
            Status::Unconverged,
            format!(
                "after {rounds} rounds the fluxes still miss by up to {:.0}%; raise `transport.most_evaluations`, and resume",
                100.0 * miss
            ),
        ),
        (_, _, Some(list)) => {
            (Status::Unconverged, format!("the last runs at r/a = {list} did not saturate or converge"))
        }
        _ => return (Status::Converged, None),
    };
    (status, Some(format!("these profiles are not a prediction: {cause}")))
}

/// The profiles of fast ions are held, so nothing makes their loss match their source.
fn fast_ion_warning(iteration: &Iteration, runs: &[Runs]) -> Option<String> {
    let excess =
        runs.iter().zip(iteration.surfaces).zip(&iteration.balance.settings.radii).map(|((runs, surface), radius)| {
            let [carried, _] = runs.carried(surface);
            let power = |fast: bool| {
                carried.iter().filter(|own| is_fast(&own.name) == fast).map(|own| own.heat.mean).sum::<f64>()
            };
            (radius, power(true), power(false))
        });
    let (radius, power, _) = excess
        .filter(|own| iteration.balance.settings.fast_ion_drive && own.1 > 0.5 * own.2.abs())
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!(
        "the turbulence also takes {:.2} MW from the fast ions at r/a = {radius}, which would flatten their profile, but it is \
         held; remove `transport.fast_ion_drive`",
        1e-6 * power
    ))
}

impl Prediction {
    pub fn new(iteration: &Iteration, edge: &Case, error: Option<&Error>) -> Self {
        let (balance, stage) = (iteration.balance, iteration.last());
        let references = edge.machine().and_then(|own| own.references).expect("it has profiles");
        let (status, cause) = match (error, stage) {
            (None, Some(stage)) => verdict(balance, stage),
            (Some(Error::Interrupted(_)), _) => {
                (Status::Interrupted, Some("it was interrupted, so these profiles are not yet a prediction".into()))
            }
            _ => (Status::Failed, error.map(ToString::to_string)),
        };
        let gradients = stage.and_then(|own| own.evaluations.last()).map(|own| &own.gradients[..]);
        let (runs, doubts) = stage.map(|own| (&own.runs[..], doubts(iteration, own))).unwrap_or_default();
        let summaries = |own: &Runs| {
            [Some(&own.turbulent), own.neoclassical.as_ref()]
                .into_iter()
                .flatten()
                .flat_map(|own| own.warnings.clone())
                .collect::<indexmap::IndexSet<_>>()
        };
        let attempts = runs
            .iter()
            .map(|own| Attempt { result: Ok(own.turbulent.clone()), warnings: summaries(own).into_iter().collect() });
        let warnings = gathered(&Vec::from_iter(attempts), "everywhere", |node| {
            format!("at r/a = {}", balance.settings.radii[node])
        });
        let profiles = [0, 1, 2].map(|channel| {
            let predicted = gradients.iter().flat_map(|gradients| {
                let doubts = &doubts;
                balance.within().iter().map(move |layer| {
                    let value = |own: &[f64]| [balance.values(Some(own), layer)[channel]];
                    Mean { mean: value(gradients)[0], error: spread(gradients, doubts, value)[0] }
                })
            });
            let measured = balance.within().iter().map(|layer| balance.values(None, layer)[channel]);
            Profile { measured: measured.collect(), predicted: predicted.collect() }
        });
        let distance = |&channel: &Channel| {
            let Profile { measured, predicted } = &profiles[channel as usize];
            let square: f64 =
                predicted.iter().zip(measured).map(|(own, measured)| (own.mean / measured - 1.0).powi(2)).sum();
            Some((NAMES[channel as usize], (square / measured.len() as f64).sqrt())).filter(|_| gradients.is_some())
        };
        let totals = |own: &[f64]| figures(balance.totals(Some(own)));
        let own_rounds =
            stage.filter(|own| own.model == balance.settings.model).map_or(&[][..], |own| &own.evaluations);
        Self {
            model: balance.settings.model,
            evolve: balance.settings.channels.clone(),
            evaluations: own_rounds.len(),
            misses: own_rounds.iter().map(|own| own.miss()).collect(),
            boundary: balance.settings.boundary,
            references: [
                ("length_metres", references.length),
                ("field_tesla", references.field),
                ("density_per_cubic_metre", references.density),
                ("temperature_electronvolts", 1e3 * references.temperature / KILOELECTRONVOLT),
            ]
            .into(),
            points: gradients
                .iter()
                .flat_map(|own| runs.iter().enumerate().map(|at| point(iteration, references, at, own)))
                .collect(),
            whole: gradients.map(|own| totals(own).into()),
            errors: gradients.map(|own| spread(own, &doubts, totals).into()),
            measured: figures(balance.totals(None)).into(),
            distance_from_measured: balance.settings.channels.iter().filter_map(distance).collect(),
            gradients: gradients.map(<[f64]>::to_vec),
            radii: balance.within().iter().map(|layer| layer.radius).collect(),
            warnings: cause.into_iter().chain(fast_ion_warning(iteration, runs)).chain(warnings).collect(),
            profiles,
            status,
        }
    }
}
