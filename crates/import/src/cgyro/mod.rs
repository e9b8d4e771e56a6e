//! CGYRO's input, by the keys and defaults of its `cgyro_parse.py`.
//!
//! Its field is B_unit = (q/r) dψ/dr, and its ky is then the same as Gyrant's.

mod profiles;

use crate::draft::{Draft, Grid, MAX_MODES, Particle, pressure_drop, spaced};
use crate::input::Input;
use formats::Result;
use std::f64::consts::TAU;

const MAX_SPECIES: u32 = 11;
/// The density of a species that has none in CGYRO, and so moves in the fields of the others.
const TRACE_DENSITY: f64 = 1e-10;

const NUMERICAL: &str = "n_energy n_xi n_theta e_max e_fix e_method alpha_poly delta_t delta_t_method error_tol \
    max_time print_step restart_step restart_preservation_mode restart_mode mpiio_stripe_factor \
    mpiio_small_stripe_factor mpiio_num_files freq_tol up_radial up_theta up_alpha nup_radial nup_theta nup_alpha \
    n_wave constant_stream_flag explicit_trap_flag silent_flag collision_field_model collision_precision_mode \
    collision_field_max_l collision_test_max_l h_print_flag moment_print_flag gflux_print_flag field_print_flag amp \
    amp0 toroidals_per_proc mpi_rank_order velocity_order hiprec_flag shear_method n_global nu_global theta_plot \
    gpu_bigmem_flag upwind_single_flag nl_single_flag exch_flag res_weight_power";
/// Keys that act only in some inputs. Most of the factors that end in `_scale` need an input.gacode.
const CONDITIONAL: &str = "btccw udsymmetry_flag zmag dzmag kappa s_kappa delta s_delta shift zeta s_zeta shape_* \
    z_* mass_* dens_* temp_* dlnndr_* dlntdr_* sdlnndr_* sdlntdr_* sbeta sbeta_const_flag sbeta_h quasineutral_flag \
    collision_mom_restore collision_ene_restore collision_ene_diffusion collision_kperp collision_ion_model \
    collision_model rotation_model gamma_e px0 stream_factor ae_flag zf_scale lambda_star_scale gamma_e_scale \
    gamma_p_scale mach_scale betae_unit_scale nu_ee_scale";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let count = input.count("n_species", Some(1), MAX_SPECIES)?.max(1);
    let adiabatic = count == 1 || input.or("ae_flag", 0.0)? == 1.0;
    if input.choice("profile_model", &[("1", false), ("2", true)])? {
        profiles::supply(input, draft, count, adiabatic)?;
    }
    input.expect("collision_test_mode", "0", "the collision operator has no test mode");
    if input.or("global_flag", 0.0)? == 1.0 {
        input.expect("sdlnndr_* sdlntdr_* sbeta", "0", "a flux tube's gradients do not vary");
    }
    if input.or("stream_term", 0.0)? != 0.0 {
        input.expect("stream_factor", "1", "terms cannot be scaled");
    }
    let s_alpha = geometry(input, draft)?;
    let unit_field = draft.tube()?.unit_field;

    let (mut species, electron) = species(input, draft, count, adiabatic)?;
    let beta = input.or("betae_unit", 0.0)? * unit_field.powi(2) / (electron.density * electron.temperature);
    let pressure = pressure_drop(&species) + if adiabatic { pressure_drop(&[electron]) } else { 0.0 };
    let beta_drop = beta * pressure * input.or("beta_star_scale", 1.0)?;
    draft.set_nonzero("geometry.beta_gradient", -beta_drop);
    let operator = collisions(input, draft, &mut species, &electron)?;
    draft.species(&species, operator);
    if adiabatic {
        draft.adiabatic(&species, electron.density / electron.temperature, 1.0);
    }
    match input.count("n_field", Some(1), 3)? {
        2.. if adiabatic && beta > 0.0 => input.lose("n_field", "A∥ needs kinetic electrons"),
        fields @ 2.. => draft.fields(beta, fields > 2),
        _ => {}
    }
    let screening = (electron.density / electron.temperature).sqrt();
    draft.set_nonzero("physics.debye_length", input.or("lambda_star", 0.0)? / unit_field * screening);
    wavenumbers(input, draft)?;
    // Its flows are positive clockwise.
    let scale = -input.or("ipccw", -1.0)?.signum() / draft.number("geometry.major_radius").unwrap_or(1.0);
    let centrifugal = input.or("rotation_model", 1.0)? == 2.0;
    draft.rotation(input.each([("mach", 0.0), ("gamma_p", 0.0)])?.map(|own| scale * own), centrifugal);
    draft.field_direction(input.or("btccw", -1.0)? < 0.0);
    if adiabatic && centrifugal {
        draft.set("species.electron.temperature_gradient", electron.temperature_gradient);
    }

    let what = "CGYRO's s-α model takes β* off the ∇B drift";
    if s_alpha
        && !draft.with_other_drifts(what, |metric| metric.gradient_drift[1] -= beta_drop / metric.field_strength)?
    {
        let remedy = "that needs `arrays`, which this tube cannot be; `BETA_STAR_SCALE = 0` leaves it out";
        input.lose("betae_unit", &format!("{what}, and {remedy}"));
    }
    if input.or("ipccw", -1.0)? < 0.0 {
        draft.note("frequencies have the opposite sign to CGYRO's");
    }
    input.numerical(NUMERICAL);
    input.inactive(CONDITIONAL);
    Ok(())
}

