//! Entities that are not level: pitch, roll and scale, leaning with the ground, and parts that are
//! attached to a parent.
//!
//! The [`OrientationTrait`] gives an entity a [`Tilt`] and a [`Scale`] beside its
//! [`Transform`]. Instances, actors and replication honour both. An entity with an [`Attachment`]
//! follows its parent, as a turret follows its hull.
//!
//! ```toml
//! orientation = { scale = 1.5, lean = 4 }
//! ```
//!
//! The manual's page is `docs/topics/gameplay/orientation.md`.

mod attachment;
mod lean;

use glam::Vec3;
use mass::ProcessorGroup;
use serde::{Deserialize, Serialize};

pub use attachment::{Attachment, AttachmentTrait};

use crate::setters::setters;
use crate::{
    Animating, Catalog, Draw, EntityTrait, Representing, Scale, TemplateBuilder, Tilt, Transform,
};

/// Leans entities with the ground and then moves attached ones, in `FrameEnd`, before anything is
/// shown.
#[derive(ProcessorGroup)]
#[mass(before = (Animating, Representing))]
pub struct Orienting;

/// The trait `orientation`: the entity has a [`Tilt`] and a [`Scale`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OrientationTrait {
    /// In degrees, with the nose up.
    pub pitch: f32,
    /// In degrees, with the left side up.
    pub roll: f32,
    /// The same along each axis.
    pub scale: Draw<f32>,
    /// Makes it lean with the ground, whose slope is taken over this many metres: its wheelbase, or
    /// its stride.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lean: Option<f32>,
}

setters!(OrientationTrait { pitch: f32, roll: f32, scale: impl Into<Draw<f32>>, lean: f32 });

impl Default for OrientationTrait {
    fn default() -> Self {
        Self { pitch: 0.0, roll: 0.0, scale: Draw::Exactly(1.0), lean: None }
    }
}

impl EntityTrait for OrientationTrait {
    const NAME: &str = "orientation";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let checks = template.check();
        checks.finite("pitch", self.pitch).finite("roll", self.roll).positive("scale", &self.scale);
        template.ensure::<Transform>().add(Tilt::new(self.pitch, self.roll));
        template.draw(&self.scale, |scale| Scale(Vec3::splat(scale)));
        if let Some(span) = self.lean {
            template.check().positive("lean", span);
            template.add(lean::Leaning { span }).processor::<lean::lean_with_ground>();
        }
    }
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog.entity_trait::<OrientationTrait>().entity_trait::<AttachmentTrait>()
}
