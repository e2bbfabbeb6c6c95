//! Finding every fault of a value, although serde stops at the first.
//!
//! Each fault is reported and then mended in the tree, and the value is read again.

use std::fmt::Display;

use serde::de::DeserializeOwned;

use super::deserializer::{Cause, Misread};
use super::{Item, Node};
use crate::fault::{self, Faults, clipped};
use crate::limits;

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
pub(crate) fn read_sound<T: DeserializeOwned>(node: &Node) -> Option<T> {
    T::deserialize(node).ok()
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
}

impl<'a> Reading<'a> {
    pub fn new(path: &[&str], faults: &'a mut Faults) -> Self {
        let path = path.iter().map(|&step| step.to_owned()).collect();
        Self { path, faults, partial: false, mended: false, top_keys: &[] }
    }

    /// The value, with stand-ins where it has faults; `None` if even those do not make one.
    pub fn read<T: DeserializeOwned>(&mut self, node: &mut Node) -> Option<T> {
        // A fault takes one round for its stand-in, and another if that is refused.
        for _ in 0..=2 * limits::FAULTS {
            match T::deserialize(&*node) {
                Ok(value) => return Some(value),
                Err(misread) => self.mend(node, misread)?,
            }
        }
        None
    }

    fn mend(&mut self, root: &mut Node, Misread { mut path, cause }: Misread) -> Option<()> {
        self.mended = true;
        path.reverse();
        skip_sound_rows(root, &path);
        let faulty = root.towards(&path);
        let at = faulty.at.clone();
        if self.faults.is_full() || faulty.is_omitted() {
            return None;
        }
        // What fails for lack of a faulty value is no new fault.
        let lacks = match cause {
            Cause::Missing(field) => faulty.get(field).is_some_and(Node::is_omitted),
            _ => faulty.list().is_some_and(|list| list.iter().any(Node::is_omitted)),
        };
        if lacks || faulty.is_mended() {
            // The path of a fault inside a stand-in goes on past the tree.
            let depth = (0..=path.len()).rev().find(|&n| root.get_mut(&path[..n]).is_some())?;
            root.get_mut(&path[..depth])?.item = Item::Omitted;
            return (depth > 0).then_some(());
        }
        let label = [&self.path[..], &path].concat();
        let stand_in = Node { at: at.clone(), item: Item::StandIn };
        if !(self.partial && matches!(cause, Cause::Missing(_))) {
            let at =
                cause.key().and_then(|key| root.towards(&path).get(key)).map_or(&at, |it| &it.at);
            let message = match cause.key().filter(|key| self.top_keys.contains(key)) {
                Some(key) => fault::misplaced(key),
                None => cause.to_string(),
            };
            self.faults.push(at, about(&label, message));
        }
        let node = root.get_mut(&path)?;
        if let (Item::Bool(true), Cause::Missing(_)) = (&node.item, &cause) {
            *node = Node::empty(at);
        }
        match (&mut node.item, cause) {
            (Item::Table(table), Cause::Missing(field)) if !table.contains_key(field) => {
                table.insert(field.to_owned(), stand_in);
            }
            (Item::Table(table), Cause::Unknown(key, known)) if table.contains_key(&key) => {
                // The field that was meant is not reported as missing too.
                let value = table.remove(&key)?;
                if let Some(meant) = fault::meant(&key, known) {
                    table.entry(meant).or_insert(Node { item: Item::StandIn, ..value });
                }
            }
            _ => *node = stand_in,
        }
        Some(())
    }
}

/// Omits the rows before the fault in each long list on the path. They were read without one, and
/// reading them again for every later fault would take seconds.
fn skip_sound_rows(root: &mut Node, path: &[String]) {
    const LONG: usize = 1000;
    for (depth, step) in path.iter().enumerate() {
        if let Some(Node { item: Item::List(list), .. }) = root.get_mut(&path[..depth])
            && let Some(sound) = step.parse().ok().filter(|&row| row > LONG)
            && let Some(rows) = list.get_mut(..sound)
        {
            let fresh = rows.iter_mut().rev().take_while(|row| !row.is_omitted());
            fresh.for_each(|row| row.item = Item::Omitted);
        }
    }
}
