//! Walls as a hard constraint.

use mass::prelude::*;
use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Velocity, WallEdge, WallEdges, Walls};

use crate::walkers::*;

fn walled(walls: Walls) -> Simulation {
    builder().subsystem(walls).build().unwrap()
}

fn walls(sim: &mut Simulation) -> &mut Walls {
    sim.world_mut().subsystem_mut().unwrap()
}

#[test]
fn no_agent_leaves_a_packed_triangle_at_any_step_length() {
    let corners = [vec2(0.0, 0.0), vec2(6.0, 0.5), vec2(0.3, 1.9)];
    let edges = [0, 1, 2].map(|i| WallEdge::new(corners[i], corners[(i + 1) % 3]));
    for dt in [0.0, DT, 0.3, 2.0, 20.0] {
        let (mut sim, mut random) = (street(), Random::new(1));
        edges.iter().for_each(|&edge| assert!(walls(&mut sim).add_edge(edge)));
        let mut far = || vec2(random.range(-50.0..50.0), random.range(-50.0..50.0));
        let all: Vec<_> =
            (0..60).map(|_| send(&mut sim, "person", vec2(1.0, 0.8), far())).collect();
        for _ in 0..if dt < 1.0 { 60 } else { 6 } {
            sim.tick(dt).unwrap();
            for point in all.iter().map(|&agent| at(&sim, agent)) {
                let inside = |it: &WallEdge| (it.end - it.start).perp_dot(point - it.start) > 0.0;
                assert!(edges.iter().all(inside), "{point} at a step of {dt}");
            }
        }
    }
}

#[test]
fn no_disc_slips_between_cells_that_touch_at_a_corner() {
    let walls = Walls::grid(vec2(-4.0, -4.0), 0.5, 16, 16, |x, y| x == y);
    let mut random = Random::new(2);
    for radius in [0.0, 0.05, 0.2, 0.4] {
        let mut point = vec2(2.0, -2.0);
        for _ in 0..200 {
            let aim = vec2(random.range(-6.0..6.0), random.range(-6.0..6.0));
            point = walls.slide(point, aim, radius);
            assert!((point.x * 2.0).floor() > (point.y * 2.0).floor(), "{point}");
            assert!(point.abs().max_element() < 4.0, "{point}");
        }
    }
}

#[test]
fn an_agent_slides_along_a_wall_and_loses_the_speed_into_it() {
    let mut sim = walled(Walls::grid(Vec2::ZERO, 1.0, 20, 4, |_, y| y == 2));
    let puck = put(&mut sim, "puck", vec2(2.0, 1.0));
    set(&mut sim, puck, Velocity(Vec2::ONE));
    run(&mut sim, 5.0);
    assert!(at(&sim, puck).distance(vec2(7.0, 1.8)) < 0.01);
    assert!(get::<Velocity>(&sim, puck).0.distance(Vec2::X) < 0.01);
    let edges = get::<WallEdges>(&sim, puck);
    assert!(matches!(edges.as_slice(), [edge, ..] if edge.start.y == 2.0 && edge.end.y == 2.0));
}

#[test]
fn a_change_to_the_walls_holds_from_the_next_frame() {
    let mut sim = walled(Walls::grid(Vec2::ZERO, 1.0, 12, 1, |_, _| false));
    let agent = send(&mut sim, "walker", vec2(4.5, 0.5), vec2(11.0, 0.5));
    sim.tick(DT).unwrap();
    let gate = WallEdge::new(vec2(8.0, 0.0), vec2(8.0, 1.0));
    assert!(walls(&mut sim).set_blocked(5, 0, true) && walls(&mut sim).add_edge(gate));
    run(&mut sim, 5.0);
    assert!((at(&sim, agent).x - 4.8).abs() < 0.01);
    assert!(walls(&mut sim).set_blocked(5, 0, false));
    run(&mut sim, 5.0);
    assert!((at(&sim, agent).x - 7.8).abs() < 0.01);
    assert!(walls(&mut sim).remove_edge(gate));
    run(&mut sim, 5.0);
    assert!(!get::<MoveTarget>(&sim, agent).is_moving());
    assert_eq!(*walls(&mut sim), Walls::grid(Vec2::ZERO, 1.0, 12, 1, |_, _| false));
}

