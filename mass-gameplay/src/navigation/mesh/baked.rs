//! What a bake leaves: convex patches, which of them join, and the height of the ground on each.
//!
//! In a snapshot it is a string of little-endian words of 32 bits. The first three are the agent's
//! radius, height and step. Then, for each patch: its area, its number of corners and of triangles;
//! each corner's x and y, anticlockwise, with the patch beyond the side that starts there, or all ones
//! for a wall; and each triangle's three points.

use std::ops::Range;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;

use crate::limits::{MAP_METRES, MESH_POLYGONS, NAV_AREAS};
use crate::navigation::revision::hash;
use crate::navigation::{AreaId, NavError};
use crate::sparse_grid::SparseGrid;

/// In place of the patch beyond a side.
pub(super) const WALL: u32 = u32::MAX;

const MOST_CORNERS: u32 = 1024;

/// The agent that a mesh was baked for, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct BakedAgent {
    pub radius: f32,
    pub height: f32,
    pub step: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Patch {
    pub sides: Range<u32>,
    /// A patch that is a plane has one, which need not cover it.
    triangles: Range<u32>,
    pub area: AreaId,
    pub low: Vec3,
    pub high: Vec3,
    /// The square metres of this patch and of all before it.
    pub total_area: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PatchSide {
    pub start: Vec2,
    pub end: Vec2,
    /// The patch beyond it, and the position of that patch's side which leads back.
    pub next: u32,
    pub twin: u32,
}

#[derive(Deserialize)]
#[serde(try_from = "ByteBuf")]
pub(super) struct Baked {
    pub agent: BakedAgent,
    pub patches: Vec<Patch>,
    pub sides: Vec<PatchSide>,
    triangles: Vec<[Vec3; 3]>,
    index: SparseGrid<u32>,
    /// The lowest and the highest corner of all patches.
    pub bounds: [Vec2; 2],
    pub hash: u64,
    /// What it was read from. A checksum of the world takes them as they are.
    bytes: Vec<u8>,
}

impl std::fmt::Debug for Baked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Baked")
            .field("agent", &self.agent)
            .field("patches", &self.patches.len())
            .finish()
    }
}

impl Serialize for Baked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes)
    }
}

impl TryFrom<ByteBuf> for Baked {
    type Error = NavError;

    fn try_from(bytes: ByteBuf) -> Result<Self, NavError> {
        Self::read(bytes.into_vec())
            .ok_or(NavError::Invalid { message: "the navigation mesh is damaged" })
    }
}

/// A patch on its way into the bytes.
#[cfg(feature = "bake")]
pub(super) struct NewPatch {
    pub area: AreaId,
    pub corners: Vec<(Vec2, u32)>,
    pub triangles: Vec<[Vec3; 3]>,
}

struct Words<'a>(std::slice::Iter<'a, [u8; 4]>);

impl Words<'_> {
    fn word(&mut self) -> Option<u32> {
        self.0.next().map(|&word| u32::from_le_bytes(word))
    }

    fn metres(&mut self) -> Option<f32> {
        Some(f32::from_bits(self.word()?)).filter(|it| it.abs() <= 2.0 * MAP_METRES)
    }

    fn point(&mut self) -> Option<Vec3> {
        Some(Vec3::new(self.metres()?, self.metres()?, self.metres()?))
    }
}

impl Baked {
    #[cfg(feature = "bake")]
    pub fn new(
        agent: BakedAgent,
        patches: impl Iterator<Item = NewPatch>,
    ) -> Result<Self, NavError> {
        let mut words = [agent.radius, agent.height, agent.step].map(f32::to_bits).to_vec();
        for NewPatch { area, corners, triangles } in patches {
            words.extend([area.0.into(), corners.len() as u32, triangles.len() as u32]);
            words.extend(
                corners.iter().flat_map(|(at, next)| [at.x.to_bits(), at.y.to_bits(), *next]),
            );
            words
                .extend(triangles.as_flattened().iter().flat_map(Vec3::to_array).map(f32::to_bits));
        }
        ByteBuf::from(words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>()).try_into()
    }

