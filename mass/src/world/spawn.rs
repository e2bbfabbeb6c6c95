//! Spawning and despawning.

use crate::change::{LARGE_BUNDLE_BYTES, short_of_its_hint};
use crate::error::OrRaise;
use crate::meta::AnyVec;
use crate::meta::short_name;
use crate::storage::{ArchetypeId, Batch, Bundle, Columns, Edits, Single};
use crate::unwind::FirstPanic;
use crate::{Entity, Error, World};

impl World {
    /// Makes an entity from a bundle.
    ///
    /// # Panics
    /// Where [`try_spawn`](Self::try_spawn) fails.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.try_spawn(bundle).or_raise()
    }

    /// As [`spawn`](Self::spawn), returning the error.
    ///
    /// # Errors
    /// If the bundle names a type twice, repeats a primary key or a unique fragment, or has a type
    /// or a shared handle from another context. Nothing changes then.
    #[inline]
    pub fn try_spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        let mut bundle = Single::new(bundle);
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        match self.try_spawn_plain(edit, &mut bundle) {
            Some(entity) => Ok(entity),
            None => self.spawn_entity(
                ArchetypeId::EMPTY,
                Batch::one(edit, &mut bundle),
                None,
                |_, _| (),
            ),
        }
    }

    /// Spawns a batch of one from `root` as a direct call. `complete` is as in
    /// [`spawn_one`](Self::spawn_one).
    #[inline(never)]
    pub(crate) fn spawn_entity(
        &mut self,
        root: ArchetypeId,
        mut batch: Batch<'_>,
        reserved: Option<Entity>,
        complete: impl FnOnce(&mut Self, Entity),
    ) -> Result<Entity, Error> {
        let entity = self.spawn_one(root, &mut batch, reserved, complete)?;
        self.finish_change();
        Ok(entity)
    }

    /// Makes an entity from each bundle, and returns their handles in order. Observers run once all
    /// are there. If the iterator panics, the entities that it has yielded exist.
    ///
    /// # Panics
    /// Where [`try_spawn_batch`](Self::try_spawn_batch) fails.
    #[track_caller]
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> Vec<Entity> {
        self.try_spawn_batch(bundles).or_raise()
    }

    /// As [`spawn_batch`](Self::spawn_batch), returning the error.
    ///
    /// # Errors
    /// As [`try_spawn`](Self::try_spawn), for any of the bundles, or if the iterator promises more than
    /// the world or the memory can hold. None is spawned then.
    pub fn try_spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>, Error> {
        let mut entities = Vec::new();
        self.spawn_into(bundles.into_iter(), Some(&mut entities))?;
        Ok(entities)
    }

    /// As [`try_spawn_batch`](Self::try_spawn_batch), without the list of handles and so, in a
    /// world that has been as large before, without an allocation.
    ///
    /// # Errors
    /// As [`try_spawn_batch`](Self::try_spawn_batch).
    pub fn extend(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> Result<(), Error> {
        self.spawn_into(bundles.into_iter(), None)
    }

    /// As [`extend`](Self::extend), from one slice for each type. Columns of fragments and tags are
    /// copied whole, on the simulation's threads, or without a simulation on the current rayon pool.
    ///
    /// ```
    /// use mass::prelude::*;
    ///
    /// #[derive(Fragment, Clone, Copy)]
    /// struct Height(f32);
    /// #[derive(Tag, Clone, Copy)]
    /// struct Tree;
    ///
    /// let heights = vec![Height(3.0), Height(5.0)];
    /// let mut world = World::new();
    /// world.extend_from_columns((&heights[..], &vec![Tree; heights.len()][..]))?;
    /// assert_eq!(world.query::<&Height>().filtered::<With<Tree>>().count(), 2);
    /// # Ok::<(), mass::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the slices differ in length, or as [`try_spawn_batch`](Self::try_spawn_batch).
    pub fn extend_from_columns<C: Columns>(&mut self, columns: C) -> Result<(), Error> {
        let lens = columns.lens();
        let count = lens[0];
        if lens.iter().any(|&len| len != count) {
            let row = short_name(std::any::type_name::<C::Row>());
            let message = format!(
                "the columns of `{row}` have the lengths {lens:?}; give each one value for every entity"
            );
            return Err(Error::InvalidSetting { message });
        }
        let edit = self.edit_for(Edits::<C::Row>::INSERT)?;
        let Some(fragments) = columns.fragments().filter(|_| !self.may_refuse(edit.id())) else {
            return self.extend((0..count).map(|nth| columns.row(nth)));
        };
        self.check_room(count, size_of::<C::Row>())?;
        let mut panic = FirstPanic::default();
        panic.catch(|| {
            self.spawn_many(ArchetypeId::EMPTY, edit.id(), None, &mut |new| {
                new.add_columns::<C>(edit, &fragments, count)
            })
        });
        panic.catch(|| self.finish_change());
        panic.resume();
        Ok(())
    }

    fn spawn_into<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        handles: Option<&mut Vec<Entity>>,
    ) -> Result<(), Error> {
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        let mut panic = FirstPanic::default();
        let mut result = Ok(());
        let root = ArchetypeId::EMPTY;
        let room = self.check_room(bundles.size_hint().0, size_of::<B>());
        if size_of::<B>() > LARGE_BUNDLE_BYTES || self.may_refuse(edit.id()) || room.is_err() {
            let mut all = AnyVec::new::<B>();
            match room {
                Ok(()) => _ = panic.catch(|| bundles.for_each(|bundle| all.push(bundle))),
                Err(error) => all = AnyVec::collect(short_of_its_hint(bundles, error)?.into_iter()),
            }
            let (count, mut batch) = (all.len(), Batch::many(edit, &mut all));
            result = self.validate(&batch, None, count);
            if result.is_ok() {
                self.spawn_many(root, edit.id(), handles, &mut |new| {
                    new.add_all(&mut batch, count)
                });
            }
        } else {
            panic.catch(|| {
                self.spawn_many(root, edit.id(), handles, &mut |new| {
                    new.add_typed(edit, &mut bundles)
                })
            });
        }
        panic.catch(|| self.finish_change());
        panic.resume();
        result
    }

    /// Destroys an entity.
    ///
    /// # Errors
    /// If it is not alive.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        self.despawn_one(entity)?;
        self.finish_change();
        Ok(())
    }

    /// Destroys every entity. Subsystems, observers and the clock stay.
    pub fn clear(&mut self) {
        self.despawn_batch(&self.query::<Entity>().entities());
    }

    /// Destroys the entities, and returns how many were alive. One that is named twice counts once.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> usize {
        let missing = self.despawn_many(entities);
        self.finish_change();
        entities.len() - missing
    }
}
