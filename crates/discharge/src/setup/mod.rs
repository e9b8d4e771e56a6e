//! From case tables to a discharge or a swarm.

mod chemistry;
mod diagnostics;
mod electrodes;
mod numerics;

use crate::diagnostics::attached::{Attachment, Diagnostic};
use crate::keys::{Angles, Sharing, SwarmTable, Tables};
use crate::model::Model;
use crate::swarm::{self};
use case::{Refusal, forbid, require, within};
use chemistry::Builder;
use gas::constants::TOWNSEND;
use gas::{ELECTRON, Process, Scattering};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Resolved {
    Discharge(Arc<Model>, Vec<Attachment>),
    Swarm(Arc<swarm::Model>),
}

#[derive(Clone)]
pub struct Setup {
    pub(crate) resolved: Resolved,
    pub warnings: Vec<String>,
    /// Of the cross sections that were read from files.
    pub checksum: u32,
}

impl SwarmTable {
    /// The field, and the gap with its energy of emission.
    fn field(&self, tables: &mut Tables, density: f64) -> Result<(f64, Option<[f64; 2]>), Refusal> {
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
    pub fn resolve(mut tables: Tables, folder: &Path) -> Result<Self, Refusal> {
        let (mut warnings, seed) = (Vec::new(), tables.seed);
        let mixture = tables.gas.resolve(folder, &mut warnings)?;
        let scattering = Scattering {
            anisotropic: *tables.discharge.scattering.get_or_insert(Angles::Isotropic) == Angles::Anisotropic,
            equal_shares: *tables.discharge.energy_sharing.get_or_insert(Sharing::Opal) == Sharing::Equal,
        };
        let switches = tables.processes.clone();
        let mut builder = Builder::new(&mixture, &switches)?;
        let resolved = if let Some(mut table) = tables.swarm.take() {
            let (field, gap) = table.field(&mut tables, mixture.density())?;
            let particles = within("swarm.particles", *table.particles.get_or_insert(2048), 64..=1_000_000)?;
            let tolerance = within(
                "swarm.tolerance",
                *table.tolerance.get_or_insert(if gap.is_some() { 0.005 } else { 0.002 }),
                1e-5..=0.5,
            )?;
            *tables.swarm = Some(table);
            let chemistry = builder.finish(scattering, false, &mut warnings)?;
            Resolved::Swarm(Arc::new(swarm::Model {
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
            let mut model =
                Model { chemistry, electrodes, numerics, tracers: Vec::new(), time: tables.time.clone(), seed };
            let mut attachments = Vec::new();
            tables.diagnostics.iter_mut().flatten().try_for_each(|table| table.attach(&mut model, &mut attachments))?;
            Resolved::Discharge(Arc::new(model), attachments)
        };
        Ok(Self { resolved, warnings, checksum: mixture.checksum })
    }

    fn discharge(&mut self) -> Result<(&mut Model, &mut Vec<Attachment>), Refusal> {
        match &mut self.resolved {
            Resolved::Discharge(model, attachments) => Ok((Arc::make_mut(model), attachments)),
            Resolved::Swarm(_) => {
                Err(Refusal::new("swarm", "a swarm takes no added process or diagnostic", "run a discharge"))
            }
        }
    }

    pub fn add_process(&mut self, name: &str, species: &str, process: Arc<dyn Process>) -> Result<(), Refusal> {
        let chemistry = &mut self.discharge()?.0.chemistry;
        let unknown = || {
            Refusal::new(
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

    pub fn add_diagnostic(&mut self, name: &str, every: u64, diagnostic: Arc<dyn Diagnostic>) -> Result<(), Refusal> {
        diagnostics::attach(self.discharge()?.1, name, 0, Some(every), diagnostic)
    }
}
