//! Collision cross sections in the text format of LXCat and BOLSIG+.

use crate::namelist::number;
use crate::{FormatError, excerpt};

/// The most processes in one file. A download of every database for one gas has about a thousand.
pub const MAX_PROCESSES: usize = 20_000;
/// In m². The largest real ones, of polar molecules at a few meV, are a tenth of this.
const MAX_CROSS_SECTION: f64 = 1e-14;
const ARROWS: [&str; 4] = ["<->", "<=>", "->", "=>"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Elastic momentum transfer.
    Elastic,
    /// Elastic momentum transfer plus every inelastic process.
    Effective,
    Excitation,
    Rotational,
    Ionisation,
    Attachment,
    /// An ion's scattering in the centre-of-mass frame: into all directions, or straight back.
    Isotropic,
    Backscatter,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["elastic", "effective", "excitation", "rotational", "ionisation", "attachment", "isotropic", "backscatter"]
            [self as usize]
    }

    fn of_word(word: &str) -> Option<Self> {
        Some(match &*word.trim().to_lowercase() {
            "elastic" => Self::Elastic,
            "effective" | "momentum" => Self::Effective,
            "excitation" => Self::Excitation,
            "rotational" | "rotation" => Self::Rotational,
            "ionization" | "ionisation" => Self::Ionisation,
            "attachment" => Self::Attachment,
            "isotropic" => Self::Isotropic,
            "backscat" | "backscatter" => Self::Backscatter,
            _ => return None,
        })
    }

    pub fn is_of_ions(self) -> bool {
        matches!(self, Self::Isotropic | Self::Backscatter)
    }

    fn has_threshold(self) -> bool {
        matches!(self, Self::Excitation | Self::Rotational | Self::Ionisation)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub kind: Kind,
    /// Empty if the file names none.
    pub database: String,
    /// `e`, or an ion as the file spells it.
    pub projectile: String,
    pub target: String,
    pub products: String,
    /// The energy that the electron loses, in eV.
    pub threshold: f64,
    /// The file gives no threshold, so it is where the table leaves zero.
    pub threshold_inferred: bool,
    /// m/M.
    pub mass_ratio: Option<f64>,
    /// The table is to be multiplied by the gas density in cm⁻³.
    pub three_body: bool,
    /// In eV, never falling; an ion's are in the centre-of-mass frame.
    pub energies: Vec<f64>,
    /// In m².
    pub cross_sections: Vec<f64>,
}

impl Process {
    pub fn label(&self) -> String {
        match (self.kind.is_of_ions(), self.products.is_empty()) {
            (true, _) => format!("{} + {} {}", self.projectile, self.target, self.kind.name()),
            (false, true) => format!("{} {}", self.target, self.kind.name()),
            (false, false) => format!("{} -> {}", self.target, self.products),
        }
    }

    /// Linear between the points, and level beyond both ends; zero below the threshold.
    pub fn at(&self, energy: f64) -> f64 {
        let (x, y) = (&self.energies, &self.cross_sections);
        match x.partition_point(|&point| point <= energy) {
            _ if energy < self.threshold => 0.0,
            0 if self.kind == Kind::Attachment => 0.0,
            0 => y[0],
            next if next == x.len() => y[next - 1],
            next => y[next - 1] + (y[next] - y[next - 1]) * (energy - x[next - 1]) / (x[next] - x[next - 1]),
        }
    }
}

/// What follows `NAME:` on a line that starts with it.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.split_once(':')?;
    key.trim_start_matches(['x', 'X', '*', '-', ' ']).eq_ignore_ascii_case(name).then(|| value.trim())
}

fn is_rule(line: &str) -> bool {
    line.starts_with("-----") && line.bytes().all(|byte| byte == b'-')
}

fn row(line: &str) -> Option<[f64; 2]> {
    let mut words = line.split_whitespace().map(|word| number(word).filter(|value| value.is_finite()));
    words.next()?.zip(words.next()?).filter(|_| words.next().is_none()).map(Into::into)
}

fn starts_block(line: &str) -> bool {
    Kind::of_word(line).is_some_and(|kind| !kind.is_of_ions())
}

/// Whether a file's start is that of a download, or holds a process.
pub(crate) fn recognises(start: &str) -> bool {
    start.lines().map(str::trim).any(|line| starts_block(line) || field(line, "species").is_some())
        || start.contains("lxcat")
}

/// Splits a reaction at its first arrow: names may hold others.
fn sides(reaction: &str) -> (&str, &str) {
    let first = ARROWS.iter().filter_map(|arrow| Some((reaction.find(arrow)?, arrow.len()))).min();
    first.map_or((reaction, ""), |(at, len)| (reaction[..at].trim(), reaction[at + len..].trim()))
}

