//! One lane: its shape, and what it is linked to.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::conflicts::Hairpin;
use super::{LaneTags, LightLink};
use crate::Transform;
use crate::floors::ranking_distance_squared;

/// A lane's heading starts to turn this many metres before a corner, and ends as many after it.
const CORNER_ROUNDING: f32 = 1.5;

/// Points that are less than this many metres apart are merged.
const MERGE_DISTANCE: f32 = 0.02;

/// A lane of one [`ZoneGraph`](crate::ZoneGraph). Index the graph with it; another graph may
/// panic, there and in its methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LaneId(pub(crate) u32);

impl LaneId {
    /// Its position among the graph's lanes, for tables of your own.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place on the centre line of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LanePoint {
    /// The lane.
    pub lane: LaneId,
    /// The metres from its start.
    pub along: f32,
}

#[derive(Clone, Copy, Debug)]
struct Knot {
    at: Vec3,
    heading: Vec2,
    along: f32,
}

impl Knot {
    #[inline]
    fn towards(&self, b: &Self, along: f32) -> Transform {
        let share = ((along - self.along) / (b.along - self.along)).clamp(0.0, 1.0);
        let forward = if self.heading == b.heading {
            self.heading
        } else {
            (self.heading + (b.heading - self.heading) * share).normalize_or(self.heading)
        };
        Transform { position: self.at + (b.at - self.at) * share, forward }
    }
}

/// A copy of what a driver needs of one straight piece of a lane. The lanes of a large city do not
/// fit the processor's cache, and a vehicle stays on a piece for many frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LanePiece {
    lane: LaneId,
    knots: [Knot; 2],
    pub speed_limit: f32,
    pub hairpin: Option<Hairpin>,
}

impl LanePiece {
    pub fn of(lane: &Lane, place: LanePoint) -> Self {
        let ((&a, &b), speed_limit) = (lane.piece(place.along), lane.speed_limit);
        Self { lane: place.lane, knots: [a, b], speed_limit, hairpin: lane.hairpin }
    }

    #[inline]
    pub fn has(&self, LanePoint { lane, along }: LanePoint) -> bool {
        lane == self.lane && self.knots[0].along <= along && along < self.knots[1].along
    }

    /// As [`Lane::at`].
    #[inline]
    pub fn at(&self, along: f32) -> Transform {
        self.knots[0].towards(&self.knots[1], along)
    }
}

/// A strip of ground with one direction.
#[derive(Clone, Debug)]
pub struct Lane {
    pub(super) name: Arc<str>,
    pub(super) tags: LaneTags,
    pub(super) width: f32,
    pub(super) speed_limit: f32,
    length: f32,
    /// At least two, each further along than the last.
    knots: Vec<Knot>,
    pub(super) next: Vec<LaneId>,
    pub(super) previous: Vec<LaneId>,
    pub(super) left: Option<LaneId>,
    pub(super) right: Option<LaneId>,
    pub(super) opposite: Option<LaneId>,
    pub(super) light: Option<LightLink>,
    pub(super) yields_to: Vec<LaneId>,
    /// The indexes of its conflict areas in the graph, from its start to its end.
    pub(crate) conflict_areas: Range<u32>,
    /// How far from the centre line someone on foot may stray, in metres.
    pub(crate) max_offset: f32,
    /// The metres of a footway that lie on a road without being a crossing.
    pub(crate) metres_on_road: f32,
    pub(crate) hairpin: Option<Hairpin>,
    /// Whether it turns too sharply for a trailer.
    pub(crate) is_too_tight_to_tow: bool,
}

impl Lane {
    /// `shape` has at least one point. If it has no length, the lane faces along `fallback`.
    pub(super) fn new(
        name: Arc<str>,
        shape: &[Vec3],
        fallback: Vec2,
        width: f32,
        speed_limit: f32,
        tags: LaneTags,
    ) -> Self {
        let knots = knots(shape, fallback);
        Self {
            name,
            tags,
            width,
            speed_limit,
            length: knots[knots.len() - 1].along,
            knots,
            next: Vec::new(),
            previous: Vec::new(),
            left: None,
            right: None,
            opposite: None,
            light: None,
            yields_to: Vec::new(),
            conflict_areas: 0..0,
            max_offset: 0.0,
            metres_on_road: 0.0,
            hairpin: None,
            is_too_tight_to_tow: false,
        }
    }

    /// A lane with the same shape in the other direction, and with no links.
    pub(super) fn reversed(&self) -> Self {
        let shape: Vec<_> = self.shape().rev().collect();
        let Self { width, speed_limit, tags, .. } = *self;
        Self::new(self.name.clone(), &shape, -self.start().forward, width, speed_limit, tags)
    }

    pub(super) fn orient_if_a_point(&mut self, heading: Vec2) {
        if self.length <= MERGE_DISTANCE {
            self.knots.iter_mut().for_each(|knot| knot.heading = heading);
        }
    }

    /// Its id in the file, or its shape's name with a number. Both directions of a sidewalk have
    /// one name, and so have all ways across a walking area.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its static tags.
    #[inline]
    pub fn tags(&self) -> LaneTags {
        self.tags
    }

    /// In metres.
    #[inline]
    pub fn width(&self) -> f32 {
        self.width
    }

