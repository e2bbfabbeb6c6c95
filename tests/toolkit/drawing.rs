//! Debug shapes.

use mass::prelude::*;
use mass::{DebugCanvas, DebugFigure, DebugFilter, DebugLayer};

#[derive(Fragment)]
struct Spot(f32);

#[processor(manual, parallel)]
fn mark(entity: Entity, spot: &Spot, draw: DebugDraw) {
    if let Some(pen) = draw.pen_for("marks", entity) {
        pen.circle([spot.0, 0.0], 0.25).note(spot.0);
    }
}

fn row(count: usize) -> (Simulation, Vec<Entity>) {
    let mut sim = Simulation::builder().add::<mark>().threads(4).build().unwrap();
    let entities = sim.world_mut().spawn_batch((0..count).map(|x| Spot(x as f32)));
    (sim, entities)
}

fn watched(sim: &mut Simulation, wish: impl FnOnce(&mut DebugFilter)) -> DebugCanvas {
    let mut filter = DebugFilter::default();
    wish(&mut filter);
    let canvas = DebugCanvas::new(filter);
    sim.world_mut().set_debug_canvas(Some(canvas.clone()));
    sim.tick(0.1).unwrap();
    canvas
}

#[test]
fn a_category_is_known_before_it_is_wanted() {
    let canvas = watched(&mut row(10).0, |_| ());
    assert_eq!(canvas.take(), []);
    let known: Vec<_> = canvas.categories().map(|it| (it.name, it.per_entity)).collect();
    assert_eq!(known, [("marks", true)]);
}

#[test]
fn a_parallel_processor_draws_all_that_is_in_view_and_whoever_is_followed() {
    let (mut sim, entities) = row(5000);
    let canvas = watched(&mut sim, |filter| {
        filter.for_all.push("marks".into());
        filter.area = Some([[1000.0, -1.0], [3999.0, 1.0]]);
        filter.followed.push(entities[7]);
    });
    let (notes, circles): (Vec<_>, Vec<_>) =
        canvas.take().into_iter().partition(|it| matches!(it.figure, DebugFigure::Note { .. }));
    let mut drawn: Vec<_> = circles.iter().map(|it| it.entity.unwrap()).collect();
    drawn.sort();
    assert_eq!(drawn, [&entities[7..8], &entities[1000..4000]].concat());
    assert_eq!((notes.len(), &notes[0].figure), (1, &DebugFigure::Note { text: "7".into() }));
}

#[test]
fn a_full_canvas_counts_the_rest_and_keeps_room_for_the_followed() {
    let (mut sim, entities) = row(DebugCanvas::MAX_SHAPES + 100);
    let last = *entities.last().unwrap();
    let canvas = watched(&mut sim, |filter| {
        filter.for_all.push("marks".into());
        filter.followed.push(last);
    });
    assert_eq!(canvas.dropped(), 99);
    assert_eq!(canvas.take().iter().filter(|it| it.entity == Some(last)).count(), 2);
    assert_eq!(canvas.dropped(), 0);
}

#[test]
fn nothing_is_drawn_in_a_hidden_category_or_once_the_canvas_is_gone() {
    let (mut sim, entities) = row(3);
    let hidden = watched(&mut sim, |filter| {
        filter.followed.push(entities[0]);
        filter.hidden.push("marks".into());
    });
    assert_eq!(hidden.take(), []);

    let canvas = watched(&mut sim, |filter| filter.followed.push(entities[0]));
    assert_eq!(canvas.take().len(), 2);
    sim.world_mut().set_debug_canvas(None);
    sim.tick(0.1).unwrap();
    assert_eq!(canvas.take(), []);
    assert!(sim.world().debug_draw().pen("marks").is_none());
}

#[test]
fn a_painter_draws_on_request_and_shapes_that_are_not_finite_are_left_out() {
    let mut world = World::new();
    world.add_debug_painter(DebugLayer::Scenery, |_, draw| {
        let pen = draw.pen("fence").unwrap().colour(0xff0000);
        pen.rect([2.0, 0.0], [0.0, 1.0]).line([0.0, f32::NAN], [1.0, 1.0]);
        pen.circle([0.0, 0.0], f32::INFINITY);
    });
    let canvas = DebugCanvas::new(DebugFilter::default());
    world.debug_paint(DebugLayer::Overlay, &canvas);
    assert_eq!(canvas.take(), []);
    world.debug_paint(DebugLayer::Scenery, &canvas);
    let shapes: Vec<_> = canvas.take().into_iter().map(|it| (it.colour, it.figure)).collect();
    assert_eq!(shapes, [(Some(0xff0000), DebugFigure::Rect { min: [0.0; 2], max: [2.0, 1.0] })]);
}

#[test]
fn a_pen_outlives_the_canvas_that_its_processor_takes_away() {
    #[processor(manual)]
    fn saw_off(world: &mut World, draw: DebugDraw) {
        *world = World::new();
        world.spawn(Spot(f32::from(
            draw.pen("late").unwrap().text([0.0; 2], 1).sees([0.0; 2], [0.0; 2]),
        )));
    }
    let mut world = World::new();
    world.set_debug_canvas(Some(DebugCanvas::new(DebugFilter::default())));
    world.run::<saw_off>(0.1).unwrap();
    assert_eq!(world.query::<&Spot>().single().unwrap().0, 1.0);
}
