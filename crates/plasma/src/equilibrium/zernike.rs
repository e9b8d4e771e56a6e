//! A DESC equilibrium in the form of VMEC's. DESC stores R, Z and λ as Fourier–Zernike series, and the field follows:
//!
//! ```text
//! B = (ψ′/√g) [(ι − λ_φ) e_θ + (1 + λ_θ) e_φ],      ψ′ = Ψρ/π,      μ₀I = ∮ B·e_θ dθ
//! ```
//!
//! (Dudt & Kolemen, Phys. Plasmas 27, 102513 (2020)). Its θ runs clockwise and VMEC's anticlockwise, so θ, λ and ι change sign.

use super::MU_0;
use formats::desc::{Desc, Profile, Term, Twist};
use formats::vmec::{Series, Wout};
use numerics::Complex;
use numerics::splines::Spline;
use std::f64::consts::{PI, TAU};

const SURFACES: usize = 101;
/// The most harmonics of |B| in θ and in φ.
const FIELD_ORDERS: [usize; 2] = [32, 24];

fn value(profile: &Profile, rho: f64) -> f64 {
    match profile {
        Profile::Powers(terms) => terms.iter().map(|&(power, factor)| factor * rho.powi(power)).sum(),
        Profile::Knots([knots, values]) => Spline::new(knots, values).at(rho)[0],
    }
}

/// Zernike's Zₗᵐ(ρ), by the recurrence of Jacobi's polynomials.
fn zernike(l: i32, m: i32, rho: f64) -> f64 {
    let (x, a) = (2.0 * rho * rho - 1.0, f64::from(m));
    let (mut before, mut now) = (0.0, 1.0);
    for n in (1..=(l - m) / 2).map(f64::from) {
        let s = 2.0 * n + a;
        let next = if n == 1.0 {
            0.5 * (s * x - a)
        } else {
            ((s - 1.0) * (s * (s - 2.0) * x - a * a) * now - 2.0 * (n - 1.0) * (n + a - 1.0) * s * before)
                / (2.0 * n * (n + a) * (s - 2.0))
        };
        (before, now) = (now, next);
    }
    now * rho.powi(m)
}

/// Re Σ c exp i(mθ + nNφ) on one surface, as `[m][n]` with m from 0 and n from −`orders[1]`.
struct Fourier {
    orders: [usize; 2],
    values: Vec<Complex>,
}

/// exp(2πi k/count) for each k.
fn turns(count: usize) -> Vec<Complex> {
    (0..count).map(|k| Complex::cis(TAU * k as f64 / count as f64)).collect()
}

impl Fourier {
    /// `radial` is what stands for each Zₗᵐ.
    fn of(terms: &[Term], orders: [usize; 2], radial: impl Fn(i32, i32) -> f64) -> Self {
        let mut values = vec![Complex::ZERO; (orders[0] + 1) * (2 * orders[1] + 1)];
        for &Term { orders: [l, m, n], value } in terms {
            let [along, around] = [m, n].map(|order| if order < 0 { -Complex::I } else { Complex::ONE });
            let (middle, size) =
                (m.unsigned_abs() as usize * (2 * orders[1] + 1) + orders[1], 0.5 * value * radial(l, m.abs()));
            values[middle + n.unsigned_abs() as usize] += size * along * around;
            values[middle - n.unsigned_abs() as usize] += size * along * around.conj();
        }
        Self { orders, values }
    }

    fn harmonics([poloidal, toroidal]: [usize; 2]) -> impl Iterator<Item = [isize; 2]> {
        (0..=poloidal as isize).flat_map(move |m| (-(toroidal as isize)..=toroidal as isize).map(move |n| [m, n]))
    }

    /// Its values as `[φ][θ]` on so many points of θ and of one period, with each harmonic times a `factor`.
    fn sampled(&self, [points, planes]: [usize; 2], factor: impl Fn([isize; 2]) -> Complex) -> Vec<f64> {
        let (along, around, mut values) = (turns(points), turns(planes), Vec::new());
        for plane in 0..planes as isize {
            let mut sums = vec![Complex::ZERO; self.orders[0] + 1];
            for (own @ [m, n], value) in Self::harmonics(self.orders).zip(&self.values) {
                sums[m as usize] += factor(own) * value * around[(n * plane).rem_euclid(planes as isize) as usize];
            }
            values.extend(
                (0..points)
                    .map(|at| sums.iter().enumerate().map(|(m, sum)| (sum * along[m * at % points]).re).sum::<f64>()),
            );
        }
        values
    }

    fn through(samples: &[f64], [points, planes]: [usize; 2], orders: [usize; 2]) -> Self {
        let (along, around) = (turns(points), turns(planes));
        let of_plane = |plane: &[f64]| {
            Vec::from_iter(
                (0..=orders[0])
                    .map(|m| plane.iter().enumerate().map(|(at, own)| own * along[m * at % points].conj()).sum()),
            )
        };
        let sums: Vec<Vec<Complex>> = samples.chunks(points).map(of_plane).collect();
        let harmonic = |[m, n]: [isize; 2]| {
            let terms = sums
                .iter()
                .zip(0..)
                .map(|(own, plane)| own[m as usize] * around[(-n * plane).rem_euclid(planes as isize) as usize]);
            terms.sum::<Complex>() * if m == 0 { 1.0 } else { 2.0 } / samples.len() as f64
        };
        Self { orders, values: Self::harmonics(orders).map(harmonic).collect() }
    }
}

/// VMEC's series in −θ, of these surfaces times a `sign`.
fn series(surfaces: &[Fourier], periods: usize, sign: f64) -> Series {
    let part =
        |part: fn(&Complex) -> f64| surfaces.iter().flat_map(|own| &own.values).map(|own| sign * part(own)).collect();
    let harmonics = Fourier::harmonics(surfaces[0].orders).map(|[m, n]| [m as f64, (n * periods as isize) as f64]);
    Series { harmonics: harmonics.collect(), cosine: part(|own| own.re), sine: part(|own| own.im) }
}

