//! The keys of a Miller shape.

use super::GeometryTable;
use crate::FieldLine;
use crate::analytic::Surface;
use crate::axisymmetric::{Axisymmetric, Section};
use crate::miller::{MOST_HARMONICS, Miller};
use case::{Refusal, within};
use std::sync::Arc;

/// The pairs of two lists, of which the shorter goes on with zeros.
fn pairs(key: &str, lists: [&Option<Vec<f64>>; 2], longest: usize) -> Result<Vec<[f64; 2]>, Refusal> {
    let mut pairs = Vec::new();
    for (part, (suffix, limit)) in [("", 1.5), ("_shear", 10.0)].into_iter().enumerate() {
        let (key, list) = (format!("geometry.{key}{suffix}"), lists[part].as_deref().unwrap_or_default());
        if list.len() > longest {
            return Err(Refusal::new(
                &key,
                format!("`{key}` has more than the limit of {longest} values"),
                "shorten it",
            ));
        }
        pairs.resize(pairs.len().max(list.len()), [0.0; 2]);
        for (pair, &value) in pairs.iter_mut().zip(list) {
            pair[part] = within(&key, value, -limit..=limit)?;
        }
    }
    Ok(pairs)
}

impl GeometryTable {
    pub(super) fn shape(&mut self, surface: Surface) -> Result<Miller, Refusal> {
        let small = |key: &str, value: &mut Option<f64>, limit: f64| {
            within(&format!("geometry.{key}"), *value.get_or_insert(0.0), -limit..=limit)
        };
        let elongation = within("geometry.elongation", *self.elongation.get_or_insert(1.0), 0.1..=10.0)?;
        let elongation_shear = small("elongation_shear", &mut self.elongation_shear, 10.0)?;
        let skew = small("triangularity", &mut self.triangularity, 0.84)?.asin();
        let mut sines = vec![
            [0.0; 2],
            [skew, small("triangularity_shear", &mut self.triangularity_shear, 10.0)? / skew.cos()],
            [
                -small("squareness", &mut self.squareness, 1.0)?,
                -small("squareness_shear", &mut self.squareness_shear, 10.0)?,
            ],
        ];
        sines.extend(pairs("shape_sines", [&self.shape_sines, &self.shape_sines_shear], MOST_HARMONICS - 2)?);
        Ok(Miller {
            shift: [small("shift", &mut self.shift, 1.0)?, small("vertical_shift", &mut self.vertical_shift, 10.0)?],
            elongation: [elongation, elongation * elongation_shear],
            cosines: pairs("shape_cosines", [&self.shape_cosines, &self.shape_cosines_shear], MOST_HARMONICS + 1)?,
            sines,
            ..Miller::circle(surface.major_radius, surface.radius)
        })
    }

    /// The line of a file's surface or, if the case asks for that, of its fit.
    pub(super) fn fitted(&self, line: Arc<dyn FieldLine>) -> Result<Arc<dyn FieldLine>, Refusal> {
        const KEY: &str = "geometry.fit_harmonics";
        let Some(harmonics) = self.fit_harmonics else { return Ok(line) };
        if line.torus(0.0).is_none() {
            return Err(Refusal::new(KEY, "only a tokamak's surface has a Miller fit", "remove it"));
        }
        let shape = Miller::fit(&*line, within(KEY, harmonics, 1..=MOST_HARMONICS)?);
        let (radius, safety_factor) = (shape.radius, line.safety_factor());
        let shear = line.shear(radius);
        let surface = Surface { major_radius: shape.centre[0], radius, safety_factor, shear };
        let fitted = Axisymmetric::balanced(surface, Section::Miller(shape), line.beta_gradient());
        Ok(Arc::new(fitted.ok_or_else(|| Refusal::new(KEY, "the fit's neighbouring surfaces cross", "raise it"))?))
    }
}
