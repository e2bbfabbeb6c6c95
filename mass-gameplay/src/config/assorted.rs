//! The built-in trait `assorted`, which adds registered fragments and tags by name.

use std::collections::BTreeMap;

use mass::{Element, EntityElement, Kind, NewRows, Random, Tag, TypeInfo, Value, World};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::traits::{Contribution, Initial};
use crate::Weighted;
use crate::draw::{self, Streams};
use crate::fault::{self, Faults, Place};
use crate::source::{Item, Node, Reading, about, read_sound};

pub(super) const NAME: &str = "assorted";

/// A type that configs can name.
#[derive(Clone, Copy)]
pub(crate) struct ElementType {
    pub info: &'static TypeInfo,
    pub register: fn(&mut World) -> Result<(), mass::Error>,
    /// A tag has no value to read.
    read: Option<fn(Node, &mut Reading<'_>) -> Option<Initial>>,
    /// Whether `true` and `false` are values of it, and so do not stand for adding and dropping it.
    is_flag: bool,
}

impl ElementType {
    pub fn tag<T: Tag>() -> Self {
        Self {
            info: TypeInfo::of::<T>(),
            register: World::register::<T>,
            read: None,
            is_flag: false,
        }
    }

    pub fn fragment<T: EntityElement + DeserializeOwned + Clone + PartialEq>() -> Self {
        let is_flag =
            read_sound::<T>(&mut Node { at: Place::whole(""), item: Item::Bool(false) }).is_some();
        Self {
            info: TypeInfo::of::<T>(),
            register: World::register::<T>,
            read: Some(read::<T>),
            is_flag,
        }
    }
}

/// The contribution, and whether it is complete.
pub(super) fn build(
    node: &Node,
    types: &BTreeMap<String, ElementType>,
    top_keys: &[&str],
    partial: bool,
    faults: &mut Faults,
) -> (Contribution, bool) {
    let (mut contribution, mut complete) = (Contribution::default(), true);
    let Some(entries) = node.table() else {
        let found = node.item.describe();
        faults.push(&node.at, format!("`{NAME}`: expected a table of types, found {found}"));
        return (contribution, false);
    };
    for (name, node) in entries {
        if faults.is_full() {
            break;
        }
        let Some(element) = types.get(name) else {
            let message = if top_keys.contains(&name.as_str())
                && fault::meant(name, types.keys()).is_none()
            {
                fault::misplaced(name)
            } else {
                let calls = "`Catalog::fragment` or `Catalog::tag`";
                fault::unregistered("registered fragment or tag", name, types.keys(), calls)
            };
            faults.push(&node.at, format!("`{NAME}`: {message}"));
            complete = false;
            continue;
        };
        let mut reading = Reading { partial, top_keys, ..Reading::new(&[NAME, name], faults) };
        let initial = match (&node.item, element.read) {
            (Item::Bool(false), _) if !element.is_flag => continue,
            (_, None) => reading.read::<bool>(&mut node.clone()).map(|_| Initial::Unset),
            (Item::Bool(true), _)
                if !element.is_flag && Value::default_of(element.info).is_ok() =>
            {
                None
            }
            (_, Some(read)) => read(node.clone(), &mut reading).filter(|_| !reading.mended),
        };
        let initial = initial.unwrap_or(Initial::Unset);
        contribution.supplies.push((element.info, initial, Some(node.at.clone())));
    }
    (contribution, complete)
}

/// A draw somewhere in a value, before any type says what its outcomes are.
enum Choice {
    Between(Node, Node),
    OneOf(Vec<Weighted<Node>>),
}

impl Choice {
    fn read(node: &Node, reading: &mut Reading<'_>) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Shape {
            Exactly(IgnoredAny),
            Between(IgnoredAny, IgnoredAny),
            OneOf(Vec<Weighted<IgnoredAny>>),
        }
        let (_, inner) = node.as_draw()?;
        let shape = reading.read(&mut node.clone()).filter(|_| !reading.mended)?;
        let (choice, sound) = match shape {
            Shape::Exactly(_) => {
                (Self::OneOf(vec![Weighted { value: inner.clone(), weight: 1.0 }]), Ok(()))
            }
            Shape::Between(..) => {
                let (low, high) = (inner.get("0")?, inner.get("1")?);
                (Self::Between(low.clone(), high.clone()), check_range(low, high))
            }
            Shape::OneOf(rows) => {
                let with_value = |(row, node): (&Weighted<_>, &Node)| {
                    Some(Weighted { value: node.get("value")?.clone(), weight: row.weight })
                };
                let valued = rows.iter().zip(inner.list()?).map(with_value).collect::<Option<_>>();
                (Self::OneOf(valued?), draw::check_weights(&rows))
            }
        };
        let report = |message| reading.faults.push(&node.at, about(&reading.path, message));
        sound.map_err(report).ok().map(|()| choice)
    }

