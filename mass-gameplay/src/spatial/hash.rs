//! Finding entities by where they are.

use std::ops::RangeInclusive;

use glam::{IVec2, Vec2, Vec3};
use mass::{Entity, Subsystem};
use serde::{Deserialize, Serialize};

use super::Buckets;

/// The side of a cell, in metres.
const CELL: f32 = 2.0;

/// An entity of a [`SpatialHash`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nearby {
    /// The entity's handle.
    pub entity: Entity,
    /// Where it was when the hash was filled.
    pub position: Vec2,
    /// Its z at that time.
    #[serde(default)]
    pub height: f32,
}

/// Entities by their place on the ground. No query allocates, and borders count as inside.
/// Its own queries find entities on every floor, and those of [`between`](Self::between) on one.
///
/// As a subsystem it holds the entities with the trait [`spatial`](crate::SpatialTrait).
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{SpatialHash, prelude::*};
///
/// let content = Catalog::new().config_toml("sheep", "spatial = true").build()?;
/// let mut sim = Simulation::builder().plugin(content).build()?;
/// let places = [3.0, 30.0].map(|x| Transform::at(Vec3::X * x));
/// let sheep = Spawn::of("sheep").at(sim.world_mut(), &places)?;
/// sim.tick(0.1)?;
///
/// let hash = sim.world().subsystem::<SpatialHash>().unwrap();
/// assert!(hash.in_radius(Vec2::ZERO, 5.0).map(|it| it.entity).eq([sheep[0]]));
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(from = "Vec<Nearby>", into = "Vec<Nearby>")]
pub struct SpatialHash {
    buckets: Buckets,
    given: Vec<Nearby>,
    sorted: Vec<Nearby>,
}

impl From<Vec<Nearby>> for SpatialHash {
    fn from(all: Vec<Nearby>) -> Self {
        let mut hash = Self::default();
        hash.fill_places(all.iter().map(|it| (it.entity, it.position.extend(it.height))));
        hash
    }
}

impl From<SpatialHash> for Vec<Nearby> {
    fn from(hash: SpatialHash) -> Self {
        hash.sorted
    }
}

impl SpatialHash {
    /// Replaces the contents, all at a height of 0. An entity whose position is not finite is left out.
    pub fn fill(&mut self, entities: impl IntoIterator<Item = (Entity, Vec2)>) {
        self.fill_places(entities.into_iter().map(|(entity, point)| (entity, point.extend(0.0))));
    }

    /// As [`fill`](Self::fill), with heights.
    pub fn fill_places(&mut self, entities: impl IntoIterator<Item = (Entity, Vec3)>) {
        let Self { buckets, given, sorted } = self;
        given.clear();
        let finite = entities.into_iter().filter(|(_, position)| position.is_finite());
        finite.for_each(|(entity, place)| {
            given.push(Nearby { entity, position: place.truncate(), height: place.z });
        });
        sorted.clone_from(given);
        buckets.sort(Vec2::splat(CELL), given, |it| it.position, |slot, it| sorted[slot] = *it);
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// The entities whose height is in that range, such as those on the floor of the one who asks.
    pub fn between(&self, heights: RangeInclusive<f32>) -> SpatialFloor<'_> {
        SpatialFloor { hash: self, low: *heights.start(), high: *heights.end() }
    }

