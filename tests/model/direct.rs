//! The steps that change the structure by a direct call.

use std::collections::BTreeSet;

use mass::Error;
use mass::prelude::*;

use crate::model::{CHILD_OF, Edit, FOLLOWS, Record, Verb};
use crate::parts::*;
use crate::trial::Trial;

/// A relation that does not cascade.
pub struct Follows;

impl Relation for Follows {}

pub const VERBS: [Verb; 5] =
    [Verb::Insert, Verb::Insert, Verb::InsertIfAbsent, Verb::Set, Verb::Remove];

impl Trial {
    fn expect_births(&mut self, result: Result<Vec<Entity>, Error>, records: &[Record]) {
        self.story.push(format!("spawn like {:?}: {result:?}", records.first()));
        if self.model.would_repeat_a_key(&[], records) {
            return assert!(matches!(result, Err(Error::DuplicateKey { .. })));
        }
        let entities = result.unwrap();
        assert_eq!(entities.len(), records.len());
        entities
            .iter()
            .zip(records)
            .for_each(|(&entity, &record)| self.model.spawn(entity, record));
    }

    pub fn spawn_one<B: Sample>(&mut self) {
        let number = self.number();
        let result = self.world.try_spawn(B::from_number(number));
        self.expect_births(result.map(|entity| vec![entity]), &[Record::of(&B::slots(), number)]);
    }

    pub fn spawn_many<B: Sample>(&mut self) {
        let (first, most) = (self.number(), self.pick(&[4, 20, 70]));
        let numbers = first..first + self.random.below(most) as u32;
        let mut records: Vec<_> = numbers.clone().map(|it| Record::of(&B::slots(), it)).collect();
        let bundles = numbers.map(B::from_number);
        let result = if self.random.chance(0.25) {
            records.iter_mut().for_each(|it| _ = it.0[Slot::Small as usize].get_or_insert(0));
            self.world.spawn_in(self.world.archetype_named("named").unwrap(), bundles)
        } else {
            self.world.try_spawn_batch(bundles)
        };
        self.expect_births(result, &records);
    }

    pub fn clone_one(&mut self) {
        let original = self.target();
        let result = self.world.clone_entity(original);
        match self.model.living.get(&original) {
            Some(&record) => self.expect_births(result.map(|entity| vec![entity]), &[record]),
            None => assert!(result.is_err()),
        }
    }

    pub fn reserve_or_release(&mut self) {
        self.story.push("reserve or release".to_owned());
        (0..self.random.below(4)).for_each(|_| self.model.reserve(self.world.reserve()));
        if let Some(entity) = self.model.reserved.pop_if(|_| self.random.chance(0.5)) {
            self.world.release(entity).unwrap();
            self.model.dead.push(entity);
        }
    }

    pub fn build_reserved<B: Sample>(&mut self) {
        let (other, number) = (self.target(), self.number());
        let entity = self.model.reserved.first().copied().unwrap_or(other);
        let record = Record::of(&B::slots(), number);
        self.story.push(format!("build {entity} as {record:?}"));
        let result = self.world.build(entity, B::from_number(number));
        if !self.model.reserved.contains(&entity) {
            assert!(matches!(result, Err(Error::NotReserved { .. })));
        } else if self.model.would_repeat_a_key(&[], &[record]) {
            assert!(matches!(result, Err(Error::DuplicateKey { .. })));
        } else {
            result.unwrap();
            self.model.build(entity, record);
        }
    }

    /// `result` is how many entities the call has reached.
    fn expect_edits(&mut self, result: Result<usize, Error>, edits: &[Edit]) {
        self.story.push(format!("{} edits like {:?}: {result:?}", edits.len(), edits.first()));
        if self.model.would_repeat_a_key(edits, &[]) {
            return assert!(matches!(result, Err(Error::DuplicateKey { .. })));
        }
        let reached: BTreeSet<_> =
            edits.iter().filter(|edit| self.model.edit(edit)).map(|edit| edit.entity).collect();
        assert_eq!(result.unwrap(), reached.len());
    }

    pub fn edit_one<B: Sample>(&mut self) {
        let (entity, verb, number) = (self.target(), self.pick(&VERBS), self.number());
        let result = match verb {
            Verb::Insert => self.world.insert(entity, B::from_number(number)),
            Verb::InsertIfAbsent => self.world.insert_if_absent(entity, B::from_number(number)),
            Verb::Set => self.world.set(entity, B::from_number(number)),
            _ => self.world.remove::<B>(entity),
        };
        self.expect_edits(reached(result), &[Edit { entity, verb, slots: B::slots(), number }]);
    }

