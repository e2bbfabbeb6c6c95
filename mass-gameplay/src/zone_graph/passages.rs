//! The ways across a walking area, from each lane that ends there to each other one.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::builder::{GraphBuilder, curve};
use super::{Lane, LaneId, LaneTags};
use crate::limits::ARMS;

/// The width of a way across, in metres.
const WIDTH: f32 = 2.0;

/// A way that starts at a crossing leads straight on for this many metres, so that people wait
/// clear of the road.
const KERB: f32 = 1.5;

/// Whether the point is inside, by the even-odd rule.
pub(super) fn encloses(outline: &[Vec2], point: Vec2) -> bool {
    let crosses = |(a, b): &(&Vec2, &Vec2)| {
        (a.y > point.y) != (b.y > point.y)
            && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
    };
    outline.iter().zip(outline.iter().cycle().skip(1)).filter(crosses).count() % 2 == 1
}

impl GraphBuilder {
    /// Adds a two-way lane between each pair of the `arriving` lanes, which are two-way lanes that
    /// end at the area. The new lanes keep inside the outline as well as they can.
    pub(super) fn add_passages(
        &mut self,
        name: &str,
        outline: &[Vec2],
        arriving: &[LaneId],
    ) -> Result<(), String> {
        if arriving.len() > ARMS {
            return Err(format!("more than {ARMS} lanes meet in the walking area `{name}`"));
        }
        let name: Arc<str> = name.into();
        for (nth, &a) in arriving.iter().enumerate() {
            for &b in &arriving[..nth] {
                let (from, to) = (&self.lanes[a.index()], &self.lanes[b.index()]);
                let (Some(a_back), Some(b_back)) = (from.opposite, to.opposite) else { continue };
                let shape = passage_shape(from, to, outline);
                let tags = LaneTags::PEDESTRIAN | LaneTags::JUNCTION;
                let (heading, speed) = (from.end().forward, from.speed_limit);
                let lane = Lane::new(name.clone(), &shape, heading, WIDTH, speed, tags);
                let [there, back] = self.add_two_way(lane)?;
                for (from, to) in [(a, there), (there, b_back), (b, back), (back, a_back)] {
                    self.link(from, to);
                }
            }
        }
        Ok(())
    }
}

fn passage_shape(from: &Lane, to: &Lane, outline: &[Vec2]) -> Vec<Vec3> {
    let (start, end) = (from.end(), to.end());
    let span = start.position.distance(end.position);
    let handle = |lane: &Lane, share: f32| {
        let least = if lane.tags.contains(LaneTags::CROSSING) { KERB } else { 0.0 };
        lane.end().forward * (span * share).max(least)
    };
    let bent = |(a, b)| curve(start.position, handle(from, a), -handle(to, b), end.position);
    let shares = [(0.3, 0.3), (0.1, 0.1), (0.5, 0.5), (0.6, 0.1), (0.1, 0.6), (0.0, 0.0)];
    // The share that lies outside is counted in tenths, since the candidates differ in their number
    // of points.
    let outside = |shape: &Vec<Vec3>| {
        let middles = shape.array_windows().map(|&[a, b]| a.midpoint(b).truncate());
        10 * middles.filter(|&it| !encloses(outline, it)).count() / (shape.len() - 1)
    };
    let tried = if (3..=4 * ARMS).contains(&outline.len()) { &shares[..] } else { &shares[..1] };
    match tried {
        [only] => bent(*only),
        _ => tried.iter().copied().map(bent).min_by_key(outside).unwrap_or_default(),
    }
}
