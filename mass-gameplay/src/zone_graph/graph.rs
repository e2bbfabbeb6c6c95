//! The finished graph, and finding lanes in it.

use std::fmt;
use std::ops::Index;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec2, Vec2, Vec3};
use mass::Subsystem;

use super::conflicts::{Conflict, ConflictArea};
use super::{Lane, LaneId, LanePoint, LaneTags, LightProgram, TagFilter, VehicleSize};
use crate::Error;
use crate::floors::is_another_floor;
use crate::sparse_grid::SparseGrid;

/// The outline of a junction or of a walking area.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ZoneArea {
    /// Its id in the file, or its polygon's name.
    pub name: String,
    /// Its corners, in order.
    pub outline: Vec<Vec2>,
    /// [`LaneTags::PEDESTRIAN`] for a walking area, and else [`LaneTags::JUNCTION`].
    pub tags: LaneTags,
}

/// The lanes of a world. Make one from [`ZoneShapes`](crate::ZoneShapes) or with
/// [`read_sumo`](Self::read_sumo), and give it to the simulation as a subsystem.
///
/// It never changes, so snapshots leave it out. Load them into a simulation with the same graph.
///
/// ```
/// use mass_gameplay::{DynamicTags, LaneTags, TagFilter, ZoneShapes, prelude::*};
///
/// let graph = ZoneShapes::from_toml(
///     "profiles.road = { speed_limit = 14, lanes = [{ width = 3, tags = ['car'] }] }
///     splines = [{ name = 'quay', profile = 'road', points = [[0, 0], [80, 0]] }]",
/// )?
/// .build()?;
/// let cars = TagFilter::any(LaneTags::CAR);
/// let [from, to] = [10.0, 60.0].map(|x| graph.nearest(Vec2::X * x, 5.0, cars).unwrap());
/// let route = graph.route(from, to, cars, &DynamicTags::default()).unwrap();
/// assert_eq!(route.length.round(), 50.0);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Subsystem, Clone, Debug)]
#[mass(thread_safe_read)]
pub struct ZoneGraph {
    pub(super) lanes: Vec<Lane>,
    pub(super) areas: Vec<ZoneArea>,
    pub(super) programs: Vec<LightProgram>,
    pub(super) largest_vehicle: VehicleSize,
    pub(super) left_hand: bool,
    pub(super) origin: DVec2,
    pub(super) notes: Vec<String>,
    pub(super) by_place: SparseGrid<LaneId>,
    pub(super) by_name: Vec<LaneId>,
    pub(crate) conflict_areas: Vec<ConflictArea>,
    pub(crate) conflicts: Vec<Conflict>,
    /// A hash of the graph, by which saved state notices that it is on another one. It is never
    /// zero.
    pub(crate) fingerprint: u64,
    pub(crate) build: Build,
    /// Whether its lanes are not all at one height.
    pub(crate) has_slopes: bool,
}

/// Tells any two builds of a graph apart, for caches. The fingerprint would not do, since it leaves
/// out speed limits and the like.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Build(u64);

impl Build {
    pub(super) fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Equal graphs print alike.
impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Index<LaneId> for ZoneGraph {
    type Output = Lane;

    #[inline]
    fn index(&self, id: LaneId) -> &Lane {
        &self.lanes[id.index()]
    }
}

impl ZoneGraph {
    /// Every lane.
    pub fn lanes(&self) -> impl ExactSizeIterator<Item = (LaneId, &Lane)> {
        self.lanes.iter().enumerate().map(|(nth, lane)| (LaneId(nth as u32), lane))
    }

    /// How many lanes and walking areas have a name of their own. For a SUMO network these are its
    /// `<lane>` elements.
    pub fn named_lanes(&self) -> usize {
        let walked = self.areas.iter().filter(|area| area.tags == LaneTags::PEDESTRIAN);
        let unused = walked.filter(|area| self.lane_named(&area.name).is_none()).count();
        self.by_name.chunk_by(|&a, &b| self[a].name == self[b].name).count() + unused
    }

    /// The first lane with that name.
    pub fn lane_named(&self, name: &str) -> Option<LaneId> {
        let nth = self.by_name.partition_point(|&id| self[id].name() < name);
        self.by_name.get(nth).copied().filter(|&id| self[id].name() == name)
    }

    /// The junctions and the walking areas.
    pub fn areas(&self) -> &[ZoneArea] {
        &self.areas
    }

    /// The program of each controller of traffic lights.
    pub fn light_programs(&self) -> &[LightProgram] {
        &self.programs
    }

