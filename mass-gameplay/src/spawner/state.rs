//! What spawners have made and have been asked for.

use std::collections::BTreeMap;

use mass::{Entity, Subsystem, World};
use serde::{Deserialize, Serialize};

use super::Spawner;
use crate::source::normalized;
use crate::{Error, Transform, limits};

/// Controls the spawners, from the host or from a processor. Snapshots save it.
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct Spawners(pub(super) BTreeMap<String, SpawnerState>);

impl Spawners {
    pub(crate) fn new(spawners: &[Spawner]) -> Self {
        Self(spawners.iter().map(|it| (it.name.clone(), SpawnerState::new(it))).collect())
    }

    /// The spawner of that name.
    ///
    /// # Errors
    /// If there is none. The error offers the nearest name.
    pub fn get(&self, name: &str) -> Result<&SpawnerState, Error> {
        self.0.get(&normalized(name)).ok_or_else(|| Error::unknown("spawner", name, self.0.keys()))
    }

    /// The spawner of that name, to give it a request.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn get_mut(&mut self, name: &str) -> Result<&mut SpawnerState, Error> {
        self.get(name)?;
        Ok(self.0.get_mut(&normalized(name)).expect("it was just found"))
    }

    /// All spawners, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &SpawnerState)> {
        self.0.iter().map(|(name, state)| (name.as_str(), state))
    }
}

/// One spawner at run time. It acts on a request when [`Spawning`](crate::Spawning) next runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpawnerState {
    /// The count that a scale of 1 stands for.
    base: usize,
    pub(super) count: usize,
    pub(super) origin: Transform,
    pub(super) started: bool,
    /// Whether it is to bring its entities to the count.
    pub(super) asked: bool,
    /// The count is to become this many more than there are.
    #[serde(default)]
    pub(super) more: Option<usize>,
    /// Whether its entities are to go first.
    pub(super) clearing: bool,
    /// How many times it has chosen points, so that each time has other random numbers.
    pub(super) rounds: u64,
    #[serde(rename = "broods")]
    pub(super) groups: BTreeMap<String, SpawnGroup>,
}

/// A spawner's entities of one config. The `u32`s are the generators that placed them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SpawnGroup {
    /// The spawned entities, oldest first. Some may have been destroyed since the last request.
    pub members: Vec<(Entity, u32)>,
    /// The points that are chosen and wait for a later frame. The last is used first.
    pub waiting: Vec<(Transform, u32)>,
    /// How many it has ever made, which numbers their random streams.
    pub made: u64,
}

impl SpawnGroup {
    /// Drops the waiting points and all members but the oldest `count`, and returns the members
    /// that it dropped.
    pub fn keep(&mut self, count: usize) -> Vec<Entity> {
        self.waiting = Vec::new();
        let leaving = self.members.split_off(count.min(self.members.len()));
        leaving.into_iter().map(|(entity, _)| entity).collect()
    }

    /// Where its members stand now, and where those that wait will.
    pub fn places<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a Transform> {
        let standing = self.members.iter().filter_map(|&(entity, _)| world.get(entity));
        standing.chain(self.waiting.iter().map(|(point, _)| point))
    }
}

impl SpawnerState {
    pub(super) fn new(spawner: &Spawner) -> Self {
        Self {
            base: spawner.count,
            count: spawner.count,
            origin: spawner.origin,
            started: !spawner.on_request,
            asked: !spawner.on_request,
            more: None,
            clearing: false,
            rounds: 0,
            groups: BTreeMap::new(),
        }
    }

    /// Brings its entities up to the count. On one that has started, this replaces the destroyed.
    pub fn start(&mut self) {
        (self.started, self.asked) = (true, true);
    }

    /// Destroys its entities, and no others, and stops until it is started again.
    pub fn despawn(&mut self) {
        (self.started, self.asked, self.more, self.clearing) = (false, false, None, true);
    }

    /// Changes the count. One that has started spawns more, or destroys its newest.
    ///
    /// # Errors
    /// If the count is past [`limits::ENTITIES`].
    pub fn set_count(&mut self, count: usize) -> Result<(), Error> {
        if count > limits::ENTITIES {
            return Err(Error::Count { count: count as f64 });
        }
        (self.count, self.asked, self.more) = (count, self.started, None);
        Ok(())
    }

    /// Starts it with a wave: that many entities beside those that live or have been asked for.
    /// The count becomes their sum.
    ///
    /// # Errors
    /// If that many more than the count are past [`limits::ENTITIES`].
    pub fn spawn_more(&mut self, count: usize) -> Result<(), Error> {
        let more = self.more.unwrap_or(0).saturating_add(count);
        let most = self.count.saturating_add(more);
        if most > limits::ENTITIES {
            return Err(Error::Count { count: most as f64 });
        }
        if self.asked && self.more.is_none() {
            self.count = most;
        } else {
            self.more = Some(more);
        }
        self.start();
        Ok(())
    }

    /// Sets the count to this multiple of the one that it was defined with, rounded.
    ///
    /// # Errors
    /// If the scale is negative or not finite, or as [`set_count`](Self::set_count).
    pub fn set_scale(&mut self, scale: f32) -> Result<(), Error> {
        let count = self.base as f64 * f64::from(scale);
        if scale < 0.0 || !(0.0..=limits::ENTITIES as f64).contains(&count) {
            return Err(Error::Count { count });
        }
        self.set_count(count.round() as usize)
    }

    /// Moves where the generators start from, for later requests.
    pub fn set_origin(&mut self, origin: Transform) {
        self.origin = origin;
    }

    /// How many entities it is to have once started.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether it has a request to act on, or entities that wait for a later frame.
    pub fn is_busy(&self) -> bool {
        self.asked || self.clearing || self.groups.values().any(|it| !it.waiting.is_empty())
    }

    /// Its living entities, by the name of their config and then oldest first.
    pub fn entities<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Entity> + 'a {
        let members = self.groups.values().flat_map(|group| &group.members);
        members.map(|&(entity, _)| entity).filter(|&entity| world.contains(entity))
    }
}
