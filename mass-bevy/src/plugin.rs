//! The plug-in, and the order of its systems.

use std::sync::{Mutex, PoisonError};

use bevy::app::AnimationSystems;
use bevy::asset::AssetEventSystems;
use bevy::gizmos::GizmoPlugin;
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::tasks::ComputeTaskPool;
use mass::{Simulation, SimulationBuilder, TaskPool};
use mass_gameplay::Actors;

use crate::tracks::{self, Tracks};
use crate::{Models, SceneHost, actors, gizmos, instances, model, simulation, viewers};

/// Runs a simulation in `FixedUpdate`, and draws it. Add it after `DefaultPlugins`; with `MinimalPlugins`, as on a
/// server, it only runs the simulation.
pub struct MassPlugin {
    /// Bevy only lends a plug-in to `build`.
    simulation: Mutex<Option<Simulation>>,
    blend_time: f32,
}

impl std::fmt::Debug for MassPlugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MassPlugin").field("blend_time", &self.blend_time).finish_non_exhaustive()
    }
}

/// The systems of [`MassPlugin`], to order yours against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MassSystems {
    /// In `FixedUpdate`: runs a frame of the simulation, and writes its signals as messages.
    Tick,
    /// In `PostUpdate`, before animation and transforms: bakes models, and places actors and instances.
    Draw,
}

/// Lends Bevy's compute threads to Mass, so that the two never run more threads than there are cores.
struct ComputeThreads;

impl TaskPool for ComputeThreads {
    fn helpers(&self) -> usize {
        ComputeTaskPool::try_get().map_or(0, |pool| pool.thread_num())
    }

    fn spawn(&self, task: Box<dyn FnOnce() + Send>) {
        ComputeTaskPool::get().spawn(async move { task() }).detach();
    }
}

impl MassPlugin {
    /// Builds the simulation, to run on Bevy's compute threads. For threads of its own, build it yourself
    /// and use `MassPlugin::from`.
    ///
    /// # Errors
    /// As [`SimulationBuilder::build`].
    pub fn new(builder: SimulationBuilder) -> Result<Self, mass::Error> {
        builder.task_pool(ComputeThreads).build().map(Self::from)
    }

    /// The seconds over which one clip fades into the next; 0.25 by default.
    #[must_use]
    pub fn blend_time(self, seconds: f32) -> Self {
        Self { blend_time: seconds, ..self }
    }
}

impl From<Simulation> for MassPlugin {
    fn from(mut simulation: Simulation) -> Self {
        if simulation.world_mut().subsystem_mut::<Actors>().is_none() {
            simulation.world_mut().insert_subsystem(Actors::new(SceneHost::default()));
        }
        Self { simulation: Mutex::new(Some(simulation)), blend_time: 0.25 }
    }
}

impl Plugin for MassPlugin {
    fn build(&self, app: &mut App) {
        let simulation = self.simulation.lock().unwrap_or_else(PoisonError::into_inner).take();
        let step =
            (viewers::follow_cameras, actors::read_agents, simulation::tick, actors::write_agents);
        app.insert_non_send(simulation.expect("Bevy builds a plug-in once"))
            .init_resource::<Models>()
            .add_systems(FixedUpdate, step.chain().in_set(MassSystems::Tick));
        if !app.is_plugin_added::<PbrPlugin>() {
            return;
        }
        let draw = (model::bake_models, actors::place_actors, instances::place_instances);
        app.insert_resource(Tracks::new(self.blend_time))
            .init_resource::<actors::Compiling>()
            .add_plugins(instances::plugin)
            .add_systems(
                FixedUpdate,
                tracks::follow.after(simulation::tick).in_set(MassSystems::Tick),
            )
            .configure_sets(
                PostUpdate,
                MassSystems::Draw
                    .before(AssetEventSystems)
                    .before(AnimationSystems)
                    .before(TransformSystems::Propagate),
            )
            .add_systems(PostUpdate, draw.chain().in_set(MassSystems::Draw));
        if let Some(render) = app.get_sub_app_mut(RenderApp) {
            render.add_systems(ExtractSchedule, actors::note_compiling);
        }
        if app.is_plugin_added::<GizmoPlugin>() {
            app.init_resource::<gizmos::Sketching>()
                .add_systems(FixedUpdate, gizmos::wipe.before(MassSystems::Tick))
                .add_systems(PostUpdate, gizmos::draw.in_set(MassSystems::Draw));
        }
    }

    fn finish(&self, app: &mut App) {
        let is_early =
            app.is_plugin_added::<PbrPlugin>() && !app.world().contains_resource::<Tracks>();
        assert!(!is_early, "add `MassPlugin` after `DefaultPlugins`, or it cannot draw");
    }
}
