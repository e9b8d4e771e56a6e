//! `PROFILE_MODEL = 2`: the local keys that CGYRO takes from the input.gacode beside its input.
//!
//! As in GACODE's `expro_locsim`, radial derivatives are those of parabolas through three rows, and splines carry
//! everything to `RMIN`. The references are the electrons' density and temperature, the deuteron, and the last `rmin`.

use crate::draft::Draft;
use crate::input::Input;
use formats::namelist::number;
use formats::{FormatError, Result};
use numerics::splines::Spline;
use plasma::collision_rate;
use plasma::equilibrium::MU_0;
use plasma::profiles::KILOELECTRONVOLT;
use std::collections::HashMap;

const CAUSE: &str = "profile_model";
const DEUTERON_MASS: f64 = 3.343_58e-27;
const ELEMENTARY_CHARGE: f64 = 1.602_176_634e-19;
const PERMITTIVITY: f64 = 8.854_187_8e-12;

/// The rows of numbers under each `# name` line.
struct Blocks(HashMap<String, Vec<Vec<f64>>>);

impl Blocks {
    fn parse(text: &str) -> Self {
        let (mut blocks, mut name) = (HashMap::<_, Vec<_>>::new(), String::new());
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(heading) = line.strip_prefix('#') {
                name = heading.split('|').next().unwrap_or_default().trim().to_lowercase();
            } else if let Some(row) = line.split_whitespace().map(number).collect() {
                blocks.entry(name.clone()).or_default().push(row);
            }
        }
        Self(blocks)
    }

    fn missing(name: &str) -> FormatError {
        FormatError::whole(format!("its `{name}` block is missing, or too small for this input"))
    }

    fn constant(&self, name: &str, index: usize) -> Result<f64> {
        self.0.get(name).and_then(|rows| rows[0].get(index).copied()).ok_or_else(|| Self::missing(name))
    }

    /// A row starts with its own number.
    fn column(&self, name: &str, index: usize) -> Result<Vec<f64>> {
        let rows = self.0.get(name).filter(|rows| Some(rows.len()) == self.0.get("rmin").map(Vec::len));
        let column = rows.and_then(|rows| rows.iter().map(|row| row.get(index + 1).copied()).collect());
        column.ok_or_else(|| Self::missing(name))
    }
}

/// The slope at each point of the parabola through it and its neighbours.
fn derivative(x: &[f64], y: &[f64]) -> Vec<f64> {
    let slope = |point: usize| {
        let first = point.saturating_sub(1).min(x.len() - 3);
        let term = |n: usize| {
            let [own, a, b] = [n, (n + 1) % 3, (n + 2) % 3].map(|n| first + n);
            y[own] * (2.0 * x[point] - x[a] - x[b]) / ((x[own] - x[a]) * (x[own] - x[b]))
        };
        (0..3).map(term).sum()
    };
    (0..x.len()).map(slope).collect()
}

/// Replaces the input's plasma and shape with the file's, for `count` kinetic species.
pub fn supply(input: &mut Input, draft: &mut Draft, count: u32, adiabatic: bool) -> Result<()> {
    let path = draft.path("input.gacode");
    let blocks = formats::read(&path).map(|bytes| Blocks::parse(&formats::text(&bytes)));
    let keys = blocks
        .and_then(|blocks| local_keys(input, &blocks, count, adiabatic))
        .map_err(|error| input.fault(CAUSE, &format!("takes the plasma from {}: {}", path.display(), error.cause)))?;
    keys.into_iter().for_each(|(key, value)| input.supply(&key, value, CAUSE));
    draft.note(format!("the plasma and the shape are those of {} at `RMIN`", path.display()));
    Ok(())
}

