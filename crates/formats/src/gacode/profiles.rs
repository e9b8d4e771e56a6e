//! The blocks of an input.gacode, and the profiles in them.

use crate::curves::{Curve, Heat, Ion, MAX_IONS, MAX_POINTS, Profiles, Shot, Sources};
use crate::scanner::Scanner;
use crate::{FormatError, excerpt};
use std::f64::consts::{PI, TAU};

const MAX_BLOCKS: usize = 1000;
/// Blocks with a value for each ion, which may go on over several lines.
const LISTS: [&str; 4] = ["name", "type", "mass", "z"];
/// The blocks of power in MW/m³, each with its factors for the electrons and for the ions.
const SOURCES: [(&str, [f64; 2]); 14] = [
    ("qohme", ELECTRONS),
    ("qbeame", ELECTRONS),
    ("qrfe", ELECTRONS),
    ("qfuse", ELECTRONS),
    ("qione", ELECTRONS),
    ("qbeami", IONS),
    ("qrfi", IONS),
    ("qfusi", IONS),
    ("qioni", IONS),
    ("qcxi", IONS),
    ("qbrem", RADIATED),
    ("qsync", RADIATED),
    ("qline", RADIATED),
    ("qei", [-1.0, 1.0]),
];
/// Those of particles, in 1/(m³ s).
const FUELLING: [&str; 2] = ["qpar_beam", "qpar_wall"];
const ELECTRONS: [f64; 2] = [1.0, 0.0];
const IONS: [f64; 2] = [0.0, 1.0];
const RADIATED: [f64; 2] = [-1.0, 0.0];
/// m_e/m_D.
const ELECTRON_IN_DEUTERONS: f64 = 2.724_437e-4;

pub(crate) fn heading(line: &str) -> Option<&str> {
    line.trim().strip_prefix('#')?.split('|').next().map(str::trim)
}

#[derive(Clone)]
struct Block<'a> {
    name: String,
    line: usize,
    rows: Vec<(usize, &'a str)>,
}

/// Those that have not been taken.
#[derive(Clone)]
pub(super) struct Blocks<'a>(Vec<Block<'a>>);

impl<'a> Blocks<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|block| block.name == name)
    }

    fn take(&mut self, name: &str) -> Result<Block<'a>, FormatError> {
        let missing = || FormatError::whole(format!("there is no `# {name}` block; the file may have been cut short"));
        let mut own = self.0.extract_if(.., |block| block.name == name);
        let first = own.next().ok_or_else(missing)?;
        let differs = |other: &Block| !other.rows.iter().map(|row| row.1).eq(first.rows.iter().map(|row| row.1));
        match own.find(differs) {
            Some(other) => Err(FormatError::at(other.line, format!("`{name}` is given twice, and differently"))),
            None => Ok(first),
        }
    }

    /// Whether each ion is fast. GACODE writes `[therm]` and `[fast]`, and passes on any other words.
    fn fast(&mut self, count: usize) -> Result<Vec<bool>, FormatError> {
        if !self.has("type") {
            return Ok(vec![false; count]);
        }
        let block = self.take("type")?;
        let words = block.rows.iter().flat_map(|row| row.1.split(|c: char| c.is_whitespace() || "[],'\"".contains(c)));
        let fast: Vec<bool> =
            words.filter(|word| !word.is_empty()).map(|word| word.to_lowercase().contains("fast")).collect();
        if fast.len() != count && fast.contains(&true) {
            let cause = format!("`type` has {} words for {count} ions, so it does not say which are fast", fast.len());
            return Err(FormatError::at(block.line, cause));
        }
        Ok((0..count).map(|ion| fast.get(ion) == Some(&true)).collect())
    }

    pub fn list(&mut self, name: &str, count: usize) -> Result<Vec<f64>, FormatError> {
        let block = self.take(name)?;
        let rows = block.rows.iter().map(|&row| Scanner::row(row, &format!("`{name}`")));
        let values = rows.collect::<Result<Vec<_>, _>>()?.concat();
        if values.len() != count {
            return Err(FormatError::at(block.line, format!("`{name}` has {} values, not {count}", values.len())));
        }
        Ok(values)
    }

    fn scalar(&mut self, name: &str) -> Result<Option<f64>, FormatError> {
        self.has(name).then(|| Ok(self.list(name, 1)?[0])).transpose()
    }

    pub fn count(&mut self, name: &str, limit: usize) -> Result<usize, FormatError> {
        let block = self.take(name)?;
        let (line, text) = block.rows.first().copied().unwrap_or((block.line, ""));
        Scanner::new(text, line).count(&format!("`{name}`"), limit)
    }

    /// The block's line, and its columns after the index.
    pub fn table(&mut self, name: &str, points: usize, width: usize) -> Result<(usize, Vec<Vec<f64>>), FormatError> {
        let (block, mut columns) = (self.take(name)?, vec![Vec::new(); width]);
        block.check_length(points)?;
        for row in block.rows {
            let values = Scanner::row_with_gaps(row, &format!("`{name}`"))?;
            if values.len() != width + 1 {
                return Err(FormatError::at(
                    row.0,
                    format!("this row of `{name}` needs an index and {width} value(s)"),
                ));
            }
            columns.iter_mut().zip(&values[1..]).for_each(|(column, &value)| column.push(value));
        }
        Ok((block.line, columns))
    }
}

