//! From a level's triangles to convex polygons, tile by tile, with the Recast pipeline of `rerecast`.
//!
//! That has y up, so our point (x, y, z) is its (x, z, -y).

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{IVec2, Vec2, Vec3};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh,
    RegionVertexId,
};

use super::baked::{Baked, BakedAgent, WALL, doubled_area, height_on};
use super::holes::join_holes;
use super::stitch::{TILE, TilePolygon, stitch};
use super::{LevelGeometry, NavMesh};
use crate::limits::{BAKE_VOXELS, LEVEL_TRIANGLES, MAP_METRES, MESH_POLYGONS};
use crate::navigation::{AreaId, NavError};
use crate::setters::setters;

/// Islands of fewer voxels are dropped, and regions of fewer are merged with a neighbour.
const LEAST_ISLAND: u16 = 64;
const LEAST_REGION: u16 = 400;

/// How many voxels a border may stray from the outline of the voxels, to be straighter. Where that
/// makes a border cross itself, the next is tried.
const STRAIGHTENING: [f32; 4] = [1.3, 0.9, 0.6, 0.0];

/// The heights within a polygon are sampled so many voxels apart.
const SAMPLING: f32 = 5.0;

/// The agent that a [`NavMesh`] is baked for.
///
/// The `step` must be at least what one voxel of the steepest slope rises, and the level at most
/// 60,000 half voxels high.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakeSettings {
    /// In metres; 0.3 by default. Bake for the smallest agent, since larger ones can use the same mesh.
    pub radius: f32,
    /// The metres that it needs above the ground; 1.8 by default.
    pub height: f32,
    /// The highest step that it takes, in metres; 0.5 by default.
    pub step: f32,
    /// The steepest ground that it walks on, in degrees; 45 by default.
    pub slope: f32,
    /// The side of the voxels in which the level is sampled, in metres; a third of the radius by default.
    /// Twice the side bakes about four times as fast, and closes narrow gaps.
    pub voxel: Option<f32>,
}

setters!(BakeSettings { radius: f32, height: f32, step: f32, slope: f32, voxel: f32 });

impl Default for BakeSettings {
    fn default() -> Self {
        Self { radius: 0.3, height: 1.8, step: 0.5, slope: 45.0, voxel: None }
    }
}

/// The settings in voxels, and the level.
struct Bake<'a> {
    level: &'a LevelGeometry,
    voxel: f32,
    voxel_height: f32,
    radius: u16,
    height: u16,
    step: u16,
    least_upright: f32,
    /// The z at which the voxels start and end.
    bottom: f32,
    top: f32,
}

impl NavMesh {
    /// Finds where that agent can stand in the level. It uses every core, and gives the same mesh on any
    /// platform.
    ///
    /// # Errors
    /// If a setting makes no sense, the level is past a [limit](crate::limits), or nothing in it can be
    /// walked on.
    pub fn bake(level: &LevelGeometry, settings: BakeSettings) -> Result<Self, NavError> {
        let bake = Bake::new(level, settings)?;
        let mut tiles: Vec<_> =
            bake.tiles()?.into_iter().map(|(tile, triangles)| (tile, triangles, None)).collect();
        let (count, jobs) = (tiles.len(), Mutex::new(tiles.iter_mut()));
        let work = || {
            while let Some(([y, x], triangles, polygons)) =
                { jobs.lock().unwrap_or_else(PoisonError::into_inner).next() }
            {
                *polygons = bake.tile(IVec2::new(*x, *y), triangles);
            }
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count);
        if threads > 1 {
            std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
        } else {
            work();
        }

        let mut all: Vec<TilePolygon> = Vec::new();
        for ([y, x], _, polygons) in tiles {
            let near = (IVec2::new(x, y).as_vec2() + 0.5) * (TILE as f32 * bake.voxel);
            let first = all.len() as u32;
            all.extend(polygons.ok_or(NavError::Bake { near })?);
            let sides = all[first as usize..].iter_mut().flat_map(|it| &mut it.corners);
            sides.filter(|it| it.1 != WALL).for_each(|it| it.1 += first);
        }
        if all.len() > MESH_POLYGONS {
            return Err(NavError::TooMany { what: "polygons", limit: MESH_POLYGONS });
        }
        NavError::unless(
            !all.is_empty(),
            "nothing in the level can be walked on; check that it is in metres, which way is up, and that its floors are anticlockwise seen from above",
        )?;
        let agent =
            BakedAgent { radius: settings.radius, height: settings.height, step: settings.step };
        let baked = Arc::new(Baked::new(agent, stitch(all, bake.voxel, agent))?);
        let (links, volumes, layers) = Default::default();
        let mesh = Self { baked, areas: level.areas.clone(), links, volumes, layers };
        mesh.prepare(settings.radius);
        Ok(mesh)
    }
}

