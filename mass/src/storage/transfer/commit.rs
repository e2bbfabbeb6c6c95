//! The last step of a transfer: the handles, the entity table, the chunks' lengths and their lists.

use super::two_chunks;
use crate::Entity;
use crate::storage::column::Holes;
use crate::storage::rows::RowsRepr;
use crate::storage::{
    Chunk, ChunkId, EdgeId, Location, PartitionId, RowRange, Rows, Slots, Storage,
};

/// Counts `rows` out of their chunk, and into `target` unless they are destroyed.
///
/// # Safety
/// The holes are those of `rows`, and have been filled in every column. That many spare rows of the
/// target are whole.
#[inline(always)]
pub(super) unsafe fn departure(
    chunks: &mut [Chunk],
    slots: &mut Slots,
    id: ChunkId,
    (rows, holes): (Rows<'_>, Holes<'_>),
    target: Option<ChunkId>,
) {
    if let Some(to) = target {
        let [source, target] = two_chunks(chunks, id, to);
        let (leaving, start) = (source.entities(), target.len());
        let arriving = &mut target.handles_mut().1[..rows.len()];
        let mut arrive = |nth: usize, place: &mut std::mem::MaybeUninit<Entity>, entity: Entity| {
            place.write(entity);
            slots.relocate(entity, Location { chunk: to, row: (start + nth) as u32 });
        };
        match rows.repr() {
            RowsRepr::Range { start, .. } => {
                let pairs = arriving.iter_mut().zip(&leaving[start as usize..]).enumerate();
                pairs.for_each(|(nth, (place, &entity))| arrive(nth, place, entity));
            }
            RowsRepr::List(rows) => {
                let pairs = arriving.iter_mut().zip(rows).enumerate();
                pairs.for_each(|(nth, (place, &row))| arrive(nth, place, leaving[row as usize]));
            }
        }
        // SAFETY: the rows' values are whole, and their handles have just been written.
        unsafe { target.set_len(start + rows.len()) };
    } else {
        let leaving = chunks[id.index()].entities();
        rows.iter().for_each(|row| slots.destroy(leaving[row as usize]));
    }
    let source = &mut chunks[id.index()];
    let (handles, _) = source.handles_mut();
    for &(hole, filler) in holes.pairs() {
        handles[hole as usize] = handles[filler as usize];
        slots.relocate(handles[hole as usize], Location { chunk: id, row: hole });
    }
    let remaining = handles.len() - rows.len();
    // SAFETY: the rows that stay are now the first ones, in the handles as in every column.
    unsafe { source.set_len(remaining) };
}

impl Storage {
    /// Hands a chunk to a partition that has the same table.
    pub(super) fn commit_relink(&mut self, id: ChunkId, to: PartitionId) {
        self.unlink(id);
        self.link(id, to);
    }

    /// Counts in the first spare row, for a new handle or a `reserved` one. It leaves the lists of
    /// chunks alone, so the caller must see to it if the row fills the chunk.
    ///
    /// # Safety
    /// The chunk exists and has such a row, with a value in every fragment column.
    #[inline(always)]
    pub(super) unsafe fn commit_row(&mut self, id: ChunkId, reserved: Option<Entity>) -> Entity {
        self.transfers += 1;
        // SAFETY: the chunk and its spare row exist, and the row is whole once it has its handle.
        unsafe {
            let chunk = self.chunks.get_unchecked_mut(id.index());
            let (row, place) = (chunk.len(), chunk.start().cast::<Entity>());
            let location = Location { chunk: id, row: row as u32 };
            let entity = match reserved {
                Some(entity) => self.slots.build(entity, location),
                None => self.slots.create(location),
            };
            place.add(row).write(entity);
            chunk.set_len(row + 1);
            entity
        }
    }

    /// Counts in the first `count` spare rows, which have come along `edge`, and gives them new handles.
    ///
    /// # Safety
    /// They have a value in every fragment column.
    pub(super) unsafe fn commit_spawns(
        &mut self,
        edge: EdgeId,
        id: ChunkId,
        count: usize,
    ) -> RowRange {
        let chunk = &mut self.chunks[id.index()];
        let start = chunk.len();
        let first = Location { chunk: id, row: start as u32 };
        self.slots.create_many(first, &mut chunk.handles_mut().1[..count]);
        // SAFETY: the rows' values are whole, and `create_many` has written all their handles.
        unsafe { chunk.set_len(start + count) };
        self.list_after_arrival(id);
        let rows = RowRange { chunk: id, start: first.row, len: count as u32 };
        self.commit_hidden(edge, id, rows.rows());
        rows
    }

    /// Takes a chunk that has filled up from the list of those with room.
    #[inline(always)]
    pub(super) fn list_after_arrival(&mut self, id: ChunkId) {
        self.transfers += 1;
        let chunk = self.chunk(id);
        if chunk.room() == 0 && chunk.len() == self.table(chunk.archetype()).full as usize {
            self.close(id);
        }
    }

    /// Releases a chunk that has lost its last row, or lists it as one with room.
    #[inline(always)]
    pub(super) fn list_after_departure(&mut self, id: ChunkId) {
        self.transfers += 1;
        let chunk = self.chunk(id);
        let partition = chunk.partition();
        if chunk.len() == 0 {
            return self.release(id);
        }
        if chunk.open_place().is_none() {
            self.reopen(id);
        }
        self.mark_untidy(partition);
    }
}
