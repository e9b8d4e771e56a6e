//! A device's kernels against the CPU's.

use crate::engine::{Engine, Population, Totals};
use crate::markers::{MOVING, PARTS, VELOCITY};
use crate::model::Model;
use crate::ranks::Ranks;
use crate::setup::Setup;
use crate::sources::SourceStep;
use bytemuck::cast_slice;
use device::{Device, Results};
use global::Shells;
use numerics::random::uniform;
use numerics::simd::Real;
use parallel::Communicator;
use run::Precision;
use std::io;

/// The results that hold each moving part of the markers.
const PUSHED: [&str; MOVING] = [
    "radii after a push and a sort",
    "poloidal angles after them",
    "toroidal angles after them",
    "velocities after them",
    "weights after them",
];

/// Each part of one species' markers in rising order, since a device keeps them in none. Velocities are over `speed`,
/// so that fast species do not hide slow ones.
fn parts<T: Real>(engine: &mut Engine<T>, species: usize, speed: f64) -> [Vec<f64>; MOVING] {
    let mut rows = engine.offload.as_mut().map(|own| own.accelerator.markers(species).copy_all()).unwrap_or_default();
    rows.extend(engine.tiles[species].iter().flat_map(|tile| tile.markers()).flatten());
    std::array::from_fn(|part| {
        let unit = if part == VELOCITY { speed } else { 1.0 };
        let mut values: Vec<f64> = rows.iter().skip(part).step_by(PARTS).map(|value| value.to_f64() / unit).collect();
        values.sort_by(f64::total_cmp);
        values
    })
}

fn results_of<T: Real>(model: &Model, step: f64, device: Option<&Device>) -> io::Result<Results> {
    let (mut engine, mut found) =
        (Engine::<T>::new(model, &Ranks::new(&Communicator::single(), 1, device))?, Results::new());
    let (plasma, [inner, outer], mut totals) = (&model.plasma, model.plasma.torus.annulus.range, Totals::default());
    for species in model.species() {
        let speed = plasma.kinetic[species].species.thermal_speed();
        for number in 0..model.markers_of(species) as u32 {
            let [[r, theta, phi, v], [w, mu, volume, _]] =
                [0, 1].map(|draw| uniform(model.seed, [number, species as u32, draw, 0]));
            let (weight, radius) = (plasma.rho_star * (w - 0.5), inner + (outer - inner) * (0.002 + 0.998 * r));
            let marker =
                [radius, theta - 0.5, phi, 5.0 * speed * (v - 0.5), weight, 3.0 * speed * speed * mu, 1.0 + volume];
            engine.tiles[species][0].push(&marker.map(T::from_f64))?;
        }
        engine.tiles[species][0].pad();
    }
    engine.start()?;
    found.push(("deposit", cast_slice(engine.scheme.stored()[0].1).to_vec()));
    found.push(("potential", engine.section().0.iter().flat_map(|ring| cast_slice(&ring.1).to_vec()).collect()));
    found.push(("zonal potential", engine.field().zonal.clone()));
    found.push(("moments", cast_slice(&Population::moments(&mut engine, Shells::new(plasma, 7)).concat()).to_vec()));
    found.push(("noise", vec![engine.noise()]));
    engine.step(step, &mut totals)?;
    engine.sort()?;
    let pushed: Vec<_> = model
        .species()
        .map(|species| parts(&mut engine, species, plasma.kinetic[species].species.thermal_speed()))
        .collect();
    for (part, name) in PUSHED.into_iter().enumerate() {
        found.push((name, pushed.iter().flat_map(|parts| &parts[part]).copied().collect()));
    }
    found.push(("deposit in a push", cast_slice(engine.scheme.stored()[0].1).to_vec()));
    found.push(("work", totals.work.into()));
    engine.rescale(0.5);
    engine.relax(
        SourceStep { weight_decay: 0.2, temperature_decay: 0.3, buffering: 0.5, zonal_time: step, neutralise: true },
        &mut totals,
    );
    found.push(("sources", cast_slice(engine.scheme.stored()[0].1).to_vec()));
    Ok(found)
}

/// What each pass makes of markers that are wholly random.
pub fn random_results(setup: &Setup, device: Option<&Device>) -> io::Result<Results> {
    let (model, step) = (&setup.models[0], setup.timing.step);
    match model.precision {
        Precision::F32 => results_of::<f32>(model, step, device),
        Precision::F64 => results_of::<f64>(model, step, device),
    }
}
