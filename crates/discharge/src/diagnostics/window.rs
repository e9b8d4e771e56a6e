//! Sums over the time that results are averaged over.

use super::census::Census;
use super::history::Series;
use crate::engine::Engine;
use crate::particles::Grid;
use gas::square;
use parallel::Communicator;
use run::checkpoint::Array;
use serde::{Deserialize, Serialize};

/// Bins of the energy and of the angle, in degrees, at which ions meet a wall.
pub const IMPACT_BINS: [usize; 2] = [400, 90];
const SPECTRUM: usize = IMPACT_BINS[0] + IMPACT_BINS[1];

/// As `[phase][node]`.
pub type Map = Vec<Vec<f64>>;

/// Integrals over time. The field is on the faces, numbers and ionisations are a node's, and the rest are at the nodes.
#[derive(Clone, Copy)]
pub enum Profile {
    Field,
    Ionisation,
    Number(usize),
    Flux(usize),
    Power(usize),
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Window {
    pub start: f64,
    pub series: Series<128>,
    /// For each phase, the time and the integrals of the voltage and the current.
    pub circuit: Vec<[f64; 3]>,
    pub losses: Vec<[f64; 2]>,
    /// In eV.
    pub impact_range: f64,
    species: usize,
    cells: usize,
    /// `[phase][profile][cells + 2]`.
    #[serde(skip)]
    profiles: Vec<f64>,
    #[serde(skip)]
    pub census: Vec<f64>,
    /// Of this rank alone, as `[ion][wall][bin]`.
    #[serde(skip)]
    impacts: Vec<f64>,
}

impl Window {
    pub fn new(engine: &Engine, phases: usize) -> Self {
        let chemistry = &engine.model.chemistry;
        let highest = |ion: usize| engine.covered(ion) / chemistry.species[ion].square_speed(1.0);
        let mut window = Self {
            start: engine.state.time,
            series: Series::default(),
            circuit: vec![[0.0; 3]; phases],
            losses: vec![[0.0; 2]; chemistry.labels.len()],
            impact_range: 20.0 * ((1..chemistry.species.len()).map(highest).fold(40.0, f64::max) / 20.0).ceil(),
            species: chemistry.species.len(),
            cells: engine.state.grid.cells,
            profiles: Vec::new(),
            census: Vec::new(),
            impacts: Vec::new(),
        };
        window.allocate();
        window
    }

    pub fn allocate(&mut self) {
        self.profiles = vec![0.0; self.circuit.len() * (2 + 3 * self.species) * (self.cells + 2)];
        self.census = vec![0.0; Census::len(self.species, self.cells)];
        self.impacts = vec![0.0; (self.species - 1) * 2 * SPECTRUM];
    }

    fn range(&self, phase: usize, profile: Profile) -> std::ops::Range<usize> {
        let row = match profile {
            Profile::Field => 0,
            Profile::Ionisation => 1,
            Profile::Number(species) => 2 + 3 * species,
            Profile::Flux(species) => 3 + 3 * species,
            Profile::Power(species) => 4 + 3 * species,
        };
        let start = (phase * (2 + 3 * self.species) + row) * (self.cells + 2);
        start..start + self.cells + 1 + usize::from(row == 0)
    }

    pub fn sums(&mut self, phase: usize, profile: Profile) -> &mut [f64] {
        let range = self.range(phase, profile);
        &mut self.profiles[range]
    }

    /// Its mean in each phase, or NaN in one that has not been reached.
    pub fn by_phase(&self, profile: Profile) -> Map {
        let phases = self.circuit.iter().enumerate();
        phases
            .map(|(phase, [time, ..])| self.profiles[self.range(phase, profile)].iter().map(|sum| sum / time).collect())
            .collect()
    }

    /// The same for each unit of volume.
    pub fn per_volume(&self, grid: Grid, profile: Profile) -> Map {
        let mut map = self.by_phase(profile);
        map.iter_mut()
            .flat_map(|phase| phase.iter_mut().enumerate())
            .for_each(|(node, value)| *value /= grid.width(node));
        map
    }

    pub fn count_impact(&mut self, species: usize, wall: usize, energy: f64, velocity: [f64; 3], weight: f64) {
        let Some(ion) = species.checked_sub(1) else { return };
        let (energies, angles) = self.impacts[(2 * ion + wall) * SPECTRUM..][..SPECTRUM].split_at_mut(IMPACT_BINS[0]);
        let angle = (velocity[0].abs() / square(velocity).sqrt()).acos().to_degrees();
        for (bins, bin) in [(energies, energy / self.impact_range * IMPACT_BINS[0] as f64), (angles, angle)] {
            bins[(bin as usize).min(bins.len() - 1)] += weight;
        }
    }

    /// The counts of all ranks by energy and by angle, for each ion and wall.
    pub fn impacts(&self, all: &Communicator) -> Vec<[Vec<f64>; 2]> {
        let mut impacts = self.impacts.clone();
        all.sum(&mut impacts);
        impacts
            .chunks(SPECTRUM)
            .map(|bins| [bins[..IMPACT_BINS[0]].to_vec(), bins[IMPACT_BINS[0]..].to_vec()])
            .collect()
    }

    /// Gives the root all impacts, for a checkpoint.
    pub fn gather(&mut self, all: &Communicator) {
        all.sum(&mut self.impacts);
        self.leave_to_root(all);
    }

    pub fn leave_to_root(&mut self, all: &Communicator) {
        if !all.is_root() {
            self.impacts.fill(0.0);
        }
    }

    pub fn arrays(&mut self, all: &Communicator) -> [Array<'_>; 3] {
        [("profiles", &mut self.profiles), ("census", &mut self.census), ("impacts", &mut self.impacts)]
            .map(|(name, values)| shared_array(name, values, all))
    }
}

/// Values that every rank has.
pub fn shared_array<'a>(name: &str, values: &'a mut [f64], all: &Communicator) -> Array<'a> {
    let len = values.len();
    Array::new(name.into(), &[("value", len, 0..len)], if len > 0 { vec![values] } else { Vec::new() }, len)
        .shared_by(all)
}
