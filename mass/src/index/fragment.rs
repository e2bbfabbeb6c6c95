//! Keeps the indexes of one fragment in step with the world.
//!
//! Structural changes are applied as they happen. A write in place only raises a flag, and the next
//! look-up catches up: with the entities that `get_mut` marked, and with the chunks whose version is
//! newer than its last look.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};

use super::IndexKey;
use super::table::{AnyKeyTable, KeyTable};
#[cfg(feature = "serde")]
use crate::change::Latecomers;
use crate::change::{
    Change, ExclusiveCell, Interest, Listener, Role, Transition, Watcher, WorldCell, Written,
};
use crate::meta::{Fragment, TypeInfo, ValueRef};
use crate::storage::{ChunkId, ElementId, FragmentReader, Storage, Tick};
use crate::unwind::{lock, read, write};
use crate::{Entity, Error, World};

/// Tells the indexes of a fragment apart, together with the type of their keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Field(usize),
    Computed,
    Unique,
}

pub(super) struct Tables<T> {
    all: Vec<(Name, Box<dyn AnyKeyTable<T>>)>,
    /// Every write of a column up to this tick has been compared.
    seen: Tick,
    /// The entities whose value has been lent since the last comparison.
    marked: Vec<Entity>,
}

impl<T: Fragment> Tables<T> {
    #[inline]
    pub fn find<K: IndexKey>(&self, name: Name) -> Option<&KeyTable<T, K>> {
        let mut named = self.all.iter().filter(|(other, _)| *other == name);
        named.find_map(|(_, table)| (&**table as &dyn Any).downcast_ref())
    }
}

/// All indexes of the fragment `T` in one world.
pub(super) struct FragmentIndexes<T> {
    element: ElementId,
    tables: RwLock<Tables<T>>,
    /// Held while catching up. A run keeps the tables locked to read, so one that finds the work done must
    /// not ask to write them.
    turn: Mutex<()>,
    columns_marked: AtomicBool,
    entities_marked: AtomicBool,
    /// Whether one of them is primary.
    strict: AtomicBool,
}

impl<T: Fragment> FragmentIndexes<T> {
    #[inline]
    pub fn of(world: WorldCell<'_>) -> Option<&Self> {
        world.extension::<Arc<Self>>().map(|indexes| &**indexes)
    }

    /// Adds a table, and fills it. A primary one that finds a key twice is not added.
    pub fn add<K: IndexKey>(
        world: &mut World,
        name: Name,
        mut table: KeyTable<T, K>,
    ) -> Result<(), Error> {
        let element = world.storage.register(TypeInfo::of::<T>());
        let (storage, values) = (&world.storage, world.reader().only(element, None));
        storage.watch();
        for chunk in storage.chunks_with(element) {
            table.compare(&storage.slots, storage.chunk(chunk).entities(), values.column(chunk));
        }
        table.commit();
        let mut repeated = None;
        table.report_duplicates(&mut |error| _ = repeated.get_or_insert(error));
        repeated.map_or(Ok(()), Err)?;

        let indexes = world.extension_or(|world| {
            let tables = RwLock::new(Tables { all: Vec::new(), seen: 0, marked: Vec::new() });
            let [columns_marked, entities_marked, strict] = [false; 3].map(AtomicBool::new);
            let indexes = Arc::new(Self {
                element,
                tables,
                turn: Mutex::default(),
                columns_marked,
                entities_marked,
                strict,
            });
            world.listen(Role::Bookkeeping, indexes.clone());
            world.watchers.add(TypeInfo::of::<T>(), element, indexes.clone());
            indexes
        });
        indexes.strict.fetch_or(table.is_primary(), Relaxed);
        write(&indexes.tables).all.push((name, Box::new(table)));
        Ok(())
    }

    /// The tables as they are.
    #[inline]
    pub fn tables(&self) -> RwLockReadGuard<'_, Tables<T>> {
        read(&self.tables)
    }

    #[inline]
    fn is_marked(&self) -> bool {
        self.columns_marked.load(Relaxed) || self.entities_marked.load(Relaxed)
    }

    /// Brings the tables up to date.
    #[inline]
    pub fn refresh(&self, world: &World) {
        self.catch_up(world.reader().only(self.element, None));
    }

    fn compare_marked(&self, values: FragmentReader<'_>) {
        let _turn = lock(&self.turn);
        if !self.is_marked() {
            return;
        }
        let (storage, until) = (values.storage(), values.until());
        let Tables { all, seen, marked } = &mut *write(&self.tables);
        let mut compare = |chunk: ChunkId, rows: std::ops::Range<usize>| {
            let (entities, values) = (storage.chunk(chunk).entities(), values.column::<T>(chunk));
            if let (Some(entities), Some(values)) = (entities.get(rows.clone()), values.get(rows)) {
                all.iter_mut()
                    .for_each(|(_, table)| table.compare(&storage.slots, entities, values));
            }
        };
        for location in marked.iter().filter_map(|&entity| storage.slots.locate(entity)) {
            compare(location.chunk, location.row as usize..location.row as usize + 1);
        }
        if self.columns_marked.load(Relaxed) {
            let written =
                |&chunk: &ChunkId| storage.last_write(storage.chunk(chunk), self.element) > *seen;
            storage
                .chunks_with(self.element)
                .filter(written)
                .for_each(|chunk| compare(chunk, 0..storage.chunk(chunk).len()));
            *seen = until.max(*seen);
        }
        all.iter_mut().for_each(|(_, table)| table.commit());
        marked.clear();
        self.columns_marked.store(false, Relaxed);
        self.entities_marked.store(false, Relaxed);
    }
}

