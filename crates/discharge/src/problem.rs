//! This solver as the rest of Gyrant sees it.

use crate::Setup;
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
        self.describe()
    }

    fn nonlinear(&self) -> bool {
        true
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, case::Problem> {
        if resources.offloaded {
            let cause = "the discharge solver does not run on a device";
            return Err(case::Problem::new("solver", cause, "use --device cpu"));
        }
        Ok(self.plan(resources))
    }

    fn build(&self, all: &Communicator, _: &Plan, _: u64, _: Option<&Device>) -> io::Result<Box<dyn Simulation>> {
        Ok(self.build(all))
    }
}