    /// Of its shape on the ground, in metres.
    #[inline]
    pub fn length(&self) -> f32 {
        self.length
    }

    /// In metres a second.
    #[inline]
    pub fn speed_limit(&self) -> f32 {
        self.speed_limit
    }

    /// The lanes that start at its end.
    #[inline]
    pub fn next(&self) -> &[LaneId] {
        &self.next
    }

    /// The lanes that end at its start.
    #[inline]
    pub fn previous(&self) -> &[LaneId] {
        &self.previous
    }

    /// The adjacent lane of the same direction on its left.
    #[inline]
    pub fn left(&self) -> Option<LaneId> {
        self.left
    }

    /// The adjacent lane of the same direction on its right.
    #[inline]
    pub fn right(&self) -> Option<LaneId> {
        self.right
    }

    /// The lane with the same shape and the other direction.
    #[inline]
    pub fn opposite(&self) -> Option<LaneId> {
        self.opposite
    }

    /// The light at its start.
    #[inline]
    pub fn light(&self) -> Option<LightLink> {
        self.light
    }

    /// The lanes that have the right of way over it.
    pub fn yields_to(&self) -> &[LaneId] {
        &self.yields_to
    }

    /// The points of its centre line.
    pub fn shape(&self) -> impl DoubleEndedIterator<Item = Vec3> {
        self.knots.iter().map(|knot| knot.at)
    }

    #[inline]
    fn piece(&self, along: f32) -> (&Knot, &Knot) {
        let inner = &self.knots[1..self.knots.len() - 1];
        let nth = inner.partition_point(|knot| knot.along <= along);
        (&self.knots[nth], &self.knots[nth + 1])
    }

    /// The point of the centre line that many metres from the start, or the nearer end. The heading
    /// turns smoothly round corners.
    #[inline]
    pub fn at(&self, along: f32) -> Transform {
        let (a, b) = self.piece(along);
        a.towards(b, along)
    }

    /// The direction of the straight piece there.
    pub(super) fn bearing(&self, along: f32) -> Vec2 {
        let (a, b) = self.piece(along);
        (b.at - a.at).truncate().normalize_or(a.heading)
    }

    pub(crate) fn start(&self) -> Transform {
        self.at(0.0)
    }

    pub(crate) fn end(&self) -> Transform {
        self.at(self.length)
    }

    /// The metres from the start to the point of the centre line that is nearest, and its distance.
    pub fn nearest(&self, point: Vec2) -> (f32, f32) {
        self.nearest_within(point.extend(f32::NAN), f32::INFINITY)
    }

    /// As [`nearest`](Self::nearest), among the points within `range` metres on the ground. Those on
    /// another floor count as far away; from a height that is not a number, none is.
    pub(super) fn nearest_within(&self, place: Vec3, range: f32) -> (f32, f32) {
        let point = place.truncate();
        let mut best = (0.0, f32::INFINITY);
        for [a, b] in self.knots.array_windows() {
            let (from, way) = (a.at.truncate(), (b.at - a.at).truncate());
            let share = ((point - from).dot(way) / way.length_squared().max(1e-12)).clamp(0.0, 1.0);
            let offset = point - (from + way * share);
            let rise = a.at.z + (b.at.z - a.at.z) * share - place.z;
            let squared = ranking_distance_squared(offset, rise);
            if squared < best.1 && offset.length() <= range {
                best = (a.along + (b.along - a.along) * share, squared);
            }
        }
        (best.0, best.1.sqrt())
    }

    #[inline]
    pub(crate) fn is_driven(&self) -> bool {
        self.tags.intersects(LaneTags::VEHICLES)
    }

    #[inline]
    pub(crate) fn is_walked(&self) -> bool {
        self.tags.contains(LaneTags::PEDESTRIAN)
    }
}

fn knots(shape: &[Vec3], fallback: Vec2) -> Vec<Knot> {
    let mut points = shape.to_vec();
    points.dedup_by(|b, a| a.truncate().distance(b.truncate()) < MERGE_DISTANCE);
    if let [at] = points[..] {
        return [0.0, MERGE_DISTANCE].map(|along| Knot { at, heading: fallback, along }).to_vec();
    }
    let bearing = |nth: usize| (points[nth + 1] - points[nth]).truncate().normalize_or(fallback);
    let mut knots = vec![Knot { at: points[0], heading: bearing(0), along: 0.0 }];
    for (nth, &[a, b]) in points.array_windows().enumerate() {
        let (first, heading) = (knots[knots.len() - 1], bearing(nth));
        let length = (b - a).truncate().length();
        let after = if nth + 2 < points.len() { bearing(nth + 1) } else { heading };
        let last = if after == heading { after } else { (heading + after).normalize_or(heading) };
        for (corner, from_start) in
            [(first.heading, CORNER_ROUNDING), (last, length - CORNER_ROUNDING)]
        {
            if length > 3.0 * CORNER_ROUNDING && corner.dot(heading) < 0.9999 {
                let at = a + (b - a) * (from_start / length);
                knots.push(Knot { at, heading, along: first.along + from_start });
            }
        }
        let along = (first.along + length).max(knots[knots.len() - 1].along.next_up());
        knots.push(Knot { at: b, heading: last, along });
    }
    knots
}
