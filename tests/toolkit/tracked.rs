//! Exact changes.

use std::sync::Arc;

use mass::prelude::*;

#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
#[mass(tracked)]
struct Health(u32);
#[derive(Fragment, Clone)]
struct Armour;
#[derive(Signal)]
struct Hit;

#[derive(Subsystem, Default)]
struct Seen {
    changed: Vec<Entity>,
    added: Vec<Entity>,
}

#[processor(phase = FrameEnd)]
fn look(
    changed: Query<Entity, Changed<Health>>,
    added: Query<Entity, Added<Health>>,
    seen: &mut Seen,
) {
    *seen = Seen { changed: changed.entities(), added: added.entities() };
}

/// Borrows every value, and changes those above 100.
#[processor(parallel)]
fn cap(health: &mut Health) {
    health.0 = health.0.min(100);
}

fn army(builder: SimulationBuilder) -> (Simulation, Vec<Entity>) {
    let mut sim = builder.add::<look>().subsystem(Seen::default()).threads(2).build().unwrap();
    let all = sim.world_mut().spawn_batch((0..20_000).map(|_| Health(50)));
    assert_eq!(tick(&mut sim), (all.clone(), all.clone()));
    (sim, all)
}

fn tick(sim: &mut Simulation) -> (Vec<Entity>, Vec<Entity>) {
    sim.tick(0.1).unwrap();
    let Seen { mut changed, mut added } = std::mem::take(sim.world_mut().subsystem_mut().unwrap());
    changed.sort();
    added.sort();
    (changed, added)
}

#[test]
fn only_a_different_value_is_a_change_by_every_route() {
    #[processor(on = Hit)]
    fn hurt(health: &mut Health) {
        health.0 -= 1;
    }
    let (mut sim, all) = army(Simulation::builder().add::<cap>().add::<hurt>());
    assert_eq!(tick(&mut sim), (vec![], vec![]));
    let world = sim.world_mut();
    for (value, at) in [(50, 0), (7, 10_000)] {
        world.get_mut::<Health>(all[at]).unwrap().0 = value;
        world.insert(all[at + 1], Health(value)).unwrap();
        world.query_mut::<&mut Health>().get_mut(all[at + 2]).unwrap().0 = value;
        let mut commands = Commands::new();
        commands.set(all[at + 3], Health(value));
        world.apply(&mut commands).unwrap();
    }
    world.signal(all[10_004], Hit).unwrap();
    assert_eq!(tick(&mut sim), (all[10_000..10_005].to_vec(), vec![]));
    assert_eq!(tick(&mut sim), (vec![], vec![]));
}

#[test]
fn a_move_is_no_change_and_keeps_one_that_is_yet_to_be_seen() {
    let (mut sim, all) = army(Simulation::builder());
    let world = sim.world_mut();
    world.query_mut::<&mut Health>().get_mut(all[5]).unwrap().0 = 1;
    world.insert_batch(&all[..100], Armour).unwrap();
    world.despawn_batch(&all[200..15_000]);
    world.remove::<Health>(all[6]).unwrap();
    world.insert(all[6], Health(50)).unwrap();
    assert_eq!(tick(&mut sim), (all[5..7].to_vec(), vec![all[6]]));
}

#[test]
fn each_reader_has_its_own_past_and_is_not_woken_by_its_own_writes() {
    #[processor(parallel)]
    fn double(health: &mut Health, _: Changed<Health>) {
        health.0 *= 2;
    }
    let (mut sim, all) = army(Simulation::builder().add::<double>());
    sim.set_enabled::<look>(false).unwrap();
    for entity in &all[..3] {
        sim.world_mut().get_mut::<Health>(*entity).unwrap().0 = 1;
        tick(&mut sim);
    }
    sim.set_enabled::<look>(true).unwrap();
    assert_eq!(tick(&mut sim).0, all[..3]);
    assert_eq!([0, 2, 3].map(|at| sim.world().get::<Health>(all[at]).unwrap().0), [2, 2, 100]);
}

#[test]
fn what_a_processor_sees_does_not_depend_on_who_else_has_looked() {
    for host_looks in [false, true] {
        let ((mut sim, all), mut cursor) = (army(Simulation::builder()), ChangeCursor::new());
        for value in [1, 50] {
            sim.world_mut().get_mut::<Health>(all[0]).unwrap().0 = value;
            if host_looks {
                let changed =
                    sim.world().query::<Entity>().filtered::<Changed<Health>>().since(&mut cursor);
                assert_eq!(changed.count(), if value == 1 { all.len() } else { 1 });
            }
        }
        assert_eq!(tick(&mut sim).0, [all[0]]);
    }
}

#[test]
fn an_observers_write_counts() {
    #[observer(add = Armour)]
    fn toughen(health: &mut Health) {
        health.0 = 60;
    }
    let (mut sim, all) = army(Simulation::builder().add::<toughen>());
    sim.world_mut().insert_batch(&[all[1], all[3]], Armour).unwrap();
    assert_eq!(tick(&mut sim).0, [all[1], all[3]]);
}

#[test]
fn it_goes_with_an_index_and_its_copies_are_dropped_with_their_values() {
    #[derive(Fragment, Clone, PartialEq)]
    #[mass(tracked)]
    struct Name(#[mass(primary_index)] u32, Arc<()>);
    let (mut world, owner, mut cursor) = (World::new(), Arc::new(()), ChangeCursor::new());
    let all = world.spawn_batch((0..3).map(|key| Name(key, owner.clone())));
    let mut changed = |world: &World| {
        world.query::<Entity>().filtered::<Changed<Name>>().since(&mut cursor).entities()
    };
    assert_eq!(changed(&world), all);
    world.query_mut::<&mut Name>().for_each(|name| name.0 = name.0.max(2) - 2 + name.0 * 9);
    assert_eq!((changed(&world), Name::by_0(&world, &9)), (all[1..].to_vec(), Some(all[1])));
    world.despawn(all[0]).unwrap();
    world.remove::<Name>(all[1]).unwrap();
    assert_eq!(Arc::strong_count(&owner), 3);
    drop(world);
    assert_eq!(Arc::strong_count(&owner), 1);
}
