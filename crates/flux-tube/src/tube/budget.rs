//! Fluxes and the free-energy balance of one state.
//!
//! ```text
//! W = ½ Σ nT ⟨∫ H* g d³v⟩,      dW/dt = drive − hyperdiffusion − grid dissipation − collisions
//! (Γ, Q, Π) = n ⟨∫ (∂χ/∂y) (1, T (v∥²/2 + μB), m v_t v∥) h d³v⟩
//! drive = Σ [(1/L_n − 3/2L_T) TΓ + Q/L_T] + the work of the sheared flow
//! ```
//!
//! Each field carries the flux of its own part of χ. Each term is computed from its own definition, so
//! their balance tests the solver.

use super::Model;
use super::distribution::Distribution;
use super::field::Field;
use super::operator::{Operator, Profiles};
use crate::grid::root_boltzmann;
use fearless_simd::{Level, prelude::*};
use fearless_simd_macros::simd;
use num_complex::Complex;
use numerics::dispatch;
use numerics::simd::{Pair, Real, Vector};
use rayon::prelude::*;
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
    /// `[species][ky]`.
    pub heat_flux: Vec<Vec<f64>>,
    /// `[species][field]`.
    pub fluxes: Vec<Vec<Channels<f64>>>,
}

impl Budget {
    pub fn dissipation(&self) -> f64 {
        self.hyperdiffusion + self.grid_dissipation + self.collisions
    }
}

/// Where each sum lies, after the three channels of each of the three fields.
const ENERGY: usize = 9;
const HYPERDIFFUSION: usize = 10;
const LOSS: usize = 11;
type Sums = [f64; 12];

/// Sums over v∥ of √F H times 1, v∥, v∥², and the exact v∥² times 1 and v∥; then Re H*g and Re H*r.
/// `potential` is χ₀ and χ₁ times the plane's response.
#[simd]
fn row_sums<S: Simd, T: Real>(
    simd: S,
    profiles: &Profiles<T>,
    [row, rate]: [&[T]; 2],
    potential: [[T; 2]; 2],
) -> [[T; 2]; 6] {
    let (lanes, stride) = (Vector::<S, T>::LEN, profiles.root.len());
    let even = Pair::<S, T>::splat(simd, potential[0][0], potential[0][1]);
    let odd = Pair::<S, T>::splat(simd, potential[1][0], potential[1][1]);
    let mut sums = [Pair::<S, T>::zero(simd); 6];
    for v in (0..stride).step_by(lanes) {
        macro_rules! load {
            ($values:expr, $at:expr) => {
                Vector::<S, T>::from_slice(simd, &$values[$at..][..lanes])
            };
        }
        let (root, speed, square) = (load!(profiles.root, v), load!(profiles.speed, v), load!(profiles.square, v));
        let g = Pair::new(load!(row, v), load!(row, stride + v));
        let h = g.plus(root, even.plus(speed, odd));
        let (still, moving) = (h.scaled(root), h.scaled(root * speed));
        sums = [
            sums[0] + still,
            sums[1] + moving,
            sums[2].plus(speed, moving),
            sums[3].plus(square, still),
            sums[4].plus(square, moving),
            sums[5].plus(h.re, Pair::new(g.re, load!(rate, v))).plus(h.im, Pair::new(g.im, load!(rate, stride + v))),
        ];
    }
    [sums[0].sum(), sums[1].sum(), sums[2].sum(), sums[3].sum(), sums[4].sum(), sums[5].sum()]
}

/// The [`row_sums`] of one mode of one plane, with the rate that is in `state.next`.
#[inline]
pub fn sum_row<T: Real>(
    model: &Model,
    level: Level,
    (operator, field): (&Operator<T>, &Field<T>),
    state: &Distribution<T>,
    [plane, mode]: [usize; 2],
) -> [[T; 2]; 6] {
    let (row, response, shape) = (model.domain.first_row(plane) + mode, operator.planes[plane].response, &state.shape);
    let potential = field
        .gyroaveraged
        .each_ref()
        .map(|values| values.get(row).map_or([T::default(); 2], |chi| [response * chi.re, response * chi.im]));
    let rows = [&state.current, &state.next].map(|slabs| &shape.plane(slabs, plane)[mode * shape.row..][..shape.row]);
    dispatch!(level, simd => row_sums(simd, &operator.profiles, rows, potential))
}

