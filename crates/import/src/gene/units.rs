//! GENE's reference values, and its mark for what follows from profiles.

use crate::input::Input;
use formats::Result;

/// What GENE takes for "work it out from the profiles".
pub const FROM_PROFILES: f64 = -1111.0;

/// T, n, L, B and m of `&units`, which the key `cause` needs.
pub fn units(input: &mut Input, cause: &str) -> Result<[f64; 5]> {
    let units = input.each(["tref", "nref", "lref", "bref", "mref"].map(|key| (key, 0.0)))?;
    if units.iter().any(|&unit| unit <= 0.0) {
        return Err(input.fault(cause, "is negative, so `&units` must give `Tref`, `nref`, `Lref`, `Bref` and `mref`"));
    }
    Ok(units)
}
