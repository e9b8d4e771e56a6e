//! This solver as the rest of Gyrant sees it.

use crate::Setup;
use device::Device;
use parallel::Communicator;
use run::{Effect, Method, Plan, Problem, Resources, Simulation, Solver};
use std::io;

pub const SOLVER: Solver = Solver {
    name: crate::NAME,
    table: "semi_lagrangian",
    free_on_resume: &[("semi_lagrangian.decomposition", Effect::None), ("semi_lagrangian.tolerance", Effect::End)],
    methods: &[Method { name: crate::NAME, local: false, changes: Vec::new }],
};

impl Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        self.describe()
    }

    fn nonlinear(&self) -> bool {
        self.nonlinear()
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, case::Problem> {
        self.plan(resources)
    }

    fn prepare(&self, _: &Plan, device: &Device) -> io::Result<()> {
        self.prepare(&Communicator::single(), device)
    }

    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        _: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>> {
        self.build(all, plan, device)
    }
}
