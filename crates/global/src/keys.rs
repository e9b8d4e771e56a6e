//! Numerical keys, with their defaults and limits.

use case::{OneOrMany, Refusal, rounded, within};
use std::ops::RangeInclusive;

const MOST_MODES: usize = 1000;
pub const LARGEST_MODE: f64 = 100_000.0;

/// Those of the table with this name.
#[derive(Clone, Copy)]
pub struct Keys(pub &'static str);

impl Keys {
    pub fn number(
        self,
        key: &str,
        value: &mut Option<f64>,
        default: f64,
        range: RangeInclusive<f64>,
    ) -> Result<f64, Refusal> {
        within(&format!("{}.{key}", self.0), *value.get_or_insert(rounded(default)), range)
    }

    /// The default is rounded up to a multiple.
    pub fn count(
        self,
        key: &str,
        value: &mut Option<usize>,
        [default, multiple]: [f64; 2],
        range: RangeInclusive<usize>,
    ) -> Result<usize, Refusal> {
        within(
            &format!("{}.{key}", self.0),
            *value.get_or_insert(((default / multiple).ceil() * multiple) as usize),
            range,
        )
    }

    /// The wedges of each of `count` runs.
    pub fn wedges(self, value: &mut Option<OneOrMany>, usual: Vec<f64>, count: usize) -> Result<Vec<u32>, Refusal> {
        let key = format!("{}.wedges", self.0);
        let wedges = whole_numbers(&key, value.get_or_insert(OneOrMany(usual)), 1.0)?;
        if ![1, count].contains(&wedges.len()) {
            return Err(Refusal::new(
                &key,
                format!("`{key}` has {} values", wedges.len()),
                "give one, or one for each mode of a linear run",
            ));
        }
        Ok(wedges.into_iter().cycle().take(count).map(|wedges| wedges as u32).collect())
    }

    /// The advice to raise a key.
    pub fn raise(self, key: &str, cause: impl Into<String>, needed: f64) -> Refusal {
        let key = format!("{}.{key}", self.0);
        Refusal::new(
            &key,
            cause.into(),
            format!("raise `{key}` to at least {}", if needed > 20.0 { needed.ceil() } else { rounded(needed) }),
        )
    }
}

pub fn whole_numbers(key: &str, list: &OneOrMany, least: f64) -> Result<Vec<i32>, Refusal> {
    within(key, list.0.len(), 1..=MOST_MODES).map_err(|problem| {
        Refusal::new(
            key,
            format!("`{key}` has {} values", list.0.len()),
            problem.remedy.replace("a value", "a number of values"),
        )
    })?;
    let whole = |&value: &f64| match within(key, value, least..=LARGEST_MODE)? {
        value if value.fract() == 0.0 => Ok(value as i32),
        _ => Err(Refusal::new(key, format!("`{key}` has {value}"), "give whole numbers")),
    };
    list.0.iter().map(whole).collect()
}
