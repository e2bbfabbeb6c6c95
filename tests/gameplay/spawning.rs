//! Entities straight from a template.

use mass::prelude::*;
use mass_gameplay::prelude::*;

use crate::cast::*;

fn world() -> World {
    let guard = "walker.speed.between = [1, 2]\nsoldier.team = 1";
    simulation(catalog().config_toml("guard", guard).config_toml("ghost", "")).into_world()
}

#[derive(Subsystem, Default)]
pub struct Seen(pub Vec<(Entity, Transform, Speed)>);

#[observer(add = Speed, manual)]
pub fn see(entity: Entity, transform: &Transform, speed: &Speed, seen: &mut Seen) {
    seen.0.push((entity, *transform, speed.clone()));
}

#[test]
fn overrides_replace_drawn_and_shared_values() {
    let mut world = world();
    let guard = Spawn::of("guard").with(Speed(8.0)).with(Speed(9.0)).with(Team(2)).one(&mut world);
    let guard = guard.unwrap();
    assert_eq!((world.get(guard), world.get(guard)), (Some(&Speed(9.0)), Some(&Team(2))));
}

#[test]
fn unwrap_prints_an_error_as_its_sentence() {
    let error = Spawn::of("guard").one(&mut World::new()).unwrap_err();
    assert!(format!("{error:?}").starts_with("the world has no templates; give"), "{error:?}");
}

#[test]
fn observers_see_the_final_values_once_across_chunks() {
    let mut world = world();
    world.insert_subsystem(Seen::default());
    world.observe::<see>();
    let places: Vec<_> = (0..20_000).map(|x| Transform::at(Vec3::X * x as f32)).collect();
    let guards = Spawn::of("guard").at(&mut world, &places).unwrap();
    let expected = |(&guard, &place)| (guard, place, world.get::<Speed>(guard).unwrap().clone());
    let expected: Vec<_> = guards.iter().zip(&places).map(expected).collect();
    assert_eq!(world.subsystem::<Seen>().unwrap().0, expected);
}

#[test]
fn a_command_spawns_even_after_one_that_fails() {
    let (mut world, mut commands) = (world(), Commands::new());
    commands.push(Spawn::of("gaurd"));
    commands.push(Spawn::of("guard").with(Speed(9.0)));
    let error = world.apply(&mut commands).unwrap_err().to_string();
    assert!(error.contains("unknown template `gaurd`; did you mean `guard`?"), "{error}");
    assert_eq!(world.query::<&Speed>().iter().collect::<Vec<_>>(), [&Speed(9.0)]);
}

#[test]
fn spawns_without_a_seed_differ_and_those_with_one_agree() {
    let mut world = world();
    let mut speed = |spawn: Spawn| {
        let guard = spawn.one(&mut world).unwrap();
        world.get::<Speed>(guard).unwrap().0
    };
    assert_ne!(speed(Spawn::of("guard")), speed(Spawn::of("guard")));
    assert_eq!(speed(Spawn::of("guard").seed(4)), speed(Spawn::of("guard").seed(4)));
}

#[test]
fn a_refused_spawn_makes_nothing() {
    let mut world = world();
    let errors = [
        Spawn::of("guard").with(Purse::default()).many(&mut world, 2),
        Spawn::of("ghost").at(&mut world, &[Transform::default()]),
        Spawn::of("guard").many(&mut world, usize::MAX),
        Spawn::of("guard").many(&mut World::new(), 1),
    ];
    let causes = ["has no `Purse`", "has no `Transform`", "from 0 to 10000000", "no templates"];
    for (error, cause) in errors.into_iter().zip(causes) {
        assert!(error.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert!(world.is_empty());
}

#[test]
fn a_config_that_changed_since_the_save_spawns_as_it_reads_now() {
    let world_of = |guard| simulation(catalog().config_toml("guard", guard)).into_world();
    let mut before = world_of("assorted = { Well = true, Speed = 1 }");
    let veteran = Spawn::of("guard").one(&mut before).unwrap();
    let mut world = world_of("assorted = { Armed = true, Speed = 2 }");
    Spawn::of("guard").one(&mut world).unwrap();
    world.load_bytes(&before.to_bytes(mass::SnapshotFormat::Binary).unwrap()).unwrap();

    let [first, second] = [(); 2].map(|()| Spawn::of("guard").one(&mut world).unwrap());
    assert_eq!((world.has::<Armed>(first), world.has::<Well>(first)), (true, false));
    assert_eq!((world.has::<Armed>(veteran), world.has::<Well>(veteran)), (false, true));
    assert_eq!(world.archetype_of(second), world.archetype_named("guard (2)"));
}
