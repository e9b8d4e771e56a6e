//! From a resolved case to a running simulation.

use crate::domain::Ranks;
use crate::keys::Method;
use crate::linear::Linear;
use crate::model::Model;
use crate::nonlinear::Nonlinear;
use crate::setup::{Common, Kind, Resolution, Setup};
use crate::step::new_tube;
use case::Problem;
use device::Device;
use parallel::Communicator;
use run::{Plan, Precision, Resources, Simulation};

impl Setup {
    pub fn nonlinear(&self) -> bool {
        self.common.physics.nonlinear
    }

    /// One line that says what was picked.
    pub fn describe(&self) -> String {
        let Resolution { poloidal_turns, parallel_points, velocity_points, magnetic_moment_points } =
            self.common.resolution;
        let precision = if self.common.precision == Precision::F32 { "f32" } else { "f64" };
        let grid = format!(
            "{} z × {velocity_points} v∥ × {magnetic_moment_points} μ in {precision}",
            poloidal_turns * parallel_points
        );
        match &self.kind {
            Kind::Linear(settings) => {
                let how = if settings.refine.is_empty() { "on" } else { "refined from" };
                let method = if settings.method == Method::Eigenvalue { "eigenvalues" } else { "time steps" };
                format!("linear flux tube by {method}: {} wavenumber(s) {how} {grid}", settings.targets.len())
            }
            Kind::Nonlinear(settings) => format!(
                "nonlinear flux tube: {} kx × {} ky × {grid}, in a box of {:.0} × {:.0} ρ_ref",
                2 * settings.x_harmonics + 1,
                settings.y_harmonics + 1,
                std::f64::consts::TAU / settings.kx_min,
                std::f64::consts::TAU / settings.ky_min,
            ),
        }
    }

    pub fn plan(&self, resources: Resources) -> Result<Plan, Problem> {
        match &self.kind {
            Kind::Nonlinear(settings) => self.plan_box(settings, resources),
            Kind::Linear(settings) if resources.offloaded && settings.method == Method::Eigenvalue => {
                Err(Problem::new(
                    "flux_tube.method",
                    "the eigenvalue method does not run on a device",
                    "use --device cpu, or set `flux_tube.method` to \"initial-value\"",
                ))
            }
            Kind::Linear(settings) => Ok(self.plan_modes(settings, resources)),
        }
    }

    /// The same problem, with its tubes on this device.
    pub fn on(&self, device: Option<&Device>) -> Self {
        Self { common: Common { device: device.cloned(), ..self.common.clone() }, ..self.clone() }
    }

    /// Compiles the kernels of its first grid and finds room for that, so that a device that cannot run it says so at once.
    pub fn prepare(&self, all: &Communicator) -> std::io::Result<()> {
        let (wavenumbers, resolution) = match &self.kind {
            Kind::Nonlinear(settings) => (settings.wavenumbers(), self.common.resolution),
            Kind::Linear(settings) => {
                (settings.targets[0].wavenumbers(), settings.first_resolution(&self.common, &settings.targets[0]))
            }
        };
        new_tube(&self.common, Model::new(&self.common, wavenumbers, resolution, &Ranks::alone(all))).map(drop)
    }

    /// Allocates the simulation in the current thread pool, on all ranks together. Linear runs refine
    /// their grids only as far as `memory` bytes allow.
    pub fn build(&self, all: &Communicator, plan: &Plan, memory: u64) -> std::io::Result<Box<dyn Simulation>> {
        let (common, all) = (self.common.clone(), all.clone());
        Ok(match &self.kind {
            Kind::Linear(settings) => {
                if common.device.is_some() {
                    all.agree(self.prepare(&all), std::io::Error::other)?;
                }
                Box::new(Linear::new(common, settings.clone(), self.standard.clone(), all, memory))
            }
            Kind::Nonlinear(settings) => {
                let ranks = Ranks { all, decomposition: plan.decomposition, overlap: plan.resources.overlap };
                Box::new(Nonlinear::new(common, settings.clone(), &ranks)?)
            }
        })
    }
}
