//! What the electrons need to know of a solver's mesh.

/// A harmonic exp i(mθ − nφ) on a ring. One with n > 0 stands for its conjugate too.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    pub ring: usize,
    pub toroidal: u32,
    pub poloidal: i32,
}

/// Where a solver meets the electrons.
pub struct Mesh<'a> {
    /// Evenly spaced, and none on a wall or the axis.
    pub radii: Vec<f64>,
    /// Those that its potential has, ring by ring.
    pub waves: &'a [Wave],
    /// B, and the length along the field for each radian, against r and its poloidal angle.
    pub line: &'a (dyn Fn(f64, f64) -> [f64; 2] + Sync),
    /// ẏ₀ against r.
    pub turning: &'a (dyn Fn(f64) -> f64 + Sync),
}

impl Mesh<'_> {
    pub(super) fn spacing(&self) -> f64 {
        self.radii[1] - self.radii[0]
    }
}
