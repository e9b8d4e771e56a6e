//! (M + K) u = b for the modes of one k, with u = 0 on the walls. M is a function of r and χ, and K = −∂ᵢ (r N gⁱʲ ∂ⱼ), for the
//! metric g across the field and a function N of r.
//!
//! K is spectral in χ and of second order in r. Conjugate gradients remove the coupling between different m, which a screw pinch
//! does not have.

use crate::model::Model;
use numerics::Complex;
use numerics::conjugate_gradients::{self, Limits, System};
use numerics::fourier::Fourier;
use numerics::statistics::mean;

const LIMITS: Limits = Limits { tolerance: 1e-10, most_iterations: 2000 };

/// The coefficients at one point: M and K's poloidal part, and K's radial and oblique links to the next ring outward.
#[derive(Clone, Copy)]
struct Coefficients {
    mass: f64,
    poloidal: f64,
    radial: f64,
    oblique: f64,
}

/// Arrays are `[r][m]` or `[r][χ]`, with the walls.
pub struct Elliptic {
    poloidal: Vec<f64>,
    points: Vec<Coefficients>,
    /// The mean radial link of each ring.
    links: Vec<f64>,
    /// The inverse pivots of the tridiagonal system of each m, which are zero on a wall.
    pivots: Vec<f64>,
    fourier: Vec<Fourier>,
    coupled: bool,
    /// The first ring that is no wall.
    first: usize,
}

/// A thread's memory.
pub struct Room {
    iteration: [Vec<Complex>; 3],
    /// u and ∂u/∂χ at the points, the flow along χ, and the transforms' own memory.
    points: [Vec<Complex>; 4],
}

struct Preconditioned<'a>(&'a Elliptic, &'a mut [Vec<Complex>; 4]);

impl Elliptic {
    /// `mass` is M on a ring, where the field has a given strength.
    pub fn new(
        model: &Model,
        poloidal: &[f64],
        inertia: &dyn Fn(f64) -> f64,
        mass: &dyn Fn(usize, f64) -> f64,
    ) -> Self {
        let (grid, torus, count) = (&model.grid, &model.plasma.torus, poloidal.len());
        let of_point = |at: usize| {
            let (radius, angle) = (grid.radius(at / count), grid.angle(at % count));
            let between = radius + 0.5 * grid.radial_spacing;
            let ([stretch, tilt, _], link) =
                (torus.metric(between, angle), between * inertia(between) / grid.radial_spacing);
            Coefficients {
                mass: mass(at / count, torus.field_strength(radius, angle)),
                poloidal: radius * inertia(radius) * torus.angle_metric(radius, angle),
                radial: link * stretch * stretch / grid.radial_spacing,
                oblique: link * stretch * tilt,
            }
        };
        let points: Vec<Coefficients> = (0..grid.rings * count).map(of_point).collect();
        let means = |part: fn(&Coefficients) -> f64| {
            Vec::from_iter(points.chunks(count).map(|ring| mean(&Vec::from_iter(ring.iter().map(part)))))
        };
        let (masses, around, links) = (means(|own| own.mass), means(|own| own.poloidal), means(|own| own.radial));
        let (first, mut pivots) = (usize::from(!grid.axis), vec![0.0; points.len()]);
        for ring in first..grid.rings - 1 {
            // Nothing passes through the axis, which has no area.
            let (below, inward) = ring.checked_sub(1).map_or((0, 0.0), |below| (below, links[below]));
            for (column, m) in poloidal.iter().enumerate() {
                let diagonal = masses[ring] + m * m * around[ring] + links[ring] + inward;
                pivots[ring * count + column] = (diagonal - inward * inward * pivots[below * count + column]).recip();
            }
        }
        let (fourier, coupled) = (Fourier::of_lengths(&[count]), !torus.is_pinch());
        Self { poloidal: poloidal.to_vec(), points, links, pivots, fourier, coupled, first }
    }

    pub fn room(&self) -> Room {
        let plane = || vec![Complex::ZERO; self.points.len()];
        Room {
            iteration: [plane(), plane(), plane()],
            points: [plane(), plane(), plane(), Fourier::scratch(&self.fourier)],
        }
    }

