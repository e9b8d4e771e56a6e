//! Any tabulated equilibrium, and the gyro-averaged potentials, as a marker's orbit meets them.

use super::lattice::Found;
use super::rings::Felt;
use crate::dynamics::{Dynamics, Motion, packed, packed_gradient, packed_marker, traced_gradient, traced_marker};
use crate::markers::{Block, Lanes, RADIUS, VELOCITY, WEIGHT};
use crate::model::Model;
use device::Source;
use equations::geometry::{Components, Geometry, Velocity};
use equations::orbit::{Potentials, VectorPotential};
use equations::{Number, Packed, Tape};
use fearless_simd::prelude::*;
use numerics::inlined;
use numerics::simd::Real;
use plasma::shape::{DIRECTION, FIELD, FLUX, STRETCH, TRANSFORM};

/// The places of the potentials: φ, the whole of A∥, and its Hamiltonian part.
const ELECTRIC: usize = 0;
const WHOLE: usize = 1;
const HAMILTONIAN: usize = 2;
const POTENTIALS: usize = 3;

/// What a block's markers find where they are.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Surroundings<T> {
    /// B and the covariant components of b.
    pub field: Found<T>,
    /// a, t, ι and F.
    pub metric: Found<T>,
    pub felt: [Felt<T>; POTENTIALS],
}

/// `field` gives a quantity of the first table or, by `order` 1 to 3, its derivative with respect to r, θ or φ.
/// `metric` gives a quantity of the second.
#[inline(always)]
fn geometry<N: Number>(radius: N, field: impl Fn(usize, usize) -> N, metric: impl Fn(usize) -> N) -> Geometry<N> {
    let gradient = inlined!(|of: usize| Components::new(field(1, of), field(2, of), field(3, of)));
    let (radial, poloidal, toroidal) = (gradient(DIRECTION), gradient(DIRECTION + 1), gradient(DIRECTION + 2));
    let flux_gradient = metric(FLUX - STRETCH) * radius;
    Geometry {
        velocity: Velocity::Parallel,
        strength: field(0, FIELD),
        strength_gradient: gradient(FIELD),
        field: Components::new(radius.zero(), flux_gradient * metric(TRANSFORM - STRETCH), flux_gradient),
        direction: Components::new(field(0, DIRECTION), field(0, DIRECTION + 1), field(0, DIRECTION + 2)),
        curl: Components {
            radial: toroidal.poloidal - poloidal.toroidal,
            poloidal: radial.toroidal - toroidal.radial,
            toroidal: poloidal.radial - radial.poloidal,
        },
    }
}

impl<T: Real> Surroundings<T> {
    #[inline(always)]
    fn geometry<S: Simd>(&self, lanes: Lanes<S>, places: &Block<T>) -> Geometry<Packed<S, T>> {
        let field = inlined!(|order: usize, of: usize| packed(lanes, &self.field[order][of]));
        geometry(packed(lanes, &places[RADIUS]), field, inlined!(|of: usize| packed(lanes, &self.metric[0][of])))
    }
}

pub struct Orbits {
    /// Whether there is an A∥.
    pub magnetic: bool,
    dynamics: Dynamics,
}

impl Orbits {
    pub fn new(model: &Model, species: usize) -> Self {
        Self { magnetic: model.plasma.beta > 0.0, dynamics: Dynamics::new(model, species) }
    }

    /// Gives a device the macros `PULL_BACK` and `MOVE`.
    pub fn constants(&self, source: Source) -> Source {
        let (tape, surroundings) = (Tape::default(), "table, metric, felt");
        let geometry = geometry(
            traced_marker(&tape).centre.radius,
            |order, of| tape.input(&format!("table.of[{order}][{of}]")),
            |of| tape.input(&format!("metric.of[0][{of}]")),
        );
        let gradient = |potential: usize| traced_gradient(&tape, &format!("felt[{potential}].gradient"));
        let magnetic = VectorPotential {
            gradient: gradient(WHOLE),
            hamiltonian: tape.input(&format!("felt[{HAMILTONIAN}].value")),
            hamiltonian_gradient: gradient(HAMILTONIAN),
            ohm_residual: tape.input(&format!("felt[{ELECTRIC}].lag")),
        };
        let potentials = Potentials { electric: gradient(ELECTRIC), magnetic: self.magnetic.then_some(magnetic) };
        source
            .define("HAMILTONIAN", HAMILTONIAN)
            .code(&self.dynamics.define_pull_back(&tape, surroundings, &geometry, magnetic.hamiltonian))
            .code(&self.dynamics.define_motion(&tape, surroundings, &geometry, &potentials))
    }

    /// Makes the markers' v∥ and weights the true ones, which leaves A∥ no Hamiltonian part.
    #[inline(always)]
    pub fn pull_back<S: Simd, T: Real>(&self, simd: S, markers: &mut Block<T>, around: &mut Surroundings<T>) {
        for lanes in Lanes::all::<T>(simd) {
            let (geometry, marker) = (around.geometry(lanes, markers), packed_marker(lanes, markers, markers));
            let marker = self.dynamics.pull_back(&geometry, &marker, packed(lanes, &around.felt[HAMILTONIAN].value));
            lanes.set(&mut markers[WEIGHT], marker.weight.lanes);
            lanes.set(&mut markers[VELOCITY], marker.centre.velocity.lanes);
        }
        around.felt[HAMILTONIAN] = bytemuck::Zeroable::zeroed();
    }

    /// Of the markers that began the step as `state`, and are now at `places`.
    #[inline(always)]
    pub fn motion<S: Simd, T: Real>(
        &self,
        lanes: Lanes<S>,
        places: &Block<T>,
        state: &Block<T>,
        around: &Surroundings<T>,
    ) -> Motion<S, T> {
        let felt = &around.felt;
        let mut potentials = Potentials { electric: packed_gradient(lanes, &felt[ELECTRIC].gradient), magnetic: None };
        if self.magnetic {
            potentials.magnetic = Some(VectorPotential {
                gradient: packed_gradient(lanes, &felt[WHOLE].gradient),
                hamiltonian: packed(lanes, &felt[HAMILTONIAN].value),
                hamiltonian_gradient: packed_gradient(lanes, &felt[HAMILTONIAN].gradient),
                ohm_residual: packed(lanes, &felt[ELECTRIC].lag),
            });
        }
        self.dynamics.motion(&around.geometry(lanes, places), &packed_marker(lanes, places, state), &potentials)
    }
}
