//! Case keys with their types, through which a study reads a case and changes it.
//!
//! A change is made to the case as it was written and not to the resolved one, since defaults follow from one another.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use std::marker::PhantomData;
use toml::{Table, Value};

/// A dotted key whose value is a `T`.
pub struct Key<T>(&'static str, PhantomData<T>);

/// A key and its new value. It prints as `--set` takes it.
#[derive(Clone, Debug)]
pub struct Change {
    pub key: &'static str,
    pub value: Value,
}

/// Every key of a case, with its default if it was not given.
#[derive(Clone, Debug)]
pub struct Resolved(pub Table);

fn last_word(key: &'static str) -> &'static str {
    key.rsplit('.').next().unwrap_or(key)
}

impl<T> Key<T> {
    pub const fn named(key: &'static str) -> Self {
        Self(key, PhantomData)
    }

    /// Without its table's.
    pub fn name(&self) -> &'static str {
        last_word(self.0)
    }
}

impl<T: Serialize> Key<T> {
    pub fn to(&self, value: T) -> Change {
        Change { key: self.0, value: Value::try_from(value).expect("a key's type is one that TOML has") }
    }
}

impl Change {
    /// Its key's, without the table's.
    pub fn name(&self) -> &'static str {
        last_word(self.key)
    }
}

/// A study names each run's folder after this text, so another spelling would lose the runs that are stored.
impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::String(word) if case::typed::value(word) == self.value => write!(out, "{}={word}", self.key),
            Value::Table(table) => {
                let entries: Vec<String> = table.iter().map(|(key, value)| format!("{key}={value}")).collect();
                write!(out, "{}={{{}}}", self.key, entries.join(","))
            }
            value => write!(out, "{}={value}", self.key),
        }
    }
}

impl Resolved {
    pub fn value(&self, key: &str) -> Option<&Value> {
        let mut parts = key.split('.');
        let first = self.0.get(parts.next()?)?;
        parts.try_fold(first, |table, part| table.get(part))
    }

    /// Nothing if the key does not apply to this case.
    pub fn get<T: DeserializeOwned>(&self, key: &Key<T>) -> Option<T> {
        Some(self.value(key.0)?.clone().try_into().expect("a key is declared with the type that its table gives it"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_means_what_it_prints() {
        let table = Table::from_iter([("ky".into(), 0.3.into()), ("kx".into(), 0.0.into())]);
        for (change, text) in [
            (Key::named("a.b").to(0.1 + 0.2), "a.b=0.30000000000000004"),
            (Key::named("a.b").to("flux-tube"), "a.b=flux-tube"),
            (Key::named("a.b").to("1"), "a.b=\"1\""),
            (Key::named("a.b").to(vec!["x", "y"]), "a.b=[\"x\", \"y\"]"),
            (Key::named("a.b").to(table), "a.b={ky=0.3,kx=0.0}"),
        ] {
            assert_eq!(change.to_string(), text);
            let mut document = case::Document::parse("case", "").unwrap();
            document.set(text).unwrap();
            assert_eq!(Resolved(document.table_mut().clone()).value("a.b"), Some(&change.value));
        }
    }
}
