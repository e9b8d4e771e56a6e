//! A toroidal surface as it looks from above and to one side, coloured by a value.

use crate::plot::{Drawn, Map};
use std::f64::consts::TAU;

/// The view's angle above the midplane, in radians.
const ELEVATION: f64 = 0.7;
const COLUMNS: usize = 800;
/// Points along each side of a cell, which then lie closer than the pixels.
const SUBDIVISION: usize = 12;

/// Each array is `[toroidal][poloidal]`, at even steps around whole turns.
pub struct Surface<'a> {
    pub points: usize,
    pub major: &'a [f64],
    pub height: &'a [f64],
    pub values: &'a [f64],
}

impl Surface<'_> {
    /// How far a node is across the picture, up it and towards the eye, and its value.
    fn node(&self, plane: usize, point: usize) -> [f64; 4] {
        let planes = self.values.len() / self.points;
        let place = plane % planes * self.points + point % self.points;
        let ((sin, cos), (up, level)) = ((TAU * plane as f64 / planes as f64).sin_cos(), ELEVATION.sin_cos());
        let (towards, height) = (self.major[place] * cos, self.height[place]);
        [self.major[place] * sin, height * level - towards * up, towards * level + height * up, self.values[place]]
    }

    pub fn svg(&self, label: &str) -> Drawn<String> {
        if self.values.len() < self.points.max(1)
            || self.points == 0
            || [self.major, self.height].iter().any(|own| own.len() != self.values.len())
        {
            return Err("a surface does not match its coordinates".into());
        }
        let cells = || (0..self.values.len()).map(|place| (place / self.points, place % self.points));
        let reach =
            [0, 1].map(|axis| cells().map(|(plane, point)| self.node(plane, point)[axis].abs()).fold(1e-300, f64::max));
        let pixel = 2.02 * reach[0].max(reach[1]) / COLUMNS as f64;
        let counts = reach.map(|reach| (2.0 * reach / pixel) as usize + 3);
        // The depth, value and light of the nearest point in each pixel.
        let mut nearest = vec![[f64::MIN, f64::NAN, 1.0]; counts[0] * counts[1]];
        for (plane, point) in cells() {
            let [a, b, c, d] =
                [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(along, around)| self.node(plane + along, point + around));
            let normal = [0, 1, 2].map(|n| {
                let (i, j) = ((n + 1) % 3, (n + 2) % 3);
                (d[i] - a[i]) * (c[j] - b[j]) - (d[j] - a[j]) * (c[i] - b[i])
            });
            let light = 0.45 + 0.5 * normal[2].abs() / normal[0].hypot(normal[1]).hypot(normal[2]);
            for part in 0..SUBDIVISION * SUBDIVISION {
                let [s, t] = [part / SUBDIVISION, part % SUBDIVISION].map(|step| step as f64 / SUBDIVISION as f64);
                let at: [f64; 4] =
                    std::array::from_fn(|n| (a[n] + s * (b[n] - a[n])) * (1.0 - t) + (c[n] + s * (d[n] - c[n])) * t);
                let [column, row] =
                    [0, 1].map(|n| ((at[n] / pixel + 0.5 * counts[n] as f64) as usize).min(counts[n] - 1));
                if at[2] > nearest[column * counts[1] + row][0] {
                    nearest[column * counts[1] + row] = [at[2], at[3], light];
                }
            }
        }
        let [x, y] =
            counts.map(|count| (0..count).map(|n| pixel * (n as f64 + 0.5 - 0.5 * count as f64)).collect::<Vec<_>>());
        let [values, light] = [1, 2].map(|part| nearest.iter().map(|point| point[part]).collect::<Vec<_>>());
        Map { labels: ["across / L_{ref}_", "up / L_{ref}_", label], x: &x, y: &y, values: &values, to_scale: true }
            .lit(&light)
    }
}
