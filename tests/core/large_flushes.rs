//! A large change, whose copies other threads make, ends exactly as on one thread.

use mass::prelude::*;

use crate::cast::*;
use crate::failure::assert_names;

#[derive(Fragment, Clone, Copy, Debug, PartialEq)]
struct Wide([u32; 9]);

#[derive(Tag, Clone, Copy)]
#[mass(toggle)]
struct Lit;

#[derive(Subsystem, Default, Debug, PartialEq, Clone)]
struct Seen(u32);

#[observer(add = Blue)]
fn see(a: &A, wide: &Wide, seen: &mut Seen) {
    assert_eq!(wide.0, [a.0; 9]);
    seen.0 = seen.0.wrapping_mul(31).wrapping_add(a.0);
}

fn world_on(threads: usize) -> World {
    let world = World::builder().chunk_bytes(16 << 10).build().unwrap();
    let builder = Simulation::builder().world(world).threads(threads).subsystem(Seen(0));
    builder.add::<see>().build().unwrap().into_world()
}

type Row = (Entity, A, Wide, Option<B>, Option<Name>, [bool; 3]);

/// In the order of iteration.
fn rows(world: &World) -> Vec<Row> {
    type Data<'a> =
        (Entity, &'a A, &'a Wide, Option<&'a B>, Option<&'a Name>, (Has<Red>, Has<Blue>, Has<Lit>));
    let row = |(entity, a, wide, b, name, (red, blue, lit)): Data<'_>| {
        assert_eq!((wide.0, world.get(entity)), ([a.0; 9], Some(a)));
        (entity, *a, *wide, b.copied(), name.cloned(), [red.get(), blue.get(), lit.get()])
    };
    world.query::<Data>().iter().map(row).collect()
}

fn play(seed: u64, threads: usize) -> (Vec<Row>, Seen) {
    let (mut world, mut random, mut commands) =
        (world_on(threads), Random::new(seed), Commands::new());
    for round in 0..6 {
        let ids = Vec::from_iter((world.len() as u32..14_000).map(|it| A(it + round * 14_000)));
        let wides = Vec::from_iter(ids.iter().map(|a| Wide([a.0; 9])));
        world.extend_from_columns((&ids[..], &wides[..])).unwrap();

        let share = [0.35, 0.9, 1.0][random.below(3)];
        let mut chosen = world.query::<Entity>().entities();
        chosen.retain(|_| random.chance(share));
        // Some come again, and some out of order.
        for _ in 0..random.below(4) {
            let (start, len) = (random.below(chosen.len() - 100), random.below(100));
            let again = chosen[start..start + len].to_vec();
            let at = random.below(chosen.len());
            chosen.splice(at..at, again);
        }
        match random.below(9) {
            0 => commands.despawn_batch(&chosen),
            1 => commands.tag_batch::<Red>(&chosen),
            2 => commands.remove_batch::<(Red, B)>(&chosen),
            3 | 4 => commands.insert_each(chosen.iter().map(|&it| (it, B(it.index() + round)))),
            5 => commands.insert_batch_if_absent(&chosen, (B(round), Lit)),
            6 => commands.insert_batch(&chosen[..chosen.len() * 9 / 10], Name(round.to_string())),
            7 => commands.tag_batch::<Blue>(&chosen),
            _ => commands.remove_batch::<(Name, Blue)>(&chosen),
        }
        world.apply(&mut commands).unwrap();
    }
    (rows(&world), world.subsystem::<Seen>().unwrap().clone())
}

#[test]
fn random_large_changes_end_as_on_one_thread() {
    for seed in 0..8 {
        assert!(play(seed, 3) == play(seed, 1), "seed {seed}");
    }
}

#[test]
fn many_commands_of_parallel_loops_are_joined_in_order() {
    #[processor(parallel)]
    fn record<const N: u32>(entity: Entity, a: &A, commands: &mut Commands) {
        commands.spawn((A(a.0 + N), Wide([a.0 + N; 9])));
        commands.insert(entity, B(a.0 + N));
        match a.0 {
            9000 => commands.barrier(),
            id if id % 3 == N => commands.despawn(entity),
            _ => {}
        }
    }
    let [one, many] = [1, 3].map(|threads| {
        let builder = Simulation::builder().threads(threads).add::<record<1>>().add::<record<2>>();
        let mut sim = builder.build().unwrap();
        sim.world_mut().extend((0..12_000).map(|it| (A(it), Wide([it; 9])))).unwrap();
        (0..2).for_each(|_| sim.tick(0.1).unwrap());
        rows(sim.world())
    });
    assert!(one.len() > 50_000 && one == many);
}

#[test]
fn columns_give_the_entities_that_their_rows_would() {
    let ids = Vec::from_iter((0..9000).map(A));
    let wides = Vec::from_iter(ids.iter().map(|a| Wide([a.0; 9])));
    let (blues, lits) = (vec![Blue; ids.len()], vec![Lit; ids.len()]);
    let speeds = Vec::from_iter(ids.iter().map(|a| Speed(a.0 % 2)));
    let [mut by_column, mut by_row] = [2, 1].map(world_on);
    for len in [0, 3, 9000] {
        by_column
            .extend_from_columns((&wides[..len], &blues[..len], &ids[..len], &lits[..len]))
            .unwrap();
        by_column.extend_from_columns((&ids[..len], &wides[..len], &speeds[..len])).unwrap();
        by_row.extend((0..len).map(|at| (wides[at], Blue, ids[at], Lit))).unwrap();
        by_row.extend((0..len).map(|at| (ids[at], wides[at], speeds[at]))).unwrap();
    }
    assert!(rows(&by_column) == rows(&by_row) && by_row.len() == 18_006);
    assert_eq!(by_column.subsystem::<Seen>(), by_row.subsystem());
}

#[test]
fn columns_of_different_lengths_or_one_type_are_refused() {
    let (mut world, ids) = (World::new(), [A(0), A(1)]);
    assert_names(world.extend_from_columns((&ids[..], &[B(0)][..])).unwrap_err(), &["[2, 1]"]);
    assert_names(world.extend_from_columns((&ids[..], &ids[..])).unwrap_err(), &["`A` twice"]);
    assert!(world.is_empty());
}
