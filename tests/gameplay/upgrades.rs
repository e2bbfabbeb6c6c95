//! Loaded entities gain what their config has gained since.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::Templates;
use mass_gameplay::prelude::*;

use crate::cast::{Armed, Name, Purse, Speed, Team, catalog, simulation};

const OLD: &str = "walker.speed = 1\nassorted.Name = 'old'";
const NEW: &str = "
    walker.speed = 2
    soldier.team = 3
    assorted = { Name = 'new', Purse = { coins = 7 } }";

fn reopened(sim: &Simulation, config: &str) -> Simulation {
    let mut next = simulation(catalog().config_toml("it", config));
    next.load_bytes(&sim.to_bytes(SnapshotFormat::Binary).unwrap()).unwrap();
    next
}

#[test]
fn an_entity_gains_the_new_types_keeps_its_values_and_does_not_regain_what_it_lost() {
    let mut old = simulation(catalog().config_toml("it", OLD));
    let all = Spawn::of("it").many(old.world_mut(), 3).unwrap();
    let stranger = old.world_mut().spawn(Speed(5.0));
    old.world_mut().remove::<Name>(all[1]).unwrap();
    old.world_mut().insert(all[2], Purse { coins: 1, debt: 0.0 }).unwrap();

    let mut new = reopened(&old, NEW);
    let world = new.world_mut();
    assert_eq!(Templates::upgrade(world).unwrap(), 3);
    let each = |world: &World, it: Entity| {
        let it = world.entity(it).unwrap();
        let (name, coins) =
            (it.get::<Name>().map(|it| it.0.clone()), it.get::<Purse>().map(|it| it.coins));
        (it.get::<Speed>().unwrap().0, name, coins, it.has::<Armed>())
    };
    assert_eq!(each(world, all[0]), (1.0, Some("old".into()), Some(7), true));
    assert_eq!(each(world, all[1]), (1.0, None, Some(7), true));
    assert_eq!(each(world, all[2]), (1.0, Some("old".into()), Some(1), true));
    assert_eq!(each(world, stranger), (5.0, None, None, false));
    assert_eq!(world.query::<(Entity, &Team)>().iter().filter(|it| it.1.0 == 3).count(), 3);

    // What is lost after an upgrade stays lost through the next one.
    world.remove::<Armed>(all[0]).unwrap();
    let fresh = Spawn::of("it").one(world).unwrap();
    let mut again = reopened(&new, NEW);
    assert_eq!(Templates::upgrade(again.world_mut()).unwrap(), 0);
    assert!(!each(again.world(), all[0]).3);
    assert_eq!(each(again.world(), fresh), (2.0, Some("new".into()), Some(7), true));
}

#[test]
fn an_entity_that_gains_a_built_in_trait_takes_part_in_its_system() {
    let mut old = simulation(catalog().config_toml("it", OLD));
    let entity = Spawn::of("it").one(old.world_mut()).unwrap();
    let mut new = reopened(
        &old,
        &format!("{OLD}\nvisual_lod = true\nrepresentation.meshes = [{{ name = 'body' }}]"),
    );
    Templates::upgrade(new.world_mut()).unwrap();
    let viewers = new.world_mut().subsystem_mut::<mass_gameplay::Viewers>().unwrap();
    viewers.set(0, mass_gameplay::Viewer::at(Vec3::X * 30.0)).unwrap();
    new.tick(0.1).unwrap();
    assert_eq!(crate::stage::bodies(&new), [entity]);
}
