//! The waves that the rule needs. They have the numerics of a default nonlinear run, whatever the case's are, since the rule
//! was fitted with those.

use super::range;
use super::rule::{self, ERROR, LADDER};
use crate::domain::Ranks;
use crate::model::Model;
use crate::probe::{self, Growth, Probe, Wave};
use crate::setup::{Common, KY_MAX, Wavenumbers};
use parallel::Communicator;
use run::Failure;
use run::summary::{Quasilinear, Summary};

pub struct Spectrum {
    common: Common,
    /// The `saturation_constant`, and γ_E.
    constant: f64,
    shear: f64,
    /// Those that have been followed.
    pub found: Vec<(Wave, Growth)>,
    probes: Vec<Probe>,
}

impl Spectrum {
    /// A linear run leaves out the E×B shear of its rotation, which the turbulence would feel.
    pub fn new(common: &Common, constant: f64) -> Self {
        let implied = common.line.flux_gradient() * common.physics.rotation_gradient;
        let shear = if common.physics.nonlinear || common.physics.flow_shear != 0.0 {
            common.physics.flow_shear
        } else {
            implied
        };
        Self { common: common.as_default_turbulence(), constant, shear, found: Vec::new(), probes: Vec::new() }
    }

    fn waves(&self) -> [Wave; LADDER.len()] {
        let (radius, resolution) = (self.common.plasma.main_species().gyroradius(), self.common.resolution);
        LADDER.map(|ky| Wave { ky: ky / radius, resolution })
    }

    fn growth(&self, wave: &Wave) -> Option<&Growth> {
        self.found.iter().find(|own| own.0 == *wave).map(|own| &own.1)
    }

    /// The part of its waves that it has followed.
    pub fn fraction(&self) -> f64 {
        self.waves().iter().filter_map(|wave| self.growth(wave)).count() as f64 / LADDER.len() as f64
    }

    fn widest(&self) -> Wavenumbers {
        Wavenumbers::Ballooning { kx: 0.0, ky: KY_MAX / self.common.plasma.main_species().gyroradius() }
    }

    /// Goes on for a moment.
    pub fn advance(&mut self, all: &Communicator) -> Result<(), Failure> {
        let missing = self.waves().into_iter().filter(|wave| self.growth(wave).is_none()).collect();
        let found = probe::follow((&self.common, self.widest()), all, missing, &mut self.probes)?;
        self.found.extend(found);
        Ok(())
    }

    /// Gives a summary the estimate and its warnings, once all waves have been followed.
    pub fn report(&self, summary: &mut Summary) {
        let Some(waves) = self.waves().iter().map(|wave| self.growth(wave).cloned()).collect::<Option<Vec<_>>>() else {
            return;
        };
        if waves.iter().any(|wave| wave.weights.is_empty()) {
            return summary
                .warnings
                .push("there are no quasilinear fluxes, because one of their waves did not stay finite".into());
        }
        let common = &self.common;
        let grid = Model::new(common, self.widest(), common.resolution, &Ranks::alone(&Communicator::single())).grid;
        let mean = |value: &dyn Fn(&plasma::Metric) -> f64| {
            grid.metric.iter().zip(&grid.average).map(|(own, weight)| weight * value(own)).sum::<f64>()
        };
        let strongest = grid.metric.iter().map(|own| own.field_strength).fold(0.0, f64::max);
        let stretch = mean(&|own| own.perpendicular[0]);
        let saturation = rule::saturate(common, &waves, [self.constant, self.shear, stretch]);
        let outside_range = range::departures(
            common,
            &saturation,
            [mean(&|own| (1.0 - own.field_strength / strongest).sqrt()), self.shear, stretch],
        );
        summary.warnings.extend((!outside_range.is_empty()).then(|| {
            format!(
                "the quasilinear fluxes may be far off, since the rule was tested on no such plasma: {}",
                outside_range.join("; ")
            )
        }));
        summary.quasilinear = Some(Quasilinear {
            rule: "zonal-mixing".into(),
            fluxes: common.plasma.kinetic.iter().map(|own| own.name.clone()).zip(saturation.fluxes).collect(),
            power_megawatts: Default::default(),
            relative_error: Some(ERROR),
            outside_range,
        });
    }
}
