//! Putting a bundle into the storage.
//!
//! All user code that can panic (keys, the defaults of chunk fragments) runs first, while the
//! bundle is only borrowed: [`Storage::destination`], then [`Storage::room`]. The step that takes
//! the bundle runs none.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::bundle::{Form, Part};
use super::edit::{Carry, SharedSource, Write};
use super::memory::{copy_part, copy_value};
use super::shared::Token;
use super::slots::NO_INDEXES;
use super::{
    Bundle, ChunkId, EdgeId, Location, PartitionId, Rows, SharedId, Source, Storage, Values,
};
use crate::meta::Kind;
use crate::unwind::FirstPanic;
use crate::{Entity, Error};

impl Storage {
    /// The partition that an entity of `from`, or a new one, reaches along `edge`.
    ///
    /// # Safety
    /// `bundle` is a valid bundle of the edge's edit, and the edge starts at the archetype of
    /// `from`, or without `from` at an archetype that has no types.
    #[inline(always)]
    pub unsafe fn destination(
        &mut self,
        edge: EdgeId,
        from: Option<ChunkId>,
        bundle: *const u8,
    ) -> Result<PartitionId, Error> {
        let to = self.archetype(self.edge(edge).to);
        if to.has_shared {
            // SAFETY: the caller's promise.
            unsafe { self.shared_destination(edge, from, bundle) }
        } else {
            Ok(to.partitions[0])
        }
    }

    /// Also notes in `brought` the place of each shared value that the bundle brings.
    unsafe fn shared_destination(
        &mut self,
        edge: EdgeId,
        from: Option<ChunkId>,
        bundle: *const u8,
    ) -> Result<PartitionId, Error> {
        let edge = &self.edges[edge.index()];
        let leaves = &self.edits[edge.edit.index()].leaves;
        self.brought.resize(leaves.len(), SharedId(0));
        self.partition_key.clear();
        self.partition_key.push(edge.to.0);
        for source in &edge.shared {
            let value = match *source {
                SharedSource::Kept(nth) => {
                    let from = &self.chunks[from.expect("a new entity keeps nothing").index()];
                    self.partitions[from.partition.index()].shared[nth]
                }
                SharedSource::Brought(nth) => {
                    let Part { info, offset, form } = leaves[nth].part;
                    // SAFETY: the part lies at that offset, in that form.
                    self.brought[nth] = unsafe {
                        let part = bundle.add(offset);
                        if form == Form::Handle {
                            let foreign = || Error::ForeignShared { name: info.name() };
                            self.shared.redeem(&*part.cast()).ok_or_else(foreign)?
                        } else {
                            self.shared.place_for(leaves[nth].element, info, part)
                        }
                    };
                    self.brought[nth]
                }
            };
            self.partition_key.push(value.0);
        }
        Ok(self.keyed_partition())
    }

    /// Where an edge leads whose target has no shared fragments.
    #[inline(always)]
    pub fn only_partition(&self, edge: EdgeId) -> PartitionId {
        self.archetype(self.edge(edge).to).partitions[0]
    }

    /// Whether the chunk is in that partition.
    #[inline(always)]
    pub fn is_in(&self, chunk: ChunkId, partition: PartitionId) -> bool {
        self.chunk(chunk).partition == partition
    }

    /// Adds a row to the chunk for a new entity, or for a `reserved` handle.
    ///
    /// # Safety
    /// The chunk has room, and the caller writes every column before any user code runs.
    #[inline(always)]
    pub unsafe fn add_row(&mut self, id: ChunkId, reserved: Option<Entity>) -> (Entity, u32) {
        let chunk = &self.chunks[id.index()];
        let location = Location { chunk: id, row: chunk.len };
        let entity = match reserved {
            Some(entity) => {
                self.slots.build(entity, location);
                entity
            }
            None => self.slots.create(location),
        };
        // SAFETY: the chunk has room.
        unsafe { chunk.handles().add(chunk.len()).write(entity) };
        self.lengthen(id, 1);
        (entity, location.row)
    }

