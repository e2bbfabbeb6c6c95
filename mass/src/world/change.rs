//! The one place where living entities change their types, are overwritten, or are destroyed.
//!
//! A batch is cut into groups of increasing rows of one chunk, as they come. Targets that were
//! recorded while iterating fall into one group a chunk, and any other order still works.

use std::iter::once;

use super::{Change, Held, Step};
use crate::storage::{ChunkId, EditId, EditSpec, Form, Location, Mode, Part, Rows, Values};
use crate::{Entity, Error, World};

impl World {
    #[inline(always)]
    pub(crate) fn edit_for(&mut self, spec: &EditSpec) -> Result<EditId, Error> {
        match self.storage.known_edit(spec) {
            Some(edit) => Ok(edit),
            None => self.learn_edit(spec),
        }
    }

    #[cold]
    fn learn_edit(&mut self, spec: &EditSpec) -> Result<EditId, Error> {
        let edit = self.edit_of(spec.mode, &(spec.add)(), &(spec.remove)())?;
        self.storage.remember_edit(spec, edit);
        Ok(edit)
    }

    pub(crate) fn edit_of(
        &mut self,
        mode: Mode,
        add: &[Part],
        remove: &[Part],
    ) -> Result<EditId, Error> {
        add.iter().chain(remove).try_for_each(|part| self.meet(part.info))?;
        self.storage.edit_with(mode, add, remove)
    }

    /// Whether [`admit`](Self::admit) could refuse bundles of this edit.
    pub(super) fn may_refuse(&self, edit: EditId) -> bool {
        let strict =
            |part: Part| self.listeners.watcher(part.info).is_some_and(|it| it.is_strict());
        self.storage
            .edit(edit)
            .leaves
            .iter()
            .any(|leaf| leaf.part.form == Form::Handle || strict(leaf.part))
    }

