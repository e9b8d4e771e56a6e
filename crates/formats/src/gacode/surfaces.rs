//! The equilibrium in an input.gacode: an extended Miller shape for each row.

use super::profiles::{blocks, parse};
use crate::FormatError;
use crate::curves::{Heat, MAX_POINTS};

/// The highest harmonic that is looked for.
const HARMONICS: usize = 16;
/// The pressure of 1 m⁻³ at 1 keV.
const PASCALS: f64 = 1.602_176_634e-16;

/// In SI units, by row. GACODE's toroidal angle runs clockwise from above.
#[derive(Clone, Debug)]
pub struct Surfaces {
    pub radius: Vec<f64>,
    /// Per radian.
    pub poloidal_flux: Vec<f64>,
    pub rho_toroidal: Vec<f64>,
    pub safety_factor: Vec<f64>,
    pub pressure: Vec<f64>,
    /// R B_φ, if the file has it.
    pub toroidal_field: Option<Vec<f64>>,
    /// R₀ and Z₀.
    pub centre: [Vec<f64>; 2],
    pub elongation: Vec<f64>,
    /// cₙ and sₙ, from n = 0.
    pub cosines: Vec<Vec<f64>>,
    pub sines: Vec<Vec<f64>>,
    /// At the last row, per radian.
    pub toroidal_flux: f64,
    pub current: Option<f64>,
}

pub fn surfaces(text: &str) -> Result<Surfaces, FormatError> {
    let (profiles, mut blocks) = (parse(text)?, blocks(text)?);
    let points = blocks.count("nexp", MAX_POINTS)?;
    let toroidal_flux = blocks.list("torfluxa", 1)?[0];
    let mut column = |name: &str, default: Option<f64>| match default.filter(|_| !blocks.has(name)) {
        Some(default) => Ok(vec![default; points]),
        None => {
            let (line, mut columns) = blocks.table(name, points, 1)?;
            let gap = || FormatError::at(line, format!("`{name}` lacks a value, and the equilibrium needs them all"));
            columns.pop().filter(|own| own.iter().all(|value| value.is_finite())).ok_or_else(gap)
        }
    };
    let mut series = |kind: &str| {
        (0..=HARMONICS).map(|n| column(&format!("shape_{kind}{n}"), Some(0.0))).collect::<Result<Vec<_>, _>>()
    };
    let (mut cosines, mut sines) = (series("cos")?, series("sin")?);
    sines[1] = column("delta", Some(0.0))?.iter().map(|own| own.clamp(-1.0, 1.0).asin()).collect();
    sines[2] = column("zeta", Some(0.0))?.iter().map(|own| -own).collect();
    let filled = |values: &Vec<f64>| values.iter().any(|&value| value != 0.0);
    for series in [&mut cosines, &mut sines] {
        while series.pop_if(|own| !filled(own)).is_some() {}
    }
    let of_species = |row: usize| {
        let ions = profiles.ions.iter().filter_map(|ion| match (&ion.density, &ion.heat) {
            (Some(density), Heat::Temperature(heat)) => Some(density.values[row] * heat.values[row]),
            _ => None,
        });
        let all = ions.chain([profiles.density.values[row] * profiles.temperature.values[row]]);
        PASCALS * all.filter(|own| own.is_finite()).sum::<f64>()
    };
    Ok(Surfaces {
        radius: column("rmin", None)?,
        poloidal_flux: column("polflux", None)?,
        rho_toroidal: column("rho", None)?,
        safety_factor: column("q", None)?,
        pressure: column("ptot", None).ok().filter(filled).unwrap_or_else(|| (0..points).map(of_species).collect()),
        toroidal_field: column("fpol", None).ok().filter(|own| own.iter().all(|&value| value != 0.0)),
        centre: [column("rmaj", None)?, column("zmag", Some(0.0))?],
        elongation: column("kappa", Some(1.0))?,
        cosines,
        sines,
        toroidal_flux,
        current: profiles.shot.and_then(|shot| shot.current),
    })
}
