//! Bevy's renderer without a window, for the tests and the benchmark.

use bevy::app::PluginGroupBuilder;
use bevy::camera::RenderTarget;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;

/// Each update draws its own frame, with every shader ready. Several such apps can share a process.
pub fn plugins() -> PluginGroupBuilder {
    DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

/// A square image for a camera to draw into.
pub fn target(world: &mut World, side: u32) -> RenderTarget {
    let image = Image::new_target_texture(side, side, TextureFormat::Rgba8UnormSrgb, None);
    world.resource_mut::<Assets<Image>>().add(image).into()
}
