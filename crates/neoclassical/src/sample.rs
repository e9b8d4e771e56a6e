//! One solution of the equation: on one grid, and at one radial electric field.

use crate::basis::{Basis, Orbits};
use crate::collisions::Collisions;
use crate::elimination::Elimination;
use crate::equation::{Equation, Forces, Moments};
use crate::grid::Grid;
use crate::model::Model;
use crate::modes::ranked;
use crate::speeds::Speeds;
use numerics::gmres::Limits;
use plasma::Species;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The vectors that GMRES may hold.
const CAPACITY: usize = 150;
/// In each factor of e in E_r.
const RUNGS: f64 = 8.0;
/// What the coupling of speeds may cost for each group, in cubes of its blocks' sizes.
const COUPLING_WORK: f64 = 1e11;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Request {
    pub grid: Grid,
    /// E_r.
    pub field: f64,
    /// Whether the response to an inductive field is wanted too.
    pub conductivity: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    /// Each species' Γ, Q and ⟨u∥B⟩, and then ⟨j·B⟩, the conductivity and E_r.
    pub values: Vec<f64>,
    /// Whether the iteration reached its tolerance, with fluxes that make entropy.
    pub solved: bool,
    pub iterations: usize,
}

/// The places in [`Sample::values`] after the species'.
pub const CURRENT: usize = 0;
pub const CONDUCTIVITY: usize = 1;
pub const FIELD: usize = 2;

/// It keeps its last equation and factors, but what it gives does not depend on what it gave before.
pub struct Sampler {
    model: Model,
    /// For each number of speeds.
    collisions: HashMap<usize, Collisions>,
    equation: Option<(Grid, Equation)>,
    /// With the E_r for which they were found.
    factors: Option<(f64, Elimination)>,
}

impl Model {
    /// The modes that are always solved with all of a species' speeds together: those that hold the density, the momentum
    /// and the energy, and more as the speeds come closer and so diffuse faster into each other.
    fn coupled_modes(grid: Grid) -> usize {
        (grid.0[2] / 2).max(2)
    }

    /// The Legendre modes of each speed of each species, when the most is `pitch`.
    fn pitch_modes(&self, pitch: usize, speeds: &Speeds) -> Vec<usize> {
        let modes = |share: f64| (2 * (0.5 * share * pitch as f64).ceil() as usize).clamp(pitch.min(8), pitch);
        self.species.iter().flat_map(|own| speeds.nodes.iter().map(|&x| modes(self.pitch_share(own, x)))).collect()
    }

    /// The modes in which each group is solved together: those that are `mixed`, as far as the work is affordable.
    /// There are none if not even the least are.
    fn coupling(&self, grid: Grid, mixed: &[usize]) -> Option<Vec<usize>> {
        let columns = grid.0[2] * self.species.len() / mixed.len();
        let most =
            (COUPLING_WORK / (columns as f64 * grid.functions(&self.surface, self.is_stellarator())).powi(3)) as usize;
        (most >= Self::coupled_modes(grid))
            .then(|| mixed.iter().map(|&own| own.clamp(Self::coupled_modes(grid), most)).collect())
    }

    /// The unknowns of a grid, the bytes that it needs, and the operations of its elimination.
    pub(crate) fn size(&self, grid @ Grid([pitch, _, speeds]): Grid) -> [f64; 3] {
        let (functions, columns) =
            (grid.functions(&self.surface, self.is_stellarator()), (speeds * self.species.len()) as f64);
        let (unknowns, coupled) = (functions * columns * pitch as f64, (Self::coupled_modes(grid) * speeds) as f64);
        let blocks = self.pitch_modes(pitch, &Speeds::new(speeds)).iter().sum::<usize>() as f64;
        let entries = functions * functions * (blocks + columns * coupled + (3 * speeds * speeds + 20) as f64);
        let work = functions.powi(3) * (2.5 * blocks + 2.0 * columns * coupled * speeds as f64);
        [unknowns, 8.0 * (entries + CAPACITY as f64 * unknowns), work]
    }

    /// Σ ZΓ of a sample's values, and Σ |ZΓ|.
    pub(crate) fn radial_current(&self, values: &[f64]) -> [f64; 2] {
        let each = || self.species.iter().zip(values.chunks(3)).map(|(own, moments)| own.charge * moments[0]);
        [each().sum(), each().map(f64::abs).sum()]
    }
}

/// Whether the sum of fluxes times forces is positive, but for a little of its terms. Past the resonance the local
/// equation has false solutions, which break that.
fn makes_entropy(species: &[Species], forces: &[Forces], moments: &[Moments]) -> bool {
    let terms = species.iter().zip(forces).zip(moments).flat_map(|((own, forces), moments)| {
        let convected = own.temperature * moments.particle;
        [convected * forces.density, (moments.heat - 1.5 * convected) * forces.temperature]
    });
    terms.map(|own| own + 0.1 * own.abs()).sum::<f64>() >= 0.0
}

