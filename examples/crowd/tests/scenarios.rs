use mass_gameplay::{GridMap, Scenario};

use super::benchmark;
use crate::crowd::{Crowd, Settings};
use crate::ground::Map;

#[test]
fn each_agent_starts_apart_in_the_start_cell_of_its_row_and_walks_to_its_goal_cell() {
    for (map, trips, agents) in [
        ("arena.map", "arena.map.scen", 40),
        ("random-32-32-10.map", "random-32-32-10-random-1.scen", 40),
    ] {
        let Some((map, trips)) = benchmark(map).zip(benchmark(trips)) else { continue };
        let map = GridMap::read(map).unwrap();
        let rows = Scenario::read(trips, &map).unwrap().rows;
        let settings = Settings { agents, cell_size: 2.0, threads: 1, seed: 1 };
        let mut crowd = Crowd::new(&Map::from(&map), Some(&rows), settings).unwrap();

        let starts = crowd.sightings();
        for (number, (agent, row)) in starts.iter().zip(&rows).enumerate() {
            assert_eq!((agent.position / 2.0).as_ivec2(), row.start);
            assert!(starts[..number].iter().all(|it| it.position.distance(agent.position) > 0.2));
        }
        let mut waiting: Vec<_> = (0..agents).collect();
        for _second in 0..120 {
            (0..30).for_each(|_| crowd.step().unwrap());
            let now = crowd.sightings();
            waiting = (0..agents).collect();
            waiting.retain(|&number| (now[number].position / 2.0).as_ivec2() != rows[number].goal);
            if waiting.is_empty() && crowd.arrivals() == agents as u64 {
                break;
            }
        }
        assert_eq!((waiting, crowd.arrivals()), (vec![], agents as u64));
    }
}
