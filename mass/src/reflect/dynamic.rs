//! The world's registry of types, and its calls that take types and values at run time.

use std::mem::ManuallyDrop;

use super::value::check_clone;
use super::{Value, ValueMut, ValueRef};
use crate::meta::{Kind, TypeInfo};
use crate::storage::{ArchetypeId, Form, Mode, Packs, Part, Source, Values};
use crate::{Composition, Entity, EntityMut, EntityRef, Error, World};

/// One bundle of the values, and of the defaults of the other `types`.
fn pack(types: &Composition, values: impl IntoIterator<Item = Value>) -> Result<Packs, Error> {
    types.check()?;
    let values: Vec<Value> = values.into_iter().collect();
    let mut parts: Vec<_> = values.iter().map(|value| (value.info(), Form::Value)).collect();
    types.complete(&mut parts)?;
    let mut packs = Packs::new(&parts);
    // SAFETY: the first parts are the values, whose blocks are then freed without dropping them.
    unsafe {
        packs.push(|nth| {
            values.get(nth).map_or(Source::Default, |value| Source::Move(value.as_ref().data()))
        })
    };
    values.into_iter().for_each(|value| drop(value.into_block()));
    Ok(packs)
}

impl World {
    /// The types for entities that the world knows: those that it has been given, that its
    /// processors use, or that were [registered](Self::register).
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.storage.elements().iter().copied().filter(|info| info.kind.is_on_entity())
    }

    /// One of [`types`](Self::types), by its name or its full path.
    ///
    /// # Errors
    /// If no type has that name, or several do.
    pub fn type_named(&self, name: &str) -> Result<&'static TypeInfo, Error> {
        let found: Vec<_> =
            self.types().filter(|info| info.path() == name || info.name() == name).collect();
        let message = match found[..] {
            [info] => return Ok(info),
            [] => match self.types().find(|info| info.name().eq_ignore_ascii_case(name.trim())) {
                Some(near) => format!(
                    "the world knows no type named {name:?}; did you mean {:?}?",
                    near.name()
                ),
                None => {
                    format!("the world knows no type named {name:?}; call `register` for it first")
                }
            },
            _ => {
                let paths: Vec<&str> = found.iter().map(|info| info.path()).collect();
                format!(
                    "several types are named {name:?}; give one of their paths: {}",
                    paths.join(", ")
                )
            }
        };
        Err(Error::Name { message })
    }

    /// Makes an entity that has the `values`, and the defaults of the other `types`. A tag needs no
    /// `Default`.
    ///
    /// # Errors
    /// If a type has neither a value nor a default, or as [`try_spawn`](Self::try_spawn).
    pub fn spawn_dynamic(
        &mut self,
        types: &Composition,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Entity, Error> {
        Ok(self.spawn_packs(ArchetypeId::EMPTY, &mut pack(types, values)?)?[0])
    }

    /// Inserts the `values`, and the defaults of the other `types`.
    ///
    /// # Errors
    /// If a type has neither a value nor a default, or as [`insert`](Self::insert).
    pub fn insert_dynamic(
        &mut self,
        entity: Entity,
        types: &Composition,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<(), Error> {
        let mut packs = pack(types, values)?;
        let edit = self.edit_of(Mode::Insert, packs.parts(), &[])?;
        // SAFETY: one bundle of the edit.
        unsafe { self.edit_one(entity, edit, &mut packs.values()) }
    }

    /// Takes the types from the entity. Those that it lacks are skipped.
    ///
    /// # Errors
    /// If the entity is not alive, or no entity can have one of the types.
    pub fn remove_dynamic(&mut self, entity: Entity, types: &Composition) -> Result<(), Error> {
        types.check()?;
        let parts: Vec<Part> =
            types.types().iter().map(|&info| Part { info, offset: 0, form: Form::Name }).collect();
        let edit = self.edit_of(Mode::Insert, &[], &parts)?;
        // SAFETY: the edit brings no values.
        unsafe { self.edit_one(entity, edit, &mut Values::none()) }
    }

    /// The entities that have `all` the types and `none` of the others.
    pub fn query_dynamic<'w>(
        &'w self,
        all: &Composition,
        none: &Composition,
    ) -> impl Iterator<Item = EntityRef<'w>> + use<'w> {
        let storage = &self.storage;
        let matches = |&id: &ArchetypeId| {
            let has = |info: &&TypeInfo| {
                storage.element(info.id).is_some_and(|it| storage.archetype(id).has(it))
            };
            all.types().iter().all(has) && !none.types().iter().any(has)
        };
        let archetypes: Vec<_> =
            (0..storage.archetypes().len() as u32).map(ArchetypeId).filter(matches).collect();
        let chunks = archetypes.into_iter().flat_map(|id| storage.chunks_of(id));
        chunks
            .flat_map(|id| storage.chunk(id).entities())
            .filter_map(|&entity| self.entity(entity).ok())
    }

    /// As [`query_dynamic`](Self::query_dynamic), lending each entity to `each` to write.
    pub fn query_dynamic_mut(
        &mut self,
        all: &Composition,
        none: &Composition,
        mut each: impl FnMut(EntityMut<'_>),
    ) {
        for entity in self.query_dynamic(all, none).map(|view| view.id()).collect::<Vec<_>>() {
            self.entity_mut(entity).into_iter().for_each(&mut each);
        }
    }

    /// Makes an entity with clones of this one's fragments, and the same tags, shared values and
    /// archetype name. Its links are not copied.
    ///
    /// # Errors
    /// If it is not alive, has a fragment without `Clone`, or has a primary key or a unique fragment.
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, Error> {
        let view = self.entity(entity)?;
        let (storage, chunk) = (&self.storage, self.storage.chunk(view.location.chunk));
        let archetype = storage.archetype(chunk.archetype);
        let (mut parts, mut tokens) = (Vec::new(), Vec::new());
        for &element in &archetype.elements {
            let (info, shared) = (storage.info(element), storage.shared_in(chunk, element));
            tokens.push(shared.map(|id| storage.shared.token(id)));
            parts.push(match info.kind {
                Kind::Fragment => (info, check_clone(info).map(|()| Form::Value)?),
                _ => (info, if shared.is_some() { Form::Handle } else { Form::Name }),
            });
        }
        let source = |nth: usize| match (&tokens[nth], view.value(parts[nth].0)) {
            (Some(token), _) => Source::Move(std::ptr::from_ref(token).cast()),
            (None, Some(value)) => Source::Clone(value.data()),
            (None, None) => Source::Default,
        };
        let mut packs = Packs::new(&parts);
        // SAFETY: the entity's own values, and tokens that are forgotten once they have moved.
        unsafe { packs.push(source) };
        tokens.into_iter().for_each(|token| _ = ManuallyDrop::new(token));
        Ok(self.spawn_packs(chunk.archetype, &mut packs)?[0])
    }
}

impl<'w> EntityRef<'w> {
    /// The types that the entity has.
    pub fn composition(&self) -> Composition {
        self.world.composition(self.world.storage.chunk(self.location.chunk).archetype)
    }

    /// Whether the entity has that type.
    pub fn has_type(&self, info: &TypeInfo) -> bool {
        let storage = &self.world.storage;
        let archetype = storage.archetype(storage.chunk(self.location.chunk).archetype);
        storage.element(info.id).is_some_and(|element| archetype.has(element))
    }

    /// The entity's value of that type. A tag has none.
    pub fn value(&self, info: &'static TypeInfo) -> Option<ValueRef<'w>> {
        let place =
            self.world.storage.value_at(self.location, info).filter(|_| info.kind != Kind::Tag)?;
        // SAFETY: the entity has it, and nothing writes while the world is borrowed.
        Some(unsafe { ValueRef::from_raw(info, place.data) })
    }
}

impl EntityMut<'_> {
    /// The entity's value of that type, to write. A tag and a const shared fragment have none.
    pub fn value_mut(&mut self, info: &'static TypeInfo) -> Option<ValueMut<'_>> {
        if matches!(info.kind, Kind::Tag | Kind::ConstSharedFragment) {
            return None;
        }
        let data = self.world.lend(self.id(), self.location, info)?;
        // SAFETY: the entity has it, and the world is borrowed exclusively.
        Some(unsafe { ValueMut::from_raw(info, data) })
    }
}
