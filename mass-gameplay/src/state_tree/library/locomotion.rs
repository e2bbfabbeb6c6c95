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

pub(crate) type LegsData = (
    &'static Transform,
    &'static mut MoveTarget,
    Option<&'static mut NavGoal>,
    Option<&'static PreferredSpeed>,
    Has<PedestrianTrait>,
);

pub(crate) struct Legs<'a> {
    pub transform: &'a Transform,
    pub target: &'a mut MoveTarget,
    goal: Option<&'a mut NavGoal>,
    speed: Option<&'a PreferredSpeed>,
    roams: bool,
}

impl<'a> Legs<'a> {
    pub fn new((transform, target, goal, speed, roams): mass::Item<'a, LegsData>) -> Self {
        Self { transform, target, goal, speed, roams: roams.get() }
    }

    pub fn build(template: &mut TemplateBuilder<'_>) {
        template.ensure::<Transform>().require::<MoveTarget>();
        template.wake_on::<GoalReached>().wake_on::<GoalUnreachable>();
    }

    /// `speed` is as [`MoveTarget::desired_speed`].
    pub fn set_out(&mut self, point: Vec2, within: f32, speed: f32, task: &mut TaskContext<'_>) {
        if let Some(goal) = &mut self.goal {
            **goal = NavGoal::to(point).within(within);
            (self.target.desired_speed, self.target.forward) = (speed, Vec2::ZERO);
        } else {
            *self.target = MoveTarget { desired_speed: speed, ..MoveTarget::to(point) };
            self.look_again(within, task);
        }
    }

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
    pub fn halt(&mut self) {
        if let Some(goal) = &mut self.goal {
            **goal = NavGoal::default();
        }
        self.target.desired_speed = 0.0;
        if self.target.is_moving() {
            self.target.action = MoveAction::Stop;
        }
    }

    /// Ends any walk, and keeps the agent from setting out by itself until the next `halt`.
    pub fn stay(&mut self) {
        self.halt();
        // A pedestrian roams while its goal is idle.
        if let Some(goal) = self.goal.as_mut().filter(|_| self.roams) {
            **goal = NavGoal::to(self.transform.position.truncate());
            goal.status = NavStatus::Arrived;
        }
    }

    /// Undoes `stay`, unless the agent has been sent somewhere since.
    pub fn dismiss(&mut self) {
        if self.roams && self.goal.as_ref().is_some_and(|it| it.status() == NavStatus::Arrived) {
            self.halt();
        }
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
