//! The markers and their field on one rank, and the order of the phases in a step.

use crate::aligned::{Charge, Mesh, Modes, Node, Poisson, Stencil, Transform};
use crate::markers::{self, BLOCK, Domain, PARTS, RADIUS, Shifter, TOROIDAL, Tile, WEIGHT};
use crate::model::Model;
use crate::moments::{Moments, Observed};
use crate::orbit::Orbits;
use crate::plan::{self, Ranks};
use crate::push::{Kernels, Stage, Tally};
use crate::sources::{self, Dose, Sources, Sums};
use bytemuck::cast_slice_mut;
use fearless_simd::dispatch;
use global::{Field, Section, Shells};
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::simd::Real;
use parallel::share;
use rayon::prelude::*;
use run::Precision;
use run::checkpoint::{Array, Checkpoint};
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Instant;

pub const PHASES: [&str; 8] = ["push", "shift", "sort", "charge", "poisson", "field", "sources", "communication"];

#[derive(Clone, Copy)]
enum Phase {
    /// With the gather before it and the deposit after.
    Push,
    Shift,
    Sort,
    /// From the mesh to the filtered, smoothed modes.
    Charge,
    Poisson,
    /// Back to the mesh.
    Field,
    Sources,
    Communication,
}

/// Sums over all ranks since the start. Energies are per volume, in n_ref T_ref.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Ledger {
    /// Done on the field by streaming, by the magnetic drifts and by the sources.
    pub work: [f64; 3],
    pub crossings: u64,
    /// The Σ w that was taken away to keep the plasma neutral.
    pub removed: f64,
}

/// The markers in each tile of each rank, and the number of toroidal domains.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Census {
    tiles: Vec<Vec<usize>>,
    domains: usize,
}

impl Census {
    pub fn total(&self) -> u64 {
        self.tiles.iter().flatten().sum::<usize>() as u64
    }
}

/// An [`Engine`] of either precision. All ranks call each method together.
pub trait Population: Send {
    /// Loads the markers, and finds their field.
    fn load(&mut self) -> io::Result<()>;
    fn step(&mut self, step: f64, ledger: &mut Ledger) -> io::Result<()>;
    fn sort(&mut self) -> io::Result<()>;
    /// Applies the sources: see [`sources::corrections`].
    fn relax(&mut self, dose: Dose, ledger: &mut Ledger);
    /// Multiplies every weight.
    fn rescale(&mut self, factor: f64);
    fn field(&self) -> &Field;
    fn section(&self) -> Section;
    fn moments(&mut self, shells: Shells) -> Vec<Moments>;
    /// The energy, without its zonal part, of the field that the weights give with random signs.
    fn noise(&mut self) -> f64;
    /// Wall seconds in each of [`PHASES`] since the last call.
    fn take_phases(&mut self) -> [f64; PHASES.len()];
    fn census(&self) -> Census;
    fn arrays(&mut self, census: &Census) -> Vec<Array<'_>>;
    fn restore(&mut self, census: &Census, checkpoint: &mut Checkpoint) -> io::Result<()>;
}

/// Allocates an empty population in the current thread pool.
pub fn new(model: &Model, ranks: &Ranks) -> io::Result<Box<dyn Population>> {
    let made = match model.precision {
        Precision::F32 => Engine::<f32>::new(model, ranks).map(|engine| Box::new(engine) as Box<dyn Population>),
        Precision::F64 => Engine::<f64>::new(model, ranks).map(|engine| Box::new(engine) as Box<dyn Population>),
    };
    ranks.all.agree(made, io::Error::other)
}

pub struct Engine<T> {
    model: Model,
    ranks: Ranks,
    kernels: Kernels<T>,
    pub(crate) tiles: Vec<Tile<T>>,
    shifter: Shifter<T>,
    pub(crate) charge: Charge<T>,
    nodes: Buffer<Node<T>>,
    modes: Modes,
    transform: Transform,
    poisson: Poisson,
    sources: Sources,
    /// The modes of the smoothed charge times the Jacobian, from which the field follows.
    density: Vec<Complex>,
    potential: Vec<Complex>,
    /// The potential that the markers feel, which is smoothed as their charge is.
    smoothed: Vec<Complex>,
    smoothing: Vec<Complex>,
    /// Over 4π².
    volume: f64,
    field: Field,
    seconds: [f64; PHASES.len()],
}

