//! A damaged file gives an error and leaves the target as it was, or else gives a sound world.

use mass::SnapshotFormat::{Binary, Json};
use mass::prelude::*;
use serde_json::{Value, json};

use crate::route::{FORMATS, assert_says};
use crate::sample::{self, Elder, Guild, Noise, Villager};

struct Target {
    sim: Simulation,
    state: Vec<u8>,
    refused: usize,
    accepted: usize,
}

impl Target {
    fn new() -> Self {
        let mut sim = sample::filled();
        sim.tick(1.0).unwrap();
        Self { state: sim.to_bytes(Json).unwrap(), sim, refused: 0, accepted: 0 }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), mass::Error> {
        let result = self.sim.load_bytes(bytes);
        if result.is_ok() {
            self.accepted += 1;
            assert_sound(&mut self.sim);
            self.sim.load_bytes(&self.state).unwrap();
            self.state = self.sim.to_bytes(Json).unwrap();
        } else {
            self.refused += 1;
            assert!(self.sim.to_bytes(Json).unwrap() == self.state, "{result:?} left a mark");
        }
        result
    }
}

fn assert_sound(sim: &mut Simulation) {
    // A repeated primary key or a missing subsystem is a fault of the frame, which is no unsoundness.
    _ = sim.tick(1.0);
    let world = sim.world_mut();
    world.checksum().unwrap();
    for (entity, villager) in world.query::<(Entity, &Villager)>().iter() {
        assert!(std::ptr::eq(villager, world.get(entity).unwrap()));
    }
    world.spawn_batch((0..5).map(|at| (Guild(at), Noise(0))));
    let all = world.query::<Entity>().entities();
    assert_eq!(all.len(), world.len());
    assert_eq!(world.tag_batch::<Elder>(&all).unwrap(), all.len());
    world.despawn_batch(&all);
    assert!(world.is_empty());
}

fn document() -> Value {
    serde_json::from_slice(&sample::filled().to_bytes(Json).unwrap()).unwrap()
}

fn with(pointer: &str, value: Value) -> Vec<u8> {
    let mut document = document();
    *document.pointer_mut(pointer).unwrap() = value;
    document.to_string().into_bytes()
}

fn body() -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(&sample::filled().to_bytes(Binary).unwrap()[28..])
        .unwrap()
}

fn sealed(body: &[u8]) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec(body, 0);
    let (length, checksum) = (packed.len() as u64, xxhash_rust::xxh3::xxh3_64(&packed));
    [&b"MASSSNAP\x01\0\0\0"[..], &length.to_le_bytes(), &checksum.to_le_bytes(), &packed].concat()
}

#[test]
fn every_truncation_is_an_error() {
    let mut target = Target::new();
    for bytes in [sample::filled().to_bytes(Binary).unwrap(), document().to_string().into_bytes()] {
        (0..bytes.len()).for_each(|end| assert_says(target.load(&bytes[..end]), "cut short"));
    }
    let body = body();
    (0..body.len()).for_each(|end| assert_says(target.load(&sealed(&body[..end])), "damaged"));
}

#[test]
fn any_changed_or_added_byte_of_a_binary_file_is_an_error() {
    let (mut target, bytes) = (Target::new(), sample::filled().to_bytes(Binary).unwrap());
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(target.load(&changed).is_err(), "byte {at}");
    }
    assert_says(target.load(&[&bytes[..], b"\n"].concat()), "checksum");
}

#[test]
fn changed_bytes_that_no_checksum_catches_give_an_error_or_a_sound_world() {
    let mut random = World::new().random_source().for_frame();
    for (format, plain) in [(Binary, body()), (Json, document().to_string().into_bytes())] {
        let mut target = Target::new();
        for at in 0..plain.len() {
            let mut changed = plain.clone();
            changed[at] ^= if random.chance(0.5) { 1 } else { random.u32() as u8 };
            _ = target.load(&if format == Binary { sealed(&changed) } else { changed });
        }
        assert!(target.accepted > 20 && target.refused > 500);
    }
}

