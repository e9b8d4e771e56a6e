//! The inputs of the Fortran GTC and of GTC-P. Both have B = 1/(1 + r cos θ), a flat background and a shaped drive.
//!
//! The reference length is R₀, and the reference mass and temperature are the ion's.

use crate::draft::{Draft, Particle};
use crate::input::Input;
use formats::namelist::{self, Entry};
use formats::{FormatError, Result, excerpt};

/// The gyroradius in centimetres of a proton of 1 eV in 1 gauss, as GTC rounds it.
const PROTON_GYRORADIUS: f64 = 102.0;
const MOST: u32 = 1_000_000_000;

/// The defaults in which the two codes differ. GTC-P cannot change them.
struct Variant {
    /// In L_T/v_t.
    step: f64,
    density_gradient: Option<f64>,
    parallel_nonlinearity: f64,
    /// The r/a at which `mthetamax` counts points, if not on the outermost ring.
    counted_at: Option<f64>,
}

pub fn convert_fortran(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let variant = Variant { step: 0.2, density_gradient: None, parallel_nonlinearity: 0.0, counted_at: Some(0.5) };
    convert(input, draft, &variant)?;
    draft.put("global_pic.markers_per_cell", input.count("micell", Some(2), MOST)?);
    input.expect("nhybrid", "0", "the electrons of a field-aligned mesh are adiabatic");
    input.expect("flow0 flow1 flow2", "0", "a global run has no background flow");
    input.expect("iload", "0", "GTC's non-uniform background is not among the profiles");
    input.numerical("msnap ndiag npartdom stdout umax track_particles nptrack rng_control nmode mmode");
    input.inactive("mecell ncycle aelectron qelectron kappate edensity0");
    Ok(())
}

pub fn convert_princeton(input: &mut Input, draft: &mut Draft) -> Result<()> {
    for key in ["mstep", "mpsi", "mthetamax", "mzetamax", "r0"] {
        input.number(key)?;
    }
    convert(
        input,
        draft,
        &Variant { step: 0.15, density_gradient: Some(2.2), parallel_nonlinearity: 1.0, counted_at: None },
    )?;
    draft.note(
        "GTC-P's command line has the markers in a cell, and may have more planes: \
         set `global_pic.markers_per_cell` and `toroidal_cells`",
    );
    input.numerical("npe_radiald");
    Ok(())
}

fn convert(input: &mut Input, draft: &mut Draft, variant: &Variant) -> Result<()> {
    draft.put("solver", "global-pic");
    let (minor, inner, outer) = (input.or("a", 0.358)?, input.or("a0", 0.1)?, input.or("a1", 0.9)?);
    draft.put("geometry.kind", "s-alpha");
    draft.set("geometry.major_radius", 1.0);
    draft.set("geometry.minor_radius", minor);
    draft.set("geometry.radius", input.or("rc", 0.5)? * (inner + outer) * minor);
    draft.set_list("geometry.radial_range", [inner * minor, outer * minor]);
    draft.set_list("geometry.safety_factor", [input.or("q0", 0.854)?, input.or("q1", 0.0)?, input.or("q2", 2.184)?]);
    draft.put("profiles.model", "flat-background");
    draft.set("profiles.drive_width", input.or("rw", 0.35)? * (outer - inner) * minor);
    if input.or("nbound", 4.0)? == 0.0 {
        input.lose("nbound", "the radial boundaries cannot be periodic");
    }
    if input.or("tauii", -1.0)? > 0.0 {
        input.lose("tauii", "a global PIC run has no collisions");
    }

    let (charge, drive) = (input.or("qion", 1.0)?, input.or("kappati", 6.9)?);
    let density_gradient = input.product("kappan")?.or(variant.density_gradient).unwrap_or(0.319 * drive);
    let ions = [Particle::new([charge, 1.0, 1.0, 1.0, density_gradient, drive])];
    draft.species(&ions, "");
    // Its field equation has the electrons' response as `tite` times the ions'.
    draft.adiabatic(&ions, input.or("tite", 1.0)? * charge * charge, 1.0);
    let momentum = (input.or("aion", 1.0)? * input.or("temperature", 2500.0)?).sqrt();
    draft.set("physics.rho_star", PROTON_GYRORADIUS * momentum / (input.or("b0", 19100.0)? * input.or("r0", 93.4)?));

    let (parallel, zonal) = (input.or("paranl", variant.parallel_nonlinearity)?, input.or("mode00", 1.0)?);
    if input.or("nonlinear", 1.0)? > 0.5 {
        draft.put("physics.nonlinear", true);
        draft.put("global_pic.parallel_nonlinearity", parallel != 0.0);
        draft.put("global_pic.zonal_flows", zonal != 0.0);
        draft.note("the filter, noise control and heat source are Gyrant's own");
    } else {
        let mut modes = input.numbers("nmode")?;
        if modes.is_empty() {
            return Err(input.fault("nmode", "is missing, and a linear run needs it"));
        }
        modes.sort_by(f64::total_cmp);
        modes.dedup();
        draft.set_list("modes.toroidal", modes);
    }

    let points = f64::from(input.count("mthetamax", Some(640), MOST)?) * outer / variant.counted_at.unwrap_or(outer);
    draft.put("global_pic.radial_cells", input.count("mpsi", Some(90), MOST)?);
    draft.put("global_pic.poloidal_cells", points.round() as u32);
    draft.put("global_pic.toroidal_cells", input.count("mzetamax", Some(64), MOST)?);
    draft.put("global_pic.integrator", "rk2");
    draft.set("time.step", input.or("tstep", variant.step)? / drive);
    draft.put("time.steps", input.count("mstep", Some(1500), MOST)?);
    input.numerical("irun");
    Ok(())
}

/// GTC-P's lines of a key and a value. One of its own files starts with a terminal's escape code, before a comment.
pub fn entries(text: &str) -> Result<Vec<Entry>> {
    let lines = text.lines().zip(1..).map(|(text, line)| (text.split(['#', '!', '/']).collect::<Vec<_>>(), line));
    let mut entries = Vec::new();
    for (parts, line) in lines {
        match parts[0].split_whitespace().collect::<Vec<_>>()[..] {
            _ if entries.len() == namelist::MAX_VALUES => {
                return Err(FormatError::at(line, format!("there are more keys than the limit of {}", entries.len())));
            }
            [key, value] => {
                entries.push(Entry {
                    group: String::new(),
                    occurrence: 0,
                    key: key.to_lowercase(),
                    values: vec![value.into()],
                    line,
                });
            }
            [] => {}
            [word] if parts.len() > 1 && word.contains(';') => {}
            _ => return Err(FormatError::at(line, format!("`{}` is not a key and a value", excerpt(parts[0].trim())))),
        }
    }
    Ok(entries)
}
