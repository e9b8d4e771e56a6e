//! How far two methods' answers are apart, beside their errors.

use super::method::Run;
use run::summary::{Mode, ModeStatus, Summary};
use serde::Serialize;

/// One number of a run.
pub struct Reading {
    /// The mode or the species.
    pub subject: String,
    pub quantity: &'static str,
    pub value: f64,
    pub error: Option<f64>,
    /// Whether it has converged, or saturated.
    pub settled: bool,
}

#[derive(Serialize)]
pub struct Difference {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rho_star: Option<f64>,
    pub subject: String,
    pub quantity: &'static str,
    pub methods: [&'static str; 2],
    /// The second less the first, over the mean of their sizes.
    pub relative: f64,
    /// Its size over their errors added in quadrature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors: Option<f64>,
    pub settled: bool,
}

pub fn label(mode: &Mode) -> String {
    mode.toroidal.map_or_else(|| format!("ky = {}", mode.ky), |n| format!("n = {n}"))
}

pub fn readings(summary: &Summary) -> Vec<Reading> {
    let of_modes = summary.modes.iter().filter(|mode| mode.rank <= 1).flat_map(|mode| {
        let all = [
            ("growth_rate", mode.growth_rate, mode.growth_rate_error),
            ("frequency", mode.frequency, mode.frequency_error),
            ("zonal_residual", mode.zonal_residual, None),
        ];
        let settled = mode.status == ModeStatus::Converged;
        all.map(|(quantity, value, error)| {
            Some(Reading { subject: label(mode), quantity, value: value?, error, settled })
        })
    });
    let of_species = summary.fluxes.iter().map(|(name, fluxes)| Reading {
        subject: name.clone(),
        quantity: "heat_flux",
        value: fluxes.total.heat.mean,
        error: Some(fluxes.total.heat.error),
        settled: summary.saturated(),
    });
    of_modes.flatten().chain(of_species).collect()
}

/// Those of every pair of methods at each size.
pub fn between(runs: &[Run]) -> Vec<Difference> {
    let read: Vec<_> = runs.iter().map(|run| (run, run.attempt.summary().map(readings).unwrap_or_default())).collect();
    let mut differences = Vec::new();
    for (index, (first, own)) in read.iter().enumerate() {
        for (second, others) in read[index + 1..].iter().filter(|(other, _)| other.size == first.size) {
            differences.extend(own.iter().filter_map(|a| {
                let b = others.iter().find(|b| (&b.subject, b.quantity) == (&a.subject, a.quantity))?;
                let error = a.error.zip(b.error).map(|(a, b)| a.hypot(b)).filter(|&error| error > 0.0);
                Some(Difference {
                    rho_star: first.rho_star,
                    subject: a.subject.clone(),
                    quantity: a.quantity,
                    methods: [first.method, second.method],
                    relative: 2.0 * (b.value - a.value) / (a.value.abs() + b.value.abs()).max(f64::MIN_POSITIVE),
                    errors: error.map(|error| (b.value - a.value).abs() / error),
                    settled: a.settled && b.settled,
                })
            }));
        }
    }
    differences
}
