//! Walking to a point on behalf of a task: by navigation if the agent has it, and else straight.

use glam::Vec2;
use mass::Has;

use crate::{
    GoalReached, GoalUnreachable, MoveAction, MoveTarget, NavGoal, NavStatus, PedestrianTrait,
    PreferredSpeed, TaskContext, TaskStatus, TemplateBuilder, Transform,
};

/// The fewest seconds between two looks at whether a straight walk has ended.
const SOONEST_LOOK: f32 = 0.1;
/// The most, in case the agent is carried there, or sent elsewhere.
const LATEST_LOOK: f32 = 5.0;

/// What a [`Task`](crate::Task) takes as its `Data`, or as a part of that, to make a [`Locomotion`].
/// Its parts may change in any release, so pass it whole to [`Locomotion::new`].
pub type LocomotionData = (
    &'static Transform,
    &'static mut MoveTarget,
    Option<&'static mut NavGoal>,
    Option<&'static PreferredSpeed>,
    Has<PedestrianTrait>,
);

/// Walks an agent to a point on behalf of a task. An agent with a [`NavGoal`] is routed by its
/// navigation or its lane following, and any other walks straight.
///
/// ```
/// use mass::Item;
/// use mass_gameplay::prelude::*;
/// use mass_gameplay::state_tree::{Locomotion, LocomotionData, Task, TaskContext, TaskStatus};
///
/// /// Walks that many metres ahead.
/// #[derive(serde::Deserialize)]
/// struct Advance(f32);
///
/// impl Task for Advance {
///     const NAME: &str = "advance";
///     type Data = LocomotionData;
///     type Params = ();
///
///     fn enter(&self, data: Item<Self::Data>, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         let mut agent = Locomotion::new(data);
///         let goal = agent.transform.moved(Vec3::X * self.0).position.truncate();
///         agent.walk(mass_gameplay::NavGoal::to(goal).within(0.5), 0.0, task);
///         TaskStatus::Running
///     }
///
///     fn tick(&self, data: Item<Self::Data>, _: &mut (), task: &mut TaskContext) -> TaskStatus {
///         Locomotion::new(data).progress(0.5, task)
///     }
///
///     fn exit(&self, data: Item<Self::Data>, _: &mut (), _: &mut TaskContext) {
///         Locomotion::new(data).stop();
///     }
///
///     fn build(&self, template: &mut TemplateBuilder) {
///         Locomotion::build(template);
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Locomotion<'a> {
    /// Where the agent is.
    pub transform: &'a Transform,
    /// Its move target, for what the methods do not cover, such as the way to face.
    pub target: &'a mut MoveTarget,
    goal: Option<&'a mut NavGoal>,
    speed: Option<&'a PreferredSpeed>,
    roams: bool,
}

impl<'a> Locomotion<'a> {
    /// From the data that the task is given.
    pub fn new((transform, target, goal, speed, roams): mass::Item<'a, LocomotionData>) -> Self {
        Self { transform, target, goal, speed, roams: roams.get() }
    }

    /// Asks for what a walk needs: the fragments, and the signals that wake the tree when the walk
    /// ends. Call it in the task's [`build`](crate::Task::build).
    pub fn build(template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>().require::<MoveTarget>();
        template.wake_on::<GoalReached>().wake_on::<GoalUnreachable>();
    }

    /// Starts a walk. The `speed` is in metres a second, and zero stands for the agent's
    /// [`PreferredSpeed`]. A straight walk ignores the goal's floor.
    pub fn walk(&mut self, goal: NavGoal, speed: f32, task: &mut TaskContext<'_>) {
        if let Some(own) = &mut self.goal {
            **own = goal;
            (self.target.desired_speed, self.target.forward) = (speed, Vec2::ZERO);
        } else {
            *self.target = MoveTarget { desired_speed: speed, ..MoveTarget::to(goal.point) };
            self.look_again(goal.within, task);
        }
    }

    /// `Running` while the agent is on its way, `Succeeded` once it has arrived, and `Failed` if no
    /// way leads there or its goal was taken away. Call it in each `tick` of the task, with the
    /// `within` that started the walk: it arranges the next tick.
    pub fn progress(&mut self, within: f32, task: &mut TaskContext<'_>) -> TaskStatus {
        match self.goal.as_ref().map(|goal| goal.status()) {
            Some(NavStatus::Walking) => TaskStatus::Running,
            Some(NavStatus::Arrived) => TaskStatus::Succeeded,
            Some(NavStatus::Idle | NavStatus::Unreachable) => TaskStatus::Failed,
            None if !self.target.is_moving() || self.left() <= within => TaskStatus::Succeeded,
            None => {
                if task.is_polled() {
                    self.look_again(within, task);
                }
                TaskStatus::Running
            }
        }
    }

    /// Ends any walk.
    pub fn stop(&mut self) {
        if let Some(goal) = &mut self.goal {
            **goal = NavGoal::default();
        }
        self.target.desired_speed = 0.0;
        if self.target.is_moving() {
            self.target.action = MoveAction::Stop;
        }
    }

    /// Ends any walk, and keeps a [pedestrian](PedestrianTrait) from roaming until
    /// [`release`](Self::release) or [`stop`](Self::stop).
    pub fn hold(&mut self) {
        self.stop();
        // A pedestrian roams while its goal is idle.
        if let Some(goal) = self.goal.as_mut().filter(|_| self.roams) {
            **goal = NavGoal::to(self.transform.position.truncate());
            goal.status = NavStatus::Arrived;
        }
    }

    /// Undoes [`hold`](Self::hold), unless the agent has been sent somewhere since.
    pub fn release(&mut self) {
        if self.roams && self.goal.as_ref().is_some_and(|it| it.status() == NavStatus::Arrived) {
            self.stop();
        }
    }

    /// Whether its last walk was to that point, and has ended as near as the agent could get.
    pub(crate) fn has_fallen_short_of(&self, point: Vec2) -> bool {
        let at = self.transform.position.truncate();
        let is_short =
            |goal: &NavGoal| goal.point == point && at.distance(point) > goal.within + 1.0;
        self.goal.as_deref().is_some_and(is_short)
    }

    fn left(&self) -> f32 {
        self.target.goal.distance(self.transform.position.truncate())
    }

    /// Steering sends no signal on arrival, and watching for it would cost every agent every frame.
    /// So the task sleeps until the agent could be there.
    fn look_again(&self, within: f32, task: &mut TaskContext<'_>) {
        let preferred = self.speed.map_or(1.0, |speed| speed.0);
        let speed = Some(self.target.desired_speed).filter(|&it| it > 0.0).unwrap_or(preferred);
        let seconds = (self.left() - within) / speed;
        task.poll_after(if seconds > SOONEST_LOOK {
            seconds.min(LATEST_LOOK)
        } else {
            SOONEST_LOOK
        });
    }
}
