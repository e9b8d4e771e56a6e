//! The ways to run a job: for its outcome, for a finished answer, or for a warm start as well.

use super::kept;
use super::setup::{Job, WarmSlot};
use crate::attempt::finished;
use crate::stopping::Attended;
use catalogue::Case;
use run::summary::Summary;
use run::{Error, Outcome, WarmStart};

impl Job<'_> {
    /// The summary's status tells how the run ended. Only the root gets the arrays.
    pub fn run(&self, case: &Case) -> Result<Outcome, Error> {
        self.execute(case, None)
    }

    /// The summary of a run that has finished. Any other ending is an error.
    pub fn answer(&self, case: &Case) -> Result<Summary, Error> {
        finished(self.run(case)?.summary)
    }

    /// The outcome of a run that has finished, and what other jobs can take as their `start`.
    pub fn run_for_warm_start(&self, case: &Case) -> Result<(Outcome, WarmStart), Error> {
        let slot = WarmSlot::default();
        let Outcome { summary, records } = self.execute(case, Some(slot.clone()))?;
        let outcome = Outcome { summary: finished(summary)?, records };
        let start = slot.get().cloned().expect("a simulation that has finished has filled the slot");
        Ok((outcome, start.map_err(|problem| case.refusal(problem))?))
    }

    fn execute(&self, case: &Case, slot: Option<WarmSlot>) -> Result<Outcome, Error> {
        if let Some(folder) = self.folder {
            return kept::run(self, case, folder, slot);
        }
        let warm = self.warmed(case)?;
        let case = warm.as_ref().unwrap_or(case);
        let (plan, _attended) = (self.plan(case)?, Attended::begin());
        case.notes().for_each(|note| self.note(note));
        let ended = self.supervise(case, plan, case.warnings(), slot, |simulation, controls, console| {
            Ok(run::drive(simulation, None, controls, console)?)
        })?;
        Ok(ended.map(|ending| ending.outcome).unwrap_or_else(|_| {
            self.leave_ranks();
            Outcome { summary: self.blank_summary(case), records: Default::default() }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use parallel::World;
    use run::Existing;

    fn eigenproblem(temperature_gradient: f64, velocity_points: usize) -> Case {
        let grid = "flux_tube={method='eigenvalue', refine=[], convergence_check=false, parallel_points=10, \
                    magnetic_moment_points=5}";
        let gradient = format!("species.ion.temperature_gradient={temperature_gradient}");
        let points = format!("flux_tube.velocity_points={velocity_points}");
        Case::example("cyclone", &[grid, "modes.ky=0.3", "geometry.poloidal_turns=3", &gradient, &points]).unwrap()
    }

    #[test]
    fn a_warm_start_gives_the_cold_answer_on_the_grid_of_the_run_that_left_it() {
        let (world, folder) = (World::single(), tempfile::tempdir().unwrap());
        let job = Job::in_memory(&world, 1);
        // A run that had already finished gives its warm start too.
        let kept = Job { folder: Some((folder.path(), Existing::Keep)), ..job.clone() };
        let first = kept.answer(&eigenproblem(6.9, 12)).unwrap();
        let start = kept.run_for_warm_start(&eigenproblem(6.9, 12)).unwrap().1;
        let warm = Job { start: Some(&start), ..job.clone() };

        let runs = [first, job.answer(&eigenproblem(7.0, 12)).unwrap(), warm.answer(&eigenproblem(7.0, 20)).unwrap()];
        assert_eq!(runs[2].modes[0].resolution, runs[0].modes[0].resolution);
        let [before, cold, warmed] = runs.map(|run| run.modes[0].growth_rate.unwrap());
        // It also freezes the dissipation, which must matter far less than the change of gradient.
        assert!((warmed - cold).abs() < 0.01 * (cold - before), "{before} {cold} {warmed}");

        let other = Case::example("swarm", &["time.steps=1"]).unwrap();
        assert!(matches!(warm.answer(&other), Err(Error::Refused(cause)) if cause.contains("cannot start from")));
    }
}
