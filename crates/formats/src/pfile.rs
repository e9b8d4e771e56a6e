//! Osborne's pFile: blocks of ψ_N, a value and perhaps its derivative.

use crate::curves::{Curve, Heat, Ion, MAX_IONS, MAX_POINTS, Profiles};
use crate::scanner::Scanner;
use crate::{FormatError, excerpt};

const MAX_BLOCKS: usize = 1000;

struct Block<'a> {
    /// Such as `ne`, or [`SPECIES`].
    name: String,
    unit: String,
    line: usize,
    /// The rows that its heading announces.
    count: Option<usize>,
    rows: Vec<(usize, &'a str)>,
}

const SPECIES: &str = "ion species";

/// Of a line in lower case, such as `256 psinorm ne(10^20/m^3) dne/dpsi` or `3 n z a of ion species`.
pub(crate) fn is_heading(line: &str) -> bool {
    let Some((count, rest)) = line.trim().split_once(char::is_whitespace) else { return false };
    let rest = rest.trim_start();
    count.bytes().all(|byte| byte.is_ascii_digit())
        && (rest.starts_with("psinorm") || rest.starts_with('n') && rest.contains(SPECIES))
}

/// The factor to m⁻³ from a unit such as `10^20/m^3`, `10**19 m**-3` or `1e13/cm3`.
pub(crate) fn density_factor(unit: &str) -> Option<f64> {
    let unit = unit.replace(['*', '^', '{', '}', '(', ')', '#', 'x'], "");
    let volumes = [("/cm3", 6), ("cm-3", 6), ("/m3", 0), ("m-3", 0)];
    let (prefix, shift) = volumes.into_iter().find_map(|(name, shift)| Some((unit.strip_suffix(name)?, shift)))?;
    let power: u8 = match prefix {
        "" | "1" => 0,
        _ => ["1e", "1.e", "1.0e", "10", "e"].into_iter().find_map(|ten| prefix.strip_prefix(ten)?.parse().ok())?,
    };
    format!("1e{}", i32::from(power) + shift).parse().ok().filter(|_| power <= 24)
}

impl Block<'_> {
    /// To m⁻³, keV, Pa or rad/s. With no unit it is the usual one.
    fn factor(&self) -> Option<f64> {
        match (&self.name[..1], &*self.unit) {
            ("n", "") => Some(1e20),
            ("n", unit) => density_factor(unit),
            ("t", "" | "kev") | ("p", "pa" | "n/m^2") | ("o", "rad/s" | "rad/sec" | "1/s") => Some(1.0),
            ("t", "ev") => Some(1e-3),
            ("p", "" | "kpa") | ("o", "" | "krad/s" | "krad/sec") => Some(1e3),
            _ => None,
        }
    }

    fn ends_early(&self) -> FormatError {
        let line = self.rows.last().map_or(self.line, |row| row.0);
        FormatError::at(line, format!("`{}` ends early; the file may have been cut short", excerpt(&self.name)))
    }

    /// The first numbers of each row. Those after them, such as the derivative, are not looked at.
    fn columns<const WIDTH: usize>(&self, most: usize) -> Result<Vec<[f64; WIDTH]>, FormatError> {
        let what = format!("`{}`", excerpt(&self.name));
        let Some(count) = self.count.filter(|&count| count <= most) else {
            return Err(FormatError::at(self.line, format!("{what} has more rows than the limit of {most}")));
        };
        let row = |&(line, text): &(usize, &str)| {
            let (mut scanner, mut row) = (Scanner::new(text, line), [0.0; WIDTH]);
            row.iter_mut().try_for_each(|value| scanner.number_or_gap(&what).map(|read| *value = read))?;
            let misprint = || FormatError::at(line, format!("`{}` is not a row of numbers", excerpt(text)));
            scanner.is_between_numbers().then_some(row).ok_or_else(misprint)
        };
        let (own, rest) = self.rows.split_at_checked(count).ok_or_else(|| self.ends_early())?;
        if let Some((line, _)) = rest.iter().find(|extra| row(extra).is_ok()) {
            return Err(FormatError::at(*line, format!("{what} has more rows than the {count} of its heading")));
        }
        own.iter().map(row).collect()
    }

    fn curve(&self) -> Result<Curve, FormatError> {
        let unknown = || format!("`{}` has the unknown unit `{}`", excerpt(&self.name), excerpt(&self.unit));
        let factor = self.factor().ok_or_else(|| FormatError::at(self.line, unknown()))?;
        let (flux, values) = self.columns(MAX_POINTS)?.into_iter().map(|[flux, value]| (flux, factor * value)).unzip();
        Curve::new(self.line, flux, values)
    }
}

/// Those that have not been taken.
struct Blocks<'a>(Vec<Block<'a>>);