    /// Multiplies the modes by M. Their order only turns the phase at each point, so the transforms need not undo it.
    pub fn weigh(&self, values: &mut [Complex], Room { points: [.., scratch], .. }: &mut Room) {
        self.fourier[0].inverse.process_with_scratch(values, scratch);
        values.iter_mut().zip(&self.points).for_each(|(value, own)| *value *= own.mass / self.poloidal.len() as f64);
        self.fourier[0].forward.process_with_scratch(values, scratch);
    }

    /// Sets `out` to K times the values.
    pub fn apply(&self, values: &[Complex], out: &mut [Complex], room: &mut Room) {
        self.multiply(values, 0.0, out, &mut room.points);
    }

    /// The same for K plus a `part` of M.
    fn multiply(&self, modes: &[Complex], part: f64, out: &mut [Complex], room: &mut [Vec<Complex>; 4]) {
        let ([values, slopes, flows, scratch], count) = (room, self.poloidal.len());
        let orders = || self.poloidal.iter().cycle();
        values.copy_from_slice(modes);
        slopes.iter_mut().zip(modes).zip(orders()).for_each(|((slope, mode), m)| *slope = Complex::I * mode * m);
        for array in [&mut *values, slopes] {
            self.fourier[0].inverse.process_with_scratch(array, scratch);
        }
        for (at, own) in self.points.iter().enumerate() {
            (out[at], flows[at]) = (values[at] * (part * own.mass), slopes[at] * own.poloidal);
        }
        for ((at, own), above) in self.points.iter().enumerate().zip(count..out.len()) {
            let (rise, half) = (values[above] - values[at], 0.5 * own.oblique);
            let outward = rise * own.radial + (slopes[at] + slopes[above]) * half;
            (out[at], out[above]) = (out[at] - outward, out[above] + outward);
            (flows[at], flows[above]) = (flows[at] + rise * half, flows[above] + rise * half);
        }
        for array in [&mut *out, flows] {
            self.fourier[0].forward.process_with_scratch(array, scratch);
        }
        let scale = (count as f64).recip();
        out.iter_mut()
            .zip(&*flows)
            .zip(orders())
            .for_each(|((out, flow), m)| *out = (*out - Complex::I * flow * m) * scale);
        out[..self.first * count].fill(Complex::ZERO);
        out[self.points.len() - count..].fill(Complex::ZERO);
    }

    /// Solves without the coupling between different m.
    fn solve_tridiagonal(&self, values: &mut [Complex]) {
        let (count, last) = (self.poloidal.len(), self.links.len() - 1);
        values[..count].iter_mut().zip(&self.pivots).for_each(|(value, pivot)| *value *= pivot);
        values[last * count..].fill(Complex::ZERO);
        for (ring, link) in (1..last).zip(&self.links) {
            for at in ring * count..(ring + 1) * count {
                values[at] = (values[at] + link * values[at - count]) * self.pivots[at];
            }
        }
        for ring in (self.first..last).rev() {
            for at in ring * count..(ring + 1) * count {
                let outer = values[at + count];
                values[at] += self.links[ring] * self.pivots[at] * outer;
            }
        }
    }

    /// Replaces b by u, or by NaN if it does not converge.
    pub fn solve(&self, values: &mut [Complex], Room { iteration, points }: &mut Room) {
        if !self.coupled {
            return self.solve_tridiagonal(values);
        }
        let vectors = iteration.each_mut().map(Vec::as_mut_slice);
        if conjugate_gradients::solve(&mut Preconditioned(self, points), values, vectors, LIMITS).is_err() {
            values.fill(f64::NAN.into());
        }
    }
}

impl System<[Complex]> for Preconditioned<'_> {
    fn multiply(&mut self, vector: &[Complex], product: &mut [Complex]) {
        self.0.multiply(vector, 1.0, product, self.1);
    }

    fn precondition<'a>(&mut self, residual: &'a [Complex], room: &'a mut [Complex]) -> &'a [Complex] {
        room.copy_from_slice(residual);
        self.0.solve_tridiagonal(room);
        room
    }
}
