//! Moving rows between chunks, and taking them out. Nothing here runs user code.

use super::edit::Carry;
use super::memory::copy_value;
use super::{Chunk, ChunkId, EdgeId, Location, PartitionId, Rows, Storage};
use crate::Entity;

/// Calls `$body` with `$size` as a constant for the usual sizes, so that its copies are inlined.
macro_rules! by_size {
    ($size:ident, $body:expr) => {
        match $size {
            0 => {}
            4 => {
                let $size = 4;
                $body
            }
            8 => {
                let $size = 8;
                $body
            }
            12 => {
                let $size = 12;
                $body
            }
            16 => {
                let $size = 16;
                $body
            }
            _ => $body,
        }
    };
}

/// Copies `rows` of the column `from` to consecutive places at `to`.
///
/// # Safety
/// Both have room for those rows at `size` bytes each, and do not overlap.
#[inline(always)]
unsafe fn gather(from: *const u8, rows: Rows<'_>, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match rows {
            Rows::Run { start, len } => {
                copy_value(from.add(start as usize * size), to, len as usize * size);
            }
            Rows::List(rows) => by_size!(
                size,
                for (nth, &row) in rows.iter().enumerate() {
                    copy_value(from.add(row as usize * size), to.add(nth * size), size);
                }
            ),
        }
    }
}

impl Storage {
    /// Whether `rows` are a whole chunk that is better handed over than copied.
    #[inline(always)]
    pub fn can_relink(&self, id: ChunkId, rows: usize, edge: EdgeId, to: PartitionId) -> bool {
        let chunk = self.chunk(id);
        rows == chunk.len() && self.edge(edge).same_table && {
            let alone = self.partitions[to.index()].chunks.is_empty();
            alone || rows * 2 >= self.table(chunk.archetype).full as usize
        }
    }

    /// # Safety
    /// The partition has the chunk's table.
    pub unsafe fn relink(&mut self, id: ChunkId, to: PartitionId) {
        self.unlink(id);
        self.link(id, to);
    }

