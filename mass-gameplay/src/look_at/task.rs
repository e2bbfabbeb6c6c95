//! The task that makes a request for as long as its state lasts.

use glam::Vec2;
use mass::{Plugin, SimulationBuilder, processor};
use serde::Deserialize;

use super::{GazeRequests, GazeTarget};
use crate::source::normalized;
use crate::state_tree::allow_cosmetic_task;
use crate::{
    Checks, Task, TaskContext, TaskStatus, TasksAbandoned, TemplateBuilder, Thinking, TreeValue,
    limits,
};

/// The task `look_at`: asks for the agent's gaze while its state is active. It never ends.
#[derive(Clone, Debug, Deserialize)]
#[must_use]
pub struct LookAt {
    target: Subject,
    #[serde(default)]
    priority: u8,
}

/// A [`GazeTarget`] as a tree, which knows no entities, names it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Ahead,
    Path,
    Random,
    Point(Vec2),
    Value(String),
    #[serde(skip)]
    Given(GazeTarget),
}

impl LookAt {
    /// At that target, with the lowest priority.
    pub fn new(target: GazeTarget) -> Self {
        Self { target: Subject::Given(target), priority: 0 }
    }

    /// At the entity or the point that the evaluator of this name finds on each tick. While it finds
    /// neither, there is no request.
    pub fn value(evaluator: &str) -> Self {
        Self { target: Subject::Value(normalized(evaluator)), priority: 0 }
    }

    /// With that priority. The highest wins.
    pub fn priority(self, priority: u8) -> Self {
        Self { priority, ..self }
    }

    fn target(&self, task: &TaskContext<'_>) -> Option<GazeTarget> {
        Some(match &self.target {
            Subject::Ahead => GazeTarget::Ahead,
            Subject::Path => GazeTarget::Path,
            Subject::Random => GazeTarget::Random,
            Subject::Point(point) => GazeTarget::Point(*point),
            Subject::Given(target) => *target,
            Subject::Value(name) => match task.value(name) {
                TreeValue::Point(point) => GazeTarget::Point(point.truncate()),
                TreeValue::Entity(entity) => GazeTarget::Entity(entity),
                _ => return None,
            },
        })
    }
}

fn key(position: usize) -> u32 {
    u32::MAX - position as u32
}

#[processor(manual, on = TasksAbandoned, before = Thinking)]
pub(super) fn withdraw_abandoned(requests: &mut GazeRequests) {
    (0..limits::ACTIVE_TASKS).for_each(|position| requests.withdraw(key(position)));
}

impl Task for LookAt {
    const NAME: &str = "look_at";
    type Data = &'static mut GazeRequests;
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(
        &self,
        requests: &mut GazeRequests,
        (): &mut (),
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        match self.target(task) {
            Some(target) => requests.set(key(task.position()), self.priority, target),
            None => requests.withdraw(key(task.position())),
        }
        TaskStatus::Ongoing
    }

    fn tick(
        &self,
        requests: &mut GazeRequests,
        (): &mut (),
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        self.enter(requests, &mut (), task)
    }

    fn exit(&self, requests: &mut GazeRequests, (): &mut (), task: &mut TaskContext<'_>) {
        requests.withdraw(key(task.position()));
    }

    fn check(&self, checks: &mut Checks<'_>) {
        match &self.target {
            Subject::Value(name) => _ = checks.evaluator("target.value", name),
            Subject::Point(point) | Subject::Given(GazeTarget::Point(point)) => {
                checks.finite("target.point", *point);
            }
            _ => {}
        }
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.require::<GazeRequests>().plugin(LookAtPlugin);
    }
}

struct LookAtPlugin;

impl Plugin for LookAtPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        // The task writes the requests, and never looks at them.
        allow_cosmetic_task::<LookAt>(builder)
    }
}
