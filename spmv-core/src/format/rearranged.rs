//! Compressed rows whose values are another matrix's, in another order.

/// A pattern of entries or of blocks, and where each of its values comes from.
#[derive(Clone, Debug)]
pub struct Rearranged {
    /// The row offsets, from 0.
    pub offsets: Vec<u32>,
    /// The column of each entry or block.
    pub columns: Vec<u32>,
    /// For each value, its entry in the original matrix, or [`PADDING`](super::PADDING) for a zero.
    pub sources: Vec<u32>,
}
