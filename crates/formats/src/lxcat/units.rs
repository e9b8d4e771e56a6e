//! Brings a table to eV and m², by its `COLUMNS:`, `SCALING:` and `TIMES_N:` lines, its comments and its size.

use super::heading::{Heading, energy_factor};
use super::process::{Kind, Process};
use crate::excerpt;
use crate::namelist::number;

pub(super) const REMEDY: &str =
    "state it in a line such as `COLUMNS: Energy (eV) | Cross section (cm2)` above the table";
/// In m². The largest real ones, of polar molecules at a few meV, are a tenth of this.
const MAX_CROSS_SECTION: f64 = 1e-14;
/// In m². The weakest two-body processes that databases hold peak near 10⁻²⁸.
const MIN_TWO_BODY: f64 = 1e-33;
/// The peak of a three-body table that is per cm⁻³ of gas, as BOLSIG+ takes it. Oxygen's is 1.8 × 10⁻⁴⁰, so one per
/// m⁻³ lies below this range.
const PER_CUBIC_CENTIMETRE: std::ops::Range<f64> = 1e-43..MIN_TWO_BODY;

/// What a process says of the unit of its cross sections.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AreaUnit {
    Unstated,
    SquareMetres,
    Other,
}

/// In lower case, with powers written plainly: `10^-16 cm²` becomes `10-16 cm2`.
fn plain(text: &str) -> String {
    text.to_lowercase().replace(['^', '*', '{', '}'], "").replace('²', "2").replace('³', "3").replace('−', "-")
}

/// From a unit such as `m2`, `10^-16 cm^2` or `Å²`.
fn area_factor(unit: &str) -> Option<f64> {
    const AREAS: [(&str, f64); 6] =
        [("cm2", 1e-4), ("angstrom2", 1e-20), ("m2", 1.0), ("å2", 1e-20), ("a02", 2.800_285e-21), ("a2", 1e-20)];
    let unit = plain(unit).replace([' ', 'x', '×'], "");
    let (prefix, area) = AREAS.into_iter().find_map(|(name, area)| Some((unit.strip_suffix(name)?, area)))?;
    let power = prefix.strip_prefix("10-").map_or(prefix.into(), |power| format!("1e-{power}"));
    if prefix.is_empty() { Some(area) } else { number(&power).filter(|&power| power > 0.0).map(|power| power * area) }
}

/// The factors of the energy and, if it is stated, of the cross section.
fn columns(line: &str) -> Result<(f64, Option<f64>), String> {
    let units: Vec<&str> = line.split(['(', '[']).skip(1).filter_map(|rest| rest.split([')', ']']).next()).collect();
    let unknown =
        |unit: &str| format!("the unit `{}` is not known: give energies in eV and areas in m2 or cm2", excerpt(unit));
    let [energy, area, ..] = units[..] else {
        let area = line.split(|c: char| c.is_whitespace() || "()[]|,/".contains(c)).rev().find_map(area_factor);
        let bare = area.is_none_or(|_| !plain(line).contains("10-") && !line.contains("e-"));
        return if bare { Ok((1.0, area)) } else { Err(unknown(line)) };
    };
    Ok((
        energy_factor(energy.trim()).ok_or_else(|| unknown(energy))?,
        Some(area_factor(area).ok_or_else(|| unknown(area))?),
    ))
}

/// The two factors of a `SCALING:` line, which particle_swarm defines.
fn scaling(line: &str) -> Result<[f64; 2], String> {
    let mut factors = line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(number);
    match [factors.next().flatten(), factors.next().flatten(), factors.next().flatten()] {
        [Some(energy), Some(area), None] if energy > 0.0 && area >= 0.0 => Ok([energy, area]),
        _ => {
            Err(format!("`SCALING: {}` needs two positive factors, of the energy and the cross section", excerpt(line)))
        }
    }
}

fn peak(process: &Process) -> f64 {
    process.cross_sections.iter().copied().fold(0.0, f64::max)
}

