//! Spawning and despawning.

use crate::error::OrRaise;
use crate::storage::{ArchetypeId, Bundle, EditId, Edits, Location, Payloads, Rows, Single};
use crate::unwind::FirstPanic;
use crate::{Entity, Error, World};

/// A debug build copies a value at every call that it passes through. Larger bundles take the route
/// with the fewest, so that they fit on the stack.
pub(crate) const LARGE_BUNDLE_BYTES: usize = 4096;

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
        // SAFETY: the edit is the one that inserts `B`.
        unsafe { self.spawn_unnamed::<B>(edit, &mut bundle.values()) }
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
        bundles: impl Iterator<Item = B>,
        handles: Option<&mut Vec<Entity>>,
    ) -> Result<(), Error> {
        let edit = self.edit_for(Edits::<B>::INSERT)?;
        let mut panic = FirstPanic::default();
        let mut result = Ok(());
        // SAFETY: the edit is the one that inserts `B`, and the payloads are made for `B`.
        unsafe {
            if size_of::<B>() > LARGE_BUNDLE_BYTES || self.may_refuse(edit) {
                let mut all = Payloads::new::<B>();
                panic.catch(|| bundles.for_each(|bundle| all.push(bundle)));
                let count = all.len();
                result = self.admit(edit, None, &all.values(), count);
                if result.is_ok() {
                    self.spawn_stored(edit, &mut all, handles);
                }
            } else {
                panic.catch(|| self.spawn_all(edit, bundles, handles));
            }
        }
        panic.catch(|| self.settle());
        panic.resume();
        result
    }

    /// As [`spawn_all`](Self::spawn_all), for bundles that are in memory.
    ///
    /// # Safety
    /// They are valid bundles of the edit, which inserts.
    pub(crate) unsafe fn spawn_stored(
        &mut self,
        edit: EditId,
        bundles: &mut Payloads,
        handles: Option<&mut Vec<Entity>>,
    ) {
        let (count, mut values) = (bundles.len(), bundles.values());
        // SAFETY: the caller's promise.
        unsafe {
            self.births(ArchetypeId::EMPTY, edit, handles, &mut |births| {
                births.add_all(&mut values, count)
            })
        }
    }

    /// Spawns without checking first; a bundle that is refused is reported as a fault.
    ///
    /// # Safety
    /// The edit is the one that inserts `B`.
    pub(crate) unsafe fn spawn_all<B: Bundle>(
        &mut self,
        edit: EditId,
        mut bundles: impl Iterator<Item = B>,
        handles: Option<&mut Vec<Entity>>,
    ) {
        let plain = self.storage.edit(edit).plain;
        // SAFETY: the caller's promise.
        unsafe {
            self.births(ArchetypeId::EMPTY, edit, handles, &mut |births| {
                if plain {
                    return births.add_plain(&mut bundles);
                }
                for bundle in &mut bundles {
                    if let Err(error) = births.add(&mut Single::new(bundle).values(), 0, None, 0) {
                        births.world.report(error);
                    }
                    // Equal shared values would pile up otherwise.
                    births.world.storage.graveyard.bury();
                }
            });
        }
    }

    /// Destroys an entity.
    ///
    /// # Errors
    /// If it is not alive.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        // SAFETY: the entity's own row.
        unsafe { self.destroy_rows(chunk, Rows::one(row)) };
        self.finish_cascades();
        self.settle();
        Ok(())
    }

    /// Destroys every entity. Subsystems, observers and the clock stay.
    pub fn clear(&mut self) {
        self.despawn_batch(&self.query::<Entity>().entities());
    }

    /// Destroys the entities, and returns how many were alive. One that is named twice counts once.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> usize {
        let missing = self.destroy_many(entities);
        self.settle();
        entities.len() - missing
    }
}
