//! Whether two processors may run at the same time.

use std::hash::BuildHasher;

use super::rules::{contradict, is_per_archetype, separates};
use super::{Access, Requirement, Usage};
use crate::meta::{KeyMap, Kind, ThreadSafety, TypeInfo};

/// Two requirements that must not be held at once. One that has no type reads every entity.
pub(crate) struct Conflict<'a> {
    pub info: &'static TypeInfo,
    pub first: &'a Requirement,
    pub then: &'a Requirement,
}

impl Conflict<'_> {
    /// What each does to the type.
    pub fn usages(&self) -> [Usage; 2] {
        [self.first, self.then].map(|it| if it.info.is_some() { it.usage } else { Usage::Read })
    }
}

pub(crate) fn conflicts<'a>(
    first: &'a [Requirement],
    second: &'a [Requirement],
) -> impl Iterator<Item = Conflict<'a>> {
    let pairs = first.iter().flat_map(move |a| second.iter().map(move |b| (a, b)));
    pairs.filter_map(move |(a, b)| {
        let info = match (a.source, a.info, b.source, b.info) {
            (Access::Entities, _, _, Some(info)) | (_, Some(info), Access::Entities, _)
                if info.kind.is_on_entity() =>
            {
                info
            }
            (_, Some(info), _, other)
                if other == a.info && !disjoint((first, a), (second, b), info) =>
            {
                info
            }
            _ => return None,
        };
        let conflict = Conflict { info, first: a, then: b };
        let [one, other] = conflict.usages();
        clash(info.kind, one, other).then_some(conflict)
    })
}

/// A hash of some requirements, which shows at once that most pairs of processors have no conflict.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    used: u128,
    /// Used in a way that can clash with a read.
    held: u128,
}

impl Footprint {
    pub fn with(mut self, requirements: &[Requirement]) -> Self {
        for it in requirements {
            if let Some(info) = it.info.filter(|_| it.usage != Usage::None) {
                let bit = 1 << (KeyMap::<(), ()>::default().hasher().hash_one(info.id) % 128);
                self.used |= bit;
                self.held |= if clash(info.kind, it.usage, Usage::Read) { bit } else { 0 };
            } else if matches!(it.source, Access::Entities) {
                self.used = u128::MAX;
            }
        }
        self
    }

    #[inline]
    pub fn may_conflict(self, other: Self) -> bool {
        self.used & other.held | self.held & other.used != 0
    }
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
