//! GENE's `&geometry`, and the part that the pressure gradient has in its drifts.

use super::units::FROM_PROFILES;
use crate::draft::Draft;
use crate::input::Input;
use formats::Result;
use plasma::miller::{MOST_HARMONICS, Miller};

/// Every key of the geometry, of which each kind uses some.
const KEYS: &str = "q0 shat trpeps major_r minor_r major_z rho amhd parscale kappa s_kappa delta s_delta drr drz zeta \
    s_zeta rhostar limit_shat sign_ip_cw sign_bt_cw geomdir geomfile x_def flux_pos psi_o_twopi q_scalefac force_x \
    force_z bprof_coeffs ialpha cn_m sn_m cndr_m sndr_m pressure_off";

pub struct Geometry {
    /// Gyrant's ky over GENE's.
    pub ky_scale: f64,
    /// −dβ/dr of the equilibrium.
    beta_drop: f64,
}

/// `consistent` is the species' own −dβ/dr.
pub fn convert(input: &mut Input, draft: &mut Draft, consistent: f64) -> Result<Geometry> {
    let (kind, shear) = (input.word("magn_geometry", ""), input.or("shat", 0.0)?);
    let mut geometry = Geometry { ky_scale: 1.0, beta_drop: 0.0 };
    let shaped = kind.starts_with("miller");
    match kind.as_str() {
        "slab" | "s_alpha" | "circular" | "miller" | "miller_general" => {}
        _ if shaped => {
            input.lose("magn_geometry", "of Miller's shapes, only `miller` and `miller_general` are converted")
        }
        _ => input.lose(
            "magn_geometry",
            "only slab, s_alpha, circular and miller are converted; use `geqdsk` or `vmec` with the file",
        ),
    }
    if kind == "slab" {
        draft.slab(input.or("parscale", 1.0)?, shear);
    } else {
        let (major, safety_factor) = (input.or("major_r", 1.0)?, input.number("q0")?);
        let radius = match input.positive("rho")?.filter(|_| shaped) {
            Some(radius) => radius,
            None => major * input.or("trpeps", 0.0)?,
        };
        let name = if shaped {
            "miller"
        } else if kind == "circular" {
            "circular"
        } else {
            "s-alpha"
        };
        draft.surface(name, [major, radius, safety_factor, shear]);
        if kind == "circular" {
            geometry.ky_scale = 1.0 / draft.tube()?.unit_field;
        } else {
            let alpha = input.or("amhd", 0.0)?;
            geometry.beta_drop = if alpha < 0.0 { consistent } else { alpha / (safety_factor.powi(2) * major) };
            draft.set_nonzero("geometry.beta_gradient", -geometry.beta_drop);
        }
    }
    if kind == "miller" {
        let [elongation, by_elongation, triangularity, by_skew, shift] =
            input.each([("kappa", 1.0), ("s_kappa", 0.0), ("delta", 0.0), ("s_delta", 0.0), ("drr", 0.0)])?;
        // Its s_delta is r d(arcsin δ)/dr.
        let by_triangularity = by_skew * (1.0 - triangularity * triangularity).sqrt();
        draft.shape([elongation, by_elongation, triangularity, by_triangularity, shift]);
        let [rise, squareness @ ..] = input.each([("drz", 0.0), ("zeta", 0.0), ("s_zeta", 0.0)])?;
        draft.set_nonzero("geometry.vertical_shift", rise);
        if squareness != [0.0; 2] {
            let (centre, radius) = place(draft);
            let (elongation, sines) =
                ([elongation, elongation * by_elongation], vec![[0.0; 2], [triangularity.asin(), by_skew]]);
            let plain = Miller { centre, shift: [shift, rise], radius, elongation, cosines: Vec::new(), sines };
            let shape = draft.with_squareness_in_height(plain, squareness);
            draft.miller(&shape);
        }
    } else if kind == "miller_general" {
        general_shape(input, draft)?;
    } else if shaped {
        input.abandon("cn_m sn_m cndr_m sndr_m kappa s_kappa delta s_delta zeta s_zeta drr drz");
    }
    Ok(geometry)
}

