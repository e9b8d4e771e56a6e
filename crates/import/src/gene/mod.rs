//! GENE's `parameters`. With Miller geometry its units and signs are Gyrant's.
//!
//! The keys and defaults are those of its `parameters_IO.F90` of 2015, with the later keys that public inputs have.

mod geometry;
mod units;
mod wavenumbers;

use crate::draft::{Draft, MAX_SPECIES, Particle, pressure_drop};
use crate::input::{Input, within};
use formats::Result;
use units::{FROM_PROFILES, units};

/// The groups that hold only grids, the start and output.
const NUMERICAL_GROUPS: &str = "parallelization in_out extended_diags adaptivity bsgrid scan";
const OTHER_GROUPS: &str = "box general geometry species units external_contr nonlocal_x";
/// The numerical keys of those other groups.
const NUMERICAL: &str = "nz0 nv0 nw0 lv lw mu_grid_type name edge_opt \
    perf_vec perf_tsteps nblocks parscheme vparscheme turbdeal timescheme calc_dt dt_max dt_vlasov courant coll_split \
    coll_split_scheme arakawa_* fourier2d yx_order gpu_cpu_ratio which_func_as \
    ev_* n_ev which_ev vec_out_limit pc_* sub_pc_type ksp_* precomp_nc nc_prec nc_max_it \
    ntimesteps timelim simtimelim overflow_limit underflow_limit omega_prec init_* exb_stime \
    hyp_* hypz_opt hypz_compensation gyroles fracx fracy coll_on_h coll_f_fm_on \
    diag_* trap_pass tky tkx tkperp t_log_* tk3_* n_shells_* lambda1 lambda2 with_nvp avgflux_* \
    avgprof_stime gav_stime";
/// Keys that act only in global runs, or with a model that is refused, or that only record what GENE worked out.
const CONDITIONAL: &str = "units.* nonlocal_x.* x0 lx_a ly kappa_t kappa_n lt_center lt_width ln_center ln_width \
    delta_x_t delta_x_n prof_file src_amp src_width src_x0 src_prof_type mag_prof q_coeffs delzonal delzonal_factor \
    delzonal_fields add_zonal_phi parallel_nl apar0_antenna omega0_antenna lv_antenna_* kxind_* phase_* r0_tor \
    dr0_tor_dx with_coriolis with_centrifugal with_comoving_other with_bxphi0 lilo_w_full_omegator_profile erad_acc \
    coll coll_cons_model coll_flr spacediff spacediff_off zeff adiabatic_mass tau no_electron_response bpar bpar_off";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.numerical(&within(NUMERICAL_GROUPS, "*"));
    input.select_groups(OTHER_GROUPS, "species");
    refuse_other_models(input)?;
    let mut species = species(input)?;
    // The factors are GENE's, for `&units` in keV, 10¹⁹ m⁻³, metres, tesla and proton masses.
    let beta =
        derived(input, "beta", |[temperature, density, _, field, _]| 403e-5 * density * temperature / field.powi(2))?;
    let debye = derived(input, "debye2", |[_, density, _, field, mass]| 5.2936e-4 * field.powi(2) / (density * mass))?;
    // With one species, GENE gives the adiabatic one the same pressure gradient.
    let consistent = beta * pressure_drop(&species) * if species.len() == 1 { 2.0 } else { 1.0 };
    let geometry = geometry::convert(input, draft, consistent)?;
    wavenumbers::convert(input, draft, geometry.ky_scale)?;

    let operator = collisions(input, draft, &mut species)?;
    draft.species(&species, operator);
    let electrons_collide = species.iter().any(|s| s.charge < 0.0 && s.collides());
    let charge = if electrons_collide { input.or("zeff", 1.0)? } else { 1.0 };
    let (ions, electrons) = (species.iter().any(|s| s.charge > 0.0), species.iter().any(|s| s.charge < 0.0));
    if !(ions && electrons) {
        draft.adiabatic(&species, input.or("tau", 1.0)?, charge);
        input.expect("no_electron_response", "false", "the adiabatic species always responds");
    } else if charge != 1.0 {
        draft.effective_charge(&species, charge);
    }
    let compression = beta > 0.0 && (input.flag("bpar", false)? || !input.flag("bpar_off", true)?);
    if beta > 0.0 && !electrons {
        input.lose("beta", "A∥ needs kinetic electrons");
    } else {
        draft.fields(beta, compression);
    }
    draft.set_nonzero("physics.debye_length", debye.sqrt());
    flow_shear(input, draft, geometry.ky_scale)?;
    if draft.has_zonal_flows() {
        input.expect("delzonal delzonal_fields", "false", "zonal flows cannot be removed");
    }
    if draft.is_nonlinear() {
        input.expect("parallel_nl", "false", "a flux tube has no such term");
    }
    if input.flag("norm_flux_projection", false)? {
        draft.note("Gyrant's fluxes are across r, where this input's are along the unit normal");
    }
    geometry::drifts(input, draft, &geometry, consistent, compression)?;
    wavenumbers::refuse_scans(input, draft);
    input.numerical(NUMERICAL);
    input.inactive(CONDITIONAL);
    Ok(())
}

