//! The trait `representation`: what a kind of entity looks like at each level.

use glam::Vec3;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::agents::follow_agents;
use super::choose::{OnServer, choose_shown, forget_shown};
use super::instances::gather_instances;
use super::leases::manage_actors;
use super::{Instances, Representation, Shown};
use crate::setters::setters;
use crate::{EntityTrait, Level, Lod, Off, TemplateBuilder, VisualLod};

/// One of the meshes that an entity is drawn with while it is an instance.
#[derive(SharedKey, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name in [`Instances`]. Configs that use one name share one buffer.
    pub name: String,
    /// From the entity, in metres: x ahead, y to the left and z up.
    #[serde(default)]
    pub offset: Vec3,
    /// The same along every axis.
    #[serde(default = "one")]
    pub scale: f32,
}

setters!(Mesh { offset: Vec3, scale: f32 });

fn one() -> f32 {
    1.0
}

impl Mesh {
    /// At the entity, and in its own size.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), offset: Vec3::ZERO, scale: one() }
    }
}

/// The trait `representation`, and the shared fragment that it adds. It needs `visual_lod`.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
#[serde(default)]
#[non_exhaustive]
pub struct RepresentationTrait {
    /// How High, Medium, Low and Off are shown.
    pub levels: [Shown; 4],
    /// The name of the host in [`Actors`](crate::Actors).
    pub host: String,
    /// The model of high-detail actors. Without one, `low_detail` stands in.
    pub high_detail: Option<String>,
    /// The model of low-detail actors. Without one, an instance stands in.
    pub low_detail: Option<String>,
    /// What an instance is drawn with.
    pub meshes: Vec<Mesh>,
    /// Whether an instance holds on to its low-detail actor, hidden. `None` leaves it to the preset.
    pub keep_low_detail: Option<bool>,
    /// Whether an actor stays for the first frame of the instance that replaces it.
    pub keep_actor_extra_frame: bool,
    /// Whether new entities first appear one by one over `unseen_interval`.
    pub spread_first_update: bool,
    /// The seconds between choices of how an unseen entity is shown.
    pub unseen_interval: f32,
    /// Whether a dedicated server shows these entities too.
    pub on_server: bool,
}

setters!(RepresentationTrait {
    levels: [Shown; 4],
    host: &str,
    high_detail: &str => Some,
    low_detail: &str => Some,
    meshes: impl Into<Vec<Mesh>>,
    keep_low_detail: bool,
    keep_actor_extra_frame: bool,
    spread_first_update: bool,
    unseen_interval: f32,
    on_server: bool,
});

impl Default for RepresentationTrait {
    fn default() -> Self {
        Self {
            levels: [Shown::HighDetail, Shown::LowDetail, Shown::Instance, Shown::Nothing],
            host: "default".to_owned(),
            high_detail: None,
            low_detail: None,
            meshes: Vec::new(),
            keep_low_detail: None,
            keep_actor_extra_frame: false,
            spread_first_update: false,
            unseen_interval: 0.5,
            on_server: false,
        }
    }
}

impl RepresentationTrait {
    /// The model of the actor for an entity that is to be shown so, and its real detail.
    pub(super) fn model(&self, wanted: Shown) -> Option<(&str, Shown)> {
        let high = self.high_detail.as_deref().filter(|_| wanted == Shown::HighDetail);
        let low = self.low_detail.as_deref().filter(|_| wanted.is_actor());
        high.map(|it| (it, Shown::HighDetail)).or(low.map(|it| (it, Shown::LowDetail)))
    }

    /// What a level maps to.
    pub(super) fn target(&self, level: Level, server: &OnServer) -> Shown {
        if self.on_server || !server.0 { self.levels[level as usize] } else { Shown::Nothing }
    }

    /// Whether a run of entities is Off, and shown as nothing for that. Most of a large world is.
    pub(super) fn hides(&self, off: Has<Off<VisualLod>>, server: &OnServer) -> bool {
        off.get() && self.target(Level::Off, server) == Shown::Nothing
    }
}

impl EntityTrait for RepresentationTrait {
    const NAME: &str = "representation";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let checks = template.check().non_negative("unseen_interval", self.unseen_interval);
        let idle = self.spread_first_update && self.unseen_interval == 0.0;
        checks.that(!idle, "spread_first_update", "needs an `unseen_interval` to spread over");
        for (at, mesh) in self.meshes.iter().enumerate() {
            checks.positive(&format!("meshes.{at}.scale"), mesh.scale);
        }
        template.require::<Lod<VisualLod>>().ensure::<Representation>();
        template.add(self.clone()).plugin(RepresentationPlugin);
    }
}

struct RepresentationPlugin;

impl Plugin for RepresentationPlugin {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder.require::<forget_shown>().require::<choose_shown>();
        let builder = builder.require::<manage_actors>().require::<follow_agents>();
        builder.require::<gather_instances>().subsystem(Instances::default()).prepare(|world| {
            world.insert_subsystem(OnServer(world.mode() == NetMode::Server));
        })
    }
}
