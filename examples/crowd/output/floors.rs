//! Draws the crowd in a level: the floors seen from above at a slant, each drawn over those below it.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use mass_gameplay::glam::{Vec2, Vec3, vec2};
use tiny_skia::{Color, FillRule, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

use super::picture::DESTINATION_COLOURS;
use crate::crowd::Sighting;
use crate::ground::Level;

const SIZE: [u32; 2] = [2000, 1250];
const MARGIN: f32 = 40.0;

/// Heights are drawn this many times as large, which opens the view between two floors.
const STRETCH: f32 = 1.6;

/// How thick a floor is drawn, and how tall an agent, in metres.
const SLAB: f32 = 0.35;
const BODY: f32 = 0.9;

/// The parts of the level that these many agents are in are drawn strongly, and the others faintly.
const MOST_SAMPLED: usize = 200;

const BACKDROP: Vec3 = Vec3::new(0.02, 0.03, 0.04);
/// The colours of the lowest floor and of the highest.
const LOWEST: Vec3 = Vec3::new(0.13, 0.17, 0.25);
const HIGHEST: Vec3 = Vec3::new(0.58, 0.60, 0.62);

enum Item<'a> {
    /// A polygon, and whether some agent can reach it.
    Floor(&'a [Vec3], bool),
    Agent(&'a Sighting),
    Goal(Vec3, usize),
}

/// From the world to pixels.
struct Camera {
    /// The direction on the ground that is drawn to the right.
    right: Vec2,
    scale: f32,
    shift: Vec2,
}

impl Camera {
    /// Of a few directions, the one from which the points are drawn largest.
    fn showing(points: &[Vec3]) -> Self {
        let room = vec2(SIZE[0] as f32, SIZE[1] as f32);
        let fitted = |right| {
            let plain = Self { right, scale: 1.0, shift: Vec2::ZERO };
            let seen = points.iter().map(|&it| plain.project(it));
            let (low, high) =
                seen.fold((Vec2::MAX, Vec2::MIN), |all, it| (all.0.min(it), all.1.max(it)));
            let scale = ((room - 2.0 * MARGIN) / (high - low).max(Vec2::ONE)).min_element();
            Self { right, scale, shift: (room - (low + high) * scale) / 2.0 }
        };
        let [a, b] = [vec2(0.94, 0.34), vec2(-0.34, 0.94)].map(fitted);
        if a.scale >= b.scale { a } else { b }
    }

    fn project(&self, point: Vec3) -> Vec2 {
        let ground = point.truncate();
        let up = 0.6 * ground.dot(self.right.perp()) + 0.8 * STRETCH * point.z;
        vec2(ground.dot(self.right), -up) * self.scale + self.shift
    }

    fn path(&self, points: impl IntoIterator<Item = Vec3>) -> Option<Path> {
        let mut path = PathBuilder::new();
        for Vec2 { x, y } in points.into_iter().map(|it| self.project(it)) {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        path.finish()
    }
}

fn paint(colour: Vec3, alpha: f32, is_smooth: bool) -> Paint<'static> {
    let [red, green, blue, alpha] = colour.extend(alpha).to_array().map(|it| (255.0 * it) as u8);
    let mut paint = Paint { anti_alias: is_smooth, ..Paint::default() };
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn colour_of(destination: usize) -> Vec3 {
    Vec3::from(
        [16, 8, 0]
            .map(|shift| f32::from((DESTINATION_COLOURS[destination] >> shift) as u8) / 255.0),
    )
}

pub fn draw(out: impl Write, level: &Level, crowd: &[Sighting], goals: &[Vec3]) -> Result<()> {
    let polygons: Vec<Vec<Vec3>> = level.mesh.polygons().map(|it| it.0).collect();
    let (corners, mut sides) = (polygons.concat(), BTreeMap::<[u32; 4], Vec<f32>>::new());
    let camera = Camera::showing(&corners);
    let (low, high) =
        corners.iter().fold((f32::MAX, f32::MIN), |all, it| (all.0.min(it.z), all.1.max(it.z)));
    let key = |a: Vec3, b: Vec3| [a.x, a.y, b.x, b.y].map(f32::to_bits);
    let sides_of = |corners: &[Vec3]| -> Vec<(Vec3, Vec3)> {
        corners.iter().copied().zip(corners.iter().copied().cycle().skip(1)).collect()
    };
    polygons
        .iter()
        .flat_map(|it| sides_of(it))
        .for_each(|(a, b)| sides.entry(key(a, b)).or_default().push(a.z));
    let is_border = |&(a, b): &(Vec3, Vec3)| {
        !sides.get(&key(b, a)).is_some_and(|all| all.iter().any(|z| (z - b.z).abs() < 1.0))
    };

    // One agent of each part of the level that has any.
    let mut parts: Vec<Vec3> = Vec::new();
    for place in crowd.iter().take(MOST_SAMPLED).map(|it| it.position.extend(it.height)) {
        parts.extend(parts.iter().all(|&it| !level.mesh.connects(it, place)).then_some(place));
    }
    let is_in_use =
        |corners: &[Vec3]| crowd.is_empty() || parts.iter().any(|&it| level.reaches(it, corners));
    let floors = polygons
        .iter()
        .map(|it| (it.iter().fold(f32::MAX, |z, it| z.min(it.z)), Item::Floor(it, is_in_use(it))));
    let agents = crowd.iter().map(|it| (it.height + 1.5, Item::Agent(it)));
    let goals = goals.iter().enumerate().map(|(nth, &it)| (f32::MAX, Item::Goal(it, nth)));
    let mut items: Vec<(f32, Item<'_>)> = floors.chain(agents).chain(goals).collect();
    items.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut pixmap = Pixmap::new(SIZE[0], SIZE[1]).context("the picture has no size")?;
    pixmap.fill(Color::from_rgba(BACKDROP.x, BACKDROP.y, BACKDROP.z, 1.0).unwrap_or(Color::BLACK));
    let fill = |pixmap: &mut Pixmap, path: Option<Path>, paint: Paint<'_>| {
        path.iter().for_each(|path| {
            pixmap.fill_path(path, &paint, FillRule::Winding, Transform::identity(), None)
        });
    };
    let stroke = |pixmap: &mut Pixmap, path: Option<Path>, colour: Vec3, width: f32| {
        let (paint, stroke) = (
            paint(colour, 1.0, true),
            Stroke { width, line_cap: tiny_skia::LineCap::Round, ..Stroke::default() },
        );
        path.iter().for_each(|path| {
            pixmap.stroke_path(path, &paint, &stroke, Transform::identity(), None)
        });
    };
    for (_, item) in items {
        match item {
            Item::Floor(corners, is_in_use) => {
                let middle = corners.iter().map(|it| it.z).sum::<f32>() / corners.len() as f32;
                let (colour, alpha) = (
                    LOWEST.lerp(HIGHEST, (middle - low) / (high - low).max(3.0)),
                    if is_in_use { 0.8 } else { 0.2 },
                );
                fill(
                    &mut pixmap,
                    camera.path(corners.iter().copied()),
                    paint(colour, alpha, false),
                );
                for (a, b) in sides_of(corners).into_iter().filter(|it| is_in_use && is_border(it))
                {
                    if camera.project(a).x < camera.project(b).x {
                        let slab = [a, b, b - Vec3::Z * SLAB, a - Vec3::Z * SLAB];
                        fill(&mut pixmap, camera.path(slab), paint(colour * 0.45, 1.0, false));
                    }
                    stroke(&mut pixmap, camera.path([a, b]), colour.lerp(Vec3::ONE, 0.35), 1.0);
                }
            }
            Item::Agent(agent) => {
                let (feet, width) =
                    (agent.position.extend(agent.height), (0.4 * camera.scale).clamp(1.5, 12.0));
                stroke(
                    &mut pixmap,
                    camera.path([feet, feet + Vec3::Z * BODY / STRETCH]),
                    colour_of(agent.destination.into()),
                    width,
                );
            }
            Item::Goal(place, destination) => {
                let Vec2 { x, y } = camera.project(place);
                stroke(&mut pixmap, PathBuilder::from_circle(x, y, 14.0), Vec3::ONE, 7.0);
                stroke(
                    &mut pixmap,
                    PathBuilder::from_circle(x, y, 14.0),
                    colour_of(destination),
                    4.0,
                );
            }
        }
    }

    let mut encoder = png::Encoder::new(out, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixmap.data())?;
    Ok(writer.finish()?)
}
