//! Other codes' inputs as Gyrant's cases, and in [`writers`] the way back.
//!
//! Each key of an input meets one of four ends. It is translated; or it is numerical, and dropped; or it has no effect
//! in this input; or it is physics that Gyrant lacks, and is reported as [`Conversion::lost`]. A key that the code's
//! module does not know is lost too. A key that is left out takes that code's own default.

mod cgyro;
mod draft;
mod eik;
mod gene;
mod gkv;
mod gkw;
mod gs2;
mod gtc;
mod gx;
mod input;
mod stella;
mod tglf;
pub mod writers;

use draft::Draft;
use formats::{FormatError, Result, namelist};
pub use input::CODES;
use input::{Input, unknown};
use std::path::Path;

pub struct Conversion {
    pub code: &'static str,
    pub case: toml::Table,
    /// Physics that the case lacks, each with its line.
    pub lost: Vec<FormatError>,
    /// What was assumed, or converted in a way that is not obvious.
    pub notes: Vec<String>,
    /// The keys that set the other code's grids, schemes, start and output.
    pub numerical: Vec<String>,
    /// The keys that the other code does not act on in this input.
    pub inactive: Vec<String>,
}

type Convert = fn(&mut Input, &mut Draft) -> Result<()>;

/// Each code by the groups that only its inputs have. stella comes before GS2, from which it descends.
const NAMELISTS: [(&str, &str, Convert); 6] = [
    ("GKW", "spcgeneral gridsize", gkw::convert),
    ("GTC", "input_parameters", gtc::convert_fortran),
    ("GKV", "physp", gkv::convert),
    ("GENE", "box general", gene::convert),
    (
        "stella",
        "geo_knobs geometry_options geometry_miller geometry_vmec millergeo_parameters vmec_parameters \
         zgrid_parameters z_grid gyrokinetic_terms kxky_grid_* species_options physics_flags parameters_physics \
         parameters_numerical vpamu_grids_parameters velocity_grids stella_diagnostics_knobs",
        stella::convert,
    ),
    ("GS2", "theta_grid_* le_grids_knobs gs2_diagnostics_knobs", gs2::convert),
];

/// `folder` holds the input, and any equilibrium that it names.
pub fn convert(text: &str, folder: &Path) -> Result<Conversion> {
    convert_file(text, &folder.join("input"))
}

/// The same for the text of this file. TGLF has a default for every key, so only the name tells an empty input of it.
pub fn convert_file(text: &str, path: &Path) -> Result<Conversion> {
    let folder = path.parent().unwrap_or(path);
    namelist::check_size(text)?;
    let lines: Vec<String> = text.lines().map(|line| line.trim_start().to_lowercase()).collect();
    let starts = |starts: &str| starts.split_whitespace().any(|start| lines.iter().any(|line| line.starts_with(start)));
    let (code, mut input, convert): (_, _, Convert) = if starts("& $") {
        let input = Input::new(namelist::parse(text)?, text);
        let known = NAMELISTS.into_iter().find(|(_, groups, _)| input.has_group(groups));
        let (code, _, convert) = known.ok_or_else(unknown)?;
        (code, input, convert)
    } else if starts("[") {
        ("GX", Input::new(gx::entries(text)?, text), gx::convert)
    } else if starts(tglf::MARKS) || path.extension().is_some_and(|ending| ending == "tglf") && text.ends_with('\n') {
        ("TGLF", Input::new(namelist::parse_assignments(text)?, text), tglf::convert)
    } else if starts("n_species z_1 dens_1 profile_model") {
        ("CGYRO", Input::new(namelist::parse_assignments(text)?, text), cgyro::convert)
    } else if starts("mpsi mstep") {
        ("GTC-P", Input::new(gtc::entries(text)?, text), gtc::convert_princeton)
    } else {
        return Err(unknown());
    };
    let mut draft = Draft::new(code, folder);
    convert(&mut input, &mut draft).map_err(|fault| input.explain(fault))?;
    draft.settle_flow_shear();
    let (numerical, inactive) = (input.numerical_keys(), input.inactive_keys());
    Ok(Conversion { code, case: draft.case, lost: input.finish(), notes: draft.notes, numerical, inactive })
}
