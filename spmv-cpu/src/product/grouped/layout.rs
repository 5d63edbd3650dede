//! The grouped format, without its values.
//!
//! A group is one to three adjacent rows. Its columns are sorted into runs by which of the rows, its members, have
//! them. The values follow that order, member by member for each column. Columns count from the group's first row, so
//! that the groups of a stencil repeat one pattern.

/// The most rows in a group: their sums, their values and one register of X fill AVX2's sixteen.
pub(super) const HEIGHT: usize = 3;

#[derive(Default)]
pub(super) struct Layout {
    /// And then one for the end.
    pub(super) sections: Vec<Section>,
    /// For each pattern a [`Header`]; then a single row's columns, or else each [`Run`] and its columns.
    pub(super) words: Vec<u32>,
    /// For each group, how many of its rows of X are unlikely to be in the cache. Empty if none is prefetched.
    pub(super) miss_counts: Vec<u8>,
    /// Those rows, with the first few moved to the end, so that a group finds a later one's.
    pub(super) misses: Vec<u32>,
}

/// Where some groups start. They are few enough to stay in the cache from one panel of columns to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Section {
    pub(super) row: u32,
    pub(super) group: u32,
    pub(super) miss: u32,
    /// Among the part's values.
    pub(super) value: u32,
    pub(super) word: usize,
}

/// A pattern's rows, its groups, and its columns if it has one row or else its runs.
#[derive(Clone, Copy)]
pub(super) struct Header(pub(super) u32);

impl Header {
    /// The longest row that it can describe.
    pub(super) const LONGEST: usize = (1 << 24) - 1;
    pub(super) const ONE_MORE_GROUP: u32 = 1 << 2;

    pub(super) fn new(height: usize, count: usize) -> Self {
        Self((count << 8 | height) as u32 | Self::ONE_MORE_GROUP)
    }

    #[inline(always)]
    pub(super) fn height(self) -> usize {
        self.0 as usize % 4
    }

    #[inline(always)]
    pub(super) fn groups(self) -> usize {
        self.0 as usize % 256 / 4
    }

    #[inline(always)]
    pub(super) fn count(self) -> usize {
        self.0 as usize >> 8
    }
}

/// A bit for each member, and how many columns they have: at least one.
#[derive(Clone, Copy)]
pub(super) struct Run(pub(super) u32);

impl Run {
    pub(super) fn new(members: usize, columns: usize) -> Self {
        Self((columns << HEIGHT | members) as u32)
    }

    #[inline(always)]
    pub(super) fn members(self) -> u32 {
        self.0 % (1 << HEIGHT)
    }

    #[inline(always)]
    pub(super) fn columns(self) -> usize {
        self.0 as usize >> HEIGHT
    }
}

impl Layout {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.sections[..])
            + size_of_val(&self.words[..])
            + self.miss_counts.len()
            + size_of_val(&self.misses[..])
    }
}