/// A process without its table, from the lines before that.
fn heading(first_line: usize, lines: &[&str], database: &str) -> Result<Process, FormatError> {
    let refuse = |cause: String| FormatError::at(first_line, cause);
    let named = |name: &str| lines.iter().find_map(|line| field(line, name));
    let reaction = named("process").and_then(|line| line.rsplit_once(','));
    let kind = Kind::of_word(lines[0]).or_else(|| Kind::of_word(reaction?.1)).ok_or_else(|| {
        refuse(format!("this process is of an unknown kind, `{}`", excerpt(reaction.map_or("", |parts| parts.1))))
    })?;
    let species = named("species").and_then(|line| line.split_once('/')).map(|(a, b)| (a.trim(), b.trim()));
    let projectile = species.map_or("e", |species| species.0);
    if projectile.eq_ignore_ascii_case("e") == kind.is_of_ions() {
        let cause = "an ion's processes must be Isotropic or Backscat, and an electron's must not";
        return Err(refuse(format!("{cause}: this one is {} for {}", kind.name(), excerpt(projectile))));
    }
    let mut plain =
        lines[1..].iter().take_while(|line| !line.contains(':') || line.contains('/') && !line.contains(": "));
    let (target, products) = match plain.next().map(|line| sides(line)) {
        Some((target, _)) if number(target).is_some() => return Err(refuse("this process names no target".into())),
        Some(sides) => sides,
        None => (species.ok_or_else(|| refuse("this process names no target".into()))?.1, ""),
    };
    let parameter = match plain.next().and_then(|line| line.split(['/', ' ', '\t']).next()) {
        Some(word) if word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let value = number(word).filter(|value| value.is_finite());
            Some(value.ok_or_else(|| refuse(format!("`{}` is not a number such as 1.15e+1", excerpt(word))))?)
        }
        _ => None,
    };
    if named("columns").is_some_and(|columns| columns.to_lowercase().contains("cm")) {
        return Err(refuse("this table is not in m²".into()));
    }
    Ok(Process {
        kind,
        database: database.into(),
        projectile: projectile.into(),
        target: target.into(),
        products: products.into(),
        threshold: parameter.filter(|_| kind.has_threshold()).unwrap_or(0.0),
        threshold_inferred: kind.has_threshold() && parameter.is_none(),
        mass_ratio: parameter.filter(|ratio| matches!(kind, Kind::Elastic | Kind::Effective) && *ratio > 0.0),
        three_body: named("times_n").is_some(),
        energies: Vec::new(),
        cross_sections: Vec::new(),
    })
}

fn read_table<'a>(
    process: &mut Process,
    first_line: usize,
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
) -> Result<(), FormatError> {
    loop {
        let (at, line) =
            lines.next().ok_or_else(|| FormatError::at(first_line, "the file ends within this process"))?;
        if is_rule(line) {
            break;
        }
        let fault = match row(line) {
            None => "is not an energy and a cross section, with decimal points and a space between them",
            Some([energy, _]) if energy < *process.energies.last().unwrap_or(&0.0) => {
                "has a falling or negative energy"
            }
            Some([_, area]) if area < 0.0 => "has a negative cross section",
            Some([_, area]) if area > MAX_CROSS_SECTION => "has a cross section too large to be in m²",
            Some([energy, area]) => {
                process.energies.push(energy);
                process.cross_sections.push(area);
                continue;
            }
        };
        return Err(FormatError::at(at, format!("`{}` {fault}", excerpt(line))));
    }
    if process.energies.is_empty() {
        return Err(FormatError::at(first_line, "this process has an empty table"));
    }
    if process.threshold_inferred {
        let zeros = process.cross_sections.iter().take_while(|&&area| area == 0.0).count();
        process.threshold = process.energies[zeros.saturating_sub(1)];
    }
    Ok(())
}

pub fn parse(text: &str) -> Result<Vec<Process>, FormatError> {
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (mut processes, mut database, mut after_rule) = (Vec::new(), "", false);
    while let Some((at, line)) = lines.next() {
        if let Some(name) = field(line, "database") {
            database = name;
        } else if line.eq_ignore_ascii_case("comment") {
            lines.find(|(_, line)| is_rule(line));
        } else if starts_block(line) || field(line, "species").is_some() {
            let mut head = vec![line];
            head.extend(lines.by_ref().map(|(_, line)| line).take_while(|line| !is_rule(line)));
            if head[1..].iter().any(|line| starts_block(line)) || head.iter().filter_map(|line| row(line)).count() > 1 {
                return Err(FormatError::at(at, "this process has no table between two lines of dashes"));
            }
            let mut process = heading(at, &head, database)?;
            read_table(&mut process, at, &mut lines)?;
            if processes.len() == MAX_PROCESSES {
                return Err(FormatError::whole(format!("it has more processes than the limit of {MAX_PROCESSES}")));
            }
            processes.push(process);
        } else if after_rule && row(line).is_some() {
            let cause = "this table follows no keyword such as ELASTIC or EXCITATION, and no `SPECIES:` line";
            return Err(FormatError::at(at, cause));
        }
        after_rule = is_rule(line);
    }
    if processes.is_empty() {
        let cause =
            "it holds no collision processes: choose LXCat's text format, not XML, and cross sections, not swarm data";
        return Err(FormatError::whole(cause));
    }
    Ok(processes)
}
