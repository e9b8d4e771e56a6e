//! Writes an input.gacode.

use super::profiles::heading;
use std::fmt::Write;

const HEADER: &str = "#  *original : null\n# *statefile : null\n#     *gfile : null\n#   *cerfile : null\n#      *vgen : null\n\
                      #     *tgyro : null\n#\n";

/// One of its blocks.
pub enum Block {
    /// On one line.
    Words(Vec<String>),
    /// A row for each radius, with this unit.
    Table(&'static str, Vec<Vec<f64>>),
}

/// As Fortran's 1pe14.7, since GACODE reads its rows by their columns.
fn field(value: f64) -> String {
    let text = format!("{:.7E}", if value.abs() < 1e-99 { 0.0 } else { value });
    let (digits, exponent) = text.split_once('E').unwrap_or((&text, "0"));
    format!("{digits:>10}E{:+03}", exponent.parse().unwrap_or(0))
}

impl Block {
    pub fn numbers(values: impl IntoIterator<Item = f64>) -> Self {
        Self::Words(vec![values.into_iter().map(field).collect()])
    }

    fn write(&self, name: &str, text: &mut String) {
        let _ = match self {
            Self::Words(words) => writeln!(text, "# {name}\n{}", words.join(" ")),
            Self::Table(unit, rows) => writeln!(text, "# {name} | {unit}").and_then(|()| {
                let line = |row: &[f64]| row.iter().map(|&value| field(value)).collect::<String>();
                rows.iter().zip(1..).try_for_each(|(row, index)| writeln!(text, "{index:3}{}", line(row)))
            }),
        };
    }
}

/// The text of a file, or of none, with these blocks at its end in place of any of the same names or of those `dropped`.
pub fn rewrite(file: Option<&[u8]>, blocks: &[(&str, Block)], dropped: &[&str]) -> String {
    let (mut text, mut kept) = (String::new(), true);
    for line in file.map_or(HEADER.into(), crate::text).lines() {
        if let Some(name) = heading(line).map(str::to_lowercase) {
            kept = blocks.iter().all(|block| block.0 != name) && !dropped.contains(&&*name);
        }
        text.extend([line, "\n"].into_iter().filter(|_| kept));
    }
    blocks.iter().for_each(|(name, block)| block.write(name, &mut text));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_replaced_by_rows_in_fortrans_columns() {
        let block = Block::Table("keV", vec![vec![1.5, -2.5e-11], vec![0.0, 1e20]]);
        let text = rewrite(Some(b"# TE | keV\r\n1 2\r\n# qei\n1 3\n# ne\n1 4"), &[("te", block)], &["qei"]);
        assert_eq!(text, "# ne\n1 4\n# te | keV\n  1 1.5000000E+00-2.5000000E-11\n  2 0.0000000E+00 1.0000000E+20\n");
    }
}
