//! Walking on lanes: a route to the goal, waiting at crossings, and keeping to the lane.
//!
//! The [`LaneFollowingTrait`] takes the place of [`navigation`](crate::navigation) in a town. It leads
//! an agent to its [`NavGoal`] over the footways of the [`ZoneGraph`](crate::ZoneGraph), and has it
//! wait for lights and vehicles. The fragment [`LaneFollower`] has the agent's place and route. The
//! subsystem [`Footfall`] counts the people on each lane, so that routes avoid crowded ones.
//!
//! ```toml
//! movement = true
//! steering = true
//! lane_following.crowded = 0.5
//! ```
//!
//! For agents that choose their own way, add the trait of [`crowd`](crate::crowd). The manual has an
//! example in `docs/topics/gameplay/pedestrians.md`.

// Steering and avoidance move a follower freely, but afterwards it is put back near its place on
// the centre line, and that place never passes a conflict area that it has not claimed.

mod constraint;
mod crossing;
mod drawing;
mod follower;
mod footfall;
mod guide;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

pub use follower::LaneFollower;
pub use footfall::Footfall;
pub(crate) use guide::follow_lanes;

use crate::right_of_way::RightOfWayPlugin;
use crate::setters::setters;
use crate::{
    Catalog, EntityTrait, LaneEdges, LaneTags, NavGoal, SteeringTrait, TagFilter, TemplateBuilder,
};

/// The trait `lane_following`: the agent walks to its [`NavGoal`] over the lanes of the
/// [`ZoneGraph`](crate::ZoneGraph). It is also the shared fragment.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct LaneFollowingTrait {
    /// Which of the lanes for pedestrians it uses; all by default.
    pub lanes: TagFilter,
    /// The people on a square metre at which a lane seems twice as long, or half as inviting.
    pub crowded: f32,
}

setters!(LaneFollowingTrait { lanes: TagFilter, crowded: f32 });

impl Default for LaneFollowingTrait {
    fn default() -> Self {
        Self { lanes: TagFilter::default(), crowded: 0.3 }
    }
}

impl LaneFollowingTrait {
    pub(crate) fn filter(&self) -> TagFilter {
        TagFilter { all: self.lanes.all | LaneTags::PEDESTRIAN, ..self.lanes }
    }
}

impl EntityTrait for LaneFollowingTrait {
    const NAME: &str = "lane_following";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        template.check().positive("crowded", self.crowded);
        template.require::<SteeringTrait>().ensure::<NavGoal>().ensure::<LaneEdges>().add(*self);
        template.draw_with(LaneFollower::new).plugin(RightOfWayPlugin).plugin(LaneFollowingPlugin);
    }
}

struct LaneFollowingPlugin;

impl Plugin for LaneFollowingPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.subsystem(Footfall::default()).require::<follow_lanes>();
        let builder = builder.require::<constraint::keep_to_lanes>();
        builder.require::<guide::greet_follower>().require::<guide::forget_follower>()
    }
}

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<LaneFollowingTrait>()
        .painter(mass::DebugLayer::Overlay, drawing::paint_routes)
}
