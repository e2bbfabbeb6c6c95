//! Whether two processors may run at the same time.

use super::rules::{contradict, is_per_archetype};
use super::{Requirement, Usage};
use crate::meta::{Kind, ThreadSafety, TypeInfo};

/// Each type over which the two must not overlap, with what each does to it.
pub(crate) fn conflicts(
    first: &[Requirement],
    second: &[Requirement],
) -> Vec<(&'static TypeInfo, Usage, Usage)> {
    let mut found = Vec::new();
    for a in first {
        let Some(info) = a.info else { continue };
        for b in second.iter().filter(|b| b.info == a.info) {
            let conflict = (info, a.usage, b.usage);
            // A writer of a primary key checks every holder when it ends, whatever its filters.
            let separable = is_per_archetype(info.kind) && !info.declaration.has_primary;
            if clash(info.kind, a.usage, b.usage)
                && !(separable && disjoint(first, a.scope, second, b.scope))
                && !found.contains(&conflict)
            {
                found.push(conflict);
            }
        }
    }
    found
}

fn clash(kind: Kind, a: Usage, b: Usage) -> bool {
    match (a, b) {
        (Usage::None, _) | (_, Usage::None) => false,
        (Usage::Concurrent, Usage::Concurrent) => false,
        (Usage::Read | Usage::Watch, Usage::Read | Usage::Watch) => {
            matches!(kind, Kind::Subsystem(ThreadSafety::Exclusive | ThreadSafety::GameThread))
        }
        _ => true,
    }
}

fn disjoint(first: &[Requirement], one: u16, second: &[Requirement], other: u16) -> bool {
    let mut filters = first.iter().filter(|a| a.scope == one && a.info.is_some());
    filters.any(|a| second.iter().any(|b| b.scope == other && b.info == a.info && contradict(a, b)))
}
