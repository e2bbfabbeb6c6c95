use mass::prelude::*;
use mass::{Created, Destroyed, Error, GroupCreated, Status, TypeInfo};

use crate::message::assert_names;

#[derive(Fragment, Clone, Debug, Default, PartialEq)]
#[mass(context = Game)]
struct Health(u32);
#[derive(Fragment, Debug, PartialEq)]
#[mass(context = Game | Input)]
struct Position(u32);
#[derive(Fragment, Debug, PartialEq)]
struct Note(u32);

fn game() -> World {
    World::builder().context("Game", 1).build().unwrap()
}

fn input() -> World {
    World::builder().context("Input", 2).build().unwrap()
}

#[test]
fn a_context_reports_its_name_and_its_types() {
    let mut game = game();
    let entity = game.spawn((Health(1), Note(1)));
    assert_eq!((game.context_name(), game.context_id(), entity.context()), (Some("Game"), 1, 1));
    assert_eq!(game.types().collect::<Composition>(), Composition::of::<(Health, Note)>());
    assert_eq!(World::new().context_name(), None);
}

#[test]
fn a_fragment_is_limited_to_the_contexts_that_it_names() {
    assert!(game().try_spawn(Position(1)).is_ok() && input().try_spawn(Position(1)).is_ok());
    assert_names(input().try_spawn(Health(1)).unwrap_err(), &[&"Health", &"Game", &"Input"]);
    assert_names(World::new().try_spawn(Position(1)).unwrap_err(), &[&"Position"]);
}

#[test]
fn a_fragment_of_another_context_is_refused_on_every_route() {
    #[processor]
    fn heal(health: &mut Health) {
        health.0 += 1;
    }
    #[observer(add = Health)]
    fn greet(_: Entity) {}
    let (mut input, health) = (input(), Composition::of::<Health>());
    let (entity, reserved) = (input.spawn(()), input.reserve());
    let mut commands = Commands::new();
    commands.insert(entity, (Note(1), Health(1)));
    let errors = [
        input.insert(entity, (Note(1), Health(1))).err(),
        input.insert_batch(&[entity], Health(1)).err(),
        input.try_spawn_batch([Health(1)]).err(),
        input.build(reserved, Health(1)).err(),
        input.apply(&mut commands).err(),
        input.insert_dynamic(entity, &health, []).err(),
        input.add_archetype("patients", &health, None).err(),
        input.add_index(|health: &Health| health.0).err(),
        input.try_query::<&Health>().err(),
        input.group::<With<Health>>().err(),
        input.try_observe::<greet>().err(),
        input.run::<heal>(1.0).err(),
        Simulation::builder().add::<heal>().build().err(),
    ];
    for (nth, error) in errors.into_iter().enumerate() {
        assert!(matches!(error, Some(Error::WrongContext { .. })), "route {nth}: {error:?}");
    }
    assert!(input.len() == 1 && !input.has::<Note>(entity));
    assert!(input.types().all(|info| info != TypeInfo::of::<Health>()));
}

#[test]
fn a_handle_of_one_context_never_reads_another() {
    let (mut game, mut input) = (game(), input());
    let (foreign, own) = (game.spawn(Note(1)), input.spawn(Note(2)));
    assert_eq!((foreign.index(), foreign.serial()), (own.index(), own.serial()));
    assert_eq!((input.get::<Note>(foreign), input.query::<&Note>().get(foreign)), (None, None));
    assert_eq!((input.status(foreign), input.despawn_batch(&[foreign])), (Status::Dead, 0));
    assert!(matches!(input.insert(foreign, Note(3)), Err(Error::ForeignEntity { .. })));
    assert!(matches!(input.set_parent(own, foreign), Err(Error::ForeignEntity { .. })));
    assert_eq!(input.get(own), Some(&Note(2)));
}

#[test]
fn a_group_of_one_world_is_refused_by_another() {
    let (group, mut other) = (game().group::<With<Note>>().unwrap(), game());
    let entity = other.spawn(Note(1));
    assert!(matches!(group.entities(&other), Err(Error::WrongWorld { .. })));
    assert!(matches!(group.count(&other), Err(Error::WrongWorld { .. })));
    assert!(matches!(group.contains(&other, entity), Err(Error::WrongWorld { .. })));
}

