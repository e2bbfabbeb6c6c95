use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mass::prelude::*;
use mass::{Error, TypeInfo};

use crate::message::{assert_names, panic_of};

#[derive(Fragment, Clone, Default)]
struct Player {
    #[mass(primary_index)]
    name: String,
    #[mass(index)]
    team: u32,
}
#[derive(Fragment)]
struct Place(f32);
#[derive(Tag)]
struct Benched;

fn player(name: &str, team: u32) -> Player {
    Player { name: name.to_owned(), team }
}

fn ann_and_bob() -> (World, Entity, Entity) {
    let mut world = World::new();
    let (ann, bob) = (world.spawn(player("ann", 1)), world.spawn(player("bob", 1)));
    (world, ann, bob)
}

fn holders<const N: usize>(world: &World, names: [&str; N]) -> [Option<Entity>; N] {
    names.map(|name| Player::by_name(world, name))
}

#[test]
fn a_primary_key_is_found_by_what_it_borrows_as() {
    let (world, ann, _) = ann_and_bob();
    assert_eq!(Player::by_name(&world, &"ann".to_owned()), Some(ann));
    assert_eq!(holders(&world, ["ann", "cy"]), [Some(ann), None]);
    assert_eq!(Player::by_name(&World::new(), "ann"), None);
}

#[test]
fn a_plain_index_lists_its_entities_by_handle() {
    let (mut world, ann, bob) = ann_and_bob();
    let cy = world.spawn(player("cy", 2));
    world.insert(ann, (player("ann", 2), Benched)).unwrap();
    assert_eq!(Player::by_team(&world, &2), [ann, cy]);
    assert_eq!((Player::by_team(&world, &1), Player::by_team(&world, &3)), (vec![bob], vec![]));
}

#[test]
fn removing_and_destroying_free_a_key_even_after_an_unseen_write() {
    let (mut world, ann, bob) = ann_and_bob();
    world.get_mut::<Player>(ann).unwrap().name = "cy".into();
    world.remove::<Player>(ann).unwrap();
    world.despawn(bob).unwrap();
    assert_eq!(holders(&world, ["ann", "bob", "cy"]), [None; 3]);
    let heir = world.spawn(player("bob", 1));
    assert_eq!(Player::by_team(&world, &1), [heir]);
}

#[test]
fn a_field_that_is_written_in_place_is_found_under_the_new_key_only() {
    #[processor]
    fn rename(mut players: Query<&mut Player>) {
        *players.single_mut().unwrap() = player("new", 2);
    }
    #[observer(add = Benched)]
    fn rename_the_benched(benched: &mut Player) {
        *benched = player("new", 2);
    }
    let routes: [fn(&mut World, Entity, Player); 8] = [
        |world, it, new| *world.get_mut(it).unwrap() = new,
        |world, it, new| *world.entity_mut(it).unwrap().get_mut().unwrap() = new,
        |world, it, new| *world.query_mut::<&mut Player>().get_mut(it).unwrap() = new,
        |world, _, new| {
            world.query_mut::<&mut [Player]>().par_for_each(|all| all.fill(new.clone()))
        },
        |world, it, new| {
            let mut view = world.entity_mut(it).unwrap();
            *view.value_mut(TypeInfo::of::<Player>()).unwrap().downcast().unwrap() = new;
        },
        |world, it, new| {
            *world.query_mut::<Option<&mut Player>>().get_mut(it).flatten().unwrap() = new;
            world.insert(it, Place(0.0)).unwrap();
        },
        |world, _, _| world.run::<rename>(1.0).unwrap(),
        |world, it, _| world.insert(it, Benched).unwrap(),
    ];
    for (nth, write) in routes.into_iter().enumerate() {
        let mut world = World::new();
        world.observe::<rename_the_benched>();
        let entity = world.spawn(player("old", 1));
        assert_eq!(holders(&world, ["old"]), [Some(entity)]);
        write(&mut world, entity, player("new", 2));
        assert_eq!(holders(&world, ["old", "new"]), [None, Some(entity)], "route {nth}");
        assert_eq!([1, 2].map(|it| Player::by_team(&world, &it)), [vec![], vec![entity]]);
    }
}

