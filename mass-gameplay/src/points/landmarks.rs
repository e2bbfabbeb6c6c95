//! Where tagged entities stand, for the queries of agents that cannot borrow the world.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mass::{SimulationBuilder, Subsystem, World, processor};
use serde::{Deserialize, Serialize};

use super::tagged_places::TaggedPlaces;
use crate::{Error, Spawning};

/// The places of the entities with each tag that a query of the catalog names, as they were when
/// [`Spawning`] last ended. [`Site::among`](crate::Site::among) lets a query see them.
///
/// Snapshots save it, since a processor that runs before `Spawning` reads the last frame's.
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct Landmarks(BTreeMap<String, TaggedPlaces>);

/// The tags whose entities are landmarks. They come from the catalog, whatever a snapshot says.
#[derive(Subsystem)]
#[mass(thread_safe_read)]
struct LandmarkTags(Arc<BTreeSet<String>>);

impl Landmarks {
    pub(crate) fn install(tags: BTreeSet<String>, builder: SimulationBuilder) -> SimulationBuilder {
        let empty = tags.iter().map(|tag| (tag.clone(), TaggedPlaces::default()));
        let builder = builder.subsystem(Self(empty.collect()));
        if tags.is_empty() {
            return builder;
        }
        builder.subsystem(LandmarkTags(tags.into())).require::<survey_landmarks>()
    }

    pub(super) fn of(&self, tag: &str) -> Result<&TaggedPlaces, Error> {
        self.0.get(tag).ok_or_else(|| Error::NoLandmark { tag: tag.to_owned() })
    }
}

#[processor(manual, group = Spawning)]
pub(crate) fn survey_landmarks(world: &mut World) -> Result<(), Error> {
    let tags = Arc::clone(&world.subsystem::<LandmarkTags>().ok_or(Error::NoContent)?.0);
    let mut all = std::mem::take(world.subsystem_mut::<Landmarks>().ok_or(Error::NoContent)?);
    all.0.retain(|tag, _| tags.contains(tag));
    let refreshed =
        tags.iter().try_for_each(|tag| all.0.entry(tag.clone()).or_default().refresh(world, tag));
    *world.subsystem_mut().ok_or(Error::NoContent)? = all;
    refreshed
}
