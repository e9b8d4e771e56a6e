//! The markers and their field on one rank, and the order of the phases in a step.

use crate::aligned::FieldAligned;
use crate::charge::{Charge, Sink};
use crate::markers::{self, BLOCK, Domain, PARTS, RADIUS, Shifter, TOROIDAL, Tile, WEIGHT};
use crate::model::Model;
use crate::moments::{Moments, Observed};
use crate::plan::{self, Ranks};
use crate::scheme::{Scheme, Solution};
use crate::sources::{self, Dose, Sources, Sums};
use crate::spline::Splines;
use crate::stage::{Stage, Tally};
use bytemuck::cast_slice_mut;
use global::{Field, Section, Shells, Spectrum};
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
    /// The potentials that were found by iteration, and the iterations.
    #[serde(default)]
    pub solves: [u64; 2],
}

/// The markers in each tile of each rank, species by species, and the number of toroidal domains.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Census {
    tiles: Vec<Vec<usize>>,
    domains: usize,
}

impl Census {
    pub fn total(&self) -> u64 {
        self.tiles.iter().flatten().sum::<usize>() as u64
    }

    /// The markers of each of these many species on the ranks before this one.
    fn before(&self, rank: usize, species: usize) -> Vec<usize> {
        let of =
            |own: usize| self.tiles[..rank].iter().flat_map(|tiles| &tiles[share(tiles.len(), species, own)]).sum();
        (0..species).map(of).collect()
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
    /// Why the field could not be found, which leaves its energy NaN.
    fn trouble(&self) -> Option<&str>;
    fn section(&self) -> Section;
    fn spectrum(&self) -> Spectrum;
    /// For each species.
    fn moments(&mut self, shells: Shells) -> Vec<Vec<Moments>>;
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
    fn boxed<T: Real, M: Scheme<T> + 'static>(model: &Model, ranks: &Ranks) -> io::Result<Box<dyn Population>> {
        Ok(Box::new(Engine::<T, M>::new(model, ranks)?))
    }
    let made = match (model.precision, model.splines.is_some()) {
        (Precision::F32, false) => boxed::<f32, FieldAligned<f32>>(model, ranks),
        (Precision::F64, false) => boxed::<f64, FieldAligned<f64>>(model, ranks),
        (Precision::F32, true) => boxed::<f32, Splines<f32>>(model, ranks),
        (Precision::F64, true) => boxed::<f64, Splines<f64>>(model, ranks),
    };
    ranks.all.agree(made, io::Error::other)
}

pub struct Engine<T, M> {
    model: Model,
    ranks: Ranks,
    domain: Domain,
    pub(crate) scheme: M,
    /// By species.
    pub(crate) tiles: Vec<Vec<Tile<T>>>,
    sources: Vec<Sources>,
    shifter: Shifter<T>,
    /// By tile, for all species.
    sinks: Vec<Vec<Sink<T>>>,
    solution: Solution,
    trouble: Option<String>,
    seconds: [f64; PHASES.len()],
}

/// Each moment of the markers, from the sinks of every tile.
fn charges<'a, T>(layout: &'a crate::charge::Layout, sinks: &'a [Vec<Sink<T>>]) -> Vec<Charge<'a, T>> {
    (0..sinks[0].len()).map(|moment| Charge { layout, sinks: sinks.iter().map(|own| &own[moment]).collect() }).collect()
}

