//! The control run, which tests numerical keys that a case sets more coarsely than their defaults.
//!
//! A mode can settle on a wrong rate, so its own run cannot show that such a key is fine enough. It is run again with those
//! keys at their defaults, and stands only if the two runs agree.

use super::answer::Answer;
use crate::Keys;
use run::TimeTable;
use run::summary::{Mode, ModeStatus};

/// The part by which a zonal residual may differ, as it may between two parts of its own run.
const RESIDUAL: f64 = 0.1;

/// The keys that are coarser than their defaults, found while they are refined.
pub struct Refinement {
    table: Keys,
    pub keys: Vec<String>,
}

impl Refinement {
    pub fn new(table: Keys) -> Self {
        Self { table, keys: Vec::new() }
    }

    pub fn note(&mut self, key: &str) {
        self.keys.push(format!("{}.{key}", self.table.0));
    }

    pub fn at_least<T: Copy + PartialOrd>(&mut self, key: &str, value: &mut Option<T>, usual: Option<T>) {
        if value.is_some() && *value < usual {
            *value = usual;
            self.note(key);
        }
    }

    pub fn at_most<T: Copy + PartialOrd>(&mut self, key: &str, value: &mut Option<T>, usual: Option<T>) {
        if usual.is_some() && *value > usual {
            *value = usual;
            self.note(key);
        }
    }

    /// The default step is `usual`, and meets the default tolerance, which is `tightness` times the case's. The error of a
    /// step is of second order or higher.
    pub fn step(&mut self, time: &mut TimeTable, usual: f64, tightness: f64) {
        // Messages round the default step to three digits.
        let longest = 1.005 * usual / tightness.max(1.0).sqrt();
        if time.step.unwrap_or(usual) > longest {
            time.step = (tightness > 1.0).then_some(longest);
            self.keys.push("time.step".into());
        }
    }
}

fn agree(mode: &Mode, control: &Mode, tolerance: f64) -> bool {
    if let (Some(own), Some(other)) = (mode.zonal_residual, control.zonal_residual) {
        return (own - other).abs() < RESIDUAL * other.abs();
    }
    let rate = |mode: &Mode| mode.growth_rate.zip(mode.frequency);
    mode.status == control.status
        && rate(mode).zip(rate(control)).is_none_or(|(own, other)| {
            let size = other.0.hypot(other.1);
            let scale = if mode.status == ModeStatus::Converged { other.0 } else { size };
            (own.0 - other.0).abs() < tolerance * scale && (own.1 - other.1).abs() < tolerance * size
        })
}

fn listed(keys: &[String]) -> String {
    keys.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ")
}

pub(super) fn doubt(mut answer: Answer, cause: String) -> Answer {
    answer.warning = Some(format!("the mode n = {} is unconverged: {cause}", answer.mode.toroidal.unwrap_or(0)));
    answer.mode.status = ModeStatus::Unconverged;
    answer
}

/// The answer of a run with these coarse `keys`, which no control run has tested.
pub(super) fn untested(answer: Answer, keys: &[String]) -> Answer {
    let cause = format!("no finer run has shown that {} is fine enough", listed(keys));
    match &answer.warning {
        _ if keys.is_empty() => answer,
        Some(warning) => Answer { warning: Some(format!("{warning}. Also, {cause}")), ..answer },
        None => doubt(answer, cause),
    }
}

/// The same beside its control run's, whose difference from it joins its errors.
pub(super) fn tested(answer: Answer, control: &Answer, keys: &[String], tolerance: f64) -> Answer {
    let (answer, other) = (answer.widened(control, 1.0), &control.mode);
    if other.status == ModeStatus::Unconverged {
        return doubt(answer, format!("the run that tests {} had not settled; raise `time.end`", listed(keys)));
    }
    if agree(&answer.mode, other, tolerance) {
        return answer;
    }
    let found = match (other.zonal_residual, other.growth_rate, other.frequency) {
        (Some(residual), ..) => format!("its residual is {residual:.4}"),
        (_, Some(growth), Some(frequency)) => {
            format!("its growth rate is {growth:.4e} and its frequency {frequency:.4e}")
        }
        _ => "it is stable".into(),
    };
    doubt(answer, format!("with {} set more finely, {found}", listed(keys)))
}
