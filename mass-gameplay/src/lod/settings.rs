//! The LOD trait, its presets, and the settings that it resolves them to.

use std::marker::PhantomData;

use mass::{Plugin, SharedFragment, SharedKey, SimulationBuilder};
use serde::{Deserialize, Serialize};

use super::assign::assign_levels;
use super::collect::{
    Sweep, admit_chunks, collect_lod, collect_near, refuse_untagged, schedule_sweeps,
    sweep_newcomers,
};
use super::{High, Level, Lod, LodKind, Low, Medium, Off, Viewers};
use crate::setters::setters;
use crate::{Checks, EntityTrait, TemplateBuilder, Transform};

/// What the fields of a [`LodTrait`] are unless it sets them.
#[derive(SharedKey, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LodPreset {
    /// Levels from 0, 10, 25 and 100 m, seen or not, with 10% hysteresis.
    #[default]
    Distance,
    /// Levels from 0, 5, 10 and 50 m unseen and 0, 10, 50 and 100 m seen, for at most 10, 20 and 500
    /// entities, with 20% hysteresis. It keeps low-detail actors.
    Crowd,
}

/// The most entities at each level. `None` leaves the preset's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the fields are the levels")]
#[non_exhaustive]
pub struct MaxCounts {
    pub high: Option<u32>,
    pub medium: Option<u32>,
    pub low: Option<u32>,
}

setters!(MaxCounts { high: u32, medium: u32, low: u32 });

/// The trait that gives entities a level in the kind `K`. Its name in a config is that of the kind.
///
/// Entities start at Off. Off entities are checked a few chunks at a time, and all others in every
/// frame. So an entity can leave Off up to `off_interval` late, even to take a place in a full
/// level. The check is immediate for a new entity, when `dt` is 0, and when one `set` adds a
/// viewer, moves it over 10 m or turns it over 30 degrees.
///
/// A chunk has one level of simulation LOD, but holds entities of every visual level. So a
/// processor that takes slices or a chunk fragment, and filters on a visual level, is called once
/// per run of consecutive matching rows. Read `Lod<VisualLod>` from every row, not only the first.
/// Do not store per-level data in a chunk fragment: two queries cannot both write it, even with
/// different visual filters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, bound = "")]
#[non_exhaustive]
pub struct LodTrait<K: LodKind> {
    /// Supplies the fields that are `None`.
    pub preset: LodPreset,
    /// The metres at which High, Medium, Low and Off begin for an unseen entity.
    pub distances: Option<[f32; 4]>,
    /// The same for a seen one. With the distance preset they follow `distances`.
    pub seen_distances: Option<[f32; 4]>,
    /// Counted over all entities whose LOD traits of this kind are equal.
    pub max_counts: MaxCounts,
    /// An entity keeps its level until it is this fraction past the level's far border.
    pub hysteresis: Option<f32>,
    /// The metres by which each side of a frustum is moved out.
    pub frustum_margin: f32,
    /// The further metres that a seen entity must go to be unseen.
    pub frustum_hysteresis: f32,
    /// The seconds between looks at an entity that is Off.
    pub off_interval: f32,
    /// The name of a tag. Entities without it stay Off.
    pub filter: Option<String>,
    #[serde(skip)]
    kind: PhantomData<K>,
}

setters!(LodTrait<K: LodKind> {
    preset: LodPreset,
    distances: [f32; 4],
    seen_distances: [f32; 4],
    max_counts: MaxCounts,
    hysteresis: f32,
    frustum_margin: f32,
    frustum_hysteresis: f32,
    off_interval: f32,
    filter: &str => Some,
});

impl<K: LodKind> Default for LodTrait<K> {
    fn default() -> Self {
        Self {
            preset: LodPreset::Distance,
            distances: None,
            seen_distances: None,
            max_counts: MaxCounts::default(),
            hysteresis: None,
            frustum_margin: 1.0,
            frustum_hysteresis: 1.0,
            off_interval: 0.25,
            filter: None,
            kind: PhantomData,
        }
    }
}

