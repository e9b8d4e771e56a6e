//! This solver as the rest of Gyrant sees it.

use crate::grid::Grid;
use crate::setup::Setup;
use crate::simulation::Neoclassical;
use crate::transport::{Field, Search};
use case::Refusal;
use parallel::{Communicator, ProcessGrid};
use run::{Load, Plan, Problem, Resources, Simulation, Solver};
use std::io;

pub const SOLVER: Solver = Solver { name: crate::NAME, table: crate::NAME, free_on_resume: &[], methods: &[] };

/// The operations in a second of one core, in the elimination.
const SPEED: f64 = 4e10;
/// What a refinement costs in eliminations on its first grid, and what the search for roots adds.
const REFINEMENT: f64 = 15.0;
const SEARCH: f64 = 15.0;

impl Setup {
    fn first_grid(&self) -> Option<Grid> {
        self.model.as_ref().map(|model| Search { model, settings: &self.settings }.first_grid())
    }
}

impl<Device: 'static> Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        let Some(Grid([pitch, modes, speeds])) = self.first_grid() else {
            return format!("monoenergetic coefficients at {} point(s)", self.points.len());
        };
        let (count, how) = (
            self.kinetic_species().count(),
            if self.settings.accuracy.sizes.contains(&None) { "refined from" } else { "on" },
        );
        format!(
            "neoclassical transport of {count} species, {how} {pitch} pitch × {modes} surface modes × {speeds} speeds"
        )
    }

    fn nonlinear(&self) -> bool {
        false
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, Refusal> {
        if resources.offloaded {
            return Err(Refusal::new("solver", "the neoclassical solver does not run on a device", "use --device cpu"));
        }
        let [unknowns, mut bytes, mut work] =
            self.model.as_ref().zip(self.first_grid()).map_or([0.0; 3], |(model, grid)| model.size(grid));
        let searches = !self.surface.is_axisymmetric() && matches!(self.settings.field, Field::Ambipolar);
        work *= (REFINEMENT + if searches { SEARCH } else { 0.0 }) / resources.threads as f64;
        for &[collisionality, field] in &self.points {
            let grid = Grid::first(&self.surface, collisionality, &self.settings.accuracy);
            let functions = grid.functions(&self.surface, field != 0.0);
            bytes = bytes.max(160.0 * functions * functions);
            work += REFINEMENT * 4.0 * functions.powi(3) * grid.0[0] as f64;
        }
        Ok(Plan {
            resources,
            axes: &[],
            decomposition: ProcessGrid([1; 5]),
            layout: "each solves the whole surface, so only threads make it faster".into(),
            unknowns,
            load: Load { seconds: 0.0, bytes, traffic: Vec::new() },
            seconds: work / SPEED,
            adaptive: true,
        })
    }

    fn build(&self, _: &Communicator, _: &Plan, memory: u64, _: Option<&Device>) -> io::Result<Box<dyn Simulation>> {
        let mut setup = self.clone();
        setup.settings.accuracy.memory = setup.settings.accuracy.memory.min(0.8 * memory as f64);
        Ok(Box::new(Neoclassical::new(setup)))
    }
}
