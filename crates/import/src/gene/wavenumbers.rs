//! GENE's `&box`, and the scans that its script reads from comments.

use super::units::units;
use crate::draft::{Draft, Grid, MAX_MODES, spaced};
use crate::input::Input;
use formats::namelist::number;
use formats::{Result, excerpt};
use std::f64::consts::TAU;

const SCAN: &str = "!scan";

/// `ky_scale` is Gyrant's ky over GENE's.
pub fn convert(input: &mut Input, draft: &mut Draft, ky_scale: f64) -> Result<()> {
    let turns = input.or("n_pol", 1.0)?;
    draft.set("geometry.poloidal_turns", turns);
    let given = if input.has("n0_global") { input.or("kymin", 0.0)? } else { input.number("kymin")? };
    let ky_min = adapted(input, draft, ky_scale * given)?;
    let modes = [input.count("nx0", None, MAX_MODES)?, input.count("nky0", Some(1), MAX_MODES)?];
    let (tube, nonlinear) = (draft.tube()?, input.flag("nonlinear", false)?);
    let shift = tube.end_shift().unwrap_or(0.0) * ky_min;
    // The tubes that one step of ky links, unless the box's width gives them.
    let links = |input: &mut Input| -> Result<f64> {
        let given = input.optional("nexc")?.map(f64::abs).filter(|&links| links > 0.0);
        Ok(given.unwrap_or((0.9 * input.or("lx", 0.0)? * shift / TAU).ceil().max(1.0)))
    };
    if tube.is_shearless() {
        input.expect("n0_global", "-1111", "the ends of a tube with no shear join with no phase");
    } else if input.flag("limit_shat", false)? && TAU / shift > 1.1 * input.or("lx", 0.0)? {
        input.lose("limit_shat", "the shear is not changed to suit the box");
    }
    if nonlinear {
        let kx_min = if tube.is_shearless() { TAU / input.number("lx")? } else { shift / links(input)? };
        draft.turbulence(&Grid { ky_min, kx_min: Some(kx_min), modes: Some(modes) }, input.optional("simtimelim")?);
    } else {
        let first = f64::from(input.count("ky0_ind", Some(1), MAX_MODES)?);
        let harmonics = spaced(first, first + f64::from(modes[1]) - 1.0, modes[1]);
        let least = scan(input, "kymin").map_or(vec![ky_min], |values| values.iter().map(|ky| ky_scale * ky).collect());
        let ky: Vec<f64> = least
            .iter()
            .take(MAX_MODES as usize / harmonics.len().max(1))
            .flat_map(|ky| harmonics.iter().map(move |n| n * ky))
            .collect();
        let mut kx = scan(input, "kx_center").unwrap_or(vec![input.or("kx_center", 0.0)?]);
        if ky == [0.0] && kx == [0.0] {
            kx = vec![TAU / input.number("lx")?];
        } else if ky != [0.0] && !tube.is_shearless() {
            let links = if input.flag("adapt_lx", true)? { 1.0 } else { links(input)? };
            let reach = f64::from((modes[0].max(1) - 1) / 2);
            draft.set("geometry.poloidal_turns", turns * (2.0 * (reach / links).floor() + 1.0));
            if links > 1.0 {
                draft.note("of the linear box, the modes through `kx_center` are kept");
            }
        }
        draft.modes(&ky, &kx);
        if input.word("comp_type", "iv") == "ev" {
            draft.put("flux_tube.eigenmodes", input.count("n_ev", Some(1), 20)?.max(1));
            draft.note("the eigenmodes are the fastest ones, whatever `which_ev` is");
        }
    }
    input.inactive("lx nexc adapt_lx ky0_ind kx_center n0_global");
    Ok(())
}

/// With `adapt_ly`, the least ky is that of a whole toroidal mode number.
fn adapted(input: &mut Input, draft: &mut Draft, ky: f64) -> Result<f64> {
    if !input.flag("adapt_ly", false)? {
        return Ok(ky);
    }
    let gyroradius = match input.or("rhostar", 0.0)? {
        ..0.0 => units(input, "rhostar")
            .map(|[temperature, _, length, field, mass]| 3.2255e-3 * (mass * temperature).sqrt() / (field * length))?,
        0.0 => return Err(input.fault("adapt_ly", "needs `rhostar`")),
        rho_star => rho_star * input.or("minor_r", 1.0)?,
    };
    let step = gyroradius / draft.tube()?.line.map_or(0.0, |line| line.flux_gradient());
    let number = input.optional("n0_global")?.filter(|&number| number != super::FROM_PROFILES);
    let number = number.map_or((ky / step).round(), f64::abs);
    draft.note(format!("`adapt_ly` moves the least ky to that of the toroidal mode number {number}"));
    Ok(number * step)
}

/// The values of a list or a range that follows `!scan`, if they are plain numbers.
fn values(mark: &str) -> Option<Vec<f64>> {
    let (kind, list) = mark.split('!').next()?.split_once(':')?;
    let list: Vec<f64> = list.split(',').map(|value| number(value.trim())).collect::<Option<_>>()?;
    match (kind, &list[..]) {
        ("list", _) => Some(list),
        ("" | "range", &[first, step, last]) => {
            // The end is among the values if the steps reach it but for rounding.
            let steps = ((last - first) / step + 1e-9).floor();
            (0.0..f64::from(MAX_MODES)).contains(&steps).then(|| spaced(first, first + steps * step, steps as u32 + 1))
        }
        _ => None,
    }
}

/// The values over which a wavenumber is scanned, if they can be a linear run's modes.
fn scan(input: &mut Input, key: &str) -> Option<Vec<f64>> {
    if input.flag("adapt_ly", false).ok()? || input.optional(key).is_err() {
        return None;
    }
    input.marked(SCAN).into_iter().find(|(own, ..)| own == key).and_then(|(.., mark)| values(mark))
}

/// GENE's script never runs the value before a scan's mark, so no other scan of a key that matters can be ignored.
pub fn refuse_scans(input: &mut Input, draft: &Draft) {
    for (key, line, mark) in input.marked(SCAN) {
        if draft.is_nonlinear() || !["kymin", "kx_center"].contains(&&*key) || scan(input, &key).is_none() {
            let remedy = "a case has one value; give that, and use `gyrant scan --vary`";
            input.lose_line(line, format!("`{key}` is scanned by `{SCAN}{}`: {remedy}", excerpt(mark)));
        }
    }
}
