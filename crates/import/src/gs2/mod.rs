//! GS2's input, by the namelists and defaults of its sources of 2015 and of version 8.
//!
//! Its thermal speed is √(2T/m), so rates grow by √2 and wavenumbers shrink by it.

mod geometry;
mod wavenumbers;

pub use geometry::shape;
pub use wavenumbers::{Ends, check_ends, ky_range};

use crate::draft::{Draft, MAX_SPECIES, Particle};
use crate::input::{Input, within};
use formats::Result;
use std::f64::consts::SQRT_2;

/// The groups that hold only grids, schemes, dissipation, the start and output.
const NUMERICAL_GROUPS: &str = "layouts_knobs dist_fn_species_knobs* init_g_knobs init_knobs gs2_diagnostics_knobs \
    reinit_knobs hyper_knobs optimisation_config normalisations* theta_grid_gridgen_knobs split_nonlinear_terms_knobs \
    ingen_knobs ballstab_knobs diagnostics_config diagnostic_config";
const OTHER_GROUPS: &str = "parameters knobs theta_grid_* kt_grids_* species_knobs species_parameters* dist_fn_knobs \
    source_knobs collisions_knobs nonlinear_terms_knobs fields_knobs le_grids_knobs eigval_knobs parameter_scan_knobs \
    driver stir* general_f0_parameters";
/// The numerical keys of those other groups.
const NUMERICAL: &str = "le_grids_knobs.* fields_knobs.* eigval_knobs.* \
    delt delt_option nstep max_sim_time margin margin_cpu_time avail_cpu_time immediate_reset wstar_units k0 seed \
    ncheck_stop progress_frequency save_init_times save_timer_statistics trinity_linear_fluxes trinity_ql_fluxes \
    use_old_diagnostics user_comments \
    ntheta ntheta_geometry equal_arc delrho rmin rmax isym force_sym writelots no_geo_info nkpolar \
    gridfac nonad_zero wfb wfb_cmr wfbbc_option esv cllc mult_imp test opt_init_bc opt_source zero_forbid \
    boundary_off_grid exponential_boundary exponential_boundary_factor gf_lo_integrate hyper_in_initialisation \
    start_from_previous_solution g_exb_error_limit g_exb_start_time g_exb_start_timestep \
    adjust heating conservative conserve_forbid_zero lorentz_scheme ediff_scheme ncheck etol etola ewindow ewindowa \
    vnfac vnslow special_wfb_lorentz use_le_layout split_collisions timesteps_between_collisions force_collisions \
    vpar_zero_mean hypermult nu_h dens0 u0 tpar0 tperp0 \
    cfl error_target istep_error_start nl_forbid_force_zero split_nonlinear use_2d_cfl use_cfl_limit \
    use_order_based_error";
