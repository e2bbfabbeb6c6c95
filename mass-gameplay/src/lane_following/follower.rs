//! Where an agent is on the lanes, and what lies ahead of it.

use std::collections::VecDeque;

use glam::Vec2;
use mass::{Fragment, Random};
use serde::{Deserialize, Serialize};

use crate::right_of_way::RightOfWay;
use crate::{LaneId, LanePoint, ZoneGraph};

/// Stands for no limit. JSON has no infinity.
pub(super) const NO_LIMIT: f32 = 1e9;

/// An agent's place on the lanes, and its route.
#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[repr(align(8))]
pub struct LaneFollower {
    // A mark is a place on the route, in metres from the start of `lane`.
    pub(super) lane: Option<LaneId>,
    pub(super) along: f32,
    /// The lanes after this one.
    pub(super) route: VecDeque<LaneId>,
    /// The mark that it may walk to: the next conflict area that it has not claimed, or the route's
    /// end.
    pub(super) limit: f32,
    /// The mark at which its claimed conflict areas end.
    pub(super) claimed: f32,
    /// The conflict areas on roads that it keeps vehicles out of, each until it passes a mark.
    pub(super) holds: Vec<(u32, f32)>,
    /// The goal that the route leads to, and the metres along the last lane at which it ends.
    pub(super) errand: Option<(Vec2, f32)>,
    /// The height of that goal, as the goal stores it.
    #[serde(default = "any_floor")]
    pub(super) errand_height: f32,
    pub(super) stage: WalkStage,
    /// The lane on which [`Footfall`](crate::Footfall) counts it.
    pub(super) counted: Option<LaneId>,
    /// The revision of the dynamic tags that the route was planned with.
    pub(super) revision: u32,
    /// The seconds that it has stood at this stop line, and those of them in which its lights were
    /// open.
    pub(super) stood: f32,
    pub(super) waited: f32,
    /// Where it was before this frame's movement.
    pub(super) from: Vec2,
    /// How far to the right it likes to walk, as a share of the lane's `max_offset`.
    pub(super) side: f32,
    /// How far before a stop line it waits, in metres.
    pub(super) reserve: f32,
    /// The `desired_speed` that the game gave its target, and the one that lane following last
    /// wrote there. The second shows when the game has changed it.
    pub(super) speeds: (f32, f32),
    /// Makes it as large as with 64-bit pointers, so that chunks hold the same rows on every platform.
    #[cfg(target_pointer_width = "32")]
    #[serde(skip)]
    padding: [u32; 7],
}

fn any_floor() -> f32 {
    crate::NavGoal::default().key().z
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum WalkStage {
    /// On its way to the first lane.
    Joining,
    Walking,
    Waiting,
    /// On its way from the last lane to the goal.
    Leaving,
}

impl LaneFollower {
    pub(super) fn new(random: &mut Random) -> Self {
        Self {
            lane: None,
            along: 0.0,
            route: VecDeque::new(),
            limit: 0.0,
            claimed: -NO_LIMIT,
            holds: Vec::new(),
            errand: None,
            errand_height: any_floor(),
            stage: WalkStage::Joining,
            counted: None,
            revision: 0,
            stood: 0.0,
            waited: 0.0,
            from: Vec2::ZERO,
            side: random.range(0.15..0.7),
            reserve: random.range(0.1..1.5),
            speeds: (0.0, 0.0),
            #[cfg(target_pointer_width = "32")]
            padding: Default::default(),
        }
    }

    /// Its place on the centre line, unless it follows no lane.
    pub fn place(&self) -> Option<LanePoint> {
        self.lane.map(|lane| LanePoint { lane, along: self.along })
    }

    /// The lanes that it will take after this one.
    pub fn route(&self) -> impl ExactSizeIterator<Item = LaneId> {
        self.route.iter().copied()
    }

    /// Whether it waits at a crossing.
    pub fn is_waiting(&self) -> bool {
        self.lane.is_some() && self.stage == WalkStage::Waiting
    }

    /// The last lane of the route, if it follows lanes with no goal.
    pub(crate) fn roaming_end(&self) -> Option<LaneId> {
        self.route.back().copied().or(self.lane).filter(|_| self.errand.is_none())
    }

    pub(crate) fn is_off_the_lanes(&self) -> bool {
        self.lane.is_none()
    }

    pub(crate) fn keeps_to_a_lane(&self) -> bool {
        self.lane.is_some() && matches!(self.stage, WalkStage::Walking | WalkStage::Waiting)
    }

    /// The seconds for which it has waited at its stop line.
    pub(crate) fn stood(&self) -> f32 {
        self.stood
    }

    pub(crate) fn extend_route(&mut self, lane: LaneId) {
        self.route.push_back(lane);
    }

    /// Starts afresh from that place, with no route. It must hold no claim.
    pub(crate) fn start_at(&mut self, LanePoint { lane, along }: LanePoint) {
        (self.lane, self.along, self.limit, self.claimed) = (Some(lane), along, along, -NO_LIMIT);
        (self.stage, self.errand, self.stood, self.waited) = (WalkStage::Joining, None, 0.0, 0.0);
        self.route.clear();
    }

    pub(crate) fn is_crossing(&self) -> bool {
        self.along < self.claimed
    }

    /// This lane and those of the route, each with the mark of its start.
    #[inline]
    pub(super) fn lanes<'a>(&'a self, graph: &'a ZoneGraph) -> impl Iterator<Item = (LaneId, f32)> {
        self.lane.into_iter().chain(self.route()).scan(0.0, |mark, lane| {
            let start = std::mem::replace(mark, *mark + graph[lane].length());
            Some((lane, start))
        })
    }

    /// The place at that mark, or at the end of the last lane.
    #[inline]
    pub(super) fn locate(&self, graph: &ZoneGraph, lane: LaneId, mark: f32) -> LanePoint {
        let mut point = LanePoint { lane, along: mark };
        for &next in &self.route {
            let length = graph[point.lane].length();
            if point.along <= length {
                break;
            }
            point = LanePoint { lane: next, along: point.along - length };
        }
        point
    }

    /// Moves on to that mark, and counts all marks from the lane that it is then on.
    #[inline]
    pub(super) fn advance(&mut self, graph: &ZoneGraph, mut lane: LaneId, mark: f32) -> LaneId {
        self.along = mark;
        while self.along > graph[lane].length()
            && let Some(next) = self.route.pop_front()
        {
            let length = graph[std::mem::replace(&mut lane, next)].length();
            self.holds.iter_mut().for_each(|hold| hold.1 -= length);
            (self.along, self.limit) = (self.along - length, self.limit - length);
            self.claimed = (self.claimed - length).max(-NO_LIMIT);
        }
        *self.lane.insert(lane)
    }

    /// Gives up the claims that end before that mark.
    #[inline]
    pub(super) fn release(&mut self, right_of_way: &mut RightOfWay, mark: f32) {
        self.holds.retain(|&(area, until)| {
            if let Some(area) = right_of_way.areas.get_mut(area as usize).filter(|_| until < mark) {
                area.walkers = area.walkers.saturating_sub(1);
            }
            until >= mark
        });
    }
}
