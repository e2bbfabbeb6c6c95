//! Archetypes, and their partitions: the entities of one archetype with equal shared values.
//!
//! Tables are never removed, and archetypes only by a load, all at once. A partition with shared
//! values goes at the first tidy-up that finds it empty.

use smallvec::SmallVec;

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

/// A world can have one for every few entities, so its short lists need no allocation.
#[derive(Default)]
pub(crate) struct Partition {
    pub(super) archetype: ArchetypeId,
    /// In the order of the table's shared columns.
    pub(super) shared: SmallVec<[SharedId; 4]>,
    /// For each of those, its place in that value's list of partitions.
    pub(super) held_at: SmallVec<[u32; 4]>,
    /// While it is free, the memory of its last key.
    spare_key: Vec<u32>,
    pub(super) chunks: SmallVec<[ChunkId; 4]>,
    /// The chunks that have room, or can grow. Rows go to the last.
    pub(super) open: SmallVec<[ChunkId; 4]>,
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
        self.archetypes_with[element.index()].iter().flat_map(|&id| self.chunks_of(id))
    }

    /// Where a partition comes in the order of iteration.
    fn rank_of(&self, id: PartitionId) -> (ArchetypeId, u32) {
        (self.partitions[id.index()].archetype, self.partitions[id.index()].listed_at)
    }

    /// Where a chunk comes in the order of iteration.
    pub fn chunk_rank(&self, id: ChunkId) -> impl Ord + use<> {
        (self.rank_of(self.chunk(id).partition()), self.chunk(id).listing.listed_at)
    }

    fn next_in_partition(&self, id: ChunkId) -> Option<ChunkId> {
        let listing = self.chunk(id).listing;
        self.partitions[listing.partition.index()]
            .chunks
            .get(listing.listed_at as usize + 1)
            .copied()
    }

    /// The chunk after `last`, or the first, among those of the sorted `archetypes`.
    pub fn next_chunk(&self, last: Option<ChunkId>, archetypes: &[ArchetypeId]) -> Option<ChunkId> {
        let (own, later) = match last.map(|id| self.rank_of(self.chunk(id).partition())) {
            Some((archetype, at)) => (
                &self.archetype(archetype).partitions[at as usize + 1..],
                &archetypes[archetypes.partition_point(|&it| it <= archetype)..],
            ),
            None => (&[][..], archetypes),
        };
        let mut partitions =
            own.iter().chain(later.iter().flat_map(|&it| &self.archetype(it).partitions));
        last.and_then(|id| self.next_in_partition(id)).or_else(|| {
            partitions.find_map(|id| self.partitions[id.index()].chunks.first().copied())
        })
    }

    /// How many partitions have the value.
    pub fn partitions_sharing(&self, value: SharedId) -> usize {
        self.shared.get(value).partitions.len()
    }

    /// As [`next_chunk`](Self::next_chunk), among those that share the value. It looks at every partition
    /// that does.
    pub fn next_chunk_sharing(
        &self,
        last: Option<ChunkId>,
        archetypes: &[ArchetypeId],
        value: SharedId,
    ) -> Option<ChunkId> {
        last.and_then(|id| self.next_in_partition(id)).or_else(|| {
            let passed = last.map(|id| self.rank_of(self.chunk(id).partition()));
            let all = self.shared.get(value).partitions.iter();
            let all = all.filter_map(|&id| {
                Some((self.rank_of(id), *self.partitions[id.index()].chunks.first()?))
            });
            let left = all.filter(|&(rank, _)| {
                Some(rank) > passed && archetypes.binary_search(&rank.0).is_ok()
            });
            left.min().map(|(_, chunk)| chunk)
        })
    }

    /// The chunks that have rows which share the value.
    pub fn chunks_sharing(&self, value: SharedId) -> impl Iterator<Item = &Chunk> {
        let mut partitions = self.shared.get(value).partitions.clone();
        partitions.sort_unstable_by_key(|&id| self.rank_of(id));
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
            self.archetypes_with[element.index()].push(id);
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
        let archetype = ArchetypeId(self.partition_key[0]);
        let values = self.partition_key[1..].iter().map(|&value| SharedId(value));
        let is_it = |id: &PartitionId| {
            let partition = &self.partitions[id.index()];
            partition.archetype == archetype && partition.shared.iter().copied().eq(values.clone())
        };
        let home = values.clone().filter_map(|value| self.shared.get(value).home).find(is_it);
        if let Some(id) = home.or_else(|| self.partition_ids.get(&*self.partition_key).copied()) {
            return id;
        }
        let id = self.add_partition(archetype);
        let Partition { shared, held_at, spare_key, .. } = &mut self.partitions[id.index()];
        shared.extend(self.partition_key[1..].iter().map(|&value| SharedId(value)));
        held_at.extend(shared.iter().map(|&value| self.shared.hold(value, id)));
        if !shared.iter().any(|&value| self.shared.offer_home(value, id)) {
            spare_key.clone_from(&self.partition_key);
            self.partition_ids.insert(std::mem::take(spare_key), id);
        }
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
        self.partition_key.extend(partition.shared.iter().map(|value| value.0));
        if !partition.shared.iter().any(|&value| self.shared.get(value).home == Some(id)) {
            partition.spare_key =
                self.partition_ids.remove_entry(&*self.partition_key).unwrap_or_default().0;
        }
        while let Partition { shared, held_at, .. } = &mut self.partitions[id.index()]
            && let Some((value, place)) = shared.pop().zip(held_at.pop())
        {
            if let Some(moved) = self.shared.release(value, place) {
                let Partition { shared, held_at, .. } = &mut self.partitions[moved.index()];
                held_at[shared.iter().position(|&it| it == value).expect("it holds the value")] =
                    place;
            }
        }
        let list = &mut self.archetypes[archetype.index()].partitions;
        list.swap_remove(at as usize);
        if let Some(moved) = list.get(at as usize) {
            self.partitions[moved.index()].listed_at = at;
        }
        self.free_partitions.push(id);
        self.note_change(None, archetype);
    }

    #[inline(always)]
    pub(super) fn mark_untidy(&mut self, id: PartitionId) {
        if !std::mem::replace(&mut self.partitions[id.index()].untidy, true) {
            self.untidy.push(id);
        }
    }
}
