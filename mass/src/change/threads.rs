//! The two loops of a change whose copies other threads can make.
//!
//! They do nothing to the storage but transfers, and the listeners' notices settle it first.
#![allow(unsafe_code)]

use super::World;
use crate::Entity;
use crate::meta::AnySlice;
use crate::storage::{ChunkId, KnownEdit, RowRange, Rows, Slices, Storage};
use crate::workers::Workers;

/// A change of fewer entities is over before a thread could help.
const WORTH_SHARING_ROWS: usize = 4096;

impl World {
    /// As [`for_each_row_set`](Self::for_each_row_set). `apply` is a step of the pipeline: it notifies
    /// and transfers, and touches no value itself.
    #[inline(always)]
    pub(super) fn transfer_row_sets(
        &mut self,
        targets: &[Entity],
        most: usize,
        apply: &mut dyn FnMut(&mut Self, ChunkId, Rows<'_>, usize) -> usize,
    ) -> usize {
        if targets.len().min(most) < WORTH_SHARING_ROWS || !self.workers.has_chosen_helpers() {
            return self.for_each_row_set(targets, most, apply);
        }
        let (workers, mut missing) = (self.workers.clone(), 0);
        let body = &mut |world: &mut Self, call_helpers: &dyn Fn(&mut Storage)| {
            missing = world.for_each_row_set(targets, most, |world, chunk, rows, first| {
                let done = apply(world, chunk, rows, first);
                call_helpers(&mut world.storage);
                done
            });
        };
        // SAFETY: both callers are steps of the pipeline. A notice settles the storage before a listener
        // runs, and the hook that cuts links touches only the tables of links and of signals.
        unsafe { Storage::deferring_copies(self, |world| &mut world.storage, &workers, body) };
        missing
    }

    /// Puts `count` rows of columns in place, and lists them in `added`.
    pub(super) fn fill_columns<C: Slices>(
        &mut self,
        edit: KnownEdit,
        (fragments, count): (&[AnySlice<'_>], usize),
        added: &mut Vec<RowRange>,
    ) {
        let workers =
            if count < WORTH_SHARING_ROWS { Workers::default() } else { self.workers.clone() };
        // SAFETY: nothing but these transfers runs meanwhile, and the columns outlive the call.
        unsafe {
            Storage::deferring_copies(
                &mut self.storage,
                |it| it,
                &workers,
                &mut |storage, call_helpers| {
                    let mut first = 0;
                    while first < count {
                        let rows = storage.fill_columns::<C>(edit, fragments, first, count);
                        added.push(rows);
                        first += rows.len as usize;
                        call_helpers(storage);
                    }
                },
            );
        }
    }
}
