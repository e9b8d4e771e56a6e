//! Cubic splines with not-a-knot ends, in one and two dimensions, and roots and maxima on an interval.

/// The slopes at the nodes, of which there must be four or more.
fn slopes(x: &[f64], y: &[f64]) -> Vec<f64> {
    let last = x.len() - 1;
    let (gap, rise) = (|n: usize| x[n + 1] - x[n], |n: usize| (y[n + 1] - y[n]) / (x[n + 1] - x[n]));
    let end = |outer: usize, inner: usize| {
        let (a, b) = (gap(outer), gap(inner));
        (b, a + b, ((3.0 * a + 2.0 * b) * b * rise(outer) + a * a * rise(inner)) / (a + b))
    };
    let (mut upper, mut solved) = (Vec::<f64>::new(), Vec::<f64>::new());
    for n in 0..=last {
        let (below, own, above, right) = match (n, end(0, 1), end(last - 1, last - 2)) {
            (0, (own, above, right), _) => (0.0, own, above, right),
            (_, _, (own, below, right)) if n == last => (below, own, 0.0, right),
            _ => (gap(n), 2.0 * (gap(n - 1) + gap(n)), gap(n - 1), 3.0 * (gap(n) * rise(n - 1) + gap(n - 1) * rise(n))),
        };
        let pivot = own - below * upper.last().unwrap_or(&0.0);
        solved.push((right - below * solved.last().unwrap_or(&0.0)) / pivot);
        upper.push(above / pivot);
    }
    (0..last).rev().for_each(|n| solved[n] -= upper[n] * solved[n + 1]);
    solved
}

/// The interval that holds `at`, and Hermite's weights on its two values and two slopes: for the
/// value, then for the derivative.
fn hermite(x: &[f64], at: f64) -> (usize, [[f64; 4]; 2]) {
    let cell = x.partition_point(|&node| node <= at).clamp(1, x.len() - 1) - 1;
    let gap = x[cell + 1] - x[cell];
    let (t, u) = ((at - x[cell]) / gap, (x[cell + 1] - at) / gap);
    let value = [u * u * (1.0 + 2.0 * t), t * t * (1.0 + 2.0 * u), gap * t * u * u, -gap * t * t * u];
    (cell, [value, [-6.0 * t * u / gap, 6.0 * t * u / gap, u * (u - 2.0 * t), t * (t - 2.0 * u)]])
}

/// The θ at `count` even steps of another angle, which rises in proportion to these positive `rates` at even steps of θ. The
/// two differ by nothing on average.
pub fn even_steps(rates: &[f64], count: usize) -> Vec<f64> {
    let (len, turn) = (rates.len(), std::f64::consts::TAU);
    let (angles, mean) =
        (Vec::from_iter((0..3 * len).map(|n| turn * (n as f64 / len as f64 - 1.0))), crate::statistics::mean(rates));
    let others = Spline::new(&angles, &Vec::from_iter(rates.repeat(3).iter().map(|rate| rate / mean))).integral().y;
    let lead = (len..2 * len).map(|n| others[n] - angles[n]).sum::<f64>() / len as f64;
    let inverse = Spline::new(&others, &angles);
    (0..count).map(|n| inverse.at(lead + turn * n as f64 / count as f64)[0]).collect()
}

#[derive(Clone, Debug)]
pub struct Spline {
    x: Vec<f64>,
    y: Vec<f64>,
    slopes: Vec<f64>,
}

impl Spline {
    /// `x` must rise through four points or more.
    pub fn new(x: &[f64], y: &[f64]) -> Self {
        assert!(x.len() >= 4 && x.len() == y.len());
        Self { x: x.into(), y: y.into(), slopes: slopes(x, y) }
    }

    /// The value and the slope. Beyond the ends the last cubic goes on.
    pub fn at(&self, x: f64) -> [f64; 2] {
        let (cell, weights) = hermite(&self.x, x);
        let known = [self.y[cell], self.y[cell + 1], self.slopes[cell], self.slopes[cell + 1]];
        weights.map(|weights| weights.iter().zip(known).map(|(weight, value)| weight * value).sum())
    }