    /// What the source says that the graph leaves out or only comes near to, in sentences to show
    /// to whoever made it.
    ///
    /// | in a SUMO network | in Mass |
    /// |---|---|
    /// | a lane's `changeLeft`, `changeRight`, `friction`, `prefer` and `acceleration`; an edge's `routingType` | not used |
    /// | a lane for no class that Mass has, such as a railway or a cycle lane | stays empty |
    /// | a `length` that is far from that of the `shape` | the shape counts |
    /// | `<neigh>` | nobody overtakes on an oncoming lane |
    /// | `<stopOffset>`, `<conflict>`, internal junctions | vehicles wait where their bodies are clear of other lanes, and never inside a junction |
    /// | stop signs, zippers, unregulated junctions | ordinary junctions with the file's right of way |
    /// | railway signals and level crossings | always open |
    /// | a connection's `keepClear`, `pass`, `visibility` and `indirect` | not used |
    /// | a connection's `allow` and `disallow` | count only on its internal lane |
    /// | a `delay_based` program | runs as an actuated one |
    /// | a `NEMA` program | its rings switch together, and it skips no phase |
    /// | several phases in `next` | run in turn, regardless of waiting traffic. Phases that only lead into the cycle are left out |
    /// | `<condition>`, `<assignment>`, `earlyTarget`, `finalTarget`, `earliestEnd`, `latestEnd`, `<WAUT>` | not used |
    /// | `<taz>` | not used: vehicles choose their own destinations |
    ///
    /// There is no note for names, types and drawing hints, or for what `netconvert` has already
    /// turned into shapes and `response`s: `priority`, `foes`, `endOffset`, `<prohibition>` and
    /// `<roundabout>`. Nor is there one for `<param>`s, such as those of detectors.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What to add to a position to get the coordinates of the file. It is zero unless those are
    /// over 900 km out, where an `f32` is too coarse.
    pub fn origin(&self) -> DVec2 {
        self.origin
    }

    /// Whether traffic keeps to the left.
    pub fn is_left_hand(&self) -> bool {
        self.left_hand
    }

    /// The adjacent lanes: that on which to overtake, and that towards the kerb.
    #[inline]
    pub(crate) fn sides(&self) -> [fn(&Lane) -> Option<LaneId>; 2] {
        if self.left_hand { [Lane::right, Lane::left] } else { [Lane::left, Lane::right] }
    }

    /// The size for which the graph knows where lanes get in each other's way.
    pub fn largest_vehicle(&self) -> VehicleSize {
        self.largest_vehicle
    }

    /// The nearest point on a lane whose static tags pass, at any height. The range may be infinite.
    pub fn nearest(&self, point: Vec2, range: f32, filter: TagFilter) -> Option<LanePoint> {
        self.nearest_from(point.extend(f32::NAN), range, filter)
    }

    /// As [`nearest`](Self::nearest), from a place on one floor. The range is on the ground. A lane
    /// on another floor counts as if each metre of height were ten on the ground.
    pub fn nearest_from(&self, place: Vec3, range: f32, filter: TagFilter) -> Option<LanePoint> {
        self.nearest_where(place, range, |_, lane| filter.passes(lane.tags))
    }

    pub(crate) fn nearest_where(
        &self,
        place: Vec3,
        range: f32,
        accept: impl Fn(LaneId, &Lane) -> bool,
    ) -> Option<LanePoint> {
        let point = place.truncate();
        let place =
            if self.has_slopes && place.z.is_finite() { place } else { point.extend(f32::NAN) };
        if !point.is_finite() || range.is_nan() {
            return None;
        }
        let mut reach = range.min(2.0);
        loop {
            let (mut best, mut last): (Option<(f32, LanePoint)>, _) = (None, None);
            for lane in self.lanes_near(point - reach, point + reach) {
                if last.replace(lane) != Some(lane) && accept(lane, &self[lane]) {
                    let (along, distance) = self[lane].nearest_within(place, range);
                    if distance.is_finite()
                        && best.is_none_or(|(least, it)| (distance, lane) < (least, it.lane))
                    {
                        best = Some((distance, LanePoint { lane, along }));
                    }
                }
            }
            let seen_all = reach >= range || self.by_place.is_within(point - reach, point + reach);
            if seen_all || best.is_some_and(|it| it.0 <= reach) {
                return best.map(|it| it.1);
            }
            reach = best.map_or(4.0 * reach, |it| it.0).min(range);
        }
    }

    /// The nearest point of each lane for vehicles that passes within `range` of the place, on its
    /// floor. A lane may come several times.
    pub(crate) fn roads_within(&self, place: Vec3, range: f32) -> impl Iterator<Item = LanePoint> {
        let (point, mut last) = (place.truncate(), None);
        let is_sound = place.is_finite() && range.is_finite();
        let near =
            is_sound.then(|| self.lanes_near(point - range, point + range)).into_iter().flatten();
        near.filter(move |&lane| last.replace(lane) != Some(lane) && self[lane].is_driven())
            .filter_map(move |lane| {
                let (along, distance) = self[lane].nearest_within(place, range);
                let rise = self[lane].at(along).position.z - place.z;
                (distance.is_finite() && !is_another_floor(rise))
                    .then_some(LanePoint { lane, along })
            })
    }

    /// The lanes whose centre lines may enter that box, some of them several times.
    pub(crate) fn lanes_near(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = LaneId> {
        self.by_place.near(low, high).copied()
    }

    #[inline]
    pub(crate) fn conflict_areas_of(&self, lane: &Lane) -> &[ConflictArea] {
        &self.conflict_areas[lane.conflict_areas.start as usize..lane.conflict_areas.end as usize]
    }

    #[inline]
    pub(crate) fn conflicts_of(&self, area: &ConflictArea) -> &[Conflict] {
        &self.conflicts[area.conflicts.start as usize..area.conflicts.end as usize]
    }

    /// Binds state that belongs to a graph, such as the claims, to this one. Returns true the first
    /// time, when the caller has to size that state, and an error if it is bound to another graph.
    #[inline]
    pub(crate) fn bind_state(&self, fingerprint: &mut u64) -> Result<bool, Error> {
        if *fingerprint != 0 && *fingerprint != self.fingerprint {
            return Err(Error::OtherGraph);
        }
        Ok(std::mem::replace(fingerprint, self.fingerprint) == 0)
    }
}