fn their_point(point: Vec3) -> [f32; 3] {
    [point.x, point.z, -point.y]
}

impl<'a> Bake<'a> {
    fn new(level: &'a LevelGeometry, settings: BakeSettings) -> Result<Self, NavError> {
        let BakeSettings { radius, height, step, slope, voxel } = settings;
        NavError::unless(
            (0.03..=100.0).contains(&radius),
            "the bake's radius must be from 0.03 to 100 m",
        )?;
        NavError::unless(
            (0.1..=100.0).contains(&height),
            "the bake's height must be from 0.1 to 100 m",
        )?;
        NavError::unless(
            (0.0..height).contains(&step),
            "the bake's step must be from 0 to less than its height",
        )?;
        NavError::unless(
            (0.0..90.0).contains(&slope),
            "the bake's slope must be from 0 to less than 90 degrees",
        )?;
        let voxel = voxel.unwrap_or(radius / 3.0);
        let fits = (radius / 30.0..=4.0 * radius).contains(&voxel);
        NavError::unless(
            fits,
            "the bake's voxel must be from a thirtieth of its radius to four times that radius",
        )?;
        if level.triangles().len() > LEVEL_TRIANGLES {
            return Err(NavError::TooMany { what: "triangles", limit: LEVEL_TRIANGLES });
        }
        let points = level.triangles().as_flattened();
        let is_placed = points.iter().all(|it| it.abs().cmple(Vec3::splat(MAP_METRES)).all());
        NavError::unless(is_placed, "a level's points must be within 32,768 m of the origin")?;
        NavError::unless(!points.is_empty(), "the level has no triangles")?;

        let voxel_height = (0.5 * voxel).min(height / 8.0).max(height / 200.0);
        let (low, high) =
            points.iter().fold((f32::MAX, f32::MIN), |all, it| (all.0.min(it.z), all.1.max(it.z)));
        // A floor at a whole number of voxels is then just below the top of one, and keeps its height.
        let bottom = ((low / voxel_height).floor() - 0.98) * voxel_height;
        NavError::unless(
            (high - bottom) / voxel_height < 60_000.0,
            "the level is over 60,000 voxels high; use a larger `voxel`",
        )?;
        let (sine, cosine) = libm::sincosf(slope.to_radians());
        // On the steepest slope, each voxel is a step above the last.
        let step = step.max(voxel * sine / cosine + voxel_height).min(height - voxel_height);
        Ok(Self {
            level,
            voxel,
            voxel_height,
            radius: (radius / voxel - 0.01).ceil() as u16,
            height: (height / voxel_height - 0.01).ceil() as u16,
            step: (step / voxel_height + 0.01) as u16,
            least_upright: cosine - 1e-4,
            bottom,
            top: high + 2.0 * voxel_height,
        })
    }

    /// The voxels that a tile looks beyond each of its sides.
    fn border(&self) -> u16 {
        self.radius + 3
    }

