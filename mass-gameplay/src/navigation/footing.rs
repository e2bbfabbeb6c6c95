//! Keeping agents on the ground: within a mesh, and at the height of a mesh or a grid.
//!
//! An agent gets what it needs for a mesh only in a world that has one.

use glam::Vec3;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::agent::NavSettings;
use super::area::Filter;
use super::flows::FlowFollower;
use super::grid::NavRoute;
use super::mesh::{MeshRoute, MeshView};
use super::pages::{NO_NODE, Node};
use super::planner::{Ground, Planner};
use super::trip_end::TripEnd;
use super::watch::watch_ground;
use super::{LinkCrossing, NavGrid, NavMesh};
use crate::movement::integrate;
use crate::{
    Force, Movement, MovementParams, Navigation, Pace, Radius, TickGate, TickTime, Transform,
    Velocity,
};

/// Where an agent stands on the mesh.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Footing {
    /// The mesh and the class that the node is of.
    stamp: u64,
    /// Where it was last left. If its transform is elsewhere, the game has moved it.
    pub place: Vec3,
    /// `NO_NODE` while it is far from any ground.
    pub node: Node,
    /// The triangle that last gave its height.
    triangle: u32,
}

/// The views of the agents of a chunk, which mostly have one size.
pub(super) struct MeshViews<'a> {
    mesh: &'a NavMesh,
    filter: &'a Filter,
    known: Option<(f32, MeshView<'a>, u64)>,
}

impl<'a> MeshViews<'a> {
    pub fn new(mesh: &'a NavMesh, settings: Option<&'a NavSettings>) -> Self {
        Self { mesh, filter: &NavSettings::or_default(settings).filter, known: None }
    }

    /// With its stamp.
    #[inline(always)]
    pub fn of(&mut self, radius: f32) -> (MeshView<'a>, u64) {
        match self.known {
            Some((known, view, stamp)) if known == radius => (view, stamp),
            _ => {
                let view = self.mesh.view(self.filter, self.mesh.size_of(radius));
                self.known = Some((radius, view, view.stamp()));
                (view, view.stamp())
            }
        }
    }
}

type Navigates = AnyOf<(NavRoute, FlowFollower)>;

#[processor(manual, group = Navigation)]
pub(super) fn enlist_on_mesh(
    newcomers: Query<Entity, (Navigates, Without<Footing>)>,
    mesh: Option<&NavMesh>,
    commands: &mut Commands,
) {
    let footing = Footing { stamp: 0, place: Vec3::MAX, node: NO_NODE, triangle: 0 };
    for entity in mesh.into_iter().flat_map(|_| newcomers.iter()) {
        commands.insert(entity, (footing, TripEnd::default(), MeshRoute::of(entity)));
    }
}

/// A chunk of agents on the mesh.
#[derive(Params)]
pub(super) struct FootingChunk<'a> {
    footings: &'a mut [Footing],
    transforms: &'a mut [Transform],
    radii: &'a [Radius],
    settings: Option<&'a NavSettings>,
    movement: Option<&'a MovementParams>,
    has_force: Has<Force>,
    gate: Option<&'a TickGate>,
    planner: &'a Planner,
    _on_the_ground: Without<LinkCrossing>,
}

impl<'a> FootingChunk<'a> {
    /// `None` if there is nothing to do. A client's copy of an entity has lost its force, and is left
    /// where the server says.
    fn views(&self) -> Option<MeshViews<'a>> {
        let Some(Ground::Mesh(mesh)) = self.planner.ground() else { return None };
        let is_own = self.movement.is_none() || self.has_force.get();
        (is_own && self.gate.is_none_or(TickGate::is_due))
            .then(|| MeshViews::new(mesh, self.settings))
    }

    #[inline(never)]
    fn find(self, ends: &mut [TripEnd], routes: &mut [MeshRoute]) {
        let Some(mut views) = self.views() else { return };
        for (row, (footing, at)) in self.footings.iter_mut().zip(self.transforms).enumerate() {
            let ((view, stamp), is_moved) =
                (views.of(self.radii[row].0), at.position != footing.place);
            if is_moved || footing.stamp != stamp {
                let is_known = !is_moved && footing.node != NO_NODE;
                let found = if is_known {
                    view.place_again(footing.node, at.position)
                } else {
                    view.place(at.position)
                };
                (footing.node, at.position) = found.unwrap_or((NO_NODE, at.position));
                if is_moved || at.position != footing.place {
                    ends[row].reconsider();
                    routes[row].look_now();
                }
                (footing.stamp, footing.place) =
                    (stamp, if at.position.is_finite() { at.position } else { Vec3::MAX });
            }
        }
    }

    #[inline(never)]
    fn keep(self, mut velocities: Option<&mut [Velocity]>, pace: Pace<'_>) {
        let Some(mut views) = self.views() else { return };
        for (row, (footing, at)) in self.footings.iter_mut().zip(self.transforms).enumerate() {
            let ((view, stamp), from, wanted) =
                (views.of(self.radii[row].0), footing.place.truncate(), at.position.truncate());
            if wanted == from
                || footing.stamp != stamp
                || !view.has(footing.node)
                || !wanted.is_finite()
            {
                continue;
            }
            let (node, to) = view.slide(footing.node, from, wanted);
            at.position = view.on_ground(node, to, &mut footing.triangle);
            (footing.node, footing.place) = (node, at.position);
            if let Some(all) =
                velocities.as_deref_mut().filter(|_| to != wanted && pace.dt(row) > 0.0)
            {
                // The border takes speed away, as a wall does.
                all[row].0 = ((to - from) / pace.dt(row)).clamp_length_max(all[row].0.length());
            }
        }
    }
}

/// Puts the agents on the mesh that are new, that the game has moved, or under whom it has changed.
#[processor(manual, parallel, group = Navigation, after = watch_ground)]
pub(super) fn find_footing(all: FootingChunk, ends: &mut [TripEnd], routes: &mut [MeshRoute]) {
    all.find(ends, routes);
}

/// Repeats this frame's move along the mesh.
#[processor(manual, parallel, group = Movement, after = integrate)]
pub(super) fn keep_on_mesh(
    all: FootingChunk,
    velocities: Option<&mut [Velocity]>,
    times: Option<&[TickTime]>,
    time: &Time,
) {
    if let Some(pace) = Pace::of(all.gate, times, time) {
        all.keep(velocities, pace);
    }
}

type OnGrid<'a> = (&'a mut [Transform], Option<&'a TickGate>);

#[processor(manual, group = Movement, after = (integrate, keep_on_mesh))]
pub(super) fn follow_heights(
    mut chunks: Query<OnGrid<'_>, (Navigates, Without<LinkCrossing>)>,
    grid: Option<&NavGrid>,
) {
    if let Some(grid) = grid.filter(|it| it.has_heights()) {
        chunks.par_for_each(|(transforms, gate)| {
            if gate.is_none_or(TickGate::is_due) {
                put_on_grid(transforms, grid);
            }
        });
    }
}

#[inline(never)]
fn put_on_grid(transforms: &mut [Transform], grid: &NavGrid) {
    for Transform { position, .. } in transforms {
        position.z = grid.height_at(position.truncate()).unwrap_or(position.z);
    }
}
