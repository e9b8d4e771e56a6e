//! Errors that say where in a file they are.

use std::path::Path;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct FormatError {
    pub line: Option<usize>,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, FormatError>;

impl FormatError {
    pub fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub fn whole(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    /// The place as `file:line`, then the cause.
    pub fn in_file(&self, path: &Path) -> String {
        format!("{}{}: {}", path.display(), self.line.map(|line| format!(":{line}")).unwrap_or_default(), self.cause)
    }
}

/// The start of a file's text, fit to be shown in a message.
pub fn excerpt(text: &str) -> String {
    text.trim().chars().take(32).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
