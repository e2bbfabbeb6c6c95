//! The debug shapes of Mass as Bevy's gizmos.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use bevy::prelude::*;
use mass::{DebugCanvas, DebugFigure, DebugFilter, DebugLayer, DebugShape};
use mass_gameplay::NavMesh;

use crate::prelude::{MassTransform, MassVec2, MassWorld};
use crate::tracks::Tracks;
use crate::{Mass, ToBevy};

/// Shapes lie this many metres above the ground, which would hide them.
const LIFT: f32 = 0.1;

/// How often the scenery is painted again.
const SCENERY_INTERVAL: Duration = Duration::from_secs(2);

/// Its shapes are flat, so the mesh is drawn from its polygons, with their heights.
const NAVIGATION_MESH: &str = "navigation mesh";

/// While this resource exists, the [debug shapes](mass::DebugDraw) that its filter wants are drawn as gizmos.
///
/// By default it draws only shapes that belong to no entity, such as the navigation mesh. List
/// entities to draw in `followed`, categories to draw for every entity (such as `"routes"`) in
/// `for_all`, and categories to omit in `hidden`. Shapes are flat: they lie at the height of their
/// entity, or else at zero. The debugger's page uses the same canvas, so use one of the two at a
/// time.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct DebugGizmos(DebugFilter);

/// What is drawn, while anything is wanted.
#[derive(Resource, Default)]
pub(crate) struct Sketching(Option<Sketch>);

/// Of several frames in one picture, only the last one's shapes are shown.
pub(crate) fn wipe(sketching: Res<Sketching>) {
    sketching.0.iter().for_each(|it| drop(it.canvas.take()));
}

struct Sketch {
    /// Where the processors draw.
    canvas: DebugCanvas,
    frame: u32,
    shapes: Vec<DebugShape>,
    painted_at: Option<Duration>,
    scenery: Vec<DebugShape>,
    polygons: Vec<Vec<Vec3>>,
}

fn painted(world: &MassWorld, layer: DebugLayer, filter: &DebugFilter) -> Vec<DebugShape> {
    let mut filter = filter.clone();
    filter.hidden.push(NAVIGATION_MESH.to_owned());
    let canvas = DebugCanvas::new(filter);
    world.debug_paint(layer, &canvas);
    canvas.take()
}

impl Sketch {
    fn paint_scenery(&mut self, world: &MassWorld, filter: &DebugFilter) {
        self.scenery = painted(world, DebugLayer::Scenery, filter);
        let mesh = world
            .subsystem::<NavMesh>()
            .filter(|_| filter.hidden.iter().all(|it| it != NAVIGATION_MESH));
        let polygons = mesh.into_iter().flat_map(NavMesh::polygons).take(DebugCanvas::MAX_SHAPES);
        self.polygons = polygons
            .map(|(corners, _)| corners.iter().map(|it| it.to_bevy() + Vec3::Y * LIFT).collect())
            .collect();
    }
}

pub(crate) fn draw(
    mut mass: Mass,
    wanted: Option<Res<DebugGizmos>>,
    (tracks, time): (Res<Tracks>, Res<Time<Real>>),
    mut sketching: ResMut<Sketching>,
    mut gizmos: Gizmos,
) {
    let sketch = &mut sketching.0;
    if sketch
        .take_if(|it| wanted.as_ref().is_none_or(|wanted| *it.canvas.filter() != wanted.0))
        .is_some()
    {
        mass.set_debug_canvas(None);
    }
    let Some(wanted) = wanted else { return };
    let sketch = sketch.get_or_insert_with(|| {
        let canvas = DebugCanvas::new(wanted.0.clone());
        mass.set_debug_canvas(Some(canvas.clone()));
        Sketch {
            canvas,
            frame: tracks.frame,
            shapes: Vec::new(),
            painted_at: None,
            scenery: Vec::new(),
            polygons: Vec::new(),
        }
    });
    if std::mem::replace(&mut sketch.frame, tracks.frame) != tracks.frame {
        sketch.shapes = sketch.canvas.take();
    }
    if sketch.painted_at.is_none_or(|it| time.elapsed() > it + SCENERY_INTERVAL) {
        sketch.painted_at = Some(time.elapsed());
        sketch.paint_scenery(&mass, &wanted);
    }
    for corners in &sketch.polygons {
        gizmos.lineloop(corners.iter().copied(), colour(NAVIGATION_MESH, None));
    }
    for shape in sketch.scenery.iter().chain(&sketch.shapes).chain(&painted(
        &mass,
        DebugLayer::Overlay,
        &wanted,
    )) {
        let height = shape
            .entity
            .and_then(|it| mass.get::<MassTransform>(it))
            .map_or(0.0, |it| it.position.z);
        draw_shape(&mut gizmos, shape, height + LIFT);
    }
}

/// Without a colour of its own, a shape has a hue from the name of its category.
fn colour(category: &str, rgb: Option<u32>) -> Color {
    match rgb.map(u32::to_be_bytes) {
        Some([_, red, green, blue]) => Color::srgb_u8(red, green, blue),
        None => Hsla::sequential_dispersed(category.bytes().map(u32::from).sum()).into(),
    }
}

fn draw_shape(gizmos: &mut Gizmos, shape: &DebugShape, height: f32) {
    let (colour, place) = (colour(shape.category, shape.colour), |at: [f32; 2]| {
        MassVec2::from(at).extend(height).to_bevy()
    });
    let flat = |at| Isometry3d::new(place(at), Quat::from_rotation_x(-FRAC_PI_2));
    match shape.figure {
        DebugFigure::Line { from, to } => gizmos.line(place(from), place(to), colour),
        DebugFigure::Arrow { from, to } => _ = gizmos.arrow(place(from), place(to), colour),
        DebugFigure::Rect { min, max } => {
            gizmos.lineloop([min, [max[0], min[1]], max, [min[0], max[1]]].map(place), colour)
        }
        DebugFigure::Circle { centre, radius } => _ = gizmos.circle(flat(centre), radius, colour),
        DebugFigure::Text { at, ref text } => gizmos.text(flat(at), text, 0.3, Vec2::ZERO, colour),
        _ => {}
    }
}
