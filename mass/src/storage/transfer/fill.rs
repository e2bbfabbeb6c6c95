//! New rows that are copied column by column: from bundles of a known type, from clones and defaults,
//! or from a snapshot.

use std::alloc::Layout;
use std::any::TypeId;
use std::sync::atomic::Ordering::Relaxed;

use crate::Entity;
use crate::copier::CopyStep;
use crate::meta::{AnySlice, Kind, Source};
use crate::storage::edit::{KnownEdit, Write};
use crate::storage::{
    ArchetypeId, Batch, Bundle, ChunkId, EdgeId, Part, RowRange, Single, Slices, Storage,
};
use crate::unwind::FirstPanic;

impl Storage {
    /// Spawns an entity from the bundle, if its edge is plain and `unobserved`, and its chunk keeps
    /// some room. Otherwise it leaves the bundle for [`spawn`](Self::spawn).
    #[inline(always)]
    pub fn try_spawn_plain<B: Bundle>(
        &mut self,
        edit: KnownEdit,
        bundle: &mut Single<B>,
        unobserved: impl FnOnce(EdgeId) -> bool,
    ) -> Option<Entity> {
        let mut batch = Batch::one(edit, bundle);
        let edge = batch.edit_in(self.id, &self.edits).edge_from(ArchetypeId::EMPTY)?;
        let (edge, id, chunk) = self.plain_target(edge).filter(|_| unobserved(edge))?;
        let (row, now, mut next) = (chunk.len(), self.now(), edge.new_columns.as_ptr());
        let (start, columns, versions) = (chunk.start(), chunk.columns(), chunk.versions());
        let place = |size: usize| {
            // SAFETY: a plain edge that inserts `B` into no types has one new column for each of its
            // fragments, in their order, and each is a column of the chunk. The chunk has room.
            unsafe {
                let column = (*next).column;
                next = next.add(1);
                versions.get_unchecked(column).store(now, Relaxed);
                start.add(columns.get_unchecked(column).offset + row * size)
            }
        };
        // SAFETY: the batch has a `B`, and each place is a spare row of that fragment's column.
        unsafe { copy_fragments::<B>(batch.peek(0), place) };
        // SAFETY: those were all of the row's fragments. If no handle is left, the commit panics
        // before it counts the row in, and the bundle stays its owner's.
        let entity = unsafe { self.commit_row(id, None) };
        batch.mark_taken(0);
        Some(entity)
    }

    /// Spawns `first`, then the `rest` until they end or a chunk is full. Returns the new rows and
    /// whether the bundles ended. If the iterator panics, the entities so far stay.
    ///
    /// The edit inserts `B` and is plain, and `wanted` is how many rows to make room for.
    #[inline]
    pub fn fill_typed<B: Bundle>(
        &mut self,
        edit: KnownEdit,
        (first, rest): (B, &mut impl Iterator<Item = B>),
        wanted: usize,
        panic: &mut FirstPanic,
    ) -> (RowRange, bool) {
        let (chunk, room) = self.plan_typed(edit.checked_for(TypeId::of::<B>()), wanted);
        let (block, mut rows) = (self.chunk(chunk).start(), 0);
        // SAFETY: the plan has noted where the spare rows start for each fragment of `B`, in their
        // order, and has found room for that many.
        let ended =
            panic.catch(|| unsafe { scatter(first, rest, block, &self.offsets, room, &mut rows) });
        let edge = self.edge_from(ArchetypeId::EMPTY, edit.id());
        // SAFETY: `scatter` counts a row only once it has written all its fragments.
        (unsafe { self.commit_spawns(edge, chunk, rows) }, ended == Some(true))
    }

