//! The mouse and the keys, but for those of the flying camera.

use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::{Animation, AnimationTrait, NavGoal, NavMesh};

/// A drag of fewer pixels is a click.
const DRAG: f32 = 6.0;

#[derive(Resource, Default)]
struct Selected(Vec<MassEntity>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Selected>()
        .add_systems(Startup, spawn_ball)
        .add_systems(FixedUpdate, roll_ball.before(MassSystems::Tick))
        .add_systems(Update, (click, press, mark_selected));
}

/// A Bevy entity that the crowd avoids.
fn spawn_ball(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let look = (
        Mesh3d(meshes.add(Sphere::new(0.7))),
        MeshMaterial3d(materials.add(Color::srgb(0.9, 0.15, 0.1))),
    );
    commands.spawn((
        Agent::new("player"),
        Transform::from_xyz(4.0, 0.0, 30.0),
        Visibility::default(),
        children![(look, Transform::from_xyz(0.0, 0.7, 0.0))],
    ));
}

fn roll_ball(
    mut ball: Single<&mut Transform, With<Agent>>,
    keys: Res<ButtonInput<KeyCode>>,
    mass: Mass,
    time: Res<Time>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = vec3(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        0.0,
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    let wanted = ball.translation + way * 2.5 * time.delta_secs();
    if let Some(ground) =
        mass.subsystem::<NavMesh>().and_then(|it| it.nearest(wanted.to_mass(), 1.0))
    {
        ball.translation = ground.to_bevy();
    }
}

/// A drag selects by a box. A click selects a person, or sends the selected to the ground.
fn click(
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    buttons: Res<ButtonInput<MouseButton>>,
    (mut mass, mut picker, mut selected): (Mass, Picker, ResMut<Selected>),
    (mut start, mut gizmos): (Local<Vec2>, Gizmos),
) -> Result {
    let Some(cursor) = window.cursor_position() else { return Ok(()) };
    let ray = |point: Vec2| camera.0.viewport_to_world(camera.1, point);
    if buttons.just_pressed(MouseButton::Left) {
        *start = cursor;
    }
    if buttons.pressed(MouseButton::Left) {
        let corners = [*start, cursor.with_x(start.x), cursor, cursor.with_y(start.y)];
        gizmos.lineloop(
            corners.into_iter().filter_map(|it| Some(ray(it).ok()?.get_point(0.1))),
            Color::WHITE,
        );
    }
    if !buttons.just_released(MouseButton::Left) {
        return Ok(());
    }
    if cursor.distance(*start) > DRAG {
        selected.0 = picker.agents_in(&mass, *camera, Rect::from_corners(*start, cursor));
    } else if let Some(person) = picker.agent(&mass, ray(cursor)?) {
        selected.0 = vec![person];
    } else if let Some(ground) = picker.ground(ray(cursor)?) {
        let room = 0.5 * (selected.0.len() as f32).sqrt();
        selected
            .0
            .drain(..)
            .try_for_each(|it| mass.insert(it, NavGoal::at(ground.to_mass()).within(room)))?;
    }
    Ok(())
}

fn press(
    keys: Res<ButtonInput<KeyCode>>,
    (mut mass, selected): (Mass, Res<Selected>),
    (mut time, gizmos): (ResMut<Time<Virtual>>, Option<Res<DebugGizmos>>),
    mut commands: Commands,
) -> Result {
    let speed = time.relative_speed();
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Space => time.toggle(),
            KeyCode::Minus => time.set_relative_speed((speed / 2.0).max(0.125)),
            KeyCode::Equal => time.set_relative_speed((speed * 2.0).min(4.0)),
            KeyCode::KeyG if gizmos.is_some() => commands.remove_resource::<DebugGizmos>(),
            KeyCode::KeyG => commands.init_resource::<DebugGizmos>(),
            KeyCode::KeyH => selected.0.iter().try_for_each(|&it| wave(&mut mass, it))?,
            _ => {}
        }
    }
    Ok(())
}

fn wave(world: &mut MassWorld, person: MassEntity) -> Result {
    let clip =
        world.query::<&AnimationTrait>().get(person).ok_or("it has no clips")?.find("wave")?;
    world.get_mut::<Animation>(person).ok_or("it has no animation")?.play(clip);
    Ok(())
}

fn mark_selected(
    mass: Mass,
    selected: Res<Selected>,
    debug: Option<ResMut<DebugGizmos>>,
    mut gizmos: Gizmos,
) {
    for at in selected.0.iter().filter_map(|&it| mass.get::<MassTransform>(it)) {
        let above = at.position.to_bevy() + Vec3::Y * 1.9;
        gizmos.line(above, above + Vec3::Y * 0.5, Color::srgb(1.0, 0.9, 0.1));
    }
    if let Some(mut debug) = debug {
        debug.followed = selected.0.iter().copied().take(20).collect();
    }
}
