//! The tasks that find, claim and use a slot.

use std::sync::Arc;

use glam::Vec2;
use mass::{Fragment, Item, Signal};
use serde::{Deserialize, Serialize};

use super::{SlotId, SlotLost, SlotStatus, SmartObjectUserTrait, SmartObjects};
use crate::floors::is_another_floor;
use crate::setters::setters;
use crate::source::normalized;
use crate::state_tree::{Locomotion, LocomotionData};
use crate::{
    Checks, Draw, MoveTarget, NavGoal, Task, TaskContext, TaskStatus, TemplateBuilder, Transform,
};

/// This near to its slot a user begins, in metres.
const REACH: f32 = 0.5;

/// The slot that [`FindSmartObject`] last found, for [`ClaimSmartObject`].
#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FoundSlot {
    slot: Option<SlotId>,
    /// How to find another, if someone else claims this one first.
    search: Option<FindSmartObject>,
}

impl FoundSlot {
    /// A slot that a task of your own has chosen.
    pub fn new(slot: SlotId) -> Self {
        Self { slot: Some(slot), search: None }
    }

    /// The slot, unless the search found none.
    pub fn slot(&self) -> Option<SlotId> {
        self.slot
    }
}

/// Sent to a user, and to the object, when [`UseSmartObject`] has run its whole time.
#[derive(Signal, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlotUsed {
    /// Who used it.
    pub user: mass::Entity,
    /// The slot, which has been released.
    pub slot: SlotId,
}

/// The task `find_smart_object`: puts the nearest slot that the agent could claim in its
/// [`FoundSlot`]. It succeeds or fails at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindSmartObject {
    activity: Arc<str>,
    radius: f32,
}

impl FindSmartObject {
    /// A slot with that activity, within that many metres.
    pub fn new(activity: &str, radius: f32) -> Self {
        Self { activity: normalized(activity).into(), radius }
    }

    fn run(&self, all: &SmartObjects, from: &Transform, task: &TaskContext<'_>) -> Option<SlotId> {
        all.nearest_from(task.entity(), &self.activity, from.position, self.radius)
    }
}

type Finder = (&'static Transform, &'static mut FoundSlot);

fn equip(template: &mut TemplateBuilder<'_>) {
    template.require::<SmartObjectUserTrait>().ensure::<Transform>().ensure::<FoundSlot>();
}

impl Task for FindSmartObject {
    const NAME: &str = "find_smart_object";
    type Data = Finder;
    type Params = &'static SmartObjects;
    const PARALLEL: bool = true;

    fn enter(
        &self,
        (transform, found): Item<'_, Finder>,
        all: &mut &SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        *found = FoundSlot { slot: self.run(all, transform, task), search: Some(self.clone()) };
        if found.slot.is_some() { TaskStatus::Succeeded } else { TaskStatus::Failed }
    }

    fn check(&self, checks: &mut Checks<'_>) {
        checks.positive("radius", self.radius).seeks("activity", "activity", &self.activity);
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        equip(template);
    }
}

/// The task `claim_smart_object`: holds the [`FoundSlot`] until its state is left, or the slot has
/// been used. If another agent was quicker it takes the next nearest. It fails if there is none, and
/// when the slot is lost.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct ClaimSmartObject;

impl Task for ClaimSmartObject {
    const NAME: &str = "claim_smart_object";
    type Data = Finder;
    type Params = &'static mut SmartObjects;

    fn enter(
        &self,
        (transform, found): Item<'_, Finder>,
        all: &mut &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let user = task.entity();
        if all.slot_of(user) != found.slot {
            all.release(user);
        }
        if found.slot.is_none_or(|slot| all.claim(user, slot).is_err()) {
            let other = found.search.as_ref().and_then(|search| search.run(all, transform, task));
            found.slot = other.filter(|&slot| all.claim(user, slot).is_ok());
        }
        if found.slot.is_some() { TaskStatus::Ongoing } else { TaskStatus::Failed }
    }