impl<'a> Blocks<'a> {
    fn of(text: &'a str) -> Result<Self, FormatError> {
        let (mut scanner, mut blocks) = (Scanner::new(text, 1), Vec::<Block>::new());
        while let Some((line, text)) = scanner.next_line() {
            let heading = text.to_lowercase();
            if !is_heading(&heading) {
                let block = blocks.last_mut().filter(|block| block.rows.len() <= MAX_POINTS);
                block.into_iter().for_each(|block| block.rows.push((line, text)));
                continue;
            }
            if blocks.len() == MAX_BLOCKS {
                return Err(FormatError::at(line, format!("there are more blocks than the limit of {MAX_BLOCKS}")));
            }
            let count = heading.split(|c: char| !c.is_ascii_digit()).next().and_then(|count| count.parse().ok());
            let (name, unit) = heading.split_once("psinorm").map_or((SPECIES, ""), |(_, label)| name_and_unit(label));
            let unit = unit.split_whitespace().collect();
            blocks.push(Block { name: name.into(), unit, line, count, rows: Vec::new() });
        }
        // What a cut has taken may have been needed, so this is refused even in a block that is not.
        let width = |row: Option<&(usize, &str)>| row.map(|row| row.1.split_whitespace().count().min(3));
        let is_cut = |last: &&Block| {
            let count = last.count.unwrap_or(usize::MAX);
            last.rows.len() < count
                || last.rows.len() == count
                    && !text.ends_with('\n')
                    && width(last.rows.last()) < width(last.rows.first())
        };
        blocks.last().filter(is_cut).map(Block::ends_early).map_or(Ok(Self(blocks)), Err)
    }

    fn take<T>(
        &mut self,
        name: &str,
        read: impl Fn(&Block) -> Result<T, FormatError>,
    ) -> Result<Option<T>, FormatError> {
        let own: Vec<Block> = self.0.extract_if(.., |block| block.name == name).collect();
        let differs = |other: &&Block| {
            other.unit != own[0].unit || !other.rows.iter().map(|row| row.1).eq(own[0].rows.iter().map(|row| row.1))
        };
        if let Some(other) = own.iter().find(differs) {
            return Err(FormatError::at(other.line, format!("`{name}` is given twice, and differently")));
        }
        own.first().map(read).transpose()
    }

    fn curve(&mut self, name: &str) -> Result<Option<Curve>, FormatError> {
        Ok(self.take(name, |block| block.curve())?.filter(|curve| !curve.is_blank()))
    }
}

/// From a label such as `ne(10^20/m^3) dne/dpsi` or `te [eV]`.
fn name_and_unit(label: &str) -> (&str, &str) {
    let label = label.trim_start();
    let (name, rest) =
        label.split_at(label.find(|c: char| c.is_whitespace() || "([".contains(c)).unwrap_or(label.len()));
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth < 0
    };
    (name, rest.trim_start().strip_prefix(['(', '[']).and_then(|rest| rest.split(closes).next()).unwrap_or(""))
}

pub fn parse(text: &str) -> Result<Profiles, FormatError> {
    let mut blocks = Blocks::of(text)?;
    let species = blocks.take(SPECIES, |block| block.columns::<3>(MAX_IONS))?.unwrap_or_default();
    let [density, temperature, main, heat] = ["ne", "te", "ni", "ti"].map(|name| {
        blocks.curve(name)?.ok_or_else(|| FormatError::whole(format!("the pFile has no `{name}`, or only zeros")))
    });
    let (density, temperature, main, heat) = (density?, temperature?, main?, Heat::Temperature(heat?));
    // The species block lists the impurities, the main ion, and the fast one if it has three rows or more.
    let main_row = species.len().saturating_sub(2).max(usize::from(species.len() > 1));
    let kind = |row: usize| species.get(row).map(|row| [row[1], row[2]]);
    let mut ions = vec![Ion { charge_and_mass: kind(main_row), fast: false, density: Some(main), heat: heat.clone() }];
    for row in 0..main_row.max(1) {
        let (charge_and_mass, density) =
            (kind(row).filter(|_| row < main_row), blocks.curve(&format!("nz{}", row + 1))?);
        if density.is_some() || row == 0 {
            ions.push(Ion { charge_and_mass, fast: false, density, heat: heat.clone() });
        }
    }
    if let density @ Some(_) = blocks.curve("nb")? {
        let missing = || FormatError::whole("the pFile has fast ions (`nb`) but not their pressure (`pb`)");
        let heat = Heat::Pressure(blocks.curve("pb")?.ok_or_else(missing)?);
        ions.push(Ion { charge_and_mass: kind(main_row + 1), fast: true, density, heat });
    }
    if ions.iter().flat_map(|ion| ion.charge_and_mass).flatten().any(f64::is_nan) {
        return Err(FormatError::whole("the charge or mass of one of the pFile's ions is not a number"));
    }
    let rotation = ["omgeb", "omeg"].into_iter().find_map(|name| Some((name.into(), blocks.curve(name).transpose()?)));
    let unused = blocks.0.iter().map(|block| excerpt(&block.name)).collect();
    Ok(Profiles { rotation, unused, ..Profiles::new(density, temperature, ions) })
}
