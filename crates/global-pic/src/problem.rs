//! This solver as the rest of Gyrant sees it.

use crate::Setup;
use device::Device;
use parallel::Communicator;
use run::{Effect, Key, Method, Plan, Problem, Resources, Simulation, Solver};
use std::io;

const MESH: Key<&str> = Key::named("global_pic.mesh");

pub const SOLVER: Solver = Solver {
    name: crate::NAME,
    table: "global_pic",
    free_on_resume: &[
        ("global_pic.cpu_share", Effect::None),
        ("global_pic.decomposition", Effect::None),
        ("global_pic.deposition", Effect::None),
        ("global_pic.sort_interval", Effect::None),
        ("global_pic.tolerance", Effect::End),
    ],
    methods: &[
        Method { name: "field-aligned", local: false, changes: || vec![MESH.to("field-aligned")] },
        Method { name: "spline", local: false, changes: || vec![MESH.to("spline")] },
    ],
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

    fn prepare(&self, plan: &Plan, device: &Device) -> io::Result<()> {
        self.prepare(&Communicator::single(), plan, device)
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
