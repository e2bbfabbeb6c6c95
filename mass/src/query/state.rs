//! A query's cached matches: its archetypes, their chunks, and where the data is in each.
//!
//! The pointers hold for one epoch of one storage. Between two loads archetypes are only added, so
//! a refresh tests just the new ones. It ignores the changes of other archetypes' chunks, and a large
//! state that may be used for look-ups alone mends just the entries that have changed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::runs::RowTest;
use super::{Span, Splitter};
use crate::meta::TypeInfo;
use crate::requirement::{Access, Presence, Requirement, Usage};
use crate::storage::{
    Archetype, ArchetypeId, ChunkId, ElementId, Location, Place, SharedId, Storage, Tick,
    ToggleSet, ValueReader,
};

const NO_ENTRY: u32 = u32::MAX;
/// Mending an entry costs about as much as making this many.
const MENDING_COST: usize = 16;

#[derive(Clone, Copy)]
struct Term {
    requirement: Requirement,
    info: &'static TypeInfo,
    /// `None` until the storage has registered the type.
    element: Option<ElementId>,
}

#[derive(Default)]
pub(crate) struct QueryState {
    terms: Vec<Term>,
    /// Which terms take a place.
    bound: Vec<usize>,
    /// Which terms are tested chunk by chunk.
    watched: Vec<usize>,
    looks_up: bool,
    /// Whether a toggle or a tracked fragment tells the rows of a chunk apart.
    pub(super) has_runs: bool,
    pub(super) row_tests: Vec<RowTest>,

    epoch: u64,
    generation: u64,
    archetypes_seen: usize,
    elements_seen: usize,
    archetypes: Vec<ArchetypeId>,
    /// The entries: every chunk of those archetypes, in the order of iteration unless it is mended.
    pub(super) chunks: Vec<ChunkId>,
    /// [`width`](Self::width) for each entry.
    pub(super) places: Vec<Place>,
    /// By chunk, its entry, if the state looks up.
    entries: Vec<u32>,
    /// Whether entries have been mended since they were made, so that the storage must tell their order.
    pub(super) is_mended: bool,
    /// Whether a loop has gone through them all since. Making them anew then costs no more than that.
    was_walked: AtomicBool,
    /// By entry, what the watched terms said when the run began; empty outside a processor.
    frozen: Vec<bool>,
    pub splitter: Mutex<Splitter>,
}

impl QueryState {
    /// The state of one scope. With `looks_up` it can find a chunk's entry.
    pub fn new(requirements: &[Requirement], scope: u16, looks_up: bool) -> Self {
        let term = |&requirement: &Requirement| {
            let info = requirement.info.filter(|info| info.kind.is_on_entity())?;
            (requirement.scope == scope).then_some(Term { requirement, info, element: None })
        };
        let terms: Vec<Term> = requirements.iter().filter_map(term).collect();
        let those = |test: fn(&Requirement) -> bool| -> Vec<usize> {
            (0..terms.len()).filter(|&at| test(&terms[at].requirement)).collect()
        };
        let bound =
            those(|r| matches!(r.source, Access::Data { .. } | Access::Has(_) | Access::Toggle(_)));
        let watched = those(|r| r.usage == Usage::Watch);
        let has_runs = terms.iter().any(|term| term.requirement.source.shape().runs);
        Self { terms, bound, watched, looks_up, has_runs, ..Self::default() }
    }

    /// Forgets the storage, before use with another.
    pub fn reset(&mut self) {
        self.terms.iter_mut().for_each(|term| term.element = None);
        (self.epoch, self.archetypes_seen) = (0, 0);
        self.archetypes.clear();
        self.elements_seen = 0;
    }

    /// Frees its entries. The next refresh makes them again.
    pub fn shrink(&mut self) {
        self.epoch = 0;
        (self.chunks, self.places, self.entries, self.frozen, self.splitter) = Default::default();
    }

    #[inline(always)]
    pub fn chunks(&self) -> &[ChunkId] {
        &self.chunks
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.bound.len()
    }

