//! The numbers that a kernel's id can set, and those that a sweep tries.

use std::fmt::{self, Display};

use crate::{MAX_SIZE, RowStatistics};

/// The most values of a range that a sweep tries.
const MOST_SAMPLES: usize = 8;

/// A whole number that an id can set, as `lanes` in `gpu-csr-vector:lanes=8`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    name: &'static str,
    values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Values {
    Range(usize, usize),
    Choice(&'static [usize]),
    RowLength,
}

impl Parameter {
    /// A parameter that takes any value from `least` to `most`.
    pub const fn range(name: &'static str, least: usize, most: usize) -> Self {
        Self { name, values: Values::Range(least, most) }
    }

    /// A parameter that takes one of `values`.
    pub const fn choice(name: &'static str, values: &'static [usize]) -> Self {
        Self { name, values: Values::Choice(values) }
    }

    /// A number of entries in a row, from 1. A sweep takes it from the shortest row to the longest.
    pub const fn row_length(name: &'static str) -> Self {
        Self { name, values: Values::RowLength }
    }

    /// The name used in ids.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The valid values. There can be billions.
    #[doc(hidden)]
    pub fn values(&self) -> Box<dyn Iterator<Item = usize>> {
        match self.values {
            Values::Range(least, most) => Box::new(least..=most),
            Values::Choice(values) => Box::new(values.iter().copied()),
            Values::RowLength => Box::new(1..=MAX_SIZE),
        }
    }

    /// The values that a sweep tries on a matrix with these rows: all of a choice or of a short range, and
    /// of a wide range its ends and up to six powers of two between them.
    #[doc(hidden)]
    pub fn samples(&self, rows: &RowStatistics) -> Vec<usize> {
        match self.values {
            Values::Range(least, most) => sample_range(least, most),
            Values::Choice(values) => values.to_vec(),
            Values::RowLength => sample_range(rows.min.max(1), rows.max.max(1)),
        }
    }

    pub(crate) fn parse(&self, text: &str) -> Option<usize> {
        text.parse().ok().filter(|&value| self.accepts(value))
    }

    pub(crate) fn accepts(&self, value: usize) -> bool {
        match self.values {
            Values::Range(least, most) => (least..=most).contains(&value),
            Values::Choice(values) => values.contains(&value),
            Values::RowLength => (1..=MAX_SIZE).contains(&value),
        }
    }
}

fn sample_range(least: usize, most: usize) -> Vec<usize> {
    if most.saturating_sub(least) < MOST_SAMPLES {
        return (least..=most).collect();
    }
    let powers: Vec<usize> =
        (0..usize::BITS).map(|bits| 1 << bits).filter(|&power| least < power && power < most).collect();
    let stride: usize = powers.len().div_ceil(MOST_SAMPLES - 2).max(1);
    [least].into_iter().chain(powers.into_iter().skip(stride - 1).step_by(stride)).chain([most]).collect()
}

impl Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.values {
            Values::Range(least, most) => write!(formatter, "{}={least}..{most}", self.name),
            Values::Choice(values) => {
                let texts: Vec<String> = values.iter().map(usize::to_string).collect();
                write!(formatter, "{}={}", self.name, texts.join("|"))
            }
            Values::RowLength => write!(formatter, "{}=1..{MAX_SIZE}", self.name),
        }
    }
}