/// Returns whether it is s-α.
fn geometry(input: &mut Input, draft: &mut Draft) -> Result<bool> {
    let surface = input.each([("rmaj", 3.0), ("rmin", 0.5), ("q", 2.0), ("s", 1.0)])?;
    if input.or("equilibrium_model", 2.0)? == 1.0 {
        draft.surface("s-alpha", surface);
        return Ok(true);
    }
    draft.surface("miller", surface);
    draft.shape(input.each([("kappa", 1.0), ("s_kappa", 0.0), ("delta", 0.0), ("s_delta", 0.0), ("shift", 0.0)])?);
    input.expect("equilibrium_model", "2", "only s-α and Miller geometry are converted");
    let asymmetric = input.or("udsymmetry_flag", 0.0)? != 1.0;
    extended_shape(input, draft, ["zeta", "s_zeta", "dzmag"], asymmetric).map(|()| false)
}

/// GACODE's harmonics, and ζ, its shear and dZ₀/dr by these names. What breaks the symmetry is kept only if `asymmetric`.
pub fn extended_shape(input: &mut Input, draft: &mut Draft, names: [&str; 3], asymmetric: bool) -> Result<()> {
    let keys = ["squareness", "squareness_shear", "vertical_shift"].into_iter().zip(names);
    for (key, name) in keys.take(2 + usize::from(asymmetric)) {
        draft.set_nonzero(&format!("geometry.{key}"), input.or(name, 0.0)?);
    }
    for (key, kind, first) in [("sines", "sin", 3), ("cosines", "cos", 0)].into_iter().take(1 + usize::from(asymmetric))
    {
        for (suffix, prefix) in [("", ""), ("_shear", "s_")] {
            let list =
                (first..=6).map(|n| input.or(&format!("shape_{prefix}{kind}{n}"), 0.0)).collect::<Result<_>>()?;
            draft.harmonics(&format!("shape_{key}{suffix}"), list);
        }
    }
    Ok(())
}

/// The kinetic species, and the electrons, which may be among them.
fn species(input: &mut Input, draft: &mut Draft, count: u32, adiabatic: bool) -> Result<(Vec<Particle>, Particle)> {
    let mut species = Vec::new();
    for index in 1..=count {
        let defaults = [("z", 1.0), ("mass", 1.0), ("dens", 0.0), ("temp", 1.0), ("dlnndr", 1.0), ("dlntdr", 1.0)];
        let mut particle =
            Particle::new(input.each(defaults.map(|(key, default)| (format!("{key}_{index}"), default)))?);
        if particle.density == 0.0 && (count == 1 || particle.charge < 0.0) {
            return Err(input.fault(&format!("dens_{index}"), "is 0 or missing; the file may have been cut short"));
        } else if particle.density == 0.0 {
            particle.density = TRACE_DENSITY;
            draft.note(format!("species {index} has no density, and becomes a trace of {TRACE_DENSITY:e}"));
        }
        species.push(particle);
    }
    let electron = match (species.iter().find(|s| s.charge < 0.0), adiabatic) {
        (Some(&kinetic), false) => kinetic,
        (None, true) => {
            let keys =
                [("mass_ae", 2.724486e-4), ("dens_ae", 1.0), ("temp_ae", 1.0), ("dlnndr_ae", 1.0), ("dlntdr_ae", 1.0)];
            let [mass, density, temperature, by_density, by_temperature] = input.each(keys)?;
            Particle::new([-1.0, mass, density, temperature, by_density, by_temperature])
        }
        (None, false) => return Err(input.fault("ae_flag", "is off, and there are no electrons")),
        (Some(_), true) => {
            return Err(input.fault("ae_flag n_species", "makes the electrons adiabatic, but they are a species"));
        }
    };
    Ok((species, electron))
}

