//! Named bundles and parameter structs.

use mass::Error;
use mass::prelude::*;

#[derive(Fragment, Debug, PartialEq)]
struct Position(u8);
#[derive(Fragment, Debug, PartialEq)]
struct Velocity(u64);
#[derive(Tag)]
struct Frozen;
#[derive(SharedFragment, Debug, PartialEq)]
#[mass(key)]
struct Skin(String);

#[derive(Bundle)]
struct Body {
    position: Position,
    velocity: Velocity,
}

#[derive(Bundle)]
struct Actor<Extra: Bundle>(Body, Skin, Extra);

fn body() -> Body {
    Body { position: Position(1), velocity: Velocity(2) }
}

#[test]
fn a_named_bundle_nests_and_is_inserted_and_removed_as_its_fields() {
    let mut world = World::new();
    let actor = world.spawn(Actor(body(), Skin("fur".into()), Frozen));
    assert_eq!((world.get(actor), world.get(actor)), (Some(&Position(1)), Some(&Velocity(2))));
    assert_eq!(world.get(actor), Some(&Skin("fur".into())));
    world.remove::<Body>(actor).unwrap();
    assert_eq!(world.entity(actor).unwrap().composition(), Composition::of::<(Skin, Frozen)>());
}

#[test]
fn a_named_bundle_that_repeats_a_type_is_refused() {
    let result = World::new().try_spawn(Actor(body(), Skin(String::new()), Position(3)));
    assert!(matches!(result, Err(Error::DuplicateInBundle { .. })));
}

#[derive(Params)]
struct Mover<'a> {
    position: &'a mut Position,
    velocity: &'a Velocity,
    _awake: Without<Frozen>,
}

#[processor(parallel)]
fn advance(mover: Mover) {
    mover.position.0 += mover.velocity.0 as u8;
}

#[test]
fn a_parameter_struct_fetches_and_filters_as_its_fields() {
    let mut world = World::new();
    let (moving, frozen) = (world.spawn(body()), world.spawn((body(), Frozen)));
    world.run::<advance>(1.0).unwrap();
    assert_eq!((world.get(moving), world.get(frozen)), (Some(&Position(3)), Some(&Position(1))));
}

#[test]
fn the_scheduler_sees_into_a_parameter_struct() {
    #[derive(Params)]
    struct Reaper<'a> {
        all: Query<'a, (Entity, &'a Position)>,
        commands: &'a mut Commands,
    }
    #[processor]
    fn reap(reaper: Reaper) {
        let far = reaper.all.iter().filter(|(_, position)| position.0 > 2);
        far.for_each(|(entity, _)| reaper.commands.despawn(entity));
    }
    let mut sim = Simulation::builder().add::<advance>().add::<reap>().build().unwrap();
    assert_eq!(sim.graph().edges().len(), 1);
    sim.world_mut().spawn(body());
    sim.tick(1.0).unwrap();
    assert!(sim.world().is_empty());
}