impl<T: Real, M: Scheme<T>> Engine<T, M> {
    pub fn new(model: &Model, ranks: &Ranks) -> io::Result<Self> {
        let domain = Domain { slabs: model.slabs(), own: share(model.slabs(), ranks.ring.ranks(), ranks.ring.rank()) };
        let (scheme, count) = (M::new(model, domain.clone(), &ranks.all)?, rayon::current_num_threads());
        let bands = || (0..count).map(|index| markers::band(model.plasma.torus.annulus.range, count, index));
        let tiles = |species: usize| {
            let each = ranks.numbers(model, species).count() / count;
            bands().map(|band| Tile::new(band, each + each / 16 + 16 * BLOCK)).collect()
        };
        let (ghosts, mut sinks) = (plan::ghost_width(model), bands().map(|_| Vec::new()).collect::<Vec<_>>());
        for _ in 0..model.moments() {
            let reaches = bands().map(|[inner, outer]| [inner - ghosts, outer + ghosts]);
            let more = Sink::all(scheme.layout(), ranks.deposition, reaches)?;
            sinks.iter_mut().zip(more).for_each(|(own, sink)| own.push(sink));
        }
        Ok(Self {
            tiles: model.species().map(tiles).collect::<io::Result<_>>()?,
            sources: model.species().map(|species| Sources::new(model, species)).collect(),
            shifter: Shifter::new(ranks.ring.clone(), domain.clone(), count),
            model: model.clone(),
            ranks: ranks.clone(),
            domain,
            scheme,
            sinks,
            solution: Solution::default(),
            trouble: None,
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

    /// Books as communication a part of the time that a phase is charged.
    fn waited(&mut self, phase: Phase, seconds: f64) {
        if self.ranks.all.ranks() > 1 {
            self.seconds[phase as usize] -= seconds;
            self.seconds[Phase::Communication as usize] += seconds;
        }
    }

    /// The first species starts the deposit afresh.
    pub(crate) fn push(&mut self, species: usize, stage: Stage) -> Vec<Tally> {
        let Self { scheme, tiles, sinks, ranks, .. } = self;
        let passes = tiles[species].par_iter_mut().zip(sinks).map(|(tile, sinks)| {
            let _span = ranks.all.timeline.phase("tile");
            sinks.iter_mut().filter(|_| species == 0).for_each(|sink| sink.clear(scheme.layout()));
            scheme.push(species, stage, tile, sinks)
        });
        passes.collect()
    }

    fn shift(&mut self, species: usize, width: usize) -> io::Result<()> {
        let waited = self.shifter.shift(&mut self.tiles[species], width)?;
        self.waited(Phase::Shift, waited);
        Ok(())
    }

    fn deposit_arrivals(&mut self, species: usize, width: usize) {
        let Self { scheme, shifter, sinks, .. } = self;
        let each = shifter.arrivals.par_iter().zip(sinks);
        each.for_each(|(arrivals, sinks)| scheme.deposit(species, &mut markers::blocks_of(arrivals, width), sinks));
    }

    pub(crate) fn spread(&mut self, scrambled: bool) -> Vec<Charge<'_, T>> {
        let Self { scheme, tiles, sinks, .. } = self;
        sinks.par_iter_mut().enumerate().for_each(|(index, sinks)| {
            sinks.iter_mut().for_each(|sink| sink.clear(scheme.layout()));
            for (species, tiles) in tiles.iter().enumerate() {
                scheme.deposit(species, &mut tiles[index].copies(scrambled), sinks);
            }
            sinks.iter_mut().for_each(Sink::close);
        });
        charges(scheme.layout(), sinks)
    }

    pub(crate) fn deposit(&mut self, scrambled: bool) {
        self.spread(scrambled);
        self.collect_charge();
    }

    fn collect_charge(&mut self) {
        let waited = self.timed(Phase::Charge, |Self { scheme, sinks, ranks, .. }| {
            sinks.iter_mut().flatten().for_each(Sink::close);
            let layout = scheme.layout().clone();
            let modes = scheme.analyse(&charges(&layout, sinks));
            let (_span, started) = (ranks.all.timeline.phase(PHASES[Phase::Communication as usize]), Instant::now());
            ranks.all.sum(cast_slice_mut(modes));
            started.elapsed().as_secs_f64()
        });
        self.waited(Phase::Charge, waited);
    }

    fn solve(&mut self) {
        match self.timed(Phase::Poisson, |own| own.scheme.solve()) {
            Ok(solution) => {
                self.waited(Phase::Poisson, solution.waited);
                self.solution = solution;
            }
            Err(cause) => self.trouble = Some(cause),
        }
        if self.trouble.is_some() {
            self.solution.field.energy = f64::NAN;
            self.solution.field.zonal.resize(self.model.radial_cells + 1, f64::NAN);
        }
    }

    fn update_field(&mut self) {
        self.solve();
        self.timed(Phase::Field, |own| own.scheme.synthesise());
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

    /// The markers of all tiles as rows of an array for each species, from its `firsts`, and what the field follows from.
    fn lend(&mut self, firsts: Vec<usize>) -> Vec<Array<'_>> {
        let Self { scheme, tiles, model, ranks, .. } = self;
        let markers = tiles.iter_mut().zip(firsts).enumerate().map(|(species, (tiles, first))| {
            let count: usize = tiles.iter().map(|tile| tile.count).sum();
            let axes =
                [("marker", model.markers_of(species) as usize, first..first + count), ("part", PARTS, 0..PARTS)];
            let name = if species == 0 { "markers".into() } else { format!("markers-{species}") };
            Array::new(name, &axes, tiles.iter_mut().map(Tile::scratch).collect(), PARTS)
        });
        let fields = scheme.stored().into_iter().map(|(name, values)| {
            let count = 2 * values.len();
            Array::new(name.into(), &[("mode", count, 0..count)], vec![cast_slice_mut::<_, f64>(values)], count)
                .shared_by(&ranks.all)
        });
        markers.chain(fields).collect()
    }

    /// Lists the markers of a species that are outside their tile's band or their rank's domain.
    fn find_strays(&mut self, species: usize) {
        let (domain, last, whole) = (&self.domain, self.sinks.len() - 1, self.domain.is_whole());
        self.tiles[species].par_iter_mut().enumerate().filter(|_| last > 0 || !whole).for_each(|(index, tile)| {
            let band = if index == 0 { 0.0 } else { tile.band[0] }..if index == last { f64::MAX } else { tile.band[1] };
            let blocks = &*tile.state;
            let stray = |place: &usize| {
                let (block, lane) = (&blocks[place / BLOCK], place % BLOCK);
                !(band.contains(&block[RADIUS][lane].to_f64())
                    && (whole || domain.own.contains(&domain.slab(block[TOROIDAL][lane]))))
            };
            tile.leaving.extend((0..tile.count).filter(stray));
        });
    }

    /// Returns the Σ w that was taken away.
    fn relax_species(&mut self, species: usize, dose: Dose) -> f64 {
        let (scheme, sources) = (&self.scheme, &self.sources[species]);
        // The first pass leaves each marker's p M in the scratch memory, for the second.
        let sums = self.tiles[species].par_iter_mut().map(|tile| {
            let (mut sums, kept) = (vec![Sums::default(); sources.shells.count], &mut *tile.stage);
            let see = numerics::inlined!(|place: usize, marker: Observed| {
                for (row, moment) in kept[place / BLOCK].iter_mut().zip(sources.add(marker, &mut sums)) {
                    row[place % BLOCK] = T::from_f64(marker.background * moment);
                }
            });
            scheme.observe(species, &tile.state, tile.count, false, see);
            sums
        });
        let (sums, shells) = (sums.collect(), sources.shells);
        let dose = Dose { refund: dose.refund * self.model.plasma.kinetic[species].species.charge, ..dose };
        let (corrections, removed) = sources::corrections(&self.total(sums), dose, self.solution.field.flows(shells));
        self.tiles[species].par_iter_mut().for_each(|tile| {
            let blocks = tile.blocks();
            for (index, (block, kept)) in tile.state[..blocks].iter_mut().zip(&*tile.stage).enumerate() {
                for lane in 0..BLOCK.min(tile.count - index * BLOCK) {
                    let factors = &corrections[shells.of(block[RADIUS][lane].to_f64())];
                    let added: f64 = factors.iter().zip(kept).map(|(factor, row)| factor * row[lane].to_f64()).sum();
                    block[WEIGHT][lane] = T::from_f64((1.0 - dose.decay) * block[WEIGHT][lane].to_f64() + added);
                }
            }
        });
        removed
    }
}

impl<T: Real, M: Scheme<T>> Population for Engine<T, M> {
    fn load(&mut self) -> io::Result<()> {
        let Self { scheme, tiles, model, ranks, sinks, .. } = self;
        let loaded = tiles.iter_mut().enumerate().try_for_each(|(species, tiles)| {
            let (numbers, count, place) =
                (ranks.numbers(model, species), sinks.len(), |draw| scheme.place(species, draw));
            let tiles = tiles.par_iter_mut().enumerate();
            tiles.try_for_each(|(index, tile)| {
                markers::load(model, species, numbers.clone(), [index, count], &place, tile)
            })
        });
        self.agree(loaded)?;
        self.sort()?;
        self.deposit(false);
        self.update_field();
        self.take_phases();
        Ok(())
    }

    fn step(&mut self, step: f64, ledger: &mut Ledger) -> io::Result<()> {
        let (mut sums, magnetic_energy) = ([0.0; 3], self.solution.magnetic_energy);
        for stage in Stage::all(self.model.integrator, step) {
            for species in self.model.species() {
                let each = stage.times[1] * self.model.charge_of_marker(species);
                for Tally { power, crossings } in self.timed(Phase::Push, |own| own.push(species, stage)) {
                    sums = [sums[0] + each * power[0], sums[1] + each * power[1], sums[2] + crossings as f64];
                }
                if self.ranks.ring.ranks() > 1 {
                    let shifted = self.timed(Phase::Shift, |own| {
                        own.shift(species, stage.width()).map(|()| own.deposit_arrivals(species, stage.width()))
                    });
                    self.timed(Phase::Communication, |own| own.agree(shifted))?;
                }
            }
            let advanced = self.timed(Phase::Poisson, |own| own.scheme.advance(stage));
            self.trouble = self.trouble.take().or(advanced.err());
            self.collect_charge();
            self.update_field();
            if let Some(iterations) = self.solution.iterations {
                ledger.solves = [ledger.solves[0] + 1, ledger.solves[1] + iterations as u64];
            }
            if !self.field().energy.is_finite() {
                break;
            }
        }
        self.ranks.all.sum(&mut sums);
        // By Ampère's law, the inductive part of E∥ takes from the markers just what A∥ gains.
        ledger.work[0] += sums[0] + self.solution.magnetic_energy - magnetic_energy;
        ledger.work[1] += sums[1];
        ledger.crossings += sums[2] as u64;
        Ok(())
    }

    fn sort(&mut self) -> io::Result<()> {
        for species in self.model.species() {
            let shifted = self.timed(Phase::Shift, |own| {
                own.find_strays(species);
                own.shift(species, PARTS)
            });
            self.agree(shifted)?;
            self.timed(Phase::Sort, |Self { scheme, tiles, .. }| {
                tiles[species].par_iter_mut().for_each(|tile| scheme.sort(species, tile));
            });
        }
        Ok(())
    }

    fn relax(&mut self, dose: Dose, ledger: &mut Ledger) {
        for species in self.model.species() {
            ledger.removed += self.timed(Phase::Sources, |own| own.relax_species(species, dose));
        }
        ledger.work[2] -= self.field().energy;
        self.deposit(false);
        self.update_field();
        ledger.work[2] += self.field().energy;
    }

    fn rescale(&mut self, factor: f64) {
        for tile in self.tiles.iter_mut().flatten() {
            let blocks = tile.blocks();
            tile.state[..blocks]
                .iter_mut()
                .flat_map(|block| &mut block[WEIGHT])
                .for_each(|weight| *weight *= T::from_f64(factor));
        }
        self.scheme.stored().into_iter().flat_map(|stored| stored.1).for_each(|value| *value *= factor);
        self.update_field();
    }

    fn field(&self) -> &Field {
        &self.solution.field
    }

    fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    fn section(&self) -> Section {
        self.scheme.section()
    }

    fn spectrum(&self) -> Spectrum {
        self.scheme.spectrum()
    }

    fn moments(&mut self, shells: Shells) -> Vec<Vec<Moments>> {
        let of_species = |(species, tiles): (usize, &Vec<Tile<T>>)| {
            let scheme = &self.scheme;
            let sums = tiles.par_iter().map(|tile| {
                let mut sums = vec![Moments::default(); shells.count];
                let see = numerics::inlined!(|_: usize, marker: Observed| sums[shells.of(marker.radius)].add(marker));
                scheme.observe(species, &tile.state, tile.count, true, see);
                sums
            });
            self.total(sums.collect())
        };
        self.tiles.iter().enumerate().map(of_species).collect()
    }

    fn noise(&mut self) -> f64 {
        let kept: Vec<_> = self.scheme.stored().into_iter().map(|stored| stored.1.to_vec()).collect();
        self.deposit(true);
        let noise = self.scheme.solve().map_or(f64::NAN, |Solution { field, magnetic_energy, .. }| {
            field.energy - field.zonal_energy - magnetic_energy
        });
        self.scheme.stored().into_iter().zip(kept).for_each(|(stored, kept)| stored.1.copy_from_slice(&kept));
        self.solve();
        noise
    }

    fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.seconds)
    }