fn refuse_other_models(input: &mut Input) -> Result<()> {
    input.expect("x_local y_local", "true", "only flux tubes are converted");
    input.expect("lilo", "false", "only flux tubes are converted");
    input.expect("comp_type", "iv|ev", "only initial-value and eigenvalue runs are converted");
    input.expect("include_f0_contr", "false", "there is no neoclassical drive");
    input.expect("no_trap del_phi del_fields only_er", "false", "no term can be switched off");
    input.expect("erad phi0_ext apar0_ext omt0_ext omn0_ext", "0", "there are no imposed fields or gradients");
    input.expect("antenna_type coeff_g1_en_source", "0", "there are no sources");
    Ok(())
}

fn species(input: &mut Input) -> Result<Vec<Particle>> {
    let (count, mut species) = (input.count("n_spec", None, MAX_SPECIES)?.max(1), Vec::new());
    for index in 0..count {
        let key = |key: &str| format!("species#{index}.{key}");
        let (charge, mass) = (input.number(&key("charge"))?, input.number(&key("mass"))?);
        let defaults = [("dens", 1.0), ("temp", 1.0), ("omn", 0.0), ("omt", 0.0)];
        let [density, temperature, by_density, by_temperature] =
            input.each(defaults.map(|(name, usual)| (key(name), usual)))?;
        species.push(Particle::new([charge, mass, density, temperature, by_density, by_temperature]));
        input.expect(&key("passive"), "false", "every species acts on the fields");
        input.expect(&key("prof_type"), "0", "the species must be in the input; `[profiles]` reads a file");
    }
    input.inactive(&(count..MAX_SPECIES).map(|index| format!("species#{index}.* ")).collect::<String>());
    Ok(species)
}

/// A key that is 0 by default, and that follows from `&units` if it is negative.
fn derived(input: &mut Input, key: &str, formula: impl Fn([f64; 5]) -> f64) -> Result<f64> {
    let value = input.or(key, 0.0)?;
    if value < 0.0 { units(input, key).map(formula) } else { Ok(value) }
}

/// Gives the species their rates, and returns the operator.
fn collisions(input: &mut Input, draft: &mut Draft, species: &mut [Particle]) -> Result<&'static str> {
    let model = input.word("collision_op", "none");
    if model == "none" {
        return Ok("");
    }
    let rate = derived(input, "coll", |[temperature, density, length, ..]| {
        2.3031e-5 * length * density / temperature.powi(2)
            * (24.0 - ((1e13 * density).sqrt() / (1e3 * temperature)).ln())
    })?;
    species.iter_mut().for_each(|particle| particle.collision_frequency = 4.0 * rate * particle.collisionality());
    match model.as_str() {
        _ if rate == 0.0 => {}
        "pitch-angle" => draft.note("the Lorentz operator restores no momentum, whatever `coll_cons_model` is"),
        "landau" | "on" | "sugama" => {
            draft.note("the Sugama operator stands for GENE's, with gyroradius effects");
            if input.word("coll_cons_model", "") == "none" {
                input.lose("coll_cons_model", "the Sugama operator always restores momentum and energy");
            }
        }
        _ => input.lose("collision_op", "there is no such operator"),
    }
    Ok(if model == "pitch-angle" { "lorentz" } else { "sugama" })
}

fn flow_shear(input: &mut Input, draft: &mut Draft, ky_scale: f64) -> Result<()> {
    let [rate, parallel] = input.each([("exbrate", 0.0), ("pfsrate", 0.0)])?;
    if rate == FROM_PROFILES {
        input.lose("exbrate", "the rate must be in the input; `[profiles]` reads a file");
    } else {
        draft.set_nonzero("physics.flow_shear", rate / ky_scale);
    }
    let parallel = if parallel == FROM_PROFILES { rate } else { parallel };
    let rotation = input.or("omega0_tor", 0.0)? * f64::from(input.flag("with_coriolis", false)?);
    if input.or("omega0_tor", 0.0)? != 0.0 {
        input.expect("with_centrifugal", "false", "GENE's densities are not those of the outboard midplane");
    }
    // Both rates are −(r/q) dΩ/dr.
    let surface = draft.number("geometry.safety_factor").zip(draft.number("geometry.radius")).filter(|own| own.1 > 0.0);
    match surface {
        _ if [rotation, parallel] == [0.0; 2] => {}
        Some((safety_factor, radius)) if parallel != FROM_PROFILES => {
            draft.rotation([rotation, parallel * safety_factor / radius], false);
            draft.note("the rotation is taken to be along the current, whatever `sign_Ip_CW` is");
        }
        _ => input.lose("pfsrate omega0_tor", "a rotation needs a torus, and a rate that is in the input"),
    }
    Ok(())
}
