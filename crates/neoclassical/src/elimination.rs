//! The direct solution of the part of the equation that is block-tridiagonal in Legendre modes,
//!
//! ```text
//! v A_(l−1) h_(l−1) + (C_l + ε K) h_l − v A_lᵀ h_(l+1) = s_l
//! ```
//!
//! where K is the E×B advection. From the highest mode down, Δ_l = C_l + εK + v A_lᵀ Δ_(l+1)⁻¹ A_l v (Escoto et al.,
//! Nucl. Fusion 64, 076030 (2024)). A distribution has a column for each speed of each species. In the lowest modes C_l
//! may couple groups of columns, and elsewhere only its diagonal is taken.

use crate::basis::Basis;
use dense::real::{
    Matrix, View, ViewMut, combination, inverse, invert_definite, multiply, multiply_add, multiply_add_lower, product,
};
use rayon::prelude::*;

/// The entries of a mode's inverses below which threads cost more than they save.
const SHARED_FROM: usize = 100_000;

pub struct Tridiagonal<'a> {
    pub basis: &'a Basis,
    /// v of each column.
    pub speeds: &'a [f64],
    /// The modes of each column. Above them its inverse is empty, and its solution is zero.
    pub pitch_modes: &'a [usize],
    /// C_l of each mode.
    pub collisions: &'a [Matrix],
    /// What is added to C_0 for the constant function, which nothing else may determine.
    pub anchor: &'a Matrix,
    /// ε.
    pub electric: f64,
    /// For the lowest modes, if any, what multiplies ε v_E·∇ ln B between their columns.
    pub compression: &'a [Matrix],
}

/// Δ_l⁻¹ as `[l][group]`: one matrix for the whole group, or one for each of its columns.
pub struct Elimination(Vec<Vec<Vec<Matrix>>>);

/// Each mode of a distribution as a matrix, with a row for each function on the surface.
pub fn modes<'a>(basis: &Basis, columns: usize, mut values: &'a [f64]) -> Vec<View<'a>> {
    let next = |l: usize| {
        Some(View::from_column_major_slice(values.split_off(..basis.size(l) * columns)?, basis.size(l), columns))
    };
    (0..).map_while(next).collect()
}

/// The same as slices.
pub fn slices<'a>(basis: &Basis, columns: usize, mut values: &'a mut [f64]) -> Vec<&'a mut [f64]> {
    (0..).map_while(|l| values.split_off_mut(..basis.size(l) * columns)).collect()
}

pub fn matrix(values: &mut [f64], columns: usize) -> ViewMut<'_> {
    let rows = values.len() / columns;
    ViewMut::from_column_major_slice_mut(values, rows, columns)
}

/// Multiplies each column by its factor.
pub fn scaled<'a>(values: &[f64], factors: impl ExactSizeIterator<Item = f64>, out: &'a mut Vec<f64>) -> View<'a> {
    let (rows, columns) = (values.len() / factors.len(), factors.len());
    out.clear();
    values.chunks(rows).zip(factors).for_each(|(own, factor)| out.extend(own.iter().map(|value| factor * value)));
    View::from_column_major_slice(out, rows, columns)
}

