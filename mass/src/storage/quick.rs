//! The short way for one entity along a plain edge. It does what `rows` and `write` do for a batch
//! of one, in one pass over the columns, and declines whatever would fill or empty a chunk.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::chunk::NOT_OPEN;
use super::edit::Edge;
use super::memory::{copy_part, copy_value};
use super::{ArchetypeId, Bundle, Chunk, ChunkId, EdgeId, EditId, Location, Part, Storage, Values};
use crate::Entity;
use crate::meta::Kind;

/// The way that an edit took last, down to its pointers. Entities are mostly edited in the order of
/// iteration, so the next one is likely to take it too.
#[derive(Default)]
pub(super) struct Track {
    /// The epoch, which is never zero, and the count of reshuffles. One of them changes whenever a
    /// chunk moves, rows would go to another, or the source needs to be queued or reopened.
    laid: (u64, u64),
    ends: (ChunkId, ChunkId),
    edge: (ArchetypeId, EdgeId),
    /// Both columns, and the size of a value.
    carried: Vec<(*mut u8, *mut u8, usize)>,
    left: Vec<(*mut u8, usize)>,
    /// The offset in the bundle, the column, the size of a value, and the column's version.
    new: Vec<(usize, *mut u8, usize, *const AtomicU64)>,
}

// SAFETY: the pointers are only followed under `&mut` of the storage that they lead into.
unsafe impl Send for Track {}
// SAFETY: as above.
unsafe impl Sync for Track {}