impl<K: LodKind> LodTrait<K> {
    fn settings(&self) -> LodSettings<K> {
        let (unseen, seen, most, hysteresis) = match self.preset {
            LodPreset::Distance => ([0.0, 10.0, 25.0, 100.0], None, [None; 3], 0.1),
            LodPreset::Crowd => {
                let most = [10, 20, 500].map(Some);
                ([0.0, 5.0, 10.0, 50.0], Some([0.0, 10.0, 50.0, 100.0]), most, 0.2)
            }
        };
        let unseen = self.distances.unwrap_or(unseen);
        let MaxCounts { high, medium, low } = self.max_counts;
        LodSettings {
            preset: self.preset,
            unseen,
            seen: self.seen_distances.or(seen).unwrap_or(unseen),
            max_counts: [high.or(most[0]), medium.or(most[1]), low.or(most[2])],
            hysteresis: self.hysteresis.unwrap_or(hysteresis),
            frustum_margin: self.frustum_margin,
            frustum_hysteresis: self.frustum_hysteresis,
            off_interval: self.off_interval,
            filter: self.filter.as_deref().map(crate::source::normalized),
            kind: PhantomData,
        }
    }
}

fn check_distances(checks: &mut Checks<'_>, field: &str, distances: Option<[f32; 4]>) {
    if let Some(it) = distances {
        let rule = format_args!("must start at 0 and never fall, not {it:?}");
        checks.that(it[0] == 0.0 && it.is_sorted(), field, rule);
    }
}

impl<K: LodKind> EntityTrait for LodTrait<K> {
    const NAME: &str = K::NAME;

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let (settings, checks) = (self.settings(), template.check());
        check_distances(checks, "distances", self.distances);
        check_distances(checks, "seen_distances", self.seen_distances);
        checks.non_negative("hysteresis", settings.hysteresis);
        checks.non_negative("frustum_margin", self.frustum_margin);
        checks.non_negative("frustum_hysteresis", self.frustum_hysteresis);
        checks.non_negative("off_interval", self.off_interval);
        if let Some(tag) = &settings.filter {
            if checks.tag("filter", tag).is_toggle(tag) {
                template.processor::<refuse_untagged<K>>();
            }
            template.processor::<admit_chunks<K>>();
        }
        template.ensure::<Transform>().ensure::<Lod<K>>().ensure::<Sweep<K>>().tag::<Off<K>>();
        template.add(settings).plugin(LodPlugin::<K>(PhantomData));
        K::build(template);
    }
}

struct LodPlugin<K>(PhantomData<K>);

impl<K: LodKind> Plugin for LodPlugin<K> {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.require::<sweep_newcomers<K>>().require::<schedule_sweeps<K>>();
        let mut builder = builder.require::<collect_lod<K>>().require::<assign_levels<K>>();
        // A server has viewers for replication only while it has clients.
        if K::NAME != super::ReplicationLod::NAME {
            builder = builder.require::<super::viewers::check_viewers>();
        }
        builder = if K::COSMETIC {
            // Its commands swap nothing but this kind's tags.
            builder.require::<collect_near<K>>().allow_cosmetic::<assign_levels<K>>()
        } else {
            // They read only the viewers that serve this kind, which all players must share.
            builder.allow_cosmetic::<schedule_sweeps<K>>().allow_cosmetic::<collect_lod<K>>()
        };
        builder.prepare(|world| {
            if world.subsystem::<Viewers>().is_none() {
                world.insert_subsystem(Viewers::default());
            }
            // A snapshot can name only those generic types that the world has met.
            _ = (world.register::<High<K>>(), world.register::<Medium<K>>());
            _ = world.register::<Low<K>>();
        })
    }
}

/// A [`LodTrait`] with its preset filled in.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const)]
#[serde(bound = "")]
pub(crate) struct LodSettings<K: LodKind> {
    #[mass(key)]
    pub preset: LodPreset,
    #[mass(key)]
    pub unseen: [f32; 4],
    #[mass(key)]
    pub seen: [f32; 4],
    #[mass(key)]
    pub max_counts: [Option<u32>; 3],
    #[mass(key)]
    pub hysteresis: f32,
    #[mass(key)]
    pub frustum_margin: f32,
    #[mass(key)]
    pub frustum_hysteresis: f32,
    #[mass(key)]
    pub off_interval: f32,
    #[mass(key)]
    pub filter: Option<String>,
    #[mass(skip)]
    #[serde(skip)]
    kind: PhantomData<K>,
}

impl<K: LodKind> LodSettings<K> {
    /// The level for an entity that is now at `current`.
    #[inline]
    pub(crate) fn level_at(&self, distance: f32, seen: bool, current: Level) -> Level {
        let begins = if seen { &self.seen } else { &self.unseen };
        let within = |level: usize| {
            let stretch = if current as usize <= level { 1.0 + self.hysteresis } else { 1.0 };
            usize::from(distance < begins[level + 1] * stretch)
        };
        Level::ALL[3 - within(0) - within(1) - within(2)]
    }
}
