//! Random schedules, which must give the same world on any number of threads, fused or not.

use std::hash::{DefaultHasher, Hash, Hasher};

use mass::prelude::*;

#[derive(Fragment, Clone, Copy, Hash)]
struct Value<const N: u8>(u32);

#[derive(Tag)]
struct Mark<const N: u8>;

#[derive(Tag)]
#[mass(toggle)]
struct Lit;

#[derive(Signal)]
struct Nudge(u32);

#[derive(Subsystem, Default, Hash)]
struct Total(u32);

/// Shows any change in the order of its calls.
fn mix(a: u32, b: u32) -> u32 {
    (a.rotate_left(5) ^ b).wrapping_mul(0x9E37_79B9)
}

#[processor(parallel)]
fn marked<const W: u8, const R: u8>(own: &mut Value<W>, other: &Value<R>, _: With<Mark<0>>) {
    own.0 = mix(own.0, other.0);
}

#[processor]
fn unmarked<const W: u8, const R: u8>(
    own: &mut [Value<W>],
    other: &[Value<R>],
    _: Without<Mark<0>>,
) {
    own.iter_mut().zip(other).for_each(|(own, other)| own.0 = mix(other.0, own.0));
}

#[processor(parallel)]
fn restructure<const W: u8, const R: u8>(
    entity: Entity,
    value: &Value<R>,
    commands: &mut Commands,
) {
    match value.0 >> 26 {
        0 => commands.despawn(entity),
        1 => commands.spawn(bundle(!value.0)),
        2..=5 => commands.insert(entity, (Mark::<W>, Value::<W>(value.0))),
        6 | 7 => commands.remove::<Mark<R>>(entity),
        8 => commands.remove::<Value<W>>(entity),
        9 => commands.swap_tags::<Mark<W>, Mark<R>>(entity),
        10..=13 => commands.signal(entity, Nudge(value.0)),
        _ => {}
    }
}

#[processor(parallel, on = Nudge)]
fn nudged<const W: u8, const R: u8>(own: &mut Value<W>, nudges: Received<Nudge>, _: Has<Mark<R>>) {
    own.0 = nudges.iter().fold(own.0, |sum, nudge| mix(sum, nudge.0));
}

#[processor]
fn sum<const W: u8, const R: u8>(value: &Value<R>, total: &mut Total, _: Changed<Value<W>>) {
    total.0 = mix(total.0, value.0);
}

#[processor(parallel)]
fn follow<const W: u8, const R: u8>(
    own: &mut Value<R>,
    _: Changed<Value<W>>,
    mut lit: Toggle<Lit>,
) {
    own.0 = mix(own.0, 3);
    lit.set(own.0.is_multiple_of(3));
}

#[processor(parallel)]
fn glow<const W: u8, const R: u8>(own: &mut [Value<W>], _: Has<Mark<R>>, _: With<Lit>) {
    let len = own.len() as u32;
    own.iter_mut().for_each(|own| own.0 = mix(own.0, len));
}

fn bundle(seed: u32) -> impl Bundle {
    let value = |n| mix(seed, n);
    (Value::<0>(value(0)), Value::<1>(value(1)), Value::<2>(value(2)), Value::<3>(value(3)))
}

type Step = fn(SimulationBuilder, &mut Random) -> SimulationBuilder;

fn place<P: Processor>(builder: SimulationBuilder, random: &mut Random) -> SimulationBuilder {
    let phases = [Phase::PrePhysics, Phase::PrePhysics, Phase::PostPhysics];
    builder.add::<P>().phase::<P>(phases[random.below(phases.len())])
}

fn steps<const W: u8, const R: u8>() -> [Step; 7] {
    [
        place::<follow<W, R>>,
        place::<glow<W, R>>,
        place::<marked<W, R>>,
        place::<unmarked<W, R>>,
        place::<restructure<W, R>>,
        place::<nudged<W, R>>,
        |builder, random| {
            let builder = builder.add::<sum<W, R>>();
            if random.chance(0.3) { builder.flush_between::<sum<W, R>, Last>() } else { builder }
        },
    ]
}

#[derive(ProcessorGroup)]
struct Last;

#[processor(manual, group = Last, parallel)]
fn close(value: &mut Value<0>) {
    value.0 = mix(value.0, 1);
}

fn checksum(seed: u64, threads: usize, fuse: bool) -> u64 {
    let mut random = Random::new(seed);
    let mut left = [steps::<0, 1>(), steps::<1, 2>(), steps::<2, 0>(), steps::<3, 1>()].concat();
    let world = World::builder().chunk_bytes(2048).build().unwrap();
    let mut builder =
        Simulation::builder().world(world).threads(threads).fuse(fuse).subsystem(Total(0));
    for _ in 0..4 + random.below(22) {
        builder = left.swap_remove(random.below(left.len()))(builder, &mut random);
    }
    let mut sim = builder.add::<close>().build().unwrap();
    sim.world_mut().spawn_batch((0..500).map(bundle));
    sim.world_mut().spawn_batch((500..1000).map(|it| (bundle(it), Mark::<0>)));
    // A new simulation overlaps its processors for longer than this, whether that pays or not.
    (0..6).for_each(|_| sim.tick(0.1).unwrap());

    type Values<'a> =
        (Option<&'a Value<0>>, Option<&'a Value<1>>, Option<&'a Value<2>>, Option<&'a Value<3>>);
    let mut hasher = DefaultHasher::new();
    sim.world().query::<(Entity, Values)>().iter().for_each(|it| it.hash(&mut hasher));
    sim.world().subsystem::<Total>().hash(&mut hasher);
    hasher.finish()
}

fn compare(seeds: std::ops::Range<u64>) {
    let mut seen = std::collections::BTreeSet::new();
    for seed in seeds.clone() {
        let serial = checksum(seed, 1, false);
        assert_eq!(
            [1, 2, 8].map(|threads| checksum(seed, threads, true)),
            [serial; 3],
            "seed {seed}"
        );
        seen.insert(serial);
    }
    assert!(seen.len() * 10 >= seeds.count() * 9, "the schedules hardly differ");
}

#[test]
fn random_schedules_give_one_checksum_on_one_two_and_eight_threads() {
    compare(0..12);
}

#[test]
#[ignore = "a soak; `.ci/soak` runs it"]
fn soak_a_thousand_random_schedules() {
    compare(1000..2000);
}
