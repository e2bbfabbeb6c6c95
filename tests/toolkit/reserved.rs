use mass::prelude::*;
use mass::{Error, Status};

#[derive(Fragment, Debug, PartialEq)]
struct Age(u32);
#[derive(Fragment)]
struct Mother(Entity);
#[derive(SharedFragment, Debug, PartialEq)]
#[mass(key)]
struct Breed(u8);

#[test]
fn a_reserved_handle_is_told_apart_from_a_living_and_a_dead_one() {
    let mut world = World::new();
    let (living, dead, reserved) = (world.spawn(()), world.spawn(()), world.reserve());
    world.despawn(dead).unwrap();
    let statuses = [living, reserved, dead].map(|it| world.status(it));
    assert_eq!(statuses, [Status::Alive, Status::Reserved, Status::Dead]);
    assert!(matches!(world.insert(reserved, Age(1)), Err(Error::Reserved { .. })));
    assert!(matches!(world.despawn(reserved), Err(Error::Reserved { .. })));
    assert!(matches!(world.insert(dead, Age(1)), Err(Error::Dead { .. })));
}

#[test]
fn a_reserved_handle_is_no_entity_yet() {
    let mut world = World::new();
    let reserved = world.reserve();
    world.flush().unwrap();
    assert!(world.is_empty() && !world.contains(reserved));
    assert_eq!(world.query::<Entity>().count(), 0);
    assert_ne!(world.spawn(()).index(), reserved.index());
}

#[test]
fn a_handle_is_built_with_or_without_shared_values() {
    let mut world = World::new();
    let [plain, by_value, by_handle] = [(); 3].map(|()| world.reserve());
    let breed = world.share(Breed(1));
    world.build(by_handle, (Age(3), breed.clone())).unwrap();
    world.build(by_value, (Age(2), Breed(1))).unwrap();
    world.build(plain, Age(1)).unwrap();
    assert_eq!(world.get(plain), Some(&Age(1)));
    assert_eq!(world.members(&breed).unwrap(), [by_handle, by_value]);
}

#[test]
fn a_handle_is_built_once() {
    let mut world = World::new();
    let entity = world.reserve();
    world.build(entity, Age(1)).unwrap();
    assert!(matches!(world.build(entity, Age(2)), Err(Error::NotReserved { .. })));
    assert!(matches!(world.release(entity), Err(Error::NotReserved { .. })));
    assert_eq!(world.get(entity), Some(&Age(1)));
}

#[test]
fn a_refused_bundle_leaves_the_handle_reserved() {
    let mut world = World::new();
    let entity = world.reserve();
    assert!(matches!(world.build(entity, (Age(1), Age(2))), Err(Error::DuplicateInBundle { .. })));
    assert_eq!(world.status(entity), Status::Reserved);
}

#[test]
fn a_released_handle_stays_dead_when_its_slot_is_reused() {
    let mut world = World::new();
    let released = world.reserve();
    world.release(released).unwrap();
    assert_eq!(world.reserve().index(), released.index());
    assert_eq!(world.status(released), Status::Dead);
    assert!(matches!(world.build(released, ()), Err(Error::NotReserved { .. })));
}

#[test]
fn commands_recorded_before_the_build_reach_the_built_entity() {
    let mut world = World::new();
    let (built, released) = (world.reserve(), world.reserve());
    let mut commands = Commands::new();
    commands.insert(built, Age(5));
    commands.build(built, Breed(1));
    commands.release(released);
    world.apply(&mut commands).unwrap();
    assert_eq!((world.get(built), world.status(released)), (Some(&Age(5)), Status::Dead));
}

#[test]
fn a_second_build_command_is_a_fault_and_the_first_stands() {
    let mut world = World::new();
    let entity = world.reserve();
    let mut commands = Commands::new();
    commands.build(entity, Age(1));
    commands.build(entity, Age(2));
    assert!(matches!(world.apply(&mut commands), Err(Error::NotReserved { .. })));
    assert_eq!((world.len(), world.get(entity)), (1, Some(&Age(1))));
}

#[test]
fn a_handle_from_a_processor_can_be_built_frames_later() {
    #[derive(Subsystem, Default)]
    struct Tickets(Vec<Entity>);
    #[processor]
    fn issue(mut handles: Reserve, tickets: &mut Tickets) {
        tickets.0.push(handles.reserve());
    }
    let mut world = World::new();
    world.insert_subsystem(Tickets::default());
    (0..3).for_each(|_| world.run::<issue>(1.0).unwrap());
    for ticket in world.remove_subsystem::<Tickets>().unwrap().0 {
        assert_eq!(world.status(ticket), Status::Reserved);
        world.build(ticket, ()).unwrap();
    }
    assert_eq!(world.len(), 3);
}

#[test]
fn an_observer_can_reserve_while_its_entities_are_being_destroyed() {
    #[observer(remove = Age)]
    fn bequeath(entity: Entity, mut handles: Reserve, commands: &mut Commands) {
        commands.build(handles.reserve(), Mother(entity));
    }
    let mut world = World::builder().chunk_bytes(256).build().unwrap();
    world.observe::<bequeath>();
    let elders = world.spawn_batch((0..100).map(Age));
    world.despawn_batch(&elders);
    world.flush().unwrap();
    let mut mothers = Vec::from_iter(world.query::<&Mother>().iter().map(|mother| mother.0));
    mothers.sort();
    assert_eq!(mothers, elders);
}

#[test]
fn processors_reserve_the_same_handles_on_any_thread_count() {
    #[processor]
    fn bear<const AT: u32>(
        mother: Entity,
        age: &Age,
        mut handles: Reserve,
        commands: &mut Commands,
    ) {
        if age.0 % 7 == AT {
            commands.build(handles.reserve(), (Age(age.0 * 3 + 1), Mother(mother)));
        }
    }
    #[processor(parallel)]
    fn die(entity: Entity, age: &Age, commands: &mut Commands) {
        if age.0.is_multiple_of(4) {
            commands.despawn(entity);
        }
    }
    let family = |threads| {
        let builder = Simulation::builder().add::<bear<1>>().add::<die>().add::<bear<2>>();
        let mut sim = builder.threads(threads).build().unwrap();
        sim.world_mut().spawn_batch((0..20_000).map(Age));
        (0..4).for_each(|_| sim.tick(1.0).unwrap());
        let query = sim.world().query::<(Entity, &Mother)>();
        Vec::from_iter(query.iter().map(|(child, mother)| (child, mother.0)))
    };
    let alone = family(1);
    assert!(alone.iter().any(|(child, _)| child.serial() > 1));
    assert!(alone == family(2) && alone == family(8));
}
