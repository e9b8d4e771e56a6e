//! A surface that the case gives by the harmonics of |B|.

use super::{GeometryKind, GeometryTable};
use crate::{Boozer, Harmonic};
use case::{Refusal, forbid, require, within};

const KEY: &str = "geometry.boozer";
/// Of |m| and |n|.
const HIGHEST: f64 = 64.0;

fn harmonic(row: &[f64]) -> Result<Harmonic, Refusal> {
    let key = format!("{KEY}.harmonics");
    let is_order = |number: &f64| number.fract() == 0.0 && number.abs() <= HIGHEST;
    if !(3..=4).contains(&row.len()) || !row[..2].iter().all(is_order) || !row[2..].iter().all(|own| own.abs() <= 1e3) {
        let remedy = format!("give whole numbers m and n, of size up to {HIGHEST}, and then one or two amplitudes");
        return Err(Refusal::new(&key, format!("`{key}` has the row {row:?}"), remedy));
    }
    Ok(Harmonic { numbers: [row[0] as i32, row[1] as i32], cosine: row[2], sine: row.get(3).copied().unwrap_or(0.0) })
}

/// A number of either sign that is not near zero.
fn sizeable(key: &str, value: f64) -> Result<f64, Refusal> {
    let cause = || Refusal::new(key, format!("`{key}` is {value}"), "give a number whose size is from 0.001 to 1000");
    (1e-3..=1e3).contains(&value.abs()).then_some(value).ok_or_else(cause)
}

impl GeometryTable {
    /// Validates a table of the kind `boozer`, and fills in its defaults.
    pub fn resolve_spectrum(&mut self) -> Result<Boozer, Refusal> {
        self.forbid_foreign_keys(GeometryKind::Boozer)?;
        const REASON: &str = "when harmonics give the surface";
        forbid("geometry.radius", &self.radius, REASON)?;
        forbid("geometry.safety_factor", &self.safety_factor, REASON)?;
        forbid("geometry.magnetic_shear", &self.magnetic_shear, REASON)?;
        let table = require(KEY, self.boozer.as_mut(), "a table with the harmonics of |B|")?;
        let periods = within("geometry.field_periods", *self.field_periods.get_or_insert(1.0), 1.0..=1e3)?;
        let transform = require("geometry.rotational_transform", self.rotational_transform, "ι of the surface")?;
        let major_radius = require("geometry.major_radius", self.major_radius, "R₀ of the surface")?;
        let toroidal_field = sizeable(&format!("{KEY}.toroidal_field"), table.toroidal_field)?;
        let transform = sizeable("geometry.rotational_transform", transform)?;
        // Beyond this, G + ιI could vanish.
        let most = 0.9 * (toroidal_field / transform).abs();
        let poloidal_field = *table.poloidal_field.get_or_insert(0.0);
        let surface = Boozer {
            harmonics: table.harmonics.iter().map(|row| harmonic(row)).collect::<Result<_, _>>()?,
            field_periods: periods,
            transform,
            toroidal_field,
            poloidal_field: within(&format!("{KEY}.poloidal_field"), poloidal_field, -most..=most)?,
            flux_gradient: sizeable(&format!("{KEY}.flux_gradient"), table.flux_gradient)?,
            major_radius: within("geometry.major_radius", major_radius, 1e-6..=1e6)?,
            mean_gradient: within(
                &format!("{KEY}.mean_gradient"),
                *table.mean_gradient.get_or_insert(1.0),
                1e-3..=1e3,
            )?,
        };
        let least = surface.field_on(surface.orders().map(|order| 4 * order + 1)).into_iter().fold(f64::MAX, f64::min);
        if least < 1e-3_f64.max(0.05 * surface.mean_field()) {
            let remedy = "give the mean of |B| as the row [0, 0, mean], and smaller amplitudes beside it";
            return Err(Refusal::new(format!("{KEY}.harmonics"), format!("|B| falls to {least:.3}"), remedy));
        }
        Ok(surface)
    }
}
