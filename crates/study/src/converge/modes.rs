//! The convergence of linear modes.
//!
//! The answer is the solver's own, with all sizes refined together to a tighter tolerance. Then each
//! numerical setting is refined alone. Those that the solver leaves as they are add their change to the error.

use crate::attempt::all_refused;
use crate::sharing::{Study, Worker};
use catalogue::Case;
use indexmap::IndexMap;
use report::{Page, Table, number, uncertain};
use run::refinement::{ModeRefinement, Role, Size, Trial};
use run::summary::{Mode, ModeStatus};
use run::{Change, Error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The share of the tolerance that the answer's own refinement may use.
const SHARE: f64 = 0.4;

#[derive(Deserialize, Serialize)]
struct Finding {
    #[serde(flatten)]
    mode: Mode,
    /// What refining each setting alone does to the growth rate and the frequency.
    changes: IndexMap<String, [f64; 2]>,
    /// The cheapest fixed grid that was found to be within the tolerance of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    adequate_grid: Option<IndexMap<String, usize>>,
    /// Those of the run that gave the answer, and of any refinement that gave none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Clone, Copy)]
struct Rates {
    growth_rate: f64,
    frequency: f64,
}

/// Those of a growing mode that has settled on its grid.
fn rates(mode: &Mode) -> Option<Rates> {
    let settled = mode.status == ModeStatus::Converged || mode.unchecked;
    let growth_rate = mode.growth_rate.filter(|&rate| settled && rate > 0.0)?;
    Some(Rates { growth_rate, frequency: mode.frequency.unwrap_or(0.0) })
}

/// `steps` grids finer along one size, or coarser if negative.
fn moved(size: &Size, points: usize, steps: i32) -> usize {
    let change = (points as f64 * (size.factor.powi(steps) - 1.0)).abs().round() as usize;
    let change = change.max(1).next_multiple_of(size.step);
    if steps > 0 {
        points + change
    } else {
        points.checked_sub(change).filter(|&less| less >= size.least).unwrap_or(points)
    }
}

/// The study of one wavenumber.
struct Examination<'a> {
    worker: &'a Worker<'a>,
    case: &'a Case,
    refinement: &'a dyn ModeRefinement,
    /// What selects the wavenumber.
    selection: &'a [Change],
    tolerance: f64,
}

impl Examination<'_> {
    /// The mode, and the run's warnings.
    fn solve(&self, changes: &[Change]) -> Result<(Mode, Vec<String>), Error> {
        let mut summary = self.worker.run(self.case, &[changes, self.selection].concat()).result?;
        Ok((summary.modes.remove(0), summary.warnings))
    }

    /// On a fixed grid, with `more` changes.
    fn solve_on(&self, grid: &[usize], mut more: Vec<Change>) -> Result<(Option<Rates>, Vec<String>), Error> {
        // The folders of these runs are named with whole numbers that have no point.
        for change in &mut more {
            if let Some(whole) = change.value.as_float().filter(|number| number.fract() == 0.0) {
                change.value = (whole as i64).into();
            }
        }
        let sizes = self.refinement.sizes().iter().zip(grid).map(|(size, &points)| size.key.to(points)).collect();
        let (mode, warnings) = self.solve(&[more, sizes, self.refinement.as_given(SHARE * self.tolerance)].concat())?;
        Ok((rates(&mode), warnings))
    }

    /// The sizes that may change, with their places in a grid.
    fn free_sizes(&self) -> impl Iterator<Item = (usize, &Size)> {
        self.refinement.sizes().iter().enumerate().filter(|(_, size)| size.role != Role::Fixed)
    }

    fn moved_along(&self, grid: &[usize], axis: usize, steps: i32) -> Vec<usize> {
        let mut grid = grid.to_vec();
        grid[axis] = moved(&self.refinement.sizes()[axis], grid[axis], steps);
        grid
    }

    /// The same domain with fewer points along each axis.
    fn coarser(&self, grid: &[usize]) -> Vec<usize> {
        let each = self.refinement.sizes().iter().zip(grid);
        each.map(|(size, &points)| if size.role == Role::Points { moved(size, points, -1) } else { points }).collect()
    }

    fn is_adequate(&self, grid: &[usize], answer: Rates) -> Result<bool, Error> {
        let frequency_scale = answer.frequency.abs().max(0.3 * answer.growth_rate.hypot(answer.frequency));
        Ok(self.solve_on(grid, Vec::new())?.0.is_some_and(|own| {
            (own.growth_rate - answer.growth_rate).abs() <= self.tolerance * answer.growth_rate.abs()
                && (own.frequency - answer.frequency).abs() <= self.tolerance * frequency_scale
        }))
    }

    /// The solver's own answer.
    fn answer(&self) -> Result<Finding, Error> {
        let (mut mode, mut warnings) = self.solve(&self.refinement.automatic(SHARE * self.tolerance))?;
        // The tighter tolerance is only a means: the status is judged by the one that was asked for. Small errors alone do
        // not show that, since the solver may have other doubts.
        let scale = self.tolerance * mode.growth_rate.unwrap_or(0.0);
        let errors = [mode.growth_rate_error, mode.frequency_error.or(Some(0.0))];
        let within = scale > 0.0 && errors.iter().all(|error| error.is_some_and(|error| error <= scale));
        if within && !mode.unchecked && mode.status == ModeStatus::Unconverged {
            let (judged, doubts) = self.solve(&self.refinement.automatic(self.tolerance))?;
            if judged.status == ModeStatus::Converged {
                (mode.status, warnings) = (judged.status, doubts);
            }
        }
        Ok(Finding { mode, changes: IndexMap::new(), adequate_grid: None, warnings })
    }

    /// Refines each setting alone from the grid `centre`, and adds to the errors what the solver's own do not cover.
    fn refine_each(&self, centre: &[usize], finding: &mut Finding) -> Result<(), Error> {
        let sizes = self.free_sizes().map(|(axis, size)| {
            let trial = Trial { name: size.key.name(), changes: Vec::new() };
            (trial, self.moved_along(centre, axis, 1), size.role == Role::Extent)
        });
        let others = self.refinement.trials(centre).into_iter().map(|(trial, grid)| (trial, grid, true));
        let (Finding { mode, changes, warnings, .. }, (base, doubts)) = (finding, self.solve_on(centre, Vec::new())?);
        warnings.extend(doubts.iter().filter(|_| base.is_none()).map(|doubt| format!("on a coarser grid, {doubt}")));
        for (Trial { name, changes: more }, grid, adds_to_error) in sizes.chain(others) {
            let (own, doubts) = self.solve_on(&grid, more)?;
            warnings
                .extend(doubts.iter().filter(|_| own.is_none()).map(|doubt| format!("with {name} refined, {doubt}")));
            let Some((own, base)) = own.zip(base) else {
                mode.status = ModeStatus::Unconverged;
                continue;
            };
            let (growth_rate, frequency) = (own.growth_rate - base.growth_rate, own.frequency - base.frequency);
            if adds_to_error {
                mode.growth_rate_error = mode.growth_rate_error.map(|error| error + growth_rate.abs());
                mode.frequency_error = mode.frequency_error.map(|error| error + frequency.abs());
            }
            changes.insert(name.into(), [growth_rate, frequency]);
        }
        Ok(())
    }

    fn run(&self) -> Result<Finding, Error> {
        let (mut finding, sizes) = (self.answer()?, self.refinement.sizes());
        let Some(growth_rate) =
            finding.mode.growth_rate.filter(|&rate| rate > 0.0 && finding.mode.growth_rate_error.is_some())
        else {
            return Ok(finding);
        };
        let answer = Rates { growth_rate, frequency: finding.mode.frequency.unwrap_or(0.0) };
        let finest = Vec::from_iter(sizes.iter().map(|size| finding.mode.resolution[size.key.name()]));
        let mut grid = self.coarser(&finest);
        let mut found = self.is_adequate(&grid, answer)?;
        while found && self.coarser(&grid) != grid && self.is_adequate(&self.coarser(&grid), answer)? {
            grid = self.coarser(&grid);
        }

        // Around a grid that is cheap, and near enough to the answer to respond as the finest would.
        self.refine_each(&if found { grid.clone() } else { self.coarser(&grid) }, &mut finding)?;

        if !found {
            (found, grid) = (self.is_adequate(&finest, answer)?, finest);
        }
        for (axis, _) in self.free_sizes().filter(|_| found) {
            let fewer = |grid: &[usize]| self.moved_along(grid, axis, -1);
            while fewer(&grid) != grid && self.is_adequate(&fewer(&grid), answer)? {
                grid = fewer(&grid);
            }
        }
        finding.adequate_grid = found.then(|| sizes.iter().map(|size| size.key.name().into()).zip(grid).collect());
        self.worker.inform(format!("done with ky = {}", finding.mode.ky));
        Ok(finding)
    }
}

