//! The sizes of the spline mesh, its radial functions, and the n that it holds.

use crate::charge::Layout;
use crate::model::Model;
use global::Start;
use numerics::bsplines::weights;

/// The one m of a linear run in a screw pinch, and its n.
pub fn helix(model: &Model) -> Option<[i32; 2]> {
    match model.start {
        Start::Helix { poloidal, toroidal } if !model.plasma.nonlinear => Some([poloidal as i32, -toroidal]),
        _ => None,
    }
}

/// The n that are kept, in order: those that are listed, or else up to `highest`.
pub fn toroidal_numbers(model: &Model, highest: i32) -> Vec<i32> {
    if let Some([_, n]) = helix(model) {
        return vec![n];
    }
    let listed = |list: &Vec<u32>| list.iter().map(|&n| n as i32).collect();
    let sizes: Vec<i32> =
        model.toroidal_modes.as_ref().map_or_else(|| (0..=highest).step_by(model.wedges as usize).collect(), listed);
    let Some(periods) = model.plasma.torus.periods().map(|periods| periods as i32) else { return sizes };
    let signed = sizes.iter().rev().filter(|&&n| n > 0).map(|n| -n).chain(sizes.iter().copied());
    signed.filter(|n| 2 * n.rem_euclid(periods) <= periods).collect()
}

#[derive(Clone, Debug)]
pub struct Mesh {
    pub degree: usize,
    pub range: [f64; 2],
    /// Across the radial range.
    pub cells: usize,
    pub points: usize,
    /// Along one wedge.
    pub slabs: usize,
    pub wedges: u32,
    /// A single n needs no splines along φ: its cosine and sine stand in their place.
    pub harmonic: Option<i32>,
}

impl Mesh {
    pub fn new(model: &Model) -> Self {
        let single = model.toroidal_modes.as_ref().is_some_and(|modes| modes.len() == 1) && model.slabs() == 1;
        Self {
            degree: model.splines.as_ref().map_or(3, |splines| splines.degree),
            range: model.plasma.torus.annulus.range,
            cells: model.radial_cells,
            points: model.poloidal_cells,
            slabs: model.slabs(),
            wedges: model.wedges,
            harmonic: single.then(|| toroidal_numbers(model, 0)[0]),
        }
    }

    /// The splines along r.
    pub fn rings(&self) -> usize {
        self.cells + self.degree
    }

    pub fn spacing(&self) -> f64 {
        (self.range[1] - self.range[0]) / self.cells as f64
    }

    /// Where a spline peaks, in cells.
    pub fn peak(&self, spline: usize) -> f64 {
        spline as f64 - 0.5 * (self.degree - 1) as f64
    }

    /// A node holds the four splines along φ that reach into its slab.
    pub fn layout(&self, slabs: usize) -> Layout {
        Layout {
            inner: self.range[0],
            spacing: self.spacing(),
            points: vec![self.points; self.rings()],
            ghosts: 4,
            reach: self.degree,
            slabs,
            pitch: self.points + 4,
            width: 4,
        }
    }

    /// Each ring's function is its spline, plus these multiples of the two end splines so that it vanishes at
    /// both ends. Ring 0 is left as it is, for the modes that need not vanish, and the last ring has no function.
    pub fn ends(&self, ring: usize) -> [f64; 2] {
        let multiples: &[f64] = if self.degree == 2 { &[0.0, -1.0] } else { &[0.0, -4.0, -1.0] };
        [ring, self.rings() - 1 - ring].map(|depth| multiples.get(depth).copied().unwrap_or(0.0))
    }

    /// The first ring whose function is not zero at a radius, and the values and slopes of those from it on.
    pub fn radial(&self, radius: f64) -> (usize, [[f64; 4]; 2]) {
        let place = (radius - self.range[0]) / self.spacing();
        let cell = (place as usize).min(self.cells - 1);
        let mut both = weights(self.degree, place - cell as f64, 1.0);
        for (functions, scale) in both.iter_mut().zip([1.0, self.spacing().recip()]) {
            let ends =
                [functions[0] * f64::from(cell == 0), functions[self.degree] * f64::from(cell + 1 == self.cells)];
            for (ring, function) in (cell..=cell + self.degree).zip(functions) {
                *function = scale * (*function + self.ends(ring)[0] * ends[0] + self.ends(ring)[1] * ends[1]);
            }
        }
        (cell, both)
    }
}
