use std::sync::Arc;

use mass::Error;
use mass::prelude::*;

use crate::message::panic_of;

#[derive(Signal, Clone, Debug, PartialEq)]
struct Hit(u32);

/// For each visit, the frame and what arrived.
#[derive(Fragment, Default)]
struct Wounds(Vec<(u64, Vec<u32>)>);

#[processor(on = Hit, parallel, phase = DuringPhysics)]
fn hurt(wounds: &mut Wounds, hits: Received<Hit>, time: &Time) {
    wounds.0.push((time.frame(), hits.iter().map(|hit| hit.0).collect()));
}

fn with_a_target(builder: SimulationBuilder) -> (Simulation, Entity) {
    let mut sim = builder.add::<hurt>().build().unwrap();
    let target = sim.world_mut().spawn(Wounds::default());
    (sim, target)
}

fn wounds_after(
    frames: u32,
    dt: f32,
    sim: &mut Simulation,
    target: Entity,
) -> Vec<(u64, Vec<u32>)> {
    (0..frames).for_each(|_| sim.tick(dt).unwrap());
    sim.world().get::<Wounds>(target).unwrap().0.clone()
}

#[test]
fn five_hits_arrive_as_five_in_one_visit_and_in_order() {
    let (mut sim, target) = with_a_target(Simulation::builder());
    [5, 3, 3, 1, 4].into_iter().for_each(|it| sim.world_mut().signal(target, Hit(it)).unwrap());
    assert_eq!(wounds_after(3, 1.0, &mut sim, target), [(0, vec![5, 3, 3, 1, 4])]);
}

#[test]
fn only_the_signalled_entities_are_visited() {
    let (mut sim, _) = with_a_target(Simulation::builder());
    let crowd = sim.world_mut().spawn_batch((0..10_000).map(|_| Wounds::default()));
    let (chosen, bare) = ([crowd[9_000], crowd[7], crowd[8]], sim.world_mut().spawn(()));
    let mut commands = Commands::new();
    commands.signal_batch(&chosen, Hit(1));
    commands.signal(bare, Hit(1));
    sim.world_mut().apply(&mut commands).unwrap();
    sim.tick(1.0).unwrap();
    let query = sim.world().query::<(Entity, &Wounds)>();
    let visited = query.iter().filter(|(_, wounds)| !wounds.0.is_empty()).map(|(entity, _)| entity);
    assert_eq!(Vec::from_iter(visited), [crowd[7], crowd[8], crowd[9_000]]);
}

#[test]
fn a_signal_arrives_once_whichever_phase_sent_it() {
    #[processor]
    fn strike(target: Entity, time: &Time, commands: &mut Commands) {
        if time.frame() == 1 {
            commands.signal(target, Hit(1));
        }
    }
    for (phase, frame) in [(Phase::PrePhysics, 1), (Phase::DuringPhysics, 2), (Phase::FrameEnd, 2)]
    {
        let builder = Simulation::builder().add::<strike>().phase::<strike>(phase);
        let (mut sim, target) = with_a_target(builder);
        assert_eq!(wounds_after(6, 1.0, &mut sim, target), [(frame, vec![1])], "{phase}");
    }
}

#[test]
fn every_receiver_gets_every_signal_once() {
    #[derive(Fragment)]
    struct Total<const NTH: u8>(u32);
    #[processor(on = Hit)]
    fn add_up<const NTH: u8>(total: &mut Total<NTH>, hits: Received<Hit>) {
        total.0 += hits.iter().map(|hit| hit.0).sum::<u32>();
    }
    let builder = Simulation::builder().add::<add_up<0>>().add::<add_up<1>>().add::<add_up<2>>();
    let mut sim = builder.phase::<add_up<2>>(Phase::FrameEnd).threads(2).build().unwrap();
    let target = sim.world_mut().spawn((Total::<0>(0), Total::<1>(0), Total::<2>(0)));
    for damage in [1, 10, 100, 0, 0] {
        sim.world_mut().signal(target, Hit(damage)).unwrap();
        sim.tick(1.0).unwrap();
    }
    let query = sim.world().query::<(&Total<0>, &Total<1>, &Total<2>)>();
    assert_eq!(query.get(target).map(|(a, b, c)| (a.0, b.0, c.0)), Some((111, 111, 111)));
}

#[test]
fn a_receiver_that_runs_every_tenth_frame_misses_nothing() {
    let builder = Simulation::builder().run_if::<hurt>(|world| world.time().frame() % 10 == 9);
    let (mut sim, target) = with_a_target(builder);
    for frame in 0..20 {
        sim.world_mut().signal(target, Hit(frame)).unwrap();
        sim.tick(1.0).unwrap();
    }
    let expected = [(9, Vec::from_iter(0..10)), (19, Vec::from_iter(10..20))];
    assert_eq!(wounds_after(10, 1.0, &mut sim, target), expected);
}

