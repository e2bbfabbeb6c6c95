//! Saves of a program's earlier version: types that are gone, and types that have changed their form.

use mass::SnapshotFormat;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{FORMATS, assert_says};

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rank(u32);

/// A save in which the types whose name starts with `Doomed` have one that the program does not know.
fn without_doomed(world: &World) -> Vec<u8> {
    let text = String::from_utf8(world.to_bytes(SnapshotFormat::Json).unwrap()).unwrap();
    text.replace("Doomed", "Gone").into_bytes()
}

#[derive(Tag)]
struct DoomedTag;
#[derive(Fragment, Serialize, Deserialize)]
struct DoomedValue(String);
#[derive(SharedFragment, Serialize, Deserialize)]
#[mass(key)]
struct DoomedTeam(u32);
#[derive(SharedFragment, Debug, PartialEq, Serialize, Deserialize)]
#[mass(key)]
struct Side(u32);
#[derive(Subsystem, Serialize, Deserialize)]
#[mass(saved)]
struct DoomedScore(u32);
#[derive(Signal, Serialize, Deserialize)]
struct DoomedCall;
struct DoomedLink;
impl Relation for DoomedLink {}

#[test]
fn a_type_that_no_entity_has_any_more_may_be_gone() {
    let mut world = World::new();
    let hero = world.spawn((Rank(1), DoomedTag, DoomedValue(String::new()), DoomedTeam(1)));
    let _handle = world.share(DoomedTeam(2));
    world.remove::<(DoomedTag, DoomedValue, DoomedTeam)>(hero).unwrap();
    let mut loaded = World::new();
    loaded.load_bytes(&without_doomed(&world)).unwrap();
    assert_eq!((loaded.get(hero), loaded.dropped_by_load()), (Some(&Rank(1)), &[][..]));
}

#[test]
fn a_type_that_entities_have_loads_once_it_is_retired() {
    let mut world = World::builder().chunk_bytes(256).build().unwrap();
    let all = Vec::from_iter((0..90).map(|nth| match nth % 3 {
        0 => world.spawn((Rank(nth), Side(nth % 2), DoomedTag, DoomedTeam(nth % 4))),
        1 => world.spawn((Rank(nth), Side(nth % 2), DoomedValue(nth.to_string()))),
        _ => world.spawn((Rank(nth), Side(nth % 2))),
    }));
    world.insert_subsystem(DoomedScore(1));
    world.announce(DoomedCall);
    world.link::<DoomedLink>(all[0], all[1]).unwrap();

    let (bytes, mut loaded) = (without_doomed(&world), World::new());
    for name in ["GoneTag", "GoneTeam", "GoneValue", "GoneScore", "GoneCall", "GoneLink"] {
        assert_says(loaded.load_bytes(&bytes), &format!("retire({name:?})"));
        assert!(loaded.is_empty());
        loaded.retire(name);
    }
    loaded.load_bytes(&bytes).unwrap();
    assert_eq!(loaded.dropped_by_load().len(), 6);
    assert_eq!((loaded.occupancy().len(), loaded.occupancy()[0].variants), (1, 2));
    loaded.despawn(all[89]).unwrap();
    loaded.flush().unwrap();
    for (nth, &entity) in (0..89).zip(&all) {
        assert_eq!(
            (loaded.get(entity), loaded.get(entity)),
            (Some(&Rank(nth)), Some(&Side(nth % 2)))
        );
    }
}

fn saved(bundle: impl Bundle, format: SnapshotFormat) -> Vec<u8> {
    let mut world = World::new();
    world.spawn(bundle);
    world.to_bytes(format).unwrap()
}

