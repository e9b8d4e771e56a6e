//! Checks and types that every case table uses.

use crate::Refusal;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::ops::RangeInclusive;

/// The value of a key that has no default; `meaning` completes "set it to …".
pub fn require<T>(key: &str, value: Option<T>, meaning: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal::new(key, format!("`{key}` is missing"), format!("set it to {meaning}")))
}

/// Refuses a key that would be silently ignored; `reason` completes "… has no effect".
pub fn forbid<T>(key: &str, value: &Option<T>, reason: &str) -> Result<(), Refusal> {
    match value {
        Some(_) => Err(Refusal::new(key, format!("`{key}` has no effect {reason}"), "remove it")),
        None => Ok(()),
    }
}

/// The value, if it lies in the range.
pub fn within<T: PartialOrd + Debug + Default>(key: &str, value: T, range: RangeInclusive<T>) -> Result<T, Refusal> {
    if range.contains(&value) {
        return Ok(value);
    }
    let zero = T::default();
    let fault = if value <= zero && *range.start() > zero { "must be positive" } else { "is out of range" };
    Err(Refusal::new(
        key,
        format!("`{key}` {fault}: it is {value:?}"),
        format!("give a value from {:?} to {:?}", range.start(), range.end()),
    ))
}

/// Rounds a default to three significant figures, so that the resolved case is easy to read.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// A list of numbers; a lone number stands for a list of one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct OneOrMany(pub Vec<f64>);

impl JsonSchema for OneOrMany {
    fn schema_name() -> Cow<'static, str> {
        "OneOrMany".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "array"], "items": { "type": "number" } })
    }
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Numbers;
        impl<'de> Visitor<'de> for Numbers {
            type Value = Vec<f64>;
            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a number or a list of numbers such as [0.1, 0.2]")
            }
            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Vec<f64>, E> {
                Ok(vec![value])
            }
            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Vec<f64>, E> {
                Ok(vec![value as f64])
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<f64>, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(Numbers).map(Self)
    }
}
