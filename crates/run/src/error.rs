//! Why a run or a study did not succeed.

use crate::FolderError;
use case::InputError;

#[derive(Clone, Debug, thiserror::Error, serde::Deserialize, serde::Serialize)]
pub enum Error {
    /// Bad input, or a request that cannot fit. Nothing was run.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
    /// Stopped by a signal or the wall-time limit, with a checkpoint.
    #[error("{0}")]
    Interrupted(String),
}

impl Error {
    /// Refuses a name that is not among the choices.
    pub fn unknown<'a>(what: &str, name: &str, choices: impl Iterator<Item = &'a str>) -> Self {
        let choices = choices.collect::<Vec<_>>().join(", ");
        Self::Refused(format!("there is no {what} `{name}`\n  help: the choices are {choices}"))
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Refused(error.to_string())
    }
}

/// A folder that cannot be used before a run starts. Later write errors are failures.
impl From<FolderError> for Error {
    fn from(error: FolderError) -> Self {
        Self::Refused(error.to_string())
    }
}
