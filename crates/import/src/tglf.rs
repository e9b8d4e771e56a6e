//! TGLF's input, by the keys and defaults of its `tglf_defaults.py` (gacode fe9f875). Its units are CGYRO's.
//!
//! TGLF is a reduced model, so the case is the linear spectrum of the same plasma.

use crate::cgyro::extended_shape;
use crate::draft::{Draft, Particle, spaced};
use crate::input::Input;
use formats::Result;
use std::f64::consts::PI;

/// Starts of lines that only its inputs have.
pub const MARKS: &str = "rlts_ rlns_ zs_ as_ taus_ sat_rule rmin_loc geometry_flag use_bper use_transport_model \
    vexb_shear alpha_e alpha_zf kygrid_model nky xnue kappa_loc nmodes";
/// The keys of its basis, its closures and its rule for saturation.
const NUMERICAL: &str = "write_wavefunction_flag theta_trapped wdia_trapped park ghat gchat wd_zero linsker_factor \
    gradb_factor filter damp_psi damp_sig iflux use_bisection use_inboard_detrapped ibranch nmodes nbasis_* nxgrid nky \
    use_ave_ion_grid alpha_e alpha_quench alpha_zf etg_factor rlnp_cutoff sat_rule kygrid_model xnu_model vpar_model \
    vpar_shear_model width width_min nwidth find_width new_eikonal ft_model_sa nn_max_error";
const CONDITIONAL: &str = "mass_* zs_* rlns_* rlts_* taus_* as_* vpar_* vexb vexb_shear ky rmin_sa rmaj_sa q_sa shat_sa \
    alpha_sa xwell_sa theta0_sa b_model_sa rmin_loc rmaj_loc zmaj_loc drmindx_loc drmajdx_loc dzmajdx_loc kappa_loc \
    s_kappa_loc delta_loc s_delta_loc zeta_loc s_zeta_loc shape_* q_loc q_prime_loc p_prime_loc beta_loc kx0_loc sign_it \
    use_bpar use_mhd_rule betae zeff xnue xnu_factor";

fn geometry(input: &mut Input, draft: &mut Draft) -> Result<()> {
    if input.choice("geometry_flag", &[("1", false), ("0", true)])? {
        let surface = input.each([("rmaj_sa", 3.0), ("rmin_sa", 0.5), ("q_sa", 2.0), ("shat_sa", 1.0)])?;
        draft.surface("s-alpha", surface);
        draft.set_nonzero("geometry.beta_gradient", -input.or("alpha_sa", 0.0)? / (surface[2].powi(2) * surface[0]));
        input.expect("xwell_sa theta0_sa", "0", "there is only the standard s-α model");
        return Ok(());
    }
    let [major, radius, safety_factor, slope] =
        input.each([("rmaj_loc", 3.0), ("rmin_loc", 0.5), ("q_loc", 2.0), ("q_prime_loc", 16.0)])?;
    draft.surface("miller", [major, radius, safety_factor, slope * (radius / safety_factor).powi(2)]);
    let keys =
        [("kappa_loc", 1.0), ("s_kappa_loc", 0.0), ("delta_loc", 0.0), ("s_delta_loc", 0.0), ("drmajdx_loc", 0.0)];
    draft.shape(input.each(keys)?);
    extended_shape(input, draft, ["zeta_loc", "s_zeta_loc", "dzmajdx_loc"], true)?;
    input.expect("drmindx_loc", "1", "the radial label is the half-width");
    input.expect("kx0_loc", "0", "kx is not converted; use `modes.kx`");
    // Its pressure gradient is (q/r) (dp/dr)/B_unit², in Gaussian units.
    let gradient = 8.0 * PI * radius / safety_factor.abs() * input.or("p_prime_loc", 0.0)?;
    draft.set_nonzero("geometry.beta_gradient", gradient * draft.tube()?.unit_field.powi(2));
    if gradient != 0.0 && input.flag("use_mhd_rule", true)? {
        draft.note("`USE_MHD_RULE` is TGLF's stand-in for δB∥, so the case has the true drifts instead");
    }
    Ok(())
}

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.expect("units", "gyro|cgyro", "only GACODE's units are converted");
    input.expect("vns_shear_* vts_shear_*", "0", "a flux tube's gradients do not vary");
    geometry(input, draft)?;
    let (unit_field, mut species) = (draft.tube()?.unit_field, Vec::new());
    for index in 1..=input.count("ns", Some(2), 7)?.max(2) {
        let usual = [[-1.0, 2.723e-4, 1.0, 1.0, 1.0, 3.0], [1.0, 1.0, 1.0, 1.0, 1.0, 3.0], [0.0; 6]]
            [(index as usize - 1).min(2)];
        let keys = ["zs", "mass", "as", "taus", "rlns", "rlts"];
        species.push(Particle::new(input.each(std::array::from_fn(|n| (format!("{}_{index}", keys[n]), usual[n])))?));
    }
    let (electron, adiabatic) = (species[0], input.flag("adiabatic_elec", false)?);
    species.retain(|own| own.density != 0.0 && !(adiabatic && own.charge < 0.0));
    if let Some(own) = species.iter_mut().find(|own| own.charge < 0.0) {
        own.collision_frequency = input.or("xnue", 0.0)? * input.or("xnu_factor", 1.0)?;
        if own.collides() {
            draft.set("physics.effective_charge", input.or("zeff", 1.0)?);
        }
    }
    draft.species(&species, "lorentz");
    draft.adiabatic(&species, electron.density / electron.temperature, 1.0);
    if input.flag("use_bper", false)? && !adiabatic {
        let beta = input.or("betae", 0.0)? * unit_field.powi(2) / (electron.density * electron.temperature);
        draft.fields(beta, input.flag("use_bpar", false)?);
    } else if !adiabatic && input.or("betae", 0.0)? > 0.0 {
        input.expect("use_bpar", "false", "there is no δB∥ without A∥");
    }
    let debye = input.or("debye", 0.0)? * input.or("debye_factor", 1.0)?.sqrt();
    draft.set_nonzero("physics.debye_length", debye / unit_field * (electron.density / electron.temperature).sqrt());

    // Its flows are along the current, and each species may have its own.
    let mut flow = |key: &str, factor: (&str, f64)| {
        let (own, factor) = (input.or(&format!("{key}_2"), 0.0)?, input.or(factor.0, factor.1)?);
        for other in (1..=species.len()).map(|index| format!("{key}_{index}")) {
            if factor != 0.0 && (input.or(&other, 0.0)? - own).abs() > 0.01 * own.abs() && other != format!("{key}_1") {
                input.lose(&other, "all species rotate together");
            }
        }
        Ok::<_, formats::FormatError>(own * factor / draft.number("geometry.major_radius").unwrap_or(1.0))
    };
    let rotation = [flow("vpar", ("alpha_mach", 0.0))?, flow("vpar_shear", ("alpha_p", 1.0))?];
    draft.rotation(rotation, false);
    draft.field_direction(input.or("sign_bt", 1.0)? < 0.0);
    if input.or("vexb_shear", 0.0)? != 0.0 {
        draft.note("`VEXB_SHEAR` enters only TGLF's rule for saturation, so the linear modes leave it out");
    }
    if input.flag("use_transport_model", true)? {
        draft.modes(&spaced(0.1, 0.9, 9), &[]);
        draft.note("the ky are those of the ions' scale; TGLF's own spectrum goes on to the electrons'");
    } else {
        draft.modes(&[input.or("ky", 0.3)?], &[]);
    }
    input.numerical(NUMERICAL);
    input.inactive(CONDITIONAL);
    Ok(())
}