impl<T: Fragment> Listener for FragmentIndexes<T> {
    fn interest(&self, storage: &Storage, transition: Transition) -> Interest {
        let after =
            transition.adds(storage, self.element) || transition.overwrites(storage, self.element);
        Interest { before: transition.removes(storage, self.element), after }
    }

    fn before(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let storage = world.storage();
        for (_, table) in &mut write(&self.tables).all {
            change.entities(storage).for_each(|entity| table.forget(&storage.slots, entity));
        }
    }

    fn after(&self, world: &mut ExclusiveCell<'_>, change: Change<'_>) {
        let (storage, reader) = (world.storage(), world.reader().only(self.element, None));
        if self.is_strict() {
            // Who holds a primary key must be decided before anyone else arrives.
            self.catch_up(reader);
        }
        let (entities, values) =
            (storage.chunk(change.chunk).entities(), reader.column(change.chunk));
        // If a computed key panics, the flag stays up, and the next look-up finds the other rows.
        let was_marked = self.columns_marked.swap(true, Relaxed);
        for (_, table) in &mut write(&self.tables).all {
            for row in change.rows.iter().map(|row| row as usize) {
                table.compare(&storage.slots, &entities[row..=row], &values[row..=row]);
            }
            table.commit();
        }
        self.columns_marked.store(was_marked, Relaxed);
    }
}

impl<T: Fragment> Watcher for FragmentIndexes<T> {
    fn is_eager(&self) -> bool {
        self.is_strict()
    }

    fn is_strict(&self) -> bool {
        self.strict.load(Relaxed)
    }

    fn mark(&self, written: Written<'_>) {
        /// Past this many, comparing the chunks is as quick, and takes no memory.
        const MOST_MARKED: usize = 1 << 16;
        if let Written::Entities(entities) = written {
            let marked = &mut write(&self.tables).marked;
            let fitting = entities.len().min(MOST_MARKED - marked.len());
            marked.extend_from_slice(&entities[..fitting]);
            self.entities_marked.store(true, Relaxed);
            if fitting == entities.len() {
                return;
            }
        }
        self.columns_marked.store(true, Relaxed);
    }

    #[inline]
    fn catch_up(&self, values: FragmentReader<'_>) {
        if self.is_marked() {
            self.compare_marked(values);
        }
    }

    fn validate(&self, arrivals: &[(Option<Entity>, ValueRef<'_>)]) -> Result<(), Error> {
        let values = arrivals.iter().filter_map(|&(entity, it)| Some((entity, it.downcast()?)));
        read(&self.tables).all.iter().try_for_each(|(_, table)| table.validate(&mut values.clone()))
    }

    fn shrink(&self) {
        let Tables { all, marked, .. } = &mut *write(&self.tables);
        all.iter_mut().for_each(|(_, table)| table.shrink());
        marked.shrink_to_fit();
    }

    fn report_violations(&self, report: &mut dyn FnMut(Error)) {
        write(&self.tables).all.iter_mut().for_each(|(_, table)| table.report_duplicates(report));
    }

    #[cfg(feature = "serde")]
    fn latecomers(&self) -> Vec<Latecomers> {
        let all: Vec<_> =
            read(&self.tables).all.iter().filter_map(|(_, it)| it.latecomers()).collect();
        if all.iter().all(Vec::is_empty) { Vec::new() } else { all }
    }

    #[cfg(feature = "serde")]
    fn reload(&self, values: FragmentReader<'_>, latecomers: &[Latecomers], rollback: bool) {
        let mut tables = write(&self.tables);
        let Tables { all, seen, marked } = &mut *tables;
        // Every chunk now counts as written, so the next look-up compares every key.
        *seen = 0;
        self.mark(Written::Columns);
        marked.clear();
        // Who holds a repeated primary key depends on the order of arrival, which must be the saved one.
        let has_repeats =
            |it: &dyn AnyKeyTable<T>| it.latecomers().is_some_and(|it| !it.is_empty());
        if rollback && latecomers.is_empty() && !all.iter().any(|(_, table)| has_repeats(&**table))
        {
            return all
                .iter_mut()
                .for_each(|(_, table)| table.prune(values.storage(), self.element));
        }
        all.iter_mut().for_each(|(_, table)| table.clear());
        let primary = all.iter_mut().filter(|(_, table)| table.latecomers().is_some());
        for ((_, table), latecomers) in primary.zip(latecomers) {
            let storage = values.storage();
            for chunk in storage.chunks_with(self.element) {
                table.compare(
                    &storage.slots,
                    storage.chunk(chunk).entities(),
                    values.column(chunk),
                );
            }
            table.commit_saved(latecomers);
        }
    }
}
