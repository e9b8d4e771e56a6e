//! Collisions between ions, linear about the local Maxwellian M.
//!
//! The part of δf/M that is a polynomial up to the fifth degree relaxes by [Landau's operator](landau), which sets the
//! viscosity and the heat conductivity. Ranks that split μ need only sum its twelve moments. The finer rest diffuses in v∥
//! (Dif-Pradalier et al., Phys. Plasmas 18, 062309 (2011)), by Crank and Nicolson's step:
//!
//! ```text
//! C = ∂/∂v∥ [D M ∂(δf/M)/∂v∥],      D = (ν_D v⊥² + ν∥ v∥²)/2,      x² = mv²/2T
//! ν_D = ν [erf x − G(x)]/x³,      ν∥ = 2ν G(x)/x³,      ν ∝ n/T^1.5
//! ```
//!
//! With several species, D is the sum of that of each, and the moments also [pass between them](exchange).
//!
//! The two parts are orthogonal on the grid. So a step keeps particles, momentum and energy, and never raises ∫ δf²/M.

mod exchange;
mod landau;
mod offload;
mod ring;

use crate::layout::{Layout, by_column};
use crate::model::{Model, exchanges};
use device::Array;
use exchange::Exchange;
use landau::COUNT;
use numerics::dispatch;
use numerics::simd::Real;
use offload::Collider;
use parallel::PerThread;
use ring::{Ring, Scratch};
use std::io;

struct Ions {
    model: Model,
    rings: Vec<Ring>,
    /// `[r][φ][polynomial][χ]`: the moments, and what the diffusion adds to them.
    sums: Vec<f64>,
    made: Vec<f64>,
}

pub struct Collisions {
    species: Vec<Ions>,
    /// Those between like particles, over ν.
    rates: Vec<f64>,
    /// By ring, if there are several species.
    exchanges: Vec<Exchange>,
    scratch: PerThread<Scratch>,
    /// By species, if there is a device.
    colliders: Vec<Collider>,
}

impl Collisions {
    pub fn new<T: Real>(model: &Model, layout: &Layout) -> io::Result<Self> {
        let grid = &model.grid;
        let local = |ring: usize| Vec::from_iter(model.plasma.kinetic.iter().map(|own| own.at(grid.radius(ring))));
        let zeros = || vec![0.0; layout.rings.len() * grid.planes * COUNT * grid.angles];
        let ions = |model: Model| Ions {
            rings: parallel::map(layout.rings.clone(), |ring| {
                Ring::new(&model, grid.radius(ring), &local(ring), layout.moments.clone())
            }),
            sums: zeros(),
            made: zeros(),
            model,
        };
        let species: Vec<Ions> = model.species().into_iter().map(ions).collect();
        let colliders = layout.device.iter().flat_map(|device| {
            species
                .iter()
                .map(|own| Collider::new::<T>(device, &own.model.grid, &own.rings, [species.len(), own.sums.len()]))
        });
        Ok(Self {
            colliders: colliders.collect::<io::Result<_>>()?,
            species,
            rates: landau::rates().concat(),
            exchanges: parallel::map(if exchanges(&model.plasma) { layout.rings.clone() } else { 0..0 }, |ring| {
                Exchange::new(&local(ring))
            }),
            scratch: PerThread::new(|| io::Result::Ok(Scratch::new(grid)))?,
        })
    }

    /// By ring, the matrix of [`Exchange::change`].
    fn changes(&self, time: f64) -> Vec<Vec<f64>> {
        parallel::map(&self.exchanges, |own| own.change(&self.rates, time))
    }

    /// Takes what each species gets from the others off what its diffusion `made`, which it is then given back.
    fn exchange(&mut self, time: f64) {
        let (changes, grid) = (self.changes(time), self.species[0].model.grid.clone());
        let (sums, made): (Vec<_>, Vec<_>) = self.species.iter_mut().map(|own| (&own.sums, &mut own.made)).unzip();
        let (each, size) = (COUNT * grid.angles, COUNT * sums.len());
        for (species, made) in made.into_iter().enumerate() {
            parallel::for_each(
                made.chunks_mut(grid.planes * each).zip(&changes).enumerate(),
                |(ring, (made, change))| {
                    for (line, made) in made.chunks_mut(grid.angles).enumerate() {
                        let rows = sums.iter().flat_map(|own| {
                            own[(ring * grid.planes + line / COUNT) * each..][..each].chunks(grid.angles)
                        });
                        for (row, factor) in rows.zip(&change[(species * COUNT + line % COUNT) * size..]) {
                            made.iter_mut().zip(row).for_each(|(made, sum)| *made -= factor * sum);
                        }
                    }
                },
            );
        }
    }

