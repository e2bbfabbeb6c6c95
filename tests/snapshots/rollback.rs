//! A restore reuses what it can of indexes, links and shared values. None of the later state may stay.

use mass::SnapshotFormat;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Ticket {
    #[mass(primary_index)]
    number: u32,
    #[mass(index)]
    rank: u32,
}

#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Troop {
    #[mass(key)]
    id: u32,
    #[mass(skip)]
    score: u32,
}

fn change(world: &mut World, random: &mut Random) {
    let all = world.query::<Entity>().entities();
    let mut below = |limit: usize| random.below(limit) as u32;
    let (ticket, troop) =
        (Ticket { number: below(60), rank: below(4) }, Troop { id: below(20), score: 0 });
    let [one, other] = [(); 2].map(|()| all.get(below(all.len().max(1)) as usize).copied());
    match (below(9), one.zip(other)) {
        (0, Some((one, _))) => _ = world.despawn(one),
        (1, Some((one, _))) => _ = world.insert(one, ticket),
        (2, Some((one, _))) => _ = world.remove::<Ticket>(one),
        (3, Some((one, other))) => _ = world.set_parent(one, other),
        (4, Some((one, _))) => world.get_mut::<Troop>(one).unwrap().score += 1,
        (5, Some((one, _))) => {
            world.get_mut::<Ticket>(one).into_iter().for_each(|it| it.rank = ticket.rank)
        }
        _ => _ = world.try_spawn((ticket, troop)),
    }
}

fn describe(world: &World) -> String {
    let checkpoint = world.checkpoint().unwrap();
    assert_eq!(checkpoint.checksum().unwrap(), world.checksum().unwrap());
    let keys = Vec::from_iter((0..60).map(|number| Ticket::by_number(world, &number)));
    let ranks = Vec::from_iter((0..4).map(|rank| Ticket::by_rank(world, &rank)));
    let all = world.query::<(Entity, &Troop)>();
    let rows = all
        .iter()
        .map(|(it, troop)| (it, troop, world.parent(it), Vec::from_iter(world.children(it))));
    format!(
        "{keys:?} {ranks:?} {:?} {:?}",
        Vec::from_iter(rows),
        (world.checksum(), checkpoint.digests())
    )
}

#[test]
fn a_world_that_is_rolled_back_equals_one_that_loads_the_same_moment() {
    let (mut world, mut random, mut saved) = (World::new(), Random::new(2), Vec::new());
    for round in 0..120 {
        (0..random.below(25)).for_each(|_| change(&mut world, &mut random));
        saved.push((world.checkpoint().unwrap(), world.to_bytes(SnapshotFormat::Binary).unwrap()));
        (0..random.below(25)).for_each(|_| change(&mut world, &mut random));
        world.flush().unwrap();
        if round % 10 == 0 {
            world.shrink_to_fit();
        }

        let (checkpoint, bytes) = &saved[saved.len() - 1 - random.below(saved.len().min(3))];
        let mut loaded = World::new();
        loaded.load_bytes(bytes).unwrap();
        world.restore(checkpoint).unwrap();
        for world in [&mut world, &mut loaded] {
            let mut random = Random::new(round);
            (0..round % 3).for_each(|_| change(world, &mut random));
        }
        assert_eq!(describe(&world), describe(&loaded), "round {round}");
    }
    assert!(world.len() > 20);
}

#[test]
fn a_value_nested_too_deep_for_the_stack_is_refused() {
    #[derive(Fragment, Serialize, Deserialize)]
    struct Tether(Option<Box<Tether>>, u8);

    let mut world = World::new();
    let entity =
        world.spawn((0..100_000).fold(Tether(None, 0), |rest, _| Tether(Some(Box::new(rest)), 0)));
    let errors = [
        world.to_bytes(SnapshotFormat::Binary).err(),
        world.to_bytes(SnapshotFormat::Json).err(),
        world.checksum().err(),
        world.checkpoint().err(),
    ];
    // Its own `Drop` would overflow too.
    let mut rest = world.get_mut::<Tether>(entity).unwrap().0.take();
    while let Some(mut link) = rest {
        rest = link.0.take();
    }
    for error in errors.map(|it| it.unwrap().to_string()) {
        assert!(
            error.contains(
                "`Tether` cannot be saved: a value is nested past the depth limit of 128 levels"
            ),
            "{error}"
        );
    }
}

#[test]
fn a_checkpoint_has_the_checksums_of_its_moment_whatever_it_keeps_besides() {
    #[derive(SharedFragment, Serialize, Deserialize)]
    struct Banner(#[mass(key)] u8);
    #[derive(Fragment, Clone, Serialize, Deserialize)]
    #[mass(cosmetic)]
    struct Tint(u8);
    #[derive(Tag)]
    #[mass(cosmetic)]
    struct Selected;

    let mut sim = crate::sample::filled();
    let world = sim.world_mut();
    let all = [9, 3, 5].map(|it| world.spawn((Banner(it), Tint(it), Selected)));
    world.despawn(all[2]).unwrap();
    let (checkpoint, whole) = (world.checkpoint().unwrap(), world.checksum().unwrap());
    let digests = checkpoint.digests().unwrap();
    assert!(digests.iter().map(|it| &it.0).eq(world.checksums().unwrap().iter().map(|it| &it.0)));
    world.get_mut::<Tint>(all[0]).unwrap().0 = 0;
    assert_eq!(world.checkpoint().unwrap().digests().unwrap(), digests);
    world.despawn(all[0]).unwrap();
    assert_eq!(checkpoint.checksum().unwrap(), whole);
    assert_ne!(world.checksum().unwrap(), whole);
}

#[test]
fn values_that_differ_in_any_way_have_other_digests() {
    #[derive(Fragment, Clone, Serialize, Deserialize)]
    enum Odd {
        Unit,
        Other,
        Lists(Vec<Vec<u8>>),
        Maybe(Option<Option<f32>>, Option<f32>),
        Text { first: String, second: String },
    }
    let text = |first: &str, second: &str| Odd::Text { first: first.into(), second: second.into() };
    let lists = [
        vec![],
        vec![vec![]],
        vec![vec![0]],
        vec![vec![0, 0]],
        vec![vec![0], vec![0]],
        vec![vec![], vec![0]],
    ];
    let maybes = [
        (None, None),
        (Some(None), None),
        (None, Some(0.0)),
        (Some(Some(0.0)), None),
        (None, Some(-0.0)),
    ];
    let all = [Odd::Unit, Odd::Other, text("a", ""), text("", "a")].into_iter();
    let all = Vec::from_iter(
        all.chain(lists.map(Odd::Lists)).chain(maybes.map(|it| Odd::Maybe(it.0, it.1))),
    );
    let digests =
        all.iter().flat_map(|a| all.iter().map(move |b| [a.clone(), b.clone()])).map(|pair| {
            let mut world = World::new();
            world.spawn_batch(pair);
            world.checkpoint().unwrap().digests().unwrap()
        });
    assert_eq!(std::collections::BTreeSet::from_iter(digests).len(), all.len().pow(2));
}
