//! GKW's `input.dat`, by its paper (Peeters et al., Comput. Phys. Commun. 180, 2650 (2009)) and the listing that a run writes.
//!
//! Its unit of length is R₀. Its thermal speed is √(2T/m), so rates grow by √2 and wavenumbers shrink by it.

use crate::draft::{Draft, Grid, MAX_MODES, MAX_SPECIES, Particle, pressure_drop, spaced};
use crate::input::{Input, within};
use formats::Result;
use plasma::miller::{MOST_HARMONICS, Miller};
use std::f64::consts::SQRT_2;

const NUMERICAL_GROUPS: &str = "diagnostic diagnostic_growth_freq eiv_integration gyroaverage header";
const NUMERICAL: &str = "control.* gridsize.* amp_* finit* imod_init init_coef kwid_ini lfinit_radial_dirichlet \
    enforce_quasineutrality mass_conserve cons_type idisp cf_qncheck";
/// Keys that act only in global runs, or with a model that is refused.
const CONDITIONAL: &str = "spcgeneral.* species.* geom.* mode.* rotation.* collisions.* krook.* source_time.* \
    finite_rho_parallel.* lneo* neo_* apply_on_imod";

fn refuse_other_models(input: &mut Input) {
    input.expect("flux_tube spectral_radius", "true", "only spectral flux tubes are converted");
    input.expect("neoclassics", "false", "there is no neoclassical drive");
    input.expect("lpar_vel_nl", "false", "a flux tube has no such term");
    input.expect("tearingmode tm_drive", "false", "there are no imposed islands or currents");
    input.expect("energetic_particles nlkrook modulation", "false", "there are no sources");
    input.expect("finite_rho_parallel.l*", "false", "a flux tube has no terms of higher order in ρ*");
    input.expect("rhostar n_quench no_drive_of no_transfer_*", "0", "a flux tube keeps every mode, and has no ρ*");
    input.expect("background", "maxwell", "every species is a Maxwellian");
    input.expect("shear_profile", "none", "the E×B shear is not converted; set `physics.flow_shear`");
    let terms = "nlphi lampere lbpar lg2f_correction lpoisson lpoisson_zf ltrapdf lvd_grad_phi_fm lvdgradf lve_grad_fm \
        lvpar_grad_df lvpgrphi curv_effect";
    input.expect(terms, "true", "no term can be switched off");
}

/// `drop` is the −dβ/dr of the drifts, unless they take the geometry's.
fn geometry(input: &mut Input, draft: &mut Draft, drop: Option<f64>) -> Result<()> {
    let kinds = [
        ("s-alpha", "s-alpha"),
        ("circ", "circular"),
        ("miller|mxh", "miller"),
        ("slab|slab_periodic|chease|fourier", ""),
    ];
    let (kind, surface) =
        (input.choice("geom_type", &kinds)?, [1.0, input.number("eps")?, input.number("q")?, input.number("shat")?]);
    draft.surface(if kind.is_empty() { "circular" } else { kind }, surface);
    if kind.is_empty() {
        input.lose("geom_type", "only s-alpha, circ, miller and mxh are converted");
    } else if kind == "miller" {
        let keys = ["kappa", "skappa", "delta", "sdelta", "square", "ssquare", "drmil", "dzmil"];
        let [elongation, by_elongation, triangularity, by_skew, square, by_square, shift, rise] =
            input.each(keys.map(|key| (key, f64::from(key == "kappa"))))?;
        let (radius, skew) = (surface[1], [triangularity.asin(), by_skew]);
        let mut shape = Miller {
            centre: [1.0, 0.0],
            shift: [shift, rise],
            radius,
            elongation: [elongation, elongation * by_elongation],
            cosines: Vec::new(),
            sines: vec![[0.0; 2], skew],
        };
        if input.word("geom_type", "") == "mxh" {
            let count = input.count("n_shape", Some(4), 1000)? as usize;
            let mut pairs = |key: &str| {
                let (values, slopes) = (input.numbers(key)?, input.numbers(&format!("{key}_prime"))?);
                let pair = |(n, value): (usize, f64)| [value, radius * slopes.get(n).copied().unwrap_or(0.0)];
                Ok::<_, formats::FormatError>(
                    values.into_iter().enumerate().take(count.min(MOST_HARMONICS + 1)).map(pair).collect(),
                )
            };
            (shape.cosines, shape.sines) = (pairs("c")?, pairs("s")?);
        } else if [square, by_square] != [0.0; 2] {
            shape = draft.with_squareness_in_height(shape, [square, by_square]);
        }
        draft.miller(&shape);
        let given = input.or("gradp", 0.0)?;
        let own = match &*input.word("gradp_type", "beta_prime") {
            "beta_prime_input" => -drop.unwrap_or(0.0),
            "beta_prime" => given,
            _ if given == 0.0 => 0.0,
            _ => {
                input.lose("gradp_type", "only a gradient of β is converted");
                0.0
            }
        };
        draft.set_nonzero("geometry.beta_gradient", own);
    }
    Ok(())
}

