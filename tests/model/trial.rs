//! One seeded run: a world beside its model, and the choice of each step and its targets.

use mass::Error;
use mass::prelude::*;

use crate::model::{Edit, Model, Verb};
use crate::parts::*;
use crate::watch::{self, GROUPS, Reader};

/// Above this many entities, a trial destroys some before it goes on.
const CROWDED: usize = 250;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Features {
    /// Nothing listens, so the world takes its shortest paths.
    Storage,
    All,
}

pub struct Trial {
    pub world: World,
    pub model: Model,
    pub random: Random,
    pub features: Features,
    pub groups: Vec<Reader>,
    pub cursor: ChangeCursor,
    pub exact_cursor: ChangeCursor,
    pub story: Vec<String>,
    seed: u64,
}

impl Trial {
    pub fn new(seed: u64, chunk_bytes: usize, features: Features) -> Self {
        let builder = World::builder().chunk_bytes(chunk_bytes).first_index(seed as u32 % 2 * 1000);
        let (mut world, mut groups) = (builder.build().unwrap(), Vec::new());
        world.add_archetype("named", &Composition::of::<Small>(), Some(512)).unwrap();
        if features == Features::All {
            watch::install_observers(&mut world);
            groups.extend(GROUPS.iter().map(|twin| (twin.open)(&mut world)));
        }
        Self {
            world,
            model: Model::default(),
            random: Random::new(seed),
            features,
            groups,
            cursor: ChangeCursor::new(),
            exact_cursor: ChangeCursor::new(),
            story: Vec::new(),
            seed,
        }
    }

    pub fn step(&mut self) {
        self.model.settled = self.model.living.keys().copied().collect();
        match self.random.below(24) {
            _ if self.model.living.len() > CROWDED => self.despawn_many(),
            0 | 1 => with_any_bundle!(self.spawn_one()),
            2..=4 => with_any_bundle!(self.spawn_many()),
            5 => self.reserve_or_release(),
            6 => with_any_bundle!(self.build_reserved()),
            7 => self.clone_one(),
            8..=10 => with_any_bundle!(self.edit_one()),
            11..=13 => with_any_bundle!(self.edit_many()),
            14 => self.change_tags(),
            15 => self.despawn_one(),
            16 if self.random.chance(0.5) => self.despawn_many(),
            17..=19 => self.apply_buffer(),
            20 | 21 if self.features == Features::All => (0..8).for_each(|_| self.relink()),
            _ => self.write_in_place(),
        }
        // A flush or a look-up after every step would hide what is only caught up with lazily.
        if self.random.chance(0.15) || !self.model.repeated_keys().is_empty() {
            let result = self.world.flush();
            self.judge_flush(result, 0);
        }
        if self.random.chance(0.2) {
            self.check();
        }
    }

    /// A flush must report the refused links and each repeated key, and nothing else. The keys are
    /// then taken from those who came late.
    pub fn judge_flush(&mut self, result: Result<(), Error>, cycles: usize) {
        let (errors, omitted) = match result {
            Ok(()) => (Vec::new(), 0),
            Err(Error::Several { errors, omitted, .. }) => (errors, omitted),
            Err(error) => (vec![error], 0),
        };
        let repeated = self.model.repeated_keys();
        let late: usize = repeated.values().map(|holders| holders.len() - 1).sum();
        let count = |test: fn(&Error) -> bool| errors.iter().filter(|it| test(it)).count();
        assert_eq!(errors.len() + omitted, cycles + late, "{errors:?} for {repeated:?}");
        assert_eq!(count(|it| matches!(it, Error::RelationCycle { .. })), cycles);
        assert_eq!(count(|it| matches!(it, Error::DuplicateKey { .. })) + omitted, late);
        self.check_upkeep();

        for (key, holders) in repeated {
            let keeper = Name::by_key(&self.world, &key).unwrap();
            assert!(holders.contains(&keeper));
            for entity in holders.into_iter().filter(|&it| it != keeper) {
                assert!(!self.model.settled.contains(&entity), "{entity} has lost its key {key}");
                self.world.remove::<Name>(entity).unwrap();
                self.model.edit(&Edit {
                    entity,
                    verb: Verb::Remove,
                    slots: Name::slots(),
                    number: 0,
                });
            }
        }
    }

    pub fn number(&mut self) -> u32 {
        self.random.below(1_000_000) as u32
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.below(options.len())]
    }

    /// Mostly a living entity; else a dead or a reserved one, or one that never was.
    pub fn target(&mut self) -> Entity {
        let (model, random) = (&self.model, &mut self.random);
        let found = match random.below(16) {
            0 => model.dead.get(random.below(model.dead.len())),
            1 => model.reserved.get(random.below(model.reserved.len())),
            _ => model.living.keys().nth(random.below(model.living.len())),
        };
        found.copied().or(Entity::from_bits(7 << 32 | 0xff_ffff)).unwrap()
    }

    /// Whole chunks, runs of rows, scattered rows, or any handles with repeats.
    pub fn targets(&mut self) -> Vec<Entity> {
        let all = self.world.query::<Entity>();
        let mut targets = match self.random.below(6) {
            0 => all.filtered::<With<Red>>().entities(),
            1 => all.filtered::<(With<Small>, Without<Blue>)>().entities(),
            2 => all.iter().skip(self.random.below(self.world.len())).take(40).collect(),
            3 => all.iter().filter(|_| self.random.chance(0.3)).collect(),
            4 => self.model.those(|it| it.has(Slot::Owned)),
            _ => (0..self.random.below(20)).map(|_| self.target()).collect(),
        };
        match self.random.below(8) {
            0 => targets.reverse(),
            1 => targets.extend_from_within(..targets.len() / 2),
            _ => {}
        }
        targets
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let last = &self.story[self.story.len().saturating_sub(12)..];
            eprintln!("seed {}, after:\n{}", self.seed, last.join("\n"));
        }
    }
}
