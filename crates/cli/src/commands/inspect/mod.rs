//! `gyrant inspect`: what a file holds, as a table, as JSON and as plots.

mod cross_sections;
mod description;
mod equilibrium;
mod field_line;
mod profiles;

use crate::invocation::Invocation;
use crate::options::InspectOptions;
use catalogue::Case;
use formats::{FormatError, Kind};
use run::Error;
use run::{Existing, Folder, Note};
use std::path::Path;

const PAGE: &str = "inspect.html";

pub fn command(invocation: &Invocation, options: &InspectOptions) -> Result<(), Error> {
    let path = &options.file;
    let refuse = |error: FormatError| {
        let help = "give a whole G-EQDSK, VMEC wout, DESC, IMAS, pFile, input.gacode, CSV, LXCat or case file";
        Error::Refused(format!("{}\n  help: {help}", error.in_file(path)))
    };
    let is_case = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let mut description = if is_case {
        field_line::describe(&Case::load(path, &[])?)?
    } else {
        let bytes = formats::read(path).map_err(refuse)?;
        let of_profiles = |kind: Kind| {
            profiles::describe(kind, &formats::profiles::parse_at(&bytes, options.time).map_err(refuse)?, options)
        };
        let of_equilibrium =
            || equilibrium::describe(&*plasma::equilibrium::parse_at(&bytes, options.time).map_err(refuse)?, options);
        match Kind::of(&bytes) {
            Some(kind @ (Kind::Pfile | Kind::Table)) => of_profiles(kind)?,
            // Each may hold an equilibrium, profiles or both.
            Some(kind @ (Kind::Gacode | Kind::Imas)) => match (of_profiles(kind), of_equilibrium()) {
                (Ok(profiles), Ok(equilibrium)) => profiles.beside(equilibrium),
                (Ok(own), Err(_)) | (Err(_), Ok(own)) => own,
                (Err(error), Err(other)) => return Err(if kind == Kind::Gacode { error } else { other }),
            },
            Some(Kind::Lxcat) => {
                cross_sections::describe(path, &formats::lxcat::parse(&formats::text(&bytes)).map_err(refuse)?)?
            }
            _ => of_equilibrium()?,
        }
    };
    description.json["warnings"] = description.warnings.clone().into();
    description.warnings.iter().for_each(|warning| invocation.note(Note::Warning(warning.clone())));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    description.page.title = name.to_string();
    let text = format!("{}\n\n{}", description.page.introduction, report::tables::as_text(&description.page.tables));
    let (out, files) =
        (options.out.clone().unwrap_or_else(|| Path::new("runs").join(&*name)), description.page.files(PAGE));
    let written = Folder::open(&out, Existing::Keep, &[])
        .and_then(|mut folder| files.iter().try_for_each(|(name, text)| folder.write_text(name, text)));
    match written {
        Ok(()) => invocation.note(Note::Information(format!("plots: {}", out.join(PAGE).display()))),
        // Files are often looked at where nothing may be written.
        Err(error) if options.out.is_none() => invocation.note(Note::Warning(format!("there are no plots: {error}"))),
        Err(error) => return Err(error.into()),
    }
    if invocation.json { invocation.print_json(&description.json) } else { invocation.print(&text) }
}