impl Block<'_> {
    fn check_length(&self, points: usize) -> Result<(), FormatError> {
        if self.rows.len() == points {
            return Ok(());
        }
        let (name, rows) = (excerpt(&self.name), self.rows.len());
        Err(FormatError::at(
            self.line,
            format!("`{name}` has {rows} rows, not {points}; the file may have been cut short"),
        ))
    }
}

pub(super) fn blocks(text: &str) -> Result<Blocks<'_>, FormatError> {
    let (mut scanner, mut blocks) = (Scanner::new(text, 1), Vec::<Block>::new());
    while let Some((line, text)) = scanner.next_line() {
        match (heading(text), blocks.last_mut()) {
            (Some(name), _) => blocks.push(Block { name: name.to_lowercase(), line, rows: Vec::new() }),
            (None, Some(block)) if block.rows.len() < MAX_POINTS => block.rows.push((line, text)),
            (None, Some(_)) => {
                return Err(FormatError::at(line, format!("a block is past the limit of {MAX_POINTS} rows")));
            }
            (None, None) => {}
        }
        if blocks.len() > MAX_BLOCKS {
            return Err(FormatError::at(line, format!("there are more headings than the limit of {MAX_BLOCKS}")));
        }
    }
    blocks.retain(|block| !block.rows.is_empty());
    Ok(Blocks(blocks))
}

/// GACODE's masses are in half deuterons, and pyrokinetics writes them in deuterons. Its electron then has the true
/// m_e/m_D, and its deuterium or its impurities half the mass that they can have.
fn is_in_deuterons(electron: Option<f64>, charges: &[f64], masses: &[f64], first_name: &str) -> bool {
    let too_light = charges.iter().zip(masses).any(|(&charge, mass)| charge > 1.5 && mass / charge < 1.4);
    let light_deuterium = first_name.starts_with(['d', 'D']) && masses.first().is_some_and(|&mass| mass < 1.1);
    electron.is_some_and(|mass| (mass / ELECTRON_IN_DEUTERONS - 1.0).abs() < 0.01) && (too_light || light_deuterium)
}

