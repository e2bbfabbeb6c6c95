//! Named archetypes, and spawning into them.

use std::hash::BuildHasher;

use super::builder::check_chunk_bytes;
use crate::change::{Written, short_of_its_hint};
use crate::meta::KeyMap;
use crate::query::{QueryData, RowVisitor};
use crate::storage::{ArchetypeId, Bundle, DynamicBundles, FamilyId};
use crate::{CommandKind, Commands, Composition, Entity, Error, World};

/// A handle to one archetype of one world. [`World::archetype_report`] describes it.
///
/// ```
/// use mass::prelude::*;
///
/// #[derive(Fragment, Default)]
/// struct Height(f32);
/// #[derive(Tag)]
/// struct Bird;
///
/// fn main() -> Result<(), mass::Error> {
///     let mut world = World::new();
///     let birds = world.add_archetype("birds", &Composition::of::<(Height, Bird)>(), Some(16 << 10))?;
///     world.create::<&mut Height>(birds, 5000, (), |height| height.0 = 20.0)?;
///
///     let report = world.archetype_report(birds)?;
///     assert_eq!((report.entities, report.bytes_per_entity, report.chunks), (5000, 12, 4));
///     Ok(())
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Archetype {
    world: u64,
    id: ArchetypeId,
    /// Of its name and types, since a load may give the id to another.
    hash: u64,
}

impl Archetype {
    pub(crate) fn new(world: &World, id: ArchetypeId) -> Self {
        let archetype = world.storage.archetype(id);
        let identity = (&world.storage.family(archetype.family).name, &archetype.elements);
        Self {
            world: world.id(),
            id,
            hash: KeyMap::<(), ()>::default().hasher().hash_one(identity),
        }
    }

    pub(crate) fn id_in(self, world: &World) -> Result<ArchetypeId, Error> {
        world.check_id(self.world, "Archetype")?;
        if self.id.index() < world.storage.archetypes().len() && Self::new(world, self.id) == self {
            return Ok(self.id);
        }
        Err(Error::Name {
            message: "this `Archetype` is from before a load; get it again with `archetype_named`"
                .to_owned(),
        })
    }
}

impl World {
    /// Makes a named archetype, with its own chunk size or the world's. Its entities keep the name
    /// and the size through every change of their types.
    ///
    /// ```
    /// use mass::prelude::*;
    ///
    /// #[derive(Fragment, Default)]
    /// struct Position(f32);
    ///
    /// let mut world = World::new();
    /// let birds = world.add_archetype("birds", &Composition::of::<Position>(), Some(16 << 10))?;
    /// let flock = world.create::<(Entity, &mut Position)>(birds, 3, (), |(entity, position)| {
    ///     position.0 = entity.index() as f32;
    /// })?;
    /// assert_eq!(world.get::<Position>(flock[2]).unwrap().0, 2.0);
    /// assert_eq!(world.archetype_named("birds"), Some(birds));
    /// # Ok::<(), mass::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is taken, the size is out of range, or no entity of this world can have a type.
    pub fn add_archetype(
        &mut self,
        name: &str,
        types: &Composition,
        chunk_bytes: Option<usize>,
    ) -> Result<Archetype, Error> {
        let chunk_bytes =
            chunk_bytes.unwrap_or(self.storage.family(FamilyId::default()).chunk_bytes);
        check_chunk_bytes(chunk_bytes)?;
        types.check()?;
        if self.archetype_named(name).is_some() {
            return Err(Error::Name {
                message: format!(
                    "there is an archetype named {name:?} already; choose another name, or get it with `archetype_named`"
                ),
            });
        }
        types.types().iter().try_for_each(|info| self.register_type(info))?;
        let elements = types.types().iter().map(|info| self.storage.register(info)).collect();
        let toggles =
            types.types().iter().filter_map(|info| self.storage.toggle_for(info)).collect();
        let family = self.storage.add_family(Some(name.to_owned()), chunk_bytes, toggles);
        let id = self.storage.archetype_with(family, elements);
        Ok(Archetype::new(self, id))
    }

    /// The archetype that was made with this name.
    pub fn archetype_named(&self, name: &str) -> Option<Archetype> {
        self.storage.archetype_named(name).map(|id| Archetype::new(self, id))
    }

    /// The archetype that a living entity is in now.
    pub fn archetype_of(&self, entity: Entity) -> Option<Archetype> {
        Some(Archetype::new(
            self,
            self.storage.chunk(self.storage.slots.locate(entity)?.chunk).archetype(),
        ))
    }

    /// The types that an entity which is spawned into the archetype gets.
    pub(crate) fn composition(&self, id: ArchetypeId) -> Composition {
        let (storage, archetype) = (&self.storage, self.storage.archetype(id));
        let family = Some(storage.family(archetype.family)).filter(|family| family.first == id);
        let toggles = storage
            .toggles()
            .filter(|&(toggle, _)| family.is_some_and(|it| it.toggles.has(toggle)));
        let elements =
            archetype.elements.iter().copied().chain(toggles.map(|(_, element)| element));
        elements.map(|element| storage.info(element)).collect()
    }

