//! The implicit scheme's grid in velocity: speeds, and bands of pitch.
//!
//! A particle keeps its speed v and its pitch λ = μ/E as it moves along the field, so in these coordinates the mirror
//! force has no term of its own. Where the field is B, the cosine of its pitch angle is ξ = v∥/v = ±√(1 − λB). A *band*
//! is a range of λ, across which h is taken to be constant. One edge is at λ = 1/B_max, between passing and trapped
//! particles, where h may jump. The bands that reach a point of the tube cut 0 ≤ ξ ≤ 1 into *cells*.

use numerics::quadrature::maxwellian_speeds;
use numerics::splines::root;
use plasma::Metric;

/// A cell that is narrower than this in ξ joins its neighbour.
const SLIVER: f64 = 1e-3;
/// The power with which the bands crowd towards the edge of the trapped particles, where h changes fastest.
const EDGE_CROWDING: f64 = 1.25;

/// The range of ξ that one band has at one point.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub upper: f64,
    pub lower: f64,
    /// Whether some of its particles turn near this point.
    pub turning: bool,
    /// The mean of ∫ ξ dξ/B over its volume there.
    pub flux: f64,
}

impl Cell {
    pub fn width(self) -> f64 {
        self.upper - self.lower
    }

    /// The mean of ξ.
    pub fn mean(self) -> f64 {
        0.5 * (self.upper + self.lower)
    }

    /// The mean of ξ².
    pub fn mean_square(self) -> f64 {
        self.mean().powi(2) + self.width().powi(2) / 12.0
    }
}

#[derive(Clone)]
pub struct PitchGrid {
    /// v in each species' √(T/m), and its weight in ∫F d³v.
    pub speeds: Vec<(f64, f64)>,
    /// Each band's least λ. The passing bands come first.
    edges: Vec<f64>,
    /// By z, from ξ = 1 down.
    pub cells: Vec<Vec<Cell>>,
    /// The strongest field between each z and the one before. The tube's last z comes before its first.
    barriers: Vec<f64>,
}

fn cosine(pitch: f64, field: f64) -> f64 {
    (1.0 - pitch * field).max(0.0).sqrt()
}

/// The least λ of each band. They are spaced by the mean of the volume of phase space and of ξ where the field is
/// weakest, since the first alone would leave the deeply trapped particles coarse, and the second the barely trapped.
fn edges(bands: usize, metric: &[Metric], strongest: f64) -> Vec<f64> {
    let weakest = metric.iter().map(|point| point.field_strength).fold(strongest, f64::min);
    let volume: f64 = metric.iter().map(Metric::jacobian).sum();
    let measure = |pitch: f64| {
        let mean = metric.iter().map(|point| point.jacobian() * cosine(pitch, point.field_strength)).sum::<f64>();
        0.5 * (mean / volume + cosine(pitch, weakest))
    };
    let (boundary, fraction) = (strongest.recip(), measure(strongest.recip()));
    let trapped = if fraction < SLIVER { 0 } else { ((fraction * bands as f64).round() as usize).clamp(1, bands - 1) };
    let pitch = |wanted: f64| root(|pitch| wanted - measure(pitch), [0.0, weakest.recip()]);
    let part = |n: usize, count: usize| (n as f64 / count as f64).powf(EDGE_CROWDING);
    let passing = (1..bands - trapped).rev().map(|n| pitch(fraction + (1.0 - fraction) * part(n, bands - trapped)));
    let trapped = (0..trapped).map(|n| if n == 0 { boundary } else { pitch(fraction * (1.0 - part(n, trapped))) });
    [0.0].into_iter().chain(passing).chain(trapped).collect()
}

/// ∫ ξ dξ/B of a band, which is half of the range of λ with which it reaches a field of this strength.
fn flux(edges: &[f64], band: usize, field: f64) -> f64 {
    0.5 * (edges.get(band + 1).map_or(field.recip(), |next| next.min(field.recip())) - edges[band]).max(0.0)
}