/// Keys that GS2 reads and never uses, or uses only in special builds or with a model that is refused.
const UNUSED: &str = "kfilter nu nustar flow_mode c_par c_perp p_x p_y p_z rhostar neo_test lf_default lf_decompose \
    densfac* uparfac* tparfac* tprpfac* qparfac* qprpfac* phifac_lin me zi_fac vcrit vcprim even secondary tertiary \
    harris source_knobs.* parameter_scan_knobs.* driver.* stir*.* general_f0_parameters.*";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.refuse_inclusions()?;
    input.numerical(&within(NUMERICAL_GROUPS, "*"));
    input.select_groups(OTHER_GROUPS, "");
    refuse_other_models(input)?;
    let field = geometry::convert(input, draft)?;
    if draft.number("geometry.radius") != Some(0.0) {
        input.expect("trapped_particles", "true", "trapped particles cannot be left out");
    }
    let nonlinear = input.choice("nonlinear_mode", &[("default|none|off", false), ("on", true)])?;
    wavenumbers::convert(input, draft, nonlinear, field)?;

    let mut species = species(input, draft, [2.2, 6.9])?;
    let operator = collisions(input, draft, &mut species)?;
    draft.species(&species, operator);
    // What `&parameters` gives is only the default of `&knobs`.
    let [beta, ratio, charge] = input.each([
        ("knobs.beta parameters.beta", 0.0),
        ("knobs.tite parameters.tite", 1.0),
        ("knobs.zeff parameters.zeff", 1.0),
    ])?;
    let response = input.optional("knobs.teti parameters.teti")?.filter(|&ratio| ratio != -100.0).unwrap_or(ratio);
    let electrons_collide = species.iter().any(|s| s.charge < 0.0 && s.collides());
    if draft.adiabatic(&species, response, if electrons_collide { charge } else { 1.0 }) {
        check_adiabatic(input, draft, &species, false)?;
    } else if electrons_collide {
        draft.effective_charge(&species, charge);
    }
    input.inactive("adiabatic_option");

    if beta > 0.0 {
        let unset = input.or("fbpar", -1.0)? == -1.0;
        let across = input.factor(if unset { "faperp" } else { "fbpar" }, 0.0)?;
        let along = input.factor("fapar", 0.0)?;
        fields(input, draft, &species, beta / field.powi(2), [along, across], ["fapar", "fbpar faperp"]);
        if across {
            input.expect("apfac", "1", "terms cannot be scaled");
        }
        if along && electrons_collide {
            input.expect("resistivity", "true", "the ions always drag on the electrons' current");
        }
        if nonlinear {
            let kept = [("include_apar", along), ("include_bpar", across)].into_iter().filter(|&(_, kept)| kept);
            kept.for_each(|(key, _)| input.expect(key, "true", "the nonlinear term has every field"));
        }
    }
    if nonlinear {
        input.expect("include_phi", "true", "the nonlinear term has every field");
    }
    input.inactive("fapar fbpar faperp apfac resistivity include_phi include_apar include_bpar");
    // Its field equation gains `poisfac` k⊥² φ.
    draft.set_nonzero("physics.debye_length", field * (2.0 * input.or("poisfac", 0.0)?).sqrt());
    draft.rotation([SQRT_2 * input.or("mach", 0.0)?, 0.0], false);
    flow_shear(input, draft, 1.0)?;

    if input.flag("do_eigsolve", false)? && !nonlinear {
        draft.put("flux_tube.eigenmodes", input.count("n_eig", Some(1), 20)?.max(1));
        draft.note("the eigenmodes are the fastest ones, whatever the input's target is");
    }
    if draft.has_zonal_flows() {
        input.expect("remove_zonal_flows_switch zip", "false", "zonal flows cannot be removed or frozen");
    }
    if input.flag("gb_to_cv", false)?
        && !draft.with_other_drifts("`gb_to_cv` makes the ∇B drift the curvature's", |metric| {
            metric.gradient_drift = metric.curvature_drift;
        })?
    {
        input.lose("gb_to_cv", "equal drifts need `arrays`, which this tube cannot be");
    }
    input.inactive(&format!("{UNUSED} {} zip remove_zonal_flows_switch", geometry::KEYS));
    input.numerical(NUMERICAL);
    Ok(())
}

fn refuse_other_models(input: &mut Input) -> Result<()> {
    input.expect("fphi driftknob cvdriftknob gbdriftknob vparknob", "1", "terms cannot be scaled");
    input.expect("tpdriftknob", "1|-9.9e9", "terms cannot be scaled");
    input.expect("afilter", "0", "the charge cannot be filtered");
    input.expect("def_parity", "false", "modes of both parities are sought");
    input.expect("eqzip", "false", "no mode can be frozen");
    input.expect("eqzip_option", "none", "no mode can be frozen");
    input.expect("scan_type", "none", "a run has fixed parameters; `gyrant scan` varies them");
    if input.word("source_option", "full") == "phiext_full" {
        input.expect("phi_ext", "0", "there is no imposed potential");
    }
    input.expect("source_option", "default|full|phiext_full", "there is no such source");
    if input.or("driver.amplitude", 0.0)? != 0.0 && !input.flag("ant_off", false)? {
        input.lose("driver.amplitude", "there is no antenna");
    }

    Ok(())
}

/// `gradients` are the code's defaults of `fprim` and `tprim`.
pub fn species(input: &mut Input, draft: &mut Draft, gradients: [f64; 2]) -> Result<Vec<Particle>> {
    let (count, mut species) = (input.count("nspec", Some(2), MAX_SPECIES)?, Vec::new());
    for group in (1..=count.max(1)).map(|index| format!("species_parameters_{index}")) {
        if !input.has_group(&group) {
            let cause =
                format!("asks for {count} species, but there is no `&{group}`; the file may have been cut short");
            return Err(input.fault("nspec", &cause));
        }
        let key = |key: &str| within(&group, key);
        let defaults =
            [("z", 1.0), ("mass", 1.0), ("dens", 1.0), ("temp", 1.0), ("fprim", gradients[0]), ("tprim", gradients[1])];
        let particle = Particle::new(input.each(defaults.map(|(name, default)| (key(name), default)))?);
        input.expect(&key("bess_fac"), "1", "gyroradii cannot be scaled");
        input.expect(&key("uprim uprim2"), "0", "all species rotate together, as with `g_exb`");
        input.expect(&key("f0type"), "default|maxwellian", "every species is a Maxwellian");
        match (input.word(&key("type"), "ion").as_str(), particle.charge < 0.0) {
            ("ion" | "default", false) | ("electron" | "e", true) => {}
            ("ion" | "default", true) => draft.note(format!(
                "`&{group}` is taken for the electrons, by its charge; the code itself goes by `type`, and adds an \
                 adiabatic species if none has the type `electron`"
            )),
            ("electron" | "e", false) => input.lose(&key("type"), "electrons have a negative charge"),
            _ => input.lose(&key("type"), "every species is a Maxwellian that acts on the fields"),
        }
        species.push(particle);
    }
    input.inactive(&(count + 1..=MAX_SPECIES).map(|n| format!("species_parameters_{n}.* ")).collect::<String>());
    input.inactive("species_parameters.*");
    Ok(species)
}

