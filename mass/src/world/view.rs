//! Views of one entity, which look up its location once.

use std::fmt;

use crate::meta::{Element, TypeInfo, kind};
use crate::storage::Location;
use crate::{Composition, Entity, Error, World};

/// One living entity, to read. `Debug` and `Display` print it with all its values.
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    pub(crate) world: &'w World,
    pub(crate) location: Location,
    entity: Entity,
}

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
        Ok(EntityRef { location: self.locate(entity)?, world: self, entity })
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

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// The types that the entity has.
    pub fn composition(&self) -> Composition {
        self.world.composition(self.world.storage.chunk(self.location.chunk).archetype())
    }

    /// As [`World::has`].
    #[inline]
    pub fn has<T: Element<Kind: kind::OnEntity>>(&self) -> bool {
        self.world.storage.has_at(self.location, TypeInfo::of::<T>())
    }

    /// As [`World::get`].
    #[inline]
    pub fn get<T: Element<Kind: kind::Readable>>(&self) -> Option<&'w T> {
        self.world.get_at(self.location)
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
        EntityRef { world: self.world, location: self.location, entity: self.entity }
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

/// The handle, then a line for each type.
impl fmt::Display for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.id())?;
        self.composition().types().iter().try_for_each(|info| {
            match self.world.reader().value(self.location, info) {
                Some(value) => write!(f, "\n  {value:?}"),
                None => write!(f, "\n  {}", info.name()),
            }
        })
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple(&self.id().to_string());
        for info in self.composition().types() {
            match self.world.reader().value(self.location, info) {
                Some(value) => tuple.field(&value),
                None => tuple.field(&format_args!("{}", info.name())),
            };
        }
        tuple.finish()
    }
}