    /// Takes the bundles from `first` on, one for each of `rows`.
    ///
    /// # Safety
    /// The rows have just come along `edge` into this chunk, or stayed there, and the bundles are
    /// valid for its edit and not taken. If the edit brings shared values there is one row, and
    /// [`destination`](Self::destination) was last called for its bundle.
    #[inline(always)]
    pub unsafe fn write_rows(
        &mut self,
        edge: EdgeId,
        id: ChunkId,
        rows: Rows<'_>,
        values: &mut Values<'_>,
        first: usize,
    ) {
        let (chunk, edge) = (&self.chunks[id.index()], &self.edges[edge.index()]);
        if !edge.has_writes {
            return;
        }
        let (leaves, now) = (&self.edits[edge.edit.index()].leaves, *self.tick.get_mut());
        for (nth, row) in rows.iter().enumerate() {
            let bundle = values.take(first + nth);
            for (part, (leaf, write)) in leaves.iter().zip(&edge.writes).enumerate() {
                let Part { info, offset, form } = leaf.part;
                // SAFETY: each part is moved exactly once: into a column of its own type, where a
                // live value leaves for the graveyard first; into the interner; or away.
                unsafe {
                    let value = bundle.wrapping_add(offset);
                    let column = match *write {
                        Write::Init { column } => {
                            let place = chunk.column(column).add(row as usize * info.size());
                            copy_value(value, place, info.size());
                            column
                        }
                        Write::Overwrite { column } => {
                            let place = chunk.column(column).add(row as usize * info.size());
                            self.graveyard.admit(info, place);
                            copy_value(value, place, info.size());
                            column
                        }
                        Write::Chunk { column, overwrite } if overwrite || row == 0 => {
                            self.graveyard.admit(info, chunk.column(column));
                            copy_value(value, chunk.column(column), info.size());
                            column
                        }
                        Write::Chunk { column, .. } => {
                            self.graveyard.admit(info, value);
                            column
                        }
                        Write::Shared { column } if form == Form::Handle => {
                            value.cast::<Arc<Token>>().drop_in_place();
                            column
                        }
                        Write::Shared { column } => {
                            self.shared.fill(self.brought[part], value, &mut self.graveyard);
                            column
                        }
                        Write::Discard if form == Form::Handle => {
                            value.cast::<Arc<Token>>().drop_in_place();
                            continue;
                        }
                        Write::Discard => {
                            self.graveyard.admit(info, value);
                            continue;
                        }
                        Write::Nothing => continue,
                    };
                    chunk.version(column).store(now, Relaxed);
                }
            }
        }
    }

