//! What a task remembers of one entity while it is active.

use mass::Fragment;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::TaskContext;

/// A value of your type for each active task that asks for one. Take it in the task's
/// [`Data`](crate::Task::Data), and `ensure` it in its [`build`](crate::Task::build).
///
/// The value is the default each time that the task starts, and lasts to its `exit`. Two tasks of one type
/// that are active together each have their own, which a plain fragment could not give them. Snapshots
/// save it.
///
/// ```
/// use mass_gameplay::{Task, TaskContext, TaskState, TaskStatus, TemplateBuilder};
///
/// struct Knock { times: u32 }
///
/// impl Task for Knock {
///     const NAME: &str = "knock";
///     type Data = &'static mut TaskState<u32>;
///     type Params = ();
///
///     fn enter(&self, _: &mut TaskState<u32>, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         task.wake_after(1.0);
///         TaskStatus::Running
///     }
///
///     fn tick(&self, state: &mut TaskState<u32>, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         let knocks = state.of(task);
///         if task.is_due() {
///             *knocks += 1;
///             task.wake_after(1.0);
///         }
///         if *knocks < self.times { TaskStatus::Running } else { TaskStatus::Succeeded }
///     }
///
///     fn build(&self, template: &mut TemplateBuilder) {
///         template.ensure::<TaskState<u32>>();
///     }
/// }
/// ```
#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(align(16))]
pub struct TaskState<T: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static>(
    Box<[Entry<T>]>,
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "T: Serialize + DeserializeOwned")]
struct Entry<T> {
    /// The task's position among the active ones, and the step at which its state was entered.
    position: u8,
    step: u32,
    value: T,
}

impl<T: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> TaskState<T> {
    /// The value of the task that is running.
    pub fn of(&mut self, task: &TaskContext<'_>) -> &mut T {
        let new = || Entry { position: task.position, step: task.step, value: T::default() };
        let nth = self.0.iter().position(|it| it.position == task.position).unwrap_or_else(|| {
            self.0 = std::mem::take(&mut self.0).into_iter().chain([new()]).collect();
            self.0.len() - 1
        });
        if self.0[nth].step != task.step {
            self.0[nth] = new();
        }
        &mut self.0[nth].value
    }
}
