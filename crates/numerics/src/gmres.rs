//! GMRES for real systems (Saad & Schultz, SIAM J. Sci. Stat. Comput. 7, 856 (1986)). Complex ones are in `krylov`.

use dense::real::{View, ViewMut, multiply, multiply_add};

pub struct Limits {
    /// Of ‖b − Tx‖/‖b‖.
    pub tolerance: f64,
    /// The steps after which it restarts, and those after which it gives up.
    pub capacity: usize,
    pub steps: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub steps: usize,
    /// ‖b − Tx‖/‖b‖.
    pub residual: f64,
}

fn norm(vector: &[f64]) -> f64 {
    vector.iter().map(|value| value * value).sum::<f64>().sqrt()
}

fn columns(values: &[f64], rows: usize) -> View<'_> {
    View::from_column_major_slice(values, rows, values.len() / rows)
}

fn column(values: &mut [f64]) -> ViewMut<'_> {
    let rows = values.len();
    ViewMut::from_column_major_slice_mut(values, rows, 1)
}

/// Takes from `vector` its part in the orthonormal `basis`, by classical Gram–Schmidt, repeated if much has cancelled.
/// Returns that part's coefficients, and then the norm of the rest.
fn orthogonalise(vector: &mut [f64], basis: View) -> Vec<f64> {
    let (mut total, mut size) = (vec![0.0; basis.ncols()], norm(vector));
    let mut overlaps = total.clone();
    for _ in 0..2 {
        multiply(column(&mut overlaps), basis.transpose(), columns(vector, vector.len()));
        multiply_add(column(vector), -1.0, basis, columns(&overlaps, overlaps.len()));
        total.iter_mut().zip(&overlaps).for_each(|(total, overlap)| *total += overlap);
        let before = std::mem::replace(&mut size, norm(vector));
        if size > 0.1 * before {
            break;
        }
    }
    total.push(size);
    total
}

/// Improves x towards the solution of Tx = b, where `apply` gives T times a vector. It ends on the residual of x itself,
/// which rounding may hold above the tolerance, and not on the one that the iteration predicts.
pub fn solve(apply: &dyn Fn(&[f64]) -> Vec<f64>, b: &[f64], x: &mut [f64], limits: &Limits) -> Ending {
    let (scale, len, mut steps) = (norm(b), b.len(), 0);
    if scale == 0.0 {
        x.fill(0.0);
        return Ending { steps, residual: 0.0 };
    }
    let mut before = f64::INFINITY;
    loop {
        let mut basis = b.to_vec();
        if x.iter().any(|&value| value != 0.0) {
            basis.iter_mut().zip(apply(x)).for_each(|(value, product)| *value -= product);
        }
        let size = norm(&basis);
        let gains = size < 0.5 * std::mem::replace(&mut before, size);
        if size <= limits.tolerance * scale || steps >= limits.steps || !gains {
            return Ending { steps, residual: size / scale };
        }
        basis.iter_mut().for_each(|value| *value /= size);
        // Givens's rotations keep the least-squares problem triangular.
        let (mut target, mut triangle, mut rotations) = (vec![size], Vec::<Vec<f64>>::new(), Vec::<[f64; 2]>::new());
        let unsolved =
            |target: &[f64], steps| target[target.len() - 1].abs() > limits.tolerance * scale && steps < limits.steps;
        while unsolved(&target, steps) && triangle.len() < limits.capacity {
            let (mut vector, last) = (apply(&basis[basis.len() - len..]), triangle.len());
            let mut entries = orthogonalise(&mut vector, columns(&basis, len));
            basis.extend(vector.iter().map(|value| value / entries[last + 1].max(f64::MIN_POSITIVE)));
            for (row, &[cos, sin]) in rotations.iter().enumerate() {
                let [first, second] = [entries[row], entries[row + 1]];
                [entries[row], entries[row + 1]] = [cos * first + sin * second, cos * second - sin * first];
            }
            let length = entries[last].hypot(entries[last + 1]);
            let [cos, sin] = [entries[last] / length, entries[last + 1] / length];
            entries[last] = length;
            target.push(-sin * target[last]);
            target[last] *= cos;
            rotations.push([cos, sin]);
            triangle.push(entries);
            steps += 1;
        }
        let count = triangle.len();
        for (index, entries) in triangle.iter().enumerate().rev() {
            let solved = target[index] / entries[index];
            target[..index].iter_mut().zip(entries).for_each(|(target, entry)| *target -= solved * entry);
            target[index] = solved;
        }
        multiply_add(column(x), 1.0, columns(&basis[..count * len], len), columns(&target[..count], count));
    }
}

#[test]
fn the_residual_that_it_reports_is_the_true_one_after_restarts() {
    let apply = |x: &[f64]| {
        Vec::from_iter((0..40).map(|n| (1.0 + 4.0 / (1 + n) as f64) * x[n] + 0.3 * x.get(n + 1).unwrap_or(&0.0)))
    };
    let (b, mut x) = ([1.0; 40], [0.5; 40]);
    let ending = solve(&apply, &b, &mut x, &Limits { tolerance: 1e-9, capacity: 3, steps: 100 });
    let miss = norm(&Vec::from_iter(apply(&x).iter().map(|value| value - 1.0))) / norm(&b);
    assert!(ending.steps > 3 && ending.residual < 1e-9 && (miss / ending.residual - 1.0).abs() < 1e-4, "{ending:?}");
}
