use std::sync::Arc;

use mass::Error;
use mass::prelude::*;

use crate::message::{assert_names, panic_of};

#[derive(SharedFragment, Debug, PartialEq)]
struct Team {
    #[mass(key)]
    id: u8,
    #[mass(skip)]
    score: u32,
}
#[derive(Fragment, Debug, PartialEq)]
struct Steps(u32);
#[derive(ChunkFragment, Default)]
struct Resting(bool);

fn team(id: u8) -> Team {
    Team { id, score: 0 }
}

#[test]
fn equal_keys_give_one_handle_and_the_first_value() {
    let mut world = World::new();
    let first = world.share(Team { id: 1, score: 5 });
    assert_eq!(world.share(Team { id: 1, score: 9 }), first);
    assert_ne!(world.share(team(2)), first);
    assert_eq!(world.shared(&first).unwrap().score, 5);
}

#[test]
fn an_entity_is_attached_switched_and_detached_with_its_fragments_intact() {
    let mut world = World::new();
    let (red, blue) = (world.share(team(1)), world.share(team(2)));
    let (player, mate) = (world.spawn(Steps(7)), world.spawn((Steps(8), red.clone())));
    world.insert(player, red.clone()).unwrap();
    assert_eq!(world.members(&red).unwrap(), [mate, player]);
    world.insert(player, blue.clone()).unwrap();
    assert_eq!((world.shared_of(player), world.shared_of(mate)), (Some(blue), Some(red)));
    world.remove::<Team>(player).unwrap();
    assert_eq!((world.shared_of::<Team>(player), world.get(player)), (None, Some(&Steps(7))));
}

#[test]
fn one_edit_reaches_all_who_share_the_value() {
    let mut world = World::new();
    let players = [world.spawn(team(1)), world.spawn((team(1), Steps(0))), world.spawn(team(2))];
    let red = world.share(team(1));
    world.shared_mut(&red).unwrap().score = 3;
    assert_eq!(players.map(|it| world.get::<Team>(it).unwrap().score), [3, 3, 0]);
}

#[test]
fn a_processor_edits_each_distinct_value_once() {
    #[processor]
    fn score(team: &mut Team) {
        team.score += 1;
    }
    let mut world = World::builder().chunk_bytes(256).build().unwrap();
    world.spawn_batch((0..200).map(|nth| (team(nth % 2), Steps(0))));
    world.spawn(team(0));
    world.run::<score>(1.0).unwrap();
    assert!(world.query::<&Team>().iter().all(|team| team.score == 1));
}

#[test]
fn the_distinct_values_are_listed_with_their_members() {
    let mut world = World::new();
    let players = world.spawn_batch([1, 2, 1, 3].map(team));
    world.despawn(players[3]).unwrap();
    let listed = world.shared_values::<Team>().into_iter();
    let listed = listed.map(|it| (world.shared(&it).unwrap().id, world.members(&it).unwrap()));
    assert_eq!(Vec::from_iter(listed), [(1, vec![players[0], players[2]]), (2, vec![players[1]])]);
}

#[test]
fn a_handle_keeps_its_value_alive_until_the_flush_after_it_goes() {
    #[derive(SharedFragment)]
    struct Mesh(#[mass(key)] u8, #[mass(skip)] Arc<()>);
    let (mut world, vertices) = (World::new(), Arc::new(()));
    let mesh = world.share(Mesh(1, Arc::clone(&vertices)));
    let user = world.spawn(mesh.clone());
    world.despawn(user).unwrap();
    world.flush().unwrap();
    assert!(Arc::ptr_eq(&world.shared(&mesh).unwrap().1, &vertices));
    drop(mesh);
    world.flush().unwrap();
    assert_eq!(Arc::strong_count(&vertices), 1);
}

#[test]
fn a_query_is_narrowed_to_one_value() {
    let mut world = World::new();
    let players = world.spawn_batch([1, 2, 1].map(|id| (team(id), Steps(0))));
    let red = world.share(team(1));
    let mut reds = world.query_mut::<&mut Steps>().sharing(&red);
    reds.for_each(|steps| steps.0 += 1);
    assert!(reds.count() == 2 && reds.get(players[1]).is_none());
    drop(reds);
    assert!(players.iter().map(|&it| world.get::<Steps>(it).unwrap().0).eq([1, 0, 1]));
}

#[test]
fn a_closure_skips_chunks_by_their_shared_value() {
    let mut world = World::new();
    let players = world.spawn_batch([1, 5, 9].map(team));
    world.spawn(Steps(0));
    let query = world.query::<Entity>().filter_chunks(|team: &Team| team.id > 1);
    assert_eq!(query.filter_chunks(|team: &Team| team.id < 9).entities(), [players[1]]);
}

#[test]
fn a_processor_skips_chunks_by_their_chunk_fragment() {
    struct Active;
    impl ChunkFilter for Active {
        type Of = Resting;
        fn accepts(resting: &Resting) -> bool {
            !resting.0
        }
    }
    #[processor(parallel)]
    fn walk(steps: &mut Steps, _: Where<Active>) {
        steps.0 += 1;
    }
    let mut world = World::builder().chunk_bytes(256).build().unwrap();
    let walkers = world.spawn_batch((0..100).map(|_| (Steps(0), Resting::default())));
    world.get_mut::<Resting>(walkers[0]).unwrap().0 = true;
    world.run::<walk>(1.0).unwrap();
    assert_eq!((world.get(walkers[0]), world.get(walkers[99])), (Some(&Steps(0)), Some(&Steps(1))));
    let query = world.query::<(&Steps, &Resting)>();
    assert!(query.iter().all(|(steps, resting)| steps.0 == u32::from(!resting.0)));
}

#[test]
fn a_handle_of_another_world_is_refused_on_every_route() {
    let (mut here, mut there) = (World::new(), World::new());
    let (entity, foreign) = (here.spawn(team(1)), there.share(team(2)));
    let refused = |error| matches!(error, Some(Error::ForeignShared { .. }));
    assert!(refused(here.shared(&foreign).err()) && refused(here.members(&foreign).err()));
    assert!(refused(here.try_spawn(foreign.clone()).err()));
    assert!(refused(here.try_spawn_batch([foreign.clone()]).err()));
    assert!(refused(here.insert(entity, foreign.clone()).err()));
    assert!(refused(here.insert_batch(&[entity], foreign.clone()).err()));
    let mut commands = Commands::new();
    commands.insert(entity, foreign.clone());
    assert!(refused(here.apply(&mut commands).err()));
    assert_names(
        panic_of(|| here.query::<Entity>().sharing(&foreign).count()),
        &[&"another world"],
    );
    assert_eq!((here.len(), here.get(entity)), (1, Some(&team(1))));
}
