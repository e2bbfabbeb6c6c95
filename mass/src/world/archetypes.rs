//! Named archetypes, and spawning into them.

use std::hash::BuildHasher;
use std::mem::ManuallyDrop;

use super::builder::check_chunk_bytes;
use crate::meta::KeyMap;
use crate::query::{Env, Plan, QueryData, Span, Walk};
use crate::storage::{ArchetypeId, Bundle, FamilyId, Mode, Packs, Source, parts_of};
use crate::{Composition, Entity, Error, World};

/// A handle to one archetype of one world. [`World::archetype_report`] describes it.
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
        types.types().iter().try_for_each(|info| self.meet(info))?;
        let elements = types.types().iter().map(|info| self.storage.register(info)).collect();
        let family = self.storage.add_family(Some(name.to_owned()), chunk_bytes);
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
            self.storage.chunk(self.storage.slots.locate(entity)?.chunk).archetype,
        ))
    }

    pub(crate) fn composition(&self, id: ArchetypeId) -> Composition {
        self.storage
            .archetype(id)
            .elements
            .iter()
            .map(|&element| self.storage.info(element))
            .collect()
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
        let mut packs = self.pack(id, bundles.into_iter())?;
        self.spawn_packs(id, &mut packs)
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
        let mut packs = self.pack(id, std::iter::once(bundle))?;
        let edit = self.edit_of(Mode::Insert, packs.parts(), &[])?;
        let root = self.storage.root_of(id);
        self.check_reserved(reserved)?;
        // SAFETY: one bundle of the edit, and the handle is reserved.
        unsafe { self.spawn_one(root, edit, &mut packs.values(), Some(reserved)) }.map(drop)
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
        let mut plan = Plan::standing_alone::<D, ()>(self)?;
        self.check_room(count)?;
        let mut packs = self.pack(id, std::iter::repeat_n(common, count))?;
        let edit = self.edit_of(Mode::Insert, packs.parts(), &[])?;
        let root = self.storage.root_of(id);
        let edge = self.storage.edge_from(root, edit);
        let to = self.storage.edge(edge).to;
        if !plan.matches(&self.storage, to) {
            let (data, types) =
                (crate::meta::short_name(std::any::type_name::<D>()), self.composition(to));
            return Err(Error::InvalidAccess {
                message: format!(
                    "`create` cannot fill `{data}`, since the entities have only {types}"
                ),
            });
        }

        let (mut entities, mut values) = (Vec::new(), packs.values());
        // SAFETY: the packs are bundles of the edit. The plan is bound for `D`, the spans are the new
        // rows of its one entry, and the world is borrowed exclusively.
        unsafe {
            self.admit_handles(edit, &values, count)?;
            self.births(root, edit, Some(&mut entities), &mut |births| {
                births.keeps_runs = true;
                births.add_all(&mut values, count);
                let storage = &births.world.storage;
                plan.usages().for_each(|(info, _)| births.world.listeners.will_write(info));
                for run in births.runs.iter() {
                    if plan.focus(storage, run.chunk) {
                        let (span, per_row) =
                            ([Span::new(0, run.start, run.len)], !D::ACCESS.shape().slices);
                        Walk::over(storage, &plan, &span).visit::<D>(
                            Env::at(storage.now()),
                            per_row,
                            &mut fill,
                        );
                    }
                }
            });
        }
        self.settle();
        Ok(entities)
    }

    pub(crate) fn check_room(&mut self, count: usize) -> Result<(), Error> {
        if count <= self.storage.slots.available() {
            return Ok(());
        }
        Err(Error::InvalidSetting {
            message: format!("the world has too few entity indexes left for {count} more"),
        })
    }

    /// Completes each bundle to the types of the archetype.
    fn pack<B: Bundle>(
        &self,
        id: ArchetypeId,
        bundles: impl Iterator<Item = B>,
    ) -> Result<Packs, Error> {
        let given = parts_of::<B>();
        let mut parts: Vec<_> = given.iter().map(|part| (part.info, part.form)).collect();
        self.composition(id).complete(&mut parts)?;
        let mut packs = Packs::new(&parts);
        for bundle in bundles {
            let start = (&raw const bundle).cast::<u8>();
            let source = |nth: usize| {
                given
                    .get(nth)
                    .map_or(Source::Default, |part| Source::Move(start.wrapping_add(part.offset)))
            };
            // SAFETY: the first parts are the bundle's, which is forgotten once they have moved.
            unsafe { packs.push(source) };
            let _ = ManuallyDrop::new(bundle);
        }
        Ok(packs)
    }

    pub(crate) fn spawn_packs(
        &mut self,
        into: ArchetypeId,
        packs: &mut Packs,
    ) -> Result<Vec<Entity>, Error> {
        let edit = self.edit_of(Mode::Insert, packs.parts(), &[])?;
        let root = self.storage.root_of(into);
        let (count, mut values, mut entities) = (packs.len(), packs.values(), Vec::new());
        // SAFETY: the packs are bundles of the edit.
        unsafe {
            self.admit(edit, None, &values, count)?;
            self.births(root, edit, Some(&mut entities), &mut |births| {
                births.add_all(&mut values, count)
            });
        }
        self.settle();
        Ok(entities)
    }
}
