//! Collision cross sections in the text format of LXCat and BOLSIG+.

mod heading;
mod process;
mod reaction;
mod units;

use crate::namelist::number;
use crate::{FormatError, excerpt};
use heading::{Heading, field, is_remark};
pub use process::{Contents, Flaw, Kind, Process};
pub use reaction::is_ground_state;
use std::collections::HashSet;
use units::AreaUnit;

/// The most processes in one file. A download of every database for one gas has about a thousand.
pub const MAX_PROCESSES: usize = 20_000;
pub const MAX_LINES: usize = 10_000_000;

fn is_rule(line: &str) -> bool {
    line.starts_with("-----") && line.bytes().all(|byte| byte == b'-')
}

/// An energy and a cross section, and how many words the row has. A comma parts only two numbers, so that a decimal
/// comma is never taken for one.
fn row(line: &str) -> Option<([f64; 2], usize)> {
    let line = line.split(['#', '!', '%']).next()?;
    let mut words: Vec<&str> = line.split([',', ';']).map(str::trim).collect();
    if words.len() != 2 {
        words = line.split_whitespace().collect();
    }
    Some(([number(words.first()?)?, number(words.get(1)?)?], words.len()))
}

fn starts_block(line: &str) -> bool {
    Kind::of_word(line).is_some_and(|kind| !kind.is_of_ions())
}

/// Whether a file's start is that of a download, or holds a process.
pub(crate) fn recognises(start: &str) -> bool {
    start.lines().map(str::trim).any(|line| starts_block(line) || field(line, "species").is_some())
        || start.contains("lxcat")
}

type Line<'a> = (usize, &'a str);

/// The energies and the cross sections, as written.
fn table(first_line: usize, rows: &[Line]) -> Result<[Vec<f64>; 2], FormatError> {
    let ([mut energies, mut areas], mut width) = ([Vec::new(), Vec::new()], None);
    for &(at, line) in rows.iter().filter(|(_, line)| !is_remark(line)) {
        let fault = match row(line).filter(|(_, own)| own == width.get_or_insert(*own)) {
            None => "is not an energy and a cross section, with decimal points and a space between them",
            Some(([energy, _], _)) if energy < *energies.last().unwrap_or(&0.0) => "has a falling or negative energy",
            Some(([_, area], _)) if area < 0.0 => "has a negative cross section",
            Some(([energy, area], _)) => {
                energies.push(energy);
                areas.push(area);
                continue;
            }
        };
        return Err(FormatError::at(at, format!("`{}` {fault}", excerpt(line))));
    }
    if energies.is_empty() {
        return Err(FormatError::at(first_line, "this process has an empty table"));
    }
    Ok([energies, areas])
}

/// The lines of one process: those before its table, and the table's rows if dashes enclose them.
struct Block<'a> {
    database: &'a str,
    heading: Heading<'a>,
    rows: Result<&'a [Line<'a>], &'static str>,
}

impl Block<'_> {
    fn process(&self) -> Result<(Process, AreaUnit), FormatError> {
        let refuse = |cause: String| FormatError::at(self.heading.line, cause);
        let rows = self.rows.map_err(|cause| refuse(cause.into()))?;
        let mut process = self.heading.process(self.database).map_err(refuse)?;
        [process.energies, process.cross_sections] = table(self.heading.line, rows)?;
        let unit = units::convert(&mut process, &self.heading).map_err(refuse)?;
        if process.threshold_inferred {
            let zeros = process.cross_sections.iter().take_while(|&&area| area == 0.0).count();
            process.threshold = process.energies[zeros.saturating_sub(1)];
        }
        Ok((process, unit))
    }

    /// The error stands for the whole file if there is no telling whose process this is.
    fn flaw(&self, error: FormatError) -> Result<Flaw, FormatError> {
        let (target, _) = self.heading.sides().ok_or_else(|| error.clone())?;
        Ok(Flaw { database: self.database.into(), projectile: self.heading.projectile().into(), target, error })
    }
}

