//! The grid in r, Boozer's χ, φ, w = v∥B and μ. With w, streaming is a shift that is the same all around a ring.
//!
//! The distribution is `[μ][r][w][φ][χ]`, and fields are `[r][φ][χ]`. A *row* runs along χ, as vector lanes do, and a
//! *block* has one μ and one r. Phase space has the measure G (dΦ/dr)/B² dr dχ dφ dw dμ, where Φ is the toroidal flux and
//! G is 1 unless the equilibrium holds a pressure.
//!
//! A wall has a ring on it. The magnetic axis lies half a cell within the first ring, so no point is singular, and a line
//! of constant χ goes on through it to the opposite χ.

use global::Plasma;
use std::f64::consts::TAU;

/// Rows are padded to whole vectors of this many lanes, and have at least as many points.
pub const WIDEST: usize = 16;
/// A *wide* row has this many periodic ghosts before its points, and three times as many after them.
pub const LEAD: usize = 8;
/// The moments are sums over w with this many powers of w, from the zeroth. The magnetic drift of the energy needs them.
pub const POWERS: usize = 5;

#[derive(Clone, Debug)]
pub struct Grid {
    pub rings: usize,
    /// Whether the first ring surrounds the axis, and is no wall.
    pub axis: bool,
    /// The first ring's radius.
    pub inner: f64,
    pub radial_spacing: f64,
    /// The points in χ and in φ, and how many copies of them fill a turn.
    pub angles: usize,
    pub planes: usize,
    pub wedges: [u32; 2],
    pub velocities: usize,
    pub velocity_spacing: f64,
    /// Each μ, and its weight times 2π. Drift kinetics in a screw pinch has only (0, 1).
    pub moments: Vec<(f64, f64)>,
}

impl Grid {
    pub fn radius(&self, ring: usize) -> f64 {
        self.inner + ring as f64 * self.radial_spacing
    }

    pub fn angle_spacing(&self) -> f64 {
        TAU / (self.angles as f64 * f64::from(self.wedges[0]))
    }

    pub fn plane_spacing(&self) -> f64 {
        TAU / (self.planes as f64 * f64::from(self.wedges[1]))
    }

    pub fn angle(&self, point: usize) -> f64 {
        point as f64 * self.angle_spacing()
    }

    pub fn velocity(&self, index: usize) -> f64 {
        (index as f64 + 0.5 - 0.5 * self.velocities as f64) * self.velocity_spacing
    }

    pub fn drift_kinetic(&self) -> bool {
        self.moments.len() == 1
    }

    pub fn pitch(&self) -> usize {
        self.angles.next_multiple_of(WIDEST)
    }

    pub fn wide(&self) -> usize {
        self.pitch() + 4 * LEAD
    }

    /// The values of a field on one ring, or of a block at one w.
    pub fn sheet(&self) -> usize {
        self.planes * self.pitch()
    }

    /// Large blocks are padded, or the rows of a plane would all compete for the same part of a cache.
    pub fn block(&self) -> usize {
        self.velocities * self.sheet() + if self.sheet() >= 64 * WIDEST { 9 * WIDEST } else { 0 }
    }

    pub fn points(&self) -> f64 {
        [self.moments.len(), self.rings, self.velocities, self.planes, self.angles].iter().map(|&n| n as f64).product()
    }

    pub fn is_wall(&self, ring: usize) -> bool {
        ring == self.rings - 1 || ring == 0 && !self.axis
    }

    /// The trapezoidal rule's weight or, beside the axis, the midpoint rule's with its end correction.
    pub fn ring_weight(&self, ring: usize) -> f64 {
        match ring {
            _ if self.is_wall(ring) => 0.5,
            0 => 11.0 / 12.0,
            _ => 1.0,
        }
    }

    /// The points from one χ to the opposite one.
    pub fn half_turn(&self) -> usize {
        self.angles * self.wedges[0] as usize / 2 % self.angles
    }

    /// The ghosts that an interpolant has within the first ring.
    pub fn ghosts(&self) -> usize {
        1 + usize::from(self.axis)
    }

    /// A function of a radius within the range, from its values on the rings.
    pub fn between(&self, radius: f64, value: impl Fn(usize) -> f64) -> f64 {
        let place = (radius - self.inner) / self.radial_spacing;
        let ring = place as usize;
        value(ring) + (place - ring as f64) * (value(ring + 1) - value(ring))
    }
}

/// The main ion's largest v_t B and v_t/√B across the radial range, which are the scales of w = v∥B and of √(2μ).
pub fn velocity_scales(plasma: &Plasma) -> [f64; 2] {
    let annulus = &plasma.torus.annulus;
    let at = |radius: f64| {
        let ([weakest, strongest], speed) =
            (plasma.torus.field_range(radius), (plasma.ions(radius)[1] / plasma.ion.mass).sqrt());
        [strongest * speed, weakest.sqrt().recip() * speed]
    };
    let all = (0..=16).map(|n| at(annulus.range[0] + annulus.width() * f64::from(n) / 16.0));
    all.fold([0.0; 2], |most, own| [most[0].max(own[0]), most[1].max(own[1])])
}

/// The measure of phase space times B².
pub fn radial_measure(plasma: &Plasma, radius: f64) -> f64 {
    plasma.torus.toroidal_flux_gradient(radius) * plasma.torus.diamagnetism(radius)[0]
}

/// Weights for means over a surface and over the volume.
pub struct Measure {
    /// B, and each point's part of its surface, by ring.
    pub field: Vec<Vec<f64>>,
    pub surface: Vec<Vec<f64>>,
    /// Each ring's part of the volume.
    pub volume: Vec<f64>,
}

impl Measure {
    pub fn new(plasma: &Plasma, grid: &Grid) -> Self {
        let (mut own, torus) = (Self { field: Vec::new(), surface: Vec::new(), volume: Vec::new() }, &plasma.torus);
        for ring in 0..grid.rings {
            let field: Vec<f64> =
                (0..grid.angles).map(|point| torus.field_strength(grid.radius(ring), grid.angle(point))).collect();
            let area: f64 = field.iter().map(|field| field.powi(-2)).sum();
            own.surface.push(field.iter().map(|field| field.powi(-2) / (area * grid.planes as f64)).collect());
            own.volume.push(area * grid.ring_weight(ring) * radial_measure(plasma, grid.radius(ring)));
            own.field.push(field);
        }
        let whole: f64 = own.volume.iter().sum();
        own.volume.iter_mut().for_each(|part| *part /= whole);
        own
    }

    /// The mean of one ring of a field, whose rows start `pitch` apart.
    pub fn mean(&self, ring: usize, sheet: &[f64], pitch: usize) -> f64 {
        sheet
            .chunks(pitch)
            .flat_map(|row| row.iter().zip(&self.surface[ring]))
            .map(|(value, weight)| value * weight)
            .sum()
    }
}