impl<T: Real> Engine<T> {
    pub fn new(model: &Model, ranks: &Ranks) -> io::Result<Self> {
        let domain = Domain { slabs: model.slabs(), own: share(model.slabs(), ranks.ring.ranks(), ranks.ring.rank()) };
        let (mesh, range, count) =
            (Mesh::new(model, domain.clone()), model.plasma.torus.annulus.range, rayon::current_num_threads());
        let bands = || (0..count).map(|index| markers::band(range, count, index));
        let each = ranks.numbers(model).count() / count;
        let (modes, ghosts) = (Modes::new(model, &mesh), plan::ghost_width(model));
        let zeros = vec![Complex::ZERO; modes.count()];
        Ok(Self {
            tiles: bands().map(|band| Tile::new(band, each + each / 16 + 16 * BLOCK)).collect::<io::Result<_>>()?,
            shifter: Shifter::new(ranks.ring.clone(), domain, count),
            charge: Charge::new(
                &mesh,
                ranks.deposition,
                bands().map(|[inner, outer]| [inner - ghosts, outer + ghosts]),
            )?,
            nodes: Buffer::zeroed(mesh.nodes())?,
            transform: Transform::new(model, mesh.clone(), &modes),
            poisson: Poisson::new(model, &mesh, &modes, &ranks.all),
            sources: Sources::new(model),
            kernels: Kernels { orbits: Orbits::new(model), stencil: Stencil::new(model, mesh), range },
            volume: model.plasma.torus.volume(),
            model: model.clone(),
            ranks: ranks.clone(),
            density: zeros.clone(),
            potential: zeros.clone(),
            smoothed: zeros.clone(),
            smoothing: zeros,
            modes,
            field: Field::default(),
            seconds: [0.0; PHASES.len()],
        })
    }

    fn timed<R>(&mut self, phase: Phase, work: impl FnOnce(&mut Self) -> R) -> R {
        let (timeline, started) = (self.ranks.all.timeline.clone(), Instant::now());
        let _span = timeline.phase(PHASES[phase as usize]);
        let result = work(self);
        self.seconds[phase as usize] += started.elapsed().as_secs_f64();
        result
    }

    pub(crate) fn push(&mut self, stage: Stage) -> Vec<Tally> {
        let Self { kernels, tiles, charge, nodes, model, ranks, .. } = self;
        let passes = tiles.par_iter_mut().zip(&mut charge.sinks).map(|(tile, sink)| {
            let _span = ranks.all.timeline.phase("tile");
            sink.clear(&kernels.stencil.mesh);
            dispatch!(model.level, simd => kernels.push(simd, stage, tile, nodes, sink))
        });
        passes.collect()
    }

    fn shift(&mut self, width: usize) -> io::Result<()> {
        let waited = self.shifter.shift(&mut self.tiles, width)?;
        if self.ranks.ring.ranks() > 1 {
            self.seconds[Phase::Shift as usize] -= waited;
            self.seconds[Phase::Communication as usize] += waited;
        }
        Ok(())
    }

    fn deposit_arrivals(&mut self, width: usize) {
        let Self { kernels, shifter, charge, model, .. } = self;
        shifter.arrivals.par_iter().zip(&mut charge.sinks).for_each(|(arrivals, sink)| {
            dispatch!(model.level, simd => kernels.deposit_arrivals(simd, arrivals, width, sink));
        });
    }

    pub(crate) fn spread(&mut self, scrambled: bool) {
        let Self { kernels, tiles, charge, model, .. } = self;
        tiles.par_iter().zip(&mut charge.sinks).for_each(|(tile, sink)| {
            sink.clear(&kernels.stencil.mesh);
            dispatch!(model.level, simd => kernels.deposit(simd, &tile.state[..tile.blocks()], scrambled, sink));
        });
        self.charge.sinks.iter_mut().for_each(|sink| sink.close());
    }

