//! The pipeline for living entities: they change their types, or are overwritten.
//!
//! A batch is cut into sets of increasing rows of one chunk, as the targets come. What leaves the
//! world waits in the drop queue, and the listeners' commands wait too, until the caller finishes the
//! change.

use std::iter::once;

use super::listeners::Told;
use super::{Change, Transition, World};
use crate::storage::{Batch, ChunkId, Location, Rows, Taken};
use crate::{Entity, Error};

impl World {
    /// The whole of [`edit_one`](Self::edit_one) for an edit that needs no validation, no listener
    /// and no finishing. Says whether it was one.
    #[inline(always)]
    pub(crate) fn try_edit_plain(&mut self, entity: Entity, batch: &mut Batch<'_>) -> bool {
        let listeners = &self.listeners;
        self.storage.try_move_plain(entity, batch, |from, edge| {
            listeners.is_known_unobserved(Transition::new(Some(from), Some(edge)))
        })
    }

    /// Validates the batch's one bundle, and applies it to the entity.
    #[inline(always)]
    pub(crate) fn edit_one(
        &mut self,
        entity: Entity,
        batch: &mut Batch<'_>,
        taken: Taken<'_>,
    ) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        if self.storage.try_toggle(&[entity], batch).is_some() {
            return Ok(());
        }
        if !self.watchers.is_empty() {
            self.validate(batch, Some(&[entity]), 1)?;
        }
        self.edit_rows(chunk, Rows::one(row), batch, 0, taken).map(drop)
    }

    /// Applies the batch to each target in turn, and returns how many were not alive. It does not
    /// validate: a bundle that cannot be applied is reported as a fault.
    pub(crate) fn edit_many(&mut self, targets: &[Entity], batch: &mut Batch<'_>) -> usize {
        if let Some(missing) = self.storage.try_toggle(targets, batch) {
            return missing;
        }
        // A longer set of rows would be found again and again.
        let most = if self.storage.edit(batch.edit()).goes_singly { 1 } else { usize::MAX };
        self.transfer_row_sets(targets, most, &mut |world, chunk, rows, first| {
            world.edit_rows(chunk, rows, batch, first, None).unwrap_or_else(|error| {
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
        taken: Taken<'_>,
    ) -> Result<usize, Error> {
        if !self.storage.has_swapped_toggles(batch, Location { chunk, row: rows.get(0) }) {
            return Ok(1);
        }
        let from = self.storage.chunk(chunk).archetype();
        let plan = self.storage.plan_edit(chunk, rows, batch, first)?;
        let transition = Transition::new(Some(from), Some(plan.edge));
        let subscribers = self.subscribers(transition);
        if let Some(subscribers) = subscribers {
            self.notify_before(
                subscribers,
                Told::All,
                Change { transition, chunk, rows: plan.rows() },
            );
        }
        let (chunk, rows) = self.storage.transfer(plan, taken);
        if let Some(subscribers) = subscribers {
            self.notify_after(subscribers, once(Change { transition, chunk, rows }));
        }
        Ok(rows.len())
    }

    /// Calls `apply` with sets of at most `most` rows, and the position of their first target. It
    /// says how many of them, at least one, it has dealt with. Returns how many were not alive.
    #[inline(always)]
    pub(super) fn for_each_row_set(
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
