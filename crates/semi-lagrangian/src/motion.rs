//! The [orbits](equations::orbit) of guiding centres, tabulated in cells of the grid per unit time.
//!
//! The grid's velocity is w = v∥B. Its model of the field is Boozer's with B = Λ∇φ, where Λ = B dl/dφ, and no current.
//! That leaves out the drifts' small part along the field. With H = (m/Z)(v∥²/2 + μB) + ⟨φ⟩ at fixed v∥/B, F = dΦ/dr
//! and ι = 1/q, the orbits then come to
//!
//! ```text
//! ṙ = −ρ* H_χ/F      χ̇ = ιw/Λ + ρ* H_r/F      φ̇ = w/Λ      d(w/B²)/dt = −(Z/m)(ι H_χ + H_φ)/Λ
//! ```
//!
//! The pressure gradient of a shaped equilibrium makes the curvature differ from ∇B/B. With its [G](global::torus::Torus::diamagnetism)
//! that adds −ρ* (m/Z) (G′/G) w²/B²F to χ̇, and the last equation is then for Gw/B², with G times its right side.
//!
//! They conserve H, the grid's measure and, with no φ, Ψ − ρ* (m/Z) Gw/B².

use crate::advection::{get, wrap};
use crate::grid::LEAD;
use crate::layout::Patch;
use crate::model::Model;
use equations::geometry::{Boozer, Components, Geometry};
use equations::orbit::{GuidingCentre, Orbit, Particle, Potentials};
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

/// The first rows of both tables: ṙ, χ̇ without streaming, and ẇ. Among the terms they are the values at w = 0. Among
/// the forces they are the potential's part, with only its parallel force in ẇ.
pub const RADIAL: usize = 0;
pub const POLOIDAL: usize = 1;
pub const PARALLEL: usize = 2;
/// The last of the forces is ⟨φ⟩ itself.
pub const POTENTIAL: usize = 3;
pub const FORCES: usize = 4;
/// The terms go on with the factors of w² in those three, those of w and w³ in ẇ, and [`Site::carried`].
const QUADRATIC: usize = 3;
const LINEAR: usize = 6;
const THIRD: usize = 7;
const CARRIED: usize = 8;
const TERMS: usize = 10;
/// For a device.
pub const ROW_NAMES: [(&str, usize); 9] = [
    ("RADIAL", RADIAL),
    ("POLOIDAL", POLOIDAL),
    ("PARALLEL", PARALLEL),
    ("POTENTIAL", POTENTIAL),
    ("QUADRATIC", QUADRATIC),
    ("LINEAR", LINEAR),
    ("THIRD", THIRD),
    ("CARRIED", CARRIED),
    ("TERMS", TERMS),
];

/// The ions at one point of the poloidal plane.
pub struct Site {
    particle: Particle,
    radius: f64,
    field: Boozer<f64>,
    /// G′/G.
    pressure: f64,
    /// The grid's, in r, χ and φ, and in w.
    spacing: Components<f64>,
    velocity_spacing: f64,
}

/// The motion with no potential.
pub struct Rates {
    pub radial: f64,
    /// χ̇ from the drifts, and from streaming.
    pub poloidal: f64,
    pub streaming: f64,
    pub toroidal: f64,
    pub parallel: f64,
}

/// What turns a ring's derivatives of ⟨φ⟩ into its forces.
#[derive(Clone, Copy)]
pub struct Response {
    /// ṙ over ∂/∂χ.
    pub radial: f64,
    /// χ̇ over the change across a cell in r.
    pub poloidal: f64,
    /// ẇ/B² over ι ∂/∂χ + ∂/∂φ.
    pub parallel: f64,
}

