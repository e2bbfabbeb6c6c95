//! Views of one entity, which look up its location once.

use std::fmt;

use crate::meta::{Element, kind};
use crate::storage::Location;
use crate::{Composition, Entities, Entity, EntityRef, Error, World};

/// One living entity, to read and write.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Armour(u32);
/// #[derive(Fragment)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let knight = world.spawn((Armour(3), Health(10)));
///
/// let mut view = world.entity_mut(knight)?;
/// let damage = 5 - view.get::<Armour>().map_or(0, |armour| armour.0);
/// view.get_mut::<Health>().unwrap().0 -= damage;
/// assert_eq!(view.get::<Health>().unwrap().0, 8);
/// # Ok::<(), mass::Error>(())
/// ```
pub struct EntityMut<'w> {
    pub(crate) world: &'w mut World,
    pub(crate) location: Location,
    entity: Entity,
}

impl World {
    /// A view of the entity, for several reads.
    ///
    /// # Errors
    /// If it is not alive.
    #[inline]
    pub fn entity(&self, entity: Entity) -> Result<EntityRef<'_>, Error> {
        Entities::of(self).entity(entity)
    }

    /// A view of the entity, for several reads and writes.
    ///
    /// # Errors
    /// If it is not alive.
    #[inline]
    pub fn entity_mut(&mut self, entity: Entity) -> Result<EntityMut<'_>, Error> {
        Ok(EntityMut { location: self.locate(entity)?, world: self, entity })
    }
}

impl EntityRef<'_> {
    /// The types that the entity has.
    pub fn composition(&self) -> Composition {
        self.types().collect()
    }
}

impl EntityMut<'_> {
    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// The same view, to read.
    #[inline]
    pub fn as_ref(&self) -> EntityRef<'_> {
        Entities::of(self.world).at(self.entity, self.location)
    }

    /// As [`World::has`].
    #[inline]
    pub fn has<T: Element<Kind: kind::OnEntity>>(&self) -> bool {
        self.as_ref().has::<T>()
    }

    /// As [`World::get`].
    #[inline]
    pub fn get<T: Element<Kind: kind::Readable>>(&self) -> Option<&T> {
        self.as_ref().get()
    }

    /// As [`World::get_mut`].
    #[inline]
    pub fn get_mut<T: Element<Kind: kind::Writable>>(&mut self) -> Option<&mut T> {
        self.world.get_mut_at(self.entity, self.location)
    }
}

impl fmt::Debug for EntityMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}
