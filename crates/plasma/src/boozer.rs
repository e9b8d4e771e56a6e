//! One flux surface in Boozer's angles, where |B| and four numbers are all that guiding centres feel (Boozer, Phys.
//! Fluids 24, 1999 (1981)):
//!
//! ```text
//! B = ψ′ ∇r × (∇θ − ι∇ζ) = G∇ζ + I∇θ + B_r∇r,      1/(∇r × ∇θ·∇ζ) = ψ′(G + ιI)/B²
//! ```

use crate::Metric;
use numerics::Complex;
use numerics::fourier::{amplitudes, synthesis};
use std::f64::consts::TAU;

/// The points on which a tokamak's surface is transformed.
const POINTS: usize = 256;
/// Harmonics below this part of the mean |B| are left out. Their effective ripple is beyond notice.
const NEGLIGIBLE: f64 = 1e-7;

/// `cosine` × cos(mθ − nNζ) + `sine` × sin(mθ − nNζ), with N field periods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Harmonic {
    /// m and n.
    pub numbers: [i32; 2],
    pub cosine: f64,
    pub sine: f64,
}

/// In units of L_ref and B_ref.
#[derive(Clone, Debug, PartialEq)]
pub struct Boozer {
    /// Of |B|.
    pub harmonics: Vec<Harmonic>,
    pub field_periods: f64,
    /// ι.
    pub transform: f64,
    /// G and I.
    pub toroidal_field: f64,
    pub poloidal_field: f64,
    /// ψ′, the derivative in r of the toroidal flux over 2π.
    pub flux_gradient: f64,
    pub major_radius: f64,
    /// ⟨|∇r|⟩.
    pub mean_gradient: f64,
}

/// A point of a surface, with the part of the area in Boozer's angles that it stands for.
pub(crate) struct Sample {
    /// θ and Nζ.
    pub angles: [f64; 2],
    pub field: f64,
    pub weight: f64,
}

/// The harmonics up to these m and |n|, the mean first.
pub(crate) fn harmonics(samples: &[Sample], [poloidal, toroidal]: [i32; 2]) -> Vec<Harmonic> {
    let numbers = Vec::from_iter((0..=poloidal).flat_map(|m| (-toroidal..=toroidal).map(move |n| [m, n])));
    let mut sums = vec![Complex::ZERO; numbers.len()];
    for &Sample { angles: [theta, zeta], field, weight } in samples {
        let around = Vec::from_iter((-toroidal..=toroidal).map(|n| Complex::cis(-f64::from(n) * zeta)));
        let (mut wave, step) = (Complex::from(field * weight), Complex::cis(theta));
        for row in sums.chunks_mut(around.len()) {
            row.iter_mut().zip(&around).for_each(|(sum, own)| *sum += wave * own);
            wave *= step;
        }
    }
    let least = NEGLIGIBLE * sums[toroidal as usize].re;
    let harmonic = |(numbers, sum): ([i32; 2], Complex)| {
        let both = if numbers == [0, 0] { 1.0 } else { 2.0 };
        let [cosine, sine] = [sum.re, sum.im].map(|part| if both * part.abs() < least { 0.0 } else { both * part });
        (cosine != 0.0 || sine != 0.0).then_some(Harmonic { numbers, cosine, sine })
    };
    numbers.into_iter().zip(sums).skip(toroidal as usize).filter_map(harmonic).collect()
}

/// The wavenumber at a place of a Fourier transform.
pub(crate) fn signed(index: usize, len: usize) -> f64 {
    if 2 * index > len { index as f64 - len as f64 } else { index as f64 }
}

