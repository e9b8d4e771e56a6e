//! stella's input, by the namelists and defaults of its versions 0.3 to 0.8 and 1.0. Its units are GS2's.
//!
//! Version 1.0 renamed the groups and changed some defaults, but most keys kept their names.

mod geometry;
mod version;
mod wavenumbers;

use crate::draft::{DOUGHERTY, Draft, Particle};
use crate::gs2;
use crate::input::{Input, within};
use formats::Result;
use std::f64::consts::SQRT_2;
use version::Version;

/// The groups of any version that hold only grids, schemes, dissipation, the start and output.
const NUMERICAL_GROUPS: &str = "diagnostics* stella_diagnostics_knobs init_g_knobs initialise_distribution* \
    restart_options numerical_algorithms numerical_upwinding_for_derivatives parallelisation layouts_knobs \
    velocity_grids vpamu_grids_parameters hyper hyper_dissipation debug_flags initialize_distribution*";
/// The groups of models that only a key in another group turns on.
const DEPENDENT_GROUPS: &str = "sfincs_input euterpe_parameters multibox_parameters flux_annulus geometry_zpinch \
    zpinchgeo_parameters";
const NEW_GROUPS: &str = "gyrokinetic_terms scale_gyrokinetic_terms electromagnetic physics_inputs flow_shear \
    geometry_* species_options adiabatic_electron_response adiabatic_ion_response kxky_grid_* z_grid \
    z_boundary_condition time_step time_trace_options dissipation_and_collisions_options collisions_fokker_planck";
const GROUPS_OF_0_8: &str = "parameters_physics parameters_numerical parameters_kxky_grids_box";
const OLD_GROUPS: &str = "parameters physics_flags knobs time_advance_knobs dist_fn_knobs geo_knobs \
    millergeo_parameters vmec_parameters species_knobs kt_grids_* zgrid_parameters dissipation collisions_fp";
const COMMON_GROUPS: &str = "species_parameters* collisions_dougherty neoclassical_input sources";

/// The numerical keys of groups that also hold physics.
const NUMERICAL: &str = "nzed nzed_local zed_equal_arc z_grid_refinement_factor zgrid_refinement_factor zgrid_scalefac \
    verbose n_tolerated_test_arrays_inconsistencies radial_coordinate write_profile_variation \
    nstep tend delt delt_* cfl_cushion* autostop avail_cpu_time explicit_option flip_flop lu_option mat_gen mat_read \
    fields_kxkyz stream_implicit stream_iterative_implicit stream_matrix_inversion mirror_implicit \
    mirror_semi_lagrange mirror_linear_interp drifts_implicit driftkinetic_implicit fully_implicit fully_explicit \
    split_parallel_dynamics maxwellian_inside_zed_derivative maxwellian_normalization use_deltaphi_for_response_matrix \
    zed_upwind vpa_upwind time_upwind rng_seed print_extra_info_to_terminal hammett_flow_shear \
    hyper_dissipation d_hyper use_physical_ksqr collisions_implicit nvel_local advfield_coll";
/// Keys that stella never uses, or uses only with a model that is refused.
const UNUSED: &str = "include_flow_shear prp_shear_enabled rhostar irhostar nitt const_alpha_geo nalpha \
    ky_solve_radial ky_solve_real include_pressure_variation include_geometric_variation centered_in_rho \
    periodic_variation d2ndr2 d2tdr2 neoclassical_input.* sources.* nu_krook delay_krook ikxmax_source krook_odd";
const COLLISION_KEYS: &str = "vnew_ref zeff ecoll_zeff collision_model momentum_conservation energy_conservation \
    vpa_operator mu_operator testpart fieldpart interspec intraspec iiknob ieknob eeknob eiknob eiediffknob eideflknob \
    deflknob eimassr_approx spitzer_problem cfac cfac2 nuxfac i1fac i2fac no_j1l1 no_j1l2 no_j0l2";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.refuse_inclusions()?;
    let version = match (input.has_group(NEW_GROUPS), input.has_group(GROUPS_OF_0_8)) {
        (true, _) => Version::V1,
        (false, true) => Version::V0_8,
        (false, false) => Version::Before0_8,
    };
    input.numerical(&within(NUMERICAL_GROUPS, "*"));
    input.inactive(&within(DEPENDENT_GROUPS, "*"));
    let own = if version == Version::V1 { NEW_GROUPS.into() } else { format!("{GROUPS_OF_0_8} {OLD_GROUPS}") };
    input.select_groups(&format!("{own} {COMMON_GROUPS}"), "");
    refuse_other_models(input);

    let field = geometry::convert(input, draft, version)?;
    let stretch = wavenumbers::convert(input, draft, version)?;
    let mut species = gs2::species(input, draft, [-999.9; 2])?;
    if species.iter().any(|s| s.density_gradient == -999.9 || s.temperature_gradient == -999.9) {
        draft.note("a gradient that is left out is −999.9 in stella, which can hardly be meant");
    }
    let operator = collisions(input, draft, &mut species)?;
    draft.species(&species, operator);
    adiabatic(input, draft, &species)?;

    let kept = if version == Version::V1 {
        // The master switch is the default of the other two, and overrides them when it is off.
        let on = input.flag("include_electromagnetic", false)?;
        [on && input.flag("include_apar", true)?, on && input.flag("include_bpar", true)?]
    } else {
        [
            input.flag("include_apar", false)? | input.factor("fapar", 0.0)?,
            input.flag("include_bpar", false)? | input.factor("fbpar", 0.0)?,
        ]
    };
    let beta = input.or("beta", 0.0)? / field.powi(2);
    gs2::fields(input, draft, &species, beta, kept, ["include_apar fapar beta", "include_bpar fbpar"]);
    gs2::flow_shear(input, draft, stretch)?;
    input.inactive(&format!("{UNUSED} include_apar include_bpar"));
    input.numerical(NUMERICAL);
    Ok(())
}