    /// The integral from the first node, as a spline on the same nodes.
    pub fn integral(&self) -> Self {
        let mut y = vec![0.0];
        for n in 1..self.x.len() {
            let gap = self.x[n] - self.x[n - 1];
            let mean = 0.5 * (self.y[n - 1] + self.y[n]) + gap * (self.slopes[n - 1] - self.slopes[n]) / 12.0;
            y.push(y[n - 1] + gap * mean);
        }
        Self { x: self.x.clone(), y, slopes: self.y.clone() }
    }
}

pub struct Bicubic {
    x: Vec<f64>,
    y: Vec<f64>,
    /// As `[order in y][order in x][y][x]`.
    derivatives: [[Vec<f64>; 2]; 2],
}

impl Bicubic {
    /// `values` are `[y][x]`.
    pub fn new(x: &[f64], y: &[f64], values: Vec<f64>) -> Self {
        assert!(x.len() >= 4 && y.len() >= 4 && values.len() == x.len() * y.len());
        let along_x: Vec<f64> = values.chunks(x.len()).flat_map(|row| slopes(x, row)).collect();
        let along_y = |values: &[f64]| {
            let mut result = vec![0.0; values.len()];
            for column in 0..x.len() {
                let line: Vec<f64> = values[column..].iter().step_by(x.len()).copied().collect();
                result[column..].iter_mut().step_by(x.len()).zip(slopes(y, &line)).for_each(|(to, slope)| *to = slope);
            }
            result
        };
        let second = [along_y(&values), along_y(&along_x)];
        Self { x: x.into(), y: y.into(), derivatives: [[values, along_x], second] }
    }

    pub fn holds(&self, [x, y]: [f64; 2]) -> bool {
        [(&self.x, x), (&self.y, y)].iter().all(|(nodes, at)| (nodes[0]..=nodes[nodes.len() - 1]).contains(at))
    }

    /// The value, and its derivatives in x and y.
    pub fn at(&self, [x, y]: [f64; 2]) -> [f64; 3] {
        let ((column, across), (row, up), mut sums) = (hermite(&self.x, x), hermite(&self.y, y), [0.0; 3]);
        for (i, j) in (0..16).map(|n| (n % 4, n / 4)) {
            let known = self.derivatives[j / 2][i / 2][(row + j % 2) * self.x.len() + column + i % 2];
            let weights = [across[0][i] * up[0][j], across[1][i] * up[0][j], across[0][i] * up[1][j]];
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * known);
        }
        sums
    }
}

/// Where `function` changes sign between two points, by bisection.
pub fn root(function: impl Fn(f64) -> f64, [mut from, mut to]: [f64; 2]) -> f64 {
    let negative = function(from) < 0.0;
    for _ in 0..48 {
        let middle = 0.5 * (from + to);
        *(if (function(middle) < 0.0) == negative { &mut from } else { &mut to }) = middle;
    }
    0.5 * (from + to)
}

/// Where `function` is largest on an interval: the best of `samples`, and then ever closer around that.
pub fn peak(function: impl Fn(f64) -> f64, [from, to]: [f64; 2], samples: u32) -> f64 {
    let best = |points: &mut dyn Iterator<Item = f64>| {
        points.map(|x| (function(x), x)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(from, |(_, x)| x)
    };
    let mut step = (to - from) / f64::from(samples);
    let mut centre = best(&mut (0..samples).map(|n| from + step * f64::from(n)));
    for _ in 0..18 {
        step *= 0.5;
        centre = best(&mut [-step, 0.0, step].into_iter().map(|offset| centre + offset));
    }
    centre
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: [f64; 6] = [0.0, 0.1, 0.35, 0.5, 0.9, 1.0];

    #[test]
    fn cubics_are_exact_on_uneven_nodes_and_beyond_them() {
        let spline = Spline::new(&NODES, &NODES.map(|x| x * x * x - x));
        for x in [-0.1, 0.2, 0.95] {
            let [value, slope] = spline.at(x);
            assert!((value - x * x * x + x).abs() < 1e-14 && (slope - 3.0 * x * x + 1.0).abs() < 1e-13);
        }
        assert!((spline.integral().at(1.0)[0] + 0.25).abs() < 1e-14);
        let values = NODES.iter().flat_map(|y| NODES[..5].iter().map(move |x| x * x * x * y * y));
        let found = Bicubic::new(&NODES[..5], &NODES, values.collect()).at([0.2, 0.7]);
        assert!(found.iter().zip([0.008 * 0.49, 0.12 * 0.49, 0.008 * 1.4]).all(|(a, b)| (a - b).abs() < 1e-13));
    }
}
