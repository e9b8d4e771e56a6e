//! The distribution about which f is stored, and towards which the buffers drag it.

use crate::grid::radial_measure;
use crate::model::{Maxwellian, Model};
use numerics::quadrature::gauss_legendre;
use numerics::splines::Spline;
use std::f64::consts::TAU;

/// A place in phase space.
#[derive(Clone, Copy)]
pub struct Place {
    pub radius: f64,
    pub angle: f64,
    /// w = v∥B.
    pub velocity: f64,
    pub moment: f64,
}

pub struct Equilibrium<'a> {
    model: &'a Model,
    maxwellian: Maxwellian,
    /// Ψ(r) = ∫ G (dΦ/dr)/(B dl/dχ) dr. Orbits keep Ψ − ρ* (m/Z) G v∥/B.
    flux: Spline,
    /// Of Ψ: r or, since that is singular on the axis, r².
    radius: Spline,
    range: [f64; 2],
    /// The strongest field anywhere.
    strongest: f64,
}

impl<'a> Equilibrium<'a> {
    pub fn new(model: &'a Model, maxwellian: Maxwellian) -> Self {
        let (torus, [inner, outer]) = (&model.plasma.torus, model.plasma.torus.annulus.range);
        // In a screw pinch the two Maxwellians are one, and any Ψ will do.
        let slope = |radius: f64| {
            if torus.is_pinch() { 1.0 } else { radial_measure(&model.plasma, radius) / torus.connection(radius) }
        };
        let radii: Vec<f64> = (0..=256).map(|n| inner + (outer - inner) * f64::from(n) / 256.0).collect();
        let flux = |&radius: &f64| {
            gauss_legendre(16, inner, radius).iter().map(|&(radius, weight)| weight * slope(radius)).sum()
        };
        let fluxes: Vec<f64> = radii.iter().map(flux).collect();
        let maxwellian = if torus.is_pinch() { Maxwellian::Local } else { maxwellian };
        let powers: Vec<f64> = radii.iter().map(|radius| radius.powi(1 + i32::from(model.grid.axis))).collect();
        Self {
            model,
            maxwellian,
            flux: Spline::new(&radii, &fluxes),
            radius: Spline::new(&fluxes, &powers),
            range: [0.0, fluxes[256]],
            strongest: torus.field_range(outer)[1],
        }
    }

    /// A radius that is constant along an orbit, and near its middle. `energy` is per mass.
    ///
    /// The canonical momentum is shifted by a smooth stand-in for the mean of v∥/B along a passing orbit, without which the
    /// plasma would flow (Angelino et al., Phys. Plasmas 13, 052304 (2006)).
    fn orbit_radius(&self, place: Place, field: f64, energy: f64) -> f64 {
        let (plasma, annulus) = (&self.model.plasma, &self.model.plasma.torus.annulus);
        let (strongest, ripple) = (self.strongest, annulus.radius / annulus.major_radius);
        let spare = (energy - place.moment * strongest).max(0.0);
        let mean = (2.0 * (energy - place.moment)).max(0.0).sqrt() * spare.powi(2)
            / (spare.powi(2) + (ripple * place.moment).powi(2));
        let shift = plasma.rho_star * plasma.ion.mass / plasma.ion.charge
            * (plasma.torus.diamagnetism(place.radius)[0] * place.velocity / (field * field)
                - mean.copysign(place.velocity));
        let flux = self.flux.at(place.radius)[0] - shift;
        // Beyond the walls, r goes on along its tangent.
        let inside = flux.clamp(self.range[0], self.range[1]);
        let [radius, slope] = self.radius.at(inside);
        let radius = radius + slope * (flux - inside);
        if self.model.grid.axis { self.rounded(radius) } else { radius }
    }

    /// A smooth radius from its square, which is negative on an orbit that passes the axis. No profile can be sharper there
    /// than those orbits are wide, but one with a slope on the axis would be a cone.
    fn rounded(&self, square: f64) -> f64 {
        let (plasma, annulus) = (&self.model.plasma, &self.model.plasma.torus.annulus);
        let potato = (2.0 * annulus.safety_factor(0.0) * plasma.gyroradius() / annulus.major_radius).powf(2.0 / 3.0);
        (0.5 * (square + square.hypot((potato * annulus.major_radius).powi(2)))).sqrt()
    }

    pub fn at(&self, place: Place) -> f64 {
        let (plasma, ion) = (&self.model.plasma, &self.model.plasma.ion);
        let field = plasma.torus.field_strength(place.radius, place.angle);
        let energy = 0.5 * (place.velocity / field).powi(2) + place.moment * field;
        let radius = match self.maxwellian {
            Maxwellian::Canonical => self.orbit_radius(place, field, energy),
            Maxwellian::Local if self.model.grid.axis && self.model.is_full_torus() => {
                self.rounded(place.radius.powi(2))
            }
            Maxwellian::Local => place.radius,
        };
        let ([density, temperature], freedoms) =
            (plasma.ions(radius), if self.model.grid.drift_kinetic() { 1 } else { 3 });
        let maxwellian = |variance: f64| (TAU * variance).sqrt().powi(-freedoms) * (-energy / variance).exp();
        let thermal = maxwellian(temperature / ion.mass);
        let Some(fast) = self.model.fast_particles else { return density * thermal };
        // Two shifted Maxwellians, with the v∥ that the orbit has where B = 1, so that they stay put (Zarzoso et al., Phys.
        // Plasmas 19, 022102 (2012)). An orbit that never gets there continues the hyperbolic cosine smoothly.
        let (variance, speed) = (fast.temperature * ion.temperature / ion.mass, fast.velocity * ion.thermal_speed());
        let square = 2.0 * (energy - place.moment) * (speed / variance).powi(2);
        let bumps = if square > 0.0 { square.sqrt().min(600.0).cosh() } else { (0.5 * square).exp() };
        let beams = maxwellian(variance) * bumps * (-0.5 * speed * speed / variance).exp();
        density * ((1.0 - fast.fraction) * thermal + fast.fraction * beams)
    }

    /// Its derivatives with respect to r, χ and w, per cell of the grid.
    pub fn slopes(&self, place: Place) -> [f64; 3] {
        const PART: f64 = 1e-4;
        let grid = &self.model.grid;
        let moved: [&dyn Fn(f64) -> Place; 3] = [
            &|part| Place { radius: place.radius + part * grid.radial_spacing, ..place },
            &|part| Place { angle: place.angle + part * grid.angle_spacing(), ..place },
            &|part| Place { velocity: place.velocity + part * grid.velocity_spacing, ..place },
        ];
        moved.map(|moved| (self.at(moved(PART)) - self.at(moved(-PART))) / (2.0 * PART))
    }
}
