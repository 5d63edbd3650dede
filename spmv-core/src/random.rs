//! Counter-based random numbers: a draw depends on its key alone, so generated data is the same for
//! any thread count and in every version.

/// A stream of draws, by the SplitMix64 method of Steele, Lea and Flood (2014).
pub(crate) struct Random(u64);

impl Random {
    /// The stream of item `index` under `seed`.
    pub(crate) fn new(seed: u64, index: u64) -> Self {
        Self(Self(Self(seed).bits() ^ index).bits())
    }

    /// The stream of one position in a matrix.
    pub(crate) fn at(seed: u64, row: usize, column: usize) -> Self {
        Self::new(seed, (row as u64) << 32 | column as u64)
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `[0, 1)`.
    pub(crate) fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..bound`.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Either sign, and a magnitude in `[0.5, 1.5)`: no term is so small that losing it goes unseen.
    pub(crate) fn value(&mut self) -> f64 {
        (0.5 + self.unit()) * self.sign()
    }

    /// Either sign, and a whole magnitude in `1..=largest`.
    pub(crate) fn integer(&mut self, largest: usize) -> f64 {
        (1 + self.below(largest)) as f64 * self.sign()
    }

    fn sign(&mut self) -> f64 {
        1.0 - (self.bits() & 2) as f64
    }
}
