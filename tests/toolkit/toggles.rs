//! Tags that are a bit for each row.

use mass::prelude::*;
use mass::{GroupChange, TypeInfo};

use crate::message::{assert_names, panic_of};

#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq)]
struct Number(u32);
#[derive(Tag, Clone)]
#[mass(toggle)]
struct Stunned;
#[derive(Tag, Clone)]
#[mass(toggle)]
struct Wet;
#[derive(Tag, Clone)]
struct Hero;

fn numbered(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = world.spawn_batch((0..count).map(Number));
    (world, all)
}

fn numbers<F: mass::Filter>(world: &World) -> Vec<u32> {
    world.query::<&Number>().filtered::<F>().iter().map(|it| it.0).collect()
}

fn stun(world: &mut World, all: &[Entity], those: impl Fn(usize) -> bool) {
    let chosen = all.iter().enumerate().filter(|it| those(it.0)).map(|it| *it.1);
    world.tag_batch::<Stunned>(&Vec::from_iter(chosen)).unwrap();
}

#[test]
fn gaining_or_losing_one_moves_nothing() {
    let (mut world, mut all) = numbered(3);
    all.push(world.spawn((Number(3), Stunned)));
    all.extend(world.spawn_batch([(Stunned, Number(4))]));
    let mut commands = Commands::new();
    commands.insert(all[0], Stunned);
    commands.remove::<Stunned>(all[3]);
    world.insert(all[1], Stunned).unwrap();
    world.apply(&mut commands).unwrap();
    assert_eq!(world.query::<Entity>().entities(), all);
    assert_eq!(world.occupancy().len(), 1);
    assert_eq!(
        (numbers::<With<Stunned>>(&world), numbers::<Without<Stunned>>(&world)),
        (vec![0, 1, 4], vec![2, 3])
    );
}

#[test]
fn a_query_that_was_made_before_the_world_met_the_toggle_finds_it() {
    let (mut world, all) = numbered(2);
    assert_eq!(
        (numbers::<With<Stunned>>(&world), numbers::<Without<Stunned>>(&world)),
        (vec![], vec![0, 1])
    );
    world.insert(all[0], Stunned).unwrap();
    assert_eq!(
        (numbers::<With<Stunned>>(&world), numbers::<Without<Stunned>>(&world)),
        (vec![0], vec![1])
    );
}

#[test]
fn every_way_to_ask_a_query_agrees_across_words_and_chunks() {
    for seed in 0..6 {
        let ((mut world, all), mut random) = (numbered(20_000), Random::new(seed));
        let (mut on, flip) = (false, [0.5, 0.02, 0.0005][seed as usize % 3]);
        let bits = Vec::from_iter(all.iter().map(|_| {
            on ^= random.chance(flip);
            on
        }));
        stun(&mut world, &all, |at| bits[at]);
        let expected = Vec::from_iter((0..20_000).filter(|&at| bits[at as usize]));

        let mut query = world.query_mut::<&mut Number>().filtered::<With<Stunned>>();
        assert_eq!((query.count(), query.iter().count()), (expected.len(), expected.len()));
        assert!(all.iter().zip(&bits).all(|(&it, &bit)| query.contains(it) == bit));
        let mut seen = Vec::new();
        query.for_each(|it| seen.push(it.0));
        assert_eq!((&seen, &numbers::<With<Stunned>>(&world)), (&expected, &expected));

        let mut rows = 0;
        world.query_mut::<(&[Number], Has<Stunned>)>().for_each(|(run, stunned)| {
            assert!(run.iter().all(|it| bits[it.0 as usize] == stunned.get()));
            rows += run.len();
        });
        let dynamic =
            world.query_dynamic(&Composition::of::<Number>(), &Composition::of::<Stunned>());
        assert_eq!((rows, dynamic.count()), (20_000, 20_000 - expected.len()));
    }
}

#[test]
fn slices_come_in_the_longest_runs() {
    let (mut world, all) = numbered(1000);
    stun(&mut world, &all, |at| (10..900).contains(&at) || at == 999);
    let runs = world.query::<&[Number]>().filtered::<With<Stunned>>();
    assert_eq!(Vec::from_iter(runs.iter().map(|it| (it[0].0, it.len()))), [(10, 890), (999, 1)]);
}

#[test]
fn any_of_mixes_toggles_with_other_types() {
    let (mut world, all) = numbered(4);
    world.insert(all[0], Stunned).unwrap();
    world.insert(all[1], Wet).unwrap();
    world.insert(all[3], Hero).unwrap();
    assert_eq!(numbers::<AnyOf<(Stunned, Wet)>>(&world), [0, 1]);
    assert_eq!(numbers::<AnyOf<(Wet, Hero)>>(&world), [1, 3]);
    assert_eq!(world.query::<&Number>().filtered::<With<Wet>>().single().unwrap(), &Number(1));
}

