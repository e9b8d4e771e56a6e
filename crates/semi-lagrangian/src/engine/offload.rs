//! The order of the phases for one μ that lives on a device.

use super::{Engine, PHASES, Phase, Shared, Stage};
use crate::advection::offload::{Advections, Values};
use crate::collisions::{Collider, Collisions};
use crate::model::Scheme;
use crate::walls;
use device::Device;
use numerics::simd::Real;
use std::io;
use std::time::Instant;

pub struct Offload<T> {
    pub advections: Advections<T>,
    pub collider: Option<Collider>,
}

impl<T: Real> Offload<T> {
    /// Takes and frees its largest arrays, since the host's tables of a grid that cannot fit would take minutes.
    pub(super) fn check_room(device: &Device, moments: usize, each: usize) -> io::Result<()> {
        (0..moments + 2).map(|_| device.array::<T>(each)).collect::<io::Result<Vec<_>>>().map(drop)
    }

    pub(super) fn new(device: &Device, shared: &Shared<T>, collisions: Option<&Collisions>) -> io::Result<Self> {
        let Shared { model, layout, kernels, motion, tables, .. } = shared;
        Ok(Self {
            advections: Advections::new(device, (model, layout), kernels, motion, tables)?,
            collider: collisions.map(|host| Collider::new::<T>(device, model, host)).transpose()?,
        })
    }
}

impl<T: Real> Engine<T> {
    /// As `advance`, once the forces are set.
    pub(super) fn advance_offloaded(&mut self, moment: usize, stage: Stage, time: f64) {
        let Self { offload: Some(Offload { advections, .. }), shared, solver, squares, seconds, flows, .. } = self
        else {
            return;
        };
        let mut timed = |phase: Phase, work: &mut dyn FnMut(&mut Advections<T>)| {
            let (_span, started) = (shared.layout.all.timeline.phase(PHASES[phase as usize]), Instant::now());
            work(advections);
            advections.device.finish();
            seconds[phase as usize] += started.elapsed().as_secs_f64();
        };
        let (model, moving, half) = (&shared.model, stage != Stage::Moments, 0.5 * time);
        let (split, span) = (model.scheme == Scheme::Split, if stage == Stage::Predictor { half } else { time });
        let mut block = vec![T::default(); model.grid.block() * usize::from(model.has_open_walls())];
        let mut book = |own: &Advections<T>, values: Values| {
            let beside = (0..model.grid.rings).filter(|&ring| walls::beside(model, ring));
            let of_ring = |ring: usize| {
                own.of(values).read(ring * block.len(), &mut block);
                shared.flows(&solver.measure, [moment, ring], &block)
            };
            stage.book(flows, beside.map(of_ring).collect());
        };
        let advected = if moving && split && model.drifts() { half } else { 0.0 };
        timed(Phase::Parallel, &mut |own| {
            if moving && moment == 0 {
                let kicks = (0..model.grid.rings).map(|ring| shared.kick(moment, ring, half).factors);
                own.set_time(half, kicks, &shared.kernels, &shared.motion);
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
        timed(Phase::Field, &mut |own| own.take_moments([&mut solver.values, squares]));
    }

    /// Copies the host's state to a device or, if `back`, from it.
    pub(super) fn carry(&mut self, back: bool) {
        let (mut rest, arrays) = (&mut *self.state, self.offload.iter().flat_map(|own| &own.advections.state));
        for (array, values) in arrays.filter_map(|array| Some((array, rest.split_off_mut(..array.len())?))) {
            if back { array.read(0, values) } else { array.write(0, values) }
        }
    }
}
