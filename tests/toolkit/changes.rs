use mass::prelude::*;

use crate::message::{assert_names, panic_of};

#[derive(Fragment)]
struct Heat(u32);
#[derive(Fragment)]
struct Weight(u32);
#[derive(Tag)]
struct Burning;
#[derive(Subsystem, Default)]
struct Noticed(Vec<Entity>);

#[processor(phase = FrameEnd)]
fn notice(entity: Entity, _: Changed<Heat>, noticed: &mut Noticed) {
    noticed.0.push(entity);
}

fn noticed_in_a_frame(sim: &mut Simulation) -> Vec<Entity> {
    sim.tick(1.0).unwrap();
    std::mem::take(&mut sim.world_mut().subsystem_mut::<Noticed>().unwrap().0)
}

/// Many small chunks, which the reader has seen once.
fn settled(builder: SimulationBuilder) -> (Simulation, Vec<Entity>) {
    let world = World::builder().chunk_bytes(512).build().unwrap();
    let mut sim =
        builder.world(world).subsystem(Noticed::default()).add::<notice>().build().unwrap();
    let all = sim.world_mut().spawn_batch((0..1000).map(|_| (Heat(0), Weight(0))));
    assert_eq!(noticed_in_a_frame(&mut sim).len(), all.len());
    (sim, all)
}

fn changed_since(world: &World, cursor: &mut ChangeCursor) -> Vec<Entity> {
    world.query::<Entity>().filtered::<Changed<Heat>>().since(cursor).entities()
}

#[test]
fn one_write_brings_its_chunk_along_and_no_other() {
    let (mut sim, all) = settled(Simulation::builder());
    sim.world_mut().get_mut::<Heat>(all[500]).unwrap().0 = 1;
    let noticed = noticed_in_a_frame(&mut sim);
    let chunks = sim.world().query::<&[Entity]>();
    assert_eq!(noticed, chunks.iter().find(|chunk| chunk.contains(&all[500])).unwrap());
    assert_eq!(noticed_in_a_frame(&mut sim), []);
}

#[test]
fn reading_and_writing_other_fragments_are_no_change() {
    #[processor(parallel)]
    fn expand(weight: &mut Weight, heat: &Heat) {
        weight.0 += heat.0;
    }
    let (mut sim, all) = settled(Simulation::builder().add::<expand>());
    assert_eq!(sim.world_mut().query_mut::<&mut Heat>().iter().count(), 1000);
    sim.world_mut().insert(all[0], Weight(1)).unwrap();
    assert_eq!(noticed_in_a_frame(&mut sim), []);
}

#[test]
fn every_route_of_writing_is_a_change() {
    let routes: [fn(&mut World, Entity); 7] = [
        |world, it| world.insert(it, Heat(1)).unwrap(),
        |world, it| world.set(it, Heat(1)).unwrap(),
        |world, it| world.entity_mut(it).unwrap().get_mut::<Heat>().unwrap().0 = 1,
        |world, it| world.query_mut::<&mut Heat>().get_mut(it).unwrap().0 = 1,
        |world, _| world.query_mut::<&mut Heat>().iter_mut().for_each(|heat| heat.0 = 1),
        |world, _| world.query_mut::<&mut [Heat]>().par_for_each(|heat| heat[0].0 = 1),
        |world, it| _ = world.entity_mut(it).unwrap().value_mut(mass::TypeInfo::of::<Heat>()),
    ];
    let (mut sim, all) = settled(Simulation::builder());
    for (nth, write) in routes.into_iter().enumerate() {
        write(sim.world_mut(), all[300]);
        assert!(noticed_in_a_frame(&mut sim).contains(&all[300]), "route {nth}");
    }
}

#[test]
fn a_write_from_a_parallel_loop_is_seen() {
    #[processor(parallel)]
    fn burn(heat: &mut Heat, _: With<Burning>) {
        heat.0 += 1;
    }
    for threads in [1, 2, 8] {
        let (mut sim, all) = settled(Simulation::builder().add::<burn>().threads(threads));
        sim.world_mut().tag_batch::<Burning>(&all[..600]).unwrap();
        sim.tick(1.0).unwrap();
        noticed_in_a_frame(&mut sim);
        let mut noticed = noticed_in_a_frame(&mut sim);
        noticed.sort();
        assert_eq!(noticed, all[..600]);
    }
}

#[test]
fn a_changed_entity_that_moves_to_another_chunk_is_still_seen() {
    let (mut sim, all) = settled(Simulation::builder());
    sim.world_mut().insert(all[0], Burning).unwrap();
    noticed_in_a_frame(&mut sim);
    sim.world_mut().get_mut::<Heat>(all[500]).unwrap().0 = 1;
    sim.world_mut().insert(all[500], Burning).unwrap();
    assert!(noticed_in_a_frame(&mut sim).contains(&all[500]));
}

#[test]
fn a_changed_entity_is_still_seen_after_sparse_chunks_merge() {
    let (mut sim, all) = settled(Simulation::builder());
    sim.world_mut().get_mut::<Heat>(all[500]).unwrap().0 = 1;
    let doomed = Vec::from_iter(all.iter().copied().filter(|it| it.index() % 20 != 0));
    sim.world_mut().despawn_batch(&doomed);
    sim.world_mut().flush().unwrap();
    assert!(sim.world().occupancy()[0].chunks < 25);
    assert!(noticed_in_a_frame(&mut sim).contains(&all[500]));
}