    fn read(bytes: Vec<u8>) -> Option<Self> {
        let (all, []) = bytes.as_chunks() else { return None };
        let mut words = Words(all.iter());
        let [radius, height, step] = words.point().filter(|it| it.min_element() >= 0.0)?.to_array();
        let (mut patches, mut sides, mut triangles) = (Vec::<Patch>::new(), Vec::new(), Vec::new());
        while let Some(area) = words.word() {
            let (corner_count, triangle_count) = (words.word()?, words.word()?);
            let fits = (area as usize) < NAV_AREAS && (3..=MOST_CORNERS).contains(&corner_count);
            (fits && triangle_count > 0 && patches.len() < MESH_POLYGONS).then_some(())?;
            let (first_side, first_triangle) = (sides.len(), triangles.len());
            for _ in 0..corner_count {
                let start = Vec2::new(words.metres()?, words.metres()?);
                sides.push(PatchSide { start, end: start, next: words.word()?, twin: WALL });
            }
            for _ in 0..triangle_count {
                let triangle = [words.point()?, words.point()?, words.point()?];
                (doubled_area(&triangle).abs() > 1e-7).then(|| triangles.push(triangle))?;
            }
            let (own, surface) = (&mut sides[first_side..], &triangles[first_triangle..]);
            (0..own.len()).for_each(|nth| own[nth].end = own[(nth + 1) % own.len()].start);
            let corners =
                own.iter().map(|side| side.start.extend(height_on(surface, side.start, &mut 0)));
            let (mut low, mut high) =
                corners.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
            surface
                .as_flattened()
                .iter()
                .for_each(|it| (low.z, high.z) = (low.z.min(it.z), high.z.max(it.z)));
            let doubled: f32 = own
                .iter()
                .map(|it| (it.start - own[0].start).perp_dot(it.end - own[0].start))
                .sum();
            patches.push(Patch {
                sides: first_side as u32..sides.len() as u32,
                triangles: first_triangle as u32..triangles.len() as u32,
                area: AreaId(area as u8),
                low,
                high,
                total_area: patches.last().map_or(0.0, |it| it.total_area)
                    + f64::from(doubled.abs()) / 2.0,
            });
        }
        pair_sides(&patches, &mut sides);

        let boxes: Vec<_> = (0..)
            .zip(&patches)
            .map(|(nth, it)| (nth, it.low.truncate(), it.high.truncate()))
            .collect();
        // With cells of this side, the patches together are in a few for each of them.
        let squares: f32 = boxes.iter().map(|it| (it.2 - it.1).length_squared()).sum();
        let index =
            SparseGrid::of_boxes(&boxes, (0.25 * squares / boxes.len() as f32).sqrt().max(0.1));
        let hash = hash(all.iter().map(|&word| u32::from_le_bytes(word).into()));
        let agent = BakedAgent { radius, height, step };
        let bounds = boxes
            .iter()
            .fold([Vec2::MAX, Vec2::MIN], |[low, high], it| [low.min(it.1), high.max(it.2)]);
        (!patches.is_empty()).then_some(Self {
            agent,
            patches,
            sides,
            triangles,
            index,
            bounds,
            hash,
            bytes,
        })
    }

    pub fn sides_of(&self, patch: u32) -> &[PatchSide] {
        let Range { start, end } = self.patches[patch as usize].sides;
        &self.sides[start as usize..end as usize]
    }

    /// The z of the ground at a point of a patch. `hint` is the triangle that was found the last time.
    #[inline]
    pub fn height(&self, patch: u32, point: Vec2, hint: &mut u32) -> f32 {
        let Patch { triangles, low, high, .. } = &self.patches[patch as usize];
        if low.z == high.z {
            return low.z;
        }
        height_on(&self.triangles[triangles.start as usize..triangles.end as usize], point, hint)
            .max(low.z)
            .min(high.z)
    }

    /// The patches whose boxes touch this one, some of them several times.
    #[inline]
    pub fn near(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = u32> {
        self.index.near(low, high).copied().filter(move |&patch| {
            let patch = &self.patches[patch as usize];
            patch.low.truncate().cmple(high).all() && patch.high.truncate().cmpge(low).all()
        })
    }

    /// Whether the box holds every patch.
    pub fn is_within(&self, low: Vec2, high: Vec2) -> bool {
        low.cmple(self.bounds[0]).all() && high.cmpge(self.bounds[1]).all()
    }
}

/// Gives each side its twin. One that has none is a wall.
fn pair_sides(patches: &[Patch], sides: &mut [PatchSide]) {
    for (own, patch) in (0..).zip(patches) {
        for at in patch.sides.clone() {
            let side = sides[at as usize];
            let is_twin = |&other: &u32| {
                let other = &sides[other as usize];
                other.next == own && (other.start, other.end) == (side.end, side.start)
            };
            let beyond = patches.get(side.next as usize).filter(|_| side.next != own);
            sides[at as usize].twin =
                beyond.and_then(|it| it.sides.clone().find(is_twin)).unwrap_or(WALL);
        }
    }
    sides.iter_mut().filter(|side| side.twin == WALL).for_each(|side| side.next = WALL);
}

/// Seen from above; positive if the triangle is anticlockwise.
#[inline]
pub(super) fn doubled_area(&[a, b, c]: &[Vec3; 3]) -> f32 {
    (b - a).truncate().perp_dot((c - a).truncate())
}

/// The z at a point of the triangle that holds it, or else of the one that comes nearest to that.
#[inline]
pub(super) fn height_on(triangles: &[[Vec3; 3]], point: Vec2, hint: &mut u32) -> f32 {
    let (mut height, mut most_inside) = (0.0, f32::NEG_INFINITY);
    let first = if (*hint as usize) < triangles.len() { *hint as usize } else { 0 };
    for nth in (first..triangles.len()).chain(0..first) {
        let ([a, b, c], scale) = (triangles[nth], doubled_area(&triangles[nth]).recip());
        let offset = point - a.truncate();
        let (u, v) = (
            offset.perp_dot((c - a).truncate()) * scale,
            (b - a).truncate().perp_dot(offset) * scale,
        );
        let inside = u.min(v).min(1.0 - u - v);
        if inside > most_inside {
            (height, most_inside, *hint) =
                (a.z + u * (b.z - a.z) + v * (c.z - a.z), inside, nth as u32);
            if inside >= 0.0 {
                break;
            }
        }
    }
    height
}
