//! What overlaps, on which threads, and that the result is the same.

use std::sync::Arc;

use mass::prelude::*;

use crate::cast::*;
use crate::drops::{Counted, Drops, Mint};
use crate::failure::{assert_names, panic_text};
use crate::rendezvous::Rendezvous;

#[processor]
fn meet<const N: u8>(rendezvous: &Rendezvous) {
    rendezvous.meet();
}

#[processor(parallel)]
fn linger<const N: u8>(_: &A, rendezvous: &Rendezvous) {
    rendezvous.linger();
}

fn pool(threads: usize) -> Arc<rayon::ThreadPool> {
    Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

fn one_tick(builder: SimulationBuilder) -> Rendezvous {
    let rendezvous = Rendezvous::default();
    let mut sim = builder.subsystem(rendezvous.clone()).build().unwrap();
    sim.world_mut().spawn_batch((0..8).map(A));
    sim.tick(1.0).unwrap();
    rendezvous
}

#[test]
fn independent_processors_overlap_on_own_threads_and_on_the_hosts_pool() {
    let both = || Simulation::builder().add::<meet<1>>().add::<meet<2>>();
    assert_eq!(one_tick(both().threads(2).serial_chunks(true)).threads(), 2);
    assert_eq!(one_tick(both().thread_pool(pool(2))).threads(), 2);
}

#[test]
fn the_jobs_of_a_processor_overlap_unless_chunks_are_serial() {
    #[processor]
    fn share<const MEETS: bool>(rendezvous: &Rendezvous, threads: mass::Threads) {
        let mut calls = [0; 2];
        threads.for_each(&mut calls, |calls| {
            if MEETS {
                rendezvous.meet()
            } else {
                rendezvous.linger()
            }
            *calls += 1;
        });
        assert_eq!(calls, [1; 2]);
    }
    assert_eq!(one_tick(Simulation::builder().add::<share<true>>().threads(2)).threads(), 2);
    let serial = Simulation::builder().add::<share<false>>().threads(2).serial_chunks(true);
    assert_eq!(one_tick(serial).threads(), 1);
}

#[test]
fn the_serial_switches_keep_all_work_on_the_calling_thread() {
    let builder = Simulation::builder().add::<linger<1>>().add::<linger<2>>().threads(4);
    assert!(one_tick(builder.serial_graph(true).serial_chunks(true)).saw_only_this_thread());
}

#[test]
fn game_thread_processors_run_on_the_caller_with_any_thread_count() {
    #[processor(game_thread)]
    fn tied<const N: u8>(rendezvous: &Rendezvous) {
        rendezvous.linger();
    }
    for threads in [1, 4] {
        let builder = Simulation::builder().add::<tied<1>>().add::<tied<2>>();
        assert!(one_tick(builder.threads(threads)).saw_only_this_thread());
    }
}

#[test]
fn two_simulations_tick_inside_the_workers_of_one_pool() {
    for pool in [pool(1), pool(2)] {
        let builder = || Simulation::builder().add::<linger<1>>().add::<linger<2>>();
        let run = || one_tick(builder().thread_pool(Arc::clone(&pool))).threads();
        assert!(matches!(pool.join(run, run), (1..=2, 1..=2)));
    }
}

#[test]
fn the_host_steps_its_physics_beside_a_phase() {
    let rendezvous = Rendezvous::default();
    let builder = Simulation::builder().add::<meet<1>>().phase::<meet<1>>(Phase::DuringPhysics);
    let mut sim = builder.subsystem(rendezvous.clone()).threads(2).build().unwrap();
    sim.begin_frame(1.0).unwrap().run_beside(Phase::DuringPhysics, || rendezvous.meet()).unwrap();
    assert_eq!(rendezvous.threads(), 2);
}

#[test]
fn a_game_thread_subsystem_is_never_touched_or_dropped_on_another_thread() {
    #[derive(Subsystem)]
    #[mass(game_thread)]
    struct Window(Counted);

    let drops = Drops::default();
    let mut sim = Simulation::builder().subsystem(Window(drops.value())).build().unwrap();
    let elsewhere = std::thread::spawn(move || {
        assert!(sim.world_mut().subsystem_mut::<Window>().is_none());
        sim.tick(1.0).unwrap_err()
    });
    assert_names(elsewhere.join().unwrap(), &["`Window`"]);
    assert_eq!(drops.alive(), 1);
}

#[test]
fn a_parallel_panic_reaches_tick_and_no_later_frame_sees_its_commands() {
    #[processor(parallel)]
    fn fragile(a: &A, mint: &Mint, rendezvous: &Rendezvous, commands: &mut Commands) {
        rendezvous.meet();
        commands.spawn(mint.0.value());
        assert!(a.0 != 700, "a bad row");
    }
    let drops = Drops::default();
    let builder = Simulation::builder().add::<fragile>().add::<meet<1>>().threads(4);
    let builder = builder.subsystem(Mint(drops.clone())).subsystem(Rendezvous::default());
    let mut sim = builder.build().unwrap();
    let entities = sim.world_mut().spawn_batch((0..1000).map(A));
    assert_eq!((panic_text(|| sim.tick(1.0)).as_str(), drops.alive()), ("a bad row", 0));
    sim.world_mut().despawn(entities[700]).unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().query::<&Counted>().count(), 999);
}

