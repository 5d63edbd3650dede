//! One part of a run that is split among jobs.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_SHARDS: usize = 1_000_000;

/// Every `count`th matrix, from the `index`th. Dealing them out spreads a group of large ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// The items of `shard`, or all if there is none.
    pub fn of<I>(shard: Option<Self>, items: impl IntoIterator<Item = I>) -> impl Iterator<Item = I> {
        let Self { index, count } = shard.unwrap_or(Self { index: 1, count: 1 });
        items.into_iter().skip(index - 1).step_by(count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard: Option<Self> = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= MOST_SHARDS)
            .ok_or_else(|| format!("give I/N, as in 3/8, with I from 1 to N and N up to {MOST_SHARDS}"))
    }
}

impl Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
