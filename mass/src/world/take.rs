//! Taking values out of a world: one fragment, or a whole entity for another world.

use crate::meta::{Fragment, Kind, Source, Value};
use crate::storage::{ArchetypeId, Batch, DynamicBundles, Edits};
use crate::unwind::FirstPanic;
use crate::{Entity, Error, World};

impl World {
    /// Removes the fragment `T` from the entity as [`remove`](Self::remove) does, and returns its
    /// value; `None` if the entity lacks it.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn take<T: Fragment>(&mut self, entity: Entity) -> Result<Option<T>, Error> {
        let (edit, mut taken) = (self.edit_for(Edits::<(), T>::INSERT)?, Vec::new());
        self.edit_one(entity, &mut Batch::without_values(edit), Some(&mut taken))?;
        self.finish_change();
        Ok(taken.pop().and_then(|value| value.downcast().ok()))
    }

    /// Moves an entity to another world, and returns its handle there. Its fragments need no `Clone`.
    ///
    /// To the observers and groups of this world it is destroyed, and to those of the other one spawned.
    /// Its links are cut, so its children stay here. It keeps its archetype's name if the other world has
    /// one of that name. Handles inside its fragments are not translated. Chunk fragments are cloned,
    /// or without `Clone` start from their default.
    ///
    /// # Errors
    /// If it is not alive, has a shared fragment without `Clone`, or as [`try_spawn`](Self::try_spawn) in
    /// the other world. Nothing changes then.
    pub fn move_to(&mut self, entity: Entity, other: &mut Self) -> Result<Entity, Error> {
        let (view, location) = (self.entity(entity)?, self.locate(entity)?);
        let (mut values, mut names) = (Vec::<Value>::new(), Vec::new());
        for info in view.types() {
            other.register_type(info)?;
            match (info.kind, view.value(info)) {
                (Kind::Fragment, Some(value)) => other.validate_value(value)?,
                (kind, Some(value)) if kind.is_shared() => values.push(value.try_clone()?),
                (Kind::ChunkFragment, Some(value)) => match value.try_clone() {
                    Ok(value) => values.push(value),
                    Err(_) => names.push(Source::Name(info)),
                },
                _ => names.push(Source::Name(info)),
            }
        }
        other.check_room(1, 0)?;
        let archetype = self.storage.archetype(self.storage.chunk(location.chunk).archetype());
        let name = self.storage.family(archetype.family).name.as_deref();
        let like = name.and_then(|name| other.storage.archetype_named(name));

        self.despawn_taking(location, Some(&mut values));
        let mut bundle = DynamicBundles::from_values(values, &names);
        let mut batch = other.insertion(&mut bundle)?;
        let (root, mut moved) =
            (other.storage.root_of(like.unwrap_or(ArchetypeId::EMPTY)), Vec::new());
        // An observer may have changed a key since it was validated. That is a fault of the next flush.
        let mut panic = FirstPanic::default();
        panic.catch(|| {
            other.spawn_many(root, batch.edit(), Some(&mut moved), &mut |new| {
                new.add_all(&mut batch, 1)
            });
            other.finish_change();
        });
        panic.catch(|| self.finish_change());
        panic.resume();
        Ok(moved[0])
    }
}
