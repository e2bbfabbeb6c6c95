//! The short way for one entity along a plain edge. It does what `rows` and `write` do for a batch
//! of one, in one pass over the columns, and declines whatever would open or release a chunk.

use std::sync::atomic::Ordering::Relaxed;

use super::edit::{Carry, Edge};
use super::memory::copy_value;
use super::{Chunk, ChunkId, EdgeId, Location, Storage, Tick, Values};
use crate::Entity;

/// # Safety
/// The edge is quick and leads to the chunk, which has room for the row, and `bundle` is valid.
#[inline(always)]
unsafe fn write(edge: &Edge, chunk: &Chunk, bundle: *const u8, now: Tick) {
    for &Carry { from: offset, to, size } in &edge.new_columns {
        // SAFETY: the caller's promise.
        unsafe {
            copy_value(bundle.add(offset), chunk.column(to).add(chunk.len() * size), size);
            chunk.version(to).store(now, Relaxed);
        }
    }
}

/// Copies the value at `row` to `to`, and the one at `last` into its place.
///
/// # Safety
/// The column has both rows, of `size` bytes, and `to` is room for one elsewhere.
#[inline(always)]
unsafe fn swap_out(column: *mut u8, (row, last): (usize, usize), to: *mut u8, size: usize) {
    #[inline(always)]
    unsafe fn sized(column: *mut u8, (row, last): (usize, usize), to: *mut u8, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            to.copy_from_nonoverlapping(column.add(row * size), size);
            column.add(row * size).copy_from(column.add(last * size), size);
        }
    }
    // SAFETY: the caller's promise. With a constant size the copies are inlined.
    unsafe {
        match size {
            4 => sized(column, (row, last), to, 4),
            8 => sized(column, (row, last), to, 8),
            12 => sized(column, (row, last), to, 12),
            16 => sized(column, (row, last), to, 16),
            _ => sized(column, (row, last), to, size),
        }
    }
}

impl Storage {
    /// The edge, if it is quick, and the chunk that its next row goes to, if that has room.
    #[inline(always)]
    fn quick_target(&self, edge: EdgeId) -> Option<(&Edge, ChunkId, &Chunk)> {
        // SAFETY: edges hold ids of partitions that are never removed, and those of chunks.
        unsafe {
            let edge = self.edge(edge);
            let &id = self.partitions.get_unchecked(edge.quick?.index()).open.last()?;
            let chunk = self.chunk_unchecked(id);
            (chunk.len < chunk.capacity).then_some((edge, id, chunk))
        }
    }

    /// Spawns an entity from the one bundle, or declines and leaves it.
    ///
    /// # Safety
    /// The edge starts at an archetype without types, and the bundle is valid for its edit.
    #[inline(always)]
    pub unsafe fn spawn_quickly(
        &mut self,
        edge: EdgeId,
        values: &mut Values<'_>,
    ) -> Option<Entity> {
        let (edge, id, chunk) = self.quick_target(edge)?;
        let (row, handles) = (chunk.len, chunk.handles());
        // SAFETY: the chunk has room. The row is not counted in until it has a handle, and the
        // bundle not taken.
        let entity = unsafe {
            write(edge, chunk, values.peek(0), self.now());
            let entity = self.slots.create(Location { chunk: id, row });
            handles.add(row as usize).write(entity);
            entity
        };
        values.take(0);
        self.lengthen(id, 1);
        Some(entity)
    }

    /// Moves the entity along the edge with the one bundle, or declines and leaves both.
    ///
    /// # Safety
    /// The entity is at `from`, the edge starts at its archetype, and the bundle is valid for its edit.
    #[inline(always)]
    pub unsafe fn move_quickly(
        &mut self,
        entity: Entity,
        from: Location,
        edge: EdgeId,
        values: &mut Values<'_>,
    ) -> bool {
        let Some((edge, id, target)) = self.quick_target(edge) else { return false };
        // SAFETY: the caller's promise.
        let source = unsafe { self.chunk_unchecked(from.chunk) };
        if source.len == 1 {
            return false;
        }
        let (rows, to) =
            ((from.row as usize, source.len() - 1), Location { chunk: id, row: target.len });
        // SAFETY: a quick edge leads to another archetype, so the chunks differ. Its columns are
        // those of the two tables, and none that is left behind needs dropping.
        let filler = unsafe {
            for &Carry { from, to, size } in &edge.carried {
                swap_out(
                    source.column(from),
                    rows,
                    target.column(to).add(target.len() * size),
                    size,
                );
                target.inherit_version(to, source, from);
            }
            for &(column, size) in edge.left_columns.iter().filter(|_| rows.0 != rows.1) {
                let column = source.column(column);
                copy_value(column.add(rows.1 * size), column.add(rows.0 * size), size);
            }
            write(edge, target, values.take(0), self.now());
            let filler = source.handles().add(rows.1).read();
            source.handles().add(rows.0).write(filler);
            target.handles().add(target.len()).write(entity);
            filler
        };
        self.slots.relocate(filler, from);
        self.slots.relocate(entity, to);
        self.lengthen(id, 1);
        self.shorten(from.chunk, 1);
        true
    }
}
