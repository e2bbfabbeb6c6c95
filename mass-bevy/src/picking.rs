//! What is under the mouse.

use bevy::ecs::system::SystemParam;
use bevy::math::bounding::{Aabb3d, BoundingVolume, RayCast3d};
use bevy::picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings, RayCastVisibility};
use bevy::prelude::*;
use mass_gameplay::{RepresentationTrait, Scale, Tilt};

use crate::Models;
use crate::convert::placement;
use crate::level::Marks;
use crate::prelude::{MassEntity, MassTransform, MassWorld};
use crate::tracks::Tracks;

/// A system parameter that finds agents and the ground, as they are drawn. `Camera::viewport_to_world` gives the ray under the mouse.
#[derive(SystemParam)]
pub struct Picker<'w, 's> {
    meshes: MeshRayCast<'w, 's>,
    marks: Marks<'w, 's>,
    models: Res<'w, Models>,
    tracks: Res<'w, Tracks>,
    time: Res<'w, Time<Fixed>>,
}

type Chunk<'a> =
    (&'a [MassEntity], &'a RepresentationTrait, Option<&'a [Tilt]>, Option<&'a [Scale]>);

/// An entity as it is drawn.
struct Body {
    entity: MassEntity,
    at: MassTransform,
    tilt: Tilt,
    scale: Scale,
    bounds: Aabb3d,
}

impl Picker<'_, '_> {
    /// Where the ray first meets a [`LevelMesh`](crate::LevelMesh), in Bevy's coordinates.
    pub fn ground(&mut self, ray: Ray3d) -> Option<Vec3> {
        let is_level = |entity| self.marks.of(entity).is_some();
        let settings = MeshRayCastSettings::default()
            .with_filter(&is_level)
            .with_visibility(RayCastVisibility::Any);
        self.meshes.cast_ray(ray, &settings).first().map(|(_, hit)| hit.point)
    }

    /// The first entity whose model's box the ray meets, unless the level hides it.
    pub fn agent(&mut self, world: &MassWorld, ray: Ray3d) -> Option<MassEntity> {
        let mut nearest = (self.ground(ray).map_or(f32::MAX, |it| it.distance(ray.origin)), None);
        self.each_body(world, |body| {
            let inverse = placement(&body.at, body.tilt, body.scale).inverse();
            let Ok((direction, length)) =
                Dir3::new_and_length(inverse.transform_vector3(*ray.direction))
            else {
                return;
            };
            let hit = RayCast3d::new(inverse.transform_point3(ray.origin), direction, f32::MAX)
                .aabb_intersection_at(&body.bounds);
            if let Some(distance) = hit.map(|it| it / length).filter(|&it| it < nearest.0) {
                nearest = (distance, Some(body.entity));
            }
        });
        nearest.1
    }

    /// The entities whose middle is in a rectangle of the camera's viewport, hidden or not, in the order of their handles.
    pub fn agents_in(
        &self,
        world: &MassWorld,
        (camera, at): (&Camera, &GlobalTransform),
        area: Rect,
    ) -> Vec<MassEntity> {
        let mut found = Vec::new();
        self.each_body(world, |body| {
            let middle =
                placement(&body.at, body.tilt, body.scale).transform_point3a(body.bounds.center());
            found.extend(
                camera
                    .world_to_viewport(at, middle.into())
                    .is_ok_and(|it| area.contains(it))
                    .then_some(body.entity),
            );
        });
        found.sort_unstable();
        found
    }

    fn each_body(&self, world: &MassWorld, mut each: impl FnMut(Body)) {
        for (entities, settings, tilts, scales) in &world.query::<Chunk>() {
            let Some(bounds) = self.bounds(settings) else { continue };
            for (row, &entity) in entities.iter().enumerate() {
                let Some(track) = self.tracks.of(entity) else { continue };
                let (tilt, scale) = (
                    tilts.map_or_else(default, |it| it[row]),
                    scales.map_or_else(default, |it| it[row]),
                );
                each(Body {
                    entity,
                    at: track.transform_at(self.time.overstep_fraction()),
                    tilt,
                    scale,
                    bounds,
                });
            }
        }
    }

    /// Round all models of a config.
    fn bounds(&self, settings: &RepresentationTrait) -> Option<Aabb3d> {
        let of = |name: &String| Some(self.models.ready(name)?.baked.bounds);
        let meshes = settings.meshes.iter().filter_map(|mesh| {
            let (bounds, offset) =
                (of(&mesh.name)?, Vec3A::new(-mesh.offset.y, mesh.offset.z, -mesh.offset.x));
            Some(Aabb3d {
                min: bounds.min * mesh.scale + offset,
                max: bounds.max * mesh.scale + offset,
            })
        });
        let actors = settings.high_detail.iter().chain(&settings.low_detail).filter_map(of);
        meshes.chain(actors).reduce(|all, it| all.merge(&it))
    }
}
