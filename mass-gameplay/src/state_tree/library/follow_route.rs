//! The task that walks from stop to stop.

use mass::{Fragment, Item};
use serde::{Deserialize, Serialize};

use super::move_to::{DestinationParams, half_a_metre};
use super::{Destination, Locomotion, LocomotionData};
use crate::{Checks, Task, TaskContext, TaskStatus, TemplateBuilder};

/// Which stop of its [`FollowRoute`] an agent is walking to.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NextStop(u32);

impl NextStop {
    /// Its position in the route, from 0.
    pub fn index(&self) -> usize {
        self.0 as usize
    }
}

/// The task `follow_route`: walks to each stop in turn, as [`MoveTo`](super::MoveTo) does to one. It
/// fails at the first that it cannot reach.
#[derive(Clone, Debug, Deserialize)]
#[must_use]
pub struct FollowRoute {
    stops: Vec<Destination>,
    #[serde(default = "half_a_metre")]
    within: f32,
    speed: Option<f32>,
    #[serde(default)]
    repeat: bool,
}

impl FollowRoute {
    /// Once, to within half a metre of each stop, at the agent's preferred speed.
    pub fn new(stops: impl IntoIterator<Item = Destination>) -> Self {
        Self { stops: Vec::from_iter(stops), within: half_a_metre(), speed: None, repeat: false }
    }

    /// It has reached a stop at that many metres from it.
    pub fn within(self, metres: f32) -> Self {
        Self { within: metres, ..self }
    }

    /// At that many metres a second.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed: Some(speed), ..self }
    }

    /// After the last stop comes the first, so the task never succeeds.
    pub fn repeat(self) -> Self {
        Self { repeat: true, ..self }
    }

    fn set_out(
        &self,
        stop: NextStop,
        mut locomotion: Locomotion<'_>,
        params: &DestinationParams<'_>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let Some(stop) = self.stops.get(stop.index()) else { return TaskStatus::Succeeded };
        let Some(goal) = stop.goal(*locomotion.transform, params, task) else {
            return TaskStatus::Failed;
        };
        locomotion.walk(goal.within(self.within), self.speed.unwrap_or(0.0), task);
        TaskStatus::Running
    }
}

impl Task for FollowRoute {
    const NAME: &str = "follow_route";
    type Data = (LocomotionData, &'static mut NextStop);
    type Params = DestinationParams<'static>;
    const PARALLEL: bool = true;

    fn enter(
        &self,
        (locomotion, next): Item<'_, Self::Data>,
        params: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        *next = NextStop(0);
        self.set_out(*next, Locomotion::new(locomotion), params, task)
    }

    fn tick(
        &self,
        (locomotion, next): Item<'_, Self::Data>,
        params: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let mut locomotion = Locomotion::new(locomotion);
        match locomotion.progress(self.within, task) {
            TaskStatus::Succeeded => {
                next.0 = next.0.saturating_add(1);
                if self.repeat && next.index() >= self.stops.len() {
                    next.0 = 0;
                }
                self.set_out(*next, locomotion, params, task)
            }
            status => status,
        }
    }

    fn exit(
        &self,
        (locomotion, _): Item<'_, Self::Data>,
        _: &mut Item<'_, Self::Params>,
        _: &mut TaskContext<'_>,
    ) {
        Locomotion::new(locomotion).stop();
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.that(!self.stops.is_empty(), "stops", "must have at least one stop");
        checks.non_negative("within", self.within);
        for (nth, stop) in self.stops.iter().enumerate() {
            checks.within("stops", |checks| _ = checks.within(nth, |checks| stop.check(checks)));
        }
        if let Some(speed) = self.speed {
            checks.positive("speed", speed);
        }
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        Locomotion::build(template.ensure::<NextStop>());
    }
}