/// Those of a point with this `field`, about which the field takes the values `around`.
///
/// A trapped band ends between two points, and ξ rises there as a square root. Its value at the point would make its
/// volume and its time of bounce jump about from grid to grid, so the trapped bands share their volume as they do on average.
fn cells(edges: &[f64], boundary: f64, field: f64, around: &[f64]) -> Vec<Cell> {
    let mean = |pitch: f64| around.iter().map(|&field| cosine(pitch, field)).sum::<f64>();
    let upper = |&edge: &f64| {
        if edge > boundary { cosine(boundary, field) * mean(edge) / mean(boundary) } else { cosine(edge, field) }
    };
    let uppers: Vec<f64> = edges.iter().map(upper).take_while(|&xi| xi > SLIVER).collect();
    let cell = |(band, &upper): (usize, &f64)| {
        let next = edges.get(band + 1).copied().unwrap_or(f64::INFINITY);
        let volume = |field: f64| cosine(edges[band], field) - cosine(next, field);
        let sum = |value: &dyn Fn(f64) -> f64| {
            around.iter().chain(&[field]).map(|&field| volume(field) * value(field)).sum::<f64>()
        };
        let (lower, turning) =
            (uppers.get(band + 1).copied().unwrap_or(0.0), around.iter().any(|field| next * field > 1.0 + 1e-12));
        Cell { upper, lower, turning, flux: sum(&|field| flux(edges, band, field)) / sum(&|_| 1.0) }
    };
    uppers.iter().enumerate().map(cell).collect()
}

impl PitchGrid {
    /// `around` is |B| at an even number of evenly spaced places in each point's part of the tube.
    pub fn new(metric: &[Metric], around: &[Vec<f64>], bands: usize, (count, largest): (usize, f64)) -> Self {
        let barrier = |z: usize| {
            let (before, half) = ((z + metric.len() - 1) % metric.len(), around[z].len() / 2);
            let points = [before, z].map(|z| metric[z].field_strength);
            around[before][half..].iter().chain(&around[z][..half]).chain(&points).copied().fold(0.0, f64::max)
        };
        let barriers: Vec<f64> = (0..metric.len()).map(barrier).collect();
        let strongest = barriers.iter().copied().fold(0.0, f64::max);
        let edges = edges(bands, metric, strongest);
        let cells =
            metric.iter().zip(around).map(|(own, around)| cells(&edges, strongest.recip(), own.field_strength, around));
        Self { speeds: maxwellian_speeds(count, largest), cells: cells.collect(), edges, barriers }
    }

    pub fn bands(&self) -> usize {
        self.edges.len()
    }

    pub fn passing_bands(&self) -> usize {
        let boundary = self.barriers.iter().copied().fold(0.0, f64::max).recip();
        self.edges.partition_point(|&edge| edge < boundary)
    }

    /// The points at one z and for one sign of v∥. Point p has the band p / speeds and the speed p % speeds.
    pub fn points(&self, z: usize) -> usize {
        self.cells[z].len() * self.speeds.len()
    }

    /// The cell, the speed and the weight of each of those points. The weights sum to one.
    pub fn points_at(&self, z: usize) -> impl Iterator<Item = (Cell, f64, f64)> {
        let speeds =
            |&cell: &Cell| self.speeds.iter().map(move |&(speed, weight)| (cell, speed, weight * cell.width()));
        self.cells[z].iter().flat_map(speeds)
    }

    /// The mean v∥ at a speed and a pitch. The pitches run through the bands backwards along the field, and then forwards.
    pub fn parallel_velocity(&self, z: usize, [speed, pitch]: [usize; 2]) -> f64 {
        let (band, sign) = if pitch < self.bands() { (pitch, -1.0) } else { (2 * self.bands() - 1 - pitch, 1.0) };
        self.cells[z].get(band).map_or(0.0, |cell| sign * self.speeds[speed].0 * cell.mean())
    }

    /// Whether a band joins z to the point before. A hill of the field between them parts it if it stops most of it.
    pub fn joins(&self, band: usize, z: usize) -> bool {
        let count = self.cells.len();
        let (before, after) = ((z + count - 1) % count, (z + 1) % count);
        let (Some(left), Some(right)) = (self.cells[before].get(band), self.cells[z].get(band)) else { return false };
        let hill = self.barriers[z] >= self.barriers[before].max(self.barriers[after]);
        !hill || flux(&self.edges, band, self.barriers[z]) >= 0.5 * left.flux.min(right.flux)
    }
}
