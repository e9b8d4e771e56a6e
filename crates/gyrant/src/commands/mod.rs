//! One function for each command.

pub mod bench;
pub mod check;
pub mod compare;
pub mod converge;
pub mod devices;
pub mod export;
pub mod import;
pub mod inspect;
pub mod run;
pub mod scan;
pub mod schema;
pub mod verify;

use crate::error::Error;
use crate::examples::{EXAMPLES, Example};
use crate::invocation::Invocation;
use crate::table::columns;
use ::run::records::Records;
use ::run::summary::{self, Summary};
use ::run::{CASE_FILE, Existing, Folder, FolderError, RESULTS_FILE, SUMMARY_FILE};
use report::Table;
use serde_json::json;
use std::path::Path;

/// Refuses a name that is not among the choices.
pub fn unknown<'a>(what: &str, name: &str, choices: impl Iterator<Item = &'a str>) -> Error {
    Error::Refused(format!(
        "there is no {what} `{name}`\n  help: the choices are {}",
        choices.collect::<Vec<_>>().join(", ")
    ))
}

pub fn examples(invocation: &Invocation, name: Option<&str>) -> Result<(), Error> {
    if let Some(name) = name {
        let example = Example::named(name).ok_or_else(|| unknown("example", name, EXAMPLES.iter().map(|e| e.name)))?;
        return if invocation.json {
            invocation.print_json(&json!({ "name": name, "case": example.text }))
        } else {
            invocation.print(example.text)
        };
    }
    if invocation.json {
        let list: Vec<_> = EXAMPLES.iter().map(|e| json!({ "name": e.name, "description": e.description() })).collect();
        return invocation.print_json(&json!({ "examples": list }));
    }
    let rows = EXAMPLES.iter().map(|example| vec![example.name.into(), example.description().into()]);
    invocation.print(&columns(&Table::new(&["example", "what it shows"], rows)))
}

pub fn read_summary(folder: &Path) -> std::io::Result<Summary> {
    let summary: Summary = serde_json::from_slice(&std::fs::read(folder.join(SUMMARY_FILE))?)?;
    if summary.format != summary::FORMAT {
        return Err(std::io::Error::other("its format is not one that this version of Gyrant knows"));
    }
    Ok(summary)
}

fn write_report(folder: &mut Folder, summary: &Summary, records: &Records, case: &str) -> Result<(), FolderError> {
    let files = report::render(summary, records, case);
    match files {
        Ok(files) => files.iter().try_for_each(|(name, text)| folder.write(name, |out| out.write_all(text.as_bytes()))),
        Err(error) => folder.write(report::PAGE, |_| Err(error)),
    }
}

/// What a run's folder holds.
struct Stored {
    summary: Summary,
    records: Records,
    case: String,
}

impl Stored {
    fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |name: &'static str| {
            move |error: std::io::Error| {
                let help =
                    "give the folder of one run that has ended; `--resume` rewrites the results of a run or a scan";
                Error::Refused(format!("cannot read {}: {error}\n  help: {help}", path.join(name).display()))
            }
        };
        Ok(Self {
            summary: read_summary(path).map_err(unreadable(SUMMARY_FILE))?,
            records: Records::read(&path.join(RESULTS_FILE)).map_err(unreadable(RESULTS_FILE))?,
            case: std::fs::read_to_string(path.join(CASE_FILE)).map_err(unreadable(CASE_FILE))?,
        })
    }
}

pub fn report(invocation: &Invocation, path: &Path) -> Result<(), Error> {
    let Stored { summary, records, case } = Stored::read(path)?;
    write_report(&mut Folder::open(path, Existing::Keep, &[report::PAGE.into()])?, &summary, &records, &case).map_err(
        |error| if matches!(error, FolderError::Io(..)) { Error::Failed(error.to_string()) } else { error.into() },
    )?;
    let page = path.join(report::PAGE);
    if invocation.json {
        invocation.print_json(&json!({ "report": page.to_string_lossy() }))
    } else {
        invocation.print(&format!("{}\n", page.display()))
    }
}
