//! Fluxes and the free-energy balance of one state.
//!
//! ```text
//! W = ½ Σ nT ⟨∫ H* g d³v⟩,      dW/dt = drive − hyperdiffusion − grid dissipation − collisions
//! (Γ, Q, Π) = n ⟨∫ (∂χ/∂y) (1, T (v∥²/2 + U), m v_t v∥) h d³v⟩
//! drive = Σ nT ⟨∫ Re(H* i ω_* (H − g)) d³v⟩ + the work of the sheared flow
//! ```
//!
//! Each field carries the flux of its own part of χ. Each power is that of one term of the equation, with the weights that
//! the step uses, so their balance tests that the other terms conserve W.

use super::coefficients::Operator;
use super::equations::FieldEquations;
use super::field::Field;
use super::torque::{self, SLOPES};
use crate::model::Model;
use crate::terms;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use num_complex::Complex;
use numerics::simd::Real;
use run::summary::Channels;

/// Flux-surface averages over all ranks, in gyro-Bohm units.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub free_energy: f64,
    pub field_energy: f64,
    pub drive: f64,
    /// The power that hyperdiffusion removes.
    pub hyperdiffusion: f64,
    /// The power removed by the dissipation along z and v∥ and at open ends.
    pub grid_dissipation: f64,
    pub collisions: f64,
    /// The power that the implicit scheme in time removes.
    pub step_dissipation: f64,
    /// `[species][ky]`.
    pub heat_flux: Vec<Vec<f64>>,
    /// ⟨φ* δn/n⟩ without the Boltzmann response, and ⟨φ* δT/T⟩, as `[species][ky]`.
    pub cross: Vec<Vec<[Complex<f64>; 2]>>,
    /// `[species][field]`.
    pub fluxes: Vec<Vec<Channels<f64>>>,
}

impl Budget {
    pub fn dissipation(&self) -> f64 {
        self.hyperdiffusion + self.grid_dissipation + self.collisions + self.step_dissipation
    }
}

/// Sums over the v∥ of one row, as the step's kernels find them.
pub struct RowSums {
    /// Of √F H times 1, v∥ and v∥², where v∥ is the grid's `speed`.
    density: Complex<f64>,
    current: Complex<f64>,
    stress: Complex<f64>,
    /// Of √F H times the exact v∥², and that times v∥.
    pressure: Complex<f64>,
    heat: Complex<f64>,
    /// Of Re H*g.
    energy: f64,
    /// Of Re H*r, where r is the rate that the last pass has stored.
    power: f64,
    /// Of Re H* i (ω_*/ky)(H − g).
    drive: f64,
}

impl RowSums {
    /// The pairs of numbers in which the kernels return them, in the order above.
    pub const PAIRS: usize = 7;

    pub fn new<T: Real>(pairs: [[T; 2]; Self::PAIRS]) -> Self {
        let [density, current, stress, pressure, heat, products, drive] =
            pairs.map(|[re, im]| Complex::new(re.to_f64(), im.to_f64()));
        Self { density, current, stress, pressure, heat, energy: products.re, power: products.im, drive: drive.re }
    }
}

/// The part of a [`Budget`] that is from one species and mode.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// By field.
    pub heat: [f64; 3],
    pub particle: [f64; 3],
    pub momentum: [f64; 3],
    pub toroidal_momentum: [f64; 3],
    pub free_energy: f64,
    pub drive: f64,
    pub hyperdiffusion: f64,
    pub loss: f64,
    pub cross: [Complex<f64>; 2],
}

impl Sums {
    /// Adds φ* times the gyro-averaged ∫h d³v and ∫(v∥²/2 + μB) h d³v of some particles, with their weights.
    pub fn correlate(&mut self, potential: Complex<f64>, number: Complex<f64>, energy: Complex<f64>) {
        self.cross =
            [self.cross[0] + potential.conj() * number, self.cross[1] + potential.conj() * (energy / 1.5 - number)];
    }
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        let own: &mut [f64] = cast_slice_mut(std::slice::from_mut(self));
        own.iter_mut().zip(cast_slice::<_, f64>(&[other])).for_each(|(own, other)| *own += other);
    }
}

