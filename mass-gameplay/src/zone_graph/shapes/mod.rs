//! Zone shapes: splines with lane profiles, and the polygons that join them.

mod junction;
mod spline;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Vec2, Vec3};
use serde::Deserialize;

use super::builder::{GraphBuilder, check_point};
use super::passages::encloses;
use super::{LaneTags, VehicleSize, ZoneArea, ZoneError, ZoneGraph};
use crate::WallEdge;
use crate::fault::{self, Faults, Place};
use crate::limits::ARMS;
use crate::source::{self, Reading};
use crate::sparse_grid::SparseGrid;
use spline::Arm;

use crate::setters::setters;

/// A spline ends at a polygon, or at another spline, if it is this near, in metres.
const TOUCHING: f32 = 0.5;

/// Which way a lane of a [`LaneProfile`] leads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LaneDirection {
    /// From the spline's first point to its last.
    #[default]
    Forward,
    /// From the last to the first.
    Backward,
    /// Both, as two lanes with one shape. Lanes for pedestrians always do.
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct Strip {
    width: f32,
    tags: LaneTags,
    #[serde(default)]
    direction: LaneDirection,
}

/// The cross-section of a street: its lanes from right to left, looking along the spline.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct LaneProfile {
    speed_limit: f32,
    lanes: Vec<Strip>,
}

impl LaneProfile {
    /// With no lanes yet, and that speed limit in metres a second.
    pub fn new(speed_limit: f32) -> Self {
        Self { speed_limit, lanes: Vec::new() }
    }

    /// Adds a lane on the left, of that width in metres.
    #[must_use]
    pub fn lane(mut self, width: f32, tags: LaneTags, direction: LaneDirection) -> Self {
        self.lanes.push(Strip { width, tags, direction });
        self
    }

    /// Of all its lanes together, in metres.
    pub fn width(&self) -> f32 {
        self.lanes.iter().map(|lane| lane.width).sum()
    }

    fn check(&self) -> Result<(), String> {
        let shared = |it: &Strip| {
            it.tags.intersects(LaneTags::VEHICLES)
                && (it.tags.contains(LaneTags::PEDESTRIAN) || it.direction == LaneDirection::Both)
        };
        let broken = if !(1..=ARMS).contains(&self.lanes.len()) {
            format!("it must have 1 to {ARMS} lanes")
        } else if !(0.1..=1000.0).contains(&self.speed_limit) {
            format!("the speed limit must be from 0.1 to 1000 m/s, not {}", self.speed_limit)
        } else if let Some(lane) = self.lanes.iter().find(|it| !(0.1..=100.0).contains(&it.width)) {
            format!("a lane must be 0.1 to 100 m wide, not {}", lane.width)
        } else if self.lanes.iter().any(shared) {
            "a lane for vehicles must have one direction and no pedestrians".to_owned()
        } else {
            return Ok(());
        };
        Err(broken)
    }
}

/// A street: a smooth curve through points, with the lanes of a profile centred on it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ZoneSpline {
    name: String,
    profile: String,
    points: Vec<Vec3>,
}

impl ZoneSpline {
    /// Its lanes are called `name_0`, `name_1` and so on, from the right.
    pub fn new(name: &str, profile: &str, points: impl IntoIterator<Item = Vec3>) -> Self {
        let points = points.into_iter().collect();
        Self { name: name.to_owned(), profile: profile.to_owned(), points }
    }
}

/// The lights of a [`ZonePolygon`], in seconds. Streets that face each other are green together.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LightTiming {
    /// How long each pair of streets has green; 25 by default. Crossings are open for the first
    /// half.
    pub green: f32,
    /// The most by which approaching vehicles prolong green; 0 by default, for a fixed program.
    pub extension: f32,
    /// How long yellow lasts; 3 by default.
    pub yellow: f32,
    /// How long all lights are red after that; 2 by default.
    pub clearance: f32,
    /// When a cycle begins.
    pub offset: f32,
}

setters!(LightTiming { green: f32, extension: f32, yellow: f32, clearance: f32, offset: f32 });

