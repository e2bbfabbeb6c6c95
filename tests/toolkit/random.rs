use std::collections::BTreeSet;

use mass::prelude::*;

#[derive(Fragment, Default)]
struct Rolls(Vec<u64>);
#[derive(Tag)]
struct Lucky;

#[processor(parallel)]
fn roll(rolls: &mut Rolls, mut random: Random) {
    rolls.0.extend([random.u64(), random.u64()]);
}

/// All the numbers of two frames, entity by entity.
fn rolled(seed: u64, builder: SimulationBuilder, prepare: fn(&mut World, &[Entity])) -> Vec<u64> {
    let mut sim = builder.world(World::builder().seed(seed).build().unwrap()).build().unwrap();
    let all = sim.world_mut().spawn_batch((0..5_000).map(|_| Rolls::default()));
    prepare(sim.world_mut(), &all);
    (0..2).for_each(|_| sim.tick(1.0).unwrap());
    all.iter().flat_map(|&it| sim.world().get::<Rolls>(it).unwrap().0.clone()).collect()
}

fn rolling() -> SimulationBuilder {
    Simulation::builder().add::<roll>()
}

fn distinct(numbers: Vec<u64>) -> usize {
    BTreeSet::from_iter(numbers).len()
}

#[test]
fn the_numbers_are_the_same_on_any_thread_count() {
    let [one, two, eight] = [1, 2, 8].map(|it| rolled(7, rolling().threads(it), |_, _| ()));
    assert!(one.len() == 20_000 && one == two && one == eight);
}

#[test]
fn the_numbers_of_an_entity_do_not_depend_on_its_chunk_or_row() {
    let moved = rolled(7, rolling(), |world, all| _ = world.tag_batch::<Lucky>(&all[100..900]));
    assert!(moved == rolled(7, rolling(), |_, _| ()));
}

#[test]
fn each_seed_entity_frame_and_processor_has_numbers_of_its_own() {
    #[processor]
    fn roll_again(rolls: &mut Rolls, mut random: Random) {
        rolls.0.push(random.u64());
    }
    let both = [0, 1].map(|seed| rolled(seed, rolling().add::<roll_again>(), |_, _| ()));
    assert_eq!(distinct(both.concat()), 60_000);
}

#[test]
fn processors_of_one_name_have_numbers_of_their_own() {
    mod rival {
        #[mass::processor]
        pub fn roll<const NTH: u8>(rolls: &mut super::Rolls, mut random: mass::Random) {
            rolls.0.push(random.u64());
        }
    }
    let builder = rolling().add::<rival::roll<0>>().add::<rival::roll<1>>();
    assert_eq!(distinct(rolled(0, builder, |_, _| ())), 40_000);
}

#[test]
fn a_per_frame_processor_gets_each_stream_from_its_source() {
    #[processor]
    fn roll_all(mut all: Query<(Entity, &mut Rolls)>, source: RandomSource) {
        all.par_for_each(|(entity, rolls)| rolls.0.push(source.of(entity).u64()));
    }
    let on =
        |threads| rolled(3, Simulation::builder().add::<roll_all>().threads(threads), |_, _| ());
    assert!(on(1) == on(8));
    assert_eq!(distinct(on(2)), 10_000);
}

#[test]
fn a_stream_is_split_mix_64() {
    let mut random = Random::new(0);
    assert_eq!([random.u64(), random.u64()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
}

#[test]
fn the_first_numbers_of_neighbouring_entities_are_evenly_spread() {
    let mut world = World::new();
    let mut faces = [0; 6];
    for entity in world.spawn_batch([(); 6_000]) {
        faces[world.random_source().of(entity).below(6)] += 1;
    }
    assert!(faces.iter().all(|count| (900..1_100).contains(count)), "{faces:?}");
}

#[test]
fn numbers_stay_in_their_ranges() {
    let mut random = Random::new(1);
    for _ in 0..1_000 {
        assert!((0.0..1.0).contains(&random.f32()) && (0.0..1.0).contains(&random.f64()));
        assert!((-2.0..=3.0).contains(&random.range(-2.0..3.0)));
        assert!(random.chance(1.0) && !random.chance(0.0) && random.below(0) == 0);
    }
}
