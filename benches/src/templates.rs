//! A million entities from a template, beside a typed batch of the same fragments.

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::{Figure, Study, median, release_free_memory};
use mass::prelude::*;
use mass_gameplay::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const STUDY: Study = Study { name: "templates", run };

const COUNT: usize = 1_000_000;

#[derive(Fragment, Clone, Copy, PartialEq)]
struct Place([f32; 3]);

#[derive(Fragment, Clone, Copy, PartialEq)]
struct Motion([f32; 3]);

#[derive(Fragment, Clone, Copy, PartialEq)]
struct Health(u32);

const FRAGMENTS: (Place, Motion, Health) = (Place([1.0; 3]), Motion([2.0; 3]), Health(3));

#[derive(Serialize, Deserialize)]
struct Body {}

impl EntityTrait for Body {
    const NAME: &str = "body";

    fn build(&self, template: &mut TemplateBuilder) {
        template.add(FRAGMENTS.0).add(FRAGMENTS.1).add(FRAGMENTS.2);
    }
}

fn run(once: bool) -> Result<Vec<Figure>> {
    type Way = fn(&mut World) -> Result<Vec<Entity>>;
    let ways: [Way; 2] = [
        |world| Ok(world.spawn_batch((0..COUNT).map(|_| FRAGMENTS))),
        |world| Ok(Spawn::of("agent").many(world, COUNT)?),
    ];
    let mut times: [Vec<f64>; 2] = Default::default();
    for _ in 0..if once { 1 } else { 15 } {
        for (spawn, times) in ways.iter().zip(&mut times) {
            let content =
                Catalog::new().config(EntityConfig::new("agent").with(Body {})).build()?;
            let mut world = Simulation::builder().threads(1).plugin(content).build()?.into_world();
            // Or one of the two would find its pages already mapped.
            release_free_memory();
            let start = Instant::now();
            let _entities = spawn(&mut world)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            let query = world.query::<(&Place, &Motion, &Health)>();
            ensure!(
                query.iter().filter(|&(a, b, c)| (*a, *b, *c) == FRAGMENTS).count() == COUNT,
                "entities are missing"
            );
        }
    }
    let [typed, template] = times.map(|mut times| median(&mut times));
    Ok(vec![
        Figure::new("spawn_batch", typed, "ms"),
        Figure::new("template", template, "ms"),
        Figure::new("template / spawn_batch", template / typed, "x").at_most(1.5),
    ])
}
