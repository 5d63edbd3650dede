//! Row-length statistics, which predict how hard a matrix is to balance.

use crate::{CsrView, Scalar};

/// The distribution of a matrix's row lengths. A figure whose divisor would be zero is 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowStatistics {
    /// The mean length.
    pub mean: f64,
    /// The population standard deviation.
    pub deviation: f64,
    /// The deviation over the mean.
    pub variation: f64,
    /// The third central moment over the cube of the deviation.
    pub skewness: f64,
    /// The shortest row's length.
    pub min: usize,
    /// The longest row's length.
    pub max: usize,
    /// The number of rows without entries.
    pub empty_rows: usize,
    /// Bins for the lengths 0, 1, 2 to 3, 4 to 7 and so on, from the shortest row to the longest.
    pub histogram: Vec<HistogramBin>,
}

/// The rows whose length is within a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistogramBin {
    /// The least length in the bin.
    pub min: usize,
    /// The greatest length in the bin.
    pub max: usize,
    /// How many rows fall in it.
    pub rows: usize,
}

impl RowStatistics {
    /// Measures `matrix`.
    pub fn of<T: Scalar>(matrix: CsrView<'_, T>) -> Self {
        let lengths = || matrix.offsets().windows(2).map(|pair| (pair[1] - pair[0]) as usize);
        let ratio = |dividend: f64, divisor: f64| if divisor == 0.0 { 0.0 } else { dividend / divisor };
        let rows = matrix.rows() as f64;
        let mean = ratio(matrix.nnz() as f64, rows);
        let moment =
            |power: i32| ratio(lengths().map(|length| (length as f64 - mean).powi(power)).sum(), rows);
        let deviation = moment(2).sqrt();

        let bin_of = |length: usize| (usize::BITS - length.leading_zeros()) as usize;
        let mut counts = [0; 32];
        lengths().for_each(|length| counts[bin_of(length)] += 1);
        let (min, max) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
        let histogram = (bin_of(min)..=bin_of(max))
            .map(|bin| HistogramBin { min: (1 << bin) / 2, max: (1 << bin) - 1, rows: counts[bin] })
            .collect();

        let (variation, skewness) = (ratio(deviation, mean), ratio(moment(3), deviation.powi(3)));
        Self { mean, deviation, variation, skewness, min, max, empty_rows: counts[0], histogram }
    }
}
