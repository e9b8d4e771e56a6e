//! This solver as the rest of Gyrant sees it.

use crate::{Anchors, Setup, convergence};
use device::Device;
use parallel::Communicator;
use run::refinement::Refinement;
use run::{Effect, Method, Plan, Problem, Resolved, Resources, Simulation, Solver, WarmStart};
use std::io;
use std::sync::Arc;

pub const SOLVER: Solver = Solver {
    name: crate::NAME,
    table: "flux_tube",
    free_on_resume: &[
        ("flux_tube.flux_tolerance", Effect::End),
        ("flux_tube.decomposition", Effect::None),
        ("flux_tube.saturation_constant", Effect::Report),
    ],
    methods: &[Method { name: crate::NAME, local: true, changes: Vec::new }],
};

/// The warm start of an eigenvalue run: the grids that it chose. Each run that starts from it leaves its eigenmodes there
/// for the next.
#[derive(Clone)]
pub struct EigenmodeStart {
    pub anchors: Anchors,
    /// Whether to take the last modes without looking for faster ones.
    pub follow: bool,
}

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
        self.on(Some(device)).prepare(&Communicator::single())
    }

    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>> {
        self.on(device).build(all, plan, memory)
    }

    fn warm_start(&self, finished: &mut dyn Simulation) -> Result<WarmStart, case::Problem> {
        Ok(WarmStart::new(EigenmodeStart { anchors: self.anchors(&finished.outcome().summary.modes)?, follow: false }))
    }

    fn starting_from(&self, start: &WarmStart) -> Result<Arc<dyn Problem<Device>>, case::Problem> {
        let EigenmodeStart { anchors, follow } = start.state()?;
        Ok(Arc::new(self.anchored(anchors, *follow)?))
    }

    fn refinement(&self, case: &Resolved) -> Option<Refinement> {
        Some(if self.nonlinear() {
            Refinement::Fluxes(convergence::of_fluxes(case))
        } else {
            Refinement::Modes(Box::new(convergence::OfModes::new(self, case)))
        })
    }
}
