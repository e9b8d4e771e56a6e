//! Running a case from a program.

use crate::host::Host;
use catalogue::Source;
use run::{Existing, Outcome};
use serde_json::Value;
use std::path::Path;

/// Why a case was refused or its run failed. It prints as the command's message does, with the remedy.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(run::Error);

/// A valid case of any solver.
pub struct Case(catalogue::Case);

/// What a finished run found.
pub struct Results {
    summary: Value,
    outcome: Outcome,
}

impl Case {
    /// Takes a case file or an example's name, and `KEY=VALUE` overrides, as `gyrant run` does.
    pub fn load(case: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, Error> {
        Source::find(case.as_ref()).and_then(|source| source.resolve(overrides)).map(Self).map_err(Error)
    }

    /// Takes the text of a case file. Its paths start from the current folder.
    pub fn parse(text: &str, overrides: &[&str]) -> Result<Self, Error> {
        Source::parse("case", text).and_then(|source| source.resolve(overrides)).map(Self).map_err(Error)
    }

    /// Runs on all cores of this process, and neither prints nor writes a file.
    pub fn run(&self) -> Result<Results, Error> {
        self.run_with(None)
    }

    /// Also fills a folder that holds no result yet, as `gyrant run` does.
    pub fn run_in(&self, folder: impl AsRef<Path>) -> Result<Results, Error> {
        self.run_with(Some((folder.as_ref(), Existing::Refuse)))
    }

    fn run_with(&self, folder: Option<(&Path, Existing)>) -> Result<Results, Error> {
        let outcome = Host::default().run(&self.0, folder).map_err(Error)?;
        Ok(Results { summary: serde_json::json!(outcome.summary), outcome })
    }
}

impl Results {
    /// The text of `summary.json`.
    pub fn summary(&self) -> String {
        self.outcome.summary.to_json()
    }

    /// A number of the summary, by a JSON pointer such as `/modes/0/growth_rate`.
    pub fn number(&self, pointer: &str) -> Option<f64> {
        self.summary.pointer(pointer)?.as_f64()
    }

    /// The reasons to doubt the answer.
    pub fn warnings(&self) -> &[String] {
        &self.outcome.summary.warnings
    }

    /// A numeric variable of `results.nc`: its shape, and its values in row-major order.
    pub fn array(&self, name: &str) -> Option<(Vec<usize>, &[f64])> {
        let variable = self.outcome.records.variables.get(name)?;
        Some((variable.axes.iter().map(|axis| axis.1).collect(), &variable.values))
    }
}
