//! Where the sorted list is cut into segments, and which neighbours are fused.
//!
//! It depends only on what was declared, never on the world, the threads or the clock.

use super::order::Stated;
use super::registry::Member;
use crate::meta::{Kind, TypeInfo};
use crate::processor::{MAX_FUSED, Reads};
use crate::requirement::{Access, Conflict, Grain, OWN, Requirement, Usage, conflicts};

/// One processor of the sorted list.
#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    pub member: &'a Member,
    pub requirements: &'a [Requirement],
    pub exclusive: bool,
    pub on_caller: bool,
    pub grain: Grain,
    pub stated: &'a Stated,
}

/// What parts a processor from the one before it, so that the whole world is at hand between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Barrier {
    Phase,
    Flush,
    /// The earlier one takes `&mut World`.
    Exclusive,
    /// Its condition reads the world, or this subsystem, which an earlier processor writes.
    Condition(Option<&'static TypeInfo>),
}

/// Why a processor is not fused with the one before it. A number is a position in the list.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Off,
    Barrier(Barrier),
    NotParallel(usize),
    Signalled(usize),
    NoOwnRows(usize),
    /// That one and this one use the type, and not only on their own rows.
    Shares(usize, &'static TypeInfo),
    /// That one and this one use the type, whose values are compared after each writer.
    Compared(usize, &'static TypeInfo),
    /// That one and this one read a value that many entities have in common, and an order may have been stated for its sake.
    OrderedOn(usize, &'static TypeInfo),
    NothingInCommon,
    Limit,
}

#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub barrier: Option<Barrier>,
    /// Even at the start of a phase.
    pub flush_first: bool,
    /// `None` if it is fused with the one before it.
    pub obstacle: Option<Obstacle>,
}

pub(super) fn place(list: &[Listed<'_>], fuses: bool) -> Vec<Placement> {
    // Where the last flush, the last segment and the last fused loop began.
    let (mut flushed_at, mut segment, mut fused) = (0, 0, 0);
    let place = |(at, own): (usize, &Listed<'_>)| {
        let starts_phase = at == 0 || list[at - 1].member.phase != own.member.phase;
        let flush_first =
            own.exclusive || !starts_phase && own.stated.flushed.last() >= Some(flushed_at);
        let barrier = match () {
            () if starts_phase => Some(Barrier::Phase),
            () if flush_first => Some(Barrier::Flush),
            () if list[at - 1].exclusive => Some(Barrier::Exclusive),
            () => waiting_condition(list, segment, at),
        };
        let obstacle = match barrier {
            _ if !fuses => Some(Obstacle::Off),
            Some(barrier) => Some(Obstacle::Barrier(barrier)),
            None => obstacle(list, fused, at),
        };
        flushed_at = if starts_phase || flush_first { at } else { flushed_at };
        segment = if barrier.is_some() { at } else { segment };
        fused = if obstacle.is_some() { at } else { fused };
        Placement { barrier, flush_first, obstacle }
    };
    list.iter().enumerate().map(place).collect()
}

/// A condition is asked when its segment starts, so nothing between there and its processor may write
/// what it reads.
fn waiting_condition(list: &[Listed<'_>], segment: usize, at: usize) -> Option<Barrier> {
    list[at].member.conditions().find_map(|condition| match condition.reads() {
        Reads::World => Some(Barrier::Condition(None)),
        Reads::Clock => None,
        Reads::Subsystem(info) => {
            let writes = |other: usize| {
                list[other].requirements.iter().filter(|it| it.info == Some(info)).any(|it| {
                    matches!(it.usage, Usage::Write | Usage::Concurrent)
                        || may_have_locks(info) && is_stated(list, other, at)
                })
            };
            (segment..at).any(writes).then_some(Barrier::Condition(Some(info)))
        }
    })
}

/// What keeps the processor `at` from the loop that starts at `first`.
///
/// In a fused loop, a processor has finished with the rows at hand before the next one gets them, and
/// may not have started on others. So all that the two have in common must lie in those rows.
fn obstacle(list: &[Listed<'_>], first: usize, at: usize) -> Option<Obstacle> {
    let unfit = |at: usize| match list[at] {
        it if !it.member.runs.options.parallel => Some(Obstacle::NotParallel(at)),
        it if it.member.runs.requirements.triggered => Some(Obstacle::Signalled(at)),
        it if !matches!(it.grain, Grain::Entity | Grain::Chunk) => Some(Obstacle::NoOwnRows(at)),
        _ => None,
    };
    let own = list[at].requirements;
    let between = |other: usize| {
        let theirs = list[other].requirements;
        let conflict = conflicts(theirs, own).find_map(|Conflict { info, first, then }| {
            let is_in_rows = |it: &Requirement| it.scope == OWN && it.info.is_some();
            let is_per_chunk =
                matches!(info.kind, Kind::Fragment | Kind::ChunkFragment | Kind::Tag);
            if !(is_per_chunk && is_in_rows(first) && is_in_rows(then)) {
                return Some(Obstacle::Shares(other, info));
            }
            let is_only_read = first.usage == Usage::Read || then.usage == Usage::Read;
            (info.is_compared() && !is_only_read).then_some(Obstacle::Compared(other, info))
        });
        let mut pairs = own.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
        conflict.or_else(|| {
            pairs.find_map(|(a, b)| through_locks(a, b, other, is_stated(list, other, at)))
        })
    };
    let on_rows =
        |it: &&Requirement| it.scope == OWN && it.info.is_some_and(|info| info.kind.is_on_entity());
    let earlier = || list[first..at].iter().flat_map(|it| it.requirements).filter(on_rows);
    let is_related = || own.iter().filter(on_rows).any(|a| earlier().any(|b| a.info == b.info));
    unfit(at)
        .or_else(|| unfit(at - 1))
        .or_else(|| (first..at).rev().find_map(between))
        .or_else(|| (!is_related()).then_some(Obstacle::NothingInCommon))
        .or_else(|| (at - first == MAX_FUSED).then_some(Obstacle::Limit))
}

/// Without a conflict, one may still write through a value's locks or atomics what the other reads.
fn through_locks(
    a: &Requirement,
    b: &Requirement,
    other: usize,
    is_stated: bool,
) -> Option<Obstacle> {
    let info = a.info.or(b.info)?;
    // For one that gets values of the type: whether it gets them for any entity.
    let reaches_others = |it: &Requirement| match *it.source {
        Access::Entities if info.kind.is_on_entity() => Some(true),
        Access::Data { info: own, .. } if own == info => {
            Some(info.kind.is_on_entity() && it.scope != OWN)
        }
        _ => None,
    };
    let reaches_others = reaches_others(a)? | reaches_others(b)?;
    if a.usage == Usage::Concurrent || reaches_others && may_have_locks(info) {
        return Some(Obstacle::Shares(other, info));
    }
    (is_stated && info.kind != Kind::Fragment && may_have_locks(info))
        .then_some(Obstacle::OrderedOn(other, info))
}

/// Whether a stated order may be what puts `at` after `other`.
fn is_stated(list: &[Listed<'_>], other: usize, at: usize) -> bool {
    (other..at).any(|it| list[at].stated.earlier.has(it))
}

/// Locks and atomics are not `Clone`, and an `Arc` of one needs a drop.
fn may_have_locks(info: &TypeInfo) -> bool {
    info.kind != Kind::Tag && (info.needs_drop() || !info.erased.has_clone())
}
