//! Who follows the values of a fragment, which can change without any structural change.
//!
//! Whatever lends a fragment mutably calls [`Watchers::about_to_write`] first. That is the whole
//! protocol: a watcher only notes what may have changed, and compares later.

use std::sync::Arc;

use super::World;
use crate::meta::{TypeInfo, TypeMap, ValueMut, ValueRef};
use crate::storage::{ElementId, FragmentReader, Location, Tick, ValueReader};
use crate::{Entity, Error};

/// What is about to be lent mutably.
#[derive(Clone, Copy)]
pub(crate) enum Written<'a> {
    /// Whole columns, whose versions will tell which.
    Columns,
    Entities(&'a [Entity]),
}

pub(crate) trait Watcher: Send + Sync {
    /// Whether some values are not allowed, so that the order of writes decides who is at fault.
    fn is_strict(&self) -> bool;

    /// Notes what the next [`catch_up`](Self::catch_up) must compare.
    fn mark(&self, written: Written<'_>);

    /// Compares what has been marked.
    fn catch_up(&self, values: FragmentReader<'_>);

    /// Refuses values that are about to reach these entities, or new ones. It has just caught up.
    fn validate(&self, arrivals: &[(Option<Entity>, ValueRef<'_>)]) -> Result<(), Error>;

    /// Reports the values that are not allowed and have not been reported. It has just caught up.
    fn report_violations(&self, report: &mut dyn FnMut(Error));

    /// The world has been given other entities.
    #[cfg(feature = "serde")]
    fn reload(&self);
}

/// A watcher and its fragment.
pub(crate) struct Watch {
    element: ElementId,
    pub watcher: Arc<dyn Watcher>,
}

impl Watch {
    /// Compares what has been marked. `until` is as in [`ValueReader::only`], here and below.
    pub fn catch_up(&self, values: ValueReader<'_>, until: Option<Tick>) {
        self.watcher.catch_up(values.only(self.element, until));
    }

    /// If it is strict, catches up and reports what is not allowed.
    pub fn check(
        &self,
        values: ValueReader<'_>,
        until: Option<Tick>,
        report: &mut dyn FnMut(Error),
    ) {
        if self.watcher.is_strict() {
            self.catch_up(values, until);
            self.watcher.report_violations(report);
        }
    }
}

#[derive(Default)]
pub(crate) struct Watchers {
    all: Vec<Watch>,
    positions: TypeMap<usize>,
}

impl Watchers {
    pub fn add(&mut self, info: &TypeInfo, element: ElementId, watcher: Arc<dyn Watcher>) {
        self.positions.insert(info.id, self.all.len());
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
    pub fn of(&self, info: &TypeInfo) -> Option<&Watch> {
        self.positions.get(info.id).map(|&at| &self.all[at])
    }

    /// Must precede every mutable loan of a fragment.
    ///
    /// A writer that has the fragment to itself passes a reader. A strict watcher then takes in the
    /// earlier writes first, so that they count as earlier than this one. That may take a tick, so
    /// the writer must ask for its own tick afterwards, unless it passes one that is set aside.
    #[inline(always)]
    pub fn about_to_write(
        &self,
        info: &TypeInfo,
        written: Written<'_>,
        earlier: Option<(ValueReader<'_>, Option<Tick>)>,
    ) {
        let Some(watch) = self.of(info) else { return };
        if let Some((values, until)) = earlier.filter(|_| watch.watcher.is_strict()) {
            watch.catch_up(values, until);
        }
        watch.watcher.mark(written);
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
