//! The world's registry of types, and its calls that take types and values at run time.

use crate::meta::{Kind, Source, TypeInfo, Value, ValueMut};
use crate::storage::{ArchetypeId, Batch, DynamicBundles, Location, ToggleSet};
use crate::{Composition, Entities, Entity, EntityMut, EntityRef, Error, World};

/// One bundle of the values, and of the defaults of the other `types`.
fn bundle_of(
    types: &Composition,
    values: impl IntoIterator<Item = Value>,
) -> Result<DynamicBundles, Error> {
    types.check()?;
    let values: Vec<Value> = values.into_iter().collect();
    let defaults = types.defaults_beside(&values.iter().map(Value::info).collect::<Vec<_>>())?;
    Ok(DynamicBundles::from_values(values, &defaults))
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
        Ok(self.spawn_dynamic_bundles(ArchetypeId::EMPTY, &mut bundle_of(types, values)?)?[0])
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
        let mut bundle = bundle_of(types, values)?;
        let batch = self.insertion(&mut bundle)?;
        self.edit_entity(entity, batch)
    }

    /// Takes the types from the entity. Those that it lacks are skipped.
    ///
    /// # Errors
    /// If the entity is not alive, or no entity can have one of the types.
    pub fn remove_dynamic(&mut self, entity: Entity, types: &Composition) -> Result<(), Error> {
        types.check()?;
        types.types().iter().try_for_each(|info| self.register_type(info))?;
        let edit = self.storage.edit_by_names(&[], types.types())?;
        self.edit_entity(entity, Batch::without_values(edit))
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
            let may_have = |info: &&TypeInfo| has(info) || storage.toggle_for(info).is_some();
            all.types().iter().all(may_have) && !none.types().iter().any(has)
        };
        let archetypes: Vec<_> =
            (0..storage.archetypes().len() as u32).map(ArchetypeId).filter(matches).collect();
        let [on, off]: [ToggleSet; 2] = [all, none]
            .map(|it| it.types().iter().filter_map(|info| storage.toggle_for(info)).collect());
        archetypes.into_iter().flat_map(|id| storage.chunks_of(id)).flat_map(move |chunk| {
            let entities = storage.chunk(chunk).entities();
            let view = move |row: u32| {
                Entities::of(self).at(entities[row as usize], Location { chunk, row })
            };
            storage.rows_with(chunk, on, off).map(view)
        })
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
        let (view, location) = (self.entity(entity)?, self.locate(entity)?);
        let (storage, chunk) = (&self.storage, self.storage.chunk(location.chunk));
        let (archetype, mut handles, mut sources) = (chunk.archetype(), Vec::new(), Vec::new());
        for element in storage.types_at(location) {
            let info = storage.info(element);
            match (storage.shared_in(chunk, element), view.value(info)) {
                (Some(id), _) => handles.push((info, storage.shared.token(id))),
                (None, Some(value)) if info.kind == Kind::Fragment => {
                    sources.push(info.check_clone().map(|()| Source::Clone(value))?);
                }
                (None, _) => sources.push(Source::Name(info)),
            }
        }
        let mut bundle = DynamicBundles::from_handles(handles, &sources);
        Ok(self.spawn_dynamic_bundles(archetype, &mut bundle)?[0])
    }
}

impl EntityMut<'_> {
    /// The entity's value of that type, to write. A tag and a const shared fragment have none.
    pub fn value_mut(&mut self, info: &'static TypeInfo) -> Option<ValueMut<'_>> {
        if matches!(info.kind, Kind::Tag | Kind::ConstSharedFragment) {
            return None;
        }
        self.world.value_mut(self.id(), self.location, info)
    }
}
