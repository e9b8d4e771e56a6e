//! How the markers of either mesh meet [`equations::delta_f`]: a vector at a time on the CPU, or as C for a device.

use crate::markers::{Block, Lanes, MOMENT, MOVING, PARTS, RADIUS, Row, VELOCITY, VOLUME, WEIGHT};
use crate::maxwellian::Maxwellian;
use crate::model::Model;
use equations::delta_f::{self, DeltaF, Marker};
use equations::geometry::{Components, Geometry};
use equations::orbit::{GuidingCentre, Particle, Potentials};
use equations::{Number, Packed, Tape, Traced, maxwellian};
use fearless_simd::prelude::*;
use numerics::inlined;
use numerics::simd::{Real, Vector};
use std::f64::consts::TAU;

/// What happens to a vector of markers.
pub struct Motion<S: Simd, T: Real> {
    /// Of each moving part.
    pub rates: [Vector<S, T>; MOVING],
    /// w Ṙ₀·∇⟨φ⟩, from streaming and from the magnetic drifts.
    pub power: [Vector<S, T>; 2],
    /// The rows that [`crate::moments::Observed::of`] reads.
    pub observed: [Vector<S, T>; PARTS],
}

/// Those of one species.
pub struct Dynamics {
    pub equations: DeltaF,
    wedges_per_radian: f64,
    maxwellian: Maxwellian,
}

#[inline(always)]
pub fn packed<S: Simd, T: Real>(lanes: Lanes<S>, row: &Row<T>) -> Packed<S, T> {
    Packed::new(lanes.get(row))
}

#[inline(always)]
pub fn packed_gradient<S: Simd, T: Real>(lanes: Lanes<S>, rows: &[Row<T>; 3]) -> Components<Packed<S, T>> {
    Components::new(packed(lanes, &rows[0]), packed(lanes, &rows[1]), packed(lanes, &rows[2]))
}

/// The markers that began the step as `state`, and are now at `places`.
#[inline(always)]
pub fn packed_marker<S: Simd, T: Real>(lanes: Lanes<S>, places: &Block<T>, state: &Block<T>) -> Marker<Packed<S, T>> {
    let (radius, velocity) = (packed(lanes, &places[RADIUS]), packed(lanes, &places[VELOCITY]));
    Marker {
        centre: GuidingCentre { radius, velocity, moment: packed(lanes, &state[MOMENT]) },
        weight: packed(lanes, &places[WEIGHT]),
        volume: packed(lanes, &state[VOLUME]),
    }
}

/// The array of three that has this name in C.
pub fn traced_gradient<'a>(tape: &'a Tape, array: &str) -> Components<Traced<'a>> {
    let [radial, poloidal, toroidal] = tape.inputs(array);
    Components { radial, poloidal, toroidal }
}

/// The marker that C calls `place`, `moment` and `volume`.
pub fn traced_marker(tape: &Tape) -> Marker<Traced<'_>> {
    let [radius, velocity, moment, weight, volume] =
        ["place[RADIUS]", "place[VELOCITY]", "moment", "place[WEIGHT]", "volume"].map(|name| tape.input(name));
    Marker { centre: GuidingCentre { radius, velocity, moment }, weight, volume }
}

/// That of `accelerator/marker.c`.
fn traced_maxwellian<'a>(tape: &'a Tape, radius: Traced, energy: Traced) -> maxwellian::Maxwellian<Traced<'a>> {
    let [value, drive, inverse_temperature] =
        tape.call("maxwellian", &[radius, energy], "Maxwellian", ["value", "drive", "inverse_temperature"]);
    maxwellian::Maxwellian { value, drive, inverse_temperature }
}

impl Dynamics {
    pub fn new(model: &Model, species: usize) -> Self {
        let (plasma, kinetic) = (&model.plasma, &model.plasma.kinetic[species]);
        Self {
            equations: DeltaF {
                particle: Particle::new(plasma.rho_star, kinetic.species.mass, kinetic.species.charge),
                nonlinear: plasma.nonlinear,
                parallel_nonlinearity: model.parallel_nonlinearity,
                neoclassical: model.is_neoclassical(),
                flow: model.flow,
            },
            wedges_per_radian: f64::from(model.wedges) / TAU,
            maxwellian: Maxwellian::new(kinetic),
        }
    }

