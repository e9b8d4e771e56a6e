//! Numbers as Fortran writes them: run together, with D for E, and with no letter before an exponent of
//! three digits.

use crate::{FormatError, excerpt};

/// The number that starts `text`, and its length.
pub fn leading_number(text: &str) -> Option<(f64, usize)> {
    let bytes = text.as_bytes();
    let is = |at: usize, choices: &[u8]| bytes.get(at).is_some_and(|byte| choices.contains(byte));
    let digits = |at: usize| bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = usize::from(is(0, b"+-"));
    end += digits(end);
    let fractional = is(end, b".");
    if fractional {
        end += 1 + digits(end + 1);
    }
    let lettered = is(end, b"eEdD");
    let sign = end + usize::from(lettered);
    let first = sign + usize::from(is(sign, b"+-"));
    let mut count = digits(first);
    // A point after the exponent belongs to the next number, and so does the digit before it.
    let crowded = is(first + count, b".");
    count -= usize::from(crowded && count > 2);
    let (value, length) = if lettered || fractional && count == 3 {
        (format!("{}e{}", &text[..end], &text[sign..first + count]).parse(), first + count)
    } else if crowded && first == end {
        // Two numbers with neither a sign nor an exponent between them cannot be told apart.
        return None;
    } else {
        (text[..end].parse(), end)
    };
    value.ok().filter(|value: &f64| value.is_finite()).map(|value| (value, length))
}

/// The length of what a program prints at the start of `text` for a value that it lacks: NaN, an infinity, or the
/// stars of a Fortran field of 16 that has overflowed.
fn leading_gap(text: &str) -> Option<usize> {
    let stars = text.bytes().take(16).take_while(|&byte| byte == b'*').count();
    let sign = usize::from(text.starts_with(['+', '-']));
    let spelled = |word: &&str| text.get(sign..sign + word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
    let word = ["nan(ind)", "nan", "infinity", "inf"].into_iter().find(spelled);
    word.map(|word| sign + word.len()).or((stars > 0).then_some(stars))
}

pub struct Scanner<'a> {
    rest: &'a str,
    /// The line that `rest` starts in, from 1.
    pub line: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, line: usize) -> Self {
        Self { rest: text, line }
    }

    /// Skips blanks, and says whether nothing else is left.
    pub fn done(&mut self) -> bool {
        let rest = self.rest.trim_start();
        if !rest.is_empty() {
            self.line += self.rest[..self.rest.len() - rest.len()].matches('\n').count();
        }
        self.rest = rest;
        rest.is_empty()
    }

    /// What is left of the next line that is not blank, and its number.
    pub fn next_line(&mut self) -> Option<(usize, &'a str)> {
        if self.done() {
            return None;
        }
        let (line, rest) = self.rest.split_at(self.rest.find('\n').unwrap_or(self.rest.len()));
        self.rest = rest;
        Some((self.line, line.trim_end()))
    }

    pub fn number(&mut self, what: &str) -> Result<f64, FormatError> {
        if self.done() {
            return Err(FormatError::at(self.line, format!("the file ends in {what}; it may have been cut short")));
        }
        let Some((value, length)) = leading_number(self.rest) else {
            let word = excerpt(self.rest.split_whitespace().next().unwrap_or_default());
            return Err(FormatError::at(self.line, format!("`{word}` stands where {what} needs a finite number")));
        };
        self.rest = &self.rest[length..];
        Ok(value)
    }

    /// A number, or NaN where the writer had none.
    pub fn number_or_gap(&mut self, what: &str) -> Result<f64, FormatError> {
        self.done();
        let Some(length) = leading_gap(self.rest) else { return self.number(what) };
        self.rest = &self.rest[length..];
        Ok(f64::NAN)
    }

    pub fn numbers_or_gaps(&mut self, count: usize, what: &str) -> Result<Vec<f64>, FormatError> {
        (0..count).map(|_| self.number_or_gap(what)).collect()
    }

    /// Whether the last number ended where a number may end, and not at a decimal comma or a misprint.
    pub fn is_between_numbers(&self) -> bool {
        self.rest.chars().next().is_none_or(|c| c.is_whitespace() || c.is_ascii_digit() || "+-*".contains(c))
    }

    /// The memory grows with what is read, never with what a header claims.
    pub fn numbers(&mut self, count: usize, what: &str) -> Result<Vec<f64>, FormatError> {
        (0..count).map(|_| self.number(what)).collect()
    }

    pub fn count(&mut self, what: &str, limit: usize) -> Result<usize, FormatError> {
        let value = self.number(what)?;
        if value.fract() != 0.0 || !(0.0..=limit as f64).contains(&value) {
            let cause = format!("{what} is {value:e}, not a whole number up to the limit of {limit}");
            return Err(FormatError::at(self.line, cause));
        }
        Ok(value as usize)
    }

    /// Every number of one line, with NaN for each that the writer lacked.
    pub fn row_with_gaps((line, text): (usize, &str), what: &str) -> Result<Vec<f64>, FormatError> {
        let mut scanner = Scanner::new(text, line);
        std::iter::from_fn(|| (!scanner.done()).then(|| scanner.number_or_gap(what))).collect()
    }

    /// Every number of one line.
    pub fn row((line, text): (usize, &str), what: &str) -> Result<Vec<f64>, FormatError> {
        let mut scanner = Scanner::new(text, line);
        std::iter::from_fn(|| (!scanner.done()).then(|| scanner.number(what))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_value_keeps_its_place() {
        let row = Scanner::row_with_gaps((1, &format!("1.5  NaN-2.5E+00-Infinity{} 7", "*".repeat(32))), "a row");
        assert_eq!(format!("{:?}", row.unwrap()), "[1.5, NaN, -2.5, NaN, NaN, NaN, 7.0]");
    }

    #[test]
    fn numbers_that_run_together_are_told_apart() {
        for (text, expected) in [
            ("1.5E+00-2.5D-01+3.0e2", [1.5, -0.25, 300.0]),
            ("1.50E+002.50E-013.00E+02", [1.5, 0.25, 300.0]),
            ("0.15-100-0.25+1010.3E+03", [0.15e-100, -0.25e101, 300.0]),
            ("1.5-2.5 .3d3", [1.5, -2.5, 300.0]),
            ("1.5-250.5 7", [1.5, -250.5, 7.0]),
        ] {
            assert_eq!(Scanner::row((1, text), "a row"), Ok(expected.into()), "{text}");
        }
        assert!(
            ["1.52.5", "1.5E", "NaN", "1e999", "****"].iter().all(|text| Scanner::row((1, text), "a row").is_err())
        );
    }
}