    fn extremes(&self) -> Vec<&Node> {
        match self {
            Self::Between(low, high) => vec![low, high],
            Self::OneOf(rows) => rows.iter().map(|row| &row.value).collect(),
        }
    }

    fn sample_into(&self, target: &mut Node, random: &mut Random) {
        target.item = match self {
            Self::Between(low, high) => between(low, high, random),
            Self::OneOf(rows) => draw::pick(rows, random).item.clone(),
        }
    }
}

fn check_range(low: &Node, high: &Node) -> Result<(), &'static str> {
    match (low.item.as_number().zip(high.item.as_number()), low.list().zip(high.list())) {
        (Some((low, high)), _) if low > high => Err(draw::BACKWARDS),
        (Some(_), _) => Ok(()),
        (_, Some((low, high))) if low.len() == high.len() => {
            low.iter().zip(high).try_for_each(|(low, high)| check_range(low, high))
        }
        _ => Err(draw::NO_RANGE),
    }
}

fn between(low: &Node, high: &Node, random: &mut Random) -> Item {
    if let Some((low, high)) = low.item.as_number().zip(high.item.as_number()) {
        return Item::Between { low, high, share: random.f64() };
    }
    let ends = low.list().into_iter().flatten().zip(high.list().into_iter().flatten());
    let axis =
        |(low, high): (&Node, _)| Node { at: low.at.clone(), item: between(low, high, random) };
    Item::List(ends.map(axis).collect())
}

/// Takes each draw out of the value, and leaves one of its outcomes there.
fn extract(
    node: &mut Node,
    path: &mut Vec<String>,
    reading: &mut Reading<'_>,
    choices: &mut Vec<(Vec<String>, Choice)>,
) {
    if node.as_draw().is_some() {
        let label = [&reading.path[..], path].concat();
        let mut nested = Reading { path: label, ..Reading::new(&[], reading.faults) };
        match Choice::read(node, &mut nested) {
            Some(choice) => {
                *node = choice.extremes()[0].clone();
                choices.extend((choice.extremes().len() > 1).then(|| (path.clone(), choice)));
            }
            None => (node.item, reading.mended) = (Item::StandIn, true),
        }
        return;
    }
    let nested: Vec<(String, &mut Node)> = match &mut node.item {
        Item::Table(table) => table.iter_mut().map(|(key, it)| (key.clone(), it)).collect(),
        Item::List(list) => {
            list.iter_mut().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => return,
    };
    for (step, node) in nested {
        path.push(step);
        extract(node, path, reading, choices);
        path.pop();
    }
}

fn read<T: EntityElement + DeserializeOwned + Clone + PartialEq>(
    mut node: Node,
    reading: &mut Reading<'_>,
) -> Option<Initial> {
    let mut choices = Vec::new();
    extract(&mut node, &mut Vec::new(), reading, &mut choices);
    let any: T = reading.read(&mut node)?;
    if choices.is_empty() {
        return Some(Initial::set(any));
    }
    if info::<T>().kind() != Kind::Fragment {
        let message =
            format!("a {} has one value for many, so it cannot be drawn", info::<T>().kind());
        reading.faults.push(&node.at, about(&reading.path, message));
        return None;
    }
    // Each round tries the next outcome of every draw at once.
    let extremes: Vec<_> = choices.iter().map(|(path, it)| (path, it.extremes())).collect();
    for round in 1..extremes.iter().map(|(_, outcomes)| outcomes.len()).max()? {
        for (path, outcomes) in &extremes {
            if let (Some(target), Some(&outcome)) = (node.get_mut(path), outcomes.get(round)) {
                *target = outcome.clone();
            }
        }
        reading.read::<T>(&mut node)?;
    }
    let fill = move |rows: &mut NewRows<'_>, streams: Streams| {
        let mut node = node.clone();
        for row in 0..rows.entities().len() {
            let mut random = streams.nth(row as u64);
            for (path, choice) in &choices {
                node.get_mut(path).into_iter().for_each(|it| choice.sample_into(it, &mut random));
            }
            let value = rows.value_mut(row, info::<T>()).and_then(|it| it.downcast::<T>());
            // A type that takes both ends of a range, and not what is between, keeps the lower end.
            if let (Some(value), Some(drawn)) = (value, read_sound(&mut node)) {
                *value = drawn;
            }
        }
    };
    Some(Initial::Drawn(Value::new(any), Box::new(fill)))
}

const fn info<T: Element>() -> &'static TypeInfo {
    TypeInfo::of::<T>()
}