#[test]
fn a_signal_follows_its_entity_to_another_chunk() {
    #[derive(Tag)]
    struct Fleeing;
    let (mut sim, target) = with_a_target(Simulation::builder());
    let bystander = sim.world_mut().spawn(Wounds::default());
    sim.world_mut().signal(target, Hit(1)).unwrap();
    sim.world_mut().insert(target, Fleeing).unwrap();
    assert_eq!(wounds_after(1, 1.0, &mut sim, target), [(0, vec![1])]);
    assert_eq!(wounds_after(1, 1.0, &mut sim, bystander), []);
}

#[test]
fn a_signal_never_reaches_the_heir_of_a_slot() {
    let (mut sim, target) = with_a_target(Simulation::builder());
    let world = sim.world_mut();
    world.signal(target, Hit(1)).unwrap();
    world.signal_after(target, 1.5, Hit(2)).unwrap();
    world.despawn(target).unwrap();
    let heir = world.spawn(Wounds::default());
    assert_eq!(heir.index(), target.index());
    assert!(matches!(world.signal(target, Hit(3)), Err(Error::Dead { .. })));
    assert_eq!(wounds_after(3, 1.0, &mut sim, heir), []);
}

#[test]
fn delayed_signals_arrive_by_their_time_and_then_in_the_order_sent() {
    let (mut sim, target) = with_a_target(Simulation::builder());
    let mut commands = Commands::new();
    for (seconds, damage) in [(2.5, 1), (2.25, 2), (2.5, 3), (1.0, 4)] {
        commands.signal_after(target, seconds, Hit(damage));
    }
    sim.world_mut().apply(&mut commands).unwrap();
    assert_eq!(wounds_after(5, 1.0, &mut sim, target), [(0, vec![4]), (2, vec![2, 1, 3])]);
}

#[test]
fn a_delay_of_whole_frames_is_not_made_late_by_rounding() {
    for rate in [10_u32, 30, 60, 144] {
        let (mut sim, target) = with_a_target(Simulation::builder().threads(1));
        sim.world_mut().signal_after(target, 2.0, Hit(1)).unwrap();
        let wounds = wounds_after(rate * 3, 1.0 / rate as f32, &mut sim, target);
        assert_eq!(wounds, [(u64::from(rate) * 2 - 1, vec![1])], "{rate} frames a second");
    }
}

#[test]
fn a_delay_waits_while_the_clock_stands_still() {
    let (mut sim, target) = with_a_target(Simulation::builder());
    sim.world_mut().signal_after(target, 0.5, Hit(1)).unwrap();
    assert_eq!(wounds_after(5, 0.0, &mut sim, target), []);
    assert_eq!(wounds_after(1, 0.5, &mut sim, target), [(5, vec![1])]);
}

#[test]
fn a_delay_that_is_negative_or_not_finite_is_an_error() {
    let mut world = World::new();
    let target = world.spawn(());
    for seconds in [-1.0, f32::NAN, f32::INFINITY] {
        let mut commands = Commands::new();
        commands.signal_after(target, seconds, Hit(1));
        let results = [
            world.apply(&mut commands),
            world.signal_after(target, seconds, Hit(1)),
            world.announce_after(seconds, Hit(1)),
        ];
        assert!(results.iter().all(|it| matches!(it, Err(Error::InvalidDuration { .. }))));
    }
}

#[test]
fn a_signal_to_nobody_is_read_once_by_a_per_frame_processor() {
    #[derive(Subsystem, Default)]
    struct Heard(Vec<(Option<Entity>, u32)>);
    #[processor]
    fn listen(hits: Signals<Hit>, heard: &mut Heard) {
        heard.0.extend(hits.iter().map(|(target, hit)| (target, hit.0)));
    }
    let builder = Simulation::builder().add::<listen>().subsystem(Heard::default());
    let (mut sim, target) = with_a_target(builder);
    sim.world_mut().announce_after(2.0, Hit(3)).unwrap();
    sim.world_mut().announce(Hit(1));
    sim.world_mut().signal(target, Hit(2)).unwrap();
    assert_eq!(wounds_after(4, 1.0, &mut sim, target), [(0, vec![2])]);
    assert_eq!(
        sim.world().subsystem::<Heard>().unwrap().0,
        [(None, 1), (Some(target), 2), (None, 3)]
    );
}

#[test]
fn a_receiver_can_pass_its_own_signal_on() {
    #[derive(Signal)]
    struct Spark;
    #[derive(Fragment)]
    struct Fuse(Entity, u32);
    #[processor(on = Spark)]
    fn burn(fuse: &mut Fuse, commands: &mut Commands) {
        fuse.1 += 1;
        commands.signal(fuse.0, Spark);
    }
    let mut world = World::new();
    let second = world.reserve();
    let first = world.spawn(Fuse(second, 0));
    world.build(second, Fuse(first, 0)).unwrap();
    world.signal(first, Spark).unwrap();
    (0..5).for_each(|_| world.run::<burn>(1.0).unwrap());
    assert_eq!([first, second].map(|it| world.get::<Fuse>(it).unwrap().1), [3, 2]);
}

