//! Tests of the `gyrant` command, as a user would run it.

mod bad_input;
mod discharges;
mod drift_kinetics;
mod faults;
mod folders;
mod full_f;
mod imports;
mod markers;
mod outputs;
mod physics;
mod predictions;
mod splines;
mod stored;
mod studies;
mod warm_starts;
mod warnings;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Turbulence on a grid so small that a step takes about a millisecond.
const TINY: [&str; 3] = [
    "cyclone-turbulence",
    "--set",
    "flux_tube={ky_min=0.15, kx_min=0.2, kx_modes=11, ky_modes=4, parallel_points=8, velocity_points=8, \
     magnetic_moment_points=4, initial_amplitude=3}",
];
/// One quick linear mode.
const ONE_MODE: [&str; 3] = ["cyclone", "--set", "modes.ky=0.3"];
/// A mode on a grid that is far too coarse, for tests that need only a folder's worth of results.
const SKETCH: [&str; 9] = [
    "cyclone",
    "--set",
    "modes.ky=0.3",
    "--set",
    "flux_tube={parallel_points=6,velocity_points=6,magnetic_moment_points=3,refine=[]}",
    "--set",
    "geometry.poloidal_turns=1",
    "--set",
    "time.steps=4",
];

/// A folder of its own for each test.
struct Sandbox(tempfile::TempDir);

struct Reply {
    status: Option<i32>,
    out: String,
    errors: String,
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!errors.contains("internal fault"), "{errors}");
        Self { status: output.status.code(), out, errors }
    }
}

impl Reply {
    #[track_caller]
    fn expect(self, status: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.errors);
        for phrase in phrases {
            assert!(self.errors.contains(phrase), "no `{phrase}` in:\n{}", self.errors);
        }
        self
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.expect(0, &[]).out).unwrap()
    }
}

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gyrant"));
        command.current_dir(self.0.path()).args(arguments);
        command
    }

    fn gyrant(&self, arguments: &[&str]) -> Reply {
        self.command(arguments).output().unwrap().into()
    }

    /// `gyrant run --json`, with `more` split at spaces.
    fn run_command(&self, case: &[&str], more: &str) -> Command {
        let mut command = self.command(&["run", "--json"]);
        command.args(case).args(more.split_whitespace());
        command
    }

    fn run(&self, case: &[&str], more: &str) -> Reply {
        self.run_command(case, more).output().unwrap().into()
    }

    /// A study in the folder `study`, with `more` split at spaces.
    fn study(&self, command: &str, case: &[&str], more: &str) -> Reply {
        self.gyrant(
            &[&[command, "--json", "--out", "study"], case, &more.split_whitespace().collect::<Vec<_>>()].concat(),
        )
    }

    /// Every file within a folder, with its content.
    fn files(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let mut files = Vec::new();
        for entry in std::fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap) {
            match std::fs::read(entry.path()) {
                Ok(content) => files.push((entry.path(), content)),
                Err(_) => files.extend(self.files(entry.path().to_str().unwrap())),
            }
        }
        files.sort();
        files
    }

    /// All that a run found, without its timings.
    fn results(&self, folder: &str) -> (Value, Vec<u8>) {
        let mut summary: Value = serde_json::from_str(&self.text(&format!("{folder}/summary.json"))).unwrap();
        summary["performance"] = summary["performance"]["steps"].clone();
        (summary, std::fs::read(self.path(folder).join("results.nc")).unwrap())
    }

    #[track_caller]
    fn assert_same_results(&self, first: &str, second: &str) {
        let (first, second) = (self.results(first), self.results(second));
        assert_eq!(first.0, second.0);
        assert!(first.1 == second.1, "results.nc differs");
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// Copies a folder, with or without its `hidden` files.
fn copy(from: &Path, to: &Path, hidden: bool) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()), hidden);
        } else if hidden || !entry.file_name().to_str().unwrap().starts_with('.') {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
