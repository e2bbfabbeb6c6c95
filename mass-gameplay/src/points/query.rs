//! A generator with rules that filter and score its points.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use mass::Subsystem;

use super::{Generator, Measure, Points, Site, shuffle};
use crate::fault::{Faults, Place};
use crate::source::{Node, normalized};
use crate::{Checks, Error, Transform};

/// A generator with filters and scores. Spawners place entities with it, and agents ask it where
/// to go.
///
/// ```
/// use mass::Random;
/// use mass_gameplay::{Circle, DistanceTo, prelude::*};
///
/// let danger = Vec3::new(-3.0, 0.0, 0.0);
/// let flee = PointQuery::new(Circle::new(5.0, 1.0)).score(DistanceTo(danger), 1.0);
/// let best = flee.best(&mut Site::new(Transform::default(), Random::new(1)))?;
/// assert_eq!(best.unwrap().position, Vec3::new(5.0, 0.0, 0.0));
/// # Ok::<(), mass_gameplay::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct PointQuery {
    /// The generator's key in a file, or the name of its type.
    pub(crate) name: String,
    generator: Arc<dyn Generator>,
    offset: Vec3,
    rules: Vec<Rule>,
    /// The faults, found when it is first run, since one written in Rust may skip the catalog.
    verdict: OnceLock<Result<(), Faults>>,
}

#[derive(Clone)]
pub(super) struct Rule {
    pub name: String,
    pub measure: Arc<dyn Measure>,
    pub keep: RangeInclusive<f32>,
    pub weight: f32,
}

fn name_of<T>() -> String {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path).to_owned()
}

impl PointQuery {
    /// All the points of the generator.
    pub fn new<G: Generator>(generator: G) -> Self {
        Self::named(name_of::<G>(), Arc::new(generator))
    }

    pub(super) fn named(name: String, generator: Arc<dyn Generator>) -> Self {
        Self { name, generator, offset: Vec3::ZERO, rules: Vec::new(), verdict: OnceLock::new() }
    }

    /// Moves the origin for this query: x is ahead, y to the left and z up.
    pub fn offset(self, offset: Vec3) -> Self {
        Self { offset, verdict: OnceLock::new(), ..self }
    }

    /// Keeps the points whose measure is in the range. Its ends may be infinite.
    pub fn filter<M: Measure>(self, measure: M, keep: RangeInclusive<f32>) -> Self {
        self.rule(Rule { name: name_of::<M>(), measure: Arc::new(measure), keep, weight: 0.0 })
    }

    /// Adds the measure times the weight to each point's score. The highest score is the best.
    pub fn score<M: Measure>(self, measure: M, weight: f32) -> Self {
        let keep = f32::NEG_INFINITY..=f32::INFINITY;
        self.rule(Rule { name: name_of::<M>(), measure: Arc::new(measure), keep, weight })
    }

    pub(super) fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        Self { verdict: OnceLock::new(), ..self }
    }

    pub(crate) fn check(&self, checks: &mut Checks<'_>) {
        checks.finite("offset", self.offset).within(&self.name, |it| self.generator.check(it));
        for (nth, rule) in self.rules.iter().enumerate() {
            let check = |checks: &mut Checks<'_>| {
                checks.that(!rule.keep.is_empty(), "min", "must not be more than `max`");
                checks
                    .finite("weight", rule.weight)
                    .within(&rule.name, |it| rule.measure.check(it));
            };
            checks.within("rules", |checks| _ = checks.within(nth, check));
        }
    }

    /// The points that pass the filters, best first. Those that score the same are shuffled.
    ///
    /// # Errors
    /// If the query has faults, makes too many points, or needs a world that the site lacks.
    pub fn points(&self, site: &mut Site<'_>) -> Result<Vec<Transform>, Error> {
        let verdict = self.verdict.get_or_init(|| {
            let (node, mut faults) = (Node::empty(Place::whole("query")), Faults::default());
            self.check(&mut Checks::new(&node, "", None, &mut faults));
            faults.or(())
        });
        verdict.clone()?;
        let origin = site.origin;
        site.origin = origin.moved(self.offset);
        let points = self.ranked(site);
        site.origin = origin;
        points
    }

    /// The best point, if any passes the filters.
    ///
    /// # Errors
    /// As [`points`](Self::points).
    pub fn best(&self, site: &mut Site<'_>) -> Result<Option<Transform>, Error> {
        Ok(self.points(site)?.first().copied())
    }

    fn ranked(&self, site: &mut Site<'_>) -> Result<Vec<Transform>, Error> {
        let mut made = Points(Vec::new());
        self.generator.generate(site, &mut made)?;
        let mut points = made.0;
        points.retain(Transform::is_finite);
        shuffle(&mut points, &mut site.random);
        if self.rules.is_empty() {
            return Ok(points);
        }
        let mut scores = vec![0.0; points.len()];
        for rule in &self.rules {
            let measured = rule.measure.measure(site, &points)?;
            if measured.len() != points.len() {
                let (name, given, asked) = (&rule.name, measured.len(), points.len());
                return Err(Error::Other(
                    format!("the measure `{name}` gave {given} numbers for {asked} points").into(),
                ));
            }
            let all = points.into_iter().zip(scores).zip(measured);
            // In `f64` and clamped, an infinite measure makes no NaN, whose sign is not portable.
            let term = |it: f32| f64::from(it.clamp(f32::MIN, f32::MAX)) * f64::from(rule.weight);
            (points, scores) = all
                .filter(|(_, measured)| rule.keep.contains(measured))
                .map(|((point, score), measured)| (point, score + term(measured)))
                .unzip();
        }
        let mut scored: Vec<(f64, Transform)> = scores.into_iter().zip(points).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().map(|(_, point)| point).collect())
    }
}

impl<G: Generator> From<G> for PointQuery {
    fn from(generator: G) -> Self {
        Self::new(generator)
    }
}

impl fmt::Debug for PointQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules: Vec<_> = self.rules.iter().map(|rule| &rule.name).collect();
        f.debug_struct("PointQuery").field("generator", &self.name).field("rules", &rules).finish()
    }
}

/// The catalog's named queries, for agents to run.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::prelude::*;
///
/// #[derive(Fragment)]
/// struct Goal(Option<Transform>);
///
/// #[processor(parallel, after = Spawning)]
/// fn choose(
///     goal: &mut Goal,
///     at: &Transform,
///     queries: &PointQueries,
///     landmarks: &Landmarks,
///     random: Random,
/// ) -> Result<(), mass_gameplay::Error> {
///     if goal.0.is_none() {
///         goal.0 = queries.get("stroll")?.best(&mut Site::among(landmarks, *at, random))?;
///     }
///     Ok(())
/// }
/// ```
#[derive(Subsystem, Clone, Debug, Default)]
#[mass(thread_safe_read)]
pub struct PointQueries(pub(crate) BTreeMap<String, PointQuery>);

impl PointQueries {
    /// The query of that name.
    ///
    /// # Errors
    /// If there is none. The error offers the nearest name.
    pub fn get(&self, name: &str) -> Result<&PointQuery, Error> {
        let found = self.0.get(name).or_else(|| self.0.get(&normalized(name)));
        found.ok_or_else(|| Error::unknown("query", name, self.0.keys()))
    }
}