#[test]
fn a_look_up_in_a_processor_sees_the_parallel_writes_before_it() {
    #[derive(Subsystem, Default)]
    struct Sizes(Vec<usize>);
    #[processor(parallel)]
    fn halve(player: &mut Player) {
        player.team /= 2;
    }
    #[processor]
    fn measure(players: Index<Player>, sizes: &mut Sizes) {
        sizes.0.push(Player::by_team(&players, &0).len());
    }
    for threads in [1, 2, 8] {
        let builder = Simulation::builder().add::<halve>().add::<measure>().threads(threads);
        let mut sim = builder.subsystem(Sizes::default()).build().unwrap();
        sim.world_mut().spawn_batch((0..8_000).map(|nth| player(&nth.to_string(), nth % 8)));
        (0..3).for_each(|_| sim.tick(1.0).unwrap());
        assert_eq!(sim.world().subsystem::<Sizes>().unwrap().0, [2_000, 4_000, 8_000]);
    }
}

#[test]
fn the_scheduler_treats_an_index_as_a_read_of_every_entity() {
    #[processor]
    fn look(_: Index<Player>, _: Query<Entity, Without<Benched>>) {}
    #[processor]
    fn read(_: &Player) {}
    #[processor]
    fn write(_: &mut Player, _: With<Benched>) {}
    let edges =
        |builder: SimulationBuilder| builder.add::<look>().build().unwrap().graph().edges().len();
    assert_eq!(edges(Simulation::builder().add::<read>()), 0);
    assert_eq!(edges(Simulation::builder().add::<write>()), 1);
}

#[test]
fn a_processor_that_writes_the_fragment_looks_up_the_keys_of_its_start() {
    #[processor(parallel)]
    fn defect(player: &mut Player, players: Index<Player>) {
        player.team += Player::by_team(&players, &player.team).len() as u32;
    }
    let (mut world, ann, bob) = ann_and_bob();
    (0..2).for_each(|_| world.run::<defect>(1.0).unwrap());
    assert_eq!(Player::by_team(&world, &5), [ann, bob]);
}

#[test]
fn observers_find_an_entity_from_its_add_until_its_remove() {
    #[derive(Subsystem, Default)]
    struct Found(Vec<Option<Entity>>);
    #[observer(add = Player, remove = Player)]
    fn find(player: &Player, players: Index<Player>, found: &mut Found) {
        found.0.push(Player::by_name(&players, &player.name));
    }
    let mut world = World::new();
    world.insert_subsystem(Found::default());
    world.observe::<find>();
    let ann = world.spawn(player("ann", 1));
    world.despawn(ann).unwrap();
    assert_eq!(world.subsystem::<Found>().unwrap().0, [Some(ann); 2]);
}

#[test]
fn a_duplicate_key_is_refused_naming_the_key_and_both_entities() {
    let (mut world, ann, bob) = ann_and_bob();
    let error = world.insert(bob, (player("ann", 2), Benched)).unwrap_err();
    assert_names(error, &[&"\"ann\"", &"Player::name", &ann, &bob]);
    assert_names(panic_of(|| world.spawn(player("ann", 2))), &[&"\"ann\"", &ann]);
    assert!(matches!(world.clone_entity(ann), Err(Error::DuplicateKey { .. })));
    assert_eq!(holders(&world, ["ann", "bob"]), [Some(ann), Some(bob)]);
    assert!(world.len() == 2 && !world.has::<Benched>(bob) && world.flush().is_ok());
}

#[test]
fn a_batch_that_repeats_a_key_spawns_nothing() {
    let (mut world, ..) = ann_and_bob();
    for names in [["cy", "di", "cy"], ["cy", "di", "bob"]] {
        let result = world.try_spawn_batch(names.map(|name| player(name, 1)));
        assert!(matches!(result, Err(Error::DuplicateKey { .. })));
        assert_eq!((world.len(), holders(&world, ["cy"])), (2, [None]));
    }
}

#[test]
fn a_key_that_is_duplicated_in_place_is_reported_and_stays_with_its_first_holder() {
    let (mut world, ann, bob) = ann_and_bob();
    world.get_mut::<Player>(ann).unwrap().name = "bob".into();
    assert_eq!(holders(&world, ["bob"]), [Some(bob)]);
    assert_names(world.flush().unwrap_err(), &[&"\"bob\"", &ann, &bob]);
    world.despawn(bob).unwrap();
    assert_eq!(holders(&world, ["bob"]), [Some(ann)]);
}

