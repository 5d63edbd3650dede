//! Assembly from triplets in any order.

use rayon::prelude::*;

use super::{Csr, invalid};
use crate::memory::{reserve, tabulate, with_capacity, within_limit};
use crate::{Result, Scalar};

/// Row, column and value.
pub(crate) type Triplet<T> = (u32, u32, T);

impl<T: Scalar> Csr<T> {
    /// Assembles (row, column, value) triplets, counted from 0 and in any order. Triplets at the same
    /// position are summed in the order given, and explicit zeros are kept.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        let mut narrow = Vec::new();
        for (row, column, value) in triplets {
            if row >= rows || column >= cols {
                return invalid(format!("entry ({row}, {column}) is outside a {rows} x {cols} matrix"));
            }
            reserve(&mut narrow, 1)?;
            // An index that does not fit implies a size that `assemble` refuses.
            narrow.push((row as u32, column as u32, value));
        }
        assemble(rows, cols, narrow)
    }
}

/// Sorts and sums triplets that all lie inside the matrix.
pub(crate) fn assemble<T: Scalar>(rows: usize, cols: usize, mut triplets: Vec<Triplet<T>>) -> Result<Csr<T>> {
    within_limit(rows as u128, "rows")?;
    within_limit(cols as u128, "columns")?;
    let position = |&(row, column, _): &Triplet<T>| u64::from(row) << 32 | u64::from(column);
    triplets.par_sort_by_key(position);
    triplets.dedup_by(|later, kept| {
        let same = position(later) == position(kept);
        if same {
            kept.2 += later.2;
        }
        same
    });
    let nnz = within_limit(triplets.len() as u128, "entries")?;

    let mut offsets = with_capacity(rows + 1)?;
    for (entry, &(row, ..)) in triplets.iter().enumerate() {
        offsets.resize(row as usize + 1, entry as u32);
    }
    offsets.resize(rows + 1, nnz as u32);
    Csr::new(
        rows,
        cols,
        offsets,
        tabulate(nnz, |entry| triplets[entry].1)?,
        tabulate(nnz, |entry| triplets[entry].2)?,
    )
}
