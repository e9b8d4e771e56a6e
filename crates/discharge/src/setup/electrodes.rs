//! `[electrodes]`.

use crate::circuit::{Drive, Electrodes};
use crate::keys::ElectrodesTable;
use case::{Refusal, forbid, require, within};
use gas::constants::CHARGE;

const MAX_DRIVES: usize = 64;
const MAX_VOLTAGE: f64 = 5e4;

impl ElectrodesTable {
    pub(super) fn gap(&self) -> Result<f64, Refusal> {
        within(
            "electrodes.gap",
            require("electrodes.gap", self.gap, "the distance between the electrodes in m")?,
            1e-7..=10.0,
        )
    }

    pub(super) fn emission_energy(&mut self) -> Result<f64, Refusal> {
        Ok(CHARGE * within("electrodes.emission_energy_ev", *self.emission_energy_ev.get_or_insert(1.0), 1e-3..=100.0)?)
    }

    /// Refuses all that needs a circuit or a wall, but a steady voltage.
    pub(super) fn forbid_circuit(&self, reason: &str) -> Result<(), Refusal> {
        let keys = [
            ("voltage_amplitude", self.voltage_amplitude),
            ("current", self.current),
            ("current_amplitude", self.current_amplitude),
            ("frequency", self.frequency),
            ("ballast_resistance", self.ballast_resistance),
            ("blocking_capacitance", self.blocking_capacitance),
            ("secondary_emission", self.secondary_emission),
            ("electron_reflection", self.electron_reflection),
        ];
        keys.iter().try_for_each(|(key, value)| forbid(&format!("electrodes.{key}"), value, reason))?;
        forbid("electrodes.drive", &self.drive, reason)
    }

    pub(super) fn resolve(&mut self, warnings: &mut Vec<String>) -> Result<Electrodes, Refusal> {
        let current_source = self.current.or(self.current_amplitude).is_some();
        if current_source {
            let reason = "with a current source";
            forbid("electrodes.voltage", &self.voltage, reason)?;
            forbid("electrodes.voltage_amplitude", &self.voltage_amplitude, reason)?;
            forbid("electrodes.ballast_resistance", &self.ballast_resistance, reason)?;
            forbid("electrodes.blocking_capacitance", &self.blocking_capacitance, reason)?;
        }
        if current_source || self.ballast_resistance.or(self.blocking_capacitance).is_some() {
            require("electrodes.area", self.area, "an electrode's area in m², which the circuit needs")?;
        }
        let source = if current_source { "current" } else { "voltage" };
        let size = |key: &str, value: f64| within(&format!("electrodes.{key}"), value, -MAX_VOLTAGE..=MAX_VOLTAGE);
        let frequency = |key: &str, value: f64| within(key, value, 1.0..=1e12);
        let mut drives = self.drive.clone().unwrap_or_default();
        if drives.len() > MAX_DRIVES {
            return Err(Refusal::new(
                "electrodes.drive",
                format!("there are more drives than the limit of {MAX_DRIVES}"),
                "leave out the weakest",
            ));
        }
        for drive in &drives {
            size("drive.amplitude", drive.amplitude).and(frequency("electrodes.drive.frequency", drive.frequency))?;
            if drive.phase.abs() > 6.3 {
                let cause = format!("a phase of {} is more than a turn", drive.phase);
                return Err(Refusal::new("electrodes.drive.phase", cause, "give it in radians, not degrees"));
            }
        }
        match self.voltage_amplitude.or(self.current_amplitude) {
            Some(amplitude) => drives.push(Drive {
                amplitude: size(&format!("{source}_amplitude"), amplitude)?,
                frequency: frequency(
                    "electrodes.frequency",
                    require("electrodes.frequency", self.frequency, "the frequency in Hz")?,
                )?,
                phase: 0.0,
            }),
            None => {
                forbid("electrodes.frequency", &self.frequency, "without `voltage_amplitude` or `current_amplitude`")?
            }
        }
        let capacitance =
            self.blocking_capacitance.map(|value| within("electrodes.blocking_capacitance", value, 1e-18..=1e3));
        within("electrodes.secondary_emission", self.secondary_emission.unwrap_or(0.0), 0.0..=10.0)?;
        let electrodes = Electrodes {
            gap: self.gap()?,
            area: self.area.map(|area| within("electrodes.area", area, 1e-14..=1e4)).transpose()?,
            current_source,
            steady: size(source, self.voltage.or(self.current).unwrap_or(0.0))?,
            drives,
            resistance: within("electrodes.ballast_resistance", self.ballast_resistance.unwrap_or(0.0), 0.0..=1e15)?,
            elastance: capacitance.transpose()?.map_or(0.0, f64::recip),
            reflection: within("electrodes.electron_reflection", self.electron_reflection.unwrap_or(0.0), 0.0..=1.0)?,
            emission_energy: self.emission_energy()?,
        };
        if let Some((_, false)) = electrodes.period() {
            warnings.push(
                "the drives have no short common period, so a cycle and its phases are those of the slowest".into(),
            );
        }
        Ok(electrodes)
    }
}
