//! The values that a world has one of, and who may use them together.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use mass::prelude::*;

use crate::cast::*;
use crate::drops::{Counted, Drops};
use crate::rendezvous::Rendezvous;

#[test]
fn a_subsystem_replaces_the_earlier_one_and_goes_with_the_world() {
    #[derive(Subsystem)]
    struct Holder(Counted);

    let (mut world, drops) = (World::new(), Drops::default());
    assert!(world.subsystem::<Holder>().is_none());
    world.insert_subsystem(Holder(drops.value()));
    world.insert_subsystem(Holder(drops.value()));
    assert_eq!((world.subsystem::<Holder>().unwrap().0.id, drops.alive()), (1, 1));
    drop(world);
    assert_eq!(drops.alive(), 0);
}

#[test]
fn an_optional_subsystem_may_be_missing() {
    #[processor]
    fn probe(a: &mut A, log: Option<&mut Log>) {
        a.0 = 1 + u32::from(log.is_some());
    }

    for (mut world, expected) in [(World::new(), 1), (logged_world(), 2)] {
        world.spawn(A(0));
        world.run::<probe>(1.0).unwrap();
        assert_eq!(all_a(&world), [expected]);
    }
}

#[test]
fn concurrent_writers_overlap_and_a_reader_waits_for_both() {
    #[derive(Subsystem, Default)]
    #[mass(thread_safe_read, thread_safe_write)]
    struct Hits(AtomicU32);
    #[processor]
    fn hit<const N: u32>(hits: Concurrent<Hits>, rendezvous: &Rendezvous) {
        rendezvous.meet();
        hits.0.fetch_add(N, Relaxed);
    }
    #[processor]
    fn read(hits: &Hits, log: &mut Log) {
        log.note(hits.0.load(Relaxed));
    }

    let builder = Simulation::builder().world(logged_world()).threads(3);
    let builder = builder.subsystem(Hits::default()).subsystem(Rendezvous::default());
    let mut sim = builder.add::<hit<1>>().add::<hit<2>>().add::<read>().build().unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!(Log::take(sim.world_mut()), ["3"]);
}

#[test]
fn a_game_thread_subsystem_keeps_its_processor_on_the_calling_thread() {
    #[derive(Subsystem)]
    #[mass(game_thread)]
    struct Screen(Rc<Cell<bool>>);
    #[processor]
    fn draw(screen: &Screen, rendezvous: &Rendezvous) {
        rendezvous.meet();
        screen.0.set(true);
    }
    #[processor]
    fn think(rendezvous: &Rendezvous) {
        rendezvous.meet();
    }

    let drawn = Rc::new(Cell::new(false));
    let builder = Simulation::builder().subsystem(Screen(Rc::clone(&drawn))).threads(2);
    let builder = builder.subsystem(Rendezvous::default()).add::<think>().add::<draw>();
    builder.build().unwrap().tick(1.0).unwrap();
    assert!(drawn.get());
}