impl Tridiagonal<'_> {
    /// C_l + εK between two columns.
    fn local(&self, l: usize, [row, column]: [usize; 2]) -> Matrix {
        let size = self.basis.size(l);
        let mut block = match self.basis.electric.as_ref().filter(|_| row == column) {
            Some(own) => combination(&[(self.electric, &own.advection[l % 2])]),
            None => Matrix::zeros(size, size),
        };
        (0..size).for_each(|n| block[(n, n)] += self.collisions[l][(row, column)]);
        if l == 0 && self.basis.has_constant {
            block[(0, 0)] += self.anchor[(row, column)];
        }
        block
    }

    /// Adds `factor` × A_lᵀ `above` A_l. With `lower`, only the lower triangle is right.
    fn add_from_above(
        &self,
        l: usize,
        block: &mut Matrix,
        factor: f64,
        above: View,
        streaming: &[Matrix],
        lower: bool,
    ) {
        let classes = || self.basis.classes.iter().zip(streaming).enumerate();
        for ((i, (rows, left)), (j, (columns, right))) in classes().flat_map(|row| classes().map(move |own| (row, own)))
        {
            if lower && i < j {
                continue;
            }
            let part = product(above.get(rows[(l + 1) % 2].clone(), columns[(l + 1) % 2].clone()), right.as_ref());
            let add = if lower && i == j { multiply_add_lower } else { multiply_add };
            add(block.get_mut(rows[l % 2].clone(), columns[l % 2].clone()), factor, left.transpose(), part.as_ref());
        }
    }

    /// Δ_l⁻¹ of one column. K is antisymmetric, but if it only joins two classes, then changing the signs of one's rows
    /// makes Δ symmetric, which halves the work.
    fn alone(&self, l: usize, column: usize, above: Option<&Matrix>, streaming: &[Matrix]) -> Matrix {
        if l >= self.pitch_modes[column] {
            return Matrix::new();
        }
        let (mut block, second) = (self.local(l, [column; 2]), self.basis.classes.get(1).map(|own| own[l % 2].start));
        let (symmetric, size) = (self.basis.electric.is_none() || second.is_some(), block.nrows());
        if let Some(above) = above.filter(|own| own.nrows() > 0) {
            self.add_from_above(l, &mut block, self.speeds[column].powi(2), above.as_ref(), streaming, symmetric);
        }
        let (second, negate) =
            (second.unwrap_or(size), |values: &mut [f64]| values.iter_mut().for_each(|own| *own = -*own));
        (0..size).for_each(|column| negate(&mut block.col_as_slice_mut(column)[second..]));
        invert_definite(block.as_mut(), symmetric);
        (second..size).for_each(|column| negate(block.col_as_slice_mut(column)));
        block
    }

    /// Δ_l⁻¹ of `count` columns from `first`. `above` is theirs in the next mode.
    fn together(&self, l: usize, [first, count]: [usize; 2], above: &[Matrix], streaming: &[Matrix]) -> Matrix {
        let (size, next) = (self.basis.size(l), self.basis.size(l + 1));
        let mut whole = Matrix::zeros(count * size, count * size);
        for (i, j) in (0..count).flat_map(|j| (0..count).map(move |i| (i, j))) {
            let (row, column) = (first + i, first + j);
            let mut block = self.local(l, [row, column]);
            let shape = self.basis.electric.as_ref().and_then(|own| own.compression.as_ref());
            if let Some((shape, factors)) = shape.zip(self.compression.get(l)) {
                block += &shape[l % 2] * (self.electric * factors[(row, column)]);
            }
            let above = match above {
                [whole] => Some(whole.submatrix(i * next, j * next, next, next)),
                each => each.get(i).filter(|own| i == j && own.nrows() > 0).map(Matrix::as_ref),
            };
            if let Some(above) = above {
                self.add_from_above(l, &mut block, self.speeds[row] * self.speeds[column], above, streaming, false);
            }
            whole.submatrix_mut(i * size, j * size, size, size).copy_from(block);
        }
        inverse(whole.as_ref())
    }

    /// The columns form equal groups, and `coupled` has the number of modes in which each is solved together. It keeps
    /// what is needed for a source, and a solution, in the lowest `kept` modes.
    pub fn eliminate(&self, coupled: &[usize], kept: usize) -> Elimination {
        let (mut inverses, count) = (Vec::<Vec<Vec<Matrix>>>::new(), self.speeds.len() / coupled.len());
        for l in (0..self.collisions.len()).rev() {
            let (above, streaming) = (inverses.last(), self.basis.streaming(l));
            let of_group = |(group, &modes): (usize, &usize)| {
                let (first, above) = (group * count, above.map_or(&[][..], |own| &own[group]));
                if l < modes {
                    return vec![self.together(l, [first, count], above, &streaming)];
                }
                (0..count).into_par_iter().map(|n| self.alone(l, first + n, above.get(n), &streaming)).collect()
            };
            let own = coupled.par_iter().enumerate().map(of_group).collect();
            if l + 1 >= kept {
                inverses.clear();
            }
            inverses.push(own);
        }
        inverses.reverse();
        Elimination(inverses)
    }
}

impl Elimination {
    /// out = Δ_l⁻¹ `values`.
    fn apply(&self, l: usize, out: &mut [f64], values: &[f64]) {
        let (groups, len) = (&self.0[l], values.len() / self.0[l].len());
        let one = |(inverse, (out, values)): (&Matrix, (&mut [f64], &[f64]))| {
            if inverse.nrows() == 0 {
                return out.fill(0.0);
            }
            multiply(matrix(out, 1), inverse.as_ref(), View::from_column_major_slice(values, values.len(), 1));
        };
        let parts = groups.iter().zip(out.chunks_mut(len).zip(values.chunks(len))).flat_map(|(own, (out, values))| {
            own.iter().zip(out.chunks_mut(len / own.len()).zip(values.chunks(len / own.len())))
        });
        if groups.iter().flatten().map(|own| own.nrows().pow(2)).sum::<usize>() < SHARED_FROM {
            parts.for_each(one);
        } else {
            Vec::from_iter(parts).into_par_iter().for_each(one);
        }
    }

    /// Replaces a source in the modes that were kept by its solution.
    pub fn solve(&self, basis: &Basis, speeds: &[f64], values: &mut [f64]) {
        let (columns, mut modes) = (speeds.len(), slices(basis, speeds.len(), values));
        let (mut neighbour, mut source, mut change) = (Vec::new(), Vec::new(), Vec::new());
        let backwards = || speeds.iter().map(|speed| -speed);
        for l in (0..modes.len()).rev() {
            source.clear();
            source.extend_from_slice(modes[l]);
            if let Some(above) = modes.get(l + 1) {
                basis.add_lowered(l, matrix(&mut source, columns), scaled(above, backwards(), &mut neighbour));
            }
            self.apply(l, modes[l], &source);
        }
        for l in 1..modes.len() {
            source.clear();
            source.resize(modes[l].len(), 0.0);
            change.resize(source.len(), 0.0);
            basis.add_raised(l - 1, matrix(&mut source, columns), scaled(modes[l - 1], backwards(), &mut neighbour));
            self.apply(l, &mut change, &source);
            modes[l].iter_mut().zip(&change).for_each(|(value, change)| *value += change);
        }
    }
}
