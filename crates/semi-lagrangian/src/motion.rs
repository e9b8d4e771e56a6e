//! The motion of guiding centres, in cells of the grid per unit time.
//!
//! With H = (m/Z)(v∥²/2 + μB) + ⟨φ⟩ at fixed v∥/B, F = dΦ/dr, Λ = B dl/dφ and ι = 1/q:
//!
//! ```text
//! ṙ = −ρ* H_χ/F      χ̇ = ιw/Λ + ρ* H_r/F      φ̇ = w/Λ      d(w/B²)/dt = −(Z/m)(ι H_χ + H_φ)/Λ
//! ```
//!
//! These are the markers' equations without the drifts' small part along the field. They conserve H, the grid's measure
//! and, with no φ, Ψ − ρ* (m/Z) w/B².

use crate::advection::{get, wrap};
use crate::grid::{Grid, LEAD};
use crate::model::Model;
use fearless_simd::prelude::*;
use numerics::simd::{Real, Vector};

/// The rows of a ring: the factors of w² and of μ in ṙ, χ̇ and ẇ; then those of wṙ and wχ̇ in the potential's part of ẇ.
pub const TERMS: usize = 8;
/// The potential's ṙ, χ̇, and the part of ẇ that its parallel force gives; then ⟨φ⟩ itself.
pub const FORCES: usize = 4;

/// The [`TERMS`] at one place.
pub fn terms(model: &Model, radius: f64, angle: f64) -> [f64; TERMS] {
    const STEP: f64 = 1e-5;
    let (plasma, torus, grid) = (&model.plasma, &model.plasma.torus, &model.grid);
    let (field, outward) = (torus.field_strength(radius, angle), STEP * radius);
    let by_r = (torus.field_strength(radius + outward, angle) - torus.field_strength(radius - outward, angle))
        / (2.0 * outward);
    let by_chi =
        (torus.field_strength(radius, angle + STEP) - torus.field_strength(radius, angle - STEP)) / (2.0 * STEP);
    let drift = plasma.rho_star * plasma.ion.mass / (plasma.ion.charge * torus.toroidal_flux_gradient(radius));
    let (radial, poloidal) = (-drift * by_chi / grid.radial_spacing, drift * by_r / grid.angle_spacing());
    let mirror = by_chi * torus.transform(radius) / (torus.line_length(radius) * grid.velocity_spacing);
    let (cube, stretch) = (field.powi(3), 2.0 / (field * grid.velocity_spacing));
    let carried = [by_r * grid.radial_spacing, by_chi * grid.angle_spacing()].map(|slope| stretch * slope);
    [radial / cube, radial, poloidal / cube, poloidal, mirror / field, -mirror * field * field, carried[0], carried[1]]
}

pub struct Motion<T> {
    wide: usize,
    planes: usize,
    /// `[r][term]` and `[r][φ][force]`, of wide rows.
    pub terms: Vec<T>,
    pub forces: Vec<T>,
    /// Of the μ whose forces those are.
    pub moment: T,
    /// 1 if the potential moves the particles, else 0.
    nonlinear: T,
    /// Whether there are magnetic drifts.
    curved: bool,
    /// By ring: φ̇/w, and the cells in χ for each in φ along a field line.
    pub streaming: Vec<[f64; 2]>,
}

/// The rows of one ring of one plane.
#[derive(Clone, Copy)]
pub struct Line<'a, T> {
    terms: &'a [T],
    forces: &'a [T],
    wide: usize,
    moment: T,
    nonlinear: T,
    curved: bool,
}

impl<T: Real> Motion<T> {
    pub fn new(model: &Model) -> Self {
        let (grid, torus, wide): (&Grid, _, _) = (&model.grid, &model.plasma.torus, model.grid.wide());
        let mut rows = vec![T::default(); grid.rings * TERMS * wide];
        for (ring, rows) in rows.chunks_mut(TERMS * wide).enumerate() {
            for point in 0..grid.angles {
                let values = terms(model, grid.radius(ring), grid.angle(point));
                rows.chunks_mut(wide).zip(values).for_each(|(row, value)| row[LEAD + point] = T::from_f64(value));
            }
            rows.chunks_mut(wide).for_each(|row| wrap(row, grid.angles));
        }
        let along = |radius: f64| {
            [
                1.0 / (torus.line_length(radius) * grid.plane_spacing()),
                torus.transform(radius) * grid.plane_spacing() / grid.angle_spacing(),
            ]
        };
        Self {
            wide,
            planes: grid.planes,
            terms: rows,
            forces: vec![T::default(); grid.rings * grid.planes * FORCES * wide],
            moment: T::default(),
            nonlinear: T::from_f64(model.plasma.nonlinear.into()),
            curved: !torus.is_pinch(),
            streaming: (0..grid.rings).map(|ring| along(grid.radius(ring))).collect(),
        }
    }

    #[inline(always)]
    pub fn line(&self, ring: usize, plane: usize) -> Line<'_, T> {
        Line {
            terms: &self.terms[ring * TERMS * self.wide..][..TERMS * self.wide],
            forces: &self.forces[(ring * self.planes + plane) * FORCES * self.wide..][..FORCES * self.wide],
            wide: self.wide,
            moment: self.moment,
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

    pub fn term(&self, which: usize) -> &'a [T] {
        &self.terms[which * self.wide + LEAD..]
    }

    /// ṙ or, with `which` = 1, χ̇ without streaming.
    #[inline(always)]
    pub fn drift<S: Simd>(&self, simd: S, which: usize, square: T, at: usize) -> Vector<S, T> {
        if !self.curved {
            return get(simd, self.forces, which * self.wide + at) * self.nonlinear;
        }
        let magnetic = get(simd, self.terms, 2 * which * self.wide + at)
            .mul_add(square, get(simd, self.terms, (2 * which + 1) * self.wide + at) * self.moment);
        get(simd, self.forces, which * self.wide + at).mul_add(self.nonlinear, magnetic)
    }

    /// The coefficients of ẇ as a polynomial in w.
    #[inline(always)]
    pub fn acceleration<S: Simd>(&self, simd: S, at: usize) -> [Vector<S, T>; 3] {
        let term = numerics::inlined!(|which: usize| get(simd, self.terms, which * self.wide + at));
        let force = numerics::inlined!(|which: usize| get(simd, self.forces, which * self.wide + at) * self.nonlinear);
        if !self.curved {
            let zero = numerics::elementary::constant::<S, T>(simd, 0.0);
            return [force(2), zero, zero];
        }
        [term(5).mul_add(self.moment, force(2)), term(6).mul_add(force(0), term(7) * force(1)), term(4)]
    }
}
