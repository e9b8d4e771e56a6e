//! What is wrong with a case, before and after it is traced to its source.

use std::fmt;

/// A fault in the value of one key. [`crate::Document::explain`] finds where that key was given.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{key}: {cause}; {remedy}")]
pub struct Refusal {
    /// The dotted key.
    pub key: String,
    pub cause: String,
    pub remedy: String,
}

impl Refusal {
    pub fn new(key: impl Into<String>, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { key: key.into(), cause: cause.into(), remedy: remedy.into() }
    }
}

/// A place in a file or an override.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// `file:line:column`, or the option as typed.
    pub name: String,
    /// The line's text and the column in it, counted from zero.
    pub line: Option<(String, usize)>,
}

/// Bad input, with its place, cause and remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub struct InputError {
    pub(crate) place: Place,
    pub(crate) cause: String,
    pub(crate) remedy: String,
}

impl fmt::Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 120;
        writeln!(out, "{}\n  --> {}", self.cause, self.place.name)?;
        if let Some((text, column)) = &self.place.line {
            // Control characters from the file must not reach the terminal.
            let text: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
            writeln!(out, "   | {}\n   | {}^", text.trim_end(), " ".repeat(*column.min(&SHOWN)))?;
        }
        write!(out, "  help: {}", self.remedy)
    }
}
