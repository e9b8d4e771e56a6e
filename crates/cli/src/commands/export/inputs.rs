//! A surface as the input of another code.

use super::fields::Files;
use catalogue::Case;
use import::writers::{Code, Surface};
use plasma::GeometryKind;
use run::summary::Summary;

/// The wavenumber that stands for turbulence, in the main species' gyroradius.
const USUAL_KY: f64 = 0.3;

/// For the fastest mode of a run, or else the case's first. Adds where the input's physics is not the case's.
pub fn files(
    code: Code,
    case: &Case,
    tube: &flux_tube::Setup,
    summary: Option<&Summary>,
    reasons: &mut Vec<String>,
) -> Files {
    let modes = summary.into_iter().flat_map(|summary| &summary.modes);
    let fastest =
        modes.filter_map(|mode| Some((mode.growth_rate?, mode.kx, mode.ky))).max_by(|a, b| a.0.total_cmp(&b.0));
    let (kx, ky) = fastest
        .map(|(_, kx, ky)| (kx, ky))
        .or(tube.wavenumbers().first().map(|own| (own.0, own.1)))
        .filter(|own| own.1 > 0.0)
        .unzip();
    let ky = ky.unwrap_or(USUAL_KY / tube.plasma().main_species().gyroradius());
    let surface = Surface::new(tube.line(), tube.plasma(), tube.physics(), ky);
    let written = surface.ok_or("it must be of a tokamak's surface, with electrons and kinetic ions")?.write(code);
    let is_model = matches!(case.geometry_kind(), Some(GeometryKind::SAlpha | GeometryKind::Circular));
    let others = [
        (is_model, "the surface is Miller's circle, whose growth rates differ from this model's"),
        (kx.is_some_and(|kx| kx != 0.0), "kx is 0"),
        (tube.physics().nonlinear, "the run is linear"),
    ];
    let losses = written
        .losses
        .iter()
        .map(|loss| &**loss)
        .chain(others.into_iter().filter_map(|(applies, what)| applies.then_some(what)));
    reasons.extend(losses.map(|loss| format!("in {}, {loss}", written.file)));
    Ok(vec![(written.file.into(), written.text.into())])
}
