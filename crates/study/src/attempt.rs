//! How the runs of a study went, one by one and together.

use catalogue::Case;
use run::Error;
use run::summary::{RunStatus, Summary};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const INTERRUPTED: &str = "the run was interrupted; add --resume to continue from its checkpoint";

/// Turns a run that did not finish into its error.
pub fn finished(summary: Summary) -> Result<Summary, Error> {
    match summary.status {
        RunStatus::Finished => Ok(summary),
        RunStatus::Interrupted => Err(Error::Interrupted(INTERRUPTED.into())),
        RunStatus::Failed => Err(Error::Failed(summary.failure.unwrap_or_default())),
    }
}

/// How one run of a study went. One that did not finish has its warnings too, and they may say why.
#[derive(Clone, Deserialize, Serialize)]
pub struct Attempt {
    pub result: Result<Summary, Error>,
    pub warnings: Vec<String>,
}

impl Attempt {
    /// From a job's answer, and its case if that was valid.
    pub fn of(answer: Result<Summary, Error>, case: Option<&Case>) -> Self {
        let warnings =
            answer.as_ref().map_or_else(|_| case.map(Case::warnings).unwrap_or_default(), |own| own.warnings.clone());
        Self { result: answer.and_then(finished), warnings }
    }

    pub(crate) fn stopped() -> Self {
        Self::of(Err(Error::Interrupted("it was interrupted; add --resume to continue".into())), None)
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.result.as_ref().ok()
    }

    pub fn error(&self) -> Option<&Error> {
        self.result.as_ref().err()
    }

    /// For a study's `summary.json`: what tells the run from the others, and then its summary or why it has none.
    pub fn described(&self, mut labels: Value) -> Value {
        let own = match &self.result {
            Ok(summary) => json!(summary),
            Err(Error::Interrupted(_)) => json!({ "status": "interrupted" }),
            Err(error) => json!({ "status": "failed", "failure": error.to_string() }),
        };
        own.as_object().into_iter().flatten().for_each(|(key, value)| labels[key] = value.clone());
        if !self.warnings.is_empty() {
            labels["warnings"] = json!(self.warnings);
        }
        labels
    }
}

/// How a study ended, from the errors of its `parts`.
pub fn ending<'a>(errors: impl Iterator<Item = &'a Error>, parts: &str) -> Result<(), Error> {
    let errors: Vec<&Error> = errors.collect();
    match (errors.iter().find(|error| matches!(error, Error::Interrupted(_))), errors.len()) {
        (Some(&error), _) => Err(error.clone()),
        (None, 0) => Ok(()),
        (None, count) => {
            Err(Error::Failed(format!("{count} of the {parts} failed; the results of the others are kept")))
        }
    }
}

/// The first error, if every part was refused, so that nothing was run. A part that finished has none.
pub fn all_refused<'a>(mut errors: impl Iterator<Item = Option<&'a Error>>) -> Result<(), Error> {
    let refused = |error: Option<&Error>| matches!(error, Some(Error::Refused(_)));
    match errors.next() {
        Some(Some(first)) if refused(Some(first)) && errors.all(refused) => Err(first.clone()),
        _ => Ok(()),
    }
}

/// The warnings of several runs for one page: first those that all have, and then each other after its run's `place`.
pub fn gathered(runs: &[Attempt], everywhere: &str, place: impl Fn(usize) -> String) -> Vec<String> {
    let shared = |warning: &&String| runs.len() > 1 && runs.iter().all(|run| run.warnings.contains(warning));
    let shared: Vec<&String> = runs.iter().take(1).flat_map(|run| &run.warnings).filter(shared).collect();
    let mut lines: Vec<String> = shared.iter().map(|warning| format!("{everywhere}, {warning}")).collect();
    for (index, run) in runs.iter().enumerate() {
        let own = run.warnings.iter().filter(|warning| !shared.contains(warning));
        lines.extend(own.map(|warning| format!("{}, {warning}", place(index))));
    }
    lines
}
