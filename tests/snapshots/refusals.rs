//! What could not be loaded again is refused when it is saved.

use mass::SnapshotFormat::{Binary, Json};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{FORMATS, assert_says};
use crate::sample;

fn world_with(bundle: impl Bundle) -> World {
    let mut world = World::new();
    world.spawn(bundle);
    world
}

#[track_caller]
fn assert_unsavable(world: &World, words: &str) {
    for format in FORMATS {
        assert_says(world.to_bytes(format), words);
    }
}

#[test]
fn a_type_without_serde_is_refused_unless_it_is_transient_and_has_a_default() {
    #[derive(Fragment)]
    struct Socket;
    #[derive(Fragment)]
    #[mass(transient)]
    struct Texture;

    assert_unsavable(&world_with(Socket), "`Socket` cannot be saved");
    assert_says(world_with(Socket).checkpoint(), "`Socket` cannot be kept in a checkpoint");
    assert_says(world_with(Socket).checksum(), "`Socket` cannot be saved");
    assert_unsavable(&world_with(Texture), "derive `Default`");
}

#[test]
fn a_signal_or_a_local_without_serde_is_refused() {
    #[derive(Signal)]
    struct Bang;
    #[derive(Default)]
    struct Opaque;
    #[processor]
    fn hoard(_: Local<Opaque>, _: &Time) {}

    let mut world = World::new();
    world.announce(Bang);
    assert_unsavable(&world, "`Bang` cannot be saved");
    let sim = Simulation::builder().add::<hoard>().threads(1).build().unwrap();
    assert_says(sim.to_bytes(Binary), "`Local<Transient<..>>` in `hoard`");
}

#[test]
fn json_refuses_what_it_would_change() {
    #[derive(Fragment, Serialize, Deserialize)]
    struct Reach(f32, Option<f64>);

    assert_says(world_with(Reach(f32::NAN, None)).to_bytes(Json), "use the binary format");
    assert_says(
        world_with(Reach(0.0, Some(f64::INFINITY))).to_bytes(Json),
        "use the binary format",
    );
}

#[test]
fn values_that_would_not_read_back_are_refused() {
    #[derive(Fragment, Serialize, Deserialize)]
    struct OneWay {
        #[serde(skip_serializing)]
        _lost: u8,
    }
    #[derive(SharedFragment, Serialize, Deserialize)]
    #[mass(key)]
    struct Faceless {
        #[serde(skip)]
        id: u8,
    }

    assert_unsavable(
        &world_with(OneWay { _lost: 1 }),
        "would not load again: missing field `_lost`",
    );
    assert_says(world_with(OneWay { _lost: 1 }).checkpoint(), "would not load again");
    let mut world = world_with(Faceless { id: 1 });
    world.spawn(Faceless { id: 2 });
    assert_unsavable(&world, "would merge");
}

#[test]
fn a_value_that_is_nested_too_deeply_is_refused() {
    #[derive(Fragment, Serialize, Deserialize)]
    enum Onion {
        Core,
        Layer(Box<Onion>),
    }
    let onion =
        |depth| world_with((0..depth).fold(Onion::Core, |it, _| Onion::Layer(Box::new(it))));

    for format in FORMATS {
        World::new().load_bytes(&onion(120).to_bytes(format).unwrap()).unwrap();
    }
    assert_unsavable(&onion(130), "depth limit of 128 levels; keep a chain in a `Vec`");
}

#[test]
fn two_types_or_relations_of_one_name_are_refused() {
    #[derive(Tag)]
    struct Twin;
    #[derive(Tag)]
    #[mass(alias = "Twin")]
    struct Double;
    struct Likes;
    impl Relation for Likes {}
    struct Loves;
    impl Relation for Loves {
        const NAME: Option<&'static str> = Some("Likes");
    }

    let mut world = world_with(Twin);
    world.register::<Double>().unwrap();
    assert_unsavable(&world, "both named `Twin`");

    let mut world = World::new();
    let (a, b) = (world.spawn(()), world.spawn(()));
    world.link::<Likes>(a, b).unwrap();
    world.register_relation::<Loves>();
    assert_unsavable(&world, "both named `Likes`");
}

#[test]
fn another_context_is_refused() {
    let sim = sample::filled();
    assert_says(World::new().restore(&sim.checkpoint().unwrap()), "the context \"Village\"");
    assert_says(World::new().load_bytes(&sim.to_bytes(Binary).unwrap()), "the context \"Village\"");
}
