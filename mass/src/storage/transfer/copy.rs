//! The second step of a transfer: the values. Nothing here runs user code, or changes a chunk's
//! length or a list of chunks.

use crate::meta::Moved;
use crate::storage::batch::TakenPart;
use crate::storage::column::Holes;
use crate::storage::edit::{Carry, Write};
use crate::storage::layout::Table;
use crate::storage::{Batch, Chunk, ChunkId, EdgeId, Rows, Storage};

/// Copies the `carried` columns of `rows` to the spare rows of `target`, with their versions.
#[inline(always)]
pub(super) fn carry(
    source: &mut Chunk,
    rows: Rows<'_>,
    target: &mut Chunk,
    carried: impl Iterator<Item = Carry>,
) {
    for Carry { from, to } in carried {
        target.column(to).copy_from(&source.column(from), rows);
    }
}

/// As [`carry`], for every column of two chunks that have one table.
pub(super) fn carry_all(source: &mut Chunk, rows: Rows<'_>, target: &mut Chunk) {
    let all = (0..target.columns().len()).map(|at| Carry { from: at, to: at });
    carry(source, rows, target, all);
}

/// Sends the values that `rows` leave behind to `sink`, and fills their holes.
///
/// # Safety
/// Every other value of the rows has moved or needs no drop, and a commit counts the rows out before
/// anything else uses the chunk.
#[inline(always)]
pub(super) unsafe fn close_holes(
    chunk: &mut Chunk,
    table: &Table,
    (rows, holes): (Rows<'_>, Holes<'_>),
    left_behind: &[usize],
    mut sink: impl FnMut(Moved<'_>),
) {
    for &at in left_behind {
        // SAFETY: each of these rows is filled below, or counted out by the commit.
        unsafe { chunk.column(at).take_rows(rows, &mut sink) };
    }
    for at in 0..if holes.pairs().is_empty() { 0 } else { table.fragments } {
        // SAFETY: the holes own no value now, and the commit counts the fillers' rows out.
        unsafe { chunk.column(at).filling_step(holes).make(&[], holes.pairs()) };
    }
}

impl Storage {
    /// Takes the bundles from `first` on, one for each of `rows`, and puts each part where the edge
    /// says. Shared values go to the places that the last plan has noted.
    ///
    /// # Safety
    /// The edge ends in the chunk's table. Each of `rows` is live, or is a spare row to which the
    /// edge's columns have been carried.
    #[inline(always)]
    pub(super) unsafe fn copy_bundles(
        &mut self,
        edge: EdgeId,
        id: ChunkId,
        rows: Rows<'_>,
        batch: &mut Batch<'_>,
        first: usize,
    ) {
        let edge = &self.edges[edge.index()];
        if !edge.has_writes {
            return;
        }
        let (chunk, now) = (&mut self.chunks[id.index()], *self.tick.get_mut());
        let len = chunk.len();
        for (nth, row) in rows.iter().map(|row| row as usize).enumerate() {
            let parts = batch.take(self.id, &self.edits, first + nth);
            for (at, (part, &write)) in parts.zip(&edge.writes).enumerate() {
                let value = match part {
                    TakenPart::Value(value) => Some(value),
                    // The partition holds the value, so the handle is not needed any more.
                    TakenPart::Handle(token) => {
                        drop(token);
                        None
                    }
                    TakenPart::Name => None,
                };
                let Some(column) = write.column() else {
                    value.into_iter().for_each(|value| self.dropped.push(value));
                    continue;
                };
                let mut column = chunk.column(column);
                column.stamp(now);
                let Some(value) = value else { continue };
                match write {
                    Write::Init { .. } => column.write_spare(row - len, value),
                    Write::Shared { .. } => {
                        self.shared.fill(self.brought[at], value, &mut self.dropped);
                    }
                    Write::Chunk { overwrite: false, .. } if row != 0 => self.dropped.push(value),
                    // SAFETY: an edge overwrites only a fragment that the row has or was carried
                    // with, and a chunk always has its chunk fragments.
                    _ => unsafe { column.replace(row, value, &mut self.dropped) },
                }
            }
        }
    }
}