/// The volume within a Miller surface: ∮ πR² dZ, with R = R₀ + r cos(θ + arcsin δ sin θ − ζ sin 2θ) and Z = κr sin θ.
fn volume([radius, major, elongation, triangularity, squareness]: [f64; 5]) -> f64 {
    const POINTS: u32 = 32;
    let slice = |theta: f64| {
        let angle = theta + triangularity.asin() * theta.sin() - squareness * (2.0 * theta).sin();
        PI * (major + radius * angle.cos()).powi(2) * elongation * radius * theta.cos()
    };
    (0..POINTS).map(|n| slice(TAU * f64::from(n) / f64::from(POINTS))).sum::<f64>() * TAU / f64::from(POINTS)
}

/// There are none unless they are sound.
fn sources(blocks: &mut Blocks, radius: &Curve) -> Option<Sources> {
    let points = radius.values.len();
    SOURCES.iter().find(|source| blocks.has(source.0))?;
    let mut column = |name: &str, default: Option<f64>| match blocks.has(name) {
        true => Some(blocks.table(name, points, 1).ok()?.1.remove(0)),
        false => Some(vec![default?; points]),
    };
    let shape =
        [column("rmaj", None)?, column("kappa", Some(1.0))?, column("delta", Some(0.0))?, column("zeta", Some(0.0))?];
    let volumes = Vec::from_iter(
        (0..points).map(|n| volume([radius.values[n], shape[0][n], shape[1][n], shape[2][n], shape[3][n]])),
    );
    let add = |sum: &mut Curve, factor: f64, density: &[f64]| {
        let mut within = 0.0;
        for n in 1..points {
            within += 0.5 * (density[n - 1] + density[n]) * (volumes[n] - volumes[n - 1]);
            sum.values[n] += factor * within;
        }
    };
    let none = || Curve { flux: radius.flux.clone(), values: vec![0.0; points] };
    let pair = || [none(), none()];
    let mut sums = Sources { net: pair(), supplied: pair(), fused: pair(), radiated: none(), particles: none() };
    for (name, shares) in SOURCES {
        // Files give radiation with either sign.
        let density =
            Vec::from_iter(column(name, Some(0.0))?.into_iter().map(|q| if shares == RADIATED { q.abs() } else { q }));
        let own = match name {
            "qei" => &mut [][..],
            "qfuse" | "qfusi" => &mut sums.fused,
            _ if shares == RADIATED => std::slice::from_mut(&mut sums.radiated),
            _ => &mut sums.supplied,
        };
        own.iter_mut().zip(shares).for_each(|(sum, share)| add(sum, share.abs(), &density));
        sums.net.iter_mut().zip(shares).for_each(|(sum, share)| add(sum, share, &density));
    }
    for name in FUELLING {
        add(&mut sums.particles, 1.0, &column(name, Some(0.0))?);
    }
    Some(sums)
}

/// Ω from the toroidal velocity at the outboard midplane, of the first ion that has one.
fn spin(blocks: &mut Blocks, radius: &Curve, ions: usize) -> Result<Option<Curve>, FormatError> {
    if !blocks.has("vtor") {
        return Ok(None);
    }
    let points = radius.values.len();
    let speeds = blocks.table("vtor", points, ions)?.1.into_iter().map(|values| Curve { values, ..radius.clone() });
    let Some(mut curve) = speeds.into_iter().find(|curve| !curve.is_blank()) else { return Ok(None) };
    let outboard = blocks.table("rmaj", points, 1)?.1.remove(0).into_iter().zip(&radius.values);
    curve.values.iter_mut().zip(outboard).for_each(|(speed, (major, minor))| *speed /= major + minor);
    Ok(Some(curve))
}

