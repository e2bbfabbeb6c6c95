//! A processor or an observer with a `name` may move and be renamed.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{FORMATS, assert_says};

/// For each call, how many calls the function has counted, and a random number.
#[derive(Fragment, Default, Serialize, Deserialize)]
struct Diary(Vec<(u32, u64)>);

#[derive(Tag)]
struct Poked;

fn note(diary: &mut Diary, calls: &mut u32, mut random: Random) {
    *calls += 1;
    diary.0.push((*calls, random.u64()));
}

mod before {
    use super::*;

    #[processor]
    pub fn walk(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }

    #[processor]
    pub fn nth<const N: u8>(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }

    #[observer(add = Poked)]
    pub fn wince(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }
}

mod after {
    use super::*;

    #[processor(name = "snapshots::stable_names::before::walk")]
    pub fn stroll(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }

    #[processor(name = "snapshots::stable_names::before::nth")]
    pub fn numbered<const N: u8>(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }

    #[observer(add = Poked, name = "snapshots::stable_names::before::wince")]
    pub fn flinch(diary: &mut Diary, mut calls: Local<u32>, random: Random) {
        note(diary, &mut calls, random);
    }
}

/// Runs each function once, and gives what they wrote.
fn play(sim: &mut Simulation, entity: Entity) -> Vec<(u32, u64)> {
    sim.tick(1.0).unwrap();
    let world = sim.world_mut();
    world.insert(entity, Poked).unwrap();
    world.remove::<Poked>(entity).unwrap();
    std::mem::take(&mut world.get_mut::<Diary>(entity).unwrap().0)
}

fn stable_names(builder: SimulationBuilder) -> Vec<String> {
    builder.build().unwrap().processors().map(|it| it.stable_name()).collect()
}

#[test]
fn a_moved_function_keeps_its_random_numbers_and_its_saved_state() {
    for format in FORMATS {
        let old = Simulation::builder().add::<before::walk>().add::<before::wince>();
        let mut old = old.add::<before::nth<1>>().add::<before::nth<2>>().build().unwrap();
        let new = Simulation::builder().add::<after::stroll>().add::<after::flinch>();
        let mut new = new.add::<after::numbered<1>>().add::<after::numbered<2>>().build().unwrap();
        let entity = old.world_mut().spawn(Diary::default());
        play(&mut old, entity);

        new.load_bytes(&old.to_bytes(format).unwrap()).unwrap();
        let written = play(&mut new, entity);
        assert!(written.iter().map(|it| it.0).eq([2; 4]));
        assert_eq!(written, play(&mut old, entity));
        assert!(new.to_bytes(format).unwrap() == old.to_bytes(format).unwrap());
    }
}

#[test]
fn the_instances_of_a_generic_processor_have_names_of_their_own() {
    struct Holder<T>(T);
    impl<T> Holder<T> {
        fn builder() -> SimulationBuilder {
            #[processor(name = "game::each")]
            fn each<T>() {}
            Simulation::builder().add::<each<u8>>().add::<each<[fn() -> i8; 2]>>()
        }
    }
    let names = stable_names(Holder::<()>::builder());
    assert_eq!(names, ["game::each<u8>", "game::each<[fn() -> i8; 2]>"]);
}

#[test]
fn registered_processors_are_ordered_by_stable_name() {
    mod registered {
        #[mass::processor(name = "game::second")]
        fn a() {}
        #[mass::processor(name = "game::first")]
        fn b() {}
    }
    let builder = Simulation::builder().add_registered_in(concat!(
        module_path!(),
        "::registered_processors_are_ordered_by_stable_name::registered"
    ));
    assert_eq!(stable_names(builder), ["game::first", "game::second"]);
}

#[test]
fn two_processors_with_one_name_are_refused() {
    let walking = || Simulation::builder().add::<before::walk>();
    let message =
        "before::walk` and `snapshots::stable_names::after::stroll` both have the stable name";
    assert_says(walking().add::<after::stroll>().build(), message);

    let mut sim = walking().build().unwrap();
    assert_says(sim.add::<after::stroll>(), message);
    assert_eq!(sim.processors().count(), 1);
}

#[test]
fn a_replacement_may_take_the_name_of_what_it_replaces() {
    let builder = Simulation::builder().add::<before::walk>();
    let names = stable_names(builder.replace::<before::walk, after::stroll>());
    assert_eq!(names, ["snapshots::stable_names::before::walk"]);
}