    #[inline(always)]
    pub fn is_watching(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Each type whose data the state's user may touch, and how.
    pub fn usages(&self) -> impl Iterator<Item = (&'static TypeInfo, Usage)> {
        self.terms.iter().map(|term| (term.info, term.requirement.usage))
    }

    /// Each type that the state names, and whether an entity must have it.
    pub fn presences(&self) -> impl Iterator<Item = (&'static TypeInfo, Presence)> {
        self.terms.iter().map(|term| (term.info, term.requirement.presence))
    }

    #[inline(always)]
    pub fn is_current(&self, storage: &Storage) -> bool {
        self.epoch == storage.epoch()
    }

    #[inline(always)]
    pub fn refresh(&mut self, storage: &Storage) {
        if !self.is_current(storage) || *self.was_walked.get_mut() {
            self.update(storage);
        }
    }

    fn update(&mut self, storage: &Storage) {
        self.match_new_archetypes(storage);
        if std::mem::take(self.was_walked.get_mut()) || self.epoch == 0 || !self.mend(storage) {
            self.clear_entries();
            for at in 0..self.archetypes.len() {
                for chunk in storage.chunks_of(self.archetypes[at]) {
                    self.add_entry(storage, chunk);
                }
            }
        }
        self.epoch = storage.epoch();
    }

    /// Brings the entries up to date one by one, unless making them anew is as quick.
    fn mend(&mut self, storage: &Storage) -> bool {
        let size = self.chunks.len() + self.archetypes.len();
        let Some(changes) =
            storage.changes_since(self.epoch).filter(|it| it.len() <= size + MENDING_COST)
        else {
            return false;
        };
        let is_own = |state: &Self, archetype| state.archetypes.binary_search(&archetype).is_ok();
        let own = changes.clone().filter(|it| is_own(self, it.archetype)).count();
        if own > 0 && (!self.looks_up || own * MENDING_COST > size) {
            return false;
        }
        self.is_mended |= own > 0;
        for id in changes.take(if own > 0 { usize::MAX } else { 0 }).filter_map(|it| it.chunk) {
            self.remove_entry(id);
            let chunk = storage.chunk(id);
            if chunk.capacity() > 0 && is_own(self, chunk.archetype()) {
                self.add_entry(storage, id);
            }
        }
        true
    }

    fn remove_entry(&mut self, id: ChunkId) {
        let Some(entry) = self.entry_of(id) else { return };
        let (last, width) = (self.chunks.len() - 1, self.width());
        self.entries[self.chunks[last].index()] = entry as u32;
        self.entries[self.chunks.swap_remove(entry).index()] = NO_ENTRY;
        self.places.copy_within(last * width.., entry * width);
        self.places.truncate(last * width);
    }

    fn clear_entries(&mut self) {
        for chunk in self.chunks.drain(..) {
            self.entries.get_mut(chunk.index()).into_iter().for_each(|it| *it = NO_ENTRY);
        }
        self.places.clear();
        self.is_mended = false;
    }

    /// The entry that comes after `last` in the order of iteration, or the first. With a shared value, it
    /// may skip those that do not have it.
    #[inline(never)]
    pub(super) fn entry_after(
        &self,
        storage: &Storage,
        last: Option<usize>,
        sharing: Option<SharedId>,
    ) -> Option<usize> {
        let is_rare =
            |&value: &SharedId| storage.partitions_sharing(value) <= self.chunks.len().isqrt();
        let chunk = last.map(|entry| self.chunks[entry]);
        let next = match sharing.filter(is_rare) {
            Some(value) => storage.next_chunk_sharing(chunk, &self.archetypes, value),
            None if !self.is_mended => return Some(last.map_or(0, |entry| entry + 1)),
            None => storage.next_chunk(chunk, &self.archetypes).or_else(|| {
                // Many threads may be walking, so they only read the flag once it is set.
                if !self.was_walked.load(Relaxed) {
                    self.was_walked.store(true, Relaxed);
                }
                None
            }),
        };
        self.entry_of(next?)
    }

    /// Makes `chunk` the only entry, or says that it does not match.
    pub fn focus(&mut self, storage: &Storage, chunk: ChunkId) -> bool {
        if !self.matches(storage, storage.chunk(chunk).archetype()) {
            return false;
        }
        self.epoch = 0;
        self.clear_entries();
        self.add_entry(storage, chunk);
        true
    }

    pub fn matches(&mut self, storage: &Storage, archetype: ArchetypeId) -> bool {
        self.match_new_archetypes(storage);
        self.archetypes.binary_search(&archetype).is_ok()
    }

    fn match_new_archetypes(&mut self, storage: &Storage) {
        if std::mem::replace(&mut self.generation, storage.generation) != storage.generation {
            self.reset();
        }
        if self.archetypes_seen == 0 || self.elements_seen != storage.elements().len() {
            self.resolve(storage);
        }
        for (at, archetype) in storage.archetypes().iter().enumerate().skip(self.archetypes_seen) {
            if self.accepts(archetype) {
                self.archetypes.push(ArchetypeId(at as u32));
            }
        }
        self.archetypes_seen = storage.archetypes().len();
    }

    /// Looks up the terms' types in the storage.
    fn resolve(&mut self, storage: &Storage) {
        self.elements_seen = storage.elements().len();
        for term in &mut self.terms {
            term.element = storage.element(term.info.id);
        }
        let toggle = |term: &Term| storage.toggle_of(term.element?);
        let test = |term: &Term| match (term.requirement.source, term.requirement.presence) {
            (Access::With(_), Presence::AnyOf) => {
                let group =
                    self.terms.iter().filter(|it| it.requirement.any_of == term.requirement.any_of);
                let types = group.clone().filter_map(|it| it.element).collect();
                Some(RowTest::AnyOf(types, group.filter_map(toggle).collect()))
            }
            (Access::With(_), _) => Some(toggle(term).map_or(RowTest::Never, RowTest::With)),
            (Access::Without(_), _) => toggle(term).map(RowTest::Without),
            (Access::Has(_), _) => toggle(term).map(RowTest::Has),
            (Access::Added(_), _) => term.element.map(RowTest::Added),
            _ => term.element.map(RowTest::Changed),
        };
        let by_row = self.terms.iter().filter(|term| term.requirement.source.shape().runs);
        self.row_tests = by_row.filter_map(test).collect();
    }

    /// The toggles that it names.
    pub fn toggles(&self, storage: &Storage) -> ToggleSet {
        self.terms.iter().filter_map(|term| storage.toggle_for(term.info)).collect()
    }

    /// Whether a row with these toggles matches. Watched terms do not count.
    pub fn matches_row(
        &mut self,
        storage: &Storage,
        archetype: ArchetypeId,
        toggles: ToggleSet,
    ) -> bool {
        self.matches(storage, archetype)
            && self.row_tests.iter().all(|test| test.passes(storage.archetype(archetype), toggles))
    }

    /// Whether some rows of the archetype could match.
    fn accepts(&self, archetype: &Archetype) -> bool {
        let has =
            |term: &Term| term.info.is_toggle() || term.element.is_some_and(|it| archetype.has(it));
        self.terms.iter().all(|term| match term.requirement.presence {
            Presence::Required => has(term),
            Presence::Absent => term.info.is_toggle() || !has(term),
            Presence::Optional => true,
            Presence::AnyOf => {
                let group = term.requirement.any_of;
                self.terms.iter().any(|other| other.requirement.any_of == group && has(other))
            }
        })
    }

    #[inline]
    fn add_entry(&mut self, storage: &Storage, id: ChunkId) {
        let chunk = storage.chunk(id);
        if self.looks_up {
            self.entries.resize(self.entries.len().max(id.index() + 1), NO_ENTRY);
            self.entries[id.index()] = self.chunks.len() as u32;
        }
        self.chunks.push(id);
        for &at in &self.bound {
            let Term { requirement, info, element } = &self.terms[at];
            let place = element.and_then(|element| match info.is_toggle() {
                true => storage.toggle_of(element).map(|toggle| storage.mask_place(toggle, id)),
                false => storage.place(chunk, element, info.kind),
            });
            self.places.push(match place {
                None => Place::ABSENT,
                // The same in every chunk, so that chunks can be compared by their places.
                Some(_) if requirement.usage == Usage::None => {
                    Place { data: std::ptr::dangling_mut(), ..Place::ABSENT }
                }
                Some(place) => place,
            });
        }
    }

    #[inline(always)]
    pub fn entry_of(&self, chunk: ChunkId) -> Option<usize> {
        self.entries
            .get(chunk.index())
            .filter(|&&entry| entry != NO_ENTRY)
            .map(|&entry| entry as usize)
    }

    /// What the span's first row fetches, as numbers that are equal where that is the same.
    pub fn addresses(&self, storage: &Storage, span: Span) -> impl Iterator<Item = usize> {
        let places = &self.places[span.entry as usize * self.width()..][..self.width()];
        let location = Location { chunk: self.chunks[span.entry as usize], row: span.start };
        places.iter().zip(&self.bound).map(move |(place, &at)| match self.terms[at].info {
            info if info.is_toggle() => storage.has_at(location, info).into(),
            _ => place.data.addr(),
        })
    }

    /// Decides the watched terms for a run, so that the run's own writes cannot sway them. The state
    /// is current, and only the watched types are read.
    #[inline(always)]
    pub fn freeze(&mut self, reader: ValueReader<'_>, since: Tick) {
        if self.is_watching() {
            let mut frozen = std::mem::take(&mut self.frozen);
            frozen.clear();
            frozen.extend(self.chunks.iter().map(|&id| self.test(reader, id, since)));
            self.frozen = frozen;
        }
    }

    /// Whether the watched terms let the entry through. A frozen state reads no value for that.
    pub fn passes(&self, reader: ValueReader<'_>, entry: usize, since: Tick) -> bool {
        match self.frozen.get(entry) {
            Some(&passes) => passes,
            None => self.test(reader, self.chunks[entry], since),
        }
    }

    /// As [`passes`](Self::passes), by the values and versions as they are now.
    pub fn test(&self, reader: ValueReader<'_>, id: ChunkId, since: Tick) -> bool {
        let (storage, chunk) = (reader.storage(), reader.storage().chunk(id));
        let holds = |&at: &usize| {
            let Term { requirement, info, element } = self.terms[at];
            let element = element.expect("a watched type is required");
            match *requirement.source {
                Access::Where(_, accepts) => {
                    reader.column(id, element).is_some_and(|value| accepts(value.get(info, 0)))
                }
                _ => storage.last_write(chunk, element) > since,
            }
        };
        chunk.len() > 0 && self.watched.iter().all(holds)
    }
}
