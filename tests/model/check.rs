//! Comparing all that a world shows with the model.

use std::collections::{BTreeMap, BTreeSet};

use mass::Status;
use mass::prelude::*;

use crate::direct::Follows;
use crate::ledger;
use crate::model::{CHILD_OF, FOLLOWS, Record};
use crate::parts::*;
use crate::trial::{Features, Trial};
use crate::watch::{GROUPS, Sightings};

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

pub fn record_of(world: &World, entity: Entity) -> Record {
    let view = world.entity(entity).unwrap();
    let alive = |counted: &ledger::Counted, value| {
        assert!(counted.is_alive(), "{entity} has a value that was dropped");
        value
    };
    Record(Slot::ALL.map(|slot| match slot {
        Slot::Small => view.get::<Small>().map(|it| it.0),
        Slot::Owned => view.get::<Owned>().map(|it| alive(&it.1, it.0)),
        Slot::Wide => view.get::<Wide>().map(|it| it.0[7]),
        Slot::Red => view.has::<Red>().then_some(0),
        Slot::Blue => view.has::<Blue>().then_some(0),
        Slot::Lit => view.has::<Lit>().then_some(0),
        Slot::Look => view.get::<Look>().map(|it| alive(&it.1, it.0)),
        Slot::Gait => view.get::<Gait>().map(|it| it.0),
        Slot::Bounds => view.get::<Bounds>().map(|it| alive(&it.0, 0)),
        Slot::Team => view.get::<Team>().map(|it| it.id),
        Slot::Name => view.get::<Name>().map(|it| it.key),
    }))
}

impl Trial {
    pub fn check(&mut self) {
        self.story.push("check".to_owned());
        self.check_entities();
        self.check_queries();
        self.check_changes();
        if self.features == Features::All {
            self.check_observers();
            self.check_groups();
            self.check_indexes();
            self.check_links::<ChildOf>(CHILD_OF);
            self.check_links::<Follows>(FOLLOWS);
        }
    }

    /// What only holds right after a flush.
    pub fn check_upkeep(&self) {
        let looks = self.model.living.values().filter_map(|it| it.get(Slot::Look));
        assert_eq!(ledger::alive(Slot::Look), BTreeSet::from_iter(looks).len());
        let chunks = self.world.query::<(&[Entity], &Bounds)>().iter().count();
        assert_eq!(ledger::alive(Slot::Bounds), chunks);
    }

    fn check_entities(&self) {
        let (world, model) = (&self.world, &self.model);
        assert_eq!(world.len(), model.living.len());
        for (&entity, &record) in &model.living {
            assert_eq!(record_of(world, entity), record, "{entity}");
        }
        assert!(model.reserved.iter().all(|&it| world.status(it) == Status::Reserved));
        assert!(model.dead.iter().rev().take(200).all(|&it| world.status(it) == Status::Dead));
        assert_eq!(ledger::alive(Slot::Owned), model.those(|it| it.has(Slot::Owned)).len());
    }

