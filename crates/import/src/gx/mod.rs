//! GX's input, by the keys and defaults of its `parameters.cu` and its geometry modules.
//!
//! Its units and signs are Gyrant's.

mod entries;
mod geometry;

pub use entries::entries;

use crate::draft::{DOUGHERTY, Draft, Grid, MAX_MODES, MAX_SPECIES, Particle, dealiased};
use crate::gs2;
use crate::input::{Input, within};
use formats::Result;

/// The tables that hold only schemes, dissipation, the start and output. The spectra are those of earlier versions.
const NUMERICAL_TABLES: &str =
    "initialization restart dissipation diagnostics resize wspectra pspectra aspectra qspectra gamspectra phi2spectra";
/// The tables of other models, each of which one key turns on.
const MODELS: &str = "collisional_slab_etg vlasov_poisson ks krehm forcing reservoir";
const NUMERICAL: &str = "time.* controls.* debug ntheta nhermite nlaguerre nontwist exbshear_phase i_share dealias_kz \
    nreal use_nccl use_fft_callbacks damp_ends_widthfrac damp_ends_amp";

pub fn convert(input: &mut Input, draft: &mut Draft) -> Result<()> {
    input.numerical(&within(NUMERICAL_TABLES, "*"));
    input.expect("cetg krehm vp ks hegna use_reservoir", "false", "there is only the gyrokinetic model");
    input.expect("long_wavelength_gk", "false", "gyroradius effects are always whole");
    input.expect("forcing_init", "false", "there is no forcing");
    input.expect("no_fields local_limit", "false", "no term can be switched off");
    input.expect("secondary eqfix", "false", "no mode can be frozen");
    input.expect("fphi", "1", "terms cannot be scaled");
    if input.word("source", "") == "phiext_full" {
        input.expect("phi_ext", "0", "there is no imposed potential");
    }
    input.inactive(&within(MODELS, "*"));

    let species = species(input)?;
    // `iphi00` is the old way to ask for Boltzmann ions (1) or electrons (2).
    let boltzmann = match input.or("iphi00", 0.0)? {
        1.0 => Some(false),
        2.0 => Some(true),
        _ if input.flag("add_boltzmann_species", false)? => {
            Some(input.choice("boltzmann_type", &[("electrons|electron", true), ("ions|ion", false)])?)
        }
        _ => None,
    };
    let given = input.optional("physics.beta")?.filter(|&beta| beta != 0.0);
    let mut beta = given.unwrap_or(input.or("geometry.beta .beta", 0.0)?);
    if boltzmann == Some(true) && beta > 0.0 {
        draft.note("β is 0, as GX makes it when the electrons are Boltzmann");
        beta = 0.0;
    }
    let geometry = geometry::convert(input, draft, &species, beta)?;
    wavenumbers(input, draft, geometry.periodic)?;

    let operator = collisions(input, draft, &species)?;
    draft.species(&species, operator);
    if let Some(electrons) = boltzmann {
        let response = input.positive("tau_fac")?.unwrap_or(input.or("tite", 1.0)?);
        if !draft.adiabatic(&species, response, 1.0) {
            input.lose("add_boltzmann_species iphi00", "a Boltzmann species must be the only one of its sign");
        } else if draft.has_zonal_flows() && electrons != (species[0].charge > 0.0) {
            let what = "adiabatic electrons never respond to the surface's mean potential, and ions always do";
            input.lose("boltzmann_type iphi00", what);
        }
    } else if draft.adiabatic(&species, 1.0, 1.0) {
        input.lose("add_boltzmann_species", "species of one sign need a Boltzmann species of the other");
    }
    if beta > 0.0 {
        // With Boltzmann ions GX leaves out δB∥.
        let kept = [input.factor("fapar", 1.0)?, boltzmann.is_none() && input.factor("fbpar", 1.0)?];
        gs2::fields(input, draft, &species, beta / geometry.field.powi(2), kept, ["fapar beta", "fbpar"]);
    }
    if input.flag("exbshear", true)? {
        let unit_field = draft.tube()?.unit_field;
        draft.set_nonzero("physics.flow_shear", unit_field * input.or("g_exb", 0.0)?);
    }
    if geometry.constant_curvature {
        let drift = [0.0, 1.0 / input.or("rmaj", 1.0)?];
        let what = "the curvature is the same all along the field";
        if !draft.with_other_drifts(what, |metric| (metric.gradient_drift, metric.curvature_drift) = (drift, drift))? {
            input.lose("const_curv geo_option", "a constant curvature needs `arrays`, which this tube cannot be");
        }
    }
    input.inactive(
        "add_boltzmann_species boltzmann_type tau_fac tite z_ion fapar fbpar g_exb ei_colls coll_conservation phi_ext \
         x0 jtwist ikx_single iky_single init_single ikx_fixed iky_fixed t0 tf tprim0 tprimf",
    );
    input.numerical(NUMERICAL);
    Ok(())
}

