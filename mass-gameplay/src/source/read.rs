//! Finding every fault of a value, although serde stops at the first.
//!
//! A field or a row that fails is reported, mended in the tree and read again on the spot, so the
//! value round it goes on as if it were sound. Mending only ever goes one way, from a value to a
//! stand-in to nothing, so the reading ends.

use std::fmt::Display;
use std::mem;

use serde::de::DeserializeOwned;

use super::deserializer::Reader;
use super::misread::Cause;
use super::{Item, Node};
use crate::fault::{self, Faults, clipped};

/// A message about the field at that path.
pub(crate) fn about(path: &[impl AsRef<str>], message: impl Display) -> String {
    if path.is_empty() {
        return message.to_string();
    }
    format!(
        "`{}`: {message}",
        path.iter().map(|it| clipped(it.as_ref())).collect::<Vec<_>>().join(".")
    )
}

/// Reads a value that is known to have no faults, or whose faults do not matter.
pub(crate) fn read_sound<T: DeserializeOwned>(node: &mut Node) -> Option<T> {
    Reader::new(node, None).read().ok()
}

/// The reading of one value.
pub(crate) struct Reading<'a> {
    /// What messages call the value.
    pub path: Vec<String>,
    pub faults: &'a mut Faults,
    /// Whether a field may be missing, since a child config can still set it.
    pub partial: bool,
    /// Whether anything was mended, so that the value is not the one that was meant.
    pub mended: bool,
    /// The keys that belong at the top of the file.
    pub top_keys: &'a [&'a str],
    /// Whether the error that is on its way up comes from a part that has been mended since.
    pub is_stale: bool,
}

impl<'a> Reading<'a> {
    pub fn new(path: &[&str], faults: &'a mut Faults) -> Self {
        let path = path.iter().map(|&step| step.to_owned()).collect();
        Self { path, faults, partial: false, mended: false, top_keys: &[], is_stale: false }
    }

    /// The value, with stand-ins where it has faults; `None` if even those do not make one.
    pub fn read<T: DeserializeOwned>(&mut self, node: &mut Node) -> Option<T> {
        // A type may forgive an error inside it, so nothing is a fault until the whole has failed.
        read_sound(node).or_else(|| {
            let depth = self.path.len();
            let value = Reader::new(node, Some(self)).read().ok();
            self.path.truncate(depth);
            value
        })
    }

    /// Reports why the node at the first `depth` steps of the path has failed, and mends it. Says
    /// whether to read it again.
    pub(super) fn mend(&mut self, node: &mut Node, depth: usize, cause: &Cause) -> bool {
        self.mended = true;
        let is_stale = mem::take(&mut self.is_stale);
        if self.faults.is_full() {
            return false;
        }
        if is_stale && !node.is_omitted() {
            return true;
        }
        // What fails for lack of a faulty value is no new fault.
        let lacks = match cause {
            Cause::Missing(field) => node.get(field).is_some_and(Node::is_omitted),
            _ => match &node.item {
                Item::List(list) => list.iter().any(Node::is_omitted),
                Item::Table(table) => table.values().any(Node::is_omitted),
                _ => false,
            },
        };
        if lacks || node.is_mended() {
            node.item = Item::Omitted;
            return false;
        }
        if !(self.partial && matches!(cause, Cause::Missing(_))) {
            let at = &cause.key().and_then(|key| node.get(key)).unwrap_or(node).at;
            let message = match cause.key().filter(|key| self.top_keys.contains(key)) {
                Some(key) => fault::misplaced(key),
                None => cause.to_string(),
            };
            self.faults.push(at, about(&self.path[..depth], message));
        }
        if let (Item::Bool(true), Cause::Missing(_)) = (&node.item, cause) {
            *node = Node::empty(node.at.clone());
        }
        match (&mut node.item, cause) {
            (Item::Table(table), &Cause::Missing(field)) if !table.contains_key(field) => {
                table.insert(field.to_owned(), Node { at: node.at.clone(), item: Item::StandIn });
            }
            (Item::Table(table), Cause::Unknown(key, known)) if table.contains_key(key) => {
                // The field that was meant is not reported as missing too.
                if let (Some(value), Some(meant)) = (table.remove(key), fault::meant(key, *known)) {
                    table.entry(meant).or_insert(Node { item: Item::StandIn, ..value });
                }
            }
            (item, _) => *item = Item::StandIn,
        }
        true
    }
}
