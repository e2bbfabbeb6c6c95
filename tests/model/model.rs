//! What a world should hold and report, kept in the plainest way. It uses nothing of Mass but the
//! handles and the names of events.

use std::collections::{BTreeMap, BTreeSet};

use mass::{Entity, GroupChange};

use crate::parts::Slot;
use crate::watch::{Event, GROUPS, Sighting};

/// The value of each type that an entity has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record(pub [Option<u32>; Slot::ALL.len()]);

impl Record {
    pub fn of(slots: &[Slot], number: u32) -> Self {
        Self(Slot::ALL.map(|slot| slots.contains(&slot).then(|| slot.value(number))))
    }

    pub fn get(&self, slot: Slot) -> Option<u32> {
        self.0[slot as usize]
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.get(slot).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Insert,
    InsertIfAbsent,
    Set,
    Remove,
    /// From the first slot to the second.
    Swap,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub entity: Entity,
    pub verb: Verb,
    pub slots: Vec<Slot>,
    pub number: u32,
}

impl Edit {
    fn result(&self, mut record: Record) -> Record {
        if self.verb == Verb::Swap {
            if record.0[self.slots[0] as usize].take().is_some() {
                record.0[self.slots[1] as usize] = Some(0);
            }
            return record;
        }
        for &slot in &self.slots {
            let (old, new) = (record.get(slot), slot.value(self.number));
            record.0[slot as usize] = match self.verb {
                Verb::Insert => Some(new),
                Verb::InsertIfAbsent => old.or(Some(new)),
                Verb::Set => old.and(Some(new)),
                Verb::Remove | Verb::Swap => None,
            };
        }
        record
    }
}

/// The links of one relation as (source, target), in the order of linking.
#[derive(Default)]
pub struct Links(Vec<(Entity, Entity)>);

impl Links {
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.0.iter().find(|link| link.0 == source).map(|link| link.1)
    }

    pub fn sources(&self, target: Entity) -> Vec<Entity> {
        self.0.iter().filter(|link| link.1 == target).map(|link| link.0).collect()
    }

    pub fn descendants(&self, root: Entity) -> Vec<Entity> {
        let subtree = |source| [vec![source], self.descendants(source)].concat();
        self.sources(root).into_iter().flat_map(subtree).collect()
    }

    /// Returns false for a cycle.
    pub fn link(&mut self, source: Entity, target: Entity) -> bool {
        if source == target || self.descendants(source).contains(&target) {
            return false;
        }
        if self.target(source) != Some(target) {
            self.unlink(source);
            self.0.push((source, target));
        }
        true
    }

    pub fn unlink(&mut self, source: Entity) {
        self.0.retain(|link| link.0 != source);
    }
}

/// The places of the two relations in `Model::links`.
pub const CHILD_OF: usize = 0;
pub const FOLLOWS: usize = 1;

#[derive(Default)]
pub struct Model {
    pub living: BTreeMap<Entity, Record>,
    pub reserved: Vec<Entity>,
    pub dead: Vec<Entity>,
    pub links: [Links; 2],
    /// The entities that have had their primary key since before this step, and so must keep it.
    pub settled: BTreeSet<Entity>,
    /// The rest is what has happened since the last check.
    pub sightings: Vec<Sighting>,
    pub group_changes: [Vec<(Entity, GroupChange)>; GROUPS.len()],
    pub small_written: BTreeSet<Entity>,
    /// Those that have gained `Wide`, and those whose `Wide` is new or different, if that is known.
    pub wide_changes: Option<[BTreeSet<Entity>; 2]>,
    issued: BTreeSet<Entity>,
}

impl Model {
    pub fn reserve(&mut self, entity: Entity) {
        assert!(self.issued.insert(entity), "the handle {entity} is given out twice");
        self.reserved.push(entity);
    }

    pub fn spawn(&mut self, entity: Entity, record: Record) {
        self.reserve(entity);
        self.build(entity, record);
    }

    pub fn build(&mut self, entity: Entity, record: Record) {
        self.reserved.retain(|&it| it != entity);
        self.change(entity, Some(record), &[]);
    }

    /// Returns whether the entity is alive.
    pub fn edit(&mut self, edit: &Edit) -> bool {
        let Some(&before) = self.living.get(&edit.entity) else { return false };
        let mut overwritten = edit.slots.clone();
        overwritten
            .retain(|&slot| matches!(edit.verb, Verb::Insert | Verb::Set) && before.has(slot));
        self.change(edit.entity, Some(edit.result(before)), &overwritten);
        true
    }

    /// A write in place, of which no observer and no group hears.
    pub fn write(&mut self, entity: Entity, slot: Slot, new: impl Fn(u32) -> u32) {
        let Some(value) = self.living.get_mut(&entity).and_then(|it| it.0[slot as usize].as_mut())
        else {
            return;
        };
        let old = std::mem::replace(value, new(*value));
        if slot == Slot::Name && old != *value {
            self.settled.remove(&entity);
        } else if slot == Slot::Small {
            self.small_written.insert(entity);
        } else if let (Slot::Wide, true, Some([_, changed])) =
            (slot, old != *value, &mut self.wide_changes)
        {
            changed.insert(entity);
        }
    }

