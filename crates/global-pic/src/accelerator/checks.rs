//! A device's kernels against the CPU's.

use crate::aligned::FieldAligned;
use crate::engine::{Engine, Ledger, Population};
use crate::markers::{BLOCK, MOVING, PARTS, VELOCITY};
use crate::model::Model;
use crate::plan::Ranks;
use crate::scheme::Scheme;
use crate::settings::Setup;
use crate::sources::Dose;
use crate::spline::Splines;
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
fn parts<T: Real, M: Scheme<T>>(engine: &mut Engine<T, M>, species: usize, speed: f64) -> [Vec<f64>; MOVING] {
    let mut rows = engine.offloaded_markers(species);
    for tile in &engine.tiles[species] {
        rows.extend(
            (0..tile.count).flat_map(|place| tile.state[place / BLOCK].each_ref().map(|row| row[place % BLOCK])),
        );
    }
    std::array::from_fn(|part| {
        let unit = if part == VELOCITY { speed } else { 1.0 };
        let mut values: Vec<f64> = rows.iter().skip(part).step_by(PARTS).map(|value| value.to_f64() / unit).collect();
        values.sort_by(f64::total_cmp);
        values
    })
}

fn results_of<T: Real, M: Scheme<T>>(model: &Model, step: f64, device: Option<&Device>) -> io::Result<Results> {
    let (mut engine, mut found) =
        (Engine::<T, M>::new(model, &Ranks::new(model, &Communicator::single(), 1, device))?, Results::new());
    let (plasma, [inner, outer], mut ledger) = (&model.plasma, model.plasma.torus.annulus.range, Ledger::default());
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
    found.push(("moments", cast_slice(&engine.moments(Shells::new(plasma, 7)).concat()).to_vec()));
    found.push(("noise", vec![engine.noise()]));
    engine.step(step, &mut ledger)?;
    engine.sort()?;
    let pushed: Vec<_> = model
        .species()
        .map(|species| parts(&mut engine, species, plasma.kinetic[species].species.thermal_speed()))
        .collect();
    for (part, name) in PUSHED.into_iter().enumerate() {
        found.push((name, pushed.iter().flat_map(|parts| &parts[part]).copied().collect()));
    }
    found.push(("deposit in a push", cast_slice(engine.scheme.stored()[0].1).to_vec()));
    found.push(("work", ledger.work.into()));
    engine.rescale(0.5);
    engine.relax(Dose { decay: 0.2, relaxation: 0.3, refund: step, neutralise: true }, &mut ledger);
    found.push(("sources", cast_slice(engine.scheme.stored()[0].1).to_vec()));
    Ok(found)
}

/// What each pass makes of markers that are wholly random.
pub fn random_results(setup: &Setup, device: Option<&Device>) -> io::Result<Results> {
    let (model, step) = (&setup.models[0], setup.timing.step);
    match (model.precision, model.splines.is_some()) {
        (Precision::F32, false) => results_of::<f32, FieldAligned<f32>>(model, step, device),
        (Precision::F64, false) => results_of::<f64, FieldAligned<f64>>(model, step, device),
        (Precision::F32, true) => results_of::<f32, Splines<f32>>(model, step, device),
        (Precision::F64, true) => results_of::<f64, Splines<f64>>(model, step, device),
    }
}
