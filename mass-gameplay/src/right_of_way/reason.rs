//! Why someone on the lanes stands.

use std::fmt;

use mass::Entity;

use crate::LaneId;

/// Why a vehicle or a lane follower stands; [`WaitReason::of`] tells. It prints as words that follow
/// the name of whoever waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitReason {
    /// The light at the start of this lane is closed, or closes too soon.
    Light(LaneId),
    /// This vehicle is ahead of it.
    Behind(Entity),
    /// It lets a vehicle go first. Which one is unknown for a moment after loading a snapshot.
    GivesWay(Option<Entity>),
    /// People on foot are crossing or waiting to. For one on foot, they are in its way.
    Pedestrians,
    /// This lane, behind the junction, has no room for it.
    LaneFull(LaneId),
    /// This obstacle, agent or vehicle out of the traffic is in its way.
    Obstacle(Entity),
    /// Its lane ends, and it waits for a gap on the next.
    ChangesLanes,
    /// No open lane leads on.
    NoWay,
    /// It is off the network, until an entry is free.
    NoEntry,
    /// The game has stopped it, or it has nowhere to go.
    Told,
}

impl fmt::Display for WaitReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Light(lane) => write!(f, "waits for the light of lane {}", lane.index()),
            Self::Behind(leader) => write!(f, "waits behind {leader}"),
            Self::GivesWay(Some(other)) => write!(f, "gives way to {other}"),
            Self::GivesWay(None) => f.write_str("gives way to a vehicle"),
            Self::Pedestrians => f.write_str("waits for pedestrians"),
            Self::LaneFull(lane) => write!(f, "waits for room on lane {}", lane.index()),
            Self::Obstacle(obstacle) => write!(f, "is blocked by {obstacle}"),
            Self::ChangesLanes => f.write_str("waits for a gap to change lanes"),
            Self::NoWay => f.write_str("has no open lane ahead"),
            Self::NoEntry => f.write_str("waits for a free entry"),
            Self::Told => f.write_str("has been told to stand"),
        }
    }
}
