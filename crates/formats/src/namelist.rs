//! Fortran namelists as people write them, with free text between groups; and CGYRO's `KEY=value` lines.

use crate::scanner::leading_number;
use crate::{FormatError, excerpt};

pub const MAX_BYTES: usize = 1 << 20;
/// Of all keys together, once repeat counts and indices are expanded.
pub const MAX_VALUES: usize = 20_000;

/// One assignment. Names are in lower case, and values are as written, without their quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub group: String,
    /// How many groups of that name came before.
    pub occurrence: usize,
    pub key: String,
    /// An empty one was skipped, as the first is in `x(2) = 1`.
    pub values: Vec<String>,
    pub line: usize,
}

/// A value as a number, if that is all it is.
pub fn number(value: &str) -> Option<f64> {
    leading_number(value).filter(|(_, length)| *length == value.len()).map(|(number, _)| number)
}

pub fn logical(value: &str) -> Option<bool> {
    match value.trim_matches('.').to_lowercase().as_str() {
        "t" | "true" => Some(true),
        "f" | "false" => Some(false),
        _ => None,
    }
}

pub fn check_size(text: &str) -> Result<(), FormatError> {
    if text.len() > MAX_BYTES {
        Err(FormatError::whole("it is larger than the limit of 1 MiB for an input"))
    } else {
        Ok(())
    }
}

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    Quoted(String),
    Equals,
    Comma,
}

/// The tokens of one line of a group, and what follows the group's end if that is on this line.
fn tokens(mut rest: &str, line: usize) -> Result<(Vec<Token>, Option<&str>), FormatError> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start();
        let (token, length) = match rest.chars().next() {
            None | Some('!') => return Ok((tokens, None)),
            Some('/') => return Ok((tokens, Some(&rest[1..]))),
            Some('&' | '$') if rest.get(1..4).is_some_and(|word| word.eq_ignore_ascii_case("end")) => {
                return Ok((tokens, Some(&rest[4..])));
            }
            Some('&' | '$') => return Err(FormatError::at(line, "a group starts before the last has ended with `/`")),
            Some('=') => (Token::Equals, 1),
            Some(',') => (Token::Comma, 1),
            Some(quote @ ('"' | '\'')) => {
                let end = rest[1..].find(quote).ok_or_else(|| FormatError::at(line, "a quote is not closed"))?;
                (Token::Quoted(rest[1..=end].trim().into()), end + 2)
            }
            Some(_) => {
                // An index may hold blanks and commas, and the `/` of a fraction ends no group.
                let mut inside = false;
                let ends = |&(at, c): &(usize, char)| {
                    inside = c == '(' || inside && c != ')';
                    let fraction = c == '/' && rest[at + 1..].starts_with(|next: char| next.is_ascii_digit());
                    !inside && !fraction && (c.is_whitespace() || "=,/!&$\"'".contains(c))
                };
                let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at);
                (Token::Word(rest[..end].into()), end)
            }
        };
        tokens.push(token);
        rest = &rest[length..];
    }
}

#[derive(Default)]
struct Entries {
    entries: Vec<Entry>,
    values: usize,
}

impl Entries {
    fn add(&mut self, line: usize, value: &str, count: usize) -> Result<(), FormatError> {
        self.values = self.values.saturating_add(count);
        if self.values > MAX_VALUES {
            return Err(FormatError::at(line, format!("there are more values than the limit of {MAX_VALUES}")));
        }
        let stray = || FormatError::at(line, format!("`{}` follows no `key =`", excerpt(value)));
        self.entries.last_mut().ok_or_else(stray)?.values.extend(std::iter::repeat_n(value.to_string(), count));
        Ok(())
    }