impl Site {
    pub fn new(model: &Model, radius: f64, angle: f64) -> Self {
        const STEP: f64 = 1e-5;
        let (plasma, torus, grid) = (&model.plasma, &model.plasma.torus, &model.grid);
        let change = |outward: f64, around: f64| {
            torus.field_strength(radius + outward, angle + around)
                - torus.field_strength(radius - outward, angle - around)
        };
        Self {
            particle: Particle::new(plasma.rho_star, plasma.ion.mass, plasma.ion.charge),
            radius,
            field: Boozer {
                strength: torus.field_strength(radius, angle),
                strength_by_radius: change(STEP * radius, 0.0) / (2.0 * STEP * radius),
                strength_by_angle: change(0.0, STEP) / (2.0 * STEP),
                poloidal: 0.0,
                toroidal: torus.line_length(radius),
                poloidal_slope: 0.0,
                flux_gradient: torus.toroidal_flux_gradient(radius),
                transform: torus.transform(radius),
            },
            pressure: torus.diamagnetism(radius)[1],
            spacing: Components::new(grid.radial_spacing, grid.angle_spacing(), grid.plane_spacing()),
            velocity_spacing: grid.velocity_spacing,
        }
    }

    fn orbit(&self, velocity: f64, moment: f64) -> Orbit<f64> {
        let centre = GuidingCentre { radius: self.radius, velocity: velocity / self.field.strength.powi(2), moment };
        let curl = Components::new(0.0, -self.pressure * self.field.toroidal, 0.0);
        Orbit::new(&self.particle, &Geometry { curl, ..self.field.geometry(0.0) }, &centre)
    }

    /// The factors of wṙ and of wχ̇ in ẇ. They arise because w = B² (v∥/B) changes wherever B does.
    fn rescaled(&self) -> [f64; 2] {
        let (field, spacing) = (&self.field, self.spacing);
        [field.strength_by_radius * spacing.radial, field.strength_by_angle * spacing.poloidal]
            .map(|change| 2.0 * change / (field.strength * self.velocity_spacing))
    }

    /// The same for the E×B drift, which also carries G v∥/B.
    pub fn carried(&self) -> [f64; 2] {
        let [outward, around] = self.rescaled();
        [outward - self.pressure * self.spacing.radial / self.velocity_spacing, around]
    }

    /// At this w and μ.
    pub fn rates(&self, velocity: f64, moment: f64) -> Rates {
        let (orbit, spacing, carried) = (self.orbit(velocity, moment), self.spacing, self.rescaled());
        let (radial, poloidal) = (orbit.drift.radial / spacing.radial, orbit.drift.poloidal / spacing.poloidal);
        let streaming = orbit.streaming.poloidal / spacing.poloidal;
        let parallel = orbit.acceleration * self.field.strength.powi(2) / self.velocity_spacing
            + velocity * (carried[RADIAL] * radial + carried[POLOIDAL] * (poloidal + streaming));
        Rates { radial, poloidal, streaming, toroidal: orbit.streaming.toroidal / spacing.toroidal, parallel }
    }

    /// The [`TERMS`] of one μ. The rates are cubic in w, so four values of it give them.
    fn terms(&self, moment: f64) -> [f64; TERMS] {
        let [backward, rest, forward, further] = [-1.0, 0.0, 1.0, 2.0].map(|velocity| {
            let rates = self.rates(velocity, moment);
            [rates.radial, rates.poloidal, rates.parallel]
        });
        let mut terms = [0.0; TERMS];
        for which in [RADIAL, POLOIDAL, PARALLEL] {
            terms[which] = rest[which];
            terms[QUADRATIC + which] = 0.5 * (forward[which] + backward[which]) - rest[which];
        }
        let third = further[PARALLEL] - backward[PARALLEL] - 3.0 * (forward[PARALLEL] - rest[PARALLEL]);
        terms[THIRD] = third / 6.0;
        terms[LINEAR] = 0.5 * (forward[PARALLEL] - backward[PARALLEL]) - terms[THIRD];
        terms[CARRIED..].copy_from_slice(&self.carried());
        terms
    }

    fn response(&self) -> Response {
        let (orbit, spacing) = (self.orbit(0.0, 0.0), self.spacing);
        let to = |electric| orbit.perturbation(&self.particle, &Potentials { electric, magnetic: None }, true);
        Response {
            radial: to(Components::new(0.0, 1.0, 0.0)).drift.radial / spacing.radial,
            poloidal: to(Components::new(1.0 / spacing.radial, 0.0, 0.0)).drift.poloidal / spacing.poloidal,
            parallel: to(Components::new(0.0, 0.0, 1.0)).acceleration / self.velocity_spacing,
        }
    }
}