    /// In the order and the units of a marker's moving parts.
    #[inline(always)]
    fn rates<N: Number>(&self, motion: &delta_f::Motion<N>) -> [N; MOVING] {
        let Components { radial, poloidal, toroidal } = motion.velocity;
        [radial, poloidal * TAU.recip(), toroidal * self.wedges_per_radian, motion.acceleration, motion.weight_rate]
    }

    #[inline(always)]
    pub fn motion<S: Simd, T: Real>(
        &self,
        geometry: &Geometry<Packed<S, T>>,
        marker: &Marker<Packed<S, T>>,
        potentials: &Potentials<Packed<S, T>>,
    ) -> Motion<S, T> {
        let maxwellian = inlined!(|radius, energy| self.maxwellian.at(radius, energy));
        let motion = self.equations.motion(geometry, marker, potentials, maxwellian);
        let [radial, poloidal, toroidal, acceleration, weight_rate] = self.rates(&motion);
        Motion {
            rates: [radial.lanes, poloidal.lanes, toroidal.lanes, acceleration.lanes, weight_rate.lanes],
            power: [motion.streaming_power.lanes, motion.drift_power.lanes],
            observed: [
                motion.background.lanes,
                motion.energy.lanes,
                motion.speed.lanes,
                geometry.strength.lanes,
                motion.outflow.lanes,
                radial.lanes,
                marker.weight.lanes,
            ],
        }
    }

    #[inline(always)]
    pub fn pull_back<S: Simd, T: Real>(
        &self,
        geometry: &Geometry<Packed<S, T>>,
        marker: &Marker<Packed<S, T>>,
        potential: Packed<S, T>,
    ) -> Marker<Packed<S, T>> {
        let maxwellian = inlined!(|radius, energy| self.maxwellian.at(radius, energy));
        self.equations.pull_back(geometry, marker, potential, maxwellian)
    }

    /// The macro `MOVE(found, place, moment, volume, …)`, which fills the `Motion` of `accelerator/marker.c`.
    /// Its last parameters are the `surroundings` from which the geometry and the potentials were traced.
    pub fn define_motion<'a>(
        &self,
        tape: &'a Tape,
        surroundings: &str,
        geometry: &Geometry<Traced<'a>>,
        potentials: &Potentials<Traced<'a>>,
    ) -> String {
        let maxwellian = |radius, energy| traced_maxwellian(tape, radius, energy);
        let motion = self.equations.motion(geometry, &traced_marker(tape), potentials, maxwellian);
        let rates = (0..).zip(self.rates(&motion)).map(|(part, rate)| (format!("found.rates[{part}]"), rate));
        let others = [
            ("power[0]", motion.streaming_power),
            ("power[1]", motion.drift_power),
            ("outflow", motion.outflow),
            ("background", motion.background),
            ("energy", motion.energy),
            ("speed", motion.speed),
            ("field", geometry.strength),
        ];
        let outputs: Vec<_> = rates.chain(others.map(|(name, value)| (format!("found.{name}"), value))).collect();
        tape.define(&format!("MOVE(found, place, moment, volume, {surroundings})"), &outputs)
    }

    /// The macro `PULL_BACK(place, moment, volume, …)`, which changes `place`.
    pub fn define_pull_back<'a>(
        &self,
        tape: &'a Tape,
        surroundings: &str,
        geometry: &Geometry<Traced<'a>>,
        potential: Traced<'a>,
    ) -> String {
        let maxwellian = |radius, energy| traced_maxwellian(tape, radius, energy);
        let marker = self.equations.pull_back(geometry, &traced_marker(tape), potential, maxwellian);
        let outputs = [("place[VELOCITY]", marker.centre.velocity), ("place[WEIGHT]", marker.weight)];
        tape.define(&format!("PULL_BACK(place, moment, volume, {surroundings})"), &outputs)
    }
}
