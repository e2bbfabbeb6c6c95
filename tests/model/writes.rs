//! The steps that write values in place, by every route.

use mass::prelude::*;

use crate::model::{Edit, Record, Verb};
use crate::parts::*;
use crate::trial::{Features, Trial};

#[processor(parallel)]
fn count_up(small: &mut Small, _: With<Red>) {
    small.0 += 1;
}

#[processor(parallel)]
fn next_team(team: &mut Team, _: Without<Blue>) {
    team.id = (team.id + 1) % TEAMS;
}

/// Each entity takes a key that another is giving up.
#[processor(parallel)]
fn next_key(name: &mut Name) {
    name.key = (name.key + 1) % KEYS;
}

/// These run into the keys of the entities that stay.
#[processor]
fn next_key_if_red(names: &mut [Name], _: With<Red>) {
    names.iter_mut().for_each(|name| name.key = (name.key + 1) % KEYS);
}

/// Changes the odd ones, and writes the even ones as they are.
#[processor(parallel)]
fn round_up(wide: &mut Wide, _: Without<Lit>) {
    *wide = Wide(wide.0.map(|it| it.next_multiple_of(2)));
}

#[processor(parallel)]
fn light_the_odd(small: &Small, mut lit: Toggle<Lit>) {
    lit.set(small.0 % 2 == 1);
}

impl Trial {
    pub fn write_in_place(&mut self) {
        let route = self.random.below(if self.features == Features::All { 14 } else { 8 });
        let route = if route < 4 { route + 10 } else { route - 4 };
        let (entity, number) = (self.target(), self.number());
        self.story.push(format!("write by route {route}, with {entity} and {number}"));
        let is_red = |record: Record| record.has(Slot::Red);
        match route {
            0 => {
                self.world.get_mut(entity).into_iter().for_each(|it| *it = Small(number));
                self.model.write(entity, Slot::Small, |_| number);
            }
            1 => {
                let mut query = self.world.query_mut::<&mut Owned>();
                query.get_mut(entity).into_iter().for_each(|it| *it = Owned::from_number(number));
                self.model.write(entity, Slot::Owned, |_| number);
            }
            2 => {
                let query = self.world.query_mut::<&mut Small>();
                query.filtered::<With<Look>>().iter_mut().for_each(|small| small.0 ^= 1);
                self.write_all(|it| it.has(Slot::Look), Slot::Small, |old| old ^ 1);
            }
            3 => {
                self.write_all(is_red, Slot::Small, |old| old + 1);
                self.run::<count_up>();
            }
            4 => {
                for entity in self.targets() {
                    self.world
                        .get_mut(entity)
                        .into_iter()
                        .for_each(|it| *it = Team::from_number(number));
                    self.model.write(entity, Slot::Team, |_| number % TEAMS);
                }
            }
            5 => {
                let query = self.world.query_mut::<&mut Team>();
                query.filtered::<With<Red>>().for_each(|team| team.id = number % TEAMS);
                self.write_all(is_red, Slot::Team, |_| number % TEAMS);
            }
            6 => {
                self.write_all(|it| !it.has(Slot::Blue), Slot::Team, |old| (old + 1) % TEAMS);
                self.run::<next_team>();
            }
            7 => {
                for (entity, number) in self.targets().into_iter().zip(number..).take(20) {
                    self.world
                        .get_mut(entity)
                        .into_iter()
                        .for_each(|it| *it = Name::from_number(number));
                    self.model.write(entity, Slot::Name, |_| number % KEYS);
                }
            }
            8 => {
                self.write_all(|_| true, Slot::Name, |old| (old + 1) % KEYS);
                self.run::<next_key>();
            }
            10 => {
                self.world
                    .get_mut(entity)
                    .into_iter()
                    .for_each(|it: &mut Wide| it.0 = it.0.map(|it| it | 1));
                self.model.write(entity, Slot::Wide, |old| old | 1);
            }
            11 => {
                self.write_all(|it| !it.has(Slot::Lit), Slot::Wide, |old| old.next_multiple_of(2));
                self.run::<round_up>();
            }
            12 => {
                let query = self.world.query_mut::<&mut [Wide]>();
                query
                    .filtered::<With<Lit>>()
                    .for_each(|run| run.iter_mut().for_each(|it| it.0 = it.0.map(|it| it | 2)));
                self.write_all(|it| it.has(Slot::Lit), Slot::Wide, |old| old | 2);
            }
            13 => {
                for entity in self.model.those(|it| it.has(Slot::Small)) {
                    let is_odd = self.model.living[&entity].get(Slot::Small).unwrap() % 2 == 1;
                    let verb = if is_odd { Verb::Insert } else { Verb::Remove };
                    self.model.edit(&Edit { entity, verb, slots: Lit::slots(), number: 0 });
                }
                self.run::<light_the_odd>();
            }
            _ => {
                self.write_all(is_red, Slot::Name, |old| (old + 1) % KEYS);
                self.run::<next_key_if_red>();
            }
        }
    }

    fn write_all(&mut self, test: fn(Record) -> bool, slot: Slot, new: impl Fn(u32) -> u32) {
        self.model.those(test).into_iter().for_each(|entity| self.model.write(entity, slot, &new));
    }

    fn run<P: Processor>(&mut self) {
        let result = self.world.run::<P>(0.1);
        self.judge_flush(result, 0);
    }
}
