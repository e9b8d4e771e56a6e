//! The steady profiles that a plasma's sources sustain, from runs of the flux tube and the neoclassical solver at a few radii.

mod export;
mod iteration;
mod outcome;
mod page;
mod surfaces;

use crate::job::Job;
use crate::sharing::{Conclusion, Study};
use case::Refusal;
use catalogue::{Case, Source};
use iteration::Iteration;
use outcome::{Prediction, Status};
use run::{Error, Note};
use surfaces::Surface;
use transport::PlasmaBalance;

/// What a prediction chooses for itself.
const OWN_KEYS: [&str; 6] =
    ["geometry.flux", "geometry.rho_toroidal", "geometry.radius", "modes", "start_from", "flux_tube.quasilinear"];
/// These would fix at every radius what follows from the profiles there.
const FIXED_KEYS: [&str; 5] =
    ["density", "temperature", "density_gradient", "temperature_gradient", "collision_frequency"];

fn lacks_files() -> Refusal {
    let cause = "a prediction needs an equilibrium file and a profile file";
    Refusal::new("profiles", cause, "set `geometry.file` and `profiles.file`; a short table in CSV will do")
}

fn check(case: &Case) -> Result<(), Error> {
    let plasma = case.flux_tube("predict")?.plasma();
    if case.machine().is_none_or(|machine| machine.references.is_none()) {
        return Err(case.refusal(lacks_files()));
    }
    let names = plasma.kinetic.iter().chain(&plasma.adiabatic).map(|own| &own.name);
    let keys = names.flat_map(|name| FIXED_KEYS.map(|key| format!("species.{name}.{key}")));
    if let Some(key) = keys.into_iter().find(|key| case.sets(key)) {
        let cause = format!("`{key}` would hold at every radius, and a prediction takes it from the profiles");
        return Err(case.refusal(Refusal::new(key, cause, "remove it, or change the profile file")));
    }
    if plasma.adiabatic.as_ref().is_some_and(|own| own.charge > 0.0) {
        return Err(case.refusal(Refusal::new(
            "species",
            "a prediction needs kinetic ions",
            "remove their `response`",
        )));
    }
    Ok(())
}

/// `overrides` are the user's. The job's folder keeps every run, so a prediction that is begun again goes on where it was.
pub fn run(job: &Job, source: Source, overrides: &[String]) -> Result<Conclusion, Error> {
    let all = &job.world.communicator;
    let prepare = || {
        let source = source.edited(overrides, &OWN_KEYS)?;
        let middle = Surface::resolve(&source, 0.5)?;
        check(&middle)?;
        let adiabatic = middle.flux_tube("predict")?.plasma().adiabatic.is_some();
        let settings = middle.transport().resolve(adiabatic).map_err(|problem| middle.refusal(problem))?;
        let edge = Surface::resolve(&source, settings.boundary)?;
        let layers = edge.machine().and_then(|machine| machine.layers(&PlasmaBalance::radii(&settings)));
        let balance = layers.ok_or_else(lacks_files).and_then(|layers| PlasmaBalance::new(settings, layers));
        let balance = balance.map_err(|problem| edge.refusal(problem))?;
        // A run that does not hold this table is the same run whatever is asked of the prediction.
        let source = source.edited(&[], &["transport"])?;
        let surfaces = balance.settings.radii.iter().map(|&radius| Surface::new(&source, radius));
        Ok((surfaces.collect::<Result<Vec<_>, Error>>()?, balance, edge))
    };
    let (surfaces, balance, edge) = all.agree(prepare(), Error::Refused)?;
    edge.machine().iter().flat_map(|own| &own.notes).for_each(|note| job.note(Note::Information(note.clone())));
    let mut study = Study::open(job, "predict", [page::file_names(), vec![export::FILE.into()]].concat())?;
    let mut iteration = Iteration::new(&balance, &surfaces);
    let ending = iteration.run(job, &study);
    if let (Err(refusal @ Error::Refused(_)), None) = (&ending, iteration.last()) {
        return Err(refusal.clone());
    }
    let prediction = Prediction::new(&iteration, &edge, ending.as_ref().err());
    if let Some(gradients) = prediction.gradients.as_ref().filter(|_| prediction.status == Status::Converged) {
        study.attachments.push((export::FILE.into(), export::text(&balance, gradients, &edge)?));
    }
    let (page, records) = page::page(&prediction, edge.title()).map_err(Error::failed)?;
    Ok(study.finish(serde_json::json!(prediction), Some(&records), page, ending))
}
