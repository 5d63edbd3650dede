//! The ways in which a kernel may depart from the product's contract.

/// One way in which a kernel departs from the [contract](crate::product). The tests excuse it from that alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// It may allocate in a call.
    Allocates,
    /// It may multiply padding by X, so that an infinity reaches other rows.
    MultipliesPadding,
    /// It may give other bits from call to call.
    VariesBits,
    /// It declines a matrix without entries.
    NeedsEntries,
    /// It declines a matrix that its dense blocks do not divide or do not suit.
    NeedsBlocks,
    /// It declines k = 1.
    NeedsSeveralColumns,
    /// A call refuses a vector with a stride.
    NeedsContiguousVectors,
    /// A call refuses an X or Y whose rows or columns are not aligned to 16 bytes.
    NeedsAlignment,
    /// Its library may answer that it does not support a case.
    LacksCases,
    /// Anything else, in words. It excuses nothing.
    Other(&'static str),
}

impl Departure {
    /// Completes "The kernel ...".
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Allocates => "may allocate in a call",
            Self::MultipliesPadding => "may multiply padding",
            Self::VariesBits => "may give other bits from call to call",
            Self::NeedsEntries => "declines a matrix without entries",
            Self::NeedsBlocks => "declines a matrix without dense blocks",
            Self::NeedsSeveralColumns => "declines k = 1",
            Self::NeedsContiguousVectors => "refuses vectors with a stride",
            Self::NeedsAlignment => "refuses an X or Y not aligned to 16 bytes",
            Self::LacksCases => "declines what its library does not support",
            Self::Other(words) => words,
        }
    }
}

impl From<&'static str> for Departure {
    fn from(words: &'static str) -> Self {
        Self::Other(words)
    }
}
