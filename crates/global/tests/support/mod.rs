//! Resolves and runs the example cases in the test's own process, for the tests of both global solvers.
//!
//! The test crate that includes this file names its solver's `Setup`, its `Table`, and that table's key as `TABLE`.

use crate::{Setup, TABLE, Table};
use case::Document;
use parallel::Communicator;
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Machine, ModesTable, PhysicsTable, Scope, SpeciesTables};
use run::{Outcome, Precision, Problem, Resources, TimeTable};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../catalogue/cases");

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    precision: Option<Precision>,
    geometry: GeometryTable,
    profiles: Option<ProfilesTable>,
    species: SpeciesTables,
    physics: PhysicsTable,
    modes: Option<ModesTable>,
    time: TimeTable,
}

/// An example with some keys overridden.
#[derive(Clone)]
pub struct Case {
    example: &'static str,
    keys: Vec<String>,
    threads: usize,
}

impl Case {
    /// The `keys` are written as for `--set`. It runs on one thread.
    pub fn new(example: &'static str, keys: &[&str]) -> Self {
        Self { example, keys: Vec::new(), threads: 1 }.with(keys)
    }

    pub fn with(&self, keys: &[&str]) -> Self {
        Self { keys: self.keys.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect(), ..*self }
    }

    pub fn on_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    pub fn resolve(&self) -> Result<Setup, case::Refusal> {
        let mut document = Document::read(&Path::new(EXAMPLES).join(format!("{}.toml", self.example))).unwrap();
        self.keys.iter().for_each(|key| document.set(key).unwrap());
        let mut table: Table = document.peek(TABLE).map(|table| table.clone().try_into().unwrap()).unwrap_or_default();
        let Tables { precision, geometry, profiles, species, physics, modes, time } =
            &mut document.table_mut().clone().try_into().unwrap();
        let scope = Scope::Global { flow: TABLE == "global_pic" };
        let machine = Machine::load(geometry, profiles.as_mut(), species, physics, Path::new(EXAMPLES), scope)?;
        let (machine, profiles, modes) = (machine.as_ref(), profiles.as_mut(), modes.as_mut());
        let tables = global::Tables { machine, geometry, profiles, species, physics, modes, time, precision, seed: 0 };
        Setup::resolve(tables, &mut table)
    }

    /// What `measurement` makes of its setup, in a pool of its own.
    pub fn measure<R: Send>(&self, measurement: impl FnOnce(&Setup) -> R + Send) -> R {
        let setup = self.resolve().unwrap();
        parallel::with_threads(self.threads, || measurement(&setup)).unwrap()
    }

    fn resources(&self) -> Resources {
        Resources { ranks: 1, threads: self.threads, overlap: false, offloaded: false }
    }

    /// The outcome, or the cause of a failure during the run.
    pub fn run(&self) -> Result<Outcome, String> {
        self.measure(|setup| {
            let plan = setup.plan(self.resources()).unwrap();
            let mut simulation = setup.build(&Communicator::single(), &plan, u64::MAX, None).unwrap();
            while !simulation.finished() {
                simulation.advance(&mut Vec::new()).map_err(|failure| failure.to_string())?;
            }
            Ok(simulation.outcome())
        })
    }

    /// As `summary.json` has it.
    pub fn summary(&self) -> Value {
        serde_json::to_value(self.run().unwrap().summary).unwrap()
    }

    pub fn mode(&self) -> Value {
        self.summary()["modes"][0].clone()
    }

    #[track_caller]
    pub fn assert_refused(&self, phrase: &str) {
        let problem = self.resolve().and_then(|setup| setup.plan(self.resources())).err().map(|own| own.to_string());
        assert!(problem.as_ref().is_some_and(|text| text.contains(phrase)), "{:?}: {problem:?}", self.keys);
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((number(found) / expected - 1.0).abs() < tolerance, "{found} is not within {tolerance} of {expected}");
}

/// One of the summary's warnings has all these phrases.
#[track_caller]
pub fn assert_warns(summary: &Value, phrases: &[&str]) {
    let mut warnings = summary["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
    assert!(warnings.any(|text| phrases.iter().all(|phrase| text.contains(phrase))), "no {phrases:?} in {summary}");
}