    /// Finds, before anything changes, every reason to refuse `count` bundles that are meant for
    /// `targets`, or without those for new entities.
    ///
    /// # Safety
    /// `values` has that many valid bundles of the edit.
    pub(super) unsafe fn admit(
        &mut self,
        edit: EditId,
        targets: Option<&[Entity]>,
        values: &Values<'_>,
        count: usize,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.admit_handles(edit, values, count) }?;
        let world = Held::new(self);
        let (storage, edit) = (&world.storage, world.storage.edit(edit));
        for leaf in &edit.leaves {
            let Part { info, offset, .. } = leaf.part;
            let part = |nth: usize| values.peek(nth).wrapping_add(offset).cast_const();
            let Some(watcher) = world.listeners.watcher(info).filter(|it| it.is_strict()) else {
                continue;
            };
            let arrival = |nth: usize| {
                let Some(targets) = targets else { return Some((None, part(nth))) };
                let chunk = storage.chunk(storage.slots.locate(targets[nth])?.chunk);
                let has = storage.archetype(chunk.archetype).has(leaf.element);
                let skipped = edit.mode == if has { Mode::InsertIfAbsent } else { Mode::Set };
                (!skipped).then(|| (Some(targets[nth]), part(nth)))
            };
            // SAFETY: each is the part of the watcher's type.
            unsafe {
                match count {
                    1 => watcher.admit(world, arrival(0).as_slice()),
                    _ => watcher.admit(world, &(0..count).filter_map(arrival).collect::<Vec<_>>()),
                }?;
            }
        }
        Ok(())
    }

    /// The part of [`admit`](Self::admit) that refuses shared handles of other worlds.
    ///
    /// # Safety
    /// As [`admit`](Self::admit).
    pub(super) unsafe fn admit_handles(
        &self,
        edit: EditId,
        values: &Values<'_>,
        count: usize,
    ) -> Result<(), Error> {
        for leaf in
            self.storage.edit(edit).leaves.iter().filter(|leaf| leaf.part.form == Form::Handle)
        {
            // SAFETY: a part in the form of a handle is a token.
            let token = |nth: usize| unsafe { &*values.peek(nth).add(leaf.part.offset).cast() };
            if (0..count).any(|nth| self.storage.shared.redeem(token(nth)).is_none()) {
                return Err(Error::ForeignShared { name: leaf.part.info.name() });
            }
        }
        Ok(())
    }

    /// Applies an edit to one entity as a direct call: checked first, and settled afterwards.
    ///
    /// # Safety
    /// `values` has one valid bundle of the edit.
    #[inline(always)]
    pub(crate) unsafe fn edit_one(
        &mut self,
        entity: Entity,
        edit: EditId,
        values: &mut Values<'_>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.move_quickly(entity, edit, values.peek(0)) {
                values.take(0);
                return Ok(());
            }
            self.edit_slowly(entity, edit, values)
        }
    }

    /// Says whether it has moved the entity, and taken the bundle.
    ///
    /// # Safety
    /// The bundle is valid for the edit.
    unsafe fn move_quickly(&mut self, entity: Entity, edit: EditId, bundle: *const u8) -> bool {
        let Some(location) = self.storage.slots.locate(entity) else { return false };
        let unheard = |from, edge| {
            self.listeners.is_known_unheard(Step { from: Some(from), edge: Some(edge) })
        };
        // SAFETY: the caller's promise.
        unsafe { self.storage.move_quickly(entity, location, edit, bundle, unheard) }
    }

    /// # Safety
    /// As [`edit_one`](Self::edit_one).
    #[inline(never)]
    unsafe fn edit_slowly(
        &mut self,
        entity: Entity,
        edit: EditId,
        values: &mut Values<'_>,
    ) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        // SAFETY: the caller's promise, and the row is the entity's.
        unsafe {
            if !self.listeners.watchers().is_empty() {
                self.admit(edit, Some(&[entity]), values, 1)?;
            }
            self.edit_rows(edit, chunk, Rows::one(row), values, 0)?;
        }
        self.settle();
        Ok(())
    }

    /// Applies an edit to each target in turn, and returns how many were not alive. A bundle that
    /// is refused is reported as a fault.
    ///
    /// # Safety
    /// `values` has a valid bundle of the edit for each target.
    pub(crate) unsafe fn edit_many(
        &mut self,
        edit: EditId,
        targets: &[Entity],
        values: &mut Values<'_>,
    ) -> usize {
        // Each bundle's shared values may lead to another partition.
        let most = if self.storage.edit(edit).brings_shared { 1 } else { usize::MAX };
        self.in_groups(targets, most, |world, chunk, rows, first| {
            // SAFETY: the caller's promise, and `in_groups` gives rows of the chunk.
            unsafe { world.edit_rows(edit, chunk, rows, values, first) }.unwrap_or_else(|error| {
                world.report(error);
                rows.len()
            })
        })
    }

    /// Destroys each target in turn, then what cascades from them. Returns how many of the targets
    /// were not alive.
    pub(crate) fn destroy_many(&mut self, targets: &[Entity]) -> usize {
        let missing = self.destroy_listed(targets);
        self.finish_cascades();
        missing
    }

    pub(crate) fn destroy_listed(&mut self, targets: &[Entity]) -> usize {
        self.in_groups(targets, usize::MAX, |world, chunk, rows, _| {
            // SAFETY: `in_groups` gives rows of the chunk.
            unsafe { world.destroy_rows(chunk, rows) };
            rows.len()
        })
    }

    /// Calls `step` with groups of at most `most` targets and the position of the first. It says
    /// how many of them, at least one, it has dealt with.
    #[inline(always)]
    fn in_groups(
        &mut self,
        targets: &[Entity],
        most: usize,
        mut step: impl FnMut(&mut Self, ChunkId, Rows<'_>, usize) -> usize,
    ) -> usize {
        let mut list = std::mem::take(&mut self.rows);
        let (mut at, mut missing) = (0, 0);
        while let Some(&entity) = targets.get(at) {
            let Some(Location { chunk, row }) = self.storage.slots.locate(entity) else {
                (at, missing) = (at + 1, missing + 1);
                continue;
            };
            let (rest, entities) = (&targets[at..], self.storage.chunk(chunk).entities());
            let rest = &rest[..rest.len().min(most)];
            let rows = if row == 0
                && rest.get(..entities.len()).is_some_and(|rest| Entity::same(rest, entities))
            {
                Rows::Run { start: 0, len: entities.len() as u32 }
            } else {
                list.clear();
                list.reserve(entities.len());
                list.push(row);
                let mut last = row;
                for &entity in &rest[1..] {
                    match self.storage.slots.locate(entity) {
                        Some(next) if next.chunk == chunk && next.row > last => last = next.row,
                        _ => break,
                    }
                    list.push(last);
                }
                Rows::list(&list)
            };
            at += step(self, chunk, rows, at);
        }
        self.rows = list;
        missing
    }

    /// Edits as many of `rows` as fit into one chunk, from the first, and returns how many.
    ///
    /// # Safety
    /// `rows` are rows of the chunk, and `values` has a valid bundle for each from `first` on. There
    /// is only one if the edit brings shared values.
    #[inline(always)]
    unsafe fn edit_rows(
        &mut self,
        edit: EditId,
        chunk: ChunkId,
        rows: Rows<'_>,
        values: &mut Values<'_>,
        first: usize,
    ) -> Result<usize, Error> {
        let from = self.storage.chunk(chunk).archetype;
        let edge = self.storage.edge_from(from, edit);
        // SAFETY: the caller's promise, and the edge starts at the chunk's archetype.
        let to = unsafe { self.storage.destination(edge, Some(chunk), values.peek(first)) }?;
        let stays = self.storage.is_in(chunk, to);
        let (target, mut rows) = if stays || self.storage.can_relink(chunk, rows.len(), edge, to) {
            (chunk, rows)
        } else {
            let target = self.storage.room(to, rows.len());
            let room = self.storage.chunk(target).room();
            (target, if rows.len() == 1 { rows } else { rows.first(room) })
        };

        let step = Step { from: Some(from), edge: Some(edge) };
        let audience = self.audience(step);
        if let Some(audience) = audience {
            self.tell_before(audience, Change { step, chunk, rows });
        }
        // SAFETY: listeners cannot change the structure, so the rows, the room and the destination
        // still hold. The values follow the move with no user code in between.
        unsafe {
            if target != chunk {
                rows = self.storage.move_rows(chunk, rows, edge, target);
            } else if !stays {
                self.storage.relink(chunk, to);
            }
            self.storage.write_rows(edge, target, rows, values, first);
        }
        if let Some(audience) = audience {
            self.tell_after(audience, once(Change { step, chunk: target, rows }));
        }
        Ok(rows.len())
    }

    /// # Safety
    /// `rows` are rows of the chunk.
    #[inline(always)]
    pub(super) unsafe fn destroy_rows(&mut self, chunk: ChunkId, rows: Rows<'_>) {
        let step = Step { from: Some(self.storage.chunk(chunk).archetype), edge: None };
        if let Some(audience) = self.audience(step) {
            self.tell_before(audience, Change { step, chunk, rows });
        }
        // SAFETY: the caller's promise, which listeners cannot break.
        unsafe { self.storage.destroy_rows(chunk, rows) };
    }

    /// Ends a direct call: drops what left the world, and applies the listeners' commands.
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        self.storage.graveyard.bury();
        if !self.listeners.is_empty() {
            self.apply_deferred();
        }
    }
}
