//! What a run's folder holds, read back, and its report.

use run::records::Records;
use run::summary::{self, Summary};
use run::{CASE_FILE, Error, Existing, Folder, FolderError, RESULTS_FILE, SUMMARY_FILE};
use std::path::Path;

pub fn read_summary(folder: &Path) -> std::io::Result<Summary> {
    let summary: Summary = serde_json::from_slice(&std::fs::read(folder.join(SUMMARY_FILE))?)?;
    if summary.format != summary::FORMAT {
        return Err(std::io::Error::other("its format is not one that this version of Gyrant knows"));
    }
    Ok(summary)
}

pub fn write_report(folder: &mut Folder, summary: &Summary, records: &Records, case: &str) -> Result<(), FolderError> {
    let files = catalogue::layout(summary).render(summary, records, case);
    match files {
        Ok(files) => files.iter().try_for_each(|(name, text)| folder.write_text(name, text)),
        Err(error) => folder.write(report::PAGE, |_| Err(error)),
    }
}

/// What a run's folder holds.
pub struct Stored {
    pub summary: Summary,
    pub records: Records,
    pub case: String,
}

impl Stored {
    pub fn read(path: &Path) -> Result<Self, Error> {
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

    /// Draws the report and the plots again, in the folder `path`.
    pub fn redraw(&self, path: &Path) -> Result<(), Error> {
        let mut folder = Folder::open(path, Existing::Keep, &[report::PAGE.into()])?;
        write_report(&mut folder, &self.summary, &self.records, &self.case)
            .map_err(|error| if matches!(error, FolderError::Io(..)) { Error::failed(error) } else { error.into() })
    }
}
