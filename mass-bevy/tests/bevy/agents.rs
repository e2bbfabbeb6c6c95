//! Bevy entities with an entity in Mass.

use bevy::ecs::error::{FallbackErrorHandler, ignore};
use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{MoveTarget, Velocity};

use crate::stage::*;

fn add(app: &mut App, config: &str, at: Vec3) -> (Entity, MassEntity) {
    let own = app.world_mut().spawn((Agent::new(config), Transform::from_translation(at))).id();
    run(app, 1);
    (own, **app.world().get::<Represents>(own).unwrap())
}

#[test]
fn the_crowd_makes_way_for_the_player() {
    let mut app = server(builder());
    let (own, player) = add(&mut app, "player", Vec3::new(0.1, 0.0, 3.0));
    let walker = put(mass(&mut app), "walker", 0.0, 0.0);
    for _ in 0..40 {
        app.world_mut().get_mut::<Transform>(own).unwrap().translation.z -= 0.125;
        run(&mut app, 1);
        assert!(position(&mut app, player).distance(position(&mut app, walker)) > 0.55);
    }
    assert_eq!(position(&mut app, player), MassVec3::new(0.1, 2.0, 0.0));
    assert_eq!(mass(&mut app).get::<Velocity>(player).unwrap().0, MassVec2::Y);
}

#[test]
fn mass_can_lead_the_bevy_entity() {
    let mut app = server(builder());
    let (own, pet) = add(&mut app, "pet", Vec3::X);
    mass(&mut app).insert(pet, MoveTarget::to(MassVec2::new(1.0, 3.0))).unwrap();
    run(&mut app, 50);
    let at = app.world().get::<Transform>(own).unwrap();
    assert!(
        at.translation.distance(Vec3::new(1.0, 0.0, -3.0)) < 0.3 && at.forward().z < -0.9,
        "{at:?}"
    );
}

#[test]
fn either_side_can_end_an_agent() {
    let mut app = server(builder());
    let [despawned, parted, killed] = [(); 3].map(|()| add(&mut app, "player", Vec3::ZERO));
    app.world_mut().despawn(despawned.0);
    app.world_mut().entity_mut(parted.0).remove::<Agent>();
    mass(&mut app).despawn(killed.1).unwrap();
    run(&mut app, 2);
    assert_eq!(mass(&mut app).query::<&MassTransform>().iter().count(), 0);
    for own in [parted.0, killed.0].map(|it| app.world().entity(it)) {
        assert!(!own.contains::<Agent>() && !own.contains::<Represents>());
    }
}

#[test]
#[should_panic = "did you mean `player`?"]
fn an_unknown_config_is_an_error() {
    add(&mut server(builder()), "playr", Vec3::ZERO);
}

#[test]
fn an_agent_that_fails_does_not_hold_up_the_others() {
    let mut app = server(builder());
    let wrong = app
        .insert_resource(FallbackErrorHandler(ignore))
        .world_mut()
        .spawn(Agent::new("playr"))
        .id();
    add(&mut app, "player", Vec3::ZERO);
    assert!(app.world().get::<Agent>(wrong).is_none());
}

#[test]
fn an_agent_takes_over_an_entity_that_exists() {
    let mut app = server(builder());
    let ((own, first), second) =
        (add(&mut app, "player", Vec3::X), put(mass(&mut app), "player", 9.0, 9.0));
    app.world_mut().entity_mut(own).insert(Agent::of(second));
    run(&mut app, 2);
    assert_eq!([first, second].map(|it| position(&mut app, it)), [MassVec3::X; 2]);
    app.world_mut().entity_mut(own).insert(Agent::new("pet"));
    run(&mut app, 2);
    assert!(mass(&mut app).get::<MassTransform>(second).is_none());
    assert!(![first, second].contains(app.world().get::<Represents>(own).unwrap()));
}
