//! GS2's `kt_grids` groups, and the ends of its tube.

use crate::draft::{Draft, Grid, MAX_MODES, dealiased, spaced};
use crate::input::{Input, within};
use formats::Result;
use std::f64::consts::{SQRT_2, TAU};

#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    Open,
    Periodic,
    Linked,
}

#[derive(Clone, Copy)]
enum Layout {
    Single,
    Range,
    Specified,
    Box,
}

/// `field` is Gyrant's B_ref over GS2's.
pub fn convert(input: &mut Input, draft: &mut Draft, nonlinear: bool, field: f64) -> Result<()> {
    let options = [
        ("default|zero|unconnected|alternate-zero", Ends::Open),
        ("periodic|self-periodic|kperiod=1", Ends::Periodic),
        ("linked", Ends::Linked),
    ];
    let (given, tube) = (input.choice("boundary_option", &options)?, draft.tube()?);
    let ends = if tube.shear.is_some_and(|shear| shear.abs() <= 1e-5) { Ends::Periodic } else { given };
    let layouts = [
        ("default|single", Layout::Single),
        ("range", Layout::Range),
        ("specified", Layout::Specified),
        ("box|nonlinear", Layout::Box),
    ];
    let layout = input.choice("grid_option", &layouts)?;
    // Its ky for each toroidal mode number, over ρ*.
    let pitch = 1.0 / (field * tube.line.as_ref().map_or(0.0, |line| line.flux_gradient()));
    match layout {
        Layout::Single => single(input, draft, pitch)?,
        Layout::Range => range(input, draft, pitch)?,
        Layout::Specified => specified(input, draft)?,
        Layout::Box => {
            let grid = grid(input, draft, pitch)?;
            if nonlinear {
                let [steps, step, latest] =
                    input.each([("nstep", 100.0), ("delt", 0.1), ("max_sim_time", f64::INFINITY)])?;
                draft.turbulence(&grid, Some((steps * step).min(latest) / SQRT_2));
            } else {
                draft.linear_box(&grid, ends == Ends::Linked)?;
            }
        }
    }
    if nonlinear && !draft.is_nonlinear() {
        input.lose("nonlinear_mode", "turbulence needs a box of modes");
    }
    check_ends(input, draft, ends, "boundary_option")?;
    input.numerical("kt_grids_specified_parameters.nx kt_grids_specified_parameters.ny");
    let groups = "kt_grids_single_parameters kt_grids_range_parameters kt_grids_specified_* kt_grids_box_parameters";
    let keys = "n0* nn0 aky* akx* theta0* rhostar* naky ntheta0 kyspacing_option nx ny x0 y0 ly jtwist rtwist";
    input.inactive(&within(groups, keys));
    draft.note("v_ref is √(T/m): ky is the input's over √2, and rates are √2 times its own");
    Ok(())
}

/// Gyrant's tube is periodic if it has no shear. Otherwise a mode's ends are open, and a box's are linked.
pub fn check_ends(input: &mut Input, draft: &Draft, ends: Ends, names: &str) -> Result<()> {
    let only_zonal = draft.has_zonal_flows() && !draft.is_nonlinear();
    if ends == Ends::Periodic && !(draft.tube()?.is_shearless() || only_zonal) {
        input.lose(names, "only a tube with no shear has periodic ends");
    } else if ends == Ends::Open && draft.is_nonlinear() {
        input.lose(names, "the ends of a nonlinear box are always linked");
    }
    Ok(())
}

/// The modes with these ky, at these ballooning angles or else these kx, all in GS2's units.
fn modes(input: &mut Input, draft: &mut Draft, ky: &[f64], angles: &[f64], kx: &[f64], group: &str) -> Result<()> {
    let (tube, ky) = (draft.tube()?, ky.iter().map(|ky| ky / SQRT_2).collect::<Vec<_>>());
    let finite: Vec<f64> = ky.iter().copied().filter(|&ky| ky != 0.0).collect();
    let tilted = angles.iter().any(|&angle| angle != 0.0) && !tube.is_shearless();
    let kx: Vec<f64> = match finite[..] {
        [ky] if tilted => angles.iter().filter_map(|&angle| tube.radial_wavenumber(angle, ky)).collect(),
        [_, _, ..] if tilted => {
            let what = "every ky has the same kx, so a ballooning angle is converted only for one; use `modes.kx`";
            input.lose(&within(group, "theta0 theta0_max theta0_min"), what);
            Vec::new()
        }
        _ => kx.iter().map(|kx| -kx * tube.unit_field / SQRT_2).collect(),
    };
    draft.modes(&ky, &kx);
    Ok(())
}

fn single(input: &mut Input, draft: &mut Draft, pitch: f64) -> Result<()> {
    let group = "kt_grids_single_parameters";
    let ky = match input.positive(&within(group, "n0"))? {
        Some(number) => number * pitch * input.or("rhostar_single", 1e-4)?,
        None => input.or(&within(group, "aky"), 0.4)?,
    };
    let angle = input.or(&within(group, "theta0"), 0.0)?;
    // A mode with a ky has its kx from θ₀ alone.
    let kx = if ky == 0.0 || draft.tube()?.is_shearless() { input.or(&within(group, "akx"), 0.0)? } else { 0.0 };
    modes(input, draft, &[ky], &[angle], &[kx], group)
}

