//! A run of a given number of frames, which ends with a picture and a report.

use std::time::{Duration, Instant};

use bevy::app::{PluginGroupBuilder, ScheduleRunnerPlugin};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::{WinitPlugin, WinitSettings};
use mass_bevy::prelude::*;

use crate::Flags;

/// Bevy needs a few pictures to compile the shaders of what is new.
const SETTLING: u32 = 3;

fn frames(flags: &Flags) -> Option<u32> {
    flags.frames.or(flags.screenshot.as_ref().map(|_| 60))
}

/// Refuses a path that could not be written after the run.
pub fn check(flags: &Flags) -> Result {
    let Some(path) = &flags.screenshot else { return Ok(()) };
    let has_folder =
        std::path::absolute(path)?.parent().is_some_and(|it| tempfile::tempfile_in(it).is_ok());
    if !has_folder
        || path.is_dir()
        || !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"))
    {
        Err(format!(
            "cannot write {}: give a file that ends in .png, in a folder that can be written",
            path.display()
        ))?;
    }
    Ok(())
}

pub fn default_plugins(flags: &Flags) -> PluginGroupBuilder {
    let plugins = DefaultPlugins.set(RenderPlugin {
        synchronous_pipeline_compilation: frames(flags).is_some(),
        ..default()
    });
    if !flags.offscreen {
        return plugins;
    }
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    plugins.set(no_window).disable::<WinitPlugin>().add(ScheduleRunnerPlugin::default())
}

pub fn plugin(app: &mut App) {
    if frames(app.world().resource()).is_some() {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
            .insert_resource(WinitSettings::continuous())
            .add_systems(PostStartup, draw_offscreen.run_if(|flags: Res<Flags>| flags.offscreen))
            .add_systems(Last, count);
    }
}

fn draw_offscreen(
    mut target: Single<&mut RenderTarget, With<Camera3d>>,
    mut images: ResMut<Assets<Image>>,
) {
    **target = images
        .add(Image::new_target_texture(1920, 1080, TextureFormat::Rgba8UnormSrgb, None))
        .into();
}

#[derive(Default)]
struct Progress {
    /// When each frame of the run ended.
    ends: Vec<Instant>,
    settled: u32,
}

/// Time stands still until the model is ready, and after the last frame. So every run is the same.
fn count(
    (flags, models, mass): (Res<Flags>, Res<Models>, Mass),
    (mut clock, step): (ResMut<TimeUpdateStrategy>, Res<Time<Fixed>>),
    target: Single<&RenderTarget, With<Camera3d>>,
    (mut progress, mut commands): (Local<Progress>, Commands),
) -> Result {
    if !models.are_ready().unwrap_or(false) {
        return Ok(());
    }
    let is_running =
        mass.time().frame() < u64::from(flags.skip) + u64::from(frames(&flags).unwrap_or(0));
    *clock = TimeUpdateStrategy::ManualDuration(step.timestep() * u32::from(is_running));
    if is_running {
        progress.ends.push(Instant::now());
        return Ok(());
    }
    progress.settled += 1;
    if progress.settled == SETTLING {
        let mut times: Vec<_> = progress.ends.windows(2).map(|it| it[1] - it[0]).collect();
        times.sort();
        let median = times.get(times.len() / 2).map(|it| format!(", the median one in {it:.1?}"));
        println!(
            "{} agents, {} frames{}",
            flags.agents,
            mass.time().frame(),
            median.unwrap_or_default()
        );
        commands.spawn(Screenshot(target.clone())).observe(save);
    }
    Ok(())
}

fn save(shot: On<ScreenshotCaptured>, flags: Res<Flags>, mut exit: MessageWriter<AppExit>) {
    let write =
        |path| -> Result { Ok(shot.image.clone().try_into_dynamic()?.to_rgb8().save(path)?) };
    let saved = flags.screenshot.as_ref().map_or(Ok(()), write);
    exit.write(
        saved
            .inspect_err(|it| eprintln!("error: cannot save the picture: {it}"))
            .map_or(AppExit::error(), |()| AppExit::Success),
    );
}
