//! Gives the entities of an older saved game the types that their configs have gained since.
//!
//! A config's named archetype is saved with the types that it had then, which tells a type that is new
//! from one that an entity has lost in play. What has been given is noted as a further named archetype,
//! without entities, so that it is saved and rolled back with them.

use std::sync::Arc;

use mass::{Composition, Entity, Kind, TypeInfo, World};

use super::template::archetype_name;
use super::{Template, Templates};
use crate::Error;

/// How many entities' values are made at a time.
const BATCH: usize = 4096;

impl Templates {
    /// Gives each loaded entity the types that its config has gained since it was spawned, with the values
    /// that a new entity would get. Call it after a load. It returns how many entities gained something.
    ///
    /// The values that an entity has are left alone, and a type that it has lost does not come back. Add
    /// observers run as for any insert.
    ///
    /// # Errors
    /// If the world has no templates, or refuses a value. Calling it again goes on with the rest.
    pub fn upgrade(world: &mut World) -> Result<usize, Error> {
        let templates: Vec<Arc<Template>> =
            world.subsystem::<Self>().ok_or(Error::NoContent)?.0.values().cloned().collect();
        let mut count = 0;
        for template in templates {
            for name in (1..).map(|number| archetype_name(template.name(), number)) {
                if world.archetype_named(&name).is_none() {
                    break;
                }
                count += upgrade_archetype(world, &template, &name)?;
            }
        }
        Ok(count)
    }
}

fn upgrade_archetype(world: &mut World, template: &Template, name: &str) -> Result<usize, Error> {
    let (mut gained, mut note) = (template.composition().types().to_vec(), name.to_owned());
    while let Some(archetype) = world.archetype_named(&note) {
        let had = world.archetype_report(archetype)?.composition;
        gained.retain(|info| !had.contains(info));
        note.push('+');
    }
    if gained.is_empty() {
        return Ok(0);
    }
    let mut entities: Vec<Entity> = Vec::new();
    for report in world.occupancy().iter().filter(|it| it.name.as_deref() == Some(name)) {
        entities.extend(world.chunks_of(report.archetype)?.flat_map(|chunk| chunk.entities()));
    }
    let mut count = 0;
    for batch in entities.chunks(BATCH) {
        count += give(world, template, &gained, batch)?;
    }
    world.add_archetype(&note, &gained.into_iter().collect(), None)?;
    Ok(count)
}

/// Takes the values from new entities of the template, in a world that nobody observes.
fn give(
    world: &mut World,
    template: &Template,
    gained: &[&'static TypeInfo],
    entities: &[Entity],
) -> Result<usize, Error> {
    let mut builder = World::builder().seed(world.random_source().of(entities[0]).u64());
    if let Some(context) = world.context_name() {
        builder = builder.context(context, world.context_id());
    }
    let (mut scratch, mut count) = (builder.build()?, 0);
    for (&entity, model) in
        entities.iter().zip(template.spawn(&mut scratch, entities.len(), &[], None, |_| {})?)
    {
        // An observer of an earlier one may have destroyed it.
        let (Ok(own), model) = (world.entity(entity), scratch.entity(model)?) else { continue };
        let lacking: Composition =
            gained.iter().copied().filter(|info| !own.has_type(info)).collect();
        // A value without `Clone` was not in the config, and so is its type's default.
        let values = lacking
            .types()
            .iter()
            .filter(|it| it.kind() != Kind::Tag)
            .filter_map(|it| model.value(it)?.try_clone().ok());
        if !lacking.types().is_empty() {
            world.insert_dynamic(entity, &lacking, values)?;
            count += 1;
        }
    }
    Ok(count)
}
