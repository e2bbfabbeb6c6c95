//! Look-at: each agent's gaze turns towards what its most urgent request names.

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
