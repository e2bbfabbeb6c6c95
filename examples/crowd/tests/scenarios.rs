use mass_gameplay::{GridMap, NavStatus, Scenario};

use super::{benchmark, map_text};
use crate::crowd::{Crowd, Settings, Trips, inside_walls};
use crate::ground::{Ground, Map};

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
        let mut crowd =
            Crowd::new(&Ground::Map(Map::from(&map)), &Trips::Scenario(rows.clone()), settings)
                .unwrap();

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

#[test]
fn water_is_crossed_from_water_and_impossible_rows_are_unreachable() {
    let map = GridMap::read(map_text(&["..WWW@", "..WWW."]).as_bytes()).unwrap();
    // On land, in the water, into the water, out of it, into a wall, and out of one.
    let ends = [[0, 0, 1, 1], [2, 0, 4, 0], [0, 1, 3, 1], [3, 1, 1, 0], [1, 0, 5, 0], [5, 0, 5, 1]];
    let rows: String =
        ends.iter().map(|[a, b, c, d]| format!("0 it 6 2 {a} {b} {c} {d} 0\n")).collect();
    let rows = Scenario::read(format!("version 1\n{rows}").as_bytes(), &map).unwrap().rows;
    let settings = Settings { agents: 6, cell_size: 2.0, threads: 1, seed: 1 };
    let mut crowd =
        Crowd::new(&Ground::Map(Map::from(&map)), &Trips::Scenario(rows), settings).unwrap();
    (0..180).for_each(|_| crowd.step().unwrap());
    assert_eq!((crowd.arrivals(), crowd.count(NavStatus::Unreachable)), (2, 4));
    assert_eq!((crowd.sightings()[1].position / 2.0).as_ivec2().to_array(), [4, 0]);
    assert_eq!(inside_walls(&crowd.sightings(), &Map::from(&map), 2.0), 0);
}
