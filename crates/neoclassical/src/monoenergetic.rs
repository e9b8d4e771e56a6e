//! The transport coefficients of particles of one speed that only scatter in pitch, as DKES and MONKES define them
//! (Hirshman et al., Phys. Fluids 29, 2951 (1986)):
//!
//! ```text
//! ξ b·∇f − (1 − ξ²)(b·∇ ln B)/2 ∂f/∂ξ − (E_r/v) B × ∇r·∇f/⟨B²⟩ − (ν/2v) ∂/∂ξ (1 − ξ²) ∂f/∂ξ = s
//!
//! s₁ = (1 + ξ²) B × ∇B·∇r/2B³,      s₃ = ξB/B₀,      D_ij = ⟨∫ s_i f_j dξ⟩
//! ```
//!
//! B₀ is the mean of |B| over Boozer's angles. Lengths are in L_ref and fields in B_ref. The diffusivity of particles
//! with the speed v is (mv/Ze)² v D₁₁/2.

use crate::basis::{Basis, Orbits};
use crate::elimination::Tridiagonal;
use crate::equation::{DRIFT_PITCH, PARALLEL_PITCH};
use crate::grid::{Accuracy, Grid};
use crate::modes::ranked;
use dense::real::Matrix;
use plasma::Boozer;
use run::summary::Mean;
use serde::{Deserialize, Serialize};

/// In cubes of the blocks' size. It is about a minute of one core. Memory alone would allow hours.
const GREATEST_WORK: f64 = 1e12;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Monoenergetic {
    /// ν/v, in 1/L_ref.
    pub collisionality: f64,
    /// E_r/(v B_ref).
    pub electric_field: f64,
    /// D₁₁, D₃₁, D₁₃ and D₃₃.
    pub radial: Mean,
    pub bootstrap: Mean,
    pub pinch: Mean,
    pub parallel: Mean,
    pub converged: bool,
    pub pitch_modes: usize,
    pub surface_modes: usize,
}

/// D₁₁, D₃₁, D₁₃ and D₃₃ on one grid, for ν/v and E_r/v. Only three Legendre modes are ever held.
pub fn coefficients(
    surface: &Boozer,
    [pitch_modes, surface_modes]: [usize; 2],
    [rate, electric]: [f64; 2],
) -> Option<[f64; 4]> {
    let orbits = if electric == 0.0 { Orbits::Magnetic } else { Orbits::Incompressible };
    let (basis, single) =
        (&Basis::new(surface, &ranked(surface, surface_modes), orbits)?, |value| Matrix::full(1, 1, value));
    let collisions = &Vec::from_iter((0..pitch_modes).map(|l| single(0.5 * rate * (l * (l + 1)) as f64)));
    let system = Tridiagonal {
        basis,
        speeds: &[1.0],
        pitch_modes: &[pitch_modes],
        collisions,
        anchor: &single(rate),
        electric,
        compression: &[],
    };
    let factors = system.eliminate(&[0], 3);
    let sources = [(DRIFT_PITCH, 0.5), (PARALLEL_PITCH, surface.mean_field().recip())].map(|(pitch, scale)| {
        let modes = [&basis.drift, &basis.field, &basis.drift].into_iter().zip(pitch);
        Vec::from_iter(modes.flat_map(|(shape, part)| shape.iter().map(move |own| scale * part * own)))
    });
    let mut responses = sources.clone();
    responses.iter_mut().for_each(|own| factors.solve(basis, &[1.0], own));
    let overlap = |(i, j): (usize, usize)| 2.0 * sources[i].iter().zip(&responses[j]).map(|(a, b)| a * b).sum::<f64>();
    Some([(0, 0), (1, 0), (0, 1), (1, 1)].map(overlap)).filter(|all| all.iter().all(|own| own.is_finite()))
}

impl Monoenergetic {
    /// Refines the grid for ν/v and E_r/v. There is none if the equation is singular.
    pub fn solve(
        surface: &Boozer,
        point @ [collisionality, electric_field]: [f64; 2],
        accuracy: &Accuracy,
    ) -> Option<Self> {
        let mut known = Vec::<(Grid, [f64; 4])>::new();
        let solve = |grid @ Grid([pitch, modes, _]): Grid, _| {
            let old = known.iter().find(|own| own.0 == grid).map(|own| own.1);
            let values = old.or_else(|| coefficients(surface, [pitch, modes], point)).ok_or(())?;
            known.push((grid, values));
            Ok::<_, ()>(values.to_vec())
        };
        // D₃₁ passes through zero, so it counts against at least a hundredth of that of a tokamak with the same ι and as
        // many trapped particles. That follows from what they take from D₃₃.
        let field = surface.field_on(surface.orders().map(|order| 4 * order + 16));
        let mean_square =
            field.len() as f64 / field.iter().map(|own| (surface.mean_field() / own).powi(2)).sum::<f64>();
        let scales = |own: &[f64]| {
            let trapped = 2.0 / 3.0 * mean_square - collisionality * own[3];
            let least = 0.005 * (trapped * surface.across([1, 0]) / surface.along([1, 0]) / surface.mean_field()).abs();
            vec![own[0], own[1].abs().max(least), own[2].abs().max(least), own[3]]
        };
        let fits = |grid: Grid| {
            let functions = grid.functions(surface, electric_field != 0.0);
            160.0 * functions.powi(2) < accuracy.memory && functions.powi(3) * (grid.0[0] as f64) < GREATEST_WORK
        };
        let found = Grid::first(surface, collisionality, accuracy).refine((2, accuracy), fits, solve, scales).ok()?;
        let [radial, bootstrap, pinch, parallel] =
            [0, 1, 2, 3].map(|n| Mean { mean: found.values[n], error: found.errors[n] });
        let (Grid([pitch_modes, surface_modes, _]), converged) = (found.grid, found.error <= accuracy.tolerance);
        Some(Self {
            collisionality,
            electric_field,
            radial,
            bootstrap,
            pinch,
            parallel,
            converged,
            pitch_modes,
            surface_modes,
        })
    }
}
