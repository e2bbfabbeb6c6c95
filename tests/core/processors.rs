//! The grains and parameters of `#[processor]`.

use std::error::Error as _;

use mass::prelude::*;
use mass::{Error, Grain, Presence, Usage};

use crate::cast::*;
use crate::failure::assert_names;

#[test]
fn a_reference_to_a_fragment_runs_once_for_each_matching_entity() {
    #[processor]
    fn add(a: &mut A, b: Option<&B>, red: Has<Red>, _: Without<Blue>) {
        a.0 += b.map_or(1, |b| b.0) + if red.get() { 100 } else { 0 };
    }

    let mut world = World::new();
    world.spawn(A(0));
    world.spawn((A(0), B(10)));
    world.spawn((A(0), Red));
    world.spawn((A(0), Blue));
    world.spawn(B(0));
    world.run::<add>(1.0).unwrap();
    assert_eq!((all_a(&world), add::REQUIREMENTS.grain()), (vec![0, 1, 10, 101], Grain::Entity));
}

#[test]
fn slices_run_once_for_each_chunk() {
    #[processor]
    fn visit(entities: &[Entity], a: &mut [A], b: Option<&mut [B]>, log: &mut Log) {
        log.note(format!("{} {} {:?}", entities.len(), a.len(), b.map(|b| b.len())));
    }

    let mut world = logged_world();
    world.spawn_batch((0..5).map(A));
    world.spawn_batch((0..3).map(|i| (A(i), B(i))));
    world.run::<visit>(1.0).unwrap();
    assert_eq!(Log::take(&mut world), ["5 5 None", "3 3 Some(3)"]);
    assert_eq!(visit::REQUIREMENTS.grain(), Grain::Chunk);
}

#[test]
fn a_chunk_fragment_runs_once_for_each_chunk_unless_a_fragment_is_beside_it() {
    #[processor]
    fn per_chunk(tally: &mut Tally, _: &Team) {
        tally.0 += 100;
    }
    #[processor]
    fn per_entity(tally: &mut Tally, _: &A) {
        tally.0 += 1;
    }

    let mut world = World::new();
    let entities = world.spawn_batch((0..7).map(|i| (A(i), team(0), Tally(0))));
    world.run::<per_chunk>(1.0).unwrap();
    world.run::<per_entity>(1.0).unwrap();
    assert_eq!(world.get(entities[0]), Some(&Tally(107)));
}

#[test]
fn a_shared_fragment_runs_once_for_each_value_however_many_chunks_have_it() {
    #[processor]
    fn reward(team: &mut Team, _: Without<Blue>) {
        team.score += 1;
    }

    let mut world = small_chunks();
    let entities = world.spawn_batch((0..600).map(|i| (A(i), team(i % 2))));
    world.spawn((team(0), Red));
    let excluded = world.spawn((team(2), Blue));
    world.run::<reward>(1.0).unwrap();
    let scores =
        [entities[0], entities[1], excluded].map(|it| world.get::<Team>(it).unwrap().score);
    assert_eq!((scores, reward::REQUIREMENTS.grain()), ([1, 1, 0], Grain::Shared));
}

#[test]
fn several_shared_fragments_run_once_for_each_combination_that_an_entity_has() {
    #[processor]
    fn visit(team: &Team, speed: Option<&Speed>, log: &mut Log) {
        log.note(format!("{} {:?}", team.id, speed.map(|it| it.0)));
    }

    let mut world = logged_world();
    world.spawn_batch([(1, 1), (1, 2), (2, 1), (1, 1)].map(|(id, speed)| (team(id), Speed(speed))));
    world.spawn((team(1), Speed(2), Red));
    world.spawn(team(1));
    let gone = world.spawn(team(3));
    world.despawn(gone).unwrap();
    world.run::<visit>(1.0).unwrap();
    assert_eq!(Log::take(&mut world), ["1 Some(1)", "1 Some(2)", "2 Some(1)", "1 None"]);
}

#[test]
fn a_processor_with_only_queries_runs_once_a_frame_even_in_an_empty_world() {
    #[processor]
    fn census(all: Query<&A>, red: Query<Entity, With<Red>>, log: &mut Log) {
        log.note(format!("{} {}", all.count(), red.count()));
    }

    let mut world = logged_world();
    world.run::<census>(1.0).unwrap();
    world.spawn_batch((0..3).map(A));
    world.spawn((A(3), Red));
    world.run::<census>(1.0).unwrap();
    assert_eq!(Log::take(&mut world), ["0 0", "4 1"]);
    assert_eq!(census::REQUIREMENTS.grain(), Grain::Frame);
}

#[test]
fn two_disjoint_queries_write_one_fragment_at_once() {
    #[processor]
    fn trade(mut red: Query<&mut A, With<Red>>, mut rest: Query<&mut A, Without<Red>>) {
        red.iter_mut().zip(rest.iter_mut()).for_each(|(red, other)| std::mem::swap(red, other));
    }

    let mut world = World::new();
    let (red, plain) = (world.spawn((A(1), Red)), world.spawn(A(2)));
    world.run::<trade>(1.0).unwrap();
    assert_eq!((world.get(red), world.get(plain)), (Some(&A(2)), Some(&A(1))));
}

