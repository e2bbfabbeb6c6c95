//! Brings what some vehicles are about to read into the processor's cache.
//!
//! A large city does not fit there. In these short loops the processor waits for many misses at
//! once; in the steps themselves it would wait for one after the other. Nothing depends on the values.

use std::hint::black_box;

use super::car::Car;
use super::queues::{LaneQueues, QueueNode};
use crate::ZoneGraph;
use crate::right_of_way::RightOfWay;

/// The cars come with their slots. Each loop follows what the one before it has fetched.
#[inline(never)]
pub(super) fn prefetch<'a>(
    cars: impl Iterator<Item = (&'a Car, u32)> + Clone,
    graph: &ZoneGraph,
    (queues, right_of_way): (&LaneQueues, &RightOfWay),
    now: f64,
) {
    let node = |number: u32| {
        queues.get(number).map_or(0, |it: &QueueNode| it.tail.to_bits() ^ it.clock.to_bits() as u32)
    };
    let claims = |area: u32| &right_of_way.areas[area as usize].claims;
    let cars = cars.filter(|it| !it.0.path.is_empty());
    let mut sum = 0;
    for (car, slot) in cars.clone() {
        let lane = car.path[car.lane_index].lane;
        sum ^= queues.lanes[lane.index()].merging.0 ^ node(queues.nodes[2 * slot as usize].ahead);
        sum ^= claims(car.stop_line.area).len() as u32;
        if now >= car.replan_at.min(car.ask_at) {
            sum ^= graph[lane].next().len() as u32 ^ graph[lane].conflict_areas.end;
        }
    }
    let crossing = cars.filter(|it| !it.0.own_claims.is_empty());
    for (car, _) in crossing.clone() {
        sum ^= claims(car.own_claims[0].area).len() as u32;
        for ahead in &car.path[car.lane_index + 1..] {
            sum ^=
                queues.lanes[ahead.lane.index()].last ^ graph[ahead.lane].speed_limit().to_bits();
        }
    }
    for (car, _) in crossing {
        sum ^= claims(car.own_claims[0].area).iter().fold(0, |sum, it| sum ^ node(2 * it.car));
    }
    black_box(sum);
}
