//! Sparse Hermitian matrices over the modes, and the Cholesky factors of their diagonal blocks.

use numerics::Complex;
use numerics::cholesky::Cholesky;

/// The entries of one row, by column.
pub type Row = Vec<(u32, Complex)>;

/// Adds up the entries of a row that share a column.
pub fn merge(row: &mut Row) {
    row.sort_by_key(|entry| entry.0);
    row.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { Complex::ZERO };
        next.0 == kept.0
    });
    row.shrink_to_fit();
}

/// A block on the diagonal of a matrix.
pub struct Block {
    pub unknowns: Vec<u32>,
    pub factors: Cholesky,
    /// Room for one value of each unknown.
    pub values: Vec<Complex>,
}

impl Block {
    /// `places` says where in its block each unknown is. There is none if the block is not positive.
    pub fn factorise(rows: &[Row], unknowns: Vec<u32>, places: &[u32]) -> Option<Self> {
        let mut factors = Cholesky::default();
        for (index, &unknown) in unknowns.iter().enumerate() {
            let within = || {
                let placed = rows[unknown as usize]
                    .iter()
                    .map(|&(column, value)| (places[column as usize] as usize, column, value));
                placed.filter(|&(place, column, _)| place <= index && unknowns[place] == column)
            };
            let first = within().map(|entry| entry.0).min()?;
            let mut entries = vec![Complex::ZERO; index + 1 - first];
            within().for_each(|(place, _, value)| entries[place - first] = value);
            factors.push_row(&mut entries).then_some(())?;
        }
        Some(Self { values: vec![Complex::ZERO; unknowns.len()], unknowns, factors })
    }
}
