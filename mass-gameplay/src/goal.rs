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
//! The built-in tasks then work with it. The manual has an example in
//! `docs/topics/gameplay/navigation.md`.

use glam::{Vec2, Vec3};
use mass::{Fragment, Signal};
use serde::{Deserialize, Serialize};

/// Where an agent is to go. Assign a new one to send it somewhere else. With the default it has no
/// goal, and navigation leaves its [`MoveTarget`](crate::MoveTarget) alone.
#[derive(Fragment, Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct NavGoal {
    pub(crate) point: Vec2,
    pub(crate) within: f32,
    pub(crate) status: NavStatus,
    /// `ANY_FLOOR` stands for none. An `Option` would make every goal larger.
    height: f32,
    /// The fewest metres that were left so far, and the seconds since then.
    pub(crate) nearest: f32,
    pub(crate) stalled: f32,
}

const ANY_FLOOR: f32 = f32::MAX;

impl Default for NavGoal {
    fn default() -> Self {
        let (point, status) = (Vec2::ZERO, NavStatus::Idle);
        Self { point, within: 0.0, status, height: ANY_FLOOR, nearest: f32::MAX, stalled: 0.0 }
    }
}

/// Two goals are equal whatever progress has been made towards them.
impl PartialEq for NavGoal {
    fn eq(&self, other: &Self) -> bool {
        let order = |it: &Self| (it.point, it.height, it.within, it.status);
        order(self) == order(other)
    }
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

/// Sent to an agent that [`navigation`](crate::navigation) leads, each time that it has come no
/// nearer to its goal for [`patience`](crate::NavigationTrait::patience) seconds. It goes on trying.
///
/// The timer restarts when the agent gets a longer route, so a door that keeps opening and closing
/// causes no `NoProgress`.
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NoProgress;

impl NavGoal {
    pub(crate) const WITHIN: f32 = 0.5;

    /// To within half a metre of that point. Where several floors lie above each other, the agent
    /// takes the one nearest to its own height that it can reach.
    pub fn to(point: Vec2) -> Self {
        Self { point, within: Self::WITHIN, status: NavStatus::Walking, ..Self::default() }
    }

    /// To within half a metre of that place, on its floor. A grid has one floor, and ignores the
    /// height.
    pub fn at(place: Vec3) -> Self {
        Self { height: place.z, ..Self::to(place.truncate()) }
    }

    /// The height of the goal, if it was given one.
    #[inline]
    pub fn height(&self) -> Option<f32> {
        (self.height != ANY_FLOOR).then_some(self.height)
    }

    /// The point with its height, or with a mark for none, to tell one goal from another.
    #[inline]
    pub(crate) fn key(&self) -> Vec3 {
        self.point.extend(self.height)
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
