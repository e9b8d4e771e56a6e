//! Profiles as a table in CSV. Each column's heading is a name and a unit, such as `Te [keV]`, `ne (1e19 m^-3)` or `ti_ev`.

use crate::curves::{Curve, Heat, Ion, Label, MAX_POINTS, Profiles};
use crate::pfile::density_factor;
use crate::{FormatError, Result, excerpt};

const MAX_COLUMNS: usize = 1000;
/// Without a unit, a density above this can only be in m⁻³, and a temperature above this only in eV.
const PLAIN_DENSITY: f64 = 1e16;
const PLAIN_TEMPERATURE: f64 = 200.0;

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    /// With the power to which it is raised.
    Radius(Label, i32),
    ElectronDensity,
    IonDensity,
    ImpurityDensity,
    ElectronTemperature,
    IonTemperature,
    EffectiveCharge,
    Rotation,
}

/// The names, in lower case and without blanks or underscores. Of several radii, the first is used.
const NAMES: [(&str, Quantity); 11] = [
    ("psin psinorm flux poloidalflux", Quantity::Radius(Label::PoloidalFlux, 1)),
    ("rhopol rhopoloidal rhopolnorm", Quantity::Radius(Label::PoloidalFlux, 2)),
    ("rhotor rhotoroidal rhotornorm", Quantity::Radius(Label::RhoToroidal, 1)),
    ("r/a rovera normalisedradius", Quantity::Radius(Label::Radius, 1)),
    ("ne electrondensity", Quantity::ElectronDensity),
    ("ni iondensity", Quantity::IonDensity),
    ("nz nimp impuritydensity", Quantity::ImpurityDensity),
    ("te electrontemperature", Quantity::ElectronTemperature),
    ("ti iontemperature", Quantity::IonTemperature),
    ("zeff effectivecharge", Quantity::EffectiveCharge),
    ("omega rotation", Quantity::Rotation),
];

/// What a heading names, and its unit.
fn quantity(heading: &str) -> Option<(Quantity, String)> {
    let heading = heading.to_lowercase().replace("⁻³", "-3");
    let plain = |text: &str| text.replace([' ', '_', '"', '#', '[', ']', '(', ')'], "");
    let named =
        |name: &str| NAMES.iter().find(|(names, _)| names.split(' ').any(|own| own == plain(name))).map(|own| own.1);
    let ends = heading.rmatch_indices([' ', '_', '[', '(']).map(|(end, _)| end);
    let (quantity, end) =
        [heading.len()].into_iter().chain(ends).find_map(|end| Some((named(&heading[..end])?, end)))?;
    let unit = plain(&heading[end..]);
    // Another word after an underscore makes another name, as in `te_error`.
    let bracketed = heading[end..].trim_start().starts_with(['[', '(']) || unit.is_empty();
    (bracketed || factor(quantity, &unit, f64::INFINITY).is_some()).then_some((quantity, unit))
}

/// To m⁻³, keV or rad/s, for a column whose largest value is this.
fn factor(quantity: Quantity, unit: &str, largest: f64) -> Option<f64> {
    use Quantity::*;
    match (quantity, unit) {
        (Radius(..) | EffectiveCharge, "" | "-" | "1") => Some(1.0),
        (ElectronDensity | IonDensity | ImpurityDensity, "") => (largest > PLAIN_DENSITY).then_some(1.0),
        (ElectronDensity | IonDensity | ImpurityDensity, unit) => density_factor(unit),
        (ElectronTemperature | IonTemperature, "") => (largest > PLAIN_TEMPERATURE).then_some(1e-3),
        (ElectronTemperature | IonTemperature, "ev") => Some(1e-3),
        (ElectronTemperature | IonTemperature, "kev") | (Rotation, "rad/s" | "1/s") => Some(1.0),
        (Rotation, "krad/s") => Some(1e3),
        _ => None,
    }
}

/// The index of the line of headings, which may follow remarks, and what parts its columns.
pub(crate) fn headings(text: &str) -> Option<(usize, u8)> {
    text.lines().take(1000).enumerate().filter(|(_, line)| line.len() < 1 << 16).find_map(|(index, line)| {
        let delimiter = b";\t,".iter().copied().find(|&own| line.contains(char::from(own)))?;
        let has =
            |wanted| line.split(char::from(delimiter)).any(|own| quantity(own).is_some_and(|own| own.0 == wanted));
        (has(Quantity::ElectronDensity) && has(Quantity::ElectronTemperature)).then_some((index, delimiter))
    })
}