/// The tables of one μ at a time, on the rings and planes of a patch.
pub struct Motion<T> {
    wide: usize,
    patch: Patch,
    /// `[r][term]` and `[r][φ][force]`, of wide rows.
    pub terms: Vec<T>,
    pub forces: Vec<T>,
    /// For the terms, in their layout: the value at μ = 0, and the factor of μ.
    by_moment: Vec<[f64; 2]>,
    /// For every ring of the grid.
    pub responses: Vec<Response>,
    /// 1 if the potential moves the particles, else 0.
    nonlinear: T,
    /// Whether any term is not zero. In a screw pinch none is.
    pub curved: bool,
    /// For every ring too: φ̇/w, and the cells in χ for each in φ along a field line.
    pub streaming: Vec<[f64; 2]>,
}

/// The rows of one ring of one plane.
#[derive(Clone, Copy)]
pub struct Line<'a, T> {
    terms: &'a [T],
    forces: &'a [T],
    wide: usize,
    nonlinear: T,
    curved: bool,
}

impl<T: Real> Motion<T> {
    pub fn new(model: &Model, patch: Patch) -> Self {
        let (grid, wide) = (&model.grid, model.grid.wide());
        let mut rows = vec![[0.0; 2]; patch.rings.len() * TERMS * wide];
        for (rows, ring) in rows.chunks_mut(TERMS * wide).zip(patch.rings.clone()) {
            for point in 0..grid.angles {
                let site = Site::new(model, grid.radius(ring), grid.angle(point));
                for ((row, none), unit) in rows.chunks_mut(wide).zip(site.terms(0.0)).zip(site.terms(1.0)) {
                    row[LEAD + point] = [none, unit - none];
                }
            }
            rows.chunks_mut(wide).for_each(|row| wrap(row, grid.angles));
        }
        let rings = || (0..grid.rings).map(|ring| Site::new(model, grid.radius(ring), 0.0));
        let streaming = |rates: Rates| [rates.toroidal, rates.streaming / rates.toroidal];
        Self {
            wide,
            terms: rows.iter().map(|term| T::from_f64(term[0])).collect(),
            forces: vec![T::default(); patch.rings.len() * patch.planes.len() * FORCES * wide],
            responses: rings().map(|site| site.response()).collect(),
            nonlinear: T::from_f64(model.plasma.nonlinear.into()),
            curved: rows.iter().any(|term| *term != [0.0; 2]),
            streaming: rings().map(|site| streaming(site.rates(1.0, 0.0))).collect(),
            by_moment: rows,
            patch,
        }
    }

    /// Makes the terms those of this μ.
    pub fn set_moment(&mut self, moment: f64) {
        self.terms
            .iter_mut()
            .zip(&self.by_moment)
            .for_each(|(term, [none, slope])| *term = T::from_f64(none + moment * slope));
    }

    #[inline(always)]
    pub fn line(&self, ring: usize, plane: usize) -> Line<'_, T> {
        let (ring, planes) = (ring - self.patch.rings.start, &self.patch.planes);
        Line {
            terms: &self.terms[ring * TERMS * self.wide..][..TERMS * self.wide],
            forces: &self.forces[(ring * planes.len() + plane - planes.start) * FORCES * self.wide..]
                [..FORCES * self.wide],
            wide: self.wide,
            nonlinear: self.nonlinear,
            curved: self.curved,
        }
    }
}

