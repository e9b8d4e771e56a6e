//! This solver as the rest of Gyrant sees it.

use crate::setup::{Resolved, Setup};
use crate::simulation::Discharge;
use crate::swarm::Swarm;
use parallel::Communicator;
use run::{Effect, Plan, Problem, Resources, Simulation, Solver};
use std::io;

pub const SOLVER: Solver = Solver {
    name: crate::NAME,
    table: "discharge",
    free_on_resume: &[
        ("gas.electron_cross_sections", Effect::None),
        ("gas.ion_cross_sections", Effect::None),
        ("discharge.averaged_cycles", Effect::End),
        ("discharge.balance", Effect::None),
        ("discharge.density_tolerance", Effect::End),
        ("discharge.max_density", Effect::End),
        ("discharge.max_particles", Effect::End),
        ("discharge.tolerance", Effect::End),
        ("swarm.tolerance", Effect::End),
    ],
    methods: &[],
};

impl<Device: 'static> Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        match &self.resolved {
            Resolved::Swarm(model) => format!("a swarm of {} electrons", model.particles),
            Resolved::Discharge(model, _) => {
                let particles: usize = model.chemistry.species.iter().map(|species| model.first_count(species)).sum();
                format!(
                    "a discharge of {}, starting with {particles} particles in {} cells",
                    model.chemistry.names(),
                    model.numerics.first_cells
                )
            }
        }
    }

    fn nonlinear(&self) -> bool {
        true
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, case::Refusal> {
        if resources.offloaded {
            let cause = "the discharge solver does not run on a device";
            return Err(case::Refusal::new("solver", cause, "use --device cpu"));
        }
        Ok(self.estimate(resources))
    }

    fn build(&self, all: &Communicator, _: &Plan, _: u64, _: Option<&Device>) -> io::Result<Box<dyn Simulation>> {
        Ok(match self.resolved.clone() {
            Resolved::Discharge(model, attachments) => {
                Box::new(Discharge::new(model, attachments, all.clone(), self.warnings.clone()))
            }
            Resolved::Swarm(model) => Box::new(Swarm::new(model, all.clone(), self.warnings.clone())),
        })
    }
}
