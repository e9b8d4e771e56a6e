//! A shaped tokamak in Boozer's angle χ, from its [`Shape`] in the angle θ that goes with the cylindrical φ.
//!
//! Both make field lines straight, and label them alike. With Λ = I + ιK for the mean over θ of B dl/dφ,
//!
//! ```text
//! dχ/dθ = B (b_φ + ι b_θ)/Λ,      ∇χ − ι∇ζ = ∇θ − ι∇φ + (ι′/ι)(χ − θ) ∇r
//! ```

use numerics::bsplines::Table;
use numerics::splines::{Spline, even_steps};
use numerics::statistics::mean;
use plasma::shape::{DIRECTION, FIELD, STRETCH, Shape, TILT, TRANSFORM};
use std::f64::consts::TAU;

#[derive(Debug)]
pub struct Boozer {
    /// B; and |∇r|, with r ∇r·(∇χ − ι∇ζ)/|∇r|.
    field: Table<1>,
    metric: Table<2>,
    line_length: Spline,
    /// The integral of (I′ + ιK′)/Λ, which is the pressure gradient's part in the curvature.
    pressure: Spline,
}

impl Boozer {
    pub fn new(shape: &Shape) -> Self {
        let (range, counts) = (shape.table.range, shape.table.counts);
        let radii: Vec<f64> = Table::<1>::radii(range, counts[0]).collect();
        let (mut fields, mut metrics, mut lengths, mut currents) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &radius in &radii {
            let [covariant, along] =
                [1, 2].map(|axis| Vec::from_iter(shape.surface(radius).map(|at| at[FIELD] * at[DIRECTION + axis])));
            let [transform, shear, ..] = shape.table.derivatives::<4>([radius, 0.0, 0.0]).map(|own| own[TRANSFORM]);
            let rates: Vec<f64> =
                along.iter().zip(&covariant).map(|(along, around)| along + transform * around).collect();
            for (point, theta) in even_steps(&rates, counts[1]).into_iter().enumerate() {
                let (at, lead) = (shape.table.at([radius, theta, 0.0]), TAU * point as f64 / counts[1] as f64 - theta);
                let tilt = at[TILT] + radius * shear / transform * lead * at[STRETCH];
                fields.push([at[FIELD]]);
                metrics.push([at[STRETCH], tilt].map(|part| part * at[FIELD].sqrt()));
            }
            lengths.push(mean(&rates));
            currents.push([mean(&along), mean(&covariant)]);
        }
        let [toroidal, poloidal] =
            [0, 1].map(|n| Spline::new(&radii, &Vec::from_iter(currents.iter().map(|own| own[n]))));
        let slope = |(&radius, length): (&f64, &f64)| {
            (toroidal.at(radius)[1] + shape.radial(TRANSFORM, radius) * poloidal.at(radius)[1]) / length
        };
        Self {
            field: Table::through(range, counts, 1, fields),
            metric: Table::through(range, counts, 1, metrics),
            pressure: Spline::new(&radii, &Vec::from_iter(radii.iter().zip(&lengths).map(slope))).integral(),
            line_length: Spline::new(&radii, &lengths),
        }
    }

    pub fn field_strength(&self, radius: f64, angle: f64) -> f64 {
        self.field.at([radius, angle, 0.0])[0]
    }

    /// |∇r|, and the part of ∇χ − ι∇ζ along it.
    pub fn normal(&self, radius: f64, angle: f64) -> [f64; 2] {
        let [stretch, tilt] = self.metric.at([radius, angle, 0.0]);
        [stretch, tilt / radius]
    }

    pub fn line_length(&self, radius: f64) -> f64 {
        self.line_length.at(radius)[0]
    }

    /// With its slope.
    pub fn pressure(&self, radius: f64) -> [f64; 2] {
        self.pressure.at(radius)
    }
}