#[test]
fn a_host_reads_at_its_own_pace_and_only_from_its_own_world() {
    let (mut sim, _) = with_a_target(Simulation::builder());
    let mut reader = sim.world_mut().signal_reader::<Hit>();
    for damage in 0..5 {
        sim.world_mut().announce(Hit(damage));
        sim.tick(1.0).unwrap();
    }
    assert!(matches!(reader.read(&mut World::new()), Err(Error::WrongWorld { .. })));
    assert_eq!(reader.read(sim.world_mut()).unwrap().values(), [0, 1, 2, 3, 4].map(Hit));
    assert!(reader.read(sim.world_mut()).unwrap().is_empty());
}

#[test]
fn a_host_reader_takes_no_signal_from_a_processor_that_has_yet_to_run() {
    let mut world = World::new();
    let (target, mut reader) = (world.spawn(Wounds::default()), world.signal_reader::<Hit>());
    for damage in 1..=2 {
        world.signal(target, Hit(damage)).unwrap();
        assert_eq!(reader.read(&mut world).unwrap().len(), 1);
    }
    world.run::<hurt>(1.0).unwrap();
    assert_eq!(world.get::<Wounds>(target).unwrap().0, [(0, vec![1, 2])]);
}

#[derive(Signal)]
struct Parcel(Arc<()>);

#[test]
fn payloads_are_dropped_even_if_nobody_receives_them() {
    let (token, (mut sim, target)) = (Arc::new(()), with_a_target(Simulation::builder()));
    drop(sim.world_mut().signal_reader::<Parcel>());
    sim.world_mut().signal(target, Parcel(Arc::clone(&token))).unwrap();
    sim.world_mut().signal_after(target, 100.0, Parcel(Arc::clone(&token))).unwrap();
    (0..2).for_each(|_| sim.tick(1.0).unwrap());
    assert_eq!(Arc::strong_count(&token), 2);
    drop(sim);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn payloads_drop_once_when_their_receiver_panics() {
    #[processor(on = Parcel)]
    fn fumble(parcels: Received<Parcel>) {
        panic!("{} holders", Arc::strong_count(&parcels[0].0));
    }
    let (token, mut world) = (Arc::new(()), World::new());
    for target in world.spawn_batch([(); 3]) {
        world.signal(target, Parcel(Arc::clone(&token))).unwrap();
    }
    assert_eq!(panic_of(|| world.run::<fumble>(1.0)), "4 holders");
    world.run::<fumble>(1.0).unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn parallel_senders_are_heard_in_the_order_of_their_rows_on_any_thread_count() {
    #[derive(Fragment)]
    struct Archer(u32, Entity);
    #[processor(parallel)]
    fn shoot(archer: &Archer, commands: &mut Commands) {
        commands.signal(archer.1, Hit(archer.0));
        commands.signal_after(archer.1, 1.0, Hit(archer.0));
    }
    for threads in [1, 2, 8] {
        let (mut sim, _) = with_a_target(Simulation::builder().add::<shoot>().threads(threads));
        let targets = sim.world_mut().spawn_batch((0..2_000).map(|_| Wounds::default()));
        sim.world_mut()
            .spawn_batch((0..10_000).map(|nth| Archer(nth, targets[nth as usize % 2_000])));
        (0..3).for_each(|_| sim.tick(1.0).unwrap());
        for (target, nth) in targets.into_iter().zip(0..) {
            let volley = Vec::from_iter((nth..10_000).step_by(2_000));
            let expected = [(0, volley.clone()), (1, volley.repeat(2)), (2, volley.repeat(2))];
            assert_eq!(wounds_after(0, 1.0, &mut sim, target), expected, "{threads} threads");
        }
    }
}

#[test]
fn a_signal_to_many_reaches_those_that_are_alive() {
    let (mut sim, target) = with_a_target(Simulation::builder());
    let world = sim.world_mut();
    let all = [target, world.spawn(()), world.spawn(Wounds::default())];
    world.despawn(all[1]).unwrap();
    assert_eq!(world.signal_batch_after(&all, 2.0, Hit(2)).unwrap(), 2);
    assert_eq!(world.signal_batch(&all, Hit(1)).unwrap(), 2);
    for target in [all[0], all[2]] {
        assert_eq!(wounds_after(3, 1.0, &mut sim, target), [(0, vec![1]), (1, vec![2])]);
    }
}

#[test]
fn a_receiver_without_entity_data_is_called_once_for_each_signalled_entity() {
    #[derive(Subsystem)]
    struct Calls(u32);
    #[processor(on = Hit)]
    fn count(calls: &mut Calls) {
        calls.0 += 1;
    }
    let (mut sim, target) = with_a_target(Simulation::builder().add::<count>().subsystem(Calls(0)));
    let world = sim.world_mut();
    let all = [target, world.spawn(()), world.spawn(()), target];
    world.signal_batch(&all, Hit(1)).unwrap();
    (0..2).for_each(|_| sim.tick(1.0).unwrap());
    assert_eq!(sim.world().subsystem::<Calls>().unwrap().0, 3);
}
