//! A warm start from the checkpoint in another run's folder.

use super::setup::{Job, SET_UP};
use crate::attempt::INTERRUPTED;
use case::Refusal;
use catalogue::Case;
use run::{CASE_FILE, Error, WarmStart};
use std::path::Path;

impl Job<'_> {
    /// The case that begins from what this job or the case itself names, if either does.
    pub(super) fn warmed(&self, case: &Case) -> Result<Option<Case>, Error> {
        let starting = |start: &WarmStart| self.world.communicator.agree(case.starting_from(start), Error::Refused);
        match (self.start, case.start_folder(), self.neighbour) {
            (Some(start), ..) => starting(start).map(Some),
            (_, Some(folder), _) => starting(&self.stored_start(case, folder)?).map(Some),
            (_, _, Some(folder)) => match self.stored_start(case, folder).and_then(|start| starting(&start)) {
                Err(Error::Refused(_)) => Ok(None),
                other => other.map(Some),
            },
            _ => Ok(None),
        }
    }

    /// What the run in `folder` leaves for `case`. It changes nothing there.
    fn stored_start(&self, case: &Case, folder: &Path) -> Result<WarmStart, Error> {
        let (all, job) = (&self.world.communicator, Job { device: None, ..self.clone() });
        let refuse = |cause: &dyn std::fmt::Display| {
            let cause = format!(
                "cannot start from {}: {}",
                folder.display(),
                cause.to_string().lines().next().unwrap_or_default()
            );
            case.refusal(Refusal::new(
                "start_from",
                cause,
                "give the folder of a saturated run, from the folder of the case",
            ))
        };
        let checkpoint = run::newest_checkpoint(all, folder, &self.console()).map_err(|error| refuse(&error))?;
        let checkpoint = checkpoint.ok_or_else(|| refuse(&"it holds no checkpoint"))?;
        let read = || {
            let own = Case::load(&folder.join(CASE_FILE), &[])?;
            let own = own.continuing(checkpoint.case())?.unwrap_or(own);
            own.check_resumable(checkpoint.case()).map(|_| own)
        };
        let earlier = all.agree(read(), Error::Refused).map_err(|error| refuse(&error))?;
        if !earlier.problem().nonlinear() {
            return Err(refuse(&"it is a linear run"));
        }
        let (plan, problem) = (job.plan(&earlier).map_err(|error| refuse(&error))?, earlier.problem().clone());
        let found = job.supervise(&earlier, plan, Vec::new(), None, move |simulation, controls, _| {
            Ok(controls
                .watch
                .during(SET_UP, || run::restore(simulation, checkpoint).map(|()| problem.warm_start(simulation))))
        })?;
        let Ok(restored) = found else {
            self.leave_ranks();
            return Err(Error::Interrupted(INTERRUPTED.into()));
        };
        restored
            .map_err(|error| refuse(&error))?
            .map_err(|refusal| case.refusal(Refusal { key: "start_from".into(), ..refusal }))
    }
}
