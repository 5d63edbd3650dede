//! What a matrix looks like, small enough to store with its results.

use spmv_core::{CsrView, RowStatistics};
use spmv_report::records::{Bin, Portrait, RowLengths};

/// The most cells along a side of the picture.
const CELLS: usize = 64;

pub(crate) fn row_lengths(matrix: CsrView<'_, f64>) -> RowLengths {
    let RowStatistics { mean, deviation, variation, skewness, min, max, empty_rows, histogram, .. } =
        RowStatistics::of(matrix);
    let histogram: Vec<Bin> =
        histogram.iter().map(|bin| Bin { min: bin.min, max: bin.max, rows: bin.rows }).collect();
    RowLengths { mean, deviation, variation, skewness, min, max, empty_rows, histogram }
}

pub(crate) fn portrait(matrix: CsrView<'_, f64>) -> Portrait {
    Portrait { symmetric: matrix.is_symmetric(), row_lengths: row_lengths(matrix), picture: picture(matrix) }
}

fn picture(matrix: CsrView<'_, f64>) -> Vec<String> {
    let (height, width): (usize, usize) = (matrix.rows().min(CELLS), matrix.cols().min(CELLS));
    let mut counts: Vec<Vec<u32>> = vec![vec![0; width]; height];
    for row in 0..matrix.rows() {
        let line: &mut [u32] = &mut counts[row * height / matrix.rows()];
        matrix.row(row).0.iter().for_each(|&column| line[column as usize * width / matrix.cols()] += 1);
    }
    let fullest: f64 = counts.iter().flatten().copied().max().unwrap_or(0).into();
    let digit = |&count: &u32| char::from(b'0' + (9.0 * (f64::from(count) / fullest).sqrt()).ceil() as u8);
    counts.iter().map(|line| line.iter().map(digit).collect()).collect()
}

#[cfg(test)]
mod tests {
    use spmv_core::Csr;

    use super::*;

    #[test]
    fn a_cell_shows_even_one_entry() {
        let hub = (0..6400).map(|column| (0, column, 1.0));
        let matrix = Csr::from_triplets(2, 6400, hub.chain([(1, 6399, 1.0)])).unwrap();
        assert_eq!(picture(matrix.view()), ["9".repeat(64), "0".repeat(63) + "1"]);
        assert_eq!(picture(Csr::from_triplets(1, 2, []).unwrap().view()), ["00"]);
    }
}