#[test]
fn an_older_form_is_converted_and_the_refusal_says_how() {
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(name = "Gold")]
    struct First(u32);
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(name = "Purse")]
    struct Renamed(u32, u32);
    #[derive(Fragment, Debug, PartialEq, Serialize, Deserialize)]
    struct Gold(u32, #[serde(default)] u32);
    for format in FORMATS {
        let mut world = World::new();
        world.register::<Gold>().unwrap();
        assert_says(world.load_bytes(&saved(First(5), format)), "add_conversion(\"Gold\"");
        world.add_conversion("Gold", |coins: u32| Gold(coins, 0));
        world.add_conversion("Purse", |(bars, coins): (u32, u32)| Gold(coins, bars));
        for (bytes, expected) in [
            (saved(First(5), format), Gold(5, 0)),
            (saved(Gold(1, 2), format), Gold(1, 2)),
            (saved(Renamed(1, 2), format), Gold(2, 1)),
        ] {
            world.load_bytes(&bytes).unwrap();
            assert_eq!(world.query::<&Gold>().single().unwrap(), &expected);
        }
    }
}

#[test]
fn a_field_that_a_load_drops_is_reported_and_a_conversion_keeps_it() {
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(name = "Pet")]
    struct Before {
        owner: Option<u32>,
        cache: mass::Transient<u32>,
    }
    #[derive(Fragment, Serialize, Deserialize)]
    struct Pet {
        keeper: Option<u32>,
        cache: mass::Transient<u32>,
    }
    for format in FORMATS {
        let (bytes, mut world) =
            (saved(Before { owner: Some(7), cache: Default::default() }, format), World::new());
        world.register::<Pet>().unwrap();
        world.load_bytes(&bytes).unwrap();
        assert_eq!(world.dropped_by_load(), ["the field \"owner\" in `Pet`"]);
        world.add_conversion("Pet", |old: Before| Pet { keeper: old.owner, cache: old.cache });
        world.load_bytes(&bytes).unwrap();
        assert_eq!(
            (world.query::<&Pet>().single().unwrap().keeper, world.dropped_by_load().len()),
            (Some(7), 0)
        );
    }
}

#[test]
fn a_tag_may_become_a_toggle_and_back() {
    #[derive(Tag)]
    #[mass(name = "Wet")]
    struct Plain;
    #[derive(Tag)]
    #[mass(name = "Wet", toggle)]
    struct Toggled;
    fn carry<From: Tag, To: Tag>(tag: fn() -> From) {
        let (mut world, mut loaded) = (World::new(), World::new());
        let all = [world.spawn(Rank(0)), world.spawn((Rank(1), tag())), world.spawn(Rank(2))];
        loaded.register::<To>().unwrap();
        loaded.load_bytes(&world.to_bytes(SnapshotFormat::Binary).unwrap()).unwrap();
        let found = all.map(|it| (loaded.get::<Rank>(it).unwrap().0, loaded.has::<To>(it)));
        assert_eq!(found, [(0, false), (1, true), (2, false)]);
    }
    carry::<Plain, Toggled>(|| Plain);
    carry::<Toggled, Plain>(|| Toggled);
}

#[test]
fn a_some_of_nothing_is_refused_and_has_its_own_checksum() {
    #[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Answers(Vec<Option<Option<u32>>>);
    let world_of = |answers: [Option<Option<u32>>; 2]| {
        let mut world = World::new();
        world.spawn(Answers(answers.to_vec()));
        world
    };
    let mut worlds = [[None, None], [Some(None), None], [None, Some(None)]].map(world_of);
    let sums = worlds.each_ref().map(|it| it.checksum().unwrap());
    assert!(sums[0] != sums[1] && sums[1] != sums[2] && sums[0] != sums[2]);
    for format in FORMATS {
        world_of([None, Some(Some(1))]).to_bytes(format).unwrap();
        assert_says(worlds[1].to_bytes(format), "`Some(None)`");
    }
    worlds[1].restore(&worlds[1].checkpoint().unwrap()).unwrap();
    assert_eq!(worlds[1].checksum().unwrap(), sums[1]);
}

#[test]
fn the_next_save_removes_the_draft_of_one_that_was_killed_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let names = [".mass-1-0.tmp", ".mass-2-0.tmp", ".mass-notes.tmp"];
    let [killed, running, _] =
        names.map(|name| std::fs::File::create(folder.path().join(name)).unwrap());
    drop(killed);
    // A save that is still running holds its lock.
    running.lock().unwrap();
    World::new().save(folder.path().join("game.mass")).unwrap();
    assert_eq!(names.map(|name| folder.path().join(name).exists()), [false, true, true]);
}
