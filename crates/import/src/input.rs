//! An input's keys, and what has become of each.
//!
//! A *name* is `key` in any group, or `group.key`; `group#2.key` is in the third group of that name. A group or a key
//! may end in `*`. Lists of names are separated by blanks.

use formats::namelist::{self, Entry};
use formats::{FormatError, Result, excerpt};
use std::collections::HashSet;

pub const CODES: &str = "GKV, GS2, stella, GX, CGYRO, GENE, GKW, TGLF, GTC or GTC-P";

pub fn unknown() -> FormatError {
    FormatError::whole(format!("it is not a whole input of {CODES}"))
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unread,
    Read,
    // Keys with these fates are hidden from later look-ups, so that a namesake in another group is not taken for them.
    Numerical,
    Inactive,
    Abandoned,
    /// In a group that the code does not read. That is harmless if the key would not matter in its own group either.
    Stray,
    /// A stray key that would matter.
    Misplaced,
}

pub struct Input<'a> {
    entries: Vec<(Entry, Fate)>,
    lines: Vec<&'a str>,
    /// Those with no keys too.
    groups: HashSet<String>,
    lost: Vec<FormatError>,
}

fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn fits_any(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| fits(pattern, name))
}

/// The test of whether an entry has this name.
fn named(name: &str) -> impl Fn(&Entry) -> bool {
    let (group, key) = name.rsplit_once('.').unwrap_or(("*", name));
    let (group, occurrence) =
        group.split_once('#').map_or((group, None), |(group, number)| (group, number.parse::<usize>().ok()));
    move |entry| {
        fits(key, &entry.key) && fits(group, &entry.group) && occurrence.is_none_or(|number| number == entry.occurrence)
    }
}

/// The names of these keys in each of these groups.
pub fn within(groups: &str, keys: &str) -> String {
    let names =
        groups.split_whitespace().flat_map(|group| keys.split_whitespace().map(move |key| [group, key].join(".")));
    names.collect::<Vec<_>>().join(" ")
}

impl<'a> Input<'a> {
    pub fn new(entries: Vec<Entry>, text: &'a str) -> Self {
        let headings = text.lines().filter_map(|line| line.trim_start().strip_prefix(['&', '$']));
        let opened = headings.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
        let groups = opened.map(str::to_lowercase).chain(entries.iter().map(|entry| entry.group.clone())).collect();
        let entries = entries.into_iter().map(|entry| (entry, Fate::Unread)).collect();
        Self { entries, lines: text.lines().collect(), groups, lost: Vec::new() }
    }

    pub fn has_group(&self, groups: &str) -> bool {
        self.groups.iter().any(|group| fits_any(groups, group))
    }

    /// Whether any of these is given. That does not count as reading it.
    pub fn has(&self, names: &str) -> bool {
        names.split_whitespace().map(named).any(|test| self.entries.iter().any(|(entry, _)| test(entry)))
    }

    /// Sets aside the groups that the code would not read: those that it does not know, which may be misspelt, and all
    /// but the first of any name other than the `repeated` one.
    pub fn select_groups(&mut self, known: &str, repeated: &str) {
        let in_place = self.entries.iter().filter(|(entry, _)| fits_any(known, &entry.group));
        let in_place: HashSet<String> = in_place.map(|(entry, _)| entry.key.clone()).collect();
        for (entry, fate) in self.entries.iter_mut().filter(|(_, fate)| *fate == Fate::Unread) {
            if !fits_any(known, &entry.group) {
                // A key that a known group gives too is left over from another version.
                *fate = if in_place.contains(&entry.key) { Fate::Inactive } else { Fate::Stray };
            } else if entry.occurrence > 0 && entry.group != repeated {
                *fate = Fate::Inactive;
            }
        }
    }

    /// GS2 and stella take the rest of an input from the file that such a line names.
    pub fn refuse_inclusions(&self) -> Result<()> {
        match self.lines.iter().position(|line| line.starts_with("!include ")) {
            Some(index) => Err(FormatError::at(index + 1, "`!include` is not followed: put that file's text here")),
            None => Ok(()),
        }
    }

