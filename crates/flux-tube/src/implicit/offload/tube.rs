//! The order of the parts of an implicit step on a device, and what the host sees of its state.

use super::advance::Advance;
use super::bracket::Planes;
use super::grid::{Grid, Tally};
use super::levels::State;
use super::rates::Rates;
use crate::grid::Point;
use crate::implicit::multistep::STAGES;
use crate::implicit::shear;
use crate::implicit::stepper::ImplicitTube;
use crate::model::Model;
use crate::operator::{Budget, FieldEquations};
use crate::step::{Phases, Tube};
use device::{Array, Device};
use fearless_simd::Level;
use numerics::Complex;
use numerics::simd::{Real, lanes};
use run::checkpoint;
use std::io;
use std::sync::OnceLock;
use std::time::Instant;

/// With several ranks: H at this rank's planes of every mode, its gyro-averages and its rate, and every mode's fields.
struct Transposed<T>([Array<T>; 3], Array<Complex>);

struct Resident<T> {
    grid: Grid<T>,
    state: State<T>,
    rates: Rates<T>,
    advance: Advance<T>,
    transposed: Option<Transposed<T>>,
}

pub struct OffloadedTube<T> {
    /// Its values and fields are copies, made when they are needed.
    host: ImplicitTube<T>,
    resident: Resident<T>,
    /// The current fields, once they have been asked for.
    shown: OnceLock<FieldEquations>,
    finite: bool,
}

impl<T: Real> Resident<T> {
    fn new(device: &Device, host: &ImplicitTube<T>) -> io::Result<Self> {
        let (fixed, lanes) = (&host.fixed, lanes::<T>(host.level));
        let transposed = host.planes.as_ref().map(|(transpose, gyroaverages)| {
            let values = || device.array(transpose.received.0.len());
            let fields = device.array(fixed.model.grid.modes.len() * fixed.layout.nodes() * fixed.model.fields())?;
            io::Result::Ok(Transposed([values()?, device.upload(&gyroaverages.values)?, values()?], fields))
        });
        Ok(Self {
            state: State::new(device, fixed, lanes, &host.shown)?,
            grid: Grid::new(device, fixed)?,
            rates: Rates::new(device, fixed, lanes, &host.rates)?,
            advance: Advance::new(device, fixed, lanes, &host.advance)?,
            transposed: transposed.transpose()?,
        })
    }
}

impl<T: Real> OffloadedTube<T> {
    pub fn new(model: Model, level: Level, device: &Device) -> io::Result<Self> {
        let host = ImplicitTube::new(model, level)?;
        let resident = host.model().domain.all.agree(Resident::new(device, &host), io::Error::other)?;
        Ok(Self { host, resident, shown: OnceLock::new(), finite: true })
    }

    /// Copies the whole state to the device or, if `back`, from it.
    fn carry(&mut self, back: bool) {
        fn carry<V: device::Element>(array: &Array<V>, values: &mut [V], back: bool) {
            if back { array.read(0, values) } else { array.write(0, values) }
        }
        let (host, State { values, fields, collided, .. }) = (&mut self.host, &mut self.resident.state);
        values.named().into_iter().zip(host.values.named()).for_each(|(array, own)| carry(array.1, own.1, back));
        fields.named().into_iter().zip(host.fields.named()).for_each(|(array, own)| carry(array.1, own.1, back));
        carry(collided, &mut host.collided, back);
        if !back {
            (self.shown, self.finite) = (OnceLock::new(), self.host.shown.is_finite());
        }
    }

    fn shown(&self) -> &FieldEquations {
        self.shown.get_or_init(|| {
            let mut shown = self.host.shown.clone();
            self.host.fixed.show(&self.resident.state.fields.current.to_vec(), &mut shown);
            shown
        })
    }

    /// Moves kx on to the end of the coming stage.
    fn follow_flow(&mut self) {
        let (Some(strains), Resident { grid, state, rates, .. }) = (self.host.add_strain(), &self.resident) else {
            return;
        };
        rates.bracket.iter().for_each(|bracket| bracket.follow_flow(strains[1], &rates.waves));
        shear::rows(self.host.model(), strains)
            .for_each(|(row, moved)| state.shift(&self.host.fixed, grid, row, moved));
    }

