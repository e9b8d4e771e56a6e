//! `gyrant export`.

mod imas;
mod provenance;
mod shape;
mod tensors;
mod vtk;

use super::Stored;
use crate::case_file::Case;
use crate::cli::{ExportFormat, ExportOptions};
use crate::error::Error;
use crate::invocation::Invocation;
use numerics::Complex;
use run::{CASE_FILE, Existing, Folder, Note};
use serde_json::json;

/// Each file's name and content, or why there can be none.
type Files = Result<Vec<(String, Vec<u8>)>, String>;

impl Stored {
    /// The values of `NAME_real` and `NAME_imaginary`.
    fn complex(&self, name: &str) -> Option<Vec<Complex>> {
        let [real, imaginary] = ["real", "imaginary"].map(|part| self.records.variables.get(&format!("{name}_{part}")));
        Some(real?.values.iter().zip(&imaginary?.values).map(|(&re, &im)| Complex::new(re, im)).collect())
    }

    /// θ along one linear mode's tube, and those of its fields that were stored.
    fn eigenfunction(&self, mode: usize) -> Option<(Vec<f64>, Vec<Vec<Complex>>)> {
        let row = self.records.variables.get("theta")?.rows().nth(mode)?;
        let theta: Vec<f64> = row.iter().copied().take_while(|angle| angle.is_finite()).collect();
        let field = |name: &str| Some(self.complex(name)?.get(mode * row.len()..)?.get(..theta.len())?.to_vec());
        let fields = ["eigenfunction", flux_tube::FIELDS[1], flux_tube::FIELDS[2]].into_iter().map_while(field);
        let fields: Vec<Vec<Complex>> =
            fields.take_while(|values| values.iter().all(|value| value.is_finite())).collect();
        (theta.len() > 1 && !fields.is_empty()).then_some((theta, fields))
    }
}

pub fn command(invocation: &Invocation, options: &ExportOptions) -> Result<(), Error> {
    // The resolved case and the summary hold all that a profile file gave, so that is not read again.
    let stored = Stored::read(&options.run)?;
    let case = Case::load(&options.run.join(CASE_FILE), &Vec::from_iter(provenance::without_profiles(&stored)))?;
    let (tube, mut files) = (case.flux_tube("export")?, Vec::new());
    let mut reasons = Vec::from_iter(provenance::check(&options.run, &stored, &case)?);
    if tube.line().samples().is_some() {
        return Err(Error::Refused(
            "both formats need the surface's shape, which the geometry's arrays do not give".into(),
        ));
    }
    for (format, name, write) in [
        (ExportFormat::Imas, "IMAS", imas::files as fn(&Case, &flux_tube::Setup, &Stored) -> Files),
        (ExportFormat::Vtk, "VTK", vtk::files),
    ] {
        match options.format.is_none_or(|wanted| wanted == format).then(|| write(&case, tube, &stored)) {
            Some(Ok(own)) => files.extend(own),
            Some(Err(reason)) => reasons.push(format!("there is no {name} file: {reason}")),
            None => {}
        }
    }
    if files.is_empty() {
        return Err(Error::Refused(reasons.join("; ")));
    }
    reasons.into_iter().for_each(|reason| invocation.note(Note::Warning(reason)));
    // Within the run they are among its files, so that --overwrite leaves none that is out of date.
    let (path, within) = options.out.as_ref().map_or((&options.run, "export/"), |out| (out, ""));
    let names: Vec<String> = files.iter().map(|(name, _)| format!("{within}{name}")).collect();
    // With the names known, a file of the user's in the way stops all before any is written.
    let (mut folder, mut written) = (Folder::open(path, Existing::Keep, &names)?, Vec::new());
    for (name, (_, content)) in names.iter().zip(files) {
        folder.write(name, |out| out.write_all(&content))?;
        written.push(path.join(name).to_string_lossy().into_owned());
    }
    if invocation.json {
        invocation.print_json(&json!({ "files": written, "imas_data_dictionary": imas::VERSION }))
    } else {
        invocation.print(&(written.join("\n") + "\n"))
    }
}
