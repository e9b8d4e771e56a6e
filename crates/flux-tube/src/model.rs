//! The discrete problem: a plasma on a grid, and one rank's part of that.

use crate::domain::{Domain, Ranks};
use crate::grid::{Grid, Mode, Point};
use crate::keys::Boundary;
use crate::pitch::PitchGrid;
use crate::setup::{
    Common, FrozenGrid, Resolution, Target, Wavenumbers, field_count, max_drift_frequency, wave_frequency,
};
use crate::terms::{Dissipation, Particle};
use parallel::Communicator;
use plasma::{Composition, Physics, Species};

/// The factors on one species' dissipation along z and along v∥.
#[derive(Clone, Copy)]
pub struct DissipationScale {
    pub parallel: f64,
    pub velocity: f64,
}

impl DissipationScale {
    /// By species.
    pub fn all(common: &Common, wavenumbers: Wavenumbers) -> Vec<Self> {
        common.plasma.kinetic.iter().map(|own| Self::new(common, wavenumbers, own)).collect()
    }

    /// Dissipation rises with a species' thermal speed, but not beyond the frequency of the drift waves: it would act
    /// on trapped electrons as strong collisions do.
    fn new(common: &Common, wavenumbers: Wavenumbers, species: &Species) -> Self {
        let main = common.plasma.main_species();
        let (speed, waves) =
            (species.thermal_speed() / main.thermal_speed(), wavenumbers.largest()[1] * main.gyroradius() / 0.3);
        let parallel = speed.min(waves.max(1.0));
        Self { parallel, velocity: if common.trapping { parallel } else { speed } }
    }
}

pub struct Model {
    pub grid: Grid,
    pub domain: Domain,
    pub plasma: Composition,
    pub physics: Physics,
    pub dissipation: Dissipation,
    /// By species.
    pub dissipation_scales: Vec<DissipationScale>,
    pub boundary: Boundary,
    /// Each species' |ω_d| is clipped here.
    pub max_drift_frequency: Vec<f64>,
    /// Well above the frequency of any wave that matters.
    pub wave_frequency: f64,
    /// The longest implicit step that is accurate.
    pub accurate_step: f64,
}

impl Model {
    pub fn new(common: &Common, wavenumbers: Wavenumbers, resolution: Resolution, ranks: &Ranks) -> Self {
        let mut grid = Grid::new(&*common.line, common.turn, wavenumbers, resolution, common.velocity_space);
        let open = matches!(wavenumbers, Wavenumbers::Ballooning { .. }) && grid.modes[0].links[0].is_none();
        // A sheared flow carries the mode through the first point, and breaks the symmetry anyway.
        grid.omits_first =
            common.boundary == Boundary::Symmetric && open && common.physics.flow_shear == 0.0 && grid.pitch.is_none();
        let species = &common.plasma.kinetic;
        let wave_frequency = species.iter().map(|own| wave_frequency(common, wavenumbers, own)).fold(0.0, f64::max);
        Self {
            domain: Domain::new(&grid, species.len(), ranks),
            grid,
            plasma: common.plasma.clone(),
            physics: common.physics,
            dissipation: common.dissipation,
            dissipation_scales: DissipationScale::all(common, wavenumbers),
            wave_frequency,
            accurate_step: common.accurate_step(resolution, wave_frequency),
            boundary: common.boundary,
            max_drift_frequency: species
                .iter()
                .map(|own| max_drift_frequency(common, wavenumbers, resolution, own))
                .collect(),
        }
    }

    /// That of one wavenumber on its frozen grid, on this rank alone.
    pub fn frozen(common: &Common, target: &Target, frozen: &FrozenGrid, all: &Communicator) -> Self {
        let mut model = Self::new(common, target.wavenumbers(), frozen.resolution, &Ranks::alone(all));
        (model.dissipation, model.grid.moment) = (frozen.dissipation, frozen.moment.clone());
        model.max_drift_frequency.fill(f64::INFINITY);
        model
    }

    /// The particle with v∥ = 0 at these global indices.
    pub fn particle(&self, (species, moment, z): (usize, usize, usize)) -> Particle<'_> {
        Particle {
            physics: &self.physics,
            species: &self.plasma.kinetic[species],
            metric: &self.grid.metric[z],
            velocity: 0.0,
            moment: self.grid.moment[moment].0,
        }
    }

    /// The density of a kinetic species at this z, over that at θ = 0.
    pub fn density(&self, species: usize, z: usize) -> f64 {
        self.grid.metric[z].rotating.density(&self.plasma.kinetic[species])
    }

    /// The Z²n/T of the adiabatic species at this z.
    pub fn adiabatic_response(&self, z: usize) -> f64 {
        self.plasma.adiabatic.as_ref().map_or(0.0, |own| own.screening() * self.grid.metric[z].rotating.density(own))
    }

    /// The weights on z of the mean potential that adiabatic electrons cannot screen. They follow the electrons' density.
    pub fn zonal_weights(&self) -> Vec<f64> {
        if !self.physics.centrifugal || self.plasma.adiabatic.is_none() {
            return self.grid.average.clone();
        }
        let weights = || self.grid.average.iter().enumerate().map(|(z, weight)| weight * self.adiabatic_response(z));
        let total: f64 = weights().sum();
        weights().map(|weight| weight / total).collect()
    }

    /// This rank's modes.
    pub fn modes(&self) -> &[Mode] {
        &self.grid.modes[self.domain.modes.clone()]
    }

    /// How far a flow of this strain has moved kx from the grid's, for each of this rank's ky.
    pub fn kx_offsets(&self, strain: f64) -> impl Iterator<Item = f64> + Clone {
        self.modes().iter().step_by(self.grid.kx_modes()).map(move |mode| self.grid.sheared(mode.ky, strain).1)
    }

    /// Whether this species is electrons among kinetic ions, which bounce far faster than the ions' waves.
    pub fn is_fast(&self, species: usize) -> bool {
        self.plasma.adiabatic.is_none() && self.plasma.kinetic[species].charge < 0.0
    }

    pub fn magnetic(&self) -> bool {
        self.physics.beta > 0.0
    }

    pub fn fields(&self) -> usize {
        field_count(&self.physics)
    }

    /// Complex grid values on all ranks.
    pub fn unknowns(&self) -> u64 {
        let (grid, species) = (&self.grid, self.plasma.kinetic.len());
        let reached = |pitch: &PitchGrid| (0..grid.theta.len()).map(|z| 2 * pitch.points(z)).sum::<usize>();
        grid.pitch.as_ref().map_or(grid.len(species), |pitch| species * grid.modes.len() * reached(pitch)) as u64
    }

    /// Every point, in the order of `[plane][mode][v∥]`, on a rank that is alone.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let (modes, count) = (self.grid.modes.len(), self.grid.velocity.len());
        (0..self.unknowns() as usize).map(move |at| {
            let (species, moment, z) = self.domain.plane(at / count / modes);
            Point { species, moment, z, mode: at / count % modes, velocity: at % count }
        })
    }
}