/// The ky from `aky_min` to `aky_max` of these groups, in the code's own units.
pub fn ky_range(input: &mut Input, groups: &str) -> Result<Vec<f64>> {
    let [first, last] = input.each(["aky_min", "aky_max"].map(|key| (within(groups, key), 0.0)))?;
    let count = input.count(&within(groups, "naky"), Some(1), MAX_MODES)?;
    let exponential = input.choice("kyspacing_option", &[("default|linear", false), ("exponential", true)])?;
    if exponential && first > 0.0 && count > 1 {
        return Ok(spaced(first.ln(), last.ln(), count).into_iter().map(f64::exp).collect());
    }
    Ok(spaced(first, last, count))
}

fn range(input: &mut Input, draft: &mut Draft, pitch: f64) -> Result<()> {
    let group = "kt_grids_range_parameters";
    let ky = match input.positive("n0_min")? {
        Some(first) => {
            let (last, count) = (input.or("n0_max", 0.0)?, input.count("nn0", Some(1), MAX_MODES)?);
            // GS2 keeps only the first unless `nn0` divides the range.
            let count = if last > first && (last - first) % f64::from(count) == 0.0 { count } else { 1 };
            let step = pitch * input.or("rhostar_range", 1e-4)?;
            input.expect(
                "kyspacing_option",
                "default|linear",
                "toroidal mode numbers are converted only in even steps",
            );
            spaced(first * step, last * step, count)
        }
        None => ky_range(input, group)?,
    };
    let count = input.count(&within(group, "ntheta0"), Some(1), MAX_MODES)?;
    let by_angle = ky.iter().any(|&ky| ky != 0.0) && !draft.tube()?.is_shearless();
    let keys = if by_angle { ["theta0_min", "theta0_max"] } else { ["akx_min", "akx_max"] };
    let [first, last] = input.each(keys.map(|key| (key, 0.0)))?;
    let values = spaced(first, last, count);
    let (angles, kx): (&[f64], &[f64]) = if by_angle { (&values, &[]) } else { (&[], &values) };
    modes(input, draft, &ky, angles, kx, group)
}

fn specified(input: &mut Input, draft: &mut Draft) -> Result<()> {
    let mut column = |count: &str, key: &str, default: f64| -> Result<Vec<f64>> {
        let count = input.count(&within("kt_grids_specified_parameters", count), Some(1), 1000)?;
        (1..=count).map(|index| input.or(&format!("kt_grids_specified_element_{index}.{key}"), default)).collect()
    };
    let (ky, angles) = (column("naky", "aky", 0.4)?, column("ntheta0", "theta0", 0.0)?);
    let by_angle = ky.iter().any(|&ky| ky != 0.0) && !draft.tube()?.is_shearless();
    let kx = if by_angle { Vec::new() } else { column("ntheta0", "akx", 0.0)? };
    modes(input, draft, &ky, &angles, &kx, "kt_grids_specified_element_*")
}

fn grid(input: &mut Input, draft: &Draft, pitch: f64) -> Result<Grid> {
    let key = |key: &str| within("kt_grids_box_parameters", key);
    // A negative length stands for its inverse.
    let step = |length: f64| if length > 0.0 { 1.0 / length } else { -length };
    let ky_min = match (input.positive("ly")?, input.positive(&key("n0"))?.zip(input.positive("rhostar_box")?)) {
        (Some(length), _) => TAU / length,
        (_, Some((number, rho_star))) => number * rho_star * pitch,
        _ => step(input.or("y0", 2.0)?),
    };
    let mut modes = [0; 2];
    for (axis, [own, points]) in [["ntheta0", "nx"], ["naky", "ny"]].into_iter().enumerate() {
        modes[axis] =
            match (input.count(&key(own), Some(0), MAX_MODES)?, input.count(&key(points), Some(0), MAX_MODES)?) {
                (0, 0) => return Err(input.fault(&key(points), &format!("or `{own}` must give the size of the box"))),
                (0, points) => dealiased([points; 2])[axis],
                (modes, _) => modes,
            };
    }
    let tube = draft.tube()?;
    let shear = tube.shear.unwrap_or(0.0);
    let links = input.optional("jtwist")?.filter(|&links| links >= 0.0).unwrap_or((TAU * shear + 0.5).trunc().max(1.0));
    let kx_min = if shear.abs() > 1e-5 {
        if links == 0.0 { ky_min } else { ky_min * TAU * shear.abs() / links }
    } else {
        let (width, ratio) = (input.or("x0", 0.0)?, input.optional("rtwist")?.filter(|&ratio| ratio != 0.0));
        if width == 0.0 { ky_min * step(ratio.unwrap_or(links)) } else { step(width) }
    };
    if links == 0.0 && shear.abs() > 1e-5 {
        input.lose("jtwist", "only a tube with no shear has periodic ends");
    }
    Ok(Grid { ky_min: ky_min / SQRT_2, kx_min: Some(kx_min * tube.unit_field / SQRT_2), modes: Some(modes) })
}
