//! A run in a folder: starting, resuming and ending it, and writing again what a finished one has lost.

use super::setup::{Job, SET_UP, WarmSlot};
use super::stalls::{self, Stalls};
use crate::stopping::Attended;
use crate::stored::{read_summary, write_report};
use catalogue::{Case, Difference, SOLVERS};
use indexmap::IndexSet;
use run::checkpoint::Checkpoint;
use run::records::Records;
use run::summary::{RunStatus, Summary};
use run::{
    Abandoned, CASE_FILE, Effect, Ending, Error, Existing, Folder, FolderError, Note, Outcome, RESULTS_FILE,
    STALLS_FILE, STUDY_FILE, SUMMARY_FILE, Store,
};
use std::path::Path;
use std::time::Instant;

/// The files that a run may write, beside its checkpoints.
pub fn planned_files() -> Vec<String> {
    let pages: IndexSet<String> = SOLVERS.iter().flat_map(|entry| entry.layout.file_names()).collect();
    [CASE_FILE, SUMMARY_FILE, RESULTS_FILE].map(String::from).into_iter().chain(pages).collect()
}

/// What a job finds in its folder.
#[derive(Default)]
struct Earlier {
    checkpoint: Option<Checkpoint>,
    summary: Option<Summary>,
}

enum Ended {
    /// The checkpoint was of a finished run, whose arrays these are.
    Before(Box<Records>),
    Now(Box<Ending>),
}

/// What the parts of a job share.
struct Kept<'a> {
    job: &'a Job<'a>,
    case: &'a Case,
    path: &'a Path,
    store: Store,
    /// From the set-up of this job and of earlier ones, and from their steps.
    warnings: Vec<String>,
    differences: Vec<Difference>,
}

fn earlier(job: &Job, store: &Store, path: &Path) -> Result<Earlier, Error> {
    let (all, checkpoint) = (&job.world.communicator, store.newest_checkpoint(&job.console())?);
    let summary = all.broadcast(|| read_summary(path).ok());
    // A job that was stopped in its set-up leaves a summary of nothing.
    let blank = |own: &Summary| own.status == RunStatus::Interrupted && own.performance.steps == 0;
    let results = all.broadcast(|| [RESULTS_FILE, STUDY_FILE].iter().any(|name| path.join(name).exists()));
    if checkpoint.is_none() && (results || !summary.as_ref().is_none_or(blank)) {
        let help = "add --overwrite to start again, or choose another --out";
        return Err(Error::Refused(format!("{} holds a result but no checkpoint\n  help: {help}", path.display())));
    }
    Ok(Earlier { checkpoint, summary })
}

pub fn run(
    job: &Job,
    case: &Case,
    (path, existing): (&Path, Existing),
    slot: Option<WarmSlot>,
) -> Result<Outcome, Error> {
    let all = &job.world.communicator;
    let mut store = Store::open(all, (path, existing), &planned_files())?;
    let earlier = if existing == Existing::Keep { earlier(job, &store, path)? } else { Earlier::default() };
    let stored = earlier.checkpoint.as_ref().map(Checkpoint::case);
    let continued = all.agree(stored.map_or(Ok(None), |stored| case.continuing(stored)), Error::Refused)?;
    let case = continued.as_ref().unwrap_or(case);
    // A checkpoint holds what another folder gave it.
    let warm = if stored.is_none() || job.start.is_some() { job.warmed(case)? } else { None };
    let case = warm.as_ref().unwrap_or(case);
    let differences = stored.map_or(Ok(Vec::new()), |stored| case.check_resumable(stored));
    let differences = all.agree(differences, Error::Refused)?;
    // A warning about a key that has since been changed is found again, if it still holds.
    let holds = |warning: &String| !differences.iter().any(|own| warning.contains(&format!("`{}`", own.key)));
    let carried = earlier.checkpoint.iter().flat_map(Checkpoint::warnings).filter(holds);
    let warnings = case.warnings().into_iter().chain(carried).collect::<IndexSet<_>>().into_iter().collect();
    store.keep(case.identity(), case.checkpoint_interval);
    Kept { job, case, path, store, warnings, differences }.run(existing, earlier, slot)
}

