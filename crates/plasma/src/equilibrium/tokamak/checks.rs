//! A G-EQDSK against itself, on one surface. Beside its table of q, the flux map must obey the Grad–Shafranov equation
//!
//! ```text
//! Δ*ψ ≡ R ∂/∂R (1/R ∂ψ/∂R) + ∂²ψ/∂Z² = −μ₀R² dp/dψ − F dF/dψ
//! ```
//!
//! The mean of the two sides' difference tests the tables of p and F. The part of Δ*ψ that no p and F could balance,
//! since it is not of the form aR² + b, tests the map alone. Both are over 2|∇ψ|/r, which is Δ*ψ for an even current.

use super::{Map, Tokamak, angles};
use crate::equilibrium::contour::Contour;
use crate::equilibrium::{Check, Facts, MU_0};

// Each pair is for a warning and for a refusal. They pass the core of files from EFIT, CHEASE, TRANSP, JETTO and FreeGS.
const SAFETY_FACTOR_LIMITS: [f64; 2] = [0.03, 0.15];
const SHEAR_LIMITS: [f64; 2] = [0.1, 0.3];
/// Smaller shears are compared absolutely, in units of this.
const SHEAR_SCALE: f64 = 0.5;
/// A map that is smooth and balanced to this is likelier right than the table, and is refused only past the second.
const TRUSTED: f64 = 0.2;
const TRUSTED_SHEAR_LIMIT: f64 = 0.5;
/// They grow by once and twice the roughness, which blurs the mean.
const BALANCE_LIMITS: [f64; 2] = [0.2, 0.5];
/// For a file whose F is constant: its surfaces were prescribed, and it claims no poloidal current.
const PRESCRIBED_BALANCE_LIMIT: f64 = 3.0;
const ROUGHNESS_LIMITS: [f64; 2] = [0.5, 1.0];
/// For a map whose q and ŝ the table confirms.
const CONFIRMED_ROUGHNESS_LIMIT: f64 = 3.0;
/// A spline forgets a node by a factor of four with each cell.
const GAP_CELLS: f64 = 5.0;

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

impl Map {
    /// Δ*ψ_N, from differences over a quarter of a cell.
    fn shafranov(&self, [major, height]: [f64; 2]) -> f64 {
        let [across, up] = self.cells.map(|cell| 0.125 * cell);
        let slope = |major: f64, height: f64, along: usize| self.flux.at([major, height])[along];
        (slope(major + across, height, 1) - slope(major - across, height, 1)) / (2.0 * across)
            - slope(major, height, 1) / major
            + (slope(major, height + up, 2) - slope(major, height - up, 2)) / (2.0 * up)
    }

    /// A node with no value that lies within the contour or close enough to bend it.
    fn gap_near(&self, contour: &Contour) -> Option<[f64; 2]> {
        let reach = GAP_CELLS * self.cells[0].max(self.cells[1] / self.stretch);
        self.gaps.iter().copied().find(|gap| {
            let (out, up) = (gap[0] - self.axis[0], (gap[1] - self.axis[1]) / self.stretch);
            out.hypot(up) < contour.distance.at(up.atan2(out))[0] + reach
        })
    }
}

impl Tokamak {
    /// The mean imbalance and the root mean square of what cannot be balanced.
    fn force_balance(&self, contour: &Contour, Facts { flux, radius, .. }: Facts) -> [f64; 2] {
        let points: Vec<[f64; 2]> = angles().map(|theta| contour.position(theta, 0.0)).collect();
        let scale = 2.0 * mean(angles().map(|theta| contour.gradient(theta)[0])) / radius;
        let samples: Vec<[f64; 2]> =
            points.iter().map(|&point| [point[0].powi(2), self.map.shafranov(point)]).collect();
        let [square, current] = [0, 1].map(|part| mean(samples.iter().map(|sample| sample[part])));
        let [field, field_slope] = self.toroidal_field.at(flux);
        let source = -(MU_0 * square * self.pressure.at(flux)[1] + field * field_slope) / self.span.powi(2);
        let offsets = || samples.iter().map(|sample| (sample[0] - square, sample[1] - current));
        let tilt = mean(offsets().map(|(x, y)| x * y)) / mean(offsets().map(|(x, _)| x * x));
        [(current - source).abs(), mean(offsets().map(|(x, y)| (y - tilt * x).powi(2))).sqrt()]
            .map(|part| part / scale.max(0.0))
    }

    pub(super) fn check(&self, facts: &Facts) -> Result<Vec<Check>, String> {
        let Facts { flux, safety_factor: [q, shear], tabulated, .. } = *facts;
        let contour = self.map.trace(flux)?;
        if let Some([major, height]) = self.map.gap_near(&contour) {
            return Err(format!(
                "the flux map has no value at R = {major:.3} m and Z = {height:.3} m, which the surface at flux \
                 {flux:.4} needs"
            ));
        }
        let [imbalance, roughness] = self.force_balance(&contour, *facts);
        let mut checks = Vec::new();
        if let Some([listed_q, listed_shear]) = tabulated {
            checks.push(Check {
                name: "safety_factor",
                discrepancy: (q / listed_q - 1.0).abs(),
                limits: SAFETY_FACTOR_LIMITS,
                finding: format!("its flux map gives q = {q:.3}, but its table {listed_q:.3}"),
            });
            checks.push(Check {
                name: "magnetic_shear",
                discrepancy: (shear - listed_shear).abs() / listed_shear.abs().max(SHEAR_SCALE),
                limits: [
                    SHEAR_LIMITS[0],
                    if roughness.max(imbalance) < TRUSTED { TRUSTED_SHEAR_LIMIT } else { SHEAR_LIMITS[1] },
                ],
                finding: format!(
                    "its flux map gives the magnetic shear ŝ = {shear:.3}, but its table of q {listed_shear:.3}"
                ),
            });
        }
        let confirmed = tabulated.is_some() && !checks.iter().any(Check::warns);
        checks.push(Check {
            name: "force_balance",
            discrepancy: imbalance,
            limits: [
                BALANCE_LIMITS[0] + roughness,
                if self.prescribed { PRESCRIBED_BALANCE_LIMIT } else { BALANCE_LIMITS[1] + 2.0 * roughness },
            ],
            finding: format!(
                "its pressure and F miss force balance with its flux map by {:.0}% of the current density",
                100.0 * imbalance
            ),
        });
        checks.push(Check {
            name: "roughness",
            discrepancy: roughness,
            limits: [ROUGHNESS_LIMITS[0], if confirmed { CONFIRMED_ROUGHNESS_LIMIT } else { ROUGHNESS_LIMITS[1] }],
            finding: format!(
                "its flux map is rough: the current density ripples around the surface by {:.0}%",
                100.0 * roughness
            ),
        });
        Ok(checks)
    }
}
