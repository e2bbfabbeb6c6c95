//! Look-at: each agent's gaze turns towards what its most urgent request names.
//!
//! The [`LookAtTrait`] gives an entity a [`Gaze`], from which a renderer turns the head. Anything may
//! ask for a [`GazeTarget`], with a priority, through the entity's [`GazeRequests`]. The task
//! [`LookAt`] does so for a [state tree](crate::state_tree). Gazes turn in the group [`Looking`], at a
//! limited rate.
//!
//! ```toml
//! look_at = { idle = "random", turn_rate = 120 }
//! ```
//!
//! [`GazeRequests`] has an example. The manual's page is `docs/topics/gameplay/look-at.md`.

mod requests;
mod task;
mod turn;

pub use requests::{GazeRequests, GazeTarget};
pub use task::LookAt;
pub use turn::{Gaze, LookAtTrait, Looking};

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog.entity_trait::<LookAtTrait>().task::<LookAt>()
}
