//! The order of the phases for one μ that lives on a device.

use super::operators::Operators;
use super::pass::Pass;
use super::stages::{Phase, Stage};
use super::sums::powers;
use crate::advection::offload::{Advections, Kicked, Values};
use crate::model::Scheme;
use device::Device;
use numerics::simd::Real;
use std::io;

pub struct Offload<T> {
    pub advections: Advections<T>,
}

impl<T: Real> Offload<T> {
    /// Takes and frees its largest arrays, since the host's tables of a grid that cannot fit would take minutes.
    pub fn check_room(device: &Device, moments: usize, each: usize) -> io::Result<()> {
        (0..moments + 2).map(|_| device.array::<T>(each)).collect::<io::Result<Vec<_>>>().map(drop)
    }

    pub fn new(device: &Device, operators: &Operators<T>) -> io::Result<Self> {
        let Operators { model, layout, kernels, motion, tables, .. } = operators;
        Ok(Self { advections: Advections::new(device, (model, layout), kernels, motion, tables)? })
    }

    /// The twin of [`Host::advance`](super::host::Host::advance).
    pub fn advance(&mut self, Pass { operators, measure, sums, stopwatch, moment, stage, step }: Pass<'_, T>) {
        let mut timed = |phase: Phase, work: &mut dyn FnMut(&mut Advections<T>)| {
            stopwatch.time(phase, || {
                work(&mut self.advections);
                self.advections.device.finish();
            });
        };
        let (model, moving, half) = (&operators.model, stage != Stage::Moments, 0.5 * step);
        let (split, span, powers) = (model.scheme == Scheme::Split, stage.span(step), powers(model, stage));
        let advected = if moving && split && model.drifts() { half } else { 0.0 };
        timed(Phase::Parallel, &mut |own| {
            if moving && moment == 0 {
                let kicks =
                    |ring: usize| [true, false].map(|first| operators.kick([moment, ring], half, first).factors);
                own.set_time(half, (0..model.grid.rings).map(kicks), &operators.kernels, &operators.motion);
            }
            if stage == Stage::Corrector {
                own.columns((Values::State(moment), moment), Kicked::Before, advected, powers);
                split.then(|| own.stream(Values::State(moment)));
            }
        });
        if stage == Stage::Corrector && model.keeps_books() {
            timed(Phase::Field, &mut |own| {
                own.take_moments(&mut sums.powers, powers);
                sums.measure(operators, measure, moment, false);
            });
        }
        let copied = moving && (!split || model.drifts() || stage == Stage::Predictor);
        if copied && !split {
            timed(Phase::Coefficients, &mut |own| own.fit(moment, true, operators.damping));
            timed(Phase::Interpolation, &mut |own| own.advect(span));
        } else if copied && model.drifts() {
            timed(Phase::Drifts, &mut |own| {
                own.fit(moment, false, operators.damping);
                own.drift(span);
            });
        } else if copied {
            timed(Phase::Parallel, &mut |own| own.copy(moment, 1.0));
        }
        timed(Phase::Parallel, &mut |own| {
            let values = if copied { Values::Work } else { Values::State(moment) };
            (moving && split).then(|| own.stream(values));
            let kicked = match stage {
                Stage::Moments => Kicked::Never,
                Stage::Predictor => Kicked::OnlyAfter,
                Stage::Corrector => Kicked::After,
            };
            own.columns((values, moment), kicked, advected, powers);
            (copied && stage == Stage::Corrector).then(|| own.keep(moment));
        });
        timed(Phase::Field, &mut |own| own.take_moments(&mut sums.powers, powers));
    }

    /// Copies the host's state to a device or, if `back`, from it.
    pub fn transfer(&self, mut state: &mut [T], back: bool) {
        let arrays = self.advections.state.iter();
        for (array, values) in arrays.filter_map(|array| Some((array, state.split_off_mut(..array.len())?))) {
            if back { array.read(0, values) } else { array.write(0, values) }
        }
    }
}
