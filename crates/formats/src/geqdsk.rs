//! G-EQDSK: a tokamak's poloidal flux on a rectangle in R and Z. Signs and the factor 2π are as written.

use crate::FormatError;
use crate::scanner::Scanner;

pub const MAX_GRID: usize = 4097;
const MAX_OUTLINE: usize = 1_000_000;

/// In SI units.
#[derive(Clone, Debug, PartialEq)]
pub struct Geqdsk {
    pub major: Vec<f64>,
    pub height: Vec<f64>,
    /// ψ as `[Z][R]`, with NaN where the writer had none.
    pub flux: Vec<f64>,
    pub axis: [f64; 2],
    /// ψ on the axis and on the boundary. The header gives them twice, and some writers get one pair wrong.
    pub flux_ranges: [[f64; 2]; 2],
    pub current: f64,
    /// The ψ_N of the profiles that follow.
    pub nodes: Vec<f64>,
    /// F = R B_φ.
    pub toroidal_field: Vec<f64>,
    pub pressure: Vec<f64>,
    /// Zero where the writer had none.
    pub safety_factor: Vec<f64>,
    /// Empty if it is missing or damaged, since the flux map holds it too.
    pub boundary: Vec<[f64; 2]>,
}

/// The header's format is (a48, 3i4), which ignores whatever follows. Many writers use other widths.
pub(crate) fn grid_sizes(header: &str) -> Option<[usize; 2]> {
    let sound = |sizes: &[usize; 2]| sizes.iter().all(|&size| size >= 4);
    let words: Vec<Option<usize>> = header.split_whitespace().map(|word| word.parse().ok()).collect();
    let before_remark =
        || words.windows(3).rev().filter_map(|three| three[0].and(Some([three[1]?, three[2]?]))).find(sound);
    fixed_sizes(header).filter(sound).or(last_sizes(header)).or_else(before_remark)
}

fn fixed_sizes(header: &str) -> Option<[usize; 2]> {
    let columns: Vec<char> = header.chars().skip(48).take(13).collect();
    let field = |n: usize| columns.get(4 * n..4 * n + 4)?.iter().collect::<String>().trim_start().parse::<usize>().ok();
    field(0).filter(|_| !columns.get(12).is_some_and(char::is_ascii_digit))?;
    Some([field(1)?, field(2)?])
}

/// The last two numbers of the header. Each has at most four digits, with which they run together.
fn last_sizes(header: &str) -> Option<[usize; 2]> {
    fn pop(text: &str) -> Option<(&str, usize)> {
        let text = text.trim_end();
        let (rest, digits) =
            text.split_at(text.len() - text.bytes().rev().take(4).take_while(u8::is_ascii_digit).count());
        Some((rest, digits.parse().ok()?))
    }
    let (rest, rows) = pop(header)?;
    Some([pop(rest)?.1, rows])
}

fn boundary(scanner: &mut Scanner) -> Result<Vec<[f64; 2]>, FormatError> {
    let points = scanner.count("the number of boundary points", MAX_OUTLINE)?;
    scanner.count("the number of limiter points", MAX_OUTLINE)?;
    Ok(scanner.numbers(2 * points, "the boundary")?.chunks(2).map(|pair| [pair[0], pair[1]]).collect())
}

pub fn parse(text: &str) -> Result<Geqdsk, FormatError> {
    let mut scanner = Scanner::new(text, 1);
    let (line, header) = scanner.next_line().ok_or_else(|| FormatError::whole("the file is empty"))?;
    let Some([columns, rows]) = grid_sizes(header) else {
        return Err(FormatError::at(line, "this is not a G-EQDSK header, which ends with the two sizes of the grid"));
    };
    if ![columns, rows].iter().all(|size| (4..=MAX_GRID).contains(size)) {
        let cause = format!("the grid is {columns} × {rows}; each side must be from 4 to the limit of {MAX_GRID}");
        return Err(FormatError::at(line, cause));
    }
    if 2 * columns * rows > text.len() {
        let cause = format!("the file is too short for a grid of {columns} × {rows}; it may have been cut short");
        return Err(FormatError::at(line, cause));
    }
    let scalars = scanner.numbers_or_gaps(20, "the twenty scalars")?;
    if [0, 1, 3, 4, 5, 6].iter().any(|&index| scalars[index].is_nan()) {
        return Err(FormatError::at(line + 1, "the grid's size or place, or the magnetic axis, is not a number"));
    }
    let or_zero = |value: f64| if value.is_nan() { 0.0 } else { value };
    let toroidal_field = scanner.numbers(columns, "F (fpol)")?;
    let pressure = scanner.numbers(columns, "the pressure")?;
    // Their signs and factors of 2π vary by writer, and both follow from the two above.
    scanner.numbers_or_gaps(2 * columns, "FF′ and p′")?;
    let flux = scanner.numbers_or_gaps(columns * rows, "the flux map (psirz)")?;
    let safety_factor = scanner.numbers_or_gaps(columns, "the safety factor")?.into_iter().map(or_zero).collect();
    let boundary = boundary(&mut scanner).unwrap_or_default();
    let (width, tallness, left, middle) = (scalars[0], scalars[1], scalars[3], scalars[4]);
    if width <= 0.0 || tallness <= 0.0 || left < 0.0 {
        return Err(FormatError::at(line + 1, "the grid's width and height must be positive, and its R not negative"));
    }
    let spaced = |first: f64, span: f64, count: usize| {
        (0..count).map(|index| first + span * index as f64 / (count - 1) as f64).collect()
    };
    Ok(Geqdsk {
        major: spaced(left, width, columns),
        height: spaced(middle - 0.5 * tallness, tallness, rows),
        flux,
        axis: [scalars[5], scalars[6]],
        flux_ranges: [[scalars[7], scalars[8]], [scalars[11], scalars[17]]],
        current: or_zero(scalars[10]),
        nodes: spaced(0.0, 1.0, columns),
        toroidal_field,
        pressure,
        safety_factor,
        boundary,
    })
}
