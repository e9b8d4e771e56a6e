//! Means of the distribution over a surface, for the profiles and fluxes of a sample.

use crate::grid::{Grid, Measure};
use crate::model::Model;
use crate::motion::Motion;
use crate::tables::{EQUILIBRIUM, ROWS};
use numerics::simd::Real;

/// Ions and their energy: per volume, or as a flow of each.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Content {
    pub particles: f64,
    pub energy: f64,
}

impl Content {
    /// Adds these many ions, each with this energy.
    pub fn add(&mut self, particles: f64, energy: f64) {
        self.particles += particles;
        self.energy += particles * energy;
    }
}

#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Means {
    /// The means of f_eq and of f − f_eq.
    pub background: Content,
    pub change: Content,
    /// What the E×B and the magnetic drifts carry outward of f − f_eq.
    pub flux: Content,
    pub momentum_flux: f64,
    /// The particles' flux from the E×B drift of f_eq, whose enthalpy goes with it.
    pub convection: f64,
    /// ∫ f_eq², and the changes of ∫ f² and of −∫ f ln |f|.
    pub square: f64,
    pub square_change: f64,
    pub entropy_change: f64,
}

fn entropy(value: f64) -> f64 {
    -value * value.abs().max(f64::MIN_POSITIVE).ln()
}

/// The sums over a block's planes of f − f_eq, of that times ṙ, of its square, and of −f ln |f|, as `[w][χ][sum]`.
pub fn sum_planes<T: Real>(grid: &Grid, motion: &Motion<T>, ring: usize, block: &[T], tables: &[T]) -> Vec<f64> {
    let lines: Vec<_> = (0..grid.planes).map(|plane| motion.line(ring, plane).force(0)).collect();
    let mut all = vec![[0.0; 4]; grid.velocities * grid.angles];
    for ((sheet, tables), sums) in
        block.chunks(grid.sheet()).zip(tables.chunks(ROWS * grid.pitch())).zip(all.chunks_mut(grid.angles))
    {
        let equilibrium = &tables[EQUILIBRIUM * grid.pitch()..];
        for (row, outflow) in sheet.chunks(grid.pitch()).zip(&lines) {
            for (((sums, value), outflow), background) in sums.iter_mut().zip(row).zip(*outflow).zip(equilibrium) {
                let value = value.to_f64();
                *sums = [
                    sums[0] + value,
                    sums[1] + value * outflow.to_f64(),
                    sums[2] + value * value,
                    sums[3] + entropy(background.to_f64() + value),
                ];
            }
        }
    }
    all.into_flattened()
}

impl Means {
    /// Adds one block, from its [`sum_planes`]. `motion` has the forces on its μ, which is the grid's `node`.
    pub fn add<T: Real>(
        &mut self,
        model: &Model,
        measure: &Measure,
        motion: &Motion<T>,
        [node, ring]: [usize; 2],
        sums: &[f64],
        tables: &[T],
    ) {
        let (grid, mass, (moment, weight)) = (&model.grid, model.plasma.ion.mass, model.grid.moments[node]);
        let line = motion.line(ring, 0);
        let outflow =
            |point: usize| (0..grid.planes).map(|plane| motion.line(ring, plane).force(0)[point].to_f64()).sum();
        let outflows: Vec<f64> = (0..grid.angles).map(outflow).collect();
        for (index, (sums, tables)) in sums.chunks(4 * grid.angles).zip(tables.chunks(ROWS * grid.pitch())).enumerate()
        {
            let (velocity, equilibrium) = (grid.velocity(index), &tables[EQUILIBRIUM * grid.pitch()..]);
            for (point, &[change, flux, square, all_entropy]) in sums.as_chunks().0.iter().enumerate() {
                let (field, weight) =
                    (measure.field[ring][point], weight * grid.velocity_spacing * measure.surface[ring][point]);
                let (speed, value, planes) = (velocity / field, equilibrium[point].to_f64(), grid.planes as f64);
                let [at_rest, quadratic] = line.radial_drift(point);
                let (energy, drift) =
                    (mass * (0.5 * speed * speed + moment * field), at_rest + quadratic * velocity * velocity);
                self.background.add(weight * planes * value, energy);
                self.change.add(weight * change, energy);
                let flux = weight * grid.radial_spacing * (flux + drift * change);
                self.flux.add(flux, energy);
                self.momentum_flux += mass * speed * flux;
                self.convection += weight * grid.radial_spacing * value * outflows[point];
                self.square += weight * planes * value * value;
                self.square_change += weight * (square + 2.0 * value * change);
                self.entropy_change += weight * (all_entropy - planes * entropy(value));
            }
        }
    }
}
