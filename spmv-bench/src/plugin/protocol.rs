//! What a host is told, and what it answers. Each message is a line of JSON, and arrays follow it as bytes.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::abilities::Abilities;

/// Set in a host's environment, to its cores.
pub(super) const AS_HOST: &str = "SPMV_AS_PLUGIN_HOST";
/// The inputs, in the order in which they are sent.
pub(super) const INPUTS: [&str; 4] = ["the row offsets", "the columns", "the values", "X"];

/// Each is answered with a `Result` whose error is a `Rejection`.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Comes first, and gives a [`Description`].
    Load(PathBuf),
    /// Comes second, with the [`INPUTS`].
    Hold(Job),
    /// Gives the set-up's time and the plan's bytes.
    Prepare {
        kernel: usize,
        parameters: Vec<i64>,
    },
    /// Comes with Y, which follows the answer too.
    Call,
    /// Gives the time of that many calls.
    Time {
        calls: u64,
        is_cold: bool,
    },
    Release,
}

/// A product, in the header's terms.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) rows: i32,
    pub(super) cols: i32,
    pub(super) entries: i32,
    pub(super) precision: i32,
    pub(super) k: i32,
    pub(super) layouts: [i32; 2],
    pub(super) transpose: bool,
    pub(super) threads: i32,
    pub(super) expected_calls: i64,
    pub(super) factors: [f64; 2],
    pub(super) is_cuda: bool,
    pub(super) input_bytes: [usize; 4],
    pub(super) y_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    pub(super) library: Option<String>,
    pub(super) kernels: Vec<Declared>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Declared {
    pub(super) name: Option<String>,
    pub(super) summary: Option<String>,
    pub(super) abilities: Abilities,
    pub(super) parameters: Vec<(String, Vec<i64>)>,
}

pub(super) fn send(mut to: impl Write, message: &impl Serialize, arrays: &[&[u8]]) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())?;
    arrays.iter().try_for_each(|array| to.write_all(array))
}

pub(super) fn receive<M: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<M> {
    let mut line: String = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
