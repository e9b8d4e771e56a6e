//! The passes of [collisions](crate::collisions) over the threads' markers.

use super::state::{Engine, Phase};
use super::step::Totals;
use crate::collisions::{self, Bins, Collider, HeatFlow, Pair, Sums};
use crate::markers::{BLOCK, MOMENT, POLOIDAL, RADIUS, TOROIDAL, VELOCITY, VOLUME, WEIGHT};
use equations::maxwellian;
use global::Shells;
use numerics::simd::Real;

/// Those of one species, by tile.
type Colliders = Vec<Vec<Collider>>;

impl<T: Real> Engine<T> {
    fn colliders(&self, species: usize, bins: &Bins<'_>) -> Colliders {
        let (own, flow, fields) = (&self.model.plasma.kinetic[species], self.model.flow, bins.toroidal_fields());
        let (scheme, shells) = (&self.scheme, Shells::new(&self.model.plasma, self.model.radial_cells));
        let driven = self.model.is_neoclassical();
        let slopes: Vec<f64> = self.solution.field.flows(shells).collect();
        parallel::map(&self.tiles[species], |tile| {
            let mut list = Vec::with_capacity(tile.count);
            scheme.observe(species, &tile.state, tile.count, false, &mut |index, marker| {
                let place =
                    [RADIUS, POLOIDAL, TOROIDAL].map(|row| tile.state[index / BLOCK][row][index % BLOCK].to_f64());
                let temperature = own.profiles.temperature.value(marker.radius);
                let thermal_speed = (temperature / own.species.mass).sqrt();
                let drive = driven.then(|| {
                    let [density, heat] = own.profiles.named().map(|(_, profile)| profile.gradient(marker.radius));
                    let force = own.species.charge * slopes[shells.of(marker.radius)] / temperature;
                    marker.background
                        * marker.drift
                        * (maxwellian::drive(density, heat, marker.energy / temperature) - force)
                });
                let bin = bins.of(place);
                let flow = flow.map_or(0.0, |own| own.at(marker.radius)[0] * fields[bins.shell_of(bin)] / marker.field);
                // In single precision, so that a rounding error in a double seldom changes it.
                let name =
                    place.iter().fold(0_u64, |name, &part| name.rotate_left(21) ^ u64::from((part as f32).to_bits()));
                list.push(Collider {
                    bin,
                    name,
                    velocity: [marker.speed - flow, (2.0 * marker.moment * marker.field).sqrt()]
                        .map(|part| part / thermal_speed),
                    thermal_speed,
                    flow,
                    field: marker.field,
                    weight: marker.weight,
                    background: marker.background,
                    drive: drive.unwrap_or(0.0),
                    shapes: Default::default(),
                });
            });
            list
        })
    }

    /// The neoclassical drive adds no charge to a surface, but for its noise, which would act as a torque. This takes that back.
    fn refund(&self, colliders: &mut Colliders, bins: &Bins<'_>, time: f64) {
        let sums = self.total(parallel::map(&*colliders, |tile| {
            let mut sums = vec![[0.0; 2]; bins.radii().count()];
            for marker in tile {
                let [drive, background] = &mut sums[bins.shell_of(marker.bin)];
                (*drive, *background) = (*drive + marker.drive, *background + marker.background);
            }
            sums
        }));
        parallel::for_each(colliders, |tile| {
            for marker in tile {
                let [drive, background] = sums[bins.shell_of(marker.bin)];
                marker.weight -= time * drive * marker.background / background;
            }
        });
    }

    /// Gives the markers their new velocities and weights, and the volumes that keep their p.
    fn keep(&mut self, species: usize, colliders: Colliders) {
        let splines = self.model.splines.is_some();
        parallel::for_each(self.tiles[species].iter_mut().zip(colliders), |(tile, colliders)| {
            for (index, marker) in colliders.into_iter().enumerate() {
                let (block, lane) = (&mut tile.state[index / BLOCK], index % BLOCK);
                let [velocity, moment, volume] = [VELOCITY, MOMENT, VOLUME].map(|row| block[row][lane].to_f64());
                let unit = if splines { 1.0 } else { marker.field };
                let before = (velocity * unit - marker.flow).powi(2) + 2.0 * moment * marker.field;
                let [along, across] = marker.velocity.map(|part| part * marker.thermal_speed);
                let rise = 0.5 * (along * along + across * across - before) / marker.thermal_speed.powi(2);
                let new = [
                    (along + marker.flow) / unit,
                    0.5 * across * across / marker.field,
                    volume * rise.exp(),
                    marker.weight,
                ];
                for (row, value) in [VELOCITY, MOMENT, VOLUME, WEIGHT].into_iter().zip(new) {
                    block[row][lane] = T::from_f64(value);
                }
            }
        });
    }

    fn collide_markers(&mut self, time: f64, step: u64) {
        let (model, bins, kicks) = (&self.model, Bins::new(&self.model), collisions::kicks(&self.model, time));
        let heat_flow = self.heat_flow.get_or_init(HeatFlow::new);
        let mut all: Vec<Colliders> = model.species().map(|species| self.colliders(species, &bins)).collect();
        if model.is_neoclassical() {
            all.iter_mut().for_each(|colliders| self.refund(colliders, &bins, time));
        }
        let (mut draw, seed) = (0, model.seed);
        let pairs = || model.species().flat_map(|first| (0..=first).map(move |second| [first, second]));
        for [first, second] in (0..kicks).flat_map(|_| pairs()) {
            let sides = &[[first, second], [second, first]][..1 + usize::from(first != second)];
            let kicked = sides.iter().map(|&side| {
                let pair = Pair::new(model, (&bins, heat_flow), side, time / f64::from(kicks));
                draw += 1;
                let sums = parallel::map(&mut all[side[0]], |tile| {
                    let mut sums = vec![Sums::default(); bins.count()];
                    tile.iter_mut().for_each(|marker| pair.kick(marker, (seed, [step as u32, draw]), &mut sums));
                    sums
                });
                (side[0], pair, self.total(sums))
            });
            let kicked: Vec<_> = kicked.collect();
            for ((species, pair, sums), (.., others)) in kicked.iter().zip(kicked.iter().rev()) {
                let factors = Vec::from_iter((0..bins.count()).map(|bin| pair.factors(bin, &sums[bin], &others[bin])));
                parallel::for_each(&mut all[*species], |tile| {
                    for marker in tile {
                        let each = factors[marker.bin].iter().zip(marker.shapes).map(|(factor, shape)| factor * shape);
                        marker.weight += marker.background * each.sum::<f64>();
                    }
                });
            }
        }
        all.into_iter().enumerate().for_each(|(species, colliders)| self.keep(species, colliders));
    }

    /// Collides for this time, after the step with this number.
    pub fn collide(&mut self, time: f64, step: u64, totals: &mut Totals) {
        self.timed(Phase::Sources, |own| own.collide_markers(time, step));
        self.book_sources(totals);
    }
}