    /// Puts the explicit rate of the predicted H in the first of the spare arrays. Ranks trade planes through their hosts.
    fn find_rates(&mut self, measured: bool) {
        let Resident { grid, state: State { values, fields, spare: [found, ..], .. }, rates, transposed, .. } =
            &self.resident;
        let Some(Transposed([own, shapes, own_rates], all_fields)) = transposed else {
            let planes =
                Planes { values: &values.predicted, fields: &fields.predicted, shapes: &grid.shapes, rates: found };
            return rates.apply(grid, planes, measured);
        };
        values.predicted.read(0, &mut self.host.values.predicted);
        fields.predicted.read(0, &mut self.host.fields.predicted);
        self.host.with_planes(|_, _, fields, values| {
            all_fields.write(0, fields);
            own.write(0, values);
            rates.apply(grid, Planes { values: own, fields: all_fields, shapes, rates: own_rates }, measured);
            own_rates.read(0, values);
        });
        found.write(0, &self.host.values.predicted);
    }
}

impl<T: Real> Tube for OffloadedTube<T> {
    fn model(&self) -> &Model {
        self.host.model()
    }

    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex + Sync)) {
        self.host.fill(value);
        self.carry(false);
    }

    fn values(&self) -> Vec<Complex> {
        let State { values, fields, .. } = &self.resident.state;
        self.host.fixed.distribution(self.host.level, values.current.to_vec(), &fields.current.to_vec())
    }

    fn scale(&mut self, factor: f64) {
        self.carry(true);
        self.host.scale(factor);
        self.carry(false);
    }

    fn field(&self, index: usize) -> &[Complex] {
        self.shown().of(index)
    }

    fn stable_step(&self) -> Option<f64> {
        self.host.step_limit(self.finite)
    }

    fn step_damping(&self) -> f64 {
        self.host.step_damping()
    }

    fn measure_next_step(&mut self) {
        self.host.measure_next_step();
    }

    fn step(&mut self, step: f64) {
        self.host.set_stage(step).inspect(|&ratio| self.resident.state.stretch(ratio));
        self.resident.advance.take(&self.host.advance);
        let (started, waited) = (Instant::now(), self.host.phases.communication);
        for stage in 1..=STAGES {
            self.follow_flow();
            self.find_rates(stage == STAGES);
            let Resident { grid, state, advance, .. } = &mut self.resident;
            advance.stage(grid, state, self.host.measure_at(stage));
            state.values.rotate();
            state.fields.rotate();
        }
        let Resident { grid, rates, .. } = &self.resident;
        rates.bracket.iter().for_each(|bracket| bracket.tally_flow(grid));
        let Tally { flow, work, losses, finite } = grid.take_tally(self.host.last.stage);
        self.host.phases.device += started.elapsed().as_secs_f64() - (self.host.phases.communication - waited);
        self.host.end_step(step, [flow, work], losses);
        (self.shown, self.finite) = (OnceLock::new(), finite);
    }

    fn budget(&mut self) -> Budget {
        let State { values, fields, .. } = &self.resident.state;
        values.current.read(0, &mut self.host.values.current);
        fields.current.read(0, &mut self.host.fields.current);
        self.host.restored();
        self.host.budget()
    }

    fn field_energy(&self) -> f64 {
        self.shown().energies(self.model()).field
    }

    fn strain(&self) -> f64 {
        self.host.strain()
    }

    fn bracket(&self) -> Vec<Complex> {
        self.host.bracket()
    }

    fn take_phases(&mut self) -> Phases {
        self.host.take_phases()
    }

    fn arrays(&mut self, prefix: &str) -> Vec<checkpoint::Array<'_>> {
        self.carry(true);
        self.host.arrays(prefix)
    }

    fn restored(&mut self) {
        self.host.restored();
        self.carry(false);
    }
}
