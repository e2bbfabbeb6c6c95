//! Which way a driver goes at a junction.

use mass::Random;

use super::junction::FIRST_LIGHT_ONLY_AFTER;
use super::queues::LaneQueues;
use super::routing::Costs;
use crate::{LaneId, ZoneGraph};

/// Chooses among the lanes that follow a lane, by their cost in seconds.
pub(super) struct TurnChoice<'a> {
    pub graph: &'a ZoneGraph,
    pub queues: &'a LaneQueues,
    pub costs: Costs<'a>,
    /// Seeds a small random cost, which differs from driver to driver and changes during a long
    /// wait.
    pub jitter: u64,
    pub stood: f32,
}

impl TurnChoice<'_> {
    /// The cheapest lane after `from`. A `direct` choice ignores queues and counts only the route to
    /// the destination, so it never leads in circles.
    pub fn best(&self, from: LaneId, direct: bool) -> Option<LaneId> {
        let (lane, table) = (&self.graph[from], self.costs.table);
        let open = |next: &LaneId| {
            // A driver enters a dead end only if the present lane leads nowhere else, not even
            // sideways.
            let avoids_dead_ends = table.road(from).is_some_and(|road| road.leads_out);
            table
                .road(*next)
                .is_some_and(|road| road.cost.is_finite() && (road.leads_out || !avoids_dead_ends))
        };
        if let &[only] = lane.next() {
            return Some(only).filter(open);
        }
        let least = Some(self.costs.after(from)).filter(|it| it.is_finite()).unwrap_or(0.0);
        let cost_of = |&next: &LaneId| {
            let no_route = least + 200.0;
            let cost = Some(self.costs.from(next)).filter(|it| it.is_finite()).unwrap_or(no_route);
            let jitter = Random::new(self.jitter ^ u64::from(next.0) << 32).f32();
            let penalty = self.congestion_cost(next)
                + jitter * (4.0 + 4.0 * (self.stood - FIRST_LIGHT_ONLY_AFTER).max(0.0));
            (cost + if direct { 0.01 * jitter } else { penalty }).to_bits()
        };
        lane.next().iter().copied().filter(open).min_by_key(cost_of)
    }

    /// The congestion cost of a turn, in seconds, from the queue on the first lane after the
    /// junction.
    fn congestion_cost(&self, mut id: LaneId) -> f32 {
        for _ in 0..4 {
            match self.graph[id].next() {
                &[next] if self.graph[id].conflict_areas.len() == 1 => id = next,
                _ => break,
            }
        }
        // On a lane that ends, a driver has to join the queues of the adjacent lanes.
        let (table, queue) = (self.costs.table, |it: LaneId| self.queues.lanes[it.index()].taken);
        let ends = !table.leads_on(id);
        let taken = if ends { table.parallel_lanes(id).map(queue).sum() } else { queue(id) };
        let length = self.graph[id].length();
        let full = taken > 0.0 && taken + 12.0 > length;
        0.15 * taken + if full { 10.0 + 5.0 * self.stood } else { 0.0 }
    }
}