    /// The entities in a box, each once, in a reproducible order.
    pub fn in_box(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = Nearby> {
        let (low, high) = (self.buckets.cell(min), self.buckets.cell(max));
        let valid = !self.is_empty() && min.cmple(max).all();
        // Past as many rows as entities, it is quicker to look at every entity.
        let by_rows = valid && ((high.y - low.y) as usize) < self.len();
        let rows = (low.y..if by_rows { high.y + 1 } else { low.y }).flat_map(move |y| {
            let runs = self.buckets.row(IVec2::new(low.x, y), high.x);
            let all = runs.into_iter().flat_map(|run| &self.sorted[run]);
            all.filter(move |it| self.buckets.cell(it.position).y == y)
        });
        let rest = if valid && !by_rows { &self.sorted[..] } else { &[] };
        let inside =
            move |it: &Nearby| it.position.cmpge(min).all() && it.position.cmple(max).all();
        rows.chain(rest).copied().filter(inside)
    }

    /// The entities within `radius` of `centre`, each once, in a reproducible order.
    pub fn in_radius(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Nearby> {
        let within = move |it: &Nearby| it.position.distance_squared(centre) <= radius * radius;
        // A little wider, so that rounding the box cuts nothing off the circle.
        let half = radius * 1.0001;
        self.in_box(centre - half, centre + half).filter(within)
    }

    /// The nearest entity within `range` that `accept` takes. Of two as near, the lower handle.
    pub fn nearest(
        &self,
        centre: Vec2,
        range: f32,
        accept: impl FnMut(Entity) -> bool,
    ) -> Option<Nearby> {
        self.between(f32::MIN..=f32::MAX).nearest(centre, range, accept)
    }

    /// Replaces the contents of `found` by the `count` nearest entities within `range` that `accept`
    /// takes, nearest first. Keep `found` between calls: it never needs room for more than `count`.
    pub fn nearest_k(
        &self,
        centre: Vec2,
        range: f32,
        count: usize,
        accept: impl FnMut(Entity) -> bool,
        found: &mut Vec<Nearby>,
    ) {
        self.between(f32::MIN..=f32::MAX).nearest_k(centre, range, count, accept, found);
    }
}

/// The entities of a [`SpatialHash`] within a range of heights. It has the same queries.
#[derive(Clone, Copy, Debug)]
pub struct SpatialFloor<'a> {
    hash: &'a SpatialHash,
    low: f32,
    high: f32,
}

impl SpatialFloor<'_> {
    fn holds(self, it: &Nearby) -> bool {
        (self.low..=self.high).contains(&it.height)
    }

    /// As [`SpatialHash::in_box`].
    pub fn in_box(self, min: Vec2, max: Vec2) -> impl Iterator<Item = Nearby> {
        self.hash.in_box(min, max).filter(move |it| self.holds(it))
    }

    /// As [`SpatialHash::in_radius`].
    pub fn in_radius(self, centre: Vec2, radius: f32) -> impl Iterator<Item = Nearby> {
        self.hash.in_radius(centre, radius).filter(move |it| self.holds(it))
    }

    /// As [`SpatialHash::nearest`].
    pub fn nearest(
        self,
        centre: Vec2,
        range: f32,
        mut accept: impl FnMut(Entity) -> bool,
    ) -> Option<Nearby> {
        self.rings(centre, range)
            .find_map(|ring| ring.filter(|it| accept(it.entity)).min_by_key(|it| rank(it, centre)))
    }

    /// As [`SpatialHash::nearest_k`].
    pub fn nearest_k(
        self,
        centre: Vec2,
        range: f32,
        count: usize,
        mut accept: impl FnMut(Entity) -> bool,
        found: &mut Vec<Nearby>,
    ) {
        found.clear();
        for ring in self.rings(centre, range) {
            if found.len() == count {
                return;
            }
            ring.for_each(|it| {
                let place = found.partition_point(|other| rank(other, centre) < rank(&it, centre));
                if place < count && accept(it.entity) {
                    found.truncate(count - 1);
                    found.insert(place, it);
                }
            });
        }
    }

    /// The entities in rings of doubling radius, up to `range`.
    fn rings(self, centre: Vec2, range: f32) -> impl Iterator<Item = impl Iterator<Item = Nearby>> {
        let whole = move |radius: f32| {
            let buckets = &self.hash.buckets;
            let covered = |a, b| buckets.cell(a) == buckets.cell(Vec2::splat(b));
            covered(centre - radius, f32::MIN) && covered(centre + radius, f32::MAX)
        };
        // Once a ring's box reaches every cell, all further rings would cost as much as the last.
        let next = move |&(_, outer): &(f32, f32)| {
            let wider = if whole(outer) { range } else { range.min(2.0 * outer) };
            (outer < range).then_some((outer * outer, wider))
        };
        let first = (range >= 0.0 && centre.is_finite()).then_some((-1.0, range.min(CELL)));
        std::iter::successors(first, next).map(move |(inner_squared, outer)| {
            let beyond = move |it: &Nearby| it.position.distance_squared(centre) > inner_squared;
            self.in_radius(centre, outer).filter(beyond)
        })
    }
}

/// A key that sorts nearest first, and then by handle. The bits of a float that is not negative are
/// ordered as the float is.
fn rank(it: &Nearby, centre: Vec2) -> (u32, Entity) {
    (it.position.distance_squared(centre).to_bits(), it.entity)
}