/// All but the field energy, the flow's work and collisions, from the [`row_sums`] of each plane and mode.
/// `grid_dissipation` is the power that their rate removes.
pub fn measure<T: Real>(
    model: &Model,
    operator: &Operator<T>,
    field: &Field<T>,
    row_sums: impl Fn(usize, usize) -> [[T; 2]; 6] + Sync,
) -> Budget {
    let (grid, domain, modes) = (&model.grid, &model.domain, model.modes());
    let ky_modes = grid.modes.len() / grid.kx_modes();
    // `[species][ky]`.
    let mut totals = vec![Sums::default(); model.plasma.kinetic.len() * ky_modes];
    let planes = domain.moment.len() * domain.z.len();
    for (own, index) in domain.species.clone().enumerate() {
        let (species, mut sums) = (&model.plasma.kinetic[index], vec![Sums::default(); modes.len()]);
        let (chunk, speed) = (modes.len().div_ceil(4 * rayon::current_num_threads()), species.thermal_speed());
        sums.par_chunks_mut(chunk).enumerate().for_each(|(part, sums)| {
            for plane in own * planes..(own + 1) * planes {
                let (_, moment, z) = domain.plane(plane);
                let root = root_boltzmann(grid.moment[moment].0, &grid.metric[z]);
                let energy = grid.moment[moment].0 * grid.metric[z].field_strength;
                for (mode, sums) in (part * chunk..).zip(sums.iter_mut()) {
                    let row = domain.first_row(plane) + mode;
                    let [density, current, stress, pressure, heat, products] =
                        row_sums(plane, mode).map(|[re, im]| Complex::new(re.to_f64(), im.to_f64()));
                    let weight =
                        species.density * modes[mode].multiplicity * grid.average[z] * grid.velocity_weight(moment, z);
                    let (values, shapes) =
                        (field.at((z - domain.z.start) * modes.len() + mode), field.shapes(row, speed));
                    for (n, sums) in sums.chunks_exact_mut(3).take(model.fields()).enumerate() {
                        let [particle, thermal, momentum] =
                            if n == 1 { [current, heat, stress] } else { [density, pressure, current] };
                        let flux = |moment: Complex<f64>| {
                            weight * root * modes[mode].ky * shapes[n] * (values[n].conj() * moment).im
                        };
                        sums[0] += species.temperature * flux(0.5 * thermal + energy * particle);
                        sums[1] += flux(particle);
                        sums[2] += species.mass * speed * flux(momentum);
                    }
                    sums[ENERGY] += weight * species.temperature * 0.5 * products.re;
                    sums[HYPERDIFFUSION] +=
                        weight * species.temperature * operator.modes[mode][2].to_f64() * products.re;
                    sums[LOSS] -= weight * species.temperature * products.im;
                }
            }
        });
        for (mode, sums) in domain.modes.clone().zip(sums) {
            let totals = &mut totals[index * ky_modes + mode / grid.kx_modes()];
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
    }
    domain.all.sum(totals.as_flattened_mut());

    let total = |sums: &[Sums], n: usize| sums.iter().map(|sums| sums[n]).sum::<f64>();
    let mut budget = Budget {
        free_energy: total(&totals, ENERGY),
        hyperdiffusion: total(&totals, HYPERDIFFUSION),
        grid_dissipation: total(&totals, LOSS),
        ..Budget::default()
    };
    for (species, sums) in model.plasma.kinetic.iter().zip(totals.chunks(ky_modes)) {
        let fluxes: Vec<_> =
            (0..model.fields()).map(|field| Channels::from_fn(|n| total(sums, 3 * field + n))).collect();
        let convected = (species.density_gradient - 1.5 * species.temperature_gradient) * species.temperature;
        budget.drive +=
            fluxes.iter().map(|f| convected * f.particle + species.temperature_gradient * f.heat).sum::<f64>();
        budget.heat_flux.push(sums.iter().map(|sums| sums[0] + sums[3] + sums[6]).collect());
        budget.fluxes.push(fluxes);
    }
    budget
}
