//! A wout file against itself: how VMEC's iteration ended, and the mean radial force on a surface,
//!
//! ```text
//! (Φ′/2π) (G′ + ι I′) + μ₀ p′ V′/4π² = 0,      I = ⟨B_θ⟩,  G = ⟨B_φ⟩,  ′ = d/ds
//! ```
//!
//! (Hirshman & Whitson, Phys. Fluids 26, 3553 (1983)). The second also tests files that record no residuals.

use super::{Check, MU_0};
use formats::vmec::{Convergence, Wout};
use std::f64::consts::TAU;

/// Of the squared, normalised force. Published files are at 10⁻¹⁰ or below, and the loosest test files at 10⁻⁶.
const RESIDUAL_LIMITS: [f64; 2] = [1e-8, 1e-5];
/// A residual that is this many times `ftolv` gives a warning, unless it is below [`SETTLED`].
const MISSED: f64 = 10.0;
const SETTLED: f64 = 1e-10;
const BALANCE_LIMITS: [f64; 2] = [0.15, 0.3];
/// The part of the magnetic pressure that is added to the forces, so that a vacuum's rounding is no imbalance.
const FORCE_FLOOR: f64 = 0.01;

fn residual(Convergence { residual, tolerance, .. }: Convergence) -> Option<Check> {
    let (residual, name) = residual?;
    let asked = tolerance.map(|tolerance| format!(", against `ftolv` = {tolerance:.1e}")).unwrap_or_default();
    let warned = tolerance.map_or(f64::INFINITY, |tolerance| MISSED * tolerance).clamp(SETTLED, RESIDUAL_LIMITS[0]);
    Some(Check {
        name: "force_residual",
        discrepancy: residual,
        limits: [warned, RESIDUAL_LIMITS[1]],
        finding: format!("VMEC has not converged well: its force residual `{name}` is {residual:.1e}{asked}"),
    })
}

fn error_flag(flag: i32) -> Check {
    let (discrepancy, meaning) = match flag {
        0 | 11 => (0.0, "it succeeded"),
        // Files with these are in use, and the forces tell how far off they are.
        2 | 4 => (1.0, "it gave up before reaching its tolerance"),
        _ => (2.0, "it failed"),
    };
    Check {
        name: "error_flag",
        discrepancy,
        limits: [0.0, 1.0],
        finding: format!("VMEC's `ier_flag` is {flag}: {meaning}"),
    }
}

/// Between the two surfaces of the half mesh that are nearest to `flux`.
fn force_balance(file: &Wout, flux: f64) -> Option<Check> {
    let ([poloidal, toroidal], cells) = (file.currents.as_ref()?, (file.surfaces - 1) as f64);
    let outer = ((flux * cells).round() as usize).clamp(1, file.surfaces - 2);
    let mean = |values: &[f64]| 0.5 * (values[outer] + values[outer - 1]);
    let slope = |values: &[f64]| cells * (values[outer] - values[outer - 1]);
    // Writers differ in the signs of Φ and of the Jacobian, but this is ⟨B²⟩V′/4π², which is positive.
    let twisted = mean(toroidal) + mean(&file.transform) * mean(poloidal);
    let flux_slope = (file.toroidal_flux / TAU).copysign(twisted);
    let forces = [
        flux_slope * slope(toroidal),
        flux_slope * mean(&file.transform) * slope(poloidal),
        MU_0 * slope(&file.pressure) * mean(&file.volume_slope).abs(),
    ];
    let scale = forces.iter().map(|force| force.abs()).sum::<f64>() + FORCE_FLOOR * flux_slope * twisted;
    let discrepancy = forces.iter().sum::<f64>().abs() / scale;
    (twisted != 0.0).then(|| Check {
        name: "force_balance",
        discrepancy,
        limits: BALANCE_LIMITS,
        finding: format!("its pressure and its currents miss force balance by {:.0}%", 100.0 * discrepancy),
    })
}

pub(super) fn checks(file: &Wout, flux: f64) -> Vec<Check> {
    [residual(file.convergence), file.convergence.error_flag.map(error_flag), force_balance(file, flux)]
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::equilibrium::judge;
    use formats::vmec::Series;

    /// A θ-pinch of 2 T, 1 m² and 10 m, whose field makes room for the pressure: B²/2μ₀ + p is constant.
    fn pinch(pressure_factor: f64, convergence: Convergence) -> Wout {
        let pressure: Vec<f64> = (0..32).map(|n| 1e5 * (1.0 - (f64::from(n) + 0.5) / 32.0)).collect();
        let fields = || pressure.iter().map(|pressure| (4.0 - 2.0 * MU_0 * pressure).sqrt());
        let none = Series { harmonics: Vec::new(), cosine: Vec::new(), sine: Vec::new() };
        Wout {
            surfaces: 33,
            field_periods: 1,
            asymmetric: false,
            minor_radius: 0.56,
            major_radius: 10.0 / TAU,
            beta: None,
            toroidal_flux: -2.0,
            major: none.clone(),
            height: none.clone(),
            lambda: none.clone(),
            field: none,
            transform: vec![0.0; 32],
            volume_slope: fields().map(|field| 10.0 * 2.0 / field / (TAU * TAU)).collect(),
            currents: Some([vec![0.0; 32], fields().map(|field| -field * 10.0 / TAU).collect()]),
            pressure: pressure.iter().map(|pressure| pressure_factor * pressure).collect(),
            convergence,
        }
    }

    fn verdict(file: &Wout) -> Result<usize, String> {
        judge(&checks(file, 0.5), 0.5).map(|warnings| warnings.len())
    }

    #[test]
    fn a_pinch_balances_only_its_own_pressure() {
        // The differences are of second order, in steps of 1/32 and a β of 6%.
        assert!(force_balance(&pinch(1.0, Convergence::default()), 0.5).unwrap().discrepancy < 1e-6);
        for factor in [0.0, 3.0, -1.0] {
            assert!(verdict(&pinch(factor, Convergence::default())).unwrap_err().contains("force balance"));
        }
    }

    #[test]
    fn an_iteration_that_fell_short_warns_and_one_that_failed_is_refused() {
        let ended = |residual: f64, flag: i32| {
            verdict(&pinch(
                1.0,
                Convergence { residual: Some((residual, "fsqr")), tolerance: Some(1e-14), error_flag: Some(flag) },
            ))
        };
        assert_eq!([ended(1e-14, 0), ended(1e-11, 11), ended(1e-9, 0), ended(1e-14, 2)], [Ok(0), Ok(0), Ok(1), Ok(1)]);
        assert!([1e-2, f64::INFINITY].iter().all(|&residual| ended(residual, 0).unwrap_err().contains("`fsqr`")));
        assert!(ended(1e-14, 1).unwrap_err().contains("`ier_flag`"));
    }
}