    /// Spawns the rows from `first` on, of `count` in all, until they end or a chunk is full. The edit
    /// inserts the columns' rows and is plain, and `fragments` are [theirs](Slices::fragments).
    ///
    /// # Safety
    /// It is called while [deferring copies](Self::deferring_copies), which ends before the columns do.
    pub unsafe fn fill_columns<C: Slices>(
        &mut self,
        edit: KnownEdit,
        fragments: &[AnySlice<'_>],
        first: usize,
        count: usize,
    ) -> RowRange {
        let (id, room) = self.plan_typed(edit.checked_for(TypeId::of::<C::Row>()), count - first);
        let (edge, rows) = (self.edge_from(ArchetypeId::EMPTY, edit.id()), room.min(count - first));
        self.copies.expect_arrivals(id);
        let (chunk, columns) = (&self.chunks[id.index()], &self.edges[edge.index()].new_columns);
        assert!(columns.len() == fragments.len());
        // SAFETY: each slice has those rows of its column's type, which is `Copy` as every part of the
        // row is. The plan has found room for them, the chunk is marked, and they are all its fragments.
        unsafe {
            for ((slice, new), &offset) in fragments.iter().zip(columns).zip(&self.offsets) {
                let info = chunk.columns()[new.column].info;
                let (from, to) =
                    (slice.start_of(info, first..first + rows), chunk.start().add(offset));
                self.copies.copier.note(CopyStep::Bytes { from, to, len: rows * info.size() });
            }
            self.commit_spawns(edge, id, rows)
        }
    }

    /// Adds up to `most` entities to a chunk that has rows, and returns them. Each part of the edge's
    /// edit has its source, of which those of the fragments are used. If user code panics, it adds none.
    pub fn fill_copies(
        &mut self,
        along: EdgeId,
        id: ChunkId,
        sources: &[Source<'_>],
        most: usize,
    ) -> RowRange {
        let count = most.min(self.chunk(id).room()).min(self.slots.available());
        let (chunk, edge) = (&mut self.chunks[id.index()], &self.edges[along.index()]);
        assert!(edge.is_spawn && edge.to == chunk.archetype() && chunk.len() > 0);
        assert!(sources.len() == edge.writes.len());
        let columns = edge.writes.iter().zip(sources).filter_map(|(write, source)| match *write {
            Write::Init { column } => Some((column, *source)),
            _ => None,
        });
        let mut panic = FirstPanic::default();
        for (done, (column, source)) in columns.clone().enumerate() {
            if panic.catch(|| chunk.column(column).make_spare(source, count)).is_none() {
                for (column, _) in columns.clone().take(done) {
                    let mut column = chunk.column(column);
                    // SAFETY: an earlier turn has made them, and the panic below skips the commit.
                    self.dropped.push(unsafe { column.take_spare(count) });
                }
                break;
            }
        }
        panic.resume();
        // SAFETY: an edge that starts without types initialises every fragment column of its target.
        unsafe { self.commit_spawns(along, id, count) }
    }

    /// Adds a chunk of `entities` to a partition. `values` is asked about each column that has bytes:
    /// for its type, and how many values it needs. The entity table must show them there already.
    #[cfg(feature = "serde")]
    pub(in crate::storage) fn fill_loaded<'v>(
        &mut self,
        partition: crate::storage::PartitionId,
        entities: &[Entity],
        mut values: impl FnMut(crate::storage::ElementId, usize) -> crate::meta::Moved<'v>,
    ) -> ChunkId {
        let archetype = self.partitions[partition.index()].archetype;
        let table = &self.tables[self.archetypes[archetype.index()].table.index()];
        let class = &table.classes[table.class_for(entities.len())];
        self.pool.prefetch(class.bin);
        let mut chunk = crate::storage::Chunk::new(self.pool.take(class.bin), class);
        for (at, column) in table.columns[..table.first_shared].iter().enumerate() {
            if at < table.fragments {
                let fragments = values(column.element, entities.len());
                assert!(fragments.len() == entities.len());
                chunk.column(at).write_spare(0, fragments);
            } else {
                chunk.column(at).init_chunk_value(values(column.element, 1));
            }
        }
        chunk.handles_mut().1[..entities.len()].write_copy_of_slice(entities);
        // SAFETY: the handles and every fragment column have just been given that many rows.
        unsafe { chunk.set_len(entities.len()) };
        self.add_chunk(chunk, partition)
    }
}

/// Copies each fragment of a bundle to the place that is given for its size. The other parts of a
/// plain bundle have no value.
///
/// # Safety
/// `bundle` leads to a `B`, and each place is aligned room for the next of its fragments.
#[inline(always)]
unsafe fn copy_fragments<B: Bundle>(bundle: *const u8, mut place: impl FnMut(usize) -> *mut u8) {
    B::__parts(0, &mut |Part { info, offset, .. }| {
        if matches!(info.kind, Kind::Fragment) {
            // SAFETY: a bundle has each of its parts at the offset that it reports.
            unsafe { copy_part(bundle.add(offset), place(info.size()), info.layout) };
        }
    });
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
        // SAFETY: there is an offset for each fragment, and `row` is below `room`.
        unsafe {
            copy_fragments::<B>(std::ptr::from_ref(bundle).cast(), |size| {
                nth += 1;
                block.add(*columns.get_unchecked(nth - 1) + row * size)
            });
        }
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

/// Copies one part of a bundle whose layout is a constant. Small arrays of words go word by word,
/// which lets the compiler keep the bundle in registers. As bytes it would pass through the stack in
/// pieces that straddle each other, and stall at every row.
///
/// # Safety
/// As [`std::ptr::copy_nonoverlapping`], and both are aligned for `layout`.
#[inline(always)]
unsafe fn copy_part(from: *const u8, to: *mut u8, layout: Layout) {
    type Word = std::mem::MaybeUninit<u32>;
    // SAFETY: both are aligned for words, and the size is a multiple of that alignment, so the
    // words are exactly the value's bytes.
    unsafe {
        if cfg!(target_pointer_width = "64")
            && layout.align() == size_of::<Word>()
            && layout.size() <= 16
        {
            let word = |nth: usize| {
                if nth * size_of::<Word>() < layout.size() {
                    to.cast::<Word>().add(nth).write(from.cast::<Word>().add(nth).read());
                }
            };
            // A loop would be unrolled too late.
            word(0);
            word(1);
            word(2);
            word(3);
        } else {
            to.copy_from_nonoverlapping(from, layout.size());
        }
    }
}
