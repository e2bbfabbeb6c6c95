//! A frame of the city example at the size of Epic's City Sample, beside one of the walking crowd.

#[allow(dead_code, reason = "the example also draws it")]
#[path = "../../../examples/city/city.rs"]
mod city;
#[allow(dead_code, reason = "the example also draws it")]
#[path = "../../../examples/city/town.rs"]
mod town;
mod traffic;

use std::time::Instant;

use anyhow::{Result, ensure};
use crowds::Crowd;
use harness::{Figure, Study};

use city::{City, Kind, Settings};
use town::Town;
pub use traffic::TRAFFIC;

pub const STUDY: Study = Study { name: "city", run };

const RATE: usize = 30;
const JUNCTIONS: usize = 1200;
const LARGE: Settings = Settings {
    pedestrians: 35_000,
    vehicles: 17_000,
    parked: 45_000,
    lod: true,
    threads: 2,
    seed: 1,
};

/// Adds the milliseconds of each frame of that many simulated seconds.
fn time(seconds: usize, times: &mut Vec<f64>, mut frame: impl FnMut() -> Result<()>) -> Result<()> {
    for _ in 0..seconds * RATE {
        let start = Instant::now();
        frame()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(())
}

fn run(once: bool) -> Result<Vec<Figure>> {
    // After a minute, one cycle of the lights, there are queues.
    let (warm_up, turns) = if once { (2, 1) } else { (60, 20) };
    let graph = Town::new(JUNCTIONS)?.graph;
    let mut far = City::new(graph.clone(), LARGE)?;
    let mut near = City::new(graph, Settings { lod: false, ..LARGE })?;
    for city in [&mut far, &mut near] {
        (0..4 * warm_up).try_for_each(|_| city.simulation.tick(0.25))?;
    }
    let mut crowd = Crowd::new(100_000)?;
    time(warm_up.min(2), &mut Vec::new(), || crowd.tick())?;

    let mut times: [Vec<f64>; 3] = Default::default();
    for _ in 0..turns {
        time(1, &mut times[0], || crowd.tick())?;
        time(3, &mut times[1], || Ok(far.simulation.tick(1.0 / RATE as f32)?))?;
        time(1, &mut times[2], || Ok(near.simulation.tick(1.0 / RATE as f32)?))?;
    }
    let [crowd, with, without] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        (times.iter().sum::<f64>() / times.len() as f64, times[times.len() * 99 / 100])
    });

    let all = far.sightings();
    let of = |kind| all.iter().filter(move |it| it.kind == kind);
    let (moving, parked) = (of(Kind::Vehicle).count(), of(Kind::Parked).count());
    let speed = of(Kind::Vehicle).map(|it| f64::from(it.speed)).sum::<f64>() / moving as f64;
    ensure!(
        parked == LARGE.parked && speed > 1.0,
        "{parked} are parked, and the rest drive {speed} m/s"
    );
    Ok(vec![
        Figure::new("crowd, 100,000", crowd.0, "ms"),
        Figure::new("city", with.0, "ms"),
        Figure::new("city / crowd", with.0 / crowd.0, "x").at_most(1.0),
        Figure::new("city, 99th percentile", with.1, "ms"),
        Figure::new("city without LOD", without.0, "ms"),
        Figure::new("city without LOD, 99th percentile", without.1, "ms"),
        Figure::new("vehicles on the road", moving as f64, ""),
        Figure::new("their mean speed", speed, "m/s"),
    ])
}
