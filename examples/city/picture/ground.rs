//! Houses, streets and lights.

use mass::Random;
use mass_gameplay::prelude::*;
use mass_gameplay::{Lane, LaneTags, Light, TrafficLights, ZoneGraph};

use super::view::{Colour, View};
use crate::town::bent;

pub const GROUND: Colour = [226, 231, 214];
const ASPHALT: Colour = [66, 71, 82];
const BUS_LANE: Colour = [104, 70, 74];
const PARKING: Colour = [88, 93, 104];
const PAVING: Colour = [206, 203, 196];
const MARKING: Colour = [232, 232, 226];
const LAWN: Colour = [184, 211, 160];
const TREES: [Colour; 2] = [[124, 170, 112], [104, 154, 104]];
const ROOFS: [Colour; 4] = [[231, 214, 196], [222, 196, 176], [238, 228, 212], [212, 186, 170]];

/// From this many pixels to a metre, markings are drawn.
pub const CLOSE: f32 = 3.0;

fn plot(view: &mut View, low: Vec2, high: Vec2, colour: Colour) {
    let corners = [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)];
    let sides = (0..4).flat_map(|nth| {
        (0..4).map(move |step| corners[nth].lerp(corners[(nth + 1) % 4], step as f32 / 4.0))
    });
    view.fill(sides.map(bent), colour);
}

/// What lies under the streets: paved junctions, and blocks of houses round a yard or of park.
pub fn draw_blocks(view: &mut View, graph: &ZoneGraph, blocks: &[[Vec2; 2]]) {
    for area in graph.areas() {
        view.fill(area.outline.iter().copied(), PAVING);
    }
    for (seed, &[low, high]) in (0..).zip(blocks) {
        let mut random = Random::new(seed);
        let (park, lots) = (random.chance(0.14), ((high - low) / 15.0).round().max(Vec2::ONE));
        plot(view, low - 1.0, high + 1.0, PAVING);
        plot(view, low + 1.0, high - 1.0, LAWN);
        let size = (high - low - 2.0) / lots;
        for (x, y) in
            (0..lots.y as u32).flat_map(|y| (0..lots.x as u32).map(move |x| (x as f32, y as f32)))
        {
            let corner = low + 1.0 + size * Vec2::new(x, y);
            if !park && (x == 0.0 || y == 0.0 || x + 1.0 == lots.x || y + 1.0 == lots.y) {
                plot(view, corner, corner + size, [186, 168, 154]);
                plot(view, corner + 0.3, corner + size - 0.3, ROOFS[random.below(ROOFS.len())]);
            } else {
                for _ in 0..random.below(3) {
                    let spot = corner
                        + size * Vec2::new(random.range(0.25..0.75), random.range(0.25..0.75));
                    view.disc(bent(spot), random.range(2.0..4.0), TREES[random.below(2)]);
                }
            }
        }
    }
}

fn line(lane: &Lane) -> impl Iterator<Item = Vec2> {
    lane.shape().map(Vec3::truncate)
}

/// The line that many metres to the left of the lane's own.
fn beside(lane: &Lane, left: f32) -> impl Iterator<Item = Vec2> {
    let steps = (lane.length() / 2.0) as u32 + 1;
    let point =
        move |nth: u32| lane.at(lane.length() * nth as f32 / steps as f32).moved(Vec3::Y * left);
    (0..=steps).map(move |nth| point(nth).position.truncate())
}

pub fn draw_streets(view: &mut View, graph: &ZoneGraph, lights: &TrafficLights) {
    let tagged = |tags: LaneTags| {
        let once = graph.lanes().filter(|(id, lane)| lane.opposite().is_none_or(|back| *id < back));
        once.map(|it| it.1).filter(move |lane| lane.tags().intersects(tags))
    };
    let is = |lane: &Lane, tags| lane.tags().contains(tags);
    // From afar, streets are drawn wider than they are.
    let (close, least) = (view.scale >= CLOSE, 2.2 / view.scale);

    for lane in tagged(LaneTags::PEDESTRIAN).filter(|lane| !is(lane, LaneTags::CROSSING)) {
        view.line(line(lane), lane.width().max(least), None, PAVING);
    }
    for lane in tagged(LaneTags::PARKING) {
        view.line(line(lane), lane.width() + 0.1, None, PARKING);
    }
    for lane in tagged(LaneTags::VEHICLES) {
        let usual = is(lane, LaneTags::CAR) || is(lane, LaneTags::JUNCTION);
        let overlap = if is(lane, LaneTags::JUNCTION) { 0.8 } else { 0.1 };
        view.line(
            line(lane),
            (lane.width() + overlap).max(least),
            None,
            if usual { ASPHALT } else { BUS_LANE },
        );
    }
    for lane in tagged(LaneTags::CROSSING) {
        view.line(line(lane), lane.width() + 1.0, None, ASPHALT);
    }
    if !close {
        return;
    }
    for lane in tagged(LaneTags::VEHICLES).filter(|lane| !is(lane, LaneTags::JUNCTION)) {
        let between =
            lane.left().is_some_and(|left| graph[left].tags().intersects(LaneTags::VEHICLES));
        view.line(beside(lane, lane.width() / 2.0), 0.14, between.then_some([3.0, 4.0]), MARKING);
    }
    for lane in tagged(LaneTags::CROSSING) {
        view.line(line(lane), lane.width() - 0.4, Some([0.55, 0.55]), [196, 198, 200]);
    }
    // A lane's bar is green if any of its lights is.
    for lane in tagged(LaneTags::VEHICLES) {
        let shown: Vec<_> = lane.next().iter().map(|&next| lights.at(&graph[next])).collect();
        let colour = match () {
            () if shown.iter().all(|&light| light == Light::Off) => continue,
            () if shown.iter().any(|light| light.is_open()) => [60, 220, 110],
            () if shown.contains(&Light::Yellow) => [255, 200, 40],
            () => [255, 64, 56],
        };
        let end = lane.at(lane.length());
        view.rectangle(
            end.position.truncate(),
            end.forward,
            Vec2::new(0.6, lane.width() - 0.4),
            colour,
        );
    }
}
