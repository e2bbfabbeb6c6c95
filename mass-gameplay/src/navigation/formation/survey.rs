//! What a formation asks of the ground, which is the same of a grid and of a mesh.

use glam::{Vec2, Vec3};

use crate::floors::is_another_floor;
use crate::navigation::area::Filter;
use crate::navigation::planner::Ground;

/// The ground, for the agents with that radius and filter.
#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub ground: &'a Ground,
    pub filter: &'a Filter,
    pub radius: f32,
}

impl Survey<'_> {
    /// Where a straight walk ends, if nothing is in the way and there is room to stand. On a grid it keeps
    /// its z.
    pub fn walk(self, from: Vec3, to: Vec2) -> Option<Vec3> {
        match self.ground {
            Ground::Grid(grid) => {
                let view = grid.view_from(self.filter, self.radius, from.truncate());
                (view.is_in_sight(from.truncate(), to) && view.can_stand(to, self.radius))
                    .then(|| to.extend(from.z))
            }
            Ground::Mesh(mesh) => {
                mesh.view(self.filter, mesh.size_of(self.radius)).walk(from, to, false)
            }
        }
    }

    /// Whether the straight way to a place is free, and has one cost all along.
    pub fn is_open_ground(self, from: Vec3, to: Vec3) -> bool {
        match self.ground {
            Ground::Grid(grid) => {
                let view = grid.view_from(self.filter, self.radius, from.truncate());
                view.has_room(from.truncate(), to.truncate(), self.radius)
            }
            Ground::Mesh(mesh) => {
                let end = mesh.view(self.filter, mesh.size_of(self.radius)).walk(
                    from,
                    to.truncate(),
                    true,
                );
                end.is_some_and(|end| !is_another_floor(end.z - to.z))
            }
        }
    }

    /// Whether a straight walk ends at that place, on its floor.
    pub fn leads_to(self, from: Vec3, to: Vec3) -> bool {
        let is_on_floor =
            |end: Vec3| matches!(self.ground, Ground::Grid(_)) || !is_another_floor(end.z - to.z);
        self.walk(from, to.truncate()).is_some_and(is_on_floor)
    }
}