fn refuse_other_models(input: &mut Input) {
    input.expect("simulation_domain", "default|fluxtube|ft", "only flux tubes are converted");
    input.expect(
        "full_flux_surface include_full_flux_annulus",
        "false",
        "a flux tube does not cover the whole surface",
    );
    input.expect("radial_variation include_radial_variation", "false", "a flux tube has no radial variation");
    input.expect(
        "include_parallel_streaming include_mirror include_xdrift include_ydrift include_drive",
        "true",
        "no term can be switched off",
    );
    input.expect("fphi xdriftknob ydriftknob wstarknob streamknob mirrorknob", "1", "terms cannot be scaled");
    input.expect("include_neoclassical_terms", "false", "the background is a Maxwellian");
    input.expect("source_option", "default|none", "there are no sources");
    input.expect("include_krook_operator remove_zero_projection", "false", "there are no sources");
    input.expect("ntubes", "1", "there is one tube");
    input.expect("species_option", "default|stella", "the species must be in the input; `[profiles]` reads a file");
    input.expect("read_profile_variation", "false", "the species and the surface must be in the input");
}

/// Gives the species their rates, and returns the operator.
fn collisions(input: &mut Input, draft: &mut Draft, species: &mut [Particle]) -> Result<&'static str> {
    if input.flag("include_collisions", false)?
        && let Some(rate) = input.positive("vnew_ref")?
    {
        species.iter_mut().for_each(|s| s.collision_frequency = SQRT_2 * rate * s.collisionality());
        if input.flag("ecoll_zeff", false)? {
            draft.effective_charge(species, input.or("zeff", 1.0)?);
        }
        if input.choice("collision_model", &[("dougherty", true), ("fokker-planck", false)])? {
            draft.note(DOUGHERTY);
        } else {
            if !input.flag("fieldpart", false)? {
                draft.note("the collisions restore momentum and energy, which those of the input do not");
            }
            let factors = "iiknob ieknob eeknob eiknob eiediffknob eideflknob deflknob cfac cfac2 nuxfac i1fac";
            input.expect(factors, "1", "collisions cannot be scaled");
            input.expect("i2fac", "0", "collisions cannot be scaled");
            input.inactive("collisions_dougherty.*");
            input.expect(
                "testpart interspec intraspec vpa_operator mu_operator no_j1l1",
                "true",
                "collisions are whole",
            );
            input.expect("eimassr_approx spitzer_problem no_j1l2 no_j0l2", "false", "collisions are whole");
            draft.note("the Sugama operator stands for stella's Fokker–Planck operator");
        }
    }
    input.numerical("lmax jmax density_conservation* exact_conservation*");
    input.inactive(COLLISION_KEYS);
    Ok("sugama")
}

fn adiabatic(input: &mut Input, draft: &mut Draft, species: &[Particle]) -> Result<()> {
    let electrons = species[0].charge > 0.0;
    input.inactive(if electrons { "adiabatic_ion_response.*" } else { "adiabatic_electron_response.*" });
    if species.iter().all(|s| (s.charge > 0.0) == electrons) {
        // They are T_i/T_e and n_i/n_e, of the first species.
        let [temperatures, densities] = input.each([("tite", 1.0), ("nine", 1.0)])?;
        let ratio = if electrons { temperatures / densities } else { densities / temperatures };
        draft.adiabatic(species, ratio * species[0].density / species[0].temperature, 1.0);
        // Before version 0.8 the default left the surface's mean in.
        let averaged = electrons && (input.has_group(NEW_GROUPS) || input.has_group(GROUPS_OF_0_8));
        gs2::check_adiabatic(input, draft, species, averaged)?;
    }
    input.inactive("tite nine adiabatic_option");
    Ok(())
}