    /// Advances all of this rank's blocks of each species.
    pub fn apply<T: Real>(&mut self, layout: &Layout, time: f64, mut states: Vec<&mut [T]>) {
        for pass in 0..3 {
            if pass == 2 {
                self.exchange(time);
            }
            for (Ions { model: Model { grid, level, .. }, rings, sums, made }, state) in
                self.species.iter_mut().zip(&mut states)
            {
                let (blocks, each) =
                    (by_column(state, layout.rings.len() * grid.block(), grid.block()), sums.len() / rings.len());
                let work = rings.iter().zip(blocks).zip(sums.chunks_mut(each).zip(made.chunks_mut(each)));
                parallel::for_each(work, |((ring, mut blocks), (sums, made))| {
                    let (scratch, blocks) = (&mut *self.scratch.mine(), &mut blocks);
                    if pass == 0 {
                        sums.fill(0.0);
                        dispatch!(*level, _ => ring.measure(grid, blocks, sums, scratch));
                    } else if pass == 1 {
                        made.fill(0.0);
                        dispatch!(*level, _ => ring.diffuse((grid, time), blocks, (sums, made), scratch));
                    } else {
                        let relaxation = landau::relaxation(&self.rates, 1.0, ring.rate * time);
                        dispatch!(*level, _ => ring.relax((grid, relaxation.as_chunks().0), blocks, (sums, made), scratch));
                    }
                });
                if pass < 2 {
                    layout.magnetic.sum(if pass == 0 { sums } else { made });
                }
            }
        }
    }

    /// As [`Self::apply`], with an array for each species and μ.
    pub fn apply_on_device<T: Real>(&self, layout: &Layout, time: f64, states: &[&[Array<T>]]) {
        let (items, bytes, between) = (self.species[0].sums.len() / COUNT, states[0][0].bytes(), self.changes(time));
        let moments = |species: usize| {
            let nodes =
                layout.moments.clone().map(move |node| (node as u32, self.species[species].model.grid.moments[node].1));
            states[species].iter().zip(nodes)
        };
        for (species, Collider { tables, sums, made, kernels: [measure, diffuse, ..], .. }) in
            self.colliders.iter().enumerate()
        {
            sums.clear();
            made.clear();
            moments(species).for_each(|(values, (node, weight))| {
                measure.items(items, bytes, &[values, tables, &node, &weight, sums])
            });
            sums.sum_over(&layout.magnetic);
            for ((values, (node, weight)), own) in moments(species).zip(0_u32..) {
                diffuse.items(items, 2 * bytes, &[values, tables, &node, &own, &weight, &time, sums, made]);
            }
            made.sum_over(&layout.magnetic);
        }
        for (species, collider) in self.colliders.iter().enumerate() {
            let Collider { tables, relaxations, changes, sums, made, kernels: [.., exchange, relax, restore] } =
                collider;
            if !between.is_empty() {
                let len = COUNT * COUNT * states.len();
                changes
                    .write(0, &Vec::from_iter(between.iter().flat_map(|ring| &ring[species * len..][..len]).copied()));
                for (other, index) in self.colliders.iter().zip(0_u32..) {
                    exchange.items(items, 3 * sums.bytes(), &[changes, &index, &other.sums, made]);
                }
            }
            let own = self.species[species]
                .rings
                .iter()
                .flat_map(|ring| landau::relaxation(&self.rates, 1.0, ring.rate * time));
            relaxations.write(0, &own.collect::<Vec<_>>());
            relax.items(items, 3 * sums.bytes(), &[tables, relaxations, sums, made]);
            moments(species)
                .for_each(|(values, (node, _))| restore.items(items, 2 * bytes, &[values, tables, &node, made]));
        }
    }
}
