//! Where an agent is sent, and how its trip stands.

use glam::{IVec2, Vec2};
use mass::{Commands, Entity, Fragment, Params, Signal};
use serde::{Deserialize, Serialize};

use super::{NavError, NavGrid};
use crate::{MoveAction, MoveTarget, Radius, Transform};

/// Where an agent is to go. Assign a new one to send it somewhere else. With the default it has no
/// goal, and navigation leaves its [`MoveTarget`] alone.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavGoal {
    pub(super) point: Vec2,
    within: f32,
    pub(super) status: NavStatus,
}

/// How a trip stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NavStatus {
    /// There is no goal.
    #[default]
    Idle,
    /// The agent is on its way.
    Walking,
    /// It has come near enough, and stands.
    Arrived,
    /// No way leads there. It stands, and sets out as soon as one does.
    Unreachable,
}

/// Sent to an agent when its [`NavGoal`] becomes [`NavStatus::Arrived`].
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GoalReached;

/// Sent to an agent when its [`NavGoal`] becomes [`NavStatus::Unreachable`].
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GoalUnreachable;

impl NavGoal {
    pub(super) const WITHIN: f32 = 0.5;

    /// To within half a metre of that point.
    pub fn to(point: Vec2) -> Self {
        Self { point, within: Self::WITHIN, status: NavStatus::Walking }
    }

    /// The trip ends when that many metres of the way are left.
    #[must_use]
    pub fn within(self, metres: f32) -> Self {
        Self { within: metres.max(0.0), ..self }
    }

    /// The goal, if there is one.
    pub fn point(&self) -> Option<Vec2> {
        (self.status != NavStatus::Idle).then_some(self.point)
    }

    /// How the trip stands.
    pub fn status(&self) -> NavStatus {
        self.status
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        matches!(self.status, NavStatus::Walking | NavStatus::Unreachable)
    }
}

/// What a method knows of an agent whose goal can be reached.
pub(super) struct Trip {
    pub position: Vec2,
    pub cell: IVec2,
    pub goal: Vec2,
    pub goal_cell: IVec2,
    pub radius: f32,
}

/// What a method answers: a point to head straight for, and the metres of the way after it.
pub(super) struct Leg {
    pub point: Vec2,
    pub beyond: f32,
}

/// An agent, as both methods see it.
#[derive(Params)]
pub(super) struct Traveller<'a> {
    entity: Entity,
    transform: &'a Transform,
    radius: &'a Radius,
    goal: &'a mut NavGoal,
    target: &'a mut MoveTarget,
}

impl Traveller<'_> {
    /// Sets the agent's target from the `next` leg, or ends its trip. With no leg yet, it goes on as
    /// it was.
    #[inline]
    pub fn guide(
        self,
        grid: &NavGrid,
        commands: &mut Commands,
        next: impl FnOnce(&Trip) -> Option<Leg>,
    ) {
        let Self { entity, transform, radius, goal, target } = self;
        if !goal.is_open() {
            return;
        }
        let position = transform.position.truncate();
        let (cell, goal_cell) = (grid.cell_at(position), grid.cell_at(goal.point));
        let trip = Trip { position, cell, goal: goal.point, goal_cell, radius: radius.0 };
        match grid.ends(cell, goal_cell) {
            Ok(_) => {}
            // Movement is about to put it into a free cell, from which there may well be a way.
            Err(NavError::Blocked { cell: blocked }) if blocked == cell => return,
            Err(_) if goal.status == NavStatus::Unreachable => return,
            Err(_) => {
                (goal.status, target.action) = (NavStatus::Unreachable, MoveAction::Stop);
                return commands.signal(entity, GoalUnreachable);
            }
        }
        let Some(Leg { point, beyond }) = next(&trip) else { return };
        let distance = position.distance(point) + beyond;
        // Steering may take an agent for arrived at its very goal before `within` does.
        let stands_there = target.action == MoveAction::Stand
            && target.goal == goal.point
            && point == goal.point
            && distance <= NavGoal::WITHIN;
        if distance <= goal.within || stands_there {
            goal.status = NavStatus::Arrived;
            if !stands_there {
                target.action = MoveAction::Stop;
            }
            commands.signal(entity, GoalReached);
        } else {
            goal.status = NavStatus::Walking;
            *target =
                MoveTarget { goal: point, distance, beyond, action: MoveAction::Move, ..*target };
        }
    }
}
