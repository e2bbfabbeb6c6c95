//! Sets of rows of one chunk, and how a list of entities is cut into them.

use std::ops::Range;

use super::{ChunkId, Location, Storage};
use crate::Entity;

/// Some rows of one chunk. They strictly increase, so none is moved or dropped twice.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a>(RowsRepr<'a>);

#[derive(Clone, Copy)]
pub(super) enum RowsRepr<'a> {
    Range { start: u32, len: u32 },
    List(&'a [u32]),
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn one(row: u32) -> Self {
        Self::range(row, 1)
    }

    #[inline(always)]
    pub fn range(start: u32, len: u32) -> Self {
        Self(RowsRepr::Range { start, len })
    }

    #[inline(always)]
    pub(super) fn repr(self) -> RowsRepr<'a> {
        self.0
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        match self.0 {
            RowsRepr::Range { len, .. } => len as usize,
            RowsRepr::List(rows) => rows.len(),
        }
    }

    /// Empty if they are a range.
    #[inline(always)]
    pub(super) fn listed(self) -> &'a [u32] {
        if let RowsRepr::List(rows) = self.0 { rows } else { &[] }
    }

    /// One more than the highest row.
    #[inline(always)]
    pub(super) fn end(self) -> u64 {
        match self.0 {
            RowsRepr::Range { start, len } => u64::from(start) + u64::from(len),
            RowsRepr::List(rows) => rows.last().map_or(0, |&last| u64::from(last) + 1),
        }
    }

    #[inline(always)]
    pub fn get(self, nth: usize) -> u32 {
        match self.0 {
            RowsRepr::Range { start, .. } => start + nth as u32,
            RowsRepr::List(rows) => rows[nth],
        }
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        (0..self.len()).map(move |nth| self.get(nth))
    }

    /// The same rows, as the fewest ranges.
    pub fn ranges(self) -> impl Iterator<Item = Range<u32>> + 'a {
        let (whole, list) = match self.0 {
            RowsRepr::Range { start, len } => (Some(start..start + len), &[][..]),
            RowsRepr::List(rows) => (None, rows),
        };
        let pieces = list.chunk_by(|a, b| a + 1 == *b).map(|it| it[0]..it[0] + it.len() as u32);
        whole.into_iter().chain(pieces)
    }

    /// Those at some positions among them.
    pub fn slice(self, at: Range<usize>) -> Self {
        assert!(at.start <= at.end && at.end <= self.len());
        match self.0 {
            RowsRepr::Range { start, .. } => Self::range(start + at.start as u32, at.len() as u32),
            RowsRepr::List(rows) => Self(RowsRepr::List(&rows[at])),
        }
    }

    /// The first `count` of them, or all if there are fewer.
    #[inline(always)]
    pub(super) fn first(self, count: usize) -> Self {
        Self(match self.0 {
            RowsRepr::Range { start, len } => RowsRepr::Range { start, len: len.min(count as u32) },
            RowsRepr::List(rows) => RowsRepr::List(&rows[..count.min(rows.len())]),
        })
    }
}

/// Consecutive rows of one chunk.
#[derive(Clone, Copy)]
pub(crate) struct RowRange {
    pub chunk: ChunkId,
    pub start: u32,
    pub len: u32,
}

impl RowRange {
    #[inline(always)]
    pub fn rows(self) -> Rows<'static> {
        Rows::range(self.start, self.len)
    }

    #[inline(always)]
    pub fn positions(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl Storage {
    /// The rows of as many of the first `targets` as lie in one chunk in increasing order; `None` if
    /// the very first is not alive. Targets that were recorded while iterating give one set a chunk.
    #[inline(always)]
    pub fn leading_rows<'a>(
        &self,
        targets: &[Entity],
        list: &'a mut Vec<u32>,
    ) -> Option<(ChunkId, Rows<'a>)> {
        let Location { chunk: id, row } = self.slots.locate(targets[0])?;
        let chunk = self.chunk(id);
        if row == 0 && chunk.is_prefix_of(targets) {
            return Some((id, Rows::range(0, chunk.len() as u32)));
        }
        list.clear();
        list.reserve(chunk.len());
        list.push(row);
        let mut last = row;
        for &entity in &targets[1..] {
            match self.slots.locate(entity) {
                Some(next) if next.chunk == id && next.row > last => last = next.row,
                _ => break,
            }
            list.push(last);
        }
        let has_gaps = (last - row) as usize + 1 != list.len();
        Some((
            id,
            if has_gaps { Rows(RowsRepr::List(list)) } else { Rows::range(row, list.len() as u32) },
        ))
    }
}
