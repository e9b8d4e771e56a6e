//! An LXCat file's processes.

use super::description::Description;
use formats::lxcat::{Contents, Kind, Process};
use indexmap::IndexMap;
use report::plot::{Curve, Lines, plain};
use report::{Page, Table, number};
use run::Error;
use serde_json::json;
use std::path::Path;

const MOST_PLOTS: usize = 12;

/// The sum of one kind's cross sections, at all of their energies or at a thousand of them.
fn curve(kind: Kind, processes: &[&Process]) -> Curve {
    let own: Vec<_> = processes.iter().filter(|process| process.kind == kind).collect();
    let mut energies: Vec<f64> =
        own.iter().flat_map(|process| &process.energies).copied().filter(|&energy| energy >= 1e-3).collect();
    energies.sort_by(f64::total_cmp);
    energies = energies.iter().copied().step_by(energies.len() / 1000 + 1).collect();
    let sums = energies.iter().map(|&energy| own.iter().map(|process| process.at(energy)).sum::<f64>());
    Curve::new(kind.name(), &energies, sums.map(|sum| if sum > 1e-25 { sum } else { f64::NAN }))
}

pub fn describe(path: &Path, Contents { processes, flaws }: &Contents) -> Result<Description, Error> {
    let end = |process: &Process| process.energies.last().copied().unwrap_or(0.0);
    let described = processes.iter().map(|process| {
        json!({
            "kind": process.kind.name(),
            "target": process.target,
            "threshold": process.threshold,
            "projectile": process.projectile,
            "label": process.label(),
            "three_body": process.three_body,
            "database": process.database,
            "points": process.energies.len(),
            "highest_energy": end(process),
        })
    });
    let mut sets = IndexMap::<_, Vec<&Process>>::new();
    for process in processes {
        sets.entry((&process.projectile, &process.target, &process.database)).or_default().push(process);
    }
    let rows = processes.iter().map(|process| {
        let threshold = number(process.threshold) + if process.threshold_inferred { " (inferred)" } else { "" };
        let label = process.label().replace(char::is_control, " ");
        vec![process.kind.name().into(), label, threshold, number(end(process)), plain(&process.database)]
    });
    let page = Page {
        introduction: format!("An LXCat file of {} process(es), in {} set(s).", processes.len(), sets.len()),
        tables: vec![Table::new(&["kind", "process", "threshold (eV)", "ends at (eV)", "database"], rows)],
        ..Page::default()
    };
    let json = json!({ "kind": formats::Kind::Lxcat.name(), "processes": described.collect::<Vec<_>>() });
    let mut description = Description::new(json, page);
    description.warnings.extend(flaws.iter().map(|flaw| {
        format!(
            "a process of `{}` is left out, and a run with its set is refused: {}",
            formats::excerpt(&flaw.target),
            flaw.error.in_file(path)
        )
    }));
    description
        .warnings
        .extend(processes.iter().flat_map(|process| &process.doubts).map(|doubt| doubt.replace(char::is_control, " ")));
    for (index, ((projectile, target, database), own)) in sets.iter().enumerate().take(MOST_PLOTS) {
        let kinds: IndexMap<&str, Kind> = own.iter().map(|process| (process.kind.name(), process.kind)).collect();
        let curves = kinds.values().map(|&kind| curve(kind, own)).collect();
        let svg = Lines { labels: ["ε (eV)", "σ (m^{2}^)"], curves, logarithmic: [true; 2], ..Lines::default() }.svg();
        description.draw(
            &format!("cross-sections-{}", index + 1),
            &format!("{projectile} on {target}, summed by kind. {database}"),
            svg,
        )?;
    }
    Ok(description)
}
