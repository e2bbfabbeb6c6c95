//! Kinds of ground, and what each costs to the agents of a config.

use std::sync::Arc;

use mass::{KeyWriter, SharedKey};
use serde::{Deserialize, Serialize};

use super::NavError;
use super::revision::hash;
use crate::limits::NAV_AREAS;
use crate::source::normalized;

/// The least and the most that a metre can cost, against 1 for plain ground.
pub(super) const COSTS: std::ops::RangeInclusive<f32> = 0.01..=1000.0;

/// One of the [`NavArea`]s of a grid or a mesh.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct AreaId(pub(super) u8);

impl AreaId {
    /// The area `ground`, which every grid and mesh starts with.
    pub const GROUND: Self = Self(0);
}

/// A kind of ground, such as a road or mud. A config weighs or forbids it by its name or by a tag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct NavArea {
    name: String,
    cost: f32,
    tags: Vec<String>,
}

impl NavArea {
    /// An area that costs as much as plain ground.
    pub fn new(name: &str) -> Self {
        Self { name: normalized(name), cost: 1.0, tags: Vec::new() }
    }

    /// A metre of it counts as this many of plain ground, from 0.01 to 1,000.
    pub fn cost(self, cost: f32) -> Self {
        Self { cost, ..self }
    }

    /// Adds a tag, which several areas can share.
    pub fn tag(mut self, tag: &str) -> Self {
        self.tags.push(normalized(tag));
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

fn text_hash(text: &str) -> u64 {
    hash(text.bytes().map(u64::from))
}

/// The areas of a grid or a mesh, by id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<NavArea>", into = "Vec<NavArea>")]
pub(super) struct Areas {
    all: Vec<NavArea>,
    /// Zero while it has only the plain ground.
    hash: u64,
}

impl Default for Areas {
    fn default() -> Self {
        Self { all: vec![NavArea::new("ground")], hash: 0 }
    }
}

impl From<Areas> for Vec<NavArea> {
    fn from(areas: Areas) -> Self {
        areas.all
    }
}

impl TryFrom<Vec<NavArea>> for Areas {
    type Error = NavError;

    fn try_from(all: Vec<NavArea>) -> Result<Self, NavError> {
        let mut areas = Self::default();
        all.into_iter().try_for_each(|area| areas.put(area).map(drop))?;
        Ok(areas)
    }
}

impl Areas {
    /// Adds the area, or replaces the one of its name.
    pub fn put(&mut self, area: NavArea) -> Result<AreaId, NavError> {
        if !COSTS.contains(&area.cost) {
            return Err(NavError::AreaCost { cost: area.cost });
        }
        let id = self.named(&area.name).unwrap_or(AreaId(self.all.len() as u8));
        if let Some(old) = self.all.get_mut(usize::from(id.0)) {
            *old = area;
        } else if self.all.len() < NAV_AREAS {
            self.all.push(area);
        } else {
            return Err(NavError::TooMany { what: "areas", limit: NAV_AREAS });
        }
        let one = |it: &NavArea| {
            let names = it.tags.iter().chain([&it.name]).map(|it| text_hash(it));
            hash(names.chain([it.cost.to_bits().into()]))
        };
        self.hash =
            if self.all == Self::default().all { 0 } else { hash(self.all.iter().map(one)) };
        Ok(id)
    }

    pub fn named(&self, name: &str) -> Option<AreaId> {
        let name = normalized(name);
        self.all.iter().position(|it| it.name == name).map(|at| AreaId(at as u8))
    }

    pub fn get(&self, id: AreaId) -> Result<&NavArea, NavError> {
        self.all.get(usize::from(id.0)).ok_or(NavError::UnknownArea)
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The filter's names that no area has, each with a name that it is likely a misspelling of.
    pub fn near_misses<'a>(
        &'a self,
        filter: &'a Filter,
    ) -> impl Iterator<Item = (&'a str, String)> {
        let known = || self.all.iter().flat_map(|it| it.tags.iter().chain([&it.name]));
        let unknown = filter.factors.iter().filter(move |it| known().all(|name| *name != it.0));
        unknown.filter_map(move |(name, _)| Some((&**name, crate::fault::meant(name, known())?)))
    }

    /// Whether it has all the areas of `earlier`, as they were.
    pub fn extends(&self, earlier: &Self) -> bool {
        self.all.starts_with(&earlier.all)
    }

    pub fn weights(&self, filter: &Filter) -> Weights {
        let mut by_area = [f32::INFINITY; NAV_AREAS];
        for (weight, area) in by_area.iter_mut().zip(&self.all) {
            let applying =
                filter.factors.iter().filter(|it| it.0 == area.name || area.tags.contains(&it.0));
            if applying.clone().all(|it| it.1 > 0.0) {
                let cost = applying.fold(area.cost, |cost, it| cost * it.1);
                *weight = cost.clamp(*COSTS.start(), *COSTS.end());
            }
        }
        let allowed = || by_area.into_iter().filter(|it| it.is_finite());
        let least = allowed().reduce(f32::min).unwrap_or(1.0);
        Weights { by_area, least, most: allowed().fold(least, f32::max) }
    }
}

/// What a config makes of the areas: a factor for each name or tag, where zero forbids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(String, f32)>", into = "Vec<(String, f32)>")]
pub(super) struct Filter {
    factors: Arc<[(String, f32)]>,
    hash: u64,
}

impl From<Vec<(String, f32)>> for Filter {
    fn from(factors: Vec<(String, f32)>) -> Self {
        let words = factors.iter().flat_map(|it| [text_hash(&it.0), it.1.to_bits().into()]);
        Self { hash: hash(words), factors: factors.into() }
    }
}

impl From<Filter> for Vec<(String, f32)> {
    fn from(filter: Filter) -> Self {
        filter.factors.to_vec()
    }
}

impl SharedKey for Filter {
    fn write_key(&self, key: &mut KeyWriter) {
        self.factors.write_key(key);
    }
}

impl Filter {
    /// Zero if it has no factors.
    pub fn hash(&self) -> u64 {
        self.hash
    }
}

/// The cost of a metre in each area, under one filter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weights {
    by_area: [f32; NAV_AREAS],
    /// Among the areas that are not forbidden.
    pub least: f32,
    pub most: f32,
}

impl Weights {
    /// Infinite for a forbidden area.
    #[inline(always)]
    pub fn of(&self, area: AreaId) -> f32 {
        self.by_area[usize::from(area.0) % NAV_AREAS]
    }

    #[inline(always)]
    pub fn differ(&self) -> bool {
        self.least != self.most
    }
}
