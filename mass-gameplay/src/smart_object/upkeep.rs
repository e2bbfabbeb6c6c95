//! Keeping the registry in step with the entities, whichever way they come, move and go.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::registry::{Object, SlotState};
use super::{FoundSlot, SlotId, SmartObjectTrait, SmartObjectUserTrait, SmartObjects};
use crate::{Navigation, Spawning, TasksAbandoned, Thinking, Transform};

/// Sent to a user whose slot has gone, because its object was destroyed or given another definition.
#[derive(Signal, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlotLost {
    /// The slot that it held.
    pub slot: SlotId,
}

pub(super) struct SmartObjectPlugin;

impl Plugin for SmartObjectPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder
            .subsystem(SmartObjects::default())
            .require::<add_objects>()
            .require::<remove_objects>()
            .require::<add_users>()
            .require::<remove_users>()
            .require::<track_objects>()
            .require::<relabel_users>()
            .require::<release_abandoned>()
    }
}

fn intern<T: Clone + PartialEq>(known: &mut Vec<T>, value: &T) -> usize {
    known.iter().position(|it| it == value).unwrap_or_else(|| {
        known.push(value.clone());
        known.len() - 1
    })
}

impl SmartObjects {
    pub(super) fn attach(&mut self, entity: Entity, object: Object) {
        for index in 0..object.slots.len() {
            let place = self.definitions[object.definition].place(index, object.transform);
            let (slot, position) = (SlotId { object: entity, index }, place.position);
            self.cells.insert(self.cells.cell(position.truncate()), (slot, position));
        }
        self.objects.insert(entity, object);
    }

    fn detach(&mut self, entity: Entity) -> Option<Object> {
        let object = self.objects.remove(&entity)?;
        for index in 0..object.slots.len() {
            let place = self.definitions[object.definition].place(index, object.transform);
            let (slot, position) = (SlotId { object: entity, index }, place.position.truncate());
            self.cells.retain(self.cells.cell(position), |it| it.0 != slot);
        }
        Some(object)
    }

    fn evict(&mut self, entity: Entity, commands: &mut Commands) {
        let states = self.detach(entity).map(|object| object.slots).unwrap_or_default();
        for holder in states.iter().filter_map(|state| state.holder) {
            if let Some(slot) = self.users.get_mut(&holder).and_then(|user| user.slot.take()) {
                commands.signal(holder, SlotLost { slot });
            }
        }
    }

    /// Adds the objects, or brings them up to date.
    fn put(&mut self, (entities, transforms, value): Objects<'_>, commands: &mut Commands) {
        let definition = intern(&mut self.definitions, value);
        for (&entity, &transform) in entities.iter().zip(transforms) {
            let slots = match self.objects.get(&entity).filter(|it| it.definition == definition) {
                Some(known) if known.transform == transform => continue,
                Some(_) => self.detach(entity).map(|object| object.slots).unwrap_or_default(),
                None => {
                    self.evict(entity, commands);
                    vec![SlotState::default(); value.slots.len()]
                }
            };
            self.attach(entity, Object { definition, transform, slots });
        }
    }

    fn put_users(&mut self, entities: &[Entity], value: &SmartObjectUserTrait) {
        let kind = intern(&mut self.kinds, value);
        entities.iter().for_each(|&entity| self.users.entry(entity).or_default().kind = kind);
    }
}

type Objects<'a> = (&'a [Entity], &'a [Transform], &'a SmartObjectTrait);

#[observer(manual, add = SmartObjectTrait)]
fn add_objects(objects: Objects<'_>, all: &mut SmartObjects, commands: &mut Commands) {
    all.put(objects, commands);
}

#[observer(manual, remove = SmartObjectTrait)]
fn remove_objects(entities: &[Entity], all: &mut SmartObjects, commands: &mut Commands) {
    entities.iter().for_each(|&entity| all.evict(entity, commands));
}

#[observer(manual, add = SmartObjectUserTrait)]
fn add_users(entities: &[Entity], user: &SmartObjectUserTrait, all: &mut SmartObjects) {
    all.put_users(entities, user);
}

#[observer(manual, remove = SmartObjectUserTrait)]
fn remove_users(entities: &[Entity], all: &mut SmartObjects) {
    for entity in entities {
        all.release(*entity);
        all.users.remove(entity);
    }
}

#[processor(manual, after = Spawning, before = (Thinking, Navigation))]
fn track_objects(
    moved: Query<Objects<'_>, Changed<Transform>>,
    redefined: Signals<Updated<With<SmartObjectTrait>>>,
    objects: Query<Objects<'_>>,
    all: &mut SmartObjects,
    commands: &mut Commands,
    time: &Time,
) {
    all.now = time.elapsed();
    let redefined = redefined.entities().filter_map(|entity| objects.get(entity));
    moved.iter().chain(redefined).for_each(|objects| all.put(objects, commands));
}

#[processor(manual, on = Updated<With<SmartObjectUserTrait>>, after = Spawning, before = (Thinking, Navigation))]
fn relabel_users(entity: Entity, user: &SmartObjectUserTrait, all: &mut SmartObjects) {
    all.put_users(&[entity], user);
}

/// Releases the slot that an abandoned task has claimed. A slot that the game claimed for the agent
/// stays claimed.
#[processor(manual, on = TasksAbandoned, after = track_objects, before = (Thinking, Navigation))]
fn release_abandoned(entity: Entity, found: &FoundSlot, all: &mut SmartObjects) {
    if all.slot_of(entity) == found.slot() {
        all.release(entity);
    }
}
