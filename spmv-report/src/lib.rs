//! The stored records of a benchmark, their statistics, and all that is drawn from them.
//!
//! It runs nothing, and knows no kernel or workload: a record has axes by name, and its workload lends it a
//! [`Vocabulary`](records::Vocabulary). It is a part of `spmv-bench`, and has no stable interface of its own.
#![doc(hidden)]
#![deny(clippy::print_stderr, clippy::print_stdout)]

/// A line on standard error. Unlike `eprintln!`, it does not panic once the reader has gone.
#[macro_export]
macro_rules! say {
    ($($words:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($words)*) + "\n").as_bytes());
    }};
}

pub mod comparison;
pub mod estimate;
pub mod history;
pub mod keyed;
pub mod records;
pub mod render;
pub mod statistics;
pub mod store;
pub mod table;
pub mod text;
pub mod units;
