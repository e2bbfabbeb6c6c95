//! Points in the world: generators make them, and measures filter and score them.
//!
//! A [`PointQuery`] answers a question such as "where is the nearest free spot ahead of me". It is
//! asked from a [`Site`]: the origin of a [spawner](crate::spawner), or an agent's own place.
//!
//! - Its [`Generator`] makes the candidates: a shape ([`Grid`], [`Circle`], [`Donut`], [`Cone`]), given
//!   places ([`Places`], [`CurrentLocation`], [`AtTag`]), or several of those ([`Composite`]). Other
//!   systems add their own, such as [`AlongLanes`](crate::AlongLanes).
//! - Each of its rules filters or scores them by a [`Measure`]: [`Distance`], [`DistanceTo`],
//!   [`DistanceToTag`] or [`Angle`].
//! - The subsystem [`PointQueries`] holds the catalog's queries by name. [`Landmarks`] lets them see
//!   tagged entities from a processor that cannot borrow the world.
//!
//! [`PointQuery`] and [`Generator`] each have an example. The manual's page is
//! `docs/topics/gameplay/spawning.md`.

mod landmarks;
mod measures;
mod places;
mod query;
mod read;
mod shapes;
mod site;
mod tagged_places;

use mass::Random;

pub use landmarks::Landmarks;
pub(crate) use landmarks::survey_landmarks;
pub use measures::{Angle, Distance, DistanceTo, DistanceToTag, Measure};
pub use places::{AtTag, Composite, CurrentLocation, Places};
pub use query::{PointQueries, PointQuery};
pub(crate) use read::{QueryTypes, choice, each, field, under};
pub use shapes::{Circle, Cone, Donut, Grid};
pub use site::Site;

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