    pub(crate) fn deposit(&mut self, scrambled: bool) {
        self.spread(scrambled);
        self.collect_charge();
    }

    /// Σ Z w ⟨φ⟩ per volume, of the present charge in the potential that was last found.
    pub(crate) fn overlap(&self) -> f64 {
        let product = |(_, place): (i32, usize)| (self.density[place].conj() * self.potential[place]).re;
        let sums =
            self.modes.bands.iter().flatten().map(|band| band.multiplicity() * band.modes().map(product).sum::<f64>());
        sums.sum::<f64>() * self.kernels.stencil.mesh.spacing / self.volume
    }

    fn collect_charge(&mut self) {
        self.timed(Phase::Charge, |own| {
            own.charge.sinks.iter_mut().for_each(|sink| sink.close());
            own.transform.analyse(&own.charge, &mut own.density);
            let scale = own.model.plasma.ion.charge * own.volume
                / (own.model.markers as f64 * own.kernels.stencil.mesh.spacing);
            own.density.iter_mut().for_each(|value| *value *= scale);
            own.modes.smooth(&mut own.density, &mut own.smoothing);
        });
        self.timed(Phase::Communication, |own| own.ranks.all.sum(cast_slice_mut(&mut own.density)));
    }

    fn solve(&mut self) {
        self.timed(Phase::Poisson, |own| own.poisson.solve(&own.density, &mut own.potential));
        self.timed(Phase::Communication, |own| own.poisson.collect(&mut own.potential));
        let zonal = self.poisson.add_zonal(&self.density, &mut self.potential);
        let scale = 0.5 * self.kernels.stencil.mesh.spacing / self.volume;
        let energy = |place: usize| scale * (self.density[place].conj() * self.potential[place]).re;
        self.field = Field {
            energy: 0.5 * self.overlap(),
            zonal_energy: (0..zonal.len()).filter_map(|ring| self.modes.place(ring, 0, 0)).map(energy).sum(),
            zonal,
        };
    }

    fn update_field(&mut self) {
        self.solve();
        self.timed(Phase::Field, |own| {
            own.smoothed.copy_from_slice(&own.potential);
            own.modes.smooth(&mut own.smoothed, &mut own.smoothing);
            own.transform.synthesise(&own.smoothed, &mut own.nodes);
        });
    }

    fn agree(&self, result: io::Result<()>) -> io::Result<()> {
        self.ranks.all.agree(result, io::Error::other)
    }

    /// Sums each tile's values in their order, and then over the ranks.
    fn total<V: bytemuck::Pod>(&self, tiles: Vec<Vec<V>>) -> Vec<V> {
        let add = |mut sum: Vec<V>, tile: Vec<V>| {
            cast_slice_mut::<V, f64>(&mut sum)
                .iter_mut()
                .zip(bytemuck::cast_slice::<V, f64>(&tile))
                .for_each(|(sum, part)| *sum += part);
            sum
        };
        let mut sum = tiles.into_iter().reduce(add).unwrap_or_default();
        self.ranks.all.sum(cast_slice_mut(&mut sum));
        sum
    }

    /// The markers of all tiles as rows from `first` of an array of all, and the charge.
    fn lend(&mut self, first: usize) -> Vec<Array<'_>> {
        let (count, modes) = (self.tiles.iter().map(|tile| tile.count).sum::<usize>(), 2 * self.density.len());
        let axes = [("marker", self.model.markers as usize, first..first + count), ("part", PARTS, 0..PARTS)];
        let charge = vec![cast_slice_mut::<_, f64>(&mut self.density)];
        vec![
            Array::new("markers".into(), &axes, self.tiles.iter_mut().map(Tile::scratch).collect(), PARTS),
            Array::new("charge".into(), &[("mode", modes, 0..modes)], charge, modes).shared_by(&self.ranks.all),
        ]
    }
}

