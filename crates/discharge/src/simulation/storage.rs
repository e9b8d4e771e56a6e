//! A discharge's checkpoint, which resumes on any number of ranks.

use super::state::{Discharge, Tallies};
use crate::group::{Group, group_count};
use crate::particles::Particle;
use parallel::share;
use run::checkpoint::{Array, Checkpoint, Snapshot};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

impl Discharge {
    fn arrays(&mut self, counts: &[Vec<Vec<usize>>]) -> Vec<Array<'_>> {
        let all = self.engine.all.clone();
        let mut arrays = self.engine.arrays(counts);
        arrays.extend(self.tallies.window.arrays(&all));
        arrays.extend(
            self.tallies.logs.iter_mut().zip(&self.attachments).map(|(log, attachment)| log.array(attachment, &all)),
        );
        arrays
    }

    pub(super) fn save(&mut self) -> Snapshot<'_> {
        let counts = self.engine.all.all_gather(self.engine.own_counts());
        self.tallies.window.gather(&self.engine.all);
        let state = json!({ "engine": self.engine.state, "books": self.tallies, "counts": counts, "seconds": self.engine.seconds });
        Snapshot { state, arrays: self.arrays(&counts) }
    }

    pub(super) fn load(&mut self, state: &Value, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let (all, engine) = (self.engine.all.clone(), &mut self.engine);
        (engine.state, self.tallies) =
            (Deserialize::deserialize(&state["engine"])?, Tallies::deserialize(&state["books"])?);
        engine.seconds = Deserialize::deserialize(&state["seconds"])?;
        let (mut counts, grid) = (Vec::<Vec<Vec<usize>>>::deserialize(&state["counts"])?, engine.state.grid);
        if counts.len() != all.ranks() {
            let totals: Vec<usize> =
                (0..engine.kicks.len()).map(|n| counts.iter().flatten().map(|group| group[n]).sum()).collect();
            let groups = group_count(totals.iter().sum::<usize>() / all.ranks(), grid);
            let part =
                |index: usize| totals.iter().map(|&total| share(total, all.ranks() * groups, index).len()).collect();
            counts = (0..all.ranks()).map(|rank| (rank * groups..(rank + 1) * groups).map(part).collect()).collect();
        }
        engine.groups.clear();
        for own in &counts[all.rank()] {
            let mut group = Group::new(&engine.model, grid);
            for (particles, &count) in group.species.iter_mut().zip(own) {
                (0..count).for_each(|_| particles.add(Particle { place: 0, velocity: [0.0; 3] }));
            }
            engine.groups.push(group);
        }
        self.tallies.window.allocate();
        all.agree(checkpoint.read(self.arrays(&counts)), io::Error::other)?;
        self.tallies.window.leave_to_root(&all);
        self.engine.groups.iter_mut().flat_map(|group| &mut group.species).for_each(|particles| particles.regrid(grid));
        self.engine.refresh(false);
        Ok(())
    }
}