#[test]
fn bits_handles_and_iteration_order_are_the_same_on_one_two_and_eight_threads() {
    #[derive(Subsystem)]
    #[mass(thread_safe_read)]
    struct Gate(Option<Rendezvous>);
    #[processor(parallel)]
    fn churn(entity: Entity, a: &mut A, gate: &Gate, commands: &mut Commands) {
        gate.0.iter().for_each(Rendezvous::meet);
        a.0 = (0..20).fold(a.0 as f32, |x, _| (x * 1.7 + 0.3) % 9973.0).to_bits() / 3;
        match a.0 % 11 {
            0 => commands.despawn(entity),
            1 => commands.spawn((A(a.0 + 1), team(a.0 % 3))),
            2 => commands.insert(entity, (B(a.0), Red)),
            3 => commands.remove::<(B, Team)>(entity),
            4 => commands.swap_tags::<Red, Blue>(entity),
            _ => {}
        }
    }
    #[processor(parallel)]
    fn breed(entity: Entity, b: &B, commands: &mut Commands) {
        commands.spawn(A(b.0));
        commands.remove::<B>(entity);
    }
    let run = |threads| {
        let builder = Simulation::builder().add::<churn>().add::<breed>().threads(threads);
        let mut sim = builder.world(small_chunks()).build().unwrap();
        sim.world_mut().spawn_batch((0..4000).map(A));
        for _ in 0..6 {
            // Each frame can only end if its loop was really split.
            sim.world_mut().insert_subsystem(Gate((threads > 1).then(Rendezvous::default)));
            sim.tick(1.0).unwrap();
        }
        sim.world().query::<(Entity, &A)>().iter().map(|(it, a)| (it, a.0)).collect::<Vec<_>>()
    };
    let serial = run(1);
    assert!(serial.iter().any(|(entity, _)| entity.serial() > 1));
    assert!(run(2) == serial && run(8) == serial);
}

#[test]
fn partitioned_jobs_overlap_and_each_reaches_only_its_own_entities() {
    #[derive(Fragment)]
    struct Visits(u32);
    #[derive(Subsystem)]
    struct Listed(Vec<Entity>);

    #[processor]
    fn visit(listed: &Listed, mut all: mass::Partitioned<&mut Visits, &'static Rendezvous>) {
        // The third job is out of order, so it has nothing of its own.
        let jobs = [2, 6, 4, 8].map(|last| (listed.0[last], last as u32));
        all.for_each(jobs, |job, own, rendezvous| {
            rendezvous.meet();
            for &entity in &listed.0 {
                own.get_mut(entity).into_iter().for_each(|visits| visits.0 += job);
            }
        });
    }

    let builder = Simulation::builder().add::<visit>().subsystem(Rendezvous::default());
    let mut sim = builder.threads(2).build().unwrap();
    let all = sim.world_mut().spawn_batch((0..10).map(|_| Visits(0)));
    sim.world_mut().insert_subsystem(Listed(all.clone()));
    sim.tick(0.1).unwrap();
    let visits: Vec<_> = all.iter().map(|&it| sim.world().get::<Visits>(it).unwrap().0).collect();
    assert_eq!(visits, [2, 2, 2, 6, 6, 6, 6, 8, 8, 0]);
}

#[test]
fn partitioned_jobs_that_share_something_mutable_take_turns() {
    #[derive(Subsystem, Default)]
    struct Order(Vec<u32>);

    #[processor]
    fn visit(
        ids: Query<Entity>,
        mut all: mass::Partitioned<&A, (&'static mut Order, &'static Rendezvous)>,
    ) {
        let last = ids.iter().next().unwrap();
        all.for_each((0..8).map(|job| (last, job)), |job, _, (order, rendezvous)| {
            rendezvous.linger();
            order.0.push(job);
        });
    }

    let builder = Simulation::builder().add::<visit>().subsystem(Rendezvous::default());
    let mut sim = builder.subsystem(Order::default()).threads(4).build().unwrap();
    sim.world_mut().spawn(());
    sim.tick(0.1).unwrap();
    assert_eq!(sim.world().subsystem::<Order>().unwrap().0, Vec::from_iter(0..8));
    assert_eq!(sim.world().subsystem::<Rendezvous>().unwrap().threads(), 1);
}
