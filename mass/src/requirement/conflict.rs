//! Whether two processors may run at the same time.

use super::rules::{contradict, is_per_archetype, separates};
use super::{Access, Requirement, Usage};
use crate::meta::{Kind, ThreadSafety, TypeInfo};

/// Each type over which the two must not overlap, with what each does to it.
pub(crate) fn conflicts(
    first: &[Requirement],
    second: &[Requirement],
) -> Vec<(&'static TypeInfo, Usage, Usage)> {
    let mut found = Vec::new();
    for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
        let conflict = match (a.source, a.info, b.source, b.info) {
            (Access::Entities, _, _, Some(info)) if info.kind.is_on_entity() => {
                (info, Usage::Read, b.usage)
            }
            (_, Some(info), Access::Entities, _) if info.kind.is_on_entity() => {
                (info, a.usage, Usage::Read)
            }
            (_, Some(info), _, other)
                if other == a.info && !disjoint((first, a), (second, b), info) =>
            {
                (info, a.usage, b.usage)
            }
            _ => continue,
        };
        if clash(conflict.0.kind, conflict.1, conflict.2) && !found.contains(&conflict) {
            found.push(conflict);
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

/// Whether the filters keep two uses of a type apart. Each comes with all that its processor needs.
fn disjoint(
    (first, one): (&[Requirement], &Requirement),
    (second, other): (&[Requirement], &Requirement),
    info: &TypeInfo,
) -> bool {
    // Such a type's values are compared on every entity, whatever the filters.
    if !is_per_archetype(info.kind) || info.is_compared() {
        return false;
    }
    // `Changed` goes by a version that all rows of a chunk have in common.
    let is_watched = one.usage == Usage::Watch || other.usage == Usage::Watch;
    let kind = if is_watched { Kind::ChunkFragment } else { info.kind };
    let mut filters =
        first.iter().filter(|a| a.scope == one.scope && a.info.is_some() && separates(a, kind));
    filters.any(|a| {
        second.iter().any(|b| b.scope == other.scope && b.info == a.info && contradict(a, b))
    })
}