/// Copies the value at `row` to the place `to` of another column, and the one at `last` to `row`.
///
/// # Safety
/// The columns differ, and have those places for values of `size` bytes.
#[inline(always)]
unsafe fn swap_out(from: *mut u8, into: *mut u8, [row, last, to]: [usize; 3], size: usize) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>([row, last, to]: [*mut u8; 3], size: usize) {
        // SAFETY: `N <= size`, so both pieces lie within each value.
        unsafe {
            let read = |value: *mut u8| {
                [0, size - N].map(|at| value.add(at).cast::<MaybeUninit<[u8; N]>>().read())
            };
            let (leaving, filler) = (read(row), read(last));
            for (value, [head, tail]) in [(to, leaving), (row, filler)] {
                value.cast::<MaybeUninit<[u8; N]>>().write(head);
                value.add(size - N).cast::<MaybeUninit<[u8; N]>>().write(tail);
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let values @ [row, last, to] =
            [from.add(row * size), from.add(last * size), into.add(to * size)];
        match size {
            8..=16 => both_ends::<8>(values, size),
            4..=7 => both_ends::<4>(values, size),
            _ => {
                to.copy_from_nonoverlapping(row, size);
                row.copy_from(last, size);
            }
        }
    }
}

impl Storage {
    /// The edge, if it is quick, and the chunk that its next row goes to, if that keeps some room.
    ///
    /// # Safety
    /// The edge is one of this storage's.
    #[inline(always)]
    unsafe fn quick_target(&self, edge: EdgeId) -> Option<(&Edge, ChunkId, &Chunk)> {
        // SAFETY: the caller's promise. A quick edge's partition goes only at a load, with the edge.
        unsafe {
            let edge = self.edges.get_unchecked(edge.index());
            let &id = self.partitions.get_unchecked(edge.quick?.index()).open.last()?;
            let chunk = self.chunk_unchecked(id);
            (chunk.len + 1 < chunk.capacity).then_some((edge, id, chunk))
        }
    }

    /// Spawns an entity from the one bundle, or declines and leaves it.
    ///
    /// # Safety
    /// The edge inserts `B`, from an archetype without types, and `values` has a `B`.
    #[inline(always)]
    pub unsafe fn spawn_quickly<B: Bundle>(
        &mut self,
        edge: EdgeId,
        values: &mut Values<'_>,
    ) -> Option<Entity> {
        // SAFETY: the caller's promise.
        let (edge, id, chunk) = unsafe { self.quick_target(edge) }?;
        let (row, columns, now, bundle) = (chunk.len, chunk.columns(), self.now(), values.peek(0));
        let mut next = edge.new_columns.as_ptr();
        B::__parts(0, &mut |Part { info, offset, .. }| {
            if matches!(info.kind, Kind::Fragment) {
                // SAFETY: each fragment has the next of the edge's columns, in which there is room.
                // The other parts need no drop.
                unsafe {
                    let column = (*next).to;
                    columns.version(column).store(now, Relaxed);
                    copy_part(
                        bundle.add(offset),
                        columns.start(column).add(row as usize * info.size()),
                        info.layout,
                    );
                    next = next.add(1);
                }
            }
        });
        // If this panics, the row is not counted in, and the bundle not taken.
        let entity = self.slots.create(Location { chunk: id, row });
        values.take(0);
        // SAFETY: the chunk has room, and this row does not fill it.
        unsafe {
            columns.handles().add(row as usize).write(entity);
            self.chunks.get_unchecked_mut(id.index()).len = row + 1;
        }
        Some(entity)
    }

    /// Lays the edit's track from the chunk, unless there is no short way.
    #[inline(never)]
    fn lay_track(&mut self, edit: EditId, id: ChunkId) -> Option<()> {
        let edge_id = self.known_edge(self.chunk(id).archetype, edit)?;
        // SAFETY: the storage's own edge.
        let (_, to, _) = unsafe { self.quick_target(edge_id) }?;
        let (edge, source) = (&self.edges[edge_id.index()], &self.chunks[id.index()]);
        if source.open_at == NOT_OPEN || !self.partitions[source.partition.index()].untidy {
            return None;
        }
        let track = &mut self.edits[edit.index()].track;
        (track.laid, track.ends, track.edge) =
            ((self.epoch, self.reshuffles), (id, to), (source.archetype, edge_id));
        let (source, target) = (source.columns(), self.chunks[to.index()].columns());
        track.carried.clear();
        track.left.clear();
        track.new.clear();
        // SAFETY: the edge's columns are those of the two tables.
        unsafe {
            track.carried.extend(
                edge.carried
                    .iter()
                    .filter(|it| it.size != 0)
                    .map(|it| (source.start(it.from), target.start(it.to), it.size)),
            );
            track.left.extend(
                edge.left_columns.iter().map(|&(column, size)| (source.start(column), size)),
            );
            track.new.extend(edge.new_columns.iter().map(|it| {
                (it.from, target.start(it.to), it.size, &raw const *target.version(it.to))
            }));
        }
        Some(())
    }

    /// Moves the entity by the edit, if there is a short way and `unheard` holds for its archetype
    /// and edge, and says so: the bundle has been taken then.
    ///
    /// # Safety
    /// The entity is at `from`, and the bundle is valid for the edit, which is this storage's.
    #[inline(always)]
    pub unsafe fn move_quickly(
        &mut self,
        entity: Entity,
        from: Location,
        edit: EditId,
        bundle: *const u8,
        unheard: impl FnOnce(ArchetypeId, EdgeId) -> bool,
    ) -> bool {
        // SAFETY: the caller's promise. A track that is current points into two different chunks,
        // and none of the columns that it leaves needs dropping.
        unsafe {
            let track = &self.edits.get_unchecked(edit.index()).track;
            let is_current =
                track.laid == (self.epoch, self.reshuffles) && track.ends.0 == from.chunk;
            if !is_current && self.lay_track(edit, from.chunk).is_none() {
                return false;
            }
            let track = &self.edits.get_unchecked(edit.index()).track;
            let chunks = self.chunks.as_mut_ptr();
            let (source, target) =
                (&mut *chunks.add(from.chunk.index()), &mut *chunks.add(track.ends.1.index()));
            if source.len == 1
                || target.len + 1 >= target.capacity
                || !unheard(track.edge.0, track.edge.1)
            {
                return false;
            }
            if *self.watched.get_mut() {
                let carried = &self.edges.get_unchecked(track.edge.1.index()).carried;
                carried
                    .iter()
                    .for_each(|carry| target.inherit_version(carry.to, source, carry.from));
            }
            let rows @ [row, last, to] = [from.row as usize, source.len() - 1, target.len()];
            (source.len, target.len) = (last as u32, to as u32 + 1);
            let filler = source.handles().add(last).read();
            source.handles().add(row).write(filler);
            target.handles().add(to).write(entity);
            self.slots.relocate(filler, from);
            self.slots.relocate(entity, Location { chunk: track.ends.1, row: to as u32 });

            track.carried.iter().for_each(|&(from, into, size)| swap_out(from, into, rows, size));
            for &(column, size) in if row == last { &[][..] } else { &track.left } {
                copy_value(column.add(last * size), column.add(row * size), size);
            }
            for &(offset, column, size, version) in &track.new {
                (*version).store(*self.tick.get_mut(), Relaxed);
                copy_value(bundle.add(offset), column.add(to * size), size);
            }
        }
        true
    }
}
