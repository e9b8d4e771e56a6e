//! `--vary`: one key and its values.

use toml::Value;

pub const MAX_POINTS: usize = 100_000;

#[derive(Clone)]
pub struct Axis {
    pub key: String,
    pub values: Vec<Value>,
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

impl Axis {
    /// From `KEY=A,B,C` or `KEY=FROM:TO:COUNT`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let usage = || "write it like --vary geometry.magnetic_shear=0.4,0.8 or --vary modes.ky=0.1:0.5:5".to_string();
        let (key, list) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(usage)?;
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        let values = match list.split(':').map(number).collect::<Vec<_>>()[..] {
            [Some(first), Some(last), Some(count)] => range([first, last, count])?,
            [Some(_), _, ..] => return Err(usage()),
            _ => match format!("[{list}]").parse() {
                Ok(Value::Array(values)) => values,
                _ => {
                    let word =
                        |word: &str| word.parse().unwrap_or_else(|_| number(word).map_or(word.into(), Value::from));
                    list.split(',').map(str::trim).map(word).collect()
                }
            },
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
            None => Ok(Self { key: key.split('.').map(str::trim).collect::<Vec<_>>().join("."), values }),
        }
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
