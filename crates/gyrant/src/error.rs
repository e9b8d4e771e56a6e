//! Why a command did not succeed, which decides its exit status.

use case::InputError;
use device::Fault;
use run::FolderError;
use std::any::Any;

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
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Refused(_) => 2,
            Self::Interrupted(_) => 3,
        }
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

/// What a thread has unwound with.
pub fn describe(fault: &(dyn Any + Send)) -> Error {
    if let Some(Fault(cause)) = fault.downcast_ref() {
        return Error::Failed(format!(
            "{cause}\n  help: checkpoints already written are intact, and resume on any device"
        ));
    }
    let text = fault.downcast_ref::<&str>().copied().or(fault.downcast_ref::<String>().map(String::as_str));
    Error::Failed(format!(
        "{}\n  help: this is a bug in Gyrant; please report it with the case. Checkpoints already written are intact",
        text.unwrap_or_default()
    ))
}
