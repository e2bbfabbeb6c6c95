//! In a debug build, each flush checks what the transfers and the queries take for granted.
//!
//! A flush looks at a window of each list, and the next one goes on from there. So a small world is
//! checked whole, a large one costs no more, and one that has been checked and not changed costs nothing.

use std::sync::atomic::Ordering::Relaxed;

use super::chunk::NOT_OPEN;
use super::{ChunkId, PartitionId, Storage};

const WINDOW: usize = 512;

#[derive(Default)]
pub(super) struct Audit {
    /// Where the next window starts.
    cursor: usize,
    /// What the storage's counters were at the last flush.
    seen: (u64, u64, usize),
    /// How many places have been checked since they changed.
    checked: usize,
}

impl Storage {
    /// # Panics
    /// If the storage is broken, which is a fault in Mass.
    pub(super) fn audit(&mut self) {
        let state = (self.epoch, self.reshuffles, self.slots.living());
        if std::mem::replace(&mut self.audit.seen, state) != state {
            self.audit.checked = 0;
            let rows: usize = self.chunks.iter().map(|chunk| chunk.len()).sum();
            assert_eq!(rows, self.slots.living(), "broken storage: rows and living entities");
        }
        if self.audit.checked
            >= self.slots.extent().max(self.chunks.len()).max(self.partitions.len())
        {
            return;
        }
        let cursor = self.audit.cursor;
        let window =
            |len: usize| (0..WINDOW.min(len)).map(move |nth| cursor.wrapping_add(nth) % len);
        window(self.slots.extent()).for_each(|position| self.audit_slot(position));
        window(self.chunks.len()).for_each(|id| self.audit_chunk(ChunkId(id as u32)));
        window(self.partitions.len()).for_each(|id| self.audit_partition(PartitionId(id as u32)));
        self.audit.cursor = cursor.wrapping_add(WINDOW);
        self.audit.checked += WINDOW;
    }

    fn audit_slot(&self, position: usize) {
        if let Some((entity, location)) = self.slots.occupant(position) {
            let there = self.chunk(location.chunk).entities().get(location.row as usize);
            assert_eq!(there, Some(&entity), "broken storage: a slot points at another's row");
        }
        assert!(self.slots.is_free_entry_sound(position), "broken storage: a free slot is in use");
    }

    fn audit_chunk(&self, id: ChunkId) {
        let chunk = self.chunk(id);
        let check = |holds: bool, rule: &str| assert!(holds, "broken storage: {id:?} {rule}");
        check(chunk.len() <= chunk.capacity(), "has more rows than room");
        if chunk.capacity() == 0 {
            return;
        }
        let (partition, table) =
            (&self.partitions[chunk.partition().index()], self.table(chunk.archetype()));
        check(partition.archetype == chunk.archetype(), "differs from its partition in type");
        check(
            partition.chunks.get(chunk.listing.listed_at as usize) == Some(&id),
            "is not in its list",
        );
        let listed_open = partition.open.get(chunk.listing.open_at as usize) == Some(&id);
        check(listed_open == (chunk.listing.open_at != NOT_OPEN), "is not among the open chunks");
        check(
            listed_open == (chunk.len() < table.full as usize),
            "is open and full, or closed and not",
        );

        let class = &table.classes[chunk.class()];
        check(class.capacity as usize == chunk.capacity(), "differs from its size class");
        let mut end =
            chunk.capacity() * size_of::<crate::Entity>() + table.columns.len() * size_of::<u64>();
        for (at, column) in table.columns[..table.first_shared].iter().enumerate() {
            let (offset, values) =
                (class.columns[at].offset, if at < table.fragments { chunk.capacity() } else { 1 });
            let aligned = (chunk.start().addr() + offset).is_multiple_of(column.info.align());
            check(aligned, "has a column out of line");
            if column.info.size() > 0 {
                check(offset >= end, "has columns that overlap");
                end = offset + values * column.info.size();
            }
        }
        check(end <= chunk.bytes(), "has a column past its end");

        for (toggle, _) in self.toggles() {
            let words = self.mask(toggle, id).iter().map(|word| word.load(Relaxed));
            let ends = (1..).zip(words).filter(|it| it.1 != 0);
            let end = ends
                .map(|(nth, word): (usize, u64)| nth * 64 - word.leading_zeros() as usize)
                .last();
            check(self.mask(toggle, id).len() * 64 >= chunk.capacity(), "has too short a mask");
            check(end.unwrap_or(0) <= chunk.len(), "has a toggle on past its last row");
        }

        for row in [0, chunk.len().saturating_sub(1)] {
            if let Some(&entity) = chunk.entities().get(row) {
                let found = self.slots.locate(entity).map(|it| (it.chunk, it.row as usize));
                check(found == Some((id, row)), "has a row that its slot does not point at");
            }
        }
    }

    fn audit_partition(&self, id: PartitionId) {
        let partition = &self.partitions[id.index()];
        let check = |holds: bool, rule: &str| assert!(holds, "broken storage: {id:?} {rule}");
        let list = &self.archetype(partition.archetype).partitions;
        if list.get(partition.listed_at as usize) != Some(&id) {
            return check(
                partition.chunks.is_empty() && partition.shared.is_empty(),
                "is free and in use",
            );
        }
        let owned = |&chunk: &ChunkId| {
            self.chunk(chunk).partition() == id && self.chunk(chunk).capacity() > 0
        };
        let mut chunks =
            partition.chunks.iter().take(WINDOW).chain(partition.open.iter().take(WINDOW));
        check(chunks.all(owned), "lists a chunk that is not its own");
        let table = self.table(partition.archetype);
        let values = partition.shared.iter().map(|&value| self.shared.get(value).element);
        let columns = table.columns[table.first_shared..].iter().map(|column| column.element);
        check(values.eq(columns), "has shared values of other types than its archetype");
        let mut places = partition.shared.iter().zip(&partition.held_at);
        check(
            places.all(|(&it, &at)| self.shared.get(it).partitions[at as usize] == id),
            "is not where its values list it",
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::storage::{ChunkId, Location};
    use crate::{Entity, Fragment, World};

    #[derive(Fragment)]
    struct Mark;

    fn flush_after(damage: impl FnOnce(&mut World, &[Entity])) {
        let mut world = World::new();
        let entities = world.spawn_batch((0..2000).map(|_| Mark));
        damage(&mut world, &entities);
        (0..4).for_each(|_| world.flush().unwrap());
    }

    #[test]
    #[should_panic = "a slot points at another's row"]
    fn a_stray_slot_is_found_in_any_window() {
        let first = Location { chunk: ChunkId(0), row: 0 };
        flush_after(|world, entities| world.storage.slots.relocate(entities[1900], first));
    }

    #[test]
    #[should_panic = "rows and living entities"]
    fn a_lost_row_is_found() {
        flush_after(|world, entities| world.storage.slots.destroy(entities[0]));
    }

    #[test]
    #[should_panic = "is not in its list"]
    fn a_misplaced_chunk_is_found() {
        flush_after(|world, _| world.storage.chunks[0].listing.listed_at = 7);
    }
}