    /// Spawns `first`, then the `rest` until they end or the chunk is full, and says whether they
    /// ended. If the iterator panics, the entities so far stay.
    ///
    /// # Safety
    /// `edge` is the plain edit that inserts `B`, from an archetype without types to the chunk's.
    #[inline]
    pub unsafe fn fill_chunk<B: Bundle>(
        &mut self,
        edge: EdgeId,
        id: ChunkId,
        first: B,
        rest: &mut impl Iterator<Item = B>,
    ) -> bool {
        /// Counts the rows in, however the loop ends.
        struct Filled<'a> {
            storage: &'a mut Storage,
            id: ChunkId,
            rows: usize,
        }
        impl Drop for Filled<'_> {
            fn drop(&mut self) {
                // SAFETY: the loop has written every column of that many rows.
                unsafe { self.storage.name_rows(self.id, self.rows) };
            }
        }

        let room = self.space(id);
        let (chunk, now) = (&self.chunks[id.index()], *self.tick.get_mut());
        let start = chunk.len();
        let mut columns = std::mem::take(&mut self.columns);
        columns.clear();
        for &Carry { to, size, .. } in &self.edges[edge.index()].new_columns {
            // SAFETY: a column of the edge's target, and a row within its capacity.
            unsafe {
                chunk.version(to).store(now, Relaxed);
                columns.push(
                    chunk.column(to).add(start * size).offset_from_unsigned(chunk.block.start()),
                );
            }
        }
        let block = chunk.block.start();
        let mut filled = Filled { storage: self, id, rows: 0 };
        // SAFETY: those are the places of the bundle's fragments, with room for that many.
        let ended = unsafe { scatter(first, rest, block, &columns, room, &mut filled.rows) };
        filled.storage.columns = columns;
        ended
    }

    /// Adds up to `most` entities whose fragments are clones or defaults, and returns how many. If
    /// user code panics, it adds none.
    ///
    /// # Safety
    /// `edge` leads from an archetype without types to the chunk's, and each source is valid for its
    /// part of the edge's edit, and no move.
    pub unsafe fn fill_copies(
        &mut self,
        edge: EdgeId,
        id: ChunkId,
        sources: &[Source],
        most: usize,
    ) -> usize {
        let count = most.min(self.chunk(id).room()).min(self.slots.available());
        let (chunk, edge) = (&self.chunks[id.index()], &self.edges[edge.index()]);
        let parts = self.edits[edge.edit.index()].leaves.iter().zip(&edge.writes).zip(sources);
        let columns = parts.filter_map(|((leaf, write), source)| {
            let (Write::Init { column }, info) = (*write, leaf.part.info) else { return None };
            // SAFETY: a column of the edge's target, whose rows end within the capacity.
            Some((info, unsafe { chunk.column(column).add(chunk.len() * info.size()) }, *source))
        });
        for (done, (info, start, source)) in columns.clone().enumerate() {
            let mut panic = FirstPanic::default();
            let original = if let Source::Clone(value) = source { Some(value) } else { None };
            // SAFETY: room for that many values of the type, and the caller's promise.
            panic.catch(|| unsafe { info.erased.write_many(original, start, count) });
            for (info, start, _) in columns.clone().take(if panic.happened() { done } else { 0 }) {
                // SAFETY: written in an earlier turn, and never counted in.
                (0..count).for_each(|nth| unsafe {
                    self.graveyard.admit(info, start.add(nth * info.size()))
                });
            }
            panic.resume();
        }
        // SAFETY: every fragment column of these rows is written.
        unsafe { self.name_rows(id, count) };
        count
    }

    /// How many new entities the chunk can take, which has room for one.
    pub fn space(&mut self, id: ChunkId) -> usize {
        let handles = self.slots.available();
        assert!(handles > 0, "{NO_INDEXES}");
        handles.min(self.chunk(id).capacity() - self.chunk(id).len())
    }

    /// Gives handles to `count` rows past the chunk's end, and counts them in.
    ///
    /// # Safety
    /// The rows are within [`space`](Self::space), and every fragment column of them is written,
    /// or will be before any user code runs.
    pub unsafe fn name_rows(&mut self, id: ChunkId, count: usize) {
        let chunk = &self.chunks[id.index()];
        // SAFETY: the rows are within the capacity, and nothing else borrows them.
        let handles = unsafe {
            std::slice::from_raw_parts_mut(chunk.handles().add(chunk.len()).cast(), count)
        };
        self.slots.create_many(Location { chunk: id, row: chunk.len }, handles);
        self.lengthen(id, count);
    }
}

/// Moves `first` and then the `rest` into columns, up to `room` of them, and counts them in `rows`.
/// Says whether they ended. As a function of its own it keeps the iterator in registers.
///
/// # Safety
/// The bundle is plain. `columns` has the offset in `block` of the next place of each of its
/// fragments, in order, and each has room for that many, at least one.
#[inline(never)]
unsafe fn scatter<B: Bundle>(
    first: B,
    rest: &mut impl Iterator<Item = B>,
    block: *mut u8,
    columns: &[usize],
    room: usize,
    rows: &mut usize,
) -> bool {
    let put = |bundle: &B, row: usize| {
        let mut nth = 0;
        B::__parts(0, &mut |Part { info, offset, .. }| {
            if matches!(info.kind, Kind::Fragment) {
                // SAFETY: the caller's promise. The other parts of a plain bundle need no drop.
                unsafe {
                    let place = block.add(*columns.get_unchecked(nth) + row * info.size());
                    copy_part(
                        std::ptr::from_ref(bundle).cast::<u8>().add(offset),
                        place,
                        info.layout,
                    );
                }
                nth += 1;
            }
        });
    };
    put(&first, 0);
    std::mem::forget(first);
    *rows = 1;
    while *rows < room {
        // Moving it out of the `Option` would copy it, in pieces that stall the loads below.
        let next = rest.next();
        let Some(bundle) = &next else { return true };
        put(bundle, *rows);
        std::mem::forget(next);
        *rows += 1;
    }
    false
}
