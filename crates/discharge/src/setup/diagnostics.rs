//! `[[diagnostics]]`.

use crate::diagnostics::attached::{Attachment, Diagnostic};
use crate::diagnostics::built_in::BuiltIn;
use crate::keys::{DiagnosticKind, DiagnosticTable};
use crate::model::Model;
use crate::particles::Grid;
use case::{Refusal, forbid, require, within};
use gas::ELECTRON;
use std::sync::Arc;

const MAX_DIAGNOSTICS: usize = 100;

pub fn attach(
    attachments: &mut Vec<Attachment>,
    name: &str,
    start: u64,
    every: Option<u64>,
    diagnostic: Arc<dyn Diagnostic>,
) -> Result<(), Refusal> {
    const KEY: &str = "diagnostics.name";
    const TAKEN: [&str; 4] = ["circuit", "electron", "ion", "mean"];
    if name.len() > 60
        || !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    {
        return Err(Refusal::new(
            KEY,
            "a diagnostic's name is not a plain word",
            "use up to 60 letters, digits and underscores",
        ));
    }
    if TAKEN.contains(&name) || attachments.iter().any(|other| other.name == name) {
        return Err(Refusal::new(KEY, format!("the name `{name}` is in use"), "give the diagnostic another `name`"));
    }
    if attachments.len() == MAX_DIAGNOSTICS {
        return Err(Refusal::new(
            "diagnostics",
            format!("there are more diagnostics than the limit of {MAX_DIAGNOSTICS}"),
            "remove some",
        ));
    }
    let start = within("diagnostics.start", start, 0..=1_000_000_000_000)?;
    let every = every.map(|every| within("diagnostics.every", every, 1..=1_000_000_000_000)).transpose()?;
    attachments.push(Attachment { name: name.into(), start, every, diagnostic });
    Ok(())
}

impl DiagnosticTable {
    pub(super) fn attach(&mut self, model: &mut Model, attachments: &mut Vec<Attachment>) -> Result<(), Refusal> {
        let (key, kind, choices) = ("diagnostics.species", self.kind, format!("one of {}", model.chemistry.names()));
        let species = if kind.has_species() {
            let name = require(key, self.species.as_deref(), &choices)?;
            model
                .chemistry
                .find(name)
                .ok_or_else(|| Refusal::new(key, format!("there is no species `{name}`"), format!("give {choices}")))?
        } else {
            forbid(key, &self.species, "for this kind").map(|()| ELECTRON)?
        };
        let first = model.tracers.len();
        if kind == DiagnosticKind::Trajectories {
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
        attach(attachments, self.name.get_or_insert(default), *self.start.get_or_insert(0), self.every, diagnostic)
    }
}