/// The kinetic species, and the adiabatic electrons if there are any.
fn species(input: &mut Input) -> Result<(Vec<Particle>, Option<Particle>)> {
    let (count, mut species) = (input.count("number_of_species", Some(1), MAX_SPECIES)?.max(1), Vec::new());
    let adiabatic = input.flag("adiabatic_electrons", true)?;
    for index in 0..count + u32::from(adiabatic) {
        let key = |key: &str| format!("species#{index}.{key}");
        if index < count || input.has(&key("z")) {
            let charge = input.number(&key("z"))?;
            let [mass, density, temperature, by_density, by_temperature] = input.each(
                [("mass", 1.0), ("dens", 1.0), ("temp", 1.0), ("rln", 0.0), ("rlt", 0.0)]
                    .map(|(name, usual)| (key(name), usual)),
            )?;
            species.push(Particle::new([charge, mass, density, temperature, by_density, by_temperature]));
        }
    }
    let electron =
        species.iter().position(|own| own.charge < 0.0).filter(|_| adiabatic).map(|index| species.remove(index));
    if adiabatic && electron.is_none() {
        return Err(input
            .fault("adiabatic_electrons", "needs a `&species` for the electrons; the file may have been cut short"));
    }
    Ok((species, electron))
}

/// Gives the species their rates, and returns the operator.
fn collisions(input: &mut Input, draft: &mut Draft, species: &mut [Particle]) -> Result<&'static str> {
    if !input.flag("control.collisions", false)? {
        return Ok("");
    }
    input.expect("freq_input lorentz", "false", "the rates follow from the species");
    input.expect("selfcollcon pitch_angle", "true", "collisions always scatter in pitch");
    let [length, density, temperature] = input.each([("rref", 1.0), ("nref", 1.0), ("tref", 1.0)])?;
    // The NRL formulary's, for 10¹⁹ m⁻³ and keV.
    let logarithm = |own: &Particle| {
        let (n, t) = (0.1 * density * own.density, temperature * own.temperature);
        if own.charge < 0.0 {
            14.9 - 0.5 * n.ln() + t.ln()
        } else {
            17.3 - (own.charge.powi(3) * (2.0 * n).sqrt() / t.powf(1.5)).ln()
        }
    };
    let rate = match input.flag("freq_override", false)? {
        true => {
            input.or("coll_freq", 0.0)? / logarithm(species.iter().find(|own| own.charge > 0.0).unwrap_or(&species[0]))
        }
        false => 6.5141e-5 * length * density / temperature.powi(2),
    };
    species.iter_mut().for_each(|own| own.collision_frequency = SQRT_2 * rate * logarithm(own) * own.collisionality());
    if species.iter().any(|own| own.charge < 0.0) && input.or("zeff", 1.0)? != 1.0 {
        draft.set("physics.effective_charge", input.or("zeff", 1.0)?);
    }
    let whole = input.flag("en_scatter", true)?
        || input.flag("friction_coll", true)?
        || input.flag("mom_conservation", false)?;
    let operator = if whole { "sugama" } else { "lorentz" };
    draft.note(format!("the nearest to GKW's collisions is `{operator}`, with gyroradius effects"));
    Ok(operator)
}

