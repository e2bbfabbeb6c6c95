//! Who follows the values of a fragment, which can change without any structural change.
//!
//! Whatever lends a fragment mutably calls [`Watchers::about_to_write`] first. That is the whole
//! protocol: a watcher only notes what may have changed, and compares later.

use std::sync::Arc;

use super::World;
use crate::meta::{TypeInfo, TypeMap, ValueMut, ValueRef};
use crate::storage::{ElementId, FragmentReader, Location, Tick, ValueReader};
use crate::workers::Workers;
use crate::{Entity, Error};

/// What is about to be lent mutably.
#[derive(Clone, Copy)]
pub(crate) enum Written<'a> {
    /// Whole columns, whose versions will tell which.
    Columns,
    Entities(&'a [Entity]),
}

pub(crate) trait Watcher: Send + Sync {
    /// Whether it must take in each write before the next, since their order matters to it.
    fn is_eager(&self) -> bool;

    /// Whether some values are not allowed. Such a watcher is eager too.
    fn is_strict(&self) -> bool {
        false
    }

    /// Notes what the next [`catch_up`](Self::catch_up) must compare.
    fn mark(&self, written: Written<'_>);

    /// Compares what has been marked.
    fn catch_up(&self, values: FragmentReader<'_>);

    /// The same, on as many of the workers as it can use.
    fn catch_up_on(&self, values: FragmentReader<'_>, _workers: &Workers) {
        self.catch_up(values);
    }

    /// Refuses values that are about to reach these entities, or new ones. It has just caught up.
    fn validate(&self, _arrivals: &[(Option<Entity>, ValueRef<'_>)]) -> Result<(), Error> {
        Ok(())
    }

    /// Frees the memory that it can spare.
    fn shrink(&self);

    /// Reports the values that are not allowed and have not been reported. It has just caught up.
    fn report_violations(&self, _report: &mut dyn FnMut(Error)) {}

    /// For each of its primary indexes, who repeats a key; nothing if nobody does. It has just caught up.
    #[cfg(feature = "serde")]
    fn latecomers(&self) -> Vec<Latecomers> {
        Vec::new()
    }

    /// The world has been given other entities, which were saved with these latecomers. In a `rollback`,
    /// most are likely to be the same, and a handle has the slot that it had.
    #[cfg(feature = "serde")]
    fn reload(&self, values: FragmentReader<'_>, latecomers: &[Latecomers], rollback: bool);
}

/// The entities that have a primary key which another one holds, each key's in their order, and
/// whether that has been reported.
#[cfg(feature = "serde")]
pub(crate) type Latecomers = Vec<(Entity, bool)>;

/// A watcher and its fragment.
pub(crate) struct Watch {
    pub element: ElementId,
    pub watcher: Arc<dyn Watcher>,
}

impl Watch {
    /// Compares what has been marked. `until` is as in [`ValueReader::only`], here and below.
    pub fn catch_up(&self, values: ValueReader<'_>, until: Option<Tick>) {
        self.watcher.catch_up(values.only(self.element, until));
    }

    /// If it is eager, catches up and reports what is not allowed.
    pub fn check(
        &self,
        values: ValueReader<'_>,
        until: Option<Tick>,
        workers: &Workers,
        report: &mut dyn FnMut(Error),
    ) {
        if self.watcher.is_eager() {
            self.watcher.catch_up_on(values.only(self.element, until), workers);
            self.watcher.report_violations(report);
        }
    }
}

#[derive(Default)]
pub(crate) struct Watchers {
    all: Vec<Watch>,
    positions: TypeMap<Vec<usize>>,
}

impl Watchers {
    pub fn add(&mut self, info: &TypeInfo, element: ElementId, watcher: Arc<dyn Watcher>) {
        match self.positions.get_mut(info.id) {
            Some(positions) => positions.push(self.all.len()),
            None => self.positions.insert(info.id, vec![self.all.len()]),
        }
        self.all.push(Watch { element, watcher });
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Watch> {
        self.all.iter()
    }

    #[inline(always)]
    pub fn of(&self, info: &TypeInfo) -> impl Iterator<Item = &Watch> + use<'_> {
        self.positions.get(info.id).map_or(&[][..], Vec::as_slice).iter().map(|&at| &self.all[at])
    }

    /// Brings the ticks of every tracked fragment up to date, for a query of the host's.
    #[inline(always)]
    pub fn find_changes(&self, values: ValueReader<'_>, until: impl Fn() -> Option<Tick>) {
        for watch in self.all.iter().filter(|it| values.storage().info(it.element).is_tracked()) {
            watch.catch_up(values, until());
        }
    }

    /// Must precede every mutable loan of a fragment.
    ///
    /// A writer that has the fragment to itself passes a reader. An eager watcher then takes in the
    /// earlier writes first, so that they count as earlier than this one. That may take a tick, so
    /// the writer must ask for its own tick afterwards, unless it passes one that is set aside.
    #[inline(always)]
    pub fn about_to_write(
        &self,
        info: &TypeInfo,
        written: Written<'_>,
        earlier: Option<(ValueReader<'_>, Option<Tick>)>,
    ) {
        for watch in self.of(info) {
            if let Some((values, until)) = earlier.filter(|_| watch.watcher.is_eager()) {
                watch.catch_up(values, until);
            }
            watch.watcher.mark(written);
        }
    }
}

impl World {
    /// The value of the living entity at `location`, which counts as written.
    #[inline(always)]
    pub(crate) fn value_mut(
        &mut self,
        entity: Entity,
        location: Location,
        info: &'static TypeInfo,
    ) -> Option<ValueMut<'_>> {
        if !self.watchers.is_empty() && self.storage.has_at(location, info) {
            let earlier = Some((self.reader(), None));
            self.watchers.about_to_write(info, Written::Entities(&[entity]), earlier);
        }
        self.storage.value_mut(location, info)
    }
}