    fn check_queries(&self) {
        let (world, model) = (&self.world, &self.model);
        assert_eq!(sorted(world.query::<Entity>().iter()), model.those(|_| true));

        let query = world.query::<(Entity, &Small, Option<&Owned>)>().filtered::<Without<Blue>>();
        let found =
            query.iter().map(|(entity, small, owned)| (entity, small.0, owned.map(|it| it.0)));
        let expected = model.living.iter().filter(|(_, it)| !it.has(Slot::Blue));
        let expected = expected
            .filter_map(|(&entity, it)| Some((entity, it.get(Slot::Small)?, it.get(Slot::Owned))));
        assert_eq!(sorted(found), Vec::from_iter(expected));

        for (entities, wide) in world.query::<(&[Entity], &[Wide])>().iter() {
            assert!(wide.as_ptr().is_aligned() && !entities.is_empty());
            for (entity, wide) in entities.iter().zip(wide) {
                assert_eq!(wide.0.map(Some), [model.living[entity].get(Slot::Wide); 8]);
            }
        }

        let lit = model.those(|it| it.has(Slot::Lit));
        assert_eq!(sorted(world.query::<Entity>().filtered::<With<Lit>>().iter()), lit);
        let runs = world.query::<(&[Entity], Has<Lit>)>();
        assert_eq!(sorted(runs.iter().filter(|it| it.1.get()).flat_map(|it| it.0.to_vec())), lit);
        let dark = world.query::<Entity>().filtered::<(With<Small>, Without<Lit>)>().entities();
        assert_eq!(sorted(dark), model.those(|it| it.has(Slot::Small) && !it.has(Slot::Lit)));

        let mut shared = 0;
        for look in world.shared_values::<Look>() {
            let value = world.shared(&look).unwrap().0;
            let members = model.those(|it| it.get(Slot::Look) == Some(value));
            assert_eq!(sorted(world.members(&look).unwrap()), members);
            assert_eq!(sorted(world.query::<Entity>().sharing(&look).iter()), members);
            shared += members.len();
        }
        assert_eq!(shared, model.those(|it| it.has(Slot::Look)).len());
    }

    fn check_changes(&mut self) {
        let changed = |cursor: &mut ChangeCursor| {
            self.world.query::<Entity>().filtered::<Changed<Small>>().since(cursor).entities()
        };
        let seen = BTreeSet::from_iter(changed(&mut self.cursor));
        assert_eq!(self.model.small_written.difference(&seen).next(), None, "a write is missed");
        assert_eq!(changed(&mut self.cursor), []);
        self.model.small_written.clear();

        let mut cursor = self.exact_cursor;
        let added =
            self.world.query::<Entity>().filtered::<Added<Wide>>().since(&mut cursor).entities();
        let changed =
            self.world.query::<Entity>().filtered::<Changed<Wide>>().since(&mut self.exact_cursor);
        let seen = [BTreeSet::from_iter(added), BTreeSet::from_iter(changed.entities())];
        // After a panic the model does not know what has happened.
        if let Some(expected) = self.model.wide_changes.replace(Default::default()) {
            assert_eq!(seen, expected);
        }
    }

    fn check_observers(&mut self) {
        let seen = self.world.subsystem_mut::<Sightings>().unwrap().0.drain(..);
        assert_eq!(sorted(seen), sorted(self.model.sightings.drain(..)));
    }

    fn check_groups(&mut self) {
        for (at, (twin, read)) in GROUPS.iter().zip(&mut self.groups).enumerate() {
            let (members, mut events) = read(&mut self.world);
            assert_eq!(sorted(members), self.model.those(twin.matches), "group {at}");
            // The order among entities is the world's to choose, and a stable sort keeps the rest.
            let mut expected = std::mem::take(&mut self.model.group_changes[at]);
            events.sort_by_key(|event| event.0);
            expected.sort_by_key(|event| event.0);
            assert_eq!(events, expected, "group {at}");
        }
    }

    fn check_indexes(&self) {
        for id in 0..TEAMS {
            let members = self.model.those(|it| it.get(Slot::Team) == Some(id));
            assert_eq!(Team::by_id(&self.world, &id), members, "team {id}");
        }
        let named = self.model.living.iter();
        let holders: BTreeMap<u32, Entity> =
            named.filter_map(|(&entity, it)| Some((it.get(Slot::Name)?, entity))).collect();
        for key in 0..KEYS {
            assert_eq!(Name::by_key(&self.world, &key), holders.get(&key).copied(), "key {key}");
        }
    }

    fn check_links<R: Relation>(&self, relation: usize) {
        let (links, expected) = (self.world.links::<R>(), &self.model.links[relation]);
        for &entity in self.model.living.keys().chain(self.model.dead.iter().rev().take(20)) {
            assert_eq!(links.target(entity), expected.target(entity));
            assert_eq!(Vec::from_iter(links.sources(entity)), expected.sources(entity));
            assert_eq!(Vec::from_iter(links.descendants(entity)), expected.descendants(entity));
        }
    }
}
