//! stella's modes or box, and the ends of its tube.

use super::version::Version;
use crate::draft::{Draft, Grid, MAX_MODES, dealiased, spaced};
use crate::gs2::{Ends, check_ends, ky_range};
use crate::input::{Input, within};
use formats::Result;
use std::f64::consts::{SQRT_2, TAU};

const RANGE: &str = "kxky_grid_range kt_grids_range_parameters";

/// The shear of a tube that has none but whose ends are open, since Gyrant joins them where there is none at all.
const TRACE_SHEAR: f64 = 1e-6;

/// Returns stella's x over (q/r) ψ/B_ref.
pub fn convert(input: &mut Input, draft: &mut Draft, version: Version) -> Result<f64> {
    let boxed = input.choice("grid_option", &[("default|range", false), ("box|nonlinear|annulus", true)])?;
    let nonlinear = input.flag("include_nonlinear nonlinear", version == Version::V1 && boxed)?;
    if nonlinear && !boxed {
        input.lose("include_nonlinear nonlinear", "turbulence needs a box of modes");
    } else if version == Version::V1 && !boxed && !input.has("include_nonlinear") {
        draft.note("the run is linear: stella's nonlinear term is on by default, but a range of modes has none");
    }
    let ends = ends(input, draft)?;
    let stretch = if input.flag("q_as_x", false)? { draft.tube()?.shear.unwrap_or(1.0) } else { 1.0 };
    if !boxed {
        range(input, draft, stretch)?;
    } else if nonlinear {
        let grid = grid(input, draft, ends, stretch)?;
        // stella goes on until both of its limits are passed.
        let [steps, step, end] = input.each([("nstep", 0.0), ("delt", 0.03), ("tend", 0.0)])?;
        draft.turbulence(&grid, Some(end.max(steps.max(0.0) * step) / SQRT_2));
        if !draft.is_analytic() && input.word("twist_shift_option boundary_option", "") != "stellarator" {
            draft.note("the ends are linked by the shear at the ends, where this input links them by the mean shear");
        }
        input.expect("include_parallel_nonlinearity", "false", "a flux tube has no such term");
        input.expect("suppress_zonal_interaction", "false", "zonal flows cannot be removed");
    } else {
        let grid = grid(input, draft, ends, stretch)?;
        draft.linear_box(&grid, ends == Ends::Linked)?;
    }
    check_ends(input, draft, ends, "boundary_option")?;
    // With shear, a phase at the ends only moves the box along x.
    if boxed && ends == Ends::Periodic {
        let what = "the ends of the tube join with no phase";
        input.expect("phase_shift_angle", "0", what);
        input.expect("randomize_phase_shift", "false", what);
        input.positive("rhostar")?.inspect(|_| input.lose("rhostar", what));
    }
    input.inactive(
        "naky nakx aky_min aky_max akx_min akx_max theta0_min theta0_max kyspacing_option nx ny x0 y0 jtwist jtwistfac \
         phase_shift_angle randomize_phase_shift shat_zero grad_x_grad_y_zero dkx_over_dky \
         include_parallel_nonlinearity suppress_zonal_interaction",
    );
    draft.note("v_ref is √(T/m): ky is the input's over √2, and rates are √2 times its own");
    Ok(stretch)
}

/// Linked ends become periodic where the shear is too weak to link them.
fn ends(input: &mut Input, draft: &mut Draft) -> Result<Ends> {
    let options = [
        ("default|zero|unconnected", Ends::Open),
        ("periodic|self-periodic", Ends::Periodic),
        ("linked|stellarator", Ends::Linked),
    ];
    let ends = input.choice("boundary_option", &options)?;
    input.expect("twist_shift_option", "default|standard|stellarator", "only a tube with no shear has periodic ends");
    let Some(shear) = draft.tube()?.shear.filter(|_| draft.is_analytic()) else { return Ok(ends) };
    if ends != Ends::Open && shear.abs() <= input.or("shat_zero", 1e-5)? {
        draft.set("geometry.magnetic_shear", 0.0);
        draft.note("stella takes a shear of up to `shat_zero` for none, and makes the tube periodic");
        return Ok(Ends::Periodic);
    }
    if shear == 0.0 {
        draft.set("geometry.magnetic_shear", TRACE_SHEAR);
        draft.note("a trace of shear keeps the ends of the tube open, as they are in the input");
    }
    Ok(ends)
}

/// Every ky has the same kx. Ballooning angles give them at the first ky.
fn range(input: &mut Input, draft: &mut Draft, stretch: f64) -> Result<()> {
    let (tube, count) = (draft.tube()?, input.count(&within(RANGE, "nakx"), Some(1), MAX_MODES)?);
    let ky: Vec<f64> = ky_range(input, RANGE)?.iter().map(|ky| ky / SQRT_2).collect();
    let [first, last] = input.each([("theta0_min", 0.0), ("theta0_max", -1.0)])?;
    let kx = if last < first {
        let [first, last] = input.each([("akx_min", 0.0), ("akx_max", -1.0)])?;
        spaced(first, last, count).iter().map(|kx| -kx * stretch * tube.unit_field / SQRT_2).collect()
    } else if [first, last] == [0.0; 2] {
        Vec::new()
    } else {
        let least = ky.first().copied().unwrap_or(0.0);
        let kx: Option<_> =
            spaced(first, last, count).iter().map(|&angle| tube.radial_wavenumber(angle, least)).collect();
        kx.unwrap_or_else(|| {
            input.lose("theta0_max", "the kx of a ballooning angle is not known without the equilibrium");
            Vec::new()
        })
    };
    draft.modes(&ky, &kx);
    Ok(())
}

fn grid(input: &mut Input, draft: &Draft, ends: Ends, stretch: f64) -> Result<Grid> {
    let Some(length) = input.positive("y0")? else {
        return Err(input.fault("y0", "must give the width of a flux tube's box"));
    };
    let (tube, ky_min) = (draft.tube()?, 1.0 / (SQRT_2 * length));
    let modes = dealiased([input.count("nx", Some(1), MAX_MODES)?, input.count("ny", Some(1), MAX_MODES)?]);
    let kx_min = if ends == Ends::Linked {
        // The shift of kx/ky along the tube, and the one from which stella picks `jtwist`, in its own x.
        let local = input.word("twist_shift_option boundary_option", "") == "stellarator";
        let shift =
            if local { tube.end_shift() } else { tube.shear.map(|s| (TAU * s * tube.turns * tube.unit_field).abs()) };
        let each = tube.unit_field * stretch.abs() * if draft.is_analytic() { tube.turns } else { 1.0 };
        let (given, factor) = (input.optional("jtwist")?.filter(|&links| links >= 1.0), input.or("jtwistfac", 1.0)?);
        let links = |shift: f64| given.unwrap_or((factor * (shift / each).round().max(1.0)).round().max(1.0));
        shift.map(|shift| ky_min * shift / links(shift))
    } else {
        Some(tube.unit_field * stretch.abs() * input.positive("x0")?.map_or(ky_min, |width| 1.0 / (SQRT_2 * width)))
    };
    Ok(Grid { ky_min, kx_min, modes: Some(modes) })
}
