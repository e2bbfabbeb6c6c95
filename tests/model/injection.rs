//! Panics at a random call of user code: a `Drop`, a `Clone`, a `Default` or an observer.
//!
//! How much of that step has happened is the world's to choose. So the model takes over the entities
//! and their links, and then all else must agree with them: queries, indexes, groups, the other end
//! of each link, and the count of values alive.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mass::prelude::*;

use crate::check::record_of;
use crate::direct::Follows;
use crate::model::{CHILD_OF, FOLLOWS, Links};
use crate::parts::Name;
use crate::trial::{Features, Trial};

thread_local!(static FUSE: Cell<Option<usize>> = const { Cell::new(None) });

struct Injected;

/// Every callback calls this.
pub fn maybe_panic() {
    match FUSE.take() {
        Some(0) => resume_unwind(Box::new(Injected)),
        left => FUSE.set(left.map(|left| left - 1)),
    }
}

fn links_of<R: Relation>(world: &World) -> Links {
    let (mut copy, links) = (Links::default(), world.links::<R>());
    for target in world.query::<Entity>().iter() {
        for source in links.sources(target) {
            assert!(world.contains(source) && copy.link(source, target));
        }
    }
    copy
}

impl Trial {
    /// Returns whether the step made enough calls to reach the panic.
    pub fn step_with_a_panic(&mut self) -> bool {
        let most = self.pick(&[2, 10, 100]);
        FUSE.set(Some(self.random.below(most)));
        let outcome = catch_unwind(AssertUnwindSafe(|| self.step()));
        let fired = FUSE.take().is_none();
        match outcome {
            Ok(()) => assert!(!fired, "a panic has not reached the caller"),
            Err(payload) if payload.is::<Injected>() => self.recover(),
            Err(payload) => resume_unwind(payload),
        }
        fired
    }

    fn recover(&mut self) {
        self.story.push("recover from a panic".to_owned());
        // It may report the refused links and repeated keys of the step that was cut short.
        _ = self.world.flush();
        let names = self.world.query::<(Entity, &Name)>();
        let late = names.iter().filter(|(entity, name)| {
            Name::by_key(&self.world, &name.key).expect("every key has a keeper") != *entity
        });
        let late: Vec<Entity> = late.map(|(entity, _)| entity).collect();
        self.world.remove_batch::<Name>(&late).unwrap();
        self.world.flush().unwrap();

        let world = &self.world;
        let living = world.query::<Entity>().iter().map(|it| (it, record_of(world, it))).collect();
        self.model.adopt(living, |entity| world.status(entity) == Status::Reserved);
        self.model.links[CHILD_OF] = links_of::<ChildOf>(world);
        self.model.links[FOLLOWS] = links_of::<Follows>(world);
        if self.features == Features::All {
            self.world.insert_subsystem(crate::watch::Sightings::default());
            self.groups.iter_mut().for_each(|read| _ = read(&mut self.world));
        }
        self.check_upkeep();
        self.check();
    }
}
