//! Bevy entities that stand for entities of Mass: the pooled scenes near a camera, and the game's own agents.

mod agents;
mod host;
mod scenes;

use bevy::prelude::*;

pub use agents::Agent;
pub(crate) use agents::{read_agents, write_agents};
pub use host::SceneHost;
pub(crate) use scenes::{Compiling, note_compiling, place_actors};

use crate::prelude::MassEntity;

/// The entity of Mass that a Bevy entity stands for. An [`Agent`] has it, and so does the root of a pooled actor while
/// that is shown.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Deref)]
#[component(immutable)]
pub struct Represents(MassEntity);
