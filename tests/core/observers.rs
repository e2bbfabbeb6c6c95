//! When observers run, and what they see.

use mass::prelude::*;

use crate::cast::*;
use crate::failure::assert_names;

#[observer(add = A, remove = A)]
fn watch(a: &A, log: &mut Log) {
    log.note(a.0);
}

#[test]
fn an_observer_runs_once_on_each_route_and_not_for_overwrites_or_absent_types() {
    let (mut world, mut commands) = (logged_world(), Commands::new());
    world.observe::<watch>();
    let e = world.spawn_batch([(); 3]);
    world.remove::<A>(e[0]).unwrap();
    world.insert(e[0], A(1)).unwrap();
    world.insert_batch(&[e[1], e[1]], A(2)).unwrap();
    commands.insert(e[2], A(3));
    world.apply(&mut commands).unwrap();
    world.spawn_batch([A(4)]);
    world.spawn_in(world.archetype_of(e[0]).unwrap(), [A(5)]).unwrap();
    world.insert(e[0], A(6)).unwrap();
    assert_eq!(Log::take(&mut world).concat(), "12345");
    world.despawn(e[0]).unwrap();
    world.remove_batch::<A>(&e[1..2]).unwrap();
    world.despawn_batch(&e);
    assert_eq!(Log::take(&mut world).concat(), "623");
}

#[test]
fn a_remove_observer_may_spawn_and_destroy_entities() {
    #[observer(remove = A)]
    fn avenge(entity: Entity, a: &A, all: Query<(Entity, &A)>, commands: &mut Commands) {
        commands.spawn(B(a.0));
        commands.despawn(entity);
        all.iter().filter(|it| it.1.0 == a.0 + 1).for_each(|it| commands.despawn(it.0));
    }
    let mut world = small_chunks();
    let entities = world.spawn_batch((0..200).map(A));
    world.observe::<avenge>();
    world.despawn(entities[0]).unwrap();
    assert!(world.query::<&B>().iter().map(|b| b.0).eq(0..200) && world.len() == 200);
}

#[test]
fn observers_that_trigger_each_other_for_ever_are_an_error_that_names_them() {
    #[observer(add = Red)]
    fn ping(entity: Entity, commands: &mut Commands) {
        commands.swap_tags::<Red, Blue>(entity);
    }
    #[observer(add = Blue)]
    fn pong(entity: Entity, commands: &mut Commands) {
        commands.swap_tags::<Blue, Red>(entity);
    }
    let mut sim = Simulation::builder().add::<ping>().add::<pong>().build().unwrap();
    sim.world_mut().spawn(Red);
    assert_names(sim.tick(1.0).unwrap_err(), &["`ping`", "`pong`"]);
}

#[test]
fn an_observer_with_slices_sees_just_the_affected_rows_that_match() {
    #[observer(add = Red, remove = Red)]
    fn rows(all: &[A], _: Without<Blue>, log: &mut Log) {
        all.iter().for_each(|a| log.note(a.0));
    }

    let mut world = logged_world();
    let e = world.spawn_batch((0..6).map(A));
    let blue = world.spawn((A(9), Blue));
    world.observe::<rows>();
    world.tag_batch::<Red>(&[e[1], e[2], e[4], blue]).unwrap();
    world.despawn_batch(&[e[0], e[1], e[4], blue]);
    assert_eq!(Log::take(&mut world).concat(), "12414");
}

#[test]
fn switching_a_shared_value_is_neither_an_add_nor_a_remove() {
    #[observer(add = Team, remove = Team)]
    fn roster(team: &Team, log: &mut Log) {
        log.note(team.id);
    }

    let mut world = logged_world();
    world.observe::<roster>();
    let entities = world.spawn_batch([team(1), team(1)]);
    world.insert(entities[0], team(2)).unwrap();
    world.remove::<Team>(entities[0]).unwrap();
    assert_eq!(Log::take(&mut world).concat(), "112");
}

#[test]
fn an_observer_runs_only_in_the_modes_of_its_flags() {
    #[observer(add = A, flags = Server)]
    fn audit(log: &mut Log) {
        log.note("seen");
    }

    for (mode, runs) in [(NetMode::Server, 1), (NetMode::Client, 0)] {
        let builder = Simulation::builder().world(logged_world()).mode(mode);
        let mut sim = builder.add::<audit>().build().unwrap();
        sim.world_mut().spawn(A(0));
        assert_eq!(Log::take(sim.world_mut()).len(), runs);
    }
}

#[test]
fn a_fault_in_an_observer_is_kept_and_returned_once() {
    let mut world = World::new();
    world.observe::<watch>();
    world.spawn(A(0));
    assert_names(world.flush().unwrap_err(), &["`watch`", "`Log`"]);
    world.flush().unwrap();
}
