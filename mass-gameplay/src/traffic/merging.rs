//! Getting off a lane that does not lead on.

use super::car::NEVER;
use super::context::DriveContext;
use super::edits::Edit;
use crate::{Lane, LaneId, LanePoint};

/// A driver asks to be let in once it has only this many metres left.
const ASKING_DISTANCE: f32 = 25.0;

/// It stops this many metres before the last place at which it can change lanes.
const HALT_MARGIN: f32 = 0.3;

impl DriveContext<'_> {
    /// If a vehicle at that place can still reach a lane that leads on by changing to that side, up to
    /// which metres of its own lane. The stretch of a lane on the way there may end before its own.
    pub fn open_until(&self, place: LanePoint, side: fn(&Lane) -> Option<LaneId>) -> Option<f32> {
        let (graph, lane, mut least) = (self.graph, &self.graph[place.lane], f32::INFINITY);
        for id in std::iter::successors(side(lane), |&it| side(&graph[it])) {
            self.table.road(id).filter(|road| road.leads_out)?;
            let end = graph[id].at(graph.conflict_areas_of(&graph[id]).last()?.from);
            least = least.min(lane.nearest(end.position.truncate()).0);
            if self.table.leads_on(id) {
                return (least > place.along).then_some(least);
            }
        }
        None
    }

    /// On the last stretch of a lane that ends, the mark at which the first of the open sides closes.
    /// Else [`NEVER`].
    pub fn last_chance_to_leave(&self) -> f64 {
        let here = self.car.path[self.car.lane_index];
        if self.table.leads_on(here.lane)
            || self.car.stop_line.area + 1 != self.graph[here.lane].conflict_areas.end
        {
            return NEVER;
        }
        let ends = self.graph.sides().map(|side| self.open_until(self.car.on(here), side));
        let end = ends.into_iter().flatten().reduce(f32::min);
        end.map_or(NEVER, |end| here.origin + f64::from(end - HALT_MARGIN))
    }

    /// Whether a vehicle that is put there could ever drive on.
    pub fn has_way_on(&self, place: LanePoint) -> bool {
        self.table.leads_on(place.lane)
            || self.graph.sides().into_iter().any(|side| self.open_until(place, side).is_some())
    }

    /// Asks the vehicles on the target lane to let this one in, if the end is near.
    pub fn ask_to_merge(&mut self, lane: &Lane, target: LaneId) {
        let (along, _) = self.graph[target].nearest(lane.at(self.own.along).position.truncate());
        let Some(area) = self.stretch_at(LanePoint { lane: target, along }) else { return };
        let left = self.graph.conflict_areas[area as usize + 1].from - along;
        if left.min(self.car.to(self.car.stop_line.mark.min(self.car.halt))) < ASKING_DISTANCE {
            self.request_gap(target);
        }
    }

    pub fn request_gap(&mut self, target: LaneId) {
        let until = self.now + 1.0 + 2.0 * f64::from(self.tick);
        self.edits.push(Edit::Merge { lane: target, node: 2 * self.slot, until });
    }
}
