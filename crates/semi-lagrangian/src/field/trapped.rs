//! [Trapped electrons](global::trapped) beside the grid. Every rank has all of them.

use super::filter::FILTER_WIDTH;
use super::solver::Solver;
use global::trapped::{Electrons, Mesh, Wave};
use numerics::Complex;

pub struct Trapped {
    pub electrons: Electrons,
    /// For each wave on this rank's rings: its index, its place among the modes, and 2 if it stands for its conjugate too.
    places: Vec<(usize, usize, f64)>,
    /// The charge of all species.
    charge: Vec<f64>,
}

impl Trapped {
    pub fn new(Solver { model, spectral, layout, .. }: &Solver) -> Option<Self> {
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
                    if layout.rings.contains(&ring) {
                        let place = (ring - layout.rings.start) * spectral.ring_len() + at;
                        places.push((waves.len(), place, if n > 0.0 { 2.0 } else { 1.0 }));
                    }
                    waves.push(Wave { ring: index, toroidal: n as u32, poloidal: m as i32 });
                }
            }
        }
        let (radii, line) = (rings.map(|ring| grid.radius(ring)).collect(), |radius, angle| torus.line(radius, angle));
        let electrons = Electrons::new(plasma, points, &Mesh { radii, waves: &waves, line: &line, turning: &|_| 0.0 });
        Some(Self { electrons, places, charge: vec![0.0; layout.rings.len() * grid.sheet()] })
    }

    /// Finds the potential of the `ions`' charge and of its own, and collides in it for this time.
    pub fn settle(&mut self, solver: &mut Solver, ions: &[f64], time: f64) -> Result<(), String> {
        let Self { electrons, places, charge: all } = self;
        electrons.settle(time, &mut |charge, potential| {
            let Solver { model, spectral, modes, measure, layout, .. } = solver;
            let (pitch, sheet) = (model.grid.pitch(), model.grid.sheet());
            modes.fill(Complex::ZERO);
            places.iter().for_each(|&(wave, place, factor)| modes[place] = charge[wave] * factor);
            spectral.restore(modes, all);
            for (row, (all, ions)) in all.chunks_mut(pitch).zip(ions.chunks(pitch)).enumerate() {
                let areas = &measure.surface[layout.rings.start + row * pitch / sheet];
                for ((all, ions), area) in all.iter_mut().zip(ions).zip(areas) {
                    *all = ions + *all / (area * spectral.ring_len() as f64);
                }
            }
            solver.solve(all);
            solver.spectral.analyse(&solver.potential, &mut solver.modes);
            potential.fill(Complex::ZERO);
            places.iter().for_each(|&(wave, place, _)| potential[wave] = solver.modes[place]);
            solver.layout.radial.sum(bytemuck::cast_slice_mut(potential));
        })
    }
}
