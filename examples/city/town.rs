//! The generated town: a gently bent grid of streets and avenues, made of zone shapes.

use mass_gameplay::prelude::*;
use mass_gameplay::{
    LaneDirection, LaneProfile, LaneTags, LightTiming, ZoneError, ZoneGraph, ZonePolygon,
    ZoneShapes, ZoneSpline,
};

/// From one junction to the next, in metres.
const BLOCK: f32 = 112.0;

/// From a corner of the sidewalks to the stop line, in metres.
const SETBACK: f32 = 3.5;

pub struct Town {
    pub graph: ZoneGraph,
    columns: i32,
    rows: i32,
}

fn profile(lanes_each_way: usize, speed_limit: f32) -> LaneProfile {
    let side = |direction| {
        let road = std::iter::repeat_n((3.2, LaneTags::VEHICLES, direction), lanes_each_way);
        let kerb =
            [(3.0, LaneTags::PEDESTRIAN, LaneDirection::Both), (2.6, LaneTags::PARKING, direction)];
        kerb.into_iter().chain(road)
    };
    let lanes = side(LaneDirection::Forward).chain(side(LaneDirection::Backward).rev());
    lanes.fold(LaneProfile::new(speed_limit), |it, (width, tags, way)| it.lane(width, tags, way))
}

/// The name and the profile of the nth street from the edge.
fn street(nth: i32) -> (&'static str, LaneProfile) {
    if nth % 3 == 1 { ("avenue", profile(2, 13.9)) } else { ("street", profile(1, 11.1)) }
}

fn half_width(nth: i32) -> f32 {
    street(nth).1.width() / 2.0
}

/// From the straight grid to the town.
pub fn bent(point: Vec2) -> Vec2 {
    let wave = |metres: f32, phase: f32| libm::sinf(metres / 190.0 + phase);
    point
        + Vec2::new(wave(point.y, 0.6 + point.x / 900.0), wave(point.x, 2.0 + point.y / 1100.0))
            * 22.0
}

impl Town {
    /// With at least that many junctions, all with lights.
    pub fn new(junctions: usize) -> Result<Self, ZoneError> {
        let rows = ((junctions as f32 * 0.75).sqrt().round() as i32).max(1);
        let columns = junctions.div_ceil(rows as usize).max(1) as i32;
        let mut shapes = ZoneShapes::default();
        for (name, profile) in [street(0), street(1)] {
            shapes = shapes.profile(name, profile);
        }
        let node = |x: i32, y: i32| Vec2::new(x as f32, y as f32) * BLOCK;
        for (along, count, across, name) in
            [(Vec2::X, columns, rows, "east"), (Vec2::Y, rows, columns, "north")]
        {
            for (line, nth) in (0..across).flat_map(|line| (-1..count).map(move |nth| (line, nth)))
            {
                // The first and the last lead out of town.
                let mark = |nth: i32, side: f32| match nth {
                    _ if nth < 0 || nth == count => nth as f32 * BLOCK + side * 0.25 * BLOCK,
                    _ => nth as f32 * BLOCK + side * (half_width(nth) + SETBACK),
                };
                let (start, end) = (mark(nth, 1.0), mark(nth + 1, -1.0));
                let point = |mark: f32| along * mark + (Vec2::ONE - along) * (line as f32 * BLOCK);
                let points =
                    [start, start.midpoint(end), end].map(|it| bent(point(it)).extend(0.0));
                let name = format!("{name}{line}.{}", nth + 1);
                shapes = shapes.spline(ZoneSpline::new(&name, street(line).0, points));
            }
        }
        for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
            let half = Vec2::new(half_width(x), half_width(y)) + SETBACK;
            let signs = [Vec2::ONE, Vec2::ONE.perp(), Vec2::NEG_ONE, Vec2::NEG_ONE.perp()];
            let corners = signs.map(|sign| bent(node(x, y) + half * sign));
            let offset = 9.0 * (x + 2 * y) as f32;
            let timing = LightTiming::default().green(24.0).offset(offset);
            shapes = shapes
                .polygon(ZonePolygon::new(&format!("junction{x}.{y}"), corners).lights(timing));
        }
        Ok(Self { graph: shapes.build()?, columns, rows })
    }

    /// The lowest and the highest corner of each block of houses, before it is [`bent`].
    pub fn blocks(&self) -> Vec<[Vec2; 2]> {
        let span = |nth: i32, count: i32| {
            let start = nth as f32 * BLOCK + if nth < 0 { 0.25 * BLOCK } else { half_width(nth) };
            let end = (nth + 1) as f32 * BLOCK
                - if nth + 1 == count { 0.25 * BLOCK } else { half_width(nth + 1) };
            (start, end)
        };
        let cells = (-1..self.rows).flat_map(|y| (-1..self.columns).map(move |x| (x, y)));
        let spans = cells.map(|(x, y)| (span(x, self.columns), span(y, self.rows)));
        spans.map(|(x, y)| [Vec2::new(x.0, y.0), Vec2::new(x.1, y.1)]).collect()
    }
}
