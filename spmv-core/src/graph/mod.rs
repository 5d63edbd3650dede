//! A directed graph's CSR pattern, kept up to date as edges arrive and leave.
//!
//! Every kernel does the same job:
//!
//! - The graph is a set. Repeated edges are joined, and a loop is an edge like any other.
//! - The result is an ordinary pattern: row `v` has the targets of `v`'s edges, sorted and distinct.
//! - A merge deletes first and then inserts. Deleting an absent edge, or inserting a present one, does nothing.
//! - An edge with an end at or above the vertex count is an error, which leaves the graph as it was.

mod kernel;
mod laps;
mod reference;
mod stream;

pub use kernel::{Graph, Kernel};
#[doc(hidden)]
pub use reference::Reference;
pub use stream::Stream;
#[doc(hidden)]
pub use {
    kernel::{Algorithm, Start},
    laps::Laps,
};

pub use crate::edge::{Edge, edge, ends};
