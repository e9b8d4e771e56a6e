//! Random velocities and directions.

use fastrand::Rng;

#[inline(always)]
pub fn square([x, y, z]: [f64; 3]) -> f64 {
    x * x + y * y + z * z
}

/// A point of the unit disc, and its square radius.
#[inline]
fn in_disc(random: &mut Rng) -> (f64, f64, f64) {
    loop {
        let bits = random.u64(..);
        let [a, b] = [bits as i32, (bits >> 32) as i32].map(|half| (f64::from(half) + 0.5) / 2f64.powi(31));
        if a * a + b * b < 1.0 {
            return (a, b, a * a + b * b);
        }
    }
}

/// A unit vector (Marsaglia, Ann. Math. Stat. 43, 645 (1972)).
#[inline]
pub fn isotropic(random: &mut Rng) -> [f64; 3] {
    let (a, b, square) = in_disc(random);
    let scale = 2.0 * (1.0 - square).sqrt();
    [1.0 - 2.0 * square, scale * a, scale * b]
}

/// A unit vector that leaves a wall towards +x by the cosine law.
pub fn from_wall(random: &mut Rng) -> [f64; 3] {
    let (a, b, square) = in_disc(random);
    [(1.0 - square).sqrt(), a, b]
}

/// From a Maxwellian with √(kT/m) = `spread`, by the polar method.
#[inline]
pub fn thermal(spread: f64, random: &mut Rng) -> [f64; 3] {
    let mut pair = || {
        let (a, b, square) = in_disc(random);
        let scale = spread * (-2.0 * square.ln() / square).sqrt();
        [scale * a, scale * b]
    };
    let ([x, y], [z, _]) = (pair(), pair());
    [x, y, z]
}

/// A unit vector with this cosine to the unit vector `along`, at a random azimuth.
#[inline]
pub fn deflected(along: [f64; 3], cosine: f64, random: &mut Rng) -> [f64; 3] {
    loop {
        let any = isotropic(random);
        let overlap: f64 = (0..3).map(|n| any[n] * along[n]).sum();
        if overlap.abs() < 0.999 {
            let scale = ((1.0 - cosine * cosine).max(0.0) / (1.0 - overlap * overlap)).sqrt();
            return [0, 1, 2].map(|n| cosine * along[n] + scale * (any[n] - overlap * along[n]));
        }
    }
}
