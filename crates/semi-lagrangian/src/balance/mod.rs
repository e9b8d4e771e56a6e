//! The balance of ions, momentum and energy on each surface, which the step is made to keep.
//!
//! Interpolation conserves none of them. A small error in the ions is a charge, and so a large false zonal flow. So each
//! ring's content is also advanced by its own conservation laws, with the fluxes of the distribution:
//!
//! ```text
//! ∂N/∂t = −∇·⟨∫ ṙ f⟩
//! ∂P/∂t = −∇·⟨∫ ṙ m u f⟩ + ⟨∫ m u̇ f⟩ + sources − sinks,                u = v∥/B
//! ∂E/∂t = −∇·⟨∫ ṙ (ε + Z⟨φ⟩) f⟩ − ⟨φ ∂σ/∂t⟩ + sources − sinks,        ε = m v∥²/2 + mμB
//! ```
//!
//! The fluxes are those at both ends of a step, in its mid-step potential, and none crosses a wall. What the distribution
//! then lacks is *owed* to it, and is a *gift* at the start of the next step, in the shape of a Maxwellian.

mod books;
mod fluxes;
mod gifts;
mod stencils;

pub use books::{Account, Balance, Books};
pub use fluxes::Measured;

/// Ions, m v∥/B and energy.
pub type Amounts = [f64; 3];
pub const IONS: usize = 0;
pub const MOMENTUM: usize = 1;
pub const ENERGY: usize = 2;

fn add(sum: &mut Amounts, factor: f64, more: Amounts) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += factor * more);
}
