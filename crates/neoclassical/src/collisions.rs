//! The linearised Fokker–Planck operator between every pair of species, for δf = F h and h = φ(x) P_l(ξ).
//!
//! Landau's form is tested against another such function g and integrated by parts, which gives
//!
//! ```text
//! test part:    −⟨g C h_a⟩ = ∫ dμ [ν_D l(l + 1) g h/2 + ν∥ x² g′ (h′ + 2x (T_a/T_b − 1) h)/2]
//! field part:   −⟨g C h_b⟩ = ν_ab T_a/(2T_b) ∫∫ dμ dμ′ S[g](x) K_l(x, x′ v_b/v_a) S′[h](x′)/(2l + 1)
//!
//! S[g] = g″ + (2/x − 2x) g′ − l(l + 1) g/x²,      S′[h] = S[h] + 2 (T_b/T_a − 1) [(3 − 2x²) h + x h′]
//! K_l = s^(l+2)/((2l + 3) f^(l+1)) − s^l/((2l − 1) f^(l−1))
//! ```
//!
//! K_l is the Legendre coefficient of |v − v′|, with s the slower and f the faster speed (Rosenbluth, MacDonald & Judd,
//! Phys. Rev. 107, 1 (1957)). Nothing is expanded in the ratio of masses or of temperatures. The matrices conserve
//! particles, momentum and energy as exactly as the integrals are done, and at equal temperatures they are symmetric.

use crate::speeds::{FASTEST, Speeds, measure};
use dense::real::{Matrix, product};
use equations::collisions::rates;
use numerics::quadrature::gauss_legendre;
use plasma::Species;

/// The Legendre modes that have a field part. Beside the test part it falls as l⁻⁴ or faster.
const FIELD_MODES: usize = 8;

/// −C in v_ref/L_ref, with a row and a column for each speed of each species.
pub struct Collisions {
    pub speeds: Speeds,
    /// The lowest Legendre modes, whole.
    lowest: Vec<Matrix>,
    /// The diffusion in speed, and ν_D at each node.
    diffusion: Matrix,
    deflection: Vec<f64>,
}

/// ν_ab. Friction is mutual only if n m² v³ ν is the same both ways, so where a case sets rates by hand the lighter
/// species' rate holds for the pair.
pub fn pair_rate(own: &Species, other: &Species) -> f64 {
    let weight = |species: &Species| species.density * species.mass.powi(2) * species.thermal_speed().powi(3);
    let (direct, mutual) = (own.rate_with(other), other.rate_with(own) * weight(other) / weight(own));
    match own.mass.total_cmp(&other.mass) {
        std::cmp::Ordering::Less => direct,
        std::cmp::Ordering::Equal => 0.5 * (direct + mutual),
        std::cmp::Ordering::Greater => mutual,
    }
}

/// A rule in x that resolves both Maxwellians, if the other's thermal speed is `ratio` times this one's.
fn rule(ratio: f64) -> Vec<(f64, f64)> {
    let (slow, fast, panel) = (ratio.min(1.0), ratio.max(1.0), gauss_legendre(12, 0.0, 1.0));
    let (mut start, mut points) = (0.0, Vec::new());
    while start < FASTEST * fast {
        let width = if start < FASTEST * slow { 0.75 * slow } else { (0.6 * start).min(0.75 * fast) };
        points.extend(panel.iter().map(|(node, weight)| (start + width * node, width * weight)));
        start += width;
    }
    points
}

/// dμ S′[φ] at x as `[l][φ]`, where `excess` is T_b/T_a − 1.
fn divergences(speeds: &Speeds, (x, weight): (f64, f64), excess: f64) -> Vec<f64> {
    let (functions, weight) = (speeds.at(x), weight * measure(x));
    let each = |l: usize| {
        functions.iter().map(move |&[value, slope, bend]| {
            let own = bend + (2.0 / x - 2.0 * x) * slope - (l * (l + 1)) as f64 * value / (x * x);
            weight * (own + 2.0 * excess * ((3.0 - 2.0 * x * x) * value + x * slope))
        })
    };
    (0..FIELD_MODES).flat_map(each).collect()
}

