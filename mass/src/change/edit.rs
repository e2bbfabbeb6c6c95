//! The pipeline for living entities: they change their types, are overwritten, or are destroyed.
//!
//! A batch is cut into sets of increasing rows of one chunk, as the targets come. What leaves the
//! world waits in the drop queue, and the listeners' commands wait too, until the caller finishes the
//! change.

use std::iter::once;
use std::sync::Mutex;

use super::{Change, Transition, World};
use crate::storage::{Batch, ChunkId, Location, Rows};
use crate::unwind::{FirstPanic, lock, lock_mut};
use crate::{Entity, Error};

/// The entities that a despawn has cascaded to.
#[derive(Default)]
pub(super) struct PendingDespawns {
    waiting: Mutex<Vec<Entity>>,
    /// The memory of the round that is being destroyed.
    spare: Vec<Entity>,
}

impl PendingDespawns {
    pub fn extend(&self, entities: impl Iterator<Item = Entity>) {
        lock(&self.waiting).extend(entities);
    }

    #[inline]
    fn waiting(&mut self) -> &mut Vec<Entity> {
        lock_mut(&mut self.waiting)
    }
}

impl World {
    /// The whole of [`edit_one`](Self::edit_one) for an edit that needs no validation, no listener
    /// and no finishing. Says whether it was one.
    #[inline(always)]
    pub(crate) fn try_edit_plain(&mut self, entity: Entity, batch: &mut Batch<'_>) -> bool {
        let listeners = &self.listeners;
        self.storage.try_move_plain(entity, batch, |from, edge| {
            listeners.is_known_unobserved(Transition { from: Some(from), edge: Some(edge) })
        })
    }

    /// Validates the batch's one bundle, and applies it to the entity.
    #[inline(always)]
    pub(crate) fn edit_one(&mut self, entity: Entity, batch: &mut Batch<'_>) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        if !self.watchers.is_empty() {
            self.validate(batch, Some(&[entity]), 1)?;
        }
        self.edit_rows(chunk, Rows::one(row), batch, 0).map(drop)
    }

    /// Applies the batch to each target in turn, and returns how many were not alive. It does not
    /// validate: a bundle that cannot be applied is reported as a fault.
    pub(crate) fn edit_many(&mut self, targets: &[Entity], batch: &mut Batch<'_>) -> usize {
        // Such bundles go one at a time, so a longer set of rows would be found again and again.
        let most = if self.storage.edit(batch.edit()).brings_shared { 1 } else { usize::MAX };
        self.for_each_row_set(targets, most, |world, chunk, rows, first| {
            world.edit_rows(chunk, rows, batch, first).unwrap_or_else(|error| {
                world.report(error);
                rows.len()
            })
        })
    }

    /// Edits as many of `rows` as go to one chunk, and returns how many. Their bundles start at
    /// `first`.
    #[inline(always)]
    fn edit_rows(
        &mut self,
        chunk: ChunkId,
        rows: Rows<'_>,
        batch: &mut Batch<'_>,
        first: usize,
    ) -> Result<usize, Error> {
        let from = self.storage.chunk(chunk).archetype();
        let plan = self.storage.plan_edit(chunk, rows, batch, first)?;
        let transition = Transition { from: Some(from), edge: Some(plan.edge) };
        let subscribers = self.subscribers(transition);
        if let Some(subscribers) = subscribers {
            self.notify_before(subscribers, Change { transition, chunk, rows: plan.rows() });
        }
        let (chunk, rows) = self.storage.transfer(plan);
        if let Some(subscribers) = subscribers {
            self.notify_after(subscribers, once(Change { transition, chunk, rows }));
        }
        Ok(rows.len())
    }

    /// Destroys an entity, then what cascades from it.
    #[inline]
    pub(crate) fn despawn_one(&mut self, entity: Entity) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        self.despawn_rows(chunk, Rows::one(row));
        self.finish_cascades();
        Ok(())
    }

    /// Destroys each target in turn, then what cascades from them. Returns how many of the targets
    /// were not alive.
    pub(crate) fn despawn_many(&mut self, targets: &[Entity]) -> usize {
        let missing = self.despawn_listed(targets);
        self.finish_cascades();
        missing
    }

    fn despawn_listed(&mut self, targets: &[Entity]) -> usize {
        self.for_each_row_set(targets, usize::MAX, |world, chunk, rows, _| {
            world.despawn_rows(chunk, rows);
            rows.len()
        })
    }

    #[inline(always)]
    fn despawn_rows(&mut self, chunk: ChunkId, rows: Rows<'_>) {
        let transition =
            Transition { from: Some(self.storage.chunk(chunk).archetype()), edge: None };
        if let Some(subscribers) = self.subscribers(transition) {
            self.notify_before(subscribers, Change { transition, chunk, rows });
        }
        self.storage.despawn(chunk, rows);
    }

    /// Destroys the entities that despawns have cascaded to, and those that they cascade to.
    #[inline]
    pub(crate) fn finish_cascades(&mut self) {
        #[cold]
        fn finish(world: &mut World) {
            let mut round = std::mem::take(&mut world.pending_despawns.spare);
            let mut panic = FirstPanic::default();
            while !world.pending_despawns.waiting().is_empty() && !panic.happened() {
                std::mem::swap(&mut round, world.pending_despawns.waiting());
                panic.catch(|| world.despawn_listed(&round));
                // Those that a panic has spared go at the next despawn or flush.
                let spared = round.drain(..).filter(|_| panic.happened());
                world.pending_despawns.waiting().extend(spared);
            }
            world.pending_despawns.spare = round;
            panic.resume();
        }
        if !self.pending_despawns.waiting().is_empty() {
            finish(self);
        }
    }

    /// Forgets what is cached or waiting for the entities that a load has replaced.
    #[cfg(feature = "serde")]
    pub(crate) fn forget_old_entities(&mut self) {
        self.pending_despawns.waiting().clear();
        self.listeners.forget_transitions();
    }

    /// Calls `apply` with sets of at most `most` rows, and the position of their first target. It
    /// says how many of them, at least one, it has dealt with. Returns how many were not alive.
    #[inline(always)]
    fn for_each_row_set(
        &mut self,
        targets: &[Entity],
        most: usize,
        mut apply: impl FnMut(&mut Self, ChunkId, Rows<'_>, usize) -> usize,
    ) -> usize {
        let mut list = std::mem::take(&mut self.rows);
        let (mut at, mut missing) = (0, 0);
        while at < targets.len() {
            let rest = &targets[at..];
            match self.storage.leading_rows(&rest[..rest.len().min(most)], &mut list) {
                Some((chunk, rows)) => at += apply(self, chunk, rows, at),
                None => (at, missing) = (at + 1, missing + 1),
            }
        }
        self.rows = list;
        missing
    }
}
