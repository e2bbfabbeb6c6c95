//! Points in the world: generators make them, and measures filter and score them.

mod measures;
mod places;
mod query;
mod read;
mod shapes;

use mass::{Composition, Random, World};

pub use measures::{Angle, Distance, DistanceTo, DistanceToTag, Measure};
pub use places::{AtTag, Composite, CurrentLocation, Places};
pub use query::{PointQueries, PointQuery};
pub(crate) use read::{QueryTypes, each, field};
pub use shapes::{Circle, Cone, Donut, Grid};

use crate::{Checks, Error, Transform, limits};

/// Makes the candidate points of a [`PointQuery`].
///
/// ```
/// use mass_gameplay::{Error, Generator, Points, prelude::*};
///
/// #[derive(serde::Deserialize)]
/// struct Queue { length: u16 }
///
/// impl Generator for Queue {
///     fn generate(&self, site: &mut Site, points: &mut Points) -> Result<(), Error> {
///         points.extend((0..self.length).map(|n| site.origin.moved(Vec3::NEG_X * f32::from(n))))
///     }
/// }
///
/// let catalog = Catalog::new().generator::<Queue>("queue");
/// ```
pub trait Generator: Send + Sync + 'static {
    /// Adds the points. Any chance must come from the site's random numbers.
    ///
    /// # Errors
    /// If there are too many, or the world lacks what the generator needs.
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error>;

    /// Reports faults in its fields, and how many points it makes. One with faults is never run.
    fn check(&self, _checks: &mut Checks<'_>) {}
}

/// Where a query is asked from.
#[non_exhaustive]
pub struct Site<'w> {
    /// The spawner's or the agent's own place.
    pub origin: Transform,
    /// Orders the points that score the same.
    pub random: Random,
    world: Option<&'w World>,
}

impl<'w> Site<'w> {
    /// A site without a world, which does for shapes and distances in any processor.
    pub fn new(origin: Transform, random: Random) -> Self {
        Self { origin, random, world: None }
    }

    /// A site for queries that look at entities or subsystems.
    pub fn in_world(world: &'w World, origin: Transform, random: Random) -> Self {
        Self { origin, random, world: Some(world) }
    }

    /// The world.
    ///
    /// # Errors
    /// If the site has none.
    pub fn world(&self) -> Result<&'w World, Error> {
        self.world.ok_or(Error::NoWorld)
    }

    /// The places of the entities with that tag.
    fn tagged(&self, tag: &str) -> Result<Vec<Transform>, Error> {
        let world = self.world()?;
        let all = Composition::of::<Transform>().with(world.type_named(tag)?);
        let found = world.query_dynamic(&all, &Composition::new());
        Ok(found.filter_map(|entity| entity.get().copied()).collect())
    }
}

/// The points that a [`Generator`] has made.
#[derive(Debug)]
pub struct Points(Vec<Transform>);

impl Points {
    /// Adds points.
    ///
    /// # Errors
    /// As soon as there are more than [`limits::POINTS`].
    pub fn extend(&mut self, points: impl IntoIterator<Item = Transform>) -> Result<(), Error> {
        self.0.extend(points.into_iter().take((limits::POINTS + 1).saturating_sub(self.0.len())));
        if self.0.len() > limits::POINTS { Err(Error::TooManyPoints) } else { Ok(()) }
    }
}

pub(crate) fn shuffle<T>(items: &mut [T], random: &mut Random) {
    for last in (1..items.len()).rev() {
        items.swap(last, random.below(last + 1));
    }
}
