//! A case's text and overrides, merged into one table that remembers where each key came from.

use crate::problem::{InputError, Place, Refusal};
use crate::typed;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// The largest case file that is read. Real ones are about a kilobyte.
pub const MAX_BYTES: usize = 1 << 20;

/// Where a key was given.
#[derive(Clone, Debug)]
enum Origin {
    /// A byte offset into the file.
    File(usize),
    Override(String),
}

/// A parsed case with its overrides applied.
#[derive(Clone, Debug)]
pub struct Document {
    name: String,
    text: String,
    table: Table,
    origins: HashMap<String, Origin>,
    /// Each override's value as it was typed, by its key.
    typed: HashMap<String, String>,
}

fn unplaced(name: &str, cause: impl Into<String>, remedy: impl Into<String>) -> InputError {
    InputError { place: Place { name: name.into(), line: None }, cause: cause.into(), remedy: remedy.into() }
}

fn join(table: &str, key: &str) -> String {
    if table.is_empty() { key.into() } else { format!("{table}.{key}") }
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
            |error| {
                let remedy = "give the path of a case file, or a name from `gyrant examples`";
                unplaced(&name, format!("cannot read the case: {error}"), remedy)
            },
        )?;
        Self::check_size(&name, bytes.len())?;
        let text = String::from_utf8(bytes)
            .map_err(|error| unplaced(&name, format!("the case is not UTF-8 text: {error}"), "save it as UTF-8"))?;
        Self::parse(&name, &text)
    }

    fn check_size(name: &str, bytes: usize) -> Result<(), InputError> {
        if bytes > MAX_BYTES {
            return Err(unplaced(name, "the case is larger than the limit of 1 MiB", "check that this is a case file"));
        }
        Ok(())
    }

    /// Parses `text`; messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        Self::check_size(name, text.len())?;
        let mut document = Self {
            name: name.into(),
            text: text.into(),
            table: Table::new(),
            origins: HashMap::new(),
            typed: HashMap::new(),
        };
        let malformed = |error: toml::de::Error| {
            let place = document.place(error.span().map(|span| Origin::File(span.start)).as_ref());
            // Text pasted from a paper or a web page brings characters that only look like the right ones.
            let foreign = |c: &char| !c.is_alphanumeric() && !c.is_ascii_graphic() && !matches!(c, ' ' | '\t');
            let remedy = match place.line.as_ref().and_then(|(line, _)| line.chars().find(foreign)) {
                Some('\r') => "end lines with LF or CRLF, not a bare carriage return".into(),
                Some(c) => format!("this line holds U+{:04X}; retype it with plain spaces, quotes and signs", c as u32),
                None => {
                    "write each setting once, as `key = value`, with words in straight quotes and numbers like 0.5 or 1e-3"
                        .into()
                }
            };
            InputError { place, cause: format!("the case is not valid TOML: {}", error.message()), remedy }
        };
        let spanned = DeTable::parse(text).map_err(malformed)?;
        document.table = text.parse().map_err(malformed)?;
        document.record("", spanned.get_ref());
        Ok(document)
    }

    fn record(&mut self, path: &str, table: &DeTable<'_>) {
        for (key, value) in table {
            let path = join(path, key.get_ref());
            if let DeValue::Table(inner) = value.get_ref() {
                self.record(&path, inner);
            }
            self.origins.insert(path, Origin::File(key.span().start));
        }
    }

    /// Applies `KEY=VALUE`: a dotted key and [a value as people type it](typed::value).
    pub fn set(&mut self, assignment: &str) -> Result<(), InputError> {
        const MAX_DEPTH: usize = 16;
        // A table of arrays would bury the message.
        let shown = &assignment[..assignment.floor_char_boundary(400)];
        let name = format!("--set {shown}{}", if shown == assignment { "" } else { "…" });
        let malformed = |cause: &str| unplaced(&name, cause, "write it like --set species.ion.temperature=2");
        let (key, text) = assignment.split_once('=').ok_or_else(|| malformed("an override needs `=`"))?;
        let parts: Vec<&str> = key.split('.').map(str::trim).collect();
        if parts.len() > MAX_DEPTH || parts.contains(&"") {
            return Err(malformed("the override's key is empty or nested too deeply"));
        }
        let value = typed::value(text);
        let (mut table, mut path) = (&mut self.table, String::new());
        for part in &parts[..parts.len() - 1] {
            path = join(&path, part);
            self.origins.entry(path.clone()).or_insert_with(|| Origin::Override(name.clone()));
            let entry = table.entry(*part).or_insert_with(|| Table::new().into());
            table = entry.as_table_mut().ok_or_else(|| malformed(&format!("`{path}` is not a table")))?;
        }
        table.insert(parts[parts.len() - 1].into(), value);
        let path = parts.join(".");
        self.origins.retain(|known, _| !known.starts_with(&format!("{path}.")));
        self.typed.retain(|known, _| !known.starts_with(&format!("{path}.")));
        self.typed.insert(path.clone(), text.trim().into());
        self.origins.insert(path, Origin::Override(name));
        Ok(())
    }

    /// The top-level value of `key`, for what must be known before the rest can be understood.
    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.table.get(key)
    }

    /// Whether the file or an override gives this dotted key.
    pub fn sets(&self, key: &str) -> bool {
        let mut parts = key.split('.');
        parts.next().and_then(|first| parts.try_fold(self.table.get(first)?, |table, part| table.get(part))).is_some()
    }

    /// The file as it was read.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The keys and values, for what only the caller knows how to spell.
    pub fn table_mut(&mut self) -> &mut Table {
        &mut self.table
    }

    /// Reads the whole case into its typed tables. Only they know that `1e6` is meant for a count or `Miller` for a
    /// choice, so a value that they refuse is mended if its meaning is plain, and the case is read again.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        const MOST_MENDED: usize = 200;
        let (mut root, mut count) = (Value::Table(self.table.clone()), 0);
        loop {
            if let Some(key) = first_non_finite("", &root) {
                let cause = format!("`{key}` is NaN or infinite");
                return Err(self.explain(Refusal::new(key, cause, "give a finite number")));
            }
            let error = match serde_path_to_error::deserialize(root.clone()) {
                Ok(case) => return Ok(case),
                Err(error) => error,
            };
            let (path, complaint) = (error.path().to_string(), error.inner().message());
            let given = error.path().iter().try_fold(&mut root, |value, segment| match segment {
                Segment::Map { key } => value.get_mut(key),
                Segment::Seq { index } => value.get_mut(index),
                _ => None,
            });
            let typed = self.typed.get(&path).map(String::as_str);
            match given.and_then(|given| Some((typed::mended(given, complaint, typed)?, given))) {
                Some((mended, given)) if count < MOST_MENDED => (*given, count) = (mended, count + 1),
                _ => {
                    let key = path.split('[').next().unwrap_or_default().trim_matches('.');
                    return Err(self.explain(reword(key, complaint)));
                }
            }
        }
    }

    /// Points a problem at its key or, if the key was not given, at the nearest table that was.
    pub fn explain(&self, problem: Refusal) -> InputError {
        let origin = std::iter::successors(Some(problem.key.as_str()), |key| Some(key.rsplit_once('.')?.0))
            .find_map(|key| self.origins.get(key));
        let place = self.place(origin.or(Some(&Origin::File(0))));
        InputError { place, cause: problem.cause, remedy: problem.remedy }
    }

    fn place(&self, origin: Option<&Origin>) -> Place {
        match origin {
            Some(Origin::File(offset)) => {
                let before = &self.text[..self.text.floor_char_boundary(*offset)];
                let start = before.rfind('\n').map_or(0, |newline| newline + 1);
                let (line, column) = (before.matches('\n').count() + 1, before[start..].chars().count());
                let text = self.text[start..].lines().next().unwrap_or_default();
                Place { name: format!("{}:{line}:{}", self.name, column + 1), line: Some((text.into(), column)) }
            }
            Some(Origin::Override(name)) => Place { name: name.clone(), line: None },
            None => Place { name: self.name.clone(), line: None },
        }
    }
}