/// Gives the species their rates, and returns the operator.
fn collisions(input: &mut Input, draft: &mut Draft, species: &mut [Particle]) -> Result<&'static str> {
    let model = input.word("collision_model", "default");
    if !["none", "collisionless"].contains(&&*model) {
        for (particle, index) in species.iter_mut().zip(1..) {
            particle.collision_frequency = SQRT_2 * input.or(&format!("species_parameters_{index}.vnewk"), 0.0)?;
        }
    }
    if species.iter().any(Particle::collides) {
        match model.as_str() {
            "default" => {
                draft.note("the Sugama operator stands for GS2's, which also scatters, diffuses and conserves");
                input.expect("conserve_moments", "true", "the Sugama operator always restores momentum and energy");
            }
            "lorentz" => {
                draft.note("the Lorentz operator scatters every species off every other, and restores no momentum");
            }
            _ => input.lose("collision_model", "there is no such operator"),
        }
        input.expect("ei_coll_only", "false", "a species that collides with others collides with itself too");
        input.expect("const_v", "false", "the rates always depend on the speed");
        input.expect("vary_vnew", "false", "the rates do not change during a run");
        input.expect("cfac", "1", "collisions always have gyroradius effects");
    }
    input.inactive("vnewk conserve_moments ei_coll_only const_v vary_vnew cfac");
    Ok(if model == "lorentz" { "lorentz" } else { "sugama" })
}

/// Checks how the adiabatic species answers ky = 0. `averaged` is whether it leaves out the surface's mean by default.
pub fn check_adiabatic(input: &mut Input, draft: &Draft, species: &[Particle], averaged: bool) -> Result<()> {
    let electrons = species[0].charge > 0.0;
    let names = "species_parameters_1.type";
    if !electrons && input.word(names, "").starts_with('e') && !input.has_group("adiabatic_ion_response") {
        input.lose(names, "with it the code has no adiabatic species, and so ions that do not respond at all");
    }
    if draft.has_zonal_flows() {
        let options = [
            ("default", Some(averaged)),
            ("field-line-average-term|iphi00=2", Some(true)),
            ("no-field-line-average-term|iphi00=0|iphi00=1", Some(false)),
            ("iphi00=3", None),
        ];
        if input.choice("adiabatic_option", &options)? != Some(electrons) {
            let what = "adiabatic electrons never respond to the surface's mean potential, and ions always do";
            input.lose("adiabatic_option", what);
        }
    }
    Ok(())
}

/// Keeps β if the input has A∥. `kept` says whether it has A∥ and δB∥, by the keys `names`.
pub fn fields(
    input: &mut Input,
    draft: &mut Draft,
    species: &[Particle],
    beta: f64,
    kept: [bool; 2],
    names: [&str; 2],
) {
    match kept {
        _ if beta == 0.0 => {}
        [false, false] => {
            draft.note("the input has a β but keeps no magnetic fluctuation, so the case is electrostatic")
        }
        [false, true] => input.lose(names[1], "there is no δB∥ without A∥"),
        [true, _] if species.iter().all(|s| s.charge > 0.0) => input.lose(names[0], "A∥ needs kinetic electrons"),
        [true, across] => draft.fields(beta, across),
    }
}

/// `stretch` is the code's x over (q/r) ψ/B_ref.
pub fn flow_shear(input: &mut Input, draft: &mut Draft, stretch: f64) -> Result<()> {
    let rate = input.or("g_exb", 0.0)?;
    if rate != 0.0 {
        // It is (r/q) dΩ/dr. A slab's flow has a part along the field only by `btor_slab`.
        let (along, tube) = (input.or("omprimfac", 1.0)?, draft.tube()?);
        match tube.line.filter(|line| line.torus(0.0).is_some() && line.flux_gradient() > 0.0) {
            Some(line) => draft.rotation([0.0, -SQRT_2 * along * rate * tube.unit_field / line.flux_gradient()], false),
            None if along != 0.0 && (!draft.is_slab() || input.or("btor_slab", 0.0)? != 0.0) => {
                input.lose("g_exb", "this geometry has no flow along the field; `omprimfac = 0` leaves it out");
            }
            None => {}
        }
        let factor = SQRT_2 * stretch * draft.tube()?.unit_field * input.or("g_exbfac", 1.0)?;
        draft.set_nonzero("physics.flow_shear", factor * rate);
    }
    draft.field_direction(false);
    input.inactive("omprimfac g_exbfac btor_slab");
    Ok(())
}
