//! This solver as the rest of Gyrant sees it.

use crate::backend::new_tube;
use crate::convergence;
use crate::domain::Ranks;
use crate::keys::Method;
use crate::linear::Linear;
use crate::model::Model;
use crate::nonlinear::{Nonlinear, Turbulence};
use crate::quasilinear::{Estimate, Spectrum};
use crate::setup::{Common, FrozenGrids, Kind, Resolution, Setup};
use device::Device;
use parallel::Communicator;
use run::refinement::Refinement;
use run::{Effect, Plan, Precision, Problem, Resolved, Resources, Simulation, Solver, WarmStart};
use std::any::Any;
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
    methods: &[run::Method { name: crate::NAME, local: true, changes: Vec::new }],
};

/// The warm start of an eigenvalue run: the grids that it chose. Each run that starts from it leaves its eigenmodes there
/// for the next.
#[derive(Clone)]
pub struct EigenmodeStart {
    pub grids: FrozenGrids,
    /// Whether to take the last modes without looking for faster ones.
    pub follow: bool,
}

impl Setup {
    /// Compiles the kernels of its first grid and finds room for that, so that a device that cannot run it says so at once.
    fn try_first_grid(&self, common: &Common, all: &Communicator) -> io::Result<()> {
        let (wavenumbers, resolution) = match &self.kind {
            Kind::Nonlinear(settings) => (settings.sizes.wavenumbers(), common.resolution),
            Kind::Linear(settings) => {
                (settings.targets[0].wavenumbers(), settings.first_resolution(common, &settings.targets[0]))
            }
        };
        new_tube(common, Model::new(common, wavenumbers, resolution, &Ranks::alone(all))).map(drop)
    }
}

impl Problem<Device> for Setup {
    fn solver(&self) -> &'static Solver {
        &SOLVER
    }

    fn describe(&self) -> String {
        let Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points } =
            self.common.resolution;
        let precision = if self.common.precision == Precision::F32 { "f32" } else { "f64" };
        let [along, across] = self.common.scheme().velocity_names();
        let grid = format!(
            "{} z × {velocity_points} {along} × {magnetic_moment_points} {across} in {precision}",
            poloidal_turns * parallel_points
        );
        match &self.kind {
            Kind::Linear(settings) => {
                let how = if settings.refine.is_empty() { "on" } else { "refined from" };
                let method = if settings.method == Method::Eigenvalue { "eigenvalues" } else { "time steps" };
                format!("linear flux tube by {method}: {} wavenumber(s) {how} {grid}", settings.targets.len())
            }
            Kind::Nonlinear(_) if self.quasilinear.is_some() => "quasilinear fluxes of a flux tube".into(),
            Kind::Nonlinear(settings) => {
                let how = if settings.refine.is_empty() { "" } else { "at first " };
                format!("nonlinear flux tube in {precision}: {how}{}", settings.sizes.describe(self.common.scheme()))
            }
        }
    }

    fn nonlinear(&self) -> bool {
        self.common.physics.nonlinear && self.quasilinear.is_none()
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn plan(&self, resources: Resources) -> Result<Plan, case::Refusal> {
        match &self.kind {
            Kind::Nonlinear(_) if self.quasilinear.is_some() => Ok(self.plan_estimate(resources)),
            Kind::Nonlinear(settings) => self.plan_box(settings, resources),
            Kind::Linear(settings) if resources.offloaded && settings.method == Method::Eigenvalue => {
                Err(case::Refusal::new(
                    "flux_tube.method",
                    "the eigenvalue method does not run on a device",
                    "use --device cpu, or set `flux_tube.method` to \"initial-value\"",
                ))
            }
            Kind::Linear(settings) => Ok(self.plan_modes(settings, resources)),
        }
    }

    fn prepare(&self, _: &Plan, device: &Device) -> io::Result<()> {
        self.try_first_grid(&self.on(Some(device)), &Communicator::single())
    }

    fn build(
        &self,
        all: &Communicator,
        plan: &Plan,
        memory: u64,
        device: Option<&Device>,
    ) -> io::Result<Box<dyn Simulation>> {
        let (common, all) = (self.on(device), all.clone());
        let spectrum = self.quasilinear.map(|constant| Spectrum::new(&common, constant));
        Ok(match &self.kind {
            Kind::Linear(settings) => {
                if common.device.is_some() {
                    all.agree(self.try_first_grid(&common, &all), io::Error::other)?;
                }
                let mut run = Linear::new(common, settings.clone(), self.standard.clone(), all, memory);
                run.quasilinear = spectrum;
                Box::new(run)
            }
            Kind::Nonlinear(_) if let Some(spectrum) = spectrum => Box::new(Estimate { spectrum, all }),
            Kind::Nonlinear(settings) => {
                let ranks = Ranks { all, decomposition: plan.decomposition, overlap: plan.resources.overlap };
                Box::new(Nonlinear::new(common, settings.clone(), ranks, (plan.resources, memory), self.start.clone())?)
            }
        })
    }

    fn warm_start(&self, finished: &mut dyn Simulation) -> Result<WarmStart, case::Refusal> {
        if let Some(run) = (&mut *finished as &mut dyn Any).downcast_mut::<Nonlinear>() {
            return run.turbulence().map(WarmStart::new);
        }
        Ok(WarmStart::new(EigenmodeStart {
            grids: self.frozen_grids(&finished.outcome().summary.modes)?,
            follow: false,
        }))
    }

    fn starting_from(&self, start: &WarmStart) -> Result<Arc<dyn Problem<Device>>, case::Refusal> {
        if self.nonlinear() {
            start.state::<Turbulence>()?.check(self.common.scheme(), &self.common.plasma.kinetic)?;
            return Ok(Arc::new(Self { start: Some(start.clone()), ..self.clone() }));
        }
        let EigenmodeStart { grids, follow } = start.state()?;
        Ok(Arc::new(self.on_frozen_grids(grids, *follow)?))
    }

    fn scans_from_warm_start(&self) -> bool {
        self.nonlinear() && self.common.time.steps.is_none()
    }

    fn refinement(&self, case: &Resolved) -> Option<Refinement> {
        match self.kind {
            Kind::Nonlinear(_) => self.nonlinear().then(|| Refinement::Fluxes(convergence::of_fluxes(case))),
            Kind::Linear(_) => Some(Refinement::Modes(Box::new(convergence::OfModes::new(self, case)))),
        }
    }
}
