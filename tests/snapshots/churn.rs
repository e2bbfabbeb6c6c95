//! A seeded simulation that uses every kind of state, and folds all that it sees into a trace.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Fragment, Serialize, Deserialize, Clone, Copy, Default)]
struct Heat(f32);

/// Not `Clone`, so a checkpoint encodes it.
#[derive(Fragment, Serialize, Deserialize)]
struct Badge {
    #[mass(primary_index)]
    number: u64,
    #[mass(index)]
    colour: u8,
}

#[derive(Fragment, Serialize, Deserialize, Clone)]
struct Memory(Vec<Entity>);

#[derive(Tag)]
struct Red;

#[derive(Tag)]
struct Blue;

#[derive(SharedFragment, Serialize, Deserialize, Clone)]
struct Clan {
    #[mass(key)]
    id: u8,
    #[mass(skip)]
    wealth: u64,
}

#[derive(SharedFragment, Serialize, Deserialize, Clone, Copy)]
#[mass(const, key)]
struct Pace(u8);

#[derive(ChunkFragment, Serialize, Deserialize, Clone, Copy, Default)]
struct Visits(u64);

#[derive(Signal, Serialize, Deserialize, Clone)]
struct Poke(u8);

#[derive(Subsystem, Serialize, Deserialize, Clone, Default)]
#[mass(saved)]
struct Trace(u64);

impl Trace {
    fn add(&mut self, number: u64) {
        self.0 = (self.0 ^ number).wrapping_mul(0x100_0000_01b3).rotate_left(17);
    }
}

struct Follows;
impl Relation for Follows {}

type Purple = (With<Red>, With<Blue>);

#[processor]
fn found(world: &mut World) {
    world.add_archetype("nest", &Composition::of::<(Heat, Visits)>(), Some(256)).unwrap();
    world.spawn_batch((0..60).map(|at| Heat(at as f32)));
}

/// The direct calls, which a host makes between frames too.
pub fn stir(world: &mut World, random: &mut Random) {
    for _ in 0..8 {
        let all = world.query::<Entity>().entities();
        let Some(&one) = all.get(random.below(all.len().max(1))) else {
            world.spawn(Heat(0.0));
            continue;
        };
        let other = all[random.below(all.len())];
        let run = &all[random.below(all.len())..];
        let run = &run[..run.len().min(random.below(30))];
        let (small, heat) = (random.below(3) as u8, Heat(random.f32()));
        match random.below(17) {
            0 => _ = world.spawn_batch((0..random.below(30)).map(|_| (heat, Pace(small)))),
            1 => {
                let nest = world.archetype_named("nest");
                nest.inspect(|&nest| _ = world.spawn_in(nest, [heat; 14]).unwrap());
            }
            2 => _ = world.despawn_batch(run),
            3 => _ = world.tag_batch::<Red>(run).unwrap(),
            4 => _ = world.tag_batch::<Blue>(run).unwrap(),
            5 => _ = world.remove_batch::<(Red, Pace)>(run).unwrap(),
            6 => _ = world.insert_batch(run, Clan { id: small, wealth: 0 }).unwrap(),
            7 => world.insert(one, Badge { number: one.to_bits(), colour: small }).unwrap(),
            8 => world.insert(one, Memory(run.to_vec())).unwrap(),
            9 if one < other => _ = world.set_parent(one, other),
            9 => _ = world.link::<Follows>(one, other),
            10 => world.signal_after(one, random.f32() * 2.0, Poke(small)).unwrap(),
            11 => world.signal(one, Poke(small)).unwrap(),
            12 => _ = world.get_mut::<Badge>(one).map(|badge| badge.colour = small),
            13 => _ = world.get_mut::<Clan>(one).map(|clan| clan.id = small),
            14 => _ = world.get_mut::<Heat>(one).map(|own| *own = heat),
            15 => _ = world.remove_batch::<(Blue, Clan)>(run).unwrap(),
            _ => world.despawn(one).unwrap(),
        }
    }
}

#[processor]
fn stir_inside(world: &mut World) {
    let mut random = world.random_source().for_frame();
    stir(world, &mut random);
}

#[processor(parallel)]
fn warm(heat: &mut Heat, pace: &Pace, time: &Time, _: With<Red>) {
    heat.0 += f32::from(pace.0) * time.dt() / 3.0;
}

#[processor]
fn visit(visits: &mut Visits, entities: &[Entity], trace: &mut Trace) {
    visits.0 += entities.len() as u64;
    trace.add(visits.0);
}

#[processor]
fn earn(clan: &mut Clan, trace: &mut Trace) {
    clan.wealth += trace.0 % 7;
    trace.add(clan.wealth);
}

#[processor]
fn breed(mut reserve: Reserve, mut waiting: Local<Vec<Entity>>, commands: &mut Commands) {
    waiting.push(reserve.reserve());
    if waiting.len() > 3 {
        commands.build(waiting.remove(0), (Heat(1.0), Blue));
    }
}

#[processor(on = Poke)]
fn flinch(entity: Entity, pokes: Received<Poke>, trace: &mut Trace, commands: &mut Commands) {
    pokes.iter().for_each(|poke| trace.add(entity.to_bits() + u64::from(poke.0)));
    commands.signal_after(entity, 0.7, Poke(9));
}

#[processor(phase = PostPhysics)]
fn watch(
    heated: Query<Entity, Changed<Heat>>,
    earned: Query<Entity, Changed<Clan>>,
    purple: Signals<Collected<Purple>>,
    destroyed: Signals<mass::Destroyed>,
    trace: &mut Trace,
) {
    let seen =
        heated.iter().chain(earned.iter()).chain(purple.entities()).chain(destroyed.entities());
    seen.for_each(|entity| trace.add(entity.to_bits()));
}

#[processor(phase = PostPhysics)]
fn look_up(badges: Index<Badge>, follows: Links<Follows>, all: Query<Entity>, trace: &mut Trace) {
    let followers = all.iter().flat_map(|entity| follows.sources(entity));
    followers.chain(Badge::by_colour(&badges, &1)).for_each(|entity| trace.add(entity.to_bits()));
}

#[observer(add = Blue)]
fn greet(entity: Entity, mut count: Local<u64>, trace: &mut Trace, commands: &mut Commands) {
    *count += 1;
    trace.add(*count);
    if count.is_multiple_of(5) {
        commands.insert(entity, Red);
    }
}

pub fn simulation(seed: u64, threads: usize) -> Simulation {
    let chunk_bytes = [512, 1024, 8192][seed as usize % 3];
    let world = World::builder().seed(seed).chunk_bytes(chunk_bytes).build().unwrap();
    let builder = Simulation::builder().world(world).threads(threads).subsystem(Trace::default());
    let builder = builder.startup::<found>().add::<stir_inside>().add::<warm>().add::<visit>();
    let builder = builder.add::<earn>().add::<breed>().add::<flinch>().add::<watch>();
    builder.add::<look_up>().add::<greet>().build().unwrap()
}

/// The handles in the order of iteration, the checksums, and the count of skipped commands.
pub type Seen = (Vec<Entity>, Vec<(String, u64)>, u64);

/// One frame, and then calls that leave the world unflushed.
pub fn step(sim: &mut Simulation) -> Seen {
    sim.tick(0.25).unwrap();
    let mut random = sim.world().random_source().for_frame();
    random.u64();
    if random.chance(0.3) {
        sim.set_enabled::<watch>(!sim.is_enabled::<watch>()).unwrap();
    }
    stir(sim.world_mut(), &mut random);
    let world = sim.world();
    (world.query::<Entity>().entities(), world.checksums().unwrap(), world.skipped_commands())
}
