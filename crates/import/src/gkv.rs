//! GKV's namelist. Its units are Gyrant's, with the proton's mass, but for its β, which is half as large.

use crate::draft::{Draft, Grid, MAX_SPECIES, Particle, pressure_drop, spaced};
use crate::input::Input;
use formats::Result;
use plasma::collision_rate;
use plasma::profiles::KILOELECTRONVOLT;

const PROTON_MASS: f64 = 1.672_621_9e-27;
/// The largest harmonic in y that GKV is shipped with. It is compiled in, as its whole grid is.
const SHIPPED_HARMONICS: u32 = 12;
const GROUPS: &str = "cmemo calct triad equib run_n files runlm times deltt physp rotat nperi confp ring \
    vmecp bozxf vmecf zahyoin newbz igsp igsf nu_ref";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.select_groups(GROUPS, "");
    let mut species = species(input)?;
    // With one species, its field equations are those of adiabatic electrons or ions.
    let (alone, ions) = (species.len() == 1, species.iter().all(|s| s.charge > 0.0));
    let beta = if alone && ions { 0.0 } else { 2.0 * input.number("beta")? };
    geometry(input, draft, beta * pressure_drop(&species))?;
    let operator = collisions(input, &mut species)?;
    draft.species(&species, operator);
    if alone {
        let Particle { charge, density, temperature, .. } = species[0];
        draft.adiabatic(&species, input.or("tau_ad", 1.0)?, 1.0);
        if (charge * charge * density / temperature - 1.0).abs() > 1e-6 {
            input.lose("tau", "GKV's field equation for one species holds only if `fcs` × `Znum` equals `tau`");
        }
    } else if draft.adiabatic(&species, 1.0, 1.0) {
        input.lose("sgn", "with several species GKV has no adiabatic one, so the other charges do not respond at all");
    } else {
        draft.set_nonzero("physics.debye_length", input.or("lambda_i", 0.0)?.sqrt());
    }
    draft.fields(beta, false);
    draft.set_nonzero("physics.flow_shear", input.or("gamma_e", 0.0)?);
    wavenumbers(input, draft)?;
    draft.note("frequencies have the opposite sign to GKV's");
    input.numerical(
        "cmemo.* triad.* run_n.* files.* runlm.* times.* deltt.* z_bound z_filt z_calc art_diff init_random \
         num_triad_diag vp_coord dns1 vmax nx0",
    );
    // GKV reads `mach` and `uprime` and never uses them. `ibprime` acts only in a geometry from a file.
    input.inactive(
        "ring.* vmecp.* bozxf.* igsp.* igsf.* vmecf.* zahyoin.* newbz.* eps_r eps_rnew q_0 s_hat lprd mprd eps_hor \
         eps_mor eps_por rdeps00 rdeps1_0 rdeps1_10 rdeps2_10 rdeps3_10 malpha mach uprime ibprime del_c m_j beta \
         lambda_i tau_ad nu iflr",
    );
    Ok(())
}

/// `beta_drop` is −dβ/dr.
fn geometry(input: &mut Input, draft: &mut Draft, beta_drop: f64) -> Result<()> {
    let kind = input.word("equib_type", "");
    if kind == "slab" {
        // Whatever the input says, its slab has q = 1 and no shear.
        draft.slab(1.0, 0.0);
    } else {
        let shear = Some(input.number("s_hat")?).filter(|shear| shear.abs() >= 1e-10).unwrap_or(0.0);
        let surface = [1.0, input.number("eps_r")?, input.number("q_0")?, shear];
        draft.surface(if kind == "circ-mhd" { "circular" } else { "s-alpha" }, surface);
    }
    match kind.as_str() {
        "slab" | "circ-mhd" => {}
        "analytic" | "s-alpha" | "s-alpha-shift" => draft.put("geometry.field_strength", "linear"),
        "ring" => input.lose("equib_type", "there is no ring dipole"),
        _ => input.lose(
            "equib_type",
            "this geometry comes from a converter's file; use `geqdsk` or `vmec` with the original",
        ),
    }
    if kind == "s-alpha-shift" {
        draft.set("geometry.beta_gradient", -beta_drop);
    }
    if kind == "analytic" {
        input.expect("eps_hor eps_mor eps_por rdeps00 rdeps1_10 rdeps2_10 rdeps3_10", "0", "there is no helical model");
        input.expect("eps_rnew rdeps1_0", "1", "the drifts cannot be scaled");
    }
    draft.set("geometry.poloidal_turns", input.or("n_tht", 1.0)?);
    Ok(())
}

