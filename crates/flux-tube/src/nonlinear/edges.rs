//! Whether turbulence fits in its box.

use super::history::Window;
use crate::keys::Axis;
use crate::setup::Sizes;
use numerics::splines::root;
use std::f64::consts::{E, PI, TAU};

// docs/flux-tube.md gives what turbulence that fits has.
/// The most heat flux at the least and the largest ky, and the most ⟨|φ|²⟩ at the largest kx, each over its peak.
const LONG_WAVES: f64 = 0.6;
const SHORT_WAVES: f64 = 0.1;
const NARROW_EDDIES: f64 = 0.02;
/// The fewest radial correlation lengths across the box.
const EDDIES: f64 = 8.0;

/// Where the autocorrelation of a field with this power at each wavenumber first falls to 1/e. There is none if it does
/// not within half of the box, whose least wavenumber is `least`.
pub fn correlation_length(spectrum: &[(f64, f64)], least: f64) -> Option<f64> {
    const PLACES: u32 = 512;
    let excess =
        |distance: f64| spectrum.iter().map(|(k, power)| power * ((k * distance).cos() - 1.0 / E)).sum::<f64>();
    let far = (1..=PLACES).map(|n| PI / least * f64::from(n) / f64::from(PLACES)).find(|&place| excess(place) < 0.0)?;
    Some(root(excess, [far - PI / least / f64::from(PLACES), far]))
}

/// Each kx with its ⟨|φ|²⟩, of the modes with ky > 0.
pub fn radial_spectrum(window: &Window, sizes: &Sizes) -> Vec<(f64, f64)> {
    let mode = |n: usize| ((n as f64 - sizes.x_harmonics as f64) * sizes.kx_min, window.mean(|own| own.by_kx[n]));
    (0..=2 * sizes.x_harmonics).map(mode).collect()
}

/// The sizes that are too small for the turbulence, each with the sign of that.
pub fn reached(window: &Window, sizes: &Sizes) -> Vec<(Axis, &'static str)> {
    let by_ky = |ky: usize| window.mean(|sample| sample.heat_flux.iter().map(|flux| flux[ky]).sum()).abs();
    let (flux, radial) = (Vec::from_iter((1..=sizes.y_harmonics).map(by_ky)), radial_spectrum(window, sizes));
    let (peak, strongest) =
        (flux.iter().copied().fold(0.0, f64::max), radial.iter().map(|own| own.1).fold(0.0, f64::max));
    let last = 0.5 * (radial[0].1 + radial[radial.len() - 1].1);
    let width = correlation_length(&radial, sizes.kx_min).map_or(f64::INFINITY, |length| EDDIES * length);
    let signs = [
        (flux[0] > LONG_WAVES * peak, Axis::KyMin, "much of the heat flux is at the smallest ky"),
        (
            flux[flux.len() - 1] > SHORT_WAVES * peak,
            Axis::KyModes,
            "the heat flux has not fallen off at the largest ky",
        ),
        (last > NARROW_EDDIES * strongest, Axis::KxModes, "the potential has not fallen off at the largest kx"),
        (width > TAU / sizes.kx_min, Axis::KxMin, "the eddies reach far across the box"),
    ];
    signs.into_iter().filter_map(|(shown, axis, sign)| shown.then_some((axis, sign))).collect()
}

/// The size of what the box may miss of a species' heat flux: as much as its least ky carries, and its highest quarter.
pub fn missed_heat_flux(window: &Window, sizes: &Sizes, species: usize) -> f64 {
    let highest = sizes.y_harmonics + 1 - sizes.y_harmonics.div_ceil(4);
    let [long, short] = [1..2, highest..sizes.y_harmonics + 1]
        .map(|ky| window.mean(|own| own.heat_flux[species][ky.clone()].iter().sum()));
    long.hypot(short)
}

#[test]
fn a_gaussian_spectrum_has_the_length_of_its_transform() {
    // The power exp(−k²L²/4) has the correlation exp(−x²/L²).
    let spectrum: Vec<_> = (-60..=60).map(|n| 0.05 * f64::from(n)).map(|k| (k, (-k * k * 49.0 / 4.0).exp())).collect();
    assert!((correlation_length(&spectrum, 0.05).unwrap() - 7.0).abs() < 1e-9);
    assert_eq!(correlation_length(&[(0.0, 1.0), (0.05, 0.1)], 0.05), None);
}
