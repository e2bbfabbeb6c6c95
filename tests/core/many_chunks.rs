//! Queries that mend their cached matches, while a few of many chunks come and go.

use mass::prelude::*;

use crate::cast::*;

#[derive(Signal, Clone)]
struct Poke;

#[derive(Subsystem, Default)]
struct Orders {
    walks: bool,
    asked: Vec<Entity>,
    found: Vec<Option<u32>>,
    walked: Vec<Entity>,
    poked: Vec<Entity>,
}

#[processor]
fn look(all: Query<(Entity, &A)>, orders: &mut Orders) {
    orders.found = orders.asked.iter().map(|&it| all.get(it).map(|(_, a)| a.0)).collect();
    orders.walked = if orders.walks { all.entities() } else { Vec::new() };
}

#[processor(on = Poke)]
fn poked(entity: Entity, _: &A, orders: &mut Orders) {
    orders.poked.push(entity);
}

/// From the storage's own lists, and not from a query.
fn in_order(world: &World, keep: impl Fn(Entity) -> bool) -> Vec<Entity> {
    let chunks =
        world.occupancy().into_iter().flat_map(|it| world.chunks_of(it.archetype).unwrap());
    chunks
        .flat_map(|chunk| chunk.entities().iter().copied())
        .filter(|&it| world.has::<A>(it) && keep(it))
        .collect()
}

#[test]
fn look_ups_loops_and_signals_follow_each_small_change() {
    let builder = Simulation::builder().world(small_chunks()).subsystem(Orders::default());
    let (mut sim, mut random) =
        (builder.add::<look>().add::<poked>().build().unwrap(), Random::new(5));
    let mut all =
        sim.world_mut().spawn_batch((0..600).map(|it| (A(it), team(it / 2), Speed(it % 2))));
    for step in 0..300 {
        let (world, entity) = (sim.world_mut(), all[random.below(all.len())]);
        match random.below(6) {
            0 => all.push(world.spawn((A(step), team(1000 + step)))),
            1 => all.extend(world.spawn_batch((0..70).map(|it| (A(it), team(step % 3))))),
            2 => _ = world.insert(entity, Red),
            3 => _ = world.remove::<A>(entity),
            4 => _ = world.insert(entity, (B(0), team(step % 5))),
            _ => _ = world.despawn(entity),
        }
        world.flush().unwrap();
        let asked = Vec::from_iter(
            (0..6).map(|_| all[random.below(all.len())]).chain([entity, all[all.len() - 1]]),
        );
        world.signal_batch(&asked, Poke).unwrap();
        let walks = random.chance(0.3);
        world.insert_subsystem(Orders { walks, asked: asked.clone(), ..Orders::default() });
        if step % 97 == 0 {
            sim.shrink_to_fit();
        }
        sim.tick(0.1).unwrap();

        let (world, orders) = (sim.world(), sim.world().subsystem::<Orders>().unwrap());
        assert!(
            orders
                .found
                .iter()
                .copied()
                .eq(asked.iter().map(|&it| world.get::<A>(it).map(|a| a.0)))
        );
        assert_eq!(orders.poked, in_order(world, |it| asked.contains(&it)), "step {step}");
        assert!(!walks || orders.walked == in_order(world, |_| true), "step {step}");
        if let (Some(team), Some(speed)) =
            (world.shared_of::<Team>(entity), world.shared_of::<Speed>(asked[0]))
        {
            let (query, has) =
                (|| world.query::<&A>(), |it| world.shared_of(it).as_ref() == Some(&team));
            let is_as_quick = |it| world.shared_of(it).as_ref() == Some(&speed);
            assert_eq!(query().sharing(&team).entities(), in_order(world, has));
            assert_eq!(query().sharing(&speed).entities(), in_order(world, is_as_quick));
            assert_eq!(
                query().sharing(&speed).sharing(&team).entities(),
                in_order(world, |it| has(it) && is_as_quick(it))
            );
        }
    }
}

#[test]
fn a_drop_that_panics_while_memory_is_given_back_leaves_the_queries_right() {
    #[derive(Fragment)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("boom");
        }
    }
    #[processor]
    fn raise(a: &mut A) {
        a.0 += 1;
    }
    let mut sim = Simulation::builder().world(small_chunks()).add::<raise>().build().unwrap();
    sim.world_mut().spawn_batch((0..2000).map(A));
    let (last, bomb) = (sim.world_mut().spawn((A(0), B(0))), sim.world_mut().spawn(Bomb));
    sim.tick(0.1).unwrap();
    let mut commands = Commands::new();
    commands.despawn(bomb);
    commands.despawn(last);
    commands.run(World::shrink_to_fit);
    assert_eq!(crate::failure::panic_text(|| sim.world_mut().apply(&mut commands)), "boom");
    sim.tick(0.1).unwrap();
    assert!(sim.world().query::<&A>().iter().map(|a| a.0).eq(2..2002));
}
