use mass::BoxedError;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Fragment, Debug, PartialEq)]
struct Gold(u32);
#[derive(Tag)]
struct Rich;
#[derive(Subsystem, Default)]
struct Diary(Vec<String>);

fn world_with_a_diary() -> World {
    let mut world = World::new();
    world.insert_subsystem(Diary::default());
    world
}

struct Pay(u32);

impl BatchedCommand for Pay {
    const KIND: CommandKind = CommandKind::Add;

    fn apply(
        batch: impl ExactSizeIterator<Item = Self>,
        world: &mut World,
    ) -> Result<(), BoxedError> {
        let entry = format!("{:?} to {}", Vec::from_iter(batch.map(|pay| pay.0)), world.len());
        world.subsystem_mut::<Diary>().ok_or("there is no diary")?.0.push(entry);
        Ok(())
    }
}

#[test]
fn a_closure_runs_right_after_the_kind_that_it_names() {
    let mut world = world_with_a_diary();
    let entity = world.reserve();
    let mut commands = Commands::new();
    for kind in [CommandKind::Destroy, CommandKind::Add, CommandKind::Create] {
        commands.run_as(kind, move |world| {
            let entry =
                format!("{kind:?} {} {}", world.contains(entity), world.has::<Rich>(entity));
            world.subsystem_mut::<Diary>().unwrap().0.push(entry);
        });
    }
    commands.despawn(entity);
    commands.insert(entity, Rich);
    commands.build(entity, ());
    world.apply(&mut commands).unwrap();
    let expected = ["Create true false", "Add true true", "Destroy false false"];
    assert_eq!(world.subsystem::<Diary>().unwrap().0, expected);
}

#[test]
fn a_batched_command_gets_the_values_of_all_processors_in_one_call() {
    #[processor(parallel)]
    fn pay_each(gold: &Gold, commands: &mut Commands) {
        commands.push(Pay(gold.0));
    }
    #[processor]
    fn pay_and_spawn(commands: &mut Commands) {
        commands.push(Pay(9));
        commands.spawn(Rich);
    }
    let builder = Simulation::builder().world(world_with_a_diary());
    let mut sim = builder.add::<pay_each>().add::<pay_and_spawn>().build().unwrap();
    sim.world_mut().spawn_batch((1..=3).map(Gold));
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().subsystem::<Diary>().unwrap().0, ["[1, 2, 3, 9] to 4"]);
}

#[test]
fn a_failing_batched_command_is_named_and_stops_no_other() {
    let mut world = World::new();
    let entity = world.spawn(());
    let mut commands = Commands::new();
    commands.push(Pay(1));
    commands.despawn(entity);
    assert_names(world.apply(&mut commands).unwrap_err(), &[&"Pay", &"there is no diary"]);
    assert!(world.is_empty());
}

#[test]
fn inserting_if_absent_keeps_the_first_value_of_a_flush() {
    let mut world = World::new();
    let entity = world.spawn(());
    let mut commands = Commands::new();
    commands.insert_if_absent(entity, Gold(1));
    commands.insert_if_absent(entity, (Gold(2), Rich));
    world.apply(&mut commands).unwrap();
    assert!(world.get(entity) == Some(&Gold(1)) && world.has::<Rich>(entity));
}

#[test]
fn buffers_from_several_threads_apply_in_the_order_of_joining() {
    let mut world = World::new();
    let entity = world.spawn(());
    let workers = [1, 2, 3].map(|nth| {
        std::thread::spawn(move || {
            let mut commands = Commands::new();
            commands.remove::<Gold>(entity);
            commands.insert(entity, Gold(nth));
            commands
        })
    });
    let mut all = Commands::new();
    workers.into_iter().for_each(|worker| all.append(&mut worker.join().unwrap()));
    assert_eq!((all.len(), world.get::<Gold>(entity)), (6, None));
    world.apply(&mut all).unwrap();
    assert_eq!((all.len(), world.get(entity)), (0, Some(&Gold(3))));
}

#[test]
fn one_buffer_serves_several_worlds_in_turn() {
    let mut worlds = [World::new(), World::new()];
    worlds[1].spawn(Rich);
    let mut commands = Commands::new();
    for (world, gold) in worlds.iter_mut().zip(1..) {
        commands.spawn(Gold(gold));
        world.apply(&mut commands).unwrap();
        assert_eq!(world.query::<&Gold>().single().unwrap(), &Gold(gold));
    }
}

#[test]
fn a_closure_command_can_apply_a_buffer_of_its_own() {
    let mut world = World::new();
    let mut outer = Commands::new();
    outer.run(|world| {
        let mut inner = Commands::new();
        inner.spawn(Gold(1));
        world.apply(&mut inner).unwrap();
        assert_eq!(world.len(), 1);
    });
    world.apply(&mut outer).unwrap();
    assert_eq!(world.query::<&Gold>().count(), 1);
}
