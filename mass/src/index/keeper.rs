//! Keeps the indexes of one fragment in step with the world.
//!
//! Structural changes are applied as they happen. A write in place only raises a flag, and the next
//! look-up catches up: with the entities that `get_mut` noted, and with the chunks whose version is
//! newer than its last look.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use super::IndexKey;
use super::table::{AnyTable, Table};
use crate::meta::{Fragment, Kind, TypeInfo};
use crate::storage::{ArchetypeId, ChunkId, ElementId, Storage, Tick};
use crate::world::{Change, Held, Interest, Listener, Role, Step, Watcher};
use crate::{Entity, Error, World};

/// Tells the indexes of a fragment apart, together with the type of their keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Field(usize),
    Computed,
    Unique,
}

struct Tables<T> {
    all: Vec<(Name, Box<dyn AnyTable<T>>)>,
    /// Every write of a column up to this tick has been compared.
    seen: Tick,
    noted: Vec<Entity>,
}

pub(super) struct Keeper<T> {
    element: ElementId,
    tables: RwLock<Tables<T>>,
    columns_lent: AtomicBool,
    has_noted: AtomicBool,
    strict: AtomicBool,
}

impl<T: Fragment> Keeper<T> {
    pub fn of(world: &World) -> Option<&Self> {
        world.extension::<Arc<Self>>().map(|keeper| &**keeper)
    }

    /// Adds a table, and fills it. A primary one that finds a key twice is not added.
    pub fn add<K: IndexKey>(
        world: &mut World,
        name: Name,
        mut table: Table<T, K>,
    ) -> Result<(), Error> {
        let element = world.storage.register(TypeInfo::of::<T>());
        world.storage.watch();
        for chunk in chunks_with(&world.storage, element) {
            // SAFETY: the world is borrowed exclusively.
            table.compare(&world.storage.slots, world.storage.chunk(chunk).entities(), unsafe {
                column(&world.storage, chunk, element)
            });
        }
        table.commit();
        let mut repeated = None;
        table.judge(&mut |error| _ = repeated.get_or_insert(error));
        repeated.map_or(Ok(()), Err)?;

        let keeper = world.extension_or(|world| {
            let tables = RwLock::new(Tables { all: Vec::new(), seen: 0, noted: Vec::new() });
            let [columns_lent, has_noted, strict] = [false; 3].map(AtomicBool::new);
            let keeper = Arc::new(Self { element, tables, columns_lent, has_noted, strict });
            world.listeners.add(Role::Bookkeeping, keeper.clone());
            world.listeners.watch(TypeInfo::of::<T>(), keeper.clone());
            keeper
        });
        keeper.strict.fetch_or(table.is_primary(), Relaxed);
        keeper.write().all.push((name, Box::new(table)));
        Ok(())
    }

