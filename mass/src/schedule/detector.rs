//! In a debug build, a processor that starts is held against those that are running.
//!
//! The graph reasons about filters. This asks the archetypes that exist instead, so a fault in that
//! reasoning, in the edges or in the executor shows as a panic before it can be a data race.

use std::ops::Range;
use std::sync::Mutex;

use crate::meta::{Kind, ThreadSafety, TypeInfo};
use crate::processor::Label;
use crate::requirement::{Access, Presence, Requirement, Usage};
use crate::storage::{Archetype, Storage};
use crate::unwind::lock;

pub(super) struct Detector {
    claims: Vec<Claims>,
    running: Mutex<Vec<usize>>,
}

/// While it lives, its processors count as running.
pub(super) struct Running<'a>(&'a Detector, Range<usize>);

struct Claims {
    label: Label,
    requirements: Vec<Requirement>,
}

impl Detector {
    pub fn of<'a>(processors: impl Iterator<Item = (Label, &'a [Requirement])>) -> Self {
        let claims: Vec<Claims> = processors
            .map(|(label, requirements)| Claims { label, requirements: requirements.to_vec() })
            .collect();
        Self { running: Mutex::new(Vec::with_capacity(claims.len())), claims }
    }

    /// # Panics
    /// If one of these fused processors and one that is running could reach one value while either writes it.
    pub fn enter(&self, unit: Range<usize>, storage: &Storage) -> Running<'_> {
        let mut running = lock(&self.running);
        unit.clone().flat_map(|at| running.iter().map(move |&other| (at, other))).for_each(
            |(at, other)| {
                let (own, other) = (&self.claims[at], &self.claims[other]);
                other.assert_apart(own, storage);
                own.assert_unread_by(other);
                other.assert_unread_by(own);
            },
        );
        running.extend(unit.clone());
        Running(self, unit)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.0.running).retain(|other| !self.1.contains(other));
    }
}

impl Claims {
    /// For one that takes `Entities`.
    fn assert_unread_by(&self, other: &Self) {
        let writes = |it: &Requirement| {
            it.usage == Usage::Write && it.info.is_some_and(|info| info.kind.is_on_entity())
        };
        assert!(
            !(other.requirements.iter().any(|it| matches!(it.source, Access::Entities))
                && self.requirements.iter().any(writes)),
            "broken schedule: `{}` reads every entity while `{}` writes some",
            other.label.name(),
            self.label.name(),
        );
    }

    fn assert_apart(&self, other: &Self, storage: &Storage) {
        for own in &self.requirements {
            let Some(info) = own.info else { continue };
            for their in other.requirements.iter().filter(|it| it.info == own.info) {
                let both = |it| self.reaches(own, it, storage) && other.reaches(their, it, storage);
                let meet = || match info.kind {
                    Kind::Fragment if self.is_toggled_apart(own, other, their) => false,
                    Kind::Fragment | Kind::ChunkFragment => {
                        storage.archetypes().iter().any(|it| has(it, info, storage) && both(it))
                    }
                    _ => true,
                };
                assert!(
                    may_share(info.kind, own.usage, their.usage) || !meet(),
                    "broken schedule: `{}` and `{}` hold `{}` at once",
                    self.label.name(),
                    other.label.name(),
                    info.name(),
                );
            }
        }
    }

    /// Whether one claim's rows have a toggle that the other's lack.
    fn is_toggled_apart(&self, own: &Requirement, other: &Self, their: &Requirement) -> bool {
        let toggles =
            self.requirements.iter().filter(|it| it.info.is_some_and(TypeInfo::is_toggle));
        toggles.filter(|it| it.scope == own.scope).any(|a| {
            let opposite = |b: &Requirement| {
                matches!(
                    (a.presence, b.presence),
                    (Presence::Required, Presence::Absent) | (Presence::Absent, Presence::Required)
                )
            };
            other
                .requirements
                .iter()
                .any(|b| b.scope == their.scope && b.info == a.info && opposite(b))
        })
    }

    fn reaches(&self, claim: &Requirement, archetype: &Archetype, storage: &Storage) -> bool {
        let mut filters = self.requirements.iter().filter(|it| it.scope == claim.scope);
        filters.all(|filter| match (filter.info, filter.presence) {
            (Some(info), _) if !info.kind.is_on_entity() || info.is_toggle() => true,
            (Some(info), Presence::Required) => has(archetype, info, storage),
            (Some(info), Presence::Absent) => !has(archetype, info, storage),
            _ => true,
        })
    }
}

fn has(archetype: &Archetype, info: &TypeInfo, storage: &Storage) -> bool {
    storage.element(info.id).is_some_and(|element| archetype.has(element))
}

fn may_share(kind: Kind, a: Usage, b: Usage) -> bool {
    let reads = |usage| matches!(usage, Usage::Read | Usage::Watch);
    let one_reader =
        matches!(kind, Kind::Subsystem(ThreadSafety::Exclusive | ThreadSafety::GameThread));
    a == Usage::None
        || b == Usage::None
        || (a == Usage::Concurrent && b == Usage::Concurrent)
        || (reads(a) && reads(b) && !one_reader)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Addable;
    use crate::prelude::*;
    use crate::processor::Runner;

    #[derive(Fragment)]
    struct Health(u32);
    #[derive(Tag)]
    struct Red;
    #[derive(Tag)]
    struct Blue;

    #[processor(manual)]
    fn heal_red(health: &mut Health, _: With<Red>) {
        health.0 += 1;
    }

    #[processor(manual)]
    fn read_blue(_: &Health, _: With<Blue>) {}

    #[test]
    #[should_panic = "`heal_red` and `read_blue` hold `Health` at once"]
    fn two_that_reach_one_archetype_at_once_are_caught() {
        let runners =
            [heal_red::__DEFINITION, read_blue::__DEFINITION].map(|it| Runner::new(it).unwrap());
        let claims = runners.iter().map(|it| (it.definition.label, &it.requirements[..]));
        let (detector, mut world) = (Detector::of(claims), World::new());
        world.spawn((Health(0), Red));
        world.spawn((Health(0), Blue));
        let sound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            drop([detector.enter(0..1, &world.storage), detector.enter(1..2, &world.storage)]);
            world.spawn((Health(0), Red, Blue));
            (0..2).for_each(|at| drop(detector.enter(at..at + 1, &world.storage)));
        }));
        assert!(sound.is_ok(), "they were apart, or took turns");
        drop([detector.enter(0..1, &world.storage), detector.enter(1..2, &world.storage)]);
    }
}
