//! Turbulence on a curved mesh, as a picture or a film.

use crate::figure::Data;
use crate::plot::{Drawn, Map};

/// The pixels along the longer side of a picture and of a film.
const PIXELS: [f64; 2] = [720.0, 440.0];
/// The colours end at this many times the root mean square, so that one peak does not wash the rest out.
const RANGE: f64 = 3.0;

/// The last frame of `film_potential`, or `all` of them.
pub fn draw(data: &Data, all: bool) -> Option<Drawn<String>> {
    let both = |x: &str, y: &str| Some([data.values(x)?, data.values(y)?]);
    let (places, labels) = match both("film_major_radius", "film_height") {
        Some(places) => (places, ["R / L_{ref}_", "Z / L_{ref}_", "φ (gyro-Bohm)"]),
        None => (both("film_x", "film_y")?, ["x / ρ_{ref}_", "y / ρ_{ref}_", "φ (gyro-Bohm)"]),
    };
    let (columns, potential, points) =
        (data.row("film_potential", 0)?.len(), data.values("film_potential")?, places[0].len());
    let ranges = places.map(|own| own.iter().fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)]));
    let size = ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max) / PIXELS[usize::from(all)];
    if !size.is_normal() || places[1].len() != points || !potential.len().is_multiple_of(points) {
        return None;
    }
    let [x, y] = ranges.map(|[low, high]| {
        Vec::from_iter((0..=((high - low) / size).ceil() as u32).map(|n| low + size * f64::from(n)))
    });
    // Each cell of the mesh is sprayed with points that are closer than the pixels. A pixel keeps the last that hit it.
    let mut sources = vec![None; x.len() * y.len()];
    for first in (0..points.saturating_sub(columns + 1)).filter(|first| (first + 1) % columns != 0) {
        let distance = |to: usize| (places[0][to] - places[0][first]).hypot(places[1][to] - places[1][first]);
        let [across, along] =
            [first + 1, first + columns].map(|to| (2.0 * distance(to) / size).ceil().clamp(1.0, 64.0) as u32);
        for (u, v) in (0..=across)
            .flat_map(|u| (0..=along).map(move |v| (f64::from(u) / f64::from(across), f64::from(v) / f64::from(along))))
        {
            let spot = Spot { first: first as u32, across: u as f32, along: v as f32 };
            let [column, row] =
                [0, 1].map(|axis| ((spot.value(places[axis], columns) - ranges[axis][0]) / size).round() as usize);
            *sources.get_mut(column * y.len() + row)? = Some(spot);
        }
    }
    let shown = &potential[if all { 0 } else { potential.len() - points }..];
    let limit = RANGE * (shown.iter().map(|value| value * value).sum::<f64>() / shown.len() as f64).sqrt();
    let frames = shown.len() / points;
    let frame = |n: usize| -> Vec<f64> {
        let value = |spot: Spot| spot.value(&shown[n * points..], columns).min(limit).max(-limit);
        sources.iter().map(|own| own.map_or(f64::NAN, value)).collect()
    };
    Some(Map { labels, x: &x, y: &y, values: &frame(frames - 1), to_scale: true }.film(frames, &frame))
}

/// A place in the cell of the mesh that has this first corner.
#[derive(Clone, Copy)]
struct Spot {
    first: u32,
    across: f32,
    along: f32,
}

impl Spot {
    fn value(self, values: &[f64], columns: usize) -> f64 {
        let edge = |at: usize| values[at] + f64::from(self.across) * (values[at + 1] - values[at]);
        let [near, far] = [0, columns].map(|offset| edge(self.first as usize + offset));
        near + f64::from(self.along) * (far - near)
    }
}
