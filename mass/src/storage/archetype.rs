//! Archetypes, and their partitions: the entities of one archetype with equal shared values.
//!
//! Tables are never removed, and archetypes only by a load, all at once. A partition with shared
//! values goes at the first tidy-up that finds it empty.

use super::layout::{ColumnType, Table};
use super::{
    ArchetypeId, Chunk, ChunkId, ElementId, FamilyId, PartitionId, SharedId, Storage, TableId,
    ToggleSet,
};
use crate::meta::Kind;

/// The name and chunk size that an archetype passes on to those derived from it.
pub(crate) struct Family {
    pub name: Option<String>,
    pub chunk_bytes: usize,
    /// The archetype that it was made for.
    pub first: ArchetypeId,
    /// The toggles that it was made with, which new entities of that archetype start with.
    pub toggles: ToggleSet,
}

const ABSENT: u32 = u32::MAX;
const NO_COLUMN: u32 = ABSENT - 1;

pub(crate) struct Archetype {
    pub family: FamilyId,
    /// Sorted.
    pub elements: Box<[ElementId]>,
    pub(super) table: TableId,
    /// By element: its column, `NO_COLUMN` for a tag, or `ABSENT`.
    columns: Box<[u32]>,
    /// Always the same one, unless the archetype has shared fragments.
    pub(super) partitions: Vec<PartitionId>,
    pub(super) has_shared: bool,
}

impl Archetype {
    #[inline(always)]
    pub fn has(&self, element: ElementId) -> bool {
        self.columns.get(element.index()).is_some_and(|&column| column != ABSENT)
    }

    #[inline(always)]
    pub fn column(&self, element: ElementId) -> Option<usize> {
        let column = *self.columns.get(element.index())?;
        (column < NO_COLUMN).then_some(column as usize)
    }
}

#[derive(Default)]
pub(crate) struct Partition {
    pub(super) archetype: ArchetypeId,
    /// In the order of the table's shared columns.
    pub(super) shared: Vec<SharedId>,
    /// While it is free, the memory of its last key.
    spare_key: Vec<u32>,
    pub(super) chunks: Vec<ChunkId>,
    /// The chunks that have room, or can grow. Rows go to the last.
    pub(super) open: Vec<ChunkId>,
    /// The size class of the chunk that it released last. One that empties and fills in every frame
    /// starts there again, and does not grow through the classes each time.
    pub(super) last_class: usize,
    /// Its place in the archetype's list.
    pub(super) listed_at: u32,
    /// Whether it is queued for the next tidy-up.
    pub(super) untidy: bool,
}

impl Storage {
    /// The next archetype to be made must be of this family.
    pub fn add_family(
        &mut self,
        name: Option<String>,
        chunk_bytes: usize,
        toggles: ToggleSet,
    ) -> FamilyId {
        self.families.push(Family {
            name,
            chunk_bytes,
            toggles,
            first: ArchetypeId(self.archetypes.len() as u32),
        });
        FamilyId(self.families.len() as u32 - 1)
    }

    pub fn archetype_named(&self, name: &str) -> Option<ArchetypeId> {
        self.families
            .iter()
            .find(|family| family.name.as_deref() == Some(name))
            .map(|family| family.first)
    }

    pub fn family(&self, id: FamilyId) -> &Family {
        &self.families[id.index()]
    }

    #[inline(always)]
    pub fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    #[inline(always)]
    pub fn archetype(&self, id: ArchetypeId) -> &Archetype {
        &self.archetypes[id.index()]
    }

    #[inline(always)]
    pub fn table(&self, archetype: ArchetypeId) -> &Table {
        &self.tables[self.archetype(archetype).table.index()]
    }

    /// The archetype's chunks in the order that they are iterated.
    pub fn chunks_of(&self, archetype: ArchetypeId) -> impl Iterator<Item = ChunkId> {
        let partitions = self.archetype(archetype).partitions.iter();
        partitions.flat_map(|id| self.partitions[id.index()].chunks.iter().copied())
    }

    /// Every chunk, in the order of iteration.
    pub fn all_chunks(&self) -> impl Iterator<Item = ChunkId> {
        (0..self.archetypes.len() as u32).flat_map(|id| self.chunks_of(ArchetypeId(id)))
    }

    /// The chunks whose archetype has the type, in the order of iteration.
    pub fn chunks_with(&self, element: ElementId) -> impl Iterator<Item = ChunkId> {
        let archetypes = (0..self.archetypes.len() as u32).map(ArchetypeId);
        archetypes
            .filter(move |&id| self.archetype(id).has(element))
            .flat_map(|id| self.chunks_of(id))
    }

    /// The chunks that have rows which share the value.
    pub fn chunks_sharing(&self, value: SharedId) -> impl Iterator<Item = &Chunk> {
        let mut partitions = self.shared.get(value).partitions.clone();
        partitions.sort_unstable_by_key(|id| {
            (self.partitions[id.index()].archetype, self.partitions[id.index()].listed_at)
        });
        let chunks = partitions.into_iter().flat_map(|id| &self.partitions[id.index()].chunks);
        chunks.map(|&id| self.chunk(id)).filter(|chunk| chunk.len() > 0)
    }