/// The pointers to all values within `value`.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Array(list) => {
            list.iter()
                .enumerate()
                .for_each(|(nth, it)| pointers(it, format!("{at}/{nth}"), found));
        }
        Value::Object(map) => {
            map.iter().for_each(|(key, it)| pointers(it, format!("{at}/{key}"), found))
        }
        _ => {}
    }
    found.push(at);
}

#[test]
fn any_value_replaced_gives_an_error_or_a_sound_world() {
    let (mut target, document, mut all) = (Target::new(), document(), Vec::new());
    pointers(&document, String::new(), &mut all);
    for pointer in all {
        let mut others = match document.pointer(&pointer).unwrap() {
            Value::Array(list) if !list.is_empty() => {
                let (twice, reversed) =
                    ([&list[..], &list[..1]].concat(), list.iter().rev().cloned());
                vec![
                    json!(list[1..]),
                    json!(list[..list.len() - 1]),
                    json!(twice),
                    reversed.collect(),
                ]
            }
            Value::Array(_) => vec![json!([0]), json!([1, 1])],
            Value::String(_) => {
                ["10v2@3", "11v1@3", "14v1@3", "Guild", "Elder"].map(Value::from).to_vec()
            }
            _ => [0, 1, 2, 3, 256, u32::MAX.into(), u64::MAX].map(Value::from).to_vec(),
        };
        others.push(Value::Null);
        for other in others {
            let mut changed = document.clone();
            *changed.pointer_mut(&pointer).unwrap() = other;
            _ = target.load(changed.to_string().as_bytes());
        }
    }
    assert!(target.accepted > 100 && target.refused > 500);
}

#[test]
fn columns_whose_lengths_disagree_are_an_error() {
    let one = json!([{ "name": "smith", "friend": null, "height": 1 }]);
    assert_says(
        Target::new().load(&with("/types/4/values", one)),
        "`Villager` has 1 values where 2",
    );
}

#[test]
fn a_handle_that_appears_twice_is_an_error() {
    let twice = with("/archetypes/2/partitions/0/chunks/0/entities/0", json!("11v1@3"));
    assert_says(Target::new().load(&twice), "entity 11v1@3 appears twice");
}

#[test]
fn links_in_a_cycle_are_an_error() {
    let cycle = json!([["11v1@3", "12v1@3"], ["12v1@3", "11v1@3"]]);
    assert_says(Target::new().load(&with("/relations/0/links", cycle)), "cycle");
}

#[test]
fn a_count_of_four_billion_is_an_error() {
    let body = body();
    for field in ["entities", "serials", "archetypes", "targets"].map(str::as_bytes) {
        let at = body.windows(field.len()).position(|it| it == field).unwrap() + field.len();
        let huge = [&body[..at], b"\xdd\xff\xff\xff\xff", &body[at + 1..]].concat();
        assert_says(Target::new().load(&sealed(&huge)), "damaged");
    }
    let mut bytes = sealed(&body);
    bytes[12..20].fill(0xff);
    assert_says(Target::new().load(&bytes), "cut short");
}

#[test]
fn an_unknown_type_is_an_error_that_names_it() {
    let unknown = with("/types/4/name", json!("Peasant"));
    assert_says(
        Target::new().load(&unknown),
        "fragment named \"Peasant\", which this program does not",
    );
}

#[test]
fn a_newer_file_or_a_foreign_one_is_an_error_that_says_so() {
    let [mut binary, _] = FORMATS.map(|format| sample::filled().to_bytes(format).unwrap());
    binary[8] = 3;
    assert_says(Target::new().load(&binary), "has version 3");
    assert_says(Target::new().load(br#"{ "mass_snapshot": 3, "slots": "new" }"#), "has version 3");
    assert_says(Target::new().load(br#"{ "name": "x" }"#), "not a Mass snapshot");
    assert_says(Target::new().load(b"\x89PNG"), "not a Mass snapshot");
}
