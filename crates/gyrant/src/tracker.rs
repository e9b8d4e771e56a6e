//! Flux-tube eigenmodes for an optimiser: runs on one frozen grid, each from the last one's eigenvectors, with derivatives.

use crate::host::Host;
use case::Refusal;
use catalogue::{Case, Source};
use flux_tube::{EigenmodeStart, FrozenGrids, Sensitivity};
use numerics::Complex;
use plasma::Metric;
use run::records::Records;
use run::{Error, Failure, Outcome, WarmStart};
use study::{Job, finished};

/// The key that stands for every value of the geometry's arrays.
const ARRAYS: &str = "geometry.arrays";
/// A key's relative change in a finite difference, whose error is as small.
const RELATIVE_STEP: f64 = 1e-5;
/// The least size that the change is relative to.
const LEAST_SCALE: f64 = 0.01;

pub struct Tracker {
    source: Source,
    overrides: Vec<String>,
    grids: Option<FrozenGrids>,
    /// The run that chose the grids, with their errors.
    pub refined: Option<Outcome>,
}

/// A case with one number a little larger.
struct Perturbed<'a> {
    key: &'a str,
    step: f64,
    case: Case,
}

/// A case's flux tube, if that finds eigenvalues.
fn eigenproblem(case: &Case) -> Result<&flux_tube::Setup, Error> {
    let other = || Refusal::new("solver", "only a flux tube's eigenmodes can be followed", "set it to \"flux-tube\"");
    let tube = case.problem_as::<flux_tube::Setup>().ok_or_else(other);
    tube.and_then(|tube| tube.check_trackable().map(|()| tube)).map_err(|problem| case.refusal(problem))
}

fn perturbed<'a>(case: &Case, key: &'a str) -> Result<Perturbed<'a>, Error> {
    let read = |case: &Case| {
        let own = case.keys.value(key)?;
        let own = own.as_array().filter(|list| list.len() == 1).map_or(own, |list| &list[0]);
        own.as_float().or(own.as_integer().map(|number| number as f64))
    };
    let refuse = |why: &str| {
        let remedy = format!("name a number of the plasma, as `gyrant check` prints it, or `{ARRAYS}`");
        case.refusal(Refusal::new(key, format!("there is no derivative by `{key}`: {why}"), remedy))
    };
    let physical = ["geometry.", "species.", "physics.", "modes.k"].iter().any(|table| key.starts_with(table));
    let value = read(case).ok_or_else(|| refuse("it is not one number of the resolved case"))?;
    if !physical || key == "geometry.poloidal_turns" {
        return Err(refuse("the discretisation is frozen"));
    }
    let step = RELATIVE_STEP * value.abs().max(LEAST_SCALE);
    let other = case.with(&[format!("{key}={:?}", value + step)])?;
    if read(&other) != Some(value + step) {
        return Err(refuse("another key changes it"));
    }
    Ok(Perturbed { key, step, case: other })
}

/// Those of the growth rates and of the frequencies, against ky. A stable mode's are NaN.
fn derivatives(case: &Case, grids: &FrozenGrids, others: &[Perturbed], arrays: bool) -> Result<[Records; 2], Error> {
    let (tube, failed) = (eigenproblem(case)?, |Failure(cause)| Error::Failed(cause));
    let (ky, unknown) = (Vec::from_iter(tube.wavenumbers().iter().map(|k| k.1)), Complex::new(f64::NAN, f64::NAN));
    let samples = tube.line().samples().filter(|_| arrays).map_or(0, plasma::Sampled::count);
    let (mut by_key, mut by_array) = (vec![Vec::new(); others.len()], vec![Vec::new(); Metric::NAMES.len()]);
    for index in 0..ky.len() {
        let mode = Sensitivity::new(tube, grids, index).map_err(failed)?;
        for (other, slopes) in others.iter().zip(&mut by_key) {
            let change = mode.as_ref().map(|mode| mode.change(eigenproblem(&other.case)?).map_err(failed));
            slopes.push(change.transpose()?.unwrap_or(unknown) / other.step);
        }
        let along = mode.filter(|_| arrays).map(|mode| mode.by_arrays()).transpose().map_err(failed)?;
        let along = along.unwrap_or_else(|| Metric::NAMES.map(|_| vec![unknown; samples]));
        by_array.iter_mut().zip(along).for_each(|(slopes, own)| slopes.extend(own));
    }
    Ok([("growth rate", Complex::ONE), ("frequency", Complex::I)].map(|(what, turn)| {
        let mut records = Records::default();
        let modes = records.coordinate("ky", "1/rho_ref", "binormal wavenumber", ky.clone());
        let keys = others.iter().map(|other| (other.key, vec![modes])).zip(&by_key);
        let arrays = Metric::NAMES.iter().map(|&name| (name, vec![modes, ("theta", samples)])).zip(&by_array);
        for ((name, axes), slopes) in keys.chain(arrays) {
            let long_name = format!("derivative of the {what} by {name}");
            records.add(
                name,
                &axes,
                "v_ref/L_ref over the key's",
                &long_name,
                slopes.iter().map(|rate| (turn * rate).re),
            );
        }
        records
    }))
}

impl Tracker {
    pub fn new(source: Source, overrides: Vec<String>) -> Self {
        let overrides = std::iter::once("flux_tube.method=eigenvalue".into()).chain(overrides).collect();
        Self { source, overrides, grids: None, refined: None }
    }

    /// The first call also chooses the grids. To `follow` is to take the last modes without looking for faster ones.
    pub fn run(
        &mut self,
        host: &Host,
        overrides: &[String],
        keys: &[String],
        follow: bool,
    ) -> Result<(Outcome, [Records; 2]), Error> {
        let case = self.source.resolve(&[&self.overrides, overrides].concat())?;
        let tube = eigenproblem(&case)?;
        let arrays = keys.iter().any(|key| key == ARRAYS);
        if arrays && tube.line().samples().is_none() {
            return Err(case.refusal(Refusal::new("geometry", "the geometry is not given as arrays", "give them")));
        }
        let others = keys.iter().filter(|&key| key != ARRAYS).map(|key| perturbed(&case, key));
        let others = others.collect::<Result<Vec<_>, _>>()?;
        let job = host.job();
        let grids = match &self.grids {
            Some(grids) => grids,
            None => {
                let (refined, start) = job.run_for_warm_start(&case)?;
                let EigenmodeStart { grids, .. } = start.state().map_err(|problem| case.refusal(problem))?;
                self.refined = Some(refined);
                self.grids.insert(grids.clone())
            }
        };
        let start = WarmStart::new(EigenmodeStart { grids: grids.clone(), follow });
        let Outcome { summary, records } = Job { start: Some(&start), ..job.clone() }.run(&case)?;
        let outcome = Outcome { summary: finished(summary)?, records };
        if keys.is_empty() {
            return Ok((outcome, Default::default()));
        }
        let case = case.starting_from(&start)?;
        let slopes = parallel::with_threads(job.threads, || derivatives(&case, grids, &others, arrays));
        Ok((outcome, slopes.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))??))
    }
}
