//! The order of the phases for one μ that lives on a device.

use super::operators::{Operators, Pass};
use super::stages::{Phase, Stage};
use crate::advection::offload::{Advections, Values};
use crate::collisions::{Collider, Collisions};
use crate::model::Scheme;
use crate::walls;
use device::Device;
use numerics::simd::Real;
use std::io;

pub struct Offload<T> {
    pub advections: Advections<T>,
    pub collider: Option<Collider>,
}

impl<T: Real> Offload<T> {
    /// Takes and frees its largest arrays, since the host's tables of a grid that cannot fit would take minutes.
    pub fn check_room(device: &Device, moments: usize, each: usize) -> io::Result<()> {
        (0..moments + 2).map(|_| device.array::<T>(each)).collect::<io::Result<Vec<_>>>().map(drop)
    }

    pub fn new(device: &Device, operators: &Operators<T>, collisions: Option<&Collisions>) -> io::Result<Self> {
        let Operators { model, layout, kernels, motion, tables, .. } = operators;
        Ok(Self {
            advections: Advections::new(device, (model, layout), kernels, motion, tables)?,
            collider: collisions.map(|host| Collider::new::<T>(device, model, host)).transpose()?,
        })
    }

    /// The twin of [`Host::advance`](super::host::Host::advance).
    pub fn advance(&mut self, Pass { operators, solver, sums, stopwatch, moment, stage, step }: Pass<'_, T>) {
        let mut timed = |phase: Phase, work: &mut dyn FnMut(&mut Advections<T>)| {
            stopwatch.time(phase, || {
                work(&mut self.advections);
                self.advections.device.finish();
            });
        };
        let (model, moving, half) = (&operators.model, stage != Stage::Moments, 0.5 * step);
        let (split, span) = (model.scheme == Scheme::Split, stage.span(step));
        let mut block = vec![T::default(); model.grid.block() * usize::from(model.has_open_walls())];
        let mut book = |own: &Advections<T>, values: Values| {
            let beside = (0..model.grid.rings).filter(|&ring| walls::beside(model, ring));
            let of_ring = |ring: usize| {
                own.of(values).read(ring * block.len(), &mut block);
                operators.flows(&solver.measure, [moment, ring], &block)
            };
            sums.add_flows(stage, &beside.map(of_ring).collect::<Vec<_>>());
        };
        let advected = if moving && split && model.drifts() { half } else { 0.0 };
        timed(Phase::Parallel, &mut |own| {
            if moving && moment == 0 {
                let kicks = (0..model.grid.rings).map(|ring| operators.kick(moment, ring, half).factors);
                own.set_time(half, kicks, &operators.kernels, &operators.motion);
            }
            if stage == Stage::Corrector {
                own.columns((Values::State(moment), moment), [true, false, false], advected);
                split.then(|| own.stream(Values::State(moment)));
            }
            moving.then(|| book(own, Values::State(moment)));
        });
        let copied = moving && (!split || model.drifts() || stage == Stage::Predictor);
        if copied && !split {
            timed(Phase::Coefficients, &mut |own| own.fit(moment, true));
            timed(Phase::Interpolation, &mut |own| own.advect(span));
        } else if copied && model.drifts() {
            timed(Phase::Drifts, &mut |own| {
                own.fit(moment, false);
                own.drift(moment, span);
            });
        } else if copied {
            timed(Phase::Parallel, &mut |own| own.copy(moment, 1.0));
        }
        timed(Phase::Parallel, &mut |own| {
            let values = if copied { Values::Work } else { Values::State(moment) };
            (stage == Stage::Corrector).then(|| book(own, values));
            (moving && split).then(|| own.stream(values));
            own.columns((values, moment), [false, moving, true], advected);
            (copied && stage == Stage::Corrector).then(|| own.keep(moment));
        });
        timed(Phase::Field, &mut |own| own.take_moments([&mut solver.values, &mut sums.squares]));
    }

    /// Copies the host's state to a device or, if `back`, from it.
    pub fn transfer(&self, mut state: &mut [T], back: bool) {
        let arrays = self.advections.state.iter();
        for (array, values) in arrays.filter_map(|array| Some((array, state.split_off_mut(..array.len())?))) {
            if back { array.read(0, values) } else { array.write(0, values) }
        }
    }
}
