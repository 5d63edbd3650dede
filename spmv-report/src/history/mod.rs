//! A folder with one file of results for each run, and the trends through them.

mod export;
mod store;
mod trend;

pub use export::export;
pub use store::{Stored, add, has_runs, read_latest};
pub use trend::{Trend, trends};
