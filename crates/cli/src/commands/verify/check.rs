//! A figure beside what it must be, and when a benchmark's figures pass.

use report::number;
use serde::Serialize;

/// One figure and what it must be.
#[derive(Serialize)]
pub struct Check {
    pub quantity: String,
    /// Absent if the run gave no trustworthy value.
    pub measured: Option<f64>,
    reference: Option<f64>,
    /// Absent for a figure that is only reported.
    allowed: Option<[f64; 2]>,
    /// Absent for a figure that is only reported, unless it is missing: that is a failure too.
    passed: Option<bool>,
}

impl Check {
    fn new(quantity: String, measured: Option<f64>, reference: Option<f64>, allowed: Option<[f64; 2]>) -> Self {
        // A range that holds every number is no tolerance.
        let allowed = allowed.filter(|&range| range != [f64::NEG_INFINITY, f64::INFINITY]);
        let passed = match measured.filter(|value| value.is_finite() && reference.is_none_or(f64::is_finite)) {
            Some(value) => allowed.map(|[low, high]| low <= value && value <= high),
            None => Some(false),
        };
        Self { quantity, measured, reference, allowed, passed }
    }

    pub fn between(
        quantity: impl Into<String>,
        measured: Option<f64>,
        reference: Option<f64>,
        allowed: [f64; 2],
    ) -> Self {
        Self::new(quantity.into(), measured, reference, Some(allowed))
    }

    /// Within a relative `tolerance` of a reference; with none, the figure is only reported. A reference of zero fails,
    /// since two runs that have both given nothing would otherwise agree.
    pub fn near(quantity: impl Into<String>, measured: Option<f64>, reference: f64, tolerance: Option<f64>) -> Self {
        let allowed = tolerance.map(|tolerance| [-1.0, 1.0].map(|side| reference + side * tolerance * reference.abs()));
        let check = Self::new(quantity.into(), measured, Some(reference), allowed);
        if reference == 0.0 { Self { passed: Some(false), ..check } } else { check }
    }

    pub fn reported(quantity: impl Into<String>, measured: Option<f64>) -> Self {
        Self::new(quantity.into(), measured, None, None)
    }

    pub fn below(quantity: impl Into<String>, measured: Option<f64>, limit: f64) -> Self {
        Self::between(quantity, measured, None, [0.0, limit])
    }

    pub fn failed(&self) -> bool {
        self.passed == Some(false)
    }

    pub const HEADING: [&str; 6] = ["quantity", "measured", "reference", "difference", "allowed", "result"];

    pub fn row(&self) -> Vec<String> {
        let show = |value: Option<f64>| value.map_or("–".into(), number);
        let miss = self.measured.zip(self.reference).map(|(value, reference)| 100.0 * (value / reference - 1.0));
        vec![
            self.quantity.clone(),
            show(self.measured),
            show(self.reference),
            miss.map_or("–".into(), |miss| format!("{miss:+.2}%")),
            self.allowed.map_or("–".into(), |[low, high]| format!("{} to {}", number(low), number(high))),
            self.passed.map_or("reported", |passed| if passed { "pass" } else { "FAIL" }).into(),
        ]
    }
}

/// Why a benchmark with these figures does not pass. It must hold at least one of them to a tolerance.
pub fn objection(checks: &[Check]) -> Option<String> {
    match checks.iter().filter(|check| check.failed()).count() {
        0 if checks.iter().any(|check| check.passed == Some(true)) => None,
        0 => Some("no figure was held to a tolerance".into()),
        failures => Some(format!("{failures} check(s) failed")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unchecked() -> [Check; 4] {
        [
            Check::reported("alone", Some(1.0)),
            Check::near("beside a reference", Some(1.0), 50.0, None),
            Check::near("with an endless tolerance", Some(1.0), 50.0, Some(f64::INFINITY)),
            Check::between("in an endless range", Some(1.0), None, [f64::NEG_INFINITY, f64::INFINITY]),
        ]
    }

    #[test]
    fn a_figure_with_no_tolerance_is_only_reported() {
        for check in unchecked() {
            assert_eq!(check.row()[5], "reported", "{}", check.quantity);
            assert!(serde_json::to_value(&check).unwrap()["passed"].is_null(), "{}", check.quantity);
        }
    }

    #[test]
    fn a_benchmark_passes_only_if_it_checks_something() {
        assert!(objection(&[]).is_some() && objection(&unchecked()).is_some());
        let with =
            |measured: f64| [Check::reported("one", Some(1.0)), Check::near("two", Some(measured), -2.0, Some(0.1))];
        assert_eq!(objection(&with(-2.1)), None);
        assert_eq!(objection(&with(-2.3)).unwrap(), "1 check(s) failed");
    }

    #[test]
    fn what_is_missing_or_not_a_number_fails() {
        for value in [None, Some(f64::NAN), Some(f64::INFINITY)] {
            for check in [
                Check::reported("reported", value),
                Check::near("with no tolerance", value, 1.0, None),
                Check::below("below an endless limit", value, f64::INFINITY),
                Check::near("as the reference", Some(1.0), value.unwrap_or(0.0), Some(0.1)),
                Check::near("as both", value.or(Some(0.0)), value.unwrap_or(0.0), Some(0.1)),
            ] {
                assert!(check.failed(), "{value:?} {}", check.quantity);
            }
        }
    }
}
