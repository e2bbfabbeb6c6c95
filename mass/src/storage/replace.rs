//! Replacing all entities by those of an image, in the same order and the same chunks.
//!
//! The ids of elements, edits and shared values stay, so what is cached by them still holds.
//! Archetypes are made anew, in the image's order, and the storage begins a new generation. A saved
//! chunk is split only if its types have grown since.

use std::sync::atomic::Ordering::Relaxed;

use super::chunk::NOT_OPEN;
use super::{
    ArchetypeId, Chunk, ChunkId, ElementId, FamilyId, PartitionId, SharedId, Slots, Storage, Tick,
};
use super::{ArchetypeImage, PartitionImage, SlotsImage};
use crate::meta::Kind;

/// The values of one type, to be moved in.
pub(crate) struct Arrival {
    pub element: ElementId,
    pub values: *const u8,
    /// For a chunk fragment, a default for each chunk that a split adds.
    pub spares: *const u8,
    /// For a shared fragment, each value's key and version.
    pub shared: Vec<(Vec<u8>, Tick)>,
}

impl Storage {
    pub fn families(&self) -> &[super::archetype::Family] {
        &self.families
    }

    pub fn untidy(&self) -> &[PartitionId] {
        &self.untidy
    }

    pub fn partitions_of(
        &self,
        id: ArchetypeId,
    ) -> impl Iterator<Item = (PartitionId, &[ChunkId])> {
        self.archetype(id)
            .partitions
            .iter()
            .map(|&id| (id, &self.partitions[id.index()].chunks[..]))
    }

    /// The partition's value of a shared fragment.
    pub fn shared_of(&self, id: PartitionId, element: ElementId) -> Option<SharedId> {
        self.partitions[id.index()]
            .shared
            .iter()
            .copied()
            .find(|&value| self.shared.get(value).element == element)
    }

    /// How many rows the largest chunks of a saved archetype hold now.
    fn rows_per_chunk(
        &mut self,
        image: &ArchetypeImage,
        chunk_bytes: &[usize],
        elements: &[ElementId],
    ) -> usize {
        let mut elements: Vec<ElementId> = image.types.iter().map(|&at| elements[at]).collect();
        elements.sort_unstable();
        let table = self.table_with(&elements, chunk_bytes[image.family]);
        self.tables[table as usize].full as usize
    }

    /// The entity table that [`replace`](Self::replace) needs for these archetypes, and for each type
    /// how many more chunks than were saved will have it.
    pub fn plan_slots(
        &mut self,
        slots: &SlotsImage,
        archetypes: &[ArchetypeImage],
        chunk_bytes: &[usize],
        elements: &[ElementId],
    ) -> Result<(Slots, Vec<usize>), String> {
        let (mut splits, mut chunks) = (vec![0; elements.len()], Vec::new());
        for archetype in archetypes {
            let full = self.rows_per_chunk(archetype, chunk_bytes, elements);
            for chunk in archetype.partitions.iter().flat_map(|partition| &partition.chunks) {
                chunks.extend(chunk.entities.chunks(full));
                archetype
                    .types
                    .iter()
                    .for_each(|&at| splits[at] += (chunk.entities.len() - 1) / full);
            }
        }
        Ok((Slots::from_image(slots, &chunks)?, splits))
    }

    /// Sends every value to the graveyard, and forgets every archetype.
    fn clear(&mut self) {
        for chunk in self.chunks.drain(..).filter(|chunk| chunk.capacity != 0) {
            let table = &self.tables[self.archetypes[chunk.archetype.index()].table as usize];
            for (at, column) in table.columns[..table.first_shared]
                .iter()
                .enumerate()
                .filter(|(_, it)| it.info.needs_drop())
            {
                for nth in 0..if at < table.fragments { chunk.len() } else { 1 } {
                    // SAFETY: a live value of that column's type, whose block goes next.
                    unsafe {
                        self.graveyard
                            .admit(column.info, chunk.column(at).add(nth * column.info.size()))
                    };
                }
            }
            self.pool.hoard(table.classes[usize::from(chunk.class)].bin, chunk.block);
        }
        self.shared.let_all_go(&mut self.graveyard);
        self.edits.iter_mut().for_each(|edit| edit.edges.clear());
        self.families.clear();
        self.archetypes.clear();
        self.archetype_ids.clear();
        self.partitions.clear();
        self.partition_ids.clear();
        self.free_partitions.clear();
        self.free_chunks.clear();
        self.untidy.clear();
        self.edges.clear();
        self.epoch += 1;
        self.generation += 1;
    }