    fn tick(
        &self,
        _: Item<'_, Finder>,
        all: &mut &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let is_lost = task.received::<SlotLost>() && all.slot_of(task.entity()).is_none();
        if is_lost { TaskStatus::Failed } else { TaskStatus::Ongoing }
    }

    fn exit(&self, _: Item<'_, Finder>, all: &mut &mut SmartObjects, task: &mut TaskContext<'_>) {
        all.release(task.entity());
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        equip(template.wake_on::<SlotLost>());
    }
}

/// The task `use_smart_object`: walks to the claimed slot, stands in it for the time of a use, and
/// releases it. It fails if the agent holds no slot, or cannot get there.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct UseSmartObject {
    /// In place of the object's [`use_time`](crate::SmartObjectTrait::use_time).
    pub seconds: Option<Draw<f32>>,
}

setters!(UseSmartObject { seconds: impl Into<Draw<f32>> => Some });

impl UseSmartObject {
    /// Walks on, to where the slot is now, or begins if the agent is there. A walk that `has_ended`
    /// above or below the slot has failed.
    fn approach(
        &self,
        has_ended: bool,
        mut locomotion: Locomotion<'_>,
        all: &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> Option<TaskStatus> {
        let slot = all.slot_of(task.entity())?;
        let Transform { position, forward } = all.place(slot)?;
        let point: Vec2 = position.truncate();
        // An agent that has arrived may have been pushed a little since.
        let offset = position - locomotion.transform.position;
        let is_away = offset.truncate().length() > 2.0 * REACH;
        if is_away || is_another_floor(offset.z) {
            if has_ended && (!is_away || locomotion.has_fallen_short_of(point)) {
                return None;
            }
            locomotion.walk(NavGoal::at(position).within(REACH), 0.0, task);
            return Some(TaskStatus::Running);
        }
        locomotion.hold();
        *locomotion.target = MoveTarget { forward, ..MoveTarget::stand(point) };
        all.begin_use(task.entity()).ok()?;
        let drawn = self.seconds.as_ref().map(|seconds| seconds.sample(task.random()));
        task.wake_after(drawn.unwrap_or(all.definition(slot.object)?.use_time));
        Some(TaskStatus::Running)
    }
}

impl Task for UseSmartObject {
    const NAME: &str = "use_smart_object";
    const AFTER: Option<&str> = Some(ClaimSmartObject::NAME);
    type Data = LocomotionData;
    type Params = &'static mut SmartObjects;

    fn enter(
        &self,
        data: Item<'_, LocomotionData>,
        all: &mut &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        self.approach(false, Locomotion::new(data), all, task).unwrap_or(TaskStatus::Failed)
    }

    fn tick(
        &self,
        data: Item<'_, LocomotionData>,
        all: &mut &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) -> TaskStatus {
        let (user, mut locomotion) = (task.entity(), Locomotion::new(data));
        let Some(slot) = all.slot_of(user) else { return TaskStatus::Failed };
        if all.status(slot) != Some(SlotStatus::InUse(user)) {
            return match locomotion.progress(REACH, task) {
                TaskStatus::Succeeded => {
                    self.approach(true, locomotion, all, task).unwrap_or(TaskStatus::Failed)
                }
                status => status,
            };
        }
        if !task.is_due() {
            return TaskStatus::Running;
        }
        all.release(user);
        task.commands().signal_batch(&[user, slot.object], SlotUsed { user, slot });
        TaskStatus::Succeeded
    }

    fn exit(
        &self,
        data: Item<'_, LocomotionData>,
        all: &mut &mut SmartObjects,
        task: &mut TaskContext<'_>,
    ) {
        let (user, mut locomotion) = (task.entity(), Locomotion::new(data));
        locomotion.stop();
        locomotion.target.forward = Vec2::ZERO;
        if all.slot_of(user).and_then(|slot| all.status(slot)) == Some(SlotStatus::InUse(user)) {
            all.release(user);
        }
    }

    fn check(&self, checks: &mut Checks<'_>) {
        if let Some(seconds) = &self.seconds {
            checks.delay("seconds", seconds);
        }
    }

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        Locomotion::build(template);
    }
}