    /// Moves `rows` to the end of `to`, and returns where they are now.
    ///
    /// # Safety
    /// `rows` are rows of `from`; `edge` leads from its archetype to that of `to`, another chunk
    /// with room for them. The caller writes the columns that the edge adds before any user code
    /// runs.
    #[inline(always)]
    pub unsafe fn move_rows(
        &mut self,
        from: ChunkId,
        rows: Rows<'_>,
        edge: EdgeId,
        to: ChunkId,
    ) -> Rows<'static> {
        let (source, edge) = (&self.chunks[from.index()], &self.edges[edge.index()]);
        for &(column, info) in &edge.dropped {
            for row in rows.iter() {
                // SAFETY: a live value, in a row that is closed below.
                unsafe {
                    let value = source.column(column).add(row as usize * info.size());
                    self.graveyard.admit(info, value);
                }
            }
        }
        // SAFETY: the edge's columns are those of the two tables.
        unsafe { copy_rows(source, rows, self.chunk(to), edge.carried.iter().copied()) };
        // SAFETY: every value of these rows has moved.
        unsafe { self.finish_move(from, rows, to) }
    }

    /// Moves the last `count` rows of `from` to the end of `to`, in the same partition.
    pub(super) fn pour(&mut self, from: ChunkId, count: usize, to: ChunkId) {
        let (source, target) = (self.chunk(from), self.chunk(to));
        assert!(from != to && source.partition == target.partition);
        assert!(count <= source.len() && target.len() + count <= target.capacity());
        let rows = Rows::Run { start: (source.len() - count) as u32, len: count as u32 };
        let table = self.table(source.archetype);
        let carried = table.columns.iter().enumerate().map(|(at, column)| {
            let size = if at < table.fragments { column.info.size() } else { 0 };
            Carry { from: at, to: at, size }
        });
        // SAFETY: one table, with the rows and the room asserted above.
        unsafe {
            copy_rows(source, rows, target, carried);
            self.finish_move(from, rows, to);
        }
    }

    /// # Safety
    /// [`copy_rows`] has just copied `rows` of `from` to the end of `to`.
    #[inline(always)]
    unsafe fn finish_move(&mut self, from: ChunkId, rows: Rows<'_>, to: ChunkId) -> Rows<'static> {
        let start = self.chunk(to).len;
        self.lengthen(to, rows.len());
        let arrived = &self.chunks[to.index()].entities()[start as usize..];
        for (nth, &entity) in arrived.iter().enumerate() {
            self.slots.relocate(entity, Location { chunk: to, row: start + nth as u32 });
        }
        // SAFETY: the values have moved.
        unsafe { self.close_rows(from, rows) };
        Rows::Run { start, len: rows.len() as u32 }
    }

    /// Destroys the entities in `rows`. Their values go to the graveyard.
    ///
    /// # Safety
    /// `rows` are rows of the chunk.
    #[inline(always)]
    pub unsafe fn destroy_rows(&mut self, id: ChunkId, rows: Rows<'_>) {
        let chunk = &self.chunks[id.index()];
        let table = &self.tables[self.archetypes[chunk.archetype.index()].table as usize];
        for (at, column) in table.columns[..table.fragments].iter().enumerate() {
            if column.info.needs_drop() {
                for row in rows.iter() {
                    // SAFETY: a live value, in a row that is closed below.
                    unsafe {
                        let value = chunk.column(at).add(row as usize * column.info.size());
                        self.graveyard.admit(column.info, value);
                    }
                }
            }
        }
        let entities = chunk.entities();
        rows.iter().for_each(|row| self.slots.destroy(entities[row as usize]));
        // SAFETY: the values have moved, or need no drop.
        unsafe { self.close_rows(id, rows) };
    }

    /// Fills the holes at `rows` with the chunk's last rows.
    ///
    /// # Safety
    /// `rows` are rows of the chunk, and their values have been moved out.
    #[inline(always)]
    unsafe fn close_rows(&mut self, id: ChunkId, rows: Rows<'_>) {
        let len = self.chunk(id).len;
        let remaining = len - rows.len() as u32;
        // SAFETY: each hole is below `remaining`, and each filler is a live row from there on.
        unsafe {
            if rows.get(0) >= remaining {
                // They are the last rows, and leave no holes.
            } else if rows.len() == 1 {
                self.fill_holes(id, &[(rows.get(0), remaining)]);
            } else {
                let mut fills = std::mem::take(&mut self.fills);
                pair_holes(rows, remaining, len, &mut fills);
                self.fill_holes(id, &fills);
                self.fills = fills;
            }
        }
        self.shorten(id, rows.len());
    }

    /// # Safety
    /// Each pair is a hole and a different, live row of the chunk, which the caller then counts out.
    #[inline(always)]
    unsafe fn fill_holes(&mut self, id: ChunkId, fills: &[(u32, u32)]) {
        let chunk = &self.chunks[id.index()];
        let table = &self.tables[self.archetypes[chunk.archetype.index()].table as usize];
        // SAFETY: the caller's promise, for each of the table's fragment columns.
        unsafe {
            for (at, column) in table.columns[..table.fragments].iter().enumerate() {
                let (start, size) = (chunk.column(at), column.info.size());
                by_size!(
                    size,
                    for &(hole, filler) in fills {
                        copy_value(
                            start.add(filler as usize * size),
                            start.add(hole as usize * size),
                            size,
                        );
                    }
                );
            }
            for &(hole, filler) in fills {
                let entity = chunk.handles().add(filler as usize).read();
                chunk.handles().add(hole as usize).write(entity);
                self.slots.relocate(entity, Location { chunk: id, row: hole });
            }
        }
    }
}

/// Pairs each of `rows` below `remaining` with a row from `remaining..len` that is not among them.
fn pair_holes(rows: Rows<'_>, remaining: u32, len: u32, fills: &mut Vec<(u32, u32)>) {
    fills.clear();
    fills.reserve(len as usize / 2);
    let holes = rows.iter().take_while(|&row| row < remaining);
    let mut leaving = holes.count();
    for row in remaining..len {
        if leaving < rows.len() && rows.get(leaving) == row {
            leaving += 1;
        } else {
            fills.push((rows.get(fills.len()), row));
        }
    }
}

/// Copies the handles and the `carried` columns of `rows` past the end of `to`.
///
/// # Safety
/// The chunks differ, the columns are theirs, `rows` are rows of `from`, and `to` has room.
#[inline(always)]
unsafe fn copy_rows(
    from: &Chunk,
    rows: Rows<'_>,
    to: &Chunk,
    carried: impl Iterator<Item = Carry>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        gather(from.handles().cast(), rows, to.handles().add(to.len()).cast(), size_of::<Entity>());
        for Carry { from: source, to: target, size } in carried {
            gather(from.column(source), rows, to.column(target).add(to.len() * size), size);
            to.inherit_version(target, from, source);
        }
    }
}
