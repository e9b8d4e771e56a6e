//! The shape of a linear mode along the field line, and the fluxes that it carries.

use super::label::Shape;
use crate::grid::{Grid, Point};
use crate::model::Model;
use crate::operator::Budget;
use crate::setup::{Common, Target};
use crate::step::{Tube, mean_square};
use crate::terms;
use numerics::Complex;
use run::summary::Channels;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// Fluxes per ⟨|φ|²⟩, as `[species][field]`.
pub type FluxWeights = Vec<Vec<Channels<f64>>>;

/// What a solve has to show of one mode, besides its measurement.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Details {
    pub interval: f64,
    pub log_amplitude: Vec<f64>,
    pub zonal: Vec<f64>,
    /// Time, ln W, and the drive and the dissipation over W.
    pub balance: Vec<[f64; 4]>,
    pub theta: Vec<f64>,
    /// Each field against θ, over the peak of φ. There is only φ unless the state is a single mode.
    pub fields: Vec<Vec<Complex>>,
    /// |φ| near the ends of an open tube, relative to its peak.
    pub edge: f64,
    /// Empty unless the state is a single mode.
    pub weights: FluxWeights,
    pub mean_square_wavenumber: Option<f64>,
    #[serde(default)]
    pub shape: Option<Shape>,
    /// k·(b × κ)/(ky B) against θ, which is positive where the curvature is bad.
    #[serde(default)]
    pub curvature: Vec<f64>,
    /// Of the state scaled to ⟨|φ|²⟩ = 1, since a linear mode has no amplitude of its own.
    pub field_energy: f64,
}

/// θ along the whole tube, and the (z, mode) that holds it.
fn along_tube(grid: &Grid) -> impl Iterator<Item = (f64, usize, usize)> {
    (0..grid.modes.len())
        .flat_map(move |mode| grid.theta.iter().enumerate().map(move |(z, theta)| (theta + TAU * mode as f64, z, mode)))
}

/// One field in the order of θ.
pub fn along_line(tube: &dyn Tube, field: usize) -> Vec<Complex> {
    let (grid, values) = (&tube.model().grid, tube.field(field));
    along_tube(grid).map(|(_, z, mode)| values[z * grid.modes.len() + mode]).collect()
}

pub fn weights(budget: &Budget, mean_square: f64) -> FluxWeights {
    let scaled = |fluxes: &Channels<f64>| fluxes.map(|_, flux| flux / mean_square);
    budget.fluxes.iter().map(|fields| fields.iter().map(scaled).collect()).collect()
}

/// A density perturbation, which has both parities unless it is zonal or a plane wave. Those start from
/// a net charge; other modes from none, which would only ring as fast waves.
pub fn perturbation(common: &Common, target: &Target, model: &Model) -> impl Fn(Point) -> Complex + Sync + use<> {
    let (grid, twist) = (&model.grid, common.line.twist());
    let centre = if twist == 0.0 || target.zonal() { 0.0 } else { -target.kx / (twist * target.ky) * TAU };
    let centre = centre.clamp(grid.theta[0], -grid.theta[0]);
    let shape = |(theta, _, _): (f64, usize, usize)| match target.parallel {
        _ if target.zonal() => Complex::ONE,
        Some(_) => Complex::cis(theta),
        None => {
            // Opposite kx start from mirror images, so that their fluxes of momentum cancel.
            let offset = if target.kx < 0.0 { centre - theta } else { theta - centre };
            ((1.0 + 0.15 * offset) / (1.0 + (offset / 2.0).powi(2)).powi(2)).into()
        }
    };
    let inside = |point @ (_, z, mode)| if grid.holds(z, mode) { shape(point) } else { Complex::ZERO };
    let (shape, points): (Vec<Complex>, usize) = (along_tube(grid).map(inside).collect(), grid.theta.len());
    let (main, kinetic) = (model.plasma.main_species(), &model.plasma.kinetic);
    let fastest = kinetic.iter().fold(main, |a, b| if b.thermal_speed() > a.thermal_speed() { b } else { a });
    // Perturbed ions would add a slow sound wave to an Alfvén wave.
    let sign = if target.zonal() { main.charge } else { target.parallel.map_or(0.0, |_| fastest.charge) };
    let species: Vec<f64> = kinetic.iter().map(|s| f64::from(s.charge * sign >= 0.0)).collect();
    let maxwellian = grid.maxwellian();
    let current = tearing_seed(target, model);
    move |p| shape[p.mode * points + p.z] * (species[p.species] * maxwellian(p) + current(p))
}

