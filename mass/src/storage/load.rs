//! Replacing all entities by those of an image, in the same order and the same chunks.
//!
//! The ids of elements, edits and shared values stay, so what is cached by them still holds.
//! Archetypes are made anew, in the image's order, and the storage begins a new generation. A saved
//! chunk is split only if its types have grown since.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::chunk::NOT_OPEN;
use super::pool::POOL_BYTES;
use super::{
    ArchetypeId, ChunkId, ElementId, FamilyId, PartitionId, SharedId, Slots, Storage, Tick,
    ToggleSet,
};
use super::{ArchetypeImage, PartitionImage, SlotsImage};
use crate::memory::prefetch;
use crate::meta::{Kind, Moved};
use crate::unwind::without_unwinding;

/// The name, the chunk size and the toggles of a family.
pub(crate) type LoadedFamily = (Option<String>, usize, ToggleSet);

/// One of an image's types.
#[derive(Clone, Copy)]
pub(crate) struct LoadedType {
    /// `None` if no archetype is to have it. Archetypes that differ only in such types become one.
    pub element: Option<ElementId>,
    pub is_shared: bool,
}

/// The structure of an image, with the entity table that fits it in one storage.
pub(crate) struct LoadPlan<'a> {
    storage: u64,
    slots: Slots,
    families: Vec<LoadedFamily>,
    archetypes: &'a [ArchetypeImage],
    /// The types, which the archetypes name by position.
    elements: Vec<LoadedType>,
    /// By type, how many more chunks than were saved will have it.
    splits: Vec<usize>,
}

impl LoadPlan<'_> {
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// By type, how many more chunks than were saved will have it.
    pub fn splits(&self) -> &[usize] {
        &self.splits
    }
}

