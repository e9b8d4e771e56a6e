//! An export joins a run's results to a geometry that is built again, so that must be the one that the run had.

use catalogue::Case;
use run::Error;
use run::stored_case;
use serde_json::Value;
use std::path::Path;
use study::Stored;

/// The tables from which an export takes anything but numerical settings.
const TABLES: [&str; 3] = ["geometry", "species", "physics"];

fn written_case(stored: &Stored) -> Value {
    serde_json::json!(stored.case.parse::<toml::Table>().ok())
}

/// The override that keeps a profile file from being read.
pub fn without_profiles(stored: &Stored) -> Option<String> {
    written_case(stored).get("profiles").map(|_| "profiles={}".into())
}

/// Refuses a case or an equilibrium that has changed since the run. It returns a warning if it cannot be sure.
pub fn check(folder: &Path, stored: &Stored, case: &Case) -> Result<Option<String>, Error> {
    let mut written = written_case(stored);
    let file = written["geometry"]["file"].as_str().unwrap_or_default().to_owned();
    let changed = || {
        Error::Refused(format!(
            "the equilibrium file {file} has changed since the run\n  help: restore it, or set `geometry.file` in the \
             run's case.toml to a copy of the one that the run read"
        ))
    };
    let Some(mut original) = stored_case(folder) else {
        let Some(machine) = case.machine() else { return Ok(None) };
        let is_kept =
            |(name, now): (String, f64)| stored.summary.surface.get(&name).is_none_or(|then| (then - now).abs() < 1e-9);
        let modified = |path: &Path| std::fs::metadata(path).and_then(|own| own.modified()).ok();
        let is_newer = modified(&folder.join(&file)) > modified(&folder.join(run::SUMMARY_FILE));
        if is_newer || !machine.labels.clone().into_iter().all(is_kept) {
            return Err(changed());
        }
        return Ok(Some(format!(
            "the run has no checkpoint, so only the date of {file} and the surface's labels show that it is the \
             run's equilibrium"
        )));
    };
    if case.machine().is_some_and(|machine| original["equilibrium_checksum"] != machine.checksum) {
        return Err(changed());
    }
    // The file is known by its checksum, and may have moved.
    for geometry in
        [&mut original, &mut written].into_iter().filter_map(|case| case.get_mut("geometry")?.as_object_mut())
    {
        geometry.shift_remove("file");
    }
    match TABLES.into_iter().find(|&table| original[table] != written[table]) {
        None => Ok(None),
        Some(table) => Err(Error::Refused(format!(
            "[{table}] in {} has changed since the run\n  help: undo the edit; the run's report.html shows the \
             case as it was",
            folder.join(run::CASE_FILE).display()
        ))),
    }
}
