//! What comes back, and what does not.

use mass::prelude::*;
use mass::{SnapshotFormat, Transient};
use serde::{Deserialize, Serialize};

use crate::route::{FORMATS, Keeper, ROUTES, Route, assert_says};
use crate::sample::{self, Diary, Elder, Guild};

#[derive(Fragment, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
struct Number(f32);

#[test]
fn every_kind_of_state_comes_back() {
    for route in ROUTES {
        let mut sim = sample::empty();
        sim.bring_back(&sample::filled().keep(route));
        sample::assert_is_filled(&mut sim);
    }
}

#[test]
fn stored_handles_name_the_same_entities_and_the_dead_stay_dead() {
    #[derive(Fragment, Serialize, Deserialize)]
    struct Knows(Entity, Entity);

    for route in ROUTES {
        let (mut saved, mut loaded) = (World::new(), World::new());
        let (living, dead) = (saved.spawn(Number(1.0)), saved.spawn(Number(2.0)));
        saved.despawn(dead).unwrap();
        let holder = saved.spawn(Knows(living, dead));
        assert_eq!(holder.index(), dead.index());

        loaded.bring_back(&saved.keep(route));
        let &Knows(living, dead) = loaded.get(holder).unwrap();
        assert_eq!((loaded.get(living), loaded.contains(dead)), (Some(&Number(1.0)), false));
    }
}

#[test]
fn later_spawns_get_the_handles_of_the_run_that_was_never_saved() {
    for route in ROUTES {
        let (mut saved, mut loaded) = (World::new(), World::new());
        let all = saved.spawn_batch([(); 6]);
        [4, 0, 2].into_iter().for_each(|at| saved.despawn(all[at]).unwrap());
        loaded.bring_back(&saved.keep(route));
        assert_eq!(loaded.spawn_batch([(); 5]), saved.spawn_batch([(); 5]));
    }
}

#[test]
fn floats_keep_their_bits() {
    let finite = [0.1, -0.0, f32::MAX, f32::MIN_POSITIVE, 1e-45, 7.038531e-26];
    for route in ROUTES {
        let is_json = matches!(route, Route::File(SnapshotFormat::Json));
        let odd = [f32::NAN, f32::NEG_INFINITY].into_iter().filter(|_| !is_json);
        let numbers: Vec<f32> = finite.into_iter().chain(odd).collect();
        let (mut saved, mut loaded) = (World::new(), World::new());
        saved.spawn_batch(numbers.iter().copied().map(Number));
        loaded.bring_back(&saved.keep(route));
        let bits = numbers.iter().map(|it| it.to_bits());
        assert!(loaded.query::<&Number>().iter().map(|it| it.0.to_bits()).eq(bits), "{route:?}");
    }
}

#[test]
fn empty_and_over_aligned_fragments_come_back() {
    #[derive(Fragment, Serialize, Deserialize, Clone, Copy)]
    #[repr(align(64))]
    struct Hollow;
    #[derive(Fragment, Serialize, Deserialize, Clone)]
    #[repr(align(4096))]
    struct Page(u8);

    for route in ROUTES {
        let (mut saved, mut loaded) = (World::new(), World::new());
        saved.spawn_batch((0..40).map(|at| (Hollow, Page(at))));
        loaded.bring_back(&saved.keep(route));
        assert!(loaded.query::<(&Hollow, &Page)>().iter().map(|(_, page)| page.0).eq(0..40));
    }
}

#[test]
fn loading_runs_no_observer_and_sends_no_event_but_groups_are_right() {
    #[observer(add = Elder, remove = Elder)]
    fn notice(_: Entity, noticed: &mut Noticed) {
        noticed.0 += 1;
    }
    #[derive(Subsystem)]
    struct Noticed(u32);

    for route in ROUTES {
        let (mut saved, mut loaded) = (World::new(), World::new());
        let elders = saved.spawn_batch([Elder, Elder]);
        loaded.spawn(Elder);
        loaded.insert_subsystem(Noticed(0));
        loaded.observe::<notice>();
        let group = loaded.group::<With<Elder>>().unwrap();
        let mut events = loaded.signal_reader::<Collected<With<Elder>>>();

        loaded.bring_back(&saved.keep(route));
        assert_eq!(group.entities(&loaded).unwrap(), elders);
        assert_eq!(events.read(&mut loaded).unwrap().len(), 0);
        assert_eq!(loaded.subsystem::<Noticed>().unwrap().0, 0);

        loaded.despawn(elders[0]).unwrap();
        assert_eq!(events.read(&mut loaded).unwrap().len(), 1);
        assert_eq!(loaded.subsystem::<Noticed>().unwrap().0, 1);
    }
}