fn species(input: &mut Input) -> Result<Vec<Particle>> {
    let (count, mut columns) = (input.count("nspecies", Some(1), MAX_SPECIES)?.max(1) as usize, Vec::new());
    let required = |key| (key, None);
    let keys =
        [required("z"), required("mass"), required("dens"), ("temp", Some(1.0)), required("fprim"), required("tprim")];
    for (key, default) in keys.into_iter().chain([("vnewk", Some(0.0))]) {
        let name = within("species", key);
        let column = match default.filter(|_| !input.has(&name)) {
            Some(default) => vec![default; count],
            None => input.numbers(&name)?,
        };
        if column.len() < count {
            return Err(
                input.fault(&name, "needs a value for each of the `nspecies`; the file may have been cut short")
            );
        }
        columns.push(column);
    }
    // The charge says as much.
    input.inactive("species.type");
    let particle = |index: usize| Particle {
        collision_frequency: columns[6][index],
        ..Particle::new(std::array::from_fn(|column| columns[column][index]))
    };
    Ok((0..count).map(particle).collect())
}

/// GX has Dougherty's operator, which is Lenard–Bernstein's with terms that restore momentum and energy.
fn collisions(input: &mut Input, draft: &mut Draft, species: &[Particle]) -> Result<&'static str> {
    if !species.iter().any(Particle::collides) {
        return Ok("");
    }
    let unlike = input.flag("ei_colls", true)? && species.len() > 1 && species.iter().any(|s| s.charge < 0.0);
    if !input.flag("coll_conservation", true)? && !unlike {
        return Ok("lenard-bernstein");
    }
    draft.note(DOUGHERTY);
    Ok("sugama")
}

fn wavenumbers(input: &mut Input, draft: &mut Draft, periodic: bool) -> Result<()> {
    let mut modes = [0; 2];
    for (axis, [own, points]) in [["nkx", "nx"], ["nky", "ny"]].into_iter().enumerate() {
        modes[axis] = match (input.count(own, Some(0), MAX_MODES)?, input.count(points, Some(0), MAX_MODES)?) {
            (0, 0) => return Err(input.fault(points, &format!("or `{own}` must give the size of the box"))),
            (0, points) => dealiased([points; 2])[axis],
            (modes, _) => modes,
        };
    }
    let (tube, ky_min) = (draft.tube()?, 1.0 / input.or("y0", 10.0)?);
    let wanted = input.positive("x0")?.map(|width| tube.unit_field / width);
    let square = tube.unit_field * ky_min;
    let kx_min = match tube.end_shift() {
        _ if periodic => Some(wanted.unwrap_or(square)),
        // `x0` wins over `jtwist`, and moves to the nearest width whose ends link.
        Some(shift) => {
            let given = input.optional("jtwist")?.filter(|&links| links != -1000.0 && wanted.is_none());
            let links = given.map_or((shift * ky_min / wanted.unwrap_or(square)).round(), f64::abs);
            Some(shift * ky_min / links.max(1.0))
        }
        None => wanted,
    };
    let grid = Grid { ky_min, kx_min, modes: Some(modes) };
    if input.flag("physics.nonlinear_mode nonlinear_mode", false)? {
        let steps = input.optional("nstep")?.map(|steps| input.or("dt", 0.05).map(|step| steps * step)).transpose()?;
        let end = [input.optional("t_max")?, steps].into_iter().flatten().reduce(f64::min);
        draft.turbulence(&grid, end);
    } else if input.flag("init_single", false)? {
        let [across, along] = input.each([("ikx_single", 0.0), ("iky_single", 1.0)])?;
        draft.modes(&[along * ky_min], &[-across * kx_min.unwrap_or(square)]);
    } else {
        draft.linear_box(&grid, !periodic)?;
    }
    Ok(())
}
