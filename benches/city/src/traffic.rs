//! How the cost of a vehicle depends on the size of the fleet and on the threads.

use anyhow::{Result, ensure};
use harness::{Figure, Study, median};

use crate::city::{City, Settings};
use crate::town::Town;
use crate::{JUNCTIONS, LARGE, RATE, time};

pub const TRAFFIC: Study = Study { name: "traffic", run };

/// A town with as many vehicles for each junction as the large city, after that many seconds.
fn town(vehicles: usize, threads: usize, seconds: usize) -> Result<City> {
    let graph = Town::new((JUNCTIONS * vehicles).div_ceil(LARGE.vehicles))?.graph;
    let settings = Settings { pedestrians: 0, vehicles, parked: 0, lod: false, threads, seed: 1 };
    let mut city = City::new(graph, settings)?;
    (0..4 * seconds).try_for_each(|_| city.simulation.tick(0.25))?;
    Ok(city)
}

fn run(once: bool) -> Result<Vec<Figure>> {
    let (small, warm_up, turns) = if once { (60, 2, 1) } else { (3000, 60, 30) };
    let large = 10 * small;
    let mut towns = [town(small, 1, warm_up)?, town(large, 1, warm_up)?, town(large, 2, warm_up)?];
    let mut means: [Vec<f64>; 3] = Default::default();
    for _ in 0..turns {
        for (town, means) in towns.iter_mut().zip(&mut means) {
            let mut times = Vec::new();
            time(1, &mut times, || Ok(town.simulation.tick(1.0 / RATE as f32)?))?;
            // The first frame brings this town back into the cache.
            means.push(times[1..].iter().sum::<f64>() / (RATE - 1) as f64);
        }
    }
    let [one, two] = [1, 2].map(|nth| towns[nth].simulation.world().checksum());
    ensure!(one? == two?, "one thread and two have driven differently");
    let ratio = |a: usize, b: usize| {
        median(&mut means[a].iter().zip(&means[b]).map(|(a, b)| a / b).collect::<Vec<_>>())
    };
    let (growth, speed_up) = (ratio(1, 0) / 10.0, ratio(1, 2));
    let [few, one, two] = means.map(|mut it| median(&mut it));
    Ok(vec![
        Figure::new(format!("{small} vehicles, 1 thread"), few, "ms"),
        Figure::new(format!("{large} vehicles, 1 thread"), one, "ms"),
        Figure::new(format!("{large} vehicles, 2 threads"), two, "ms"),
        Figure::new("cost of a vehicle, large fleet / small", growth, "x"),
        Figure::new("1 thread / 2 threads", speed_up, "x"),
    ])
}