#[test]
fn a_query_beside_per_entity_parameters_reads_neighbours() {
    #[derive(Fragment)]
    struct Follows(Entity);
    #[processor(parallel)]
    fn copy(a: &mut A, follows: &Follows, leaders: Query<&B>) {
        a.0 = leaders.get(follows.0).map_or(0, |b| b.0);
    }

    let mut world = small_chunks();
    let leaders = world.spawn_batch((0..300).map(B));
    world.spawn_batch(leaders.iter().rev().map(|&leader| (A(999), Follows(leader))));
    world.run::<copy>(1.0).unwrap();
    assert!(all_a(&world).into_iter().eq(0..300));
}

#[test]
fn the_derive_decides_what_a_reference_means_even_through_an_alias() {
    type Journal<'a> = &'a mut Log;
    type Pace<'a> = &'a Speed;
    #[processor]
    fn visit(log: Journal<'_>, pace: Pace<'_>) {
        log.note(pace.0);
    }

    let mut world = logged_world();
    world.spawn_batch([Speed(4); 3]);
    world.run::<visit>(1.0).unwrap();
    assert_eq!(Log::take(&mut world), ["4"]);
}

#[test]
fn a_local_starts_from_default_lasts_and_is_private() {
    #[processor]
    fn count(_: &A, mut calls: Local<u32>, mut tens: Local<u32>, log: &mut Log) {
        *calls += 1;
        *tens += 10;
        log.note(*calls + *tens);
    }

    for _ in 0..2 {
        let mut sim = Simulation::builder().world(logged_world()).add::<count>().build().unwrap();
        sim.world_mut().spawn_batch([A(0), A(1)]);
        sim.tick(1.0).unwrap();
        sim.tick(1.0).unwrap();
        assert_eq!(Log::take(sim.world_mut()), ["11", "22", "33", "44"]);
    }
}

#[test]
fn the_clock_gives_the_step_the_sum_of_steps_and_the_frame() {
    #[processor]
    fn clock(time: &Time, log: &mut Log) {
        log.note(format!("{} {} {}", time.dt(), time.elapsed(), time.frame()));
    }

    let mut sim = Simulation::builder().world(logged_world()).add::<clock>().build().unwrap();
    [0.5, 0.0, 0.25].into_iter().for_each(|dt| sim.tick(dt).unwrap());
    assert_eq!(Log::take(sim.world_mut()), ["0.5 0.5 0", "0 0.5 1", "0.25 0.75 2"]);
}

#[test]
fn a_processor_with_the_world_sees_earlier_commands_and_later_ones_see_its_changes() {
    #[processor]
    fn order(commands: &mut Commands) {
        commands.spawn(A(1));
    }
    #[processor]
    fn double(world: &mut World) {
        let next = all_a(world).iter().sum::<u32>() * 2;
        world.spawn((A(next), Red));
    }
    #[processor]
    fn read(a: &A, log: &mut Log) {
        log.note(a.0);
    }

    let builder = Simulation::builder().world(logged_world()).threads(2);
    let mut sim = builder.add::<order>().add::<double>().add::<read>().build().unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!(Log::take(sim.world_mut()), ["1", "2"]);
}

#[test]
fn an_error_comes_out_of_tick_with_the_name_of_its_processor_and_the_frame_goes_on() {
    #[processor]
    fn parse(name: &Name, a: &mut A) -> Result<(), std::num::ParseIntError> {
        a.0 = name.0.parse()?;
        Ok(())
    }
    #[processor(phase = FrameEnd)]
    fn last(log: &mut Log) {
        log.note("ran");
    }

    let builder = Simulation::builder().world(logged_world());
    let mut sim = builder.add::<parse>().add::<last>().build().unwrap();
    let entities = sim.world_mut().spawn_batch(["x", "7"].map(|it| (Name(it.into()), A(0))));
    let error = sim.tick(1.0).unwrap_err();
    assert_names(&error, &["`parse`", "invalid digit"]);
    assert!(error.source().unwrap().is::<std::num::ParseIntError>());
    assert_eq!((all_a(sim.world()), Log::take(sim.world_mut()).len()), (vec![0, 7], 1));

    sim.world_mut().despawn(entities[0]).unwrap();
    sim.tick(1.0).unwrap();
}

#[test]
fn the_errors_of_several_processors_all_come_out_in_their_order() {
    #[processor]
    fn fail<const N: u8>() -> Result<(), String> {
        Err(format!("fault {N}"))
    }

    let builder = Simulation::builder().threads(4);
    let mut sim = builder.add::<fail<2>>().add::<fail<1>>().add::<fail<3>>().build().unwrap();
    let Err(Error::Several { errors, .. }) = sim.tick(1.0) else { panic!("not several") };
    let causes: Vec<String> = errors.iter().map(|it| it.source().unwrap().to_string()).collect();
    assert_eq!(causes, ["fault 2", "fault 1", "fault 3"]);
}

