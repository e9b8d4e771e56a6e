//! The flux of toroidal angular momentum.
//!
//! It is the flux on which the rotation's gradient does work: that work is −Π dΩ/dr, if the E×B shear is the rotation's. So
//! it has the parallel momentum and the particles that [`super::Budget`] counts, each on its lever, and a part from the
//! shear. That moves kx at the rate −γ_E ky and keeps g, so it changes the free energy through
//!
//! ```text
//! ∂W/∂k⊥² = Σ Zn Re ∫ (∂χ/∂k⊥²)* h d³v + |A∥|²/β − λ_D² |φ|²/2
//! ```
//!
//! The first term is the momentum of the gyration, and the others are the Maxwell stress (Sugama & Horton, Phys. Plasmas 5,
//! 2560 (1998); Abel et al., Rep. Prog. Phys. 76, 116201 (2013)). The stress is booked to the lightest species.

use super::equations::FieldEquations;
use crate::grid::Mode;
use crate::model::Model;
use crate::terms;
use equations::gyration;
use plasma::Metric;
use std::sync::LazyLock;

/// The table's points in a unit of a = k⊥v⊥/Ω, and its end. Its error is 10⁻⁵, and the functions are 10⁻³ at its end.
const DENSITY: f64 = 64.0;
const END: usize = 4096;

/// The slopes of J₀(a) and of 2J₁(a)/a in a². A sample needs them at every point, so they come from a table.
pub struct Slopes(Vec<[f64; 2]>);

pub static SLOPES: LazyLock<Slopes> =
    LazyLock::new(|| Slopes((0..=END).map(|n| gyration::slopes(n as f64 / DENSITY)).collect()));

impl Slopes {
    #[inline(always)]
    pub fn at(&self, argument: f64) -> [f64; 2] {
        let (place, below) = (argument * DENSITY, (argument * DENSITY) as usize);
        match self.0.get(below..).and_then(<[_]>::first_chunk) {
            Some([low, high]) => [0, 1].map(|n| low[n] + (place - below as f64) * (high[n] - low[n])),
            None => gyration::slopes(argument),
        }
    }
}

/// The flux that goes with a unit of ∂W/∂k⊥².
pub fn shear_lever(metric: &Metric, mode: &Mode) -> f64 {
    let [xx, xy, _] = metric.perpendicular;
    -2.0 * metric.rotating.levers[2] * mode.ky * (mode.kx * xx + mode.ky * xy)
}

/// Gives `add` the Maxwell stress of this rank's fields, with the species, the index of ky and the field that it is booked to.
pub fn add_maxwell_stress(model: &Model, equations: &FieldEquations, mut add: impl FnMut([usize; 3], f64)) {
    let (grid, domain, kinetic) = (&model.grid, &model.domain, &model.plasma.kinetic);
    let lightest = (0..kinetic.len()).min_by(|&a, &b| kinetic[a].mass.total_cmp(&kinetic[b].mass)).unwrap_or(0);
    let slopes = terms::vacuum_response(&model.physics, 1.0);
    let points = domain.z.clone().flat_map(|z| domain.modes.clone().map(move |mode| (z, mode)));
    // The ranks that share out the velocities all hold these fields.
    for (at, (z, index)) in points.enumerate().filter(|_| domain.velocity_space.rank() == 0) {
        let mode = &grid.modes[index];
        let weight = mode.multiplicity * grid.average[z] * shear_lever(&grid.metric[z], mode);
        for (field, value) in equations.at(at)[..2].iter().enumerate() {
            add([lightest, index / grid.kx_modes(), field], -0.5 * weight * slopes[field] * value.norm_sqr());
        }
    }
}
