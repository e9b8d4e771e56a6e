//! A stored run's fields, which both formats read.

use numerics::Complex;
use study::Stored;

/// Each file's name and content, or why there can be none.
pub type Files = Result<Vec<(String, Vec<u8>)>, String>;

/// The values of `NAME_real` and `NAME_imaginary`.
pub fn complex(stored: &Stored, name: &str) -> Option<Vec<Complex>> {
    let [real, imaginary] = ["real", "imaginary"].map(|part| stored.records.variables.get(&format!("{name}_{part}")));
    Some(real?.values.iter().zip(&imaginary?.values).map(|(&re, &im)| Complex::new(re, im)).collect())
}

/// θ along one linear mode's tube, and those of its fields that were stored.
pub fn eigenfunction(stored: &Stored, mode: usize) -> Option<(Vec<f64>, Vec<Vec<Complex>>)> {
    let row = stored.records.variables.get("theta")?.rows().nth(mode)?;
    let theta: Vec<f64> = row.iter().copied().take_while(|angle| angle.is_finite()).collect();
    let field = |name: &str| Some(complex(stored, name)?.get(mode * row.len()..)?.get(..theta.len())?.to_vec());
    let fields = ["eigenfunction", flux_tube::FIELDS[1], flux_tube::FIELDS[2]].into_iter().map_while(field);
    let fields: Vec<Vec<Complex>> = fields.take_while(|values| values.iter().all(|value| value.is_finite())).collect();
    (theta.len() > 1 && !fields.is_empty()).then_some((theta, fields))
}
