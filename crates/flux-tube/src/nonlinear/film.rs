//! The last stretch of saturated turbulence, as it would look in a cross-section of the machine.
//!
//! In a tokamak every field line of a surface is the same but for a turn about the axis. The line that crosses the plane
//! φ = 0 at θ is the tube's own, turned back by the toroidal angle ν(θ) that it has reached. So the point of that plane which
//! lies x along the surface's normal has
//!
//! ```text
//! y = ν ψ′/ρ* + x ∇x·∇y/|∇x|²
//! ```
//!
//! One tube does not fill the cross-section of a stellarator or a slab. Their film is of the plane across the tube's middle.

use crate::setup::{Common, Sizes};
use crate::step::Tube;
use bytemuck::cast_slice_mut;
use numerics::Complex;
use run::checkpoint::Array;
use run::records::Records;
use std::f64::consts::{PI, TAU};

pub const POTENTIAL: &str = "(T_ref/e) (rho_ref/L_ref)";
pub const FRAMES: usize = 32;
/// The samples from one frame to the next.
pub const SPACING: u64 = 2;
/// The most harmonics that are kept along x and y, and the points that are drawn across the box and around the surface.
const HARMONICS: [usize; 2] = [40, 15];
const ACROSS: usize = 48;
const AROUND: usize = 720;
/// The widest ring that is drawn, over the surface's radius, and the most boxes that lie side by side around it.
const WIDEST: f64 = 0.6;
const MOST_BOXES: f64 = 12.0;

/// φ as `[frame][z][ky > 0][kx]`. A new frame takes the place of the oldest.
pub struct Film {
    sizes: Sizes,
    harmonics: [usize; 2],
    /// The points along the field that are kept: the middle turn, or in a stellarator the middle point.
    planes: std::ops::Range<usize>,
    values: Vec<num_complex::Complex<f32>>,
}

/// A point of the picture.
struct Pixel {
    place: [f64; 2],
    y: f64,
}

impl Film {
    pub fn new(common: &Common, sizes: Sizes) -> Self {
        let (points, turns) = (sizes.resolution.parallel_points, sizes.resolution.poloidal_turns);
        let (line, first) = (&common.line, (turns - 1) * points / 2);
        let [start, end] = [-PI, PI].map(|theta| line.frame(theta).position);
        let closes = line.field_periods().is_none() && (start[2] - end[2]).abs() < 1e-6 * line.major_radius();
        Self {
            sizes,
            harmonics: [sizes.x_harmonics.min(HARMONICS[0]), sizes.y_harmonics.min(HARMONICS[1])],
            planes: if closes && line.flux_gradient() > 0.0 {
                first..first + points
            } else {
                turns * points / 2..turns * points / 2 + 1
            },
            values: Vec::new(),
        }
    }

    fn frame_len(&self) -> usize {
        self.planes.len() * self.harmonics[1] * (2 * self.harmonics[0] + 1)
    }

    /// Stores the tube's potential as the frame with this number. All ranks call it together.
    pub fn shoot(&mut self, number: usize, tube: &dyn Tube) {
        let (domain, [x, y], len) = (&tube.model().domain, self.harmonics, self.frame_len());
        let (columns, first) = (2 * self.sizes.x_harmonics + 1, self.sizes.x_harmonics - x);
        let modes = || (1..=y).flat_map(move |row| row * columns + first..=row * columns + first + 2 * x);
        let value = |z: usize, mode: usize| match domain.z.contains(&z) && domain.modes.contains(&mode) {
            true => tube.field(0)[(z - domain.z.start) * domain.modes.len() + mode - domain.modes.start],
            false => Complex::ZERO,
        };
        let mut frame: Vec<Complex> =
            self.planes.clone().flat_map(|z| modes().map(move |mode| value(z, mode))).collect();
        domain.real_space.sum(cast_slice_mut(&mut frame));
        self.values.resize(FRAMES * len, Default::default());
        for (stored, value) in self.values[number % FRAMES * len..].iter_mut().zip(frame) {
            (stored.re, stored.im) = (value.re as f32, value.im as f32);
        }
    }

