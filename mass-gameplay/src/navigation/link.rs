//! Jumps, ladders and lifts: ways between two points that do not lead over the ground.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::area::Weights;
use super::pages::Node;
use super::revision::{Change, Edit, Edits, hash_floats};
use super::{AreaId, NavError};
use crate::limits::MAP_METRES;

/// The metres a second at which a link is crossed, unless it is given a time.
const SPEED: f32 = 1.4;

/// One of the [`NavLink`]s of a grid or a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkId(pub(super) u32);

/// A way between two points that does not lead over the ground: a jump, a ladder or a lift.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{GridMap, LinkCrossing, NavGrid, NavLink, prelude::*};
///
/// fn main() -> Result<(), mass::BoxedError> {
///     let mut grid = NavGrid::new(&GridMap::read("type octile\nheight 1\nwidth 3\nmap\n.@.".as_bytes())?, 2.0)?;
///     let (here, there) = (Vec3::new(1.0, 1.0, 0.0), Vec3::new(5.0, 1.0, 0.0));
///     let jump = grid.add_link(NavLink::one_way(here, there).seconds(0.8).arc(1.5))?;
///
///     let content = Catalog::new().config_toml("frog", "navigation.goal = [5, 1]").build()?;
///     let mut sim = Simulation::builder().plugin(content).subsystem(grid).build()?;
///     let frog = Spawn::of("frog").with(Transform::at(here)).one(sim.world_mut())?;
///     (0..5).try_for_each(|_| sim.tick(0.1))?;
///     assert_eq!(sim.world().get::<LinkCrossing>(frog).unwrap().link, jump);
///     assert!(sim.world().get::<Transform>(frog).unwrap().position.z > 1.4);
///     Ok(())
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct NavLink {
    ends: [Vec3; 2],
    is_two_way: bool,
    pub(super) seconds: f32,
    pub(super) arc: f32,
    extra_metres: f32,
    pub(super) area: AreaId,
}

impl NavLink {
    /// A link that leads only from the first point to the second, such as a jump down.
    pub fn one_way(from: Vec3, to: Vec3) -> Self {
        let (seconds, area) = (from.distance(to) / SPEED, AreaId::GROUND);
        Self { ends: [from, to], is_two_way: false, seconds, arc: 0.0, extra_metres: 0.0, area }
    }

    /// A link that can be taken either way, such as a ladder.
    pub fn two_way(from: Vec3, to: Vec3) -> Self {
        Self { is_two_way: true, ..Self::one_way(from, to) }
    }

    /// How long a crossing takes; by default as long as a walk of its length.
    pub fn seconds(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }

    /// The metres by which a crossing rises above the straight line, at its middle.
    pub fn arc(self, metres: f32) -> Self {
        Self { arc: metres, ..self }
    }

    /// Makes routes count it as that much longer than it is, as for the wait at a lift.
    pub fn extra_cost(self, metres: f32) -> Self {
        Self { extra_metres: metres, ..self }
    }

    /// The area by which configs weigh or forbid it; plain ground by default.
    pub fn area(self, area: AreaId) -> Self {
        Self { area, ..self }
    }

    /// Its two points, in the order given.
    pub fn ends(&self) -> [Vec3; 2] {
        self.ends
    }

    /// Whether it can be taken either way.
    pub fn is_two_way(&self) -> bool {
        self.is_two_way
    }

    /// What adding or removing it changes.
    pub(super) fn changes(&self, opens: bool) -> [Change; 2] {
        self.ends.map(|end| Change { low: end.truncate(), high: end.truncate(), opens })
    }
}

impl Edit for NavLink {
    const PLURAL: &str = "links";

    fn hash(&self) -> u64 {
        let rest =
            [self.seconds, self.arc, self.extra_metres, self.area.0.into(), self.is_two_way.into()];
        hash_floats(self.ends.iter().flat_map(Vec3::to_array).chain(rest))
    }

    fn check(&self) -> Result<(), NavError> {
        let is_placed = self.ends.iter().all(|end| end.abs().cmple(Vec3::splat(MAP_METRES)).all());
        NavError::unless(is_placed, "a link's ends must be within 32,768 m of the origin")?;
        let numbers = [self.seconds, self.arc, self.extra_metres];
        let are_valid = numbers.iter().all(|it| (0.0..=1e6).contains(it));
        NavError::unless(
            are_valid,
            "a link's seconds, arc and extra cost must be from 0 to 1,000,000",
        )
    }
}

/// One direction of a link, as one class of agents can take it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Crossing {
    pub id: LinkId,
    pub link: NavLink,
    pub start: Node,
    pub end: Node,
    /// Its ends on the ground of that class.
    pub from: Vec3,
    pub to: Vec3,
    /// In metres of plain ground.
    pub cost: f32,
}

impl Crossing {
    pub fn length(&self) -> f32 {
        self.from.distance(self.to)
    }
}

/// All the crossings that one class of agents can take.
#[derive(Clone, Debug, Default)]
pub(super) struct Crossings {
    /// In the order of their starts.
    all: Vec<Crossing>,
    /// The end and the start of each, in order.
    by_end: Vec<(Node, Node)>,
}

