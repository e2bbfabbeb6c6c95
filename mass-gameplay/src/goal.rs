//! Where an agent is sent, and the status of its trip.
//!
//! A goal joins what decides with what finds the way, so that neither knows the other. Your code or
//! a [state tree](crate::state_tree) assigns a [`NavGoal`]. Then [`navigation`](crate::navigation)
//! or [`lane_following`](crate::lane_following) leads the agent there, keeps the [`NavStatus`], and
//! sends [`GoalReached`] or [`GoalUnreachable`].
//!
//! To find the way by other means, write a processor in the group
//! [`Navigation`](crate::Navigation) that does the same: it writes each leg to the agent's
//! [`MoveTarget`](crate::MoveTarget), and ends the trip with [`NavGoal::set_status`] and the signal.
//! The built-in tasks then work with it. The manual has an example in `docs/navigation.md`.

use glam::Vec2;
use mass::{Fragment, Signal};
use serde::{Deserialize, Serialize};

/// Where an agent is to go. Assign a new one to send it somewhere else. With the default it has no
/// goal, and navigation leaves its [`MoveTarget`](crate::MoveTarget) alone.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavGoal {
    pub(crate) point: Vec2,
    pub(crate) within: f32,
    pub(crate) status: NavStatus,
}

/// The status of a trip.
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
    pub(crate) const WITHIN: f32 = 0.5;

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

    /// The status of the trip.
    pub fn status(&self) -> NavStatus {
        self.status
    }

    /// The metres from the goal at which the trip ends, as [`within`](Self::within) has set them.
    pub fn arrival_distance(&self) -> f32 {
        self.within
    }

    /// For a processor that leads agents to their goals, in place of the built-in ones. When it
    /// ends a trip, it also sends the agent [`GoalReached`] or [`GoalUnreachable`].
    pub fn set_status(&mut self, status: NavStatus) {
        self.status = status;
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.status, NavStatus::Walking | NavStatus::Unreachable)
    }
}
