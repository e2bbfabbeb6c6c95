//! What an agent has been asked to look at.

use glam::Vec2;
use mass::{Entity, Fragment, SharedKey};
use serde::{Deserialize, Serialize};

/// Something to look at.
#[derive(SharedKey, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GazeTarget {
    /// The way that the body faces.
    Ahead,
    /// The point that the agent is walking to; ahead while it stands.
    #[default]
    Path,
    /// Here and there, round the way that the body faces.
    Random,
    /// A point in the world.
    Point(Vec2),
    /// An entity, wherever it goes. The request is passed over if that has no
    /// [`Transform`](crate::Transform), or is gone.
    Entity(Entity),
}

/// The requests for an agent's [`Gaze`](crate::Gaze). The highest priority wins, and of equal ones
/// the latest.
///
/// ```
/// use mass_gameplay::{GazeRequests, GazeTarget};
///
/// const IDLE: u32 = 0;
/// const NOISE: u32 = 1;
///
/// let mut requests = GazeRequests::default();
/// requests.set(NOISE, 5, GazeTarget::Point([3.0, 4.0].into()));
/// requests.set(IDLE, 0, GazeTarget::Random);
/// requests.withdraw(NOISE);
/// assert_eq!(requests.targets().next(), Some(GazeTarget::Random));
/// ```
#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(cosmetic_when = true)]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(align(32))]
pub struct GazeRequests(Vec<Request>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Request {
    key: u32,
    priority: u8,
    target: GazeTarget,
}

impl GazeRequests {
    /// Makes a request, or changes the one with this key; that keeps its place if it keeps its
    /// priority. A key is any number of your choice below 2³¹; the task [`LookAt`](crate::LookAt) uses
    /// higher ones.
    pub fn set(&mut self, key: u32, priority: u8, target: GazeTarget) {
        if let Some(old) = self.0.iter_mut().find(|it| (it.key, it.priority) == (key, priority)) {
            old.target = target;
            return;
        }
        self.withdraw(key);
        let at = self.0.partition_point(|it| it.priority > priority);
        self.0.insert(at, Request { key, priority, target });
    }

    /// Takes back the request with that key, if there is one.
    pub fn withdraw(&mut self, key: u32) {
        self.0.retain(|it| it.key != key);
    }

    /// The targets, the most urgent first.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = GazeTarget> {
        self.0.iter().map(|it| it.target)
    }
}
