//! A tokamak plasma that rotates rigidly on each surface, at the rate Ω(r), seen from a frame that turns with it.
//!
//! The centrifugal force throws each species outwards, and a potential Φ(θ) arises that keeps the plasma neutral:
//!
//! ```text
//! n(θ) = n(0) exp(−𝓔),     𝓔 = (ZΦ − mK)/T,     K = Ω² (R² − R(0)²)/2,     Σ Z n(θ) = 0
//! ```
//!
//! (Sugama & Horton, Phys. Plasmas 5, 2560 (1998); Casson et al., Phys. Plasmas 17, 102305 (2010)). Densities, their
//! gradients and the zero of Φ are those at θ = 0. The rotation does not change the magnetic equilibrium.

use crate::metric::{Rotating, Torus};
use crate::{Composition, FieldLine, Frame, Metric, Physics, Species};
use case::Refusal;
use numerics::splines::root;
use std::f64::consts::TAU;
use std::sync::Arc;

/// The largest |𝓔|. Beyond it a species is a ring that no grid along the field resolves.
const DEEPEST: f64 = 40.0;

/// A field line whose metric has the terms of the rotation.
struct RotatingLine {
    line: Arc<dyn FieldLine>,
    species: Vec<Species>,
    physics: Physics,
    /// See [`crate::Direction::sense`].
    sense: f64,
    outboard: Torus,
}

/// The line as this plasma sees it. One with no axis of symmetry stays as it is, and cannot rotate.
pub(crate) fn rotate(
    line: Arc<dyn FieldLine>,
    sense: f64,
    plasma: &Composition,
    physics: Physics,
) -> Result<Arc<dyn FieldLine>, Refusal> {
    let Some(outboard) = line.torus(0.0) else {
        let key = if physics.rotation == 0.0 { "physics.rotation_gradient" } else { "physics.rotation" };
        let cause = "rotation needs an axis of symmetry, which `vmec` and `arrays` do not give";
        return if physics.rotates() { Err(Refusal::new(key, cause, "remove it")) } else { Ok(line) };
    };
    let species = plasma.kinetic.iter().chain(&plasma.adiabatic).cloned().collect();
    let rotating = RotatingLine { line, species, physics, sense, outboard };
    let energies = (0..32).filter_map(|n| rotating.line.torus(TAU * f64::from(n) / 32.0));
    let most = energies.map(|torus| rotating.kinetic_energy(&torus).abs()).fold(0.0, f64::max);
    // A charge of the other sign can take up at most half of it.
    if let Some(heavy) = rotating.species.iter().find(|own| own.mass * most > 2.0 * DEEPEST * own.temperature) {
        let cause = format!("the centrifugal force would throw all of `{}` onto the outboard midplane", heavy.name);
        let remedy = format!("check `species.{}.mass`, or set `physics.centrifugal` to false", heavy.name);
        return Err(Refusal::new("physics.rotation", cause, remedy));
    }
    Ok(Arc::new(rotating))
}

impl RotatingLine {
    /// Ω² where there is a centrifugal force.
    fn square(&self) -> f64 {
        if self.physics.centrifugal { self.physics.rotation.powi(2) } else { 0.0 }
    }

    /// K.
    fn kinetic_energy(&self, torus: &Torus) -> f64 {
        0.5 * self.square() * (torus.major.powi(2) - self.outboard.major.powi(2))
    }

    /// Φ, ∂Φ/∂K, and ∂Φ/∂r at a fixed K. The last two keep the derivatives of the charge at zero.
    fn potential(&self, kinetic: f64) -> [f64; 3] {
        let sum = |potential: f64, term: &dyn Fn(&Species, f64) -> f64| {
            let each = self.species.iter().map(|own| {
                let energy = (own.charge * potential - own.mass * kinetic) / own.temperature;
                own.charge * own.density * term(own, energy.clamp(-2.0 * DEEPEST, 2.0 * DEEPEST))
            });
            each.sum::<f64>()
        };
        // As changes from θ = 0, where a case may be neutral only to its rounding.
        let reach = self.species.iter().map(|own| (own.mass * kinetic / own.charge).abs()).fold(0.0, f64::max);
        let potential = if reach == 0.0 {
            0.0
        } else {
            root(|potential| -sum(potential, &|_, energy| (-energy).exp_m1()), [-reach, reach])
        };
        let screening = sum(potential, &|own, energy| (-energy).exp() * own.charge / own.temperature);
        let inertia = sum(potential, &|own, energy| (-energy).exp() * own.mass / own.temperature);
        let gradient = sum(potential, &|own, energy| {
            (-energy).exp_m1() * own.density_gradient + (-energy).exp() * energy * own.temperature_gradient
        });
        [potential, inertia / screening, -gradient / screening]
    }

    fn terms(&self, metric: &Metric, torus: Torus) -> Rotating {
        let Physics { rotation, rotation_gradient: gradient, centrifugal, .. } = self.physics;
        let (Torus { major, normal, tangent, toroidal, .. }, outboard) = (torus, self.outboard);
        let lever = self.sense * major * toroidal;
        let first_order = Rotating {
            coriolis_drift: metric.across([toroidal * normal, tangent]).map(|own| -2.0 * self.sense * rotation * own),
            parallel_drive: gradient * lever,
            levers: [lever, rotation * major * major, self.sense * self.line.flux_gradient()],
            ..Rotating::default()
        };
        if !centrifugal || rotation == 0.0 {
            return first_order;
        }
        let kinetic = self.kinetic_energy(&torus);
        let [potential, by_kinetic, by_radius] = self.potential(kinetic);
        // ∇K = Ω² R ∇R − drive ∇r, and b × ∇r/B is −1 along ∇y.
        let drive = 2.0 * kinetic * gradient / rotation + self.square() * outboard.major * outboard.shift;
        let [x, y] = metric.across([normal, toroidal * tangent]).map(|own| self.square() * major * own);
        let slope = self.square() * major * torus.slope;
        Rotating {
            potential: [potential, by_kinetic * slope],
            kinetic_energy: [kinetic, slope],
            electric_drift: [by_kinetic * x, by_kinetic * (y + drive) - by_radius],
            centrifugal_drift: [-x, -y],
            centrifugal_drive: drive,
            ..first_order
        }
    }
}

impl FieldLine for RotatingLine {
    fn metric(&self, theta: f64) -> Metric {
        let metric = self.line.metric(theta);
        self.line.torus(theta).map_or(metric, |torus| Metric { rotating: self.terms(&metric, torus), ..metric })
    }

    fn torus(&self, theta: f64) -> Option<Torus> {
        self.line.torus(theta)
    }

    /// It is at rest.
    fn with_beta_gradient(&self, gradient: f64) -> Option<Box<dyn FieldLine>> {
        self.line.with_beta_gradient(gradient)
    }

    fn beta_gradient(&self) -> f64 {
        self.line.beta_gradient()
    }

    fn frame(&self, theta: f64) -> Frame {
        self.line.frame(theta)
    }

    fn twist(&self) -> f64 {
        self.line.twist()
    }

    fn safety_factor(&self) -> f64 {
        self.line.safety_factor()
    }

    fn flux_gradient(&self) -> f64 {
        self.line.flux_gradient()
    }

    fn major_radius(&self) -> f64 {
        self.line.major_radius()
    }
}
