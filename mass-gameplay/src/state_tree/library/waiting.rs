//! The tasks that let time pass.

use mass::Item;
use serde::Deserialize;

use super::{Locomotion, LocomotionData};
use crate::{Checks, Draw, Halted, Task, TaskContext, TaskStatus, TemplateBuilder};

/// The task `wait`: succeeds after some seconds.
#[derive(Clone, Debug, Deserialize)]
pub struct Wait(Draw<f32>);

impl Wait {
    /// For that many seconds, which are drawn each time.
    pub fn seconds(seconds: impl Into<Draw<f32>>) -> Self {
        Self(seconds.into())
    }
}

impl Task for Wait {
    const NAME: &str = "wait";
    type Data = ();
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(&self, (): (), (): &mut (), task: &mut TaskContext<'_>) -> TaskStatus {
        let seconds = self.0.sample(task.random());
        if seconds == 0.0 {
            return TaskStatus::Succeeded;
        }
        task.wake_after(seconds);
        TaskStatus::Running
    }

    fn tick(&self, (): (), (): &mut (), task: &mut TaskContext<'_>) -> TaskStatus {
        if task.is_due() { TaskStatus::Succeeded } else { TaskStatus::Running }
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.delay("", &self.0);
    }
}

/// The task `stand`: the agent gives up its goal and comes to rest. It never ends, so put a `wait`
/// beside it, or give its state a transition.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Stand;

impl Task for Stand {
    const NAME: &str = "stand";
    type Data = LocomotionData;
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(
        &self,
        data: Item<'_, LocomotionData>,
        (): &mut (),
        _: &mut TaskContext<'_>,
    ) -> TaskStatus {
        Locomotion::new(data).hold();
        TaskStatus::Ongoing
    }

    fn exit(&self, data: Item<'_, LocomotionData>, (): &mut (), _: &mut TaskContext<'_>) {
        Locomotion::new(data).release();
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.ensure::<crate::Transform>().require::<crate::MoveTarget>();
    }
}

/// The task `halt`: the agent is [`Halted`] while the state lasts, as when it is stunned. It never ends.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Halt;

impl Task for Halt {
    const NAME: &str = "halt";
    type Data = ();
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(&self, (): (), (): &mut (), task: &mut TaskContext<'_>) -> TaskStatus {
        let entity = task.entity();
        task.commands().insert(entity, Halted);
        TaskStatus::Ongoing
    }

    fn exit(&self, (): (), (): &mut (), task: &mut TaskContext<'_>) {
        let entity = task.entity();
        task.commands().remove::<Halted>(entity);
    }
}
