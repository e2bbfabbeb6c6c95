//! The states that an agent is in.

use mass::{DebugDraw, World};

use crate::debug_draw::for_each_wanted;
use crate::{ActiveStates, StateTreeTrait};

/// More labels than these would cover each other.
const MOST: usize = 400;

pub(super) fn paint(world: &World, draw: DebugDraw<'_>) {
    for_each_wanted(world, draw, ("states", MOST), |pen, at, states: &ActiveStates, agent| {
        let tree = agent.get::<StateTreeTrait>().map_or("", StateTreeTrait::name);
        let path = if states.is_stopped() { "(stopped)" } else { states.path() };
        pen.text(at, path).note(format_args!("{tree}: {path}"));
    });
}