    pub fn edit_many<B: Sample>(&mut self) {
        let (targets, verb, number) = (self.targets(), self.pick(&VERBS), self.number());
        if verb == Verb::Insert && self.random.chance(0.5) {
            let pairs = targets.into_iter().zip(number..);
            let result =
                self.world.insert_each(pairs.clone().map(|(it, n)| (it, B::from_number(n))));
            let edit = |(entity, number)| Edit { entity, verb, slots: B::slots(), number };
            return self.expect_edits(result, &pairs.map(edit).collect::<Vec<_>>());
        }
        let result = match verb {
            Verb::Insert => self.world.insert_batch(&targets, B::from_number(number)),
            Verb::InsertIfAbsent => {
                self.world.insert_batch_if_absent(&targets, B::from_number(number))
            }
            Verb::Set => self.world.set_batch(&targets, B::from_number(number)),
            _ => self.world.remove_batch::<B>(&targets),
        };
        self.expect_edits(result, &once_each(&targets, verb, &B::slots(), number));
    }

    pub fn change_tags(&mut self) {
        use Slot::{Blue as B, Red as R};
        let (one, many) = (self.target(), self.targets());
        let (result, edits) = match self.random.below(4) {
            0 => (
                reached(self.world.swap_tags::<Red, Blue>(one)),
                once_each(&[one], Verb::Swap, &[R, B], 0),
            ),
            1 => (
                self.world.swap_tags_batch::<Red, Blue>(&many),
                once_each(&many, Verb::Swap, &[R, B], 0),
            ),
            2 => (
                self.world.swap_tags_batch::<Blue, Red>(&many),
                once_each(&many, Verb::Swap, &[B, R], 0),
            ),
            _ => (self.world.tag_batch::<Blue>(&many), once_each(&many, Verb::Insert, &[B], 0)),
        };
        self.expect_edits(result, &edits);
    }

    pub fn despawn_one(&mut self) {
        let entity = self.target();
        self.story.push(format!("despawn {entity}"));
        assert_eq!(reached(self.world.despawn(entity)).unwrap(), self.model.despawn(&[entity]));
    }

    pub fn despawn_many(&mut self) {
        let targets = self.targets();
        self.story.push(format!("despawn {targets:?}"));
        assert_eq!(self.world.despawn_batch(&targets), self.model.despawn(&targets));
    }

    pub fn relink(&mut self) {
        if self.random.chance(0.5) {
            self.relink_by::<ChildOf>(CHILD_OF);
        } else {
            self.relink_by::<Follows>(FOLLOWS);
        }
    }

    /// Two entities that are often related already, so that deep trees and cycles come up.
    pub fn ends_of_a_link(&mut self, relation: usize) -> (Entity, Entity) {
        let among = self.pick(&[12, 30]).min(self.model.living.len());
        let oldest = |trial: &mut Self| {
            let nth = trial.random.below(among);
            trial.model.living.keys().nth(nth).copied().filter(|_| trial.random.chance(0.8))
        };
        let source = oldest(self).unwrap_or_else(|| self.target());
        let below = self.model.links[relation].descendants(source).pop();
        let target = below.filter(|_| self.random.chance(0.2)).or_else(|| oldest(self));
        (source, target.unwrap_or_else(|| self.target()))
    }

    fn relink_by<R: Relation>(&mut self, relation: usize) {
        let (source, target) = self.ends_of_a_link(relation);
        self.story.push(format!("relink {source} and {target} in relation {relation}"));
        let links = &mut self.model.links[relation];
        if self.random.chance(0.15) {
            assert_eq!(self.world.unlink::<R>(source), links.target(source));
            return links.unlink(source);
        }
        let result = self.world.link::<R>(source, target);
        if ![source, target].iter().all(|it| self.model.living.contains_key(it)) {
            assert_eq!(reached(result).unwrap(), 0);
        } else if links.link(source, target) {
            result.unwrap();
        } else {
            assert!(matches!(result, Err(Error::RelationCycle { .. })));
        }
    }
}

/// Makes the result of a call on one entity look like that of a batch.
fn reached(result: Result<(), Error>) -> Result<usize, Error> {
    match result {
        Err(Error::Dead { .. } | Error::Reserved { .. }) => Ok(0),
        _ => result.map(|()| 1),
    }
}

fn once_each(targets: &[Entity], verb: Verb, slots: &[Slot], number: u32) -> Vec<Edit> {
    let distinct = BTreeSet::from_iter(targets.iter().copied());
    distinct
        .into_iter()
        .map(|entity| Edit { entity, verb, slots: slots.to_vec(), number })
        .collect()
}
