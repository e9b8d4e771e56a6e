//! A field line in GS2's tables: its `grid.out`, and the `eik.out` that GX reads.
//!
//! With Gyrant's x as −x/`kxfac` of theirs:
//!
//! ```text
//! gds2 = |∇y|²,   gds21 = ŝ ∇x·∇y,   gds22 = ŝ² |∇x|²,   gbdrift = 2 (b × ∇B)·∇y/B²,   gbdrift0 = 2ŝ (b × ∇B)·∇x/B²
//! ```

use crate::draft::Draft;
use crate::input::Input;
use formats::Result;
use formats::namelist::number;
use plasma::Metric;

/// The columns that count in each block: gbdrift, gradpar; cvdrift, gds2, bmag, θ; gds21, gds22; cvdrift0, gbdrift0.
const WIDTHS: [usize; 4] = [2, 4, 2, 2];

/// Takes the geometry from the file that the key `names` gives.
pub fn convert(input: &mut Input, draft: &mut Draft, names: &str, default: &str) -> Result<()> {
    let path = draft.path(&Some(input.text(names)).filter(|file| !file.is_empty()).unwrap_or(default.into()));
    let mut fault = |cause: &str| input.fault(names, &format!("takes the geometry from {}: {cause}", path.display()));
    let text = formats::text(&formats::read(&path).map_err(|error| fault(&error.cause))?);
    let row = |line: &str| line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(number).collect();
    // Headings are skipped, and so is grid.out's list of pitch angles, which has one number to a line.
    let mut rows = text.lines().filter_map(row).filter(|row: &Vec<f64>| row.len() > 1);
    let Some(&[half, _, _, _, major_radius, shear, unit_field, ..]) = rows.next().as_deref() else {
        return Err(fault("it lacks the line of ntgrid, nperiod, ntheta, drhodpsi, rmaj, shat and kxfac"));
    };
    if !(4.0..=2048.0).contains(&half) || shear == 0.0 {
        return Err(fault("its `ntgrid` must be from 4 to the limit of 2048, and its `shat` cannot be 0"));
    }
    let count = 2 * half as usize + 1;
    let rows: Vec<_> = rows.take(WIDTHS.len() * count).collect();
    if rows.len() < WIDTHS.len() * count || rows.iter().enumerate().any(|(n, row)| row.len() < WIDTHS[n / count]) {
        return Err(fault("its tables are not whole; the file may have been cut short"));
    }
    let scale = -1.0 / (shear * unit_field.abs());
    let sample = |n: usize| {
        let [first, second, third, fourth] = std::array::from_fn(|block| &rows[block * count + n]);
        let metric = Metric {
            field_strength: second[2],
            parallel_gradient: first[1].abs(),
            perpendicular: [scale * scale * third[1], scale * third[0], second[1]],
            gradient_drift: [0.5 * scale * fourth[1], 0.5 * first[0]],
            curvature_drift: [0.5 * scale * fourth[0], 0.5 * second[0]],
            rotating: Default::default(),
        };
        (second[3], metric)
    };
    draft.arrays(&(0..count).map(sample).collect::<Vec<_>>(), major_radius, unit_field.abs(), shear);
    draft.note(format!("the field line is copied from {}", path.display()));
    Ok(())
}
