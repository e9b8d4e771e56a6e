//! The transforms in y, and the memory, that the advection of G needs.

use super::mesh::Mesh;
use crate::Plasma;
use numerics::Complex;
use numerics::fourier::Fourier;

/// The damping of the shortest waves in r and in y, over the eddy time. It falls as the fourth and the sixth power of k.
const HYPERDIFFUSION: f64 = 1.5;

pub struct Advection {
    pub spacing: f64,
    pub damping: f64,
    pub fourier: Vec<Fourier>,
    /// Each n's place in a transform.
    pub places: Vec<usize>,
    /// The electrons that cross each ring.
    pub flows: Vec<Complex>,
}

impl Advection {
    pub fn new(plasma: &Plasma, mesh: &Mesh<'_>, toroidal: &[u32], flows: Vec<Complex>) -> Self {
        let highest = toroidal.last().map_or(1, |&n| n.max(1));
        let divisor = (1..=highest).rfind(|&divisor| toroidal.iter().all(|n| n.is_multiple_of(divisor))).unwrap_or(1);
        Self {
            spacing: mesh.spacing(),
            damping: HYPERDIFFUSION / plasma.eddy_time(),
            fourier: Fourier::of_lengths(&[(3 * (highest / divisor) as usize + 1).next_multiple_of(8)]),
            places: toroidal.iter().map(|n| (n / divisor) as usize).collect(),
            flows,
        }
    }

    pub fn points(&self) -> usize {
        self.fourier[0].forward.len()
    }

    /// Sets a line to the spectrum of a + ib, for real a and b whose harmonics are given by n.
    pub fn pack(&self, line: &mut [Complex], harmonics: impl Fn(usize) -> [Complex; 2]) {
        line.fill(Complex::ZERO);
        for (mode, &place) in self.places.iter().enumerate() {
            let [a, b] = harmonics(mode);
            line[(line.len() - place) % line.len()] = a.conj() + Complex::I * b.conj();
            line[place] = a + Complex::I * b;
        }
    }
}
