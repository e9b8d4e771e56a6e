//! A field line that another program gives as arrays.

use crate::Metric;
use case::{Refusal, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

const KEY: &str = "geometry.arrays";
/// Those of a cubic.
const STENCIL: usize = 4;

/// The geometry at each θ of one field line, in Clebsch coordinates with B = B_ref ∇y × ∇x.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ArraysTable {
    /// From 9 to 4097 rising angles, 2π to a poloidal turn. Results count θ from their middle.
    theta: Vec<f64>,
    /// |B|/B_ref.
    field_strength: Vec<f64>,
    /// b·∇θ, which must be positive.
    parallel_gradient: Vec<f64>,
    /// |∇x|².
    metric_xx: Vec<f64>,
    /// ∇x·∇y.
    metric_xy: Vec<f64>,
    /// |∇y|².
    metric_yy: Vec<f64>,
    /// (b × ∇B)·∇x/B².
    gradient_drift_x: Vec<f64>,
    /// (b × ∇B)·∇y/B², which is positive where the curvature is bad.
    gradient_drift_y: Vec<f64>,
    /// (b × κ)·∇x/B.
    curvature_drift_x: Vec<f64>,
    /// (b × κ)·∇y/B.
    curvature_drift_y: Vec<f64>,
}

pub struct Sampled {
    /// From the middle.
    theta: Vec<f64>,
    pub(crate) values: Vec<[f64; Metric::NAMES.len()]>,
    pub(crate) major_radius: f64,
}

/// One over the mean curvature of the line, which in a tokamak is R₀. A line that is straighter than a torus with q = 0.1
/// has the length of a radian of θ instead.
fn radius_of_curvature(values: &[[f64; Metric::NAMES.len()]]) -> f64 {
    let mean = |value: &dyn Fn(Metric) -> f64| {
        values.iter().map(|&own| value(Metric::of(own))).sum::<f64>() / values.len() as f64
    };
    // |∇x × ∇y| = B turns the drift's components into |κ|/B.
    let curvature = mean(&|Metric { perpendicular: [xx, xy, yy], curvature_drift: [x, y], .. }| {
        (yy * x * x - 2.0 * xy * x * y + xx * y * y).max(0.0).sqrt()
    });
    let gradient = mean(&|metric| metric.parallel_gradient);
    (if curvature > 0.1 * gradient { curvature } else { gradient }).recip().clamp(1e-6, 1e6)
}

impl ArraysTable {
    pub(crate) fn line(&self, major_radius: Option<f64>) -> Result<Sampled, Refusal> {
        let problem = |name: &str, fault: String, remedy: &str| {
            Err(Refusal::new(format!("{KEY}.{name}"), format!("`{KEY}.{name}` {fault}"), remedy))
        };
        let (theta, count) = (&self.theta, self.theta.len());
        if !(9..=4097).contains(&count) {
            return problem("theta", format!("has {count} values"), "give from 9 to 4097");
        }
        if !theta.is_sorted_by(|a, b| b - a > 1e-9) {
            return problem("theta", "does not rise".into(), "sort all the arrays by θ, with no angle twice");
        }
        within(&format!("{KEY}.theta"), theta[count - 1] - theta[0], 0.4..=6400.0)
            .map_err(|problem| Refusal { cause: "the arrays span an unusable range of θ".into(), ..problem })?;
        let columns = [
            &self.field_strength,
            &self.parallel_gradient,
            &self.metric_xx,
            &self.metric_xy,
            &self.metric_yy,
            &self.gradient_drift_x,
            &self.gradient_drift_y,
            &self.curvature_drift_x,
            &self.curvature_drift_y,
        ];
        for (index, (name, column)) in Metric::NAMES.into_iter().zip(columns).enumerate() {
            if column.len() != count {
                return problem(
                    name,
                    format!("has {} values, and `theta` {count}", column.len()),
                    "give one for each θ",
                );
            }
            let range = match index {
                0 => 0.02..=50.0,
                1 | 2 | 4 => 1e-9..=1e12,
                _ => -1e12..=1e12,
            };
            column.iter().try_for_each(|&value| within(&format!("{KEY}.{name}"), value, range.clone()).map(drop))?;
        }
        let values: Vec<_> = (0..count).map(|point| columns.map(|column| column[point])).collect();
        // |∇x × ∇y| = B, which catches arrays in another code's normalisation.
        let area = |[_, _, xx, xy, yy, ..]: [f64; 9]| (xx * yy - xy * xy).max(0.0).sqrt();
        let (middle, ratio) = (0.5 * (theta[0] + theta[count - 1]), area(values[count / 2]) / values[count / 2][0]);
        if !(0.6..=1.6).contains(&ratio) {
            let fault = format!("gives |∇x × ∇y| = {ratio:.3} B in the middle, where Clebsch coordinates have B");
            return problem("metric_yy", fault, "scale x and y so that B = B_ref ∇y × ∇x");
        }
        let major_radius = major_radius.unwrap_or_else(|| case::rounded(radius_of_curvature(&values)));
        Ok(Sampled { theta: theta.iter().map(|theta| theta - middle).collect(), values, major_radius })
    }
}

impl Sampled {
    pub fn count(&self) -> usize {
        self.theta.len()
    }

    pub fn turns(&self) -> f64 {
        (self.theta[self.count() - 1] - self.theta[0]) / TAU
    }

    /// The samples that make the metric at θ, with their weights in Lagrange's cubic. Past the ends it is constant.
    pub fn weights(&self, theta: f64) -> [(usize, f64); STENCIL] {
        let theta = theta.clamp(self.theta[0], self.theta[self.count() - 1]);
        let first = self.theta.partition_point(|&own| own < theta).saturating_sub(2).min(self.count() - STENCIL);
        std::array::from_fn(|n| {
            let (own, others) = (self.theta[first + n], (0..STENCIL).filter(|&other| other != n));
            (first + n, others.map(|other| self.theta[first + other]).map(|at| (theta - at) / (own - at)).product())
        })
    }
}
