//! From the records of cases to standings, means and totals.

mod mean;
mod payback;
mod reference;
#[cfg(test)]
mod simulation;
mod standings;
mod total;

pub(crate) use mean::{Duel, geometric_mean};
pub(crate) use payback::{Copies, Payback, break_even, break_even_against};
pub use reference::Reference;
pub(crate) use standings::{Basis, Standings, Timed};
