//! Toggles beside plain tags, and tracked fragments beside plain ones, on a million entities.

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::{Figure, Study, median};
use mass::prelude::*;

pub(crate) const TOGGLES: Study = Study { name: "toggles", run: toggles };
pub(crate) const TRACKED: Study = Study { name: "tracked", run: tracked };

const COUNT: u32 = 1_000_000;

#[derive(Fragment)]
struct Position([f32; 3]);
#[derive(Fragment)]
struct Velocity([f32; 3]);
/// Below 1,000.
#[derive(Fragment)]
struct Lot(u32);
#[derive(Tag, Default)]
struct Plain;
#[derive(Tag, Default)]
#[mass(toggle)]
struct Bit;

/// The median milliseconds of a frame of each simulation. They take turns.
fn frames<const N: usize>(sims: &mut [Simulation; N], once: bool) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..if once { 2 } else { 21 } {
        for (sim, times) in sims.iter_mut().zip(&mut times) {
            let start = Instant::now();
            sim.tick(0.1)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(times.map(|mut times| median(&mut times[1..])))
}

/// Another tenth in each frame.
fn is_chosen(lot: &Lot, time: &Time) -> bool {
    u64::from(lot.0 / 100) == time.frame() % 10
}

#[processor]
fn retag<T: Tag + Default>(
    entity: Entity,
    lot: &Lot,
    has: Has<T>,
    time: &Time,
    commands: &mut Commands,
) {
    match (has.get(), is_chosen(lot, time)) {
        (false, true) => commands.insert(entity, T::default()),
        (true, false) => commands.remove::<T>(entity),
        _ => {}
    }
}

#[processor(manual)]
fn flip(lot: &Lot, time: &Time, mut bit: Toggle<Bit>) {
    bit.set(is_chosen(lot, time));
}

#[processor]
fn walk<T: Tag>(position: &mut Position, velocity: &Velocity, _: With<T>) {
    position.0 = std::array::from_fn(|axis| position.0[axis] + velocity.0[axis]);
}

fn crowd(builder: SimulationBuilder) -> Result<Simulation> {
    let (mut sim, mut random) = (builder.threads(1).build()?, Random::new(1));
    let lots = (0..COUNT).map(|_| Lot(random.below(1000) as u32));
    sim.world_mut().extend(lots.map(|lot| (Position([0.0; 3]), Velocity([1.0; 3]), lot)))?;
    Ok(sim)
}

fn walkers<T: Tag + Default>(has: fn(u32, &Lot) -> bool) -> Result<Simulation> {
    let mut sim = crowd(Simulation::builder().add::<walk<T>>())?;
    let all = sim.world().query::<(Entity, &Lot)>();
    let chosen = Vec::from_iter(all.iter().filter(|it| has(it.0.index(), it.1)).map(|it| it.0));
    sim.world_mut().tag_batch::<T>(&chosen)?;
    Ok(sim)
}

fn toggles(once: bool) -> Result<Vec<Figure>> {
    let builder = Simulation::builder;
    let mut sims = [
        crowd(builder().add::<retag<Plain>>())?,
        crowd(builder().add::<retag<Bit>>())?,
        crowd(builder().add::<flip>())?,
    ];
    let [plain, commanded, flipped] = frames(&mut sims, once)?;
    let expected = sims[0].world().query::<Entity>().filtered::<With<Plain>>().count();
    for sim in &sims[1..] {
        let count = sim.world().query::<Entity>().filtered::<With<Bit>>().count();
        ensure!(count == expected, "{count} entities have the toggle, and {expected} the tag");
    }
    let mut figures = vec![
        Figure::new("retag a tenth, plain", plain, "ms"),
        Figure::new("toggle by commands / plain", commanded / plain, "x"),
        Figure::new("toggle in place / plain", flipped / plain, "x"),
    ];
    type Pattern = fn(u32, &Lot) -> bool;
    let patterns: [(&str, Pattern); 4] = [
        ("loop over all", |_, _| true),
        ("loop over half, in runs of 1,000", |index, _| index / 1000 % 2 == 0),
        ("loop over a scattered half", |_, lot| lot.0 < 500),
        ("loop over a scattered thousandth", |_, lot| lot.0 == 0),
    ];
    for (name, has) in patterns {
        let mut sims = [walkers::<Plain>(has)?, walkers::<Bit>(has)?];
        let [plain, toggle] = frames(&mut sims, once)?;
        let [one, other] = sims
            .map(|sim| sim.world().query::<&Position>().iter().filter(|it| it.0[0] > 0.0).count());
        ensure!(one == other && one > 0, "{name}: {one} and {other} entities have moved");
        figures.push(Figure::new(format!("{name}, plain"), plain, "ms"));
        figures.push(Figure::new(format!("{name}, toggle / plain"), toggle / plain, "x"));
    }
    Ok(figures)
}

trait Health: Fragment + Default {
    fn points(&mut self) -> &mut u32;
}

#[derive(Fragment, Default)]
struct Untracked(u32);
#[derive(Fragment, Clone, Default, PartialEq)]
#[mass(tracked)]
struct Tracked(u32);

impl Health for Untracked {
    fn points(&mut self) -> &mut u32 {
        &mut self.0
    }
}

impl Health for Tracked {
    fn points(&mut self) -> &mut u32 {
        &mut self.0
    }
}

#[derive(Subsystem)]
struct Named(usize);

/// Borrows every value, and changes a thousandth of them.
#[processor]
fn heal<T: Health>(health: &mut T, lot: &Lot) {
    *health.points() += u32::from(lot.0 == 0);
}

#[processor]
fn notice<T: Health>(changed: Query<Entity, Changed<T>>, named: &mut Named) {
    named.0 = changed.iter().map(std::hint::black_box).count();
}

fn patients<T: Health>() -> Result<Simulation> {
    let builder = Simulation::builder().add::<heal<T>>().add::<notice<T>>();
    let mut sim = crowd(builder.subsystem(Named(0)))?;
    let all = sim.world().query::<Entity>().entities();
    sim.world_mut().insert_each(all.into_iter().map(|it| (it, T::default())))?;
    Ok(sim)
}

fn tracked(once: bool) -> Result<Vec<Figure>> {
    let mut sims = [patients::<Untracked>()?, patients::<Tracked>()?];
    let [plain, tracked] = frames(&mut sims, once)?;
    let changed = sims[0].world().query::<&Lot>().iter().filter(|it| it.0 == 0).count();
    let [by_chunk, exact] = sims.map(|sim| sim.world().subsystem::<Named>().map_or(0, |it| it.0));
    ensure!(exact == changed, "{changed} values have changed, and {exact} were named");
    Ok(vec![
        Figure::new("frame, plain", plain, "ms"),
        Figure::new("frame, tracked / plain", tracked / plain, "x"),
        Figure::new("named, plain", by_chunk as f64, "entities"),
        Figure::new("named, tracked", exact as f64, "entities"),
    ])
}