/// In each, `at` is a place in a wide row.
impl<'a, T: Real> Line<'a, T> {
    pub fn force(&self, which: usize) -> &'a [T] {
        &self.forces[which * self.wide + LEAD..]
    }

    /// The magnetic drifts' ṙ at a point of the ring: its value at w = 0, and the factor of w².
    pub fn radial_drift(&self, point: usize) -> [f64; 2] {
        [RADIAL, QUADRATIC + RADIAL].map(|row| self.terms[row * self.wide + LEAD + point].to_f64())
    }

    /// The [`RADIAL`] or the [`POLOIDAL`] drift, where w² is `square`.
    #[inline(always)]
    pub fn drift<S: Simd>(&self, simd: S, which: usize, square: T, at: usize) -> Vector<S, T> {
        if !self.curved {
            return get(simd, self.forces, which * self.wide + at) * self.nonlinear;
        }
        let magnetic = get(simd, self.terms, (QUADRATIC + which) * self.wide + at)
            .mul_add(square, get(simd, self.terms, which * self.wide + at));
        get(simd, self.forces, which * self.wide + at).mul_add(self.nonlinear, magnetic)
    }

    /// The coefficients of ẇ as a polynomial in w.
    #[inline(always)]
    pub fn acceleration<S: Simd>(&self, simd: S, at: usize) -> [Vector<S, T>; 4] {
        let term = numerics::inlined!(|which: usize| get(simd, self.terms, which * self.wide + at));
        let force = numerics::inlined!(|which: usize| get(simd, self.forces, which * self.wide + at) * self.nonlinear);
        if !self.curved {
            let zero = numerics::elementary::constant::<S, T>(simd, 0.0);
            return [force(PARALLEL), zero, zero, zero];
        }
        let radially = term(CARRIED + RADIAL).mul_add(force(RADIAL), term(LINEAR));
        let linear = term(CARRIED + POLOIDAL).mul_add(force(POLOIDAL), radially);
        [term(PARALLEL) + force(PARALLEL), linear, term(QUADRATIC + PARALLEL), term(THIRD)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site() -> Site {
        let field = Boozer {
            strength: 0.9,
            strength_by_radius: -0.3,
            strength_by_angle: 0.1,
            poloidal: 0.0,
            toroidal: 2.8,
            poloidal_slope: 0.0,
            flux_gradient: 0.5,
            transform: 0.7,
        };
        let (particle, spacing) = (Particle::new(0.02, 3.0, 2.0), Components::new(0.01, 0.05, 0.2));
        Site { particle, radius: 0.5, field, pressure: 0.2, spacing, velocity_spacing: 0.3 }
    }

    #[test]
    fn an_orbit_keeps_its_energy_and_its_toroidal_momentum() {
        let (site, velocity, moment) = (site(), -2.3, 1.7);
        let (rates, Boozer { strength, strength_by_radius, strength_by_angle, .. }) =
            (site.rates(velocity, moment), site.field);
        let [radial, poloidal] =
            [rates.radial * site.spacing.radial, (rates.poloidal + rates.streaming) * site.spacing.poloidal];
        let (parallel, field) =
            (rates.parallel * site.velocity_spacing, strength_by_radius * radial + strength_by_angle * poloidal);
        let energy = velocity * parallel / strength.powi(2) + (moment - velocity * velocity / strength.powi(3)) * field;
        let momentum = (parallel + velocity * (site.pressure * radial - 2.0 * field / strength)) / strength.powi(2);
        let flux = site.field.flux_gradient * site.field.transform / site.field.toroidal * radial;
        assert!(
            energy.abs() < 1e-14 && (flux - site.particle.gyroradius * momentum).abs() < 1e-14,
            "{energy} {momentum}"
        );
    }

    /// A force that depends on the velocity in another way would need more rows.
    #[test]
    fn the_tables_hold_the_whole_motion() {
        let site = site();
        let (none, unit, velocity, moment) = (site.terms(0.0), site.terms(1.0), -2.3, 1.7);
        let term = |row: usize| none[row] + moment * (unit[row] - none[row]);
        let even = |row: usize| term(row) + term(QUADRATIC + row) * velocity * velocity;
        let (exact, along) = (site.rates(velocity, moment), site.rates(1.0, 0.0));
        for (tabulated, exact) in [
            (even(RADIAL), exact.radial),
            (even(POLOIDAL), exact.poloidal),
            (even(PARALLEL) + term(LINEAR) * velocity + term(THIRD) * velocity.powi(3), exact.parallel),
            (along.streaming * velocity, exact.streaming),
            (along.toroidal * velocity, exact.toroidal),
        ] {
            assert!((tabulated / exact - 1.0).abs() < 1e-12, "{tabulated} {exact}");
        }
    }
}
