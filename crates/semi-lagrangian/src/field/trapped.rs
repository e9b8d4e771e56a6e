//! [Trapped electrons](global::trapped) beside the grid. Every rank has all of them.

use super::solver::{FILTER_WIDTH, Solver};
use global::trapped::{Electrons, Mesh, Wave};
use numerics::Complex;

pub struct Trapped {
    pub electrons: Electrons,
    /// Each wave's place among the modes, and 2 if it stands for its conjugate too.
    places: Vec<(usize, f64)>,
    /// The charge of all species.
    charge: Vec<f64>,
}

impl Trapped {
    pub fn new(Solver { model, spectral, .. }: &Solver) -> Option<Self> {
        let (points, grid, plasma, torus) = (model.trapped_points?, &model.grid, &model.plasma, &model.plasma.torus);
        let (rings, mut waves, mut places) =
            ((0..grid.rings).filter(|&ring| !grid.is_wall(ring)), Vec::new(), Vec::new());
        for (index, ring) in rings.clone().enumerate() {
            let transform = torus.transform(grid.radius(ring));
            // In turbulence they are adiabatic above ky ρ = 1, and in waves that are too short for the ions' grid.
            let shortest =
                (torus.toroidal_flux_gradient(grid.radius(ring)) / plasma.gyroradius()).min(grid.angles as f64 / 3.0);
            for at in 0..spectral.ring_len() {
                let m = spectral.poloidal[at % grid.angles];
                let Some(n) = spectral.toroidal(at / grid.angles, m * transform).map(|k| -k) else { continue };
                let wanted = if plasma.nonlinear {
                    n >= 0.0 && m.abs() <= shortest
                } else {
                    n == f64::from(model.start.toroidal())
                };
                if wanted && (m - n / transform).abs() <= FILTER_WIDTH {
                    waves.push(Wave { ring: index, toroidal: n as u32, poloidal: m as i32 });
                    places.push((ring * spectral.ring_len() + at, if n > 0.0 { 2.0 } else { 1.0 }));
                }
            }
        }
        let (radii, line) = (rings.map(|ring| grid.radius(ring)).collect(), |radius, angle| torus.line(radius, angle));
        let electrons = Electrons::new(plasma, points, &Mesh { radii, waves: &waves, line: &line, turning: &|_| 0.0 });
        Some(Self { electrons, places, charge: vec![0.0; grid.rings * grid.sheet()] })
    }

    /// Finds the potential of the `ions`' charge and of its own, and collides in it for this time.
    pub fn settle(&mut self, solver: &mut Solver, ions: &[f64], time: f64) -> Result<(), String> {
        let Self { electrons, places, charge: all } = self;
        electrons.settle(time, &mut |charge, potential| {
            let Solver { model, spectral, modes, measure, .. } = solver;
            let (pitch, sheet) = (model.grid.pitch(), model.grid.sheet());
            modes.fill(Complex::ZERO);
            places.iter().zip(charge).for_each(|(&(place, factor), charge)| modes[place] = charge * factor);
            spectral.restore(modes, all);
            for (row, (all, ions)) in all.chunks_mut(pitch).zip(ions.chunks(pitch)).enumerate() {
                for ((all, ions), area) in all.iter_mut().zip(ions).zip(&measure.surface[row * pitch / sheet]) {
                    *all = ions + *all / (area * spectral.ring_len() as f64);
                }
            }
            solver.solve(all);
            solver.spectral.analyse(&solver.potential, &mut solver.modes);
            places.iter().zip(potential).for_each(|(&(place, _), potential)| *potential = solver.modes[place]);
        })
    }
}