#[test]
fn each_instance_of_a_generic_processor_is_a_processor() {
    #[processor]
    fn raise<T: Tag, const BY: u32>(a: &mut A, _: With<T>) {
        a.0 += BY;
    }

    let builder = Simulation::builder().add::<raise<Red, 1>>().add::<raise<Blue, 10>>();
    let mut sim = builder.build().unwrap();
    sim.world_mut().spawn((A(0), Red));
    sim.world_mut().spawn((A(0), Red, Blue));
    sim.tick(1.0).unwrap();
    assert_eq!(all_a(sim.world()), [1, 11]);
}

#[test]
fn a_processor_stays_an_ordinary_function() {
    #[processor]
    fn grow(a: &mut A, b: &B, red: Has<Red>, _: With<Blue>) {
        a.0 += b.0 * u32::from(red.get());
    }

    let mut a = A(1);
    grow(&mut a, &B(2), true.into(), With::default());
    assert_eq!(a, A(3));
}

#[test]
fn the_requirements_list_each_type_with_its_usage_and_presence() {
    #[processor]
    fn busy(_: &mut A, _: Option<&Team>, _: Without<Red>, _: Query<&B, AnyOf<(Red, Blue)>>) {}
    const GRAIN: Grain = busy::REQUIREMENTS.grain();

    let listed = busy::REQUIREMENTS.iter();
    let listed =
        listed.filter_map(|it| Some((it.info()?.name(), it.usage(), it.presence(), it.query())));
    let expected = [
        ("A".to_owned(), Usage::Write, Presence::Required, None),
        ("Team".to_owned(), Usage::Read, Presence::Optional, None),
        ("Red".to_owned(), Usage::None, Presence::Absent, None),
        ("B".to_owned(), Usage::Read, Presence::Required, Some(0)),
        ("Red".to_owned(), Usage::None, Presence::AnyOf, Some(0)),
        ("Blue".to_owned(), Usage::None, Presence::AnyOf, Some(0)),
    ];
    assert_eq!((listed.collect::<Vec<_>>(), GRAIN), (expected.to_vec(), Grain::Entity));
    let set = busy::REQUIREMENTS;
    assert!(set.writes::<A>() && set.reads::<B>() && !set.writes::<B>() && !set.reads::<Red>());
}

#[test]
fn a_conflict_through_generics_is_an_error_that_names_the_processor_and_the_type() {
    #[processor]
    fn blend<T: Fragment, U: Fragment>(_: &mut T, _: &U) {}

    let built = Simulation::builder().add::<blend<A, A>>().build();
    assert_names(built.unwrap_err(), &["blend<A, A>", "`A`"]);
    assert_names(World::new().run::<blend<B, B>>(1.0).unwrap_err(), &["blend<B, B>", "`B`"]);
    Simulation::builder().add::<blend<A, B>>().build().unwrap();
}

#[test]
fn two_uses_of_one_instance_of_a_generic_fragment_conflict_at_build() {
    #[derive(Fragment)]
    struct Boxed<T>(T);
    #[processor(manual)]
    fn same(_: &mut Boxed<A>, _: &Boxed<A>) {}
    #[processor]
    fn different(_: &mut Boxed<A>, _: &Boxed<B>) {}

    assert_names(
        Simulation::builder().add::<same>().build().unwrap_err(),
        &["`same`", "`Boxed<A>`"],
    );
    Simulation::builder().add::<different>().build().unwrap();
}

#[test]
fn filters_on_two_instances_of_a_generic_tag_do_not_keep_queries_apart() {
    #[derive(Tag)]
    struct Level<const N: u8>;
    #[processor]
    fn pair<const N: u8>(_: Query<&mut A, With<Level<1>>>, _: Query<&mut A, Without<Level<N>>>) {}

    assert_names(Simulation::builder().add::<pair<2>>().build().unwrap_err(), &["pair<2>", "`A`"]);
    Simulation::builder().add::<pair<1>>().build().unwrap();
}

#[test]
fn a_generic_processor_is_held_to_the_rules_of_each_kind_at_build() {
    #[processor(parallel)]
    fn spread<T: mass::Element>(_: &A, _: &mut T) {}

    let mut world = logged_world();
    world.spawn((A(0), Red, team(0), Speed(0), Tally(0)));
    assert_names(world.run::<spread<Team>>(1.0).unwrap_err(), &["spread<Team>", "`parallel`"]);
    assert_names(world.run::<spread<Log>>(1.0).unwrap_err(), &["spread<Log>", "`parallel`"]);
    assert_names(world.run::<spread<Speed>>(1.0).unwrap_err(), &["`Speed`", "const"]);
    assert_names(world.run::<spread<Red>>(1.0).unwrap_err(), &["`Red`", "tag"]);
    world.run::<spread<Tally>>(1.0).unwrap();
}
