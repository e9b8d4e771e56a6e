//! From case tables to a discharge or a swarm.

mod chemistry;
mod electrodes;
pub mod keys;
mod numerics;

use crate::collisions::Scattering;
use crate::constants::TOWNSEND;
use crate::course::Course;
use crate::diagnostics::attached::{Attachment, Diagnostic};
use crate::diagnostics::built_in::{BuiltIn, Kind};
use crate::model::{ELECTRON, Model, Process};
use crate::particles::Grid;
use crate::swarm::{self, Swarm};
use case::{Problem, forbid, require, within};
use chemistry::Builder;
use keys::{Angles, DiagnosticTable, Sharing, SwarmTable, Tables};
use parallel::Communicator;
use run::Simulation;
use std::path::Path;
use std::sync::Arc;

const MAX_DIAGNOSTICS: usize = 100;

#[derive(Clone)]
pub(crate) enum Problems {
    Discharge(Arc<Model>),
    Swarm(Arc<swarm::Model>),
}

#[derive(Clone)]
pub struct Setup {
    pub(crate) problem: Problems,
    pub warnings: Vec<String>,
    /// Of the cross sections that were read from files.
    pub checksum: u32,
}

fn attach(
    model: &mut Model,
    name: &str,
    start: u64,
    every: Option<u64>,
    diagnostic: Arc<dyn Diagnostic>,
) -> Result<(), Problem> {
    const KEY: &str = "diagnostics.name";
    const TAKEN: [&str; 4] = ["circuit", "electron", "ion", "mean"];
    if name.len() > 60
        || !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    {
        return Err(Problem::new(
            KEY,
            "a diagnostic's name is not a plain word",
            "use up to 60 letters, digits and underscores",
        ));
    }
    if TAKEN.contains(&name) || model.diagnostics.iter().any(|other| other.name == name) {
        return Err(Problem::new(KEY, format!("the name `{name}` is in use"), "give the diagnostic another `name`"));
    }
    if model.diagnostics.len() == MAX_DIAGNOSTICS {
        return Err(Problem::new(
            "diagnostics",
            format!("there are more diagnostics than the limit of {MAX_DIAGNOSTICS}"),
            "remove some",
        ));
    }
    let start = within("diagnostics.start", start, 0..=1_000_000_000_000)?;
    let every = every.map(|every| within("diagnostics.every", every, 1..=1_000_000_000_000)).transpose()?;
    model.diagnostics.push(Attachment { name: name.into(), start, every, diagnostic });
    Ok(())
}

impl DiagnosticTable {
    fn attach(&mut self, model: &mut Model) -> Result<(), Problem> {
        let (key, kind, choices) = ("diagnostics.species", self.kind, format!("one of {}", model.chemistry.names()));
        let species = if kind.has_species() {
            let name = require(key, self.species.as_deref(), &choices)?;
            model
                .chemistry
                .find(name)
                .ok_or_else(|| Problem::new(key, format!("there is no species `{name}`"), format!("give {choices}")))?
        } else {
            forbid(key, &self.species, "for this kind").map(|()| ELECTRON)?
        };
        let first = model.tracers.len();
        if kind == Kind::Trajectories {
            require("diagnostics.every", self.every, "the steps between a trajectory's points")?;
            model.tracers.extend(vec![species; within("diagnostics.count", *self.count.get_or_insert(5), 1..=100)?]);
        } else {
            forbid("diagnostics.count", &self.count, "but for trajectories")?;
        }
        let species = model.chemistry.species[species].clone();
        let whose = species
            .name
            .replace('+', "_plus")
            .replace('-', "_minus")
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let default =
            if kind.has_species() { format!("{}_of_{whose}", kind.name()) } else { format!("{}_trace", kind.name()) };
        let grid = Grid::new(model.numerics.cells.unwrap_or(model.numerics.first_cells.max(256)), model.electrodes.gap);
        let diagnostic = Arc::new(BuiltIn { kind, species, grid, tracers: first..model.tracers.len() });
        attach(model, self.name.get_or_insert(default), *self.start.get_or_insert(0), self.every, diagnostic)
    }
}

impl SwarmTable {
    /// The field, and the gap with its energy of emission.
    fn field(&self, tables: &mut Tables, density: f64) -> Result<(f64, Option<[f64; 2]>), Problem> {
        let reason = "in a swarm";
        forbid("species", tables.species, reason)?;
        forbid("reactions", tables.reactions, reason)?;
        forbid("processes.coulomb", &tables.processes.coulomb.filter(|&on| on), reason)?;
        forbid("diagnostics", tables.diagnostics, reason)?;
        forbid("time", &tables.time.end.or(tables.time.step), "in a swarm, which has no time step")?;
        tables.time.validate()?;
        tables.discharge.forbid_numerics(reason)?;
        within("gas.density", density, 1e10..=1e28)?;
        if let Some(reduced) = self.reduced_field_townsend {
            forbid("electrodes", tables.electrodes, "beside `swarm.reduced_field_townsend`")?;
            return Ok((within("swarm.reduced_field_townsend", reduced, 1e-3..=1e5)? * TOWNSEND * density, None));
        }
        let meaning = "E/N in Td, or give `electrodes.gap` and `electrodes.voltage`";
        let electrodes = require("swarm.reduced_field_townsend", tables.electrodes.as_mut(), meaning)?;
        electrodes.forbid_circuit(reason)?;
        let (gap, voltage) =
            (electrodes.gap()?, require("electrodes.voltage", electrodes.voltage, "the voltage across the gap")?);
        Ok((within("electrodes.voltage", voltage.abs(), 1.0..=5e4)? / gap, Some([gap, electrodes.emission_energy()?])))
    }
}

