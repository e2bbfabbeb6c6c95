//! The pipeline for entities that are destroyed, with those that their despawn cascades to.
//!
//! The observers of a cascade are all told before any of it goes, so each finds the links and the
//! values as they were.

use super::listeners::Told;
use super::{Change, Transition, World, WorldCell};
use crate::memory::Paged;
use crate::storage::{ChunkId, Location, Rows, Taken};
use crate::{Entity, Error};

/// Adds to the list the entities that must go with one that is destroyed, but not theirs in turn.
type Dependants = fn(WorldCell<'_>, Entity, &mut Vec<Entity>);

/// What relations do in a despawn. No listener could, since they add entities to it and change the world.
#[derive(Clone, Copy, Default)]
pub(crate) struct LinkHooks {
    /// `None` until the world has a relation that cascades.
    pub dependants: Option<Dependants>,
    /// Cuts the links of rows that are about to go, and touches no value. `None` without a relation.
    pub cut: Option<fn(&mut World, ChunkId, Rows<'_>)>,
}

/// The entities that a list of despawns will destroy. It keeps its memory.
#[derive(Default)]
pub(crate) struct Victims {
    /// Each once, with its dependants right after it.
    all: Vec<Entity>,
    /// By slot: zero, or one more than the position of the despawn that destroys it.
    causes: Paged<u32>,
    /// The slots that have a cause.
    marked: Vec<usize>,
    stack: Vec<Entity>,
}

impl Victims {
    pub fn find(&mut self, world: &World, targets: &[Entity]) {
        let slots = &world.storage.slots;
        self.all.clear();
        self.marked.drain(..).for_each(|slot| *self.causes.entry(slot) = 0);

        for (cause, &target) in (1..).zip(targets).filter(|(_, it)| slots.locate(**it).is_some()) {
            self.stack.push(target);
            while let Some(entity) = self.stack.pop() {
                let noted = self.causes.entry(slots.position(entity));
                if *noted == 0 {
                    *noted = cause;
                    self.all.push(entity);
                    self.marked.push(slots.position(entity));
                    let below = self.stack.len();
                    world
                        .link_hooks
                        .dependants
                        .inspect(|add| add(world.cell(), entity, &mut self.stack));
                    self.stack[below..].reverse();
                }
            }
        }
    }

    /// Whether one of the first `count` despawns destroys the entity, which is alive.
    pub fn is_among_first(&self, world: &World, count: usize, entity: Entity) -> bool {
        let cause = self.causes.get(world.storage.slots.position(entity));
        cause.is_some_and(|&cause| (1..=count).contains(&(cause as usize)))
    }
}

impl World {
    /// Destroys an entity, then what cascades from it.
    #[inline]
    pub(crate) fn despawn_one(&mut self, entity: Entity) -> Result<(), Error> {
        let Location { chunk, row } = self.locate(entity)?;
        if self.link_hooks.dependants.is_some() {
            self.despawn_many(&[entity]);
        } else {
            self.despawn_rows(chunk, Rows::one(row), Told::All, None);
        }
        Ok(())
    }

    /// Destroys an entity and nothing else. Its fragments are added to `taken`.
    pub(crate) fn despawn_taking(&mut self, Location { chunk, row }: Location, taken: Taken<'_>) {
        self.despawn_rows(chunk, Rows::one(row), Told::All, taken);
    }

    /// Destroys each target in turn, then what cascades from them. Returns how many of the targets
    /// were not alive.
    pub(crate) fn despawn_many(&mut self, targets: &[Entity]) -> usize {
        let Some(dependants) = self.link_hooks.dependants else {
            return self.despawn_listed(targets, Told::All);
        };
        let mut victims = std::mem::take(&mut self.victims);
        let cascades = targets.iter().any(|&entity| {
            dependants(self.cell(), entity, &mut victims.stack);
            victims.stack.drain(..).len() > 0
        });
        let missing = if !cascades {
            self.despawn_listed(targets, Told::All)
        } else {
            victims.find(self, targets);
            let observed = if self.listeners.is_empty() { &[] } else { &victims.all[..] };
            self.for_each_row_set(observed, usize::MAX, |world, chunk, rows, _| {
                world.notify_despawn(chunk, rows, Told::Observers);
                rows.len()
            });
            let missing = self.despawn_listed(targets, Told::Bookkeeping);
            self.despawn_listed(&victims.all, Told::Bookkeeping);
            missing
        };
        self.victims = victims;
        missing
    }

    fn despawn_listed(&mut self, targets: &[Entity], told: Told) -> usize {
        self.transfer_row_sets(targets, usize::MAX, &mut |world, chunk, rows, _| {
            world.despawn_rows(chunk, rows, told, None);
            rows.len()
        })
    }

    #[inline(always)]
    fn notify_despawn(&mut self, chunk: ChunkId, rows: Rows<'_>, told: Told) {
        let transition = Transition::new(Some(self.storage.chunk(chunk).archetype()), None);
        if let Some(subscribers) = self.subscribers(transition) {
            self.notify_before(subscribers, told, Change { transition, chunk, rows });
        }
    }

    #[inline(always)]
    fn despawn_rows(&mut self, chunk: ChunkId, rows: Rows<'_>, told: Told, taken: Taken<'_>) {
        self.notify_despawn(chunk, rows, told);
        if let Some(cut) = self.link_hooks.cut {
            cut(self, chunk, rows);
        }
        self.storage.despawn(chunk, rows, taken);
    }
}
