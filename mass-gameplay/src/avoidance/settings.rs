//! The trait `avoidance`, and its presets.

use mass::{SharedFragment, SharedKey};
use serde::{Deserialize, Serialize};

use super::{AvoidancePlugin, pair};
use crate::setters::setters;
use crate::{EntityTrait, SteeringTrait, TemplateBuilder};

const LAYERS: u8 = 32;

/// The trait `avoidance`: the agent avoids others, and they avoid it. It is also the shared fragment.
///
/// In a file, `preset = "army"` gives the fields that are left out the values of [`army`](Self::army).
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(from = "Written", into = "Written")]
#[non_exhaustive]
pub struct AvoidanceTrait {
    /// The gap between two rims at which separation begins, in metres.
    pub personal_space: f32,
    /// The push between two that touch, in metres a second squared.
    pub separation: f32,
    /// The share that an agent takes on of the braking that would avert a predicted collision.
    pub anticipation: f32,
    /// How much those ahead slow an agent down; 0 for not at all.
    pub caution: f32,
    /// How strongly it passes others on the right; below 0, on the left.
    pub keep_right: f32,
    /// How hard it is to push. Of two agents that meet, the lighter one gives way.
    pub weight: f32,
    /// The layer that it is on, from 0 to 31.
    pub layer: u8,
    /// The layers whose agents it walks through.
    pub ignores: AvoidanceLayers,
}

setters!(AvoidanceTrait {
    personal_space: f32,
    separation: f32,
    anticipation: f32,
    caution: f32,
    keep_right: f32,
    weight: f32,
    layer: u8,
    ignores: impl Into<AvoidanceLayers>,
});

/// A set of the layers of avoidance. It is written as a list of their numbers, such as `[0, 2]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, SharedKey, Serialize, Deserialize)]
#[serde(from = "Vec<u8>", into = "Vec<u8>")]
pub struct AvoidanceLayers(u64);

impl AvoidanceLayers {
    /// Whether that layer is among them.
    pub fn contains(self, layer: u8) -> bool {
        self.0 & bit(layer) != 0
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.0 as u32
    }
}

/// All numbers past the last layer share a bit, for the trait's check to find.
fn bit(layer: u8) -> u64 {
    1 << layer.min(LAYERS)
}

impl<T: IntoIterator<Item = u8>> From<T> for AvoidanceLayers {
    fn from(layers: T) -> Self {
        Self(layers.into_iter().fold(0, |all, layer| all | bit(layer)))
    }
}

impl From<AvoidanceLayers> for Vec<u8> {
    fn from(layers: AvoidanceLayers) -> Self {
        (0..=LAYERS).filter(|&it| layers.contains(it)).collect()
    }
}

impl Default for AvoidanceTrait {
    fn default() -> Self {
        Self {
            personal_space: 0.12,
            separation: 8.0,
            anticipation: 1.0,
            caution: 0.44,
            keep_right: 1.0,
            weight: 1.0,
            layer: 0,
            ignores: AvoidanceLayers::default(),
        }
    }
}

impl AvoidanceTrait {
    /// For units that march close together, and do not slow down for each other.
    pub fn army() -> Self {
        Self { separation: 16.0, caution: 0.0, keep_right: 0.5, ..Self::default() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Preset {
    #[default]
    Pedestrian,
    Army,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename = "AvoidanceTrait")]
struct Written {
    personal_space: Given,
    separation: Given,
    anticipation: Given,
    caution: Given,
    keep_right: Given,
    weight: Given,
    layer: u8,
    ignores: AvoidanceLayers,
    preset: Preset,
}

impl From<Written> for AvoidanceTrait {
    fn from(written: Written) -> Self {
        let preset = match written.preset {
            Preset::Pedestrian => Self::default(),
            Preset::Army => Self::army(),
        };
        Self {
            personal_space: written.personal_space.0.unwrap_or(preset.personal_space),
            separation: written.separation.0.unwrap_or(preset.separation),
            anticipation: written.anticipation.0.unwrap_or(preset.anticipation),
            caution: written.caution.0.unwrap_or(preset.caution),
            keep_right: written.keep_right.0.unwrap_or(preset.keep_right),
            weight: written.weight.0.unwrap_or(preset.weight),
            layer: written.layer,
            ignores: written.ignores,
        }
    }
}

impl From<AvoidanceTrait> for Written {
    fn from(it: AvoidanceTrait) -> Self {
        Self {
            personal_space: it.personal_space.into(),
            separation: it.separation.into(),
            anticipation: it.anticipation.into(),
            caution: it.caution.into(),
            keep_right: it.keep_right.into(),
            weight: it.weight.into(),
            layer: it.layer,
            ignores: it.ignores,
            preset: Preset::Pedestrian,
        }
    }
}

/// A number that may be left out. Unlike an `Option`, it is a plain number in every format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "f32", into = "f32")]
struct Given(Option<f32>);

impl From<f32> for Given {
    fn from(value: f32) -> Self {
        Self(Some(value))
    }
}

impl From<Given> for f32 {
    fn from(given: Given) -> Self {
        given.0.unwrap_or_default()
    }
}

impl EntityTrait for AvoidanceTrait {
    const NAME: &str = "avoidance";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let in_sight = format!("must be at most {}, as far as agents look", pair::SIGHT);
        let layers = format!("layers are numbered from 0 to {}", LAYERS - 1);
        template
            .check()
            .positive("personal_space", self.personal_space)
            .that(self.personal_space <= pair::SIGHT, "personal_space", in_sight)
            .non_negative("separation", self.separation)
            .non_negative("anticipation", self.anticipation)
            .non_negative("caution", self.caution)
            .positive("weight", self.weight)
            .that(self.layer < LAYERS, "layer", &layers)
            .that(!self.ignores.contains(LAYERS), "ignores", &layers);
        template.require::<SteeringTrait>().add(*self).plugin(AvoidancePlugin);
    }
}
