//! Where the time of a step goes.

use parallel::Communicator;
use run::summary::{Performance, Summary};
use serde::{Deserialize, Serialize};

/// Wall seconds spent in each part of the step.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Phases {
    pub bracket: f64,
    pub stencil: f64,
    /// The implicit part of a step, with its fields and collisions.
    pub streaming: f64,
    pub fields: f64,
    pub collisions: f64,
    /// The whole step, on a device, which does not stop between its parts.
    pub device: f64,
    /// Waiting for other ranks: the communication that was not hidden.
    pub communication: f64,
    pub factorisation: f64,
    pub iteration: f64,
    /// The linear waves that a nonlinear run follows.
    pub survey: f64,
}

impl std::ops::AddAssign for Phases {
    fn add_assign(&mut self, mut other: Self) {
        self.named().into_iter().zip(other.named()).for_each(|((_, own), (_, other))| *own += *other);
    }
}

impl Phases {
    fn named(&mut self) -> [(&'static str, &mut f64); 10] {
        [
            ("bracket", &mut self.bracket),
            ("stencil", &mut self.stencil),
            ("streaming", &mut self.streaming),
            ("fields", &mut self.fields),
            ("collisions", &mut self.collisions),
            ("device", &mut self.device),
            ("communication", &mut self.communication),
            ("factorisation", &mut self.factorisation),
            ("iteration", &mut self.iteration),
            ("survey", &mut self.survey),
        ]
    }

    /// A summary that holds only the solver's name and performance, from every rank's phases.
    pub fn summary(mut self, steps: u64, unknowns: u64, all: &Communicator) -> Summary {
        let phases = self.named().map(|(name, seconds)| (name, *seconds));
        let performance = Performance::of_ranks(steps, unknowns, &phases, all);
        Summary { solver: crate::NAME.into(), performance, ..Summary::default() }
    }
}
