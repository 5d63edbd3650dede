//! A CSR pattern that threads write in pieces.

use spmv_core::Result;

use super::room::{Room, take};

pub(super) struct Pattern {
    offsets: Room<u32>,
    columns: Room<u32>,
}

/// Some adjacent rows.
pub(super) struct Piece<'a> {
    /// The offset of the first.
    pub(super) start: u32,
    /// The offset after each.
    pub(super) ends: &'a mut [u32],
    pub(super) columns: &'a mut [u32],
}

impl Pattern {
    pub(super) fn empty(vertices: usize) -> Result<Self> {
        Ok(Self { offsets: Room::zeroed(vertices + 1)?, columns: Room::zeroed(0)? })
    }

    /// The offsets and the columns.
    pub(super) fn arrays(&self) -> (&[u32], &[u32]) {
        (self.offsets.as_slice(), self.columns.as_slice())
    }

    /// The offset after each row.
    pub(super) fn ends(&mut self) -> &mut [u32] {
        &mut self.offsets.as_mut_slice()[1..]
    }

    /// Makes room for pieces with these numbers of rows and entries. The caller must write them all.
    pub(super) fn pieces(
        &mut self,
        sizes: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> Result<impl Iterator<Item = Piece<'_>>> {
        let mut columns: &mut [u32] = self.columns.resize(sizes.clone().map(|(_, entries)| entries).sum())?;
        let (mut ends, mut end): (&mut [u32], u32) = (&mut self.offsets.as_mut_slice()[1..], 0);
        Ok(sizes.map(move |(rows, entries)| {
            let start: u32 = end;
            end += entries as u32;
            Piece { start, ends: take(&mut ends, rows), columns: take(&mut columns, entries) }
        }))
    }

    pub(super) fn bytes(&self) -> usize {
        self.offsets.bytes() + self.columns.bytes()
    }
}
