//! GS2's `theta_grid` groups.

use crate::draft::Draft;
use crate::eik;
use crate::input::Input;
use formats::Result;

/// Every key of the geometry, of which each kind uses some. Those of `geotype` above 0 come last.
pub const KEYS: &str = "nperiod rhoc rmaj r_geo qinp shat eps epsl pk kp shift alpmhd alpmhdfac alpha1 model_option \
    akappa akappri tri tripri asym asympri geotype shiftvert thetak thetad itor iflux irho bishop local_eq ppl_eq \
    gen_eq efit_eq dfit_eq idfit_eq gs2d_eq transp_eq chs_eq eqfile eqnormfile use_large_aspect s_hat_input \
    beta_prime_input alpha_input invlp_input dp_mult gridout_file asurf raxis zaxis mmode nmode deltam deltan \
    deltampri deltanpri thetam thetan delta2 delta3 theta2 theta3 n_mxh c0_mxh c_mxh s_mxh dc_mxh_dr ds_mxh_dr";

/// GS2 takes a shear up to this for none, and joins the ends of the tube.
const LEAST_SHEAR: f64 = 1e-5;

#[derive(Clone, Copy)]
enum Kind {
    Miller,
    SAlpha,
    File,
}

/// Returns Gyrant's B_ref over GS2's.
pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<f64> {
    let kinds = [("default|eik", Kind::Miller), ("s-alpha", Kind::SAlpha), ("file|grid.out", Kind::File)];
    let field = match input.choice("equilibrium_option", &kinds)? {
        Kind::Miller => miller(input, draft)?,
        Kind::SAlpha => s_alpha(input, draft).map(|()| 1.0)?,
        Kind::File => return eik::convert(input, draft, "gridout_file", "grid.out").map(|()| 1.0),
    };
    draft.set("geometry.poloidal_turns", 2.0 * f64::from(input.count("nperiod", Some(2), 512)?) - 1.0);
    Ok(field)
}

fn shear(input: &mut Input, draft: &mut Draft, names: &str) -> Result<f64> {
    let shear = input.or(names, 0.75)?;
    if shear.abs() > LEAST_SHEAR {
        return Ok(shear);
    }
    draft.note("GS2 takes a shear of up to 1e-5 for none, and makes the tube periodic");
    Ok(0.0)
}

/// `epsl` is 2 L_ref/R₀, and `pk` is that over q.
fn s_alpha(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let [ripple, curvature] = input.each([("eps", 0.3), ("epsl", 0.3)])?;
    let pitch = input.positive("kp")?.map_or_else(|| input.or("pk", 0.3), |half| Ok(2.0 * half))?;
    let shear = shear(input, draft, "shat")?;
    let alpha = match input.positive("alpmhdfac")? {
        Some(factor) => -factor * input.or("alpmhd", 0.0)?,
        None => input.or("shift", 0.0)?,
    };
    if curvature == 0.0 {
        // Its models differ only in the drifts and the ripple, which a slab lacks.
        draft.slab(2.0 / pitch, shear);
        input.expect("eps shift alpha1", "0", "a slab, which `epsl = 0` makes, has a uniform field and shear");
        return Ok(());
    }
    let (major, safety_factor) = (2.0 / curvature, curvature / pitch);
    draft.surface("s-alpha", [major, ripple * major, safety_factor, shear]);
    draft.set_nonzero("geometry.beta_gradient", -alpha / (safety_factor.powi(2) * major));
    if input.word("model_option", "default") == "alpha1" {
        draft.put("geometry.field_strength", "linear");
        input.expect("alpha1", "0", "the field has no third harmonic");
    } else {
        input.expect("model_option", "default|s-alpha", "there is only the standard s-α model");
    }
    Ok(())
}

fn miller(input: &mut Input, draft: &mut Draft) -> Result<f64> {
    let numerical = "efit_eq gen_eq ppl_eq transp_eq chs_eq dfit_eq idfit_eq gs2d_eq";
    input.expect(numerical, "false", "an equilibrium file is not converted; name a G-EQDSK in a case of kind `geqdsk`");
    // With `iflux = 0` the surface is Miller's whatever `local_eq` says, and its radius is always the half-width.
    let local = input.flag("local_eq", true)? || input.or("iflux", 0.0)? == 0.0;
    if !local {
        input.lose("local_eq", "only Miller's surfaces are converted");
    }
    input.expect("itor", "1", "the geometry is not expanded in the aspect ratio");
    input.expect("use_large_aspect", "false", "the geometry is not expanded in the aspect ratio");
    input.expect(
        "geotype asym asympri shiftvert thetak thetad",
        "0",
        "Miller's shape has no tilt or further harmonics",
    );

    let [major, radius, safety_factor] = input.each([("rmaj", 3.0), ("rhoc", 0.5), ("qinp", 1.5)])?;
    let shear = shear(input, draft, "s_hat_input shat")?;
    draft.surface("miller", [major, radius, safety_factor, shear]);
    shape(input, draft, radius, ["akappa", "akappri", "tri", "tripri"])?;
    let gradient = match input.count("bishop", Some(5), 9)? {
        4 | 9 => input.or("beta_prime_input", 0.0)?,
        8 => input.or("beta_prime_input", 0.0)? * input.or("dp_mult", 1.0)?,
        // Its α is half of the usual one.
        5 => -2.0 * input.or("alpha_input alpmhd", 0.0)? / (safety_factor.powi(2) * major),
        1 if local => {
            let why = "GS2 then gives the curvature drift a pressure gradient of its own, dp/dψ = −1, whatever the \
                       equilibrium's is; use `bishop` = 4";
            input.lose("bishop", why);
            0.0
        }
        _ => {
            if local {
                input.lose("bishop", "the shear and the pressure gradient must be given, with `bishop` = 4, 5, 8 or 9");
            }
            0.0
        }
    };
    let field = input.or("r_geo", 3.0)? / major;
    draft.set_nonzero("geometry.beta_gradient", gradient / field.powi(2));
    Ok(field)
}

/// From κ, dκ/dr, arcsin δ and its derivative, by these names.
pub fn shape(input: &mut Input, draft: &mut Draft, radius: f64, names: [&str; 4]) -> Result<()> {
    let [elongation, by_elongation, skew, by_skew, shift] =
        input.each([(names[0], 1.0), (names[1], 0.0), (names[2], 0.0), (names[3], 0.0), ("shift", 0.0)])?;
    if skew.abs() > std::f64::consts::FRAC_PI_2 {
        input.lose(names[2], "it is the arcsine of the triangularity, and so at most π/2");
    }
    draft.shape([elongation, radius * by_elongation / elongation, skew.sin(), radius * by_skew * skew.cos(), shift]);
    Ok(())
}
