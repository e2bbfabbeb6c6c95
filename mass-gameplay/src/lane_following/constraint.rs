//! The lane constraint. After movement, it advances each follower along its route and puts it back
//! within its lane.

use mass::prelude::*;

use super::follower::WalkStage;
use super::{Footfall, LaneFollower};
use crate::lod::Pace;
use crate::{LaneEdges, Movement, TickGate, TickTime, Transform, Velocity, WallEdge, ZoneGraph};

/// However dense the crowd, a follower advances by at least this many metres a second. So it leaves
/// each crossing that it has entered.
const LEAST_SPEED: f32 = 0.35;

/// The metres of lane edge ahead of a follower, and behind it.
const EDGE_HALF_LENGTH: f32 = 2.0;

/// How far the edges lie outside a lane's `max_offset`, in metres.
const SHOULDER: f32 = 0.45;

#[derive(Params)]
pub(super) struct Constrained<'a> {
    followers: &'a mut [LaneFollower],
    transforms: &'a mut [Transform],
    velocities: &'a mut [Velocity],
    edges: &'a mut [LaneEdges],
}

#[processor(
    manual,
    parallel,
    after = Movement,
    name = "mass_gameplay::lane_following::leash::keep_to_lanes"
)]
pub(super) fn keep_to_lanes(
    all: Constrained,
    graph: &ZoneGraph,
    footfall: &Footfall,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
) {
    if let Some(pace) = Pace::of(gate, times, time).filter(|_| footfall.is_on(graph)) {
        constrain(all, graph, pace);
    }
}

#[inline(never)]
fn constrain(all: Constrained<'_>, graph: &ZoneGraph, pace: Pace<'_>) {
    for (row, it) in all.followers.iter_mut().enumerate() {
        let Some(lane) = it.lane.filter(|_| it.is_on_its_lane()) else { continue };
        let (transform, dt) = (&mut all.transforms[row], pace.dt(row));
        let (at, before) = (transform.position.truncate(), graph[lane].at(it.along));
        let ahead = (at - before.position.truncate()).dot(before.forward);
        let stands = it.stage == WalkStage::Waiting && !it.is_crossing() && it.holds.is_empty();
        let least = if stands { 0.0 } else { LEAST_SPEED * dt };
        // A long step can lead round a corner, where its projection on the old heading is too
        // short.
        let stride = at.distance(it.from);
        let mut mark = (it.along + ahead.max(least)).min(it.limit);
        if stride > 0.2 && ahead < 0.9 * stride {
            let off = |mark: f32| {
                let place = it.locate(graph, lane, mark);
                graph[place.lane].at(place.along).position.truncate().distance_squared(at)
            };
            let round = (it.along + stride).min(it.limit);
            mark = if round > mark && off(round) < off(mark) { round } else { mark };
        }
        let lane = &graph[it.advance(graph, lane, mark)];
        let anchor = lane.at(it.along);
        let centre = anchor.position.truncate();
        let mut to = at;
        if at.distance_squared(centre) > lane.max_offset * lane.max_offset {
            to = centre + (at - centre).normalize_or_zero() * lane.max_offset;
            if dt > 0.0 {
                let velocity = &mut all.velocities[row].0;
                *velocity =
                    ((to - it.from) / dt).clamp_length_max(velocity.length().max(LEAST_SPEED));
            }
        }
        transform.position = to.extend(anchor.position.z);
        let (along, across) = (
            anchor.forward * EDGE_HALF_LENGTH,
            anchor.forward.perp() * (lane.max_offset + SHOULDER),
        );
        let edge = |middle| WallEdge::new(middle - along, middle + along);
        all.edges[row].0 = Some([edge(centre - across), edge(centre + across)]);
    }
}