impl Boozer {
    /// A tokamak's, whose R B_φ is R₀. Along the field its θ advances as |B| times the length.
    pub(crate) fn of_tokamak(
        metric: &dyn Fn(f64) -> Metric,
        major_radius: f64,
        safety_factor: f64,
        poloidal_flux_gradient: f64,
    ) -> Self {
        let angle = |point: usize| TAU * point as f64 / POINTS as f64;
        let metrics = Vec::from_iter((0..POINTS).map(|point| metric(angle(point))));
        let advance = Vec::from_iter(metrics.iter().map(|own| own.field_strength / own.parallel_gradient));
        let waves = amplitudes(&advance, POINTS);
        let mean = waves[0].re;
        let integral = |(m, wave): (usize, &Complex)| {
            if m == 0 { Complex::ZERO } else { wave / Complex::new(0.0, signed(m, POINTS) * mean) }
        };
        let lead = synthesis(waves.iter().enumerate().map(integral).collect(), POINTS);
        let samples = Vec::from_iter((0..POINTS).map(|point| Sample {
            angles: [angle(point) + lead[point] - lead[0], 0.0],
            field: metrics[point].field_strength,
            weight: advance[point] / (mean * POINTS as f64),
        }));
        let total = |part: fn(&Metric) -> f64| metrics.iter().map(|own| own.jacobian() * part(own)).sum::<f64>();
        Self {
            harmonics: harmonics(&samples, [POINTS as i32 / 8, 0]),
            field_periods: 1.0,
            transform: safety_factor.recip(),
            toroidal_field: major_radius,
            poloidal_field: mean - safety_factor * major_radius,
            flux_gradient: safety_factor * poloidal_flux_gradient,
            major_radius,
            mean_gradient: total(|own| own.perpendicular[0].sqrt()) / total(|_| 1.0),
        }
    }

    pub fn is_axisymmetric(&self) -> bool {
        self.harmonics.iter().all(|own| own.numbers[1] == 0)
    }

    /// Whether |B| is the same at −θ, −ζ, as in most stellarators and in a tokamak that mirrors about its midplane.
    pub fn is_even(&self) -> bool {
        self.harmonics.iter().all(|own| own.sine == 0.0)
    }

    /// The mean of |B| over both angles.
    pub fn mean_field(&self) -> f64 {
        self.harmonics.iter().filter(|own| own.numbers == [0, 0]).map(|own| own.cosine).sum()
    }

    /// The greatest |m| and |n|.
    pub fn orders(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.harmonics.iter().map(|own| own.numbers[axis].unsigned_abs() as usize).max().unwrap_or(0))
    }

    /// |B| on even steps of θ and of −Nζ, as `[ζ][θ]`. Each size must be above twice its order.
    pub fn field_on(&self, [poloidal, toroidal]: [usize; 2]) -> Vec<f64> {
        let mut waves = vec![Complex::ZERO; poloidal * toroidal];
        for &Harmonic { numbers: [m, n], cosine, sine } in &self.harmonics {
            let [m, n] = [m.rem_euclid(poloidal as i32), n.rem_euclid(toroidal as i32)].map(|own| own as usize);
            waves[n * poloidal + m] += Complex::new(cosine, -sine);
        }
        synthesis(waves, poloidal)
    }

    /// b·∇(mθ − nNζ)/B. Here b points along the field or against it, as would a current that raised |ι|.
    pub fn along(&self, [m, n]: [i32; 2]) -> f64 {
        let sense = (self.toroidal_field * self.transform * self.flux_gradient).signum();
        sense * (self.transform * f64::from(m) - self.field_periods * f64::from(n)) / self.twisted()
    }

    /// B × ∇r·∇(mθ − nNζ)/B².
    pub fn across(&self, [m, n]: [i32; 2]) -> f64 {
        (self.toroidal_field * f64::from(m) + self.poloidal_field * self.field_periods * f64::from(n))
            / (self.flux_gradient * self.twisted())
    }

    /// G + ιI.
    fn twisted(&self) -> f64 {
        self.toroidal_field + self.transform * self.poloidal_field
    }
}

#[cfg(test)]
mod tests {
    use crate::FieldLine;
    use crate::analytic::Surface;
    use crate::axisymmetric::Axisymmetric;

    /// On concentric circles B = c/(1 + ε cos ϑ), with c² = 1 + ε²/(q²(1 − ε²)). Boozer's θ is then the angle in which
    /// field lines are straight, so that B = c (1 − ε cos θ)/(1 − ε²), and I = R₀ q (c² − 1).
    #[test]
    fn concentric_circles_have_one_harmonic() {
        let line = Axisymmetric::concentric(Surface { major_radius: 3.0, radius: 0.6, safety_factor: 2.0, shear: 1.0 });
        let (surface, square) = (line.boozer().unwrap(), 1.0 + 0.04 / (4.0 * 0.96));
        let mean = f64::sqrt(square) / 0.96;
        assert!(surface.harmonics.len() == 2 && surface.is_even() && surface.is_axisymmetric());
        assert!(
            (surface.mean_field() - mean).abs() < 1e-12 && (surface.harmonics[1].cosine + 0.2 * mean).abs() < 1e-12
        );
        assert!((surface.poloidal_field - 6.0 * (square - 1.0)).abs() < 1e-12);
    }
}
