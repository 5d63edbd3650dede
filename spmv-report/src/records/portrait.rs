//! What a matrix looks like, small enough to store with its results.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portrait {
    pub symmetric: bool,
    pub row_lengths: RowLengths,
    /// A digit for each cell: 0 if it is empty, and else up to 9 for the fullest.
    pub picture: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowLengths {
    pub mean: f64,
    pub deviation: f64,
    pub variation: f64,
    pub skewness: f64,
    pub min: usize,
    pub max: usize,
    pub empty_rows: usize,
    pub histogram: Vec<Bin>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bin {
    pub min: usize,
    pub max: usize,
    pub rows: usize,
}

impl Bin {
    pub fn lengths(&self) -> String {
        if self.min == self.max { self.min.to_string() } else { format!("{} to {}", self.min, self.max) }
    }
}
