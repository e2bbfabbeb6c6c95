//! The move of one entity along a plain edge, with a plan that is kept from call to call.
//!
//! Entities are mostly edited in the order of iteration, so the next one is likely to go between the
//! same two chunks. A move that would fill or empty a chunk is declined, so no list of chunks changes.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Entity;
use crate::copier::copy_value;
use crate::storage::{ArchetypeId, Batch, ChunkId, EdgeId, EditId, Location, Storage};

/// The plan of an edit's last move, down to its pointers.
#[derive(Default)]
pub(in crate::storage) struct CachedMove {
    /// The epoch, which is never zero, and the count of reshuffles. One of them changes whenever a
    /// chunk moves, rows would go to another, or the source needs to be queued or reopened.
    valid_at: (u64, u64),
    source: ChunkId,
    target: ChunkId,
    from: ArchetypeId,
    edge: EdgeId,
    /// For each fragment that is carried: both columns, and the size of a value.
    carried: Vec<(*mut u8, *mut u8, usize)>,
    /// For each that is left behind: its column, and the size of a value.
    left: Vec<(*mut u8, usize)>,
    /// For each that is new: its offset in the bundle, its column, its size and the column's version.
    new: Vec<(usize, *mut u8, usize, *const AtomicU64)>,
}

// SAFETY: the pointers are only followed under `&mut` of the storage that they lead into.
unsafe impl Send for CachedMove {}
// SAFETY: nothing follows the pointers through a shared borrow.
unsafe impl Sync for CachedMove {}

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
    // SAFETY: the three places exist. Only `row` and `last` can be the same one, and each arm reads
    // `last` in a way that allows for that.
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
    /// Applies the batch's edit to the entity, if its edge is plain and `unobserved`, and says so.
    /// Otherwise it leaves the bundle for [`plan_edit`](Self::plan_edit).
    #[inline(always)]
    pub fn try_move_plain(
        &mut self,
        entity: Entity,
        batch: &mut Batch<'_>,
        unobserved: impl FnOnce(ArchetypeId, EdgeId) -> bool,
    ) -> bool {
        batch.edit_in(self.id, &self.edits);
        // SAFETY: the edit has been found in this storage, and the bundle is its own and not taken.
        let moved = unsafe { self.move_cached(entity, batch.edit(), batch.peek(0), unobserved) };
        if moved {
            batch.mark_taken(0);
        }
        moved
    }

    /// Plans the edit's move from the chunk, unless its edge is not plain.
    #[inline(never)]
    fn plan_cached(&mut self, edit: EditId, id: ChunkId) -> Option<()> {
        let from = self.chunk(id).archetype();
        let edge_id = self.edit(edit).edge_from(from)?;
        let (_, to, _) = self.plain_target(edge_id)?;
        let (source, target) = (&self.chunks[id.index()], &self.chunks[to.index()]);
        if source.open_place().is_none() || !self.partitions[source.partition().index()].untidy {
            return None;
        }
        let (edge, plan) = (&self.edges[edge_id.index()], &mut self.edits[edit.index()].cached);
        (plan.source, plan.target, plan.from, plan.edge) = (id, to, from, edge_id);
        plan.valid_at = (self.epoch, self.reshuffles);
        let old = |at: usize| source.start().wrapping_add(source.columns()[at].offset);
        let new = |at: usize| target.start().wrapping_add(target.columns()[at].offset);
        let size = |at: usize| source.columns()[at].stride;
        let carried = edge.carried.iter().filter(|it| size(it.from) != 0);
        plan.carried.clear();
        plan.carried.extend(carried.map(|it| (old(it.from), new(it.to), size(it.from))));
        plan.left.clear();
        plan.left.extend(edge.left_columns.iter().map(|&at| (old(at), size(at))));
        plan.new.clear();
        plan.new.extend(edge.new_columns.iter().map(|it| {
            let version = &raw const target.versions()[it.column];
            (it.offset, new(it.column), target.columns()[it.column].stride, version)
        }));
        Some(())
    }

    /// # Safety
    /// The edit is this storage's, and `bundle` is one of its bundles, which the caller gives up if
    /// this returns true.
    #[inline(never)]
    unsafe fn move_cached(
        &mut self,
        entity: Entity,
        edit: EditId,
        bundle: *const u8,
        unobserved: impl FnOnce(ArchetypeId, EdgeId) -> bool,
    ) -> bool {
        let Some(from) = self.slots.locate(entity) else { return false };
        let plan = &self.edits[edit.index()].cached;
        let is_valid = plan.valid_at == (self.epoch, self.reshuffles) && plan.source == from.chunk;
        if !is_valid && self.plan_cached(edit, from.chunk).is_none() {
            return false;
        }
        let plan = &self.edits[edit.index()].cached;
        let ends = [plan.source.index(), plan.target.index()];
        // SAFETY: a valid plan names two chunks that exist, and a plain edge changes the archetype,
        // so they differ.
        let [source, target] = unsafe { self.chunks.get_disjoint_unchecked_mut(ends) };
        if source.len() == 1 || target.room() <= 1 || !unobserved(plan.from, plan.edge) {
            return false;
        }
        let rows @ [row, last, to] = [from.row as usize, source.len() - 1, target.len()];

        if self.hidden.exist {
            let target = (plan.target, to, &self.archetypes[target.archetype().index()]);
            let buffers = (&mut self.holes, &mut self.dropped);
            self.hidden.carry_one((from, last + 1), target, *self.tick.get_mut(), buffers);
        }
        if *self.watched.get_mut() {
            for carry in &self.edges[plan.edge.index()].carried {
                target.column(carry.to).inherit_version(&source.column(carry.from));
            }
        }
        for &(from, into, size) in &plan.carried {
            // SAFETY: a valid plan points into both chunks, `row` and `last` are live, and `to` is
            // a spare row.
            unsafe { swap_out(from, into, rows, size) };
        }
        for &(column, size) in if row == last { &[][..] } else { &plan.left } {
            // SAFETY: they are two live rows, and a plain edge leaves nothing that needs a drop.
            unsafe { copy_value(column.add(last * size), column.add(row * size), size) };
        }
        for &(offset, column, size, version) in &plan.new {
            // SAFETY: a valid plan points into the target, and the bundle has this fragment there.
            unsafe {
                (*version).store(*self.tick.get_mut(), Relaxed);
                copy_value(bundle.add(offset), column.add(to * size), size);
            }
        }

        // SAFETY: `row` and `last` are live rows and `to` is a spare one. The columns have moved in
        // the same way as the handles do here.
        let filler = unsafe {
            let (old, new) = (source.start().cast::<Entity>(), target.start().cast::<Entity>());
            let filler = old.add(last).read();
            old.add(row).write(filler);
            new.add(to).write(entity);
            source.set_len(last);
            target.set_len(to + 1);
            filler
        };
        self.slots.relocate(filler, from);
        self.slots.relocate(entity, Location { chunk: plan.target, row: to as u32 });
        self.transfers += 1;
        true
    }
}
