//! What a spawner is to make, from Rust or from a file.

use std::collections::BTreeMap;

use glam::Vec3;
use mass::TypeInfo;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::fault::{self, Faults};
use crate::points::{self, QueryTypes};
use crate::source::{Item, Node, Reading, about, normalized};
use crate::{Checks, PointQuery, Templates, Transform, limits};

/// Places a number of entities, of several configs, at the points of several generators.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{Circle, prelude::*};
///
/// let watch = Spawner::new("watch", 12).config("guard", 1.0).generator(Circle::new(10.0, 2.0), 1.0);
/// let content = Catalog::new().config_toml("guard", "movement = true").spawner(watch).build()?;
/// let mut sim = Simulation::builder().plugin(content).build()?;
/// sim.tick(0.1)?;
/// assert_eq!(sim.world().len(), 12);
/// # Ok::<(), mass::BoxedError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Spawner {
    pub(crate) name: String,
    pub(super) count: usize,
    /// By name, so that a tie in a split goes the same way in Rust and in a file.
    pub(super) configs: BTreeMap<String, f32>,
    pub(super) generators: Vec<(PointQuery, f32)>,
    pub(super) seed: u64,
    pub(super) origin: Transform,
    pub(super) per_frame: Option<usize>,
    pub(super) on_request: bool,
    pub(super) stack: bool,
}

impl Spawner {
    /// A spawner of `count` entities, which starts by itself in the first frame.
    pub fn new(name: &str, count: usize) -> Self {
        Self {
            name: normalized(name),
            count,
            configs: BTreeMap::new(),
            generators: Vec::new(),
            seed: 0,
            origin: Transform::default(),
            per_frame: None,
            on_request: false,
            stack: false,
        }
    }

    /// Makes this proportion of the entities from the config.
    pub fn config(mut self, name: &str, proportion: f32) -> Self {
        self.configs.insert(normalized(name), proportion);
        self
    }

    /// Places this proportion of the entities at the best points of a generator or a query.
    pub fn generator(mut self, query: impl Into<PointQuery>, proportion: f32) -> Self {
        self.generators.push((query.into(), proportion));
        self
    }

    /// With the spawner's name, decides the places and the drawn values; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Where the generators start from.
    pub fn origin(self, origin: Transform) -> Self {
        Self { origin, ..self }
    }

    /// Makes at most this many entities in one frame.
    pub fn per_frame(self, entities: usize) -> Self {
        Self { per_frame: Some(entities), ..self }
    }

    /// Waits for [`SpawnerState::start`](crate::SpawnerState::start).
    pub fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }

    /// Lets entities share a point where there are too few.
    pub fn stack(self) -> Self {
        Self { stack: true, ..self }
    }

    /// The spawner as far as it can be read.
    pub(crate) fn read(
        name: &str,
        node: &mut Node,
        types: &QueryTypes,
        configs: &[&str],
        faults: &mut Faults,
    ) -> Option<Self> {
        #[derive(Deserialize)]
        struct File {
            count: usize,
            configs: BTreeMap<String, f32>,
            #[serde(rename = "generators")]
            _generators: IgnoredAny,
            seed: Option<u64>,
            origin: Option<Vec3>,
            heading: Option<f32>,
            per_frame: Option<usize>,
            on_request: Option<bool>,
            stack: Option<bool>,
        }
        let strays = node
            .entry("configs")
            .map(|table| take_misplaced(table, &["configs"], |key| configs.contains(&key), faults));
        let mut strays = strays.unwrap_or_default();
        let generators = points::each(node, &[], "generators", faults, |node, path, faults| {
            strays.extend(take_misplaced(node, path, |key| types.has_generator(key), faults));
            let proportion = points::field(node, path, "proportion", faults).unwrap_or(1.0);
            (types.read(node, path, &["proportion"], faults), proportion)
        });
        // Read where they were meant, so that a misplaced `count` is not missing too.
        if let Item::Table(top) = &mut node.item {
            strays.into_iter().for_each(|(key, value)| _ = top.entry(key).or_insert(value));
        }
        let file: File = Reading::new(&[], faults).read(node)?;
        let origin = Transform::at(file.origin.unwrap_or_default());
        Some(Self {
            configs: file.configs,
            generators,
            seed: file.seed.unwrap_or_default(),
            origin: origin.turned(file.heading.unwrap_or_default()),
            per_frame: file.per_frame,
            on_request: file.on_request.unwrap_or_default(),
            stack: file.stack.unwrap_or_default(),
            ..Self::new(name, file.count)
        })
    }

    /// `configs` has every name that is not abstract, also those that have no template for their faults.
    pub(crate) fn check(&self, checks: &mut Checks<'_>, configs: &[&str], templates: &Templates) {
        let limit = limits::ENTITIES;
        checks.that(self.count <= limit, "count", format_args!("must be at most {limit}"));
        checks.that(self.per_frame != Some(0), "per_frame", "must be more than zero");
        checks.finite("origin", self.origin.position);
        let unit = self.origin.forward.is_normalized();
        checks.that(unit, "origin", "needs a `forward` whose length is 1");
        checks.within("configs", |checks| {
            check_total(checks, self.configs.values());
            for (name, &proportion) in &self.configs {
                checks.within(name, |checks| {
                    checks.non_negative("", proportion);
                    match templates.1.get(name) {
                        Some(reason) => checks.fault("", reason),
                        None => checks.one_of("", "spawnable config", name, configs),
                    };
                    let types = templates.0.get(name).map(|template| template.composition());
                    checks.that(
                        types.is_none_or(|it| it.contains(TypeInfo::of::<Transform>())),
                        "",
                        "the config has no `Transform` to place it by; add the trait `transform`",
                    );
                });
            }
        });
        checks.within("generators", |checks| {
            check_total(checks, self.generators.iter().map(|(_, proportion)| proportion));
            for (nth, (query, proportion)) in self.generators.iter().enumerate() {
                checks.within(nth, |it| query.check(it.non_negative("proportion", *proportion)));
            }
        });
    }
}

/// Reports and removes the spawner's own settings from a table that has no such key of its own.
fn take_misplaced(
    node: &mut Node,
    path: &[&str],
    is_own: impl Fn(&str) -> bool,
    faults: &mut Faults,
) -> Vec<(String, Node)> {
    const SETTINGS: [&str; 7] =
        ["count", "seed", "origin", "heading", "per_frame", "on_request", "stack"];
    let Item::Table(table) = &mut node.item else { return Vec::new() };
    let keys = SETTINGS.into_iter().filter(|key| !is_own(key));
    let strays: Vec<_> = keys.filter_map(|key| table.remove_entry(key)).collect();
    for (key, value) in &strays {
        faults.push(&value.at, about(path, fault::misplaced(key)));
    }
    strays
}

fn check_total<'a>(checks: &mut Checks<'_>, mut proportions: impl Iterator<Item = &'a f32>) {
    checks.that(
        proportions.any(|&it| it != 0.0),
        "",
        "needs one whose proportion is more than zero",
    );
}
