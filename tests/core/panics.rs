//! A panic in user code reaches the caller, and leaves a whole world.

use mass::prelude::*;

use crate::cast::*;
use crate::drops::{Counted, Drops};
use crate::failure::panic_text;

#[test]
fn a_drop_that_panics_drops_nothing_twice_and_leaves_the_others_intact() {
    let ways: [fn(&mut World, Entity); 3] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| world.remove::<Counted>(entity).unwrap(),
        |world, entity| world.insert(entity, Drops::default().value()).unwrap(),
    ];
    for way in ways {
        let (mut world, drops) = (World::new(), Drops::default());
        let e = world.spawn_batch([drops.bomb(), drops.value(), drops.value()]);
        assert_eq!(panic_text(|| way(&mut world, e[0])), "a bomb went off");
        assert_eq!([1, 2].map(|i| world.get::<Counted>(e[i]).unwrap().id), [1, 2]);
        drop(world);
        assert_eq!(drops.alive(), 0);
    }
}

#[test]
fn an_iterator_that_panics_leaves_exactly_the_entities_that_it_yielded() {
    for stop in 0..70 {
        let (mut world, drops) = (small_chunks(), Drops::default());
        let bundles = (0..99).inspect(|&i| assert!(i != stop)).map(|i| (A(i), drops.value()));
        panic_text(|| world.spawn_batch(bundles));
        assert!(all_a(&world).into_iter().eq(0..stop) && drops.alive() == stop as usize);
    }
}

#[test]
fn an_observer_that_panics_in_a_flush_leaks_nothing() {
    #[observer(add = B, remove = A)]
    fn fragile(a: Option<&A>) {
        assert!(a != Some(&A(50)), "a bad row");
    }
    let (mut world, mut commands, drops) = (small_chunks(), Commands::new(), Drops::default());
    let entities = world.spawn_batch((0..200).map(A));
    world.observe::<fragile>();
    commands.insert_batch(&entities, (B(0), drops.value()));
    assert_eq!(panic_text(|| world.apply(&mut commands)), "a bad row");
    assert_eq!((world.len(), world.query::<&Counted>().count()), (200, drops.alive()));
    assert_eq!(panic_text(|| world.despawn_batch(&entities)), "a bad row");
    drop(world);
    assert_eq!(drops.alive(), 0);
}

#[test]
fn a_drop_that_panics_while_the_world_is_dropped_spares_no_other_value() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.spawn_batch([drops.value(), drops.bomb(), drops.bomb(), drops.value()]);
    assert_eq!((panic_text(|| drop(world)).as_str(), drops.alive()), ("a bomb went off", 0));
}

#[test]
fn a_closure_that_panics_drops_the_commands_behind_it() {
    let (mut world, mut commands, drops) = (World::new(), Commands::new(), Drops::default());
    let payload = drops.value();
    commands.run(|_| panic!("a bad closure"));
    commands.run(|world| _ = world.spawn(payload));
    assert_eq!(panic_text(|| world.apply(&mut commands)), "a bad closure");
    world.apply(&mut commands).unwrap();
    assert_eq!((world.len(), drops.alive()), (0, 0));
}

#[test]
fn a_chunk_default_that_panics_leaves_the_entity_as_it_was() {
    #[derive(ChunkFragment)]
    struct Brittle;
    impl Default for Brittle {
        fn default() -> Self {
            panic!("no default")
        }
    }

    let (mut world, drops) = (World::new(), Drops::default());
    let entity = world.spawn(A(1));
    let bundle = (Brittle, drops.value(), crate::drops::CountedShared(1, drops.value()));
    assert_eq!(panic_text(|| world.insert(entity, bundle)), "no default");
    world.flush().unwrap();
    assert_eq!((all_a(&world), world.has::<Brittle>(entity), drops.alive()), (vec![1], false, 0));
}

#[test]
fn any_number_of_signals_and_locals_may_panic_as_they_are_dropped() {
    /// Unlike a bomb, it also panics while the thread unwinds.
    #[derive(Signal, Default)]
    struct Mine(#[allow(dead_code)] Option<Counted>);
    impl Drop for Mine {
        fn drop(&mut self) {
            panic!("a mine went off");
        }
    }
    #[processor(manual)]
    fn lay(_: Local<Mine>, _: Local<Mine>) {}

    let (mut sim, drops) = (Simulation::builder().add::<lay>().build().unwrap(), Drops::default());
    let send = |world: &mut World, seconds: f32| {
        (0..2).for_each(|_| world.announce_after(seconds, Mine(Some(drops.value()))).unwrap());
    };
    send(sim.world_mut(), 0.0);
    assert_eq!(panic_text(|| (0..3).try_for_each(|_| sim.tick(1.0))), "a mine went off");
    assert_eq!(drops.alive(), 0);

    send(sim.world_mut(), 0.0);
    send(sim.world_mut(), 9.0);
    assert_eq!(panic_text(|| drop(sim)), "a mine went off");
    assert_eq!((drops.made(), drops.alive()), (6, 0));
}