impl Sampler {
    pub fn new(model: Model) -> Self {
        Self { model, collisions: HashMap::new(), equation: None, factors: None }
    }

    /// Each species' moments under these forces, the steps that were taken, and whether they sufficed.
    pub fn respond(&mut self, grid: Grid, field: f64, forces: &[Forces]) -> Option<(Vec<Moments>, usize, bool)> {
        let (model, Grid([pitch, modes, speeds])) = (&self.model, grid);
        if self.equation.as_ref().is_none_or(|own| own.0 != grid) {
            (self.equation, self.factors) = (None, None);
            let orbits = if model.is_stellarator() { Orbits::Full } else { Orbits::Magnetic };
            let basis = Basis::new(&model.surface, &ranked(&model.surface, modes), orbits)?;
            let collisions = self.collisions.entry(speeds).or_insert_with(|| Collisions::new(&model.species, speeds));
            let modes = model.pitch_modes(pitch, &collisions.speeds);
            self.equation = Some((grid, Equation::new(basis, &model.species, collisions, modes)));
        }
        // Factors serve near their own field too, so they are found only on a ladder of fields.
        let scale = model.field_scale();
        let rung = scale * (((field / scale).asinh() * RUNGS).round() / RUNGS).sinh();
        let equation = &self.equation.as_ref()?.1;
        let (mixed, least) = (equation.mixed_modes(), vec![Model::coupled_modes(grid); model.species.len()]);
        let eliminate = |field: f64, coupled: Option<Vec<usize>>| {
            equation.eliminate(model.rho_star * field, coupled.as_ref().unwrap_or(&least))
        };
        let usual = model.coupling(grid, &mixed).filter(|_| !model.is_stellarator());
        self.factors.take_if(|own| own.0 != rung);
        let factors = &self.factors.get_or_insert_with(|| (rung, eliminate(rung, usual))).1;
        // The rigid rotation of a symmetric plasma is nearly free, so an error in it leaves a small residual.
        // An inductive field exerts no net force to drive that.
        let is_inductive = forces.iter().all(|own| own.density == 0.0 && own.temperature == 0.0);
        let tolerance = if model.is_stellarator() { 1e-7 } else { 1e-9 } * if is_inductive { 100.0 } else { 1.0 };
        let mut solution = vec![0.0; equation.unknowns()];
        let mut iterate = |factors: &Elimination, steps: usize| {
            let limits = Limits { tolerance, capacity: CAPACITY, steps };
            let ending = equation.solve((factors, &limits), forces, model.rho_star * field, &mut solution);
            ending.residual.is_finite().then_some((ending.steps, ending.residual <= 10.0 * tolerance))
        };
        let (mut steps, mut solved) = iterate(factors, CAPACITY)?;
        if !solved {
            self.factors = None;
            // Ions that collide often with each other move as one fluid.
            let joint = model.coupling(grid, &[mixed.iter().copied().max()?]);
            let again = iterate(&eliminate(field, joint.or(model.coupling(grid, &mixed))), 3 * CAPACITY)?;
            (steps, solved) = (steps + again.0, again.1);
        }
        Some((equation.moments(&solution), steps, solved))
    }

    /// There is none if the equation is singular.
    pub fn solve(&mut self, Request { grid, field, conductivity }: Request) -> Option<Sample> {
        let species = self.model.species.clone();
        // In a tokamak E_r only turns the whole plasma rigidly.
        let (felt, rigid) = if self.model.is_stellarator() { (field, 0.0) } else { (0.0, field * self.model.lever()) };
        let gradients = Vec::from_iter(species.iter().map(|own| Forces {
            density: own.density_gradient + own.charge * felt / own.temperature,
            temperature: own.temperature_gradient,
            inductive: 0.0,
        }));
        let current = |moments: &[Moments]| {
            species.iter().zip(moments).map(|(own, moments)| own.charge * own.density * moments.flow).sum::<f64>()
        };
        let (moments, mut iterations, mut solved) = self.respond(grid, felt, &gradients)?;
        solved &= felt == 0.0 || makes_entropy(&species, &gradients, &moments);
        let mut values = Vec::from_iter(moments.iter().flat_map(|own| [own.particle, own.heat, own.flow + rigid]));
        let mut own = [current(&moments), 0.0, field];
        if conductivity {
            let driven =
                self.respond(grid, felt, &vec![Forces { inductive: 1.0, ..Forces::default() }; species.len()])?;
            (own[CONDUCTIVITY], iterations, solved) = (current(&driven.0), iterations + driven.1, solved && driven.2);
        }
        values.extend(own);
        Some(Sample { values, solved, iterations }).filter(|own| own.values.iter().all(|value| value.is_finite()))
    }
}
