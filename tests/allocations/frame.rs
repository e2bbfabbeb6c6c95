//! A whole frame: a parallel processor, tags through commands, observers, signals, a group's events,
//! and entities that come and go.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;

use mass::prelude::*;

use crate::counter::Counter;

const AGENTS: u32 = 512;
const FRAMES: u32 = 100;

#[derive(Fragment)]
struct Agent {
    number: u32,
    hits: u32,
}
#[derive(Fragment)]
struct Spark;
#[derive(Tag)]
struct Alert;
#[derive(Signal)]
struct Hit(u32);

#[derive(Subsystem, Default)]
struct Tally {
    observed: u32,
    entered: usize,
}

#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct Threads {
    counter: Counter,
    caller: ThreadId,
    calls_on_others: AtomicUsize,
}

#[processor(parallel)]
fn toggle(
    entity: Entity,
    agent: &Agent,
    alert: Has<Alert>,
    threads: &Threads,
    commands: &mut Commands,
) {
    if thread::current().id() != threads.caller {
        threads.counter.include_this_thread();
        threads.calls_on_others.fetch_add(1, Relaxed);
    }
    if agent.number == 0 {
        // The clock decides whether a loop is shared out. This makes it so in every frame, on any
        // machine, and leaves a core to the other thread.
        thread::sleep(Duration::from_micros(300));
    }
    if alert.get() {
        commands.remove::<Alert>(entity);
    } else {
        commands.insert(entity, Alert);
    }
    commands.signal(entity, Hit(1));
    commands.signal_after(entity, 2.0, Hit(0));
}

#[processor]
fn sparkle(sparks: Query<Entity, With<Spark>>, commands: &mut Commands) {
    sparks.iter().for_each(|spark| commands.despawn(spark));
    commands.spawn_batch((0..50).map(|_| Spark));
}

#[observer(add = Alert, remove = Alert)]
fn observe(entity: Entity, tally: &mut Tally, commands: &mut Commands) {
    tally.observed += 1;
    commands.signal(entity, Hit(1));
}

#[processor(on = Hit, parallel, phase = PostPhysics)]
fn hurt(agent: &mut Agent, hits: Received<Hit>) {
    agent.hits += hits.iter().map(|hit| hit.0).sum::<u32>();
}

#[processor(phase = PostPhysics)]
fn count_alerts(entered: Signals<Entered<With<Alert>>>, tally: &mut Tally) {
    tally.entered += entered.len();
}

fn allocations_of_steady_frames(threads: usize) -> usize {
    let counter = Counter::start();
    let builder = Simulation::builder().add::<toggle>().add::<sparkle>().add::<observe>();
    let mut sim = builder.add::<hurt>().add::<count_alerts>().threads(threads).build().unwrap();
    let (world, caller) = (sim.world_mut(), thread::current().id());
    world.insert_subsystem(Tally::default());
    world.insert_subsystem(Threads { counter, caller, calls_on_others: AtomicUsize::new(0) });
    world.spawn_batch((0..AGENTS).map(|number| Agent { number, hits: 0 }));

    // On a busy machine the other thread may be late, so this goes on until it has taken part.
    let mut run_frames = || {
        for _ in 0..1_000 {
            (0..FRAMES).for_each(|_| sim.tick(1.0).unwrap());
            let calls = &sim.world().subsystem::<Threads>().unwrap().calls_on_others;
            if threads == 1 || calls.swap(0, Relaxed) > 0 {
                return;
            }
        }
        panic!("the second thread never runs the parallel processor");
    };
    run_frames();
    let allocations = counter.during(run_frames);

    let (world, frames) = (sim.world(), sim.world().time().frame() as u32);
    let tally = world.subsystem::<Tally>().unwrap();
    assert_eq!((tally.observed, tally.entered as u32), (frames * AGENTS, frames * AGENTS / 2));
    assert!(world.query::<&Agent>().iter().all(|agent| agent.hits == frames * 2));
    assert_eq!(world.query::<&Spark>().count(), 50);
    allocations
}

#[test]
fn a_steady_frame_on_one_thread_allocates_nothing() {
    assert_eq!(allocations_of_steady_frames(1), 0);
}

#[test]
fn a_steady_frame_on_two_threads_allocates_nothing() {
    assert_eq!(allocations_of_steady_frames(2), 0);
}

#[test]
fn flipping_toggles_and_finding_changes_allocate_nothing() {
    #[derive(Fragment, Clone, PartialEq)]
    #[mass(tracked)]
    struct Health(u32);
    #[derive(Tag)]
    #[mass(toggle)]
    struct Stunned;
    #[processor(manual)]
    fn stun(health: &mut Health, mut stunned: Toggle<Stunned>) {
        health.0 += 1;
        stunned.set(health.0.is_multiple_of(4));
    }
    #[processor(manual)]
    fn wake(entity: Entity, commands: &mut Commands, _: (Changed<Health>, With<Stunned>)) {
        commands.remove::<Stunned>(entity);
    }
    #[observer(manual, add = Stunned, remove = Stunned)]
    fn count(_: Entity, tally: &mut Tally) {
        tally.observed += 1;
    }
    let builder = Simulation::builder().threads(1).add::<stun>().add::<wake>().add::<count>();
    let mut sim = builder.subsystem(Tally::default()).build().unwrap();
    sim.world_mut().spawn_batch((0..1000).map(Health));
    assert_eq!(crate::counter::in_steady_state(|| sim.tick(0.1).unwrap()), 0);
    assert!(sim.world().subsystem::<Tally>().unwrap().observed >= 500);
}