/// Gives the species their rates, and returns the operator.
fn collisions(
    input: &mut Input,
    draft: &mut Draft,
    species: &mut [Particle],
    electron: &Particle,
) -> Result<&'static str> {
    let rate = input.or("nu_ee", 0.1)?;
    if rate == 0.0 {
        return Ok("");
    }
    let lorentz = [1.0, 5.0].contains(&input.or("collision_model", 4.0)?);
    let electrons_only = lorentz || input.or("collision_ion_model", 0.0)? == 1.0;
    for particle in species.iter_mut().filter(|particle| particle.charge < 0.0 || !electrons_only) {
        particle.collision_frequency = rate * particle.collisionality() / electron.collisionality();
    }
    if !species.iter().any(Particle::collides) {
        return Ok("");
    }
    if lorentz {
        draft.note(
            "the Lorentz operator has the gyroradius effects that CGYRO's lacks, which matter at electron scales",
        );
        if input.or("z_eff_method", 2.0)? == 1.0 {
            draft.effective_charge(species, input.or("z_eff", 1.0)?);
        }
        return Ok("lorentz");
    }
    let parts = ["mom_restore", "ene_restore", "ene_diffusion", "kperp"].map(|part| (format!("collision_{part}"), 1.0));
    match (input.count("collision_model", Some(4), 7)?, input.each(parts)?) {
        (4, [1.0, 1.0, 1.0, 1.0]) => {}
        (2, [0.0, ..]) | (4, [0.0, _, 0.0, _]) => {
            draft.note(
                "the Lorentz operator, with gyroradius effects, is the nearest to one that only scatters in pitch",
            );
            return Ok("lorentz");
        }
        (model, _) => {
            draft.note(format!("the whole Sugama operator is the nearest to this form of `COLLISION_MODEL = {model}`"))
        }
    }
    Ok("sugama")
}

fn wavenumbers(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let ([ky, size], tube) = (input.each([("ky", 0.3), ("box_size", 1.0)])?, draft.tube()?);
    let (radial, toroidal) =
        (input.count("n_radial", Some(4), MAX_MODES)?, input.count("n_toroidal", Some(1), MAX_MODES)?);
    let kx_min = tube.end_shift().map(|shift| shift * ky / size);
    if input.or("zf_test_mode", 0.0)? != 0.0 {
        input.expect("zf_test_mode", "1", "a zonal response starts from a density");
        let least = kx_min.unwrap_or(ky);
        draft.modes(&[0.0], &spaced(least, f64::from(radial) * least, radial));
    } else if toroidal > 1 && input.or("nonlinear_flag", 0.0)? == 1.0 {
        let end = input.or("max_time", 100.0)?;
        draft.turbulence(&Grid { ky_min: ky, kx_min, modes: Some([radial, toroidal]) }, Some(end));
        draft.set_nonzero("physics.flow_shear", tube.unit_field * input.or("gamma_e", 0.0)?);
        input.expect("zf_scale", "1", "the drive of the zonal flows cannot be scaled");
        input.expect("px0", "0", "a box has a mode at kx = 0");
    } else {
        draft.set("geometry.poloidal_turns", (f64::from(radial) / size).round().max(1.0));
        let (angle, count) = (TAU * input.or("px0", 0.0)?, toroidal.max(2) - 1);
        if angle != 0.0 && count > 1 {
            input.lose(
                "px0",
                "every ky has the same kx, so a ballooning angle is converted only for one; use `modes.kx`",
            );
        }
        let kx = tube.radial_wavenumber(angle, ky).filter(|_| count == 1);
        draft.modes(&spaced(ky, f64::from(count) * ky, count), kx.as_slice());
    }
    if !draft.is_nonlinear() && input.or("nonlinear_flag", 0.0)? == 1.0 {
        draft
            .note("the run is linear in spite of `NONLINEAR_FLAG`, since one toroidal mode has nothing to couple with");
    }
    Ok(())
}
