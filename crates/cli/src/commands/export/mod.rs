//! `gyrant export`.

mod fields;
mod imas;
mod inputs;
mod provenance;
mod tensors;
mod vtk;

use crate::invocation::Invocation;
use crate::options::{ExportFormat, ExportOptions};
use catalogue::Case;
use fields::Files;
use import::writers::Code;
use run::Error;
use run::{CASE_FILE, Existing, Folder, Note};
use serde_json::json;
use std::path::Path;
use study::Stored;

/// The name and the content of each file of a stored run, and the doubts about them.
fn of_run(
    options: &ExportOptions,
    code: Option<Code>,
    reasons: &mut Vec<String>,
) -> Result<Vec<(String, Vec<u8>)>, Error> {
    // The resolved case and the summary hold all that a profile file gave, so that is not read again.
    let stored = Stored::read(&options.run)?;
    let case = Case::load(&options.run.join(CASE_FILE), &Vec::from_iter(provenance::without_profiles(&stored)))?;
    let (tube, mut files) = (case.flux_tube("export")?, Vec::new());
    reasons.extend(provenance::check(&options.run, &stored, &case)?);
    if tube.line().samples().is_some() {
        return Err(Error::Refused(
            "every format needs the surface's shape, which the geometry's arrays do not give".into(),
        ));
    }
    if let Some(code) = code {
        return inputs::files(code, &case, tube, Some(&stored.summary), reasons).map_err(no_input);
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
    if files.is_empty() { Err(Error::Refused(reasons.join("; "))) } else { Ok(files) }
}

fn no_input(reason: String) -> Error {
    Error::Refused(format!("this case cannot be another code's input: {reason}"))
}

pub fn command(invocation: &Invocation, options: &ExportOptions) -> Result<(), Error> {
    let code = options.format.and_then(|format| match format {
        ExportFormat::Imas | ExportFormat::Vtk => None,
        ExportFormat::Cgyro => Some(Code::Cgyro),
        ExportFormat::Gs2 => Some(Code::Gs2),
        ExportFormat::Stella => Some(Code::Stella),
        ExportFormat::Gx => Some(Code::Gx),
        ExportFormat::Tglf => Some(Code::Tglf),
    });
    let (mut reasons, of_case) = (Vec::new(), code.filter(|_| !options.run.is_dir()));
    let files = match of_case {
        Some(code) => {
            let case = Case::load(&options.run, &[])?;
            inputs::files(code, &case, case.flux_tube("export")?, None, &mut reasons).map_err(no_input)?
        }
        None => of_run(options, code, &mut reasons)?,
    };
    reasons.into_iter().for_each(|reason| invocation.note(Note::Warning(reason)));
    // Within the run they are among its files, so that --overwrite leaves none that is out of date.
    let usual = if of_case.is_some() { (Path::new("export"), "") } else { (&*options.run, "export/") };
    let (path, within) = options.out.as_deref().map_or(usual, |out| (out, ""));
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