    fn census(&self) -> Census {
        Census {
            tiles: self.ranks.all.all_gather(self.tiles.iter().flatten().map(|tile| tile.count).collect()),
            domains: self.ranks.ring.ranks(),
        }
    }

    fn arrays(&mut self, census: &Census) -> Vec<Array<'_>> {
        self.tiles.par_iter_mut().flatten().for_each(|tile| tile.transpose(true));
        self.lend(census.before(self.ranks.all.rank(), self.tiles.len()))
    }

    /// With the same ranks and threads as before, every marker returns to its place, and the run goes on bit for bit.
    fn restore(&mut self, census: &Census, checkpoint: &mut Checkpoint) -> io::Result<()> {
        let (all, own, each) = (self.ranks.all.clone(), self.census(), self.sinks.len());
        let same =
            census.domains == own.domains && census.tiles.iter().map(Vec::len).eq(own.tiles.iter().map(Vec::len));
        let (firsts, counts) = if same {
            (census.before(all.rank(), self.tiles.len()), census.tiles[all.rank()].clone())
        } else {
            let parts =
                || self.model.species().map(|own| share(self.model.markers_of(own) as usize, all.ranks(), all.rank()));
            let counts = parts().flat_map(|part| (0..each).map(move |tile| share(part.len(), each, tile).len()));
            (parts().map(|part| part.start).collect(), counts.collect())
        };
        let read = || {
            if census.total() != self.model.markers {
                return Err(io::Error::other("it has another number of markers"));
            }
            for (tile, count) in self.tiles.iter_mut().flatten().zip(counts) {
                tile.count = 0;
                tile.reserve(count, PARTS)?;
                tile.count = count;
            }
            checkpoint.read(self.lend(firsts))
        };
        all.agree({ read }(), io::Error::other)?;
        self.tiles.par_iter_mut().flatten().for_each(|tile| {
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
