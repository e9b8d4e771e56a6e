//! The tables that a case may hold, which depend on whether it is of a magnetised plasma or of a discharge.

use crate::solver::{Setup, Solver};
use case::{Document, InputError, Problem, require};
use discharge::keys::{
    DiagnosticTable, DischargeTable, ElectrodesTable, GasTable, ProcessesTable, ReactionTable, SpeciesTable, SwarmTable,
};
use flux_tube::FluxTubeTable;
use global_pic::GlobalPicTable;
use indexmap::IndexMap;
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Machine, ModesTable, PhysicsTable, Scope, SpeciesTables};
use run::{OutputTable, ParallelTable, Precision, TimeTable};
use schemars::JsonSchema;
use semi_lagrangian::SemiLagrangianTable;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::Path;
use std::time::Duration;

/// The format of the case files that this version reads and writes.
pub const FORMAT: u32 = 1;
const MAX_TITLE: usize = 1000;

/// A magnetised plasma, in gyrokinetic units.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gyrokinetic {
    /// The case format. Default: 1.
    format: Option<u32>,
    /// Up to 1000 characters. Default: the file's name.
    title: Option<String>,
    /// Each has its own table of numerics, and a case may hold several.
    solver: Option<Solver>,
    /// Field sums are always `f64`. Default: `f32` for markers and for turbulence in a torus or a flux tube, else
    /// `f64`.
    precision: Option<Precision>,
    /// It fixes every random stream. Default: 0.
    seed: Option<u64>,
    geometry: GeometryTable,
    profiles: Option<ProfilesTable>,
    species: SpeciesTables,
    physics: PhysicsTable,
    modes: Option<ModesTable>,
    flux_tube: Option<FluxTubeTable>,
    global_pic: Option<GlobalPicTable>,
    semi_lagrangian: Option<SemiLagrangianTable>,
    time: TimeTable,
    output: OutputTable,
    parallel: ParallelTable,
}

/// A discharge, in SI units, with temperatures and energies as the key's suffix says.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discharge {
    /// The case format. Default: 1.
    format: Option<u32>,
    /// Up to 1000 characters. Default: the file's name.
    title: Option<String>,
    /// It must be `discharge`.
    solver: Option<Solver>,
    /// That of the stored velocities. Default: `f32`.
    precision: Option<Precision>,
    /// It fixes every random stream. Default: 0.
    seed: Option<u64>,
    gas: GasTable,
    electrodes: Option<ElectrodesTable>,
    species: Option<IndexMap<String, SpeciesTable>>,
    processes: ProcessesTable,
    reactions: Option<Vec<ReactionTable>>,
    diagnostics: Option<Vec<DiagnosticTable>>,
    discharge: DischargeTable,
    swarm: Option<SwarmTable>,
    time: TimeTable,
    output: OutputTable,
    parallel: ParallelTable,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum CaseFile {
    Gyrokinetic(Box<Gyrokinetic>),
    Discharge(Box<Discharge>),
}

/// For the keys that both kinds have.
macro_rules! either {
    ($case:expr, |$file:ident| $work:expr) => {
        match $case {
            CaseFile::Gyrokinetic($file) => $work,
            CaseFile::Discharge($file) => $work,
        }
    };
}

impl CaseFile {
    pub fn read(document: &Document) -> Result<Self, InputError> {
        match document.peek("solver").and_then(toml::Value::as_str) {
            Some(discharge::NAME) => document.deserialize().map(Self::Discharge),
            None if document.peek("gas").is_some() => {
                Err(document.explain(Problem::new("solver", "`solver` is missing", "set it to \"discharge\"")))
            }
            _ => document.deserialize().map(Self::Gyrokinetic),
        }
    }

    pub fn from_json(stored: &Value) -> Option<Self> {
        if stored["solver"] == discharge::NAME {
            Deserialize::deserialize(stored).ok().map(Self::Discharge)
        } else {
            Deserialize::deserialize(stored).ok().map(Self::Gyrokinetic)
        }
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!(toml::Table::try_from(self).expect("a case that was read from TOML is a table"))
    }

    pub fn title(&self) -> &str {
        either!(self, |file| file.title.as_deref().unwrap_or_default())
    }

    pub fn parallel(&self) -> &ParallelTable {
        either!(self, |file| &file.parallel)
    }

    /// Fills in every default. Returns the problem, the time between checkpoints, and what files say of the machine.
    pub fn resolve(&mut self, name: &str, folder: &Path) -> Result<(Setup, Duration, Option<Machine>), Problem> {
        either!(self, |file| {
            file.format = Some(FORMAT);
            if file.title.get_or_insert_with(|| name.into()).chars().count() > MAX_TITLE {
                return Err(Problem::new(
                    "title",
                    "the title is longer than the limit of 1000 characters",
                    "shorten it",
                ));
            }
            let (setup, machine) = file.resolve(folder)?;
            Ok((setup, file.output.resolve()?, machine))
        })
    }
}

impl Discharge {
    fn resolve(&mut self, folder: &Path) -> Result<(Setup, Option<Machine>), Problem> {
        let Self {
            gas,
            electrodes,
            species,
            processes,
            reactions,
            diagnostics,
            discharge,
            swarm,
            time,
            precision,
            seed,
            ..
        } = self;
        let seed = *seed.get_or_insert(0);
        let tables = discharge::keys::Tables {
            gas,
            electrodes,
            species,
            processes,
            reactions,
            diagnostics,
            discharge,
            swarm,
            time,
            precision,
            seed,
        };
        Ok((Setup::Discharge(discharge::Setup::resolve(tables, folder)?), None))
    }
}

impl Gyrokinetic {
    fn resolve(&mut self, folder: &Path) -> Result<(Setup, Option<Machine>), Problem> {
        let solver =
            require("solver", self.solver, "\"flux-tube\", \"global-pic\", \"semi-lagrangian\" or \"discharge\"")?;
        let Self { geometry, species, physics, modes, time, precision, .. } = self;
        let scope = match solver {
            Solver::FluxTube => Scope::Local,
            _ => Scope::Global { collisions: matches!(solver, Solver::SemiLagrangian) },
        };
        let (mut machine, seed) = (
            Machine::load(geometry, self.profiles.as_mut(), species, physics, folder, scope)?,
            *self.seed.get_or_insert(0),
        );
        let setup = match solver {
            Solver::FluxTube => {
                let (flux_tube, machine) = (self.flux_tube.get_or_insert_default(), machine.as_ref());
                let tables =
                    flux_tube::Tables { machine, geometry, species, physics, modes, flux_tube, time, precision, seed };
                Setup::FluxTube(Box::new(flux_tube::Setup::resolve(tables)?))
            }
            _ => {
                let (profiles, modes) = (self.profiles.as_mut(), modes.as_mut());
                let machine = machine.as_ref();
                let tables =
                    global::Tables { machine, geometry, profiles, species, physics, modes, time, precision, seed };
                if matches!(solver, Solver::GlobalPic) {
                    Setup::GlobalPic(global_pic::Setup::resolve(tables, self.global_pic.get_or_insert_default())?)
                } else {
                    Setup::SemiLagrangian(semi_lagrangian::Setup::resolve(
                        tables,
                        self.semi_lagrangian.get_or_insert_default(),
                    )?)
                }
            }
        };
        if let Some(machine) = machine.as_mut().filter(|_| !matches!(solver, Solver::FluxTube)) {
            machine.check_annulus(geometry)?;
        }
        Ok((setup, machine))
    }
}
