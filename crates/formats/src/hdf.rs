//! Named arrays in an HDF5 file, which a netCDF-4 file is too.

use crate::vmec::MAX_VALUES;
use crate::{FormatError, Result};
use hdf5_reader::Hdf5File;

pub struct Hdf(Hdf5File);

/// In row-major order.
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

impl Array {
    /// The part that has these first indices.
    pub fn part(&self, indices: &[usize]) -> Option<&[f64]> {
        let fits =
            indices.len() <= self.shape.len() && indices.iter().zip(&self.shape).all(|(index, size)| index < size);
        let step = |values: &'_ [f64], size: usize| values.len() / size;
        fits.then(|| {
            indices.iter().zip(&self.shape).fold(&self.values[..], |values, (index, &size)| {
                &values[index * step(values, size)..][..step(values, size)]
            })
        })
    }
}

impl Hdf {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let cut = |error| FormatError::whole(format!("it is not HDF5 or netCDF-4, or has been cut short: {error}"));
        Hdf5File::from_bytes(bytes).map(Self).map_err(cut)
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.dataset(path).is_ok()
    }

    pub fn has_group(&self, path: &str) -> bool {
        self.0.group(path).is_ok()
    }

    /// The first text of a dataset, if it has any.
    pub fn text(&self, path: &str) -> Option<String> {
        self.0.dataset(path).ok().filter(|own| own.shape().is_empty())?.read_string().ok()
    }

    /// What netCDF fills a gap with becomes NaN.
    pub fn array(&self, path: &str) -> Result<Array> {
        let fault = |cause: String| FormatError::whole(format!("`{path}` {cause}"));
        let dataset = self.0.dataset(path).map_err(|_| fault("is missing".into()))?;
        let size = dataset.shape().iter().fold(1, |size: u64, &axis| size.saturating_mul(axis));
        if !(1..=MAX_VALUES).contains(&size) {
            return Err(fault(format!("has {size} values; the limit is from 1 to {MAX_VALUES}")));
        }
        let values: Vec<f64> = dataset
            .read_array::<f64>()
            .map(Vec::from_iter)
            .or_else(|_| dataset.read_array::<i64>().map(|own| own.into_iter().map(|value| value as f64).collect()))
            .or_else(|_| dataset.read_array::<i32>().map(|own| own.into_iter().map(f64::from).collect()))
            .map_err(|error| fault(format!("cannot be read, and the file may have been cut short: {error}")))?;
        if values.len() as u64 != size {
            return Err(fault("does not have as many values as its shape".into()));
        }
        Ok(Array {
            shape: dataset.shape().iter().map(|&axis| axis as usize).collect(),
            values: values.into_iter().map(|value| if value.abs() < 1e36 { value } else { f64::NAN }).collect(),
        })
    }
}
