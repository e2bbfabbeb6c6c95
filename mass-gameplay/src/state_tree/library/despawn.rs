//! The task that ends an agent.

use serde::Deserialize;

use crate::{Task, TaskContext, TaskStatus};

/// The task `despawn`: destroys the agent at the next flush, as when it has reached an exit.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Despawn;

impl Task for Despawn {
    const NAME: &str = "despawn";
    type Data = ();
    type Params = ();
    const PARALLEL: bool = true;

    fn enter(&self, (): (), (): &mut (), task: &mut TaskContext<'_>) -> TaskStatus {
        let entity = task.entity();
        task.commands().despawn(entity);
        TaskStatus::Ongoing
    }
}
