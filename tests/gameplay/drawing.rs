//! What the built-in traits draw for a debugger.

use mass::prelude::*;
use mass::{DebugCanvas, DebugFigure, DebugFilter, DebugLayer};
use mass_gameplay::prelude::*;
use mass_gameplay::{Frustum, GridMap, MoveTarget, NavGoal, NavGrid, Viewer, Viewers, Walls};

const WALKER: &str = "movement = true\nsteering = true\navoidance = true\n";

fn simulation(catalog: Catalog) -> Simulation {
    Simulation::builder().plugin(catalog.build().unwrap()).build().unwrap()
}

fn following(entities: &[Entity]) -> DebugCanvas {
    let mut filter = DebugFilter::default();
    filter.followed.extend(entities);
    DebugCanvas::new(filter)
}

fn figures(canvas: &DebugCanvas, category: &str) -> Vec<DebugFigure> {
    canvas.take().into_iter().filter(|it| it.category == category).map(|it| it.figure).collect()
}

fn painted(sim: &Simulation, layer: DebugLayer, of: &[Entity], category: &str) -> Vec<DebugFigure> {
    let canvas = following(of);
    sim.world().debug_paint(layer, &canvas);
    figures(&canvas, category)
}

fn strokes(figures: &[DebugFigure]) -> Vec<(Vec2, Vec2)> {
    let ends = |figure: &DebugFigure| match *figure {
        DebugFigure::Line { from, to } | DebugFigure::Arrow { from, to } => {
            Some((from.into(), to.into()))
        }
        _ => None,
    };
    figures.iter().filter_map(ends).collect()
}

#[test]
fn the_boxes_of_the_walls_cover_each_blocked_cell_once() {
    let mut sim = simulation(Catalog::new());
    let blocked = |x: u32, y: u32| x < 3 || Random::new(u64::from(x * 20 + y)).f32() < 0.4;
    sim.world_mut().insert_subsystem(Walls::grid(Vec2::new(-4.0, 6.0), 2.0, 13, 9, blocked));
    let boxes = painted(&sim, DebugLayer::Scenery, &[], "walls");
    for (x, y) in (0..13).flat_map(|x| (0..9).map(move |y| (x, y))) {
        let middle = Vec2::new(-3.0 + 2.0 * x as f32, 7.0 + 2.0 * y as f32);
        let covers = |it: &&DebugFigure| matches!(**it, DebugFigure::Rect { min, max } if middle.clamp(min.into(), max.into()) == middle);
        assert_eq!(boxes.iter().filter(covers).count(), usize::from(blocked(x, y)), "{x}, {y}");
    }
}

#[test]
fn a_route_leads_round_the_wall_from_the_agent_to_its_goal() {
    let map = "type octile\nheight 5\nwidth 9\nmap\n....@....\n....@....\n....@....\n.........\n.........\n";
    for method in ["path", "flow_field"] {
        let config = format!("{WALKER}navigation.method = '{method}'");
        let mut sim = simulation(Catalog::new().config_toml("it", &config));
        let grid = NavGrid::new(&GridMap::read(map.as_bytes()).unwrap(), 1.0).unwrap();
        sim.world_mut().insert_subsystem(grid);
        let (start, goal) = (Vec2::new(1.5, 0.5), Vec2::new(7.5, 0.5));
        let spawn = Spawn::of("it").with(NavGoal::to(goal));
        let agent = spawn.at(sim.world_mut(), &[Transform::at(start.extend(0.0))]).unwrap();
        sim.tick(0.01).unwrap();

        let route = strokes(&painted(&sim, DebugLayer::Overlay, &agent, "routes"));
        assert!(route[0].0.distance(start) < 0.1 && route.last().unwrap().1 == goal, "{route:?}");
        assert!(route.windows(2).all(|pair| pair[0].1 == pair[1].0));
        assert!(route.iter().any(|stroke| stroke.1.y >= 3.0), "{route:?}");
        assert_eq!(painted(&sim, DebugLayer::Overlay, &[], "routes"), []);
    }
}

#[test]
fn a_move_target_is_drawn_from_its_agent() {
    let mut sim = simulation(Catalog::new().config_toml("it", WALKER));
    let agent = Spawn::of("it").with(MoveTarget::to(Vec2::Y)).one(sim.world_mut()).unwrap();
    let target = painted(&sim, DebugLayer::Overlay, &[agent], "move targets");
    assert_eq!(strokes(&target), [(Vec2::ZERO, Vec2::Y)]);
}

#[test]
fn the_active_states_are_a_note() {
    let tree = "[[states]]\nname = 'rest'\n[[states.states]]\nname = 'sit'\ntasks = [{ wait = 5 }]";
    let catalog = Catalog::new().state_tree_toml("idler", tree);
    let mut sim = simulation(catalog.config_toml("it", &format!("{WALKER}state_tree = 'idler'")));
    let agent = Spawn::of("it").one(sim.world_mut()).unwrap();
    sim.tick(0.1).unwrap();
    let note = DebugFigure::Note { text: "idler: rest/sit".into() };
    assert!(painted(&sim, DebugLayer::Overlay, &[agent], "states").contains(&note));
}

#[test]
fn a_viewer_is_drawn_with_the_wedge_that_it_sees() {
    let (mut sim, mut viewers) = (simulation(Catalog::new()), Viewers::default());
    let frustum = Frustum::new(Vec3::Y, 90.0, 60.0).unwrap();
    viewers.set(0, Viewer::at(Vec3::Z).seeing(frustum)).unwrap();
    sim.world_mut().insert_subsystem(viewers);
    let wedge = strokes(&painted(&sim, DebugLayer::Overlay, &[], "viewers"));
    assert_eq!(wedge.iter().filter(|stroke| stroke.0 == Vec2::ZERO).count(), 2);
    assert!(wedge.iter().all(|stroke| stroke.1.y >= stroke.1.x.abs()));
}

#[test]
fn avoidance_draws_the_push_between_two_who_touch() {
    let mut sim = simulation(Catalog::new().config_toml("it", WALKER));
    let places = [0.0, 0.3, 50.0].map(|x| Transform::at(Vec3::X * x));
    let agents = Spawn::of("it").at(sim.world_mut(), &places).unwrap();
    let canvas = following(&agents[1..]);
    sim.world_mut().set_debug_canvas(Some(canvas.clone()));
    sim.tick(0.02).unwrap();
    let pushes = strokes(&figures(&canvas, "avoidance forces"));
    assert!(matches!(pushes[..], [(from, to)] if from.x == 0.3 && to.x > 0.3), "{pushes:?}");
}
