//! `gyrant import`.

use crate::invocation::{Invocation, comments};
use catalogue::Case;
use formats::FormatError;
use run::Error;
use run::Note;
use serde_json::json;
use std::path::Path;

/// The most losses that a refusal lists.
const SHOWN: usize = 40;
const KEYS_IN_LINE: usize = 8;

pub fn command(invocation: &Invocation, path: &Path, allow_partial: bool) -> Result<(), Error> {
    let refuse = |error: FormatError| {
        Error::Refused(format!("{}\n  help: give a whole input of {}", error.in_file(path), import::CODES))
    };
    let bytes = formats::read(path).map_err(refuse)?;
    let conversion = import::convert_file(&formats::text(&bytes), path).map_err(refuse)?;
    let lost: Vec<String> = conversion.lost.iter().map(|loss| loss.in_file(path)).collect();
    if !lost.is_empty() && !allow_partial {
        return Err(Error::Refused(format!(
            "{} setting(s) of this {} input cannot be carried over:\n  {}\n  help: add --allow-partial for a case without them",
            lost.len(),
            conversion.code,
            lost[..lost.len().min(SHOWN)].join("\n  ")
        )));
    }
    let (text, file) =
        (conversion.case.to_string(), conversion.case["geometry"].get("file").and_then(toml::Value::as_str));
    let mut notes = conversion.notes;
    // A case whose equilibrium is elsewhere cannot be checked yet.
    if file.is_none_or(|file| Path::new(file).is_file()) {
        let case = Case::parse(&format!("the case from {}", path.display()), &text)?;
        notes.extend(case.notes().filter_map(|note| match note {
            Note::Warning(doubt) => Some(format!("warning: {doubt}")),
            Note::Information(_) => None,
        }));
    }
    lost.iter().for_each(|loss| invocation.note(Note::Warning(format!("left out: {loss}"))));
    if invocation.json {
        return invocation.print_json(&json!({
            "code": conversion.code,
            "case": conversion.case,
            "lost": lost,
            "notes": notes,
            "numerical": conversion.numerical,
            "inactive": conversion.inactive,
        }));
    }
    let remarks = lost.iter().map(|loss| format!("left out: {loss}")).chain(notes);
    let remarks = remarks
        .chain(listed("numerical keys, dropped:", &conversion.numerical))
        .chain(listed("keys with no effect in this input:", &conversion.inactive));
    invocation.print(&(comments(remarks) + &text))
}

/// The lines of a list of keys, or none if it is empty.
fn listed(heading: &str, keys: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, row) in keys.chunks(KEYS_IN_LINE).enumerate() {
        lines.extend((index == 0).then(|| heading.to_string()));
        lines.push(format!("  {}", row.join(" ")));
    }
    lines
}