impl Crossings {
    /// `locate` puts an end on the ground. A link with an end that has none is left out.
    pub fn of(
        links: &Edits<NavLink>,
        weights: &Weights,
        locate: impl Fn(Vec3) -> Option<(Node, Vec3)>,
    ) -> Self {
        let mut all = Vec::new();
        for (number, &link) in links.iter().filter(|it| weights.of(it.1.area).is_finite()) {
            let [Some((start, from)), Some((end, to))] = link.ends.map(&locate) else { continue };
            let cost = (from.distance(to) + link.extra_metres) * weights.of(link.area);
            let there = Crossing { id: LinkId(number), link, start, end, from, to, cost };
            let back = Crossing { start: end, end: start, from: to, to: from, ..there };
            all.extend([there, back].into_iter().take(1 + usize::from(link.is_two_way)));
        }
        all.retain(|it| it.start != it.end);
        all.sort_by_key(|it| it.start);
        let mut by_end: Vec<(Node, Node)> = all.iter().map(|it| (it.end, it.start)).collect();
        by_end.sort_unstable();
        Self { all, by_end }
    }

    #[inline]
    pub fn all(&self) -> &[Crossing] {
        &self.all
    }

    #[inline]
    pub fn starting_at(&self, node: Node) -> impl Iterator<Item = &Crossing> {
        let first = self.all.partition_point(|it| it.start < node);
        self.all[first..].iter().take_while(move |it| it.start == node)
    }

    /// The starts of those that end there.
    #[inline]
    pub fn leading_to(&self, node: Node) -> impl Iterator<Item = Node> {
        let first = self.by_end.partition_point(|it| it.0 < node);
        self.by_end[first..].iter().take_while(move |it| it.0 == node).map(|it| it.1)
    }
}

/// The changes, and the far ends of the links that end within `reach` metres of one. Where such a
/// link meets the ground may have changed, and so may the cost at its other end.
pub(super) fn with_far_ends(links: &Edits<NavLink>, changes: &[Change], reach: f32) -> Vec<Change> {
    let is_near = |end: &Vec3| changes.iter().any(|it| it.distance(end.truncate()) <= reach);
    let near = links.iter().filter(|(_, link)| link.ends.iter().any(is_near));
    changes.iter().copied().chain(near.flat_map(|(_, link)| link.changes(true))).collect()
}

/// The changes that make the links `old` into `new`.
pub(super) fn link_changes(old: &Edits<NavLink>, new: &Edits<NavLink>) -> Vec<Change> {
    let removed = old.beyond(new).flat_map(|link| link.changes(false));
    removed.chain(new.beyond(old).flat_map(|link| link.changes(true))).collect()
}

/// Gives a grid or a mesh the methods for its fields `areas` and `links`, which its `layers` follow.
macro_rules! area_and_link_methods {
    () => {
        /// Adds an area, or replaces the one of that name. Replacing one has every route planned again.
        ///
        /// # Errors
        /// If its cost is out of range, or there would be more than
        /// [`NAV_AREAS`](crate::limits::NAV_AREAS).
        pub fn add_area(&mut self, area: crate::NavArea) -> Result<crate::AreaId, NavError> {
            let mut areas = self.areas.clone();
            let id = areas.put(area)?;
            self.set_areas(areas);
            Ok(id)
        }

        fn set_areas(&mut self, areas: Areas) {
            if !areas.extends(&self.areas) {
                self.layers = Layers::default();
            } else if areas != self.areas {
                self.layers.update(|layer| layer.weights = areas.weights(&layer.class.filter));
            }
            self.areas = areas;
        }

        /// The area of that name.
        pub fn area_named(&self, name: &str) -> Option<crate::AreaId> {
            self.areas.named(name)
        }

        /// Adds a link. Agents take it as long as they can stand at both its ends.
        ///
        /// # Errors
        /// If a number is out of range, its area is not one of this ground's, or there would be more
        /// than [`NAV_EDITS`](crate::limits::NAV_EDITS).
        pub fn add_link(&mut self, link: NavLink) -> Result<crate::LinkId, NavError> {
            self.areas.get(link.area)?;
            let number = self.links.add(link)?;
            self.layers.update(|layer| layer.forget_links());
            Ok(crate::navigation::link::LinkId(number))
        }

        /// Removes a link, and returns it if it was there. Agents that are on it finish their crossing.
        pub fn remove_link(&mut self, link: crate::LinkId) -> Option<NavLink> {
            let link = self.links.remove(link.0)?;
            self.layers.update(|layer| layer.forget_links());
            Some(link)
        }

        /// The links, in the order of adding.
        pub fn links(&self) -> impl Iterator<Item = (crate::LinkId, &NavLink)> {
            self.links.iter().map(|(number, link)| (crate::navigation::link::LinkId(number), link))
        }

        /// Takes over the areas and the links of a later state of this ground.
        fn copy_areas_and_links(&mut self, later: &Self) {
            self.set_areas(later.areas.clone());
            if self.links.hash() != later.links.hash() {
                self.links = later.links.clone();
                self.layers.update(|layer| layer.forget_links());
            }
        }
    };
}

pub(super) use area_and_link_methods;