    /// How many combinations of shared values the archetype's entities have.
    pub fn variants_of(&self, archetype: ArchetypeId) -> usize {
        let partitions = self.archetype(archetype).partitions.iter();
        partitions.filter(|id| !self.partitions[id.index()].chunks.is_empty()).count()
    }

    /// The archetype without types where spawning into `id` starts.
    pub fn root_of(&mut self, id: ArchetypeId) -> ArchetypeId {
        self.archetype_with(self.archetype(id).family, Vec::new())
    }

    /// Finds or makes the archetype of `family` with exactly these elements, less any toggles.
    pub fn archetype_with(
        &mut self,
        family: FamilyId,
        mut elements: Vec<ElementId>,
    ) -> ArchetypeId {
        elements.retain(|&element| self.toggle_of(element).is_none());
        elements.sort_unstable();
        elements.dedup();
        let key = (family, elements.into_boxed_slice());
        if let Some(&id) = self.archetype_ids.get(&key) {
            return id;
        }
        let id = ArchetypeId(self.archetypes.len() as u32);
        let elements = key.1.clone();
        self.archetype_ids.insert(key, id);

        let table = self.table_with(&elements, self.family(family).chunk_bytes);
        let layout = &self.tables[table.index()];
        let mut columns = vec![ABSENT; elements.last().map_or(0, |last| last.index() + 1)];
        for element in &elements {
            columns[element.index()] = NO_COLUMN;
        }
        for (at, column) in layout.columns.iter().enumerate() {
            columns[column.element.index()] = at as u32;
        }
        let has_shared = layout.first_shared < layout.columns.len();
        let (columns, partitions) = (columns.into(), Vec::new());
        self.archetypes.push(Archetype {
            family,
            elements,
            table,
            columns,
            partitions,
            has_shared,
        });
        if !has_shared {
            self.add_partition(id);
        }
        id
    }

    pub(super) fn table_with(&mut self, elements: &[ElementId], chunk_bytes: usize) -> TableId {
        let columns =
            elements.iter().map(|&element| ColumnType { element, info: self.info(element) });
        let columns: Vec<ColumnType> =
            columns.filter(|column| column.info.kind != Kind::Tag).collect();
        let key = (chunk_bytes, columns.iter().map(|column| column.element).collect());
        *self.table_ids.entry(key).or_insert_with(|| {
            self.tables.push(Table::new(columns, chunk_bytes, &mut self.pool));
            TableId(self.tables.len() as u32 - 1)
        })
    }

    /// Finds or makes the partition whose key, an archetype and then its shared values, is in
    /// `partition_key`.
    pub(super) fn keyed_partition(&mut self) -> PartitionId {
        if let Some(&id) = self.partition_ids.get(&*self.partition_key) {
            return id;
        }
        let id = self.add_partition(ArchetypeId(self.partition_key[0]));
        let Partition { shared, spare_key, .. } = &mut self.partitions[id.index()];
        shared.extend(self.partition_key[1..].iter().map(|&value| SharedId(value)));
        shared.iter().for_each(|&value| self.shared.hold(value, id));
        spare_key.clone_from(&self.partition_key);
        self.partition_ids.insert(std::mem::take(spare_key), id);
        // It stays empty if a panic stops the rows from arriving.
        self.mark_untidy(id);
        id
    }

    fn add_partition(&mut self, archetype: ArchetypeId) -> PartitionId {
        let id = self.free_partitions.pop().unwrap_or_else(|| {
            self.partitions.push(Partition::default());
            PartitionId(self.partitions.len() as u32 - 1)
        });
        let list = &mut self.archetypes[archetype.index()].partitions;
        let partition = &mut self.partitions[id.index()];
        (partition.archetype, partition.last_class) = (archetype, 0);
        partition.listed_at = list.len() as u32;
        list.push(id);
        id
    }

    /// Removes an empty partition that has shared values.
    pub(super) fn remove_partition(&mut self, id: PartitionId) {
        let partition = &mut self.partitions[id.index()];
        let (archetype, at) = (partition.archetype, partition.listed_at);
        self.partition_key.clear();
        self.partition_key.push(archetype.0);
        for value in partition.shared.drain(..) {
            self.partition_key.push(value.0);
            self.shared.release(value, id);
        }
        partition.spare_key =
            self.partition_ids.remove_entry(&*self.partition_key).unwrap_or_default().0;
        let list = &mut self.archetypes[archetype.index()].partitions;
        list.swap_remove(at as usize);
        if let Some(moved) = list.get(at as usize) {
            self.partitions[moved.index()].listed_at = at;
        }
        self.free_partitions.push(id);
        self.epoch += 1;
    }

    #[inline(always)]
    pub(super) fn mark_untidy(&mut self, id: PartitionId) {
        if !std::mem::replace(&mut self.partitions[id.index()].untidy, true) {
            self.untidy.push(id);
        }
    }
}
