//! `gyrant export`.

mod fields;
mod imas;
mod provenance;
mod tensors;
mod vtk;

use crate::invocation::Invocation;
use crate::options::{ExportFormat, ExportOptions};
use catalogue::Case;
use fields::Files;
use run::Error;
use run::{CASE_FILE, Existing, Folder, Note};
use serde_json::json;
use study::Stored;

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
