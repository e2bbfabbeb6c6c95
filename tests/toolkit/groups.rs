use mass::GroupChange;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Clone)]
struct Health(u32);
#[derive(Fragment)]
struct Sword;
#[derive(Fragment)]
struct Bow;
#[derive(Tag)]
struct Dead;

type Living = (With<Health>, Without<Dead>);

#[test]
fn a_group_matches_all_of_any_of_and_none_of() {
    let mut world = World::new();
    let early = world.spawn((Health(1), Sword));
    let fighters = world.group::<(With<Health>, AnyOf<(Sword, Bow)>, Without<Dead>)>().unwrap();
    let late = world.spawn((Health(1), Sword, Bow));
    let others = [world.spawn(Health(1)), world.spawn(Bow), world.spawn((Health(1), Bow, Dead))];
    assert_eq!(fighters.entities(&world).unwrap(), [early, late]);
    assert_eq!(fighters.count(&world).unwrap(), 2);
    assert!(others.iter().all(|&it| !fighters.contains(&world, it).unwrap()));
}

#[test]
fn a_group_goes_by_types_alone() {
    assert_names(World::new().group::<Changed<Health>>().unwrap_err(), &[&"Changed"]);
    assert_names(World::new().group::<(With<Dead>, Without<Dead>)>().unwrap_err(), &[&"Dead"]);
}

#[test]
fn entered_left_and_updated_each_report_their_own_change() {
    let mut world = World::new();
    let mut entered = world.signal_reader::<Entered<Living>>();
    let mut left = world.signal_reader::<Left<Living>>();
    let mut updated = world.signal_reader::<Updated<Living>>();
    let (a, b, c) = (world.spawn(Health(1)), world.spawn(()), world.spawn((Health(1), Dead)));
    world.insert_batch(&[a, b, c], Health(2)).unwrap();
    world.insert(a, Sword).unwrap();
    world.insert_if_absent(b, Health(3)).unwrap();
    world.insert(b, Dead).unwrap();
    world.despawn_batch(&[a, b, c]);
    assert!(entered.read(&mut world).unwrap().entities().eq([a, b]));
    assert!(updated.read(&mut world).unwrap().entities().eq([a]));
    assert!(left.read(&mut world).unwrap().entities().eq([b, a]));
}

#[test]
fn an_entity_that_is_being_destroyed_enters_no_none_of_group() {
    let mut world = World::new();
    let mut unarmed = world.signal_reader::<Collected<Without<Sword>>>();
    let mut living = world.signal_reader::<Collected<Living>>();
    let corpses = world.spawn_batch([(); 3].map(|()| (Dead, Sword, Health(0))));
    let mut commands = Commands::new();
    commands.despawn(corpses[0]);
    world.apply(&mut commands).unwrap();
    world.despawn(corpses[1]).unwrap();
    world.despawn_batch(&corpses);
    assert!(world.is_empty());
    assert!(unarmed.read(&mut world).unwrap().is_empty());
    assert!(living.read(&mut world).unwrap().is_empty());
}

#[test]
fn a_swap_between_two_any_of_tags_stays_in_the_group() {
    #[derive(Tag)]
    struct Buried;
    let mut world = World::new();
    let corpse = world.spawn(Dead);
    let mut gone = world.signal_reader::<Collected<AnyOf<(Dead, Buried)>>>();
    world.swap_tags::<Dead, Buried>(corpse).unwrap();
    assert!(gone.read(&mut world).unwrap().is_empty());
}

#[derive(Subsystem, Default)]
struct Visits(Vec<(Entity, Vec<GroupChange>)>);

#[processor(on = Collected<Living>)]
fn react(entity: Entity, changes: Received<Collected<Living>>, visits: &mut Visits) {
    visits.0.push((entity, changes.iter().map(Collected::change).collect()));
}

#[test]
fn a_reactive_processor_visits_each_collected_entity_once() {
    use GroupChange::{Entered, Left, Updated};
    let mut sim =
        Simulation::builder().add::<react>().subsystem(Visits::default()).build().unwrap();
    let world = sim.world_mut();
    let (hero, passer_by) = (world.spawn(Health(1)), world.spawn(Health(1)));
    world.set(hero, Health(2)).unwrap();
    world.insert(hero, Dead).unwrap();
    world.remove::<Dead>(hero).unwrap();
    world.despawn(passer_by).unwrap();
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    let expected = [(hero, vec![Entered, Updated, Left, Entered])];
    assert_eq!(sim.world().subsystem::<Visits>().unwrap().0, expected);
}

#[test]
fn a_collector_that_runs_every_tenth_frame_misses_no_event() {
    #[processor]
    fn recruit(commands: &mut Commands) {
        commands.spawn(Health(1));
    }
    let builder =
        Simulation::builder().add::<recruit>().add::<react>().subsystem(Visits::default());
    let mut sim = builder.run_if::<react>(|it| it.time().frame() % 10 == 0).build().unwrap();
    (0..=20).for_each(|_| sim.tick(1.0).unwrap());
    let visited = sim.world().subsystem::<Visits>().unwrap().0.iter().map(|visit| visit.0.index());
    assert_eq!(Vec::from_iter(visited), Vec::from_iter(0..20));
}

#[test]
fn a_reactive_processor_sees_only_those_who_still_match_its_parameters() {
    #[processor(on = Entered<Living>, parallel)]
    fn welcome(health: &mut Health, _: Without<Dead>) {
        health.0 += 10;
    }
    let mut sim = Simulation::builder().add::<welcome>().build().unwrap();
    let both = sim.world_mut().spawn_batch([1, 2].map(Health));
    sim.world_mut().insert(both[1], Dead).unwrap();
    (0..2).for_each(|_| sim.tick(1.0).unwrap());
    assert!(both.iter().map(|&it| sim.world().get::<Health>(it).unwrap().0).eq([11, 2]));
}

#[test]
fn a_reactive_processor_on_an_impossible_group_is_refused_when_it_is_added() {
    #[processor(on = Entered<Changed<Health>>)]
    fn never(_: Entity) {}
    assert_names(Simulation::builder().add::<never>().build().unwrap_err(), &[&"Changed"]);
}
