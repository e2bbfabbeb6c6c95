//! Checksums tell whether two worlds differ, and in what.

use mass::prelude::*;

use crate::sample::{self, Cache, Diary, Elder, Guild, Noise, Villager};

/// The names of the checksums that `change` alters.
fn altered_by(change: fn(&mut World, Entity)) -> Vec<String> {
    let mut world = sample::filled().into_world();
    let (total, before) = (world.checksum().unwrap(), world.checksums().unwrap());
    let smith = Villager::by_name(&world, "smith").unwrap();
    change(&mut world, smith);
    let after = world.checksums().unwrap();
    assert_eq!(world.checksum().unwrap() == total, before == after);
    before.into_iter().filter(|part| !after.contains(part)).map(|part| part.0).collect()
}

#[test]
fn a_difference_shows_under_the_name_of_what_differs() {
    assert_eq!(
        altered_by(|it, smith| it.get_mut::<Villager>(smith).unwrap().height = 2.0),
        ["Villager"]
    );
    assert_eq!(altered_by(|it, smith| it.get_mut::<Guild>(smith).unwrap().0 = 9), ["Guild"]);
    assert_eq!(altered_by(|it, smith| it.get_mut::<Noise>(smith).unwrap().0 = 9), ["Noise"]);
    assert_eq!(altered_by(|it, _| it.subsystem_mut::<Diary>().unwrap().runs = 9), ["Diary"]);
    assert_eq!(altered_by(|it, _| _ = it.reserve()), ["(entities)"]);
    assert_eq!(altered_by(|it, _| _ = it.spawn(Elder)), ["(entities)", "Elder"]);
    let orphan = |world: &mut World, smith| {
        let child = world.children(smith).next().unwrap();
        world.unlink::<ChildOf>(child);
    };
    assert_eq!(altered_by(orphan), ["ChildOf"]);
}

#[test]
fn transient_values_and_what_only_a_handle_holds_do_not_count() {
    assert!(altered_by(|it, smith| it.get_mut::<Cache>(smith).unwrap().0 = 1).is_empty());
    assert!(altered_by(|it, _| _ = it.share(Guild(0))).is_empty());
}
