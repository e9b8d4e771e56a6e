//! The markers and their field on one rank, and the order of the phases in a step.

mod sharing;
mod shells;
mod storage;

pub use storage::Census;

use crate::accelerator::Accelerator;
use crate::aligned::FieldAligned;
use crate::charge::{Charge, Sink};
use crate::markers::{self, BLOCK, Domain, PARTS, RADIUS, Shifter, TOROIDAL, Tile, WEIGHT};
use crate::model::Model;
use crate::moments::Moments;
use crate::plan::{self, Ranks};
use crate::scheme::{Scheme, Solution};
use crate::sources::{Dose, Sources};
use crate::spline::Splines;
use crate::stage::{Stage, Tally};
use bytemuck::cast_slice_mut;
use global::{Field, Section, Shells, Spectrum};
use numerics::simd::Real;
use parallel::share;
use rayon::prelude::*;
use run::Precision;
use run::checkpoint::{Array, Checkpoint};
use run::summary::Offloading;
use serde::{Deserialize, Serialize};
use sharing::Offload;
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

/// An [`Engine`] of either precision. All ranks call each method together.
pub trait Population: Send {
    /// Loads the markers, and finds their field.
    fn load(&mut self) -> io::Result<()>;
    fn step(&mut self, step: f64, ledger: &mut Ledger) -> io::Result<()>;
    fn sort(&mut self) -> io::Result<()>;
    /// Applies the sources: see [`crate::sources::corrections`].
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
    fn offloading(&self) -> Option<Offloading>;
    /// Frees a device's memory for the next population. This one is of no more use.
    fn release(&mut self);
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
    sources: Vec<Sources<T>>,
    offload: Option<Offload<T>>,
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
        let (scheme, count) = (M::new(model, domain.clone(), ranks)?, rayon::current_num_threads());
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
        let sources: Vec<_> = model.species().map(|species| Sources::new(model, species)).collect();
        let accelerator =
            ranks.device.as_ref().map(|device| Accelerator::new(device, (model, ranks, &domain), &scheme, &sources));
        Ok(Self {
            offload: accelerator.transpose()?.map(|accelerator| Offload::new(accelerator, model.cpu_share)),
            tiles: model.species().map(tiles).collect::<io::Result<_>>()?,
            sources,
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
        self.accelerator().inspect(|own| own.device.finish());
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

    /// Sends away the markers that a stage has taken out of the domain, and deposits those that arrive.
    fn migrate(&mut self, species: usize, width: usize) -> io::Result<()> {
        let offloaded = self.shift_offloaded(species, width);
        if self.on_cpu() {
            self.shift(species, width)?;
            let Self { scheme, shifter, sinks, .. } = self;
            let each = shifter.arrivals.par_iter().zip(sinks);
            each.for_each(|(arrivals, sinks)| scheme.deposit(species, &mut markers::blocks_of(arrivals, width), sinks));
        }
        offloaded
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
        self.accelerator().inspect(|own| own.deposit(scrambled));
        if self.on_cpu() {
            self.spread(scrambled);
        }
        self.collect_charge();
    }

    fn collect_charge(&mut self) {
        let on_cpu = self.on_cpu();
        let waited = self.timed(Phase::Charge, |Self { scheme, sinks, ranks, offload, .. }| {
            let accelerator = offload.as_ref().map(|offload| &offload.accelerator).inspect(|own| own.analyse());
            sinks.iter_mut().flatten().for_each(Sink::close);
            let layout = scheme.layout().clone();
            let moments = if on_cpu { charges(&layout, sinks) } else { Vec::new() };
            let modes = scheme.analyse(&moments, accelerator.map(Accelerator::modes));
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
        self.synthesise();
    }

    fn synthesise(&mut self) {
        let on_cpu = self.on_cpu();
        self.timed(Phase::Field, |Self { scheme, offload, .. }| {
            let accelerator = offload.as_ref().map(|offload| &offload.accelerator);
            scheme.synthesise(on_cpu, accelerator.map(Accelerator::modes));
            accelerator.inspect(|own| own.synthesise());
        });
    }

    fn sort_tiles(&mut self) -> io::Result<()> {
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

    fn sort_offloaded(&mut self) {
        self.timed(Phase::Sort, |Self { offload, model, .. }| {
            offload
                .iter_mut()
                .for_each(|own| model.species().for_each(|species| own.accelerator.swarm(species).sort()));
        });
    }

    /// Finds the field of the markers that have been put in its tiles.
    pub(crate) fn start(&mut self) -> io::Result<()> {
        self.settle()?;
        self.deposit(false);
        self.update_field();
        self.take_phases();
        Ok(())
    }

    /// Takes markers that are in any tiles of any ranks to their owners.
    fn settle(&mut self) -> io::Result<()> {
        self.sort_tiles()?;
        let dealt = self.deal();
        self.agree(dealt).map(|()| self.sort_offloaded())
    }

    fn agree(&self, result: io::Result<()>) -> io::Result<()> {
        self.ranks.all.agree(result, io::Error::other)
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
        self.start()
    }

    fn step(&mut self, step: f64, ledger: &mut Ledger) -> io::Result<()> {
        let (mut sums, magnetic_energy, started) = ([0.0; 3], self.solution.magnetic_energy, Instant::now());
        for stage in Stage::all(self.model.integrator, step) {
            for species in self.model.species() {
                let each = stage.times[1] * self.model.charge_of_marker(species);
                for Tally { power, crossings } in self.timed(Phase::Push, |own| own.push_both(species, stage, each)) {
                    sums = [sums[0] + each * power[0], sums[1] + each * power[1], sums[2] + crossings as f64];
                }
                if self.ranks.ring.ranks() > 1 {
                    let shifted = self.timed(Phase::Shift, |own| own.migrate(species, stage.width()));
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
        if let Some(offload) = &mut self.offload {
            sums.iter_mut().zip(offload.accelerator.take_tally()).for_each(|(sum, part)| *sum += part);
            offload.record(started.elapsed().as_secs_f64());
        }
        self.ranks.all.sum(&mut sums);
        // By Ampère's law, the inductive part of E∥ takes from the markers just what A∥ gains.
        ledger.work[0] += sums[0] + self.solution.magnetic_energy - magnetic_energy;
        ledger.work[1] += sums[1];
        ledger.crossings += sums[2] as u64;
        Ok(())
    }

    fn sort(&mut self) -> io::Result<()> {
        self.redraw()?;
        if self.on_cpu() {
            self.sort_tiles()?;
        }
        self.sort_offloaded();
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
        if let Some(accelerator) = self.accelerator() {
            self.model.species().for_each(|own| accelerator.correct(own, factor, self.sources[own].shells, &[]));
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
        self.model.species().map(|species| self.moments_of(species, shells)).collect()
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
        self.count()
    }

    fn arrays(&mut self, census: &Census) -> Vec<Array<'_>> {
        self.save(census)
    }

    fn restore(&mut self, census: &Census, checkpoint: &mut Checkpoint) -> io::Result<()> {
        self.read(census, checkpoint)
    }

    fn release(&mut self) {
        self.offload = None;
    }

    fn offloading(&self) -> Option<Offloading> {
        self.offload.as_ref().map(Offload::describe)
    }
}