pub fn wout(file: &Desc) -> Wout {
    let order = |axis: usize| file.series.iter().flatten().map(|term| term.orders[axis].unsigned_abs() as usize).max();
    let (orders, periods) = ([1, 2].map(|axis| order(axis).unwrap_or(0)), file.field_periods);
    let field_orders =
        [0, 1].map(|axis| (orders[axis] + orders[axis] / 2 + 4 * orders[axis].min(1)).min(FIELD_ORDERS[axis]));
    let counts = field_orders.map(|order| 3 * order + 1);
    let at = |which: usize, rho: f64| Fourier::of(&file.series[which], orders, |l, m| zernike(l, m, rho));
    let slopes = |own: &Fourier| {
        let factors =
            [|[m, _]: [isize; 2]| m as f64, |[_, n]: [isize; 2]| n as f64].into_iter().zip([1.0, periods as f64]);
        Vec::from_iter(
            factors.map(|(order, scale)| own.sampled(counts, |harmonic| Complex::I * scale * order(harmonic))),
        )
    };
    let plain = |own: &Fourier| own.sampled(counts, |_| Complex::ONE);
    let mean = |value: &dyn Fn(usize) -> f64| {
        (0..counts[0] * counts[1]).map(value).sum::<f64>() / (counts[0] * counts[1]) as f64
    };
    let radii =
        |first: usize, back: f64| (first..SURFACES).map(move |n| ((n as f64 - back) / (SURFACES - 1) as f64).sqrt());

    let (mut fields, mut transform, mut volume_slope) = (Vec::new(), Vec::new(), Vec::new());
    for rho in radii(1, 0.5) {
        const STEP: f64 = 1e-5;
        let slope = |l: i32, m: i32| (zernike(l, m, rho + STEP) - zernike(l, m, rho - STEP)) / (2.0 * STEP);
        let [outward, upward] = [0, 1].map(|which| plain(&Fourier::of(&file.series[which], orders, slope)));
        let (major, [by_major, by_height, by_lambda]) =
            (plain(&at(0, rho)), [0, 1, 2].map(|which| slopes(&at(which, rho))));
        let jacobian = |n: usize| major[n] * (upward[n] * by_major[0][n] - outward[n] * by_height[0][n]);
        // B over ψ′ along R, φ and Z, and its product with e_θ.
        let field = |n: usize, transform: f64| {
            let (poloidal, toroidal) =
                ((transform - by_lambda[1][n]) / jacobian(n), (1.0 + by_lambda[0][n]) / jacobian(n));
            let along = |slopes: &[Vec<f64>]| poloidal * slopes[0][n] + toroidal * slopes[1][n];
            [along(&by_major), toroidal * major[n], along(&by_height)]
        };
        let circulation = |own: f64| mean(&|n| field(n, own)[0] * by_major[0][n] + field(n, own)[2] * by_height[0][n]);
        let flux_slope = file.toroidal_flux * rho / PI;
        let own = match &file.twist {
            Twist::Transform(profile) => value(profile, rho),
            Twist::Current(profile) => {
                (MU_0 * value(profile, rho) / (TAU * flux_slope) - circulation(0.0))
                    / (circulation(1.0) - circulation(0.0))
            }
        };
        let strength = |n: usize| flux_slope.abs() * field(n, own).iter().map(|part| part * part).sum::<f64>().sqrt();
        fields.push(Fourier::through(&Vec::from_iter((0..major.len()).map(strength)), counts, field_orders));
        transform.push(-own);
        volume_slope.push(mean(&jacobian).abs() / (2.0 * rho));
    }
    // VMEC's radii are those of the circular torus with the same volume and mean cross-section.
    let (major, rise) = (plain(&at(0, 1.0)), slopes(&at(1, 1.0)).remove(0));
    let (area, moment) = (TAU * mean(&|n| major[n] * rise[n]).abs(), PI * mean(&|n| major[n].powi(2) * rise[n]).abs());
    let surfaces = |which: usize, first: usize, back: f64| Vec::from_iter(radii(first, back).map(|rho| at(which, rho)));
    Wout {
        surfaces: SURFACES,
        field_periods: periods,
        asymmetric: file.series[0].iter().any(|term| (term.orders[1] < 0) != (term.orders[2] < 0) && term.value != 0.0),
        minor_radius: (area / PI).sqrt(),
        major_radius: moment / area,
        beta: None,
        toroidal_flux: file.toroidal_flux,
        major: series(&surfaces(0, 0, 0.0), periods, 1.0),
        height: series(&surfaces(1, 0, 0.0), periods, 1.0),
        lambda: series(&surfaces(2, 1, 0.5), periods, -1.0),
        field: series(&fields, periods, 1.0),
        transform,
        pressure: radii(1, 0.5).map(|rho| value(&file.pressure, rho)).collect(),
        volume_slope,
        currents: None,
        convergence: Default::default(),
    }
}

#[test]
fn zernikes_polynomials_are_those_of_the_tables() {
    let rho: f64 = 0.7;
    let (third, sixth) = (3.0 * rho.powi(3) - 2.0 * rho, 15.0 * rho.powi(6) - 20.0 * rho.powi(4) + 6.0 * rho * rho);
    for (l, m, exact) in [(2, 0, 2.0 * rho * rho - 1.0), (3, 1, third), (6, 2, sixth), (5, 5, rho.powi(5))] {
        assert!((zernike(l, m, rho) - exact).abs() < 1e-14, "{l}, {m}");
    }
}