#[test]
fn a_key_that_a_processor_or_a_command_duplicates_is_an_error_of_the_frame() {
    #[processor(parallel)]
    fn imitate(player: &mut Player) {
        player.name = "bob".into();
    }
    #[processor]
    fn import(commands: &mut Commands) {
        commands.spawn(player("bob", 2));
    }
    for run in [World::run::<imitate>, World::run::<import>] {
        let (mut world, _, bob) = ann_and_bob();
        assert_names(run(&mut world, 1.0).unwrap_err(), &[&"\"bob\"", &bob]);
        assert_eq!(holders(&world, ["bob"]), [Some(bob)]);
    }
}

#[test]
fn the_first_holder_keeps_a_key_although_nobody_has_looked_it_up() {
    #[processor]
    fn rename(player: &mut Player, _: With<Benched>) {
        player.name = "eve".to_owned();
    }
    let routes: [fn(&mut World, Entity); 3] = [
        |world, it| world.get_mut::<Player>(it).unwrap().name = "eve".to_owned(),
        |world, it| world.query_mut::<&mut Player>().get_mut(it).unwrap().name = "eve".to_owned(),
        |world, _| _ = world.run::<rename>(1.0),
    ];
    for (first, second) in routes[..2].iter().flat_map(|a| routes.iter().map(move |b| (a, b))) {
        let mut world = World::new();
        let (late, early) =
            (world.spawn((player("ann", 1), Benched)), world.spawn(player("bob", 1)));
        world.get_mut::<Player>(late).unwrap().team = 2;
        first(&mut world, early);
        second(&mut world, late);
        assert_eq!(holders(&world, ["eve"]), [Some(early)]);
    }
}

#[test]
fn two_entities_can_swap_their_primary_keys() {
    #[processor]
    fn swap(mut players: Query<&mut Player>) {
        let [a, b] = players.entities()[..] else { unreachable!() };
        let [a, b] = players.get_many_mut([a, b]).unwrap();
        std::mem::swap(&mut a.name, &mut b.name);
    }
    let (mut world, ann, bob) = ann_and_bob();
    world.run::<swap>(1.0).unwrap();
    assert_eq!(holders(&world, ["ann", "bob"]), [Some(bob), Some(ann)]);

    world.insert_each([(ann, player("ann", 1)), (bob, player("bob", 1))]).unwrap();
    assert_eq!(holders(&world, ["ann", "bob"]), [Some(ann), Some(bob)]);

    let mut commands = Commands::new();
    commands.set(ann, player("bob", 1));
    commands.set(bob, player("ann", 1));
    world.apply(&mut commands).unwrap();
    assert_eq!(holders(&world, ["ann", "bob"]), [Some(bob), Some(ann)]);
}

#[test]
fn one_flush_can_pass_a_key_from_a_destroyed_entity_to_a_new_one() {
    let (mut world, ann, _) = ann_and_bob();
    let (heir, mut commands) = (world.reserve(), Commands::new());
    commands.despawn(ann);
    commands.build(heir, player("ann", 2));
    world.apply(&mut commands).unwrap();
    assert_eq!(holders(&world, ["ann"]), [Some(heir)]);
}

#[test]
fn created_entities_are_indexed_by_the_keys_that_they_were_filled_with() {
    let mut world = World::new();
    let squad = world.add_archetype("squad", &Composition::of::<Player>(), Some(256)).unwrap();
    let name = |(entity, player): (Entity, &mut Player)| player.name = entity.to_string();
    let all = world.create::<(Entity, &mut Player)>(squad, 50, (), name).unwrap();
    world.flush().unwrap();
    assert!(all.iter().all(|&it| Player::by_name(&world, &it.to_string()) == Some(it)));
    assert_eq!(holders(&world, [""]), [None]);
}

#[test]
fn an_index_that_is_added_at_run_time_covers_old_new_and_written_values() {
    let mut world = World::new();
    let old = world.spawn_batch([0.5, 1.5, 1.25].map(Place));
    world.add_index(|place: &Place| place.0 as i32).unwrap();
    let new = world.spawn(Place(1.0));
    world.get_mut::<Place>(old[1]).unwrap().0 = 0.75;
    assert_eq!(world.index::<Place>().find_all(&0), [old[0], old[1]]);
    assert_eq!(world.index::<Place>().find_all(&1), [old[2], new]);
    assert_names(
        world.add_index(|place: &Place| -place.0 as i32).unwrap_err(),
        &[&"Place", &"i32"],
    );
    assert_names(panic_of(|| world.index::<Place>().find(&0_u8)), &[&"Place", &"u8"]);
}

