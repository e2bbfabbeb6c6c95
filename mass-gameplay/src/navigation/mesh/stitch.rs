//! Joining the polygons of tiles that were baked apart.
//!
//! Along a tile's rim, the polygons on its two sides have their corners in different places. Each side is
//! divided where the polygon beyond it changes, so that every side has at most one.

use std::collections::BTreeMap;

use glam::{IVec2, Vec3};

use super::baked::{BakedAgent, NewPatch, WALL, height_on};
use crate::navigation::AreaId;

/// The side of a tile, in voxels.
pub(super) const TILE: i32 = 128;

pub(super) struct TilePolygon {
    /// In voxels and anticlockwise, each with the polygon beyond the side that starts there.
    pub corners: Vec<(IVec2, u32)>,
    pub triangles: Vec<[Vec3; 3]>,
    pub area: AreaId,
}

/// A side that lies on a tile's rim.
#[derive(Clone, Copy)]
struct RimSide {
    polygon: u32,
    nth: usize,
    /// Where along the rim it starts and ends.
    from: i32,
    to: i32,
}

pub(super) fn stitch(
    polygons: Vec<TilePolygon>,
    voxel: f32,
    agent: BakedAgent,
) -> impl Iterator<Item = NewPatch> {
    // By the axis that the rim runs along, where it lies across that, and the tile along it.
    let mut rims = BTreeMap::<(usize, i32, i32), Vec<RimSide>>::new();
    for (polygon, TilePolygon { corners, .. }) in (0..).zip(&polygons) {
        for (nth, &(start, next)) in corners.iter().enumerate() {
            let end = corners[(nth + 1) % corners.len()].0;
            for axis in (0..2).filter(|axis| {
                next == WALL && start[1 - axis] == end[1 - axis] && start[1 - axis] % TILE == 0
            }) {
                let (from, to) = (start[axis], end[axis]);
                let rim = (axis, start[1 - axis], from.min(to).div_euclid(TILE));
                rims.entry(rim).or_default().push(RimSide { polygon, nth, from, to });
            }
        }
    }

    // For each side, the start and the end of each of its portals, and the polygon beyond.
    let mut portals = BTreeMap::<(u32, usize), Vec<(IVec2, IVec2, u32)>>::new();
    for ((axis, across, _), sides) in rims {
        let point = |along: i32| {
            if axis == 0 { IVec2::new(along, across) } else { IVec2::new(across, along) }
        };
        for a in sides.iter().filter(|it| it.from < it.to) {
            for b in sides.iter().filter(|it| it.from > it.to) {
                let (low, high) = (a.from.max(b.to), a.to.min(b.from));
                let middle = (point(low) + point(high)).as_vec2() * (0.5 * voxel);
                let height = |side: &RimSide| {
                    height_on(&polygons[side.polygon as usize].triangles, middle, &mut 0)
                };
                // The mesh keeps away from ledges, so two sides that meet are either joined or floors apart.
                if low < high && (height(a) - height(b)).abs() < 0.75 * agent.height {
                    portals.entry((a.polygon, a.nth)).or_default().push((
                        point(low),
                        point(high),
                        b.polygon,
                    ));
                    portals.entry((b.polygon, b.nth)).or_default().push((
                        point(high),
                        point(low),
                        a.polygon,
                    ));
                }
            }
        }
    }

    (0..).zip(polygons).map(move |(polygon, TilePolygon { corners: whole, triangles, area })| {
        let mut corners: Vec<(IVec2, u32)> = Vec::new();
        for (nth, &(start, next)) in whole.iter().enumerate() {
            let mut own = portals.remove(&(polygon, nth)).unwrap_or_default();
            let along = |point: IVec2| point.chebyshev_distance(start);
            own.sort_by_key(|it| along(it.0));
            let mut reached = start;
            for (from, to, beyond) in own {
                if along(from) >= along(reached) {
                    corners.extend((from != reached).then_some((reached, WALL)));
                    corners.push((from, beyond));
                    reached = to;
                }
            }
            corners.extend(
                (reached == start || reached != whole[(nth + 1) % whole.len()].0)
                    .then_some((reached, next)),
            );
        }
        let corners = corners.into_iter().map(|(at, next)| (at.as_vec2() * voxel, next)).collect();
        NewPatch { area, corners, triangles }
    })
}
