//! The tables that a case may hold, which depend on whether it is of a magnetised plasma or of a discharge.

use case::{Document, InputError, Refusal, require};
use device::Device;
use discharge::keys::{
    DiagnosticTable, DischargeTable, ElectrodesTable, GasTable, ProcessesTable, ReactionTable, SpeciesTable, SwarmTable,
};
use flux_tube::FluxTubeTable;
use global_pic::GlobalPicTable;
use indexmap::IndexMap;
use neoclassical::NeoclassicalTable;
use plasma::profiles::ProfilesTable;
use plasma::{GeometryTable, Machine, ModesTable, PhysicsTable, Scope, Species, SpeciesTables};
use run::{OutputTable, ParallelTable, Precision, Resolved, TimeTable};
use schemars::JsonSchema;
use semi_lagrangian::SemiLagrangianTable;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use transport::TransportTable;

/// The format of the case files that this version reads and writes.
pub const FORMAT: u32 = 1;
const MAX_TITLE: usize = 1000;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Solver {
    FluxTube,
    GlobalPic,
    SemiLagrangian,
    Neoclassical,
    Discharge,
}

/// What a solver has made of a case's tables.
#[derive(Clone)]
pub struct Setup {
    pub problem: Arc<dyn run::Problem<Device>>,
    /// What files say of the machine.
    pub machine: Option<Arc<Machine>>,
    /// −n dT/dr of each kinetic species, if the solver's results are also given in SI units.
    pub heat_drives: Option<IndexMap<String, f64>>,
    pub cross_section_checksum: Option<u32>,
}

fn heat_drives<'a>(species: impl Iterator<Item = &'a Species>) -> Option<IndexMap<String, f64>> {
    Some(species.map(|own| (own.name.clone(), own.density * own.temperature * own.temperature_gradient)).collect())
}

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
    /// The folder of a flux-tube run, from whose saturated turbulence this one begins.
    pub start_from: Option<PathBuf>,
    pub geometry: GeometryTable,
    profiles: Option<ProfilesTable>,
    species: SpeciesTables,
    physics: PhysicsTable,
    modes: Option<ModesTable>,
    flux_tube: Option<FluxTubeTable>,
    global_pic: Option<GlobalPicTable>,
    semi_lagrangian: Option<SemiLagrangianTable>,
    pub transport: Option<TransportTable>,
    neoclassical: Option<NeoclassicalTable>,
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

#[derive(Clone)]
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
                Err(document.explain(Refusal::new("solver", "`solver` is missing", "set it to \"discharge\"")))
            }
            _ => document.deserialize().map(Self::Gyrokinetic),
        }
    }

    /// By way of a document, so that the tables' readers are compiled only once.
    pub fn from_json(stored: &Value) -> Option<Self> {
        let mut document = Document::parse("", "").ok()?;
        *document.table_mut() = toml::Table::deserialize(stored).ok()?;
        Self::read(&document).ok()
    }

    pub fn keys(&self) -> Resolved {
        Resolved(either!(self, |file| toml::Table::try_from(file)).expect("a case that was read from TOML is a table"))
    }

    pub fn title(&self) -> &str {
        either!(self, |file| file.title.as_deref().unwrap_or_default())
    }

    pub fn parallel(&self) -> &ParallelTable {
        either!(self, |file| &file.parallel)
    }

    /// Fills in every default. Also returns the time between checkpoints.
    pub fn resolve(&mut self, name: &str, folder: &Path) -> Result<(Setup, Duration), Refusal> {
        either!(self, |file| {
            file.format = Some(FORMAT);
            if file.title.get_or_insert_with(|| name.into()).chars().count() > MAX_TITLE {
                return Err(Refusal::new(
                    "title",
                    "the title is longer than the limit of 1000 characters",
                    "shorten it",
                ));
            }
            Ok((file.resolve(folder)?, file.output.resolve()?))
        })
    }
}

impl Discharge {
    fn resolve(&mut self, folder: &Path) -> Result<Setup, Refusal> {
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
        let setup = discharge::Setup::resolve(tables, folder)?;
        let cross_section_checksum = Some(setup.checksum);
        Ok(Setup { problem: Arc::new(setup), machine: None, heat_drives: None, cross_section_checksum })
    }
}

impl Gyrokinetic {
    fn resolve(&mut self, folder: &Path) -> Result<Setup, Refusal> {
        let solver = require(
            "solver",
            self.solver,
            "\"flux-tube\", \"global-pic\", \"semi-lagrangian\", \"neoclassical\" or \"discharge\"",
        )?;
        let Self { geometry, species, physics, modes, time, precision, .. } = self;
        geometry.share_file(&mut self.profiles, species, folder);
        let scope = match solver {
            Solver::FluxTube | Solver::Neoclassical => Scope::Local,
            _ => Scope::Global { flow: matches!(solver, Solver::GlobalPic) },
        };
        let (mut machine, seed) = (
            Machine::load(geometry, self.profiles.as_mut(), species, physics, folder, scope)?,
            *self.seed.get_or_insert(0),
        );
        let (heat_drives, problem): (_, Arc<dyn run::Problem<Device>>) = match solver {
            Solver::FluxTube => {
                let (flux_tube, machine) = (self.flux_tube.get_or_insert_default(), machine.as_ref());
                let tables =
                    flux_tube::Tables { machine, geometry, species, physics, modes, flux_tube, time, precision, seed };
                let setup = flux_tube::Setup::resolve(tables)?;
                (heat_drives(setup.plasma().kinetic.iter()), Arc::new(setup))
            }
            Solver::Neoclassical => {
                // The sources are there to be set beside the turbulent flux.
                machine.iter_mut().for_each(|machine| machine.sources = None);
                let (neoclassical, machine) = (self.neoclassical.get_or_insert_default(), machine.as_ref());
                let setup = neoclassical::Setup::resolve(neoclassical::Tables {
                    machine,
                    geometry,
                    species,
                    physics,
                    neoclassical,
                })?;
                (heat_drives(setup.kinetic_species()), Arc::new(setup))
            }
            _ => {
                let (profiles, modes) = (self.profiles.as_mut(), modes.as_mut());
                let machine = machine.as_ref();
                let tables =
                    global::Tables { machine, geometry, profiles, species, physics, modes, time, precision, seed };
                if matches!(solver, Solver::GlobalPic) {
                    let setup = global_pic::Setup::resolve(tables, self.global_pic.get_or_insert_default())?;
                    (heat_drives(setup.kinetic_species()), Arc::new(setup))
                } else {
                    let table = self.semi_lagrangian.get_or_insert_default();
                    let setup = semi_lagrangian::Setup::resolve(tables, table)?;
                    (heat_drives(setup.kinetic_species()), Arc::new(setup))
                }
            }
        };
        if let Some(path) = &mut self.start_from {
            let refuse = |cause: &str| Refusal::new("start_from", cause, "remove it");
            if !matches!(solver, Solver::FluxTube) || !problem.nonlinear() {
                return Err(refuse("only a nonlinear flux tube can start from another run"));
            }
            let whole = std::path::absolute(folder.join(&*path)).ok().filter(|whole| whole.to_str().is_some());
            *path = whole.ok_or_else(|| refuse("it has no full path that can be written as UTF-8"))?;
        }
        if let Some(machine) = machine.as_mut().filter(|_| scope != Scope::Local) {
            machine.check_annulus(geometry)?;
        }
        Ok(Setup { problem, machine: machine.map(Arc::new), heat_drives, cross_section_checksum: None })
    }
}
