//! A discharge with a program's own processes and diagnostics.

use crate::host::Host;
use catalogue::{Case, Source};
use discharge::{Diagnostic, Process};
use run::Existing;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// A discharge that runs on all cores of this process. `examples/own_process.rs` shows one.
pub struct Discharge {
    case: Case,
    setup: discharge::Setup,
}

impl Discharge {
    /// Takes a case file or an example's name, and `KEY=VALUE` overrides, as `gyrant run` does.
    pub fn load(case: impl AsRef<Path>, overrides: &[&str]) -> Outcome<Self> {
        let case = Source::find(case.as_ref())?.resolve(overrides)?;
        let setup = case.problem_as().cloned().ok_or("the case's `solver` is not \"discharge\"")?;
        Ok(Self { case, setup })
    }

    /// It acts on this species after the gas has, and the summary lists it by `name`.
    pub fn with_process(mut self, name: &str, species: &str, process: impl Process + 'static) -> Outcome<Self> {
        self.setup.add_process(name, species, Arc::new(process))?;
        Ok(self)
    }

    /// It is measured at the start and then once in `every` steps, after the case's own.
    pub fn with_diagnostic(mut self, name: &str, every: u64, diagnostic: impl Diagnostic + 'static) -> Outcome<Self> {
        self.setup.add_diagnostic(name, every, Arc::new(diagnostic))?;
        Ok(self)
    }

    /// Fills a folder that holds no result yet, and returns the text of its `summary.json`.
    pub fn run(&self, folder: impl AsRef<Path>) -> Outcome<String> {
        let case = self.case.solving(Arc::new(self.setup.clone()));
        Ok(Host::default().run(&case, Some((folder.as_ref(), Existing::Refuse)))?.summary.to_json())
    }
}
