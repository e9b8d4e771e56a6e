//! The implicit part of a stage on a device, for all chains at once.

use super::collisions::Collider;
use super::grid::{self, Grid};
use super::levels::State;
use crate::implicit::advance::{self, Measure, System};
use crate::implicit::fixed::Fixed;
use crate::implicit::particles::narrowed;
use crate::implicit::streaming::{self, Parities, Streaming};
use device::{Array, Device, Kernel, TEAM};
use numerics::simd::Real;
use std::io;

const GROUP: usize = 128;

/// `streaming.c` describes its arrays.
pub struct Advance<T> {
    /// The implicit time of its tables.
    time: f64,
    chains: Array<u32>,
    elements: Array<T>,
    turns: Array<T>,
    ends: Array<[T; 4]>,
    gains: Array<T>,
    diagonal: Array<f64>,
    zonal: Array<[f64; 2]>,
    responses: Array<T>,
    lack: Array<[T; 2]>,
    smoothing: Array<T>,
    collider: Option<Collider<T>>,
    first_solve: Parities,
    nodes: usize,
    kernels: [Kernel; 9],
}

impl<T: Real> Advance<T> {
    /// It must be given its tables before use.
    pub fn new(device: &Device, fixed: &Fixed<T>, lanes: usize, host: &advance::Advance<T>) -> io::Result<Self> {
        let (Fixed { model, layout, .. }, modes) = (fixed, &fixed.model.domain.modes);
        let (mut chains, mut vectors) = (Vec::new(), 0);
        for system @ System { chain, vacuum, .. } in &host.systems {
            let flags = [system.responds(), !vacuum.zonal.is_empty(), system.smoothed].map(usize::from);
            let own = [
                chain.places.start - modes.start,
                chain.places.len(),
                chain.periodic.into(),
                system.streaming,
                vectors,
            ];
            chain.places.clone().for_each(|_| chains.extend(own.iter().chain(&flags).map(|&value| value as u32)));
            vectors += flags[0] * vacuum.diagonal.len() * vacuum.diagonal.len().div_ceil(lanes);
        }
        if u32::try_from(vectors).is_err() {
            return Err(io::Error::other("the fields' responses are past a device's limit of 2³² vectors"));
        }
        let blocks = Streaming::<T>::blocks(model, lanes);
        let orbits = layout.species * blocks * lanes;
        let zonal =
            model.zonal_weights().into_iter().enumerate().map(|(z, weight)| [weight, model.adiabatic_response(z)]);
        let wavenumbers = Vec::from_iter(host.systems.iter().flat_map(|own| narrowed(&own.wavenumbers)));
        let collider = model.physics.collisions.map(|kind| Collider::new(device, fixed, (kind, lanes), &wavenumbers));
        let source = grid::source(fixed, lanes, GROUP).define("BLOCKS", blocks).code(include_str!("streaming.c"));
        Ok(Self {
            time: 0.0,
            chains: device.upload(&chains)?,
            elements: device.array(host.dissipation.len() * orbits * layout.nodes() / 2 * streaming::ROWS)?,
            turns: device.array(host.dissipation.len() * orbits * streaming::TURN)?,
            ends: device.array(modes.len() * orbits)?,
            gains: device.array(modes.len() * orbits)?,
            diagonal: device
                .upload(&Vec::from_iter(host.systems.iter().flat_map(|own| &own.vacuum.diagonal).copied()))?,
            zonal: device.upload(&Vec::from_iter(zonal))?,
            responses: device.array(vectors * lanes)?,
            lack: device.array(modes.len() * layout.nodes() * model.fields())?,
            smoothing: device.upload(&host.factors.smoothing.rows)?,
            collider: collider.transpose()?,
            first_solve: Parities::of_sources(model.fields()),
            nodes: modes.len() * layout.nodes(),
            kernels: device.compile(source)?.kernels([
                "begin_stage",
                "open_turns",
                "sweep_turns",
                "find_lack",
                "apply_response",
                "add_change",
                "measure_solve",
                "finish_stage",
                "weigh_bends",
            ])?,
        })
    }

    /// Takes the host's factors, unless it has them.
    pub fn take(&mut self, advance::Advance { systems, factors, .. }: &advance::Advance<T>) {
        if std::mem::replace(&mut self.time, factors.time) == factors.time {
            return;
        }
        self.elements.write_parts(factors.streaming.iter().map(|own| &own.elements[..]));
        self.turns.write_parts(factors.streaming.iter().map(|own| &own.turns[..]));
        self.responses.write_parts(systems.iter().map(|own| &own.response.0[..]));
        self.collider.iter().zip(&factors.collisions).for_each(|(collider, tables)| collider.take(tables));
    }

    fn solve(&self, wanted: Parities, given: &Array<T>, solution: &Array<T>) {
        let (Self { chains, elements, turns, ends, gains, .. }, both) = (self, u32::from(wanted == Parities::Both));
        self.kernels[1].items(ends.len(), given.bytes(), &[given, chains, elements, ends, gains]);
        self.kernels[2].items(
            ends.len(),
            given.bytes() * (3 + both as usize) / 2,
            &[given, chains, elements, turns, ends, gains, &both, solution],
        );
    }

    /// As [`advance::Advance::stage`], from the explicit rate in the first of the spare arrays.
    pub fn stage(&self, grid: &Grid<T>, state: &State<T>, measure: Measure) {
        let State { values, fields, collided, spare: [rates, given, solution], spare_fields: [changes, bends], .. } =
            state;
        let Self { chains, diagonal, zonal, responses, lack, smoothing, .. } = self;
        let Grid { particles, shapes, multiplicities, weights, tally } = grid;
        let [begin, _, _, find_lack, respond, add_change, measure_solve, finish, weigh_bends] = &self.kernels;
        let (points, bytes, time, second) = (given.len() / 4, given.bytes(), T::from_f64(self.time), rates);
        let (current, older) = (&values.current, &values.older);
        begin.items(points, 4 * bytes + collided.bytes(), &[rates, current, older, collided, &time, given]);
        self.solve(self.first_solve, given, solution);
        find_lack.items(
            TEAM * self.nodes,
            bytes / (1 + usize::from(self.first_solve == Parities::Even)) + shapes.bytes(),
            &[solution, shapes, particles, chains, &fields.current, &fields.older, diagonal, zonal, lack],
        );
        respond.items(
            TEAM * lack.len(),
            responses.bytes(),
            &[lack, responses, chains, &fields.current, &fields.older, &fields.predicted, changes, bends],
        );
        add_change.items(points, 2 * bytes + shapes.bytes(), &[given, changes, shapes, particles, second]);
        self.solve(Parities::Both, second, solution);
        if measure == Measure::All {
            measure_solve.items(
                points,
                5 * bytes + collided.bytes(),
                &[solution, given, second, collided, current, older, particles, multiplicities, tally],
            );
        }
        // `given` has been used, and y* too.
        self.collider.iter().for_each(|own| own.apply(grid, [solution, collided, &values.predicted, given]));
        finish.items(
            points,
            5 * bytes + collided.bytes(),
            &[
                solution,
                if self.collider.is_some() { given } else { solution },
                collided,
                current,
                older,
                &values.predicted,
                smoothing,
                chains,
                particles,
                multiplicities,
                &time,
                &(measure as u32),
                tally,
            ],
        );
        if measure != Measure::Nothing {
            weigh_bends.items(lack.len(), 0, &[bends, chains, diagonal, zonal, weights, tally]);
        }
    }
}
