//! A query from a file. The key of its generator, and of each rule's measure, names a registered type.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use serde::de::DeserializeOwned;

use super::query::Rule;
use super::*;
use crate::fault::{self, Faults};
use crate::source::{Item, Node, Reading, about};

type Read<T> = fn(&mut Node, &mut Reading<'_>) -> Option<Arc<T>>;

const COMPOSITE: &str = "composite";
const QUERY_KEYS: [&str; 2] = ["offset", "rules"];
const RULE_KEYS: [&str; 3] = ["min", "max", "weight"];

/// The generators and measures that files can name.
pub(crate) struct QueryTypes {
    generators: BTreeMap<String, Read<dyn Generator>>,
    measures: BTreeMap<String, Read<dyn Measure>>,
}

impl Default for QueryTypes {
    fn default() -> Self {
        let mut types = Self { generators: BTreeMap::new(), measures: BTreeMap::new() };
        types.generator::<Grid>("grid");
        types.generator::<Circle>("circle");
        types.generator::<Cone>("cone");
        types.generator::<Donut>("donut");
        types.generator::<CurrentLocation>("current_location");
        types.generator::<AtTag>("at_tag");
        types.generator::<Places>("places");
        types.measure::<Distance>("distance");
        types.measure::<DistanceTo>("distance_to");
        types.measure::<DistanceToTag>("distance_to_tag");
        types.measure::<Angle>("angle");
        types
    }
}

impl QueryTypes {
    /// Whether the name was free.
    pub fn generator<G: Generator + DeserializeOwned>(&mut self, name: &str) -> bool {
        let read: Read<dyn Generator> = |node, reading| Some(Arc::new(reading.read::<G>(node)?));
        let reserved = QUERY_KEYS.contains(&name) || [COMPOSITE, "proportion"].contains(&name);
        !reserved && self.generators.insert(name.to_owned(), read).is_none()
    }

    /// Whether the name was free.
    pub fn measure<M: Measure + DeserializeOwned>(&mut self, name: &str) -> bool {
        let read: Read<dyn Measure> = |node, reading| Some(Arc::new(reading.read::<M>(node)?));
        !RULE_KEYS.contains(&name) && self.measures.insert(name.to_owned(), read).is_none()
    }

    pub fn has_generator(&self, name: &str) -> bool {
        self.generators.contains_key(name)
    }

    /// `path` is what messages call the node, and `others` are keys that the caller reads.
    ///
    /// What cannot be read is reported and gets a stand-in, so that the rest is still checked.
    pub fn read(
        &self,
        node: &mut Node,
        path: &[&str],
        others: &[&str],
        faults: &mut Faults,
    ) -> PointQuery {
        let known: Vec<_> = self.generators.keys().map(String::as_str).chain([COMPOSITE]).collect();
        let name = choice(node, path, "generator", &known, &[&QUERY_KEYS, others].concat(), faults);
        let offset = field(node, path, "offset", faults).unwrap_or(Vec3::ZERO);
        let rules =
            each(node, path, "rules", faults, |it, path, faults| self.rule(it, path, faults));
        let generator = name.as_ref().and_then(|name| match self.generators.get(name) {
            Some(read) => read(node.entry(name)?, &mut Reading::new(&under(path, name), faults)),
            None => {
                let part =
                    |it: &mut _, path: &[&str], faults: &mut _| self.read(it, path, &[], faults);
                Some(Arc::new(Composite(each(node, path, COMPOSITE, faults, part))))
            }
        });
        let generator = generator.unwrap_or_else(|| Arc::new(CurrentLocation));
        let query = PointQuery::named(name.unwrap_or_default(), generator).offset(offset);
        rules.into_iter().fold(query, PointQuery::rule)
    }

    fn rule(&self, node: &mut Node, path: &[&str], faults: &mut Faults) -> Rule {
        let known: Vec<_> = self.measures.keys().map(String::as_str).collect();
        let name = choice(node, path, "measure", &known, &RULE_KEYS, faults);
        let [min, max, weight] = RULE_KEYS.map(|key| field::<f32>(node, path, key, faults));
        if name.is_some() && node.table().is_some_and(|table| table.len() == 1) {
            let message = "give `min` or `max` to filter by it, or `weight` to score by it";
            faults.push(&node.at, about(path, message));
        }
        let measure = name.as_ref().and_then(|name| {
            self.measures[name](node.entry(name)?, &mut Reading::new(&under(path, name), faults))
        });
        Rule {
            name: name.unwrap_or_default(),
            measure: measure.unwrap_or_else(|| Arc::new(Distance)),
            keep: min.unwrap_or(f32::NEG_INFINITY)..=max.unwrap_or(f32::INFINITY),
            weight: weight.unwrap_or(0.0),
        }
    }
}

pub(crate) fn under<'a>(path: &[&'a str], step: &'a str) -> Vec<&'a str> {
    [path, &[step]].concat()
}

/// The table's entry, if it has one without faults.
pub(crate) fn field<T: DeserializeOwned>(
    table: &mut Node,
    path: &[&str],
    key: &str,
    faults: &mut Faults,
) -> Option<T> {
    let mut reading = Reading::new(&under(path, key), faults);
    reading.read(table.entry(key)?).filter(|_| !reading.mended)
}

/// Reads every element of the table's list, which may be absent.
pub(crate) fn each<T>(
    table: &mut Node,
    path: &[&str],
    key: &str,
    faults: &mut Faults,
    mut read: impl FnMut(&mut Node, &[&str], &mut Faults) -> T,
) -> Vec<T> {
    let Some(node) = table.entry(key) else { return Vec::new() };
    let path = under(path, key);
    let Item::List(list) = &mut node.item else {
        let (found, header) = (node.item.describe(), format!("`{key} = [..]` or `[[{key}]]`"));
        faults.push(&node.at, about(&path, format!("expected a list, as {header}, found {found}")));
        node.item = Item::StandIn;
        return Vec::new();
    };
    let element = |(nth, node): (usize, _)| {
        (!faults.is_full()).then(|| read(node, &under(&path, &nth.to_string()), faults))
    };
    list.iter_mut().enumerate().map_while(element).collect()
}

/// The one key of the table that is among the `known` names of a `what`.
pub(crate) fn choice(
    node: &Node,
    path: &[&str],
    what: &str,
    known: &[&str],
    fields: &[&str],
    faults: &mut Faults,
) -> Option<String> {
    let Some(table) = node.table() else {
        faults.push(
            &node.at,
            about(path, format!("expected a table, found {}", node.item.describe())),
        );
        return None;
    };
    let keys = table.keys().filter(|key| !fields.contains(&key.as_str()));
    let (chosen, strays): (Vec<_>, Vec<_>) = keys.partition(|key| known.contains(&key.as_str()));
    for key in strays.iter().take(crate::limits::FAULTS) {
        let (all, call) = (known.iter().chain(fields), format!("`Catalog::{what}`"));
        let message = fault::unregistered(&format!("{what} or field"), key, all, &call);
        faults.push(&table[*key].at, about(path, message));
    }
    let message = match chosen[..] {
        [only] => return Some(only.clone()),
        [] if !strays.is_empty() => return None,
        [] => format!("needs a {what}: one of `{}`", known.join("`, `")),
        [a, b, ..] => format!("has both `{a}` and `{b}`; give each {what} a table of its own"),
    };
    faults.push(&node.at, about(path, message));
    None
}
