//! How entities are shown: as actors of the host engine, as instances of meshes, or not at all.
//!
//! The [`RepresentationTrait`] says how each level of [visual LOD](crate::lod) is [`Shown`], and the
//! fragment [`Representation`] holds the present choice.
//!
//! - An actor is an object of your engine. Implement [`ActorHost`], and give it to the subsystem
//!   [`Actors`], which spawns, pools and poses the actors.
//! - An instance is a row in a buffer. After each frame, [`Instances`] has one buffer for each
//!   [`Mesh`], ready to upload.
//! - The [`AnimationTrait`] picks a [`Clip`] by the entity's speed. Its [`Animation`] reaches actors
//!   and instances alike.
//! - A [`SyncTrait`] copies a fragment to or from an actor that the engine owns, such as the player.
//!
//! ```toml
//! visual_lod.preset = "crowd"
//! representation.meshes = [{ name = "body" }]
//! ```
//!
//! The example `window` is a whole program. The manual's page is
//! `docs/topics/gameplay/representation.md`.

// What is shown depends on the host, so it never moves an entity and is never saved. The truth
// about actors is in `Actors`, and the fragments are written from it in every frame. That is why
// a despawn, a load or a rollback needs no special case.

mod actors;
mod agents;
mod animation;
mod choose;
mod host;
mod instances;
mod leases;
mod pool;
mod settings;
mod sync;

use mass::ProcessorGroup;

pub use actors::Actors;
pub use animation::{Animation, AnimationTrait, Clip, ClipId};
pub use choose::{Representation, Shown};
pub use host::{ActorHost, ActorId, Pose};
pub use instances::{CustomData, Instance, Instances, MeshInstances};
pub use settings::{Mesh, RepresentationTrait};
pub use sync::{SyncDirection, SyncTrait, Synced};

use crate::{Catalog, Scale, Tilt, Transform, Velocity};

/// Picks and advances clips, in `FrameEnd`.
#[derive(ProcessorGroup)]
pub struct Animating;

/// Decides how entities are shown, drives the actors and fills the [`Instances`], in `FrameEnd`.
#[derive(ProcessorGroup)]
#[mass(after = Animating)]
pub struct Representing;

/// Copies synced values from entities to their registered actors, in `FrameEnd`.
#[derive(ProcessorGroup)]
#[mass(after = Representing)]
pub struct ActorWriting;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<RepresentationTrait>()
        .entity_trait::<AnimationTrait>()
        .entity_trait::<SyncTrait<Transform>>()
        .entity_trait::<SyncTrait<Velocity>>()
        .entity_trait::<SyncTrait<Animation>>()
        .entity_trait::<SyncTrait<Tilt>>()
        .entity_trait::<SyncTrait<Scale>>()
        .fragment::<CustomData>()
}
