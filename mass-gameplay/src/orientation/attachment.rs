//! Entities that keep a place relative to their parent.

use glam::{Vec2, Vec3};
use mass::Transient;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::Orienting;
use super::lean::lean_with_ground;
use crate::setters::setters;
use crate::{EntityTrait, Scale, TemplateBuilder, Tilt, Transform};

/// Where an entity is, as seen from its [parent](mass::World::set_parent). Change it to turn a
/// turret or to raise a barrel.
///
/// At the end of each frame, the entity's [`Transform`], [`Tilt`] and [`Scale`] are set from this and
/// from its parent's. While it has no parent with a `Transform`, it is left alone.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attachment {
    /// In the parent's axes: ahead, to the left and up. The parent's scale stretches it.
    pub offset: Vec3,
    /// The heading in the parent's axes, as a unit vector; x is straight ahead.
    pub forward: Vec2,
    /// On top of the parent's.
    pub tilt: Tilt,
    /// Multiplies the parent's, axis by axis.
    pub scale: Scale,
}

setters!(Attachment { forward: Vec2, tilt: Tilt, scale: Scale });

impl Default for Attachment {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Attachment {
    /// At that offset, facing the same way as the parent.
    pub fn at(offset: Vec3) -> Self {
        Self { offset, forward: Vec2::X, tilt: Tilt::default(), scale: Scale::default() }
    }

    fn on(&self, (at, tilt, Scale(scale)): Placement) -> Placement {
        let (outer, own) =
            (at.axes(tilt), Transform { position: self.offset, forward: self.forward });
        let (forward, tilt) = Tilt::of_axes(outer * own.axes(self.tilt), at.forward);
        let position = at.position + outer * (self.offset * scale);
        (Transform { position, forward }, tilt, Scale(scale * self.scale.0))
    }
}

/// The trait `attachment`: the entity has an [`Attachment`], and so follows its parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AttachmentTrait {
    /// In the parent's axes: ahead, to the left and up.
    pub offset: Vec3,
    /// In degrees, anticlockwise from the parent's heading.
    pub yaw: f32,
    /// In degrees, with the nose up.
    pub pitch: f32,
    /// In degrees, with the left side up.
    pub roll: f32,
    /// Multiplies the parent's.
    pub scale: f32,
}

setters!(AttachmentTrait { offset: Vec3, yaw: f32, pitch: f32, roll: f32, scale: f32 });

impl Default for AttachmentTrait {
    fn default() -> Self {
        Self { offset: Vec3::ZERO, yaw: 0.0, pitch: 0.0, roll: 0.0, scale: 1.0 }
    }
}

impl EntityTrait for AttachmentTrait {
    const NAME: &str = "attachment";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let Self { offset, yaw, pitch, roll, scale } = *self;
        let checks = template.check().finite("offset", offset).positive("scale", scale);
        checks.finite("yaw", yaw).finite("pitch", pitch).finite("roll", roll);
        let (forward, tilt) = (Transform::default().turned(yaw).forward, Tilt::new(pitch, roll));
        template.add(Attachment { offset, forward, tilt, scale: Scale(Vec3::splat(scale)) });
        template.ensure::<Transform>().ensure::<Tilt>().ensure::<Scale>();
        template.processor::<follow_parents>();
    }
}

type Placement = (Transform, Tilt, Scale);
/// An entity that is yet to be placed, and its parent's placement.
type Pending = (Entity, Option<Placement>);
type Read<'a> = (&'a Transform, Option<&'a Tilt>, Option<&'a Scale>);
type Written<'a> = (&'a mut Transform, Option<&'a mut Tilt>, Option<&'a mut Scale>);

fn placement((at, tilt, scale): Read<'_>) -> Placement {
    (*at, tilt.copied().unwrap_or_default(), scale.copied().unwrap_or_default())
}

/// Places each attached entity after its parent, so that a chain of any length follows in one frame.
#[processor(manual, phase = FrameEnd, group = Orienting, after = lean_with_ground)]
fn follow_parents(
    attachments: Query<(Entity, &Attachment), With<Transform>>,
    mut parts: Query<Written<'_>, With<Attachment>>,
    carriers: Query<Read<'_>, Without<Attachment>>,
    links: Links<ChildOf>,
    mut stack: Local<Transient<Vec<Pending>>>,
) {
    for (first, _) in attachments.iter() {
        let parent = links.target(first);
        if parent.is_some_and(|parent| attachments.get(parent).is_some()) {
            continue;
        }
        stack.push((first, parent.and_then(|parent| carriers.get(parent)).map(placement)));
        while let Some((entity, base)) = stack.pop() {
            let Some((_, attachment)) = attachments.get(entity) else { continue };
            let Some((at, tilt, scale)) = parts.get_mut(entity) else { continue };
            let own = match base {
                Some(base) => attachment.on(base),
                None => placement((at, tilt.as_deref(), scale.as_deref())),
            };
            *at = own.0;
            tilt.into_iter().for_each(|tilt| *tilt = own.1);
            scale.into_iter().for_each(|scale| *scale = own.2);
            stack.extend(links.sources(entity).map(|child| (child, Some(own))));
        }
    }
}
