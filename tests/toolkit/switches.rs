//! Observers and receivers that are off for a while, overwrites, and reading any entity.

use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Debug, PartialEq)]
struct Health(u32);
#[derive(Signal)]
struct Hit(u32);
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
struct Log(Vec<u32>);

fn log(sim: &mut Simulation) -> Vec<u32> {
    std::mem::take(&mut sim.world_mut().subsystem_mut::<Log>().unwrap().0)
}

#[observer(overwrite = Health)]
fn note_old(health: &Health, log: &mut Log) {
    log.0.push(health.0);
}

#[test]
fn an_overwrite_observer_sees_the_old_value_unless_it_is_off() {
    assert_names(World::new().set_observer_enabled::<note_old>(false).unwrap_err(), &[&"note_old"]);
    let mut sim =
        Simulation::builder().add::<note_old>().subsystem(Log::default()).build().unwrap();
    let world = sim.world_mut();
    let hero = world.spawn(Health(1));
    world.insert(hero, Health(2)).unwrap();
    world.insert_if_absent(hero, Health(9)).unwrap();
    world.set_observer_enabled::<note_old>(false).unwrap();
    world.set(hero, Health(3)).unwrap();
    assert!(!sim.processors().next().unwrap().is_enabled());
    sim.world_mut().set_observer_enabled::<note_old>(true).unwrap();
    sim.world_mut().set(hero, Health(4)).unwrap();
    assert_eq!(log(&mut sim), [1, 3]);
}

#[test]
fn a_receiver_can_drop_what_came_while_it_was_off() {
    #[processor(on = Hit, drop_missed)]
    fn each(hits: Received<Hit>, log: &mut Log) {
        log.0.extend(hits.iter().map(|it| it.0));
    }
    #[processor(drop_missed, run_if = |world| world.time().frame() != 1)]
    fn all(hits: Signals<Hit>, log: &mut Log) {
        log.0.extend(hits.values().iter().map(|it| it.0 * 10));
    }
    let mut sim =
        Simulation::builder().add::<each>().add::<all>().subsystem(Log::default()).build().unwrap();
    let hero = sim.world_mut().spawn(());
    let hit = |sim: &mut Simulation, damage| sim.world_mut().signal(hero, Hit(damage)).unwrap();
    sim.set_enabled::<each>(false).unwrap();
    for damage in [1, 2] {
        hit(&mut sim, damage);
        sim.tick(0.1).unwrap();
    }
    hit(&mut sim, 3);
    sim.set_enabled::<each>(true).unwrap();
    hit(&mut sim, 4);
    sim.tick(0.1).unwrap();
    assert_eq!(log(&mut sim), [10, 4, 30, 40]);
}

#[test]
fn a_new_receiver_starts_with_the_last_frame_however_far_others_lag() {
    #[processor]
    fn idle() {}
    let mut world = World::new();
    let _lagging = world.signal_reader::<Hit>();
    for damage in 0..5 {
        world.announce(Hit(damage));
        world.run::<idle>(0.1).unwrap();
    }
    let mut late = world.signal_reader::<Hit>();
    assert_eq!(Vec::from_iter(late.read(&mut world).unwrap().values().iter().map(|it| it.0)), [4]);
}

#[test]
fn a_processor_that_reads_any_entity_waits_only_for_those_that_write_one() {
    #[derive(Fragment)]
    struct Target(Entity);
    #[processor]
    fn heal(health: &mut Health) {
        health.0 += 1;
    }
    #[processor]
    fn admire(_: &Health, _: &Target) {}
    #[processor]
    fn spy(target: &Target, all: Entities, log: &mut Log) {
        log.0.extend(all.entity(target.0).ok().and_then(|it| it.get::<Health>()).map(|it| it.0));
    }
    let builder = Simulation::builder().add::<heal>().add::<admire>().add::<spy>();
    let mut sim = builder.subsystem(Log::default()).build().unwrap();
    let edges = Vec::from_iter(sim.graph().edges().iter().map(|it| (it.first(), it.then())));
    assert_eq!(edges, [("heal", "admire"), ("heal", "spy")]);
    let hero = sim.world_mut().spawn(Health(1));
    sim.world_mut().spawn(Target(hero));
    sim.tick(0.1).unwrap();
    assert_eq!(log(&mut sim), [2]);
}