/// The field part over ν_ab T_a/(2T_b), for each l. The kernel has a kink where the speeds are equal, but on each side
/// it is a sum of products, so the inner integral is carried from one point of the outer rule to the next.
fn field_part(speeds: &Speeds, ratio: f64, excess: f64) -> Vec<Matrix> {
    let (count, between) = (speeds.len(), gauss_legendre(5, 0.0, 1.0));
    let mut outer = rule(ratio);
    outer.retain(|&(x, _)| x < FASTEST);
    let inner = |from: f64, to: f64| {
        let points = between.iter().map(|(node, weight)| (from + (to - from) * node, (to - from) * weight));
        let points = points.filter(|(x, _)| x / ratio < FASTEST);
        Vec::from_iter(points.map(|(x, weight)| (x, divergences(speeds, (x / ratio, weight / ratio), excess))))
    };
    let beyond = rule(ratio).into_iter().map(|(x, _)| x).filter(|&x| x >= FASTEST);
    let ends = Vec::from_iter([0.0].into_iter().chain(outer.iter().map(|&(x, _)| x)).chain(beyond));
    let pieces = Vec::from_iter(ends.windows(2).map(|ends| inner(ends[0], ends[1])));
    let tests = Vec::from_iter(outer.iter().map(|&point| divergences(speeds, point, 0.0)));
    let mode = |l: usize| {
        let (n, mut potential) = (l as i32, Matrix::zeros(outer.len(), count));
        let terms = [(n + 2, -n - 1, f64::from(2 * n + 3)), (n, 1 - n, f64::from(1 - 2 * n))];
        for (slower, faster, divisor) in terms {
            let add = |sums: &mut [f64], piece: usize, power: i32| {
                for (x, values) in &pieces[piece] {
                    let factor = x.powi(power);
                    sums.iter_mut().zip(&values[l * count..]).for_each(|(sum, value)| *sum += factor * value);
                }
            };
            let mut take = |sums: &[f64], point: usize, power: i32| {
                let factor = outer[point].0.powi(power) / (divisor * f64::from(2 * n + 1));
                (0..count).for_each(|column| potential[(point, column)] += factor * sums[column]);
            };
            let (mut below, mut above) = (vec![0.0; count], vec![0.0; count]);
            for point in 0..outer.len() {
                add(&mut below, point, slower);
                take(&below, point, faster);
            }
            for piece in (1..pieces.len()).rev() {
                add(&mut above, piece, faster);
                (piece <= outer.len()).then(|| take(&above, piece - 1, slower));
            }
        }
        let tests = Matrix::from_fn(count, outer.len(), |row, point| tests[point][l * count + row]);
        product(tests.as_ref(), potential.as_ref())
    };
    (0..FIELD_MODES).map(mode).collect()
}

/// The test part over ν_ab: the diffusion in speed, and ν_D. `excess` is T_a/T_b − 1.
fn test_part(speeds: &Speeds, ratio: f64, excess: f64) -> [Matrix; 2] {
    let [mut diffusion, mut deflection] = [(); 2].map(|()| Matrix::zeros(speeds.len(), speeds.len()));
    for (x, weight) in rule(ratio).into_iter().filter(|&(x, _)| x < FASTEST) {
        let (rates, functions, weight) = (rates(x, x / ratio), speeds.at(x), weight * measure(x));
        for (column, [value, slope, _]) in functions.iter().enumerate() {
            let flux = 0.5 * rates.parallel * x * x * (slope + 2.0 * x * excess * value);
            for (row, test) in functions.iter().enumerate() {
                diffusion[(row, column)] += weight * test[1] * flux;
                deflection[(row, column)] += weight * test[0] * rates.deflection * value;
            }
        }
    }
    [diffusion, deflection]
}

/// ν_D of a species at the speed x, from all of them.
pub fn deflection_rate(own: &Species, all: &[Species], x: f64) -> f64 {
    let part = |other| pair_rate(own, other) * rates(x, x * own.thermal_speed() / other.thermal_speed()).deflection;
    all.iter().map(part).sum()
}

impl Collisions {
    /// On `count` speeds.
    pub fn new(species: &[Species], count: usize) -> Self {
        let (speeds, size) = (&Speeds::new(count), species.len() * count);
        let (mut lowest, mut diffusion) = (vec![Matrix::zeros(size, size); FIELD_MODES], Matrix::zeros(size, size));
        let add = |sum: &mut Matrix, [a, b]: [usize; 2], factor: f64, part: &Matrix| {
            for (row, column) in (0..count).flat_map(|column| (0..count).map(move |row| (row, column))) {
                sum[(a * count + row, b * count + column)] += factor * part[(row, column)];
            }
        };
        for ((a, own), (b, other)) in
            species.iter().enumerate().flat_map(|own| species.iter().enumerate().map(move |other| (own, other)))
        {
            let (rate, warmth) = (pair_rate(own, other), own.temperature / other.temperature);
            let ratio = other.thermal_speed() / own.thermal_speed();
            let [along, across] = test_part(speeds, ratio, warmth - 1.0);
            add(&mut diffusion, [a, a], rate, &along);
            add(&mut lowest[1], [a, a], rate, &across);
            for (sum, part) in lowest.iter_mut().zip(field_part(speeds, ratio, warmth.recip() - 1.0)) {
                add(sum, [a, b], 0.5 * rate * warmth, &part);
            }
        }
        let at_nodes = |own| speeds.nodes.iter().map(move |&x| deflection_rate(own, species, x));
        Self { speeds: speeds.clone(), lowest, diffusion, deflection: species.iter().flat_map(at_nodes).collect() }
    }

    /// That of one Legendre mode. Above l = 1, which holds the momentum, ν_D is taken at the nodes: where it dominates,
    /// each speed then stands alone, and a flux is a Gauss sum over them.
    pub fn of_mode(&self, l: usize) -> Matrix {
        let mut matrix = self.lowest.get(l).map_or_else(|| self.diffusion.clone(), |own| own + &self.diffusion);
        for (node, rate) in self.deflection.iter().enumerate().filter(|_| l > 1) {
            matrix[(node, node)] += 0.5 * (l * (l + 1)) as f64 * rate;
        }
        matrix
    }
}
