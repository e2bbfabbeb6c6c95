//! Pedestrians: people who roam the footways while they have no goal.
//!
//! The [`PedestrianTrait`] builds on [`lane_following`](crate::lane_following). At each corner the
//! agent takes a turn at random, and now and then it walks to some place nearby. Give it a
//! [`NavGoal`](crate::NavGoal) and it goes there instead.
//!
//! The [`AppearanceTrait`] draws an [`Appearance`] for each entity, a variant and a colour, so that a
//! crowd of one config does not look alike. It serves for vehicles too.
//!
//! ```toml
//! movement = true
//! steering = true
//! lane_following = true
//! pedestrian.range = 100
//! appearance.variants = 4
//! ```
//!
//! The example `city` is a whole program. The manual's page is
//! `docs/topics/gameplay/pedestrians.md`.

mod appearance;
mod roam;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

pub use appearance::{Appearance, AppearanceTrait};

use crate::setters::setters;
use crate::{Catalog, EntityTrait, LaneFollowingTrait, TemplateBuilder};

/// The trait `pedestrian`: while its [`NavGoal`](crate::NavGoal) is idle, the agent roams the lanes.
/// It needs `lane_following`, and is also the shared fragment.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct PedestrianTrait {
    /// How often it takes the best route to some place nearby rather than the next turn at random,
    /// from 0 to 1.
    pub purpose: f32,
    /// How far off such a place is at most, in metres.
    pub range: f32,
    /// How inviting a crossing is to one who wanders, where a sidewalk is 1.
    pub crossing: f32,
}

setters!(PedestrianTrait { purpose: f32, range: f32, crossing: f32 });

impl Default for PedestrianTrait {
    fn default() -> Self {
        Self { purpose: 0.15, range: 250.0, crossing: 0.5 }
    }
}

impl EntityTrait for PedestrianTrait {
    const NAME: &str = "pedestrian";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let share = (0.0..=1.0).contains(&self.purpose);
        template
            .check()
            .that(share, "purpose", format!("must be from 0 to 1, not {}", self.purpose))
            .positive("range", self.range)
            .non_negative("crossing", self.crossing);
        template.require::<LaneFollowingTrait>().add(*self).processor::<roam::roam>();
    }
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog.entity_trait::<PedestrianTrait>().entity_trait::<AppearanceTrait>()
}
