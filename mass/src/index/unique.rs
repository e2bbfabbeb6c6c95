//! Unique fragments: a primary index whose key is the same for all.

use super::fragment::{FragmentIndexes, Name};
use super::table::{KeySource, KeyTable};
use crate::command::Step;
use crate::meta::{Fragment, SetUp, TypeInfo};
use crate::{Commands, Entity, Error, World};

/// A fragment that at most one entity has. Comes from `#[mass(unique)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a unique fragment",
    note = "add `#[derive(Fragment)]` and `#[mass(unique)]` to it"
)]
pub trait Unique: Fragment {}

#[allow(missing_docs)]
pub fn declare_unique<T: Unique>(set_up: &mut SetUp<'_>) {
    let world = set_up.world();
    let refusal = |(): &(), holder, other| Error::NotUnique {
        name: TypeInfo::of::<T>().name(),
        holder,
        other,
    };
    let table = KeyTable::new(KeySource::Field(|_: &T| &()), Some(Box::new(refusal)));
    if let Err(error) = FragmentIndexes::add(world, Name::Unique, table) {
        world.report(error);
    }
}

impl World {
    /// The entity that has the unique fragment `T`.
    pub fn unique_entity<T: Unique>(&self) -> Option<Entity> {
        self.index::<T>().read::<(), _>(Name::Unique, |table| table.first(&()))?
    }

    /// The unique fragment `T`.
    pub fn unique<T: Unique>(&self) -> Option<&T> {
        self.get(self.unique_entity::<T>()?)
    }

    /// The unique fragment `T`, to write.
    pub fn unique_mut<T: Unique>(&mut self) -> Option<&mut T> {
        self.get_mut(self.unique_entity::<T>()?)
    }

    /// Overwrites the unique fragment on its holder, or spawns one for it. Returns the holder.
    ///
    /// # Errors
    /// If `T` is limited to other contexts.
    pub fn set_unique<T: Unique>(&mut self, value: T) -> Result<Entity, Error> {
        match self.unique_entity::<T>() {
            Some(holder) => self.insert(holder, value).map(|()| holder),
            None => self.try_spawn(value),
        }
    }

    /// Takes the unique fragment from its holder, and destroys a holder that has nothing else.
    /// Returns whether there was one.
    pub fn remove_unique<T: Unique>(&mut self) -> bool {
        let Some(holder) = self.unique_entity::<T>() else { return false };
        let alone = self.entity(holder).is_ok_and(|view| view.composition().types().len() == 1);
        if alone { self.despawn(holder) } else { self.remove::<T>(holder) }.is_ok()
    }
}

impl Commands {
    /// [`World::set_unique`].
    pub fn set_unique(&mut self, value: impl Unique) {
        self.set_unique_of(value);
    }

    fn set_unique_of<T: Unique>(&mut self, value: T) {
        self.push_step(Step::Unique {
            info: TypeInfo::of::<T>(),
            holder: World::unique_entity::<T>,
            apply: Box::new(move |world| world.set_unique(value).map(drop)),
        });
    }
}
