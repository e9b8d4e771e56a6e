//! An input's keys, and which of them have been accounted for.
//!
//! A *name* is `key` in any group, or `group.key`; `group#2.key` is in the third group of that name.

use crate::Result;
use formats::namelist::{self, Entry};
use formats::{FormatError, excerpt};

pub struct Input {
    entries: Vec<Entry>,
    used: Vec<bool>,
    lost: Vec<FormatError>,
}

/// A pattern may end in `*`.
fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn matches(name: &str, entry: &Entry) -> bool {
    let (group, key) = name.rsplit_once('.').unwrap_or(("*", name));
    let (group, occurrence) =
        group.split_once('#').map_or((group, None), |(group, number)| (group, number.parse().ok()));
    fits(key, &entry.key)
        && fits(group, &entry.group)
        && occurrence.is_none_or(|number: usize| number == entry.occurrence)
}

impl Input {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { used: vec![false; entries.len()], entries, lost: Vec::new() }
    }

    /// The values of any of these names, which are separated by blanks. Later assignments win, as in Fortran.
    fn values(&mut self, names: &str) -> Option<(usize, Vec<String>)> {
        let mut found: Option<(usize, Vec<String>)> = None;
        for (entry, used) in self.entries.iter().zip(&mut self.used) {
            if names.split(' ').any(|name| matches(name, entry)) {
                let (line, values) = found.get_or_insert_default();
                (*line, *used) = (entry.line, true);
                values.resize(values.len().max(entry.values.len()), String::new());
                values
                    .iter_mut()
                    .zip(&entry.values)
                    .filter(|(_, new)| !new.is_empty())
                    .for_each(|(old, new)| old.clone_from(new));
            }
        }
        found
    }

    fn parsed<T>(&mut self, names: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        let (line, mut values) = self.values(names).unwrap_or_default();
        while values.pop_if(|value| value.is_empty()).is_some() {}
        let wrong =
            |value: &str| FormatError::at(line, format!("`{}` needs {kind}, not `{}`", shown(names), excerpt(value)));
        values.iter().map(|value| parse(value).ok_or_else(|| wrong(value))).collect()
    }

    /// A decimal comma makes two values, so a second one is refused.
    fn single<T>(&mut self, names: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let mut values = self.parsed(names, kind, parse)?;
        if values.len() > 1 { Err(self.fault(names, "takes one value")) } else { Ok(values.pop()) }
    }

    pub fn numbers(&mut self, names: &str) -> Result<Vec<f64>> {
        self.parsed(names, "numbers", namelist::number)
    }

    pub fn optional(&mut self, names: &str) -> Result<Option<f64>> {
        self.single(names, "a number", namelist::number)
    }

    /// A number, or a product of numbers and other keys, as in `kappati*0.319`.
    pub fn product(&mut self, names: &str) -> Result<Option<f64>> {
        let Some(text) = self.single(names, "a value", |value| Some(value.to_lowercase()))? else { return Ok(None) };
        let mut product = 1.0;
        for factor in text.split('*') {
            let key = factor.chars().all(char::is_alphanumeric).then_some(factor);
            let value = namelist::number(factor).or_else(|| self.optional(key?).ok()?);
            product *=
                value.ok_or_else(|| self.fault(names, "needs a number, or a product of numbers and other keys"))?;
        }
        Ok(Some(product))
    }

    pub fn or(&mut self, names: &str, default: f64) -> Result<f64> {
        Ok(self.optional(names)?.unwrap_or(default))
    }

    pub fn number(&mut self, names: &str) -> Result<f64> {
        self.optional(names)?.ok_or_else(|| self.fault(names, "is missing; the file may have been cut short"))
    }

    pub fn count(&mut self, names: &str, default: Option<u32>, most: u32) -> Result<u32> {
        let value = default.map_or(self.number(names), |default| self.or(names, default.into()))?;
        if value.fract() != 0.0 || !(0.0..=most.into()).contains(&value) {
            return Err(self.fault(names, &format!("must be a whole number up to the limit of {most}")));
        }
        Ok(value as u32)
    }

    pub fn flag(&mut self, names: &str, default: bool) -> Result<bool> {
        Ok(self.single(names, "true or false", namelist::logical)?.unwrap_or(default))
    }

    /// As written, or empty.
    pub fn text(&mut self, names: &str) -> String {
        self.values(names).and_then(|(_, values)| values.into_iter().next()).unwrap_or_default()
    }

    pub fn word(&mut self, names: &str, default: &str) -> String {
        Some(self.text(names).to_lowercase()).filter(|word| !word.is_empty()).unwrap_or(default.into())
    }

    pub fn fault(&mut self, names: &str, cause: &str) -> FormatError {
        FormatError { line: self.values(names).map(|(line, _)| line), cause: format!("`{}` {cause}", shown(names)) }
    }

    /// Reports a setting that the case cannot have.
    pub fn lose(&mut self, names: &str, what: &str) {
        let value = excerpt(&self.text(names));
        let value = if value.is_empty() { "(by default)".into() } else { format!("= {value}") };
        let loss = self.fault(names, &format!("{value}: {what}"));
        self.lost.push(loss);
    }

    /// Each of these is lost unless it is absent or has the value `neutral`.
    pub fn expect(&mut self, names: &str, neutral: &str, what: &str) {
        let same = |value: &String| {
            value.is_empty()
                || value.eq_ignore_ascii_case(neutral)
                || namelist::number(value).is_some_and(|number| Some(number) == namelist::number(neutral))
                || namelist::logical(value).is_some_and(|flag| Some(flag) == namelist::logical(neutral))
        };
        for (entry, used) in self.entries.iter().zip(&mut self.used) {
            if names.split(' ').any(|name| matches(name, entry)) {
                *used = true;
                let other = entry.values.iter().find(|value| !same(value));
                let cause = other.map(|value| format!("`{}` = {}: {what}", excerpt(&entry.key), excerpt(value)));
                self.lost.extend(cause.map(|cause| FormatError::at(entry.line, cause)));
            }
        }
    }

    /// These keys are numerical, concern output, or have no effect in this input.
    pub fn ignore(&mut self, names: &str) {
        for (entry, used) in self.entries.iter().zip(&mut self.used) {
            *used |= names.split(' ').any(|name| matches(name, entry));
        }
    }

    /// All that is lost, which includes each key that nothing asked for.
    pub fn finish(mut self) -> Vec<FormatError> {
        for (entry, _) in self.entries.iter().zip(self.used).filter(|(_, used)| !used) {
            self.lost.push(FormatError::at(
                entry.line,
                format!("`{}` is not known, and may be physics", excerpt(&entry.key)),
            ));
        }
        self.lost.sort_by_key(|loss| loss.line);
        self.lost
    }
}

fn shown(names: &str) -> &str {
    names.split(' ').next().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
}
