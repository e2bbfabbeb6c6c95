//! Where a query is asked from, and what it can see there.

use std::any::Any;
use std::borrow::Cow;

use mass::{Random, World};

use super::Landmarks;
use super::tagged_places::TaggedPlaces;
use crate::{Error, Transform};

/// Where a query is asked from.
#[non_exhaustive]
pub struct Site<'w> {
    /// The spawner's or the agent's own place.
    pub origin: Transform,
    /// Orders the points that score the same.
    pub random: Random,
    scope: Scope<'w>,
    /// The map that a system has lent it, of a type that only that system knows.
    pub(crate) map: Option<&'w (dyn Any + Send + Sync)>,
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
        Self { origin, random, map: None, scope: Scope::Nothing }
    }

    /// A site for queries that look for tags, in any processor.
    pub fn among(landmarks: &'w Landmarks, origin: Transform, random: Random) -> Self {
        Self { origin, random, map: None, scope: Scope::Landmarks(landmarks) }
    }

    /// A site for queries that look at entities or subsystems.
    pub fn in_world(world: &'w World, origin: Transform, random: Random) -> Self {
        Self { origin, random, map: None, scope: Scope::World(world) }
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