    /// Destroys them with their descendants, and returns how many of them were alive.
    pub fn despawn(&mut self, entities: &[Entity]) -> usize {
        let mut doomed: BTreeSet<Entity> =
            entities.iter().copied().filter(|it| self.living.contains_key(it)).collect();
        let alive = doomed.len();
        doomed.extend(entities.iter().flat_map(|&it| self.links[CHILD_OF].descendants(it)));
        for links in &mut self.links {
            links.0.retain(|link| !doomed.contains(&link.0) && !doomed.contains(&link.1));
        }
        doomed.iter().for_each(|&entity| self.change(entity, None, &[]));
        self.dead.extend(doomed);
        alive
    }

    fn change(&mut self, entity: Entity, after: Option<Record>, overwritten: &[Slot]) {
        let before = match after {
            Some(record) => self.living.insert(entity, record),
            None => self.living.remove(&entity),
        };
        let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
        let mut see = |event, record: Record| {
            self.sightings.push(Sighting { entity, event, owned: record.get(Slot::Owned) });
        };
        for slot in Slot::ALL {
            match (old.has(slot), new.has(slot)) {
                (false, true) => see(Event::Added(slot), new),
                (true, false) => see(Event::Removed(slot), old),
                _ => {}
            }
        }
        match (before, after) {
            (None, _) => see(Event::Spawned, new),
            (_, None) => see(Event::Despawned, old),
            _ => {}
        }

        for (group, changes) in GROUPS.iter().zip(&mut self.group_changes) {
            let is_in = |record: Option<Record>| record.is_some_and(group.matches);
            let change = match (is_in(before), is_in(after)) {
                (false, true) => GroupChange::Entered,
                (true, false) => GroupChange::Left,
                (true, true) if group.values.iter().any(|it| overwritten.contains(it)) => {
                    GroupChange::Updated
                }
                _ => continue,
            };
            changes.push((entity, change));
        }

        if old.get(Slot::Name) != new.get(Slot::Name) {
            self.settled.remove(&entity);
        }
        if let Some([added, changed]) = &mut self.wide_changes {
            match (old.get(Slot::Wide), new.get(Slot::Wide)) {
                (_, None) => _ = (added.remove(&entity), changed.remove(&entity)),
                (None, _) => _ = (added.insert(entity), changed.insert(entity)),
                (old, new) => changed.extend((old != new).then_some(entity)),
            }
        }
        if !new.has(Slot::Small) {
            self.small_written.remove(&entity);
        } else if !old.has(Slot::Small) || overwritten.contains(&Slot::Small) {
            self.small_written.insert(entity);
        }
    }

    /// Takes these as the living entities, and forgets what has happened since the last check.
    pub fn adopt(
        &mut self,
        living: BTreeMap<Entity, Record>,
        is_reserved: impl Fn(Entity) -> bool,
    ) {
        let known: Vec<Entity> = self.living.keys().chain(&self.reserved).copied().collect();
        for &entity in living.keys().filter(|it| !known.contains(it)) {
            assert!(self.issued.insert(entity), "the handle {entity} is given out twice");
        }
        let gone = known.into_iter().filter(|it| !living.contains_key(it));
        let (reserved, dead): (Vec<_>, Vec<_>) = gone.partition(|&it| is_reserved(it));
        self.dead.extend(dead);
        (self.living, self.reserved) = (living, reserved);
        (self.sightings, self.group_changes, self.small_written, self.wide_changes) =
            Default::default();
    }

    /// By handle.
    pub fn those(&self, test: impl Fn(Record) -> bool) -> Vec<Entity> {
        self.living.iter().filter(|(_, record)| test(**record)).map(|(&entity, _)| entity).collect()
    }

    /// The holders of each primary key that has several.
    pub fn repeated_keys(&self) -> BTreeMap<u32, Vec<Entity>> {
        let mut holders = BTreeMap::<u32, Vec<Entity>>::new();
        for (&entity, record) in &self.living {
            if let Some(key) = record.get(Slot::Name) {
                holders.entry(key).or_default().push(entity);
            }
        }
        holders.retain(|_, holders| holders.len() > 1);
        holders
    }

    /// Whether a primary key would be repeated after the edits and with the new records.
    pub fn would_repeat_a_key(&self, edits: &[Edit], new: &[Record]) -> bool {
        let mut living = self.living.clone();
        for edit in edits {
            living.entry(edit.entity).and_modify(|record| *record = edit.result(*record));
        }
        let mut seen = BTreeSet::new();
        living.values().chain(new).filter_map(|it| it.get(Slot::Name)).any(|key| !seen.insert(key))
    }
}