#[test]
fn processors_do_not_use_what_they_cached_for_a_world_that_was_swapped_out() {
    #[processor]
    fn double(mut notes: Query<&mut Note, Changed<Note>>) {
        notes.for_each(|note| note.0 *= 2);
    }
    let mut sim = Simulation::builder().world(game()).add::<double>().build().unwrap();
    let old = sim.world_mut().spawn(Note(1));
    sim.tick(1.0).unwrap();
    let mut input = input();
    let (other, new) = (input.spawn(Position(5)), input.spawn((Position(6), Note(10))));
    let game = std::mem::replace(sim.world_mut(), input);
    sim.tick(1.0).unwrap();
    assert_eq!((game.get(old), sim.world().get(new)), (Some(&Note(2)), Some(&Note(20))));
    assert_eq!(sim.world().get(other), Some(&Position(5)));
}

#[test]
fn indexes_start_at_the_first_creation_index() {
    let mut world = World::builder().first_index(500).build().unwrap();
    assert_eq!([world.spawn(()).index(), world.reserve().index()], [500, 501]);
    assert!(!world.contains(World::new().spawn(())));
}

#[test]
fn a_first_index_that_leaves_too_few_is_refused() {
    let error = World::builder().first_index(u32::MAX - 1).build().unwrap_err();
    assert!(error.to_string().contains("first index of 4294967294"), "{error}");
    assert_eq!(World::builder().first_index(1 << 31).build().unwrap().spawn(()).index(), 1 << 31);
}

#[test]
fn a_context_announces_created_and_destroyed_entities() {
    let mut world = game();
    let (mut created, mut destroyed) =
        (world.signal_reader::<Created>(), world.signal_reader::<Destroyed>());
    let (bare, built) = (world.spawn(()), world.reserve());
    let batch = world.spawn_batch([Note(1)])[0];
    world.build(built, Note(2)).unwrap();
    world.remove::<Note>(batch).unwrap();
    world.despawn_batch(&[built, bare]);
    assert!(created.read(&mut world).unwrap().entities().eq([bare, batch, built]));
    assert!(destroyed.read(&mut world).unwrap().entities().eq([built, bare]));
}

#[test]
fn an_entity_that_is_about_to_be_destroyed_still_has_its_data() {
    #[derive(Subsystem)]
    struct LastWords(Vec<u32>);
    #[observer(despawn)]
    fn listen(note: &Note, words: &mut LastWords) {
        words.0.push(note.0);
    }
    let mut world = game();
    world.insert_subsystem(LastWords(Vec::new()));
    world.observe::<listen>();
    let (dying, quiet) = (world.spawn(Note(1)), world.spawn(Note(2)));
    world.remove::<Note>(quiet).unwrap();
    world.despawn_batch(&[dying, quiet]);
    assert_eq!(world.subsystem::<LastWords>().unwrap().0, [1]);
}

#[test]
fn a_context_announces_each_group_once() {
    let mut world = game();
    let mut groups = world.signal_reader::<GroupCreated>();
    world.group::<With<Note>>().unwrap();
    world.group::<With<Note>>().unwrap();
    world.signal_reader::<Entered<Without<Note>>>();
    let announced = groups.read(&mut world).unwrap().values();
    assert!(announced.iter().map(|it| &it.filter).eq(["With<Note>", "Without<Note>"]));
}

#[test]
fn tags_shared_fragments_and_signals_are_limited_too() {
    #[derive(Tag)]
    #[mass(context = Game)]
    struct Boss;
    #[derive(SharedFragment)]
    #[mass(context = Game, key)]
    struct Faction(u8);
    #[derive(Signal)]
    #[mass(context = Game)]
    struct Roar;
    let mut input = input();
    let entity = input.spawn(());
    assert_names(input.tag_batch::<Boss>(&[entity]).unwrap_err(), &[&"Boss", &"Input"]);
    assert_names(input.insert(entity, Faction(1)).unwrap_err(), &[&"Faction", &"Input"]);
    assert_names(input.signal(entity, Roar).unwrap_err(), &[&"Roar", &"Input"]);
}
