//! When commands take effect, and in what order.

use mass::prelude::*;

use crate::cast::*;
use crate::drops::Drops;
use crate::failure::assert_names;

#[observer(add = A, remove = A)]
fn watch(a: &A, log: &mut Log) {
    log.note(a.0);
}

#[test]
fn commands_apply_by_kind_and_not_in_the_order_recorded() {
    let (mut world, mut commands) = (logged_world(), Commands::new());
    let e = world.spawn_batch([A(3), A(4)]);
    let bare = world.spawn(());
    world.observe::<watch>();
    commands.run(|world| _ = world.spawn(A(5)));
    commands.despawn(e[1]);
    commands.remove::<A>(e[0]);
    commands.insert(bare, A(2));
    commands.spawn(A(1));
    world.apply(&mut commands).unwrap();
    assert_eq!(Log::take(&mut world).concat(), "12345");
}

#[test]
fn the_edits_of_one_entity_take_effect_in_the_order_recorded() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let e = world.spawn_batch([A(0), A(0)]);
    commands.remove::<A>(e[0]);
    commands.insert(e[0], A(1));
    commands.insert(e[1], A(2));
    commands.remove::<A>(e[1]);
    world.apply(&mut commands).unwrap();
    assert_eq!((world.get(e[0]), world.has::<A>(e[1])), (Some(&A(1)), false));
}

#[test]
fn a_command_that_is_skipped_or_never_flushed_drops_its_payload_once() {
    let (mut world, mut commands, drops) = (World::new(), Commands::new(), Drops::default());
    let entity = world.spawn(());
    commands.despawn_batch(&[entity, entity]);
    world.apply(&mut commands).unwrap();
    commands.insert(entity, drops.value());
    world.apply(&mut commands).unwrap();
    commands.spawn(drops.value());
    drop(commands);
    assert_eq!((world.skipped_commands(), drops.made(), drops.alive()), (2, 2, 0));
}

#[test]
fn every_sequence_of_four_edits_ends_as_the_same_direct_calls_would() {
    type Edit =
        (fn(&mut Commands, Entity, u32), fn(&mut World, Entity, u32) -> Result<(), mass::Error>);
    let edits: [Edit; 6] = [
        (|c, e, n| c.insert(e, (A(n), Red)), |w, e, n| w.insert(e, (A(n), Red))),
        (|c, e, n| c.insert(e, (A(n), Speed(n))), |w, e, n| w.insert(e, (A(n), Speed(n)))),
        (|c, e, n| c.insert_if_absent(e, A(n)), |w, e, n| w.insert_if_absent(e, A(n))),
        (|c, e, n| c.set(e, A(n)), |w, e, n| w.set(e, A(n))),
        (|c, e, _| c.remove::<(A, Blue)>(e), |w, e, _| w.remove::<(A, Blue)>(e)),
        (|c, e, _| c.swap_tags::<Red, Blue>(e), |w, e, _| w.swap_tags::<Red, Blue>(e)),
    ];
    let (mut deferred, mut direct, mut commands) =
        (small_chunks(), small_chunks(), Commands::new());
    let entities = deferred.spawn_batch([(); 1296]);
    direct.spawn_batch([(); 1296]);
    for step in 0..4 {
        for (sequence, &entity) in entities.iter().enumerate() {
            let (record, call) = edits[sequence / 6_usize.pow(step) % 6];
            record(&mut commands, entity, step);
            call(&mut direct, entity, step).unwrap();
        }
    }
    deferred.apply(&mut commands).unwrap();
    let state = |world: &World, e| {
        let tags = (world.has::<Red>(e), world.has::<Blue>(e));
        (world.get::<A>(e).copied(), world.get::<Speed>(e).copied(), tags)
    };
    entities.iter().for_each(|&e| assert_eq!(state(&deferred, e), state(&direct, e)));
}

#[test]
fn commands_show_in_the_next_phase_or_after_an_order_that_asks_for_a_flush() {
    #[processor]
    fn make(commands: &mut Commands) {
        commands.spawn(A(0));
    }
    #[processor(after = make)]
    fn count(all: Query<&A>, log: &mut Log) {
        log.note(all.count());
    }

    let seen = |builder: SimulationBuilder| {
        let mut sim = builder.world(logged_world()).add::<make>().add::<count>().build().unwrap();
        sim.tick(1.0).unwrap();
        Log::take(sim.world_mut())
    };
    assert_eq!(seen(Simulation::builder()), ["0"]);
    assert_eq!(seen(Simulation::builder().phase::<count>(Phase::StartPhysics)), ["1"]);
    assert_eq!(seen(Simulation::builder().flush_between::<make, count>()), ["1"]);
}

#[test]
fn an_insert_on_an_entity_that_another_processor_destroys_drops_its_payload_once() {
    #[processor]
    fn destroy(entity: Entity, commands: &mut Commands) {
        commands.despawn(entity);
    }
    #[processor(after = destroy)]
    fn equip(entity: Entity, mint: &crate::drops::Mint, commands: &mut Commands) {
        commands.insert(entity, mint.0.value());
    }

    let drops = Drops::default();
    let builder = Simulation::builder().subsystem(crate::drops::Mint(drops.clone()));
    let mut sim = builder.add::<destroy>().add::<equip>().build().unwrap();
    sim.world_mut().spawn(());
    sim.tick(1.0).unwrap();
    assert_eq!((sim.world().len(), drops.made(), drops.alive()), (0, 1, 0));
}

#[test]
fn a_faulty_command_is_an_error_of_the_flush_and_stops_no_other() {
    let (mut world, mut commands, drops) = (World::new(), Commands::new(), Drops::default());
    commands.spawn((drops.value(), drops.value()));
    commands.spawn(A(1));
    assert_names(world.apply(&mut commands).unwrap_err(), &["`Counted`", "twice"]);
    assert_eq!((world.len(), drops.alive()), (1, 0));
}

#[test]
fn a_processor_reserves_a_handle_and_edits_it_before_it_is_built() {
    #[processor]
    fn hatch(mut reserve: Reserve, commands: &mut Commands) {
        let egg = reserve.reserve();
        commands.insert(egg, B(2));
        commands.build(egg, A(1));
    }

    let mut world = World::new();
    world.run::<hatch>(1.0).unwrap();
    assert_eq!(world.query::<(&A, &B)>().single().unwrap(), (&A(1), &B(2)));
}
