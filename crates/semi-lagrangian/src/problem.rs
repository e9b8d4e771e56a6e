//! This solver as the rest of Gyrant sees it.

use crate::grid::Grid;
use crate::keys::SemiLagrangianTable;
use crate::layout::Layout;
use crate::model::Model;
use crate::nonlinear::Nonlinear;
use crate::setup::{Setup, control, defaults};
use crate::stepper::Stepper;
use crate::{engine, plan};
use case::rounded;
use device::Device;
use global::Tables;
use global::linear::{Linear, Pass, Rules};
use parallel::Communicator;
use run::{Effect, Method, Plan, Precision, Problem, Resources, Simulation, Solver};
use std::io;

pub const SOLVER: Solver = Solver {
    name: crate::NAME,
    table: "semi_lagrangian",
    free_on_resume: &[("semi_lagrangian.decomposition", Effect::None), ("semi_lagrangian.tolerance", Effect::End)],
    methods: &[Method { name: crate::NAME, local: false, changes: Vec::new }],
};

impl Setup {
    /// Validates a case, and writes its defaults into its tables.
    pub fn resolve(mut tables: Tables<'_>, table: &mut SemiLagrangianTable) -> Result<Self, case::Refusal> {
        tables.forbid_flow("a semi-Lagrangian run")?;
        let plasma = tables.plasma(|_| true)?;
        let sized = [
            table.radial_points,
            table.poloidal_points,
            table.toroidal_points,
            table.velocity_points,
            table.magnetic_moment_points,
        ] != [None; 5];
        let mut setup = defaults::as_given(&plasma, &mut tables, table)?;
        if !plasma.nonlinear {
            control::add(&mut setup, &plasma, &mut tables, table, sized)?;
        }
        Ok(setup)
    }

    pub fn kinetic_species(&self) -> impl Iterator<Item = &plasma::Species> {
        self.models[0].plasma.transported().map(|own| &own.species)
    }

    /// Compiles the kernels of every mode and finds room for it, so that a device that cannot run one says so at once.
    fn try_every_mode(&self, all: &Communicator, device: &Device) -> io::Result<()> {
        let allocate = |model: &Model| engine::new(model, &Layout::new(&model.grid, all, 1, Some(device)));
        self.models.iter().try_for_each(|model| allocate(model).map(drop))
    }
}

impl Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        let Grid { rings, angles, planes, velocities, moments, wedges, .. } = &self.models[0].grid;
        let kind = if self.nonlinear() {
            format!("nonlinear semi-Lagrangian run on 1/{} of the torus", wedges[1])
        } else {
            format!("linear semi-Lagrangian run of {} mode(s)", self.models.len())
        };
        let precision = if self.models[0].precision == Precision::F32 { "f32" } else { "f64" };
        format!(
            "{kind}: {rings} r × {angles} θ × {planes} φ × {velocities} v∥ × {} μ in {precision}, with steps of up to {}",
            moments.len(),
            rounded(self.timing.step)
        )
    }

    fn nonlinear(&self) -> bool {
        self.models[0].plasma.nonlinear
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, case::Refusal> {
        plan::fastest(self, resources)
    }

    fn prepare(&self, _: &Plan, device: &Device) -> io::Result<()> {
        self.try_every_mode(&Communicator::single(), device)
    }

    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>> {
        device.filter(|_| self.models.len() > 1).map(|device| self.try_every_mode(all, device)).transpose()?;
        let mut setup = self.clone();
        setup.ladder.passes.retain(|(pass, own)| *pass == Pass::Control || plan::holds(own, plan, memory));
        let ladder = setup.ladder.outline();
        let stepper = Stepper::new(setup.into(), 0, Pass::Own, all, plan.decomposition.0[0], device)?;
        if self.nonlinear() {
            return Ok(Box::new(Nonlinear::new(stepper)?));
        }
        let rules = Rules {
            solver: crate::NAME,
            modes: self.models.len(),
            tolerance: self.tolerance,
            noisy: false,
            remedy: "`semi_lagrangian.velocity_points`",
            table: SOLVER.table,
            ladder,
        };
        Ok(Box::new(Linear::new(stepper, rules)?))
    }
}
