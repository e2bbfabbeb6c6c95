//! The step that records commands in any order, and expects them to be applied kind by kind, with
//! the edits of each entity in the order recorded.

use mass::prelude::*;

use crate::direct::{Follows, VERBS};
use crate::model::{CHILD_OF, Edit, FOLLOWS, Record, Verb};
use crate::parts::*;
use crate::trial::{Features, Trial};

/// Tells which command has spawned an entity, since that gives no handle.
#[derive(Fragment, Clone)]
struct Birth(usize, usize);

/// Commands, and the same sorted by kind for the model.
#[derive(Default)]
struct Script {
    commands: Commands,
    id: usize,
    /// Named again and again, so that the order for one entity matters.
    favourites: Vec<Entity>,
    spawns: Vec<Record>,
    builds: Vec<(Entity, Record)>,
    edits: Vec<Edit>,
    links: Vec<(usize, Entity, Option<Entity>)>,
    despawns: Vec<Entity>,
}

impl Trial {
    pub fn apply_buffer(&mut self) {
        let favourites = (0..3).map(|_| self.target()).collect();
        let mut script = Script { id: self.story.len(), favourites, ..Script::default() };
        let mut joined = Commands::new();
        for _ in 0..self.pick(&[1, 4, 25]) {
            self.record_any(&mut script);
            if self.random.chance(0.2) {
                joined.append(&mut script.commands);
            }
        }
        joined.append(&mut script.commands);
        self.story.push(format!("a buffer of {} commands", joined.len()));
        if self.random.chance(0.05) {
            return drop(joined);
        }
        let skipped_before = self.world.skipped_commands();
        let result = self.world.apply(&mut joined);
        assert!(joined.is_empty());

        let mut born = Vec::from_iter(self.world.query::<(Entity, &Birth)>().iter());
        born.retain(|(_, birth)| birth.0 == script.id);
        assert_eq!(born.len(), script.spawns.len());
        born.iter().for_each(|(entity, birth)| self.model.spawn(*entity, script.spawns[birth.1]));
        script.builds.iter().for_each(|&(entity, record)| self.model.build(entity, record));
        let mut skipped = script.edits.iter().filter(|edit| !self.model.edit(edit)).count();
        let mut cycles = 0;
        for (relation, source, target) in script.links {
            let alive = target.iter().chain([&source]).all(|it| self.model.living.contains_key(it));
            match target {
                _ if !alive => skipped += 1,
                Some(target) => {
                    cycles += usize::from(!self.model.links[relation].link(source, target));
                }
                None => self.model.links[relation].unlink(source),
            }
        }
        skipped += script.despawns.len() - self.model.despawn(&script.despawns);
        assert_eq!(self.world.skipped_commands() - skipped_before, skipped as u64);
        self.judge_flush(result, cycles);
    }

    fn record_any(&mut self, script: &mut Script) {
        let entity =
            if self.random.chance(0.6) { self.pick(&script.favourites) } else { self.target() };
        let edit = |verb, slots: &[Slot]| {
            let slots = slots.to_vec();
            move |&entity: &Entity| Edit { entity, verb, slots: slots.clone(), number: 0 }
        };
        match self.random.below(20) {
            0 | 1 => with_any_bundle!(self.record_spawn(script)),
            2 => with_any_bundle!(self.record_build(script)),
            3 => {
                script.commands.despawn(entity);
                script.despawns.push(entity);
            }
            4 if self.random.chance(0.2) => {
                let targets = self.targets();
                script.commands.despawn_batch(&targets);
                script.despawns.extend(targets);
            }
            12 => {
                let targets = self.targets();
                script.commands.swap_tags_batch::<Lit, Red>(&targets);
                script.edits.extend(targets.iter().map(edit(Verb::Swap, &[Slot::Lit, Slot::Red])));
            }
            13 => {
                script.commands.swap_tags::<Blue, Lit>(entity);
                script.edits.push(edit(Verb::Swap, &[Slot::Blue, Slot::Lit])(&entity));
            }
            5 | 6 => {
                script.commands.swap_tags::<Red, Blue>(entity);
                script.edits.push(edit(Verb::Swap, &[Slot::Red, Slot::Blue])(&entity));
            }
            7 => {
                let targets = self.targets();
                script.commands.swap_tags_batch::<Blue, Red>(&targets);
                script.edits.extend(targets.iter().map(edit(Verb::Swap, &[Slot::Blue, Slot::Red])));
            }
            8 => {
                let targets = self.targets();
                script.commands.tag_batch::<Red>(&targets);
                script.edits.extend(targets.iter().map(edit(Verb::Insert, &[Slot::Red])));
            }
            9 => {
                let targets = self.targets();
                with_any_bundle!(self.record_edits(script, &targets));
            }
            10 if self.features == Features::All => self.record_link::<ChildOf>(script, CHILD_OF),
            11 if self.features == Features::All => self.record_link::<Follows>(script, FOLLOWS),
            _ => with_any_bundle!(self.record_edits(script, &[entity])),
        }
    }

    fn record_spawn<B: Sample>(&mut self, script: &mut Script) {
        for _ in 0..self.pick(&[1, 12]) {
            let number = self.number();
            script.commands.spawn((Birth(script.id, script.spawns.len()), B::from_number(number)));
            script.spawns.push(Record::of(&B::slots(), number));
        }
    }

    fn record_build<B: Sample>(&mut self, script: &mut Script) {
        let (entity, number) = (self.world.reserve(), self.number());
        self.model.reserve(entity);
        script.favourites.push(entity);
        script.commands.build(entity, B::from_number(number));
        script.builds.push((entity, Record::of(&B::slots(), number)));
    }

    fn record_edits<B: Sample>(&mut self, script: &mut Script, targets: &[Entity]) {
        let (verb, number) = (self.pick(&VERBS), self.number());
        let (commands, bundle) = (&mut script.commands, B::from_number(number));
        match (verb, targets) {
            (Verb::Insert, &[entity]) => commands.insert(entity, bundle),
            (Verb::Insert, _) => commands.insert_batch(targets, bundle),
            (Verb::InsertIfAbsent, &[entity]) => commands.insert_if_absent(entity, bundle),
            (Verb::InsertIfAbsent, _) => commands.insert_batch_if_absent(targets, bundle),
            (Verb::Set, &[entity]) => commands.set(entity, bundle),
            (Verb::Set, _) => commands.set_batch(targets, bundle),
            (_, &[entity]) => commands.remove::<B>(entity),
            (_, _) => commands.remove_batch::<B>(targets),
        }
        let edit = |&entity| Edit { entity, verb, slots: B::slots(), number };
        script.edits.extend(targets.iter().map(edit));
    }

    fn record_link<R: Relation>(&mut self, script: &mut Script, relation: usize) {
        let (source, target) = self.ends_of_a_link(relation);
        let target = Some(target).filter(|_| self.random.chance(0.8));
        match target {
            Some(target) => script.commands.link::<R>(source, target),
            None => script.commands.unlink::<R>(source),
        }
        script.links.push((relation, source, target));
    }
}