    /// The values of the first of these names that is given. Later assignments to one name win, as in Fortran.
    fn values(&mut self, names: &str) -> Option<(usize, Vec<String>)> {
        let mut first = None;
        for test in names.split_whitespace().map(named) {
            let mut found: Option<(usize, Vec<String>)> = None;
            for (entry, fate) in &mut self.entries {
                if *fate == Fate::Stray && test(entry) {
                    *fate = Fate::Misplaced;
                } else if matches!(fate, Fate::Unread | Fate::Read) && test(entry) {
                    let (line, values) = found.get_or_insert_default();
                    (*line, *fate) = (entry.line, Fate::Read);
                    values.resize(values.len().max(entry.values.len()), String::new());
                    let given = values.iter_mut().zip(&entry.values).filter(|(_, new)| !new.is_empty());
                    given.for_each(|(old, new)| old.clone_from(new));
                }
            }
            first = first.or(found);
        }
        first
    }

    /// Gives a key the value that the code takes from elsewhere, because of the key `cause`.
    pub fn supply(&mut self, key: &str, value: f64, cause: &str) {
        let line = self.values(cause).map_or(1, |(line, _)| line);
        self.inactive(key);
        let entry =
            Entry { group: String::new(), occurrence: 0, key: key.into(), values: vec![value.to_string()], line };
        self.entries.push((entry, Fate::Read));
    }

    /// The keys that were read and whose lines hold `mark`, each with its line's number and what follows the mark.
    pub fn marked(&self, mark: &str) -> Vec<(String, usize, &'a str)> {
        let read = self.entries.iter().filter(|(_, fate)| *fate == Fate::Read);
        read.filter_map(|(entry, _)| {
            let (_, rest) = self.lines.get(entry.line - 1)?.split_once(mark)?;
            Some((entry.key.clone(), entry.line, rest))
        })
        .collect()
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

    /// For a key that counts as unset unless it is above zero.
    pub fn positive(&mut self, names: &str) -> Result<Option<f64>> {
        Ok(self.optional(names)?.filter(|&value| value > 0.0))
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

    /// Several numbers, each by its names and default.
    pub fn each<const N: usize>(&mut self, keys: [(impl AsRef<str>, f64); N]) -> Result<[f64; N]> {
        let mut values = [0.0; N];
        for (value, (names, default)) in values.iter_mut().zip(keys) {
            *value = self.or(names.as_ref(), default)?;
        }
        Ok(values)
    }

    /// For a key that has no default.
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

    /// Whether a field is kept, by the factor on it, which must be 0 or 1.
    pub fn factor(&mut self, names: &str, default: f64) -> Result<bool> {
        let factor = self.or(names, default)?;
        if factor > 0.0 && factor != 1.0 {
            self.lose(names, "terms cannot be scaled");
        }
        Ok(factor > 0.0)
    }

    /// As written, or empty.
    pub fn text(&mut self, names: &str) -> String {
        self.values(names).and_then(|(_, values)| values.into_iter().next()).unwrap_or_default()
    }

    pub fn word(&mut self, names: &str, default: &str) -> String {
        Some(self.text(names).to_lowercase()).filter(|word| !word.is_empty()).unwrap_or(default.into())
    }

    /// What a word means. The first option is the default, and `|` separates an option's spellings.
    pub fn choice<T: Copy>(&mut self, names: &str, options: &[(&str, T)]) -> Result<T> {
        let word = self.word(names, "");
        let spelt = options.iter().find(|(words, _)| word.is_empty() || words.split('|').any(|own| own == word));
        spelt.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let words: Vec<_> = options.iter().flat_map(|(words, _)| words.split('|')).collect();
            self.fault(names, &format!("must be one of {}", words.join(", ")))
        })
    }

    pub fn fault(&mut self, names: &str, cause: &str) -> FormatError {
        let given = names.split_whitespace().find(|name| self.has(name)).unwrap_or(names);
        FormatError { line: self.values(names).map(|(line, _)| line), cause: format!("`{}` {cause}", shown(given)) }
    }