fn blocks<'a>(lines: &'a [Line<'a>]) -> Result<Vec<Block<'a>>, FormatError> {
    const NO_TABLE: &str = "this process has no table between two lines of dashes";
    const NO_KEYWORD: &str = "this table follows no keyword such as ELASTIC or EXCITATION, and no `SPECIES:` line";
    let next = |from: usize, wanted: &dyn Fn(&str) -> bool| (from..lines.len()).find(|&index| wanted(lines[index].1));
    let ends_part = |line: &str| is_rule(line) || starts_block(line);
    // `free` is where the text that belongs to no process began.
    let (mut blocks, mut database, mut index, mut free) = (Vec::new(), "", 0, 0);
    while let Some(&(at, line)) = lines.get(index) {
        let cut_short = || FormatError::at(at, "the file ends within this process");
        let (head, rows);
        if starts_block(line) || field(line, "species").is_some() {
            let open = next(index + 1, &ends_part).ok_or_else(cut_short)?;
            head = &lines[index..open];
            (rows, index) = if !is_rule(lines[open].1) {
                (Err(NO_TABLE), open)
            } else if head.iter().filter_map(|line| row(line.1)).count() > 1 {
                (Err(NO_TABLE), open + 1)
            } else {
                let close = next(open + 1, &ends_part).ok_or_else(cut_short)?;
                if is_rule(lines[close].1) { (Ok(&lines[open + 1..close]), close + 1) } else { (Err(NO_TABLE), close) }
            };
        } else if is_rule(line) && lines.get(index + 1).is_some_and(|below| row(below.1).is_some()) {
            // A keyword that is not known is the last word in capitals that has a line to itself.
            let is_keyword = |line: &Line| line.1.len() > 4 && line.1.bytes().all(|byte| byte.is_ascii_uppercase());
            let keyword = lines[free..index].iter().rposition(is_keyword);
            head = &lines[free + keyword.ok_or_else(|| FormatError::at(lines[index + 1].0, NO_KEYWORD))?..index];
            (rows, index) = (Err(NO_KEYWORD), next(index + 1, &is_rule).ok_or_else(cut_short)? + 1);
        } else {
            database = field(line, "database").unwrap_or(database);
            index = if line.eq_ignore_ascii_case("comment") {
                next(index, &is_rule).unwrap_or(lines.len())
            } else {
                index + 1
            };
            free = if is_rule(line) || line.eq_ignore_ascii_case("comment") { index } else { free };
            continue;
        }
        if blocks.len() == MAX_PROCESSES {
            return Err(FormatError::whole(format!("it has more processes than the limit of {MAX_PROCESSES}")));
        }
        let heading = Heading { line: head[0].0, lines: head.iter().map(|line| line.1).collect() };
        blocks.push(Block { database, heading, rows });
        free = index;
    }
    Ok(blocks)
}

pub fn parse(text: &str) -> Result<Contents, FormatError> {
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let lines: Vec<Line> = lines.take(MAX_LINES + 1).collect();
    if lines.len() > MAX_LINES {
        return Err(FormatError::whole(format!("it has more lines than the limit of {MAX_LINES}")));
    }
    let (blocks, mut contents) = (blocks(&lines)?, Contents::default());
    let read: Vec<_> = blocks.iter().map(Block::process).collect();
    let set = |process: &Process| (process.database.clone(), process.projectile.clone(), process.target.to_lowercase());
    let converted: HashSet<_> =
        read.iter().flatten().filter(|(_, unit)| *unit == AreaUnit::Other).map(|(process, _)| set(process)).collect();
    for (block, read) in blocks.iter().zip(read) {
        match read {
            Ok((process, AreaUnit::Unstated)) if converted.contains(&set(&process)) => {
                let cause =
                    format!("this table states no unit, and others of its gas are not in m²; {}", units::REMEDY);
                contents.flaws.push(block.flaw(FormatError::at(block.heading.line, cause))?);
            }
            Ok((process, _)) => contents.processes.push(process),
            Err(error) => contents.flaws.push(block.flaw(error)?),
        }
    }
    if contents.processes.is_empty() {
        let cause =
            "it holds no collision processes: choose LXCat's text format, not XML, and cross sections, not swarm data";
        return Err(contents.flaws.first().map_or(FormatError::whole(cause), |flaw| flaw.error.clone()));
    }
    Ok(contents)
}