#[test]
fn a_loop_over_chunks_or_shared_values_runs_once_for_each_that_has_a_match() {
    #[derive(ChunkFragment, Default)]
    struct Visits(u32);
    #[derive(SharedFragment)]
    struct Team(#[mass(key)] u32, #[mass(skip)] u32);
    #[processor]
    fn visit(visits: &mut Visits, _: With<Stunned>) {
        visits.0 += 1;
    }
    #[processor]
    fn score(team: &mut Team, _: With<Stunned>) {
        team.1 += 1;
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..10).map(|it| (Visits(0), Team(it / 5, 0))));
    stun(&mut world, &all, |at| at == 1 || at == 3);
    world.run::<visit>(0.1).unwrap();
    world.run::<score>(0.1).unwrap();
    let counts = |it| (world.get::<Visits>(it).unwrap().0, world.get::<Team>(it).unwrap().1);
    assert_eq!([all[0], all[9]].map(counts), [(1, 1), (0, 0)]);
}

#[test]
fn a_processor_flips_its_own_entities_at_once_on_any_number_of_threads() {
    #[processor(parallel)]
    fn knock_out(number: &Number, mut stunned: Toggle<Stunned>) {
        stunned.set(number.0.is_multiple_of(3));
    }
    #[processor(parallel)]
    fn recover(number: &mut Number, mut stunned: Toggle<Stunned>, _: With<Stunned>) {
        stunned.set(number.0.is_multiple_of(2));
        number.0 += 1_000_000;
    }
    for threads in [1, 4] {
        let builder = Simulation::builder().threads(threads).add::<knock_out>().add::<recover>();
        let mut sim = builder.build().unwrap();
        assert_eq!(sim.graph().edges().len(), 1);
        sim.world_mut().spawn_batch((0..30_000).map(Number));
        sim.tick(0.1).unwrap();
        assert_eq!(
            numbers::<With<Stunned>>(sim.world()),
            Vec::from_iter((1_000_000..1_030_000).step_by(6))
        );
        assert_eq!(
            numbers::<()>(sim.world()).iter().filter(|&&it| it >= 1_000_000).count(),
            10_000
        );
    }
}

#[test]
fn with_and_without_are_disjoint_and_only_a_flip_orders_them() {
    #[processor]
    fn both(
        mut on: Query<&mut Number, With<Stunned>>,
        mut off: Query<&mut Number, Without<Stunned>>,
    ) {
        on.iter_mut().zip(off.iter_mut()).for_each(|(a, b)| std::mem::swap(a, b));
    }
    #[processor]
    fn heal(number: &mut Number, _: With<Stunned>) {
        number.0 += 10;
    }
    #[processor]
    fn hurt(number: &mut Number, _: Without<Stunned>) {
        number.0 += 20;
    }
    #[processor]
    fn watch(_: &Number, _: (Without<Stunned>, Changed<Number>)) {}
    #[processor]
    fn flip(_: Toggle<Stunned>, _: Without<Number>) {}
    let edges =
        |builder: SimulationBuilder| builder.add::<heal>().build().unwrap().graph().edges().len();
    assert_eq!(edges(Simulation::builder().add::<hurt>()), 0);
    assert_eq!(edges(Simulation::builder().add::<watch>()), 1);
    assert_eq!(edges(Simulation::builder().add::<flip>()), 1);

    let (mut world, all) = numbered(4);
    stun(&mut world, &all, |at| at % 2 == 0);
    world.run::<both>(0.1).unwrap();
    assert_eq!(numbers::<()>(&world), [1, 0, 3, 2]);
}

#[test]
fn observers_and_groups_learn_of_a_flip_at_the_next_flush() {
    #[derive(Subsystem, Default)]
    struct Log(Vec<(u32, bool)>);
    #[observer(add = Stunned)]
    fn gain(number: &Number, log: &mut Log) {
        log.0.push((number.0, true));
    }
    #[observer(remove = Stunned)]
    fn lose(number: &Number, _: With<Stunned>, log: &mut Log) {
        log.0.push((number.0, false));
    }
    let (mut world, all) = numbered(4);
    stun(&mut world, &all, |at| at < 2);
    world.insert_subsystem(Log::default());
    world.observe::<gain>();
    world.observe::<lose>();
    let mut events = world.signal_reader::<Collected<With<(Stunned, Wet)>>>();

    world.query_mut::<(&Number, Toggle<Stunned>, Toggle<Wet>)>().for_each(
        |(number, mut stunned, mut wet)| {
            stunned.set(number.0 % 2 == 1);
            wet.set(number.0 == 3);
        },
    );
    assert_eq!(numbers::<With<Stunned>>(&world), [1, 3]);
    assert!(world.subsystem::<Log>().unwrap().0.is_empty());
    world.flush().unwrap();
    world.despawn(all[1]).unwrap();
    assert_eq!(world.subsystem::<Log>().unwrap().0, [(0, false), (3, true), (1, false)]);
    let events = events.read(&mut world).unwrap();
    assert_eq!(
        Vec::from_iter(events.iter().map(|(it, what)| (it, what.change()))),
        [(Some(all[3]), GroupChange::Entered)]
    );
}

