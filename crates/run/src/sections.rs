//! The parts of a summary that only one solver writes. That solver declares each one's name and type, once.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use std::marker::PhantomData;

/// A field of the summary that holds a `T`.
pub struct Section<T>(&'static str, PhantomData<T>);

/// In the order in which they were first set. They are held as TOML values, which unlike JSON's can be NaN.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Sections(toml::Table);

/// A value of a stored summary, where a number that is not finite is null.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Null,
    List(Vec<Stored>),
    Map(IndexMap<String, Stored>),
    Plain(toml::Value),
}

impl Stored {
    fn value(self) -> toml::Value {
        match self {
            Self::Null => f64::NAN.into(),
            Self::List(items) => toml::Value::Array(items.into_iter().map(Self::value).collect()),
            Self::Map(entries) => Self::table(entries).into(),
            Self::Plain(value) => value,
        }
    }

    fn table(entries: IndexMap<String, Self>) -> toml::Table {
        entries.into_iter().map(|(key, entry)| (key, entry.value())).collect()
    }
}

impl<'de> Deserialize<'de> for Sections {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IndexMap::deserialize(deserializer).map(Stored::table).map(Self)
    }
}

impl<T> Section<T> {
    pub const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl Sections {
    /// This one alone, if it has a value.
    pub fn of<T: Serialize>(section: Section<T>, value: Option<T>) -> Self {
        let mut sections = Self::default();
        value.inspect(|value| sections.set(section, value));
        sections
    }

    /// An empty map does not apply, and is left out.
    pub fn set<T: Serialize>(&mut self, section: Section<T>, value: &T) {
        let value = toml::Value::try_from(value).expect("a section has only numbers, words, lists and maps");
        if !value.as_table().is_some_and(toml::Table::is_empty) {
            self.0.insert(section.0.into(), value);
        }
    }

    pub fn get<T: DeserializeOwned>(&self, section: Section<T>) -> Option<T> {
        self.0.get(section.0)?.clone().try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summary::{Mean, Summary};

    const CURRENT: Section<Mean> = Section::named("current");
    const FLOWS: Section<IndexMap<String, f64>> = Section::named("flows");

    #[test]
    fn sections_are_fields_of_the_file_and_read_back_to_the_last_bit() {
        let mut summary = Summary { warnings: vec!["a doubt".into()], ..Summary::default() };
        summary.sections.set(FLOWS, &IndexMap::new());
        assert!(!summary.to_json().contains("flows"));
        summary.sections.set(FLOWS, &[("ion".into(), 0.1 + 0.2)].into());
        summary.sections.set(CURRENT, &Mean { mean: 1.0, error: 1e-300 });
        let file: IndexMap<String, serde_json::Value> = serde_json::from_str(&summary.to_json()).unwrap();
        assert!(file.keys().skip(4).eq(["flows", "current", "warnings", "performance"]));
        let read: Summary = serde_json::from_str(&summary.to_json()).unwrap();
        assert_eq!((read.get(FLOWS).unwrap()["ion"], read.get(CURRENT).unwrap().error), (0.1 + 0.2, 1e-300));
    }

    #[test]
    fn a_figure_that_is_not_a_number_loses_no_other() {
        let sections = Sections::of(CURRENT, Some(Mean { mean: 2.0, error: f64::NAN }));
        let summary = Summary { sections, ..Summary::default() };
        for summary in [serde_json::from_str(&summary.to_json()).unwrap(), summary] {
            let current = summary.get(CURRENT).unwrap();
            assert!(current.mean == 2.0 && current.error.is_nan());
        }
    }
}
