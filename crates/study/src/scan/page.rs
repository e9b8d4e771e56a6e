//! A scan's table and plots. Each plot runs along one key, with a curve for each value of all else.

use super::axis::{Axis, as_number, point, shown};
use crate::attempt::{Attempt, gathered};
use catalogue::SOLVERS;
use indexmap::IndexMap;
use report::plot::{Curve, Drawn, Lines, MOST_CURVES, plain};
use report::{Page, Quantity, Reading, Table, number};
use run::Error;
use run::summary::{Mode, ModeStatus, Summary};

/// The keys that get plots.
const MOST_KEYS: usize = 3;

fn of_modes(summary: &Summary, with_error: fn(&Mode) -> (Option<f64>, Option<f64>)) -> Vec<Reading> {
    let reading = |mode: &Mode| {
        let mut parts =
            Vec::from_iter((summary.modes.len() > 1).then(|| format!("ky = {}", (1e4 * mode.ky).round() / 1e4)));
        parts.extend((mode.kx != summary.modes[0].kx).then(|| format!("kx = {}", number(mode.kx))));
        parts.extend(
            mode.parallel.filter(|_| mode.parallel != summary.modes[0].parallel).map(|k| format!("k∥ = {}", number(k))),
        );
        parts.extend((mode.rank > 1).then(|| format!("rank {}", mode.rank)));
        let (value, error) = with_error(mode);
        Reading { label: parts.join(", "), value, error, trusted: mode.status == ModeStatus::Converged }
    };
    summary.modes.iter().map(reading).collect()
}

fn growth_rates(summary: &Summary) -> Vec<Reading> {
    of_modes(summary, |mode| (mode.growth_rate, mode.growth_rate_error))
}

fn frequencies(summary: &Summary) -> Vec<Reading> {
    of_modes(summary, |mode| (mode.frequency, mode.frequency_error))
}

fn heat_fluxes(summary: &Summary) -> Vec<Reading> {
    let each = summary.fluxes.iter().map(|(name, fluxes)| (name.clone(), fluxes.total.heat));
    let trusted = summary.saturated() || summary.convergence == Some(ModeStatus::Converged);
    each.map(|(label, heat)| Reading { label, value: Some(heat.mean), error: Some(heat.error), trusted }).collect()
}

/// Those of the common part of a summary, and then each solver's own.
fn quantities() -> impl Iterator<Item = Quantity> {
    let common = [
        Quantity { name: "growth-rate", label: "γ (v_{ref}_/L_{ref}_)", read: growth_rates },
        Quantity { name: "frequency", label: "ω (v_{ref}_/L_{ref}_)", read: frequencies },
        Quantity { name: "heat-flux", label: "Q (gyro-Bohm)", read: heat_fluxes },
    ];
    common.into_iter().chain(SOLVERS.iter().flat_map(|entry| entry.layout.quantities).copied())
}

fn file_name(quantity: &str, key: usize) -> String {
    format!("plots/{quantity}-{}.svg", key + 1)
}

pub fn file_names() -> Vec<String> {
    quantities().flat_map(|quantity| (0..MOST_KEYS).map(move |key| file_name(quantity.name, key))).collect()
}

fn curves(axes: &[Axis], along: usize, points: &[Attempt], read: fn(&Summary) -> Vec<Reading>) -> Vec<Curve> {
    let (mut curves, mut order) = (IndexMap::<String, Curve>::new(), Vec::new());
    for (index, summary) in points.iter().enumerate().filter_map(|(index, point)| Some((index, point.summary()?))) {
        let mut values = point(axes, index);
        let own = values.remove(along).1;
        let place = axes[along].values.iter().position(|value| value == own).unwrap_or(0) + 1;
        order.push((as_number(own).unwrap_or(place as f64), values, summary));
    }
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (x, others, summary) in order {
        for Reading { label, value, error, trusted } in read(summary) {
            let others = others
                .iter()
                .map(|(key, value)| format!("{} = {}", key.rsplit('.').next().unwrap_or(key), shown(value)));
            let label = others.chain(Some(label).filter(|label| !label.is_empty())).collect::<Vec<_>>().join(", ");
            let curve =
                curves.entry(label.clone()).or_insert_with(|| Curve { label: plain(&label), ..Curve::default() });
            curve.mark(x, [value, error], trusted);
        }
    }
    let spread = curves.len().div_ceil(MOST_CURVES).max(1);
    curves.into_values().step_by(spread).collect()
}

/// Each run's own table of results, behind its point's values. If any has warnings, a last column counts them.
fn tables(axes: &[Axis], points: &[Attempt]) -> Vec<Table> {
    let warned = points.iter().any(|own| !own.warnings.is_empty());
    let mut tables = IndexMap::<Vec<String>, Vec<Vec<String>>>::new();
    for (index, outcome) in points.iter().enumerate() {
        let own = match outcome
            .result
            .as_ref()
            .map(|summary| catalogue::layout(summary).tables(summary).into_iter().next())
        {
            Ok(Some(table)) => table,
            Err(Error::Interrupted(_)) => Table::new(&["status"], [vec!["interrupted".into()]]),
            _ => Table::new(&["status"], [vec!["failed".into()]]),
        };
        let (keys, values): (Vec<String>, Vec<String>) =
            point(axes, index).into_iter().map(|(key, value)| (key.into(), shown(value))).unzip();
        let [heading, count] =
            ["warnings".into(), outcome.warnings.len().to_string()].map(|cell| Vec::from_iter(warned.then_some(cell)));
        tables
            .entry([keys, own.heading, heading].concat())
            .or_default()
            .extend(own.rows.into_iter().map(|row| [values.clone(), row, count.clone()].concat()));
    }
    tables.into_iter().map(|(heading, rows)| Table { heading, rows }).collect()
}

pub fn page(title: &str, axes: &[Axis], points: &[Attempt]) -> Drawn<Page> {
    let place = |index: usize| {
        let values = point(axes, index).into_iter().map(|(key, value)| format!("{key} = {value}"));
        format!("at {}", values.collect::<Vec<_>>().join(", "))
    };
    let mut page = Page {
        title: title.into(),
        introduction: format!("A scan of {} points, each with its own folder and report under points/.", points.len()),
        warnings: gathered(points, "at every point", place),
        tables: tables(axes, points),
        ..Page::default()
    };
    for (index, outcome) in points.iter().enumerate() {
        if let Err(error @ (Error::Failed(_) | Error::Refused(_))) = &outcome.result {
            page.warnings.push(format!("the run {} failed: {error}", place(index)));
        }
    }
    for ((along, axis), Quantity { name, label, read }) in
        axes.iter().enumerate().take(MOST_KEYS).flat_map(|axis| quantities().map(move |quantity| (axis, quantity)))
    {
        let curves = curves(axes, along, points, read);
        if curves.iter().flat_map(|curve| &curve.points).any(|point| point.1.is_finite()) {
            let names = axis.numbers().is_none().then(|| {
                format!(", numbered in the order {}", axis.values.iter().map(shown).collect::<Vec<_>>().join(", "))
            });
            let caption = format!(
                "The {} against {}{}. Open markers are stable, unconverged or not saturated, and triangles \
                 have no value.",
                name.replace('-', " "),
                axis.key,
                names.unwrap_or_default()
            );
            page.figures.push((
                file_name(name, along),
                caption,
                Lines { labels: [&plain(&axis.key), label], curves, ..Lines::default() }.svg()?,
            ));
        }
    }
    Ok(page)
}
