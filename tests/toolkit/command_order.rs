//! Where a flush keeps the order of recording, and so agrees with the direct calls.

use mass::prelude::*;

#[derive(Signal, Debug, PartialEq)]
struct Died(u32);
#[derive(Tag)]
struct Turret;
#[derive(Fragment, Debug, PartialEq)]
#[mass(unique)]
struct Round(u32);
#[derive(Subsystem, Default)]
struct Ancestors(Vec<Vec<Entity>>);

#[observer(add = Turret, remove = Turret)]
fn look_up(entity: Entity, links: Links<ChildOf>, found: &mut Ancestors) {
    found.0.push(links.ancestors(entity).collect());
}

fn watched<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    world.insert_subsystem(Ancestors::default());
    world.observe::<look_up>();
    let entities = [(); N].map(|()| world.spawn(()));
    (world, entities)
}

fn found(world: &mut World) -> Vec<Vec<Entity>> {
    std::mem::take(&mut world.subsystem_mut::<Ancestors>().unwrap().0)
}

fn apply(world: &mut World, record: impl FnOnce(&mut Commands)) {
    let mut commands = Commands::new();
    record(&mut commands);
    world.apply(&mut commands).unwrap();
}

#[test]
fn a_signal_is_sent_unless_an_earlier_command_destroys_its_entity() {
    let (mut world, [first, second, child]) = watched();
    world.set_parent(child, second).unwrap();
    let mut reader = world.signal_reader::<Died>();
    apply(&mut world, |commands| {
        commands.signal(first, Died(1));
        commands.signal(child, Died(2));
        commands.despawn_batch(&[first, second]);
        commands.signal(second, Died(3));
        commands.signal(child, Died(4));
    });
    assert_eq!(reader.read(&mut world).unwrap().values(), [Died(1), Died(2)]);
    assert_eq!(world.skipped_commands(), 2);
}

#[test]
fn a_parallel_processor_and_a_despawn_observer_can_report_a_death() {
    #[processor(parallel)]
    fn reap(entity: Entity, commands: &mut Commands) {
        commands.signal(entity, Died(1));
        commands.despawn(entity);
        commands.signal(entity, Died(100));
    }
    #[observer(despawn)]
    fn mourn(entity: Entity, commands: &mut Commands) {
        commands.signal(entity, Died(2));
    }
    let mut sim = Simulation::builder().threads(4).add::<reap>().add::<mourn>().build().unwrap();
    sim.world_mut().spawn_batch(std::iter::repeat_n((), 5000));
    let mut reader = sim.world_mut().signal_reader::<Died>();
    sim.tick(0.1).unwrap();
    assert_eq!(
        reader.read(sim.world_mut()).unwrap().values().iter().map(|it| it.0).sum::<u32>(),
        15_000
    );
}

#[test]
fn every_observer_of_a_cascade_finds_the_links_as_they_were() {
    let (mut world, [body, arm, hand]) = watched();
    world.tag_batch::<Turret>(&[arm, hand]).unwrap();
    world.set_parent(arm, body).unwrap();
    world.set_parent(hand, arm).unwrap();
    found(&mut world);
    world.despawn(arm).unwrap();
    assert_eq!(found(&mut world), [vec![body], vec![arm, body]]);
    assert_eq!((world.len(), world.children(body).count()), (1, 0));
}

#[test]
fn links_keep_their_place_among_the_edits_of_their_entities() {
    let (mut world, [parent, late, early]) = watched();
    apply(&mut world, |commands| {
        commands.insert(late, Turret);
        commands.set_parent(late, parent);
        commands.set_parent(early, parent);
        commands.insert(early, Turret);
    });
    assert_eq!(found(&mut world), [vec![], vec![parent]]);
    assert_eq!(Vec::from_iter(world.children(parent)), [late, early]);
}

#[test]
fn a_child_that_an_observer_builds_dies_with_a_parent_that_the_same_flush_destroys() {
    #[observer(add = Turret)]
    fn add_barrel(turret: Entity, mut handles: Reserve, commands: &mut Commands) {
        let barrel = handles.reserve();
        commands.build(barrel, ());
        commands.set_parent(barrel, turret);
    }
    let (mut world, [tank]) = watched();
    world.observe::<add_barrel>();
    apply(&mut world, |commands| {
        commands.insert(tank, Turret);
        commands.despawn(tank);
    });
    assert!(world.is_empty());
}

#[test]
fn a_unique_fragment_goes_to_a_new_holder_after_the_old_one_is_destroyed() {
    let mut world = World::new();
    let holder = world.set_unique(Round(1)).unwrap();
    apply(&mut world, |commands| {
        commands.despawn(holder);
        commands.set_unique(Round(2));
    });
    assert_eq!((world.unique(), world.contains(holder)), (Some(&Round(2)), false));
    let holder = world.unique_entity::<Round>().unwrap();
    apply(&mut world, |commands| {
        commands.set_unique(Round(3));
        commands.despawn(holder);
    });
    assert_eq!((world.len(), world.skipped_commands()), (0, 0));
}

#[test]
fn a_barrier_keeps_the_order_across_kinds_on_any_number_of_threads() {
    #[processor(parallel)]
    fn replace(entity: Entity, commands: &mut Commands) {
        commands.despawn(entity);
        commands.barrier();
        commands.spawn(Turret);
    }
    for threads in [1, 4] {
        let mut sim = Simulation::builder().threads(threads).add::<replace>().build().unwrap();
        sim.world_mut().spawn_batch(std::iter::repeat_n((), 300));
        sim.tick(0.1).unwrap();
        // Each spawn but the last shares a part with the next despawn, and takes the slot of the one before.
        let turrets = sim.world().query::<Entity>().filtered::<With<Turret>>();
        assert_eq!(Vec::from_iter(turrets.iter().map(Entity::index)), Vec::from_iter(0..300));
    }
    let mut commands = Commands::new();
    commands.spawn(());
    commands.barrier();
    commands.spawn(());
    assert_eq!(commands.len(), 2);
    commands.clear();
    assert!(commands.is_empty());
}

#[test]
fn a_child_has_its_parent_when_its_observers_run() {
    let (mut world, [tank, wreck]) = watched();
    world.despawn(wreck).unwrap();
    let turret = world.spawn_child(tank, Turret).unwrap();
    assert!(world.spawn_child(wreck, Turret).is_err());
    let [gun, scrap] = [(); 2].map(|()| world.reserve());
    apply(&mut world, |commands| {
        commands.build_child(gun, turret, Turret);
        commands.spawn_child(gun, Turret);
        commands.build_child(scrap, wreck, Turret);
    });
    assert_eq!(found(&mut world), [vec![tank], vec![turret, tank], vec![gun, turret, tank]]);
    assert_eq!((world.status(scrap), world.skipped_commands()), (Status::Dead, 1));
}

#[test]
fn a_change_of_a_link_is_signalled_also_when_a_despawn_cuts_it() {
    struct Follows;
    impl Relation for Follows {}
    let (mut world, [dog, first, second]) = watched();
    let mut reader = world.signal_reader::<mass::Relinked<Follows>>();
    for target in [first, first, second] {
        world.link::<Follows>(dog, target).unwrap();
    }
    world.set_parent(dog, first).unwrap();
    world.despawn(second).unwrap();
    world.unlink::<Follows>(dog);
    let events = reader.read(&mut world).unwrap();
    assert!(events.entities().all(|it| it == dog));
    let ends = Vec::from_iter(events.values().iter().map(|it| (it.from(), it.to())));
    assert_eq!(ends, [(None, Some(first)), (Some(first), Some(second)), (Some(second), None)]);
}