/// The values of one type, in the order of iteration.
pub(crate) struct LoadedValues<'a> {
    pub values: Moved<'a>,
    /// For a chunk fragment, a default for each chunk that a split adds.
    pub spares: Moved<'a>,
    /// For a shared fragment, each value's key, the id that it is likely to have, and its version.
    pub shared: Box<dyn Iterator<Item = (&'a [u8], SharedId, Tick)> + 'a>,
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

    /// Starts to bring into the cache the handles and the versions of a chunk.
    pub fn prefetch_header(&self, id: ChunkId) {
        let chunk = self.chunk(id);
        prefetch(chunk.start(), (chunk.capacity() + chunk.columns().len()) * size_of::<Tick>());
        let shared = &self.partitions[chunk.partition().index()].shared;
        shared.iter().for_each(|&value| prefetch(self.shared.get(value).data(), 1));
    }

    /// The partition's value of a shared fragment.
    pub fn shared_of(&self, id: PartitionId, element: ElementId) -> Option<SharedId> {
        self.partitions[id.index()]
            .shared
            .iter()
            .copied()
            .find(|&value| self.shared.get(value).element == element)
    }

    /// Plans the load of these archetypes, and changes nothing that shows.
    ///
    /// # Errors
    /// If the entity table does not fit the archetypes' entities.
    pub fn plan_load<'a>(
        &mut self,
        slots: &SlotsImage,
        families: Vec<LoadedFamily>,
        archetypes: &'a [ArchetypeImage],
        elements: Vec<LoadedType>,
    ) -> Result<LoadPlan<'a>, String> {
        let (mut splits, mut chunks) = (vec![0; elements.len()], Vec::new());
        for archetype in archetypes {
            let mut own: Vec<ElementId> =
                archetype.types.iter().filter_map(|&at| elements[at].element).collect();
            own.sort_unstable();
            assert!(own.is_sorted_by(|a, b| a < b), "an archetype names a type twice");
            let table = self.table_with(&own, families[archetype.family].1);
            let full = self.tables[table.index()].full as usize;
            for chunk in archetype.partitions.iter().flat_map(|partition| &partition.chunks) {
                chunks.extend(chunk.entities.chunks(full));
                let added = (chunk.entities.len() - 1) / full;
                archetype.types.iter().for_each(|&at| splits[at] += added);
            }
        }
        let slots = Slots::from_image(slots, &chunks)?;
        Ok(LoadPlan { storage: self.id, slots, families, archetypes, elements, splits })
    }

    /// Replaces all entities, with values for each type of the plan that has an element. `now` is the image's tick.
    ///
    /// It runs no user code. The caller has checked that the image is whole, and that each type has as
    /// many values as its entities need; otherwise the process aborts.
    pub fn load(&mut self, plan: LoadPlan<'_>, values: Vec<Option<LoadedValues<'_>>>, now: Tick) {
        assert!(plan.storage == self.id, "the plan is another world's");
        without_unwinding(|| self.replace_entities(plan, values, now));
    }

    /// Sends every value to the drop queue, and forgets every archetype.
    fn clear(&mut self) {
        for id in (0..self.chunks.len() as u32).map(ChunkId) {
            let chunk = self.chunk(id);
            if chunk.capacity() != 0 {
                let bin = self.table(chunk.archetype()).classes[chunk.class()].bin;
                let block = self.empty_chunk(id);
                self.pool.keep(bin, block);
            }
        }
        self.chunks.clear();
        self.hidden.clear(&mut self.dropped);

        self.edits.iter_mut().for_each(|edit| edit.edges.clear());
        self.families.clear();
        self.archetypes.clear();
        self.archetype_ids.clear();
        self.archetypes_with.iter_mut().for_each(Vec::clear);
        self.partitions.clear();
        self.partition_ids.clear();
        self.free_partitions.clear();
        self.free_chunks.clear();
        self.untidy.clear();
        self.edges.clear();
        self.note_change_of_all();
        self.generation += 1;
    }

    fn replace_entities(
        &mut self,
        plan: LoadPlan<'_>,
        mut types: Vec<Option<LoadedValues<'_>>>,
        now: Tick,
    ) {
        let LoadPlan { mut slots, families, archetypes, elements, .. } = plan;
        self.clear();
        slots.inherit_pins(&mut self.slots);
        self.slots = slots;
        self.first_tick = self.now();
        self.tick.store(self.first_tick + now.max(1), Relaxed);

        let mut shared: Vec<Vec<SharedId>> = Vec::new();
        for (loaded, it) in types.iter_mut().zip(&elements) {
            let Some((loaded, element)) = loaded.as_mut().zip(it.element) else {
                shared.push(Vec::new());
                continue;
            };
            assert!(loaded.values.info() == self.info(element));
            let put = |(key, likely, version): (&[u8], SharedId, Tick)| {
                let value = loaded.values.take_first(1);
                let id = self.shared.put(element, (key, likely), value, &mut self.dropped);
                self.shared.get(id).version().store(self.first_tick + version, Relaxed);
                id
            };
            shared.push(loaded.shared.by_ref().map(put).collect());
        }
        self.shared.release_all(&mut self.dropped);

        let mut positions = vec![usize::MAX; self.elements.len()];
        for (at, it) in elements.iter().enumerate() {
            it.element.inspect(|element| positions[element.index()] = at);
        }
        let (mut families, mut untidy) = (families.into_iter(), Vec::new());
        for image in archetypes {
            if image.family == self.families.len() {
                let (name, chunk_bytes, toggles) =
                    families.next().expect("each family is described");
                self.add_family(name, chunk_bytes, toggles);
            }
            let own: Vec<Option<ElementId>> =
                image.types.iter().map(|&at| elements[at].element).collect();
            let id = self.archetype_with(
                FamilyId(image.family as u32),
                own.iter().flatten().copied().collect(),
            );
            for saved in &image.partitions {
                let kinds =
                    image.types.iter().filter(|&&at| elements[at].is_shared).zip(&saved.shared);
                let kept = kinds.filter(|(at, _)| elements[**at].element.is_some());
                let values = kept.map(|(&at, &nth)| shared[at][nth]);
                let partition = self.partition_with(id, values.collect());
                self.load_chunks(partition, saved, &own, &mut types, &positions);
                untidy.extend(saved.untidy.map(|place| (place, partition)));
            }
        }
        self.untidy.drain(..).for_each(|id| self.partitions[id.index()].untidy = false);
        untidy.sort_unstable();
        untidy.into_iter().for_each(|(_, id)| self.mark_untidy(id));
        self.pool.trim(POOL_BYTES);
    }

    /// The partition that has one value for each of the archetype's shared fragments, in any order.
    fn partition_with(
        &mut self,
        id: ArchetypeId,
        mut values: SmallVec<[SharedId; 4]>,
    ) -> PartitionId {
        if values.is_empty() {
            return self.archetype(id).partitions[0];
        }
        values.sort_by_key(|&value| self.archetype(id).column(self.shared.get(value).element));
        self.partition_key.clear();
        self.partition_key.push(id.0);
        self.partition_key.extend(values.iter().map(|value| value.0));
        self.keyed_partition()
    }

    /// Adds chunks to a partition. `elements` are its types in the order of the image's versions, and
    /// `positions` says by element which of `types` has the values.
    fn load_chunks(
        &mut self,
        id: PartitionId,
        image: &PartitionImage,
        elements: &[Option<ElementId>],
        types: &mut [Option<LoadedValues<'_>>],
        positions: &[usize],
    ) {
        let archetype = self.partitions[id.index()].archetype;
        // The chunks of an archetype that has been merged into this one stay in their order.
        let mut places: SmallVec<[u32; 4]> =
            smallvec::smallvec![0; self.partitions[id.index()].chunks.len()];
        let full = self.table(archetype).full as usize;
        for saved in &image.chunks {
            for (piece, entities) in saved.entities.chunks(full).enumerate() {
                let chunk = self.fill_loaded(id, entities, |element, count| {
                    let LoadedValues { values, spares, .. } =
                        types[positions[element.index()]].as_mut().expect("it has an element");
                    let is_split = piece > 0 && values.info().kind == Kind::ChunkFragment;
                    if is_split { spares } else { values }.take_first(count)
                });
                for (&element, &version) in elements.iter().zip(&saved.versions) {
                    if let Some(column) =
                        element.and_then(|it| self.archetype(archetype).column(it))
                    {
                        self.chunks[chunk.index()].column(column).stamp(self.first_tick + version);
                    }
                }
                places.push(saved.open.unwrap_or(NOT_OPEN));
            }
        }
        let open = &mut self.partitions[id.index()].open;
        open.sort_by_key(|chunk| places[self.chunks[chunk.index()].listing.listed_at as usize]);
        (0..).zip(&*open).for_each(|(at, chunk)| self.chunks[chunk.index()].listing.open_at = at);
    }
}