impl Default for LightTiming {
    fn default() -> Self {
        Self { green: 25.0, extension: 0.0, yellow: 3.0, clearance: 2.0, offset: 0.0 }
    }
}

/// A junction. It joins the lanes of the splines that end at its outline or inside it, and has a
/// crossing over each of them that has a sidewalk on both sides.
///
/// Where traffic keeps to the right, it links each arriving lane straight on, the rightmost also to
/// the right, and the leftmost also to the left. It has no U-turns. A crossing needs 4 m inside the
/// polygon. The street with more lanes has the right of way. Between equal streets, turning
/// vehicles wait for oncoming traffic. Otherwise the vehicle from the right goes first.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ZonePolygon {
    name: String,
    points: Vec<Vec2>,
    #[serde(default)]
    lights: Option<LightTiming>,
}

impl ZonePolygon {
    /// With those corners, and no lights.
    pub fn new(name: &str, points: impl IntoIterator<Item = Vec2>) -> Self {
        Self { name: name.to_owned(), points: points.into_iter().collect(), lights: None }
    }

    /// With traffic lights.
    #[must_use]
    pub fn lights(self, timing: LightTiming) -> Self {
        Self { lights: Some(timing), ..self }
    }

    fn touches(&self, point: Vec2) -> bool {
        let mut sides = self.points.iter().zip(self.points.iter().cycle().skip(1));
        encloses(&self.points, point)
            || sides.any(|(&a, &b)| WallEdge::new(a, b).nearest(point).distance(point) <= TOUCHING)
    }

    fn check(&self) -> Result<(), String> {
        self.points.iter().try_for_each(|it| check_point(it.extend(0.0)).map(drop))?;
        let LightTiming { green, extension, yellow, clearance, offset } =
            self.lights.unwrap_or_default();
        if !(3..=4 * ARMS).contains(&self.points.len()) {
            return Err(format!("it must have 3 to {} points", 4 * ARMS));
        }
        let sound = [green, yellow, clearance].iter().all(|it| (0.1..=3600.0).contains(it));
        if !(sound && offset.is_finite()) {
            return Err("its lights must last from 0.1 to 3600 s, with a finite offset".to_owned());
        }
        if !(0.0..=3600.0).contains(&extension) {
            return Err(format!(
                "the `extension` of its lights must be 0 to 3600 s, not {extension}"
            ));
        }
        Ok(())
    }
}

/// The shapes that a [`ZoneGraph`] is built from.
///
/// ```
/// use mass_gameplay::{LaneDirection, LaneProfile, LaneTags, ZoneShapes, ZoneSpline, prelude::*};
///
/// let path = LaneProfile::new(2.0).lane(3.0, LaneTags::PEDESTRIAN, LaneDirection::Both);
/// let graph = ZoneShapes::default()
///     .profile("path", path)
///     .spline(ZoneSpline::new("quay", "path", [Vec3::ZERO, Vec3::X * 80.0]))
///     .build()?;
/// assert_eq!(graph[graph.lane_named("quay_0").unwrap()].length(), 80.0);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[must_use]
pub struct ZoneShapes {
    profiles: BTreeMap<String, LaneProfile>,
    splines: Vec<ZoneSpline>,
    polygons: Vec<ZonePolygon>,
    largest_vehicle: VehicleSize,
    left_hand: bool,
}