    /// Reports a setting that the case cannot have.
    pub fn lose(&mut self, names: &str, what: &str) {
        let value = excerpt(&self.text(names));
        let value = if value.is_empty() { "(by default)".into() } else { format!("= {value}") };
        let loss = self.fault(names, &format!("{value}: {what}"));
        self.lost.push(loss);
    }

    pub fn lose_line(&mut self, line: usize, cause: String) {
        self.lost.push(FormatError::at(line, cause));
    }

    /// Each of these is lost unless it is absent or has a `neutral` value, of which `|` separates several.
    pub fn expect(&mut self, names: &str, neutral: &str, what: &str) {
        let same = |value: &String| {
            value.is_empty()
                || neutral.split('|').any(|neutral| {
                    value.eq_ignore_ascii_case(neutral)
                        || namelist::number(value).is_some_and(|number| Some(number) == namelist::number(neutral))
                        || namelist::logical(value).is_some_and(|flag| Some(flag) == namelist::logical(neutral))
                })
        };
        for test in names.split_whitespace().map(named) {
            for (entry, fate) in &mut self.entries {
                if matches!(fate, Fate::Unread | Fate::Read | Fate::Stray) && test(entry) {
                    *fate = Fate::Read;
                    let other = entry.values.iter().find(|value| !same(value));
                    let cause = other.map(|value| format!("`{}` = {}: {what}", excerpt(&entry.key), excerpt(value)));
                    self.lost.extend(cause.map(|cause| FormatError::at(entry.line, cause)));
                }
            }
        }
    }

    fn settle(&mut self, names: &str, end: Fate) {
        for test in names.split_whitespace().map(named) {
            let unread = self.entries.iter_mut().filter(|(_, fate)| matches!(fate, Fate::Unread | Fate::Stray));
            unread.filter(|(entry, _)| test(entry)).for_each(|(_, fate)| *fate = end);
        }
    }

    /// Those of these keys that have not been read set the code's grids, schemes, start or output.
    pub fn numerical(&mut self, names: &str) {
        self.settle(names, Fate::Numerical);
    }

    /// Those of these keys that have not been read have no effect in this input.
    pub fn inactive(&mut self, names: &str) {
        self.settle(names, Fate::Inactive);
    }

    /// Those of these keys that have not been read belong to a model that is already reported as lost.
    pub fn abandon(&mut self, names: &str) {
        self.settle(names, Fate::Abandoned);
    }

    fn keys(&self, end: Fate) -> Vec<String> {
        let mut seen = HashSet::new();
        let keys = self.entries.iter().filter(|(entry, fate)| *fate == end && seen.insert(&entry.key));
        keys.map(|(entry, _)| entry.key.clone()).collect()
    }

    pub fn numerical_keys(&self) -> Vec<String> {
        self.keys(Fate::Numerical)
    }

    pub fn inactive_keys(&self) -> Vec<String> {
        self.keys(Fate::Inactive)
    }

    /// A fault that follows a loss is often its consequence: a whole-surface run needs no width, for one.
    pub fn explain(&self, fault: FormatError) -> FormatError {
        match self.lost.first() {
            Some(loss) => FormatError { line: loss.line, cause: format!("{}\n  and {fault}", loss.cause) },
            None => fault,
        }
    }

    /// All that is lost, which includes each key that nothing accounted for.
    pub fn finish(mut self) -> Vec<FormatError> {
        for (entry, fate) in &self.entries {
            let (key, group) = (excerpt(&entry.key), &entry.group);
            let cause = match fate {
                Fate::Unread => format!("`{key}` is not known, and may be physics"),
                Fate::Stray | Fate::Misplaced => {
                    format!("`{key}` is in `{group}`, a group that the code does not read")
                }
                _ => continue,
            };
            self.lost.push(FormatError::at(entry.line, cause));
        }
        self.lost.sort_by_key(|loss| loss.line);
        self.lost.dedup();
        self.lost
    }
}

fn shown(names: &str) -> &str {
    names.split(' ').next().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
}
