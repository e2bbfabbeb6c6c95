//! The task that walks to a place.

use glam::{Vec2, Vec3};
use mass::{Item, Query, Random};
use serde::Deserialize;

use super::{Locomotion, LocomotionData};
use crate::{
    Checks, Draw, Landmarks, NavGoal, NavGrid, NavMesh, PointQueries, Site, Task, TaskContext,
    TaskStatus, TemplateBuilder, Transform, TreeValue,
};

/// Where a task sends an agent. It is worked out once, when the task starts.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Destination {
    /// A point in the world.
    Point(Draw<Vec2>),
    /// A point with its height, which names the floor.
    Place(Draw<Vec3>),
    /// The best point of the catalog's query of this name, asked from where the agent stands.
    Query(String),
    /// The point, or the place of the entity, that the evaluator of this name has found.
    Value(String),
}

/// What a [`Task`] takes as its `Params`, or as a part of those, to find the [goal](Destination::goal)
/// of a destination.
#[derive(mass::Params)]
pub struct DestinationParams<'a> {
    queries: &'a PointQueries,
    landmarks: &'a Landmarks,
    grid: Option<&'a NavGrid>,
    places: Query<'a, &'static Transform>,
    mesh: Option<&'a NavMesh>,
}

impl std::fmt::Debug for DestinationParams<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DestinationParams").finish_non_exhaustive()
    }
}

impl Destination {
    /// The goal for an agent that stands at `from`, or `None` if there is none. A query that fails is
    /// [reported](crate::TreeContext::report) too.
    pub fn goal(
        &self,
        from: Transform,
        params: &DestinationParams<'_>,
        task: &mut TaskContext<'_>,
    ) -> Option<NavGoal> {
        let DestinationParams { queries, landmarks, grid, places, mesh } = params;
        let point = match self {
            Self::Point(point) => return Some(NavGoal::to(point.sample(task.random()))),
            Self::Place(place) => return Some(NavGoal::at(place.sample(task.random()))),
            Self::Value(name) => match task.value(name) {
                TreeValue::Point(point) => point,
                TreeValue::Entity(entity) => places.get(entity)?.position,
                _ => return None,
            },
            Self::Query(name) => {
                let site = Site::among(landmarks, from, Random::new(task.random().u64()));
                let mut site = match (mesh, grid) {
                    (Some(mesh), _) => site.on_mesh(mesh),
                    (_, Some(grid)) => site.on(grid),
                    _ => site,
                };
                let best = queries.get(name).and_then(|query| query.best(&mut site));
                best.map_err(|error| task.report(error)).ok()??.position
            }
        };
        // A shape's points are level with the agent, so on a hill their height names no floor.
        let has_floor = point.z.is_finite() && mesh.is_none_or(|mesh| mesh.has_ground_at(point));
        let goal = if has_floor { NavGoal::at(point) } else { NavGoal::to(point.truncate()) };
        point.truncate().is_finite().then_some(goal)
    }

    /// Reports an unknown query or evaluator, and a point that is not finite. Call it
    /// [`within`](Checks::within) the field that holds the destination.
    pub fn check(&self, checks: &mut Checks<'_>) {
        match self {
            Self::Point(point) => match point.check() {
                Ok(()) => checks.finite("point", point),
                Err(message) => checks.fault("point", message),
            },
            Self::Place(place) => match place.check() {
                Ok(()) => checks.finite("place", place),
                Err(message) => checks.fault("place", message),
            },
            Self::Query(name) => checks.query("query", name),
            Self::Value(name) => checks.evaluator("value", name),
        };
    }
}

/// The task `move_to`: walks to a place, by navigation if the agent has that trait, and else
/// straight. It fails if there is no such place, or no way there.
#[derive(Clone, Debug, Deserialize)]
#[must_use]
pub struct MoveTo {
    goal: Destination,
    #[serde(default = "half_a_metre")]
    within: f32,
    speed: Option<f32>,
}

pub(super) fn half_a_metre() -> f32 {
    0.5
}

impl MoveTo {
    /// To within half a metre of there, at the agent's preferred speed.
    pub fn new(goal: Destination) -> Self {
        Self { goal, within: half_a_metre(), speed: None }
    }

    /// It has arrived at that many metres from the goal.
    pub fn within(self, metres: f32) -> Self {
        Self { within: metres, ..self }
    }

    /// At that many metres a second.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed: Some(speed), ..self }
    }
}

impl Task for MoveTo {
    const NAME: &str = "move_to";
    type Data = LocomotionData;
    type Params = DestinationParams<'static>;
    const PARALLEL: bool = true;

    fn enter(
        &self,
        data: Item<'_, LocomotionData>,
        params: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let mut locomotion = Locomotion::new(data);
        let Some(goal) = self.goal.goal(*locomotion.transform, params, task) else {
            return TaskStatus::Failed;
        };
        locomotion.walk(goal.within(self.within), self.speed.unwrap_or(0.0), task);
        TaskStatus::Running
    }

    fn tick(
        &self,
        data: Item<'_, LocomotionData>,
        _: &mut Item<'_, Self::Params>,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        Locomotion::new(data).progress(self.within, task)
    }

    fn exit(
        &self,
        data: Item<'_, LocomotionData>,
        _: &mut Item<'_, Self::Params>,
        _: &mut TaskContext<'_>,
    ) {
        Locomotion::new(data).stop();
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.within("goal", |checks| self.goal.check(checks)).non_negative("within", self.within);
        if let Some(speed) = self.speed {
            checks.positive("speed", speed);
        }
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        Locomotion::build(template);
    }
}
