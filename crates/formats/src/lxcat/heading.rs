//! The lines of a process before its table: a keyword, a reaction and a number, then `NAME: value` lines.

use super::process::{Kind, Process};
use super::reaction::{is_ground_state, sides, without_electrons};
use crate::excerpt;
use crate::namelist::number;
use crate::scanner::leading_number;

/// In one `PARAM.:` line.
const MAX_PARAMETERS: usize = 16;

/// What follows `NAME:` on a line that starts with it.
pub(super) fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_start_matches(['x', 'X', '*', '-', ' ']).trim_end_matches(['.', ' ']);
    key.eq_ignore_ascii_case(name).then(|| value.trim())
}

pub(super) struct Heading<'a> {
    /// That of the first of its lines.
    pub line: usize,
    pub lines: Vec<&'a str>,
}

pub(super) fn is_remark(line: &str) -> bool {
    line.starts_with(['#', '!', '%'])
}

pub(super) fn energy_factor(unit: &str) -> Option<f64> {
    match unit {
        "meV" => Some(1e-3),
        _ if unit.eq_ignore_ascii_case("ev") => Some(1.0),
        _ if unit.eq_ignore_ascii_case("kev") => Some(1e3),
        _ => None,
    }
}

/// The number that starts `text`. The factor of an energy's unit after it is applied.
fn quantity(text: &str) -> Result<f64, String> {
    let refuse = || format!("`{}` is not a number such as 1.15e+1", excerpt(text));
    // The e of a unit that touches the number is no exponent.
    let (value, length) = leading_number(text.split("eV").next().unwrap_or(text)).ok_or_else(refuse)?;
    let rest = &text[length..];
    let word = rest.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let factor = energy_factor(word);
    let goes_on = match rest.chars().next() {
        // A decimal comma, or a fraction such as 1/1836.
        Some(',' | '/') => rest[1..].starts_with(|c: char| c.is_ascii_digit()),
        next => next.is_some_and(|c| !c.is_whitespace() && !"!#;".contains(c)) && factor.is_none(),
    };
    if goes_on { Err(refuse()) } else { Ok(value * factor.unwrap_or(1.0)) }
}

impl<'a> Heading<'a> {
    pub fn all(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter_map(move |line| field(line, name))
    }

    pub fn named(&self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    /// The lines after the keyword that have no name.
    fn plain(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.lines[1..].iter().copied().filter(|line| !is_remark(line));
        let is_named = |line: &str| line.split_once(':').is_some_and(|(key, _)| !key.contains(['/', '(', '>', '!']));
        lines.take_while(move |line| !is_named(line))
    }

    fn species(&self) -> Option<(&'a str, &'a str)> {
        self.named("species")?.split_once('/').map(|(projectile, target)| (projectile.trim(), target.trim()))
    }

    pub fn projectile(&self) -> &'a str {
        self.species().map_or("e", |species| species.0)
    }

    /// The `PROCESS:` line's reaction, and the kind that ends it.
    fn reaction(&self) -> Option<(&'a str, &'a str)> {
        self.named("process")?.rsplit_once(',')
    }

    /// The target and the products.
    pub fn sides(&self) -> Option<(String, &'a str)> {
        if let Some(line) = self.plain().next() {
            // Writers put remarks after a slash, as in the line below.
            let (target, products) = sides(line);
            let target = target.split(" /").next()?.trim();
            return (!target.is_empty() && number(target).is_none()).then(|| (target.into(), products));
        }
        let gas = self.species()?.1;
        let Some((reaction, kind)) = self.reaction().filter(|_| self.projectile().eq_ignore_ascii_case("e")) else {
            return Some((gas.into(), ""));
        };
        // LoKI files every level under the gas, and gives the true reaction in brackets in its comment.
        let own = self.named("comment").and_then(|text| text.strip_prefix('[')?.split_once(']')?.0.split_once("->"));
        let (start, products) = sides(reaction);
        let start = own.map_or(start, |(left, _)| without_electrons(left.trim_end_matches('<')));
        let excited = start.find('(').is_some_and(|at| !is_ground_state(&start[at..]));
        let vibrates = kind.trim().eq_ignore_ascii_case("vibrational");
        Some((if excited { start } else { gas }.into(), if vibrates { without_electrons(products) } else { "" }))
    }

    /// The number on the third line, or else that of this name in the `PARAM.:` line.
    fn parameter(&self, name: &str) -> Result<Option<f64>, String> {
        let is_number = |line: &&str| line.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let listed = |line: &'a str| {
            let mut values =
                line.match_indices('=').take(MAX_PARAMETERS).map(|(at, _)| (&line[..at], line[at + 1..].trim()));
            let is_own =
                |key: &str| key.rsplit([',', ';']).next().is_some_and(|key| key.trim().eq_ignore_ascii_case(name));
            values.find(|(key, _)| is_own(key)).map(|(_, value)| value)
        };
        let third = self.plain().nth(1);
        let third = third.filter(is_number).or(third.and_then(listed));
        third.or(self.all("param").find_map(listed)).map(quantity).transpose()
    }

    /// A process without its table.
    pub fn process(&self, database: &str) -> Result<Process, String> {
        let listed = self.reaction().map_or("", |parts| parts.1);
        let kind = Kind::of_word(self.lines[0])
            .or(Kind::of_word(listed))
            .ok_or_else(|| format!("this process is of an unknown kind, `{}`", excerpt(listed)))?;
        let projectile = self.projectile();
        if projectile.eq_ignore_ascii_case("e") == kind.is_of_ions() {
            let cause = "an ion's processes must be Isotropic or Backscat, and an electron's must not";
            return Err(format!("{cause}: this one is {} for {}", kind.name(), excerpt(projectile)));
        }
        let (target, products) = self.sides().ok_or("this process names no target")?;
        let threshold = kind.has_threshold().then(|| self.parameter("E")).transpose()?.flatten();
        let mass_ratio = kind.is_momentum_transfer().then(|| self.parameter("m/M")).transpose()?.flatten();
        Ok(Process {
            kind,
            database: database.into(),
            projectile: projectile.into(),
            target,
            products: products.into(),
            threshold: threshold.unwrap_or(0.0),
            threshold_inferred: kind.has_threshold() && threshold.is_none(),
            mass_ratio: mass_ratio.filter(|&ratio| ratio > 0.0),
            three_body: false,
            three_body_inferred: false,
            doubts: Vec::new(),
            energies: Vec::new(),
            cross_sections: Vec::new(),
        })
    }
}
