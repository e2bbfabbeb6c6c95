//! The four levels, as a value and as tags, and the kinds of LOD that each have their own.

use std::fmt::Debug;
use std::marker::PhantomData;

use mass::{Commands, Entity, Fragment, Tag};
use serde::{Deserialize, Serialize};

use crate::TemplateBuilder;

/// A use of LOD with levels of its own. Implement it for a unit struct, and give
/// [`LodTrait`](crate::LodTrait) of that to a catalog or a config.
pub trait LodKind: Copy + Debug + Default + PartialEq + Send + Sync + 'static {
    /// The name of its trait in a config.
    const NAME: &'static str;

    /// Whether its levels are only for show, and so may differ between players. Its tags then toggle, and
    /// none of its state is in a checksum.
    const COSMETIC: bool = false;

    /// Adds whatever else entities with this kind of LOD need.
    fn build(_template: &mut TemplateBuilder<'_>) {}
}

/// The kind of LOD that decides how an entity is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VisualLod;

impl LodKind for VisualLod {
    const NAME: &str = "visual_lod";
    const COSMETIC: bool = true;
}

/// The kind of LOD that decides how often an entity is simulated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SimulationLod;

impl LodKind for SimulationLod {
    const NAME: &str = "simulation_lod";

    fn build(template: &mut TemplateBuilder<'_>) {
        super::tick::build(template);
    }
}

/// The kind of LOD that ranks entities for sending over a network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReplicationLod;

impl LodKind for ReplicationLod {
    const NAME: &str = "replication_lod";
}

/// A level of detail. They sort from the nearest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The most detail.
    High,
    /// Less than `High`.
    Medium,
    /// Less than `Medium`.
    Low,
    /// The least, and the level that an entity starts at.
    Off,
}

impl Level {
    /// In order; `level as usize` is the position.
    pub const ALL: [Self; 4] = [Self::High, Self::Medium, Self::Low, Self::Off];
}

/// The tag of [`Level::High`] in the kind `K`.
#[derive(Tag, Clone, Copy, Debug, Default)]
#[mass(cosmetic_when = K::COSMETIC)]
pub struct High<K: LodKind>(PhantomData<K>);

/// The tag of [`Level::Medium`] in the kind `K`.
#[derive(Tag, Clone, Copy, Debug, Default)]
#[mass(cosmetic_when = K::COSMETIC)]
pub struct Medium<K: LodKind>(PhantomData<K>);

/// The tag of [`Level::Low`] in the kind `K`.
#[derive(Tag, Clone, Copy, Debug, Default)]
#[mass(cosmetic_when = K::COSMETIC)]
pub struct Low<K: LodKind>(PhantomData<K>);

/// The tag of [`Level::Off`] in the kind `K`.
#[derive(Tag, Clone, Copy, Debug, Default)]
#[mass(cosmetic_when = K::COSMETIC)]
pub struct Off<K: LodKind>(PhantomData<K>);

pub(super) fn swap<K: LodKind>(commands: &mut Commands, entity: Entity, from: Level, to: Level) {
    fn leave<K: LodKind, From: Tag>(commands: &mut Commands, entity: Entity, to: Level) {
        match to {
            Level::High => commands.swap_tags::<From, High<K>>(entity),
            Level::Medium => commands.swap_tags::<From, Medium<K>>(entity),
            Level::Low => commands.swap_tags::<From, Low<K>>(entity),
            Level::Off => commands.swap_tags::<From, Off<K>>(entity),
        }
    }
    match from {
        Level::High => leave::<K, High<K>>(commands, entity, to),
        Level::Medium => leave::<K, Medium<K>>(commands, entity, to),
        Level::Low => leave::<K, Low<K>>(commands, entity, to),
        Level::Off => leave::<K, Off<K>>(commands, entity, to),
    }
}

/// An entity's level in the kind `K`, and what the collector last found out about it.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(cosmetic_when = K::COSMETIC)]
#[serde(bound = "")]
pub struct Lod<K: LodKind> {
    pub(super) distance: f32,
    pub(super) seen: bool,
    /// The level by distance, before the maximum counts.
    pub(super) wanted: Level,
    pub(super) level: Level,
    #[serde(skip)]
    kind: PhantomData<K>,
}

impl<K: LodKind> Default for Lod<K> {
    fn default() -> Self {
        let (wanted, level) = (Level::Off, Level::Off);
        Self { distance: f32::MAX, seen: false, wanted, level, kind: PhantomData }
    }
}

impl<K: LodKind> Lod<K> {
    /// The level. The tag follows it at the next flush.
    #[inline]
    pub fn level(&self) -> Level {
        self.level
    }

    /// The metres to the nearest viewer, or `f32::MAX` without one.
    #[inline]
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// Whether any viewer sees the entity.
    #[inline]
    pub fn is_seen(&self) -> bool {
        self.seen
    }
}
