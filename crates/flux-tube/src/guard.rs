//! Tells a numerical blow-up from a physical instability.
//!
//! Within its stability limit the scheme creates no free energy: W can only grow by the drive. With a
//! longer step, growth that the measured power does not account for is numerical.

use crate::operator::Budget;
use run::{Clock, Failure};
use serde::{Deserialize, Serialize};

/// W may exceed what the drive explains by this many e-foldings, which is far above sampling error.
const TOLERATED_GROWTH: f64 = 2.0;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Guard {
    /// The largest step since the last audit, over the stable one.
    overstep: f64,
    /// Time, ln W and the explained d ln W/dt at the last audit.
    last: Option<[f64; 3]>,
    unexplained: f64,
}

impl Guard {
    pub fn note_step(&mut self, step: f64, stable: f64) {
        self.overstep = self.overstep.max(step / stable);
    }

    /// Whether a step since the last audit was not known to be stable.
    pub fn suspicious(&self) -> bool {
        self.overstep > 1.0 + 1e-6
    }

    /// `log_scale` is ln of the factor by which the state has been divided.
    pub fn audit(&mut self, clock: &Clock, budget: &Budget, log_scale: f64) -> Result<(), Failure> {
        // What a time step makes explains nothing.
        let power = budget.drive - budget.dissipation() + budget.step_dissipation.min(0.0);
        if !(budget.free_energy + power).is_finite() {
            return Err(self.failure(clock, "became non-finite"));
        }
        let now = [clock.time, budget.free_energy.ln() + 2.0 * log_scale, power / budget.free_energy];
        if let Some([time, energy, rate]) = self.last.filter(|_| self.suspicious()) {
            self.unexplained =
                (self.unexplained + now[1] - energy - (now[0] - time) * rate.max(now[2]).max(0.0)).max(0.0);
        }
        if self.unexplained > TOLERATED_GROWTH {
            return Err(self.failure(
                clock,
                "blew up on its way to a non-finite value, gaining free energy that no gradient supplied,",
            ));
        }
        (self.last, self.overstep) = ((budget.free_energy > 0.0).then_some(now), 0.0);
        Ok(())
    }

    pub fn failure(&self, clock: &Clock, what: &str) -> Failure {
        let cause = if self.suspicious() {
            format!(
                "the time step, which is {:.3} times the stable one; remove `time.step` or lower `flux_tube.courant_number`",
                self.overstep
            )
        } else {
            "too little dissipation or resolution; raise `flux_tube.hyperdiffusion`, refine the grid or lower `flux_tube.courant_number`"
                .into()
        };
        Failure(format!(
            "the solution {what} at t = {:.6} (step {}). The likely cause is {cause}",
            clock.time, clock.steps
        ))
    }
}
