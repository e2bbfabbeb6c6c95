//! The task that drives to a place.

use mass::Item;
use serde::Deserialize;

use super::{Destination, DestinationParams};
use crate::{
    Checks, GoalReached, GoalUnreachable, Lane, LaneTags, TagFilter, Task, TaskContext, TaskStatus,
    TemplateBuilder, Transform, Vehicle, ZoneGraph,
};

/// The task `drive_to`: a [`Vehicle`] drives to the road that is nearest to a place, and stops
/// there. It fails if there is no such place, or no way there.
#[derive(Clone, Debug, Deserialize)]
#[must_use]
pub struct DriveTo {
    goal: Destination,
    #[serde(default = "for_cars")]
    lanes: TagFilter,
    #[serde(default)]
    drive_on: bool,
}

fn for_cars() -> TagFilter {
    TagFilter::any(LaneTags::CAR)
}

impl DriveTo {
    /// To the nearest lane for cars, where the vehicle stays when the state ends.
    pub fn new(goal: Destination) -> Self {
        Self { goal, lanes: for_cars(), drive_on: false }
    }

    /// To the nearest of those lanes.
    pub fn lanes(self, lanes: TagFilter) -> Self {
        Self { lanes, ..self }
    }

    /// When the state ends, the vehicle drives on to places of its own.
    pub fn drive_on(self) -> Self {
        Self { drive_on: true, ..self }
    }
}

impl Task for DriveTo {
    const NAME: &str = "drive_to";
    type Data = (&'static Transform, &'static mut Vehicle);
    type Params = (DestinationParams<'static>, Option<&'static ZoneGraph>);
    const PARALLEL: bool = true;

    fn enter(
        &self,
        (at, vehicle): Item<'_, Self::Data>,
        (params, graph): &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let suits = |_, lane: &Lane| {
            lane.is_driven() && lane.conflict_areas.len() > 1 && self.lanes.passes(lane.tags())
        };
        let goal = self.goal.goal(*at, params, task).zip(*graph);
        let place = goal.and_then(|(goal, graph)| {
            let place = goal.point()?.extend(goal.height().unwrap_or(f32::NAN));
            graph.nearest_where(place, f32::INFINITY, suits)
        });
        let Some(place) = place else { return TaskStatus::Failed };
        vehicle.stop_at(place);
        TaskStatus::Running
    }

    fn tick(
        &self,
        (_, vehicle): Item<'_, Self::Data>,
        _: &mut Item<'_, Self::Params>,
        _: &mut TaskContext<'_>,
    ) -> TaskStatus {
        match vehicle.goal() {
            Some(_) => TaskStatus::Running,
            None if vehicle.has_stopped() => TaskStatus::Succeeded,
            None => TaskStatus::Failed,
        }
    }

    fn exit(
        &self,
        (_, vehicle): Item<'_, Self::Data>,
        _: &mut Item<'_, Self::Params>,
        _: &mut TaskContext<'_>,
    ) {
        if self.drive_on || !vehicle.has_stopped() {
            vehicle.drive_on();
        }
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.within("goal", |checks| self.goal.check(checks));
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.require::<Vehicle>().wake_on::<GoalReached>().wake_on::<GoalUnreachable>();
    }
}
