//! The samples of a nonlinear run, and the averages taken over them.

use super::transfer::{Harmonics, mode_sources};
use crate::grid::Grid;
use crate::operator::Budget;
use crate::setup::{Wavenumbers, shortest_average};
use crate::step::Tube;
use crate::summary::Balance;
use bytemuck::cast_slice_mut;
use numerics::Complex;
use numerics::statistics::{self, Average};
use run::summary::Channels;
use serde::{Deserialize, Serialize};

/// A saturated phase is at least this long in R₀/v_t: several periods of the bursts that zonal flows cause.
const SHORTEST_SATURATION: f64 = 50.0;
/// Below this many independent samples an error bar is itself too uncertain to stop on.
const FEWEST_INDEPENDENT: f64 = 8.0;
/// Turbulence this far below its peak has died.
const QUENCHED: f64 = 1e-4;
const MOST_SNAPSHOTS: usize = 16;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    pub time: f64,
    pub free_energy: f64,
    pub field_energy: f64,
    pub drive: f64,
    pub hyperdiffusion: f64,
    pub grid_dissipation: f64,
    pub collisions: f64,
    #[serde(default)]
    pub step_dissipation: f64,
    /// `[species][ky]`.
    pub heat_flux: Vec<Vec<f64>>,
    /// `[species][field]`.
    pub fluxes: Vec<Vec<Channels<f64>>>,
    /// ⟨|φ|²⟩ by ky; of the modes with ky > 0, by kx and by z.
    pub by_ky: Vec<f64>,
    pub by_kx: Vec<f64>,
    pub by_z: Vec<f64>,
    /// ⟨φ⟩ for kx ≥ 0.
    pub zonal: Vec<Complex>,
    /// [`Budget::cross`], and φ by ky at kx = 0 in the middle of the tube. The first release's samples have neither.
    #[serde(default)]
    pub cross: Vec<Vec<[Complex; 2]>>,
    #[serde(default)]
    pub midplane: Vec<Complex>,
}

impl Sample {
    pub fn new(time: f64, budget: Budget, tube: &dyn Tube) -> Self {
        let (grid, domain, kx_modes) = (&tube.model().grid, &tube.model().domain, tube.model().grid.kx_modes());
        let (mut by_ky, mut by_kx) = (vec![0.0; grid.modes.len() / kx_modes], vec![0.0; kx_modes]);
        let (mut by_z, mut zonal) = (vec![0.0; grid.theta.len()], vec![Complex::ZERO; kx_modes]);
        let mut midplane = vec![Complex::ZERO; by_ky.len()];
        for (z, plane) in domain.z.clone().zip(tube.field(0).chunks(domain.modes.len().max(1))) {
            for (index, value) in domain.modes.clone().zip(plane) {
                let power = grid.modes[index].multiplicity * value.norm_sqr();
                by_ky[index / kx_modes] += grid.average[z] * power;
                if (z, index % kx_modes) == (grid.theta.len() / 2, kx_modes / 2) {
                    midplane[index / kx_modes] = *value;
                }
                if index < kx_modes {
                    zonal[index] += grid.average[z] * value;
                } else {
                    by_kx[index % kx_modes] += grid.average[z] * power;
                    by_z[z] += power;
                }
            }
        }
        for sums in [&mut by_ky[..], &mut by_kx, &mut by_z, cast_slice_mut(&mut zonal), cast_slice_mut(&mut midplane)] {
            domain.real_space.sum(sums);
        }
        Self {
            time,
            free_energy: budget.free_energy,
            field_energy: budget.field_energy,
            drive: budget.drive,
            hyperdiffusion: budget.hyperdiffusion,
            grid_dissipation: budget.grid_dissipation,
            collisions: budget.collisions,
            step_dissipation: budget.step_dissipation,
            heat_flux: budget.heat_flux,
            fluxes: budget.fluxes,
            cross: budget.cross,
            midplane,
            by_ky,
            by_kx,
            by_z,
            zonal: zonal.split_off(kx_modes / 2),
        }
    }

    /// Files its spectra under the wavenumbers of a new grid.
    pub fn move_to(&mut self, old: Wavenumbers, grid: &Grid) {
        fn moved<T: Copy + Default>(values: &mut Vec<T>, len: usize, source: impl Fn(usize) -> Option<usize>) {
            if !values.is_empty() {
                *values = (0..len).map(|n| source(n).map_or_else(T::default, |n| values[n])).collect();
            }
        }
        let ([x, y], last, rows) =
            (Harmonics::between(old, grid.wavenumbers), grid.kx_modes() / 2, grid.modes.len() / grid.kx_modes());
        let row = |n: usize| Some(y.source(n as isize)? as usize);
        self.heat_flux.iter_mut().chain([&mut self.by_ky]).for_each(|own| moved(own, rows, row));
        self.cross.iter_mut().for_each(|own| moved(own, rows, row));
        moved(&mut self.midplane, rows, row);
        moved(&mut self.by_kx, 2 * last + 1, |n| x.centred(n, last));
        moved(&mut self.zonal, last + 1, |n| Some(x.source(n as isize)? as usize));
        let (before, now) = (self.by_z.len(), grid.theta.len());
        moved(&mut self.by_z, now, |z| Some(z * before / now));
    }

    /// All but that of the time step.
    pub fn other_dissipation(&self) -> f64 {
        self.hyperdiffusion + self.grid_dissipation + self.collisions
    }