    pub fn array(&mut self) -> Array<'_> {
        let len = 2 * FRAMES * self.frame_len();
        self.values.resize(len / 2, Default::default());
        Array::new::<f32>("film".into(), &[("value", len, 0..len)], vec![cast_slice_mut(&mut self.values)], len)
    }

    /// The x of the points across the picture, its points as `[around][across]`, and the ρ* at which it is drawn.
    fn pixels(&self, common: &Common) -> (Vec<f64>, Vec<Pixel>, Option<f64>) {
        let (line, [width, length]) = (&common.line, [self.sizes.kx_min, self.sizes.ky_min].map(|k| TAU / k));
        let across = |width: f64, count: usize| {
            Vec::from_iter((0..count).map(|n| width * (n as f64 / (count - 1) as f64 - 0.5)))
        };
        if self.planes.len() == 1 {
            let (x, y) = (across(width, 2 * ACROSS), across(length, 2 * ACROSS));
            let pixels = y.iter().flat_map(|&y| x.iter().map(move |&x| Pixel { place: [x, y], y })).collect();
            return (x, pixels, None);
        }
        let frames =
            Vec::from_iter(across(TAU, AROUND).into_iter().map(|theta| (line.frame(theta), line.metric(theta))));
        let major = |position: [f64; 3]| position[0].hypot(position[1]);
        let radius = 0.5 * (major(line.frame(0.0).position) - major(frames[0].0.position)).abs();
        // The picture joins up if a whole number of boxes go around it.
        let circuit = TAU * line.safety_factor() * line.flux_gradient() / length;
        let boxes = (circuit / common.rho_star.unwrap_or(WIDEST * radius / width)).round().clamp(1.0, MOST_BOXES);
        let rho_star = circuit / boxes;
        let (x, mut turned, mut pixels) = (across(width.min(WIDEST * radius / rho_star), ACROSS), 0.0_f64, Vec::new());
        for (frame, metric) in frames {
            let angle = frame.position[1].atan2(frame.position[0]);
            turned = angle + TAU * ((turned - angle) / TAU).round();
            let tilt = metric.perpendicular[1] / metric.perpendicular[0];
            pixels.extend(x.iter().map(|&x| {
                let position = frame.displaced(&metric, [rho_star * x, rho_star * x * tilt]);
                Pixel { place: [major(position), position[2]], y: turned * line.flux_gradient() / rho_star + tilt * x }
            }));
        }
        (x, pixels, Some(rho_star))
    }

    /// `shots` are the time and the flow's strain of every frame that has been stored.
    pub fn record(&self, records: &mut Records, common: &Common, tube: &dyn Tube, shots: &[[f64; 2]]) {
        let ((x, pixels, rho_star), grid, [last, rows]) = (self.pixels(common), &tube.model().grid, self.harmonics);
        let (Sizes { kx_min, ky_min, .. }, kept) = (self.sizes, shots.len().saturating_sub(FRAMES)..shots.len());
        let (columns, around) = (2 * last + 1, pixels.len() / x.len());
        let waves: Vec<Complex> = x
            .iter()
            .flat_map(|x| (0..columns).map(move |n| Complex::cis((n as f64 - last as f64) * kx_min * x)))
            .collect();
        // The planes, and their images one turn away at both ends, where twist and shift has moved kx.
        let (count, twist) = (self.planes.len() as isize, common.line.twist());
        let images: Vec<(usize, f64)> =
            (-1..=count).map(|z| (z.rem_euclid(count) as usize, z.div_euclid(count) as f64)).collect();
        let theta = Vec::from_iter(images.iter().map(|&(z, turns)| grid.theta[self.planes.start + z] + TAU * turns));
        let picture = |number: usize| {
            let frame = &self.values[number % FRAMES * self.frame_len()..];
            let line = |(&(z, turns), row): (&(usize, f64), usize)| {
                let ky = (row + 1) as f64 * ky_min;
                let offset = grid.sheared(ky, shots[number][1]).1 - if count > 1 { turns * twist * ky } else { 0.0 };
                let amplitudes = &frame[(z * rows + row) * columns..][..columns];
                let value = |(x, waves): (&f64, &[Complex])| {
                    let terms = amplitudes
                        .iter()
                        .zip(waves)
                        .map(|(own, wave)| wave * Complex::new(own.re.into(), own.im.into()));
                    terms.sum::<Complex>() * Complex::cis(offset * x)
                };
                x.iter().zip(waves.chunks(columns)).map(value).collect::<Vec<_>>()
            };
            let lines: Vec<_> =
                images.iter().flat_map(|image| (0..rows).map(move |row| (image, row))).map(line).collect();
            let value = |(at, pixel): (usize, &Pixel)| {
                let angle = TAU * ((at / x.len()) as f64 / (around - 1) as f64 - 0.5);
                let after = theta.partition_point(|&own| own < angle).clamp(1, theta.len() - 1);
                let (part, wave) =
                    ((angle - theta[after - 1]) / (theta[after] - theta[after - 1]), Complex::cis(ky_min * pixel.y));
                let sum = (0..rows).rev().fold(Complex::ZERO, |sum, row| {
                    let [before, after] = [after - 1, after].map(|plane| lines[plane * rows + row][at % x.len()]);
                    (sum + before + part * (after - before)) * wave
                });
                2.0 * sum.re
            };
            pixels.iter().enumerate().map(value).collect::<Vec<_>>()
        };
        let times = shots[kept.clone()].iter().map(|shot| shot[0]).collect();
        let axes = [
            records.coordinate("film_time", "L_ref/v_ref", "time of the frame", times),
            ("film_row", around),
            ("film_column", x.len()),
        ];
        let (names, units) = match rho_star {
            Some(_) => ([("film_major_radius", "major radius"), ("film_height", "height")], "L_ref"),
            None => ([("film_x", "radial position"), ("film_y", "binormal position")], "rho_ref"),
        };
        for (axis, (name, long_name)) in names.into_iter().enumerate() {
            records.add(name, &axes[1..], units, long_name, pixels.iter().map(|pixel| pixel.place[axis]));
        }
        rho_star
            .inspect(|&own| records.add("film_rho_star", &[], "1", "rho_ref/L_ref at which the film is drawn", [own]));
        let frames = parallel::map(kept, picture).concat();
        records.add("film_potential", &axes, POTENTIAL, "potential without its zonal part", frames);
    }
}