/// Whether no gas has such a cross section in m². A polar molecule's falls as 1/ε, and stays below 10⁻¹⁶ m² at 1 eV;
/// none has 5 × 10⁻¹⁸ m² at 20 eV. High energies are not looked at, since a model gas's may rise without end.
fn is_too_large(process: &Process) -> bool {
    let (energies, top) = (&process.energies, f64::max(30.0, 4.0 * process.threshold));
    let within = |energy: &f64| (energies[0]..=energies[energies.len() - 1].min(top)).contains(energy);
    let mut probes = energies.iter().copied().chain([top]).filter(within);
    peak(process) > MAX_CROSS_SECTION || probes.any(|energy| process.at(energy) > f64::max(1e-16 / energy, 5e-18))
}

fn scale(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// Leaves a three-body table per cm⁻³ of gas.
fn find_third_body(process: &mut Process, heading: &Heading, remarks: &str) -> Result<(), String> {
    let (peak, label) = (peak(process), process.label());
    let per_cubic_metre = match heading.named("times_n").map(plain) {
        Some(line) => match line.split_whitespace().next() {
            Some("cm3") => false,
            Some("m3") => true,
            _ => return Err("`TIMES_N:` must be followed by CM3 or M3".into()),
        },
        None if process.kind != Kind::Attachment || peak == 0.0 => return Ok(()),
        None if peak >= MIN_TWO_BODY => {
            let named = ["3-body", "3 body", "three-body", "three body"].iter().any(|words| remarks.contains(words));
            process.doubts.extend(named.then(|| {
                format!(
                    "`{label}` is called three-body, but has the size of a two-body process and no \
                    `TIMES_N:` line, so it is not multiplied by the gas density"
                )
            }));
            return Ok(());
        }
        None => {
            let says = |units: &[&str]| {
                remarks.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| units.contains(&word))
            };
            let (centimetres, metres) = (says(&["cm3", "cm-3"]), says(&["m3", "m-3", "m5"]));
            let usual = PER_CUBIC_CENTIMETRE.contains(&peak);
            if centimetres == metres && !usual || says(&["cm5"]) {
                return Err(format!(
                    "this attachment peaks at {peak:.1e} m², so it needs a third body; add `TIMES_N: CM3` or \
                     `TIMES_N: M3` above its table, for the unit of the gas density"
                ));
            }
            process.three_body_inferred = true;
            process.doubts.extend((centimetres == metres).then(|| {
                format!(
                    "`{label}` peaks at {peak:.1e} m², so it is taken for three-body attachment and \
                    multiplied by the gas density in cm⁻³; a `TIMES_N: CM3` line confirms that"
                )
            }));
            metres && !centimetres
        }
    };
    process.three_body = true;
    scale(&mut process.cross_sections, if per_cubic_metre { 1e6 } else { 1.0 });
    Ok(())
}

pub(super) fn convert(process: &mut Process, heading: &Heading) -> Result<AreaUnit, String> {
    let (mut energy, mut area) = heading.named("columns").map_or(Ok((1.0, None)), columns)?;
    let mut unit =
        area.map_or(AreaUnit::Unstated, |area| if area == 1.0 { AreaUnit::SquareMetres } else { AreaUnit::Other });
    for line in heading.all("scaling") {
        let factors = scaling(line)?;
        (energy, area) = (energy * factors[0], Some(area.unwrap_or(1.0) * factors[1]));
    }
    scale(&mut process.energies, energy);
    scale(&mut process.cross_sections, area.unwrap_or(1.0));
    let remarks = plain(&heading.lines.join(" "));
    if area.is_some() && unit == AreaUnit::Unstated {
        unit = AreaUnit::SquareMetres;
    } else if area.is_none() && remarks.contains("cm2") {
        // The comment may tell what the table was converted from, so its size decides. One that is small for m² would be
        // negligible in cm².
        if is_too_large(process) {
            scale(&mut process.cross_sections, 1e-4);
            unit = AreaUnit::Other;
        } else if peak(process) > 1e-19 && !process.kind.is_momentum_transfer() {
            return Err(format!(
                "this table's comment speaks of cm², and its size could be that of either unit; {REMEDY}"
            ));
        } else {
            process.doubts.push(format!(
                "`{}` has a comment that speaks of cm², but the size of a table in m², as which it is read",
                process.label()
            ));
        }
    }
    if !process.energies.iter().all(|energy| energy.is_finite()) || is_too_large(process) {
        return Err(format!(
            "this cross section reaches {:.1e}, which is too large to be in m²; if it has another unit, {REMEDY}",
            peak(process)
        ));
    }
    find_third_body(process, heading, &remarks).map(|()| unit)
}
