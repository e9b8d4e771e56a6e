//! The convergence of linear modes.
//!
//! The answer is the solver's own, with all four sizes refined together to a tighter tolerance. Then each
//! numerical setting is refined alone. Those that the solver leaves as they are add their change to the error.

use crate::case_file::Case;
use crate::error::Error;
use crate::study::{self, Study, Worker};
use indexmap::IndexMap;
use report::{Page, Table, number, uncertain};
use run::summary::{Mode, ModeStatus};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The share of the tolerance that the answer's own refinement may use.
const SHARE: f64 = 0.4;
/// Each size's table, key, factor from one grid to the next, and least value. The order is that of a mode's `resolution`.
const SIZES: [(&str, &str, f64, usize); 4] = [
    ("geometry", "poloidal_turns", 1.5, 1),
    ("flux_tube", "parallel_points", 1.26, 8),
    ("flux_tube", "velocity_points", 1.33, 8),
    ("flux_tube", "magnetic_moment_points", 1.41, 4),
];

type Grid = [usize; 4];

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

/// `steps` grids finer along one axis, or coarser if negative.
fn moved(mut grid: Grid, axis: usize, steps: i32) -> Grid {
    let (own, (_, _, factor, least)) = (grid[axis], SIZES[axis]);
    // Turns go in twos, which keeps the tube's ends inboard.
    let change = ((own as f64 * (factor.powi(steps) - 1.0)).abs().round() as usize)
        .max(1)
        .next_multiple_of(if axis < 3 { 2 } else { 1 });
    grid[axis] =
        if steps > 0 { own + change } else { own.checked_sub(change).filter(|&size| size >= least).unwrap_or(own) };
    grid
}

fn rates(mode: &Mode) -> Option<[f64; 2]> {
    let settled = mode.status == ModeStatus::Converged || mode.unchecked;
    Some([mode.growth_rate.filter(|&rate| settled && rate > 0.0)?, mode.frequency.unwrap_or(0.0)])
}

