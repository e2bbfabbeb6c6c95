//! The tasks that move an agent, with navigation and without.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{GridMap, NavGrid, NextStop, Velocity};

use crate::cast::*;

fn rooms(tasks: &str) -> (Simulation, Entity) {
    let mut sim = simulation(agents(&format!("{WALKER}\nnavigation = true"), &errand(tasks)));
    sim.world_mut().insert_subsystem(grid());
    let agent = put(&mut sim, "agent", 1.5, 1.5);
    (sim, agent)
}

/// Two rooms, and in the first a wall to walk round. Cells are a metre wide.
pub fn grid() -> NavGrid {
    let rows = ".....@....@.....\n".repeat(5) + &"..........@.....\n".repeat(3);
    let map = format!("type octile\nheight 8\nwidth 16\nmap\n{rows}");
    NavGrid::new(&GridMap::read(map.as_bytes()).unwrap(), 1.0).unwrap()
}

#[test]
fn move_to_walks_straight_and_ends_soon_after_arriving() {
    let (mut sim, agent) = one_agent(WALKER, &errand("{ move_to.goal.point = [15, 0] }"));
    let seconds = until(&mut sim, agent, "done");
    assert!((9.6..11.0).contains(&seconds), "{seconds}");
    assert!(position(&sim, agent).distance(Vec2::new(15.0, 0.0)) <= 0.5);
}

#[test]
fn move_to_keeps_its_speed_and_distance() {
    let task = "{ move_to = { goal.point = [15, 0], within = 5, speed = 0.5 } }";
    let (mut sim, agent) = one_agent(WALKER, &errand(task));
    let seconds = until(&mut sim, agent, "done");
    assert!((20.0..21.0).contains(&seconds), "{seconds}");
}

#[test]
fn move_to_navigates_round_a_wall_and_fails_where_no_way_leads() {
    let (mut sim, agent) = rooms("{ move_to.goal.point = [8.5, 1.5] }");
    assert!(until(&mut sim, agent, "done") > 6.5, "the way round is over 10 m long");
    assert!(position(&sim, agent).distance(Vec2::new(8.5, 1.5)) <= 0.5);
    let (mut sim, agent) = rooms("{ move_to.goal.point = [13.5, 1.5] }");
    assert!(until(&mut sim, agent, "failed") < 0.5);
}

#[test]
fn move_to_takes_its_goal_from_a_query_or_an_evaluator() {
    let catalog = agents(WALKER, &errand("{ move_to.goal.query = 'spot' }"));
    let mut sim =
        simulation(catalog.query_toml("spot", "current_location = true\noffset = [0, 4]"));
    let agent = put(&mut sim, "agent", 1.0, 1.0);
    until(&mut sim, agent, "done");
    assert!(position(&sim, agent).distance(Vec2::new(1.0, 5.0)) <= 0.5);

    let tree = "evaluators.friend.my_friend = true\n".to_owned()
        + &errand("{ move_to.goal.value = 'friend' }");
    let (mut sim, visitor) = one_agent(WALKER, &tree);
    let loner = put(&mut sim, "agent", -6.0, 0.0);
    sim.world_mut().insert(visitor, Friend(Some(loner))).unwrap();
    until(&mut sim, visitor, "done");
    assert!(position(&sim, visitor).distance(Vec2::new(-6.0, 0.0)) <= 0.5);
    assert_eq!(path(&sim, loner), "failed");
}

#[test]
fn an_interrupted_walk_ends() {
    let task = "{ move_to.goal.point = [8.5, 1.5] }";
    for (mut sim, agent) in [rooms(task), one_agent(WALKER, &errand(task))] {
        run(&mut sim, 2.0);
        sim.world_mut().signal(agent, Bell).unwrap();
        let called_at = position(&sim, agent);
        run(&mut sim, 10.0);
        assert!(position(&sim, agent).distance(called_at) < 1.0);
    }
}

#[test]
fn stand_gives_up_a_goal_from_elsewhere() {
    let traits = format!("{WALKER}\nnavigation.goal = [8.5, 1.5]");
    let mut sim = simulation(agents(&traits, &errand("{ stand = true }, { wait = 5 }")));
    sim.world_mut().insert_subsystem(grid());
    let agent = put(&mut sim, "agent", 1.5, 1.5);
    until(&mut sim, agent, "done");
    assert_eq!(sim.world().get::<Velocity>(agent).unwrap().0, Vec2::ZERO);
    assert_eq!(position(&sim, agent), Vec2::splat(1.5));
}

/// The stops that the agent heads for, each with where the agent then was.
fn legs(sim: &mut Simulation, agent: Entity, seconds: f32) -> Vec<(usize, Vec2)> {
    let frame = |_| {
        run(sim, DT);
        (sim.world().get::<NextStop>(agent).unwrap().index(), position(sim, agent))
    };
    let mut legs: Vec<_> = (0..(seconds / DT) as u32).map(frame).collect();
    legs.dedup_by_key(|leg| leg.0);
    legs
}

#[test]
fn follow_route_visits_each_stop_in_turn() {
    let stops = "stops = [{ point = [1.5, 6.5] }, { point = [8.5, 1.5] }]";
    let (mut sim, agent) = rooms(&format!("{{ follow_route = {{ {stops} }} }}"));
    let once = legs(&mut sim, agent, 30.0);
    assert!(once[1].1.distance(Vec2::new(1.5, 6.5)) <= 0.5, "{once:?}");
    assert!(once[2].1.distance(Vec2::new(8.5, 1.5)) <= 0.5, "{once:?}");
    assert_eq!(path(&sim, agent), "done");

    let (mut sim, agent) = rooms(&format!("{{ follow_route = {{ {stops}, repeat = true }} }}"));
    let order: Vec<_> = legs(&mut sim, agent, 45.0).iter().map(|leg| leg.0).collect();
    assert!(order.starts_with(&[0, 1, 0, 1, 0]), "{order:?}");
}

#[test]
fn follow_route_fails_at_a_stop_that_it_cannot_reach() {
    let (mut sim, agent) =
        rooms("{ follow_route.stops = [{ point = [1.5, 6.5] }, { point = [13.5, 1.5] }] }");
    until(&mut sim, agent, "failed");
    assert_eq!(sim.world().get::<NextStop>(agent).unwrap().index(), 1);
}

#[test]
fn follow_route_keeps_to_the_lanes_of_an_agent_that_follows_them() {
    let corner = "
        profiles.path = { speed_limit = 2, lanes = [{ width = 3, tags = ['pedestrian'], direction = 'both' }] }
        splines = [
            { name = 'east', profile = 'path', points = [[0, 0], [20, 0]] },
            { name = 'north', profile = 'path', points = [[20, 0], [20, 20]] },
        ]";
    let route = errand("{ follow_route.stops = [{ point = [20, 18] }, { point = [2, 0] }] }");
    let mut sim = simulation(agents(&format!("{WALKER}\nlane_following = true"), &route));
    let graph = mass_gameplay::ZoneShapes::from_toml(corner).unwrap().build().unwrap();
    sim.world_mut().insert_subsystem(graph);
    let agent = put(&mut sim, "agent", 1.0, 0.0);
    let mut furthest = 0.0_f32;
    for _ in 0..600 {
        run(&mut sim, DT);
        let at = position(&sim, agent);
        assert!(at.y.abs() < 2.0 || (at.x - 20.0).abs() < 2.0, "it cuts the corner at {at}");
        furthest = furthest.max(at.y);
    }
    assert!(furthest > 17.0 && position(&sim, agent).distance(Vec2::new(2.0, 0.0)) < 1.0);
    assert_eq!(path(&sim, agent), "done");
}
