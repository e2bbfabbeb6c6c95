//! Links through a buffer of commands.

use super::{ChildOf, Relation};
use crate::command::Step;
use crate::{Bundle, CommandKind, Commands, Entity, World};

fn relink<R: Relation>(world: &mut World, source: Entity, target: Option<Entity>) {
    match target {
        _ if !target.into_iter().chain([source]).all(|it| world.contains(it)) => world.skipped += 1,
        Some(target) => world.link::<R>(source, target).unwrap_or_else(|error| world.report(error)),
        None => _ = world.unlink::<R>(source),
    }
}

impl Commands {
    /// [`World::link`]. A cycle is an error of the flush.
    pub fn link<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push_step(Step::Link { source, target: Some(target), apply: relink::<R> });
    }

    /// [`World::unlink`].
    pub fn unlink<R: Relation>(&mut self, source: Entity) {
        self.push_step(Step::Link { source, target: None, apply: relink::<R> });
    }

    /// [`World::set_parent`].
    pub fn set_parent(&mut self, child: Entity, parent: Entity) {
        self.link::<ChildOf>(child, parent);
    }

    /// [`World::spawn_child`]. It is skipped if the parent is not alive.
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) {
        self.make_child(None, parent, bundle);
    }

    /// [`World::build_child`]. If the parent is not alive, it is skipped and the handle released.
    pub fn build_child(&mut self, reserved: Entity, parent: Entity, bundle: impl Bundle) {
        self.make_child(Some(reserved), parent, bundle);
    }

    fn make_child(&mut self, reserved: Option<Entity>, parent: Entity, bundle: impl Bundle) {
        self.try_as(CommandKind::Create, move |world| {
            if world.contains(parent) {
                return world.make_child(reserved, parent, bundle).map(drop);
            }
            world.skipped += 1;
            reserved.map_or(Ok(()), |handle| world.release(handle))
        });
    }
}
