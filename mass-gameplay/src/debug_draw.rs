//! What the painters of the built-in systems share. A painter runs only while a debugger looks.

use glam::Vec2;
use mass::{DebugDraw, DebugPen, Entity, EntityRef, Fragment, With, World};

use crate::Transform;

/// Calls `paint` with each entity that has a `T` and is followed, and if the category is wanted for
/// all, with the first `most` in view.
pub(crate) fn for_each_wanted<T: Fragment>(
    world: &World,
    draw: DebugDraw<'_>,
    (category, most): (&'static str, usize),
    mut paint: impl FnMut(DebugPen<'_>, Vec2, &T, EntityRef<'_>),
) {
    let all = world.query::<(Entity, &Transform)>().filtered::<With<T>>();
    if all.is_empty() {
        return;
    }
    let mut offer = |(entity, transform): (Entity, &Transform)| {
        let at = transform.position.truncate();
        let pen = draw.pen_for(category, entity).filter(|pen| pen.sees(at, at))?;
        let view = world.entity(entity).ok()?;
        paint(pen, at, view.get()?, view);
        Some(())
    };
    let followed = draw.followed();
    followed.iter().filter_map(|&entity| all.get(entity)).for_each(|it| _ = offer(it));
    if draw.is_for_all(category) {
        let others = all.iter().filter(|(entity, _)| !followed.contains(entity));
        others.filter_map(offer).take(most).for_each(drop);
    }
}
