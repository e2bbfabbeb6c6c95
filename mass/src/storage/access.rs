//! Reaching the values in the storage: as raw places, through a reader, or under `&mut Storage`.
//!
//! `&Storage` only keeps the structure still, since running processors share it while they write.
//! So it gives pointers and no references. A reader is the proof that nothing is writing.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Chunk, ChunkId, ElementId, Location, RowRange, SharedId, Storage, Tick};
use crate::meta::{AnySlice, Fragment, Kind, TypeInfo, ValueMut, ValueRef};

/// Where one type's data is in one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// The column, or the one value. Null if the chunk lacks the type, and dangling for a tag.
    pub data: *mut u8,
    /// What a write through `data` must set to its tick.
    pub version: *const AtomicU64,
}

// SAFETY: a place is only followed by code that holds the access which it was found for.
unsafe impl Send for Place {}
// SAFETY: a shared borrow gives only raw pointers.
unsafe impl Sync for Place {}

impl Place {
    pub const ABSENT: Self = Self { data: std::ptr::null_mut(), version: std::ptr::null() };
}

impl Storage {
    /// The data of `element`, which is of that kind, and its version. A tag has neither.
    #[inline(always)]
    fn data<'s>(
        &'s self,
        chunk: &'s Chunk,
        element: ElementId,
        kind: Kind,
    ) -> Option<(*mut u8, &'s AtomicU64)> {
        if kind.is_shared() {
            let value = self.shared.get(self.shared_in(chunk, element)?);
            return Some((value.data(), value.version()));
        }
        let column = self.archetype(chunk.archetype()).column(element)?;
        let offset = chunk.columns().get(column)?.offset;
        Some((chunk.start().wrapping_add(offset), &chunk.versions()[column]))
    }

    /// Where `element`, which is of that kind, lives in a chunk that is in use.
    #[inline(always)]
    pub fn place(&self, chunk: &Chunk, element: ElementId, kind: Kind) -> Option<Place> {
        if matches!(kind, Kind::Tag) {
            let data = std::ptr::without_provenance_mut(self.info(element).align());
            let has = self.archetype(chunk.archetype()).has(element);
            return has.then_some(Place { data, ..Place::ABSENT });
        }
        self.data(chunk, element, kind).map(|(data, version)| Place { data, version })
    }

    /// The live value of `info` that the entity at `location` has, and its version.
    #[inline(always)]
    fn value_at(&self, location: Location, info: &TypeInfo) -> Option<(*mut u8, &AtomicU64)> {
        let (chunk, row) = (self.chunk(location.chunk), location.row as usize);
        // A chunk without rows may belong to a shared value that never arrived.
        assert!(row < chunk.len(), "no entity is there");
        let (start, version) = self.data(chunk, self.element(info.id)?, info.kind)?;
        let stride = if matches!(info.kind, Kind::Fragment) { info.size() } else { 0 };
        Some((start.wrapping_add(row * stride), version))
    }

    /// Whether the entity at `location` has that type.
    #[inline(always)]
    pub fn has_at(&self, location: Location, info: &TypeInfo) -> bool {
        if info.is_toggle() {
            return self.toggle_for(info).is_some_and(|toggle| self.is_on(toggle, location));
        }
        let archetype = self.archetype(self.chunk(location.chunk).archetype());
        self.element(info.id).is_some_and(|element| archetype.has(element))
    }

    /// The types of the entity at `location`: its archetype's, and then its toggles.
    pub fn types_at(&self, location: Location) -> impl Iterator<Item = ElementId> {
        let archetype = self.archetype(self.chunk(location.chunk).archetype());
        let toggles = self.toggles().filter(move |&(toggle, _)| self.is_on(toggle, location));
        archetype.elements.iter().copied().chain(toggles.map(|(_, element)| element))
    }

    /// When `element` was last written in a chunk that is in use, or arrived there changed.
    pub fn last_write(&self, chunk: &Chunk, element: ElementId) -> Tick {
        let Some(column) = self.archetype(chunk.archetype()).column(element) else { return 0 };
        let own = chunk.versions()[column].load(Relaxed);
        let shared = self.shared_in(chunk, element);
        shared.map_or(own, |id| own.max(self.shared.get(id).version().load(Relaxed)))
    }

    /// Every value, to read.
    pub fn reader(&mut self) -> ValueReader<'_> {
        ValueReader(self)
    }

    /// The entity's value, which counts as written now.
    #[inline(always)]
    pub fn value_mut(
        &mut self,
        location: Location,
        info: &'static TypeInfo,
    ) -> Option<ValueMut<'_>> {
        let (data, version) = self.value_at(location, info)?;
        version.store(self.now(), Relaxed);
        // SAFETY: `value_at` leads to a live value of that type, and the storage is borrowed
        // exclusively.
        Some(unsafe { ValueMut::from_raw(info, data) })
    }

    /// A shared value, which counts as written now.
    pub fn shared_mut(&mut self, id: SharedId) -> ValueMut<'_> {
        let value = self.shared.filled(id);
        value.version().store(self.now(), Relaxed);
        // SAFETY: the place is filled, and the storage is borrowed exclusively.
        unsafe { ValueMut::from_raw(value.info, value.data()) }
    }

    /// The fragments `T` of some rows, which count as written now.
    pub fn rows_mut<T: Fragment>(&mut self, rows: RowRange) -> Option<&mut [T]> {
        let chunk = self.chunk(rows.chunk);
        let element = self.element(TypeInfo::of::<T>().id)?;
        let (start, version) = self.data(chunk, element, Kind::Fragment)?;
        version.store(self.now(), Relaxed);
        // SAFETY: this is the column of `T`, and the storage is borrowed exclusively.
        let column = unsafe { std::slice::from_raw_parts_mut(start.cast(), chunk.len()) };
        Some(&mut column[rows.positions()])
    }
}

