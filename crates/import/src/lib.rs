//! Other codes' inputs as Gyrant's cases.
//!
//! Every key is either converted, known to be numerical, or reported as [`Conversion::lost`]. The tube's
//! length and a nonlinear box are kept. Grids are left to the solver, since no two codes' mean the same, but for GTC's.

mod cgyro;
mod draft;
mod gene;
mod gkv;
mod gs2;
mod gtc;
mod gx;
mod input;
mod stella;

use draft::Draft;
use formats::{FormatError, namelist};
use input::Input;
use std::path::Path;

type Result<T> = std::result::Result<T, FormatError>;

pub const CODES: &str = "GKV, GS2, stella, GX, CGYRO, GENE, GTC or GTC-P";

pub struct Conversion {
    pub code: &'static str,
    pub case: toml::Table,
    /// Physics that the case lacks, each with its line.
    pub lost: Vec<FormatError>,
    /// What was assumed, or converted in a way that is not obvious.
    pub notes: Vec<String>,
}

type Convert = fn(&mut Input, &mut Draft) -> Result<()>;

/// Each code by the groups that only its inputs have. stella comes before GS2, from which it descends.
const NAMELISTS: [(&str, &str, Convert); 5] = [
    ("GTC", "input_parameters", gtc::convert_fortran),
    ("GKV", "physp", gkv::convert),
    ("GENE", "box general", gene::convert),
    (
        "stella",
        "geo_knobs geometry_options geometry_miller geometry_vmec millergeo_parameters vmec_parameters zgrid_parameters z_grid",
        stella::convert,
    ),
    ("GS2", "theta_grid_parameters", gs2::convert),
];

/// `folder` holds the input, and any equilibrium that it names.
pub fn convert(text: &str, folder: &Path) -> Result<Conversion> {
    namelist::check_size(text)?;
    let starts = |start: &str| text.lines().any(|line| line.trim_start().to_lowercase().starts_with(start));
    let (code, entries, convert): (_, _, Convert) = if starts("&") {
        let entries = namelist::parse(text)?;
        let has = |groups: &str| entries.iter().any(|entry| groups.split(' ').any(|group| group == entry.group));
        let (code, _, convert) = NAMELISTS.into_iter().find(|(_, groups, _)| has(groups)).ok_or_else(unknown)?;
        (code, entries, convert)
    } else if starts("[") {
        ("GX", gx::entries(text)?, gx::convert)
    } else if starts("n_species") || starts("z_1") || starts("dens_1") {
        ("CGYRO", namelist::parse_assignments(text)?, cgyro::convert)
    } else if starts("mpsi") || starts("mstep") {
        ("GTC-P", gtc::entries(text)?, gtc::convert_princeton)
    } else {
        return Err(unknown());
    };
    let (mut input, mut draft) = (Input::new(entries), Draft::new(code, folder));
    convert(&mut input, &mut draft)?;
    Ok(Conversion { code, case: draft.case, lost: input.finish(), notes: draft.notes })
}

fn unknown() -> FormatError {
    FormatError::whole(format!("it is not a whole input of {CODES}"))
}