    /// Runs no user code. `now` is the image's tick.
    ///
    /// # Safety
    /// The archetypes are distinct and name their families in order, the slots are planned for them,
    /// and there is an arrival for each of their types, with distinct keys and as many values as they
    /// need. The values are not used again.
    pub unsafe fn replace(
        &mut self,
        mut slots: Slots,
        families: Vec<(Option<String>, usize)>,
        archetypes: &[ArchetypeImage],
        mut arrivals: Vec<Arrival>,
        now: Tick,
    ) {
        self.clear();
        slots.inherit_pins(&mut self.slots);
        self.slots = slots;
        self.first_tick = self.now();
        self.tick.store(self.first_tick + now.max(1), Relaxed);

        let mut shared: Vec<Vec<SharedId>> = Vec::new();
        for arrival in &mut arrivals {
            let info = self.info(arrival.element);
            let put = |(nth, (key, version)): (usize, (Vec<u8>, Tick))| {
                // SAFETY: the caller's promise.
                let id = unsafe {
                    self.shared.put(
                        arrival.element,
                        info,
                        key,
                        arrival.values.add(nth * info.size()),
                        &mut self.graveyard,
                    )
                };
                self.shared.get(id).version().store(self.first_tick + version, Relaxed);
                id
            };
            shared.push(arrival.shared.drain(..).enumerate().map(put).collect());
        }

        let (mut families, mut untidy) = (families.into_iter(), Vec::new());
        for image in archetypes {
            if image.family == self.families.len() {
                let (name, chunk_bytes) = families.next().expect("each family is described");
                self.add_family(name, chunk_bytes);
            }
            let id = self.archetype_with(
                FamilyId(image.family as u32),
                image.types.iter().map(|&at| arrivals[at].element).collect(),
            );
            for saved in &image.partitions {
                let types = image
                    .types
                    .iter()
                    .filter(|&&at| self.info(arrivals[at].element).kind.is_shared());
                let mut values: Vec<SharedId> =
                    types.zip(&saved.shared).map(|(&at, &nth)| shared[at][nth]).collect();
                values.sort_by_key(|&value| {
                    self.archetype(id).column(self.shared.get(value).element)
                });
                self.partition_key.clear();
                self.partition_key.push(id.0);
                self.partition_key.extend(values.iter().map(|value| value.0));
                let partition = if values.is_empty() {
                    self.archetype(id).partitions[0]
                } else {
                    self.keyed_partition()
                };
                // SAFETY: the caller's promise.
                unsafe { self.fill_partition(partition, saved, &image.types, &mut arrivals) };
                untidy.extend(saved.untidy.map(|place| (place, partition)));
            }
        }
        self.untidy.drain(..).for_each(|id| self.partitions[id.index()].untidy = false);
        untidy.sort_unstable();
        untidy.into_iter().for_each(|(_, id)| self.mark_untidy(id));
        self.pool.trim();
    }

    /// # Safety
    /// As [`replace`](Self::replace), and the partition is the empty one that the image describes.
    unsafe fn fill_partition(
        &mut self,
        id: PartitionId,
        image: &PartitionImage,
        types: &[usize],
        arrivals: &mut [Arrival],
    ) {
        let archetype = self.partitions[id.index()].archetype;
        let (full, mut places) = (self.table(archetype).full as usize, Vec::new());
        for saved in &image.chunks {
            for (piece, entities) in saved.entities.chunks(full).enumerate() {
                let archetype = &self.archetypes[archetype.index()];
                let table = &self.tables[archetype.table as usize];
                let class = table.class_for(entities.len());
                // SAFETY: the block is from that class's bin, and has room for the rows. Each column
                // gets the next values of its own type.
                let mut chunk = unsafe {
                    let chunk = Chunk::new(
                        self.pool.take(table.classes[class].bin),
                        &table.classes[class],
                        class,
                    );
                    chunk.handles().copy_from_nonoverlapping(entities.as_ptr(), entities.len());
                    for (&at, &version) in types.iter().zip(&saved.versions) {
                        let arrival = &mut arrivals[at];
                        let Some(column) = archetype.column(arrival.element) else { continue };
                        chunk.version(column).store(self.first_tick + version, Relaxed);
                        let info = table.columns[column].info;
                        let (next, bytes) = match info.kind {
                            Kind::Fragment => (&mut arrival.values, entities.len() * info.size()),
                            Kind::ChunkFragment if piece == 0 => (&mut arrival.values, info.size()),
                            Kind::ChunkFragment => (&mut arrival.spares, info.size()),
                            _ => continue,
                        };
                        chunk.column(column).copy_from_nonoverlapping(*next, bytes);
                        *next = next.add(bytes);
                    }
                    chunk
                };
                chunk.len = entities.len() as u32;
                self.chunks.push(chunk);
                self.link(ChunkId(self.chunks.len() as u32 - 1), id);
                places.push(saved.open.unwrap_or(NOT_OPEN));
            }
        }
        let open = &mut self.partitions[id.index()].open;
        open.sort_by_key(|chunk| places[self.chunks[chunk.index()].listed_at as usize]);
        (0..).zip(&*open).for_each(|(at, chunk)| self.chunks[chunk.index()].open_at = at);
    }
}

impl Chunk {
    /// Its place among its partition's chunks that have room.
    pub fn open_place(&self) -> Option<u32> {
        (self.open_at != NOT_OPEN).then_some(self.open_at)
    }
}