/// The centre and the radius that the case has been given.
fn place(draft: &Draft) -> ([f64; 2], f64) {
    let [major, radius] = ["geometry.major_radius", "geometry.radius"].map(|key| draft.number(key).unwrap_or(0.0));
    ([major, 0.0], radius)
}

/// A surface whose distance from its centre is a Fourier series in the geometric angle.
fn general_shape(input: &mut Input, draft: &mut Draft) -> Result<()> {
    /// By how much its own R₀, r and dr may differ from those of its bounding box.
    const TOLERANCE: f64 = 0.005;
    let series = [input.numbers("cn_m")?, input.numbers("sn_m")?, input.numbers("cndr_m")?, input.numbers("sndr_m")?];
    let (shift, (centre, radius)) = (input.each([("drr", 0.0), ("drz", 0.0)])?, place(draft));
    let family = |offset: f64, theta: f64| {
        let sum = |kind: usize, wave: fn(f64) -> f64| {
            series[kind].iter().zip(0..200).map(|(own, n)| own * wave(f64::from(n) * theta)).sum::<f64>()
        };
        let distance = sum(0, f64::cos) + sum(1, f64::sin) + offset * (sum(2, f64::cos) + sum(3, f64::sin));
        [0, 1].map(|axis| centre[axis] + shift[axis] * offset + distance * [theta.cos(), theta.sin()][axis])
    };
    let (shape, stretch) = Miller::fit_family(&family, MOST_HARMONICS);
    let misfit = [shape.centre[0] / centre[0], shape.radius / radius, stretch].map(|ratio| (ratio - 1.0).abs());
    if misfit.iter().all(|&own| own < TOLERANCE) {
        draft.miller(&shape);
        draft.note("the shape is the extended Miller fit to GENE's Fourier series");
    } else {
        let what = format!("its R₀, r and dr are not those of the surface's bounding box, but differ by {misfit:.3?}");
        input.lose("magn_geometry", &what);
    }
    Ok(())
}

/// In GENE the curvature drift is the ∇B drift plus (−dβ/dr)/2B², with the gradient that `dpdx_pm` gives. Without δB∥
/// it gives the ∇B drift the same term by default. `consistent` is the species' own −dβ/dr.
pub fn drifts(
    input: &mut Input,
    draft: &mut Draft,
    geometry: &Geometry,
    consistent: f64,
    compression: bool,
) -> Result<()> {
    let given = input.or("dpdx_pm", -2.0)?;
    // Whether the curvature and the ∇B drift have the term.
    let options = [
        ("default", [given != FROM_PROFILES, !compression]),
        ("full_drift|on", [true, false]),
        ("gradb_eq_curv|off", [true, true]),
        ("curv_eq_gradb", [false, false]),
    ];
    let whole = input.flag("pressure_term", false)? || !input.flag("pressure_off", true)?;
    let [curvature, gradient] = Some(input.choice("dpdx_term", &options)?).filter(|_| !whole).unwrap_or([true, false]);
    let miller = input.word("magn_geometry", "").starts_with("miller");
    let drop = match given {
        _ if !curvature => 0.0,
        -2.0 => geometry.beta_drop,
        FROM_PROFILES if miller => geometry.beta_drop,
        ..0.0 => consistent,
        drop => drop,
    };
    let what = "GENE's drifts do not differ by the equilibrium's own pressure gradient in this input";
    let carried = (draft.is_slab() && drop == 0.0)
        || draft.with_other_drifts(what, |metric| {
            metric.curvature_drift[1] = metric.gradient_drift[1] + 0.5 * drop / metric.field_strength.powi(2);
            if gradient {
                metric.gradient_drift[1] = metric.curvature_drift[1];
            }
        })?;
    if !carried {
        input.lose("dpdx_term dpdx_pm", "such drifts need `arrays`, which this tube cannot be");
    }
    input.inactive(KEYS);
    Ok(())
}