    fn group(&mut self, group: &str, occurrence: usize, tokens: &[(usize, Token)]) -> Result<(), FormatError> {
        if let [(line, _), rest @ ..] = tokens
            && !matches!(rest, [(_, Token::Equals), ..])
        {
            return Err(FormatError::at(*line, format!("`&{group}` must start with `key = value`")));
        }
        for (index, &(line, ref token)) in tokens.iter().enumerate() {
            let beside = |offset: isize| tokens.get(index.wrapping_add_signed(offset)).map(|(_, token)| token);
            match token {
                Token::Word(word) if beside(1) == Some(&Token::Equals) => {
                    let (key, place) = word.split_once('(').unwrap_or((word, "1"));
                    let first = place.split([':', ')']).next().unwrap_or_default().trim();
                    let skipped = first.parse::<usize>().ok().and_then(|first| first.checked_sub(1));
                    // Indices that are not understood stay in the name, so that nothing takes it for another.
                    let key = if skipped.is_some() || first.is_empty() { key } else { word };
                    let (group, key) = (group.into(), key.to_lowercase());
                    self.entries.push(Entry { group, occurrence, key, values: Vec::new(), line });
                    self.values += 1;
                    self.add(line, "", skipped.unwrap_or(0))?;
                }
                Token::Word(word) => {
                    match word.split_once('*').and_then(|(count, value)| Some((count.parse().ok()?, value))) {
                        Some((count, value)) if value.len() < 64 => self.add(line, value, count)?,
                        _ => self.add(line, word, 1)?,
                    }
                }
                Token::Quoted(text) => self.add(line, text, 1)?,
                Token::Comma if matches!(beside(-1), Some(Token::Comma | Token::Equals)) => self.add(line, "", 1)?,
                Token::Equals if !matches!(beside(-1), Some(Token::Word(_))) => {
                    return Err(FormatError::at(line, "this `=` follows no key"));
                }
                Token::Comma | Token::Equals => {}
            }
        }
        Ok(())
    }
}

pub fn parse(text: &str) -> Result<Vec<Entry>, FormatError> {
    check_size(text)?;
    let (mut entries, mut seen) = (Entries::default(), std::collections::HashMap::<String, usize>::new());
    // The name, first line and tokens of a group that has not ended.
    let mut open = None;
    for (mut rest, line) in text.lines().zip(1..) {
        loop {
            if open.is_none() {
                let Some(start) = rest.trim_start().strip_prefix(['&', '$']) else { break };
                let (name, after) =
                    start.split_at(start.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(start.len()));
                if name.is_empty() || name.eq_ignore_ascii_case("end") {
                    break;
                }
                (open, rest) = (Some((group_name(name), line, Vec::new())), after);
            }
            let (found, after) = tokens(rest, line)?;
            let Some((name, start, mut all)) = open.take() else { break };
            all.extend(found.into_iter().map(|token| (line, token)));
            let Some(after) = after else {
                open = Some((name, start, all));
                break;
            };
            let occurrence = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_default();
            // GENE ends its record of a run with remarks that are not assignments.
            if name != "info" {
                entries.group(&name, occurrence, &all)?;
            }
            rest = after;
        }
    }
    match open {
        Some((name, line, _)) => {
            Err(FormatError::at(line, format!("`&{name}` never ends; the file may have been cut short")))
        }
        None => Ok(entries.entries),
    }
}

/// Fortran's names have at most 63 characters.
fn group_name(name: &str) -> String {
    name.chars().take(63).collect::<String>().to_lowercase()
}

/// Lines of `KEY=value`, with comments after `#`. The entries have no group.
pub fn parse_assignments(text: &str) -> Result<Vec<Entry>, FormatError> {
    check_size(text)?;
    let lines = text.lines().zip(1..).map(|(text, line)| (text.split('#').next().unwrap_or_default().trim(), line));
    let entry = |(index, (text, line)): (usize, (&str, usize))| match text.split_once('=') {
        _ if index == MAX_VALUES => {
            Err(FormatError::at(line, format!("there are more keys than the limit of {MAX_VALUES}")))
        }
        Some((key, value)) if !key.trim().is_empty() && !value.trim().is_empty() => {
            let (key, values) = (key.trim().to_lowercase(), vec![value.trim().into()]);
            Ok(Entry { group: String::new(), occurrence: 0, key, values, line })
        }
        _ => Err(FormatError::at(line, format!("`{}` is not `KEY=value`", excerpt(text)))),
    };
    lines.filter(|(text, _)| !text.is_empty()).enumerate().map(entry).collect()
}
