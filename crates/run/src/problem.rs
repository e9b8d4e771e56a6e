//! What a solver gives the rest of Gyrant: a constant [`Solver`], and a [`Problem`] for each case.

use crate::keys::{Change, Resolved};
use crate::refinement::Refinement;
use crate::{Plan, Resources, Simulation};
use parallel::Communicator;
use std::any::Any;
use std::io;
use std::sync::Arc;

/// What holds of a solver whatever the case.
pub struct Solver {
    /// In case files and summaries.
    pub name: &'static str,
    /// The table of its numerical keys.
    pub table: &'static str,
    /// Its keys that may change when a run is resumed, since they do not alter the solution.
    pub free_on_resume: &'static [(&'static str, Effect)],
    /// Its ways to run a gyrokinetic plasma, for a comparison.
    pub methods: &'static [Method],
}

/// What it does to change a key that leaves the solution as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Nothing to the results. Files are known by their checksums.
    None,
    /// It changes what is reported of a solution.
    Report,
    /// It decides when the run is finished.
    End,
}

/// One discretisation that a solver offers.
pub struct Method {
    pub name: &'static str,
    /// Whether it takes one surface, and so any ky rather than those of whole toroidal mode numbers.
    pub local: bool,
    /// What selects it, beside the `solver` key.
    pub changes: fn() -> Vec<Change>,
}

/// What one run leaves for others to start from. Only the solver that made it knows what it holds.
#[derive(Clone)]
pub struct WarmStart(Arc<dyn Any + Send + Sync>);

impl WarmStart {
    pub fn new(state: impl Any + Send + Sync) -> Self {
        Self(Arc::new(state))
    }

    /// Refuses the state of another solver.
    pub fn state<T: Any>(&self) -> Result<&T, case::Refusal> {
        let cause = "the warm start is from another kind of run";
        self.0.downcast_ref().ok_or_else(|| case::Refusal::new("solver", cause, "start without it"))
    }
}

fn no_warm_start() -> case::Refusal {
    case::Refusal::new("solver", "this solver cannot start from another run", "start without one")
}

/// A resolved case as one solver understands it. `Device` is the handle of an accelerator, which this crate never uses.
pub trait Problem<Device: 'static>: Any + Send + Sync {
    fn solver(&self) -> &'static Solver;

    /// One line for the user, before the run.
    fn describe(&self) -> String;

    fn nonlinear(&self) -> bool;

    /// The doubts that are known before the run.
    fn warnings(&self) -> &[String];

    /// How to spread it over these resources, and what it will cost.
    fn plan(&self, resources: Resources) -> Result<Plan, case::Refusal>;

    /// Compiles its kernels and finds room for its arrays on one rank's device, and runs nothing. A solver whose plan
    /// refuses devices is never asked.
    fn prepare(&self, _plan: &Plan, _device: &Device) -> io::Result<()> {
        Ok(())
    }

    /// Allocates the simulation in the current thread pool, on `all` ranks together. A rank may use `memory` bytes.
    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>>;

    /// What a `finished` simulation of this problem leaves on this rank. All ranks call it together.
    fn warm_start(&self, _finished: &mut dyn Simulation) -> Result<WarmStart, case::Refusal> {
        Err(no_warm_start())
    }

    /// The same problem, beginning from what a run of a nearby one has left.
    fn starting_from(&self, _start: &WarmStart) -> Result<Arc<dyn Problem<Device>>, case::Refusal> {
        Err(no_warm_start())
    }

    /// Whether the points of a scan gain by starting from the end of one of them.
    fn scans_from_warm_start(&self) -> bool {
        false
    }

    /// How a convergence study refines it, if one can. `case` is the one that it was resolved from.
    fn refinement(&self, _case: &Resolved) -> Option<Refinement> {
        None
    }
}
