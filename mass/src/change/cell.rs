//! The three ways to borrow a world that is not being restructured.
//!
//! - `&World` means that nothing writes. Only it gives a [`ValueReader`] for free.
//! - A [`WorldCell`] is what running code shares while some of it writes. It gives the structure, and
//!   raw pointers to values. It has no way back to `&World`, so no safe call on it can race.
//! - An [`ExclusiveCell`] is a cell that nobody else has. Listeners get one.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Deref;

use super::World;
use super::watchers::Watchers;
use crate::meta::{Barred, TypeInfo};
use crate::storage::{Location, Storage, ValueReader};
use crate::workers::Workers;
use crate::{Entity, Error, NetMode, Time};

impl World {
    /// Every value of every entity, to read.
    #[inline(always)]
    pub(crate) fn reader(&self) -> ValueReader<'_> {
        // SAFETY: whatever writes a value holds `&mut World`, or a cell that was made from one. No
        // `&World` can exist beside either.
        unsafe { ValueReader::new(&self.storage) }
    }

    /// A cell to read through. Code that will write must get its cell from
    /// [`exclusive`](Self::exclusive), which keeps `&World` from everyone meanwhile.
    #[inline(always)]
    pub(crate) fn cell(&self) -> WorldCell<'_> {
        WorldCell(self)
    }

    #[inline(always)]
    pub(crate) fn exclusive(&mut self) -> ExclusiveCell<'_> {
        ExclusiveCell(WorldCell(self))
    }
}

/// A world whose structure stands still, and whose values others may be writing.
///
/// Its field must stay private to this file, and no method may return it.
#[derive(Clone, Copy)]
pub(crate) struct WorldCell<'w>(&'w World);

impl<'w> WorldCell<'w> {
    #[inline(always)]
    pub fn storage(self) -> &'w Storage {
        &self.0.storage
    }

    #[inline(always)]
    pub fn id(self) -> u64 {
        self.0.id()
    }

    #[inline(always)]
    pub fn time(self) -> &'w Time {
        &self.0.time
    }

    pub fn seed(self) -> u64 {
        self.0.seed
    }

    pub fn mode(self) -> NetMode {
        self.0.mode
    }

    /// What a processor that changes the simulation must not look at.
    #[inline(always)]
    pub fn barred(self) -> Barred {
        if self.0.lockstep { Barred::All } else { Barred::Strict }
    }

    /// The threads of parallel loops outside a simulation's phases.
    #[inline(always)]
    pub fn workers(self) -> &'w Workers {
        &self.0.workers
    }

    #[inline(always)]
    pub fn watchers(self) -> &'w Watchers {
        &self.0.watchers
    }

    pub(super) fn listeners(self) -> &'w super::listeners::Listeners {
        &self.0.listeners
    }

    #[inline]
    pub fn extension<T: Any>(self) -> Option<&'w T> {
        self.0.extension()
    }

    /// Where a subsystem is; null if there is none.
    ///
    /// # Errors
    /// If it belongs to another thread.
    #[inline(always)]
    pub fn find_subsystem(self, info: &TypeInfo) -> Result<*mut u8, Error> {
        self.0.subsystems.find(info)
    }

    pub fn locate(self, entity: Entity) -> Result<Location, Error> {
        self.0.locate(entity)
    }

    pub fn check_context(self, info: &TypeInfo) -> Result<(), Error> {
        self.0.check_context(info)
    }

    /// As [`World::report`].
    pub fn report(self, error: Error) {
        self.0.report(error);
    }
}

/// A cell that nobody else has. Whoever borrows it mutably may write any value.
pub(crate) struct ExclusiveCell<'w>(WorldCell<'w>);

impl ExclusiveCell<'_> {
    /// Every value of every entity, to read. While it is only shared, the cell is as good as `&World`.
    #[inline(always)]
    pub fn reader(&self) -> ValueReader<'_> {
        self.0.0.reader()
    }
}

impl<'w> Deref for ExclusiveCell<'w> {
    type Target = WorldCell<'w>;

    #[inline(always)]
    fn deref(&self) -> &WorldCell<'w> {
        &self.0
    }
}
