//! Runs a [Mass](mass) simulation in Bevy, and draws its crowd: as skeletal scenes near the camera, and as
//! instances with baked vertex animation further off.
//!
//! | to | use |
//! |---|---|
//! | run a simulation in the fixed step | [`MassPlugin`] |
//! | read and change its world from a system | [`Mass`] |
//! | receive its signals | [`AddSignal`], [`Signalled`] |
//! | say what its entities look like | [`Models`], [`Model`] |
//! | make a Bevy entity an agent | [`Agent`], [`Represents`] |
//! | bake the navigation mesh, and pick | [`LevelMesh`], [`LevelMeshes`], [`Picker`] |
//! | see debug shapes | [`DebugGizmos`] |
//! | convert vectors and transforms | [`ToBevy`], [`ToMass`] |
//!
//! The manual's page is `docs/start/bevy.md`, and the example `crowd_3d` is a whole program.

#![forbid(unsafe_code)]

mod actors;
mod convert;
mod error;
mod gizmos;
mod instances;
mod level;
mod model;
mod picking;
mod plugin;
pub mod prelude;
mod signals;
mod simulation;
mod tracks;
mod viewers;

pub use actors::{Agent, Represents, SceneHost};
pub use convert::{ToBevy, ToMass, y_up, z_up};
pub use error::Error;
pub use gizmos::DebugGizmos;
pub use level::{LevelMesh, LevelMeshes};
pub use model::{Model, Models};
pub use picking::Picker;
pub use plugin::{MassPlugin, MassSystems};
pub use signals::{AddSignal, Signalled};
pub use simulation::Mass;
pub use viewers::Viewing;

#[cfg(doctest)]
#[doc = include_str!("../../docs/start/bevy.md")]
struct BevyPage;