/// The headings, and the columns that they name. A cell with no value is NaN.
fn columns(text: &str, (first, delimiter): (usize, u8)) -> Result<(Vec<String>, Vec<Vec<f64>>)> {
    let table = text.splitn(first + 1, '\n').last().unwrap_or_default().trim_start_matches(['#', ' ']);
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).comment(Some(b'#')).flexible(true).trim(csv::Trim::All);
    let (mut reader, unreadable) =
        (reader.from_reader(table.as_bytes()), |error: csv::Error| FormatError::whole(error.to_string()));
    let headings: Vec<String> = reader.headers().map_err(unreadable)?.iter().map(String::from).collect();
    let (known, mut columns) =
        (Vec::from_iter(headings.iter().map(|own| quantity(own).is_some())), vec![Vec::new(); headings.len()]);
    for record in reader.records() {
        let record = record.map_err(unreadable)?;
        let fault =
            |cause: String| FormatError::at(first + record.position().map_or(0, |own| own.line() as usize), cause);
        let width = |cells: Vec<&str>| cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        match width(record.iter().collect()) {
            0 => continue,
            cells if cells > headings.len() || record.len() < width(headings.iter().map(|own| &**own).collect()) => {
                return Err(fault(format!("this row has {} cells for {} headings", record.len(), headings.len())));
            }
            _ if columns[0].len() == MAX_POINTS || headings.len() > MAX_COLUMNS => {
                return Err(fault(format!(
                    "the table is past the limit of {MAX_POINTS} rows or {MAX_COLUMNS} columns"
                )));
            }
            _ => {}
        }
        for ((column, cell), &known) in columns.iter_mut().zip(record.iter().chain(std::iter::repeat(""))).zip(&known) {
            // Where a comma does not part the cells, it is the decimal mark.
            let plain = if delimiter == b',' { cell.into() } else { cell.replace(',', ".") };
            let is_missing = ["", "na", "n/a", "#n/a"].iter().any(|mark| cell.eq_ignore_ascii_case(mark));
            let value = if is_missing || !known { Ok(f64::NAN) } else { plain.replace('−', "-").parse() };
            column.push(value.map_err(|_| fault(format!("`{}` is not a number", excerpt(cell))))?);
        }
    }
    Ok((headings, columns))
}

pub fn parse(text: &str) -> Result<Profiles> {
    let start = headings(text).ok_or_else(|| FormatError::whole("it has no line of headings with `ne` and `Te`"))?;
    let ((headings, columns), fault) = (columns(text, start)?, |cause: String| FormatError::at(start.0 + 1, cause));
    let column = |wanted: Quantity| {
        let mut own = headings.iter().zip(&columns).filter_map(|(heading, values)| {
            Some((heading, values, quantity(heading).filter(|own| own.0 == wanted)?.1))
        });
        let Some((heading, values, unit)) = own.next() else { return Ok(None) };
        if let Some((other, ..)) = own.next() {
            return Err(fault(format!("`{}` and `{}` are the same quantity", excerpt(heading), excerpt(other))));
        }
        let unknown = || fault(format!("`{}` needs a unit such as [keV], [1e19 m^-3] or [rad/s]", excerpt(heading)));
        let factor = factor(wanted, &unit, values.iter().copied().fold(0.0, f64::max)).ok_or_else(unknown)?;
        Ok(Some(Vec::from_iter(values.iter().map(|value| factor * value))))
    };
    let radius = NAMES.iter().find_map(|&(_, own)| match own {
        Quantity::Radius(label, power) => Some(column(own).transpose()?.map(|values| (label, power, values))),
        _ => None,
    });
    let unnamed =
        || fault("no column is `psi_n`, `rho_pol`, `rho_tor` or `r/a`; a plain `rho` could be any of them".into());
    let (label, power, radii) = radius.ok_or_else(unnamed)??;
    let mut order = Vec::from_iter(0..radii.len());
    order.sort_by(|&a, &b| radii[a].total_cmp(&radii[b]));
    let grid = Curve::new(start.0 + 1, order.iter().map(|&row| radii[row].powi(power)).collect(), Vec::new())?.flux;
    let curve = |wanted: Quantity| {
        let curve = column(wanted)?
            .map(|own| Curve { flux: grid.clone(), values: order.iter().map(|&row| own[row]).collect() });
        Ok::<_, FormatError>(curve.filter(|curve| !curve.is_blank()))
    };
    let needed = |wanted: Quantity, name: &str| {
        curve(wanted)?.ok_or_else(|| fault(format!("there is no column `{name}` with values")))
    };
    let heat = Heat::Temperature(needed(Quantity::IonTemperature, "Ti")?);
    let ion = |density: Option<Curve>| Ion { charge_and_mass: None, fast: false, density, heat: heat.clone() };
    let (main, impurity) = (curve(Quantity::IonDensity)?, curve(Quantity::ImpurityDensity)?);
    let mixed = main.is_some() || impurity.is_some();
    let ions = [ion(main)].into_iter().chain(mixed.then(|| ion(impurity))).collect();
    let is_unused =
        |own: &&String| quantity(own).map_or(!own.is_empty(), |own| mixed && own.0 == Quantity::EffectiveCharge);
    Ok(Profiles {
        label,
        effective_charge: curve(Quantity::EffectiveCharge)?.filter(|_| !mixed),
        rotation: curve(Quantity::Rotation).transpose().map(|own| ("omega".into(), own)),
        unused: headings.iter().filter(is_unused).map(|own| excerpt(own)).collect(),
        ..Profiles::new(needed(Quantity::ElectronDensity, "ne")?, needed(Quantity::ElectronTemperature, "Te")?, ions)
    })
}
