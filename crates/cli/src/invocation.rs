//! What every command is given: the ranks, the common options, and the way to standard output.

use crate::options::CaseOptions;
use catalogue::Case;
use device::Device;
use parallel::{Communicator, World};
use run::Error;
use run::{Console, Note};
use std::io::{ErrorKind, Write};
use std::time::Instant;
use study::{Job, stopping};

pub struct Invocation<'a> {
    pub world: &'a World,
    /// As given by `--threads`.
    pub threads: Option<usize>,
    /// This rank's, unless it computes on the CPU alone.
    pub device: Option<&'a Device>,
    pub json: bool,
}

impl<'a> Invocation<'a> {
    /// One on all its ranks and threads, which shows its progress, and stops at a signal or at the `deadline`.
    pub fn stoppable_job(&self, deadline: Option<Instant>) -> Result<Job<'a>, Error> {
        let job = Job::in_memory(self.world, self.threads.unwrap_or(self.world.threads));
        Ok(Job { device: self.device, stop: stopping::stop_on_signals()?, deadline, quiet: false, ..job })
    }

    pub fn all(&self) -> &Communicator {
        &self.world.communicator
    }

    /// Has the root print a result. A reader that has gone away, such as `head`, is not an error.
    pub fn print(&self, text: &str) -> Result<(), Error> {
        let printed = match self.all().is_root().then(|| std::io::stdout().write_all(text.as_bytes())) {
            Some(Err(error)) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::Failed(format!("cannot print the result: {error}")))
            }
            _ => Ok(()),
        };
        self.all().agree(printed, Error::Failed)
    }

    pub fn print_json(&self, value: &serde_json::Value) -> Result<(), Error> {
        self.print(&format!("{value:#}\n"))
    }

    pub fn note(&self, note: Note) {
        Console::new(!self.all().is_root()).note(&note);
    }

    /// Has every rank load the same case.
    pub fn load(&self, options: &CaseOptions) -> Result<Case, Error> {
        self.load_with(options, &[])
    }

    pub fn load_with(&self, options: &CaseOptions, keys: &[String]) -> Result<Case, Error> {
        let case = self.all().agree(Case::load(&options.case, &[&options.set, keys].concat()), Error::Refused)?;
        if self.all().any([self.all().broadcast(|| case.to_toml()) != case.to_toml()]) == [true] {
            let help = "give all of them one file, on a file system that they share";
            return Err(Error::Refused(format!("the ranks have read different cases\n  help: {help}")));
        }
        Ok(case)
    }
}

/// Remarks as comments of a case file. No text from a file can end one.
pub fn comments(remarks: impl IntoIterator<Item = String>) -> String {
    remarks.into_iter().map(|remark| format!("# {}\n", remark.replace(char::is_control, " "))).collect()
}
