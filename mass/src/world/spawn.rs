//! Spawning and despawning.

use crate::change::LARGE_BUNDLE_BYTES;
use crate::error::OrRaise;
use crate::meta::AnyVec;
use crate::storage::{ArchetypeId, Batch, Bundle, Edits, Single};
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
    /// As [`try_spawn`](Self::try_spawn), for any of the bundles. None is spawned then.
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

    fn spawn_into<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        handles: Option<&mut Vec<Entity>>,
    ) -> Result<(), Error> {
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        let mut panic = FirstPanic::default();
        let mut result = Ok(());
        let root = ArchetypeId::EMPTY;
        if size_of::<B>() > LARGE_BUNDLE_BYTES || self.may_refuse(edit.id()) {
            let mut all = AnyVec::new::<B>();
            panic.catch(|| bundles.for_each(|bundle| all.push(bundle)));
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
