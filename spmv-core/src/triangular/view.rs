//! The triangle of a whole matrix, where it lies.

use std::ops::Range;

use super::{Problem, Triangle};
use crate::memory::{with_capacity, within_limit};
use crate::{Csr, CsrView, Error, Result, Scalar};

/// The stored triangle that a problem names, not transposed.
#[derive(Clone, Copy, Debug)]
pub struct TriangleView<'a, T> {
    /// The whole matrix, which is square.
    pub matrix: CsrView<'a, T>,
    /// Whether it is the upper triangle.
    pub is_upper: bool,
    /// Whether the diagonal counts as ones.
    pub is_unit: bool,
}

impl<'a, T: Scalar> TriangleView<'a, T> {
    /// The triangle of `matrix` that `problem` is about.
    pub fn new(matrix: CsrView<'a, T>, problem: &Problem) -> Self {
        Self { matrix, is_upper: problem.triangle() == Triangle::Upper, is_unit: problem.has_unit_diagonal() }
    }

    /// How many entries of `row` are in the triangle, off the diagonal.
    #[inline]
    pub fn count_others(&self, row: usize) -> usize {
        let columns: &[u32] = self.matrix.row(row).0;
        match self.is_upper {
            true => columns.len() - columns.partition_point(|&column| column as usize <= row),
            false => columns.partition_point(|&column| (column as usize) < row),
        }
    }

    /// Where those entries are in the matrix, given their `count`.
    #[inline]
    pub fn others(&self, row: usize, count: usize) -> Range<usize> {
        let edge: usize = self.matrix.row_start(row + usize::from(self.is_upper));
        if self.is_upper { edge - count..edge } else { edge..edge + count }
    }

    /// The diagonal entry that lies beside that many others, if there is one.
    #[inline]
    pub fn diagonal(&self, row: usize, count: usize) -> Option<T> {
        if self.is_unit {
            return Some(T::ONE);
        }
        let (columns, values) = self.matrix.row(row);
        let place: usize = if self.is_upper { columns.len().checked_sub(count + 1)? } else { count };
        (*columns.get(place)? as usize == row).then(|| values[place])
    }

    /// Refuses the first row that has no diagonal entry to divide by.
    pub fn check_diagonal(&self) -> Result<()> {
        (0..self.matrix.rows())
            .try_for_each(|row| invert(row, self.diagonal(row, self.count_others(row))).map(drop))
    }

    /// The triangle alone, with its diagonal stored. A missing entry of that becomes zero.
    pub fn to_csr(&self) -> Result<Csr<T>> {
        let rows: usize = self.matrix.rows();
        assert_eq!(rows, self.matrix.cols());
        let (mut offsets, mut entries): (Vec<u32>, usize) = (with_capacity(rows + 1)?, 0);
        offsets.push(0);
        for row in 0..rows {
            entries += self.count_others(row) + 1;
            offsets.push(entries as u32);
        }
        within_limit(entries as u128, "entries")?;
        let (mut columns, mut values): (Vec<u32>, Vec<T>) =
            (with_capacity(entries)?, with_capacity(entries)?);
        for (row, ends) in offsets.windows(2).enumerate() {
            let count: usize = (ends[1] - ends[0] - 1) as usize;
            let diagonal: T = self.diagonal(row, count).unwrap_or(T::ZERO);
            for is_diagonal in [self.is_upper, !self.is_upper] {
                if is_diagonal {
                    columns.push(row as u32);
                    values.push(diagonal);
                } else {
                    columns.extend_from_slice(&self.matrix.columns()[self.others(row, count)]);
                    values.extend_from_slice(&self.matrix.values()[self.others(row, count)]);
                }
            }
        }
        Ok(Csr::from_valid(rows, offsets, columns, values))
    }
}

/// The reciprocal of `row`'s diagonal entry, or the error that names the row.
#[inline]
pub fn invert<T: Scalar>(row: usize, diagonal: Option<T>) -> Result<T> {
    let inverse: Option<T> = diagonal.map(|diagonal| T::ONE / diagonal);
    match (diagonal, inverse) {
        (_, Some(inverse)) if !inverse.to_f64().is_infinite() => Ok(inverse),
        (None, _) => Err(Flaw::Missing.at(row)),
        (Some(zero), _) if zero == T::ZERO => Err(Flaw::Zero.at(row)),
        _ => Err(Flaw::Tiny.at(row)),
    }
}

/// Why a diagonal entry cannot be used.
#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    /// It is not stored.
    Missing,
    /// It is zero.
    Zero,
    /// Its reciprocal overflows.
    Tiny,
    /// A preconditioner needs it positive.
    NotPositive,
    /// No shift gives IC(0) a pivot there.
    NoPivot,
}

impl Flaw {
    /// The error that names `row`.
    pub fn at(self, row: usize) -> Error {
        let cause: &'static str = match self {
            Self::Missing => "is missing",
            Self::Zero => "is zero",
            Self::Tiny => "is too small to divide by",
            Self::NotPositive => "is not a positive number, so the matrix is not positive definite",
            Self::NoPivot => "gives the incomplete Cholesky factor no positive pivot",
        };
        Error::Singular { row, cause }
    }
}