pub fn parse(text: &str) -> Result<Profiles, FormatError> {
    let mut blocks = blocks(text)?;
    let (points, count) = (blocks.count("nexp", MAX_POINTS)?, blocks.count("nion", MAX_IONS)?);
    // What a cut has taken may have been needed, so this is refused even in a block that is not.
    let is_cut = |last: &&Block| (2..points).contains(&last.rows.len()) && !LISTS.contains(&&*last.name);
    blocks.0.last().filter(is_cut).map(|last| last.check_length(points)).transpose()?;
    let (charges, masses, electron) = (blocks.list("z", count)?, blocks.list("mass", count)?, blocks.scalar("masse")?);
    if electron.is_some_and(|mass| mass <= 0.0) {
        return Err(FormatError::whole("the electrons' mass `masse` is not positive"));
    }
    let in_deuterons =
        is_in_deuterons(electron, &charges, &masses, blocks.take("name").map_or("", |block| block.rows[0].1));
    let (fast, mass_unit) = (blocks.fast(count)?, if in_deuterons { 2.0 } else { 1.0 });
    // These serve only to tell whether an equilibrium is of the same shot, but for the current's sign.
    let (current, [major, field]) =
        (blocks.scalar("current"), ["rcentr", "bcentr"].map(|name| blocks.scalar(name).ok().flatten()));

    let (line, flux) = blocks.table("polflux", points, 1)?;
    let flux: Vec<f64> =
        flux[0].iter().map(|value| (value - flux[0][0]) / (flux[0][points - 1] - flux[0][0])).collect();
    let flux = Curve::new(line, flux, Vec::new())?.flux;
    let present = ["rho", "q", "w0"].map(|name| (name, blocks.has(name)));
    let mut curves = |name: &str, width: usize| {
        let (line, columns) = blocks.table(name, points, width)?;
        if ["rmin", "rho"].contains(&name) && !columns[0].is_sorted_by(|a, b| a < b) {
            return Err(FormatError::at(line, format!("`{name}` must rise from row to row")));
        }
        Ok(columns.into_iter().map(|values| Curve { flux: flux.clone(), values }).collect::<Vec<_>>())
    };
    let ions =
        curves("ni", count)?.into_iter().zip(curves("ti", count)?).zip(charges.into_iter().zip(masses)).zip(fast);
    let ions = ions
        .map(|(((density, temperature), (charge, mass)), fast)| Ion {
            charge_and_mass: Some([charge, mass_unit * mass]),
            fast,
            density: Some(density.times(1e19)),
            heat: Heat::Temperature(temperature),
        })
        .collect();
    let mut curve = |name: &str| Ok::<_, FormatError>(curves(name, 1)?.remove(0));
    let [rho_toroidal, safety_factor, rotation] = present.map(|(name, there)| there.then(|| curve(name)));
    let (density, temperature, radius) = (curve("ne")?.times(1e19), curve("te")?, curve("rmin")?);
    let rotation = match rotation {
        Some(Ok(curve)) if curve.is_blank() => None,
        given => given.map(|curve| ("w0", curve)),
    };
    let (sources, rotation) = (
        sources(&mut blocks.clone(), &radius),
        rotation.or_else(|| Some(("vtor", spin(&mut blocks, &radius, count).transpose()?))),
    );
    blocks.0.retain(|block| sources.is_none() || SOURCES.iter().all(|source| source.0 != block.name));
    let along_current = |curve: Result<Curve, FormatError>| Ok(curve?.times(current.clone()?.map_or(1.0, f64::signum)));
    let described = ["ze", "shot", "time"];
    Ok(Profiles {
        electron_mass: electron.map(|mass| mass_unit * mass),
        rotation: rotation.map(|(name, curve)| (name.into(), along_current(curve))),
        shot: Some(Shot {
            sources,
            radius,
            rho_toroidal: rho_toroidal.and_then(Result::ok),
            safety_factor: safety_factor.and_then(Result::ok),
            current: current.ok().flatten().map(|current| 1e6 * current),
            toroidal_field: major.zip(field).map(|(major, field)| major * field),
        }),
        unused: blocks
            .0
            .iter()
            .filter(|block| !described.contains(&&*block.name))
            .map(|block| excerpt(&block.name))
            .collect(),
        notes: Vec::from_iter(
            in_deuterons.then(|| "the file's masses are in deuterons, where GACODE's are in half deuterons".into()),
        ),
        ..Profiles::new(density, temperature, ions)
    })
}
