//! The problem that a case describes, whichever solver it is for.

use case::Problem;
use device::Device;
use parallel::Communicator;
use run::{Plan, Resources, Simulation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    FluxTube,
    GlobalPic,
    SemiLagrangian,
    Discharge,
}

#[derive(Clone)]
pub enum Setup {
    FluxTube(Box<flux_tube::Setup>),
    GlobalPic(global_pic::Setup),
    SemiLagrangian(semi_lagrangian::Setup),
    Discharge(discharge::Setup),
}

impl Setup {
    /// The table of its numerical keys.
    pub fn table(&self) -> &'static str {
        match self {
            Self::FluxTube(_) => "flux_tube",
            Self::GlobalPic(_) => "global_pic",
            Self::SemiLagrangian(_) => "semi_lagrangian",
            Self::Discharge(_) => "discharge",
        }
    }

    pub fn nonlinear(&self) -> bool {
        match self {
            Self::FluxTube(setup) => setup.nonlinear(),
            Self::GlobalPic(setup) => setup.nonlinear(),
            Self::SemiLagrangian(setup) => setup.nonlinear(),
            Self::Discharge(_) => true,
        }
    }

    pub fn warnings(&self) -> &[String] {
        match self {
            Self::FluxTube(setup) => &setup.warnings,
            Self::GlobalPic(setup) => &setup.warnings,
            Self::SemiLagrangian(setup) => &setup.warnings,
            Self::Discharge(setup) => &setup.warnings,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::FluxTube(setup) => setup.describe(),
            Self::GlobalPic(setup) => setup.describe(),
            Self::SemiLagrangian(setup) => setup.describe(),
            Self::Discharge(setup) => setup.describe(),
        }
    }

    pub fn plan(&self, resources: Resources) -> Result<Plan, Problem> {
        match self {
            Self::FluxTube(setup) => setup.plan(resources),
            Self::GlobalPic(setup) => setup.plan(resources),
            Self::SemiLagrangian(setup) => setup.plan(resources),
            Self::Discharge(_) if resources.offloaded => {
                Err(Problem::new("solver", "the discharge solver does not run on a device", "use --device cpu"))
            }
            Self::Discharge(setup) => Ok(setup.plan(resources)),
        }
    }

    /// Compiles its kernels and finds room for its arrays on one rank's device, and runs nothing.
    pub fn prepare(&self, plan: &Plan, device: &Device) -> std::io::Result<()> {
        let all = &Communicator::single();
        match self {
            Self::FluxTube(setup) => setup.on(Some(device)).prepare(all),
            Self::GlobalPic(setup) => setup.prepare(all, plan, device),
            Self::SemiLagrangian(setup) => setup.prepare(all, device),
            Self::Discharge(_) => Ok(()),
        }
    }

    /// Allocates the simulation in the current thread pool. A rank may use `memory` bytes.
    pub fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> std::io::Result<Box<dyn Simulation>> {
        match self {
            Self::FluxTube(setup) => setup.on(device).build(all, plan, memory),
            Self::GlobalPic(setup) => setup.build(all, plan, device),
            Self::SemiLagrangian(setup) => setup.build(all, plan, device),
            Self::Discharge(setup) => Ok(setup.build(all)),
        }
    }
}