    pub fn total_heat_flux(&self) -> f64 {
        self.heat_flux.iter().flatten().sum()
    }

    /// One channel of one species, summed over the fields.
    pub fn flux(&self, species: usize, channel: usize) -> f64 {
        self.fluxes[species].iter().map(|fluxes| fluxes.value(channel)).sum()
    }

    /// ⟨|φ|²⟩ without the zonal part.
    pub fn intensity(&self) -> f64 {
        self.by_ky[1..].iter().sum()
    }
}

/// The samples that averages are taken over.
pub struct Window<'a> {
    pub samples: &'a [Sample],
    pub saturated: bool,
    /// The fluctuations have all but vanished, and are still falling.
    pub quenched: bool,
}

impl<'a> Window<'a> {
    /// The saturated phase or, if there is none, the whole run. `unit` is R₀/v_t.
    pub fn new(samples: &'a [Sample], unit: f64) -> Self {
        let intensity: Vec<f64> = samples.iter().map(Sample::intensity).collect();
        let interval = samples.get(1).map_or(f64::INFINITY, |second| second.time - samples[0].time);
        let start = statistics::saturated_from(&intensity, SHORTEST_SATURATION * unit / interval);
        let quarter = |n: usize| statistics::mean(&intensity[n * intensity.len() / 4..(n + 1) * intensity.len() / 4]);
        let quenched = quarter(3) < quarter(2) && quarter(3) < QUENCHED * intensity.iter().copied().fold(0.0, f64::max);
        Self { samples: &samples[start.unwrap_or(0)..], saturated: start.is_some(), quenched }
    }

    pub fn duration(&self) -> f64 {
        self.samples[self.samples.len() - 1].time - self.samples[0].time
    }

    pub fn average(&self, quantity: impl Fn(&Sample) -> f64) -> Average {
        statistics::average(&self.samples.iter().map(quantity).collect::<Vec<_>>())
    }

    pub fn mean(&self, quantity: impl Fn(&Sample) -> f64) -> f64 {
        self.samples.iter().map(quantity).sum::<f64>() / self.samples.len() as f64
    }

    /// How much longer the average must run for the heat flux to reach a relative error of `tolerance`.
    pub fn time_needed(&self, tolerance: f64, unit: f64) -> f64 {
        let flux = self.average(Sample::total_heat_flux);
        let shortfall = (flux.error / (tolerance * flux.mean)).powi(2).max(FEWEST_INDEPENDENT / flux.independent);
        let needed = if self.quenched { 0.0 } else { self.duration() * shortfall };
        (needed.max(shortest_average(tolerance) * unit) - self.duration()).max(0.0)
    }

    /// The free-energy balance, with the powers integrated by the trapezoidal rule.
    pub fn balance(&self) -> Option<Balance> {
        let duration = Some(self.duration()).filter(|&duration| duration > 0.0)?;
        let mean = |power: &dyn Fn(&Sample) -> f64| {
            self.samples
                .windows(2)
                .map(|pair| 0.5 * (power(&pair[0]) + power(&pair[1])) * (pair[1].time - pair[0].time))
                .sum::<f64>()
                / duration
        };
        let (drive, dissipation) =
            (mean(&|sample| sample.drive), mean(&|sample| sample.other_dissipation() + sample.step_dissipation));
        let change = (self.samples[self.samples.len() - 1].free_energy - self.samples[0].free_energy) / duration;
        let scale = drive.abs().max(dissipation.abs()).max(change.abs()).max(f64::MIN_POSITIVE);
        Some(Balance { drive, dissipation, change, residual: (drive - dissipation - change) / scale })
    }
}

/// φ(kx, ky) at the outboard midplane.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Frame {
    pub time: f64,
    /// That of the sheared flow, which has moved kx.
    pub strain: f64,
    pub potential: Vec<Complex>,
}

impl Frame {
    pub fn new(time: f64, tube: &dyn Tube) -> Self {
        let (grid, domain) = (&tube.model().grid, &tube.model().domain);
        let mut potential = vec![Complex::ZERO; grid.modes.len()];
        let mut planes = domain.z.clone().zip(tube.field(0).chunks(domain.modes.len().max(1)));
        if let Some((_, plane)) = planes.find(|(z, _)| *z == grid.theta.len() / 2) {
            potential[domain.modes.clone()].copy_from_slice(plane);
        }
        domain.real_space.sum(cast_slice_mut(&mut potential));
        Self { time, strain: tube.strain(), potential }
    }
}

/// Frames at evenly spaced times. The spacing doubles as the run grows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Snapshots {
    pub frames: Vec<Frame>,
    doublings: u32,
}

impl Snapshots {
    /// As [`Sample::move_to`].
    pub fn move_to(&mut self, old: Wavenumbers, grid: &Grid) {
        let sources = mode_sources(old, grid);
        for frame in &mut self.frames {
            frame.potential =
                sources.iter().map(|own| own.map_or(Complex::ZERO, |mode| frame.potential[mode])).collect();
        }
    }

    pub fn offer(&mut self, sample: u64, time: f64, tube: &dyn Tube) {
        if sample.is_multiple_of(1 << self.doublings) {
            if self.frames.len() == MOST_SNAPSHOTS {
                self.frames = self.frames.drain(..).step_by(2).collect();
                self.doublings += 1;
            }
            self.frames.push(Frame::new(time, tube));
        }
    }
}