/// All but the field energy, the flow's work and collisions, from the [`RowSums`] of each plane and mode.
/// `grid_dissipation` is the power that their rate removes.
pub fn measure_budget<T: Real>(
    model: &Model,
    operator: &Operator<T>,
    field: &Field<T>,
    row_sums: &(dyn Fn(usize, usize) -> RowSums + Sync),
) -> Budget {
    let (grid, domain, modes) = (&model.grid, &model.domain, model.modes());
    let (ky_modes, planes) = (grid.modes.len() / grid.kx_modes(), domain.moment.len() * domain.z.len());
    // `[species][ky]`.
    let mut totals = vec![Sums::default(); model.plasma.kinetic.len() * ky_modes];
    for (own, index) in domain.species.clone().enumerate() {
        let (species, mut sums) = (&model.plasma.kinetic[index], vec![Sums::default(); modes.len()]);
        let (chunk, speed) = (modes.len().div_ceil(4 * rayon::current_num_threads()), species.thermal_speed());
        parallel::for_chunks(&mut sums, chunk, 1, &|part, sums| {
            for plane in own * planes..(own + 1) * planes {
                let place @ (_, moment, z) = domain.plane(plane);
                let particle = model.particle(place);
                let (root, energy) = (terms::root_equilibrium(particle), particle.energy());
                let ([along, carried, _], radius) = (particle.metric.rotating.levers, terms::gyroradius(particle));
                // Each field's ψ where its gyro-average is one.
                let plain = [1.0, terms::current_coupling(species), terms::compression_coupling(particle, 0.0)];
                for (mode, sums) in (part * chunk..).zip(sums.iter_mut()) {
                    let (row, ky) = (row_sums(plane, mode), modes[mode].ky);
                    let weight =
                        species.density * modes[mode].multiplicity * grid.average[z] * grid.velocity_weight(moment, z);
                    let values = field.equations.at((z - domain.z.start) * modes.len() + mode);
                    let couplings = field.couplings(domain.first_row(plane) + mode, species);
                    let wavenumber = particle.metric.wavenumber_squared(modes[mode].kx, ky).sqrt();
                    let (slopes, lever) =
                        (SLOPES.at(wavenumber * radius), torque::shear_lever(particle.metric, &modes[mode]));
                    for n in 0..model.fields() {
                        // The coupling of A∥ has one more v∥.
                        let (number, thermal, momentum) = if n == 1 {
                            (row.current, row.heat, row.stress)
                        } else {
                            (row.density, row.pressure, row.current)
                        };
                        let flux =
                            |moment: Complex<f64>| weight * root * ky * couplings[n] * (values[n].conj() * moment).im;
                        sums.heat[n] += species.temperature * flux(0.5 * thermal + energy * number);
                        sums.particle[n] += flux(number);
                        sums.momentum[n] += species.mass * speed * flux(momentum);
                        let gyration = species.charge * plain[n] * slopes[n / 2] * radius * radius * lever;
                        sums.toroidal_momentum[n] += species.mass * flux(along * speed * momentum + carried * number)
                            + weight * root * gyration * (values[n].conj() * number).re;
                    }
                    let felt = weight / species.density * root * couplings[0];
                    let across = particle.moment * particle.metric.field_strength;
                    sums.correlate(values[0], felt * row.density, felt * (0.5 * row.pressure + across * row.density));
                    let weight = weight * species.temperature;
                    sums.free_energy += weight * 0.5 * row.energy;
                    sums.drive += weight * ky * row.drive;
                    sums.hyperdiffusion += weight * operator.modes[mode].hyperdiffusion.to_f64() * row.energy;
                    sums.loss -= weight * row.power;
                }
            }
        });
        for (mode, sums) in domain.modes.clone().zip(sums) {
            totals[index * ky_modes + mode / grid.kx_modes()] += sums;
        }
    }
    Budget::of(model, &field.equations, totals)
}

impl Budget {
    /// From this rank's sums, as `[species][ky]`.
    pub fn of(model: &Model, equations: &FieldEquations, mut totals: Vec<Sums>) -> Self {
        let rows = totals.len() / model.plasma.kinetic.len();
        torque::add_maxwell_stress(model, equations, |[species, row, field], stress| {
            totals[species * rows + row].toroidal_momentum[field] += stress
        });
        model.domain.all.sum(cast_slice_mut(&mut totals));
        let ky_modes = totals.len() / model.plasma.kinetic.len();
        let total = |parts: &[Sums]| {
            let mut total = Sums::default();
            parts.iter().for_each(|&part| total += part);
            total
        };
        let fluxes = |sums: Sums| {
            let has_axis = model.grid.metric[0].rotating.levers[0] != 0.0;
            let of = |n: usize| Channels {
                heat: sums.heat[n],
                particle: sums.particle[n],
                momentum: sums.momentum[n],
                toroidal_momentum: has_axis.then_some(sums.toroidal_momentum[n]),
            };
            (0..model.fields()).map(of).collect()
        };
        let (Sums { free_energy, drive, hyperdiffusion, loss, .. }, species) =
            (total(&totals), totals.chunks(ky_modes));
        Budget {
            free_energy,
            drive,
            hyperdiffusion,
            grid_dissipation: loss,
            heat_flux: species.clone().map(|by_ky| by_ky.iter().map(|sums| sums.heat.iter().sum()).collect()).collect(),
            cross: species.clone().map(|by_ky| by_ky.iter().map(|sums| sums.cross).collect()).collect(),
            fluxes: species.map(total).map(fluxes).collect(),
            ..Budget::default()
        }
    }
}
