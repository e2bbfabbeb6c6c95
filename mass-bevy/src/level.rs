//! The triangles that a navigation mesh is baked from.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use mass_gameplay::{LevelGeometry, NavArea};

use crate::{Error, ToMass};

/// Makes the meshes of an entity and its descendants a part of the [`LevelMeshes`], and the ground of a [`Picker`](crate::Picker).
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LevelMesh {
    /// The kind of its ground, unless a descendant has a `LevelMesh` of its own.
    pub area: Option<NavArea>,
}

impl LevelMesh {
    /// With that kind of ground.
    pub fn with_area(area: NavArea) -> Self {
        Self { area: Some(area) }
    }
}

/// Finds the [`LevelMesh`] that an entity is under.
#[derive(SystemParam)]
pub(crate) struct Marks<'w, 's> {
    marks: Query<'w, 's, &'static LevelMesh>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Marks<'_, '_> {
    pub fn of(&self, entity: Entity) -> Option<&LevelMesh> {
        [entity]
            .into_iter()
            .chain(self.parents.iter_ancestors(entity))
            .find_map(|it| self.marks.get(it).ok())
    }
}

/// A system parameter that reads all meshes under a [`LevelMesh`], to give them to [`NavMesh::bake`](mass_gameplay::NavMesh::bake).
#[derive(SystemParam)]
pub struct LevelMeshes<'w, 's> {
    entities: Query<'w, 's, (Entity, &'static Mesh3d)>,
    marks: Marks<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
}

impl LevelMeshes<'_, '_> {
    /// The triangles as they are now, even of entities that were spawned in this frame. A scene counts once Bevy has spawned it.
    ///
    /// # Errors
    /// If there is no such mesh, or one is not loaded, not in the main world, or not made of triangles.
    pub fn geometry(&self) -> Result<LevelGeometry, Error> {
        let (mut geometry, mut is_empty) = (LevelGeometry::default(), true);
        for (entity, mesh) in &self.entities {
            let Some(mark) = self.marks.of(entity) else { continue };
            let error = |cause: &dyn std::fmt::Display| Error::Level {
                problem: format!("cannot use the mesh of {entity}: {cause}"),
            };
            let mut mesh =
                self.meshes.get(mesh).ok_or_else(|| error(&"it is not loaded yet"))?.clone();
            if mesh.try_indices_option().map_err(|it| error(&it))?.is_none() {
                mesh.insert_indices(bevy::mesh::Indices::U32(
                    (0..mesh.count_vertices() as u32).collect(),
                ));
            }
            let placed =
                self.transforms.compute_global_transform(entity).map_err(|it| error(&it))?.affine();
            // A mirror would turn the floors face down.
            let order = if placed.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            let corners = |it: Triangle3d| {
                order.map(|nth| placed.transform_point3(it.vertices[nth]).to_mass())
            };
            let triangles = mesh.triangles().map_err(|it| error(&it))?.map(corners);
            match &mark.area {
                Some(area) => {
                    _ = geometry.add_with_area(triangles, area.clone()).map_err(|it| error(&it))?
                }
                None => _ = geometry.add(triangles),
            }
            is_empty = false;
        }
        let problem =
            "has no mesh; add `LevelMesh` to its entities, and wait until its scenes are spawned";
        if is_empty { Err(Error::Level { problem: problem.to_owned() }) } else { Ok(geometry) }
    }
}
