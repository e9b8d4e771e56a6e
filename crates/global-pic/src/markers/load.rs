//! Quiet loading. A marker's place follows from its number alone: Hammersley's points, shifted by the seed.
//!
//! Markers come in pairs that are mirror images in the midplane, with opposite v∥. Their radial drifts are opposite,
//! so most of their noise in the zonal charge cancels. For a linear mode of a pinch each pair has a twin, a quarter of a
//! wave further round. The wave then finds the same markers at every phase, and θ and φ add no noise.

use super::{PARTS, Tile};
use crate::model::Model;
use global::Start;
use numerics::random::{radical_inverse, uniform};
use numerics::simd::Real;
use std::f64::consts::{PI, TAU};
use std::io;
use std::ops::Range;

/// Energies are drawn from exp(−E/T) at this many times the local temperature: the waves resonate with the tail.
const LOADING_TEMPERATURE: f64 = 2.5;

/// A marker's r, its angles in radians, and its v∥.
#[derive(Clone, Copy)]
pub struct Draw {
    pub radius: f64,
    pub angle: f64,
    pub toroidal: f64,
    pub speed: f64,
}

pub struct Placed {
    pub field: f64,
    pub velocity: f64,
    /// The Jacobian of phase space, with its factor B*∥/B.
    pub jacobian: f64,
}

/// Fills a tile with those of these markers of a species that lie in its band, which is `index` of `count`. The main
/// ion carries the first perturbation.
pub fn load<T: Real>(
    model: &Model,
    species: usize,
    numbers: Range<u64>,
    [index, count]: [usize; 2],
    place: &dyn Fn(Draw) -> Placed,
    tile: &mut Tile<T>,
) -> io::Result<()> {
    let (plasma, torus, own) = (&model.plasma, &model.plasma.torus, &model.plasma.kinetic[species]);
    let ([inner, outer], volume) = (torus.annulus.range, torus.volume());
    let (shifts, markers) = (uniform(model.seed, [0, 0, species as u32, 0]), model.markers_of(species));
    let (area, kept) =
        (outer * outer - inner * inner, 1.0 - (-0.5 * model.max_velocity.powi(2) / LOADING_TEMPERATURE).exp());
    let size = model.initial_amplitude * plasma.rho_star * f64::from(species == 0);
    let perturbation = model.start.perturbation(plasma, size, model.seed);
    let (twins, quarter) = match model.start {
        Start::Helix { poloidal, .. } if !plasma.nonlinear => (2, 0.25 / f64::from(poloidal)),
        _ => (1, 0.0),
    };
    for number in numbers {
        let (pair, side) = (number / (2 * twins), if number % 2 == 0 { 1.0 } else { -1.0 });
        let outward = (radical_inverse::<2>(pair) + shifts[0]).fract();
        if (outward * count as f64) as usize != index {
            continue;
        }
        let [around, pitch, energy] = [
            radical_inverse::<3>(pair) + shifts[1] + quarter * (number / 2 % 2) as f64,
            radical_inverse::<5>(pair) + shifts[2],
            radical_inverse::<7>(pair) + shifts[3],
        ]
        .map(f64::fract);
        let (radius, toroidal) = ((inner * inner + area * outward).sqrt(), (number as f64 + 0.5) / markers as f64);
        // There is more volume outboard.
        let (crowding, (sin, cos)) = (
            (2.0 * radius / torus.annulus.major_radius).min(0.8) * f64::from(!torus.is_pinch()),
            (TAU * (around - 0.5)).sin_cos(),
        );
        let angle = side * (TAU * (around - 0.5) - crowding * sin);
        let [density, temperature] = own.profiles.named().map(|(_, profile)| profile.value(radius));
        let (left, pitch) = (1.0 - kept * energy, side * (2.0 * pitch - 1.0));
        let energy = -LOADING_TEMPERATURE * left.ln();
        let speed = (2.0 * energy * temperature / own.species.mass).sqrt();
        let draw = Draw { radius, angle, toroidal: TAU * toroidal / f64::from(model.wedges), speed: speed * pitch };
        let Placed { field, velocity, jacobian } = place(draw);
        let moment = 0.5 * speed * speed * (1.0 - pitch * pitch) / field;
        let space = jacobian * 0.5 * area / radius * (1.0 - crowding * cos) / volume;
        let share = space * 2.0 * (energy / PI).sqrt() * LOADING_TEMPERATURE * kept / left;
        let weight = share * density * (-energy).exp() * perturbation(radius, angle, draw.toroidal);
        let marker: [f64; PARTS] =
            [radius, angle / TAU, toroidal, velocity, weight, moment, share * temperature.powf(1.5)];
        tile.push(&marker.map(T::from_f64))?;
    }
    tile.pad();
    Ok(())
}
