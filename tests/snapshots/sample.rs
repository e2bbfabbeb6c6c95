//! A small simulation with something in every section of the format. The fixtures hold it.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Fragment, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Villager {
    #[mass(primary_index)]
    pub name: String,
    pub friend: Option<Entity>,
    pub height: f32,
}

#[derive(Fragment, Default, Debug, PartialEq)]
#[mass(transient)]
pub struct Cache(pub u32);

#[derive(Tag)]
pub struct Elder;

#[derive(SharedFragment, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[mass(key)]
pub struct Guild(pub u8);

#[derive(ChunkFragment, Serialize, Deserialize, Clone, Copy, Default, Debug, PartialEq)]
pub struct Noise(pub u32);

#[derive(Subsystem, Serialize, Deserialize, Clone, Default, Debug, PartialEq)]
#[mass(saved)]
pub struct Diary {
    pub runs: u8,
    pub heard: Vec<u8>,
    pub changed: usize,
}

#[derive(Signal, Serialize, Deserialize, Clone)]
pub struct Call(pub u8);

#[processor]
fn listen(
    calls: Signals<Call>,
    changed: Query<&Villager, Changed<Villager>>,
    mut runs: Local<u8>,
    diary: &mut Diary,
) {
    *runs = runs.wrapping_add(1);
    *diary = Diary {
        runs: *runs,
        heard: calls.values().iter().map(|it| it.0).collect(),
        changed: changed.count(),
    };
}

#[processor]
fn shrink(villager: &mut Villager) {
    villager.height = 0.0;
}

#[processor]
fn settle(commands: &mut Commands) {
    commands.spawn(Elder);
}

pub fn empty() -> Simulation {
    let world = World::builder().context("Village", 3).first_index(10).seed(7).build().unwrap();
    let builder = Simulation::builder().world(world).threads(1).subsystem(Diary::default());
    builder.add::<listen>().add::<shrink>().startup::<settle>().build().unwrap()
}

pub fn filled() -> Simulation {
    let mut sim = empty();
    sim.set_enabled::<shrink>(false).unwrap();
    let world = sim.world_mut();
    let villager = |name: &str, friend| Villager { name: name.into(), friend, height: 1.7 };
    let gone = world.spawn(());
    let smith = world.spawn((villager("smith", Some(gone)), Guild(1), Noise(5), Cache(9), Elder));
    let homes = world.add_archetype("homes", &Composition::of::<Villager>(), Some(512)).unwrap();
    let baker = world.spawn_in(homes, [villager("boulangère", Some(smith))]).unwrap()[0];
    world.set_parent(baker, smith).unwrap();
    sim.tick(0.5).unwrap();
    sim.tick(0.5).unwrap();

    let world = sim.world_mut();
    world.reserve();
    world.despawn(gone).unwrap();
    world.get_mut::<Guild>(smith).unwrap().0 = 2;
    world.get_mut::<Villager>(baker).unwrap().height = 1.5;
    world.signal(smith, Call(1)).unwrap();
    world.announce_after(1.0, Call(2)).unwrap();
    sim
}

/// Panics unless `sim` is in the state of [`filled`], and goes on from there.
pub fn assert_is_filled(sim: &mut Simulation) {
    assert!(!sim.is_enabled::<shrink>());
    let world = sim.world_mut();
    assert_eq!((world.time().dt(), world.time().elapsed(), world.time().frame()), (0.5, 1.0, 2));
    let smith = Villager::by_name(&*world, "smith").unwrap();
    let baker = Villager::by_name(&*world, "boulangère").unwrap();
    assert_eq!((world.len(), smith.to_string()), (3, "11v1@3".to_owned()));
    let (friend, height) = (Some(smith), 1.5);
    assert_eq!(world.get(baker), Some(&Villager { name: "boulangère".into(), friend, height }));
    assert_eq!(world.status(world.get::<Villager>(smith).unwrap().friend.unwrap()), Status::Dead);
    assert_eq!(world.status(Entity::from_bits(14 << 32 | 3 << 24 | 1).unwrap()), Status::Reserved);
    assert_eq!((world.get(smith), world.get(smith)), (Some(&Noise(5)), Some(&Cache(0))));
    assert!(world.has::<Elder>(smith) && !world.has::<Elder>(baker));
    assert_eq!(world.parent(baker), Some(smith));
    assert_eq!(world.archetype_of(baker), world.archetype_named("homes"));
    assert_eq!(world.subsystem::<Diary>().unwrap().runs, 2);

    // The free slot is used, and the shared value still answers to the key that it was made with.
    let next = world.spawn(Guild(1));
    assert_eq!((next.to_string(), world.get(next)), ("10v2@3".to_owned(), Some(&Guild(2))));

    sim.tick(0.5).unwrap();
    assert_eq!(sim.world().subsystem(), Some(&Diary { runs: 3, heard: vec![1], changed: 1 }));
    sim.tick(0.5).unwrap();
    assert_eq!(sim.world().subsystem(), Some(&Diary { runs: 4, heard: vec![2], changed: 0 }));
    assert_eq!(sim.world().len(), 4, "the start-up processor ran again");
}
