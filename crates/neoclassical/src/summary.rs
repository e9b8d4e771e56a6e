//! This solver's part of the summary.

use crate::monoenergetic::Monoenergetic;
use crate::transport::State;
use indexmap::IndexMap;
use run::Section;
use run::summary::Mean;
use serde::{Deserialize, Serialize};

pub const FLOWS: Section<IndexMap<String, f64>> = Section::named("flows");
pub const BOOTSTRAP_CURRENT: Section<f64> = Section::named("bootstrap_current");
pub const CONDUCTIVITY: Section<f64> = Section::named("conductivity");
pub const RADIAL_ELECTRIC_FIELD: Section<f64> = Section::named("radial_electric_field");
pub const AMBIPOLAR_ROOTS: Section<Vec<f64>> = Section::named("ambipolar_roots");
pub const EFFECTIVE_RIPPLE: Section<Mean> = Section::named("effective_ripple");
pub const MONOENERGETIC: Section<Vec<Monoenergetic>> = Section::named("monoenergetic");
pub const DETAILS: Section<Details> = Section::named("neoclassical");

/// The same results with their errors and their grids.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Details {
    pub state: State,
    pub roots: Vec<State>,
    /// That of the same species in a uniform field.
    pub spitzer_conductivity: Option<f64>,
    /// If the references are known.
    pub bootstrap_current_amperes_per_square_metre: Option<Mean>,
    pub conductivity_siemens_per_metre: Option<Mean>,
    pub radial_electric_field_kilovolts_per_metre: Option<Mean>,
}
