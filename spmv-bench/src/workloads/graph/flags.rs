//! The flags of the graph workload.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use spmv_core::MAX_SIZE;

use super::task::Batching;

const MOST_BATCHES: u64 = 10_000;
const USUAL_BATCHES: usize = 10;
const USUAL_PERCENTS: [f64; 5] = [0.1, 1.0, 10.0, 50.0, 90.0];

#[derive(Args)]
#[command(next_help_heading = "With --workload graph")]
pub(super) struct Flags {
    /// Use only the first N edges [default: all]
    #[arg(long, env = "SPMV_EDGES", value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_SIZE as u64))]
    pub(super) edges: Option<usize>,
    /// Time the whole stream in this many batches [default: 10, unless only --last is given]
    #[arg(long, env = "SPMV_BATCHES", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_BATCHES))]
    batches: Vec<usize>,
    /// Keep only the edges of this many latest batches [default: all]
    #[arg(long, env = "SPMV_WINDOW", value_name = "BATCHES", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_BATCHES))]
    window: Option<usize>,
    /// Time one batch of the last PERCENT of the edges [default: 0.1,1,10,50,90, without --batches or --window]
    #[arg(long, env = "SPMV_LAST", value_name = "PERCENT", value_delimiter = ',', value_parser = percent)]
    last: Vec<f64>,
    /// The seed that shuffles a matrix's entries; an edge list keeps its order [default: 0]
    #[arg(long, env = "SPMV_SEED")]
    pub(super) seed: Option<u64>,
}

impl Flags {
    pub(super) fn batchings(&self) -> Vec<Batching> {
        let asks_for_stream: bool = !self.batches.is_empty() || self.window.is_some();
        let batches: &[usize] = match &self.batches[..] {
            [] if asks_for_stream || self.last.is_empty() => &[USUAL_BATCHES],
            given => given,
        };
        let percents: &[f64] =
            if asks_for_stream || !self.last.is_empty() { &self.last } else { &USUAL_PERCENTS };
        // A window that holds all batches deletes nothing.
        let window = |batches: usize| self.window.filter(|&window| window < batches);
        let streams = batches.iter().map(|&batches| Batching::Stream { batches, window: window(batches) });
        streams.chain(percents.iter().map(|&last_percent| Batching::Last { last_percent })).collect()
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent: Option<f64> = text.trim().trim_end_matches('%').trim().parse().ok();
    percent.filter(|percent| (1e-4..=100.0).contains(percent)).ok_or("give a percentage from 0.0001 to 100")
}
