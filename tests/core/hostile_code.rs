//! Safe code that goes out of its way: it must get a refusal or a sound result.

use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::Arc;

use mass::prelude::*;

use crate::cast::{A, B};
use crate::failure::panic_text;

#[test]
fn a_parallel_loop_cannot_count_its_commands_on_any_number_of_threads() {
    #[processor(manual, parallel)]
    fn breed(_: &A, commands: &mut Commands) {
        if commands.len() < 10 {
            commands.spawn(B(0));
        }
    }
    for threads in [1, 2] {
        let mut sim = Simulation::builder().add::<breed>().threads(threads).build().unwrap();
        sim.world_mut().spawn_batch((0..1000).map(A));
        assert!(panic_text(|| sim.tick(1.0)).contains("sees only a part of its commands"));
    }
}

#[test]
fn commands_can_be_counted_again_after_a_parallel_loop() {
    #[processor(manual)]
    fn breed(mut all: Query<&A>, commands: &mut Commands) {
        all.par_for_each_with(&mut *commands, |a, commands| commands.spawn(B(a.0)));
        assert_eq!(commands.len(), 1000);
    }
    let mut sim = Simulation::builder().add::<breed>().threads(2).build().unwrap();
    sim.world_mut().spawn_batch((0..1000).map(A));
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().len(), 2000);
}

#[test]
fn a_panic_payload_whose_drop_panics_cuts_no_clean_up_short() {
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            panic!("the payload's drop");
        }
    }
    #[derive(Fragment)]
    struct Touchy(#[allow(dead_code)] u32);
    impl Drop for Touchy {
        fn drop(&mut self) {
            panic_any(Payload);
        }
    }
    #[derive(Fragment)]
    struct Held(#[allow(dead_code)] Arc<()>);
    #[observer(manual, add = Held)]
    fn answer(commands: &mut Commands) {
        commands.spawn(Touchy(0));
    }

    let (mut world, mut commands, count) = (World::new(), Commands::new(), Arc::new(()));
    world.observe::<answer>();
    commands.spawn(Held(Arc::clone(&count)));
    commands.push(crate::late_changes::Explode);
    assert!(catch_unwind(AssertUnwindSafe(|| world.apply(&mut commands))).is_err());
    world.apply(&mut commands).unwrap();
    assert_eq!((world.len(), Arc::strong_count(&count)), (1, 2));
}

/// A function that it called through that path could pass one type off as another.
#[test]
fn a_derived_bundle_trusts_only_the_trait_behind_its_crate_path() {
    mod forged {
        pub use mass::Bundle;
        pub mod __private {
            pub use mass::__private::Part;
        }
    }
    #[derive(Bundle)]
    #[mass(crate = forged)]
    struct Both(A, B);

    let mut world = World::new();
    let entity = world.spawn(Both(A(1), B(2)));
    assert_eq!((world.get(entity), world.get(entity)), (Some(&A(1)), Some(&B(2))));
}
