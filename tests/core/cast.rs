//! The small types that the tests put on entities and in worlds.

use mass::prelude::*;

#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq)]
pub struct A(pub u32);

#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq)]
pub struct B(pub u32);

#[derive(Fragment, Clone, Debug, Default, PartialEq)]
pub struct Name(pub String);

#[derive(Tag, Clone, Copy)]
pub struct Red;

#[derive(Tag, Clone, Copy)]
pub struct Blue;

#[derive(SharedFragment, Clone, Debug, PartialEq)]
pub struct Team {
    #[mass(key)]
    pub id: u32,
    #[mass(skip)]
    pub score: u32,
}

pub fn team(id: u32) -> Team {
    Team { id, score: 0 }
}

#[derive(SharedFragment, Clone, Copy, Debug, PartialEq)]
#[mass(const, key)]
pub struct Speed(pub u32);

#[derive(ChunkFragment, Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally(pub u32);

/// What processors and observers have noted, in order.
#[derive(Subsystem, Default)]
pub struct Log(Vec<String>);

impl Log {
    pub fn note(&mut self, entry: impl ToString) {
        self.0.push(entry.to_string());
    }

    pub fn take(world: &mut World) -> Vec<String> {
        std::mem::take(&mut world.subsystem_mut::<Self>().unwrap().0)
    }
}

pub fn logged_world() -> World {
    let mut world = World::new();
    world.insert_subsystem(Log::default());
    world
}

/// A world whose chunks hold a few dozen entities, so that little data crosses many boundaries.
pub fn small_chunks() -> World {
    World::builder().chunk_bytes(1024).build().unwrap()
}

/// Every `A` of the world, sorted.
pub fn all_a(world: &World) -> Vec<u32> {
    let mut values: Vec<u32> = world.query::<&A>().iter().map(|a| a.0).collect();
    values.sort_unstable();
    values
}