    /// The triangles that touch each tile, by its row and column.
    fn tiles(&self) -> Result<BTreeMap<[i32; 2], Vec<u32>>, NavError> {
        let too_large = NavError::TooMany {
            what: "voxels; check that the level is in metres, or use a larger `voxel`",
            limit: BAKE_VOXELS,
        };
        let corners = |&[a, b, c]: &[Vec3; 3]| {
            let tile = |voxels: Vec2| (voxels / TILE as f32).floor().as_ivec2();
            let (low, high) =
                (a.min(b).min(c).truncate() / self.voxel, a.max(b).max(c).truncate() / self.voxel);
            [tile(low - f32::from(self.border())), tile(high + f32::from(self.border()))]
        };
        let voxels = |triangle: &[Vec3; 3]| {
            let [low, high] = corners(triangle);
            f64::from(doubled_area(triangle).abs() / (2.0 * self.voxel * self.voxel))
                + f64::from(TILE) * (high - low + 1).as_dvec2().element_product()
        };
        if self.level.triangles().iter().map(voxels).sum::<f64>() > 8.0 * BAKE_VOXELS as f64 {
            return Err(too_large);
        }
        let mut tiles = BTreeMap::<[i32; 2], Vec<u32>>::new();
        for (nth, triangle) in (0..).zip(self.level.triangles()) {
            let [low, high] = corners(triangle);
            for tile in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| [y, x])) {
                tiles.entry(tile).or_default().push(nth);
                if tiles.len() > BAKE_VOXELS / (TILE * TILE) as usize {
                    return Err(too_large);
                }
            }
        }
        Ok(tiles)
    }

    /// The polygons of one tile; `None` if the pipeline fails.
    fn tile(&self, tile: IVec2, triangles: &[u32]) -> Option<Vec<TilePolygon>> {
        let (border, voxel) = (i32::from(self.border()), self.voxel);
        let (low, high) = (
            (tile * TILE - border).as_vec2() * voxel,
            ((tile + 1) * TILE + border).as_vec2() * voxel,
        );
        let aabb = Aabb3d {
            min: [low.x, self.bottom, -high.y].into(),
            max: [high.x, self.top, -low.y].into(),
        };
        let mut field =
            HeightfieldBuilder { aabb, cell_size: voxel, cell_height: self.voxel_height }
                .build()
                .ok()?;
        for &nth in triangles {
            let corners @ [a, b, c] = self.level.triangles()[nth as usize];
            let is_walkable = (b - a).cross(c - a).normalize_or_zero().z > self.least_upright;
            let area = AreaType(if is_walkable {
                self.level.triangle_areas[nth as usize].0 + 1
            } else {
                0
            });
            field
                .rasterize_triangle(corners.map(|it| their_point(it).into()), area, self.step)
                .ok()?;
        }
        field.filter_low_hanging_walkable_obstacles(self.step);
        field.filter_ledge_spans(self.height, self.step);
        field.filter_walkable_low_height_spans(self.height);
        let mut field = field.into_compact(self.height, self.step).ok()?;
        field.erode_walkable_area(self.radius);
        field.build_distance_field();
        field.build_regions(self.border(), LEAST_ISLAND, LEAST_REGION).ok()?;
        let mesh = STRAIGHTENING.into_iter().find_map(|voxels| {
            let mut contours = field.build_contours(voxels, 0, BuildContoursFlags::empty());
            // The pipeline would remove these corners from the tile's rim. They do no harm here.
            let corners = contours.contours.iter_mut().flat_map(|it| &mut it.vertices);
            corners.for_each(|(_, flags)| *flags &= !RegionVertexId::BORDER_VERTEX.bits());
            join_holes(&mut contours.contours)?;
            contours.into_polygon_mesh(6).ok()
        })?;
        let detail = DetailNavmesh::new(&mesh, &field, SAMPLING * voxel, self.voxel_height).ok()?;
        Some((0..mesh.polygon_count()).map(|nth| self.polygon(tile, &mesh, &detail, nth)).collect())
    }

    fn polygon(
        &self,
        tile: IVec2,
        mesh: &PolygonNavmesh,
        detail: &DetailNavmesh,
        nth: usize,
    ) -> TilePolygon {
        let most = usize::from(mesh.max_vertices_per_polygon);
        let indexes = mesh.polygons[nth * most..][..most]
            .iter()
            .take_while(|&&it| it != PolygonNavmesh::NO_INDEX);
        let corner = |(&index, &next): (&u16, &u16)| {
            let at = mesh.vertices[usize::from(index)];
            // A set high bit marks a wall, or the tile's rim.
            (
                tile * TILE + IVec2::new(at.x.into(), TILE - i32::from(at.z)),
                if next < 0x8000 { next.into() } else { WALL },
            )
        };
        let corners: Vec<(IVec2, u32)> =
            indexes.zip(&mesh.polygon_neighbors[nth * most..]).map(corner).collect();

        let own = &detail.meshes[nth];
        let points =
            &detail.vertices[own.base_vertex_index as usize..][..own.vertex_count as usize];
        // The detail's points are raised by a voxel.
        let points: Vec<Vec3> =
            points.iter().map(|it| Vec3::new(it.x, -it.z, it.y - self.voxel_height)).collect();
        let triangles =
            &detail.triangles[own.base_triangle_index as usize..][..own.triangle_count as usize];
        let mut triangles: Vec<[Vec3; 3]> =
            triangles.iter().map(|it| it.map(|index| points[usize::from(index)])).collect();
        triangles.retain(|it| doubled_area(it).abs() > 1e-3 * self.voxel * self.voxel + 1e-6);
        let level = || {
            [Vec3::ZERO, Vec3::X, Vec3::Y]
                .map(|it| points.first().copied().unwrap_or_default() + it)
        };
        let largest = triangles
            .iter()
            .copied()
            .max_by_key(|it| doubled_area(it).abs().to_bits())
            .unwrap_or_else(level);
        let is_on_it = |point: &Vec3| {
            (height_on(&[largest], point.truncate(), &mut 0) - point.z).abs()
                < 0.5 * self.voxel_height
        };
        if triangles.is_empty() || points.iter().all(is_on_it) {
            triangles = vec![largest];
        }
        TilePolygon { corners, triangles, area: AreaId(mesh.areas[nth].0 - 1) }
    }
}
