//! A checkpoint, a tick, a restore and a tick, in worlds that have more than plain fragments.

use anyhow::{Result, ensure};
use harness::Figure;
use mass::prelude::*;

use crate::queries::Squad;
use crate::{Figures, milliseconds};

#[derive(Fragment, Clone, Copy)]
struct Position([f32; 3]);
#[derive(Fragment, Clone, Copy)]
struct Velocity([f32; 3]);
#[derive(Fragment, Clone, Copy)]
struct Number(u32);
#[derive(Fragment, Clone, Copy)]
struct Key {
    #[mass(primary_index)]
    id: u32,
}

#[processor]
fn walk(position: &mut Position, velocity: &Velocity) {
    position.0 = std::array::from_fn(|axis| position.0[axis] + velocity.0[axis]);
}

type Fill = fn(&mut World, u32) -> Result<(), mass::Error>;

const BODY: (Position, Velocity) = (Position([0.0; 3]), Velocity([1.0; 3]));

const WORLDS: [(&str, Fill, f64); 4] = [
    ("plain", |world, count| world.extend((0..count).map(|id| (BODY, Number(id)))), 1.0),
    (
        "with a primary key",
        |world, count| world.extend((0..count).map(|id| (BODY, Key { id }))),
        2.0,
    ),
    ("half as children", with_children, 2.0),
    (
        "in squads of ten",
        |world, count| world.extend((0..count).map(|id| (BODY, Number(id), Squad(id / 10)))),
        5.0,
    ),
];

fn with_children(world: &mut World, count: u32) -> Result<(), mass::Error> {
    let all = world.spawn_batch((0..count).map(|id| (BODY, Number(id))));
    all.chunks_exact(2).try_for_each(|pair| world.set_parent(pair[1], pair[0]))
}

pub(crate) fn measure(figures: &mut Figures) -> Result<()> {
    let mut plain = None;
    for (name, fill, limit) in WORLDS {
        let name = format!("rollback {name}");
        let [_, time] = figures.add((&name, "ms"), (1_000_000, None), |figures, count| {
            let mut sim = Simulation::builder().threads(1).add::<walk>().build()?;
            fill(sim.world_mut(), count)?;
            let mut rounds = 0.0;
            figures.median(|| {
                let time = milliseconds(|| {
                    let checkpoint = sim.checkpoint()?;
                    sim.tick(0.1)?;
                    sim.restore(&checkpoint)?;
                    Ok(sim.tick(0.1)?)
                });
                rounds += 1.0;
                let last = sim.world().query::<&Position>().iter().last().map(|it| it.0[0]);
                ensure!(last == Some(rounds), "{name}: a frame has not been taken back");
                time
            })
        })?;
        match plain {
            None => plain = Some(time),
            Some(plain) => figures
                .all
                .push(Figure::new(format!("{name} / plain"), time / plain, "x").at_most(limit)),
        }
    }
    Ok(())
}