impl Setup {
    /// Fills in the defaults. Paths start at `folder`.
    pub fn resolve(mut tables: Tables, folder: &Path) -> Result<Self, Problem> {
        let (mut warnings, seed) = (Vec::new(), tables.seed);
        let mixture = tables.gas.resolve(folder, &mut warnings)?;
        let scattering = Scattering {
            anisotropic: *tables.discharge.scattering.get_or_insert(Angles::Isotropic) == Angles::Anisotropic,
            equal_shares: *tables.discharge.energy_sharing.get_or_insert(Sharing::Opal) == Sharing::Equal,
        };
        let switches = tables.processes.clone();
        let mut builder = Builder::new(&mixture, &switches)?;
        let problem = if let Some(mut table) = tables.swarm.take() {
            let (field, gap) = table.field(&mut tables, mixture.density())?;
            let particles = within("swarm.particles", *table.particles.get_or_insert(2048), 64..=1_000_000)?;
            let tolerance = within(
                "swarm.tolerance",
                *table.tolerance.get_or_insert(if gap.is_some() { 0.005 } else { 0.002 }),
                1e-5..=0.5,
            )?;
            *tables.swarm = Some(table);
            let chemistry = builder.finish(scattering, false, &mut warnings)?;
            Problems::Swarm(Arc::new(swarm::Model {
                estimate: swarm::Estimate::new(&chemistry.colliders[ELECTRON], field),
                chemistry,
                field,
                gap,
                particles,
                tolerance,
                rounds: tables.time.steps,
                seed,
            }))
        } else {
            let table = tables.electrodes.get_or_insert_default();
            let electrodes = table.resolve(&mut warnings)?;
            builder.start(
                tables.species.get_or_insert_default(),
                table.secondary_emission.unwrap_or(0.0),
                electrodes.gap,
            )?;
            builder.reactions(tables.reactions.as_deref().unwrap_or_default(), &mut warnings)?;
            let chemistry = builder.finish(scattering, true, &mut warnings)?;
            let numerics = numerics::resolve(&mut tables, &chemistry, &electrodes, &mut warnings)?;
            let mut model = Model {
                chemistry,
                electrodes,
                numerics,
                diagnostics: Vec::new(),
                tracers: Vec::new(),
                time: tables.time.clone(),
                seed,
            };
            tables.diagnostics.iter_mut().flatten().try_for_each(|table| table.attach(&mut model))?;
            Problems::Discharge(Arc::new(model))
        };
        Ok(Self { problem, warnings, checksum: mixture.checksum })
    }

    fn model(&mut self) -> Result<&mut Model, Problem> {
        match &mut self.problem {
            Problems::Discharge(model) => Ok(Arc::make_mut(model)),
            Problems::Swarm(_) => {
                Err(Problem::new("swarm", "a swarm takes no added process or diagnostic", "run a discharge"))
            }
        }
    }

    pub fn add_process(&mut self, name: &str, species: &str, process: Arc<dyn Process>) -> Result<(), Problem> {
        let chemistry = &mut self.model()?.chemistry;
        let unknown = || {
            Problem::new(
                "species",
                format!("there is no species `{species}`"),
                format!("the choices are {}", chemistry.names()),
            )
        };
        within("frequency", process.frequency(), 0.0..=1e15)?;
        chemistry.added.push((chemistry.find(species).ok_or_else(unknown)?, chemistry.labels.len(), process));
        chemistry.labels.push(name.into());
        Ok(())
    }

    pub fn add_diagnostic(&mut self, name: &str, every: u64, diagnostic: Arc<dyn Diagnostic>) -> Result<(), Problem> {
        attach(self.model()?, name, 0, Some(every), diagnostic)
    }

    pub fn describe(&self) -> String {
        match &self.problem {
            Problems::Swarm(model) => format!("a swarm of {} electrons", model.particles),
            Problems::Discharge(model) => {
                let particles: usize = model.chemistry.species.iter().map(|species| model.first_count(species)).sum();
                format!(
                    "a discharge of {}, starting with {particles} particles in {} cells",
                    model.chemistry.names(),
                    model.numerics.first_cells
                )
            }
        }
    }

    /// Allocates the simulation in the current thread pool.
    pub fn build(&self, all: &Communicator) -> Box<dyn Simulation> {
        match self.problem.clone() {
            Problems::Discharge(model) => Box::new(Course::new(model, all.clone(), self.warnings.clone())),
            Problems::Swarm(model) => Box::new(Swarm::new(model, all.clone(), self.warnings.clone())),
        }
    }
}
