//! Memory follows what a world has now, and not what it could have or once had.

use mass::prelude::*;

use crate::counter::held_bytes;

#[derive(Fragment, Clone, PartialEq)]
#[mass(tracked)]
struct Soldier {
    #[mass(primary_index)]
    number: u32,
}
#[derive(SharedFragment)]
#[mass(const, key)]
struct Squad(u32);
#[derive(Tag)]
#[mass(toggle)]
struct Drilled;
#[derive(Signal)]
struct Order;

#[processor]
fn drill(entity: Entity, _: &Soldier, _: Query<&Squad>, commands: &mut Commands) {
    commands.insert(entity, Drilled);
    commands.signal(entity, Order);
}

#[processor(on = Order)]
fn fall(entity: Entity, commands: &mut Commands) {
    commands.despawn(entity);
}

#[observer(remove = Soldier)]
fn mourn(_: Entity, commands: &mut Commands) {
    commands.announce(Order);
}

#[test]
fn after_a_peak_little_but_the_slots_stays() {
    const COUNT: isize = 20_000;
    let builder = Simulation::builder().threads(1).add::<drill>().add::<fall>().add::<mourn>();
    let (mut sim, before) = (builder.build().unwrap(), held_bytes());
    for round in 0..2 {
        let world = sim.world_mut();
        let all =
            world.spawn_batch((0..COUNT as u32).map(|number| (Soldier { number }, Squad(number))));
        all.chunks(2).for_each(|pair| world.set_parent(pair[0], pair[1]).unwrap());
        assert_eq!(world.query::<&Soldier>().count(), all.len());
        drop(all);
        (0..4).for_each(|_| sim.tick(0.1).unwrap());
        assert!(sim.world().is_empty() && held_bytes() - before > 500 * COUNT);
        sim.shrink_to_fit();
        let left = held_bytes() - before;
        assert!(left < 14 * COUNT, "{left} bytes are left in round {round}");
    }
}

#[test]
fn a_link_and_a_unique_fragment_take_little_room_in_a_large_world() {
    #[derive(Fragment)]
    #[mass(unique)]
    struct Crown;

    let mut world = World::new();
    let all = world.spawn_batch((0..1_000_000).map(|_| ()));
    let before = held_bytes();
    world.set_parent(all[999_999], all[0]).unwrap();
    world.insert(all[999_999], Crown).unwrap();
    world.despawn(all[0]).unwrap();
    assert!(!world.contains(all[999_999]) && held_bytes() - before < 200_000);
}
