//! What the host engine implements.

use std::any::Any;

use mass::{BoxedError, Entity};

use super::{Animation, CustomData};
use crate::{Scale, Tilt, Transform};

/// A host's own number for one of its actors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(pub u32);

/// What an actor is to show. An [`Instance`](crate::Instance) of the entity would show the same.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The entity's own.
    pub transform: Transform,
    /// Level if the entity has none. [`Transform::axes`] joins it with the heading.
    pub tilt: Tilt,
    /// 1 if the entity has none.
    pub scale: Scale,
    /// `None` without the trait `animation`.
    pub animation: Option<Animation>,
    /// Zeros if the entity has none.
    pub custom: CustomData,
}

/// An engine that has actors. Every call comes on the game thread.
pub trait ActorHost: Any {
    /// Starts to make a hidden actor of the model that a config names.
    ///
    /// # Errors
    /// The error comes out of `tick`. The entity stays as it is shown, and asks again next frame.
    fn spawn(&mut self, model: &str) -> Result<ActorId, BoxedError>;

    /// Whether a spawned actor can be shown yet.
    fn is_ready(&mut self, _actor: ActorId) -> bool {
        true
    }

    /// Moves a spawned actor: before it is shown, and in every frame until it is hidden.
    fn pose(&mut self, actor: ActorId, pose: &Pose);

    /// Shows a hidden actor, which now stands for this entity.
    fn show(&mut self, actor: ActorId, entity: Entity);

    /// Hides a shown actor. A spawned one may come back for another entity.
    fn hide(&mut self, actor: ActorId);

    /// Destroys a spawned actor, which is hidden and may not be ready.
    fn destroy(&mut self, actor: ActorId);

    /// Overwrites a [`Synced`](crate::Synced) value with that of a registered actor. Find its type
    /// with `downcast_mut`.
    fn read(&mut self, _actor: ActorId, _value: &mut dyn Any) {}

    /// Gives a registered actor a [`Synced`](crate::Synced) value.
    fn write(&mut self, _actor: ActorId, _value: &dyn Any) {}

    /// A registered actor has lost its entity. It is left as it is, shown or hidden.
    fn detached(&mut self, _actor: ActorId) {}
}
