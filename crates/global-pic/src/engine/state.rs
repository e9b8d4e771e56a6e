//! What an engine holds, and how its phases are timed.

use super::sharing::Offload;
use super::trapped::Trapped;
use crate::accelerator::Accelerator;
use crate::aligned::FieldAligned;
use crate::charge::Sink;
use crate::collisions::HeatFlow;
use crate::deposition;
use crate::markers::{self, BLOCK, Shifter, Tile};
use crate::model::Model;
use crate::ranks::{Domain, Ranks};
use crate::scheme::{Scheme, Solution};
use crate::sources::Sources;
use crate::spline::Splines;
use numerics::simd::Real;
use std::io;
use std::sync::OnceLock;
use std::time::Instant;

pub const PHASES: [&str; 8] = ["push", "shift", "sort", "charge", "poisson", "field", "sources", "communication"];

#[derive(Clone, Copy)]
pub enum Phase {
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

pub struct Engine<T: Real> {
    pub model: Model,
    pub ranks: Ranks,
    pub domain: Domain,
    pub scheme: Box<dyn Scheme<T>>,
    /// By species.
    pub tiles: Vec<Vec<Tile<T>>>,
    pub sources: Vec<Sources<T>>,
    /// It is made at the first collision.
    pub heat_flow: OnceLock<HeatFlow>,
    pub trapped: Option<Trapped>,
    pub offload: Option<Offload<T>>,
    pub shifter: Shifter<T>,
    /// By tile, for all species.
    pub sinks: Vec<Vec<Sink<T>>>,
    pub solution: Solution,
    /// Why the run cannot go on. It is the same on all ranks.
    pub failure: Option<String>,
    /// Wall time in each of [`PHASES`].
    pub seconds: [f64; PHASES.len()],
}

impl<T: Real> Engine<T> {
    pub fn new(model: &Model, ranks: &Ranks) -> io::Result<Self> {
        let (domain, count) = (ranks.domain(model), rayon::current_num_threads());
        let scheme: Box<dyn Scheme<T>> = match model.splines {
            Some(_) => Box::new(Splines::new(model, domain.clone(), ranks)?),
            None => Box::new(FieldAligned::new(model, domain.clone(), ranks)?),
        };
        let bands = || (0..count).map(|index| markers::band(model.plasma.torus.annulus.range, count, index));
        let tiles = |species: usize| {
            let each = ranks.numbers(model, species).count() / count;
            bands().map(|band| Tile::new(band, each + each / 16 + 16 * BLOCK)).collect()
        };
        let (ghosts, mut sinks) = (deposition::ghost_width(model), bands().map(|_| Vec::new()).collect::<Vec<_>>());
        for _ in 0..model.moments() {
            let reaches = bands().map(|[inner, outer]| [inner - ghosts, outer + ghosts]);
            let more = Sink::all(scheme.layout(), deposition::choose(model, count, ranks.clones), reaches)?;
            sinks.iter_mut().zip(more).for_each(|(own, sink)| own.push(sink));
        }
        let sources: Vec<_> = model.species().map(|species| Sources::new(model, species)).collect();
        let accelerator =
            ranks.device.as_ref().map(|device| Accelerator::new(device, model, ranks, &*scheme, &sources));
        Ok(Self {
            offload: accelerator.transpose()?.map(|accelerator| Offload::new(accelerator, model.cpu_share)),
            tiles: model.species().map(tiles).collect::<io::Result<_>>()?,
            sources,
            heat_flow: OnceLock::new(),
            trapped: Trapped::new(model, &*scheme),
            shifter: Shifter::new(ranks.ring.clone(), domain.clone(), count),
            model: model.clone(),
            ranks: ranks.clone(),
            domain,
            scheme,
            sinks,
            solution: Solution::default(),
            failure: None,
            seconds: [0.0; PHASES.len()],
        })
    }

    pub fn accelerator(&self) -> Option<&Accelerator<T>> {
        self.offload.as_ref().map(|offload| &offload.accelerator)
    }

    /// Whether the threads have markers. It is the same on all ranks.
    pub fn on_cpu(&self) -> bool {
        self.offload.as_ref().is_none_or(|offload| offload.queue.share() > 0.0)
    }

    /// Runs `work`, waits for the device, and books the time.
    pub fn timed<R>(&mut self, phase: Phase, work: impl FnOnce(&mut Self) -> R) -> R {
        let (timeline, started) = (self.ranks.all.timeline.clone(), Instant::now());
        let _span = timeline.phase(PHASES[phase as usize]);
        let result = work(self);
        self.accelerator().inspect(|own| own.device.finish());
        self.seconds[phase as usize] += started.elapsed().as_secs_f64();
        result
    }

    /// Books as communication a part of the time that a phase is charged.
    pub fn waited(&mut self, phase: Phase, seconds: f64) {
        if self.ranks.all.ranks() > 1 {
            self.seconds[phase as usize] -= seconds;
            self.seconds[Phase::Communication as usize] += seconds;
        }
    }

    pub fn take_phases(&mut self) -> [f64; PHASES.len()] {
        std::mem::take(&mut self.seconds)
    }

    /// An error on any rank becomes an error on all.
    pub fn agree(&self, result: io::Result<()>) -> io::Result<()> {
        self.ranks.all.agree(result, io::Error::other)
    }
}
