//! Collisions between ions, linear about the local Maxwellian M.
//!
//! The part of δf/M that is a polynomial up to the fifth degree relaxes by [Landau's operator](landau), which sets the
//! viscosity and the heat conductivity. Ranks that split μ need only sum its twelve moments. The finer rest diffuses in v∥
//! (Dif-Pradalier et al., Phys. Plasmas 18, 062309 (2011)), by Crank and Nicolson's step:
//!
//! ```text
//! C = ∂/∂v∥ [D M ∂(δf/M)/∂v∥],      D = (ν_D v⊥² + ν∥ v∥²)/2,      x² = mv²/2T
//! ν_D = ν [erf x − G(x)]/x³,      ν∥ = 2ν G(x)/x³,      ν ∝ n/T^1.5
//! ```
//!
//! The two parts are orthogonal on the grid. So a step keeps particles, momentum and energy, and never raises ∫ δf²/M.

mod landau;
mod offload;
mod ring;

pub use offload::Collider;

use crate::layout::{Layout, by_column};
use crate::model::Model;
use landau::{COUNT, Matrix};
use numerics::dispatch;
use numerics::simd::Real;
use parallel::PerThread;
use ring::{Ring, Scratch};
use std::convert::Infallible;

pub struct Collisions {
    rings: Vec<Ring>,
    rates: Matrix,
    /// `[r][φ][polynomial][χ]`: the moments, and what the diffusion adds to them.
    sums: [Vec<f64>; 2],
    scratch: PerThread<Scratch>,
}

impl Collisions {
    pub fn new(model: &Model, layout: &Layout) -> Self {
        let grid = &model.grid;
        let Ok(scratch) = PerThread::new(|| Ok::<_, Infallible>(Scratch::new(grid)));
        Self {
            rings: parallel::map(layout.rings.clone(), |ring| {
                Ring::new(model, grid.radius(ring), layout.moments.clone())
            }),
            rates: landau::rates(),
            sums: [0, 1].map(|_| vec![0.0; layout.rings.len() * grid.planes * COUNT * grid.angles]),
            scratch,
        }
    }

    /// Advances all of this rank's blocks.
    pub fn apply<T: Real>(&mut self, model: &Model, layout: &Layout, time: f64, state: &mut [T]) {
        let (Self { rings, rates, sums: [sums, made], scratch }, grid) = (self, &model.grid);
        let mut blocks = by_column(state, layout.rings.len() * grid.block(), grid.block());
        let each = grid.planes * COUNT * grid.angles;
        for pass in 0..3 {
            let work = rings.iter().zip(&mut blocks).zip(sums.chunks_mut(each).zip(made.chunks_mut(each)));
            parallel::for_each(work, |((ring, blocks), (sums, made))| {
                let scratch = &mut *scratch.mine();
                if pass == 0 {
                    sums.fill(0.0);
                    dispatch!(model.level, _ => ring.measure(grid, blocks, sums, scratch));
                } else if pass == 1 {
                    made.fill(0.0);
                    dispatch!(model.level, _ => ring.diffuse((grid, time), blocks, (sums, made), scratch));
                } else {
                    let relaxation = landau::relaxation(rates, ring.rate * time);
                    dispatch!(model.level, _ => ring.relax((grid, &relaxation), blocks, (sums, made), scratch));
                }
            });
            if pass < 2 {
                layout.magnetic.sum(if pass == 0 { sums } else { made });
            }
        }
    }
}
