//! The mouse and the keys. They only give orders to the session: a change to the world would happen
//! on this machine alone.

use bevy::prelude::*;
use mass_bevy::prelude::*;
use mass_gameplay::Session;

use crate::Battle;
use crate::game::{Order, Side};

/// A drag of fewer pixels is a click.
const DRAG: f32 = 6.0;

/// A bit for each squad. It is no part of the simulation, so a rollback leaves it alone.
#[derive(Resource, Default)]
struct Selected(u16);

pub fn plugin(app: &mut App) {
    app.init_resource::<Selected>().add_systems(Update, (click, build_gate, mark_selected));
}

/// A drag selects the squads in a box. A click selects a squad, or sends the selected ones there.
fn click(
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    (buttons, battle): (Res<ButtonInput<MouseButton>>, Res<Battle>),
    (mass, mut picker, mut session): (Mass, Picker, NonSendMut<Session>),
    (mut selected, mut start, mut gizmos): (ResMut<Selected>, Local<Vec2>, Gizmos),
) -> Result {
    let Some(cursor) = window.cursor_position() else { return Ok(()) };
    let ray = |point: Vec2| camera.0.viewport_to_world(camera.1, point);
    if buttons.just_pressed(MouseButton::Left) {
        *start = cursor;
    }
    if buttons.pressed(MouseButton::Left) {
        let corners = [*start, cursor.with_x(start.x), cursor, cursor.with_y(start.y)];
        gizmos.lineloop(
            corners.into_iter().filter_map(|it| Some(ray(it).ok()?.get_point(1.0))),
            Color::WHITE,
        );
    }
    if !buttons.just_released(MouseButton::Left) {
        return Ok(());
    }
    let own_squad = |unit| {
        mass.get::<Side>(unit).filter(|it| it.player == battle.player).map(|it| 1 << it.squad)
    };
    if cursor.distance(*start) > DRAG {
        let units = picker.agents_in(&mass, *camera, Rect::from_corners(*start, cursor));
        selected.0 = units.into_iter().filter_map(own_squad).fold(0, |all, it| all | it);
    } else if let Some(squad) = picker.agent(&mass, ray(cursor)?).and_then(own_squad) {
        selected.0 = squad;
    } else if let Some(ground) = picker.ground(ray(cursor)?) {
        session.input(
            battle.player.into(),
            &Order::March { squads: selected.0, goal: ground.to_mass() },
        )?;
    }
    Ok(())
}

fn build_gate(
    keys: Res<ButtonInput<KeyCode>>,
    battle: Res<Battle>,
    mut session: NonSendMut<Session>,
) -> Result {
    if keys.just_pressed(KeyCode::KeyG) {
        session.input(battle.player.into(), &Order::BuildGate)?;
    }
    Ok(())
}

fn mark_selected(mass: Mass, (selected, battle): (Res<Selected>, Res<Battle>), mut gizmos: Gizmos) {
    for (at, side) in mass.query::<(&MassTransform, &Side)>().iter() {
        if side.player == battle.player && selected.0 >> side.squad & 1 == 1 {
            gizmos.ray(
                at.position.to_bevy() + Vec3::Y * 2.0,
                Vec3::Y * 0.5,
                Color::srgb(1.0, 0.9, 0.1),
            );
        }
    }
}