fn local_keys(input: &mut Input, blocks: &Blocks, count: u32, adiabatic: bool) -> Result<Vec<(String, f64)>> {
    let (metres, radius) = (blocks.column("rmin", 0)?, input.or("rmin", 0.5)?);
    if metres.len() < 4 || !metres.is_sorted_by(|a, b| a < b) || !(0.0..=1.0).contains(&radius) {
        return Err(FormatError::whole("its `rmin` must rise through four rows or more, and `RMIN` be from 0 to 1"));
    }
    let minor = metres[metres.len() - 1];
    let radii: Vec<f64> = metres.iter().map(|radius| radius / minor).collect();
    let at = |values: &[f64]| Spline::new(&radii, values).at(radius)[0];
    // A value, and its derivative by r/a.
    let local = |name: &str| blocks.column(name, 0).map(|values| [at(&values), at(&derivative(&radii, &values))]);
    // A value, and a/L.
    let profile = |name: &str, index: usize| {
        let values = blocks.column(name, index)?;
        let logarithms: Vec<f64> = values.iter().map(|value| -value.ln()).collect();
        Ok::<_, FormatError>([at(&values), at(&derivative(&radii, &logarithms))])
    };
    let mut keys = Vec::new();
    let mut give = |key: &str, value: f64| keys.push((key.to_string(), value));

    let ([major, shift], [safety_factor, by_safety_factor]) = (local("rmaj")?, local("q")?);
    let ([elongation, by_elongation], [triangularity, by_triangularity]) = (local("kappa")?, local("delta")?);
    give("rmaj", major / minor);
    give("shift", shift / minor);
    give("q", safety_factor);
    give("s", radius * by_safety_factor / safety_factor);
    give("kappa", elongation);
    give("s_kappa", radius * by_elongation / elongation);
    give("delta", triangularity);
    give("s_delta", radius * by_triangularity);
    give("dzmag", local("zmag").map_or(0.0, |[_, slope]| slope / minor));
    let harmonics = (0..=6).map(|n| format!("cos{n}")).chain((3..=6).map(|n| format!("sin{n}")));
    let shapes = harmonics.map(|harmonic| [format!("shape_{harmonic}"), format!("shape_s_{harmonic}")]);
    for [name, shear] in shapes.chain([["zeta".into(), "s_zeta".into()]]) {
        let [value, slope] = local(&name).unwrap_or_default();
        give(&name, value);
        give(&shear, radius * slope);
    }

    // B_unit is the derivative of the toroidal flux over 2π by r²/2.
    let edge_flux = blocks.constant("torfluxa", 0)?;
    let flux: Vec<f64> = blocks.column("rho", 0)?.iter().map(|rho| edge_flux * rho * rho).collect();
    let field = at(&derivative(&metres.iter().map(|r| 0.5 * r * r).collect::<Vec<_>>(), &flux)).abs();
    give("btccw", -edge_flux.signum());
    give("ipccw", -(safety_factor * edge_flux).signum());
    let (electron_density, electron_temperature) = (profile("ne", 0)?, profile("te", 0)?);
    let (density, energy) = (1e19 * electron_density[0], KILOELECTRONVOLT * electron_temperature[0]);
    let (speed, electron_mass) = ((energy / DEUTERON_MASS).sqrt(), 0.5 * blocks.constant("masse", 0)?);
    let logarithm = 24.0 - ((1e-6 * density).sqrt() / (1e3 * electron_temperature[0])).ln();
    let debye_length = (PERMITTIVITY * energy / density).sqrt() / ELEMENTARY_CHARGE;
    let [rotation, by_rotation] = local("w0").unwrap_or_default();
    for (key, value, usual_scale) in [
        ("betae_unit", 2.0 * MU_0 * density * energy / field.powi(2), 1.0),
        ("nu_ee", logarithm * collision_rate(density, electron_mass * DEUTERON_MASS, energy) * minor / speed, 1.0),
        ("lambda_star", debye_length * ELEMENTARY_CHARGE * field / (DEUTERON_MASS * speed), 0.0),
        ("mach", rotation * major / speed, 1.0),
        ("gamma_p", -by_rotation * major / speed, 1.0),
        ("gamma_e", -by_rotation * radius * minor / (safety_factor * speed), 1.0),
    ] {
        give(key, value * input.or(&format!("{key}_scale"), usual_scale)?);
    }
    give("z_eff", local("z_eff").map_or(1.0, |[value, _]| value));

    // The charge, the mass, and the density and temperature with their gradients. The electrons come last.
    let mut species = Vec::new();
    for ion in 0..(count - u32::from(!adiabatic)) as usize {
        species.push((
            blocks.constant("z", ion)?,
            0.5 * blocks.constant("mass", ion)?,
            profile("ni", ion)?,
            profile("ti", ion)?,
        ));
    }
    species.push((-1.0, electron_mass, electron_density, electron_temperature));
    if input.or("quasineutral_flag", 1.0)? == 1.0 {
        let others = |power: i32| species[1..].iter().map(|(z, _, [n, by_n], _)| z * n * by_n.powi(power)).sum::<f64>();
        species[0].2 = [-others(0) / species[0].0, others(1) / others(0)];
    }
    for ((charge, mass, [density, by_density], [temperature, by_temperature]), index) in species.into_iter().zip(1..) {
        let suffix = if index > count { "ae".into() } else { index.to_string() };
        let mut scale = |key: &str| input.or(&format!("{key}_scale_{suffix}"), 1.0);
        for (key, value) in [
            ("z", charge),
            ("mass", mass),
            ("dens", density / electron_density[0]),
            ("temp", temperature / electron_temperature[0]),
            ("dlnndr", by_density * scale("dlnndr")?),
            ("dlntdr", by_temperature * scale("dlntdr")?),
        ] {
            give(&format!("{key}_{suffix}"), value);
        }
    }
    input.expect("global_flag", "0", "a flux tube's gradients do not vary");
    Ok(keys)
}