impl ZoneShapes {
    /// The shapes in the text of a file.
    ///
    /// # Errors
    /// Every fault of its syntax, keys and types, with its line.
    pub fn from_toml(text: &str) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let node = source::parse(text, &Place::whole("zone shapes"), &mut faults);
        Self::of(node, faults)
    }

    /// The shapes in a file, which is read as a [config](crate::Catalog::config_files)'s is.
    ///
    /// # Errors
    /// As [`from_toml`](Self::from_toml), or if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let node = source::read_file(path.as_ref(), &mut faults);
        Self::of(node, faults)
    }

    fn of(node: Option<source::Node>, mut faults: Faults) -> Result<Self, Faults> {
        let shapes = node.and_then(|mut node| Reading::new(&[], &mut faults).read(&mut node));
        faults.or(shapes.unwrap_or_default())
    }

    /// Adds a profile, for splines to name.
    pub fn profile(mut self, name: &str, profile: LaneProfile) -> Self {
        self.profiles.insert(name.to_owned(), profile);
        self
    }

    /// Adds a street.
    pub fn spline(mut self, spline: ZoneSpline) -> Self {
        self.splines.push(spline);
        self
    }

    /// Adds a junction.
    pub fn polygon(mut self, polygon: ZonePolygon) -> Self {
        self.polygons.push(polygon);
        self
    }

    /// Makes room for other vehicles than the default.
    pub fn largest_vehicle(self, size: VehicleSize) -> Self {
        Self { largest_vehicle: size, ..self }
    }

    /// Makes traffic keep to the left. It mirrors the profiles, so the same ones serve both sides, and
    /// also junctions, overtaking and parking.
    pub fn left_hand(self) -> Self {
        Self { left_hand: true, ..self }
    }

    /// Lays out the lanes and links them. Splines that end at one point are joined too.
    ///
    /// # Errors
    /// If a shape makes no sense or a [limit](crate::limits) is passed. The error names the shape.
    pub fn build(&self) -> Result<ZoneGraph, ZoneError> {
        let about = |what: &'static str, name: &str| {
            let name = fault::clipped(name);
            move |cause: String| ZoneError::invalid(format!("the {what} `{name}`: {cause}"))
        };
        for (name, profile) in &self.profiles {
            profile.check().map_err(about("profile", name))?;
        }
        let mut names = BTreeSet::new();
        let all =
            self.splines.iter().map(|it| &it.name).chain(self.polygons.iter().map(|it| &it.name));
        if let Some(name) = all.into_iter().find(|&name| !names.insert(name)) {
            return Err(about("shape", name)("another one has that name".to_owned()));
        }
        if names.iter().any(|name| name.trim().is_empty()) {
            return Err(ZoneError::invalid("a spline or a polygon has no name".to_owned()));
        }
        let (mut builder, mut arms) = (GraphBuilder::default(), Vec::new());
        builder.left_hand = self.left_hand;
        for spline in &self.splines {
            let unknown = || fault::unknown("profile", &spline.profile, self.profiles.keys());
            let profile = self.profiles.get(&spline.profile).ok_or_else(unknown);
            let ends = profile.and_then(|profile| spline::add_lanes(&mut builder, spline, profile));
            arms.extend(ends.map_err(about("spline", &spline.name))?.map(Some));
        }

        let ends: Vec<_> =
            (0..).zip(arms.iter().flatten()).map(|(n, it)| (n, it.at, it.at)).collect();
        let cells = SparseGrid::of_boxes(&ends, 16.0);
        let mut take = |low: Vec2, high: Vec2, wanted: &dyn Fn(Vec2) -> bool| -> Vec<Arm> {
            let near = cells.near(low - TOUCHING, high + TOUCHING);
            near.filter_map(|&nth| arms[nth as usize].take_if(|arm| wanted(arm.at))).collect()
        };
        for polygon in &self.polygons {
            let blame = || about("polygon", &polygon.name);
            polygon.check().map_err(blame())?;
            let corners = || polygon.points.iter().copied();
            let (low, high) =
                (corners().fold(Vec2::MAX, Vec2::min), corners().fold(Vec2::MIN, Vec2::max));
            let own = take(low, high, &|point| polygon.touches(point));
            junction::join(&mut builder, &polygon.name, own, polygon.lights, true)
                .map_err(blame())?;
            let (name, outline) = (polygon.name.clone(), polygon.points.clone());
            builder.areas.push(ZoneArea { name, outline, tags: LaneTags::JUNCTION });
        }
        for (nth, at, _) in ends {
            let own = take(at, at, &|point| point.distance(at) <= TOUCHING);
            let spline = &self.splines[nth as usize / 2].name;
            let name = format!("{spline}_{}", ["start", "end"][nth as usize % 2]);
            junction::join(&mut builder, &name, own, None, false)
                .map_err(about("spline", spline))?;
        }
        if self.splines.is_empty() {
            return Err(ZoneError::invalid("the shapes have no spline, and so no lane".to_owned()));
        }
        builder.finish(self.largest_vehicle)
    }
}