/// The g = (Z/T) v_t v∥ A∥ of a bend of the field lines that no particle has yet answered. Without it a microtearing mode
/// would start so far below the others that a slower one could settle first.
///
/// The explicit scheme has none, since it would not damp the Alfvén waves that this launches.
fn tearing_seed(target: &Target, model: &Model) -> impl Fn(Point) -> f64 + Sync + use<> {
    // Its energy is about a tenth of that of the density. The sign keeps opposite kx mirror images.
    let potential =
        (0.3 * (0.5 * model.physics.beta).sqrt() / target.ky).min(1.0) * if target.kx < 0.0 { -1.0 } else { 1.0 };
    let factor = |own: &plasma::Species| potential * terms::boltzmann_response(own) * own.thermal_speed();
    let factors: Vec<f64> = model.plasma.kinetic.iter().map(factor).collect();
    let pitch = model.grid.pitch.clone().filter(|_| !target.zonal());
    move |point| {
        pitch.as_ref().map_or(0.0, |pitch| {
            factors[point.species] * pitch.parallel_velocity(point.z, [point.moment, point.velocity])
        })
    }
}

impl Details {
    /// `potential` is the mode's φ along the line. With `weights`, the tube's state is that mode alone.
    pub fn new(tube: &dyn Tube, potential: Vec<Complex>, weights: Option<FluxWeights>) -> Self {
        let (grid, size) = (&tube.model().grid, mean_square(tube, |_| 1.0));
        let over_peak = |values: &[Complex], potential: &[Complex]| {
            let least = Complex::from(f64::MIN_POSITIVE.sqrt());
            let peak = potential.iter().copied().fold(least, |a, b| if b.norm() > a.norm() { b } else { a });
            values.iter().map(|value| value / peak).collect::<Vec<_>>()
        };
        let mut fields = vec![over_peak(&potential, &potential)];
        let others = (1..tube.model().fields()).filter(|_| weights.is_some());
        fields.extend(others.map(|field| over_peak(&along_line(tube, field), &along_line(tube, 0))));
        let ends = if grid.modes[0].links[0].is_none() {
            ((0.25 * TAU / grid.theta_step + 0.01) as usize).min(potential.len() / 4)
        } else {
            0
        };
        let near_ends = fields[0][..ends].iter().chain(&fields[0][potential.len() - ends..]);
        let points = Vec::from_iter(along_tube(grid).map(|(theta, z, _)| (theta, &grid.metric[z])));
        let curvature = along_tube(grid).filter(|_| grid.modes[0].ky != 0.0).map(|(_, z, mode)| {
            grid.metric[z].curvature_drift[0] * grid.modes[mode].kx / grid.modes[mode].ky
                + grid.metric[z].curvature_drift[1]
        });
        Self {
            shape: weights.as_ref().map(|_| Shape::new(&points, &fields)),
            curvature: curvature.collect(),
            theta: along_tube(grid).map(|(theta, _, _)| theta).collect(),
            edge: near_ends.map(|value| value.norm()).fold(0.0, f64::max),
            mean_square_wavenumber: weights.as_ref().map(|_| mean_square(tube, |square| square) / size),
            weights: weights.unwrap_or_default(),
            field_energy: tube.field_energy() / size,
            fields,
            ..Self::default()
        }
    }
}
