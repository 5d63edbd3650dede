//! The crate as a program uses it. One executable, because each costs a link.

mod chooser;
mod csr;
mod files;
mod generate;
mod graph;
mod lists;
mod numpy;
mod simulated;
mod triangular;
mod verify;
