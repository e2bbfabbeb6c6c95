//! Cameras as the viewers of LOD.

use bevy::prelude::*;
use mass_gameplay::{Frustum, Viewer, Viewers, VisualLod};

use crate::{Mass, ToMass};

/// The numbers of viewers from this one on are ours. The lower ones are left to the game.
const FIRST_ID: u32 = 0xf000_0000;

/// Which kinds of LOD an entity is a viewer for. An active `Camera3d` without this component is `Visual`. Any other
/// entity with it, such as a server's player, sees all round.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[require(Transform)]
#[non_exhaustive]
pub enum Viewing {
    /// Only for what is shown, so that it has no effect on the simulation.
    #[default]
    Visual,
    /// For every kind, simulation LOD included. The result then depends on where it is.
    All,
    /// For none, as suits the camera of a small map.
    Nothing,
}

type Candidate<'a> =
    (Entity, &'a GlobalTransform, Option<&'a Viewing>, Option<(&'a Camera, &'a Projection)>);
type MayView = Or<(With<Camera3d>, With<Viewing>)>;

pub(crate) fn follow_cameras(
    mut mass: Mass,
    all: Query<Candidate, MayView>,
    mut known: Local<Vec<(u32, Viewing)>>,
) -> Result {
    let Some(viewers) = mass.subsystem_mut::<Viewers>() else { return Ok(()) };
    let earlier = std::mem::take(&mut *known);
    let mut result = Ok(());
    for (entity, at, viewing, camera) in &all {
        let (id, viewing) = (FIRST_ID | entity.index_u32(), viewing.copied().unwrap_or_default());
        if viewing == Viewing::Nothing || camera.is_some_and(|(camera, _)| !camera.is_active) {
            continue;
        }
        if !earlier.contains(&(id, viewing)) {
            viewers.remove(id);
        }
        known.push((id, viewing));
        let mut viewer = Viewer::at(at.translation().to_mass());
        viewer.frustum = camera.and_then(|(_, projection)| frustum(at, projection));
        result = result.and(match viewing {
            Viewing::All => viewers.set(id, viewer),
            _ => viewers.set_for::<VisualLod>(id, viewer),
        });
    }
    // A snapshot may have brought the viewers of another run.
    let is_stale = |&id: &u32| id >= FIRST_ID && known.iter().all(|it| it.0 != id);
    for id in Vec::from_iter(viewers.iter().map(|it| it.0).filter(is_stale)) {
        viewers.remove(id);
    }
    Ok(result?)
}

/// `None` for a camera whose view is no pyramid.
fn frustum(at: &GlobalTransform, projection: &Projection) -> Option<Frustum> {
    let Projection::Perspective(lens) = projection else { return None };
    let wide = 2.0 * ((lens.fov / 2.0).tan() * lens.aspect_ratio).atan();
    Frustum::with_up(
        at.forward().to_mass(),
        at.up().to_mass(),
        wide.to_degrees(),
        lens.fov.to_degrees(),
    )
    .ok()
}