fn examine(worker: &Worker, case: &Case, wavenumber: &str, tolerance: f64) -> Result<Finding, Error> {
    let solve = |keys: Vec<String>| {
        let keys = [keys, vec![wavenumber.into(), "flux_tube.eigenmodes=1".into()]].concat();
        worker.run(case, &keys).result.map(|mut summary| (summary.modes.remove(0), summary.warnings))
    };
    // A tube with no shear is periodic, so its length is physics.
    let open = case.flux_tube("converge").is_ok_and(|tube| tube.line().twist() != 0.0);
    let names: Vec<&str> = SIZES[usize::from(!open)..].iter().map(|size| size.1).collect();
    let tight = format!("flux_tube.tolerance={}", SHARE * tolerance);
    let refined = format!("flux_tube.refine={names:?}");
    let (mut mode, mut warnings) = solve(vec![refined.clone(), tight.clone()])?;
    let (scale, known) = (tolerance * mode.growth_rate.unwrap_or(0.0), mode.growth_rate_error.is_some());
    // The tighter tolerance is only a means: the status is judged by the one that was asked for. Small errors alone do
    // not show that, since the solver may have other doubts.
    let errors = [mode.growth_rate_error, mode.frequency_error.or(Some(0.0))];
    let within = scale > 0.0 && errors.iter().all(|error| error.is_some_and(|error| error <= scale));
    if within && !mode.unchecked && mode.status == ModeStatus::Unconverged {
        let (judged, doubts) = solve(vec![refined, format!("flux_tube.tolerance={tolerance}")])?;
        if judged.status == ModeStatus::Converged {
            (mode.status, warnings) = (judged.status, doubts);
        }
    }
    let answer = [mode.growth_rate, mode.frequency].map(Option::unwrap_or_default);
    let mut finding = Finding { mode, changes: IndexMap::new(), adequate_grid: None, warnings };
    if scale <= 0.0 || !known {
        return Ok(finding);
    }

    let on = |grid: Grid, more: Option<String>| {
        let sizes = SIZES.iter().zip(grid).map(|((table, key, ..), size)| format!("{table}.{key}={size}"));
        let as_given = ["flux_tube.refine=[]".into(), "flux_tube.convergence_check=false".into(), tight.clone()];
        let keys = more.into_iter().chain(sizes).chain(as_given);
        solve(keys.collect()).map(|(mode, warnings)| (rates(&mode), warnings))
    };
    let scales = [answer[0].abs(), answer[1].abs().max(0.3 * answer[0].hypot(answer[1]))];
    let adequate = |grid: Grid| {
        Ok::<_, Error>(
            on(grid, None)?
                .0
                .is_some_and(|own| [0, 1].iter().all(|&n| (own[n] - answer[n]).abs() <= tolerance * scales[n])),
        )
    };
    let (finest, coarser): (Grid, _) = (std::array::from_fn(|axis| finding.mode.resolution[axis]), |grid: Grid| {
        (1..4).fold(grid, |grid, axis| moved(grid, axis, -1))
    });
    let (mut grid, mut found) = (coarser(finest), adequate(coarser(finest))?);
    while found && coarser(grid) != grid && adequate(coarser(grid))? {
        grid = coarser(grid);
    }

    // Around a grid that is cheap, and near enough to the answer to respond as the finest would.
    let centre = if found { grid } else { coarser(grid) };
    let settings = &case.to_json()["flux_tube"];
    let scaled =
        |key: &str, factor: f64| Some(format!("flux_tube.{key}={}", factor * settings[key].as_f64().unwrap_or(1.0)));
    let mut trials: Vec<_> =
        (usize::from(!open)..4).map(|axis| (SIZES[axis].1, moved(centre, axis, 1), None, axis == 0)).collect();
    // A wider range at the same spacing.
    let wider = centre[2] + 2 * centre[2].div_ceil(10);
    let widening =
        ((wider - 1) as f64 / (centre[2] - 1) as f64).min(10.0 / settings["max_velocity"].as_f64().unwrap_or(1.0));
    trials.push((
        "max_velocity",
        [centre[0], centre[1], wider, (centre[3] as f64 * widening).round() as usize],
        scaled("max_velocity", widening),
        true,
    ));
    if settings["method"] == "initial-value" {
        trials.push(("drift_limit", centre, scaled("drift_limit", 2.0), true));
        let fixed = case.to_json()["time"]["step"].as_f64().map(|step| format!("time.step={}", 0.5 * step));
        trials.push(("time_step", centre, fixed.or(scaled("courant_number", 0.5)), true));
    }
    let ((base, doubts), mut errors) =
        (on(centre, None)?, [finding.mode.growth_rate_error, finding.mode.frequency_error]);
    finding
        .warnings
        .extend(doubts.iter().filter(|_| base.is_none()).map(|doubt| format!("on a coarser grid, {doubt}")));
    for (name, grid, more, counts) in trials {
        let (own, doubts) = on(grid, more)?;
        finding
            .warnings
            .extend(doubts.iter().filter(|_| own.is_none()).map(|doubt| format!("with {name} refined, {doubt}")));
        let Some((own, base)) = own.zip(base) else {
            finding.mode.status = ModeStatus::Unconverged;
            continue;
        };
        let change = [0, 1].map(|n| own[n] - base[n]);
        errors = [0, 1].map(|n| errors[n].map(|error| error + f64::from(counts) * change[n].abs()));
        finding.changes.insert(name.into(), change);
    }
    [finding.mode.growth_rate_error, finding.mode.frequency_error] = errors;

    if !found {
        (grid, found) = (finest, adequate(finest)?);
    }
    for axis in (usize::from(!open)..4).filter(|_| found) {
        while moved(grid, axis, -1) != grid && adequate(moved(grid, axis, -1))? {
            grid = moved(grid, axis, -1);
        }
    }
    finding.adequate_grid = found.then(|| SIZES.iter().map(|size| size.1.into()).zip(grid).collect());
    worker.inform(format!("done with ky = {}", finding.mode.ky));
    Ok(finding)
}

pub fn refine(
    study: &Study,
    case: &Case,
    tolerance: f64,
    summary: &mut Value,
    page: &mut Page,
) -> Result<Vec<Error>, Error> {
    let wavenumbers = case.flux_tube("converge")?.wavenumbers();
    let results = study.share(wavenumbers.len(), |index, worker| {
        let (kx, ky, parallel) = wavenumbers[index];
        let parallel = parallel.map(|parallel| format!(",parallel={parallel:?}")).unwrap_or_default();
        examine(worker, case, &format!("modes={{ky={ky:?},kx={kx:?}{parallel}}}"), tolerance)
    });
    study::all_refused(&results)?;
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
        } else if mode.growth_rate_error.zip(rates(mode)).is_some_and(|(error, rates)| error > tolerance * rates[0]) {
            page.warnings.push(format!("the error of the mode with ky = {} is above the tolerance", mode.ky));
        }
        let (growth_rate, frequency) =
            (show(mode.growth_rate, mode.growth_rate_error), show(mode.frequency, mode.frequency_error));
        vec![number(mode.ky), growth_rate, frequency, mode.status.name().into(), grid.unwrap_or("–".into())]
    });
    let answers = Table::new(&["ky", "growth rate", "frequency", "status", "adequate turns × θ × v∥ × μ"], answers);
    page.tables = vec![answers, Table::new(&["ky", "refined alone", "change of growth rate", "of frequency"], changes)];
    page.introduction = format!(
        "Each mode with its discretisation error, and the cheapest grid found within {}% of it.",
        100.0 * tolerance
    );
    summary["modes"] = json!(findings);
    Ok(results.into_iter().filter_map(Result::err).collect())
}