/// Gives the species their rates, and returns the operator.
fn collisions(input: &mut Input, species: &mut [Particle]) -> Result<&'static str> {
    let [density, length, temperature] = [input.number("nref")?, input.number("lref")?, input.number("tref")?];
    let time = length / (temperature * KILOELECTRONVOLT / PROTON_MASS).sqrt();
    let operator =
        input.choice("col_type", &[("lb", "lenard-bernstein"), ("lorentz", "lorentz"), ("full", "sugama")])?;
    // Only its Lenard–Bernstein operator is scaled by `nu`.
    let scales = if operator == "lenard-bernstein" { input.numbers("nu")? } else { Vec::new() };
    for (index, particle) in species.iter_mut().enumerate() {
        let scale = scales.get(index).copied().unwrap_or(1.0);
        let rate = collision_rate(density, PROTON_MASS, temperature * KILOELECTRONVOLT) * particle.collisionality();
        particle.collision_frequency = scale * time * rate * coulomb_logarithm(particle, density, temperature);
    }
    if species.iter().any(Particle::collides) {
        input.expect("iflr", "1", "collisions always have gyroradius effects");
    }
    input.expect("icheck", "0", "the collision operator has no test mode");
    Ok(operator)
}

fn wavenumbers(input: &mut Input, draft: &mut Draft) -> Result<()> {
    // GKV's ky is nq/r, which is not n/(dψ/dr) on concentric circles.
    let (tube, own) = (draft.tube()?, input.number("kymin")?);
    let ky_min = own / tube.unit_field;
    let links = if tube.is_shearless() { 0.0 } else { input.number("m_j")?.abs() };
    if tube.is_shearless() {
        // With shear, a phase at the ends only moves the box along x.
        input.expect("del_c", "0", "the ends of the tube join with no phase");
    } else if links == 0.0 {
        input.lose("m_j", "only a tube with no shear has periodic ends");
    }
    if input.choice("calc_type", &[("linear|lin_freq", false), ("nonlinear", true)])? {
        let kx_min = if links == 0.0 { Some(own) } else { tube.end_shift().map(|s| s * ky_min / (links * tube.turns)) };
        draft.turbulence(&Grid { ky_min, kx_min, modes: None }, Some(input.or("tend", 10.0)?));
        draft.note("GKV's numbers of modes are compiled in, so they are left to the solver");
    } else {
        draft.modes(&spaced(ky_min, f64::from(SHIPPED_HARMONICS) * ky_min, SHIPPED_HARMONICS), &[]);
        draft.note("GKV's numbers of modes are compiled in; these are the twelve ky that it is shipped with");
    }
    Ok(())
}

fn species(input: &mut Input) -> Result<Vec<Particle>> {
    let count = input.numbers("anum")?.len();
    let mut columns = Vec::new();
    for key in ["anum", "sgn", "znum", "fcs", "tau", "r0_ln", "r0_lt"] {
        columns.push(input.numbers(key)?);
        if columns[columns.len() - 1].len() != count || !(1..=MAX_SPECIES as usize).contains(&count) {
            return Err(input.fault(key, "needs one value for each species, of which there may be up to 64"));
        }
    }
    let particle = |index: usize| {
        let [mass, sign, charge, share, temperature, by_density, by_temperature] =
            std::array::from_fn(|n| columns[n][index]);
        Particle::new([sign * charge, mass, share / charge, temperature, by_density, by_temperature])
    };
    Ok((0..count).map(particle).collect())
}

/// ln Λ of a species with itself, by the rules of the NRL formulary that GKV uses.
fn coulomb_logarithm(particle: &Particle, density: f64, temperature: f64) -> f64 {
    let (per_cubic_centimetre, electronvolts) =
        (1e-6 * density * particle.density, 1e3 * temperature * particle.temperature);
    if particle.charge < 0.0 {
        23.5 - (per_cubic_centimetre.sqrt() * electronvolts.powf(-1.25)).ln() - 0.25 * (electronvolts.ln() - 2.0).abs()
    } else {
        23.0 - (particle.charge.powi(3) * (2.0 * per_cubic_centimetre).sqrt() / electronvolts.powf(1.5)).ln()
    }
}