fn wavenumbers(input: &mut Input, draft: &mut Draft) -> Result<()> {
    draft.set("geometry.poloidal_turns", 2.0 * f64::from(input.count("nperiod", Some(1), 512)?) - 1.0);
    let (tube, count) = (draft.tube()?, input.count("nmod", Some(1), MAX_MODES)?);
    // Its wavenumbers are the true ones at the outboard midplane.
    let [xx, _, yy] = tube.line.as_ref().map_or([1.0; 3], |line| line.metric(0.0).perpendicular);
    let scale = (2.0 * yy).sqrt().recip();
    if input.flag("mode_box", false)? {
        let ky_min = scale * input.number("krhomax")? / f64::from(count.max(2) - 1);
        let (links, radial) = (input.or("ikxspace", 1.0)?.max(1.0), input.count("nx", Some(1), MAX_MODES)?);
        let kx_min = tube.end_shift().filter(|_| !tube.is_shearless()).map(|shift| shift * ky_min / links);
        let grid = Grid { ky_min, kx_min, modes: Some([radial, count.max(2)]) };
        if !input.flag("non_linear", false)? {
            return draft.linear_box(&grid, true);
        }
        draft.turbulence(&grid, None);
        return Ok(());
    }
    input.expect("non_linear", "false", "a nonlinear run needs `mode_box`");
    let ky = Vec::from_iter(input.numbers("kthrho")?.into_iter().take(count as usize).map(|own| scale * own));
    let (Some(&first), angle) = (ky.first(), input.or("chin", 0.0)?) else {
        return Err(input.fault("kthrho", "is missing"));
    };
    let kx = match input.choice("kr_type", &[("chin", true), ("kr", false)])? {
        true => tube.radial_wavenumber(angle, first).unwrap_or(0.0),
        false => input.or("krrho", 0.0)? / (2.0 * xx).sqrt(),
    };
    if angle != 0.0 && ky.len() > 1 {
        input.lose("chin", "every ky has the same kx, so a ballooning angle is converted only for one");
    }
    draft.modes(&ky, &spaced(kx, kx, 1));
    Ok(())
}

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.numerical(&within(NUMERICAL_GROUPS, "*"));
    refuse_other_models(input);
    let (mut species, electron) = species(input)?;
    input.expect("beta_type", "ref", "β must be in the input");
    let beta = input.positive("beta_ref")?.map_or_else(|| input.or("beta", 0.0), Ok)?;
    let drop = match input.choice("betaprime_type", &[("ref", 0), ("sp", 1), ("geom", 2)])? {
        0 => Some(-input.or("betaprime_ref", 0.0)?),
        1 => Some(beta * (pressure_drop(&species) + pressure_drop(electron.as_slice()))),
        _ => None,
    };
    geometry(input, draft, drop)?;
    wavenumbers(input, draft)?;
    let operator = collisions(input, draft, &mut species)?;
    draft.species(&species, operator);
    if let Some(electron) = electron {
        draft.adiabatic(&species, electron.density / electron.temperature, 1.0);
        draft.set_nonzero("species.electron.temperature_gradient", electron.temperature_gradient);
        if draft.has_zonal_flows() {
            input.expect(
                "zonal_adiabatic",
                "true",
                "adiabatic electrons never respond to the surface's mean potential",
            );
        }
    }
    let kept = [input.flag("nlapar", false)?, input.flag("nlbpar", false)?];
    crate::gs2::fields(input, draft, &species, beta, kept, ["nlapar", "nlbpar"]);

    // Its flows are positive along the toroidal field, and its signs are positive clockwise.
    let ([field, current], gradient) =
        (input.each([("signb", 1.0), ("signj", 1.0)])?, input.or("species#0.uprim", 0.0)?);
    for key in (1..species.len()).map(|index| format!("species#{index}.uprim")) {
        if input.or(&key, 0.0)? != gradient {
            input.lose(&key, "all species rotate together");
        }
    }
    let (rotation, centrifugal) =
        (input.or("vcor", 0.0)?, [input.flag("cf_trap", false)?, input.flag("cf_drift", false)?]);
    if rotation != 0.0 {
        input.expect("coriolis", "true", "a rotation always has its Coriolis drift");
        if centrifugal[0] != centrifugal[1] {
            input.lose("cf_trap cf_drift", "the centrifugal force has both its drift and its trapping, or neither");
        } else if centrifugal[0] && input.word("r0_loc", "axis") != "lfs" {
            input.lose("r0_loc", "densities are given at the outboard midplane, as with `lfs`");
        }
    }
    draft.rotation([rotation, gradient].map(|own| SQRT_2 * (field * current).signum() * own), centrifugal[0]);
    draft.field_direction(field > 0.0);
    if let Some(drop) = drop {
        let what = "GKW's drifts do not differ by the equilibrium's own pressure gradient in this input";
        let change = |metric: &mut plasma::Metric| {
            metric.curvature_drift[1] = metric.gradient_drift[1] + 0.5 * drop / metric.field_strength.powi(2);
        };
        if !draft.with_other_drifts(what, change)? {
            input.lose("betaprime_ref betaprime_type", "such drifts need `arrays`, which this tube cannot be");
        }
    }
    input.numerical(NUMERICAL);
    input.inactive(CONDITIONAL);
    Ok(())
}
