//! The mirror symmetry θ → −θ, v∥ → −v∥, which an up–down symmetric plasma has at kx = 0 with no sheared flow.
//!
//! Each mode is then even or odd, and its flux of momentum vanishes (Peeters & Angioni, Phys. Plasmas 12, 072515
//! (2005)). A state that was found by iteration still holds a little of the slower modes of the other parity, and
//! their cross term with the mode is a flux of first order in that remnant. So the remnant is taken out.

use crate::grid::Mode;
use crate::model::Model;
use crate::setup::Target;
use crate::terms::{self, Particle};
use numerics::Complex;

/// The relative difference between mirror points that is put down to the rounding of an equilibrium.
const ROUNDING: f64 = 1e-4;

/// The symmetry of one mode.
pub struct Parity {
    /// 1 if φ is even, and −1 if it is odd.
    sign: f64,
    /// The points along z, the turns, and the points in v∥.
    sizes: [usize; 3],
    centred: bool,
}

/// The mirror image of a place along a tube of this many. Unless its points are `centred`, the first is the end of
/// an open tube, or of a period.
fn image(place: usize, count: usize, centred: bool) -> usize {
    (count - usize::from(centred) - place) % count
}

/// Whether every coefficient of the equation is the same at (θ, v∥) as at (−θ, −v∥).
fn symmetric(model: &Model) -> bool {
    let (grid, points) = (&model.grid, model.grid.theta.len());
    let (count, centred) = (points * grid.modes.len(), grid.pitch.is_some());
    let at_rest = |species: usize| {
        let (physics, species) = (&model.physics, &model.plasma.kinetic[species]);
        Particle { physics, species, metric: &grid.metric[0], velocity: 0.0, moment: 0.0 }
    };
    // A coefficient that may pass through zero is judged on its mean size too.
    let even = |coefficient: &dyn Fn(Particle, &Mode) -> f64, particle: Particle, signed: bool| {
        let value = |place: usize, velocity: f64| {
            let metric = &grid.metric[place % points];
            coefficient(Particle { metric, velocity, ..particle }, &grid.modes[place / points])
        };
        let own: Vec<f64> = (0..count).map(|place| value(place, particle.velocity)).collect();
        let least = if signed { own.iter().map(|own| own.abs()).sum::<f64>() / count as f64 } else { 0.0 };
        own.iter().enumerate().all(|(place, own)| {
            (own - value(image(place, count, centred), -particle.velocity)).abs() <= ROUNDING * own.abs().max(least)
        })
    };
    let drift = |particle: Particle, mode: &Mode| {
        let [x, y] = terms::drift(particle);
        x * mode.kx + y * mode.ky
    };
    let frequencies_even = |species: usize| {
        [(0.0, 1.0), (1.0, 0.0)].into_iter().all(|(velocity, moment)| {
            let particle = Particle { velocity, moment, ..at_rest(species) };
            even(&drift, particle, true)
                && even(&|own, _| terms::diamagnetic_drive(Particle { moment: 0.0, ..own }), particle, true)
        })
    };
    let any = at_rest(0);
    (centred || grid.omits_first || grid.modes[0].links[0].is_some())
        && model.physics.flow_shear == 0.0
        && even(&|own, _| own.metric.field_strength, any, false)
        && even(&|own, _| own.metric.parallel_gradient, any, false)
        && even(&|own, mode| own.metric.wavenumber_squared(mode.kx, mode.ky), any, false)
        && (0..model.plasma.kinetic.len()).all(frequencies_even)
}

impl Parity {
    /// That of the mode with this φ along the line, if the problem has the symmetry. A plane wave travels one way.
    pub fn of(model: &Model, target: &Target, potential: &[Complex]) -> Option<Self> {
        let (grid, count, centred) = (&model.grid, potential.len(), model.grid.pitch.is_some());
        let overlap: f64 =
            (0..count).map(|place| (potential[place].conj() * potential[image(place, count, centred)]).re).sum();
        (target.parallel.is_none() && !target.zonal() && symmetric(model)).then(|| Self {
            sign: overlap.signum(),
            sizes: [grid.theta.len(), grid.modes.len(), grid.velocity_sizes()[1]],
            centred,
        })
    }

    /// The part of φ along the line that has this parity.
    pub fn potential(&self, values: &[Complex]) -> Vec<Complex> {
        (0..values.len())
            .map(|place| 0.5 * (values[place] + self.sign * values[image(place, values.len(), self.centred)]))
            .collect()
    }

    /// Leaves only that part of g, which is `[slab][z][mode][v∥]`.
    pub fn project(&self, g: &mut [Complex]) {
        let [points, turns, speeds] = self.sizes;
        let start = |place: usize| (place % points * turns + place / points) * speeds;
        for slab in g.chunks_mut(points * turns * speeds) {
            for place in 0..=points * turns / 2 {
                for v in 0..speeds {
                    let (own, other) =
                        (start(place) + v, start(image(place, points * turns, self.centred)) + speeds - 1 - v);
                    let part = 0.5 * (slab[own] + self.sign * slab[other]);
                    (slab[own], slab[other]) = (part, self.sign * part);
                }
            }
        }
    }
}
