//! Where a query is asked from, and what it can see there.

use std::borrow::Cow;

use mass::{Random, World};

use super::Landmarks;
use super::tagged_places::TaggedPlaces;
use crate::{Error, NavGrid, Transform};

/// Where a query is asked from.
#[non_exhaustive]
pub struct Site<'w> {
    /// The spawner's or the agent's own place.
    pub origin: Transform,
    /// Orders the points that score the same.
    pub random: Random,
    scope: Scope<'w>,
    grid: Option<&'w NavGrid>,
}

#[derive(Clone, Copy)]
enum Scope<'w> {
    Nothing,
    Landmarks(&'w Landmarks),
    World(&'w World),
}

impl<'w> Site<'w> {
    /// A site without a world, which does for shapes and distances in any processor.
    pub fn new(origin: Transform, random: Random) -> Self {
        Self { origin, random, grid: None, scope: Scope::Nothing }
    }

    /// A site for queries that look for tags, in any processor.
    pub fn among(landmarks: &'w Landmarks, origin: Transform, random: Random) -> Self {
        Self { origin, random, grid: None, scope: Scope::Landmarks(landmarks) }
    }

    /// A site for queries that look at entities or subsystems.
    pub fn in_world(world: &'w World, origin: Transform, random: Random) -> Self {
        Self { origin, random, grid: None, scope: Scope::World(world) }
    }

    /// The same site, for queries that look at the map, in any processor.
    #[must_use]
    pub fn on(self, grid: &'w NavGrid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// The map.
    ///
    /// # Errors
    /// If neither the site nor its world has one.
    pub fn grid(&self) -> Result<&'w NavGrid, Error> {
        self.grid.or_else(|| self.world().ok()?.subsystem()).ok_or(Error::NoNavGrid)
    }

    pub(crate) fn tagged(
        &self,
        tag: &str,
        keep: impl Fn(&Transform) -> bool,
    ) -> Result<Vec<Transform>, Error> {
        Ok(self.tagged_places(tag)?.places().iter().copied().filter(keep).collect())
    }

    /// The world.
    ///
    /// # Errors
    /// If the site has none.
    pub fn world(&self) -> Result<&'w World, Error> {
        if let Scope::World(world) = self.scope { Ok(world) } else { Err(Error::NoWorld) }
    }

    /// The places of the entities with that tag.
    pub(super) fn tagged_places(&self, tag: &str) -> Result<Cow<'w, TaggedPlaces>, Error> {
        if let Scope::Landmarks(landmarks) = self.scope {
            return landmarks.of(tag).map(Cow::Borrowed);
        }
        let mut tagged_places = TaggedPlaces::default();
        tagged_places.refresh(self.world()?, tag)?;
        Ok(Cow::Owned(tagged_places))
    }
}
