//! Actors of the host's own that register as agents, and the values that are synced with them.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{ActorId, Actors, Shown, Velocity};

use crate::stage::*;

const PLAYER: ActorId = ActorId(900);

fn register(sim: &mut Simulation, stage: &Stage) -> Entity {
    let (transform, velocity) = (Transform::at(Vec3::X * 3.0), Velocity(Vec2::Y));
    let puppet = Puppet { visible: true, transform, velocity, ..Puppet::default() };
    stage.scene().puppets.insert(PLAYER, puppet);
    Actors::register(sim.world_mut(), "default", PLAYER, &Spawn::of("it")).unwrap()
}

#[test]
fn a_value_goes_the_way_that_the_config_says() {
    // The entity walks 1 m a frame from 0. The actor starts at 3, and is put at 7 after a frame.
    for (direction, expected) in [
        ("to_entity", (8.0, 7.0)),
        ("to_actor", (2.0, 2.0)),
        ("both", (8.0, 8.0)),
        ("once", (5.0, 7.0)),
    ] {
        let (mut sim, stage) = staged(&format!(
            "walker.speed = 1\nrepresentation = false\nsync_transform.direction = '{direction}'"
        ));
        let it = register(&mut sim, &stage);
        sim.tick(1.0).unwrap();
        stage.puppet(PLAYER).transform.position.x = 7.0;
        sim.tick(1.0).unwrap();
        let entity = sim.world().get::<Transform>(it).unwrap().position.x;
        assert_eq!((entity, stage.puppet(PLAYER).transform.position.x), expected, "{direction}");
        assert_eq!(actor(&sim, it), Some(PLAYER));
    }
}

#[test]
fn each_value_has_a_direction_of_its_own() {
    let (mut sim, stage) =
        staged("sync_transform.direction = 'to_actor'\nsync_velocity.direction = 'to_entity'");
    let it = register(&mut sim, &stage);
    sim.tick(0.1).unwrap();
    assert_eq!(stage.puppet(PLAYER).transform, Transform::default());
    assert_eq!(sim.world().get::<Velocity>(it), Some(&Velocity(Vec2::Y)));
}

#[test]
fn a_registered_actor_hides_behind_its_instance_and_outlives_its_entity() {
    let (mut sim, stage) = staged("");
    let it = register(&mut sim, &stage);
    let seen = [1.0, 70.0, 500.0, 20.0].map(|x| (go(&mut sim, it, x), stage.visible().len()));
    let expected =
        [(Shown::HighDetail, 1), (Shown::Instance, 0), (Shown::Nothing, 0), (Shown::LowDetail, 1)];
    assert_eq!(seen, expected);
    sim.world_mut().despawn(it).unwrap();
    sim.tick(0.1).unwrap();
    drop(sim);
    assert!(stage.puppet(PLAYER).detached);
    assert_eq!(stage.scene().spawned, 0);
}

#[test]
fn attaching_replaces_a_spawned_actor_and_detaching_brings_it_back() {
    let (mut sim, stage) = staged("");
    let it = spawn(&mut sim, 1.0);
    sim.tick(0.1).unwrap();
    stage.scene().puppets.insert(PLAYER, Puppet::default());
    Actors::attach(sim.world_mut(), "default", PLAYER, it).unwrap();
    sim.tick(0.1).unwrap();
    assert_eq!((actor(&sim, it), stage.visible().len()), (Some(PLAYER), 0));
    assert_eq!(Actors::detach(sim.world_mut(), it), Some(PLAYER));
    sim.tick(0.1).unwrap();
    assert_eq!(stage.visible(), ["fine"]);
}

#[test]
fn a_refused_registration_spawns_nothing() {
    let (mut sim, stage) = staged("");
    register(&mut sim, &stage);
    for (host, actor, config, message) in [
        ("default", PLAYER, "it", "actor 900 of the host `default` already has the entity"),
        ("unity", ActorId(1), "it", "unknown actor host `unity`"),
        ("default", ActorId(1), "ghost", "unknown template `ghost`"),
    ] {
        let error = Actors::register(sim.world_mut(), host, actor, &Spawn::of(config)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert_eq!(sim.world().len(), 1);
    let error = Actors::register(&mut World::new(), "default", PLAYER, &Spawn::of("it"));
    assert!(error.unwrap_err().to_string().starts_with("the world has no `Actors`"));
}
