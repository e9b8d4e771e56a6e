//! Diagnostics that a case or a program attaches, each with its own times.

use super::add;
use super::window::shared_array;
use crate::engine::Engine;
use crate::field;
use parallel::Communicator;
use run::checkpoint::Array;
use run::records::Records;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most values that one diagnostic keeps. It then drops every second sample.
const MOST_VALUES: usize = 1 << 21;

/// A measurement of the user's own. Under MPI every rank makes it together.
pub trait Diagnostic: Send + Sync {
    /// Gives the same quantities, of the same lengths, each time.
    fn measure(&self, plasma: &Plasma) -> Vec<Reading>;

    /// What its lists of values lie along.
    fn coordinate(&self) -> Option<Reading> {
        None
    }
}

/// One quantity: a single value, or a list.
#[derive(Clone, Deserialize, Serialize)]
pub struct Reading {
    quantity: String,
    units: String,
    #[serde(skip)]
    values: Vec<f64>,
}

impl Reading {
    /// It is stored as the variable `<diagnostic>_<quantity>`.
    pub fn new(quantity: &str, units: &str, values: Vec<f64>) -> Self {
        Self { quantity: quantity.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), units: units.into(), values }
    }
}

/// The discharge at one time, in SI units. Profiles are on evenly spaced nodes from wall to wall, whose number changes
/// during a run unless the case gives `discharge.cells`.
pub struct Plasma<'a>(pub(crate) &'a Engine);

impl Plasma<'_> {
    pub fn time(&self) -> f64 {
        self.0.state.time
    }

    /// Of the driven electrode.
    pub fn voltage(&self) -> f64 {
        self.0.state.circuit.voltage
    }

    /// From the circuit into the driven electrode.
    pub fn current_density(&self) -> f64 {
        self.0.state.circuit.current
    }

    pub fn potential(&self) -> Vec<f64> {
        field::potential(self.0.state.grid, &self.0.faces)
    }

    pub fn field(&self) -> Vec<f64> {
        field::on_nodes(&self.0.faces)
    }

    /// Gives nothing if there is no such species.
    pub fn density(&self, species: &str) -> Option<Vec<f64>> {
        Some(self.0.density(self.0.model.chemistry.find(species)?))
    }

    /// Makes `len` sums over all real particles of a species on a unit of area. `term` adds to them what one particle
    /// gives, from its position and velocity.
    pub fn sum(&self, species: &str, len: usize, term: impl Fn(f64, [f64; 3], &mut [f64])) -> Option<Vec<f64>> {
        let (engine, mut sums, mut real) = (self.0, vec![0.0; len], vec![0.0; len]);
        let species = engine.model.chemistry.find(species)?;
        for mut particle in engine.groups.iter().flat_map(|group| group.species[species].iter()) {
            particle.velocity[0] += 0.5 * engine.kicks[species].at(particle.place);
            term(engine.state.grid.position(particle.place), particle.velocity, &mut sums);
        }
        engine.all.sum(&mut sums);
        add(&mut real, &sums, engine.state.weight);
        Some(real)
    }
}

#[derive(Clone)]
pub struct Attachment {
    pub name: String,
    /// Its first step.
    pub start: u64,
    /// The steps between its samples. With none it is taken once.
    pub every: Option<u64>,
    pub diagnostic: Arc<dyn Diagnostic>,
}

/// What one diagnostic has measured.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Log {
    /// Each quantity, with its length.
    heads: Vec<(Reading, usize)>,
    samples: usize,
    pub halvings: u32,
    /// For each sample, the time and then each quantity.
    #[serde(skip)]
    values: Vec<f64>,
}

impl Log {
    fn width(&self) -> usize {
        1 + self.heads.iter().map(|head| head.1).sum::<usize>()
    }

    pub fn due(&self, attachment: &Attachment, steps: u64) -> bool {
        match attachment.every {
            Some(every) => steps == attachment.start + self.samples as u64 * (every << self.halvings),
            None => steps == attachment.start && self.samples == 0,
        }
    }

    pub fn sample(&mut self, attachment: &Attachment, engine: &Engine) {
        let readings = attachment.diagnostic.measure(&Plasma(engine));
        if self.samples == 0 {
            self.heads = readings.iter().map(|reading| (reading.clone(), reading.values.len())).collect();
        }
        self.values.push(engine.state.time);
        for (index, (_, len)) in self.heads.iter().enumerate() {
            let values = readings.get(index).into_iter().flat_map(|reading| reading.values.iter().copied());
            self.values.extend(values.chain(std::iter::repeat(f64::NAN)).take(*len));
        }
        self.samples += 1;
        if self.values.len() > MOST_VALUES && self.samples > 1 {
            self.values = self.values.chunks(self.width()).step_by(2).flatten().copied().collect();
            (self.samples, self.halvings) = (self.samples.div_ceil(2), self.halvings + 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.samples == 0
    }

    pub fn array(&mut self, attachment: &Attachment, all: &Communicator) -> Array<'_> {
        self.values.resize(self.samples * self.width(), 0.0);
        shared_array(&format!("diagnostic {}", attachment.name), &mut self.values, all)
    }

    pub fn record(&self, Attachment { name, diagnostic, .. }: &Attachment, records: &mut Records) {
        let (rows, time, mut first) = (self.values.chunks(self.width()), format!("{name}_time"), 1);
        let time = records.coordinate(&time, "s", "time", rows.clone().map(|row| row[0]).collect());
        let along = diagnostic.coordinate().filter(|_| !self.is_empty()).map(|Reading { quantity, units, values }| {
            let axis = format!("{name}_{quantity}");
            (records.coordinate(&axis, &units, &quantity, values).1, axis)
        });
        for &(Reading { ref quantity, ref units, .. }, len) in &self.heads {
            let variable = format!("{name}_{quantity}");
            let inner =
                along.clone().filter(|along| along.0 == len).map_or(format!("{variable}_index"), |along| along.1);
            let values = rows.clone().flat_map(|row| &row[first..first + len]).copied();
            records.add(
                &variable,
                &[time, (&inner, len)][..if len == 1 { 1 } else { 2 }],
                units,
                &quantity.replace('_', " "),
                values,
            );
            first += len;
        }
    }
}
