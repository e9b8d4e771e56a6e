//! The keys that a scan varies, their values, and the points that those make. They are the user's, and so are text.

use case::typed;
use run::Error;
use toml::Value;

const MAX_POINTS: usize = 100_000;

#[derive(Clone)]
pub struct Axis {
    pub key: String,
    pub values: Vec<Value>,
    /// Whether a value that is a table changes only its own keys, rather than replace the case's.
    merges: bool,
}

pub fn as_number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|number| number as f64))
}

/// As it would be typed after `--set`.
pub fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn range([first, last, count]: [f64; 3]) -> Result<Vec<Value>, String> {
    if count.fract() != 0.0 || !(1.0..=MAX_POINTS as f64).contains(&count) {
        return Err(format!("in FROM:TO:COUNT, the count must be a whole number from 1 to {MAX_POINTS}"));
    }
    // Twelve figures, so that 0.1:0.5:5 gives 0.3 and not its neighbour.
    let scale = first.abs().max(last.abs());
    let value = |n: usize| first + (last - first) * n as f64 / (count - 1.0).max(1.0);
    let tidy =
        |value: f64| if value.abs() < 1e-13 * scale { 0.0 } else { format!("{value:.11e}").parse().unwrap_or(value) };
    let values: Vec<f64> = (0..count as usize).map(|n| tidy(value(n))).collect();
    let whole = values.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e15);
    Ok(values.into_iter().map(|value| if whole { (value as i64).into() } else { value.into() }).collect())
}

/// An apostrophe or a bracket within a bare word opens nothing, so the commas after it still part values.
fn words(item: &str) -> Vec<&str> {
    if typed::value(item).as_str() == Some(item) { item.split(',').collect() } else { vec![item] }
}

impl Axis {
    /// From `KEY=A,B,C` or `KEY=FROM:TO:COUNT`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let usage = || "write it like --vary geometry.magnetic_shear=0.4,0.8 or --vary modes.ky=0.1:0.5:5".to_string();
        let (key, list) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(usage)?;
        let number = |text: &str| typed::number(text).as_ref().and_then(as_number);
        let values = match list.split(':').map(number).collect::<Vec<_>>()[..] {
            [Some(first), Some(last), Some(count)] => range([first, last, count])?,
            [Some(_), _, ..] => return Err(usage()),
            _ => typed::items(list).into_iter().flat_map(words).map(typed::value).collect(),
        };
        if values.is_empty() || values.iter().any(|value| value.as_str() == Some("")) {
            return Err(usage());
        }
        Self::new(key, values)
    }

    pub fn new(key: &str, values: Vec<Value>) -> Result<Self, String> {
        let mut seen = std::collections::HashSet::new();
        match values
            .iter()
            .find(|value| !seen.insert(as_number(value).map_or_else(|| shown(value), |number| number.to_string())))
        {
            Some(twice) => Err(format!("{twice} is listed twice")),
            None if values.is_empty() => Err(format!("`{key}` has no values")),
            None => {
                Ok(Self { key: key.split('.').map(str::trim).collect::<Vec<_>>().join("."), values, merges: false })
            }
        }
    }

    pub fn merging(self) -> Self {
        Self { merges: true, ..self }
    }

    /// The overrides that give it one of its values.
    pub fn assignments(&self, value: &Value) -> Vec<String> {
        fn each(key: &str, value: &Value, merges: bool) -> Vec<String> {
            match value.as_table().filter(|_| merges) {
                Some(table) => {
                    table.iter().flat_map(|(inner, own)| each(&format!("{key}.{inner}"), own, true)).collect()
                }
                None => vec![format!("{key}={value}")],
            }
        }
        each(&self.key, value, self.merges)
    }

    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(as_number).collect()
    }
}

/// Each axis's value at one point. The last axis varies fastest.
pub fn point(axes: &[Axis], mut index: usize) -> Vec<(&str, &Value)> {
    let mut values = Vec::new();
    for axis in axes.iter().rev() {
        values.insert(0, (&*axis.key, &axis.values[index % axis.values.len()]));
        index /= axis.values.len();
    }
    values
}

/// The number of points.
pub fn count(axes: &[Axis]) -> Result<usize, Error> {
    let count = axes.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.values.len()));
    if count > MAX_POINTS {
        return Err(Error::Refused(format!(
            "the scan has more points than the limit of {MAX_POINTS}\n  help: split it"
        )));
    }
    if let Some((_, axis)) =
        axes.iter().enumerate().find(|(index, axis)| axes[..*index].iter().any(|other| other.key == axis.key))
    {
        return Err(Error::Refused(format!(
            "`{}` is varied twice\n  help: list all its values in one --vary",
            axis.key
        )));
    }
    Ok(count)
}

/// One point's overrides.
pub fn keys(axes: &[Axis], index: usize) -> Vec<String> {
    axes.iter().zip(point(axes, index)).flat_map(|(axis, (_, value))| axis.assignments(value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_part_values_except_within_lists_and_quotes() {
        for (list, toml) in [
            ("Ann's.eqdsk,b.eqdsk", r#"["Ann's.eqdsk", "b.eqdsk"]"#),
            ("'a,b', c", "['a,b', 'c']"),
            ("[.1,.2],[.3]", "[[0.1, 0.2], [0.3]]"),
            (".1:.3:3", "[0.1, 0.2, 0.3]"),
        ] {
            assert_eq!(Value::from(Axis::parse(&format!("key={list}")).unwrap().values), toml.parse().unwrap());
        }
    }
}