impl<T: Real> Population for Engine<T> {
    fn load(&mut self) -> io::Result<()> {
        let (numbers, count) = (self.ranks.numbers(&self.model), self.tiles.len());
        let tiles = self.tiles.par_iter_mut().enumerate();
        let loaded =
            tiles.try_for_each(|(index, tile)| markers::load(&self.model, numbers.clone(), [index, count], tile));
        self.agree(loaded)?;
        self.sort()?;
        self.deposit(false);
        self.update_field();
        self.take_phases();
        Ok(())
    }

    fn step(&mut self, step: f64, ledger: &mut Ledger) -> io::Result<()> {
        let mut sums = [0.0; 3];
        for stage in Stage::all(self.model.integrator, step) {
            for Tally { power, crossings } in self.timed(Phase::Push, |own| own.push(stage)) {
                sums = [
                    sums[0] + stage.times[1] * power[0],
                    sums[1] + stage.times[1] * power[1],
                    sums[2] + crossings as f64,
                ];
            }
            if self.ranks.ring.ranks() > 1 {
                let shifted = self
                    .timed(Phase::Shift, |own| own.shift(stage.width()).map(|()| own.deposit_arrivals(stage.width())));
                self.timed(Phase::Communication, |own| own.agree(shifted))?;
            }
            self.collect_charge();
            self.update_field();
            if !self.field.energy.is_finite() {
                break;
            }
        }
        self.ranks.all.sum(&mut sums);
        (0..2).for_each(|part| {
            ledger.work[part] += sums[part] * self.model.plasma.ion.charge / self.model.markers as f64
        });
        ledger.crossings += sums[2] as u64;
        Ok(())
    }

    fn sort(&mut self) -> io::Result<()> {
        let shifted = self.timed(Phase::Shift, |own| {
            let (domain, last) = (&own.kernels.stencil.mesh.domain, own.tiles.len() - 1);
            own.tiles.par_iter_mut().enumerate().filter(|_| last > 0 || !domain.is_whole()).for_each(
                |(index, tile)| {
                    let band = if index == 0 { 0.0 } else { tile.band[0] }..if index == last {
                        f64::MAX
                    } else {
                        tile.band[1]
                    };
                    let (blocks, whole) = (&*tile.state, domain.is_whole());
                    let stray = |place: &usize| {
                        let (block, lane) = (&blocks[place / BLOCK], place % BLOCK);
                        !(band.contains(&block[RADIUS][lane].to_f64())
                            && (whole || domain.own.contains(&domain.slab(block[TOROIDAL][lane]))))
                    };
                    tile.leaving.extend((0..tile.count).filter(stray));
                },
            );
            own.shift(PARTS)
        });
        self.agree(shifted)?;
        self.timed(Phase::Sort, |Self { kernels, tiles, model, .. }| {
            let keys = |block: &_| dispatch!(model.level, simd => kernels.keys(simd, block));
            tiles.par_iter_mut().for_each(|tile| tile.sort(kernels.stencil.bins(), keys));
        });
        Ok(())
    }

    fn relax(&mut self, dose: Dose, ledger: &mut Ledger) {
        self.timed(Phase::Sources, |own| {
            let Self { kernels, tiles, sources, model, .. } = own;
            // The first pass leaves each marker's p M in the scratch memory, for the second.
            let sums = tiles.par_iter_mut().map(|tile| {
                let (mut sums, kept) = (vec![Sums::default(); sources.shells.count], &mut *tile.stage);
                dispatch!(model.level, simd => kernels.observe(simd, &tile.state, tile.count, None, numerics::inlined!(|place: usize, marker: Observed| {
                    for (row, moment) in kept[place / BLOCK].iter_mut().zip(sources.add(marker, &mut sums)) {
                        row[place % BLOCK] = T::from_f64(marker.background * moment);
                    }
                })));
                sums
            });
            let sums = sums.collect();
            let shells = own.sources.shells;
            let (corrections, removed) = sources::corrections(&own.total(sums), dose, own.field.flows(shells));
            ledger.removed += removed;
            own.tiles.par_iter_mut().for_each(|tile| {
                let blocks = tile.blocks();
                for (index, (block, kept)) in tile.state[..blocks].iter_mut().zip(&*tile.stage).enumerate() {
                    for lane in 0..BLOCK.min(tile.count - index * BLOCK) {
                        let factors = &corrections[shells.of(block[RADIUS][lane].to_f64())];
                        let added: f64 = factors.iter().zip(kept).map(|(factor, row)| factor * row[lane].to_f64()).sum();
                        block[WEIGHT][lane] = T::from_f64((1.0 - dose.decay) * block[WEIGHT][lane].to_f64() + added);
                    }
                }
            });
        });
        ledger.work[2] -= self.field.energy;
        self.deposit(false);
        self.update_field();
        ledger.work[2] += self.field.energy;
    }