impl Kept<'_> {
    fn differs(&self, effect: Effect) -> bool {
        self.differences.iter().any(|own| own.effect == Some(effect))
    }

    fn run(
        &self,
        existing: Existing,
        Earlier { checkpoint, summary }: Earlier,
        slot: Option<WarmSlot>,
    ) -> Result<Outcome, Error> {
        let (job, case, path, all) = (self.job, self.case, self.path, &self.job.world.communicator);
        let finished = summary.clone().filter(|own| own.status == RunStatus::Finished && !self.differs(Effect::Report));
        let records =
            (finished.is_some() && all.is_root()).then(|| Records::read(&path.join(RESULTS_FILE)).ok()).flatten();
        let readable = all.broadcast(|| records.is_some());
        // A warm start needs the simulation, which the checkpoint gives back.
        if let Some(summary) = finished.clone().filter(|_| readable && !self.differs(Effect::End) && slot.is_none()) {
            return self.already_finished(Outcome { summary, records: records.unwrap_or_default() }, readable);
        }
        drop(records);

        let (plan, _attended) = (job.plan(case)?, Attended::begin());
        let stalls = all.broadcast(|| Stalls::before(job, path).filter(|_| existing != Existing::Remove));
        stalls.as_ref().map(Stalls::check).transpose()?;
        case.notes().filter(|note| matches!(note, Note::Information(_))).for_each(|note| job.note(note));
        self.warnings.iter().for_each(|warning| job.note(Note::Warning(warning.clone())));
        let remarks = [
            checkpoint.as_ref().map(|_| format!("resuming the run in {}", path.display())),
            Some(format!("{}; all settings are in {}", case.problem().describe(), path.join(CASE_FILE).display())),
            (all.ranks() > 1).then(|| format!("{} ranks of {} thread(s): {}", all.ranks(), job.threads, plan.0.layout)),
        ];
        let (mut store, text, was_finished) = (self.store.clone(), case.stored_text(), finished.is_some());
        let ended = job.supervise(case, plan, self.warnings.clone(), slot, move |simulation, controls, console| {
            if let Some(checkpoint) = checkpoint {
                let Some(restored) = controls.watch.during(SET_UP, || store.resume(simulation, checkpoint)) else {
                    return Ok(None);
                };
                restored?;
            }
            if was_finished && simulation.finished() {
                return Ok(Some(Ended::Before(run::results(simulation, controls).records.into())));
            }
            // Only now, so that --overwrite removes nothing for a run that cannot start.
            store.with_folder(|folder| {
                if existing == Existing::Keep {
                    folder.remove(SUMMARY_FILE)?
                } else {
                    folder.clear()?
                };
                folder.write_text(CASE_FILE, &text)
            })?;
            remarks.into_iter().flatten().for_each(|remark| console.note(&Note::Information(remark)));
            Ok(run::drive(simulation, Some(&mut store), controls, console)?.map(|ending| Ended::Now(ending.into())))
        })?;
        // A signal says nothing of how much time the next job will have.
        let stalls = stalls.filter(|_| job.deadline.is_some_and(|at| Instant::now() >= at));
        match ended {
            Ok(Ended::Before(records)) => {
                self.already_finished(Outcome { summary: finished.unwrap_or_default(), records: *records }, readable)
            }
            Ok(Ended::Now(ending)) => Ok(self.end(*ending, stalls)),
            Err(abandoned) => Ok(self.abandon(abandoned, existing, summary, stalls)),
        }
    }

    /// Writes the files that the run has lost, and changes no other.
    fn already_finished(&self, mut outcome: Outcome, readable: bool) -> Result<Outcome, Error> {
        let (job, case, _attended) = (self.job, self.case, Attended::begin());
        job.note(Note::Information(format!("the run in {} is already finished", self.path.display())));
        // Earlier versions left the set-up's warnings out.
        outcome.records.labels.shift_remove("warnings");
        let missing = self.warnings.iter().filter(|warning| !outcome.summary.warnings.contains(warning));
        outcome.warn_first(&missing.cloned().collect::<Vec<_>>());
        let restored = self.store.with_folder(|folder| {
            let mut texts = catalogue::layout(&outcome.summary)
                .render(&outcome.summary, &outcome.records, &case.stored_text())
                .unwrap_or_default();
            texts.push((CASE_FILE.into(), case.stored_text()));
            texts.retain(|(name, _)| self.path.join(name).metadata().map_or(true, |file| file.len() == 0));
            if !readable {
                folder.write(RESULTS_FILE, |out| outcome.records.write(out))?;
            }
            texts.iter().try_for_each(|(name, text)| folder.write_text(name, text))?;
            let lost =
                Vec::from_iter((!readable).then_some(RESULTS_FILE).into_iter().chain(texts.iter().map(|own| &*own.0)));
            if !lost.is_empty() {
                job.note(Note::Information(format!("written again: {}", lost.join(", "))));
            }
            Ok(())
        });
        restored.map_err(|error| Error::Failed(error.to_string()))?;
        let unmet = self.differences.iter().filter(|own| unmet(own, &outcome.summary)).map(|own| {
            let Difference { key, before, now, .. } = own;
            format!(
                "this is the result of a finished run with `{key}` = {before}, not {now}: --overwrite runs it again"
            )
        });
        outcome.warn_first(&unmet.collect::<Vec<_>>());
        outcome.summary.warnings.iter().for_each(|warning| job.note(Note::Warning(warning.clone())));
        Ok(outcome)
    }

    /// Says so if the job has gained nothing, and keeps count of such jobs.
    fn account(
        &self,
        folder: &mut Folder,
        summary: &mut Summary,
        gained: bool,
        stalls: Option<Stalls>,
    ) -> Result<(), FolderError> {
        summary.warnings.retain(|warning| warning != stalls::WARNING);
        if gained || summary.status != RunStatus::Interrupted {
            return folder.remove(STALLS_FILE);
        }
        summary.warnings.push(stalls::WARNING.into());
        self.job.note(Note::Warning(stalls::WARNING.into()));
        stalls.map_or(Ok(()), |stalls| stalls.record(folder))
    }

    fn end(
        &self,
        Ending { outcome: Outcome { mut summary, records }, unsaved }: Ending,
        stalls: Option<Stalls>,
    ) -> Outcome {
        let gained = self.store.gained() || unsaved.is_some();
        let drawn = self.store.with_folder(|folder| {
            self.account(folder, &mut summary, gained, stalls)?;
            write_report(folder, &summary, &records, &self.case.stored_text())
        });
        let fail = |summary: &mut Summary, error: FolderError| {
            summary.status = RunStatus::Failed;
            summary
                .failure
                .get_or_insert(format!("{error}. Earlier checkpoints are kept: make room, then add --resume"));
        };
        match unsaved.or(drawn.err()) {
            Some(error) => fail(&mut summary, error),
            None => self.job.note(Note::Information(format!("report: {}", self.path.join(report::PAGE).display()))),
        }
        if let Err(error) = self.store.write_summary(&summary) {
            fail(&mut summary, error);
        }
        Outcome { summary, records }
    }

    /// Ends a run whose set-up or step was given up, as of its last checkpoint. The ranks take no part together.
    fn abandon(
        &self,
        abandoned: Abandoned,
        existing: Existing,
        earlier: Option<Summary>,
        stalls: Option<Stalls>,
    ) -> Outcome {
        let (job, text, begun) = (self.job, self.case.stored_text(), abandoned.task != SET_UP);
        job.note(Note::Information(format!("{} did not end in time, and was given up", abandoned.task)));
        let mut summary = abandoned.summary.or(earlier).unwrap_or_else(|| job.blank_summary(self.case));
        (summary.status, summary.failure) = (RunStatus::Interrupted, None);
        let gained = self.store.gained();
        let put_in_order = |folder: &mut Folder| {
            if !begun && existing == Existing::Remove && folder.holds(CASE_FILE) {
                job.note(Note::Information("the earlier run is still there: give --overwrite again".into()));
                summary = job.blank_summary(self.case);
                return Ok(());
            }
            self.account(folder, &mut summary, gained, stalls)?;
            if folder.holds(SUMMARY_FILE) {
                return Ok(());
            }
            if !folder.holds(CASE_FILE) {
                folder.write_text(CASE_FILE, &text)?;
            }
            write_report(folder, &summary, &Records::read(&self.path.join(RESULTS_FILE)).unwrap_or_default(), &text)?;
            folder.write_text(SUMMARY_FILE, &summary.to_json())
        };
        if let Some(Err(error)) = self.store.take_folder().as_mut().map(put_in_order) {
            job.note(Note::Information(format!("{error}; the checkpoints are intact")));
        }
        job.leave_ranks();
        Outcome { summary, records: Records::default() }
    }
}

/// Whether a finished run, which can only go on, is not what a key now asks for.
fn unmet(difference: &Difference, summary: &Summary) -> bool {
    let Some((before, now)) = difference.before.as_f64().zip(difference.now.as_f64()) else { return false };
    now < before
        && match &*difference.key {
            "time.end" => summary.time.is_none_or(|time| time > now),
            "time.steps" => true,
            key => key.ends_with("tolerance"),
        }
}
