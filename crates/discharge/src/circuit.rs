//! The source and what is in series with it. It drives the electrode at x = 0, and the other is grounded.

use gas::constants::PERMITTIVITY;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// One more term of the source: `amplitude` cos(2π `frequency` t + `phase`).
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Drive {
    /// In V or A.
    pub amplitude: f64,
    /// In Hz.
    pub frequency: f64,
    /// In radians. Default: 0.
    #[serde(default)]
    pub phase: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Electrodes {
    pub gap: f64,
    pub area: Option<f64>,
    /// Whether the source sets the current, in A, rather than the voltage.
    pub current_source: bool,
    pub steady: f64,
    pub drives: Vec<Drive>,
    pub resistance: f64,
    /// 1/C of the blocking capacitor.
    pub elastance: f64,
    pub reflection: f64,
    /// Of a secondary electron, in J.
    pub emission_energy: f64,
}

impl Electrodes {
    pub fn source(&self, time: f64) -> f64 {
        self.drives
            .iter()
            .fold(self.steady, |sum, drive| sum + drive.amplitude * (TAU * drive.frequency * time + drive.phase).cos())
    }

    /// The most that a voltage source gives, or a usual voltage for a current source.
    pub fn peak_voltage(&self) -> f64 {
        if self.current_source {
            300.0
        } else {
            self.drives.iter().fold(self.steady.abs(), |sum, drive| sum + drive.amplitude.abs())
        }
    }

    pub fn highest_frequency(&self) -> f64 {
        self.drives.iter().fold(0.0, |highest, drive| drive.frequency.max(highest))
    }

    /// The drives' common period, and whether they have one within eight of the slowest. If not, it is the slowest's.
    pub fn period(&self) -> Option<(f64, bool)> {
        let slowest = 1.0 / self.drives.iter().map(|drive| drive.frequency).reduce(f64::min)?;
        let whole = |turns: f64| (turns - turns.round()).abs() < 1e-6;
        let common = (1..=8)
            .map(|n| f64::from(n) * slowest)
            .find(|period| self.drives.iter().all(|d| whole(d.frequency * period)));
        Some((common.unwrap_or(slowest), common.is_some()))
    }
}

/// Charges and the current are for each unit of area.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Circuit {
    pub voltage: f64,
    /// Into the driven electrode, over the last step.
    pub current: f64,
    pub surface_charge: f64,
    /// All that has passed, which the capacitor holds.
    passed: f64,
}

impl Circuit {
    /// Sets the electrode's charge so that its potential stays as it is. `gap` is the empty one of the same capacitance.
    pub fn hold(&mut self, gap: f64, induced: f64) {
        self.surface_charge = (self.voltage - induced) * PERMITTIVITY / gap;
    }

    /// Takes the step that ends at `time`, in which the electrode has absorbed this charge from the plasma:
    ///
    /// ```text
    /// V_source − R A J − A Q/C = φ₀ = σ L/ε₀ + φ_induced,    dQ/dt = J,    dσ/dt = J + absorbed
    /// ```
    ///
    /// The resistor's current is a backward difference of second order, which is stable for any R.
    pub fn advance(&mut self, electrodes: &Electrodes, gap: f64, time: f64, step: f64, absorbed: f64, induced: f64) {
        let (area, vacuum) = (electrodes.area.unwrap_or(1.0), gap / PERMITTIVITY);
        let (resistance, elastance) = (electrodes.resistance * area, electrodes.elastance * area);
        self.surface_charge += absorbed;
        self.current = if electrodes.current_source {
            electrodes.source(time - 0.5 * step) / area
        } else {
            let held =
                self.surface_charge * vacuum + induced + elastance * self.passed - 0.5 * resistance * self.current;
            (electrodes.source(time) - held) / (1.5 * resistance + step * (elastance + vacuum))
        };
        self.passed += self.current * step;
        self.surface_charge += self.current * step;
        self.voltage = self.surface_charge * vacuum + induced;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_gap_divides_the_voltage_with_the_resistor_and_the_capacitor() {
        let (gap, area, frequency) = (0.01, 1e-2, 1e6);
        let capacitance = PERMITTIVITY * area / gap;
        let electrodes = Electrodes {
            gap,
            area: Some(area),
            drives: vec![Drive { amplitude: 1.0, frequency, phase: 0.0 }],
            resistance: 1.0 / (TAU * frequency * capacitance),
            elastance: 1.0 / capacitance,
            ..Electrodes::default()
        };
        let (mut circuit, step) = (Circuit::default(), 1e-3 / frequency);
        (1..=5000).for_each(|n| circuit.advance(&electrodes, gap, f64::from(n) * step, step, 0.0, 0.0));
        // V/V_source is 1/(2 + i), whose real part is 0.4. A scheme of first order would err by 3e-4.
        assert!((circuit.voltage - 0.4).abs() < 1e-5, "{}", circuit.voltage);
    }
}