#[test]
fn a_computed_primary_index_needs_distinct_keys_from_the_start() {
    let mut world = World::new();
    let both = world.spawn_batch([0.5, 0.75].map(Place));
    let error = world.add_primary_index(|place: &Place| place.0 as i32).unwrap_err();
    assert_names(error, &[&both[0], &both[1]]);
    world.get_mut::<Place>(both[1]).unwrap().0 = 1.0;
    world.add_primary_index(|place: &Place| place.0 as i32).unwrap();
    assert_eq!(world.index::<Place>().find(&1), Some(both[1]));
    assert!(matches!(world.try_spawn(Place(1.5)), Err(Error::DuplicateKey { .. })));
}

#[test]
fn a_look_up_computes_keys_only_for_what_was_written() {
    let (mut world, computed) = (World::new(), Arc::new(AtomicUsize::new(0)));
    let all = world.spawn_batch((0..20_000).map(|nth| Place(nth as f32)));
    let counter = Arc::clone(&computed);
    let key = move |place: &Place| {
        counter.fetch_add(1, Relaxed);
        place.0 as i32
    };
    world.add_index(key).unwrap();
    let cost_of_finding = |world: &World, key: i32| {
        computed.store(0, Relaxed);
        assert_eq!(world.index::<Place>().find(&key), Some(all[7]));
        computed.load(Relaxed)
    };
    cost_of_finding(&world, 7);
    assert_eq!(cost_of_finding(&world, 7), 0);
    world.get_mut::<Place>(all[7]).unwrap().0 = -1.0;
    assert_eq!(cost_of_finding(&world, -1), 1);
    world.query_mut::<&mut Place>().for_each(|place| place.0 *= 2.0);
    assert_eq!((cost_of_finding(&world, -2), cost_of_finding(&world, -2)), (20_000, 0));
}

#[test]
fn a_hundred_thousand_single_writes_between_two_look_ups_are_all_found() {
    #[derive(Fragment)]
    struct Ticket {
        #[mass(index)]
        number: usize,
    }
    let mut world = World::new();
    let (early, late) =
        (world.spawn(Ticket { number: 0 }), world.spawn((Ticket { number: 0 }, Benched)));
    (1..=100_000).for_each(|number| world.get_mut::<Ticket>(early).unwrap().number = number);
    world.get_mut::<Ticket>(late).unwrap().number = 100_000;
    assert_eq!(Ticket::by_number(&world, &100_000), [early, late]);
}

#[test]
fn a_generic_fragment_has_an_index_for_each_argument_and_each_field() {
    #[derive(Fragment)]
    struct Piece<const BOARD: u8> {
        #[mass(primary_index)]
        cell: (u8, u8),
        #[mass(primary_index)]
        r#type: u8,
    }
    let mut world = World::new();
    let first = world.spawn(Piece::<0> { cell: (1, 1), r#type: 1 });
    let second = world.spawn(Piece::<1> { cell: (1, 1), r#type: 1 });
    assert_names(world.try_spawn(Piece::<0> { cell: (2, 2), r#type: 1 }).unwrap_err(), &[&"type"]);
    assert_eq!(Piece::<0>::by_cell(&world, &(2, 2)), None);
    assert_eq!(Piece::<0>::by_cell(&world, &(1, 1)), Some(first));
    assert_eq!(Piece::<1>::by_type(&world, &1), Some(second));
}

#[test]
fn an_observer_that_writes_one_row_makes_the_index_compare_few() {
    #[observer(add = Place)]
    fn snap(place: &mut Place) {
        place.0 = place.0.floor();
    }
    let (mut world, computed) = (World::new(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&computed);
    let key = move |place: &Place| {
        counter.fetch_add(1, Relaxed);
        place.0 as i32
    };
    world.add_primary_index(key).unwrap();
    world.observe::<snap>();
    (0..2_000).for_each(|nth| _ = world.spawn(Place(nth as f32)));
    assert!(computed.load(Relaxed) < 20_000, "{computed:?}");
}