#[test]
fn an_agent_in_a_cell_that_is_blocked_is_put_out_and_stays_there() {
    let mut sim = walled(Walls::grid(Vec2::ZERO, 1.0, 5, 5, |_, _| false));
    let agent = put(&mut sim, "person", vec2(2.9, 2.5));
    run(&mut sim, 0.1);
    walls(&mut sim).set_blocked(2, 2, true);
    let trace = watch(&mut sim, 2.0, |sim| at(sim, agent));
    assert!(trace.iter().all(|point| point.distance(vec2(3.25, 2.5)) < 0.1), "{trace:?}");
}

#[test]
fn what_cannot_be_a_wall_is_refused() {
    let mut walls = Walls::grid(Vec2::ZERO, 1.0, 2, 2, |_, _| false);
    let before = walls.clone();
    assert!(!walls.set_blocked(2, 0, true) && !walls.set_blocked(0, u32::MAX, true));
    assert!(!walls.add_edge(WallEdge::new(Vec2::NAN, Vec2::X)));
    assert!(!walls.add_edge(WallEdge::new(Vec2::X, Vec2::splat(1e9))));
    assert!(!walls.remove_edge(WallEdge::new(Vec2::X, Vec2::Y)));
    assert_eq!(walls, before);
}

#[test]
fn a_disc_exactly_on_the_face_of_a_wall_comes_off_it_on_the_free_side() {
    let walls = Walls::grid(Vec2::ZERO, 1.0, 4, 4, |x, y| (x, y) == (1, 1));
    for start in [vec2(0.0, 0.0), vec2(0.0, 2.5), vec2(2.5, 0.0), vec2(2.0, 1.5), vec2(1.5, 2.0)] {
        for step in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            let end = walls.slide(start, start + step * 0.05, 0.2);
            assert_eq!(end.floor(), start.floor(), "from {start} by {step}");
            assert!(end.fract().min_element() > 0.19, "from {start} by {step} to {end}");
        }
    }
}

#[test]
fn the_way_out_of_a_blocked_cell_leads_through_no_other_wall() {
    let diagonal = Walls::grid(Vec2::ZERO, 1.0, 3, 3, |x, y| ![(0, 1), (2, 2)].contains(&(x, y)));
    let point = vec2(1.9, 1.9);
    assert_eq!(diagonal.slide(point, point, 0.2).floor(), vec2(0.0, 1.0));

    let mut fenced = Walls::grid(Vec2::ZERO, 1.0, 3, 1, |x, _| x == 1);
    fenced.add_edge(WallEdge::new(vec2(2.0, 0.0), vec2(2.0, 1.0)));
    let point = vec2(1.7, 0.5);
    assert_eq!(fenced.slide(point, point, 0.2), vec2(0.8, 0.5));
}

#[test]
fn a_step_of_any_length_ends_before_the_first_wall() {
    let walls = Walls::grid(Vec2::ZERO, 1.0, 300, 300, |x, _| x == 9);
    for metres in [1e2, 1e5, 1e12, 1e30] {
        let end = walls.slide(vec2(1.5, 1.5), Vec2::new(metres, metres / 1e3), 0.2);
        assert!((1.0..9.0).contains(&end.x), "{end} by {metres}");
    }
}

#[test]
fn an_agent_that_was_nowhere_finds_the_walls_again() {
    let mut sim = walled(Walls::grid(Vec2::ZERO, 1.0, 9, 9, |_, _| false));
    let agent = put(&mut sim, "person", Vec2::NAN);
    sim.tick(DT).unwrap();
    set(&mut sim, agent, Transform::at(Vec3::new(4.0, 0.3, 0.0)));
    sim.tick(DT).unwrap();
    assert_eq!(get::<WallEdges>(&sim, agent).as_slice().len(), 1);
}

#[test]
fn saved_walls_whose_cells_do_not_fit_their_size_are_refused() {
    let saved = serde_json::to_string(&Walls::grid(Vec2::ZERO, 1.0, 2, 1, |_, _| true)).unwrap();
    for (right, wrong) in [("[2,1]", "[2147483647,9]"), ("[2,1]", "[-2,-1]"), (":1.0", ":0.0")] {
        let error = serde_json::from_str::<Walls>(&saved.replace(right, wrong)).unwrap_err();
        assert!(error.to_string().contains("grid of walls"), "{error}");
    }
}