    /// Reads a table as it is. `None` if there is no such table.
    #[inline]
    pub fn read<K: IndexKey, R>(
        &self,
        name: Name,
        read: impl FnOnce(&Table<T, K>) -> R,
    ) -> Option<R> {
        let tables = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        let mut named = tables.all.iter().filter(|(other, _)| *other == name);
        named.find_map(|(_, table)| (&**table as &dyn Any).downcast_ref()).map(read)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Tables<T>> {
        self.tables.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// Nothing is writing the fragment, and every later write has a tick after that of `until`.
    #[inline]
    pub unsafe fn catch_up(&self, storage: &Storage, until: impl FnOnce() -> Tick) {
        if self.columns_lent.load(Relaxed) || self.has_noted.load(Relaxed) {
            // SAFETY: the caller's promise.
            unsafe { self.compare_written(storage, until()) };
        }
    }

    /// # Safety
    /// As [`catch_up`](Self::catch_up).
    unsafe fn compare_written(&self, storage: &Storage, until: Tick) {
        let Tables { all, seen, noted } = &mut *self.write();
        let mut compare = |chunk: ChunkId, rows: std::ops::Range<usize>| {
            // SAFETY: the caller's promise.
            let (entities, values) = (storage.chunk(chunk).entities(), unsafe {
                column::<T>(storage, chunk, self.element)
            });
            if let (Some(entities), Some(values)) = (entities.get(rows.clone()), values.get(rows)) {
                all.iter_mut()
                    .for_each(|(_, table)| table.compare(&storage.slots, entities, values));
            }
        };
        for location in noted.iter().filter_map(|&entity| storage.slots.locate(entity)) {
            compare(location.chunk, location.row as usize..location.row as usize + 1);
        }
        if self.columns_lent.load(Relaxed) {
            let written =
                |&chunk: &ChunkId| storage.last_write(storage.chunk(chunk), self.element) > *seen;
            chunks_with(storage, self.element)
                .filter(written)
                .for_each(|chunk| compare(chunk, 0..storage.chunk(chunk).len()));
            *seen = until.max(*seen);
        }
        all.iter_mut().for_each(|(_, table)| table.commit());
        noted.clear();
        self.columns_lent.store(false, Relaxed);
        self.has_noted.store(false, Relaxed);
    }

    /// Who holds a primary key must be settled before anyone else arrives.
    fn catch_up_if_strict(&self, world: Held<'_>) {
        // SAFETY: the world is held, and no observer is running.
        unsafe { self.settle(&world, &|| world.storage.take_ticks(1)) };
    }
}

fn chunks_with(storage: &Storage, element: ElementId) -> impl Iterator<Item = ChunkId> {
    let archetypes = (0..storage.archetypes().len() as u32).map(ArchetypeId);
    archetypes
        .filter(move |&id| storage.archetype(id).has(element))
        .flat_map(|id| storage.chunks_of(id))
}

/// Empty if the chunk lacks the fragment.
///
/// # Safety
/// `element` is `T`, and nothing writes it while the slice lives.
unsafe fn column<T>(storage: &Storage, chunk: ChunkId, element: ElementId) -> &[T] {
    let chunk = storage.chunk(chunk);
    // SAFETY: the caller's promise, and a column has a value for each row.
    storage
        .place(chunk, element, Kind::Fragment)
        .map_or(&[], |place| unsafe { std::slice::from_raw_parts(place.data.cast(), chunk.len()) })
}

impl<T: Fragment> Listener for Keeper<T> {
    fn interest(&self, storage: &Storage, step: Step) -> Interest {
        let after = step.adds(storage, self.element) || step.overwrites(storage, self.element);
        Interest { before: step.removes(storage, self.element), after }
    }

    fn before(&self, world: Held<'_>, change: Change<'_>) {
        for (_, table) in &mut self.write().all {
            change
                .entities(&world.storage)
                .for_each(|entity| table.forget(&world.storage.slots, entity));
        }
    }

    fn after(&self, world: Held<'_>, change: Change<'_>) {
        self.catch_up_if_strict(world);
        let storage = &world.storage;
        // SAFETY: the world is held, and no observer is running.
        let (entities, values) = (storage.chunk(change.chunk).entities(), unsafe {
            column::<T>(storage, change.chunk, self.element)
        });
        // If a computed key panics, the flag stays up, and the next look-up finds the other rows.
        let was_lent = self.columns_lent.swap(true, Relaxed);
        for (_, table) in &mut self.write().all {
            for row in change.rows.iter().map(|row| row as usize) {
                table.compare(&storage.slots, &entities[row..=row], &values[row..=row]);
            }
            table.commit();
        }
        self.columns_lent.store(was_lent, Relaxed);
    }
}

impl<T: Fragment> Watcher for Keeper<T> {
    fn will_write(&self) {
        self.columns_lent.store(true, Relaxed);
    }

    fn will_write_one(&self, entity: Entity) {
        /// Past this many, comparing the chunks is as quick, and takes no memory.
        const MOST_NOTED: usize = 1 << 16;
        let noted = &mut self.write().noted;
        if noted.len() < MOST_NOTED {
            noted.push(entity);
            self.has_noted.store(true, Relaxed);
        } else {
            self.will_write();
        }
    }

    #[cfg(feature = "serde")]
    fn reload(&self) {
        let Tables { all, seen, noted } = &mut *self.write();
        // Every chunk now counts as written, so the next look-up fills the tables again.
        *seen = 0;
        self.will_write();
        noted.clear();
        all.iter_mut().for_each(|(_, table)| table.clear());
    }

    fn is_strict(&self) -> bool {
        self.strict.load(Relaxed)
    }

    unsafe fn admit(
        &self,
        world: Held<'_>,
        arrivals: &[(Option<Entity>, *const u8)],
    ) -> Result<(), Error> {
        self.catch_up_if_strict(world);
        // SAFETY: the caller's promise.
        let values =
            arrivals.iter().map(|&(entity, value)| (entity, unsafe { &*value.cast::<T>() }));
        self.write().all.iter().try_for_each(|(_, table)| table.admit(&mut values.clone()))
    }

    unsafe fn settle(&self, world: &World, until: &dyn Fn() -> Tick) {
        if self.is_strict() {
            // SAFETY: the caller's promise.
            unsafe { self.catch_up(&world.storage, until) };
        }
    }

    unsafe fn judge(&self, world: &World, until: Tick, report: &mut dyn FnMut(Error)) {
        if self.is_strict() {
            // SAFETY: the caller's promise.
            unsafe { self.catch_up(&world.storage, || until) };
            self.write().all.iter_mut().for_each(|(_, table)| table.judge(report));
        }
    }
}
