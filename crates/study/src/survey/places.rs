//! Where a survey looks, and with which keys.

use catalogue::Case;
use plasma::equilibrium::{Equilibrium, FLUX_RANGE};
use run::{Error, Key};
use serde_json::json;
use std::f64::consts::PI;

const KY: Key<Vec<f64>> = Key::named("modes.ky");
const RADII: [f64; 8] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
/// In the main species' gyroradius: with kinetic electrons, with an adiabatic species, and with that in a stellarator.
const BOTH_SCALES: [f64; 12] = [0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2.0, 4.0, 8.0, 16.0, 32.0];
const ONE_SCALE: [f64; 8] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0];
const RIPPLED: [f64; 6] = [0.3, 0.6, 1.0, 1.5, 2.0, 3.0];
/// A stellarator's kx, and its field lines in half a period.
const TILTS: [f64; 5] = [0.0, -0.4, 0.4, -0.8, 0.8];
const FIELD_LINES: u32 = 5;
const MOST_VALUES: usize = 100;
/// The one grid of a tokamak's survey: turns, points along each, pitches and speeds. docs/studies.md gives its errors.
const GRID: [(&str, usize); 4] = [
    ("geometry.poloidal_turns", 9),
    ("flux_tube.parallel_points", 20),
    ("flux_tube.velocity_points", 12),
    ("flux_tube.magnetic_moment_points", 8),
];

/// One flux tube of a survey.
pub struct Place {
    pub name: String,
    pub rho_toroidal: Option<f64>,
    pub field_line: Option<f64>,
    /// The overrides that make the case this run.
    pub keys: Vec<String>,
}

fn refusal(cause: &str, help: &str) -> Error {
    Error::Refused(format!("{cause}\n  help: {help}"))
}

/// The override that moves the case to this ρ_tor, by whichever key names its surface.
fn surface_key(case: &Case, equilibrium: &dyn Equilibrium, rho: f64) -> String {
    let ends = [*FLUX_RANGE.start(), *FLUX_RANGE.end()];
    let flux = numerics::splines::root(|flux| equilibrium.rho_toroidal(flux) - rho, ends);
    let radius =
        || equilibrium.surface(flux).map_or(f64::NAN, |own| own.facts().radius) / equilibrium.device().minor_radius;
    match ["geometry.flux", "geometry.radius"].map(|key| case.keys.value(key).is_some()) {
        [true, _] => format!("geometry.flux={flux:.6}"),
        [_, true] => format!("geometry.radius={:.6}", radius()),
        _ => format!("geometry.rho_toroidal={rho}"),
    }
}

/// The places and the ky.
pub fn choose(case: &Case, radii: &[f64], wavenumbers: &[f64]) -> Result<(Vec<Place>, Vec<f64>), Error> {
    let tube = case.flux_tube("survey")?;
    if tube.physics().nonlinear || case.keys.get(&KY).is_none() {
        return Err(refusal(
            "a survey is of linear modes, by their ky",
            "remove `physics.nonlinear` and `modes.toroidal`",
        ));
    }
    let sound = |list: &[f64], most: f64| {
        list.len() <= MOST_VALUES && list.is_sorted_by(|a, b| a < b) && list.iter().all(|&own| own > 0.0 && own < most)
    };
    if !sound(radii, 1.0) || !sound(wavenumbers, 1e4) {
        return Err(refusal(
            "--radii or --ky cannot be used",
            "give up to 100 rising numbers above 0, and radii below 1",
        ));
    }
    let file = case.machine().and_then(|machine| machine.geometry.as_ref());
    if file.is_none() && !radii.is_empty() {
        return Err(refusal("--radii needs an equilibrium file", "remove it, or use `gyrant scan`"));
    }
    let stellarator = file.filter(|own| !own.equilibrium.device().axisymmetric);
    let (kinetic, gyroradius) = (tube.plasma().adiabatic.is_none(), tube.plasma().main_species().gyroradius());
    let scaled = |list: &[f64]| Vec::from_iter(list.iter().map(|own| (10.0 * own / gyroradius * 10.0).round() / 100.0));
    let wavenumbers = match wavenumbers {
        [] if stellarator.is_some() => scaled(&RIPPLED),
        [] if kinetic => BOTH_SCALES.into(),
        [] => scaled(&ONE_SCALE),
        given => given.into(),
    };

    // What the case leaves out is a quick look's.
    let mut defaults = vec![("flux_tube.refine", json!([])), ("flux_tube.tolerance", json!(0.1))];
    defaults.extend(["flux_tube.convergence_check", "flux_tube.quasilinear"].map(|key| (key, json!(false))));
    let takes_grid = kinetic && tube.line().field_periods().is_none() && !case.sets("flux_tube.refine");
    defaults.extend(GRID.map(|(key, size)| (key, json!(size))).into_iter().filter(|_| takes_grid));
    defaults.extend(stellarator.map(|_| ("modes.kx", json!(scaled(&TILTS)))));
    let defaults = defaults.into_iter().filter(|(key, _)| !case.sets(key)).map(|(key, value)| format!("{key}={value}"));
    let shared = Vec::from_iter(defaults.chain([KY.to(wavenumbers.clone()).to_string()]));

    let Some(file) = file else {
        let place = Place { name: "the case's surface".into(), rho_toroidal: None, field_line: None, keys: shared };
        return Ok((vec![place], wavenumbers));
    };
    let own = [file.surface.facts().rho_toroidal[0]];
    let moves = stellarator.is_none() || !radii.is_empty();
    let mut places = Vec::new();
    for &rho in if !radii.is_empty() {
        radii
    } else if moves {
        &RADII[..]
    } else {
        &own
    } {
        // The middle of the tube goes from one plane of symmetry to the next.
        let span = stellarator.map(|own| {
            PI * own.surface.facts().rotational_transform.abs() / own.equilibrium.device().field_periods as f64
        });
        let lines = (0..span.map_or(1, |_| FIELD_LINES))
            .map(|n| span.map(|span| (1e4 * span * f64::from(n) / f64::from(FIELD_LINES - 1)).round() / 1e4));
        places.extend(lines.map(|field_line| {
            let surface = moves.then(|| surface_key(case, &*file.equilibrium, rho));
            let keys = surface.into_iter().chain(field_line.map(|label| format!("geometry.field_line={label}")));
            Place {
                name: format!(
                    "ρ_tor = {rho:.3}{}",
                    field_line.map(|label| format!(", α = {label}")).unwrap_or_default()
                ),
                rho_toroidal: Some(rho),
                field_line,
                keys: keys.chain(shared.iter().cloned()).collect(),
            }
        }));
    }
    Ok((places, wavenumbers))
}