#[test]
fn a_reader_that_was_off_for_ten_frames_misses_no_change() {
    let (mut sim, all) = settled(Simulation::builder());
    sim.set_enabled::<notice>(false).unwrap();
    for frame in 0..10 {
        sim.world_mut().get_mut::<Heat>(all[frame * 100]).unwrap().0 = 1;
        assert_eq!(noticed_in_a_frame(&mut sim), []);
    }
    sim.set_enabled::<notice>(true).unwrap();
    let noticed = noticed_in_a_frame(&mut sim);
    assert!(all.iter().step_by(100).all(|it| noticed.contains(it)) && noticed.len() < 500);
}

#[test]
fn a_write_later_in_the_frame_is_seen_in_the_next() {
    #[processor(phase = FrameEnd, after = notice)]
    fn flare(heat: &mut Heat, time: &Time) {
        heat.0 = time.frame() as u32;
    }
    let builder = Simulation::builder().add::<flare>();
    let (mut sim, all) = settled(builder.run_if::<flare>(|world| world.time().frame() == 1));
    assert_eq!(noticed_in_a_frame(&mut sim), []);
    assert_eq!(noticed_in_a_frame(&mut sim), all);
    assert_eq!(noticed_in_a_frame(&mut sim), []);
}

#[test]
fn a_processor_does_not_wake_itself() {
    #[processor(parallel)]
    fn by_parameter(heat: &mut Heat, _: Changed<Heat>) {
        heat.0 += 1;
    }
    #[processor]
    fn by_query(mut weights: Query<&mut Weight, Changed<Weight>>) {
        weights.for_each(|weight| weight.0 += 1);
    }
    let (mut sim, _) = settled(Simulation::builder().add::<by_parameter>().add::<by_query>());
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    let query = sim.world().query::<(&Heat, &Weight)>();
    assert!(query.iter().all(|(heat, weight)| (heat.0, weight.0) == (1, 1)));
}

#[test]
fn a_processor_does_not_wake_itself_by_tagging() {
    #[processor]
    fn ignite(entity: Entity, heat: &mut Heat, _: Changed<Heat>, commands: &mut Commands) {
        heat.0 += 1;
        if entity.index().is_multiple_of(3) {
            commands.insert(entity, Burning);
        }
    }
    let (mut sim, _) = settled(Simulation::builder().add::<ignite>());
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    assert!(sim.world().query::<&Heat>().iter().all(|heat| heat.0 == 1));
}

#[test]
fn an_edit_of_a_shared_value_is_a_change_for_all_who_share_it() {
    #[derive(SharedFragment)]
    struct Fuel(#[mass(key)] u8, #[mass(skip)] u32);
    let (mut world, mut cursor) = (World::new(), ChangeCursor::new());
    let all =
        [world.spawn(Fuel(1, 0)), world.spawn(Fuel(2, 0)), world.spawn((Fuel(1, 0), Burning))];
    let mut changed = |world: &World| {
        world.query::<Entity>().filtered::<Changed<Fuel>>().since(&mut cursor).entities()
    };
    assert_eq!(changed(&world).len(), 3);
    world.get_mut::<Fuel>(all[0]).unwrap().1 = 5;
    assert_eq!(changed(&world), [all[0], all[2]]);
    world.insert(all[0], Fuel(2, 0)).unwrap();
    assert!(changed(&world).contains(&all[0]));
}

#[test]
fn each_host_has_a_cursor_of_its_own() {
    let (mut sim, all) = settled(Simulation::builder());
    let (mut eager, mut lazy) = (ChangeCursor::new(), ChangeCursor::new());
    assert_eq!(changed_since(sim.world(), &mut eager), all);
    assert_eq!(changed_since(sim.world(), &mut lazy), all);
    for entity in [all[0], all[999]] {
        sim.world_mut().get_mut::<Heat>(entity).unwrap().0 = 1;
        let changed = changed_since(sim.world(), &mut eager);
        assert!(
            changed.contains(&all[0]) != changed.contains(&all[999]) && changed.contains(&entity)
        );
    }
    let changed = changed_since(sim.world(), &mut lazy);
    assert!(
        changed.contains(&all[0]) && changed.contains(&all[999]) && !changed.contains(&all[500])
    );
    assert_eq!(noticed_in_a_frame(&mut sim), changed);
}

#[test]
fn a_cursor_is_refused_by_another_world() {
    let mut cursor = ChangeCursor::new();
    changed_since(&World::new(), &mut cursor);
    let message = panic_of(|| changed_since(&World::new(), &mut cursor));
    assert_names(message, &[&"ChangeCursor", &"another world"]);
}

#[test]
fn a_change_that_a_filter_hid_from_one_run_is_not_reported_to_the_next() {
    #[derive(Fragment)]
    struct Charge(u8);
    #[derive(Tag)]
    struct Unplugged;

    let (mut world, mut cursor) = (World::new(), ChangeCursor::new());
    let mut changed = |world: &World| {
        let plugged = world.query::<&Charge>().filtered::<(Changed<Charge>, Without<Unplugged>)>();
        plugged.since(&mut cursor).count()
    };
    let battery = world.spawn((Charge(0), Unplugged));
    world.get_mut::<Charge>(battery).unwrap().0 = 1;
    assert_eq!(changed(&world), 0);
    world.remove::<Unplugged>(battery).unwrap();
    assert_eq!(changed(&world), 0);
    world.get_mut::<Charge>(battery).unwrap().0 = 2;
    assert_eq!(changed(&world), 1);
}