/// A storage in which nothing writes any value for `'w`.
#[derive(Clone, Copy)]
pub(crate) struct ValueReader<'w>(&'w Storage);

impl<'w> ValueReader<'w> {
    /// # Safety
    /// For `'w`, nothing writes a value that is read through the reader.
    #[inline(always)]
    pub unsafe fn new(storage: &'w Storage) -> Self {
        Self(storage)
    }

    #[inline(always)]
    pub fn storage(self) -> &'w Storage {
        self.0
    }

    /// The value of the entity at `location`. A tag has none.
    #[inline(always)]
    pub fn value(self, location: Location, info: &'static TypeInfo) -> Option<ValueRef<'w>> {
        let (data, _) = self.0.value_at(location, info)?;
        // SAFETY: `value_at` leads to a live value of that type, and nothing writes it for `'w`.
        Some(unsafe { ValueRef::from_raw(info, data) })
    }

    /// A chunk's column of a fragment, or its one value of a shared or chunk fragment. `None` for a
    /// tag, and in a chunk without rows.
    #[inline]
    pub fn column(self, id: ChunkId, element: ElementId) -> Option<AnySlice<'w>> {
        let (chunk, info) = (self.0.chunk(id), self.0.info(element));
        let (start, _) = self.0.data(chunk, element, info.kind).filter(|_| chunk.len() > 0)?;
        let len = if info.kind == Kind::Fragment { chunk.len() } else { 1 };
        // SAFETY: a chunk with rows has that many live values there, which nothing writes for `'w`.
        Some(unsafe { AnySlice::from_raw(info, start, len) })
    }

    /// One interned value, as a slice of one.
    pub fn shared(self, id: SharedId) -> AnySlice<'w> {
        let value = self.0.shared.filled(id);
        // SAFETY: the place is filled, and nothing writes it for `'w`.
        unsafe { AnySlice::from_raw(value.info, value.data(), 1) }
    }

    /// The reader for one fragment. Every write so far is at or before the tick `until`, and every
    /// later one after it; `None` takes a new tick when one is needed.
    #[inline(always)]
    pub fn only(self, element: ElementId, until: Option<Tick>) -> FragmentReader<'w> {
        FragmentReader { reader: self, element, until }
    }
}

/// A [`ValueReader`] that reaches only one fragment, so others may be written meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct FragmentReader<'w> {
    reader: ValueReader<'w>,
    element: ElementId,
    until: Option<Tick>,
}

impl<'w> FragmentReader<'w> {
    pub fn storage(self) -> &'w Storage {
        self.reader.0
    }

    /// Empty if the chunk lacks the fragment.
    pub fn column<T: Fragment>(self, chunk: ChunkId) -> &'w [T] {
        self.reader.column(chunk, self.element).map_or(&[], AnySlice::typed)
    }

    /// Whether [`until`](Self::until) takes no new tick.
    pub fn has_tick(self) -> bool {
        self.until.is_some()
    }

    /// A tick that parts the writes which the reader sees from all later ones.
    pub fn until(self) -> Tick {
        self.until.unwrap_or_else(|| self.reader.0.take_ticks(1))
    }
}
