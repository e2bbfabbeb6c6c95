//! Merges a config with its ancestors.

use std::collections::BTreeMap;

use crate::fault::{Faults, Place, unknown};
use crate::limits::PARENTS;
use crate::source::{Item, Node, Reading, Table};

/// A config with all that it inherits.
pub(crate) struct Resolved<'a> {
    pub name: &'a str,
    pub at: Place,
    /// The merged traits. One that a child drops is kept as `false`, so that its name is still
    /// checked.
    pub traits: Table,
    /// Whether it is only there to be a parent.
    pub is_abstract: bool,
    /// Whether an ancestor is missing or faulty. Something that the config seems to lack may then
    /// be in that ancestor.
    pub orphaned: bool,
}

/// Merges the config of that name with its ancestors. In `configs`, `None` stands for a file that
/// could not be parsed, which has been reported. `unread` says why a name is not among the configs.
pub(crate) fn resolve<'a>(
    name: &'a str,
    configs: &'a BTreeMap<String, Option<Node>>,
    unread: &BTreeMap<String, String>,
    faults: &mut Faults,
) -> Option<Resolved<'a>> {
    let own = configs.get(name)?.as_ref()?;
    let mut chain = vec![(name, own)];
    let orphaned = add_ancestors(&mut chain, configs, unread, faults).is_none();
    let mut merged = Node::empty(own.at.clone());
    for (_, node) in chain.iter().rev() {
        merged.merge(node);
    }
    let Item::Table(mut traits) = merged.item else { return None };
    traits.retain(|key, _| !matches!(key.as_str(), "parent" | "abstract"));
    let is_abstract = own.get("abstract").is_some_and(|node| {
        Reading::new(&["abstract"], faults).read(&mut node.clone()).unwrap_or(false)
    });
    Some(Resolved { name, at: own.at.clone(), traits, is_abstract, orphaned })
}

/// Adds the ancestors to the chain, and gives `None` unless it gets to the top.
fn add_ancestors<'a>(
    chain: &mut Vec<(&'a str, &'a Node)>,
    configs: &'a BTreeMap<String, Option<Node>>,
    unread: &BTreeMap<String, String>,
    faults: &mut Faults,
) -> Option<()> {
    while let Some(link) = chain.last()?.1.get("parent") {
        let Item::Text(parent) = &link.item else {
            let found = link.item.describe();
            faults.push(&link.at, format!("`parent`: expected a name in quotes, found {found}"));
            return None;
        };
        if let Some(start) = chain.iter().position(|(name, _)| name == parent) {
            // Every member of a cycle gives the same message, so it is listed once.
            let mut cycle = chain[start..].to_vec();
            let first = (0..cycle.len()).min_by_key(|&at| cycle[at].0)?;
            cycle.rotate_left(first);
            let names: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|(name, _)| *name).collect();
            let message = format!("the parents form a cycle: `{}`", names.join("` -> `"));
            faults.push(&cycle[0].1.get("parent")?.at, message);
            return None;
        }
        if chain.len() > PARENTS {
            let message = format!("`{}` has more than {PARENTS} ancestors", chain[0].0);
            faults.push(&chain[0].1.get("parent")?.at, message);
            return None;
        }
        let Some(node) = configs.get(parent) else {
            let others = configs.keys().filter(|name| *name != chain[chain.len() - 1].0);
            let reason = unread.get(parent).cloned();
            faults
                .push(&link.at, reason.unwrap_or_else(|| unknown("parent config", parent, others)));
            return None;
        };
        chain.push((parent, node.as_ref()?));
    }
    Some(())
}