fn first_non_finite(path: &str, value: &Value) -> Option<String> {
    match value {
        Value::Float(number) if !number.is_finite() => Some(path.into()),
        Value::Array(items) => items.iter().find_map(|item| first_non_finite(path, item)),
        Value::Table(table) => table.iter().find_map(|(key, item)| first_non_finite(&join(path, key), item)),
        _ => None,
    }
}

/// Puts serde's message about `key` into a user's words.
fn reword(key: &str, message: &str) -> Refusal {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let unknown_key = message.starts_with("unknown field");
    if let (true, [given, known @ ..]) = (unknown_key || message.starts_with("unknown variant"), &quoted[..]) {
        let nearest = known
            .iter()
            .map(|name| (strsim::jaro_winkler(&given.to_lowercase(), name), name))
            .filter(|(similarity, _)| *similarity > 0.75)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let remedy = match nearest {
            Some((_, name)) => format!("did you mean `{name}`?"),
            None => format!("the choices are {}", known.join(", ")),
        };
        let cause = if unknown_key { format!("unknown key `{key}`") } else { format!("`{key}` cannot be `{given}`") };
        return Refusal::new(key, cause, remedy);
    }
    let (cause, expected) = message.rsplit_once(", expected ").unwrap_or((message, "a valid value"));
    let expected = match expected {
        "f64" => "a number, without quotes",
        "usize" | "u64" | "u32" => "a whole number that is not negative, without quotes",
        "a boolean" => "true or false, without quotes",
        "a sequence" => "a list in square brackets",
        "string only" | "string or table" => "a word in quotes",
        other if other == "a map" || other.starts_with("struct ") => "a table of keys",
        other => other,
    };
    Refusal::new(
        key,
        format!("`{key}` has an {cause}").replace("unit variant", "not a word"),
        format!("give {expected}"),
    )
}