/// Fills the page. Returns its fields of the summary, and the errors of the wavenumbers that have no answer.
pub fn refine(
    study: &Study,
    case: &Case,
    refinement: &dyn ModeRefinement,
    tolerance: f64,
    page: &mut Page,
) -> Result<(Value, Vec<Error>), Error> {
    let selections = refinement.modes();
    let results = study.share(selections.len(), |index, worker| {
        Examination { worker, case, refinement, selection: &selections[index], tolerance }.run()
    });
    all_refused(results.iter().map(|result| result.as_ref().err()))?;
    let (findings, mut changes): (Vec<&Finding>, _) = (results.iter().flatten().collect(), Vec::new());
    let answers = findings.iter().map(|Finding { mode, adequate_grid, changes: own, warnings }| {
        let new: Vec<_> = warnings.iter().filter(|warning| !page.warnings.contains(warning)).cloned().collect();
        page.warnings.extend(new);
        let show = |value: Option<f64>, error: Option<f64>| value.map_or("–".into(), |value| uncertain(value, error));
        let grid =
            adequate_grid.as_ref().map(|grid| grid.values().map(usize::to_string).collect::<Vec<_>>().join(" × "));
        changes.extend(own.iter().map(|(name, change)| {
            [vec![number(mode.ky), name.clone()], change.map(|change| format!("{change:+.1e}")).into()].concat()
        }));
        if mode.status == ModeStatus::Unconverged {
            page.warnings.push(format!("the mode with ky = {} has not converged, so its error is rough", mode.ky));
        } else if mode
            .growth_rate_error
            .zip(rates(mode))
            .is_some_and(|(error, rates)| error > tolerance * rates.growth_rate)
        {
            page.warnings.push(format!("the error of the mode with ky = {} is above the tolerance", mode.ky));
        }
        let (growth_rate, frequency) =
            (show(mode.growth_rate, mode.growth_rate_error), show(mode.frequency, mode.frequency_error));
        vec![number(mode.ky), growth_rate, frequency, mode.status.name().into(), grid.unwrap_or("–".into())]
    });
    let sizes = Vec::from_iter(refinement.sizes().iter().map(|size| size.symbol)).join(" × ");
    let answers = Table::new(&["ky", "growth rate", "frequency", "status", &format!("adequate {sizes}")], answers);
    page.tables = vec![answers, Table::new(&["ky", "refined alone", "change of growth rate", "of frequency"], changes)];
    page.introduction = format!(
        "Each mode with its discretisation error, and the cheapest grid found within {}% of it.",
        100.0 * tolerance
    );
    let fields = json!({ "tolerance": tolerance, "modes": findings });
    Ok((fields, results.into_iter().filter_map(Result::err).collect()))
}