#[test]
fn a_shared_value_that_only_a_handle_holds_rolls_back() {
    for route in ROUTES {
        let mut world = World::new();
        let guild = world.share(Guild(1));
        let kept = world.keep(route);
        world.shared_mut(&guild).unwrap().0 = 5;
        world.bring_back(&kept);
        assert_eq!(world.shared(&guild).unwrap(), &Guild(1));
    }
}

#[test]
fn a_subsystem_that_was_not_saved_goes_in_a_rollback_and_stays_in_a_load() {
    for route in ROUTES {
        let mut world = World::new();
        let kept = world.keep(route);
        world.insert_subsystem(Diary::default());
        world.bring_back(&kept);
        assert_eq!(world.subsystem::<Diary>().is_some(), matches!(route, Route::File(_)));
    }
}

#[test]
fn a_transient_local_starts_afresh_and_a_start_up_processor_rolls_back() {
    #[processor]
    fn count(mut kept: Local<u8>, mut cache: Local<Transient<u8>>, diary: &mut Diary) {
        (*kept, cache.0) = (*kept + 1, cache.0 + 1);
        diary.heard = vec![*kept, cache.0];
    }
    #[processor]
    fn open(mut runs: Local<u8>, diary: &mut Diary) {
        *runs += 1;
        diary.runs = *runs;
    }

    for route in ROUTES {
        let builder = Simulation::builder().subsystem(Diary::default()).threads(1);
        let mut sim = builder.add::<count>().startup::<open>().build().unwrap();
        let start = sim.keep(route);
        sim.tick(1.0).unwrap();
        sim.bring_back(&sim.keep(route));
        sim.tick(1.0).unwrap();
        assert_eq!(sim.world().subsystem::<Diary>().unwrap().heard, [2, 1]);

        sim.bring_back(&start);
        sim.tick(1.0).unwrap();
        assert_eq!(
            sim.world().subsystem(),
            Some(&Diary { runs: 1, heard: vec![1, 1], changed: 0 })
        );
    }
}

#[test]
fn a_hosts_change_cursor_sees_everything_after_a_load() {
    for route in ROUTES {
        let (mut world, mut cursor) = (World::new(), ChangeCursor::new());
        let mut changed = |world: &World| {
            world.query::<&Number>().filtered::<Changed<Number>>().since(&mut cursor).count()
        };
        world.spawn(Number(1.0));
        let kept = world.keep(route);
        assert_eq!((changed(&world), changed(&world)), (1, 0));
        world.bring_back(&kept);
        assert_eq!((changed(&world), changed(&world)), (1, 0));
    }
}

#[test]
fn a_command_may_load_the_world_that_it_runs_in() {
    let mut world = World::new();
    let first = world.spawn(Number(1.0));
    let bytes = world.to_bytes(SnapshotFormat::Binary).unwrap();
    let later = world.spawn_batch((0..100).map(|_| (Number(2.0), Elder)));

    let mut commands = Commands::new();
    commands.run_as(CommandKind::Create, move |world| world.load_bytes(&bytes).unwrap());
    commands.insert_batch(&later, Guild(1));
    commands.insert(first, Elder);
    world.apply(&mut commands).unwrap();
    assert_eq!((world.len(), world.has::<Elder>(first)), (1, true));
}

#[test]
fn generic_types_and_relations_load_once_registered() {
    #[derive(Fragment, Serialize, Deserialize, Debug, PartialEq)]
    #[serde(bound = "")]
    struct Slot<T: Serialize + serde::de::DeserializeOwned>(T);
    struct Owes;
    impl Relation for Owes {}

    for format in FORMATS {
        let (mut saved, mut loaded) = (World::new(), World::new());
        let (a, b) = (saved.spawn((Slot(1_u8), Slot(true))), saved.spawn(()));
        saved.link::<Owes>(a, b).unwrap();
        let bytes = saved.to_bytes(format).unwrap();

        assert_says(loaded.load_bytes(&bytes), "call `register` for it");
        loaded.register::<Slot<u8>>().and(loaded.register::<Slot<bool>>()).unwrap();
        assert_says(loaded.load_bytes(&bytes), "call `register_relation`");
        loaded.register_relation::<Owes>();
        loaded.load_bytes(&bytes).unwrap();
        assert_eq!((loaded.get(a), loaded.get(a)), (Some(&Slot(1_u8)), Some(&Slot(true))));
        assert_eq!(loaded.links::<Owes>().target(a), Some(b));
    }
}
