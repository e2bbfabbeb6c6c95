//! The tree of values, and how a child's overrides its parent's.

use std::collections::BTreeMap;

use crate::fault::{Place, clipped};

pub(crate) type Table = BTreeMap<String, Node>;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: Place,
    pub item: Item,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Bool(bool),
    /// Any whole number, however it was spelled.
    Whole(i128),
    Real(f64),
    Text(String),
    List(Vec<Node>),
    Table(Table),
    /// A drawn number. Only the type that reads it knows whether it must be whole.
    Between {
        low: f64,
        high: f64,
        share: f64,
    },
    /// Takes the place of a faulty value, so that reading can go on to the next fault.
    StandIn,
    /// A faulty value whose type refuses a stand-in too. Its list or table is read without it.
    Omitted,
}

impl Item {
    pub fn number(number: f64) -> Self {
        let whole = number.fract() == 0.0 && number.abs() <= u64::MAX as f64;
        if whole { Self::Whole(number as i128) } else { Self::Real(number) }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Whole(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Bool(value) => value.to_string(),
            Self::Whole(number) => number.to_string(),
            Self::Real(number) => format!("{number:?}"),
            Self::Text(text) => format!("the text {:?}", clipped(text)),
            Self::List(list) => format!("a list of {}", list.len()),
            Self::Table(_) => "a table".to_owned(),
            Self::Between { .. } | Self::StandIn | Self::Omitted => "a number".to_owned(),
        }
    }
}

impl Node {
    pub fn empty(at: Place) -> Self {
        Self { at, item: Item::Table(Table::new()) }
    }

    /// A value that was written in Rust.
    pub fn from_value(value: toml::Value, at: &Place) -> Self {
        let nested = |value| Self::from_value(value, at);
        let item = match value {
            toml::Value::Boolean(value) => Item::Bool(value),
            toml::Value::Integer(number) => Item::Whole(number.into()),
            toml::Value::Float(number) => Item::number(number),
            toml::Value::String(text) => Item::Text(super::normalized(&text)),
            toml::Value::Datetime(time) => Item::Text(time.to_string()),
            toml::Value::Array(list) => Item::List(list.into_iter().map(nested).collect()),
            toml::Value::Table(table) => {
                Item::Table(table.into_iter().map(|(key, value)| (key, nested(value))).collect())
            }
        };
        Self { at: at.clone(), item }
    }

    /// Whether this is in the place of a value whose fault has been reported.
    pub fn is_mended(&self) -> bool {
        matches!(self.item, Item::StandIn | Item::Omitted)
    }

    pub fn is_omitted(&self) -> bool {
        matches!(self.item, Item::Omitted)
    }

    pub fn table(&self) -> Option<&Table> {
        if let Item::Table(table) = &self.item { Some(table) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Item::List(list) = &self.item { Some(list) } else { None }
    }

    /// A table's entry by key, or a list's by position.
    pub fn get(&self, step: &str) -> Option<&Self> {
        self.table()
            .map_or_else(|| self.list()?.get(step.parse::<usize>().ok()?), |it| it.get(step))
    }

    pub fn entry(&mut self, key: &str) -> Option<&mut Self> {
        if let Item::Table(table) = &mut self.item { table.get_mut(key) } else { None }
    }

    pub fn get_mut(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, step| match &mut node.item {
            Item::Table(table) => table.get_mut(step),
            Item::List(list) => list.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// The node at the path, or the last one on the way there.
    pub fn towards(&self, path: &[String]) -> &Self {
        let next = path.split_first().and_then(|(step, rest)| Some(self.get(step)?.towards(rest)));
        next.unwrap_or(self)
    }

    /// If this is written as a [`Draw`](crate::Draw), its kind and what follows that.
    pub fn as_draw(&self) -> Option<(&str, &Self)> {
        let (key, node) = self.table().filter(|table| table.len() == 1)?.first_key_value()?;
        matches!(key.as_str(), "exactly" | "between" | "one_of").then_some((key, node))
    }

    /// Lays `child` over this: tables merge key by key, and anything else is replaced, draws too.
    pub fn merge(&mut self, child: &Self) {
        let replace = self.as_draw().is_some() || child.as_draw().is_some();
        match (&mut self.item, &child.item) {
            (Item::Table(table), Item::Table(overrides)) if !replace => {
                self.at = child.at.clone();
                for (key, node) in overrides {
                    let entry = table.entry(key.clone());
                    entry.and_modify(|old| old.merge(node)).or_insert_with(|| node.clone());
                }
            }
            // `true` is a table that sets nothing.
            (Item::Table(_), Item::Bool(true)) if !replace => {}
            _ => *self = child.clone(),
        }
    }
}