    fn rescale(&mut self, factor: f64) {
        for tile in &mut self.tiles {
            let blocks = tile.blocks();
            tile.state[..blocks]
                .iter_mut()
                .flat_map(|block| &mut block[WEIGHT])
                .for_each(|weight| *weight *= T::from_f64(factor));
        }
        self.density.iter_mut().for_each(|value| *value *= factor);
        self.update_field();
    }

    fn field(&self) -> &Field {
        &self.field
    }

    fn section(&self) -> Section {
        self.modes.section(&self.potential)
    }

    fn moments(&mut self, shells: Shells) -> Vec<Moments> {
        let Self { kernels, tiles, nodes, model, .. } = self;
        let sums = tiles.par_iter().map(|tile| {
            let mut sums = vec![Moments::default(); shells.count];
            dispatch!(model.level, simd => kernels.observe(simd, &tile.state, tile.count, Some(nodes), numerics::inlined!(|_: usize, marker: Observed| sums[shells.of(marker.radius)].add(marker))));
            sums
        });
        let sums = sums.collect();
        self.total(sums)
    }

    fn noise(&mut self) -> f64 {
        let kept = (self.density.clone(), self.potential.clone(), self.field.clone());
        self.deposit(true);
        self.solve();
        let noise = self.field.energy - self.field.zonal_energy;
        (self.density, self.potential, self.field) = kept;
        noise
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.seconds)
    }

    fn census(&self) -> Census {
        Census {
            tiles: self.ranks.all.all_gather(self.tiles.iter().map(|tile| tile.count).collect()),
            domains: self.ranks.ring.ranks(),
        }
    }

    fn arrays(&mut self, census: &Census) -> Vec<Array<'_>> {
        self.tiles.par_iter_mut().for_each(|tile| tile.transpose(true));
        self.lend(census.tiles[..self.ranks.all.rank()].iter().flatten().sum())
    }

    /// With the same ranks and threads as before, every marker returns to its place, and the run goes on bit for bit.
    fn restore(&mut self, census: &Census, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let (all, own) = (self.ranks.all.clone(), self.census());
        let same =
            census.domains == own.domains && census.tiles.iter().map(Vec::len).eq(own.tiles.iter().map(Vec::len));
        let (first, counts) = if same {
            (census.tiles[..all.rank()].iter().flatten().sum(), census.tiles[all.rank()].clone())
        } else {
            let part = share(self.model.markers as usize, all.ranks(), all.rank());
            (part.start, (0..self.tiles.len()).map(|tile| share(part.len(), self.tiles.len(), tile).len()).collect())
        };
        let read = || {
            if census.total() != self.model.markers {
                return Err(io::Error::other("it has another number of markers"));
            }
            for (tile, count) in self.tiles.iter_mut().zip(counts) {
                tile.count = 0;
                tile.reserve(count, PARTS)?;
                tile.count = count;
            }
            checkpoint.read(self.lend(first))
        };
        all.agree({ read }(), io::Error::other)?;
        self.tiles.par_iter_mut().for_each(|tile| {
            tile.transpose(false);
            tile.pad();
        });
        if !same {
            self.sort()?;
        }
        self.update_field();
        self.take_phases();
        Ok(())
    }
}
