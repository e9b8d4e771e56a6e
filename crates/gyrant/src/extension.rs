//! A discharge with a program's own processes and diagnostics.

use crate::case_file::Case;
use crate::host::Host;
use crate::solver::Setup;
use discharge::{Diagnostic, Process};
use run::Existing;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// A discharge that runs on all cores of this process. `examples/own_process.rs` shows one.
pub struct Discharge(Case);

impl Discharge {
    /// Takes a case file or an example's name, and `KEY=VALUE` overrides, as `gyrant run` does.
    pub fn load(case: impl AsRef<Path>, overrides: &[&str]) -> Outcome<Self> {
        let mut discharge =
            Self(Case::load(case.as_ref(), &overrides.iter().map(|&key| key.into()).collect::<Vec<_>>())?);
        discharge.setup()?;
        Ok(discharge)
    }

    fn setup(&mut self) -> Outcome<&mut discharge::Setup> {
        match &mut self.0.setup {
            Setup::Discharge(setup) => Ok(setup),
            _ => Err("the case's `solver` is not \"discharge\"".into()),
        }
    }

    /// It acts on this species after the gas has, and the summary lists it by `name`.
    pub fn with_process(mut self, name: &str, species: &str, process: impl Process + 'static) -> Outcome<Self> {
        self.setup()?.add_process(name, species, Arc::new(process))?;
        Ok(self)
    }

    /// It is measured at the start and then once in `every` steps, after the case's own.
    pub fn with_diagnostic(mut self, name: &str, every: u64, diagnostic: impl Diagnostic + 'static) -> Outcome<Self> {
        self.setup()?.add_diagnostic(name, every, Arc::new(diagnostic))?;
        Ok(self)
    }

    /// Fills a folder that holds no result yet, and returns the text of its `summary.json`.
    pub fn run(&self, folder: impl AsRef<Path>) -> Outcome<String> {
        Ok(Host::default().run(&self.0, Some((folder.as_ref(), Existing::Refuse)))?.summary.to_json())
    }
}
