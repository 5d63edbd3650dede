//! Which rows of each matrix a run multiplies by.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Rows {
    All,
    /// What the first split of a block triangular solve updates.
    SecondHalf,
    /// From the first up to the second, or to the matrix's end.
    From(usize, Option<usize>),
}

impl Rows {
    pub(super) fn of(self, rows: usize) -> Range<usize> {
        match self {
            Self::All => 0..rows,
            Self::SecondHalf => rows / 2..rows,
            Self::From(first, end) => first..end.unwrap_or(rows),
        }
    }

    /// What tells a benchmark's id from that of other rows.
    pub(super) fn label(self) -> String {
        match self {
            Self::All | Self::SecondHalf => String::new(),
            Self::From(first, end) => {
                format!(",rows={first}-{}", end.map_or("end".into(), |end| end.to_string()))
            }
        }
    }
}

impl FromStr for Rows {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "give FIRST..END, as in 1000..2000: rows count from 0, END is excluded, and either may be left out";
        let bound = |text: &str| {
            (!text.trim().is_empty()).then(|| text.trim().parse::<usize>().map_err(|_| USAGE)).transpose()
        };
        let (first, end) = text.split_once("..").ok_or(USAGE)?;
        match (bound(first)?.unwrap_or(0), bound(end)?) {
            (first, Some(end)) if first > end => Err("the range ends before it starts"),
            (first, end) => Ok(Self::From(first, end)),
        }
    }
}