    /// Spawns an entity of the archetype for each bundle. What the bundle lacks comes from `Default`,
    /// and what it has besides is added.
    ///
    /// # Errors
    /// If a type that the bundle lacks has no `Default`, the archetype is another world's, or as
    /// [`try_spawn`](Self::try_spawn). Nothing changes then.
    pub fn spawn_in<B: Bundle>(
        &mut self,
        archetype: Archetype,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>, Error> {
        let id = archetype.id_in(self)?;
        let bundles = bundles.into_iter();
        let mut bundles =
            match self.check_room(bundles.size_hint().0, self.storage.table(id).row_bytes()) {
                Ok(()) => self.complete(id, bundles)?,
                Err(error) => self.complete(id, short_of_its_hint(bundles, error)?.into_iter())?,
            };
        self.spawn_dynamic_bundles(id, &mut bundles)
    }

    /// [`build`](Self::build), into the archetype as in [`spawn_in`](Self::spawn_in).
    ///
    /// # Errors
    /// As those two.
    pub fn build_in(
        &mut self,
        reserved: Entity,
        archetype: Archetype,
        bundle: impl Bundle,
    ) -> Result<(), Error> {
        let id = archetype.id_in(self)?;
        let mut bundles = self.complete(id, std::iter::once(bundle))?;
        let batch = self.insertion(&mut bundles)?;
        let root = self.storage.root_of(id);
        self.spawn_entity(root, batch, Some(reserved), |_, _| ()).map(drop)
    }

    /// Spawns `count` entities as [`spawn_in`](Self::spawn_in) does for clones of `common`, and has
    /// `fill` write them, entity by entity or in slices, before any observer runs.
    ///
    /// # Errors
    /// As [`spawn_in`](Self::spawn_in), or if the entities would not match `D`. A primary key that
    /// is repeated after `fill` is a fault of the next flush.
    pub fn create<D: QueryData>(
        &mut self,
        archetype: Archetype,
        count: usize,
        common: impl Bundle + Clone,
        mut fill: impl FnMut(D::Item<'_>),
    ) -> Result<Vec<Entity>, Error> {
        let id = archetype.id_in(self)?;
        let mut visitor = RowVisitor::<D>::new(self)?;
        self.check_room(count, self.storage.table(id).row_bytes())?;
        let mut bundles = self.complete(id, std::iter::repeat_n(common, count))?;
        let mut batch = self.insertion(&mut bundles)?;
        let root = self.storage.root_of(id);
        let edge = self.storage.edge_from(root, batch.edit());
        let to = self.storage.edge(edge).to;
        if !visitor.matches(&self.storage, to) {
            let (data, types) =
                (crate::meta::short_name(std::any::type_name::<D>()), self.composition(to));
            return Err(Error::InvalidAccess {
                message: format!(
                    "`create` cannot fill `{data}`, since the entities have only {types}"
                ),
            });
        }

        // The keys are not known until `fill` has run, so only the handles can be validated.
        self.validate_handles(&batch, count)?;
        visitor.types().for_each(|info| self.watchers.about_to_write(info, Written::Columns, None));
        let mut entities = Vec::new();
        self.spawn_many(root, batch.edit(), Some(&mut entities), &mut |new| {
            new.keep_rows();
            new.add_all(&mut batch, count);
            let (ranges, storage) = new.rows();
            ranges.iter().for_each(|&rows| visitor.visit(storage, rows, &mut fill));
        });
        self.finish_change();
        Ok(entities)
    }

    /// Completes each bundle to the types of the archetype.
    fn complete<B: Bundle>(
        &self,
        id: ArchetypeId,
        bundles: impl Iterator<Item = B>,
    ) -> Result<DynamicBundles, Error> {
        let defaults = self.composition(id).defaults_beside(Composition::of::<B>().types())?;
        Ok(DynamicBundles::from_bundles(bundles, &defaults))
    }

    /// Spawns the bundles as a direct call, in the family of an archetype.
    pub(crate) fn spawn_dynamic_bundles(
        &mut self,
        like: ArchetypeId,
        bundles: &mut DynamicBundles,
    ) -> Result<Vec<Entity>, Error> {
        let (count, mut batch) = (bundles.len(), self.insertion(bundles)?);
        let (root, mut entities) = (self.storage.root_of(like), Vec::new());
        self.validate(&batch, None, count)?;
        let edit = batch.edit();
        self.spawn_many(root, edit, Some(&mut entities), &mut |new| new.add_all(&mut batch, count));
        self.finish_change();
        Ok(entities)
    }
}

impl Commands {
    /// [`World::spawn_in`].
    pub fn spawn_in<B: Bundle>(
        &mut self,
        archetype: Archetype,
        bundles: impl IntoIterator<Item = B>,
    ) {
        let mut all = Vec::new();
        self.with_room_for(bundles.into_iter(), |_, bundle| all.push(bundle));
        self.try_as(CommandKind::Create, move |world| world.spawn_in(archetype, all).map(drop));
    }

    /// [`World::build_in`].
    pub fn build_in(&mut self, reserved: Entity, archetype: Archetype, bundle: impl Bundle) {
        self.try_as(CommandKind::Create, move |world| world.build_in(reserved, archetype, bundle));
    }
}
