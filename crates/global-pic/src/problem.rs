//! This solver as the rest of Gyrant sees it.

use crate::keys::{GlobalPicTable, MeshKind};
use crate::nonlinear::Nonlinear;
use crate::ranks::Ranks;
use crate::setup::{Setup, control, defaults, flow};
use crate::stepper::Stepper;
use crate::{engine, plan};
use case::rounded;
use device::Device;
use global::Tables;
use global::linear::{Linear, Pass, Rules};
use parallel::Communicator;
use run::{Effect, Key, Method, Plan, Precision, Problem, Resources, Simulation, Solver};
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

impl Setup {
    /// Validates a case, and writes its defaults into its tables.
    pub fn resolve(mut tables: Tables<'_>, table: &mut GlobalPicTable) -> Result<Self, case::Refusal> {
        let is_implied = tables.physics.flow_shear.is_none();
        let plasma = tables.plasma(|plasma| table.mesh.unwrap_or(defaults::usual_mesh(plasma)) == MeshKind::Spline)?;
        if is_implied {
            flow::imply_shear(&plasma, tables.physics);
        }
        let counted = table.markers.is_some() || table.markers_per_cell.is_some();
        let sized = counted || [table.radial_cells, table.poloidal_cells, table.toroidal_cells] != [None; 3];
        let mut setup = defaults::as_given(&plasma, &mut tables, table)?;
        if plasma.nonlinear {
            control::allow_more_markers(&mut setup, table, counted)?;
        } else {
            control::add(&mut setup, &plasma, &mut tables, table, sized)?;
        }
        Ok(setup)
    }

    pub fn kinetic_species(&self) -> impl Iterator<Item = &plasma::Species> {
        self.models[0].plasma.transported().map(|own| &own.species)
    }

    /// Compiles the kernels of every mode and finds room for it, so that a device that cannot run one says so at once.
    fn try_every_mode(&self, all: &Communicator, plan: &Plan, device: &Device) -> io::Result<()> {
        let ranks = Ranks::new(all, plan.decomposition.0[0], Some(device));
        self.models.iter().try_for_each(|model| engine::new(model, &ranks).map(drop))
    }
}

impl Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        let model = &self.models[0];
        let kind = if self.nonlinear() {
            format!("nonlinear global PIC on 1/{} of the torus", model.wedges)
        } else {
            format!("linear global PIC of {} mode(s)", self.models.len())
        };
        let precision = if model.precision == Precision::F32 { "f32" } else { "f64" };
        let splines = model
            .splines
            .as_ref()
            .map_or("", |own| if own.degree == 2 { " of quadratic splines" } else { " of cubic splines" });
        format!(
            "{kind}: {} markers in {precision} on {} radial × {} poloidal × {} toroidal cells{splines}, with steps of up to {}",
            model.markers,
            model.radial_cells,
            model.poloidal_cells,
            model.toroidal_cells,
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

    fn prepare(&self, plan: &Plan, device: &Device) -> io::Result<()> {
        self.try_every_mode(&Communicator::single(), plan, device)
    }

    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>> {
        device.filter(|_| self.models.len() > 1).map(|device| self.try_every_mode(all, plan, device)).transpose()?;
        let mut setup = self.clone();
        setup.ladder.passes.retain(|(pass, own)| *pass == Pass::Control || plan::holds(own, plan, memory));
        let fits = |&quietings: &usize| {
            let models = self.models.iter().map(|model| model.quieted(quietings)).collect();
            self.ladder.checked && plan::holds(&Self { models, ..self.clone() }, plan, memory)
        };
        setup.ladder.quietings = (1..=self.ladder.refinements).take_while(fits).count();
        let ladder = setup.ladder.outline();
        let stepper = Stepper::new(setup.into(), 0, (Pass::Own, 0), Ranks::new(all, plan.decomposition.0[0], device))?;
        if self.nonlinear() {
            return Ok(Box::new(Nonlinear::new(stepper)?));
        }
        let rules = Rules {
            solver: crate::NAME,
            modes: self.models.len(),
            tolerance: self.tolerance,
            noisy: true,
            remedy: "`global_pic.markers`",
            table: SOLVER.table,
            ladder,
        };
        Ok(Box::new(Linear::new(stepper, rules)?))
    }
}
