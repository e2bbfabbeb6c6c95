//! Files outlive the types that they were written with.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{FORMATS, assert_says};
use crate::sample::Noise;

#[derive(Fragment, Serialize, Deserialize)]
#[mass(name = "Stats")]
struct Old {
    health: u32,
}

/// For each format, a file with 100 entities in chunks of 512 bytes, and a world that knows `T`.
fn old_files<T: Fragment>() -> [(Vec<u8>, World); 2] {
    let mut old = World::builder().chunk_bytes(512).build().unwrap();
    old.spawn_batch((0..100).map(|health| (Old { health }, Noise(7))));
    FORMATS.map(|format| {
        let mut new = World::new();
        new.register::<T>().unwrap();
        (old.to_bytes(format).unwrap(), new)
    })
}

#[test]
fn a_type_may_gain_a_field_with_a_default_and_outgrow_its_chunks() {
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(name = "Stats")]
    struct Grown {
        #[serde(default)]
        wounds: [u64; 12],
        health: u32,
    }

    for (bytes, mut world) in old_files::<Grown>() {
        world.load_bytes(&bytes).unwrap();
        let all = world.query::<Entity>().entities();
        assert!(all.iter().map(|it| it.index()).eq(0..100));
        for &entity in &all {
            let grown = world.get::<Grown>(entity).unwrap();
            assert_eq!((grown.health, grown.wounds), (entity.index(), [0; 12]));
        }
        // The first piece of a split chunk keeps its chunk fragment, and the others get the default.
        assert_eq!((world.get(all[0]), world.get(all[5])), (Some(&Noise(7)), Some(&Noise(0))));
        assert_eq!(world.despawn_batch(&all[10..90]), 80);
        world.flush().unwrap();
        assert!(world.query::<(Entity, &Grown)>().iter().all(|(it, own)| it.index() == own.health));
    }
}

#[test]
fn a_type_and_its_field_may_be_renamed_through_aliases() {
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(alias = "Stats")]
    struct Vitals {
        #[serde(alias = "health")]
        life: u64,
    }

    for (bytes, mut world) in old_files::<Vitals>() {
        world.load_bytes(&bytes).unwrap();
        assert!(world.query::<&Vitals>().iter().map(|it| it.life).eq(0..100));
    }
}

#[test]
fn a_type_may_become_transient() {
    #[derive(Fragment, Default)]
    #[mass(name = "Stats", transient)]
    struct Fleeting(u8);

    for (bytes, mut world) in old_files::<Fleeting>() {
        world.load_bytes(&bytes).unwrap();
        assert!(world.query::<&Fleeting>().iter().map(|it| it.0).eq([0; 100]));
    }
}

#[test]
fn a_new_field_without_a_default_is_an_error_that_names_it() {
    #[derive(Fragment, Serialize, Deserialize)]
    #[mass(name = "Stats")]
    struct Strict {
        health: u32,
        mana: u32,
    }

    for (bytes, mut world) in old_files::<Strict>() {
        assert_says(world.load_bytes(&bytes), "missing field `mana`");
        assert!(world.is_empty());
    }
}

#[test]
fn a_name_that_several_types_of_the_program_have_is_not_guessed() {
    for (bytes, _) in old_files::<Old>() {
        assert_says(World::new().load_bytes(&bytes), "\"Stats\" in the snapshot could be");
    }
}

#[test]
fn a_subsystem_that_is_no_longer_saved_keeps_its_value() {
    #[derive(Subsystem, Serialize, Deserialize)]
    #[mass(name = "Volume", saved)]
    struct Before(u8);
    #[derive(Subsystem, Serialize, Deserialize)]
    #[mass(name = "Volume")]
    struct After(u8);

    for format in FORMATS {
        let (mut old, mut new) = (World::new(), World::new());
        old.insert_subsystem(Before(1));
        new.insert_subsystem(After(2));
        new.load_bytes(&old.to_bytes(format).unwrap()).unwrap();
        assert_eq!(new.subsystem::<After>().unwrap().0, 2);
    }
}