#[test]
fn views_clones_and_named_archetypes_have_it() {
    let (mut world, all) = numbered(1);
    world.insert_dynamic(all[0], &Composition::of::<Stunned>(), []).unwrap();
    let clone = world.clone_entity(all[0]).unwrap();
    let sleepers =
        world.add_archetype("sleepers", &Composition::of::<(Number, Stunned)>(), None).unwrap();
    let made = [
        world.spawn_in(sleepers, [()]).unwrap(),
        world.spawn_copies(sleepers, &[], 3, |_| {}).unwrap(),
    ];
    for entity in [clone].into_iter().chain(made.concat()) {
        let view = world.entity(entity).unwrap();
        assert_eq!(view.composition(), Composition::of::<(Number, Stunned)>());
        assert!(view.has_type(TypeInfo::of::<Stunned>()) && view.to_string().contains("Stunned"));
    }
}

#[test]
fn filtering_at_run_time_is_refused_once_a_processor_can_flip_it() {
    #[processor]
    fn count(all: Query<&Number>) {
        assert_eq!(all.filtered::<With<Stunned>>().count(), 1);
    }
    #[processor]
    fn flip(_: Toggle<Stunned>) {}
    let (mut world, all) = numbered(2);
    world.insert(all[0], Stunned).unwrap();
    world.run::<count>(0.1).unwrap();
    world.run::<flip>(0.1).unwrap();
    assert_names(panic_of(|| world.run::<count>(0.1)), &[&"`Stunned`", &"type of the `Query`"]);
}

#[test]
fn a_world_refuses_more_toggles_than_its_limit() {
    #[derive(Tag)]
    #[mass(toggle)]
    struct Nth<const A: u8, const B: u8>;
    let mut world = World::new();
    macro_rules! register {
        ($($a:literal)*) => {$( register!($a: 0 1 2 3 4 5 6 7); )*};
        ($a:literal: $($b:literal)*) => {$( world.register::<Nth<$a, $b>>().unwrap(); )*};
    }
    register!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    assert_names(world.try_spawn(Stunned).unwrap_err(), &[&"Stunned", &"128"]);
    let last = world.spawn(Nth::<15, 7>);
    assert!(world.has::<Nth<15, 7>>(last) && !world.has::<Nth<0, 0>>(last));
}

#[test]
fn the_flips_of_observers_reach_theirs_in_the_same_flush_unless_they_never_end() {
    #[observer(add = Wet)]
    fn count(number: &mut Number) {
        number.0 += 10;
    }
    #[observer(add = Stunned)]
    fn soak(mut wet: Toggle<Wet>) {
        wet.set(true);
    }
    #[observer(add = Wet, remove = Wet)]
    fn flicker(mut stunned: Toggle<Stunned>) {
        stunned.set(!stunned.get());
    }
    #[observer(remove = Stunned)]
    fn dry(mut wet: Toggle<Wet>) {
        wet.set(false);
    }
    let (mut world, _) = numbered(1);
    world.observe::<count>();
    world.observe::<soak>();
    let flip = |world: &mut World| {
        world.query_mut::<Toggle<Stunned>>().for_each(|mut it| it.set(!it.get()));
        world.flush()
    };
    flip(&mut world).unwrap();
    assert_eq!(numbers::<With<Wet>>(&world), [10]);
    world.observe::<flicker>();
    world.observe::<dry>();
    assert_names(flip(&mut world).unwrap_err(), &[&"flip toggles after 1000 rounds"]);
}

#[test]
fn an_observer_of_one_flip_finds_the_others_made_and_its_panic_loses_none() {
    #[observer(add = Stunned)]
    fn first(wet: Has<Wet>, _: Entity) {
        panic!("wet: {}", wet.get());
    }
    #[observer(add = Wet)]
    fn second(_: Entity) {}
    let (mut world, _) = numbered(2);
    world.observe::<first>();
    world.observe::<second>();
    world.query_mut::<(Toggle<Stunned>, Toggle<Wet>)>().for_each(|(mut stunned, mut wet)| {
        stunned.set(true);
        wet.set(true);
    });
    assert_names(panic_of(|| world.flush()), &[&"wet: true"]);
    assert_eq!(numbers::<With<(Stunned, Wet)>>(&world), [0, 1]);
}
