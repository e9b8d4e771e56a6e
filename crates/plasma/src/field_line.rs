//! What a flux tube needs to know of an equilibrium.

use crate::{Boozer, Frame, Metric, Sampled, Torus};

/// One field line of an equilibrium's reference surface. θ = 0 is the middle of the tube: in a tokamak,
/// the outboard midplane.
pub trait FieldLine: Send + Sync {
    /// The metric at any θ, with the terms that shear makes grow along the line.
    fn metric(&self, theta: f64) -> Metric;

    fn frame(&self, theta: f64) -> Frame;

    /// There is none without an axis of symmetry.
    fn torus(&self, _theta: f64) -> Option<Torus> {
        None
    }

    /// The shift of kx/ky over one poloidal turn: (kx, ky) at θ + 2π is (kx + twist × ky, ky) at θ. In a
    /// stellarator that holds only on average.
    fn twist(&self) -> f64;

    /// |q|.
    fn safety_factor(&self) -> f64;

    /// dψ/dr in B_ref L_ref, which turns a toroidal mode number into ky.
    fn flux_gradient(&self) -> f64;

    /// R₀, the length that sets the drift and transit times.
    fn major_radius(&self) -> f64;

    /// ŝ of a tokamak's surface whose half-width is this.
    fn shear(&self, radius: f64) -> f64 {
        self.twist() * radius / (std::f64::consts::TAU * self.safety_factor() * self.flux_gradient())
    }

    /// The equilibrium's dβ/dr, which parts the curvature drift from the ∇B drift.
    fn beta_gradient(&self) -> f64 {
        let metric = self.metric(0.0);
        2.0 * metric.field_strength.powi(2) * (metric.gradient_drift[1] - metric.curvature_drift[1])
    }

    /// The same surface and shear in force balance with another dβ/dr, if it is a tokamak's.
    fn with_beta_gradient(&self, _gradient: f64) -> Option<Box<dyn FieldLine>> {
        None
    }

    /// The field periods in one poloidal turn of a stellarator, whose turns all differ.
    fn field_periods(&self) -> Option<f64> {
        None
    }

    /// Its whole surface in Boozer's angles. Arrays do not give one.
    fn boozer(&self) -> Option<Boozer> {
        self.torus(0.0).filter(|_| self.flux_gradient() > 0.0)?;
        let [major_radius, safety_factor] = [self.major_radius(), self.safety_factor()];
        Some(Boozer::of_tokamak(&|theta| self.metric(theta), major_radius, safety_factor, self.flux_gradient()))
    }

    /// The arrays that it was given as, if it was.
    fn samples(&self) -> Option<&Sampled> {
        None
    }

    /// The shift of kx/ky that makes k·∇x/|∇x|² the same at both ends of a tube of so many turns. With
    /// stellarator symmetry it makes all of k⊥ so (Martin et al., Plasma Phys. Control. Fusion 60, 095008 (2018)).
    fn end_shift(&self, turns: f64) -> f64 {
        let tilt = |side: f64| {
            let [xx, xy, _] = self.metric(side * std::f64::consts::PI * turns).perpendicular;
            xy / xx
        };
        if self.field_periods().is_some() { tilt(1.0) - tilt(-1.0) } else { self.twist() * turns }
    }
}

impl FieldLine for Sampled {
    fn metric(&self, theta: f64) -> Metric {
        let weights = self.weights(theta);
        Metric::of(std::array::from_fn(|part| weights.iter().map(|&(n, weight)| weight * self.values[n][part]).sum()))
    }

    /// The arrays say nothing of its place, so it is straight.
    fn frame(&self, theta: f64) -> Frame {
        let length = theta / self.metric(0.0).parallel_gradient;
        Frame { position: [0.0, 0.0, length], normal: [1.0, 0.0, 0.0], binormal: [0.0, 1.0, 0.0] }
    }

    fn twist(&self) -> f64 {
        self.end_shift(self.turns()) / self.turns()
    }

    fn safety_factor(&self) -> f64 {
        1.0 / (self.major_radius * self.metric(0.0).parallel_gradient)
    }

    fn flux_gradient(&self) -> f64 {
        0.0
    }

    fn major_radius(&self) -> f64 {
        self.major_radius
    }

    /// Each has one well of |B|.
    fn field_periods(&self) -> Option<f64> {
        let wells = self.values.windows(3).filter(|near| near[1][0] < near[0][0] && near[1][0] <= near[2][0]);
        Some((wells.count() as f64 / self.turns()).max(1.0))
    }

    fn samples(&self) -> Option<&Sampled> {
        Some(self)
    }
}
