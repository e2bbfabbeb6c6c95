//! Views that read whatever an entity has: from a world, or from a processor's parameter.

use std::fmt;

use super::{ParamState, RunContext};
use crate::change::WorldCell;
use crate::meta::{Barred, Element, TypeInfo, ValueRef, kind};
use crate::storage::{Location, ValueReader};
use crate::{Entity, Error, World};

/// A parameter that can read anything that any entity has. It waits for every processor that writes
/// to entities, and its own processor can change them only by commands.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment)]
/// struct Target(Entity);
/// #[derive(Tag)]
/// struct Dead;
///
/// #[processor(parallel)]
/// fn give_up(hunter: Entity, target: &Target, all: Entities, commands: &mut Commands) {
///     if !all.entity(target.0).is_ok_and(|prey| !prey.has::<Dead>()) {
///         commands.remove::<Target>(hunter);
///     }
/// }
///
/// let mut world = World::new();
/// let deer = world.spawn(Dead);
/// let wolf = world.spawn(Target(deer));
/// world.run::<give_up>(0.1)?;
/// assert!(!world.has::<Target>(wolf));
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Entities<'w> {
    world: WorldCell<'w>,
    values: ValueReader<'w>,
    barred: Barred,
}

impl<'w> Entities<'w> {
    #[inline]
    pub(crate) fn of(world: &'w World) -> Self {
        Self { world: world.cell(), values: world.reader(), barred: Barred::Nothing }
    }

    /// A view of the entity. In a processor that changes the simulation, the view lists no cosmetic
    /// type, and asking for one panics.
    ///
    /// # Errors
    /// If it is not alive.
    #[inline]
    pub fn entity(self, entity: Entity) -> Result<EntityRef<'w>, Error> {
        Ok(self.at(entity, self.world.locate(entity)?))
    }

    /// `location` is where the entity is.
    #[inline]
    pub(crate) fn at(self, entity: Entity, location: Location) -> EntityRef<'w> {
        EntityRef { values: self.values, barred: self.barred, location, entity }
    }
}

impl fmt::Debug for Entities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Entities")
    }
}

#[derive(Default)]
pub(super) struct EntitiesState;

impl ParamState for EntitiesState {
    type View<'a> = Entities<'a>;

    /// The parameter declares a read of every value, and the rules keep its processor from writing any.
    fn prepare<'a>(&'a mut self, run: &RunContext<'a>) -> Entities<'a> {
        Entities { world: run.world(), values: run.values(), barred: run.barred() }
    }
}

/// One living entity, to read. `Debug` and `Display` print it with all its values.
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    values: ValueReader<'w>,
    barred: Barred,
    location: Location,
    entity: Entity,
}

impl<'w> EntityRef<'w> {
    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        let storage = self.values.storage();
        let types = storage.types_at(self.location).map(|element| storage.info(element));
        types.filter(|info| !self.barred.includes(info.declaration.cosmetic))
    }

    /// As [`World::has`].
    #[inline]
    #[track_caller]
    pub fn has<T: Element<Kind: kind::OnEntity>>(&self) -> bool {
        self.has_type(TypeInfo::of::<T>())
    }

    /// As [`World::get`].
    #[inline]
    #[track_caller]
    pub fn get<T: Element<Kind: kind::Readable>>(&self) -> Option<&'w T> {
        self.value(TypeInfo::of::<T>())?.downcast()
    }

    /// Whether the entity has that type.
    #[inline(always)]
    #[track_caller]
    pub fn has_type(&self, info: &TypeInfo) -> bool {
        self.barred.check(info);
        self.values.storage().has_at(self.location, info)
    }

    /// The entity's value of that type. A tag has none.
    #[inline(always)]
    #[track_caller]
    pub fn value(&self, info: &'static TypeInfo) -> Option<ValueRef<'w>> {
        self.barred.check(info);
        self.values.value(self.location, info)
    }
}

/// The handle, then a line for each type.
impl fmt::Display for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.id())?;
        self.types().try_for_each(|info| match self.value(info) {
            Some(value) => write!(f, "\n  {value:?}"),
            None => write!(f, "\n  {}", info.name()),
        })
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple(&self.id().to_string());
        for info in self.types() {
            match self.value(info) {
                Some(value) => tuple.field(&value),
                None => tuple.field(&format_args!("{}", info.name())),
            };
        }
        tuple.finish()
    }
}
